//! Element types, at compile time and at run time.

use std::fmt;

use half::{bf16, f16};
use tensorlift_ir::{Elem, Scalar};

/// A Rust type that arrays of a kernel can hold.
///
/// ```
/// use tensorlift::{DType, Element};
///
/// assert_eq!(u16::DTYPE, DType::U16);
/// ```
pub trait Element:
    sealed::Bits + bytemuck::NoUninit + bytemuck::CheckedBitPattern + PartialEq + fmt::Debug + Send + Sync
{
    /// The same type, as a value.
    const DTYPE: DType;
}

/// An [`Element`] with arithmetic: any but `bool`.
pub trait Number: Element {}

/// An [`Element`] that can index an array.
pub trait Integer: Number + Bitwise {}

/// An [`Element`] with `&`, `|`, `^` and `!`: `bool` and the integers.
pub trait Bitwise: Element {}

/// A floating-point [`Element`].
pub trait Float: Number {}

mod sealed {
    pub trait Bits: Copy {
        fn to_word(self) -> u64;
    }
}

pub(crate) fn scalar_of<T: Element>(value: T) -> Scalar {
    Scalar::from_bits(T::DTYPE.elem(), value.to_word())
}

macro_rules! elements {
    ($($variant:ident $ty:ident $elem:ident [$($class:ident)*] $bits:expr;)*) => {
        /// An element type as a value.
        ///
        /// ```
        /// use tensorlift::DType;
        ///
        /// assert_eq!((DType::BF16.to_string(), DType::BF16.size()), ("bf16".into(), 2));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum DType {
            $(#[doc = concat!("`", stringify!($ty), "`")] $variant,)*
        }

        impl DType {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            #[inline]
            pub(crate) const fn elem(self) -> Elem {
                match self {
                    $(Self::$variant => Elem::$elem,)*
                }
            }
        }

        impl fmt::Display for DType {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => stringify!($ty),)*
                })
            }
        }

        $(
            impl Element for $ty {
                const DTYPE: DType = DType::$variant;
            }

            impl sealed::Bits for $ty {
                fn to_word(self) -> u64 {
                    let bits: fn($ty) -> _ = $bits;
                    bits(self) as u64
                }
            }

            $(impl $class for $ty {})*
        )*
    };
}

elements! {
    Bool bool I1 [Bitwise] |value| value;
    I8 i8 I8 [Number Bitwise Integer] |value| value;
    I16 i16 I16 [Number Bitwise Integer] |value| value;
    I32 i32 I32 [Number Bitwise Integer] |value| value;
    I64 i64 I64 [Number Bitwise Integer] |value| value;
    Isize isize Index [Number Bitwise Integer] |value| value;
    U8 u8 I8 [Number Bitwise Integer] |value| value;
    U16 u16 I16 [Number Bitwise Integer] |value| value;
    U32 u32 I32 [Number Bitwise Integer] |value| value;
    U64 u64 I64 [Number Bitwise Integer] |value| value;
    Usize usize Index [Number Bitwise Integer] |value| value;
    F16 f16 F16 [Number Float] f16::to_bits;
    BF16 bf16 BF16 [Number Float] bf16::to_bits;
    F32 f32 F32 [Number Float] f32::to_bits;
    F64 f64 F64 [Number Float] f64::to_bits;
}

const _: () = assert!(
    usize::BITS == 64 && cfg!(target_endian = "little"),
    "tensorlift needs a 64-bit, little-endian target"
);

impl DType {
    /// The size of one element, in bytes.
    #[inline]
    pub fn size(self) -> usize {
        self.elem().bytes()
    }

    /// How values of a signless MLIR type come out.
    pub(crate) fn of_signless(elem: Elem) -> Self {
        let first_with_elem = Self::ALL.iter().find(|dtype| dtype.elem() == elem && elem != Elem::Index);
        first_with_elem.copied().unwrap_or(Self::I64)
    }

    /// Whether the two differ at most in how their bits are read as integers.
    pub(crate) fn has_bits_of(self, other: Self) -> bool {
        Self::of_signless(self.elem()) == Self::of_signless(other.elem())
    }

    pub(crate) fn is_float(self) -> bool {
        self.elem().is_float()
    }

    pub(crate) fn is_unsigned(self) -> bool {
        matches!(self, Self::Bool | Self::U8 | Self::U16 | Self::U32 | Self::U64 | Self::Usize)
    }

    /// An element of this type as Rust would write it.
    pub(crate) fn show(self, scalar: Scalar) -> String {
        match self {
            Self::Bool => (scalar.bits() != 0).to_string(),
            Self::F64 => format!("{:?}", scalar.to_f64()),
            _ if self.is_float() => format!("{:?}", scalar.to_f64() as f32),
            _ if self.is_unsigned() => scalar.bits().to_string(),
            _ => scalar.signed().to_string(),
        }
    }
}
