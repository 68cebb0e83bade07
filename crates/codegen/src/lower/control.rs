//! Loops and conditionals.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif};
use tensorlift_ir::{Op, Result, Value};

use super::{Lowered, Lowering};
use crate::emit::{Reg, Regs};
use crate::vector::scalar_type;

impl Lowering<'_, '_> {
    /// Gives masks the one lane width that all the branches into a block agree on.
    fn canonical(&mut self, mut values: Vec<Lowered>) -> Vec<Lowered> {
        for value in &mut values {
            if let Lowered::Vector(vector) = value {
                *vector = self.e.canonical(vector);
            }
        }
        values
    }

    fn carried(&mut self, values: &[Value]) -> Vec<Lowered> {
        let values = values.iter().map(|&value| self.get(value)).collect();
        self.canonical(values)
    }

    fn region(&mut self, op: Op, index: usize) -> Result<Vec<Lowered>> {
        let yielded = self.block(self.func.region_block(op, index))?;
        Ok(self.canonical(yielded))
    }

    /// Goes on in `block`, whose parameters become `values`, in the form of `like`.
    fn receive(&mut self, block: clif::Block, values: &[Value], like: &[Lowered]) {
        let mut parameters = self.e.continue_in(block, &self.e.types(&flatten(like))).into_iter();
        for (&value, like) in values.iter().zip(like) {
            self.set(value, like.with_regs(self.func.ty(value), &mut parameters));
        }
    }

    pub(super) fn if_else(&mut self, op: Op) -> Result<()> {
        let condition = self.scalar(self.func.operand(op, 0));
        let [then, otherwise, after] = [(); 3].map(|()| self.e.block());
        self.e.branch(condition, (then, &[]), (otherwise, &[]));
        let mut yielded = Vec::new();
        for (index, arm) in [then, otherwise].into_iter().enumerate() {
            self.e.open_scope(None);
            self.e.continue_in(arm, &[]);
            yielded = self.region(op, index)?;
            self.e.jump((after, &flatten(&yielded)));
            self.e.close_scope();
        }
        self.receive(after, self.func.results(op), &yielded);
        Ok(())
    }

    pub(super) fn while_loop(&mut self, op: Op) -> Result<()> {
        let func = self.func;
        let initial = self.carried(func.operands(op));
        let [test, body, after] = [(); 3].map(|()| self.e.block());
        let entry = self.e.jump((test, &flatten(&initial)));
        self.e.open_scope(Some(entry));
        self.receive(test, func.arguments(func.region_block(op, 0)), &initial);
        let tested = self.region(op, 0)?;
        let (condition, forwarded) = (tested[0].regs()[0], &tested[1..]);
        self.e.branch(condition, (body, &[]), (after, &flatten(forwarded)));
        self.e.continue_in(body, &[]);
        for (&argument, value) in func.arguments(func.region_block(op, 1)).iter().zip(forwarded) {
            self.set(argument, value.clone());
        }
        let next = self.region(op, 1)?;
        self.e.jump((test, &flatten(&next)));
        self.e.close_scope();
        self.receive(after, func.results(op), forwarded);
        Ok(())
    }

    pub(super) fn for_loop(&mut self, op: Op) -> Result<()> {
        let (func, operands) = (self.func, self.func.operands(op));
        let bounds = [0, 1, 2].map(|position| {
            let bound = self.scalar(operands[position]);
            self.e.resize_int(bound, I64, true)
        });
        let initial = self.carried(&operands[3..]);
        let (&position, carried) =
            func.arguments(func.region_block(op, 0)).split_first().expect("a loop has a position");
        let define = |this: &mut Self, values: &[Value], regs: &[Reg]| {
            let mut regs = regs.iter().copied();
            for (&value, like) in values.iter().zip(&initial) {
                this.set(value, like.with_regs(func.ty(value), &mut regs));
            }
        };
        let last = self.counted_loop(bounds, &flatten(&initial), |this, counter, regs| {
            let counter = this.e.resize_int(counter, scalar_type(func.ty(position).elem()), true);
            this.set(position, counter);
            define(this, carried, regs);
            Ok(flatten(&this.region(op, 0)?))
        })?;
        define(self, func.results(op), &last);
        Ok(())
    }

    /// A loop with its test at the bottom. The body gets the counter and the carried registers.
    pub fn counted_loop(
        &mut self,
        [lower, upper, step]: [Reg; 3],
        initial: &[Reg],
        body: impl FnOnce(&mut Self, Reg, &[Reg]) -> Result<Regs>,
    ) -> Result<Regs> {
        // The counter may wrap in its last step, so it is never compared with the upper bound by sign.
        let end = match self.e.literal(step) {
            Some(1) => Some(upper),
            Some(2..) => {
                let trips = self.positive_trip_count([lower, upper, step]);
                let distance = self.e.multiply(trips, step);
                Some(self.e.add(lower, distance))
            }
            _ => None,
        };
        let (top, after) = (self.e.block(), self.e.block());
        let with_counter =
            |counter: Reg, carried: &[Reg]| -> Regs { [counter].iter().chain(carried).copied().collect() };
        let first = with_counter(lower, initial);
        let entry = match self.e.literal(lower).zip(self.e.literal(upper)) {
            Some((lower, upper)) if lower < upper => self.e.jump((top, &first)),
            _ => {
                let runs = self.e.ins().icmp(IntCC::SignedLessThan, lower, upper);
                self.e.branch(runs, (top, &first), (after, initial))
            }
        };
        self.e.open_scope(Some(entry));
        let parameters = self.e.continue_in(top, &self.e.types(&first));
        self.e.counters.insert(parameters[0], [lower, upper, step]);
        let carried = body(self, parameters[0], &parameters[1..])?;
        let next = self.e.advance(parameters[0], step);
        let goes_on = if let Some(end) = end {
            self.e.ins().icmp(IntCC::NotEqual, next, end)
        } else {
            let overshoot = self.e.ins().isub(next, upper);
            self.e.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, overshoot, step)
        };
        self.e.branch(goes_on, (top, &with_counter(next, &carried)), (after, &carried));
        self.e.close_scope();
        Ok(self.e.continue_in(after, &self.e.types(initial)))
    }

    /// The number of iterations of a loop that has some.
    fn positive_trip_count(&mut self, [lower, upper, step]: [Reg; 3]) -> Reg {
        let (distance, one) = (self.e.subtract(upper, lower), self.e.index(1));
        if self.e.literal(step) == Some(1) {
            return distance;
        }
        let last = self.e.subtract(distance, one);
        let steps = self.e.unsigned_quotient(last, step);
        self.e.add(steps, one)
    }

    pub(super) fn trip_count(&mut self, bounds @ [lower, upper, _]: [Reg; 3]) -> Reg {
        let (trips, zero) = (self.positive_trip_count(bounds), self.e.index(0));
        if let Some((lower, upper)) = self.e.literal(lower).zip(self.e.literal(upper)) {
            return if lower < upper { trips } else { zero };
        }
        let runs = self.e.ins().icmp(IntCC::SignedLessThan, lower, upper);
        self.e.ins().select(runs, trips, zero)
    }
}

fn flatten(values: &[Lowered]) -> Regs {
    values.iter().flat_map(Lowered::regs).collect()
}
