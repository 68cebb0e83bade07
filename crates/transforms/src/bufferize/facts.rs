//! What one walk learns about a function: the order of its ops, and which extents are equal.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use tensorlift_ir::ops::{Intrinsic, TensorOp};
use tensorlift_ir::{Func, Mixed, Op, OpKind, Value};

use super::ties;

/// How far a chain of equalities is followed, which keeps the walk linear.
const CHAIN_LIMIT: usize = 64;

#[derive(Default)]
pub(super) struct Facts {
    /// Every op, each before the ops in its regions.
    pub ops: Vec<Op>,
    /// Even numbers that grow along `ops`. An op that is moved takes the odd number between two.
    pub position: SecondaryMap<Op, u32>,
    /// An earlier tensor of the same shape.
    shaped_like: SecondaryMap<Value, Option<Value>>,
    /// The `tensor.dim` that asks for each dynamic extent.
    dims: FxHashMap<(Value, usize), Value>,
    /// Indices that equal an earlier one: by a check at the top of the function, or as the same extent.
    checked: FxHashMap<Value, Mixed>,
    /// Indices that size a tensor, and so are not negative.
    pub sizes: EntitySet<Value>,
}

impl Facts {
    pub fn new(func: &Func) -> Self {
        let mut facts = Self { ops: func.walk(), ..Self::default() };
        for (number, &op) in facts.ops.iter().enumerate() {
            facts.position[op] = 2 * number as u32 + 2;
        }
        for number in 0..facts.ops.len() {
            facts.learn(func, facts.ops[number]);
        }
        facts
    }

    fn learn(&mut self, func: &Func, op: Op) {
        let is_unconditional = || func.parent(op).is_none();
        match func.kind(op) {
            OpKind::Tensor(TensorOp::Cast) => self.link(func.result(op), func.operand(op, 0)),
            OpKind::Tensor(TensorOp::Dim) => {
                if let Some(dimension) = constant_dimension(func, op) {
                    self.sizes.insert(func.result(op));
                    let first = *self.dims.entry((func.operand(op, 0), dimension)).or_insert(func.result(op));
                    self.checked
                        .extend((first != func.result(op)).then_some((func.result(op), first.into())));
                }
            }
            OpKind::Tensor(TensorOp::Empty) if is_unconditional() => {
                self.sizes.extend(func.operands(op).iter().copied())
            }
            OpKind::Intrinsic(Intrinsic::CheckEqual(_)) if is_unconditional() => {
                let mut sides = [0, 1].map(|side| self.representative(func.resolve(func.operand(op, side))));
                sides.sort_by_key(|side| side.as_value().map(|value| self.rank(func, value)));
                if let [earlier, Mixed::Dynamic(later)] = sides
                    && earlier != sides[1]
                {
                    self.checked.insert(later, earlier);
                }
            }
            OpKind::Yield => {
                if let Some(owner) = func.parent(op).filter(|&owner| ties::is_loop(func, owner)) {
                    self.learn_loop(func, owner);
                }
            }
            OpKind::Scf(_) => {}
            _ => {
                for user in ties::destinations(func, op) {
                    ties::tied_result(func, user)
                        .inspect(|&result| self.link(result, ties::used(func, user)));
                }
            }
        }
    }

    /// A carried tensor keeps its initial shape if every region hands on that, or the shape that it received.
    fn learn_loop(&mut self, func: &Func, op: Op) {
        for user in ties::destinations(func, op) {
            let regions = 0..func.regions(op).len();
            let steps =
                regions.map(|region| ties::carried(func, op, region, ties::carried_position(func, user)));
            let keeps_shape = |step: &ties::Carried| {
                let earlier = [step.argument, ties::used(func, user)];
                earlier
                    .into_iter()
                    .any(|earlier| self.same_shape(func, earlier, ties::used(func, step.yielded)))
            };
            if let Some(steps) = steps.collect::<Option<Vec<_>>>()
                && steps.iter().all(keeps_shape)
            {
                for value in steps.iter().map(|step| step.argument).chain(ties::tied_result(func, user)) {
                    self.link(value, ties::used(func, user));
                }
            }
        }
    }

    fn link(&mut self, value: Value, like: Value) {
        self.shaped_like[value] = Some(self.shape_source(like));
    }

    /// The earliest tensor known to have the shape of `tensor`.
    pub fn shape_source(&self, tensor: Value) -> Value {
        std::iter::successors(Some(tensor), |&value| self.shaped_like[value]).last().unwrap_or(tensor)
    }

    /// `None` for a dynamic extent that no value holds.
    pub fn extent(&self, func: &Func, tensor: Value, dimension: usize) -> Option<Mixed> {
        if let Some(literal) = func.ty(tensor).shape()[dimension] {
            return Some(literal.into());
        }
        let source = self.shape_source(tensor);
        let asked = || self.dims.get(&(source, dimension)).map(|&value| value.into());
        given_extent(func, source, dimension).or_else(asked)
    }

    pub fn extents(&self, func: &Func, tensor: Value) -> Option<Vec<Mixed>> {
        (0..func.ty(tensor).rank()).map(|dimension| self.extent(func, tensor, dimension)).collect()
    }

    pub fn same_shape(&self, func: &Func, left: Value, right: Value) -> bool {
        let same_extent = |dimension| {
            let extents = self.extent(func, left, dimension).zip(self.extent(func, right, dimension));
            extents.is_some_and(|(left, right)| self.equal(func, left, right))
        };
        let rank = func.ty(left).rank();
        self.shape_source(left) == self.shape_source(right)
            || (rank == func.ty(right).rank() && (0..rank).all(same_extent))
    }

    /// The earliest index that checks make equal to `index`.
    pub fn representative(&self, index: Mixed) -> Mixed {
        let equals =
            std::iter::successors(Some(index), |index| self.checked.get(&index.as_value()?).copied());
        equals.take(CHAIN_LIMIT).last().unwrap_or(index)
    }

    /// Orders values so that each comes after those that it is computed from.
    pub fn rank(&self, func: &Func, value: Value) -> (u32, Value) {
        (func.defining_op(value).map_or(0, |op| self.position[op]), value)
    }
}

/// The dimension that a `tensor.dim` asks about, when that is a valid constant.
pub(super) fn constant_dimension(func: &Func, op: Op) -> Option<usize> {
    let dimension = usize::try_from(func.constant_int(func.operand(op, 1))?).ok()?;
    (dimension < func.ty(func.operand(op, 0)).rank()).then_some(dimension)
}

/// An extent that the type of `tensor` or the operands of its producer spell out.
pub(super) fn given_extent(func: &Func, tensor: Value, dimension: usize) -> Option<Mixed> {
    let shape = func.ty(tensor).shape();
    if let Some(literal) = shape[dimension] {
        return Some(literal.into());
    }
    let (op, kind) = func.producer(tensor)?;
    let first_size = match kind {
        OpKind::Tensor(TensorOp::Empty) => 0,
        OpKind::Tensor(TensorOp::ExpandShape { output_shape, .. }) => {
            return Some(func.mixed(op, [output_shape])[0][dimension]);
        }
        OpKind::Tensor(TensorOp::ExtractSlice(spec)) => {
            1 + spec.offsets.iter().filter(|offset| offset.is_none()).count()
        }
        _ => return None,
    };
    Some(
        func.operand(op, first_size + shape[..dimension].iter().filter(|extent| extent.is_none()).count())
            .into(),
    )
}
