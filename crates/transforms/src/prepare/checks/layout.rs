//! Checks of the strides and offsets of memrefs.

use tensorlift_ir::ops::{IntPredicate, Intrinsic, MemRefOp, Reassociation, Routine};
use tensorlift_ir::{Mixed, Op, OpKind, SliceSpec, Type, Value};

use super::Checker;
use super::shape::blanks;

impl Checker<'_, '_> {
    fn row_major(&mut self, sizes: &[Mixed]) -> Vec<Mixed> {
        (0..sizes.len()).map(|dimension| self.b.product(&sizes[dimension + 1..])).collect()
    }

    /// The offset and the strides of a memref.
    fn layout(&mut self, memref: Value) -> (Mixed, Vec<Mixed>) {
        let ty = self.b.ty(memref).clone();
        let Some(layout) = ty.explicit_layout() else {
            let sizes = self.extents(memref);
            return (0.into(), self.row_major(&sizes));
        };
        let results = [vec![ty.with_shape(&[])], vec![Type::INDEX; 1 + 2 * ty.rank()]].concat();
        let metadata = self.b.op(MemRefOp::ExtractStridedMetadata, &[memref], &results);
        let known = |literal: &Option<i64>, result: &Value| literal.map_or((*result).into(), Mixed::Static);
        let results = self.b.results(metadata);
        let strides = layout.strides.iter().zip(&results[2 + ty.rank()..]).map(|(l, r)| known(l, r));
        (known(&layout.offset, &results[1]), strides.collect())
    }

    /// Whether `stride` takes an axis of `size` elements to the same places as `wanted`.
    fn steps_alike(&mut self, empty: Value, size: Mixed, stride: Mixed, wanted: Mixed) -> Value {
        if stride == wanted {
            return self.all(&[]);
        }
        let cases =
            [empty, self.compare(IntPredicate::Eq, size, 1), self.compare(IntPredicate::Eq, stride, wanted)];
        self.any(&cases)
    }

    /// A view with this layout has its elements where the type `ty` says.
    fn conforms(&mut self, sizes: &[Mixed], (offset, strides): (Mixed, Vec<Mixed>), ty: &Type) {
        self.matches_type(sizes, ty);
        let (stated_offset, stated_strides) = match ty.explicit_layout() {
            None => (0.into(), self.row_major(sizes)),
            Some(layout) => {
                let stated =
                    layout.strides.iter().zip(&strides).map(|(fixed, &own)| fixed.map_or(own, Mixed::Static));
                (layout.offset.map_or(offset, Mixed::Static), stated.collect())
            }
        };
        let empty = self.is_empty(sizes);
        let holds = self.steps_alike(empty, 2.into(), offset, stated_offset);
        self.b.require(holds, "the offset is {}, but the type says {}", &[offset, stated_offset]);
        for (dimension, (stride, stated)) in strides.into_iter().zip(stated_strides).enumerate() {
            let holds = self.steps_alike(empty, sizes[dimension], stride, stated);
            let message = format_args!("dimension {dimension} has stride {{}}, but the type says {{}}");
            self.require(holds, message, &[stride, stated]);
        }
    }

    pub(super) fn cast(&mut self, op: Op) {
        let (source, ty) = (self.b.operand(op, 0), self.b.ty(self.b.result(op)).clone());
        if ty.is_ranked() && self.b.ty(source).is_ranked() {
            let (sizes, layout) = (self.extents(source), self.layout(source));
            self.conforms(&sizes, layout, &ty);
        }
    }

    /// The check follows the op, so that it holds for whichever strides the view is given.
    pub(super) fn collapse(&mut self, op: Op, groups: &Reassociation) {
        self.collapsed_shape(op);
        let source = self.b.operand(op, 0);
        if self.b.ty(source).explicit_layout().is_none() {
            return;
        }
        let (sizes, (_, strides)) = (self.extents(source), self.layout(source));
        let empty = self.is_empty(&sizes);
        self.b.seek_after(op);
        for (group, step) in groups.iter().zip(self.layout(self.b.result(op)).1) {
            let extents: Vec<Mixed> = group.iter().map(|&dimension| sizes[dimension]).collect();
            for (&dimension, packed) in group.iter().zip(self.row_major(&extents)) {
                let wanted = self.b.mul(packed, step);
                let holds = self.steps_alike(empty, sizes[dimension], strides[dimension], wanted);
                let message = format_args!(
                    "dimension {dimension} has stride {{}}, and the dimensions are not contiguous, so they cannot be \
                     collapsed"
                );
                self.require(holds, message, &[strides[dimension]]);
            }
        }
    }

    /// The number of elements in the allocation under a view.
    fn allocated(&mut self, memref: Value) -> Mixed {
        let storage =
            self.b.value(Intrinsic::Storage, &[memref], Type::memref(&[None], self.b.ty(memref).elem()));
        self.b.dim(storage, 0)
    }

    /// The base of an allocation is a memref of one element, which an empty allocation lacks.
    pub(super) fn base(&mut self, op: Op) {
        let is_harmless = |user: Op| {
            matches!(
                self.b.kind(user),
                OpKind::MemRef(MemRefOp::ReinterpretCast(_) | MemRefOp::Dealloc { .. })
            )
        };
        if !self.b.uses(self.b.result(op)).iter().all(|user| is_harmless(user.op)) {
            let length = self.allocated(self.b.operand(op, 0));
            self.positive(length, format_args!("an access lies outside its allocation of {{}} elements"));
        }
    }

    pub(super) fn reinterpret(&mut self, op: Op, spec: &SliceSpec) {
        let (slice, ty) = (self.b.slice(op, spec), self.b.ty(self.b.result(op)).clone());
        self.valid_shape(&slice.sizes);
        let length = self.allocated(self.b.operand(op, 0));
        let axes: Vec<_> = slice.sizes.iter().copied().zip(slice.strides.iter().copied()).collect();
        let cases = [self.is_empty(&slice.sizes), self.reaches_only(slice.offsets[0], &axes, length)];
        let (holds, list) = (self.any(&cases), blanks(axes.len()));
        let message = format_args!(
            "offset {{}}, sizes {list} and strides {list} reach outside the allocation of {{}} elements"
        );
        self.require(holds, message, &[&slice.offsets[..], &slice.sizes, &slice.strides, &[length]].concat());
        self.conforms(&slice.sizes, (slice.offsets[0], slice.strides), &ty);
    }

    pub(super) fn routine(&mut self, op: Op, routine: &Routine) {
        let mut operands = self.b.operands(op).to_vec();
        match routine {
            Routine::Map(_) | Routine::Reduce(_) | Routine::Copy | Routine::Reverse | Routine::Fill => {
                if routine.moves() {
                    // Only the scheduler knows where a store may bypass the cache.
                    let total = self.b.index(0);
                    self.b.func.set_operand(op, 2, total);
                }
                if !matches!(routine, Routine::Map(_)) {
                    operands.pop();
                }
                operands.retain(|&operand| self.b.ty(operand).is_memref());
                let shape = self.extents(operands[0]);
                for strip in operands {
                    self.has_shape(strip, &shape);
                    let (sizes, (_, strides)) = (self.extents(strip), self.layout(strip));
                    let (empty, last) = (self.is_empty(&sizes), sizes.len() - 1);
                    let holds = self.steps_alike(empty, sizes[last], strides[last], 1.into());
                    self.b.require(holds, "a strip has stride {}, but needs stride 1", &strides[last..]);
                }
            }
            Routine::MatMul { .. } => {
                let (left, output) = (self.extents(operands[0]), self.extents(operands[2]));
                self.has_shape(operands[0], &[output[0], left[1]]);
                self.has_shape(operands[1], &[left[1], output[1]]);
            }
        }
    }
}
