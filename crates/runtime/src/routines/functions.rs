//! Elementary functions of one element, without branches, so that a loop over them vectorises.
//!
//! Both arms of each `if` are computed, and one is selected. A comparison with NaN is false, and each is
//! written so that a NaN passes through.

use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, LOG10_E};

use super::real::Real;

/// The functions, which use a fused multiply-add where the processor has one.
pub(super) struct Math<const EXTENDED: bool>;

/// Up to this magnitude, two terms of π reduce an angle accurately.
pub(super) const LARGEST_EASY_ANGLE: f32 = 1e6;
/// π as a sum, whose first term times any easy number of half turns is exact.
const PI: [f64; 2] = [3.1415926534682512, 1.2154201013012384e-10];
/// `(sin(r) / r - 1) / r²` in `r²`, for `|r| <= π / 2`.
const SIN: &[f64] = &[
    -0.1666666662612758,
    0.008333331107676731,
    -0.0001984086808777331,
    2.752537807330606e-6,
    -2.3888795630210086e-8,
];
/// `erf(x) / x - 1` in `x²`, for `|x| <= 1`.
const ERF_NEAR: &[f32] = &[0.12837912, -0.37612325, 0.1128018, -0.026711311, 0.004917552, -0.00056314265];
/// `log2(erfc(x))` for `1 <= x <= 4`.
const ERF_FAR: &[f32] = &[-0.004239976, -1.6107191, -0.9462376, -0.12646012, 0.02083396, -0.0015940651];
/// `2^r` for `|r| <= 1 / 2`, only as accurate as the tail of `erf` needs.
#[expect(clippy::approx_constant, reason = "a fitted coefficient")]
const ROUGH_EXP2: &[f32] = &[1.0, 0.693147, 0.24022245, 0.055507198, 0.0096713845, 0.0013268541];

#[inline(always)]
fn at_most<T: Real>(x: T, limit: f64) -> T {
    if x > T::of(limit) { T::of(limit) } else { x }
}

#[inline(always)]
fn clamp<T: Real>(x: T, limit: f64) -> T {
    at_most(x.abs(), limit).copysign(x)
}

/// `logarithm`, unless `x` is zero, negative, infinite or NaN.
#[inline(always)]
fn in_log_domain<T: Real>(x: T, logarithm: T) -> T {
    let logarithm = if x < T::of(f64::INFINITY) { logarithm } else { x };
    let outside = T::of(if x == T::of(0.0) { f64::NEG_INFINITY } else { f64::NAN });
    if x > T::of(0.0) { logarithm } else { outside }
}

impl<const EXTENDED: bool> Math<EXTENDED> {
    #[inline(always)]
    fn mul_add<T: Real>(x: T, factor: T, addend: T) -> T {
        if EXTENDED || cfg!(target_arch = "aarch64") { x.fused(factor, addend) } else { x * factor + addend }
    }

    #[inline(always)]
    fn polynomial<T: Real>(x: T, coefficients: &[T]) -> T {
        let (mut sum, mut lower) =
            (coefficients[coefficients.len() - 1], &coefficients[..coefficients.len() - 1]);
        while let [rest @ .., coefficient] = lower {
            (sum, lower) = (Self::mul_add(sum, x, *coefficient), rest);
        }
        sum
    }

    /// `exp(r) - 1` for `|r| <= ln(2) / 2`.
    #[inline(always)]
    fn small_expm1<T: Real>(r: T) -> T {
        Self::mul_add(r * r, Self::polynomial(r, T::EXP), r)
    }

    /// The `n`, still in its rounder, and the `p` for which `exp(x) = 2^n (1 + p)`.
    #[inline(always)]
    fn exp_parts<T: Real>(x: T) -> (T, T) {
        let rounded = Self::mul_add(x, T::of(LOG2_E), T::ROUNDER);
        let minus_n = T::ROUNDER - rounded;
        let r = Self::mul_add(minus_n, T::LN_2[1], Self::mul_add(minus_n, T::LN_2[0], x));
        (rounded, Self::small_expm1(r))
    }

    /// `2^n (1 + p)`, with gradual underflow.
    #[inline(always)]
    fn scale<T: Real>((rounded, p): (T, T)) -> T {
        let [first, second] = rounded.power_of_two_halves();
        Self::mul_add(p, first, first) * second
    }

    #[inline(always)]
    pub fn exp<T: Real>(x: T) -> T {
        Self::scale(Self::exp_parts(clamp(x, T::EXPONENT_LIMIT * LN_2)))
    }

    #[inline(always)]
    pub fn exp2<T: Real>(x: T) -> T {
        let x = clamp(x, T::EXPONENT_LIMIT);
        let rounded = x + T::ROUNDER;
        Self::scale((rounded, Self::small_expm1((x - (rounded - T::ROUNDER)) * T::of(LN_2))))
    }

    /// `2^n (1 + p) - 1`, when `2^n` is normal.
    #[inline(always)]
    fn scale_less_one<T: Real>((rounded, p): (T, T)) -> T {
        let power = rounded.power_of_two();
        Self::mul_add(p, power, power - T::of(1.0))
    }

    #[inline(always)]
    pub fn expm1<T: Real>(x: T) -> T {
        let parts = Self::exp_parts(clamp(x, T::EXPONENT_LIMIT * LN_2));
        let (far, near) = (Self::scale(parts) - T::of(1.0), Self::scale_less_one(parts));
        if x.abs() > T::of(40.0) { far } else { near }.copysign(x)
    }

    #[inline(always)]
    pub fn tanh<T: Real>(x: T) -> T {
        let grown = Self::scale_less_one(Self::exp_parts(at_most(x.abs() * T::of(2.0), 40.0)));
        (grown / (grown + T::of(2.0))).copysign(x)
    }

    /// The `e` and the `ln(m)` of a positive finite `m * 2^e`.
    #[inline(always)]
    fn log_parts<T: Real>(x: T) -> (T, T) {
        let is_subnormal = x < T::MIN_NORMAL;
        let normal = if is_subnormal { x * T::of((1_u64 << T::FRACTION_BITS) as f64) } else { x };
        let (mantissa, exponent) = normal.split();
        let exponent = if is_subnormal { exponent - T::of(T::FRACTION_BITS.into()) } else { exponent };
        // ln(1 + f) = 2 atanh(s), and 2 s = f - s f keeps the rounding of s out of the leading term.
        let f = mantissa - T::of(1.0);
        let s = f / (mantissa + T::of(1.0));
        let correction = Self::mul_add(s * s, Self::polynomial(s * s, T::ATANH), T::of(0.0) - f);
        (exponent, Self::mul_add(s, correction, f))
    }

    /// `exponent * unit + rest`, for a unit in two terms.
    #[inline(always)]
    fn join<T: Real>(exponent: T, unit: [T; 2], rest: T) -> T {
        Self::mul_add(exponent, unit[0], Self::mul_add(exponent, unit[1], rest))
    }

    #[inline(always)]
    pub fn log<T: Real>(x: T) -> T {
        let (exponent, rest) = Self::log_parts(x);
        in_log_domain(x, Self::join(exponent, T::LN_2, rest))
    }

    #[inline(always)]
    pub fn log2<T: Real>(x: T) -> T {
        let (exponent, rest) = Self::log_parts(x);
        in_log_domain(x, Self::mul_add(rest, T::of(LOG2_E), exponent))
    }

    #[inline(always)]
    pub fn log10<T: Real>(x: T) -> T {
        let (exponent, rest) = Self::log_parts(x);
        in_log_domain(x, Self::join(exponent, T::LOG10_2, rest * T::of(LOG10_E)))
    }

    #[inline(always)]
    pub fn log1p<T: Real>(x: T) -> T {
        let sum = x + T::of(1.0);
        let (exponent, rest) = Self::log_parts(sum);
        let lost = x - (sum - T::of(1.0));
        let logarithm = in_log_domain(sum, Self::join(exponent, T::LN_2, rest + lost / sum));
        logarithm.copysign(x)
    }

    #[inline(always)]
    pub fn erf(x: f32) -> f32 {
        let magnitude = at_most(x.abs(), 4.0);
        let near = Self::mul_add(Self::polynomial(magnitude * magnitude, ERF_NEAR), magnitude, magnitude);
        let exponent = Self::polynomial(magnitude, ERF_FAR);
        let rounded = exponent + f32::ROUNDER;
        let fraction = Self::polynomial(exponent - (rounded - f32::ROUNDER), ROUGH_EXP2);
        let far = Self::mul_add(-fraction, rounded.power_of_two(), 1.0);
        if magnitude > 1.0 { far } else { near }.copysign(x)
    }

    /// `sin(x + phase π)` for an easy angle and a phase of zero or a half.
    #[inline(always)]
    fn shifted_sine(x: f32, phase: f64) -> f64 {
        let x = f64::from(x);
        let rounded = Self::mul_add(x, FRAC_1_PI, phase) + f64::ROUNDER;
        let half_turns = rounded - f64::ROUNDER - phase;
        let r = Self::mul_add(-half_turns, PI[1], Self::mul_add(-half_turns, PI[0], x));
        let sine = r * Self::mul_add(r * r, Self::polynomial(r * r, SIN), 1.0);
        f64::from_bits(sine.to_bits() ^ (rounded.to_bits() << 63))
    }

    #[inline(always)]
    pub fn sin(x: f32) -> f32 {
        Self::shifted_sine(x, 0.0) as f32
    }

    #[inline(always)]
    pub fn cos(x: f32) -> f32 {
        Self::shifted_sine(x, 0.5) as f32
    }

    #[inline(always)]
    pub fn tan(x: f32) -> f32 {
        (Self::shifted_sine(x, 0.0) / Self::shifted_sine(x, 0.5)) as f32
    }

    #[inline(always)]
    pub fn sinh(x: f32) -> f32 {
        let grown = Self::expm1(at_most(f64::from(x.abs()), 100.0));
        ((0.5 * (grown + grown / (grown + 1.0))) as f32).copysign(x)
    }

    #[inline(always)]
    pub fn cosh(x: f32) -> f32 {
        let grown = Self::exp(f64::from(x.abs()));
        (0.5 * (grown + 1.0 / grown)) as f32
    }

    /// In double precision, whose error is too small to reach the result.
    #[inline(always)]
    pub fn powf(x: f32, y: f32) -> f32 {
        let (base, exponent) = (f64::from(x.abs()), f64::from(y));
        let power = Self::exp2(exponent * Self::log2(base)) as f32;
        // From 2^24 on, every number is an even integer.
        let bounded = at_most(exponent.abs(), 16777216.0);
        let rounded = bounded + f64::ROUNDER;
        let is_integer = rounded - f64::ROUNDER == bounded;
        let is_odd = is_integer & (rounded.to_bits() & 1 == 1);
        let power = if (y == 0.0) | (x == 1.0) | (x == -1.0) & is_integer { 1.0 } else { power };
        let power = if is_odd { power.copysign(x) } else { power };
        if !is_integer & (x < 0.0) & (x > f32::NEG_INFINITY) { f32::NAN } else { power }
    }
}
