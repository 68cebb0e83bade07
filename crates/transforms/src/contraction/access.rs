//! Which memory an op touches, and whether two accesses may meet.

use tensorlift_ir::ops::ControlOp;
use tensorlift_ir::{Effects, Func, Op, OpKind, Value};

use super::elementwise::Follower;
use crate::memory::may_alias;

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

/// Whether running two ops tile by tile, or in the other order, could change what they do.
pub(super) fn conflict(func: &Func, first: &[Access], second: &[Access]) -> bool {
    first.iter().flat_map(|ours| second.iter().map(move |theirs| (ours, theirs))).any(|(ours, theirs)| {
        let is_same_part = match ours.part {
            Part::Any => false,
            Part::Tile => theirs.part == Part::Tile,
            Part::Slice(_) => ours.part == theirs.part && ours.memref == theirs.memref,
        };
        (ours.writes || theirs.writes) && may_alias(func, ours.memref, theirs.memref) && !is_same_part
    })
}

/// What `op` and its body may touch. `None` is anything.
pub(super) fn accesses(func: &Func, op: Op) -> Option<Vec<Access>> {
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
