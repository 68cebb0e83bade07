//! Where the extents of a tensor or memref come from.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tensorlift_ir::ops::{BufferizationOp, LinalgOp, MemRefOp, ScfOp, TensorOp};
use tensorlift_ir::{Builder, Func, InsertionPoint, Mixed, Op, OpKind, Value, ValueDef};

use crate::{PatternSet, Rewrite, rewrite};

/// How many ops a proof looks through, which keeps matching linear in the size of the program.
const SEARCH_DEPTH: usize = 16;

/// An index, or the extent of a dimension that no op need have asked for. Equal ones are equal at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Given(Mixed),
    Of(Value, usize),
}

impl Extent {
    /// `size`, traced back to where it comes from.
    pub fn given(func: &Func, size: impl Into<Mixed>) -> Self {
        Self::Given(size.into()).traced(func)
    }

    /// An extent of `shaped`, traced back to where it comes from.
    pub fn of(func: &Func, shaped: Value, dimension: usize) -> Self {
        Self::Of(shaped, dimension).traced(func)
    }

    fn traced(self, func: &Func) -> Self {
        let origins = std::iter::successors(Some(self), |extent| extent.origin(func));
        origins.take(SEARCH_DEPTH).last().unwrap_or(self)
    }

    fn origin(self, func: &Func) -> Option<Self> {
        match self {
            Self::Given(size) => {
                let value = size.as_value()?;
                let literal = func.constant_int(value).map(|literal| Self::Given(literal.into()));
                literal.or_else(|| queried(func, func.defining_op(value)?).map(|(of, d)| Self::Of(of, d)))
            }
            Self::Of(shaped, dimension) => match func.ty(shaped).shape()[dimension] {
                Some(literal) => Some(Self::Given(literal.into())),
                None => inherited(func, shaped, dimension),
            },
        }
    }
}

/// The value and the dimension that a `dim` op asks about, when that is a valid constant.
pub(crate) fn queried(func: &Func, op: Op) -> Option<(Value, usize)> {
    let (OpKind::Tensor(TensorOp::Dim) | OpKind::MemRef(MemRefOp::Dim)) = func.kind(op) else { return None };
    let (shaped, dimension) = (func.operand(op, 0), func.constant_int(func.operand(op, 1))?);
    (0..func.ty(shaped).rank() as i64).contains(&dimension).then_some((shaped, dimension as usize))
}

/// The extent that an op takes unchanged from an operand, whatever its result type claims.
fn inherited(func: &Func, shaped: Value, dimension: usize) -> Option<Extent> {
    use {BufferizationOp as B, MemRefOp as M, OpKind::*, TensorOp as T};
    let (op, position) = match func.def(shaped) {
        ValueDef::Result(op, position) => (op, position),
        ValueDef::Argument(block, position) => {
            let owner = func.block_owner(block)?;
            let Scf(ScfOp::Forall(bounds)) = func.kind(owner) else { return None };
            return Some(Extent::Of(func.operand(owner, position - bounds.sizes.len()), dimension));
        }
    };
    let shape = func.ty(shaped).shape();
    let of = |operand: usize, dimension: usize| {
        let operand = func.operand(op, operand);
        (dimension < func.ty(operand).rank()).then_some(Extent::Of(operand, dimension))
    };
    let listed = |list: &[_]| Some(Extent::Given(func.mixed(op, [list])[0][dimension]));
    match func.kind(op) {
        Tensor(T::Empty | T::Splat | T::Generate) | MemRef(M::Alloc { .. } | M::Alloca { .. }) => {
            listed(shape)
        }
        Tensor(T::ExpandShape { output_shape, .. }) | MemRef(M::ExpandShape { output_shape, .. }) => {
            listed(output_shape)
        }
        Tensor(T::Cast | T::Bitcast)
        | MemRef(M::Cast)
        | Bufferization(B::ToTensor { .. } | B::ToBuffer { .. }) => of(0, dimension),
        Tensor(T::Insert | T::InsertSlice(_) | T::Scatter { .. })
        | Linalg(LinalgOp::Softmax { .. } | LinalgOp::Pack { .. } | LinalgOp::Unpack(_))
        | Bufferization(B::MaterializeInDestination)
        | Vector(_) => of(1, dimension),
        Tensor(T::ExtractSlice(spec)) | MemRef(M::Subview(spec) | M::ReinterpretCast(spec)) => {
            let sizes = func.slice(op, spec).sizes.into_iter().zip(spec.dropped(shape).unwrap_or_default());
            sizes.filter(|(_, dropped)| !dropped).nth(dimension).map(|(size, _)| Extent::Given(size))
        }
        Tensor(T::CollapseShape(groups)) | MemRef(M::CollapseShape(groups)) => {
            let source = func.ty(func.operand(op, 0)).shape();
            let mut factors = groups[dimension].iter().filter(|&&factor| source[factor] != Some(1));
            factors.next().filter(|_| factors.next().is_none()).and_then(|&factor| of(0, factor))
        }
        Tensor(T::Concat { dimension: joined }) if *joined != dimension => of(0, dimension),
        Tensor(T::Gather { dims, .. }) => {
            let (source, batch) = (func.ty(func.operand(op, 0)), func.ty(func.operand(op, 1)).rank() - 1);
            match dimension.checked_sub(batch) {
                None => of(1, dimension),
                Some(inner) if shape.len() < batch + source.rank() => {
                    of(0, (0..source.rank()).filter(|kept| !dims.contains(kept)).nth(inner)?)
                }
                Some(inner) if dims.contains(&inner) => Some(Extent::Given(1.into())),
                Some(inner) => of(0, inner),
            }
        }
        MemRef(M::Transpose { permutation }) => of(0, permutation[dimension]),
        Linalg(LinalgOp::Structured(_)) => {
            let mut outputs = func.ins_outs(op).1.iter().filter(|&&output| func.ty(output).is_tensor());
            Some(Extent::Of(*outputs.nth(position)?, dimension))
        }
        Scf(ScfOp::Forall(_)) => of(position, dimension),
        // A select on a scalar condition may pick between tensors of different shapes.
        Scalar(_) => of(0, dimension),
        _ => None,
    }
}

/// The initial extent of a value that an `scf.for` carries, when its body keeps that extent.
fn carried(func: &Func, shaped: Value, dimension: usize) -> Option<Extent> {
    let (op, position) = match func.def(shaped) {
        ValueDef::Result(op, position) => (op, position),
        ValueDef::Argument(block, position) => (func.block_owner(block)?, position.checked_sub(1)?),
    };
    let OpKind::Scf(ScfOp::For) = func.kind(op) else { return None };
    let body = func.region_block(op, 0);
    let mut extent = Extent::Of(func.yielded(body)[position], dimension);
    while extent != Extent::Of(func.arguments(body)[position + 1], dimension) {
        extent = match extent {
            Extent::Of(inner, _) if !func.is_defined_inside(inner, op) => return None,
            Extent::Of(inner, dimension) if func.defining_op(inner).is_some() => {
                inherited(func, inner, dimension).or_else(|| carried(func, inner, dimension))?
            }
            _ => extent.origin(func)?,
        };
    }
    Some(Extent::Of(func.operand(op, 3 + position), dimension))
}

/// An extent in terms of the operands of the op that defines it.
pub(crate) enum Formula {
    Sum(SmallVec<[Extent; 1]>),
    Product(Vec<Extent>),
}

impl Formula {
    /// What the operands make of an extent, whatever the result type claims.
    pub fn new(func: &Func, shaped: Value, dimension: usize) -> Option<Self> {
        if let Some(same) = inherited(func, shaped, dimension).or_else(|| carried(func, shaped, dimension)) {
            return Some(Self::Sum([same].into()));
        }
        let (op, kind) = func.producer(shaped)?;
        match kind {
            OpKind::Tensor(TensorOp::CollapseShape(groups))
            | OpKind::MemRef(MemRefOp::CollapseShape(groups)) => {
                let factors = groups[dimension].iter().map(|&factor| Extent::Of(func.operand(op, 0), factor));
                Some(Self::Product(factors.collect()))
            }
            OpKind::Tensor(TensorOp::Concat { .. }) => {
                Some(Self::Sum(func.operands(op).iter().map(|&input| Extent::Of(input, dimension)).collect()))
            }
            OpKind::Tensor(TensorOp::Pad { low, high, .. }) => {
                let [low, high] =
                    func.mixed(op, [low, high]).map(|amounts| Extent::Given(amounts[dimension]));
                Some(Self::Sum([Extent::Of(func.operand(op, 0), dimension), low, high].into_iter().collect()))
            }
            _ => None,
        }
    }

    /// Builds the formula, with `extent_of` for the extents of operands.
    pub fn build(
        &self,
        b: &mut Builder,
        mut extent_of: impl FnMut(&mut Builder, Value, usize) -> Mixed,
    ) -> Mixed {
        let mut value = |b: &mut Builder, extent: &Extent| match *extent {
            Extent::Given(given) => given,
            Extent::Of(shaped, dimension) => extent_of(b, shaped, dimension),
        };
        match self {
            Self::Sum(terms) => terms.iter().fold(0.into(), |sum, term| {
                let term = value(b, term);
                b.add(sum, term)
            }),
            Self::Product(factors) => {
                let factors: Vec<Mixed> = factors.iter().map(|factor| value(b, factor)).collect();
                b.product(&factors)
            }
        }
    }
}

/// The `index` value of each dynamic extent, found in one forward pass so that no chain is walked twice.
#[derive(Default)]
pub(super) struct ExtentTable {
    known: FxHashMap<(Value, usize), Mixed>,
    resolved: bool,
}

impl ExtentTable {
    /// Takes note of what `op` defines, or erases it if it is a `dim`. Ops must come in program order.
    pub fn visit(&mut self, b: &mut Builder, op: Op) {
        if let Some((shaped, dimension)) = queried(b, op) {
            // A `dim` of an opaque value has its place after that value's definition.
            let is_first =
                self.known.get(&(shaped, dimension)).is_none_or(|&known| known == b.result(op).into());
            if is_first && b.ty(shaped).shape()[dimension].is_none() {
                b.point = after(b, shaped);
                b.place(op);
                self.known.insert((shaped, dimension), b.result(op).into());
                let position = b.index(dimension as i64);
                b.func.set_operand(op, 1, position);
            } else {
                let extent = self.get(b, shaped, dimension);
                let extent = b.index(extent);
                b.func.replace(op, &[extent]);
                self.resolved = true;
            }
            return;
        }
        for position in 0..b.results(op).len() {
            self.note(b, op, b.results(op)[position]);
        }
        if let OpKind::Scf(ScfOp::For | ScfOp::Forall(_)) = b.kind(op) {
            for argument in b.arguments(b.region_block(op, 0)).to_vec() {
                self.note(b, op, argument);
            }
        }
    }

    fn note(&mut self, b: &mut Builder, op: Op, shaped: Value) {
        for dimension in 0..b.ty(shaped).rank() {
            if b.ty(shaped).shape()[dimension].is_none()
                && let Some(formula) = Formula::new(b, shaped, dimension)
            {
                b.seek(op);
                let extent = formula.build(b, |b, operand, dimension| self.get(b, operand, dimension));
                self.known.insert((shaped, dimension), extent);
            }
        }
    }

    /// Takes the extents of the operands of `op` from where they come from, so that asking for one does
    /// not keep the operand's producer alive.
    pub fn trace_operands(&mut self, b: &mut Builder, op: Op) {
        for shaped in b.operands(op).to_vec() {
            for dimension in 0..b.ty(shaped).rank() {
                let extent = match Extent::of(b, shaped, dimension) {
                    Extent::Given(given) => given,
                    Extent::Of(origin, dimension) => self.get(b, origin, dimension),
                };
                self.known.insert((shaped, dimension), extent);
            }
        }
    }

    pub fn get(&mut self, b: &mut Builder, shaped: Value, dimension: usize) -> Mixed {
        if let Some(literal) = b.ty(shaped).shape()[dimension] {
            return literal.into();
        }
        *self
            .known
            .entry((shaped, dimension))
            .or_insert_with(|| b.at(after(b, shaped), |b| b.dim(shaped, dimension)))
    }
}

/// The first point at which `value` exists, behind any constants that lead the function.
pub(super) fn after(func: &Func, value: Value) -> InsertionPoint {
    let block = func.defining_block(value).expect("the value is defined");
    let before = match func.defining_op(value) {
        Some(op) => func.next_op(op),
        None => func.ops(block).find(|&op| !matches!(func.kind(op), OpKind::Constant(_))),
    };
    InsertionPoint { block, before }
}

/// Leaves one `dim` for each extent that no formula gives, and none besides. Returns whether any went.
pub(super) fn resolve_all(func: &mut Func) -> bool {
    let (ops, mut table) = (func.walk(), ExtentTable::default());
    if ops.iter().any(|&op| queried(func, op).is_some()) {
        let (first_new, mut b) = (func.op_count(), Builder::at_end(func, func.entry()));
        ops.into_iter().for_each(|op| table.visit(&mut b, op));
        for unused in (first_new..func.op_count()).rev().map(Op::new) {
            if func.is_unused(unused) {
                func.erase(unused);
            }
        }
    }
    table.resolved
}

/// Rewrites the `dim` of an op's result in terms of that op's operands.
pub fn resolve_dims() -> PatternSet {
    PatternSet::new().with("resolve-dim", resolve_dim)
}

fn resolve_dim(func: &Func, op: Op) -> Option<Rewrite> {
    let (shaped, dimension) = queried(func, op)?;
    let formula = Formula::new(func, shaped, dimension)?;
    rewrite(move |rw| {
        let extent = formula.build(rw, |b, operand, dimension| b.dim(operand, dimension));
        let extent = rw.index(extent);
        rw.replace(op, &[extent]);
    })
}
