//! Moves the parts of a large function into functions of their own, so that compile time stays linear and
//! equal loop nests share their code.

use cranelift_codegen::ir as clif;
use rustc_hash::{FxHashMap, FxHashSet};
use tensorlift_ir::ops::MemRefOp;
use tensorlift_ir::{Block, Func, Op, OpKind, Result, Value};

use super::{Callee, Lowered, Lowering};
use crate::emit::{Address, Reg};

/// The loop nests of a function or nest with more ops than this are outlined.
const MAX_INLINE_OPS: usize = 1500;
/// A function's top-level block is cut into parts of this many ops. Other blocks may be hot, and are only
/// cut when they are eight times as long.
const PART_OPS: usize = 250;

#[derive(Clone, Copy)]
enum Slot {
    Constant(u128),
    Offset(usize),
}

/// The memory through which values pass between a function and those outlined from it.
#[derive(Default)]
pub(super) struct Frame {
    /// The form of each value, and where each of its registers is.
    values: FxHashMap<Value, (Lowered, Vec<(clif::Type, Slot)>)>,
    pub bytes: usize,
}

/// Registers, with their offsets in a frame.
pub(super) type Stores = Vec<(Reg, usize)>;

/// Some ops of one block, with all that their regions hold.
pub(super) struct Part {
    pub ops: Vec<Op>,
    members: FxHashSet<Op>,
}

impl Part {
    pub(super) fn new(func: &Func, roots: &[Op]) -> Self {
        let nested = roots.iter().flat_map(|&root| func.walk_regions(func.regions(root)));
        let ops: Vec<Op> = roots.iter().copied().chain(nested).collect();
        Self { members: ops.iter().copied().collect(), ops }
    }

    /// The values from outside that it reads, without constants.
    pub(super) fn inputs(&self, func: &Func) -> Vec<Value> {
        let is_outside = |value: Value| match func.producer(value) {
            Some((op, kind)) => !matches!(kind, OpKind::Constant(_)) && !self.members.contains(&op),
            None => {
                let owner = func.defining_block(value).and_then(|block| func.block_owner(block));
                owner.is_none_or(|owner| !self.members.contains(&owner))
            }
        };
        let mut seen = FxHashSet::default();
        let operands = self.ops.iter().flat_map(|&op| func.operands(op)).copied();
        operands.filter(|&value| is_outside(value) && seen.insert(value)).collect()
    }
}

pub(super) fn is_alloca(func: &Func, op: Op) -> bool {
    matches!(func.kind(op), OpKind::MemRef(MemRefOp::Alloca { .. }))
}

impl Lowering<'_, '_> {
    pub(super) fn choose_outlining(&mut self, ops: usize) {
        self.outlines_nests = ops > MAX_INLINE_OPS;
    }

    /// Finds room in the frame for `values`. The stores wait until the frame's size is known.
    pub(super) fn export(&mut self, frame: &mut Frame, values: &[Value]) -> Stores {
        let (mut stores, mut offsets) = (Stores::new(), FxHashMap::default());
        for &value in values {
            let lowered = self.get(value);
            let slots = lowered.regs().into_iter().map(|reg| {
                let ty = self.e.ty(reg);
                let slot = self.e.bits(reg).map(Slot::Constant).unwrap_or_else(|| {
                    Slot::Offset(*offsets.entry(reg).or_insert_with(|| {
                        let offset = frame.bytes.next_multiple_of(ty.bytes() as usize);
                        frame.bytes = offset + ty.bytes() as usize;
                        stores.push((reg, offset));
                        offset
                    }))
                });
                (ty, slot)
            });
            let slots = slots.collect();
            frame.values.insert(value, (lowered, slots));
        }
        stores
    }

    pub(super) fn write_frame(&mut self, stores: Stores, address: Reg) {
        for (reg, offset) in stores {
            self.e.store(reg, Address::from(address).offset(offset));
        }
    }

    /// Returns the register that each offset was loaded into.
    pub(super) fn import(&mut self, frame: &Frame, values: &[Value], address: Reg) -> FxHashMap<usize, Reg> {
        let mut loaded = FxHashMap::default();
        for &value in values {
            let (form, slots) = &frame.values[&value];
            let mut regs = slots.iter().map(|&(ty, slot)| match slot {
                Slot::Constant(bits) => self.e.constant(ty, bits),
                Slot::Offset(offset) => *loaded
                    .entry(offset)
                    .or_insert_with(|| self.e.load(ty, Address::from(address).offset(offset))),
            });
            let lowered = form.with_regs(self.func.ty(value), &mut regs);
            self.values.insert(value, lowered);
        }
        loaded
    }

    pub(super) fn outline_nest(&mut self, op: Op) -> Result<()> {
        let results = self.func.results(op).iter().copied();
        let used: Vec<Value> = results.filter(|&result| !self.func.uses(result).is_empty()).collect();
        self.call_outlined(&[op], 1, &used, "loop nest", |callee, _, part| {
            callee.choose_outlining(part.ops.len() / 4);
            callee.op(op)
        })
    }

    /// Lowers `ops`, which are those of `block`, in several functions if they are many.
    pub(super) fn split_long_block(&mut self, block: Block, ops: &[Op]) -> Result<bool> {
        let func = self.func;
        if ops.len() <= PART_OPS * if block == func.entry() { 2 } else { 8 } {
            return Ok(false);
        }
        let members: FxHashSet<Op> = ops.iter().copied().collect();
        let mut wanted = func.yielded(block).to_vec();
        wanted.retain(|&value| func.defining_op(value).is_some_and(|op| members.contains(&op)));
        wanted.extend(ops.iter().filter(|&&op| is_alloca(func, op)).map(|&op| func.result(op)));
        let outlines_nests = self.outlines_nests;
        self.call_outlined(ops, PART_OPS, &wanted, "part of a long block", |callee, ops, _| {
            (callee.outlines_nests, callee.partial_block) = (outlines_nests, Some(block));
            callee.ops(ops)
        })?;
        Ok(true)
    }

    /// Makes a function of each `length` of `ops` with `lower`, calls them in turn, and defines `wanted`.
    fn call_outlined(
        &mut self,
        ops: &[Op],
        length: usize,
        wanted: &[Value],
        title: &str,
        lower: impl Fn(&mut Lowering, &[Op], &Part) -> Result<()>,
    ) -> Result<()> {
        let (func, mut frame) = (self.func, Frame::default());
        let stores = self.export(&mut frame, &Part::new(func, ops).inputs(func));
        let mut calls = Vec::new();
        for ops in ops.chunks(length) {
            let (part, first_site) = (Part::new(func, ops), self.unit.faults.next_site());
            let escapes = |op: Op, result: Value| {
                is_alloca(func, op) || func.uses(result).iter().any(|user| !part.members.contains(&user.op))
            };
            let outputs = ops
                .iter()
                .flat_map(|&op| func.results(op).iter().filter(move |&&result| escapes(op, result)));
            let outputs: Vec<Value> = outputs.copied().collect();
            let position = self.unit.add_function(func, title.into(), first_site, |callee, [address]| {
                callee.import(&frame, &part.inputs(func), address);
                lower(callee, ops, &part)?;
                let stores = callee.export(&mut frame, &outputs);
                callee.write_frame(stores, address);
                Ok(())
            })?;
            calls.push((position, first_site));
        }
        self.with_scratch(ops[0], frame.bytes, |this, address| {
            this.write_frame(stores, address);
            for (position, first_site) in calls {
                this.call_function(Callee::Outlined(position), &[address], first_site);
            }
            this.import(&frame, wanted, address);
        });
        Ok(())
    }
}
