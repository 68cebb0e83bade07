//! Functions of single elements.

use tensorlift_ir::ops::ScalarOp::*;
use tensorlift_ir::ops::{FloatPredicate, IntPredicate};

use super::nests::map;
use super::scalars::{ByKind, convert};
use super::{Expr, Graph, Node, Operand};
use crate::{Element, Float, Number};

impl Graph {
    /// Applies the op that suits the type of the last operand.
    #[track_caller]
    pub(super) fn apply<U: Element>(
        &self,
        name: &'static str,
        ops: ByKind,
        operands: &[Node<'_>],
    ) -> Expr<'_, U> {
        let op = ops.op(operands[operands.len() - 1].dtype);
        self.build(name, operands, |b, values| {
            map(b, U::DTYPE.elem(), values, |b, scalars| b.apply(op, scalars))
        })
    }
}

macro_rules! comparisons {
    ($($name:ident $symbol:literal $float:ident $signed:ident $unsigned:ident;)*) => {$(
        #[doc = concat!("Whether each element is `", $symbol, "` that of `other`.")]
        #[track_caller]
        pub fn $name(self, other: impl Operand<'g, T>) -> Expr<'g, bool> {
            let ops = ByKind::compare(FloatPredicate::$float, IntPredicate::$signed, IntPredicate::$unsigned);
            self.binary(stringify!($name), ops, other)
        }
    )*};
}

/// # Casts and comparisons
///
/// ```
/// # use {ndarray::array, tensorlift::{ANY, Graph}};
/// let graph = Graph::new();
/// let pixels = graph.input::<u8>(&[ANY]);
/// let bright = pixels.gt(127).select(pixels.cast::<f32>(), -1.0);
/// graph.compile(bright)?.check_against(&array![5_u8, 200], |_| array![-1.0_f32, 200.0])?;
/// # Ok::<(), tensorlift::Error>(())
/// ```
impl<'g, T: Element> Expr<'g, T> {
    #[track_caller]
    pub(super) fn binary<U: Element>(
        self,
        name: &'static str,
        ops: ByKind,
        right: impl Operand<'g, T>,
    ) -> Expr<'g, U> {
        self.node.graph.apply(name, ops, &[self.node, right.node(self.node.graph)])
    }

    /// Converts each element as Rust's `as` does. To `bool`, all but zero is true.
    #[track_caller]
    pub fn cast<U: Element>(self) -> Expr<'g, U> {
        self.derive("cast", |b, value| {
            map(b, U::DTYPE.elem(), &[value], |b, x| convert(b, x[0], T::DTYPE, U::DTYPE))
        })
    }

    comparisons! {
        eq "==" Oeq Eq Eq;
        ne "!=" Une Ne Ne;
        lt "<" Olt Slt Ult;
        le "<=" Ole Sle Ule;
        gt ">" Ogt Sgt Ugt;
        ge ">=" Oge Sge Uge;
    }

    /// The larger of each pair of elements, or NaN if either is NaN.
    #[track_caller]
    pub fn maximum(self, other: impl Operand<'g, T>) -> Self {
        self.binary("maximum", ByKind::MAX, other)
    }

    /// The smaller of each pair of elements, or NaN if either is NaN.
    #[track_caller]
    pub fn minimum(self, other: impl Operand<'g, T>) -> Self {
        self.binary("minimum", ByKind::MIN, other)
    }

    /// Each element, raised to `low` and then lowered to `high`.
    #[track_caller]
    pub fn clamp(self, low: impl Operand<'g, T>, high: impl Operand<'g, T>) -> Self {
        self.maximum(low).minimum(high)
    }
}

impl<'g> Expr<'g, bool> {
    /// The element of `if_true` where this is true, and that of `if_false` elsewhere.
    #[track_caller]
    pub fn select<T: Element>(
        self,
        if_true: impl Operand<'g, T>,
        if_false: impl Operand<'g, T>,
    ) -> Expr<'g, T> {
        let graph = self.node.graph;
        graph.apply("select", ByKind::always(Select), &[self.node, if_true.node(graph), if_false.node(graph)])
    }
}

impl<T: Number> Expr<'_, T> {
    /// The magnitude of each element. That of the lowest signed integer is itself.
    #[track_caller]
    pub fn abs(self) -> Self {
        if T::DTYPE.is_unsigned() {
            self
        } else {
            self.node.graph.apply("abs", ByKind(AbsF, AbsI, AbsI), &[self.node])
        }
    }
}

macro_rules! functions {
    ($($name:ident($($operand:ident),*) -> $result:ty = $op:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[track_caller]
        pub fn $name(self, $($operand: impl Operand<'g, T>),*) -> Expr<'g, $result> {
            let graph = self.node.graph;
            graph.apply(stringify!($name), ByKind::always($op), &[self.node, $($operand.node(graph)),*])
        }
    )*};
}

/// # Math functions
///
/// Transcendental functions are accurate to 4 ULP, and the others are correctly rounded.
///
/// ```
/// # use {ndarray::array, tensorlift::{ANY, Graph}};
/// let graph = Graph::new();
/// let x = graph.input::<f32>(&[ANY]);
/// let sigmoid = graph.compile(1.0 / (1.0 + (-x).exp()))?;
/// sigmoid.check_against(&array![-1.0_f32, 2.0], |x| x.mapv(|x| 1.0 / (1.0 + (-x).exp())))?;
/// # Ok::<(), tensorlift::Error>(())
/// ```
impl<'g, T: Float> Expr<'g, T> {
    functions! {
        floor() -> T = Floor "Rounds down.";
        ceil() -> T = Ceil "Rounds up.";
        round() -> T = Round "Rounds to the nearest integer, and ties away from zero.";
        round_ties_even() -> T = RoundEven "Rounds to the nearest integer, and ties to the even one.";
        trunc() -> T = Trunc "Rounds towards zero.";
        sqrt() -> T = Sqrt "The square root.";
        rsqrt() -> T = Rsqrt "One over the rounded square root.";
        cbrt() -> T = Cbrt "The cube root.";
        exp() -> T = Exp "`e` to the power of each element.";
        exp2() -> T = Exp2 "2 to the power of each element.";
        exp_m1() -> T = ExpM1 "`exp(x) - 1`, accurate near zero.";
        ln() -> T = Log "The natural logarithm.";
        ln_1p() -> T = Log1p "`ln(1 + x)`, accurate near zero.";
        log2() -> T = Log2 "The logarithm to base 2.";
        log10() -> T = Log10 "The logarithm to base 10.";
        sin() -> T = Sin "The sine.";
        cos() -> T = Cos "The cosine.";
        tan() -> T = Tan "The tangent.";
        asin() -> T = Asin "The inverse sine.";
        acos() -> T = Acos "The inverse cosine.";
        atan() -> T = Atan "The inverse tangent.";
        sinh() -> T = Sinh "The hyperbolic sine.";
        cosh() -> T = Cosh "The hyperbolic cosine.";
        tanh() -> T = Tanh "The hyperbolic tangent.";
        erf() -> T = Erf "The error function.";
        powf(exponent) -> T = PowF "Each element to the power of `exponent`.";
        atan2(x) -> T = Atan2 "The angle of the point `(x, self)`.";
        copysign(sign) -> T = CopySign "The magnitude of each element, with the sign of `sign`.";
        mul_add(factor, addend) -> T = Fma "`self * factor + addend`, rounded once.";
        is_nan() -> bool = IsNaN "Whether each element is NaN.";
        is_finite() -> bool = IsFinite "Whether each element is neither infinite nor NaN.";
    }
}
