//! Every routine on every instruction set of this processor, against libm in double precision.

use bytemuck::Pod;
use half::{bf16, f16};

use super::table::REFERENCES;
use super::*;

trait Sample: Pod + std::fmt::Debug {
    const FLOAT: Float;
    const BITS: u32 = size_of::<Self>() as u32 * 8;
    fn round(value: f64) -> Self;
    fn exact(self) -> f64;
    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
}

macro_rules! samples {
    ($($type:ident $float:ident $round:expr;)*) => {$(
        impl Sample for $type {
            const FLOAT: Float = Float::$float;
            fn round(value: f64) -> Self { $round(value) }
            fn exact(self) -> f64 { self.into() }
            fn bits(self) -> u64 { self.to_bits().into() }
            fn with_bits(bits: u64) -> Self { Self::from_bits(bits as _) }
        }
    )*};
}
samples! { f16 F16 f16::from_f64; bf16 BF16 bf16::from_f64; f32 F32 |x| x as f32; f64 F64 |x| x; }

fn call<In: Pod, Out: Pod>(routine: Strip, first: &[In], second: &[In]) -> Vec<Out> {
    assert_eq!(first.len(), second.len());
    let mut output = vec![Out::zeroed(); first.len()];
    // SAFETY: the three are distinct and equally long, and each caller passes the routine's types.
    unsafe {
        routine(first.as_ptr().cast(), second.as_ptr().cast(), output.as_mut_ptr().cast(), first.len())
    };
    output
}

/// Pairs of edge values, then numbers spread over all bit patterns and over the ranges that matter most.
fn operands<T: Sample>(count: u64) -> (Vec<T>, Vec<T>) {
    let edges = [0.0, 0.5, 1.0, 2.0, 3.0, 88.72, 89.4, 103.9, 128.0, 709.7, 745.1, 1e6, 16777215.0, 1e30];
    let edges = edges.into_iter().chain([f64::INFINITY, f64::NAN, T::with_bits(1).exact()]);
    let edges: Vec<T> = edges.flat_map(|edge| [edge, -edge]).map(T::round).collect();
    let pairs = edges.iter().flat_map(|&x| edges.iter().map(move |&y| (x, y)));
    let spread = (1..count).flat_map(|step| {
        let [x, y] = [0x9e37_79b9_7f4a_7c15, 0x6a09_e667_f3bc_c909_u64].map(|odd| odd.wrapping_mul(step));
        let scaled = |bits: u64, range: f64| T::round(bits as i64 as f64 / i64::MAX as f64 * range);
        let ranged = [1.0, 5.0, 150.0, 1100.0, 2e6].map(|range| (scaled(x, range), scaled(y, 12.0)));
        let any = T::with_bits(x >> (64 - T::BITS));
        ranged.into_iter().chain([(any, T::with_bits(y >> (64 - T::BITS))), (any, T::round((y % 7) as f64))])
    });
    pairs.chain(spread).unzip()
}

fn check_accuracy<T: Sample>(allowed_ulps: u64) {
    let (first, second) = operands::<T>(20_000);
    for &(name, reference) in REFERENCES {
        let expected = first.iter().zip(&second).map(|(x, y)| reference(x.exact(), y.exact()));
        let expected: Vec<f64> = expected.collect();
        for cpu in Cpu::available() {
            let results: Vec<T> = call(function(cpu, name, T::FLOAT).unwrap(), &first, &second);
            for (at, (&result, &exact)) in results.iter().zip(&expected).enumerate() {
                let (x, y, rounded) = (first[at], second[at], T::round(exact));
                let is_special = x.exact() == 0.0 || x.exact().is_infinite() || rounded.exact().is_infinite();
                let allowed = if is_special { 0 } else { allowed_ulps };
                let is_close = result.bits().abs_diff(rounded.bits()) <= allowed && !result.exact().is_nan();
                assert!(
                    if exact.is_nan() { result.exact().is_nan() } else { is_close },
                    "{name}({x:?}, {y:?}) is {result:?}, not {rounded:?}, on {cpu:?}"
                );
                let is_bounded = matches!(name, "tanh" | "erf" | "sin" | "cos");
                assert!(!(is_bounded && result.exact().abs() > 1.0), "{name}({x:?}) is {result:?}");
            }
        }
    }
}

#[test]
fn functions_are_accurate() {
    check_accuracy::<f16>(1);
    check_accuracy::<bf16>(1);
    check_accuracy::<f32>(3);
    check_accuracy::<f64>(3);
}

fn check_positions<T: Sample>() {
    let (first, second) = operands::<T>(40);
    let same = |left: &[T], right: &[T]| {
        left.iter().zip(right).all(|(x, y)| x.bits() == y.bits() || x.exact().is_nan() && y.exact().is_nan())
    };
    for (cpu, &(name, ..)) in
        Cpu::available().into_iter().flat_map(|cpu| REFERENCES.iter().map(move |row| (cpu, row)))
    {
        let routine = function(cpu, name, T::FLOAT).unwrap();
        let whole: Vec<T> = call(routine, &first, &second);
        for length in 1..40 {
            let mut in_place = first.clone();
            for (strip, second) in in_place.chunks_mut(length).zip(second.chunks(length)) {
                let start = strip.as_mut_ptr().cast::<u8>();
                // SAFETY: the strips are equally long, and the output is exactly the first input.
                unsafe { routine(start, second.as_ptr().cast(), start, strip.len()) };
            }
            assert!(same(&in_place, &whole), "{name} differs in strips of {length} on {cpu:?}");
        }
    }
}

#[test]
fn results_do_not_depend_on_the_strip() {
    check_positions::<f16>();
    check_positions::<bf16>();
    check_positions::<f32>();
    check_positions::<f64>();
}

fn check_conversions<T: Sample>(round: fn(f32) -> T) {
    let same = |x: f64, y: f64| x.to_bits() == y.to_bits() || x.is_nan() && y.is_nan();
    let narrow: Vec<T> = (0..=0xffff).map(T::with_bits).collect();
    // Every pattern of the upper bits, with the lower ones at a tie and on either side of it.
    let wide: Vec<f32> =
        (0..1 << 20).flat_map(|high| [0, 1, 0xfff].map(|low| f32::from_bits(high << 12 | low))).collect();
    for cpu in Cpu::available() {
        let widened: Vec<f32> = call(conversion(cpu, T::FLOAT, Float::F32).unwrap(), &narrow, &narrow);
        assert!(narrow.iter().zip(widened).all(|(x, result)| same(x.exact(), result.exact())));
        let narrowed: Vec<T> = call(conversion(cpu, Float::F32, T::FLOAT).unwrap(), &wide, &wide);
        assert!(wide.iter().zip(narrowed).all(|(&x, result)| same(round(x).exact(), result.exact())));
    }
}

#[test]
fn conversions_round_to_even() {
    check_conversions(f16::from_f32);
    check_conversions(bf16::from_f32);
}
