//! Turns a function of several blocks into one `scf.while` that runs a block per trip.
//!
//! The loop carries the number of the next block, then slots for the values that pass between blocks.

use rustc_hash::FxHashMap;
use tensorlift_ir::ops::{ControlOp, IntPredicate, ScfOp};
use tensorlift_ir::{Block, Builder, Func, Op, OpKind, Type, Value};

use super::build::{move_body, placeholder};

struct Machine {
    /// The reachable blocks but the entry. The number past the last one means that the function returns.
    blocks: Vec<Block>,
    numbers: FxHashMap<Block, usize>,
    slot_types: Vec<Type>,
    /// The slots of each block's arguments, and then those of the results. Blocks share them by type.
    parameters: Vec<Vec<usize>>,
    /// For each block, the values that other blocks use, with their slots.
    exports: Vec<Vec<(Value, usize)>>,
}

pub(super) fn lift(func: &mut Func) {
    if func.blocks(func.body()).len() <= 1 {
        return;
    }
    let (entry, machine) = (func.entry(), Machine::new(func));
    let exit = func.terminator(entry);
    let mut b = Builder::before(func, exit);
    let unset: Vec<Value> = machine.slot_types.iter().map(|ty| placeholder(&mut b, ty)).collect();
    let initial = machine.transfer(&mut b, exit, unset);

    let [test, step] = [(); 2].map(|()| b.func.new_region());
    let block = b.func.add_block(test, machine.slot_types.clone());
    b.within(block, |b| {
        let slots = b.arguments(block).to_vec();
        let running = b.compare(IntPredicate::Slt, slots[0], machine.blocks.len() as i64);
        b.op(ScfOp::Condition, &[&[running], &slots[..]].concat(), &[]);
    });
    let block = b.func.add_block(step, machine.slot_types.clone());
    b.within(block, |b| {
        let slots = b.arguments(block).to_vec();
        machine.read_exports(b.func, &slots);
        let next = machine.dispatch(b, 0..machine.blocks.len(), &slots);
        b.op(OpKind::Yield, &next, &[]);
    });
    let run = b.op_with_regions(ScfOp::While, &initial, &machine.slot_types, &[test, step]);
    let results: Vec<Value> =
        machine.parameters[machine.blocks.len()].iter().map(|&slot| b.results(run)[slot]).collect();
    b.op(OpKind::Yield, &results, &[]);

    func.erase(exit);
    machine.blocks.iter().for_each(|&block| func.erase(func.terminator(block)));
    func.set_blocks(func.body(), &[entry]);
}

/// The block at the top of the function that holds `op`.
fn top_block(func: &Func, op: Op) -> Option<Block> {
    func.block_of(func.ancestors(op).last()?)
}

impl Machine {
    /// Plans the loop, and erases the blocks that nothing reaches.
    fn new(func: &mut Func) -> Self {
        let (mut blocks, mut numbers, mut pending) = (Vec::new(), FxHashMap::default(), vec![func.entry()]);
        while let Some(block) = pending.pop() {
            let OpKind::Control(branch) = func.kind(func.terminator(block)) else { continue };
            for &target in branch.successors() {
                numbers.entry(target).or_insert_with(|| {
                    pending.push(target);
                    blocks.push(target);
                    blocks.len() - 1
                });
            }
        }
        let mut unreached = func.blocks(func.body())[1..].to_vec();
        unreached.retain(|block| !numbers.contains_key(block));
        for block in unreached {
            while let Some(op) = func.last_op(block) {
                func.erase(op);
            }
        }

        let mut slot_types = vec![Type::INDEX];
        let signatures = blocks.iter().map(|&block| func.types(func.arguments(block)));
        let parameters = signatures.chain([func.result_types.clone()]).map(|types| {
            let mut slots = Vec::new();
            for ty in types {
                let free =
                    (1..slot_types.len()).find(|slot| slot_types[*slot] == ty && !slots.contains(slot));
                slots.push(free.unwrap_or(slot_types.len()));
                slot_types.extend(free.is_none().then_some(ty));
            }
            slots
        });
        let parameters = parameters.collect();
        let exports = blocks.iter().map(|&block| {
            let results = func.ops(block).flat_map(|op| func.results(op));
            let escapes =
                |value: Value| func.uses(value).iter().any(|user| top_block(func, user.op) != Some(block));
            let exported = func.arguments(block).iter().chain(results).filter(|&&value| escapes(value));
            let slotted = exported.map(|&value| {
                slot_types.push(func.ty(value).clone());
                (value, slot_types.len() - 1)
            });
            slotted.collect()
        });
        let exports = exports.collect();
        Self { blocks, numbers, slot_types, parameters, exports }
    }

    fn read_exports(&self, func: &mut Func, slots: &[Value]) {
        for (&block, exports) in self.blocks.iter().zip(&self.exports) {
            for &(value, slot) in exports {
                for user in func.uses(value).to_vec() {
                    if top_block(func, user.op) != Some(block) {
                        func.set_operand(user.op, user.index, slots[slot]);
                    }
                }
            }
        }
    }

    /// Runs the block, among `numbers`, that the first slot names.
    fn dispatch(&self, b: &mut Builder, numbers: std::ops::Range<usize>, slots: &[Value]) -> Vec<Value> {
        if numbers.len() > 1 {
            let middle = numbers.start.midpoint(numbers.end);
            let is_low = b.compare(IntPredicate::Slt, slots[0], middle as i64);
            return b.if_else(is_low, |b, low| {
                self.dispatch(b, if low { numbers.start..middle } else { middle..numbers.end }, slots)
            });
        }
        let mut next = slots.to_vec();
        let Some(&block) = self.blocks.get(numbers.start) else { return next };
        let arguments: Vec<Value> = self.parameters[numbers.start].iter().map(|&slot| slots[slot]).collect();
        for &(value, slot) in &self.exports[numbers.start] {
            let position = b.arguments(block).iter().position(|&argument| argument == value);
            next[slot] = position.map_or(value, |position| arguments[position]);
        }
        move_body(b, block, &arguments);
        self.transfer(b, b.terminator(block), next)
    }

    /// The slots after `terminator` has chosen the next block.
    fn transfer(&self, b: &mut Builder, terminator: Op, slots: Vec<Value>) -> Vec<Value> {
        let jump = |b: &mut Builder, number: usize, arguments: &[Value]| {
            let mut slots = slots.clone();
            slots[0] = b.index(number as i64);
            self.parameters[number].iter().zip(arguments).for_each(|(&slot, &value)| slots[slot] = value);
            slots
        };
        let operands = b.operands(terminator).to_vec();
        match *b.kind(terminator) {
            OpKind::Control(ControlOp::Branch(target)) => jump(b, self.numbers[&target], &operands),
            OpKind::Control(ControlOp::CondBranch(targets)) => {
                let [first, second] = targets.map(|target| self.numbers[&target]);
                let (for_first, for_second) = operands[1..].split_at(self.parameters[first].len());
                b.if_else(operands[0], |b, taken| {
                    if taken { jump(b, first, for_first) } else { jump(b, second, for_second) }
                })
            }
            _ => jump(b, self.blocks.len(), &operands),
        }
    }
}
