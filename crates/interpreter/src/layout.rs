//! Where the elements of a shaped value lie, and the checked arithmetic of shapes and slices.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};
use tensorlift_ir::limits::MAX_EXTENT;
use tensorlift_ir::ops::Reassociation;
use tensorlift_ir::{Error, Result, Slice, Type, TypeKind};

pub type Numbers = SmallVec<[i64; 4]>;

/// Element `i` lies at `offset + Σ i[d] * strides[d]`, counted in elements.
///
/// Products of strides wrap. That happens only where no element is addressed, since every layout that
/// has elements is checked against a parent or an allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub offset: i64,
    pub sizes: Numbers,
    pub strides: Numbers,
}

impl Layout {
    pub fn row_major(sizes: &[i64]) -> Self {
        let mut strides: Numbers = smallvec![1; sizes.len()];
        for dimension in (1..sizes.len()).rev() {
            strides[dimension - 1] = strides[dimension].wrapping_mul(sizes[dimension]);
        }
        Self { offset: 0, sizes: sizes.into(), strides }
    }

    /// From the size and stride of each axis.
    pub fn from_axes(offset: i64, axes: impl IntoIterator<Item = (i64, i64)>) -> Self {
        let (sizes, strides) = axes.into_iter().unzip();
        Self { offset, sizes, strides }
    }

    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (i64, i64)> {
        self.sizes.iter().copied().zip(self.strides.iter().copied())
    }

    pub fn rank(&self) -> usize {
        self.sizes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sizes.contains(&0)
    }

    pub fn is_contiguous(&self) -> bool {
        let mut axes = self.axes().rev().filter(|&(size, _)| size != 1);
        let packed =
            axes.try_fold(1, |step, (size, stride)| (stride == step).then(|| size.wrapping_mul(step)));
        packed.is_some() || self.is_empty()
    }

    /// From the lowest position to past the highest, unless one is negative or overflows.
    pub fn span(&self) -> Option<Range<usize>> {
        let (mut low, mut high) = (self.offset, self.offset);
        for (size, stride) in self.axes() {
            let end = if stride < 0 { &mut low } else { &mut high };
            *end = end.checked_add(stride.checked_mul(size - 1)?)?;
        }
        Some(usize::try_from(low).ok()?..usize::try_from(high).ok()? + 1)
    }

    /// Indices that are left out at the end count as 0.
    pub fn position(&self, indices: &[i64]) -> i64 {
        let terms = indices.iter().zip(&self.strides).map(|(index, &stride)| index.wrapping_mul(stride));
        terms.fold(self.offset, i64::wrapping_add)
    }

    pub fn checked_position(&self, indices: &[i64]) -> Result<i64> {
        for (dimension, &index) in indices.iter().enumerate() {
            check_index(index, dimension, self.sizes[dimension])?;
        }
        Ok(self.position(indices))
    }

    /// The axes `picked`, in that order.
    pub fn select(&self, picked: impl IntoIterator<Item = usize>) -> Self {
        Self::from_axes(self.offset, picked.into_iter().map(|axis| (self.sizes[axis], self.strides[axis])))
    }

    /// What is left when the leading indices are fixed.
    pub fn inner(&self, leading: &[i64]) -> Result<Self> {
        Ok(Self::from_axes(self.checked_position(leading)?, self.axes().skip(leading.len())))
    }

    pub fn slice(&self, slice: &Slice<i64>) -> Result<Self> {
        for (dimension, &extent) in self.sizes.iter().enumerate() {
            let [offset, size, stride] =
                [&slice.offsets, &slice.sizes, &slice.strides].map(|list| list[dimension]);
            checked_extent(size.into())?;
            let last = i128::from(offset) + (i128::from(size) - 1) * i128::from(stride);
            let inside = match size {
                0 => (0..=extent).contains(&offset),
                _ => (0..extent).contains(&offset) && (0..extent.into()).contains(&last),
            };
            require!(
                inside,
                "slice with offset {offset}, size {size} and stride {stride} is out of range for dimension \
                 {dimension} of extent {extent}"
            );
        }
        let strides =
            self.strides.iter().zip(&slice.strides).map(|(outer, &inner)| outer.wrapping_mul(inner));
        Ok(Self::from_axes(self.position(&slice.offsets), slice.sizes.iter().copied().zip(strides)))
    }

    /// The slice with unit strides.
    pub fn window(&self, offsets: &[i64], sizes: &[i64]) -> Result<Self> {
        self.slice(&Slice { offsets: offsets.into(), sizes: sizes.into(), strides: vec![1; sizes.len()] })
    }

    pub fn collapse(&self, groups: &Reassociation) -> Result<Self> {
        if groups.is_empty() {
            check_same_count(&self.sizes, &[])?;
        }
        let merge = |group: &Vec<usize>| {
            let part = self.select(group.iter().copied());
            let step = part.axes().rfind(|&(size, _)| size != 1).map_or(1, |(_, stride)| stride);
            let packed = Self::row_major(&part.sizes).strides;
            let even =
                |((size, stride), unit): ((i64, i64), i64)| size == 1 || stride == unit.wrapping_mul(step);
            require!(
                self.is_empty() || part.axes().zip(packed).all(even),
                "dimensions with extents {:?} and strides {:?} are not contiguous, so they cannot be collapsed",
                part.sizes,
                part.strides
            );
            Ok((checked_extent(element_count(&part.sizes)?.into())?, step))
        };
        Ok(Self::from_axes(self.offset, groups.iter().map(merge).collect::<Result<Vec<_>>>()?))
    }

    pub fn expand(&self, groups: &Reassociation, sizes: &[i64]) -> Result<Self> {
        let mut expanded = Self { offset: self.offset, ..Self::row_major(sizes) };
        for (group, (extent, stride)) in groups.iter().zip(self.axes()) {
            let part: Numbers = group.iter().map(|&axis| sizes[axis]).collect();
            let product = element_count(&part)?;
            require!(
                product == extent,
                "extents {part:?} multiply to {product}, but the source has extent {extent}"
            );
            for (&axis, unit) in group.iter().zip(Self::row_major(&part).strides) {
                expanded.strides[axis] = unit.wrapping_mul(stride);
            }
        }
        check_same_count(&self.sizes, sizes)?;
        Ok(expanded)
    }

    pub fn check_shape(&self, ty: &Type) -> Result<()> {
        if matches!(ty.kind(), TypeKind::UnrankedTensor | TypeKind::UnrankedMemRef) {
            return Ok(());
        }
        require!(self.rank() == ty.rank(), "the rank is {}, but the type says {}", self.rank(), ty.rank());
        for (dimension, (&size, stated)) in self.sizes.iter().zip(ty.shape()).enumerate() {
            let stated = stated.unwrap_or(size);
            require!(size == stated, "dimension {dimension} has extent {size}, but the type says {stated}");
        }
        Ok(())
    }

    /// This layout with the strides and offset that a memref type fixes. No element may move.
    pub fn conformed(&self, ty: &Type) -> Result<Self> {
        self.check_shape(ty)?;
        let stated = match ty.explicit_layout() {
            _ if ty.kind() != TypeKind::MemRef => return Ok(self.clone()),
            None => Self::row_major(&self.sizes),
            Some(strided) => Self::from_axes(
                strided.offset.unwrap_or(self.offset),
                self.axes()
                    .zip(&strided.strides)
                    .map(|((size, stride), fixed)| (size, fixed.unwrap_or(stride))),
            ),
        };
        if !self.is_empty() {
            require!(
                self.offset == stated.offset,
                "the offset is {}, but the type says {}",
                self.offset,
                stated.offset
            );
            for (dimension, ((size, stride), &fixed)) in self.axes().zip(&stated.strides).enumerate() {
                require!(
                    size == 1 || stride == fixed,
                    "dimension {dimension} has stride {stride}, but the type says {fixed}"
                );
            }
        }
        Ok(stated)
    }
}

pub fn check_index(index: i64, dimension: usize, extent: i64) -> Result<()> {
    require!(
        (0..extent).contains(&index),
        "index {index} is out of range for dimension {dimension} of extent {extent}"
    );
    Ok(())
}

pub fn check_same_shape(left: &[i64], right: &[i64]) -> Result<()> {
    require!(left.len() == right.len(), "ranks {} and {} disagree", left.len(), right.len());
    for (dimension, (left, right)) in left.iter().zip(right).enumerate() {
        require!(left == right, "extents {left} and {right} of dimension {dimension} disagree");
    }
    Ok(())
}

pub fn check_same_count(from: &[i64], to: &[i64]) -> Result<()> {
    let (given, wanted) = (element_count(from)?, element_count(to)?);
    require!(given == wanted, "cannot reshape {given} elements into {wanted}");
    Ok(())
}

/// The extents other than 0 must have a product too, because strides are made of them.
pub fn element_count(sizes: &[i64]) -> Result<i64> {
    let mut product = 1_i64;
    for &size in sizes {
        checked_extent(size.into())?;
        let overflow = || Error::unlocated(format!("the size of shape {sizes:?} overflows"));
        product = product.checked_mul(size.max(1)).ok_or_else(overflow)?;
    }
    Ok(if sizes.contains(&0) { 0 } else { product })
}

pub fn checked_extent(extent: i128) -> Result<i64> {
    let is_valid = (0..=MAX_EXTENT.into()).contains(&extent);
    require!(is_valid, "extent {extent} is negative or above the limit of {MAX_EXTENT}");
    Ok(extent as i64)
}

/// Visits every index of a shape, in row-major order.
pub fn for_each_index(sizes: &[i64], mut visit: impl FnMut(&[i64]) -> Result<()>) -> Result<()> {
    if sizes.contains(&0) {
        return Ok(());
    }
    let mut index: Numbers = smallvec![0; sizes.len()];
    let index = index.as_mut_slice();
    loop {
        visit(index)?;
        let Some(axis) = index.iter().zip(sizes).rposition(|(index, &size)| index + 1 < size) else {
            return Ok(());
        };
        index[axis] += 1;
        index[axis + 1..].fill(0);
    }
}
