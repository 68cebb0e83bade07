//! The memref form of each op that makes one tensor, or a buffer from one.

use tensorlift_ir::ops::{BufferizationOp, MemRefOp, Reassociation, TensorOp, VectorOp};
use tensorlift_ir::{Builder, Elem, Error, Mixed, Op, OpKind, Result, Scalar, SliceSpec, Type, Value};

use super::Rewriter;
use crate::bufferize::convention::{buffer_type, cast_to_shape, collapsed_sizes};
use crate::bufferize::facts::given_extent;
use crate::bufferize::overlap::mark_unless;
use crate::bufferize::ties;
use crate::memory::strided_view;

impl Rewriter<'_> {
    /// Builds the memref form of an op whose one result is `tensor`.
    pub(super) fn buffer_for(&mut self, op: Op, tensor: Value) -> Result<Value> {
        let b = &mut self.b;
        let (operands, ty) = (b.operands(op).to_vec(), b.ty(tensor).clone());
        let given = |b: &Builder| {
            (0..ty.rank()).filter_map(|dimension| given_extent(b, tensor, dimension)).collect::<Vec<_>>()
        };
        let view = match b.kind(op).clone() {
            OpKind::Constant(elements) => {
                let name = self.constants.intern(&buffer_type(&ty), &elements, b.loc);
                b.value(MemRefOp::GetGlobal(name), &[], buffer_type(&ty))
            }
            OpKind::Tensor(TensorOp::Empty) if ties::lends_only_shape(b, tensor) => {
                let sizes = given(b);
                shape_without_elements(b, &sizes, ty.elem())
            }
            OpKind::Tensor(TensorOp::Empty) => {
                let sizes = given(b);
                let buffer = self.allocate(&sizes, tensor, Some(tensor));
                if self.demand.is_read(tensor) {
                    let zero = self.b.scalar(Scalar::zero(ty.elem()));
                    self.b.fill(zero, buffer);
                }
                buffer
            }
            OpKind::Tensor(TensorOp::FromElements) => {
                let sizes = given(b);
                let buffer = self.allocate(&sizes, tensor, Some(tensor));
                self.store_elements(buffer, &operands);
                buffer
            }
            OpKind::Tensor(TensorOp::Cast) => cast_to_shape(b, operands[0], ty.shape()),
            OpKind::Tensor(TensorOp::ExtractSlice(spec)) => subview(b, op, &spec, operands[0], tensor),
            OpKind::Tensor(TensorOp::ExpandShape { groups, output_shape }) => {
                let [sizes] = b.mixed(op, [&output_shape]);
                let expanded = b.expand_shape(operands[0], groups, &sizes);
                cast_to_shape(b, expanded, ty.shape())
            }
            OpKind::Tensor(TensorOp::CollapseShape(groups)) if self.plan.detached.contains(tensor) => {
                return Ok(self.collapse_by_copying(operands[0], groups, tensor));
            }
            OpKind::Tensor(TensorOp::CollapseShape(groups)) => b.collapse_shape(operands[0], groups),
            OpKind::Tensor(TensorOp::InsertSlice(spec)) => {
                if !self.plan.settled.contains(op) {
                    let target = subview(b, op, &spec, operands[1], operands[0]);
                    let (copy, is_independent) =
                        (b.copy(operands[0], target), crate::memory::is_repeat_free(b, &b.slice(op, &spec)));
                    mark_unless(b.func, copy, is_independent);
                }
                operands[1]
            }
            OpKind::Tensor(TensorOp::Insert) => {
                b.store(operands[0], operands[1], &operands[2..]);
                operands[1]
            }
            kind @ OpKind::Vector(VectorOp::TransferWrite(_)) => {
                b.op(kind, &operands, &[]);
                operands[1]
            }
            OpKind::Bufferization(BufferizationOp::ToTensor { .. }) => {
                cast_to_shape(b, operands[0], ty.shape())
            }
            _ => return Err(self.unsupported(op)),
        };
        Ok(if self.plan.detached.contains(tensor) {
            self.renew(view, self.demand.is_read(tensor), Some(tensor))
        } else {
            view
        })
    }

    fn store_elements(&mut self, buffer: Value, elements: &[Value]) {
        let shape = self.b.ty(buffer).static_shape().expect("from_elements has a static shape");
        for (position, &element) in elements.iter().enumerate() {
            let (mut indices, mut rest) = (Vec::new(), position as i64);
            for extent in shape.iter().rev() {
                indices.insert(0, self.b.index(rest % extent));
                rest /= extent;
            }
            self.b.store(element, buffer, &indices);
        }
    }

    fn collapse_by_copying(&mut self, source: Value, groups: Reassociation, tensor: Value) -> Value {
        let (ty, b) = (self.b.ty(tensor).clone(), &mut self.b);
        let sizes = b.dims(source);
        let products = collapsed_sizes(b, &groups, &sizes).into_iter().zip(ty.shape());
        let collapsed: Vec<Mixed> = products
            .map(|(product, extent)| extent.map_or_else(|| b.index(product).into(), Mixed::Static))
            .collect();
        let buffer = self.allocate(&collapsed, tensor, Some(tensor));
        if self.demand.is_read(tensor) {
            let target = self.b.expand_shape(buffer, groups, &sizes);
            self.b.copy(source, target);
        }
        buffer
    }

    pub(super) fn expose(&mut self, op: Op) -> Result<()> {
        let (mut buffer, wanted) = (self.b.operand(op, 0), self.b.ty(self.b.result(op)).clone());
        let fits = |ty: &Type| {
            let (own, wanted_layout) = (ty.layout(), wanted.layout());
            let mut pairs =
                own.strides.iter().zip(&wanted_layout.strides).chain([(&own.offset, &wanted_layout.offset)]);
            match wanted.explicit_layout() {
                Some(_) => pairs.all(|(own, wanted)| wanted.is_none() || own == wanted),
                None => ty.explicit_layout().is_none(),
            }
        };
        if !fits(self.b.ty(buffer)) && fits(&buffer_type(&Type::tensor(wanted.shape(), wanted.elem()))) {
            buffer = self.renew(buffer, true, None);
        } else if !fits(self.b.ty(buffer)) {
            let layout = wanted.layout();
            if layout.strides.contains(&None) || layout.offset.is_none() {
                return Err(Error::new(self.b.loc, format!("cannot allocate a buffer of type {wanted}")));
            }
            let sizes: Vec<Value> = self.b.dims(buffer).into_iter().filter_map(Mixed::as_value).collect();
            let laid_out = self.b.value(MemRefOp::Alloc { zeroed: true }, &sizes, wanted.clone());
            self.b.copy(buffer, laid_out);
            buffer = laid_out;
        }
        let buffer = self.b.cast(buffer, &wanted);
        self.b.func.replace(op, &[buffer]);
        Ok(())
    }
}

/// The part of `buffer` that the slice op `op` names, in the shape of `like`.
fn subview(b: &mut Builder, op: Op, spec: &SliceSpec, buffer: Value, like: Value) -> Value {
    let (slice, dropped) =
        (b.slice(op, spec), spec.dropped(b.ty(like).shape()).expect("the slice is verified"));
    b.extract_slice_as(buffer, &slice, b.ty(buffer).sliced(&slice, &dropped))
}

/// A memref of any size whose elements are all the same one.
fn shape_without_elements(b: &mut Builder, sizes: &[Mixed], elem: Elem) -> Value {
    let element = b.value(MemRefOp::Alloca { zeroed: false }, &[], Type::memref(&[], elem));
    strided_view(b, element, 0.into(), sizes.to_vec(), vec![0.into(); sizes.len()])
}
