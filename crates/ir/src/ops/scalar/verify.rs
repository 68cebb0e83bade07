//! The types that scalar ops take.

use super::{ScalarOp, Signature};
use crate::verify::{Check, Verdict, ensure, same};
use crate::{Elem, Type};

impl ScalarOp {
    pub(crate) fn verify(self, check: &Check) -> Verdict {
        self.verify_types(&check.operands, check.result()?)
    }

    pub(crate) fn verify_types(self, operands: &[&Type], result: &Type) -> Verdict {
        let count = match self.signature() {
            Signature::Int(count) | Signature::Float(count) => count,
            Signature::Classify | Signature::Cast => 1,
            Signature::Compare | Signature::FloatAndInt => 2,
            Signature::Select => 3,
        };
        ensure!(operands.len() == count, "expected {count} operands, found {}", operands.len());
        let first = operands[0];
        if self == Self::Select {
            let fits = *first == Type::BOOL || !result.is_memref() && *first == result.with_elem(Elem::I1);
            ensure!(fits, "a {first} cannot pick between values of type {result}");
            return operands[1..].iter().try_for_each(|operand| same("each choice", operand, result));
        }
        ensure!(
            !first.is_memref() && first.is_ranked(),
            "expected a scalar, vector or ranked tensor, found {first}"
        );
        let (float, expected) = match self.signature() {
            Signature::Cast => {
                let fits =
                    first.with_elem(result.elem()) == *result && self.converts(first.elem(), result.elem());
                ensure!(fits, "this op cannot convert {first} to {result}");
                return Ok(());
            }
            Signature::Compare => (matches!(self, Self::CmpF(_)), &first.with_elem(Elem::I1)),
            Signature::Classify => (true, &first.with_elem(Elem::I1)),
            signature => (!matches!(signature, Signature::Int(_)), first),
        };
        ensure!(
            first.elem().is_float() == float,
            "expected {}, found {first}",
            if float { "floats" } else { "integers" }
        );
        if self == Self::FPowI {
            let power = operands[1];
            ensure!(!power.elem().is_float(), "the power must be an integer, not {power}");
            same("the power", power, &first.with_elem(power.elem()))?;
        } else {
            operands.iter().try_for_each(|operand| same("each operand", operand, first))?;
        }
        same("the result", result, expected)
    }

    fn converts(self, from: Elem, to: Elem) -> bool {
        let is_integer = |elem: Elem| !elem.is_float() && elem != Elem::Index;
        let (integers, floats) = (is_integer(from) && is_integer(to), from.is_float() && to.is_float());
        match self {
            Self::ExtSI | Self::ExtUI => integers && from.bits() < to.bits(),
            Self::TruncI => integers && from.bits() > to.bits(),
            Self::ExtF => floats && from.bits() < to.bits(),
            Self::TruncF => floats && from.bits() > to.bits(),
            Self::SIToFP | Self::UIToFP => is_integer(from) && to.is_float(),
            Self::FPToSI | Self::FPToUI => from.is_float() && is_integer(to),
            Self::Bitcast => from != Elem::Index && to != Elem::Index && from.bits() == to.bits(),
            _ => from == Elem::Index && is_integer(to) || is_integer(from) && to == Elem::Index,
        }
    }
}
