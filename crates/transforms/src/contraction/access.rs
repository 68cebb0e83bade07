//! Which memory an op touches, and whether two accesses may meet.

use tensorlift_ir::ops::{ControlOp, MemRefOp};
use tensorlift_ir::{AffineExpr, Effects, Func, Op, OpKind, Value, ValueDef};

/// A longer chain of views is taken to start anywhere, so that a query has a bounded cost.
const LONGEST_VIEW_CHAIN: usize = 64;

#[derive(Clone)]
pub(super) struct Access {
    pub memref: Value,
    pub writes: bool,
    /// The element that belongs to each point of the contraction's output. `None` is any element.
    pub indices: Option<Vec<AffineExpr>>,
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

    /// The offset of an access and its stride along each of `loop_count` loops, when they are static.
    pub fn placement(
        &self,
        memref: Value,
        indices: &[AffineExpr],
        loop_count: usize,
    ) -> Option<(i64, Vec<i64>)> {
        let layout = self.func.ty(memref).layout();
        let address = |moved: Option<usize>| {
            let point: Vec<i64> = (0..loop_count).map(|dim| i64::from(Some(dim) == moved)).collect();
            indices.iter().zip(&layout.strides).try_fold(layout.offset?, |address, (index, stride)| {
                address.checked_add(index.eval(&point, &[])?.checked_mul((*stride)?)?)
            })
        };
        let offset = address(None)?;
        Some((
            offset,
            (0..loop_count).map(|dim| address(Some(dim))?.checked_sub(offset)).collect::<Option<_>>()?,
        ))
    }

    /// Whether both accesses give each point of the output the same element.
    pub fn coincide(&self, first: &Access, second: &Access, loop_count: usize) -> bool {
        let (Some(ours), Some(theirs)) = (&first.indices, &second.indices) else { return false };
        if first.memref == second.memref {
            return ours == theirs;
        }
        let placement = self.placement(first.memref, ours, loop_count);
        self.root(first.memref) == self.root(second.memref)
            && placement.is_some()
            && placement == self.placement(second.memref, theirs, loop_count)
    }

    /// Whether running two ops tile by tile, or in the other order, could change what they do.
    pub fn conflict(&self, first: &[Access], second: &[Access], loop_count: usize) -> bool {
        first.iter().flat_map(|ours| second.iter().map(move |theirs| (ours, theirs))).any(|(ours, theirs)| {
            (ours.writes || theirs.writes)
                && self.may_alias(ours.memref, theirs.memref)
                && !self.coincide(ours, theirs, loop_count)
        })
    }

    /// What `op` and its body may touch. `None` is anything.
    pub fn accesses(&self, op: Op) -> Option<Vec<Access>> {
        let func = self.func;
        if matches!(func.kind(op), OpKind::Scf(_)) || func.is_terminator(op) {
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
                indices: None,
            }));
        }
        Some(accesses)
    }
}
