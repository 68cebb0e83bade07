//! A schedule as data: the tree of loops that will be written.

use tensorlift_ir::ops::Routine;
use tensorlift_ir::{Elem, Func, Op};

use super::nest::{Loop, Nest};
use crate::nest::{Expr, Graph, Poly};

pub(super) struct Scratch {
    pub elem: Elem,
    pub length: Poly,
}

/// The state that the scheduling decisions share.
pub(super) struct Schedule<'s> {
    pub graph: &'s mut Graph,
    pub func: &'s Func,
    pub scratch: Vec<Scratch>,
}

impl Schedule<'_> {
    pub fn new_scratch(&mut self, elem: Elem, length: Poly) -> usize {
        self.scratch.push(Scratch { elem, length });
        self.scratch.len() - 1
    }
}

/// A loop as it is written. It counts in steps of `scale`, which spares the addresses a multiplication.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub each: Loop,
    pub scale: i64,
}

impl From<Loop> for Counter {
    fn from(each: Loop) -> Self {
        Self { each, scale: 1 }
    }
}

pub(super) enum Step {
    Loop(Counter, Vec<Step>),
    /// Runs the body once for each of `chunks`, on threads. One chunk runs inline.
    Threads {
        chunks: Poly,
        body: Vec<Step>,
    },
    /// The chunk's share of some parallel loops, taken as one.
    Share(Vec<Counter>, Vec<Step>),
    /// Runs in the first chunk only.
    Once(Vec<Step>),
    /// Runs if all of `extents` are positive. No load is hoisted out of it.
    Guard {
        origin: Op,
        extents: Vec<Poly>,
        body: Vec<Step>,
    },
    /// Says that the scratch is live within the steps beside this one.
    Declare(usize),
    /// The nest's statement for all values of the `lanes` at once. Its reductions keep their totals in
    /// registers across the `reductions` loops. The nest's own list of loops is not consulted.
    Block {
        nest: Nest,
        reductions: Vec<Counter>,
        lanes: Vec<Loop>,
    },
    /// A wide routine on `length` elements from each of the loads in `strips`, of which the last is written.
    /// A fill has its value in the place of the first.
    Routine {
        routine: Routine,
        strips: Vec<Expr>,
        length: Poly,
    },
}

/// Wraps `body` in `loops`, outermost first.
pub(super) fn nested(loops: &[Loop], body: Vec<Step>) -> Vec<Step> {
    loops.iter().rev().fold(body, |body, &each| vec![Step::Loop(each.into(), body)])
}
