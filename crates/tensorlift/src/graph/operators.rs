//! Rust's operators on expressions.

use std::ops;

use half::{bf16, f16};
use tensorlift_ir::ops::ScalarOp::*;

use super::scalars::{ByKind, number};
use super::{Expr, Operand};
use crate::{Bitwise, Integer, Number};

macro_rules! operator {
    ($trait:ident $method:ident, $class:ident [$($scalar:ty),*], $ops:expr) => {
        impl<'g, T: $class, R: Operand<'g, T>> ops::$trait<R> for Expr<'g, T> {
            type Output = Self;

            #[track_caller]
            fn $method(self, right: R) -> Self {
                self.binary(stringify!($method), $ops, right)
            }
        }

        $(impl<'g> ops::$trait<Expr<'g, $scalar>> for $scalar {
            type Output = Expr<'g, $scalar>;

            #[track_caller]
            fn $method(self, right: Self::Output) -> Self::Output {
                let graph = right.node.graph;
                graph.apply(stringify!($method), $ops, &[Operand::<$scalar>::node(self, graph), right.node])
            }
        })*
    };
}

macro_rules! operators {
    ($class:ident $scalars:tt: $($trait:ident $method:ident $ops:expr;)*) => {
        $(operator!($trait $method, $class $scalars, $ops);)*
    };
}

operators! { Number [i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f16, bf16, f32, f64]:
    Add add ByKind::ADD;
    Sub sub ByKind(SubF, SubI, SubI);
    Mul mul ByKind::MUL;
    Div div ByKind(DivF, DivSI, DivUI);
    Rem rem ByKind(RemF, RemSI, RemUI);
}

operators! { Bitwise [bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize]:
    BitAnd bitand ByKind::always(AndI);
    BitOr bitor ByKind::always(OrI);
    BitXor bitxor ByKind::always(XorI);
}

operators! { Integer [i8, i16, i32, i64, isize, u8, u16, u32, u64, usize]:
    Shl shl ByKind::always(ShlI);
    Shr shr ByKind(ShrSI, ShrSI, ShrUI);
}

impl<T: Number> ops::Neg for Expr<'_, T> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        let graph = self.node.graph;
        if T::DTYPE.is_float() {
            graph.apply("neg", ByKind::always(NegF), &[self.node])
        } else {
            graph.apply(
                "neg",
                ByKind::always(SubI),
                &[graph.scalar(number(T::DTYPE, 0), T::DTYPE), self.node],
            )
        }
    }
}

impl<T: Bitwise> ops::Not for Expr<'_, T> {
    type Output = Self;

    #[track_caller]
    fn not(self) -> Self {
        let graph = self.node.graph;
        graph.apply("not", ByKind::always(XorI), &[self.node, graph.scalar(number(T::DTYPE, -1), T::DTYPE)])
    }
}
