//! Runs a function along a strip, a block of elements at a time, on each instruction set.

use std::marker::PhantomData;

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use super::cpu::{Cpu, Level};

/// Writes `count` results to `output`. A function of one operand ignores `second`.
///
/// A result depends on its operands alone, not on its position or on the count.
///
/// # Safety
/// Each pointer in use must be aligned and valid for `count` elements, and each input must either equal
/// the output or be disjoint from it.
pub type Strip = unsafe extern "C" fn(first: *const u8, second: *const u8, output: *mut u8, count: usize);

pub(super) const LANES: usize = 16;
pub(super) type Block<T> = [T; LANES];

/// What a kernel may assume of the processor.
pub(super) trait Isa {
    const FMA: bool;

    #[inline(always)]
    fn widen(block: Block<f16>) -> Block<f32> {
        let mut wide = [0.0; LANES];
        block.convert_to_f32_slice(&mut wide);
        wide
    }

    #[inline(always)]
    fn narrow(block: Block<f32>) -> Block<f16> {
        let mut narrow = [f16::ZERO; LANES];
        narrow.convert_from_f32_slice(&block);
        narrow
    }
}

/// `function` of each lane. Unlike the standard adapters it is always inlined, and so takes on its caller's
/// instruction set.
macro_rules! each_lane {
    ($lane:ident => $function:expr) => {{
        let mut results = [Default::default(); $crate::routines::strip::LANES];
        let mut $lane = 0;
        while $lane < results.len() {
            results[$lane] = $function;
            $lane += 1;
        }
        results
    }};
}
pub(super) use each_lane;

/// A type in memory, and the type in which it is computed.
pub(super) trait Stored: Copy + Default {
    type Computed: Copy + Default;

    fn widen<I: Isa>(block: Block<Self>) -> Block<Self::Computed>;
    fn narrow<I: Isa>(block: Block<Self::Computed>) -> Block<Self>;
}

macro_rules! stored {
    ($($stored:ty as $computed:ty: |$block:ident| $widen:expr, $narrow:expr;)*) => {$(
        impl Stored for $stored {
            type Computed = $computed;

            #[inline(always)]
            fn widen<I: Isa>($block: Block<Self>) -> Block<$computed> {
                $widen
            }

            #[inline(always)]
            fn narrow<I: Isa>($block: Block<$computed>) -> Block<Self> {
                $narrow
            }
        }
    )*};
}

stored! {
    f64 as f64: |block| block, block;
    f32 as f32: |block| block, block;
    f16 as f32: |block| I::widen(block), I::narrow(block);
    bf16 as f32: |block|
        each_lane!(lane => f32::from_bits(u32::from(block[lane].to_bits()) << 16)),
        each_lane!(lane => round_to_bf16(block[lane]));
}

#[inline(always)]
fn round_to_bf16(x: f32) -> bf16 {
    let bits = x.to_bits();
    let rounded = if x.is_nan() { bits | 1 << 22 } else { bits.wrapping_add(0x7fff + (bits >> 16 & 1)) };
    bf16::from_bits((rounded >> 16) as u16)
}

/// A function of one or two operands of type `T`.
pub(super) trait Kernel<T> {
    const BINARY: bool = false;
    /// Whether lanes cost time one by one, so that those which pad a short strip are better left out.
    const SERIAL: bool = false;

    fn lane<I: Isa>(x: T, y: T) -> T;

    #[inline(always)]
    fn block<I: Isa>(x: Block<T>, y: Block<T>) -> Block<T>
    where
        T: Copy + Default,
    {
        each_lane!(lane => Self::lane::<I>(x[lane], y[lane]))
    }
}

/// The kernel `K` from elements of type `In` to those of type `Out`.
pub(super) struct Map<K, In, Out>(PhantomData<(K, In, Out)>);

impl<K: Kernel<In::Computed>, In: Stored, Out: Stored<Computed = In::Computed>> Map<K, In, Out> {
    pub const BASELINE: Strip = Self::baseline;

    pub fn routine(cpu: Cpu) -> Strip {
        match cpu.0 {
            Level::Baseline => Self::BASELINE,
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => Self::avx2,
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => Self::avx512,
        }
    }

    unsafe extern "C" fn baseline(first: *const u8, second: *const u8, output: *mut u8, count: usize) {
        // SAFETY: the caller keeps the contract of `Strip`.
        unsafe { Self::run::<Baseline>(first.cast(), second.cast(), output.cast(), count) }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,f16c")]
    unsafe extern "C" fn avx2(first: *const u8, second: *const u8, output: *mut u8, count: usize) {
        // SAFETY: the caller keeps the contract of `Strip`.
        unsafe { Self::run::<x86::Avx2>(first.cast(), second.cast(), output.cast(), count) }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f,avx512dq,avx512bw,avx512vl")]
    unsafe extern "C" fn avx512(first: *const u8, second: *const u8, output: *mut u8, count: usize) {
        // SAFETY: the caller keeps the contract of `Strip`.
        unsafe { Self::run::<x86::Avx512>(first.cast(), second.cast(), output.cast(), count) }
    }

    #[inline(always)]
    fn block<I: Isa>(x: Block<In>, y: Block<In>) -> Block<Out> {
        Out::narrow::<I>(K::block::<I>(In::widen::<I>(x), In::widen::<I>(y)))
    }

    /// # Safety
    /// As for `Strip`.
    #[inline(always)]
    unsafe fn run<I: Isa>(first: *const In, second: *const In, output: *mut Out, count: usize) {
        let second = if K::BINARY { second } else { first };
        // SAFETY: every access is to elements below `count`, and each is read before it is written.
        unsafe {
            if K::SERIAL || count == 1 {
                for at in 0..count {
                    let x = In::widen::<I>([*first.add(at); LANES])[0];
                    let y = In::widen::<I>([*second.add(at); LANES])[0];
                    *output.add(at) = Out::narrow::<I>([K::lane::<I>(x, y); LANES])[0];
                }
            } else if let Some(last) = count.checked_sub(LANES) {
                // The last block may overlap the one before it, so it is read before anything is written.
                let tail = Self::block::<I>(*first.add(last).cast(), *second.add(last).cast());
                let mut at = 0;
                while at < last {
                    *output.add(at).cast() = Self::block::<I>(*first.add(at).cast(), *second.add(at).cast());
                    at += LANES;
                }
                *output.add(last).cast() = tail;
            } else {
                let mut padded = [[In::default(); LANES]; 2];
                copy_short(first, padded[0].as_mut_ptr(), count);
                copy_short(second, padded[1].as_mut_ptr(), count);
                copy_short(Self::block::<I>(padded[0], padded[1]).as_ptr(), output, count);
            }
        }
    }
}

/// Copies fewer than `LANES` elements, but not exactly one, as two pieces that may overlap.
///
/// # Safety
/// The two ranges must be valid and disjoint.
#[inline(always)]
unsafe fn copy_short<T>(from: *const T, to: *mut T, count: usize) {
    for piece in [8, 4, 2] {
        if count >= piece {
            // SAFETY: both pieces lie within `count`.
            unsafe {
                from.copy_to_nonoverlapping(to, piece);
                return from.add(count - piece).copy_to_nonoverlapping(to.add(count - piece), piece);
            }
        }
    }
}

struct Baseline;

impl Isa for Baseline {
    const FMA: bool = cfg!(target_arch = "aarch64");
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{Block, Isa, f16};

    pub struct Avx2;
    pub struct Avx512;

    impl Isa for Avx2 {
        const FMA: bool = true;

        #[inline(always)]
        fn widen(block: Block<f16>) -> Block<f32> {
            // SAFETY: only a routine that requires F16C names this type, and any bits are a float.
            unsafe {
                let [low, high]: [__m128i; 2] = transmute(block);
                transmute([_mm256_cvtph_ps(low), _mm256_cvtph_ps(high)])
            }
        }

        #[inline(always)]
        fn narrow(block: Block<f32>) -> Block<f16> {
            const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT;
            // SAFETY: as for `widen`.
            unsafe {
                let [low, high]: [__m256; 2] = transmute(block);
                transmute([_mm256_cvtps_ph::<NEAREST>(low), _mm256_cvtps_ph::<NEAREST>(high)])
            }
        }
    }

    impl Isa for Avx512 {
        const FMA: bool = true;

        #[inline(always)]
        fn widen(block: Block<f16>) -> Block<f32> {
            // SAFETY: only a routine that requires AVX-512 names this type, and any bits are a float.
            unsafe { transmute(_mm512_cvtph_ps(transmute::<Block<f16>, __m256i>(block))) }
        }

        #[inline(always)]
        fn narrow(block: Block<f32>) -> Block<f16> {
            const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT;
            // SAFETY: as for `widen`.
            unsafe { transmute(_mm512_cvtps_ph::<NEAREST>(transmute::<Block<f32>, __m512>(block))) }
        }
    }
}
