//! Intrinsics as calls: `func.call @tensorlift.<what>.<types>(...)`, with their literals as attributes.

use std::sync::Arc;

use super::{Intrinsic, Routine};
use crate::ops::ScalarOp;
use crate::syntax::{Draft, Literal, Literals};
use crate::verify::Verdict;
use crate::{Func, Op, Type};

/// A type as part of a symbol: `memref<?x4xf32>` is `memref_Dx4xf32`.
fn mangled(ty: &Type) -> String {
    let text = ty.to_string().replace('?', "D").replace('-', "N").replace('*', "U");
    text.split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("_")
}

impl Intrinsic {
    pub(crate) const PREFIX: &str = "tensorlift.";

    /// The intrinsic whose callee is `name` after the prefix.
    pub(crate) fn named(name: &str, draft: &mut Draft) -> Verdict<Self> {
        Ok(match name.split('.').next().unwrap_or_default() {
            "check_index" => Self::CheckIndex { dimension: draft.take("dimension")? },
            "check_equal" => Self::CheckEqual(draft.take("message")?),
            "require" => Self::Require(draft.take("message")?),
            "storage" => Self::Storage,
            "copy" => Self::Routine(Routine::Copy),
            "reverse" => Self::Routine(Routine::Reverse),
            "fill" => Self::Routine(Routine::Fill),
            what @ ("map" | "reduce") => {
                let name: Arc<str> = draft.take("op")?;
                let op = ScalarOp::ALL
                    .iter()
                    .find(|op| op.name() == &*name)
                    .ok_or(format!("`{name}` is no scalar op"))?;
                Self::Routine(if what == "map" {
                    Routine::Map(op.with_literals(draft)?)
                } else {
                    Routine::Reduce(*op)
                })
            }
            "matmul" => Self::Routine(Routine::MatMul { accumulate: draft.flag("accumulate") }),
            _ => return Err(format!("there is no intrinsic @{}{name}", Self::PREFIX)),
        })
    }

    fn spelling(&self) -> (&'static str, Literals) {
        let text = |name, text: &str| Literal::named([(name, Literal::String(text.into()))]);
        match self {
            Self::CheckIndex { dimension } => {
                ("check_index", Literal::named([("dimension", Literal::int(*dimension))]))
            }
            Self::CheckEqual(message) => ("check_equal", text("message", message)),
            Self::Require(message) => ("require", text("message", message)),
            Self::Storage => ("storage", Vec::new()),
            Self::Routine(Routine::Reduce(op)) => ("reduce", text("op", op.name())),
            Self::Routine(Routine::Copy) => ("copy", Vec::new()),
            Self::Routine(Routine::Reverse) => ("reverse", Vec::new()),
            Self::Routine(Routine::Fill) => ("fill", Vec::new()),
            Self::Routine(Routine::Map(op)) => {
                let predicate =
                    op.spelling().1.into_iter().flat_map(|(_, word)| text("predicate", &word.to_string()));
                ("map", text("op", op.name()).into_iter().chain(predicate).collect())
            }
            Self::Routine(Routine::MatMul { accumulate }) => {
                ("matmul", Literal::flags([("accumulate", *accumulate)]))
            }
        }
    }

    /// The symbol that `op` calls. It names the operand types where those can vary.
    pub(crate) fn callee(&self, func: &Func, op: Op) -> String {
        let name = format!("{}{}", Self::PREFIX, self.spelling().0);
        let varying = if matches!(self, Self::CheckIndex { .. } | Self::CheckEqual(_)) {
            &[]
        } else {
            func.operands(op)
        };
        varying.iter().fold(name, |name, &operand| name + "." + &mangled(func.ty(operand)))
    }

    pub(crate) fn literals(&self, func: &Func, op: Op) -> Literals {
        [Literal::named([("callee", Literal::Symbol(self.callee(func, op).into()))]), self.spelling().1]
            .concat()
    }
}
