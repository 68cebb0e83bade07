//! Plain `f32` arithmetic that gains most from wide registers: division, and the total of a row.

use super::cpu::Cpu;
use super::strip::{Kernel, Strip, each_lane, routine};

/// Totals kept side by side. It is the same on every processor, and so is the order of a sum.
const TOTALS: usize = 64;
const BLOCK: usize = 16;

struct Divide;

impl Kernel<f32> for Divide {
    const BINARY: bool = true;

    #[inline(always)]
    fn lane<const EXTENDED: bool>(x: f32, y: f32) -> f32 {
        x / y
    }
}

pub fn division(cpu: Cpu) -> Strip {
    routine::<Divide, f32, f32>(cpu)
}

/// The larger or the smaller number: NaN if either is, and with -0 below +0.
#[inline(always)]
fn extreme<const LARGER: bool>(x: f32, y: f32) -> f32 {
    let pick = |x: f32, y: f32| if (LARGER && x > y) || (!LARGER && x < y) { x } else { y }.to_bits();
    let (one, other) = (pick(x, y), pick(y, x));
    if x.is_nan() || y.is_nan() {
        f32::NAN
    } else {
        f32::from_bits(if LARGER { one & other } else { one | other })
    }
}

#[inline(always)]
fn fold<K: Kernel<f32>, const EXTENDED: bool>(terms: &[f32], identity: f32) -> f32 {
    let (groups, rest) = terms.as_chunks::<TOTALS>();
    let mut totals = [identity; TOTALS];
    for group in groups {
        totals = K::block::<EXTENDED, TOTALS>(totals, *group);
    }
    let ((blocks, rest), mut total) = (rest.as_chunks::<BLOCK>(), [identity; BLOCK]);
    for block in totals.as_chunks().0.iter().chain(blocks) {
        total = K::block::<EXTENDED, BLOCK>(total, *block);
    }
    #[inline(always)]
    fn padded<const N: usize>(rest: &[f32], identity: f32) -> [f32; N] {
        each_lane!(lane => if lane < rest.len() { rest[lane] } else { identity })
    }
    total = K::block::<EXTENDED, BLOCK>(total, padded(rest, identity));
    for width in [8, 4, 2, 1] {
        for lane in 0..width {
            total[lane] = K::lane::<EXTENDED>(total[lane], total[lane + width]);
        }
    }
    total[0]
}

macro_rules! folds {
    ($($kernel:ident $name:literal, $identity:expr, $combine:expr;)*) => {
        $(
            struct $kernel;

            impl Kernel<f32> for $kernel {
                #[inline(always)]
                fn lane<const EXTENDED: bool>(x: f32, y: f32) -> f32 {
                    $combine(x, y)
                }

                #[inline(always)]
                unsafe fn run<const EXTENDED: bool>(terms: *const f32, _: *const f32, total: *mut f32, count: usize) {
                    // SAFETY: the caller vouches for `count` terms and one total, which is written last.
                    unsafe {
                        let folded = fold::<Self, EXTENDED>(std::slice::from_raw_parts(terms, count), $identity);
                        *total = Self::lane::<EXTENDED>(*total, folded);
                    }
                }
            }
        )*

        /// The routine that folds a strip into the one element at its output, with the op that MLIR calls `name`.
        pub fn reduction(cpu: Cpu, name: &str) -> Option<Strip> {
            match name {
                $($name => Some(routine::<$kernel, f32, f32>(cpu)),)*
                _ => None,
            }
        }
    };
}

folds! {
    Sum "arith.addf", -0.0, std::ops::Add::add;
    Maximum "arith.maximumf", f32::NEG_INFINITY, extreme::<true>;
    Minimum "arith.minimumf", f32::INFINITY, extreme::<false>;
}

#[test]
fn totals_see_every_position_at_every_length() {
    for cpu in Cpu::available() {
        let total = |name: &str, terms: &[f32], mut total: f32| {
            let start = terms.as_ptr().cast();
            // SAFETY: the routine reads the terms, and updates the one total.
            unsafe { reduction(cpu, name).unwrap()(start, start, (&raw mut total).cast(), terms.len()) };
            total
        };
        for (length, at) in (1..150).flat_map(|length| (0..length).map(move |at| (length, at))) {
            let with = |odd: f32, rest: f32| {
                (0..length).map(|position| if position == at { odd } else { rest }).collect::<Vec<_>>()
            };
            assert_eq!(total("arith.addf", &with(500.0, 1.0), 1.0), 500.0 + length as f32);
            assert_eq!(total("arith.maximumf", &with(0.0, -0.0), -1.0).to_bits(), 0.0_f32.to_bits());
            assert_eq!(total("arith.minimumf", &with(-0.0, 0.0), 1.0).to_bits(), (-0.0_f32).to_bits());
            assert_eq!(total("arith.minimumf", &with(2.0, 3.0), 4.0), 2.0);
            assert!(total("arith.maximumf", &with(f32::NAN, 1.0), 2.0).is_nan());
        }
    }
}
