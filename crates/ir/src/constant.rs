//! Compile-time values: scalars and dense arrays.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;

use half::{bf16, f16};
use memmap2::MmapMut;

use crate::Elem;

/// One element, as its bits zero-extended to 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scalar {
    elem: Elem,
    bits: u64,
}

impl Scalar {
    /// Keeps as many low bits as `elem` has.
    pub fn from_bits(elem: Elem, bits: u64) -> Self {
        Self { elem, bits: bits & (u64::MAX >> (64 - elem.bits())) }
    }

    pub fn int(elem: Elem, value: i64) -> Self {
        Self::from_bits(elem, value as u64)
    }

    pub fn index(value: i64) -> Self {
        Self::int(Elem::Index, value)
    }

    pub fn bool(value: bool) -> Self {
        Self::from_bits(Elem::I1, value.into())
    }

    pub fn zero(elem: Elem) -> Self {
        Self::from_bits(elem, 0)
    }

    /// Rounds `value` to the float type `elem`.
    pub fn float(elem: Elem, value: f64) -> Self {
        let bits = match elem {
            Elem::F16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
            Elem::BF16 => bf16::from_f32(round_to_odd(value)).to_bits().into(),
            Elem::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        Self { elem, bits }
    }

    pub fn elem(self) -> Elem {
        self.elem
    }

    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The bits sign-extended, so that a true `i1` is -1.
    pub fn signed(self) -> i64 {
        let spare = 64 - self.elem.bits();
        (self.bits << spare) as i64 >> spare
    }

    /// The exact value of a float.
    pub fn to_f64(self) -> f64 {
        match self.elem {
            Elem::F16 => f16::from_bits(self.bits as u16).to_f64(),
            Elem::BF16 => bf16::from_bits(self.bits as u16).to_f64(),
            Elem::F32 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        }
    }
}

/// Narrows so that a second rounding, to 16 bits, gives what one rounding of `value` would.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if value.is_nan() || f64::from(nearest) == value {
        return nearest;
    }
    f32::from_bits((nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs())) | 1)
}

/// Shared immutable bytes, aligned for any element type, so that weights are held once.
#[derive(Clone)]
pub struct Bytes(Arc<dyn AsRef<[u8]> + Send + Sync>);

struct Words {
    words: Vec<u64>,
    length: usize,
}

impl AsRef<[u8]> for Words {
    fn as_ref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.length]
    }
}

const HUGE_PAGE: usize = 2 << 20;

/// Memory from a huge page's boundary on. Writing it takes far fewer page faults than the heap's does.
struct Pages {
    map: MmapMut,
    range: Range<usize>,
}

impl Pages {
    fn new(length: usize) -> Option<Self> {
        let map = MmapMut::map_anon(length.checked_add(HUGE_PAGE)?).ok()?;
        let start = map.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        // Only a hint, and only for the pages that will be full.
        #[cfg(target_os = "linux")]
        let _ = map.advise_range(memmap2::Advice::HugePage, start, length - length % HUGE_PAGE);
        Some(Self { map, range: start..start + length })
    }
}

impl AsRef<[u8]> for Pages {
    fn as_ref(&self) -> &[u8] {
        &self.map[self.range.clone()]
    }
}

impl Bytes {
    /// Allocates `length` zero bytes and lets `fill` write them.
    pub fn build(length: usize, fill: impl FnOnce(&mut [u8])) -> Self {
        if length >= HUGE_PAGE
            && let Some(mut pages) = Pages::new(length)
        {
            fill(&mut pages.map[pages.range.clone()]);
            return Self::from_owner(pages);
        }
        let mut words = vec![0_u64; length.div_ceil(8)];
        fill(&mut bytemuck::cast_slice_mut(&mut words)[..length]);
        Self(Arc::new(Words { words, length }))
    }

    /// Shares the bytes of `owner`, which must be aligned to their element size.
    pub fn from_owner(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self(Arc::new(owner))
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl Eq for Bytes {}

impl Hash for Bytes {
    // The two ends are enough, and hashing a model's weights would cost more than compiling it.
    fn hash<H: Hasher>(&self, state: &mut H) {
        let end = self.len().min(256);
        (self.len(), &self[..end], &self[self.len() - end..]).hash(state);
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} bytes>", self.len())
    }
}

/// The elements of a constant. Its element type and shape are those of the value that it defines.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Dense {
    /// A scalar, or a shaped value whose elements are all the same.
    Splat(Scalar),
    /// Row-major and little-endian, with one byte per `i1`.
    Elements(Elem, Bytes),
}

impl Dense {
    pub fn from_scalars(elem: Elem, scalars: &[Scalar]) -> Self {
        let size = elem.bytes();
        let bytes = Bytes::build(scalars.len() * size, |bytes| {
            for (slot, scalar) in bytes.chunks_exact_mut(size).zip(scalars) {
                slot.copy_from_slice(&scalar.bits.to_le_bytes()[..size]);
            }
        });
        Self::Elements(elem, bytes)
    }

    /// The element at a row-major position.
    pub fn get(&self, position: usize) -> Scalar {
        match self {
            Self::Splat(scalar) => *scalar,
            Self::Elements(elem, bytes) => {
                let (size, mut word) = (elem.bytes(), [0; 8]);
                word[..size].copy_from_slice(&bytes[position * size..][..size]);
                Scalar::from_bits(*elem, u64::from_le_bytes(word))
            }
        }
    }
}
