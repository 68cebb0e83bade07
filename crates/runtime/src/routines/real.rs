//! What the elementary functions need of `f32` and `f64`, so that each is written once for both.
//!
//! The polynomials are minimax fits, with the lowest power first.

use std::ops::{Add, Div, Mul, Sub};

pub(super) trait Real:
    Copy
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + 'static
{
    const FRACTION_BITS: u32;
    const MIN_NORMAL: Self;
    /// Adding this to a small number rounds it to an integer, which lands in the low bits of the sum.
    const ROUNDER: Self;
    /// Two to a power beyond this, of either sign, rounds to zero or overflows.
    const EXPONENT_LIMIT: f64;
    /// `ln 2` as a sum, whose first term times any exponent is exact.
    const LN_2: [Self; 2];
    /// `log10 2`, split likewise.
    const LOG10_2: [Self; 2];
    /// `(exp(r) - 1 - r) / r²` for `|r| <= ln(2) / 2`.
    const EXP: &[Self];
    /// `(2 atanh(s) / s - 2) / s²` in `s²`, for `|s| <= 3 - 2 √2`.
    const ATANH: &[Self];

    fn of(value: f64) -> Self;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn fused(self, factor: Self, addend: Self) -> Self;
    /// Two to the power of the integer that `ROUNDER` left in `self`, which must give a normal number.
    fn power_of_two(self) -> Self;
    /// The same power as two factors, each of which is normal even when the product is not.
    fn power_of_two_halves(self) -> [Self; 2];
    /// The `m` and `e` of a positive normal `m * 2^e`, with `m` between `√½` and `√2`.
    fn split(self) -> (Self, Self);
}

macro_rules! real {
    ($float:ident $signed:ident { $($constant:item)* }) => {
        impl Real for $float {
            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
            const MIN_NORMAL: Self = $float::MIN_POSITIVE;
            const ROUNDER: Self = (3_u64 << (Self::FRACTION_BITS - 1)) as Self;
            $($constant)*

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn abs(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn copysign(self, sign: Self) -> Self {
                self.copysign(sign)
            }

            #[inline(always)]
            fn fused(self, factor: Self, addend: Self) -> Self {
                self.mul_add(factor, addend)
            }

            #[inline(always)]
            fn power_of_two(self) -> Self {
                Self::from_bits((self.to_bits() << Self::FRACTION_BITS).wrapping_add(Self::to_bits(1.0)))
            }

            #[inline(always)]
            fn power_of_two_halves(self) -> [Self; 2] {
                let half = self.to_bits() >> 1;
                let rest = self.to_bits().wrapping_sub(half);
                [Self::from_bits(half).power_of_two(), Self::from_bits(rest).power_of_two()]
            }

            #[inline(always)]
            fn split(self) -> (Self, Self) {
                let above = self.to_bits().wrapping_sub(std::$float::consts::FRAC_1_SQRT_2.to_bits());
                let exponent = (above as $signed >> Self::FRACTION_BITS).cast_unsigned();
                let mantissa = self.to_bits().wrapping_sub(exponent << Self::FRACTION_BITS);
                let rounded = Self::from_bits(Self::ROUNDER.to_bits().wrapping_add(exponent));
                (Self::from_bits(mantissa), rounded - Self::ROUNDER)
            }
        }
    };
}

real!(f32 i32 {
    const EXPONENT_LIMIT: f64 = 151.0;
    const LN_2: [Self; 2] = [0.69314575, 1.4286068e-6];
    const LOG10_2: [Self; 2] = [0.3010254, 4.605039e-6];
    const EXP: &[Self] = &[0.49999997, 0.16666545, 0.04166716, 0.008366461, 0.0013884872];
    const ATANH: &[Self] = &[0.66666776, 0.3997745, 0.29874414];
});

real!(f64 i64 {
    const EXPONENT_LIMIT: f64 = 1076.0;
    const LN_2: [Self; 2] = [0.6931471805592082, 7.371002565167799e-13];
    const LOG10_2: [Self; 2] = [0.301029995663157, 8.241712586023572e-13];
    const EXP: &[Self] = &[
        0.5, 0.16666666666666677, 0.041666666666666526, 0.008333333333321908, 0.001388888888895735,
        0.00019841269885521304, 2.4801587180669876e-5, 2.755724474094688e-6, 2.7557396600104065e-7,
        2.5108874382686123e-8, 2.0877021930128443e-9,
    ];
    const ATANH: &[Self] = &[
        0.6666666666666735, 0.39999999999407515, 0.2857142874413634, 0.2222219837891533,
        0.181835751454211, 0.1531375623030051, 0.14799061637029506,
    ];
});
