//! Following an op through rewrites, so that a script's handles stay valid.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tensorlift_ir::ops::{MemRefOp, Signature, TensorOp};
use tensorlift_ir::{Attribute, Error, Func, Module, Op, OpKind, Result, Value};

use super::views::SliceOp;
use crate::{Listener, PassContext, Remark};

/// The op that takes the place of `replaced` when `values` replace its results: one of the same name,
/// or a constant, behind any ops that only change a type.
pub fn successor(func: &Func, replaced: Op, values: &[Value]) -> Option<Op> {
    let mut candidate = func.defining_op(*values.first()?)?;
    values.iter().all(|&value| func.defining_op(value) == Some(candidate)).then_some(())?;
    loop {
        let kind = func.kind(candidate);
        if !is_cast(kind) {
            if func.op_name(candidate) == func.op_name(replaced) || matches!(kind, OpKind::Constant(_)) {
                return Some(candidate);
            }
            only_reshapes(func, candidate).then_some(())?;
        }
        candidate = func.defining_op(func.operand(candidate, 0))?;
    }
}

fn is_cast(kind: &OpKind) -> bool {
    matches!(kind, OpKind::Tensor(TensorOp::Cast | TensorOp::Bitcast) | OpKind::MemRef(MemRefOp::Cast))
        || matches!(kind, OpKind::Scalar(scalar) if scalar.signature() == Signature::Cast)
}

fn only_reshapes(func: &Func, op: Op) -> bool {
    use TensorOp::{CollapseShape, ExpandShape, Reshape};
    matches!(func.kind(op), OpKind::Tensor(CollapseShape(_) | ExpandShape { .. } | Reshape))
        || SliceOp::extract(func, op)
            .or(SliceOp::insert(func, op))
            .is_some_and(|slice| slice.is_cast_like(func))
}

/// A listener that follows some ops of one function, and passes all that it hears on to another.
pub struct Tracker<'l> {
    tracked: FxHashSet<Op>,
    successors: FxHashMap<Op, Op>,
    lost: Option<Op>,
    next: &'l mut dyn Listener,
}

impl<'l> Tracker<'l> {
    pub fn new(ops: impl IntoIterator<Item = Op>, next: &'l mut dyn Listener) -> Self {
        Self { tracked: ops.into_iter().collect(), successors: FxHashMap::default(), lost: None, next }
    }

    /// What a tracked op has become. `None` if it was erased or lost.
    pub fn current(&self, op: Op) -> Option<Op> {
        std::iter::successors(Some(op), |op| self.successors.get(op).copied())
            .last()
            .filter(|op| self.tracked.contains(op))
    }

    /// The first tracked op that was replaced by values with no successor behind them.
    pub fn lost(&self) -> Option<Op> {
        self.lost
    }
}

impl Listener for Tracker<'_> {
    fn firing(&mut self, pattern: &'static str) {
        self.next.firing(pattern);
    }

    fn replacing(&mut self, func: &Func, op: Op, values: &[Value]) {
        if self.tracked.contains(&op) && !values.is_empty() {
            if let Some(found) = successor(func, op, values).filter(|&found| found != op) {
                self.successors.insert(op, found);
                self.tracked.insert(found);
            } else {
                self.lost.get_or_insert(op);
            }
        }
        self.next.replacing(func, op, values);
    }

    fn erasing(&mut self, func: &Func, op: Op) {
        self.tracked.remove(&op);
        self.next.erasing(func, op);
    }
}

/// Rewrites nothing, and reports the successor of the op marked `replaced` if each of its results `N`
/// were replaced by result `k` of the op marked `replacement_N = k`.
pub(super) fn track_replacements(module: &mut Module, context: &mut PassContext) -> Result<()> {
    let bodies = module.bodies_mut();
    let mut marked = bodies.iter().flat_map(|func| {
        func.walk()
            .into_iter()
            .filter(|&op| func.op_attribute(op, "replaced").is_some())
            .map(|op| (&**func, op))
    });
    let (func, replaced) = marked.next().ok_or_else(|| Error::unlocated("no op is marked `replaced`"))?;
    if let Some((func, op)) = marked.next() {
        return Err(Error::new(func.op_loc(op), "a second op is marked `replaced`"));
    }
    let replacements = marked_replacements(func)?;
    let fault = |message: String| Error::new(func.op_loc(replaced), message);
    let value = |result: usize| {
        replacements
            .get(&result)
            .copied()
            .ok_or_else(|| fault(format!("no op is marked `replacement_{result}`")))
    };
    let values = (0..func.results(replaced).len()).map(value).collect::<Result<Vec<_>>>()?;
    let found = successor(func, replaced, &values)
        .ok_or_else(|| fault("listener could not find replacement op".into()))?;
    context.remarks.push(Remark { loc: func.op_loc(found), message: "replacement found".into() });
    Ok(())
}

fn marked_replacements(func: &Func) -> Result<BTreeMap<usize, Value>> {
    let mut replacements = BTreeMap::new();
    for op in func.walk() {
        for (name, attribute) in func.op_attributes(op) {
            let Some(Ok(result)) = name.strip_prefix("replacement_").map(str::parse) else { continue };
            let fault = |message: String| Error::new(func.op_loc(op), message);
            let value = match attribute {
                Attribute::Scalar(position) => func.results(op).get(position.bits() as usize),
                _ => None,
            };
            let count = func.results(op).len();
            let value = value
                .ok_or_else(|| fault(format!("`{name}` must number one of the op's {count} results")))?;
            if replacements.insert(result, *value).is_some() {
                return Err(fault(format!("a second op is marked `{name}`")));
            }
        }
    }
    Ok(replacements)
}
