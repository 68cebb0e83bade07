//! Which dimensions of a view are sure to be contiguous, so that collapsing them needs no copy.
//!
//! The answer follows from how the view was taken, never from strides that happen to agree. So it stays
//! true when a slice that the view was taken of gets a buffer of its own.

use tensorlift_ir::ops::Reassociation;
use tensorlift_ir::{Dim, Type};

/// Bit `d` is set if a gap may lie between dimension `d` and the one before it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Gaps(u64);

impl Gaps {
    fn before(self, dimension: usize) -> bool {
        self.0 >> dimension & 1 == 1
    }

    fn from_flags(flags: impl Iterator<Item = bool>) -> Self {
        Self(flags.enumerate().map(|(dimension, flag)| u64::from(flag) << dimension).sum())
    }

    pub fn of_memref(ty: &Type) -> Self {
        let Some(layout) = ty.explicit_layout() else { return Self::default() };
        let follows = |dimension: usize| {
            let span = layout.strides[dimension]?.checked_mul(ty.shape()[dimension]?)?;
            Some(layout.strides[dimension.checked_sub(1)?]? == span)
        };
        Self::from_flags((0..ty.rank()).map(|dimension| follows(dimension) != Some(true)))
    }

    /// The gaps of a slice that takes the dimensions that are `whole`, and steps through the `strided` ones.
    pub fn sliced(
        self,
        dropped: &[bool],
        whole: impl Fn(usize) -> bool,
        strided: impl Fn(usize) -> bool,
    ) -> Self {
        let mut pending = false;
        Self::from_flags((0..dropped.len()).filter_map(|dimension| {
            pending |=
                dimension > 0 && (self.before(dimension) || strided(dimension - 1) || !whole(dimension));
            (!dropped[dimension]).then(|| std::mem::take(&mut pending))
        }))
    }

    pub fn expanded(self, groups: &Reassociation) -> Self {
        Self(
            groups.iter().enumerate().map(|(number, group)| u64::from(self.before(number)) << group[0]).sum(),
        )
    }

    /// `None` if a group may have a gap inside it.
    pub fn collapsed(self, groups: &Reassociation, shape: &[Dim]) -> Option<Self> {
        let (mut gaps, mut pending) = (0, false);
        for (number, group) in groups.iter().enumerate() {
            let mut has_begun = false;
            for &dimension in group {
                pending |= self.before(dimension);
                if shape[dimension] != Some(1) {
                    if pending && has_begun {
                        return None;
                    }
                    gaps |= u64::from(std::mem::take(&mut pending)) << number;
                    has_begun = true;
                }
            }
        }
        Some(Self(gaps))
    }

    /// Whether collapsing is free whatever the layout, since each group has at most one real dimension.
    pub fn is_trivial_collapse(groups: &Reassociation, shape: &[Dim]) -> bool {
        Self(u64::MAX).collapsed(groups, shape).is_some()
    }
}
