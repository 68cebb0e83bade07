//! The `arith` and `math` dialects as one table. Each op applies to scalars, and element by element
//! to vectors and tensors. The `index` dialect parses as these ops.

mod eval;
pub(super) mod syntax;
mod verify;

/// The operand and result types that an op takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// This many integers or indices of the result's type.
    Int(usize),
    /// This many floats of the result's type.
    Float(usize),
    /// Two operands of one type, giving `i1`.
    Compare,
    /// One float, giving `i1`.
    Classify,
    /// A float and an integer, giving the float's type.
    FloatAndInt,
    /// An `i1` and two values of the result's type. A scalar condition may pick between shaped values.
    Select,
    /// One operand, of another element type than the result.
    Cast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatPredicate {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    Uno,
    True,
}

macro_rules! scalar_ops {
    ($($signature:expr => { $($variant:ident $name:literal),* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ScalarOp {
            CmpI(IntPredicate),
            CmpF(FloatPredicate),
            $($($variant,)*)*
        }

        impl ScalarOp {
            /// Every op, with one predicate standing for each comparison.
            pub const ALL: &[Self] =
                &[Self::CmpI(IntPredicate::Eq), Self::CmpF(FloatPredicate::Oeq), $($(Self::$variant,)*)*];

            pub fn name(self) -> &'static str {
                match self {
                    Self::CmpI(_) => "arith.cmpi",
                    Self::CmpF(_) => "arith.cmpf",
                    $($(Self::$variant => $name,)*)*
                }
            }

            pub fn signature(self) -> Signature {
                use Signature::*;
                match self {
                    Self::CmpI(_) | Self::CmpF(_) => Compare,
                    $($(Self::$variant)|* => $signature,)*
                }
            }
        }
    };
}

scalar_ops! {
    Int(1) => { AbsI "math.absi", Ctlz "math.ctlz", Cttz "math.cttz", Ctpop "math.ctpop" }
    Int(2) => {
        AddI "arith.addi", SubI "arith.subi", MulI "arith.muli", DivSI "arith.divsi", DivUI "arith.divui",
        CeilDivSI "arith.ceildivsi", CeilDivUI "arith.ceildivui", FloorDivSI "arith.floordivsi",
        RemSI "arith.remsi", RemUI "arith.remui", AndI "arith.andi", OrI "arith.ori", XorI "arith.xori",
        ShlI "arith.shli", ShrSI "arith.shrsi", ShrUI "arith.shrui", MinSI "arith.minsi", MinUI "arith.minui",
        MaxSI "arith.maxsi", MaxUI "arith.maxui", IPowI "math.ipowi"
    }
    Float(1) => {
        NegF "arith.negf", AbsF "math.absf", Ceil "math.ceil", Floor "math.floor", Round "math.round",
        RoundEven "math.roundeven", Trunc "math.trunc", Sqrt "math.sqrt", Rsqrt "math.rsqrt", Cbrt "math.cbrt",
        Exp "math.exp", Exp2 "math.exp2", ExpM1 "math.expm1", Log "math.log", Log2 "math.log2",
        Log10 "math.log10", Log1p "math.log1p", Sin "math.sin", Cos "math.cos", Tan "math.tan",
        Asin "math.asin", Acos "math.acos", Atan "math.atan", Sinh "math.sinh", Cosh "math.cosh",
        Tanh "math.tanh", Asinh "math.asinh", Acosh "math.acosh", Atanh "math.atanh", Erf "math.erf",
        Erfc "math.erfc"
    }
    Float(2) => {
        AddF "arith.addf", SubF "arith.subf", MulF "arith.mulf", DivF "arith.divf", RemF "arith.remf",
        MinimumF "arith.minimumf", MaximumF "arith.maximumf", MinNumF "arith.minnumf", MaxNumF "arith.maxnumf",
        CopySign "math.copysign", PowF "math.powf", Atan2 "math.atan2"
    }
    Float(3) => { Fma "math.fma", ClampF "math.clampf" }
    Classify => { IsNaN "math.isnan", IsInf "math.isinf", IsFinite "math.isfinite", IsNormal "math.isnormal" }
    FloatAndInt => { FPowI "math.fpowi" }
    Select => { Select "arith.select" }
    Cast => {
        ExtSI "arith.extsi", ExtUI "arith.extui", TruncI "arith.trunci", ExtF "arith.extf", TruncF "arith.truncf",
        SIToFP "arith.sitofp", UIToFP "arith.uitofp", FPToSI "arith.fptosi", FPToUI "arith.fptoui",
        IndexCast "arith.index_cast", IndexCastUI "arith.index_castui", Bitcast "arith.bitcast"
    }
}

impl ScalarOp {
    /// Whether the op divides by its second operand, and so faults when that is zero.
    pub fn may_fault(self) -> bool {
        use ScalarOp::*;
        matches!(self, DivSI | DivUI | CeilDivSI | CeilDivUI | FloorDivSI | RemSI | RemUI)
    }

    /// Whether engines may differ in the last bits of the result, within the documented bound.
    pub fn is_transcendental(self) -> bool {
        use ScalarOp::*;
        matches!(self, Cbrt | Exp | Exp2 | ExpM1 | Log | Log2 | Log10 | Log1p | PowF | FPowI | Erf | Erfc)
            || matches!(self, Sin | Cos | Tan | Asin | Acos | Atan | Atan2)
            || matches!(self, Sinh | Cosh | Tanh | Asinh | Acosh | Atanh)
    }
}
