//! The syntax of the `func` and `cf` dialects.

use std::sync::Arc;

use super::ControlOp::{self, *};
use crate::ops::{IntPredicate, Intrinsic, ScalarOp};
use crate::syntax::{Draft, Form, Literal, Literals, Parser, Table};
use crate::verify::{Verdict, ensure};
use crate::{Block, Builder, Elem, OpKind, Result, Scalar, Value};

pub fn register(table: &mut Table) {
    table.op("func.call", " $callee(%*){} : !f", |draft| {
        let callee: Arc<str> = draft.take("callee")?;
        Ok(match callee.strip_prefix(Intrinsic::PREFIX) {
            Some(name) => Intrinsic::named(name, draft)?.into(),
            None => OpKind::Control(Call(callee)),
        })
    });
    table.op("cf.assert", " %, $msg{}", |draft| draft.take("msg").map(Assert));
    table.op("cf.br", " ^{}", |draft| targets(draft).map(|[target]| Branch(target)));
    table.op("cf.cond_br", " %| weights<>|, ^, ^{}", |draft| targets(draft).map(CondBranch));
    table.sugar("cf.switch", Form::Custom(read_switch), switch);
}

fn targets<const N: usize>(draft: &Draft) -> Verdict<[Block; N]> {
    draft.successors[..]
        .try_into()
        .map_err(|_| format!("expected {N} successors, found {}", draft.successors.len()))
}

fn read_switch(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    parser.template(draft, "% : !0, [default:")?;
    let (mut values, mut counts) = (Vec::new(), Vec::new());
    loop {
        let before = draft.operands.len();
        parser.template(draft, "^")?;
        counts.push((draft.operands.len() - before) as i64);
        if !parser.continues_list("]", false)? {
            break;
        }
        values.push(parser.integer()?);
        parser.expect(":")?;
    }
    draft.set("case_values", Literal::Array(Elem::I64, values));
    draft.set("case_operand_segments", Literal::ints(&counts[1..]));
    parser.template(draft, "{}")
}

/// Tests the cases one after another, each in a block of its own.
fn switch(b: &mut Builder, draft: &mut Draft) -> Verdict<Vec<Value>> {
    let ([flag], mut arguments) = draft.leading()?;
    let values: Vec<i64> = draft.optional("case_values")?.unwrap_or_default();
    let counts: Vec<usize> = draft.take("case_operand_segments")?;
    ensure!(
        counts.len() == values.len() && draft.successors.len() == values.len() + 1,
        "each case needs one value and one block"
    );
    let mut cases = Vec::new();
    for count in counts.into_iter().rev() {
        cases.push(arguments.split_off(arguments.len().checked_sub(count).ok_or("a case lacks operands")?));
    }
    for ((value, &target), passed) in
        values.into_iter().zip(&draft.successors[1..]).zip(cases.into_iter().rev())
    {
        let compared = [flag, b.scalar(Scalar::int(b.ty(flag).elem(), value))];
        let matches = b.apply(ScalarOp::CmpI(IntPredicate::Eq), &compared);
        let next = b.func.add_block(b.region_of(b.point.block), []);
        b.op(CondBranch([target, next]), &[vec![matches], passed].concat(), &[]);
        b.point.block = next;
    }
    b.op(Branch(draft.successors[0]), &arguments, &[]);
    Ok(Vec::new())
}

impl ControlOp {
    pub(crate) fn spelling(&self) -> (&'static str, Literals) {
        match self {
            Call(callee) => ("func.call", Literal::named([("callee", Literal::Symbol(callee.clone()))])),
            Assert(message) => ("cf.assert", Literal::named([("msg", Literal::String(message.clone()))])),
            Branch(_) => ("cf.br", Vec::new()),
            CondBranch(_) => ("cf.cond_br", Vec::new()),
        }
    }
}
