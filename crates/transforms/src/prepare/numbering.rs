//! Value numbering: merges ops that compute the same value.
//!
//! In the default pipeline it also moves scalar arithmetic and checks as early as they can go. A check
//! that two extents are equal then sits right behind the later one, and the earlier replaces it everywhere.

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tensorlift_ir::ops::TensorOp;
use tensorlift_ir::ops::{ControlOp, IntPredicate, Intrinsic, LinalgOp, ScalarOp};
use tensorlift_ir::{Block, Builder, Effects, Func, Op, OpKind, Type, Value};

use super::extents::{after, queried};
use crate::Listener;

/// Merges ops that compute the same value.
pub fn cse(func: &mut Func) {
    cse_heard_by(func, &mut ());
}

pub(crate) fn cse_heard_by(func: &mut Func, listener: &mut dyn Listener) {
    Numbering::run(func, false, listener);
}

/// Merges, hoists and unifies. Returns whether any value was replaced.
pub(super) fn merge_and_hoist(func: &mut Func) -> bool {
    Numbering::run(func, true, &mut ())
}

/// A gap between the ops that never move: in the open block at `depth`, behind `fixed` of them.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Gap {
    depth: usize,
    fixed: usize,
}

/// A block that the walk is inside.
struct Scope {
    block: Block,
    fixed: Vec<Op>,
    /// How many fixed ops there are up to the last that writes or prints, which no check overtakes.
    barrier: usize,
    /// The values whose aliases end with this block.
    aliased: Vec<Value>,
}

struct Numbering<'f> {
    b: Builder<'f>,
    hoists: bool,
    listener: &'f mut dyn Listener,
    scopes: Vec<Scope>,
    by_hash: FxHashMap<u64, Op>,
    /// Where each value is defined, and when it was met. Constants come before everything.
    ranks: SecondaryMap<Value, (Gap, usize)>,
    met: usize,
    aliases: FxHashMap<Value, Value>,
    /// Values that an earlier one replaces everywhere, each with the check that still needs it. Their
    /// earlier uses move at the end, and so only once.
    retired: Vec<(Value, Op)>,
    retiring: FxHashSet<Op>,
    successors: FxHashMap<Value, Value>,
    changed: bool,
}

impl<'f> Numbering<'f> {
    fn run(func: &'f mut Func, hoists: bool, listener: &'f mut dyn Listener) -> bool {
        let (entry, blocks) = (func.entry(), func.blocks(func.body()).to_vec());
        let mut numbering = Self {
            by_hash: FxHashMap::with_capacity_and_hasher(func.op_count().min(256), FxBuildHasher),
            ranks: SecondaryMap::with_capacity(func.value_count()),
            b: Builder::at_end(func, entry),
            hoists,
            listener,
            scopes: Vec::new(),
            met: 0,
            aliases: FxHashMap::default(),
            retired: Vec::new(),
            retiring: FxHashSet::default(),
            successors: FxHashMap::default(),
            changed: false,
        };
        numbering.open(entry);
        blocks[1..].iter().for_each(|&block| numbering.visit_block(block));
        for (value, comparison) in std::mem::take(&mut numbering.retired) {
            let kept = numbering.last_successor(value);
            for user in numbering.b.uses(value).to_vec().into_iter().filter(|user| user.op != comparison) {
                numbering.b.func.set_operand(user.op, user.index, kept);
                numbering.changed = true;
            }
        }
        numbering.changed
    }

    fn last_successor(&mut self, mut value: Value) -> Value {
        let chain = std::iter::successors(Some(value), |value| self.successors.get(value).copied());
        let last = chain.last().unwrap_or(value);
        while value != last {
            value = self.successors.insert(value, last).unwrap_or(last);
        }
        last
    }

    /// Gives `op` the values that have replaced its operands, everywhere or, with `is_here`, at this point.
    fn update_operands(&mut self, op: Op, is_here: bool) {
        for position in 0..self.b.operands(op).len() {
            let mut value = self.last_successor(self.b.operand(op, position));
            while is_here && let Some(&alias) = self.aliases.get(&value) {
                value = self.last_successor(alias);
            }
            if value != self.b.operand(op, position) {
                self.b.func.set_operand(op, position, value);
                self.changed = true;
            }
        }
    }

    fn visit_block(&mut self, block: Block) {
        self.open(block);
        for value in self.scopes.pop().into_iter().flat_map(|scope| scope.aliased) {
            self.aliases.remove(&value);
        }
    }

    fn open(&mut self, block: Block) {
        self.scopes.push(Scope { block, fixed: Vec::new(), barrier: 0, aliased: Vec::new() });
        for position in 0..self.b.arguments(block).len() {
            self.define(self.b.arguments(block)[position], self.here());
        }
        let mut next = self.b.first_op(block);
        while let Some(op) = next {
            next = self.b.next_op(op);
            self.visit(op);
        }
    }

    fn here(&self) -> Gap {
        let depth = self.scopes.len() - 1;
        Gap { depth, fixed: self.scopes[depth].fixed.len() }
    }

    fn define(&mut self, value: Value, gap: Gap) {
        self.met += 1;
        self.ranks[value] = (gap, self.met);
    }

    fn visit(&mut self, op: Op) {
        self.update_operands(op, true);
        if self.hoists && self.b.scalar_constant(op).is_some() {
            let shared = self.b.share(op);
            if shared != self.b.result(op) {
                self.b.func.replace(op, &[shared]);
            }
            return;
        }
        let effects = self.b.effects(op);
        if let Some(twin) = self.twin(op, effects) {
            let results: SmallVec<[Value; 2]> = self.b.results(twin).into();
            self.changed = true;
            self.listener.replacing(&self.b, op, &results);
            return self.b.func.replace(op, &results);
        }
        let earliest = self.earliest(op, effects);
        match earliest {
            Some(gap) if gap != self.here() => {
                self.b.func.move_before(op, self.scopes[gap.depth].fixed[gap.fixed])
            }
            Some(_) => {}
            None => self.visit_fixed(op, effects),
        }
        for position in 0..self.b.results(op).len() {
            self.define(self.b.results(op)[position], earliest.unwrap_or(self.here()));
        }
        if let Some(gap) = earliest {
            self.unify(op, gap);
        }
    }

    fn visit_fixed(&mut self, op: Op, effects: Effects) {
        let scope = self.scopes.last_mut().expect("a block is open");
        scope.fixed.push(op);
        if effects == Effects::Writes {
            scope.barrier = scope.fixed.len();
        }
        for region in 0..self.b.regions(op).len() {
            self.visit_block(self.b.region_block(op, region));
        }
    }

    /// An earlier op that makes this one redundant.
    fn twin(&mut self, op: Op, effects: Effects) -> Option<Op> {
        let func = &*self.b.func;
        let gives_values = effects <= Effects::MayFault && !func.results(op).is_empty();
        // Separate empty tensors can be filled in place separately.
        let is_destination = self.hoists && matches!(func.kind(op), OpKind::Tensor(TensorOp::Empty));
        if !func.regions(op).is_empty() || is_destination || !(gives_values || effects == Effects::Asserts) {
            return None;
        }
        let identity = Identity::of(func, op);
        let known = self.by_hash.entry(FxBuildHasher.hash_one(&identity)).or_insert(op);
        let dominates = self.scopes.iter().any(|scope| Some(scope.block) == func.block_of(*known));
        if *known != op && dominates && Identity::of(func, *known) == identity {
            return Some(*known);
        }
        *known = op;
        None
    }

    /// The first place where `op` may run, if it is one of those that move.
    fn earliest(&self, op: Op, effects: Effects) -> Option<Gap> {
        let func = &*self.b.func;
        let floor = match func.kind(op) {
            _ if !self.hoists => return None,
            OpKind::Scalar(_) if func.ty(func.result(op)).is_scalar() => {
                let is_safe = effects == Effects::Pure || func.constant_int(func.operand(op, 1))? != 0;
                is_safe.then(Gap::default)?
            }
            kind if matches!(kind, OpKind::Intrinsic(Intrinsic::Require(_)))
                || equality(func, op).is_some() =>
            {
                Gap { fixed: self.scopes.last()?.barrier, ..self.here() }
            }
            _ => queried(func, op).map(|_| Gap::default())?,
        };
        Some(func.operands(op).iter().map(|&operand| self.ranks[operand].0).fold(floor, Gap::max))
    }

    /// Makes one value of the two that the check `op`, now at `gap`, finds equal.
    fn unify(&mut self, op: Op, gap: Gap) {
        // A second assertion of one comparison must leave it the value that the first one retired.
        let Some(comparison) = equality(&self.b, op).filter(|known| !self.retiring.contains(known)) else {
            return;
        };
        self.update_operands(comparison, false);
        let mut sides = [0, 1].map(|side| self.b.operand(comparison, side));
        sides.sort_by_key(|&side| self.ranks[side]);
        let [kept, replaced] = sides;
        if kept == replaced || self.b.constant(replaced).is_some() {
            return;
        }
        if self.ranks[replaced].0 != gap {
            self.aliases.insert(replaced, kept);
            return self.scopes[gap.depth].aliased.push(replaced);
        }
        self.b.point = after(&self.b, replaced);
        self.b.place(comparison);
        self.b.seek_after(comparison);
        if op != comparison {
            self.b.place(op);
        }
        self.successors.insert(replaced, kept);
        self.retiring.insert(comparison);
        self.retired.push((replaced, comparison));
    }
}

/// The op whose two operands the check `op` requires to be equal indices.
fn equality(func: &Func, op: Op) -> Option<Op> {
    let comparison = match func.kind(op) {
        OpKind::Intrinsic(Intrinsic::CheckEqual(_)) => return Some(op),
        OpKind::Control(ControlOp::Assert(_)) => func.defining_op(func.operand(op, 0))?,
        _ => return None,
    };
    let is_equality = *func.kind(comparison) == ScalarOp::CmpI(IntPredicate::Eq).into();
    (is_equality && *func.ty(func.operand(comparison, 0)) == Type::INDEX).then_some(comparison)
}

/// All that decides what an op without regions computes.
#[derive(PartialEq, Eq, Hash)]
struct Identity<'f> {
    /// `None` for a `Require`, which its condition alone decides.
    kind: Option<&'f OpKind>,
    operands: SmallVec<[Value; 4]>,
    result: Option<&'f Type>,
    /// The structured op whose loops a `linalg.index` means.
    nest: Option<Op>,
}

impl<'f> Identity<'f> {
    fn of(func: &'f Func, op: Op) -> Self {
        use ScalarOp::*;
        let result = func.results(op).first().map(|&result| func.ty(result));
        let mut identity =
            Self { kind: Some(func.kind(op)), operands: func.operands(op).into(), result, nest: None };
        match func.kind(op) {
            OpKind::Scalar(AddI | MulI | AndI | OrI | XorI | MinSI | MaxSI | MinUI | MaxUI) => {
                identity.operands.sort_unstable();
            }
            OpKind::Intrinsic(Intrinsic::Require(_)) => {
                identity.kind = None;
                identity.operands.truncate(1);
            }
            OpKind::Linalg(LinalgOp::Index(_)) => {
                identity.nest = func.ancestors(op).find(|&owner| func.structured(owner).is_some());
            }
            _ => {}
        }
        identity
    }
}
