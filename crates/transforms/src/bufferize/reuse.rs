//! Lets an elementwise op that would take a new buffer overwrite an input that it is the last to read.

use cranelift_entity::EntitySet;
use tensorlift_ir::ops::TensorOp;
use tensorlift_ir::{Func, Use, Value};

use super::facts::Facts;
use super::ties;

/// An input with more uses than this is not looked at, which keeps the pass linear.
const USE_LIMIT: usize = 32;

/// Returns whether anything changed.
pub(super) fn run(func: &mut Func, facts: &Facts) -> bool {
    // The tensors that fill a whole allocation.
    let (mut whole, mut changed) = (EntitySet::<Value>::new(), false);
    for op in func.walk() {
        for output in ties::destinations(func, op).collect::<Vec<_>>() {
            if let Some((empty, _)) = func.producer(ties::used(func, output))
                && ties::is_blank(func, output)
                && let Some(input) = spent_input(func, facts, output, &whole)
            {
                func.replace(empty, &[input]);
                changed = true;
            }
            whole
                .extend(ties::tied_result(func, output).filter(|_| whole.contains(ties::used(func, output))));
        }
        let is_sole_use = |source: Value| whole.contains(source) && func.uses(source).len() == 1;
        if *func.kind(op) == TensorOp::Empty.into()
            || (ties::is_reshape(func, op) && is_sole_use(func.operand(op, 0)))
        {
            whole.insert(func.result(op));
        }
    }
    changed
}

fn spent_input(func: &Func, facts: &Facts, output: Use, whole: &EntitySet<Value>) -> Option<Value> {
    let (op, form, (inputs, outputs)) = (output.op, func.structured(output.op)?, func.ins_outs(output.op));
    let is_done = |user: &Use| {
        facts.position[user.op] < facts.position[op]
            || (user.op == op && form.maps[user.index] == form.maps[output.index])
    };
    inputs.iter().copied().find(|&input| {
        whole.contains(input)
            && func.ty(input) == func.ty(ties::used(func, output))
            && func.defining_block(input) == func.block_of(op)
            && !outputs.contains(&input)
            && func.uses(input).len() <= USE_LIMIT
            && func.uses(input).iter().all(is_done)
    })
}
