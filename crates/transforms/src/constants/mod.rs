//! Does the work that depends on constants alone once, at compile time: a batch norm's factors, say.
//!
//! The ops are copied into a function of their own, which the caller compiles and runs, and its results
//! take their place as constants. Only arithmetic is worth that. A transposed or sliced weight stays a view
//! of the one copy, and no result may be larger than the constant that it is made from.

mod powers;

use cranelift_entity::{EntitySet, SecondaryMap};
pub(crate) use powers::expand_powers;
use tensorlift_ir::{Builder, Bytes, Dense, Effects, Func, Mapping, Module, Op, OpKind, Value};

/// Fewer elements than this are computed in each call sooner than one more function is compiled.
const LEAST_ELEMENTS: i64 = 64;

/// Runs the one function of a module, which has no parameters, and returns each result's row-major bytes.
/// After `None` the work stays in the program, where any fault in it is reported if it matters.
pub type Evaluator<'e> = &'e dyn Fn(Module) -> Option<Vec<Bytes>>;

pub(crate) fn run(func: &mut Func, evaluate: Evaluator) {
    // A function without parameters is all constants, and evaluating it would be running it.
    if func.params().is_empty() || !func.ops(func.entry()).any(|op| stored_bytes(func, op) > 0) {
        return;
    }
    let ops: Vec<Op> = func.ops(func.entry()).collect();
    let values = worth_storing(func, &ops);
    let elements = values.iter().filter_map(|&value| func.ty(value).element_count());
    if elements.fold(0, i64::saturating_add) < LEAST_ELEMENTS {
        return;
    }
    let mut module = Module::default();
    module.push(initialiser(func, &ops, &values));
    for (&value, bytes) in values.iter().zip(evaluate(module).unwrap_or_default()) {
        let (op, ty) = (func.defining_op(value).expect("it is a result"), func.ty(value).clone());
        let constant =
            Builder::before(func, op).value(OpKind::Constant(Dense::Elements(ty.elem(), bytes)), &[], ty);
        func.replace_uses(value, constant);
    }
    for &op in ops.iter().rev() {
        if func.is_dead(op) {
            func.erase(op);
        }
    }
}

fn stored_bytes(func: &Func, op: Op) -> usize {
    if let OpKind::Constant(Dense::Elements(_, bytes)) = func.kind(op) { bytes.len() } else { 0 }
}

/// The values of the entry block that `op` or its regions use.
fn inputs(func: &Func, op: Op) -> impl Iterator<Item = Value> {
    let users = func.walk_regions(func.regions(op)).into_iter().chain([op]);
    let operands = users.flat_map(|user| func.operands(user).iter().copied());
    operands.filter(|&value| func.defining_block(value) == Some(func.entry()))
}

/// The last results of arithmetic on constants, before the rest of the program takes over.
fn worth_storing(func: &Func, ops: &[Op]) -> Vec<Value> {
    // For an op on constants alone, the bytes of the largest one behind it.
    let mut largest_source = SecondaryMap::<Op, Option<usize>>::new();
    for &op in ops {
        let is_plain = !func.is_terminator(op) && func.effects(op) <= Effects::MayFault;
        let source =
            |value: Value| largest_source[func.defining_op(value).filter(|_| !func.ty(value).is_memref())?];
        let largest = inputs(func, op)
            .try_fold(stored_bytes(func, op), |largest, value| Some(largest.max(source(value)?)));
        largest_source[op] = largest.filter(|_| is_plain && !matches!(func.kind(op), OpKind::Scf(_)));
    }

    let (mut needed, mut values) = (EntitySet::<Value>::new(), Vec::new());
    for &op in ops.iter().rev() {
        let results: Vec<Value> =
            func.results(op).iter().copied().filter(|&result| needed.contains(result)).collect();
        let fits = |limit: usize| {
            results.iter().map(|&result| func.ty(result)).all(|ty| {
                ty.element_count()
                    .is_some_and(|count| (1..=(limit / ty.elem().bytes()) as i64).contains(&count))
            })
        };
        let computes = || {
            func.structured(op).is_some()
                && func
                    .ops(func.region_block(op, 0))
                    .any(|inner| matches!(func.kind(inner), OpKind::Scalar(_)))
        };
        match largest_source[op] {
            Some(limit) if results.is_empty() || computes() && fits(limit) => values.extend(results),
            _ => needed.extend(inputs(func, op)),
        }
    }
    values
}

/// A function that returns `values`.
fn initialiser(func: &Func, ops: &[Op], values: &[Value]) -> Func {
    let (mut needed, mut kept) = (EntitySet::<Value>::new(), Vec::new());
    needed.extend(values.iter().copied());
    for &op in ops.iter().rev() {
        if func.results(op).iter().any(|&result| needed.contains(result)) {
            needed.extend(inputs(func, op));
            kept.push(op);
        }
    }
    let mut initialiser = Func::new("initialise", Vec::new(), func.types(values));
    let (entry, mut mapping) = (initialiser.entry(), Mapping::default());
    let mut b = Builder::at_end(&mut initialiser, entry);
    for &op in kept.iter().rev() {
        b.copy_op(Some(func), op, &mut mapping);
    }
    b.op(OpKind::Yield, &mapping.get_all(values), &[]);
    initialiser
}
