//! Ops on tensors and memrefs. Where both dialects have an op, the operand's type picks one.

use crate::ops::{MemRefOp, Reassociation, TensorOp};
use crate::{Builder, Dim, Elem, Mixed, OpKind, Slice, Strided, Type, Value};

fn times(left: Dim, right: Dim) -> Dim {
    if left == Some(0) || right == Some(0) { Some(0) } else { left?.checked_mul(right?) }
}

fn kept<T>(entries: impl IntoIterator<Item = T>, dropped: &[bool]) -> Vec<T> {
    let is_kept = |position: usize| dropped.get(position) != Some(&true);
    entries
        .into_iter()
        .enumerate()
        .filter(|&(position, _)| is_kept(position))
        .map(|(_, entry)| entry)
        .collect()
}

impl Type {
    /// The type of a slice of this tensor or memref, less the dimensions marked in `dropped`.
    pub fn sliced(&self, slice: &Slice, dropped: &[bool]) -> Self {
        let shape = kept(Mixed::shape(&slice.sizes), dropped);
        if self.is_tensor() {
            return self.with_shape(&shape);
        }
        let layout = self.layout();
        let scaled = |list: &[Mixed]| -> Vec<Dim> {
            list.iter()
                .zip(&layout.strides)
                .map(|(entry, &stride)| times(entry.as_static(), stride))
                .collect()
        };
        let offset =
            scaled(&slice.offsets).into_iter().fold(layout.offset, |sum, term| sum?.checked_add(term?));
        Self::strided_memref(
            &shape,
            self.elem(),
            Strided { strides: kept(scaled(&slice.strides), dropped), offset },
        )
    }

    /// The type that `collapse_shape` gives. Each group of a memref must be contiguous.
    pub fn collapsed(&self, groups: &Reassociation) -> Self {
        let extent =
            |group: &Vec<usize>| group.iter().try_fold(1_i64, |n, &d| n.checked_mul(self.shape()[d]?));
        let shape: Vec<Dim> = groups.iter().map(extent).collect();
        let Some(layout) = self.explicit_layout() else { return self.with_shape(&shape) };
        let stride = |group: &Vec<usize>| {
            // The stride of a unit dimension means nothing, and a dynamic dimension may be one.
            let last = group.iter().rposition(|&d| self.shape()[d] != Some(1)).unwrap_or(0);
            layout.strides[group[last]].filter(|_| last == 0 || self.shape()[group[last]].is_some())
        };
        let strides = groups.iter().map(stride).collect();
        Self::strided_memref(&shape, self.elem(), Strided { strides, offset: layout.offset })
    }

    /// The type that `expand_shape` to `shape` gives.
    pub fn expanded(&self, groups: &Reassociation, shape: &[Dim]) -> Self {
        let Some(layout) = self.explicit_layout() else { return self.with_shape(shape) };
        let mut strides = vec![Some(1); shape.len()];
        for (group, &innermost) in groups.iter().zip(&layout.strides) {
            let mut stride = innermost;
            for &dimension in group.iter().rev() {
                strides[dimension] = stride;
                stride = times(stride, shape[dimension]);
            }
        }
        Self::strided_memref(shape, self.elem(), Strided { strides, offset: layout.offset })
    }
}

impl Builder<'_> {
    fn dialect_of(&self, shaped: Value, tensor: TensorOp, memref: MemRefOp) -> OpKind {
        if self.ty(shaped).is_tensor() { tensor.into() } else { memref.into() }
    }

    pub fn dim(&mut self, shaped: Value, dimension: usize) -> Mixed {
        if let Some(extent) = self.ty(shaped).shape()[dimension] {
            return Mixed::Static(extent);
        }
        let operands = [shaped, self.index(dimension as i64)];
        self.value(self.dialect_of(shaped, TensorOp::Dim, MemRefOp::Dim), &operands, Elem::Index).into()
    }

    pub fn dims(&mut self, shaped: Value) -> Vec<Mixed> {
        (0..self.ty(shaped).rank()).map(|dimension| self.dim(shaped, dimension)).collect()
    }

    pub fn empty(&mut self, sizes: &[Mixed], elem: Elem) -> Value {
        let mut operands = Vec::new();
        let shape = Mixed::split(sizes, &mut operands);
        self.value(TensorOp::Empty, &operands, Type::tensor(&shape, elem))
    }

    pub fn alloc(&mut self, sizes: &[Mixed], elem: Elem, zeroed: bool) -> Value {
        let mut operands = Vec::new();
        let shape = Mixed::split(sizes, &mut operands);
        self.value(MemRefOp::Alloc { zeroed }, &operands, Type::memref(&shape, elem))
    }

    /// A `tensor.cast` or `memref.cast`, unless `shaped` has the type already.
    pub fn cast(&mut self, shaped: Value, to: &Type) -> Value {
        if self.ty(shaped) == to {
            return shaped;
        }
        self.value(self.dialect_of(shaped, TensorOp::Cast, MemRefOp::Cast), &[shaped], to.clone())
    }

    /// A `tensor.extract` or `memref.load`.
    pub fn load(&mut self, shaped: Value, indices: &[Value]) -> Value {
        let kind = self.dialect_of(shaped, TensorOp::Extract, MemRefOp::Load);
        self.value(kind, &[&[shaped], indices].concat(), self.ty(shaped).elem())
    }

    pub fn store(&mut self, scalar: Value, memref: Value, indices: &[Value]) {
        self.op(MemRefOp::Store, &[&[scalar, memref], indices].concat(), &[]);
    }

    /// A `tensor.extract_slice` or `memref.subview` that keeps every dimension.
    pub fn extract_slice(&mut self, source: Value, slice: &Slice) -> Value {
        self.extract_slice_as(source, slice, self.ty(source).sliced(slice, &[]))
    }

    pub fn extract_slice_as(&mut self, source: Value, slice: &Slice, result: Type) -> Value {
        let mut operands = vec![source];
        let spec = slice.split(&mut operands);
        let kind = self.dialect_of(source, TensorOp::ExtractSlice(spec.clone()), MemRefOp::Subview(spec));
        self.value(kind, &operands, result)
    }

    pub fn insert_slice(&mut self, source: Value, dest: Value, slice: &Slice) -> Value {
        let mut operands = vec![source, dest];
        let spec = slice.split(&mut operands);
        self.value(TensorOp::InsertSlice(spec), &operands, self.ty(dest).clone())
    }

    pub fn collapse_shape(&mut self, source: Value, groups: Reassociation) -> Value {
        let result = self.ty(source).collapsed(&groups);
        let kind =
            self.dialect_of(source, TensorOp::CollapseShape(groups.clone()), MemRefOp::CollapseShape(groups));
        self.value(kind, &[source], result)
    }

    pub fn expand_shape(&mut self, source: Value, groups: Reassociation, sizes: &[Mixed]) -> Value {
        let mut operands = vec![source];
        let output_shape = Mixed::split(sizes, &mut operands);
        let result = self.ty(source).expanded(&groups, &output_shape);
        let on_tensor = TensorOp::ExpandShape { groups: groups.clone(), output_shape: output_shape.clone() };
        let kind = self.dialect_of(source, on_tensor, MemRefOp::ExpandShape { groups, output_shape });
        self.value(kind, &operands, result)
    }
}
