//! The 16-bit floats: conversions, and functions computed through `f32`.

use std::mem::MaybeUninit;

use half::{bf16, f16};

use super::cpu::Cpu;
use super::strip::{Kernel, Strip, routine};
use super::table::Float;

/// The routine that converts between `f32` and a 16-bit type, rounding to the nearest even.
pub fn conversion(cpu: Cpu, from: Float, to: Float) -> Option<Strip> {
    match (from, to) {
        (Float::F16, Float::F32) => Some(routine::<Convert, f16, f32>(cpu)),
        (Float::BF16, Float::F32) => Some(routine::<Convert, bf16, f32>(cpu)),
        (Float::F32, Float::F16) => Some(routine::<Convert, f32, f16>(cpu)),
        (Float::F32, Float::BF16) => Some(routine::<Convert, f32, bf16>(cpu)),
        _ => None,
    }
}

/// The routine for 16-bit operands of type `T` that widens them, applies `K` and rounds, on the host.
pub(super) unsafe extern "C" fn through_f32<K: Kernel<f32>, T: Copy + Default>(
    first: *const u8,
    second: *const u8,
    output: *mut u8,
    count: usize,
) where
    Convert: Kernel<T, f32> + Kernel<f32, T>,
{
    const CHUNK: usize = 512;
    let cpu = Cpu::host();
    let (widen, narrow) = (routine::<Convert, T, f32>(cpu), routine::<Convert, f32, T>(cpu));
    let mut wide = MaybeUninit::<[f32; 2 * CHUNK]>::uninit();
    let x = wide.as_mut_ptr().cast::<u8>();
    for start in (0..count).step_by(CHUNK) {
        let (length, skipped) = (CHUNK.min(count - start), start * size_of::<T>());
        // SAFETY: the caller keeps the contract of `Strip`, and each half of `wide` holds a chunk.
        unsafe {
            let y = x.add(CHUNK * size_of::<f32>());
            widen(first.add(skipped), first, x, length);
            if K::BINARY {
                widen(second.add(skipped), second, y, length);
            }
            routine::<K, f32, f32>(cpu)(x, y, x, length);
            narrow(x, x, output.add(skipped), length);
        }
    }
}

pub(super) struct Convert;

impl Kernel<bf16, f32> for Convert {
    #[inline(always)]
    fn lane<const EXTENDED: bool>(x: bf16, _: bf16) -> f32 {
        f32::from_bits(u32::from(x.to_bits()) << 16)
    }
}

impl Kernel<f32, bf16> for Convert {
    #[inline(always)]
    fn lane<const EXTENDED: bool>(x: f32, _: f32) -> bf16 {
        let bits = x.to_bits();
        // A NaN loses the bits that could carry, and keeps one that makes it a NaN.
        let nan = if x.is_nan() { u32::MAX } else { 0 };
        let bits = bits & !(nan >> 16) | nan & 1 << 22;
        bf16::from_bits((bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16) as u16)
    }
}

macro_rules! f16_conversion {
    ($from:ident $to:ident, $portable:expr, $instruction:expr) => {
        impl Kernel<$from, $to> for Convert {
            #[inline(always)]
            fn lane<const EXTENDED: bool>(x: $from, _: $from) -> $to {
                $portable(x)
            }

            #[cfg(target_arch = "x86_64")]
            #[inline(always)]
            fn block<const EXTENDED: bool, const N: usize>(x: [$from; N], _: [$from; N]) -> [$to; N] {
                use std::arch::x86_64::*;
                if !EXTENDED {
                    return super::strip::each_lane!(lane => $portable(x[lane]));
                }
                let mut converted = [$to::default(); N];
                for (from, to) in x.chunks(8).zip(converted.chunks_mut(8)) {
                    let mut padded = [$from::default(); 8];
                    padded[..from.len()].copy_from_slice(from);
                    // SAFETY: an extended processor has F16C.
                    let result: [$to; 8] = bytemuck::cast(unsafe { $instruction(bytemuck::cast(padded)) });
                    to.copy_from_slice(&result[..to.len()]);
                }
                converted
            }
        }
    };
}
f16_conversion!(f16 f32, f16::to_f32, _mm256_cvtph_ps);
f16_conversion!(f32 f16, f16::from_f32, _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>);
