//! Turns arrays into the words of the calling convention.

use smallvec::SmallVec;
use tensorlift_codegen::Buffer;
use tensorlift_ir::{Strided, TypeKind};

use super::variants::{Classes, Key, Special};
use super::view::{Shape, Strides, reach, row_major_strides};
use super::{View, Visitor};
use crate::signature::{Signature, Slot};
use crate::tensor::allocate;
use crate::{DType, Error, Result, Tensor};

/// The arguments of any call. For small calls it lies wholly on the stack.
pub(super) struct Frame<'k> {
    signature: &'k Signature,
    /// The slots that the arrays being visited are for.
    slots: &'k [Slot],
    /// How many arrays were visited for those slots.
    pub visited: usize,
    pub words: SmallVec<[u64; 64]>,
    pub key: Key,
    /// How many results lent tensors hold.
    pub held_results: usize,
    pub copies: Vec<StandIn>,
}

/// A copy that the code gets in the place of an argument.
pub(super) struct StandIn {
    pub position: usize,
    buffer: Buffer,
    dtype: DType,
    shape: Shape,
    elements: (*mut u8, Strides),
    /// The lent array that it stands for.
    original: Option<(*mut u8, Strides)>,
}

impl StandIn {
    fn view(&self) -> View<'_> {
        let (first, strides) = &self.elements;
        View { first: *first, lent: true, dtype: self.dtype, shape: &self.shape, strides, tensor: None }
    }

    pub fn into_contents(self) -> Result<Tensor> {
        if self.view().is_row_major() && self.buffer.len() == self.shape.iter().product() {
            Tensor::from_buffer(self.dtype, self.shape, self.buffer)
        } else {
            self.view().to_tensor()
        }
    }

    /// # Safety
    ///
    /// The argument must still be borrowed.
    pub unsafe fn write_back(&self) {
        if let Some((first, strides)) = &self.original {
            // SAFETY: the original was lent mutably, and has this shape.
            unsafe { self.view().copy_to(*first, strides) };
        }
    }
}

impl Visitor for Frame<'_> {
    type Error = Error;

    #[inline(always)]
    fn array(&mut self, view: View<'_>) -> Result<()> {
        self.visited += 1;
        let Some(slot) = self.slots.get(self.visited - 1) else { return Ok(()) };
        slot.check(view.dtype, view.shape)?;
        if slot.ty.kind() == TypeKind::Tensor {
            self.push_tensor(slot, view)
        } else {
            self.push_other(slot, view)
        }
    }
}

impl<'k> Frame<'k> {
    #[inline(always)]
    pub fn new(signature: &'k Signature) -> Self {
        Self {
            signature,
            slots: &signature.parameters,
            visited: 0,
            words: SmallVec::new(),
            key: Key { has_destinations: false, specials: SmallVec::new() },
            held_results: 0,
            copies: Vec::new(),
        }
    }

    /// The arrays visited from now on receive the results.
    #[inline(always)]
    pub fn begin_destinations(&mut self) {
        (self.slots, self.visited, self.key.has_destinations) = (&self.signature.results, 0, true);
    }

    /// The position of the array being visited. Destinations follow the parameters.
    #[inline(always)]
    fn position(&self) -> usize {
        self.visited - 1 + if self.key.has_destinations { self.signature.parameters.len() } else { 0 }
    }

    /// Passes `view` as row-major, or as part of an allocation that starts `offset` elements before it.
    #[inline(always)]
    fn push_words(&mut self, view: View<'_>, offset_and_length: Option<(usize, usize)>) {
        let (start, count) = (self.words.len(), view.word_count());
        if self.words.capacity() - start < count {
            self.words.reserve(count);
        }
        let words = self.words.as_mut_ptr().wrapping_add(start);
        // SAFETY: there is room for `count` words, and positions are below that.
        let write = |position: usize, word: u64| unsafe { words.add(position).write(word) };
        match offset_and_length {
            Some((offset, length)) => view.write_strided(offset, length, write),
            None => view.write_row_major(write),
        }
        // SAFETY: each of them is written.
        unsafe { self.words.set_len(start + count) };
    }

    #[inline(always)]
    fn push_tensor(&mut self, slot: &Slot, view: View<'_>) -> Result<()> {
        let holds_result =
            (view.lent && !self.key.has_destinations).then(|| self.hold_result(view)).transpose()?;
        let mut strides = None;
        if view.is_row_major() {
            self.push_words(view, None);
        } else if self.signature.sees_whole_allocations {
            self.push_copy(view, &Strided::row_major(slot.ty.shape()))?;
        } else {
            strides = Some(Classes::of(&slot.ty, &view));
            self.push_words(view, Some(reach(view.shape, view.strides).expect("an array fits in memory")));
        }
        if holds_result.is_some() || strides.is_some() {
            self.key.specials.push(Special { position: self.position(), holds_result, strides });
        }
        Ok(())
    }

    fn push_other(&mut self, slot: &Slot, view: View<'_>) -> Result<()> {
        if slot.is_passed_by_value() {
            let start = self.words.len();
            self.words.resize(start + slot.word_count, 0);
            // SAFETY: these words have room for the value's elements, side by side.
            unsafe { view.copy_to(self.words[start..].as_mut_ptr().cast(), &row_major_strides(view.shape)) };
            Ok(())
        } else if slot.ty.is_ranked() {
            self.push_memref(slot, view)
        } else {
            // Compiling reports it.
            Ok(())
        }
    }

    fn hold_result(&mut self, view: View<'_>) -> Result<usize> {
        let (input, position) = (self.visited - 1, self.held_results);
        let result = self.signature.results.get(position).filter(|result| result.ty.is_tensor());
        let result = result.ok_or_else(|| {
            Error::new(format!(
                "input {input} is lent mutably, but there is no tensor result {position} for it to hold"
            ))
        })?;
        result.check(view.dtype, view.shape)?;
        self.held_results += 1;
        Ok(position)
    }

    fn push_memref(&mut self, slot: &Slot, view: View<'_>) -> Result<()> {
        let layout = slot.ty.layout();
        let dense = view.is_row_major().then(|| row_major_strides(view.shape));
        let view = View { strides: dense.as_deref().unwrap_or(view.strides), ..view };
        let (offset, length) = reach(view.shape, view.strides).expect("an array fits in memory");
        let agrees = |wanted: Option<i64>, given: isize| wanted.is_none_or(|wanted| wanted == given as i64);
        let has_layout = agrees(layout.offset, offset as isize)
            && layout.strides.iter().zip(view.strides).all(|(&wanted, &given)| agrees(wanted, given));
        let may_have_gaps = slot.ty.explicit_layout().is_some() && !self.signature.sees_whole_allocations;
        if has_layout && (dense.is_some() || may_have_gaps) && (view.lent || !slot.may_be_written) {
            self.push_words(view, Some((offset, length)));
            Ok(())
        } else {
            self.push_copy(view, &layout)
        }
    }

    fn push_copy(&mut self, view: View<'_>, layout: &Strided) -> Result<()> {
        let position = self.position();
        let unfit = || {
            Error::new(format!("input {position} of shape {:?} does not fit its type's layout", view.shape))
        };
        let (strides, offset, length) = lay_out(view.shape, layout).ok_or_else(unfit)?;
        let buffer = allocate(view.dtype, &[length], Buffer::zeroed)?;
        let first = buffer.as_ptr().wrapping_add(offset * view.dtype.size());
        // SAFETY: `lay_out` found a length that holds every element at this offset and these strides.
        unsafe { view.copy_to(first, &strides) };
        let original = view.lent.then(|| (view.first, view.strides.into()));
        let (dtype, shape) = (view.dtype, view.shape.into());
        let copy = StandIn { position, buffer, dtype, shape, elements: (first, strides), original };
        self.push_words(copy.view(), Some((offset, length)));
        self.copies.push(copy);
        Ok(())
    }
}

/// The strides, offset and allocation length for a new array. Dynamic strides step over the static ones.
fn lay_out(shape: &[usize], layout: &Strided) -> Option<(Strides, usize, usize)> {
    let mut strides: Strides = layout.strides.iter().map(|stride| stride.unwrap_or(0) as isize).collect();
    let is_row_major = layout
        .strides
        .iter()
        .zip(row_major_strides(shape))
        .all(|(wanted, dense)| wanted.is_none_or(|wanted| wanted == dense as i64));
    if is_row_major {
        strides = row_major_strides(shape);
    } else {
        for axis in (0..shape.len()).rev().filter(|&axis| layout.strides[axis].is_none()) {
            strides[axis] = reach(shape, &strides)?.1.try_into().ok()?;
        }
    }
    let (below, span) = reach(shape, &strides)?;
    let offset = layout.offset.map_or(Some(below), |offset| offset.try_into().ok())?;
    Some((strides, offset, offset.checked_sub(below)?.checked_add(span)?))
}
