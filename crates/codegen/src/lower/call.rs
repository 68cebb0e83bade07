//! Functions, calls and profiling.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode};
use tensorlift_ir::limits::MAX_CALL_DEPTH;
use tensorlift_ir::ops::{ControlOp, External, Intrinsic};
use tensorlift_ir::{Error, Op, OpKind, Result, Value};
use tensorlift_runtime::Context;

use super::limits::admit;
use super::{Callee, Lowered, Lowering, Message, word_count};
use crate::emit::{Address, Reg};

impl Lowering<'_, '_> {
    pub(super) fn function_body(&mut self, arguments: Reg, results: Reg) -> Result<()> {
        let (func, ops) = (self.func, self.func.walk());
        admit(func, &ops)?;
        self.choose_outlining(ops.len());
        self.load_words(func.params(), arguments);
        let returned = self.block(func.entry())?;
        self.store_all(func.yielded(func.entry()), &returned, results);
        Ok(())
    }

    fn store_all(&mut self, values: &[Value], lowered: &[Lowered], words: Reg) {
        let mut address = Address::from(words);
        for (&value, lowered) in values.iter().zip(lowered) {
            self.store_words(lowered, address);
            address = address.offset(8 * word_count(self.func.ty(value)));
        }
    }

    /// Writes the operands of `op` as the words of a call, and lets `call` turn them into those of the results.
    pub(super) fn through_words(&mut self, op: Op, call: impl FnOnce(&mut Self, Reg, Reg)) {
        let (operands, results) = (self.func.operands(op), self.func.results(op));
        let [taken, given] = [operands, results]
            .map(|list| list.iter().map(|&value| word_count(self.func.ty(value))).sum::<usize>());
        let lowered: Vec<Lowered> = operands.iter().map(|&value| self.get(value)).collect();
        self.with_scratch(op, 8 * (taken + given), |this, words| {
            this.store_all(operands, &lowered, words);
            let result_words = this.e.with_literal(Opcode::Iadd, words, 8 * taken as i64);
            call(this, words, result_words);
            this.load_words(results, result_words);
        });
    }

    pub(super) fn call(&mut self, op: Op, name: &str) -> Result<()> {
        let Some(number) = self.unit.funcs.number(name) else {
            let [operands, results] =
                [self.func.operands(op), self.func.results(op)].map(|list| self.func.types(list));
            let external = External::named(name).filter(|external| external.accepts(&operands, &results));
            let unknown = || Error::new(self.func.op_loc(op), format!("unknown external function @{name}"));
            self.call_external(op, external.ok_or_else(unknown)?);
            return Ok(());
        };
        let counter = self.context_field(offset_of!(Context, depth));
        let depth = self.e.load_word(counter);
        let has_room = self.e.ins().icmp_imm_u(IntCC::UnsignedLessThan, depth, MAX_CALL_DEPTH as i64);
        let message = format!("the call depth is above the limit of {MAX_CALL_DEPTH}");
        self.require(has_room, op, Message::Text(message), &[]);
        let deeper = self.e.with_literal(Opcode::Iadd, depth, 1);
        self.e.store(deeper, counter);
        self.through_words(op, |this, arguments, results| {
            this.call_function(Callee::Named(number), &[arguments, results], 0)
        });
        self.e.store(depth, counter);
        Ok(())
    }

    /// Calls a generated function whose fault sites count from `first_site`.
    pub(super) fn call_function(&mut self, callee: Callee, arguments: &[Reg], first_site: usize) {
        let callee = self.refer_to(callee, arguments.len(), true);
        let call = self.e.ins().call(callee, &[&[self.context], arguments].concat());
        self.propagate(self.e.result(call), first_site);
    }

    /// Starts the timer if the code is profiled and `op` is a section, and returns the section's number.
    pub(super) fn start_section(&mut self, op: Op) -> Option<usize> {
        let sections = self.unit.sections.as_mut().filter(|_| self.unit.named_functions.is_empty())?;
        let is_work = matches!(
            self.func.kind(op),
            OpKind::Scf(_) | OpKind::Intrinsic(Intrinsic::Routine(_)) | OpKind::Control(ControlOp::Call(_))
        );
        (is_work && self.func.parent(op).is_none()).then(|| {
            self.e.call_host(Context::start_section as *const (), &[self.context]);
            sections.push(self.func.op_loc(op));
            sections.len() - 1
        })
    }

    pub(super) fn end_section(&mut self, section: Option<usize>) {
        if let Some(section) = section {
            let section = self.e.index(section as i64);
            self.e.call_host(Context::end_section as *const (), &[self.context, section]);
        }
    }
}
