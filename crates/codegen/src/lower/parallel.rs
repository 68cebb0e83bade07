//! `scf.parallel`, whose body becomes a function over a range of iterations for the thread pool.

use std::collections::BTreeSet;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, Opcode};
use rustc_hash::{FxHashMap, FxHashSet};
use tensorlift_ir::ops::{ControlOp, Intrinsic, MemRefOp, ScfOp, VectorOp};
use tensorlift_ir::{Op, OpKind, Result, Value};
use tensorlift_runtime::{Context, Guard};

use super::outline::{Frame, Part};
use super::{Callee, Lowered, Lowering, Message};
use crate::emit::Reg;

/// A buffer of this size and its inputs no longer stay in the last cache, so its stores may as well bypass it.
const MIN_STREAMING_BYTES: i64 = 10 << 20;

/// What must hold for the streaming copy of a body to be sound, and to pay.
#[derive(Default)]
struct Streaming {
    /// Registers of the caller, each with a power of two that divides it.
    alignments: BTreeSet<(Reg, i64)>,
    /// The buffers that are written, each with the least length of its allocation.
    lengths: Vec<(Value, i64)>,
}

/// The places in its frame that a loop's body still loads from, now that its dead code is gone.
fn offsets_read(body: &clif::Function) -> FxHashSet<usize> {
    let frame = body.dfg.block_params(body.layout.entry_block().expect("it has a body"))[1];
    let instructions = body.layout.blocks().flat_map(|block| body.layout.block_insts(block));
    let offset = |inst| match body.dfg.insts[inst] {
        InstructionData::Load { arg, offset, .. } if arg == frame => Some(i32::from(offset) as usize),
        _ => None,
    };
    instructions.filter_map(offset).collect()
}

impl Lowering<'_, '_> {
    pub(super) fn parallel_loop(&mut self, op: Op) -> Result<()> {
        let (func, part) = (self.func, Part::new(self.func, &[op]));
        let (count, zero) = (self.iteration_space(op).1, self.e.index(0));
        // Only the calling thread has the print sink and the count of calls.
        let is_serial = part.ops.iter().any(|&op| {
            use VectorOp::{Print, PrintString};
            matches!(
                func.kind(op),
                OpKind::Control(ControlOp::Call(_)) | OpKind::Vector(Print(_) | PrintString(_))
            )
        });
        self.require_countable(op);
        if is_serial || self.e.literal(count).is_some_and(|count| (0..=1).contains(&count)) {
            return self.iterations(op, [zero, count], |_| {});
        }
        let (inputs, mut frame, first_site) =
            (part.inputs(func), Frame::default(), self.unit.faults.next_site());
        let mut stores = self.export(&mut frame, &inputs);
        let (title, mut streaming) = ("parallel loop".into(), Streaming::default());
        let position = self.unit.add_function(func, title, first_site, |callee, [address, begin, end]| {
            callee.choose_outlining(part.ops.len() / 4);
            let mut loaded = FxHashMap::default();
            callee.iterations(op, [begin, end], |callee| loaded = callee.import(&frame, &inputs, address))?;
            let originals = stores.iter().map(|(original, offset)| (loaded[offset], *original)).collect();
            streaming = callee.plan_streaming(&part, &inputs, &originals);
            Ok(())
        })?;
        let read = offsets_read(&self.unit.functions[position].clif);
        stores.retain(|(_, offset)| read.contains(offset));
        self.with_scratch(op, frame.bytes, |this, address| {
            this.write_frame(stores, address);
            let status = this.run_body(op, position, &streaming, address);
            this.propagate(status, first_site);
        });
        Ok(())
    }

    /// Calls the function at `position` on all iterations, and returns its status. A small call, whose loop
    /// has one, does without the runtime.
    fn run_body(&mut self, op: Op, position: usize, streaming: &Streaming, captures: Reg) -> Reg {
        let on_threads = |this: &mut Self| {
            let (count, body) = (this.iteration_space(op).1, this.choose_body(position, streaming));
            this.e.call_host(Context::run_parallel as *const (), &[this.context, body, captures, count])
        };
        let count = self.plain_count(op).map(|count| self.scalar(count));
        let Some(count) = count.filter(|&count| self.e.literal(count).is_none()) else {
            return on_threads(self);
        };
        let (alone, shared, after) = (self.e.block(), self.e.cold_block(), self.e.block());
        let is_alone = self.e.ins().icmp_imm_u(IntCC::Equal, count, 1);
        self.e.branch(is_alone, (alone, &[]), (shared, &[]));
        for arm in [alone, shared] {
            self.e.open_scope(None);
            self.e.continue_in(arm, &[]);
            let status = if arm == shared {
                on_threads(self)
            } else {
                let (body, zero) = (self.refer_to(Callee::Outlined(position), 3, true), self.e.index(0));
                let call = self.e.ins().call(body, &[self.context, captures, zero, count]);
                self.e.result(call)
            };
            self.e.jump((after, &[status]));
            self.e.close_scope();
        }
        self.e.continue_in(after, &[I64])[0]
    }

    /// The upper bound of a single loop from 0 in steps of 1.
    fn plain_count(&self, op: Op) -> Option<Value> {
        let &[lower, upper, step] = self.func.operands(op) else { return None };
        ([lower, step].map(|bound| self.func.constant_int(bound)) == [Some(0), Some(1)]).then_some(upper)
    }

    /// Marks the stores into captured buffers that may be large, and that the loop never reads.
    /// `originals` has the caller's register for each captured one.
    fn plan_streaming(
        &mut self,
        part: &Part,
        inputs: &[Value],
        originals: &FxHashMap<Reg, Reg>,
    ) -> Streaming {
        let func = self.func;
        let reads = part.ops.iter().filter(|&&op| {
            use OpKind::{Intrinsic as Call, MemRef, Vector};
            matches!(
                func.kind(op),
                MemRef(MemRefOp::Load) | Vector(VectorOp::Load) | Call(Intrinsic::Routine(_))
            )
        });
        let base = |value| {
            if let Lowered::MemRef(memref) = self.values.get(value)? { Some(memref.base) } else { None }
        };
        let mut passed_over: FxHashSet<Reg> =
            reads.flat_map(|&op| func.operands(op)).filter_map(base).collect();
        let mut streaming = Streaming::default();
        let least_bytes = if Guard::current().is_some() { 0 } else { MIN_STREAMING_BYTES };
        for &input in inputs.iter().filter(|&&input| func.ty(input).is_memref()) {
            let (memref, least) = (self.memref(input), least_bytes / func.ty(input).elem().bytes() as i64);
            if self.e.literal(memref.length).is_none_or(|length| length >= least)
                && passed_over.insert(memref.base)
                && let Some(conditions) =
                    self.e.mark_streaming_stores(memref.base, &|reg| originals.contains_key(&reg))
            {
                streaming
                    .alignments
                    .extend(conditions.into_iter().map(|(reg, alignment)| (originals[&reg], alignment)));
                streaming.lengths.push((input, least));
            }
        }
        streaming
    }

    /// The address of the function at `position`, or of its streaming copy where that is right.
    fn choose_body(&mut self, position: usize, streaming: &Streaming) -> Reg {
        let address = |this: &mut Self, callee| {
            let function = this.refer_to(callee, 3, false);
            this.e.ins().func_addr(I64, function)
        };
        let plain = address(self, Callee::Outlined(position));
        if streaming.lengths.is_empty() {
            return plain;
        }
        let mut objections = self.e.index(0);
        for &(reg, alignment) in &streaming.alignments {
            let excess = self.e.with_literal(Opcode::Band, reg, alignment - 1);
            objections = self.e.ins().bor(objections, excess);
        }
        for &(memref, least) in &streaming.lengths {
            let length = self.memref(memref).length;
            let surplus = self.e.with_literal(Opcode::Isub, length, least);
            let too_short = self.e.ins().ushr_imm_u(surplus, 63);
            objections = self.e.ins().bor(objections, too_short);
        }
        let streams = address(self, Callee::Streaming(position));
        self.e.ins().select(objections, plain, streams)
    }

    /// The lower bound, step and trip count of each dimension of a parallel loop, and the product of the counts.
    fn iteration_space(&mut self, op: Op) -> (Vec<[Reg; 3]>, Reg) {
        let bounds = self.scalars(self.func.operands(op));
        let rank = bounds.len() / 3;
        let dimension = |at: usize| {
            let [lower, upper, step] = [0, 1, 2].map(|list| bounds[list * rank + at]);
            [lower, step, self.trip_count([lower, upper, step])]
        };
        let dimensions: Vec<[Reg; 3]> = (0..rank).map(dimension).collect();
        let one = self.e.index(1);
        let count = dimensions.iter().fold(one, |count, &[.., trips]| self.saturating_product(count, trips));
        (dimensions, count)
    }

    fn require_countable(&mut self, op: Op) {
        let count = self.iteration_space(op).1;
        if self.plain_count(op).is_none() && self.e.literal(count).is_none_or(i64::is_negative) {
            let fits = self.e.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, count, 0);
            self.require(fits, op, Message::Text("the number of iterations overflows".into()), &[]);
        }
    }

    /// Runs the iterations `begin..end` of a parallel loop, which are numbered in row-major order, after
    /// `define_inputs`.
    fn iterations(
        &mut self,
        op: Op,
        [begin, end]: [Reg; 2],
        mut define_inputs: impl FnMut(&mut Self),
    ) -> Result<()> {
        let (block, one) = (self.func.region_block(op, 0), self.e.index(1));
        // Hoisting out of long iterations saves little, and what it hoists is only spilled.
        let is_long = |inner: Op| {
            matches!(
                self.func.kind(inner),
                OpKind::Scf(ScfOp::For) | OpKind::Intrinsic(Intrinsic::Routine(_))
            )
        };
        let hoists = !self.func.walk_regions(self.func.regions(op)).into_iter().any(is_long);
        if hoists {
            define_inputs(self);
        }
        self.counted_loop([begin, end, one], &[], |this, mut rest, _| {
            if !hoists {
                this.e.stop_hoisting();
                define_inputs(this);
            }
            let dimensions = this.iteration_space(op).0;
            for (at, &[lower, step, trips]) in dimensions.iter().enumerate().rev() {
                let outer = if at == 0 { this.e.index(0) } else { this.e.unsigned_quotient(rest, trips) };
                let whole = this.e.multiply(outer, trips);
                let trip = this.e.subtract(rest, whole);
                let distance = this.e.multiply(trip, step);
                let position = this.e.add(lower, distance);
                this.set(this.func.arguments(block)[at], position);
                rest = outer;
            }
            this.block(block).map(|_| Default::default())
        })?;
        Ok(())
    }
}
