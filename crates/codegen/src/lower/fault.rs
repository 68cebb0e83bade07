//! Checks, and the way of a failed one back to the caller.
//!
//! A failed check leaves its numbers in the context and returns a status that names its site. Statuses
//! count from the function's first site, so that equal loop nests still share their code, and each
//! caller shifts the status to its own count.

use std::mem::{MaybeUninit, offset_of};

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use tensorlift_ir::ops::Intrinsic;
use tensorlift_ir::{Error, Loc, Op, Result};
use tensorlift_runtime::{AllocationError, Context, MAX_FAULT_NUMBERS, Status};

use super::Lowering;
use crate::emit::{Address, Reg};

/// The status of a function's first site. It keeps that of every other site, even an earlier one, from 0.
const FIRST_STATUS: i64 = 1 << 30;

pub(super) enum Message {
    /// The numbers take the places of `{}`.
    Text(String),
    /// The one number is the count of elements.
    Allocation { element_size: usize },
}

struct Site {
    loc: Loc,
    message: Message,
    numbers: usize,
}

#[derive(Default)]
pub struct Faults(Vec<Site>);

impl Faults {
    pub(super) fn next_site(&self) -> usize {
        self.0.len()
    }

    /// # Safety
    ///
    /// `status` and `numbers` must be what a failed call of the entry function left.
    #[cold]
    pub unsafe fn error(&self, status: Status, numbers: &[MaybeUninit<i64>]) -> Error {
        let site = &self.0[status as usize - FIRST_STATUS as usize];
        // SAFETY: the site stored this many numbers before it returned.
        let numbers = unsafe { numbers[..site.numbers].assume_init_ref() };
        let message = match site.message {
            Message::Text(ref text) => {
                numbers.iter().fold(text.clone(), |text, number| text.replacen("{}", &number.to_string(), 1))
            }
            Message::Allocation { element_size } => {
                AllocationError { length: numbers[0] as usize, element_size }.to_string()
            }
        };
        Error::new(site.loc, message)
    }
}

impl Lowering<'_, '_> {
    pub(super) fn check(&mut self, op: Op, check: &Intrinsic) -> Result<()> {
        let operands = self.scalars(self.func.operands(op));
        let (condition, numbers) = match check {
            Intrinsic::CheckIndex { .. } => {
                (self.e.ins().icmp(IntCC::UnsignedLessThan, operands[0], operands[1]), &operands[..])
            }
            Intrinsic::CheckEqual(_) => {
                (self.e.ins().icmp(IntCC::Equal, operands[0], operands[1]), &operands[..])
            }
            _ => (operands[0], &operands[1..]),
        };
        if numbers.len() > MAX_FAULT_NUMBERS {
            let message =
                format!("a check reports at most {MAX_FAULT_NUMBERS} numbers, not {}", numbers.len());
            return Err(Error::new(self.func.op_loc(op), message));
        }
        let message = check.message().ok_or_else(|| self.unsupported(op))?;
        self.require(condition, op, Message::Text(message), numbers);
        if let &[result] = self.func.results(op) {
            self.set(result, operands[0]);
        }
        Ok(())
    }

    /// Faults unless `condition` is nonzero.
    pub(super) fn require(&mut self, condition: Reg, op: Op, message: Message, numbers: &[Reg]) {
        let status = FIRST_STATUS + (self.unit.faults.next_site() - self.first_site) as i64;
        self.unit.faults.0.push(Site { loc: self.func.op_loc(op), message, numbers: numbers.len() });
        self.return_unless(condition, |this| {
            let slots = this.context_field(offset_of!(Context, fault_numbers));
            for (position, &number) in numbers.iter().enumerate() {
                this.e.store(number, slots.offset(8 * position));
            }
            this.e.index(status)
        });
    }

    /// Passes on the fault of a function whose sites count from `first_site`.
    pub(super) fn propagate(&mut self, status: Reg, first_site: usize) {
        let succeeded = self.e.ins().icmp_imm_u(IntCC::Equal, status, 0);
        self.return_unless(succeeded, |this| {
            let shift = this.e.index(first_site as i64 - this.first_site as i64);
            this.e.add(status, shift)
        });
    }

    fn return_unless(&mut self, condition: Reg, status: impl FnOnce(&mut Self) -> Reg) {
        let (passed, failed) = (self.e.block(), self.e.cold_block());
        self.e.branch(condition, (passed, &[]), (failed, &[]));
        self.e.open_scope(None);
        self.e.continue_in(failed, &[]);
        let status = status(self);
        self.e.leave(status);
        self.e.close_scope();
        self.e.continue_in(passed, &[]);
    }

    pub(super) fn context_field(&self, offset: usize) -> Address {
        Address::from(self.context).offset(offset)
    }
}
