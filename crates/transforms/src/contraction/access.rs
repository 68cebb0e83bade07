//! Which memory an op touches, and whether two accesses may meet.

use tensorlift_ir::ops::{ControlOp, MemRefOp};
use tensorlift_ir::{Effects, Func, Op, OpKind, Value, ValueDef};

use super::elementwise::Follower;

/// A longer chain of views is taken to start anywhere, so that a query has a bounded cost.
const LONGEST_VIEW_CHAIN: usize = 64;

#[derive(Clone)]
pub(super) struct Access {
    pub memref: Value,
    pub writes: bool,
    pub part: Part,
}

/// What an access touches of its memref while one tile is at hand.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Part {
    Any,
    /// The tile's own elements of the contraction's output, through any view.
    Tile,
    Slice(Vec<Option<Follower>>),
}

pub(super) struct Memory<'f> {
    pub func: &'f Func,
    /// Whether only the outside calls the function, which never passes a written buffer twice.
    pub parameters_are_distinct: bool,
}

impl Memory<'_> {
    /// `memref`, and then each memref that it is a view of.
    fn sources(&self, memref: Value) -> impl Iterator<Item = Value> {
        let source = |&view: &Value| match self.func.producer(view)? {
            (op, OpKind::MemRef(kind)) if !matches!(kind, MemRefOp::GetGlobal(_)) => {
                self.func.operands(op).first().copied().filter(|&source| self.func.ty(source).is_memref())
            }
            _ => None,
        };
        std::iter::successors(Some(memref), source).take(LONGEST_VIEW_CHAIN)
    }

    pub fn root(&self, memref: Value) -> Value {
        self.sources(memref).last().unwrap_or(memref)
    }

    fn memref_op(&self, value: Value) -> Option<&MemRefOp> {
        if let (_, OpKind::MemRef(kind)) = self.func.producer(value)? { Some(kind) } else { None }
    }

    /// Whether the program chose the strides of `memref`, so that its elements may coincide.
    pub fn is_reinterpreted(&self, memref: Value) -> bool {
        self.sources(memref).any(|view| matches!(self.memref_op(view), Some(MemRefOp::ReinterpretCast(_))))
    }

    pub fn may_alias(&self, first: Value, second: Value) -> bool {
        let (first, second) = (self.root(first), self.root(second));
        first == second || !(self.are_apart(first, second) || self.are_apart(second, first))
    }

    /// Whether two different roots are surely different allocations.
    fn are_apart(&self, first: Value, second: Value) -> bool {
        use MemRefOp::{Alloc, Alloca, GetGlobal};
        let func = self.func;
        let argument_of =
            |value| if let ValueDef::Argument(block, _) = func.def(value) { Some(block) } else { None };
        let is_parameter = |value| argument_of(value) == Some(func.entry());
        match (self.memref_op(first), self.memref_op(second)) {
            (Some(Alloc { .. } | Alloca { .. }), Some(Alloc { .. } | Alloca { .. } | GetGlobal(_))) => true,
            (Some(Alloc { .. } | Alloca { .. }), _) => {
                is_parameter(second) || argument_of(second) == func.defining_block(first)
            }
            (Some(GetGlobal(first)), Some(GetGlobal(second))) => first != second,
            (Some(GetGlobal(_)), _) => self.parameters_are_distinct && is_parameter(second),
            _ => self.parameters_are_distinct && is_parameter(first) && is_parameter(second),
        }
    }

    /// Whether running two ops tile by tile, or in the other order, could change what they do.
    pub fn conflict(&self, first: &[Access], second: &[Access]) -> bool {
        first.iter().flat_map(|ours| second.iter().map(move |theirs| (ours, theirs))).any(|(ours, theirs)| {
            let is_same_part = match ours.part {
                Part::Any => false,
                Part::Tile => theirs.part == Part::Tile,
                Part::Slice(_) => ours.part == theirs.part && ours.memref == theirs.memref,
            };
            (ours.writes || theirs.writes) && self.may_alias(ours.memref, theirs.memref) && !is_same_part
        })
    }

    /// What `op` and its body may touch. `None` is anything.
    pub fn accesses(&self, op: Op) -> Option<Vec<Access>> {
        let func = self.func;
        if func.is_terminator(op) {
            return None;
        }
        let mut accesses = Vec::new();
        for op in [op].into_iter().chain(func.walk_regions(func.regions(op))) {
            let first_written = match (func.kind(op), func.effects(op)) {
                (OpKind::Control(ControlOp::Call(_)), _) => return None,
                (OpKind::Linalg(_), _) => func.structured(op).map_or(0, |form| form.input_count),
                (_, Effects::Writes) => 0,
                (_, Effects::Reads) => usize::MAX,
                _ => continue,
            };
            let operands =
                func.operands(op).iter().enumerate().filter(|(_, operand)| func.ty(**operand).is_memref());
            accesses.extend(operands.map(|(at, &memref)| Access {
                memref,
                writes: at >= first_written,
                part: Part::Any,
            }));
        }
        Some(accesses)
    }
}
