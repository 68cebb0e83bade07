//! Allocation, globals, and access to elements.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Opcode};
use rustc_hash::FxHashSet;
use tensorlift_ir::ops::MemRefOp;
use tensorlift_ir::{Error, Op, Result, Strided, Type, Value};
use tensorlift_runtime::{Context, Guard};

use super::outline::is_alloca;
use super::{Lowering, MemRef, Message};
use crate::emit::{Address, INVARIANT, Reg, Regs};
use crate::vector::scalar_type;

const _: () =
    assert!(tensorlift_runtime::MAX_ALLOCATION_BYTES as u64 == tensorlift_ir::limits::MAX_ALLOCATION_BYTES);

/// How much of one function's frame buffers may take. Further ones go to the heap.
const MAX_STACK_BUFFER_BYTES: usize = 160 << 10;
const CACHE_LINE: usize = 64;
/// Up to this many bytes are zeroed without a call.
const MAX_INLINE_ZEROING: usize = 256;

#[derive(Default)]
pub(super) struct StackBuffers {
    bytes: usize,
    allocas: FxHashSet<Op>,
}

impl StackBuffers {
    fn reserve(&mut self, bytes: usize) -> bool {
        let fits = bytes <= MAX_STACK_BUFFER_BYTES - self.bytes;
        self.bytes += if fits { bytes } else { 0 };
        fits
    }
}

/// # Safety
///
/// The bytes must be writable.
unsafe extern "C" fn zero(start: *mut u8, bytes: usize) {
    // SAFETY: the caller vouches for them.
    unsafe { start.write_bytes(0, bytes) }
}

impl Lowering<'_, '_> {
    pub(super) fn memref_op(&mut self, op: Op, kind: &MemRefOp) -> Result<()> {
        let operands = self.func.operands(op);
        let is_row_major =
            |ty: &Type| ty.explicit_layout().is_none_or(|layout| *layout == Strided::row_major(ty.shape()));
        match *kind {
            MemRefOp::Alloc { .. } | MemRefOp::Alloca { .. } | MemRefOp::GetGlobal(_)
                if !is_row_major(self.func.ty(self.func.result(op))) =>
            {
                return Err(Error::new(self.func.op_loc(op), "only row-major memrefs can be allocated"));
            }
            MemRefOp::Alloc { zeroed } | MemRefOp::Alloca { zeroed } => self.allocate(op, zeroed),
            MemRefOp::Dealloc { proven: true } => {
                let base = self.memref(operands[0]).base;
                self.release(base);
            }
            MemRefOp::Dealloc { proven: false } => {}
            MemRefOp::GetGlobal(ref name) => self.get_global(op, name)?,
            MemRefOp::Load => {
                let address = self.element_address(operands[0], &operands[1..]);
                let loaded = self.e.load(scalar_type(self.func.ty(operands[0]).elem()), address);
                self.define(op, loaded);
            }
            MemRefOp::Store => {
                let (value, address) =
                    (self.scalar(operands[0]), self.element_address(operands[1], &operands[2..]));
                self.e.store(value, address);
            }
            MemRefOp::Prefetch { .. } => {
                let address = self.element_address(operands[0], &operands[1..]);
                self.e.prefetch(address);
            }
            _ => self.view_op(op, kind)?,
        }
        Ok(())
    }

    fn element_address(&mut self, memref: Value, indices: &[Value]) -> Address {
        let indices = self.scalars(indices);
        self.address(memref, &indices)
    }

    /// The address of an element. Missing indices are 0.
    pub fn address(&mut self, memref: Value, indices: &[Reg]) -> Address {
        let (size, memref) = (self.func.ty(memref).elem().bytes(), self.memref(memref));
        let steps =
            indices.iter().zip(&memref.strides).map(|(&index, &stride)| self.e.multiply(index, stride));
        let positions: Regs = steps.chain([memref.offset]).collect();
        self.e.address(memref.base, &positions, size)
    }

    fn get_global(&mut self, op: Op, name: &str) -> Result<()> {
        let (ty, loc) = (self.func.ty(self.func.result(op)), self.func.op_loc(op));
        let number = self
            .unit
            .globals
            .number(name)
            .ok_or_else(|| Error::new(loc, format!("there is no global @{name}")))?;
        let table = self.e.ins().load(I64, INVARIANT, self.context, offset_of!(Context, globals) as i32);
        let base = self.e.ins().load(I64, INVARIANT, table, 8 * number as i32);
        let length = self.e.index(ty.element_count().unwrap_or(0));
        let sizes = ty.shape().iter().map(|size| self.e.index(size.unwrap_or(0))).collect();
        let memref = MemRef::row_major(&mut self.e, base, length, sizes);
        self.define(op, memref);
        Ok(())
    }

    fn allocate(&mut self, op: Op, zeroed: bool) {
        let ty = self.func.ty(self.func.result(op));
        let [sizes] = self.func.mixed(op, [ty.shape()]);
        let sizes = self.mixed(&sizes);
        let one = self.e.index(1);
        let count = sizes.iter().fold(one, |count, &size| self.saturating_product(count, size));
        let element_size = ty.elem().bytes();
        let is_local = is_alloca(self.func, op) && self.func.block_of(op) != self.partial_block;
        let bytes = self.e.literal(count).and_then(|length| (length as usize).checked_mul(element_size));
        let base = match bytes {
            Some(bytes) if is_local && Guard::current().is_none() && self.stack_buffers.reserve(bytes) => {
                self.stack_buffers.allocas.insert(op);
                self.stack_buffer(bytes, zeroed)
            }
            _ => self.heap_buffer(op, count, element_size, zeroed),
        };
        let memref = MemRef::row_major(&mut self.e, base, count, sizes);
        self.define(op, memref);
    }

    /// The unsigned product, or all ones if it overflows.
    pub(super) fn saturating_product(&mut self, left: Reg, right: Reg) -> Reg {
        match (self.e.literal(left), self.e.literal(right)) {
            (Some(left), Some(right)) => self.e.index((left as u64).saturating_mul(right as u64) as i64),
            (Some(0 | 1), _) | (_, Some(0 | 1)) => self.e.multiply(left, right),
            _ => {
                let (product, high) = (self.e.multiply(left, right), self.e.ins().umulhi(left, right));
                let overflows = self.e.ins().icmp_imm_u(IntCC::NotEqual, high, 0);
                let most = self.e.index(-1);
                self.e.ins().select(overflows, most, product)
            }
        }
    }

    fn stack_buffer(&mut self, bytes: usize, zeroed: bool) -> Reg {
        let padded = bytes.next_multiple_of(16);
        let base = if bytes <= MAX_INLINE_ZEROING {
            self.e.stack_bytes(padded)
        } else {
            let slot = self.e.stack_bytes(padded + CACHE_LINE);
            let above = self.e.with_literal(Opcode::Iadd, slot, CACHE_LINE as i64 - 1);
            self.e.with_literal(Opcode::Band, above, -(CACHE_LINE as i64))
        };
        if zeroed && bytes <= MAX_INLINE_ZEROING {
            let zeros = self.e.constant_vector(tensorlift_ir::Elem::I8, padded, |_| 0);
            self.e.store_vector(&zeros, base.into());
        } else if zeroed {
            let bytes = self.e.index(bytes as i64);
            self.e.call_host(zero as *const (), &[base, bytes]);
        }
        base
    }

    fn heap_buffer(&mut self, op: Op, length: Reg, element_size: usize, zeroed: bool) -> Reg {
        let [size, zeroed] = [element_size as i64, zeroed.into()].map(|word| self.e.index(word));
        let base = self.e.call_host(Context::allocate as *const (), &[self.context, length, size, zeroed]);
        self.require(base, op, Message::Allocation { element_size }, &[length]);
        base
    }

    fn release(&mut self, base: Reg) {
        self.e.call_host(Context::release as *const (), &[self.context, base]);
    }

    /// Frees what the `alloca`s among `ops` took from the heap.
    pub(super) fn release_allocas(&mut self, ops: &[Op]) {
        for &op in ops {
            if is_alloca(self.func, op) && !self.stack_buffers.allocas.contains(&op) {
                let base = self.memref(self.func.result(op)).base;
                self.release(base);
            }
        }
    }

    /// Lends `body` the address of `bytes` uninitialised bytes.
    pub(super) fn with_scratch(&mut self, op: Op, bytes: usize, body: impl FnOnce(&mut Self, Reg)) {
        if self.stack_buffers.reserve(bytes) {
            let address = self.e.stack_bytes(bytes);
            return body(self, address);
        }
        let length = self.e.index(bytes as i64);
        let address = self.heap_buffer(op, length, 1, false);
        body(self, address);
        self.release(address);
    }
}
