//! The rules of calls and branches.

use super::ControlOp;
use crate::verify::{Check, Verdict, ensure, same, same_types};
use crate::{Item, Type};

impl ControlOp {
    pub(crate) fn verify(&self, check: &Check) -> Verdict {
        let func = check.func;
        let passed = match self {
            Self::Call(name) => {
                let Some(Item::Func(callee)) = check.symbol(name) else {
                    return Err(format!("there is no function @{name}"));
                };
                same_types("arguments", check.operands.iter().copied(), &callee.param_types)?;
                return check.returns_all(&callee.result_types);
            }
            Self::Branch(_) => &check.operands[..],
            Self::Assert(_) | Self::CondBranch(_) => {
                let ([condition], passed) = check.leading()?;
                same("the condition", condition, &Type::BOOL).map(|()| passed)?
            }
        };
        for &target in self.successors() {
            ensure!(
                check.parent().is_none() && func.region_of(target) == func.body(),
                "only a function's own body may branch"
            );
            ensure!(target != func.entry(), "nothing may branch to the entry block");
        }
        let taken = self
            .successors()
            .iter()
            .flat_map(|&target| func.arguments(target))
            .map(|&argument| func.ty(argument));
        same_types("arguments", passed.iter().copied(), taken).and(check.returns_nothing())
    }
}
