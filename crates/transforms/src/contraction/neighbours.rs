//! The ops before and after a contraction that can move into its loop over tiles.

use tensorlift_ir::ops::MemRefOp;
use tensorlift_ir::{Effects, Func, Op, OpKind, Scalar, Value, ValueDef};

use super::access::{Access, Part, accesses, conflict};
use super::elementwise::Elementwise;
use super::recognise::Contraction;
use super::tiling::Tiling;
use crate::memory::may_alias;

/// How many ops on memory are searched in each direction, which keeps the pass linear.
const WINDOW: usize = 32;

/// What the output holds before the products are added.
#[derive(Default)]
pub(super) enum Start {
    #[default]
    Unknown,
    /// Zeros, from a fill or an allocation that need not write them.
    Zero(Op),
    Written(Elementwise),
}

#[derive(Default)]
pub(super) struct Neighbours {
    pub start: Start,
    pub epilogue: Vec<Elementwise>,
    /// The deallocations ahead of the last op of the epilogue, which must wait for the tile loop.
    pub deallocations: Vec<Op>,
}

struct Search<'s> {
    func: &'s Func,
    contraction: &'s Contraction,
    tiling: &'s Tiling,
    /// What the ops that have joined the tile loop touch.
    joined: Vec<Access>,
}

impl Neighbours {
    pub fn find(func: &Func, contraction: &Contraction, tiling: &Tiling) -> Self {
        let [left, right, output] = contraction.operands;
        let mut dimensions = contraction.indices[2].iter().zip(func.ty(output).shape());
        let is_whole = dimensions.all(|(index, &extent)| index.as_dim().is_some() || extent == Some(1));
        if !is_whole || may_alias(func, left, output) || may_alias(func, right, output) {
            return Self::default();
        }
        let [left, right] = [left, right].map(|memref| Access { memref, writes: false, part: Part::Any });
        let joined = vec![left, right, Access { memref: output, writes: true, part: Part::Tile }];
        let mut search = Search { func, contraction, tiling, joined };
        let mut neighbours = Self { start: search.start().unwrap_or_default(), ..Self::default() };
        search.epilogue(&mut neighbours);
        neighbours
    }
}

impl<'s> Search<'s> {
    fn window(&self, step: fn(&Func, Op) -> Option<Op>) -> impl Iterator<Item = Op> + use<'s> {
        let func = self.func;
        let ops = std::iter::successors(step(func, self.contraction.op), move |&op| step(func, op));
        ops.filter(|&op| func.effects(op) >= Effects::Reads).take(WINDOW)
    }

    fn joinable(&self, op: Op) -> Option<Elementwise> {
        Elementwise::find(self.func, self.contraction, self.tiling, op)
            .filter(|elementwise| !conflict(self.func, &elementwise.accesses, &self.joined))
    }

    fn start(&mut self) -> Option<Start> {
        let (func, output) = (self.func, self.contraction.operands[2]);
        let mut passed = Vec::new();
        for op in self.window(Func::previous_op) {
            if func.results(op) == [output] {
                return (*func.kind(op) == (MemRefOp::Alloc { zeroed: true }).into())
                    .then_some(Start::Zero(op));
            }
            let accesses = accesses(self.func, op)?;
            if !accesses.iter().any(|access| may_alias(self.func, access.memref, output)) {
                passed.extend(accesses);
            } else if fills_with_zeros(func, op, output) {
                return Some(Start::Zero(op));
            } else {
                let elementwise = self.joinable(op).filter(|_| !conflict(self.func, &accesses, &passed))?;
                self.joined.extend_from_slice(&elementwise.accesses);
                return Some(Start::Written(elementwise));
            }
        }
        None
    }

    fn epilogue(&mut self, neighbours: &mut Neighbours) {
        let mut pending = Vec::new();
        for op in self.window(Func::next_op) {
            if matches!(self.func.kind(op), OpKind::MemRef(MemRefOp::Dealloc { .. })) {
                pending.push(op);
            } else if let Some(elementwise) = self.joinable(op) {
                self.joined.extend_from_slice(&elementwise.accesses);
                neighbours.epilogue.push(elementwise);
                neighbours.deallocations.append(&mut pending);
            } else if accesses(self.func, op)
                .is_none_or(|accesses| conflict(self.func, &accesses, &self.joined))
            {
                break;
            }
        }
    }
}

/// Whether `op` does nothing but write zeros to all of `output`.
fn fills_with_zeros(func: &Func, op: Op, output: Value) -> bool {
    let Some(form) = func.structured(op).filter(|_| func.ins_outs(op).1 == [output]) else { return false };
    let body = func.region_block(op, 0);
    let value = match func.def(func.yielded(body)[0]) {
        ValueDef::Argument(block, at) if block == body => func.operand(op, at),
        _ => func.yielded(body)[0],
    };
    func.constant(value) == Some(Scalar::zero(func.ty(output).elem()))
        && form.maps[form.input_count].as_permutation().is_some()
        && func.ops(body).count() == 1
}
