//! The greedy driver: applies patterns and erases dead ops until nothing changes.

use cranelift_entity::{EntityRef, SecondaryMap};
use tensorlift_ir::{Builder, Error, Func, Op, Result};

use super::{Listener, PatternSet, Rewriter};
use crate::PassContext;

/// Patterns that undo each other would never stop. No sound set comes near this.
const REWRITES_PER_OP: usize = 1 << 10;
const SPARE_REWRITES: usize = 1 << 18;

#[derive(Default)]
struct Worklist {
    stack: Vec<Op>,
    queued: SecondaryMap<Op, bool>,
}

impl Worklist {
    /// Queues `ops` so that the first of them is taken first.
    fn extend(&mut self, ops: impl DoubleEndedIterator<Item = Op>) {
        for op in ops.rev() {
            if !std::mem::replace(&mut self.queued[op], true) {
                self.stack.push(op);
            }
        }
    }

    fn pop(&mut self) -> Option<Op> {
        self.stack.pop().inspect(|&op| self.queued[op] = false)
    }
}

impl Listener for PassContext {
    fn firing(&mut self, pattern: &'static str) {
        *self.fired.entry(pattern).or_default() += 1;
    }
}

impl PatternSet {
    /// Rewrites `func` to a fixed point, from its first op on.
    pub fn apply(&self, func: &mut Func, listener: &mut dyn Listener) -> Result<()> {
        self.apply_within(func, None, listener)
    }

    /// Like `apply`, but with a `scope` it matches only the ops in that op's regions.
    pub fn apply_within(
        &self,
        func: &mut Func,
        scope: Option<Op>,
        listener: &mut dyn Listener,
    ) -> Result<()> {
        let mut worklist = Worklist::default();
        worklist.extend(
            scope.map_or_else(|| func.walk(), |scope| func.walk_regions(func.regions(scope))).into_iter(),
        );
        let mut budget = worklist.stack.len() * REWRITES_PER_OP + SPARE_REWRITES;
        let builder = Builder::at_end(func, func.entry());
        let mut rw = Rewriter { builder, listener, touched: Vec::new(), checked: self.checked };
        while let Some(op) = worklist.pop() {
            let first_new = rw.op_count();
            if !rw.is_live(op)
                || scope.is_some_and(|scope| !rw.ancestors(op).skip(1).any(|around| around == scope))
            {
                continue;
            } else if rw.is_dead(op) {
                rw.erase(op);
            } else if let Some((name, edit)) =
                self.patterns.iter().find_map(|(name, find)| Some((name, find(&rw, op)?)))
            {
                let endless = || Error::new(rw.op_loc(op), format!("the pattern {name} does not converge"));
                budget = budget.checked_sub(1).ok_or_else(endless)?;
                rw.listener.firing(name);
                rw.seek(op);
                edit(&mut rw);
                rw.touched.push(op);
            }
            worklist.extend(rw.touched.drain(..));
            worklist.extend((first_new..rw.op_count()).map(Op::new));
        }
        Ok(())
    }
}
