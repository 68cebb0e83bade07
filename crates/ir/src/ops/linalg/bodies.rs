//! The bodies of named `linalg` ops.

use std::sync::Arc;

use crate::ops::ScalarOp::{self, *};
use crate::ops::Signature;
use crate::syntax::Draft;
use crate::verify::{Verdict, ensure};
use crate::{Builder, Dense, Elem, OpKind, Scalar, Type, Value};

/// A function of elements, as the op that computes it on floats and the one for integers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Function {
    Either(ScalarOp, ScalarOp),
    Only(ScalarOp),
    Reciprocal,
    Square,
}

use Function::{Either, Only};

const ADD: Function = Either(AddF, AddI);
const SUB: Function = Either(SubF, SubI);
const MUL: Function = Either(MulF, MulI);
const MAX: Function = Either(MaximumF, MaxSI);
const MIN: Function = Either(MinimumF, MinSI);

pub(super) const FUNCTIONS: [(&str, Function); 22] = [
    ("linalg.add", ADD),
    ("linalg.sub", SUB),
    ("linalg.mul", MUL),
    ("linalg.div", Either(DivF, DivSI)),
    ("linalg.div_unsigned", Only(DivUI)),
    ("linalg.max", MAX),
    ("linalg.min", MIN),
    ("linalg.powf", Only(PowF)),
    ("linalg.select", Only(Select)),
    ("linalg.abs", Either(AbsF, AbsI)),
    ("linalg.negf", Only(NegF)),
    ("linalg.ceil", Only(Ceil)),
    ("linalg.floor", Only(Floor)),
    ("linalg.round", Only(Round)),
    ("linalg.exp", Only(Exp)),
    ("linalg.log", Only(Log)),
    ("linalg.sqrt", Only(Sqrt)),
    ("linalg.rsqrt", Only(Rsqrt)),
    ("linalg.tanh", Only(Tanh)),
    ("linalg.erf", Only(Erf)),
    ("linalg.reciprocal", Function::Reciprocal),
    ("linalg.square", Function::Square),
];

/// The kinds of `linalg.elementwise` that have no op of their own.
pub(super) const UNSIGNED_FUNCTIONS: [(&str, Function); 2] =
    [("max_unsigned", Either(MaximumF, MaxUI)), ("min_unsigned", Either(MinimumF, MinUI))];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Body {
    /// `out = in`
    Assign,
    /// `out = function(ins...)`
    Apply(Function),
    /// `out += left * right`
    Product,
    /// `out += (left - left zero) * (right - right zero)`
    Quantized,
    /// `out = function(out, in)`. The second input only gives the window its shape.
    Pool(Function),
    /// The text has the region, or names its one op.
    Given,
}

impl Function {
    fn apply(self, b: &mut Builder, operands: &[Value]) -> Verdict<Value> {
        let elem = b.ty(*operands.first().ok_or("an input is missing")?).elem();
        let (op, operands) = match self {
            Either(float, _) if elem.is_float() => (float, operands.to_vec()),
            // On booleans, linalg adds with `or`.
            Either(_, AddI) if elem == Elem::I1 => (OrI, operands.to_vec()),
            Either(_, op) | Only(op) => (op, operands.to_vec()),
            Self::Square => return MUL.apply(b, &operands.repeat(2)),
            Self::Reciprocal => {
                ensure!(elem.is_float(), "expected floats, found {elem}");
                let one = b.value(OpKind::Constant(Dense::Splat(Scalar::float(elem, 1.0))), &[], elem);
                (DivF, [&[one], operands].concat())
            }
        };
        Ok(b.value(op, &operands, b.ty(operands[operands.len() - 1]).clone()))
    }
}

impl Builder<'_> {
    /// Converts elements to the type `to` by value, as named ops do to their inputs.
    pub(crate) fn promote(&mut self, value: Value, to: Elem, unsigned: bool) -> Value {
        let from = self.ty(value).elem();
        let pick = |signed, unsigned_op| if unsigned { unsigned_op } else { signed };
        let (op, step) = match (from.is_float(), to.is_float()) {
            _ if from == to => return value,
            (true, true) if from.bits() == to.bits() => (ExtF, Elem::F32),
            (true, true) => (if from.bits() < to.bits() { ExtF } else { TruncF }, to),
            (false, true) if from == Elem::Index => (IndexCast, Elem::I64),
            (false, true) => (pick(SIToFP, UIToFP), to),
            (true, false) => (pick(FPToSI, FPToUI), if to == Elem::Index { Elem::I64 } else { to }),
            _ if from == Elem::Index || to == Elem::Index => (pick(IndexCast, IndexCastUI), to),
            _ => (if from.bits() < to.bits() { pick(ExtSI, ExtUI) } else { TruncI }, to),
        };
        let converted = self.convert(op, value, step);
        self.promote(converted, to, unsigned)
    }
}

impl Body {
    pub const SUM: Self = Self::Pool(ADD);
    pub const MAX: Self = Self::Pool(MAX);
    pub const MIN: Self = Self::Pool(MIN);
    pub const MAX_UNSIGNED: Self = Self::Pool(UNSIGNED_FUNCTIONS[0].1);
    pub const MIN_UNSIGNED: Self = Self::Pool(UNSIGNED_FUNCTIONS[1].1);

    /// Gives the op its region, unless the text has. It has at least one operand.
    pub fn build(self, b: &mut Builder, draft: &mut Draft, name: &str) -> Verdict {
        let arguments: Vec<Type> =
            draft.operands.iter().map(|&operand| b.ty(operand).elem().into()).collect();
        let unsigned = draft.optional_case("cast", &[("cast_signed", false), ("cast_unsigned", true)])?;
        let unsigned = unsigned.unwrap_or(name.ends_with("_unsigned"));
        if let [region] = draft.regions[..] {
            // Before MLIR 22, the region of a map took no argument for the output.
            let block = b.blocks(region)[0];
            if name == "linalg.map" && b.arguments(block).len() + 1 == arguments.len() {
                b.func.add_argument(block, arguments[arguments.len() - 1].clone());
            }
            return Ok(());
        }
        let region = b.try_region(arguments, |b, arguments| {
            let (&output, inputs) = arguments.split_last().ok_or("the output is missing")?;
            let value = match self {
                Self::Given => payload(b, draft, inputs, output, name == "linalg.reduce")?,
                Self::Apply(function) => function.apply(b, inputs)?,
                _ => self.accumulate(b, inputs, output, unsigned)?,
            };
            Ok(vec![value])
        })?;
        draft.regions.push(region);
        Ok(())
    }

    fn accumulate(self, b: &mut Builder, inputs: &[Value], output: Value, unsigned: bool) -> Verdict<Value> {
        let used = if let Self::Pool(_) = self { &inputs[..inputs.len().min(1)] } else { inputs };
        let elem = b.ty(output).elem();
        let inputs: Vec<Value> = used.iter().map(|&input| b.promote(input, elem, unsigned)).collect();
        let factors = match (self, &inputs[..]) {
            (Self::Assign, &[input]) => return Ok(input),
            (Self::Pool(function), &[input]) => return function.apply(b, &[output, input]),
            (Self::Product, &[left, right]) => [left, right],
            (Self::Quantized, &[left, right, left_zero, right_zero]) => {
                [SUB.apply(b, &[left, left_zero])?, SUB.apply(b, &[right, right_zero])?]
            }
            _ => return Err(format!("this op cannot take {} inputs", inputs.len())),
        };
        let product = MUL.apply(b, &factors)?;
        ADD.apply(b, &[output, product])
    }
}

/// The one op that the short form of a map or a reduction names.
fn payload(
    b: &mut Builder,
    draft: &mut Draft,
    inputs: &[Value],
    output: Value,
    reduces: bool,
) -> Verdict<Value> {
    let name: Arc<str> = draft.optional("payload")?.ok_or("the body is missing")?;
    let op = ScalarOp::ALL
        .iter()
        .find(|op| op.name() == &*name)
        .ok_or(format!("`{name}` is not an `arith` or `math` op"))?;
    let takes_output = reduces
        || matches!(op.signature(), Signature::Int(count) | Signature::Float(count) if count > inputs.len());
    let operands = match (takes_output, reduces) {
        (false, _) => inputs.to_vec(),
        (true, true) => [&[output], inputs].concat(),
        (true, false) => [inputs, &[output]].concat(),
    };
    let mut payload = Draft { properties: std::mem::take(&mut draft.properties), ..Draft::default() };
    Ok(b.value(op.with_literals(&mut payload)?, &operands, b.ty(output).clone()))
}
