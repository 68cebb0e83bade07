//! The short way into a kernel, for calls whose arguments are all row-major tensors that fit.
//!
//! It compiles to a few comparisons and stores for each array. Any other call gives up here and is made
//! through a `Frame`, which also words the errors.

use std::mem::MaybeUninit;

use tensorlift_ir::limits::{MAX_EXTENT, MAX_RANK};

use super::{Inputs, Outputs, View, Visitor};
use crate::DType;
use crate::signature::Slot;

/// Room for the words of a call.
pub(super) type Words = [MaybeUninit<u64>; 96];

/// The bit of a header that stands for rank 0. Those below stand for element types.
const FIRST_RANK: usize = DType::ALL.len();
const END_OF_INPUTS: u64 = 1 << 63;
const _: () = assert!(FIRST_RANK + MAX_RANK + 1 < 63 && MAX_EXTENT.count_ones() == 1);

/// Accepts a number whose bits under `mask` are `bits`.
#[derive(Clone, Copy)]
struct Test {
    mask: u64,
    bits: u64,
}

impl Test {
    const NEVER: Self = Self { mask: 0, bits: 1 };

    fn exactly(bits: u64) -> Self {
        Self { mask: u64::MAX, bits }
    }

    fn within(allowed: u64) -> Self {
        Self { mask: !allowed, bits: 0 }
    }
}

/// A bit for the element type and one for the rank.
#[inline(always)]
fn header(dtype: DType, rank: usize) -> u64 {
    1 << dtype as usize | 1 << (FIRST_RANK + rank.min(MAX_RANK + 1))
}

/// A test for the header and for each extent of every input, one for their end, and the same for the
/// destinations.
pub(crate) struct Pattern(Box<[Test]>);

impl Pattern {
    pub fn new(parameters: &[Slot], results: &[Slot]) -> Self {
        let of_slot = |slot: &Slot| {
            if !(slot.ty.is_tensor() && slot.ty.is_ranked() && slot.ty.rank() <= MAX_RANK) {
                return vec![Test::NEVER];
            }
            let dtypes = DType::ALL.iter().filter(|&&dtype| slot.takes(dtype));
            let headers = dtypes.fold(0, |headers, &dtype| headers | header(dtype, slot.ty.rank()));
            let extents = slot.ty.shape().iter().map(|extent| match *extent {
                Some(extent) => Test::exactly(extent as u64),
                None => Test::within(MAX_EXTENT as u64 - 1),
            });
            [Test::within(headers)].into_iter().chain(extents).collect()
        };
        let inputs = parameters.iter().flat_map(of_slot).chain([Test::exactly(END_OF_INPUTS)]);
        Self(inputs.chain(results.iter().flat_map(of_slot)).collect())
    }

    /// The words of a call that returns its results, if it is plain.
    #[inline(always)]
    pub(super) fn call<'w>(&self, inputs: &impl Inputs, words: &'w mut Words) -> Option<&'w [u64]> {
        Some(self.begin(inputs, words)?.finish())
    }

    /// The words of a call with destinations, if it is plain.
    #[inline(always)]
    pub(super) fn call_into<'w>(
        &self,
        inputs: &impl Inputs,
        outputs: &mut impl Outputs,
        words: &'w mut Words,
    ) -> Option<&'w [u64]> {
        let mut matcher = self.begin(inputs, words)?;
        outputs.lend(&mut matcher).ok()?;
        matcher.tests.is_empty().then(|| matcher.finish())
    }

    #[inline(always)]
    fn begin<'w>(&self, inputs: &impl Inputs, words: &'w mut Words) -> Option<Matcher<'_, 'w>> {
        let mut matcher = Matcher { tests: &self.0, words, written: 0 };
        inputs.visit(&mut matcher).ok()?;
        matcher.expect(END_OF_INPUTS, &[]).ok()?;
        Some(matcher)
    }
}

struct Matcher<'p, 'w> {
    /// Those that are still to come.
    tests: &'p [Test],
    words: &'w mut Words,
    written: usize,
}

struct NotPlain;

impl<'w> Matcher<'_, 'w> {
    #[inline(always)]
    fn expect(&mut self, header: u64, extents: &[usize]) -> Result<(), NotPlain> {
        let (tests, later) = self.tests.split_at_checked(1 + extents.len()).ok_or(NotPlain)?;
        let passes = |number: u64, test: &Test| number & test.mask == test.bits;
        self.tests = later;
        let fits = passes(header, &tests[0])
            && extents.iter().zip(&tests[1..]).all(|(&extent, test)| passes(extent as u64, test));
        if fits { Ok(()) } else { Err(NotPlain) }
    }

    #[inline(always)]
    fn finish(self) -> &'w [u64] {
        // SAFETY: each array wrote every one of its words.
        unsafe { self.words[..self.written].assume_init_ref() }
    }
}

impl Visitor for Matcher<'_, '_> {
    type Error = NotPlain;

    #[inline(always)]
    fn array(&mut self, view: View<'_>) -> Result<(), NotPlain> {
        self.expect(header(view.dtype, view.shape.len()), view.shape)?;
        let end = self.written + view.word_count();
        let words =
            self.words.get_mut(self.written..end).filter(|_| view.has_dense_strides()).ok_or(NotPlain)?;
        view.write_row_major(|position, word| _ = words[position].write(word));
        self.written = end;
        Ok(())
    }
}
