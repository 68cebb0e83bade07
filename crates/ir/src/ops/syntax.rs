//! Gathers the dialects' syntax: their rows of the table, and the spelling of each `OpKind`.

use std::fmt::{self, Write};

use super::{
    LinalgOp, ScfOp, ScriptOp, TensorOp, affine, control, linalg, memref, scalar, scf, tensor, vector,
};
use crate::syntax::{Draft, Form, Literal, Literals, Parser, Printer, TABLE, Table, yield_name};
use crate::verify::{Verdict, same};
use crate::{Dense, Func, Op, OpKind, Result};

/// The ops that stand in a module rather than in a function.
pub(crate) const ITEM_NAMES: [&str; 4] = ["builtin.module", "func.func", "memref.global", ScriptOp::SEQUENCE];

/// The name of every op that parses, in order.
pub fn supported_names() -> Vec<&'static str> {
    let mut names: Vec<_> = TABLE.names().chain(ITEM_NAMES).chain(ScriptOp::step_names()).collect();
    names.sort_unstable();
    names
}

pub(crate) fn register(table: &mut Table) {
    table.op("arith.constant", Form::Custom(read_constant), constant);
    for parent in
        ["func", "scf", "scf.reduce", "affine", "linalg", "tensor", "vector", "memref", "memref.alloca_scope"]
    {
        table.plain(yield_name(parent), "{}| %* : !*|", OpKind::Yield);
    }
    for register in [
        affine::syntax::register,
        control::syntax::register,
        linalg::syntax::register,
        memref::syntax::register,
        scalar::syntax::register,
        scf::syntax::register,
        tensor::syntax::register,
        vector::syntax::register,
    ] {
        register(table);
    }
}

fn read_constant(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    draft.dictionary = parser.dictionary()?;
    draft.set("value", parser.literal()?);
    Ok(())
}

fn constant(draft: &mut Draft) -> Verdict<OpKind> {
    let (kind, ty) = match draft.take("value")? {
        Literal::Scalar(scalar) => (OpKind::Constant(Dense::Splat(scalar)), scalar.elem().into()),
        Literal::Dense(dense, ty) => (OpKind::Constant(dense), ty),
        Literal::Elided(text, ty) => {
            draft.dictionary.push(("value".into(), Literal::Other(text.into())));
            (OpKind::Opaque("arith.constant".into()), ty)
        }
        _ => return Err("the value must be a number or a `dense` constant".into()),
    };
    draft.results.iter().try_for_each(|written| same("the result", written, &ty))?;
    draft.results = vec![ty];
    Ok(kind)
}

impl OpKind {
    pub(crate) fn region_count(&self) -> usize {
        match self {
            Self::Scf(ScfOp::If | ScfOp::While) => 2,
            Self::Scf(ScfOp::For | ScfOp::Parallel | ScfOp::Forall(_) | ScfOp::InParallel)
            | Self::Tensor(TensorOp::Generate | TensorOp::Pad { .. })
            | Self::Linalg(LinalgOp::Structured(_)) => 1,
            _ => 0,
        }
    }
}

impl Func {
    /// The full MLIR name of `op`.
    pub fn op_name(&self, op: Op) -> &str {
        self.spelling(op).0
    }

    /// The name of `op`, and the literals for its template.
    fn spelling(&self, op: Op) -> (&str, Literals) {
        match self.kind(op) {
            OpKind::Constant(_) => ("arith.constant", Vec::new()),
            OpKind::Yield => {
                (yield_name(self.parent(op).map_or("func.func", |parent| self.op_name(parent))), Vec::new())
            }
            OpKind::Scalar(scalar) => scalar.spelling(),
            OpKind::Affine(affine) => affine.spelling(),
            OpKind::Tensor(tensor) => tensor.spelling(),
            OpKind::Linalg(linalg) => linalg.spelling(),
            OpKind::MemRef(memref) => memref.spelling(),
            OpKind::Bufferization(bufferization) => bufferization.spelling(self, op),
            OpKind::Vector(vector) => vector.spelling(self, op),
            OpKind::Scf(scf) => (scf.name(), Vec::new()),
            OpKind::Control(control) => control.spelling(),
            OpKind::Intrinsic(_) => ("func.call", Vec::new()),
            OpKind::Opaque(name) => (name, Vec::new()),
        }
    }
}

/// Whether `op` is a yield that the text leaves out.
pub(crate) fn is_implicit_yield(func: &Func, op: Op) -> bool {
    let parent = || func.parent(op).map(|parent| func.kind(parent));
    *func.kind(op) == OpKind::Yield
        && func.operands(op).is_empty()
        && matches!(parent(), Some(OpKind::Scf(ScfOp::For | ScfOp::If | ScfOp::Parallel)))
}

/// Writes `op` from its name on.
pub(crate) fn print(printer: &mut Printer, op: Op) -> fmt::Result {
    let func = printer.func;
    let (name, literals) = func.spelling(op);
    match func.kind(op) {
        OpKind::Constant(dense) => {
            let value = match (dense, func.ty(func.result(op))) {
                (Dense::Splat(scalar), ty) if ty.is_scalar() => Literal::Scalar(*scalar),
                (_, ty) => Literal::Dense(dense.clone(), ty.clone()),
            };
            printer.write_str(name)?;
            printer.attributes(" ", op)?;
            write!(printer, " {value}")
        }
        OpKind::Scalar(scalar) => scalar.print(printer, op),
        OpKind::Affine(affine) => affine.print(printer, op),
        OpKind::Linalg(linalg) => linalg.print(printer, op),
        OpKind::Scf(scf) => scf.print(printer, op),
        OpKind::Intrinsic(intrinsic) => printer.templated(op, name, intrinsic.literals(func, op)),
        OpKind::Opaque(_) => printer.generic_form(op, name),
        _ => printer.templated(op, name, literals),
    }
}
