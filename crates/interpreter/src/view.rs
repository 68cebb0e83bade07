//! The one form of vectors, tensors and memrefs: a layout over a shared buffer.
//!
//! A vector or a tensor is always its whole buffer, in row-major order. It is written only through
//! `into_unique`, which copies it if anything else can see it.

use std::rc::Rc;

use tensorlift_ir::{Bytes, Dense, Elem, Result, Scalar, Type};

use crate::buffer::Buffer;
use crate::layout::{Layout, Numbers, check_same_count, check_same_shape, element_count, for_each_index};

#[derive(Clone)]
pub struct View {
    pub buffer: Rc<Buffer>,
    pub elem: Elem,
    pub layout: Layout,
}

impl View {
    pub fn zeros(elem: Elem, sizes: &[i64]) -> Result<Self> {
        let buffer = Rc::new(Buffer::zeroed(elem, element_count(sizes)?)?);
        Ok(Self { buffer, elem, layout: Layout::row_major(sizes) })
    }

    /// A zeroed buffer with the layout of a memref type. Dynamic strides are row-major.
    pub fn zeros_as(ty: &Type, sizes: &[i64]) -> Result<Self> {
        let Some(strided) = ty.explicit_layout() else { return Self::zeros(ty.elem(), sizes) };
        element_count(sizes)?;
        let mut layout = Layout::row_major(sizes);
        let mut step = 1_i64;
        for axis in (0..sizes.len()).rev() {
            layout.strides[axis] = strided.strides[axis].unwrap_or(step);
            step = step.max(layout.strides[axis].saturating_abs().saturating_mul(sizes[axis]));
        }
        let backwards = layout.axes().map(|(size, stride)| stride.min(0).saturating_mul(1 - size.max(1)));
        layout.offset = strided.offset.unwrap_or(backwards.fold(0, i64::saturating_add));
        let end =
            if layout.is_empty() { Some(0) } else { layout.span().and_then(|span| span.end.try_into().ok()) };
        require!(
            end.is_some(),
            "no allocation holds offset {} and strides {:?}",
            layout.offset,
            layout.strides
        );
        Ok(Self { buffer: Rc::new(Buffer::zeroed(ty.elem(), end.unwrap_or(0))?), elem: ty.elem(), layout })
    }

    pub fn splat(value: Scalar, sizes: &[i64]) -> Result<Self> {
        let view = Self::zeros(value.elem(), sizes)?;
        if value.bits() != 0 {
            view.buffer.fill(view.count(), value)?;
        }
        Ok(view)
    }

    pub fn shared(elem: Elem, sizes: &[i64], bytes: Bytes) -> Result<Self> {
        let wanted = element_count(sizes)? as u128 * elem.bytes() as u128;
        require!(wanted == bytes.len() as u128, "shape {sizes:?} takes {wanted} bytes, not {}", bytes.len());
        Ok(Self { buffer: Rc::new(Buffer::shared(bytes)), elem, layout: Layout::row_major(sizes) })
    }

    pub fn constant(dense: &Dense, ty: &Type) -> Result<Self> {
        match dense {
            Dense::Splat(value) => Self::splat(*value, &static_sizes(ty)),
            Dense::Elements(elem, bytes) => Self::shared(*elem, &static_sizes(ty), bytes.clone()),
        }
    }

    /// Asks for each element in row-major order.
    pub fn generate(
        elem: Elem,
        sizes: &[i64],
        mut element: impl FnMut(&[i64]) -> Result<Scalar>,
    ) -> Result<Self> {
        let view = Self::zeros(elem, sizes)?;
        for_each_index(sizes, |index| view.buffer.set(view.layout.position(index), element(index)?))?;
        Ok(view)
    }

    pub fn sizes(&self) -> &[i64] {
        &self.layout.sizes
    }

    pub fn rank(&self) -> usize {
        self.layout.rank()
    }

    pub fn count(&self) -> i64 {
        self.sizes().iter().fold(1, |count, &size| count.wrapping_mul(size))
    }

    pub fn extent(&self, dimension: i64) -> Result<i64> {
        let rank = self.rank();
        require!(
            (0..rank as i64).contains(&dimension),
            "dimension {dimension} is out of range for rank {rank}"
        );
        Ok(self.sizes()[dimension as usize])
    }

    pub fn with_layout(&self, layout: Layout) -> Self {
        Self { buffer: self.buffer.clone(), elem: self.elem, layout }
    }

    pub fn reshaped(&self, sizes: &[i64]) -> Result<Self> {
        check_same_count(self.sizes(), sizes)?;
        require!(
            self.layout.is_contiguous(),
            "cannot reshape a memref with strides {:?}",
            self.layout.strides
        );
        Ok(self.with_layout(Layout { offset: self.layout.offset, ..Layout::row_major(sizes) }))
    }

    /// The element at a position in the buffer.
    pub fn at(&self, position: i64) -> Result<Scalar> {
        self.buffer.get(self.elem, position)
    }

    pub fn load(&self, indices: &[i64]) -> Result<Scalar> {
        self.at(self.layout.checked_position(indices)?)
    }

    pub fn store(&self, indices: &[i64], value: Scalar) -> Result<()> {
        self.buffer.set(self.layout.checked_position(indices)?, value)
    }

    pub fn elements(&self) -> Result<Vec<Scalar>> {
        let mut elements = Vec::new();
        for_each_index(self.sizes(), |index| self.load(index).map(|element| elements.push(element)))?;
        Ok(elements)
    }

    /// The elements of a shape operand, of which a verified type may not give the count.
    pub fn as_shape(&self) -> Result<Numbers> {
        let (rank, limit) = (self.count(), tensorlift_ir::limits::MAX_RANK);
        require!(rank <= limit as i64, "rank {rank} is above the limit of {limit}");
        Ok(self.elements()?.into_iter().map(Scalar::signed).collect())
    }

    /// Copies `source` to `part` of this view's buffer, as if all of it were read first.
    pub fn write(&self, part: &Layout, source: &Self) -> Result<()> {
        check_same_shape(source.sizes(), &part.sizes)?;
        if Rc::ptr_eq(&self.buffer, &source.buffer) {
            return self.write(part, &source.copied()?);
        }
        self.buffer.copy_from(part, &source.buffer, &source.layout, self.elem)
    }

    /// A row-major copy of `part` of this view's buffer.
    pub fn read(&self, part: &Layout) -> Result<Self> {
        let copy = Self::zeros(self.elem, &part.sizes)?;
        copy.buffer.copy_from(&copy.layout, &self.buffer, part, self.elem)?;
        Ok(copy)
    }

    pub fn copied(&self) -> Result<Self> {
        self.read(&self.layout)
    }

    /// A copy with the layout of a memref type.
    pub fn copied_as(&self, ty: &Type) -> Result<Self> {
        self.layout.check_shape(ty)?;
        let copy = Self::zeros_as(ty, self.sizes())?;
        copy.write(&copy.layout, self)?;
        Ok(copy)
    }

    /// The same elements, in a buffer that may be written.
    pub fn into_unique(self: Rc<Self>) -> Result<Rc<Self>> {
        let alone = Rc::strong_count(&self) == 1 && Rc::strong_count(&self.buffer) == 1;
        if alone && self.buffer.is_writable() { Ok(self) } else { self.copied().map(Rc::new) }
    }

    /// Where an op writes its output of type `ty`: a memref itself, or a tensor's successor.
    pub fn into_destination(self: Rc<Self>, ty: &Type) -> Result<Rc<Self>> {
        if ty.is_memref() { Ok(self) } else { self.into_unique() }
    }
}

/// The shape of a type that has no dynamic extent.
pub fn static_sizes(ty: &Type) -> Numbers {
    ty.shape().iter().flatten().copied().collect()
}
