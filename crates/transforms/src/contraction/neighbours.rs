//! The elementwise ops around a contraction that can run on each tile while it is in cache.

use tensorlift_ir::ops::MemRefOp;
use tensorlift_ir::{AffineExpr, Effects, Func, Op, OpKind, Scalar, Value, ValueDef};

use super::access::{Access, Memory};
use super::recognise::{Contraction, Role, renumbered, static_extents};

/// How many ops are searched in each direction, which keeps the pass linear.
const WINDOW: usize = 48;

/// A structured op with one iteration for each element of the contraction's output.
pub(super) struct Elementwise {
    pub op: Op,
    /// The contraction's loop for each of its own, unless that runs once.
    pub loops: Vec<Option<usize>>,
}

/// What the output holds before the products are added.
pub(super) enum Start {
    Unknown,
    /// Zeros, from a fill or an allocation that need not write them.
    Zero(Op),
    Written(Elementwise),
}

pub(super) struct Neighbours {
    pub start: Start,
    pub epilogue: Vec<Elementwise>,
    /// The deallocations ahead of the last op of the epilogue, which must wait for the tile loop.
    pub deallocations: Vec<Op>,
    /// For each input, whether it may share memory with the output.
    pub is_shared: [bool; 2],
}

struct Search<'s> {
    memory: &'s Memory<'s>,
    contraction: &'s Contraction,
    output: Access,
    /// What the ops that have joined the tile loop touch.
    joined: Vec<Access>,
}

impl Neighbours {
    /// `None` if the order in which the contraction writes its output may matter.
    pub fn find(memory: &Memory, contraction: &Contraction) -> Option<Self> {
        let [left, right, output] = contraction.operands;
        if memory.is_reinterpreted(output)
            || [left, right].iter().any(|&input| memory.root(input) == memory.root(output))
        {
            return None;
        }
        let is_shared = [left, right].map(|input| memory.may_alias(input, output));
        let [left, right] = [left, right].map(|memref| Access { memref, writes: false, indices: None });
        let output = Access { memref: output, writes: true, indices: Some(contraction.indices[2].clone()) };
        let mut search = Search { memory, contraction, joined: vec![left, right, output.clone()], output };
        let start = if is_shared.contains(&true) { None } else { search.start() }.unwrap_or(Start::Unknown);
        let (epilogue, deallocations) = search.epilogue();
        Some(Self { start, epilogue, deallocations, is_shared })
    }
}

impl Search<'_> {
    fn conflict(&self, first: &[Access], second: &[Access]) -> bool {
        self.memory.conflict(first, second, self.contraction.roles.len())
    }

    fn start(&mut self) -> Option<Start> {
        let func = self.memory.func;
        let mut passed = Vec::new();
        let earlier =
            std::iter::successors(func.previous_op(self.contraction.op), |&op| func.previous_op(op));
        for op in earlier.take(WINDOW) {
            if func.results(op) == [self.output.memref]
                && *func.kind(op) == (MemRefOp::Alloc { zeroed: true }).into()
            {
                let shape = func.ty(self.output.memref).shape();
                let mut dimensions = self.contraction.indices[2].iter().zip(shape);
                let is_whole =
                    dimensions.all(|(index, &extent)| index.as_dim().is_some() || extent == Some(1));
                return is_whole.then_some(Start::Zero(op));
            }
            let accesses = self.memory.accesses(op)?;
            if !self.conflict(&accesses, std::slice::from_ref(&self.output)) {
                passed.extend(accesses);
                continue;
            }
            let (elementwise, accesses) = self.elementwise(op)?;
            if self.conflict(&accesses, &passed) {
                return None;
            }
            let writes_output = |access: &Access| access.writes && self.is_output(access);
            let is_zero_fill = yields_zero(func, op) && accesses.iter().any(writes_output);
            self.joined.extend(accesses);
            return Some(if is_zero_fill { Start::Zero(op) } else { Start::Written(elementwise) });
        }
        None
    }

    fn epilogue(&mut self) -> (Vec<Elementwise>, Vec<Op>) {
        let func = self.memory.func;
        let (mut epilogue, mut deallocations, mut pending) = (Vec::new(), Vec::new(), Vec::new());
        for op in
            std::iter::successors(func.next_op(self.contraction.op), |&op| func.next_op(op)).take(WINDOW)
        {
            if matches!(func.kind(op), OpKind::MemRef(MemRefOp::Dealloc { .. })) {
                pending.push(op);
            } else if let Some((elementwise, accesses)) = self.elementwise(op) {
                epilogue.push(elementwise);
                deallocations.append(&mut pending);
                self.joined.extend(accesses);
            } else if self.memory.accesses(op).is_none_or(|accesses| self.conflict(&accesses, &self.joined)) {
                break;
            }
        }
        (epilogue, deallocations)
    }

    fn is_output(&self, access: &Access) -> bool {
        self.memory.coincide(access, &self.output, self.contraction.roles.len())
    }

    /// Matches an op that can join the tile loop, and returns it with what it touches.
    fn elementwise(&self, op: Op) -> Option<(Elementwise, Vec<Access>)> {
        let func = self.memory.func;
        let form = func.structured(op).filter(|form| form.is_parallel())?;
        if form.maps.iter().flat_map(|map| &map.results).any(|index| matches!(index, AffineExpr::Binary(..)))
        {
            return None;
        }
        let operands = func.operands(op).iter().zip(&form.maps);
        let loops =
            operands.clone().find_map(|(&operand, map)| self.match_loops(op, operand, &map.results))?;

        let mut accesses = Vec::new();
        for (at, (&memref, map)) in
            operands.enumerate().filter(|(_, (operand, _))| func.ty(**operand).is_memref())
        {
            let (writes, indices) = (at >= form.input_count, renumbered(&map.results, &loops));
            let covers_loops = loops.iter().flatten().all(|&dim| indices.contains(&AffineExpr::Dim(dim)));
            if writes && (!covers_loops || self.memory.is_reinterpreted(memref)) {
                return None;
            }
            accesses.push(Access { memref, writes, indices: Some(indices) });
        }
        for inner in func.ops(func.region_block(op, 0)).filter(|&inner| !func.is_terminator(inner)) {
            if func.effects(inner) == Effects::Writes {
                return None;
            }
            accesses.extend(self.memory.accesses(inner)?);
        }
        let is_safe = !self.conflict(&accesses, &self.joined) && !self.conflict(&accesses, &accesses);
        is_safe.then_some((Elementwise { op, loops }, accesses))
    }

    /// Pairs the loops of `op` with the contraction's, if `operand` is the output or a reshape of it.
    fn match_loops(&self, op: Op, operand: Value, indices: &[AffineExpr]) -> Option<Vec<Option<usize>>> {
        let (memory, contraction) = (self.memory, self.contraction);
        if memory.root(operand) != memory.root(self.output.memref) {
            return None;
        }
        let extents = static_extents(memory.func, op)?;
        let kept = |dim: &usize| !matches!(contraction.roles[*dim], Role::Unit | Role::Depth);
        let mut unmatched: Vec<usize> = (0..contraction.roles.len()).filter(kept).collect();
        let ours = memory.placement(self.output.memref, &contraction.indices[2], contraction.roles.len());
        let theirs = memory.placement(operand, indices, extents.len());
        let is_same_loop = |own: usize, dim: usize| match (&ours, &theirs) {
            _ if operand == self.output.memref => indices
                .iter()
                .zip(&contraction.indices[2])
                .any(|pair| pair == (&AffineExpr::Dim(own), &AffineExpr::Dim(dim))),
            (Some((_, ours)), Some((_, theirs))) => {
                ours[dim] == theirs[own] && extents[own].is_some() && extents[own] == contraction.extents[dim]
            }
            _ => false,
        };
        let mut loops = vec![None; extents.len()];
        for own in (0..extents.len()).filter(|&own| extents[own] != Some(1)) {
            loops[own] = Some(unmatched.remove(unmatched.iter().position(|&dim| is_same_loop(own, dim))?));
        }
        let access = Access { memref: operand, writes: false, indices: Some(renumbered(indices, &loops)) };
        (unmatched.is_empty() && self.is_output(&access)).then_some(loops)
    }
}

/// Whether a structured op does nothing but write zeros to one output.
fn yields_zero(func: &Func, op: Op) -> bool {
    let body = func.region_block(op, 0);
    let &[yielded] = func.yielded(body) else { return false };
    let value = match func.def(yielded) {
        ValueDef::Argument(block, at) if block == body => func.operand(op, at),
        _ => yielded,
    };
    func.constant(value) == Some(Scalar::zero(func.ty(value).elem()))
        && func.ops(body).all(|inner| func.effects(inner).is_removable())
}
