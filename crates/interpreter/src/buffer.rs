//! Allocations, and the reads, writes and bulk copies that touch them.

use std::cell::{Ref, RefCell, RefMut};

use ndarray::{ArrayView, ArrayViewMut, IxDyn, ShapeBuilder};
use tensorlift_ir::limits::MAX_ALLOCATION_BYTES;
use tensorlift_ir::{Bytes, Elem, Error, Result, Scalar};

use crate::layout::{Layout, for_each_index};

/// Bytes that are aligned for any element type.
struct Aligned {
    words: Vec<u64>,
    length: usize,
}

impl AsRef<[u8]> for Aligned {
    fn as_ref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.length]
    }
}

enum Contents {
    /// An input or a constant, which is never written.
    Shared(Bytes),
    Owned(Aligned),
    Freed,
}

pub struct Buffer(RefCell<Contents>);

/// Calls a function that is generic over the size of an element.
macro_rules! by_size {
    ($elem:expr, $function:ident($($argument:expr),*)) => {
        match $elem.bytes() {
            1 => $function::<1>($($argument),*),
            2 => $function::<2>($($argument),*),
            4 => $function::<4>($($argument),*),
            _ => $function::<8>($($argument),*),
        }
    };
}

impl Buffer {
    pub fn zeroed(elem: Elem, count: i64) -> Result<Self> {
        let length = count as u128 * elem.bytes() as u128;
        require!(
            length <= MAX_ALLOCATION_BYTES.into(),
            "cannot allocate {length} bytes: the limit is {MAX_ALLOCATION_BYTES}"
        );
        let words = bytemuck::allocation::try_zeroed_vec(length.div_ceil(8) as usize)
            .map_err(|()| Error::unlocated(format!("cannot allocate {length} bytes: out of memory")))?;
        Ok(Self(RefCell::new(Contents::Owned(Aligned { words, length: length as usize }))))
    }

    pub fn shared(bytes: Bytes) -> Self {
        Self(RefCell::new(Contents::Shared(bytes)))
    }

    pub fn is_writable(&self) -> bool {
        matches!(*self.0.borrow(), Contents::Owned(_))
    }

    /// Ends all writing, and shares the contents.
    pub fn freeze(&self) -> Result<Bytes> {
        let bytes = match self.0.replace(Contents::Freed) {
            Contents::Shared(bytes) => bytes,
            Contents::Owned(owned) => Bytes::from_owner(owned),
            Contents::Freed => return Err(used_after_free()),
        };
        self.0.replace(Contents::Shared(bytes.clone()));
        Ok(bytes)
    }

    pub fn free(&self) -> Result<()> {
        drop(self.bytes_mut()?);
        self.0.replace(Contents::Freed);
        Ok(())
    }

    pub fn bytes(&self) -> Result<Ref<'_, [u8]>> {
        let bytes = Ref::filter_map(self.0.borrow(), |contents| match contents {
            Contents::Shared(bytes) => Some(&**bytes),
            Contents::Owned(owned) => Some(owned.as_ref()),
            Contents::Freed => None,
        });
        bytes.map_err(|_| used_after_free())
    }

    fn bytes_mut(&self) -> Result<RefMut<'_, [u8]>> {
        let bytes = RefMut::filter_map(self.0.borrow_mut(), |contents| match contents {
            Contents::Owned(owned) => Some(&mut bytemuck::cast_slice_mut(&mut owned.words)[..owned.length]),
            _ => None,
        });
        bytes.map_err(|contents| match *contents {
            Contents::Freed => used_after_free(),
            _ => Error::unlocated("a constant buffer cannot be written"),
        })
    }

    pub fn get(&self, elem: Elem, position: i64) -> Result<Scalar> {
        let bytes = self.bytes()?;
        Ok(Scalar::from_bits(elem, by_size!(elem, read(&bytes, position)).ok_or_else(outside)?))
    }

    pub fn set(&self, position: i64, value: Scalar) -> Result<()> {
        let mut bytes = self.bytes_mut()?;
        by_size!(value.elem(), fill(&mut bytes, position, 1, value.bits())).ok_or_else(outside)
    }

    /// Sets the first `count` elements.
    pub fn fill(&self, count: i64, value: Scalar) -> Result<()> {
        let mut bytes = self.bytes_mut()?;
        by_size!(value.elem(), fill(&mut bytes, 0, count as usize, value.bits())).ok_or_else(outside)
    }

    /// Copies between layouts of one shape, in another buffer and in this one.
    pub fn copy_from(&self, target: &Layout, source: &Self, origin: &Layout, elem: Elem) -> Result<()> {
        if target.is_empty() {
            return Ok(());
        }
        let (from, mut to) = (source.bytes()?, self.bytes_mut()?);
        by_size!(elem, copy(&from, origin, &mut to, target)).ok_or_else(outside)
    }
}

fn used_after_free() -> Error {
    Error::unlocated("a buffer is used after its dealloc")
}

fn outside() -> Error {
    Error::unlocated("an access lies outside its allocation")
}

fn read<const SIZE: usize>(bytes: &[u8], position: i64) -> Option<u64> {
    let mut word = [0; 8];
    word[..SIZE].copy_from_slice(bytes.as_chunks::<SIZE>().0.get(position as usize)?);
    Some(u64::from_le_bytes(word))
}

fn fill<const SIZE: usize>(bytes: &mut [u8], start: i64, count: usize, bits: u64) -> Option<()> {
    let elements = bytes.as_chunks_mut::<SIZE>().0.get_mut(start as usize..)?.get_mut(..count)?;
    elements.fill(*bits.to_le_bytes().first_chunk()?);
    Some(())
}

fn copy<const SIZE: usize>(from: &[u8], origin: &Layout, to: &mut [u8], target: &Layout) -> Option<()> {
    let (from_span, to_span) = (origin.span()?, target.span()?);
    let (from_start, to_start) = (from_span.start as i64, to_span.start as i64);
    let from = from.as_chunks::<SIZE>().0.get(from_span)?;
    let to = to.as_chunks_mut::<SIZE>().0.get_mut(to_span)?;
    if origin.is_contiguous() && target.is_contiguous() {
        to.copy_from_slice(from);
        return Some(());
    }
    // Unit axes are left out, so that their strides do not matter and ndarray's inner loop is long.
    let strided = |layout: &Layout| {
        let axes = layout.axes().filter(|&(size, _)| size != 1);
        let (sizes, strides): (Vec<_>, Vec<_>) =
            axes.map(|(size, step)| (size as usize, step as usize)).unzip();
        IxDyn(&sizes).strides(IxDyn(&strides))
    };
    if let Ok(mut elements) = ArrayViewMut::from_shape(strided(target), &mut *to) {
        elements.assign(&ArrayView::from_shape(strided(origin), from).ok()?);
        return Some(());
    }
    // The target may name an element twice, which ndarray forbids. The last write wins.
    let copied = for_each_index(&target.sizes, |index| {
        to[(target.position(index) - to_start) as usize] =
            from[(origin.position(index) - from_start) as usize];
        Ok(())
    });
    copied.ok()
}
