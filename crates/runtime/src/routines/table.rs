//! Which kernel computes each function, for each type.

use half::{bf16, f16};

use super::cpu::Cpu;
use super::functions::{LARGEST_EASY_ANGLE, Math};
use super::narrow::through_f32;
use super::strip::{Kernel, Strip, each_lane, routine};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    F16,
    BF16,
    F32,
    F64,
}

/// Implements `Kernel<$float>` in one of three ways.
macro_rules! kernel {
    // Vectorised.
    ($kernel:ident $float:ident wide $function:ident($($operand:ident),*) $libm:ident) => {
        impl Kernel<$float> for $kernel {
            const BINARY: bool = [$(stringify!($operand)),*].len() == 2;

            #[inline(always)]
            fn lane<const EXTENDED: bool>(x: $float, y: $float) -> $float {
                let [$($operand,)* ..] = [x, y];
                Math::<EXTENDED>::$function($($operand),*)
            }
        }
    };
    // One lane at a time, in double precision.
    ($kernel:ident $float:ident libm $function:ident($($operand:ident),*) $libm:ident) => {
        impl Kernel<$float> for $kernel {
            const BINARY: bool = [$(stringify!($operand)),*].len() == 2;
            const SERIAL: bool = true;

            #[inline(always)]
            fn lane<const EXTENDED: bool>(x: $float, y: $float) -> $float {
                let [$($operand,)* ..] = [x, y];
                libm::$libm($($operand.into()),*) as $float
            }
        }
    };
    // Vectorised, but for huge angles.
    ($kernel:ident $float:ident angle $function:ident($operand:ident) $libm:ident) => {
        impl Kernel<f32> for $kernel {
            #[inline(always)]
            fn lane<const EXTENDED: bool>(x: f32, _: f32) -> f32 {
                match x.abs() > LARGEST_EASY_ANGLE {
                    true => libm::$libm(x.into()) as f32,
                    false => Math::<EXTENDED>::$function(x),
                }
            }

            #[inline(always)]
            fn block<const EXTENDED: bool, const N: usize>(x: [f32; N], _: [f32; N]) -> [f32; N] {
                if x.iter().fold(false, |found, x| found | (x.abs() > LARGEST_EASY_ANGLE)) {
                    each_lane!(lane => Self::lane::<EXTENDED>(x[lane], 0.0))
                } else {
                    each_lane!(lane => Math::<EXTENDED>::$function(x[lane]))
                }
            }
        }
    };
}

macro_rules! functions {
    ($($kernel:ident $name:ident $operands:tt, $single:ident, $double:ident, $libm:ident;)*) => {
        $(
            struct $kernel;
            kernel!($kernel f32 $single $name $operands $libm);
            kernel!($kernel f64 $double $name $operands $libm);
        )*

        /// The routine for the function that MLIR calls `name`, such as `exp` or `remf`, on operands and
        /// results of one type. The 16-bit types are computed as `f32` and rounded.
        pub fn function(cpu: Cpu, name: &str, float: Float) -> Option<Strip> {
            match name {
                $(stringify!($name) => Some(typed::<$kernel>(cpu, float)),)*
                _ => None,
            }
        }

        /// Each function's name, and its value in double precision.
        #[cfg(test)]
        pub(super) const REFERENCES: &[(&str, fn(f64, f64) -> f64)] =
            &[$((stringify!($name), reference!($libm $operands)),)*];
    };
}

#[cfg(test)]
macro_rules! reference {
    ($libm:ident($($operand:ident),*)) => {
        |first, second| {
            let [$($operand,)* ..] = [first, second];
            libm::$libm($($operand),*)
        }
    };
}

functions! {
    // kernel, name, how f32 is computed, how f64 is, the name in libm
    Exp exp(x), wide, wide, exp;
    Exp2 exp2(x), wide, wide, exp2;
    ExpM1 expm1(x), wide, wide, expm1;
    Log log(x), wide, wide, log;
    Log2 log2(x), wide, wide, log2;
    Log10 log10(x), wide, wide, log10;
    Log1p log1p(x), wide, wide, log1p;
    Tanh tanh(x), wide, wide, tanh;
    Sinh sinh(x), wide, libm, sinh;
    Cosh cosh(x), wide, libm, cosh;
    Erf erf(x), wide, libm, erf;
    PowF powf(x, y), wide, libm, pow;
    Sin sin(x), angle, libm, sin;
    Cos cos(x), angle, libm, cos;
    Tan tan(x), angle, libm, tan;
    Asin asin(x), libm, libm, asin;
    Acos acos(x), libm, libm, acos;
    Atan atan(x), libm, libm, atan;
    Atan2 atan2(x, y), libm, libm, atan2;
    Asinh asinh(x), libm, libm, asinh;
    Acosh acosh(x), libm, libm, acosh;
    Atanh atanh(x), libm, libm, atanh;
    Erfc erfc(x), libm, libm, erfc;
    Cbrt cbrt(x), libm, libm, cbrt;
    RemF remf(x, y), libm, libm, fmod;
}

fn typed<K: Kernel<f32> + Kernel<f64>>(cpu: Cpu, float: Float) -> Strip {
    match float {
        Float::F16 => through_f32::<K, f16>,
        Float::BF16 => through_f32::<K, bf16>,
        Float::F32 => routine::<K, f32, f32>(cpu),
        Float::F64 => routine::<K, f64, f64>(cpu),
    }
}
