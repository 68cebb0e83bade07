//! The syntax of `arith` and `math`, and the ops that parse as those. Fast-math and overflow flags only
//! permit optimisations, and are dropped.

use std::fmt::{self, Write};

use super::{FloatPredicate, IntPredicate, ScalarOp, Signature};
use crate::syntax::{Draft, Literal, Literals, Printer, Table};
use crate::verify::{Verdict, ensure, same};
use crate::{Builder, Elem, Op, Scalar, Type, Value};

const INT_PREDICATES: [(&str, IntPredicate); 10] = {
    use IntPredicate::*;
    [
        ("eq", Eq),
        ("ne", Ne),
        ("slt", Slt),
        ("sle", Sle),
        ("sgt", Sgt),
        ("sge", Sge),
        ("ult", Ult),
        ("ule", Ule),
        ("ugt", Ugt),
        ("uge", Uge),
    ]
};

#[rustfmt::skip]
const FLOAT_PREDICATES: [(&str, FloatPredicate); 16] = {
    use FloatPredicate::*;
    [
        ("false", False), ("oeq", Oeq), ("ogt", Ogt), ("oge", Oge), ("olt", Olt), ("ole", Ole), ("one", One),
        ("ord", Ord), ("ueq", Ueq), ("ugt", Ugt), ("uge", Uge), ("ult", Ult), ("ule", Ule), ("une", Une),
        ("uno", Uno), ("true", True),
    ]
};

#[rustfmt::skip]
const INDEX_OPS: [(&str, ScalarOp); 20] = {
    use ScalarOp::*;
    [
        ("index.add", AddI), ("index.sub", SubI), ("index.mul", MulI), ("index.divs", DivSI), ("index.divu", DivUI),
        ("index.ceildivs", CeilDivSI), ("index.ceildivu", CeilDivUI), ("index.floordivs", FloorDivSI),
        ("index.rems", RemSI), ("index.remu", RemUI), ("index.maxs", MaxSI), ("index.maxu", MaxUI),
        ("index.mins", MinSI), ("index.minu", MinUI), ("index.shl", ShlI), ("index.shrs", ShrSI),
        ("index.shru", ShrUI), ("index.and", AndI), ("index.or", OrI), ("index.xor", XorI),
    ]
};

pub fn register(table: &mut Table) {
    for &op in ScalarOp::ALL {
        let template = match op.signature() {
            Signature::Int(_) => " %*| overflow<>|?exact{} : !0~0",
            Signature::Float(_) if op == ScalarOp::ClampF => " % to [%, %]| fastmath<>|{} : !0~0",
            Signature::Float(_) => " %*| fastmath<>|{} : !0~0",
            Signature::Compare => " &predicate, %, %| fastmath<>|{} : !0~b",
            Signature::Classify => " %| fastmath<>|{} : !0~b",
            Signature::FloatAndInt => " %, %| fastmath<>|{} : !0, !1~0",
            Signature::Select => " %, %, %{} : !r|, !r|",
            Signature::Cast => " %?to_nearest_even| fastmath<>|| overflow<>|{} : !0 to !r",
        };
        table.op(op.name(), template, move |draft| op.with_literals(draft));
    }
    for (name, op) in INDEX_OPS {
        table.plain(name, " %, %{}~i", op);
    }
    table.plain("index.casts", " %{} : !0 to !r", ScalarOp::IndexCast);
    table.plain("index.castu", " %{} : !0 to !r", ScalarOp::IndexCastUI);
    table
        .op("index.cmp", " &pred(%, %){}~b", |draft| draft.case("pred", &INT_PREDICATES).map(ScalarOp::CmpI));
    table.sugar("index.constant", "{} $value~i", |b, draft| Ok(vec![b.index(draft.take::<i64>("value")?)]));
    table.sugar("index.sizeof", "{}~i", |b, _| Ok(vec![b.index(64)]));
    table.sugar("index.bool.constant", "{} $value", |b, draft| {
        draft.results = vec![Type::BOOL];
        Ok(vec![b.scalar(Scalar::bool(draft.take("value")?))])
    });
    table.sugar("math.sincos", " %| fastmath<>|{} : !0~0~0", |b, draft| {
        let angle = draft.exactly::<1>()?;
        Ok(vec![b.apply(ScalarOp::Sin, &angle), b.apply(ScalarOp::Cos, &angle)])
    });
    table.sugar("arith.addui_extended", " %, %{} : !r, !r", |b, draft| {
        let [left, right] = draft.exactly()?;
        let sum = b.apply(ScalarOp::AddI, &[left, right]);
        Ok(vec![sum, b.apply(ScalarOp::CmpI(IntPredicate::Ult), &[sum, left])])
    });
    table.sugar("arith.mulsi_extended", " %, %{} : !0~0~0", |b, draft| {
        wide_product(b, draft.exactly()?, true)
    });
    table.sugar("arith.mului_extended", " %, %{} : !0~0~0", |b, draft| {
        wide_product(b, draft.exactly()?, false)
    });
    table.sugar("ub.poison", "{} : !r", |b, draft| {
        let ty = draft.result()?;
        Ok(vec![b.splat(Scalar::zero(ty.elem()), &ty)])
    });
    // Front ends cast between signed and signless types, which are one type here.
    table.sugar("builtin.unrealized_conversion_cast", "| %* : !*| to !R{}", |_, draft| {
        Ok(draft.operands.clone())
    });
}

/// The low and the high half of a product.
fn wide_product(b: &mut Builder, [left, right]: [Value; 2], signed: bool) -> Verdict<Vec<Value>> {
    use ScalarOp::*;
    let ty = b.ty(left).clone();
    same("the second operand", b.ty(right), &ty)?;
    ensure!(!ty.elem().is_float(), "expected integers, found {ty}");
    let (elem, low) = (ty.elem(), b.apply(MulI, &[left, right]));
    if elem.bits() < 64 {
        let wide =
            [left, right].map(|factor| b.convert(if signed { ExtSI } else { ExtUI }, factor, Elem::I64));
        let operands = [
            b.apply(MulI, &wide),
            b.splat(Scalar::int(Elem::I64, elem.bits().into()), &ty.with_elem(Elem::I64)),
        ];
        let high = b.apply(ShrUI, &operands);
        return Ok(vec![low, b.convert(TruncI, high, elem)]);
    }
    // Long multiplication in 32-bit digits, of which the upper ones carry the sign.
    let [mask, width] = [0xffff_ffff, 32].map(|number| b.splat(Scalar::int(elem, number), &ty));
    let mut apply = |op, left, right| b.apply(op, &[left, right]);
    let shift = if signed { ShrSI } else { ShrUI };
    let [(left_low, left_high), (right_low, right_high)] =
        [left, right].map(|factor| (apply(AndI, factor, mask), apply(shift, factor, width)));
    let [lows, first_cross, second_cross, highs] =
        [(left_low, right_low), (left_high, right_low), (left_low, right_high), (left_high, right_high)]
            .map(|(left, right)| apply(MulI, left, right));
    let carry = apply(ShrUI, lows, width);
    let first = apply(AddI, first_cross, carry);
    let kept = apply(AndI, first, mask);
    let second = apply(AddI, second_cross, kept);
    let carries = [first, second].map(|sum| apply(shift, sum, width));
    Ok(vec![low, carries.into_iter().fold(highs, |sum, carry| apply(AddI, sum, carry))])
}

impl ScalarOp {
    /// This op with the predicate that `draft` gives it, if it takes one.
    pub(crate) fn with_literals(self, draft: &mut Draft) -> Verdict<Self> {
        match self {
            Self::CmpI(_) => draft.case("predicate", &INT_PREDICATES).map(Self::CmpI),
            Self::CmpF(_) => draft.case("predicate", &FLOAT_PREDICATES).map(Self::CmpF),
            Self::TruncF if draft.optional::<i64>("roundingmode")?.is_some_and(|mode| mode != 0) => {
                Err("only rounding to the nearest even value is supported".into())
            }
            // The type of a shaped condition comes before that of the result.
            Self::Select if draft.results.len() == 2 => {
                draft.results.remove(0);
                Ok(self)
            }
            _ => Ok(self),
        }
    }

    pub(crate) fn spelling(self) -> (&'static str, Literals) {
        let predicate = match self {
            Self::CmpI(predicate) => Literal::case(&INT_PREDICATES, predicate),
            Self::CmpF(predicate) => Literal::case(&FLOAT_PREDICATES, predicate),
            _ => return (self.name(), Vec::new()),
        };
        (self.name(), Literal::named([("predicate", predicate)]))
    }

    pub(crate) fn print(self, printer: &mut Printer, op: Op) -> fmt::Result {
        let ((name, literals), func) = (self.spelling(), printer.func);
        if self != Self::Select {
            return printer.templated(op, name, literals);
        }
        printer.write_str(name)?;
        printer.template(
            op,
            if func.ty(func.operand(op, 0)).is_scalar() { " %*{} : !r" } else { " %*{} : !0, !r" },
            literals,
        )
    }
}
