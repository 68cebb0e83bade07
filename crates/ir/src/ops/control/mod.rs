//! The `func` and `cf` dialects.

pub mod externals;
pub(super) mod syntax;
mod verify;

use std::sync::Arc;

use crate::Block;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ControlOp {
    /// `func.call`: `(arguments...) -> results...`
    Call(Arc<str>),
    /// `cf.assert`: `(condition)`, with the user's message.
    Assert(Arc<str>),
    /// `cf.br`: `(arguments...)`
    Branch(Block),
    /// `cf.cond_br`: `(condition, the first target's arguments..., the second's...)`
    CondBranch([Block; 2]),
}

impl ControlOp {
    pub fn successors(&self) -> &[Block] {
        match self {
            Self::Branch(target) => std::slice::from_ref(target),
            Self::CondBranch(targets) => targets,
            Self::Call(_) | Self::Assert(_) => &[],
        }
    }

    pub fn successors_mut(&mut self) -> &mut [Block] {
        match self {
            Self::Branch(target) => std::slice::from_mut(target),
            Self::CondBranch(targets) => targets,
            Self::Call(_) | Self::Assert(_) => &mut [],
        }
    }
}
