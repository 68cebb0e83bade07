//! Spells out everything that an op needs of its operands as a run-time check.
//!
//! Nothing after this checks anything, so a condition is left out only where it is proved. The folds
//! remove more of them once extents are unified.

mod access;
mod division;
mod layout;
mod shape;
mod structured;

use std::fmt::Arguments;

use cranelift_entity::EntityRef;
use tensorlift_ir::ops::{AffineOp, BufferizationOp, IntPredicate, Intrinsic, LinalgOp, MemRefOp, ScalarOp};
use tensorlift_ir::ops::{ScfOp, TensorOp, VectorOp};
use tensorlift_ir::{AffineExpr, AffineOperator, Builder, Func, Mixed, Op, OpKind, Scalar, Value};

pub(super) use division::guard_divisions;

use super::bounds::{Prover, loop_bounds};
use super::build::to_index;
use super::decompose::{self, Indices};
use super::extents::{ExtentTable, queried};

/// Checks every op of a function of one block, but for divisions. A gather or a scatter is decomposed,
/// since only its parts can check its indices.
pub(super) fn insert(func: &mut Func) {
    let ops = func.walk();
    let mut b = Builder::at_end(func, func.entry());
    let mut checker = Checker { limits: true, ..Checker::new(&mut b) };
    for op in ops {
        let op = decompose::on_tensors(checker.b, op);
        checker.check(op);
        let first_new = checker.b.op_count();
        let replacement = match checker.b.kind(op) {
            OpKind::Tensor(TensorOp::Gather { .. }) => decompose::gather(checker.b, op, Indices::Checked),
            OpKind::Tensor(TensorOp::Scatter { .. }) => decompose::scatter(checker.b, op, Indices::Checked),
            OpKind::Tensor(TensorOp::Dim) | OpKind::MemRef(MemRefOp::Dim)
                if queried(checker.b, op).is_none() =>
            {
                checker.pick_extent(op)
            }
            _ => {
                checker.table.visit(checker.b, op);
                continue;
            }
        };
        checker.b.func.replace(op, &[replacement]);
        for new in (first_new..checker.b.op_count()).map(Op::new) {
            checker.table.visit(checker.b, new);
        }
    }
}

/// Spells out the checks of one op in front of it, but for the limits on sizes, which are checked again
/// wherever an array is made.
pub(crate) fn insert_for(b: &mut Builder, op: Op) {
    b.at(b.point, |b| {
        let mut checker = Checker::new(b);
        checker.table.trace_operands(checker.b, op);
        checker.check(op);
    });
}

/// What a check says of an index and an extent.
fn out_of_range(dimension: usize) -> String {
    Intrinsic::CheckIndex { dimension }.message().unwrap_or_default()
}

struct Checker<'b, 'f> {
    b: &'b mut Builder<'f>,
    table: ExtentTable,
    /// Whether new shapes are checked against the limits.
    limits: bool,
}

impl<'b, 'f> Checker<'b, 'f> {
    fn new(b: &'b mut Builder<'f>) -> Self {
        Self { b, table: ExtentTable::default(), limits: false }
    }

    fn check(&mut self, op: Op) {
        use {BufferizationOp as B, LinalgOp as L, MemRefOp as M, OpKind::*, TensorOp as T, VectorOp as V};
        let kind = match self.b.kind(op) {
            Constant(_) | Yield | Control(_) | Opaque(_) => return,
            Scalar(_) if !self.b.ty(self.b.result(op)).is_tensor() => return,
            kind => kind.clone(),
        };
        self.b.seek(op);
        if let Tensor(T::ParallelInsertSlice(_)) = kind {
            self.b.seek(self.b.parent(op).expect("it is inside scf.forall.in_parallel"));
            self.b.loc = self.b.op_loc(op);
        }
        match kind {
            Scalar(_)
            | Linalg(L::Softmax { .. })
            | MemRef(M::Copy)
            | Bufferization(B::MaterializeInDestination) => {
                self.same_shapes(op);
            }
            Affine(affine) => self.affine(op, &affine),
            Scf(ScfOp::For | ScfOp::Parallel | ScfOp::Forall(_)) => {
                for [_, _, step] in loop_bounds(self.b, op) {
                    let step = step.as_value().map_or(step, |step| to_index(self.b, step).into());
                    self.positive(step, format_args!("step {{}} is not positive"));
                }
            }
            Tensor(T::Extract) | MemRef(M::Load) => self.element(op, 0, None),
            Tensor(T::Insert) | MemRef(M::Store) => self.element(op, 1, None),
            Vector(V::Load) => self.element(op, 0, Some(self.b.result(op))),
            Vector(V::Store) => self.element(op, 1, Some(self.b.operand(op, 0))),
            Vector(V::Extract { position }) => self.lane(op, 0, &position),
            Vector(V::Insert { position }) => self.lane(op, 1, &position),
            Vector(V::TransferRead(transfer)) => self.transfer(op, 0, self.b.result(op), &transfer),
            Vector(V::TransferWrite(transfer)) => self.transfer(op, 1, self.b.operand(op, 0), &transfer),
            Tensor(T::ExtractSlice(spec)) | MemRef(M::Subview(spec)) => self.extract_slice(op, &spec),
            Tensor(T::InsertSlice(spec) | T::ParallelInsertSlice(spec)) => self.insert_slice(op, &spec),
            Tensor(T::Empty | T::Splat | T::Generate) | MemRef(M::Alloc { .. } | M::Alloca { .. }) => {
                let [sizes] = self.b.mixed(op, [self.b.ty(self.b.result(op)).shape()]);
                self.valid_shape(&sizes);
            }
            Tensor(T::CollapseShape(_)) => self.collapsed_shape(op),
            Tensor(T::Cast | T::Bitcast) | Bufferization(B::ToTensor { .. } | B::ToBuffer { .. }) => {
                self.result_shape(op);
            }
            Tensor(T::ExpandShape { groups, .. }) | MemRef(M::ExpandShape { groups, .. }) => {
                self.expand(op, &groups)
            }
            Tensor(T::Reshape) | MemRef(M::Reshape) => self.reshape(op),
            Tensor(T::Concat { dimension }) => self.concat(op, dimension),
            Tensor(T::Pad { low, high, .. }) => self.pad(op, [&low, &high]),
            Tensor(T::Gather { .. }) => {
                let sizes = self.result_shape(op);
                self.fits(&sizes);
            }
            Tensor(T::Scatter { dims }) => self.scatter(op, &dims),
            Linalg(L::Pack { .. } | L::Unpack(_)) => self.packing(op),
            Linalg(L::Structured(form)) => self.structured(op, &form),
            MemRef(M::Cast) => self.cast(op),
            MemRef(M::ExtractStridedMetadata) => self.base(op),
            MemRef(M::CollapseShape(groups)) => self.collapse(op, &groups),
            MemRef(M::ReinterpretCast(spec)) => self.reinterpret(op, &spec),
            Intrinsic(self::Intrinsic::Routine(routine)) => self.routine(op, &routine),
            Tensor(T::Dim | T::Rank | T::FromElements)
            | MemRef(M::Dim | M::Rank | M::Dealloc { .. } | M::GetGlobal(_) | M::Prefetch { .. })
            | MemRef(M::Transpose { .. })
            | Linalg(L::Index(_))
            | Vector(_)
            | Scf(_)
            | Intrinsic(_)
            | Constant(_)
            | Yield
            | Control(_)
            | Opaque(_) => {}
        }
    }

    fn affine(&mut self, op: Op, affine: &AffineOp) {
        match affine {
            AffineOp::Apply(map) | AffineOp::Min(map) | AffineOp::Max(map) => {
                let operands: Vec<Mixed> =
                    self.b.operands(op).iter().map(|&operand| operand.into()).collect();
                map.results.iter().for_each(|result| self.divisors(result, operands.split_at(map.dims)));
            }
            AffineOp::Delinearize { basis } => {
                let [basis] = self.b.mixed(op, [basis]);
                for &extent in basis.iter().rev().take(self.b.results(op).len() - 1) {
                    self.positive(extent, format_args!("the basis has extent {{}}, which is not positive"));
                }
            }
        }
    }

    fn divisors(&mut self, expr: &AffineExpr, (dims, symbols): (&[Mixed], &[Mixed])) {
        let AffineExpr::Binary(operator, sides) = expr else { return };
        self.divisors(&sides.0, (dims, symbols));
        self.divisors(&sides.1, (dims, symbols));
        if !matches!(operator, AffineOperator::Add | AffineOperator::Mul) {
            let divisor = self.b.affine(&sides.1, dims, symbols);
            self.positive(divisor, format_args!("an affine divisor is not positive: {{}}"));
        }
    }

    /// The result of a `dim` whose dimension is not a valid constant.
    fn pick_extent(&mut self, op: Op) -> Value {
        let (extents, dimension) = (self.extents(self.b.operand(op, 0)), self.b.operand(op, 1));
        let rank = extents.len() as i64;
        let exists = self.compare(IntPredicate::Ult, dimension, rank);
        self.require(
            exists,
            format_args!("dimension {{}} is out of range for rank {rank}"),
            &[dimension.into()],
        );
        (0..).zip(extents).fold(self.b.index(0), |others, (position, extent)| {
            let operands =
                [self.compare(IntPredicate::Eq, dimension, position), self.b.index(extent), others];
            self.b.apply(ScalarOp::Select, &operands)
        })
    }

    fn extents(&mut self, shaped: Value) -> Vec<Mixed> {
        (0..self.b.ty(shaped).rank()).map(|dimension| self.table.get(self.b, shaped, dimension)).collect()
    }

    fn compare(&mut self, predicate: IntPredicate, left: impl Into<Mixed>, right: impl Into<Mixed>) -> Value {
        let (left, right) = (left.into(), right.into());
        let is_static = left.as_static().and(right.as_static()).is_some();
        match (!is_static).then(|| Prover::new(self.b).compare(predicate, left, right)).flatten() {
            Some(certain) => self.b.scalar(Scalar::bool(certain)),
            None => self.b.compare(predicate, left, right),
        }
    }

    fn require(&mut self, condition: Value, message: Arguments, numbers: &[Mixed]) {
        if self.b.constant(condition) != Some(Scalar::bool(true)) {
            self.b.require(condition, &message.to_string(), numbers);
        }
    }

    fn equal(&mut self, left: Mixed, right: Mixed, message: Arguments) {
        if left != right && Prover::new(self.b).compare(IntPredicate::Eq, left, right) != Some(true) {
            self.b.check_equal(left, right, &message.to_string());
        }
    }

    fn positive(&mut self, number: Mixed, message: Arguments) {
        let holds = self.compare(IntPredicate::Sgt, number, 0);
        self.require(holds, message, &[number]);
    }

    fn all(&mut self, conditions: &[Value]) -> Value {
        self.combine(ScalarOp::AndI, true, conditions)
    }

    fn any(&mut self, conditions: &[Value]) -> Value {
        self.combine(ScalarOp::OrI, false, conditions)
    }

    fn combine(&mut self, op: ScalarOp, neutral: bool, conditions: &[Value]) -> Value {
        let mut open = Vec::new();
        for &condition in conditions {
            match self.b.constant(condition) {
                None => open.push(condition),
                Some(known) if known == Scalar::bool(neutral) => {}
                Some(_) => return condition,
            }
        }
        let combined = open.into_iter().reduce(|left, right| self.b.apply(op, &[left, right]));
        combined.unwrap_or_else(|| self.b.scalar(Scalar::bool(neutral)))
    }

    fn is_empty(&mut self, extents: &[Mixed]) -> Value {
        let zeros: Vec<Value> =
            extents.iter().map(|&extent| self.compare(IntPredicate::Eq, extent, 0)).collect();
        self.any(&zeros)
    }

    /// Requires, unless `excused`, that `index` lies in `0..extent`.
    fn inside(&mut self, excused: Value, index: Mixed, extent: Mixed, dimension: usize) {
        let inside = self.compare(IntPredicate::Ult, index, extent);
        let holds = self.any(&[excused, inside]);
        self.b.require(holds, &out_of_range(dimension), &[index, extent]);
    }

    /// Whether every `start + Σ i[d] * stride[d]` with `i[d] < size[d]` lies in `0..extent`, for sizes
    /// above zero. Each axis uses up room on one side of `start`, so nothing can overflow.
    fn reaches_only(&mut self, start: Mixed, axes: &[(Mixed, Mixed)], extent: Mixed) -> Value {
        let mut conditions = vec![self.compare(IntPredicate::Ult, start, extent)];
        let last = self.b.sub(extent, 1);
        let mut rooms = [start, self.b.sub(last, start)];
        for &(size, stride) in axes {
            let (steps, forward) = (self.b.sub(size, 1), self.b.index_op(ScalarOp::MaxSI, stride, 0));
            // As unsigned numbers, these are exact even for the most negative stride.
            let backward = self.b.sub(forward, stride);
            for (room, stride) in rooms.iter_mut().zip([backward, forward]) {
                if stride == Mixed::Static(0) {
                    continue;
                }
                let divisor = self.b.index_op(ScalarOp::MaxUI, stride, 1);
                let most = self.b.index_op(ScalarOp::DivUI, *room, divisor);
                let stays = [(IntPredicate::Ule, steps, most), (IntPredicate::Eq, stride, 0.into())];
                let stays = stays.map(|(predicate, left, right)| self.compare(predicate, left, right));
                conditions.push(self.any(&stays));
                let used = self.b.mul(steps, stride);
                *room = self.b.sub(*room, used);
            }
        }
        self.all(&conditions)
    }
}
