//! The versions of a kernel's code, one for each way that its arrays lie in memory.

use std::sync::OnceLock;

use smallvec::SmallVec;
use tensorlift_codegen::Code;
use tensorlift_ir::limits::MAX_RANK;
use tensorlift_ir::{Dim, Type};
use tensorlift_transforms::{Entry, Layout, Parameter};

use super::View;
use crate::Result;
use crate::signature::Signature;

/// Past this many variants, new layouts share one whose strides are all dynamic.
const MAX_SPECIALIZED: usize = 16;

/// What a variant knows of one stride.
#[derive(Clone, Copy)]
enum Stride {
    Dynamic,
    /// What it would be if the array were row-major, which the type must fix.
    Dense,
    Forward,
    Backward,
    Repeated,
}

/// A `Stride` for each axis, in four bits each, with the innermost lowest. By default all are dynamic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Classes(u128);

const _: () = assert!(4 * MAX_RANK <= 128);

impl Classes {
    #[inline(always)]
    pub fn of(ty: &Type, view: &View<'_>) -> Self {
        let mut packed = 0;
        let axes = view.shape.iter().zip(view.strides).rev().zip(dense_strides(ty));
        for (axis, ((&extent, &stride), dense)) in axes.enumerate() {
            let class = match stride {
                _ if dense.is_some_and(|dense| extent == 1 || dense == stride as i64) => Stride::Dense,
                _ if extent == 1 => Stride::Dynamic,
                1 => Stride::Forward,
                -1 => Stride::Backward,
                0 => Stride::Repeated,
                _ => Stride::Dynamic,
            };
            packed |= (class as u128) << (4 * axis);
        }
        Self(packed)
    }

    /// The strides that are known, outermost first.
    fn strides(self, ty: &Type) -> Vec<Dim> {
        use Stride::*;
        let stride = |(axis, dense): (usize, Dim)| match [Dynamic, Dense, Forward, Backward, Repeated]
            [(self.0 >> (4 * axis) & 15) as usize]
        {
            Dynamic => None,
            Dense => dense,
            Forward => Some(1),
            Backward => Some(-1),
            Repeated => Some(0),
        };
        dense_strides(ty).enumerate().map(stride).collect::<Vec<_>>().into_iter().rev().collect()
    }
}

/// An argument that is not simply a borrowed row-major array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Special {
    /// Destinations follow the parameters.
    pub position: usize,
    pub holds_result: Option<usize>,
    /// `None` is row-major.
    pub strides: Option<Classes>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Key {
    pub has_destinations: bool,
    pub specials: SmallVec<[Special; 8]>,
}

/// The row-major strides that `ty` fixes, innermost first.
#[inline(always)]
fn dense_strides(ty: &Type) -> impl Iterator<Item = Dim> {
    ty.shape().iter().rev().scan(Some(1_i64), |step, &extent| {
        Some(std::mem::replace(step, step.zip(extent).and_then(|(step, extent)| step.checked_mul(extent))))
    })
}

impl Key {
    fn types<'s>(&self, signature: &'s Signature) -> impl Iterator<Item = &'s Type> + use<'s> {
        let destinations = if self.has_destinations { &signature.results[..] } else { &[] };
        signature.parameters.iter().chain(destinations).map(|slot| &slot.ty)
    }

    fn special(&self, position: usize) -> Option<&Special> {
        let found = self.specials.binary_search_by_key(&position, |special| special.position);
        found.ok().map(|found| &self.specials[found])
    }

    fn generalized(&self, signature: &Signature) -> Self {
        let tensors = self.types(signature).enumerate().filter(|(_, ty)| ty.is_tensor());
        let specials = tensors.map(|(position, _)| Special {
            position,
            holds_result: self.special(position).and_then(|special| special.holds_result),
            strides: Some(Classes::default()),
        });
        Self { has_destinations: self.has_destinations, specials: specials.collect() }
    }

    pub fn entry(&self, signature: &Signature) -> Entry {
        let parameter = |(position, ty)| {
            let Some(special) = self.special(position) else { return Parameter::default() };
            let layout =
                special.strides.map_or(Layout::RowMajor, |classes| Layout::Strided(classes.strides(ty)));
            Parameter { layout, holds_result: special.holds_result }
        };
        let mut parameters: Vec<Parameter> = self.types(signature).enumerate().map(parameter).collect();
        let destinations = parameters.split_off(signature.parameters.len());
        let layouts = destinations.into_iter().map(|destination| destination.layout);
        let destinations = self.has_destinations.then(|| layouts.collect());
        Entry { name: signature.name.to_string(), parameters, destinations }
    }
}

struct Variant {
    key: Key,
    code: OnceLock<Result<Code>>,
    next: OnceLock<Box<Variant>>,
}

/// Variants are only ever added, so finding one takes no lock.
#[derive(Default)]
pub(super) struct Variants {
    /// Without and with destinations.
    row_major: [OnceLock<Result<Code>>; 2],
    others: OnceLock<Box<Variant>>,
}

impl Variants {
    /// The code for borrowed row-major arrays, if it is compiled.
    #[inline(always)]
    pub fn plain(&self, has_destinations: bool) -> Option<&Code> {
        self.row_major[usize::from(has_destinations)].get()?.as_ref().ok()
    }

    #[inline(always)]
    pub fn get(
        &self,
        key: &Key,
        signature: &Signature,
        compile: impl FnOnce(&Key) -> Result<Code>,
    ) -> Result<&Code> {
        let code = if key.specials.is_empty() {
            self.row_major[usize::from(key.has_destinations)].get_or_init(|| compile(key))
        } else {
            let variant = self.find_or_generalize(key, signature);
            variant.code.get_or_init(|| compile(&variant.key))
        };
        code.as_ref().map_err(Clone::clone)
    }

    fn find_or_generalize(&self, key: &Key, signature: &Signature) -> &Variant {
        self.find(key, MAX_SPECIALIZED).unwrap_or_else(|| self.find_general(key, signature))
    }

    #[cold]
    fn find_general(&self, key: &Key, signature: &Signature) -> &Variant {
        self.find(&key.generalized(signature), usize::MAX).expect("an unbounded search adds what it lacks")
    }

    #[inline]
    fn find(&self, key: &Key, bound: usize) -> Option<&Variant> {
        let new = || Box::new(Variant { key: key.clone(), code: OnceLock::new(), next: OnceLock::new() });
        let mut link = &self.others;
        for _ in 0..bound {
            let variant = link.get_or_init(new);
            if variant.key == *key {
                return Some(variant);
            }
            link = &variant.next;
        }
        None
    }

    pub fn count(&self) -> usize {
        let others = std::iter::successors(self.others.get(), |variant| variant.next.get());
        self.row_major.iter().filter_map(OnceLock::get).count() + others.count()
    }
}
