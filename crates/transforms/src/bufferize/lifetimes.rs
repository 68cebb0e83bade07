//! Frees each buffer after its last use, moves small ones to the stack, and spares the zeroing of those
//! that are overwritten first.

use cranelift_entity::{EntitySet, SecondaryMap};
use tensorlift_ir::ops::{ControlOp, MemRefOp};
use tensorlift_ir::{Block, Builder, Func, Op, OpKind, Use, Value};

use super::ties;
use crate::memory::{Access, access};

const STACK_BYTES_PER_BUFFER: i64 = 512;
const STACK_BYTES_PER_FUNCTION: i64 = 4 << 10;

/// An allocation that one block owns.
struct Lifetime {
    owner: Value,
    block: Block,
    /// How many ops enclose the block.
    depth: usize,
    /// The last op of the block that defines it or holds a use of it.
    last: Option<Op>,
    /// Whether it is handed on, to a new owner or to where its uses cannot be followed.
    escapes: bool,
    /// The first op to touch its elements, if that overwrites them all.
    overwriter: Option<Op>,
    is_touched: bool,
    /// The program's own deallocs of it.
    hints: Vec<Op>,
}

struct Walk<'a> {
    func: &'a Func,
    received: &'a EntitySet<Value>,
    lifetimes: Vec<Lifetime>,
    /// The lifetime that each memref is a view of.
    viewed: SecondaryMap<Value, Option<usize>>,
    enclosing: Vec<Op>,
    has_calls: bool,
}

pub(super) fn run(func: &mut Func, received: &EntitySet<Value>) {
    let mut walk = Walk {
        func,
        received,
        lifetimes: Vec::new(),
        viewed: SecondaryMap::new(),
        enclosing: Vec::new(),
        has_calls: false,
    };
    walk.block(func.entry());
    // Recursion would multiply the frame.
    let mut stack_left = if walk.has_calls { 0 } else { STACK_BYTES_PER_FUNCTION };
    let lifetimes = walk.lifetimes;
    for lifetime in lifetimes.iter().filter(|lifetime| lifetime.overwriter.is_some()) {
        if let Some((op, OpKind::MemRef(MemRefOp::Alloc { .. }))) = func.producer(lifetime.owner) {
            *func.kind_mut(op) = MemRefOp::Alloc { zeroed: false }.into();
        }
    }
    for Lifetime { owner, block, last, hints, .. } in
        lifetimes.into_iter().filter(|lifetime| !lifetime.escapes)
    {
        hints.into_iter().for_each(|hint| func.erase(hint));
        let ty = func.ty(owner);
        let bytes = ty.element_count().and_then(|count| count.checked_mul(ty.elem().bytes() as i64));
        let bytes = bytes.filter(|&bytes| {
            bytes <= STACK_BYTES_PER_BUFFER.min(stack_left) && ty.explicit_layout().is_none()
        });
        if let (Some(bytes), Some((op, &OpKind::MemRef(MemRefOp::Alloc { zeroed })))) =
            (bytes, func.producer(owner))
        {
            stack_left -= bytes;
            *func.kind_mut(op) = MemRefOp::Alloca { zeroed }.into();
        } else if let Some(next) = last.map_or(func.first_op(block), |last| func.next_op(last)) {
            Builder::before(func, next).op(MemRefOp::Dealloc { proven: true }, &[owner], &[]);
        }
    }
}

impl Walk<'_> {
    fn begin(&mut self, owner: Value, block: Block, last: Option<Op>) {
        self.viewed[owner] = Some(self.lifetimes.len());
        self.lifetimes.push(Lifetime {
            owner,
            block,
            depth: self.enclosing.len(),
            last,
            escapes: false,
            overwriter: None,
            is_touched: false,
            hints: Vec::new(),
        });
    }

    fn block(&mut self, block: Block) {
        let func = self.func;
        for &argument in func.arguments(block).iter().filter(|&&argument| self.received.contains(argument)) {
            self.begin(argument, block, None);
        }
        for op in func.ops(block) {
            self.has_calls |= matches!(func.kind(op), OpKind::Control(ControlOp::Call(_)));
            self.enclosing.push(op);
            (0..func.operands(op).len()).for_each(|index| self.operand(Use { op, index }));
            func.regions(op)
                .iter()
                .flat_map(|&region| func.blocks(region))
                .for_each(|&inner| self.block(inner));
            self.enclosing.pop();
            for &result in func.results(op) {
                if self.received.contains(result)
                    || matches!(func.kind(op), OpKind::MemRef(MemRefOp::Alloc { .. }))
                {
                    self.begin(result, block, Some(op));
                }
            }
        }
    }

    fn operand(&mut self, user: Use) {
        let (func, op) = (self.func, user.op);
        let Some(number) = self.viewed[func.operand(op, user.index)] else { return };
        let lifetime = &mut self.lifetimes[number];
        let may_alias = |&result: &Value| func.ty(result).is_memref() && !self.received.contains(result);
        match (func.kind(op), access(func, user)) {
            (OpKind::MemRef(MemRefOp::Dealloc { .. }), _) => return lifetime.hints.push(op),
            (OpKind::Control(ControlOp::Call(_)), _) => {
                lifetime.escapes |= func.results(op).iter().any(may_alias)
            }
            (_, Access::View) => self.viewed[func.result(op)] = Some(number),
            (_, access) => lifetime.escapes |= access == Access::Escape,
        }
        let outermost = self.enclosing[lifetime.depth];
        if !matches!(access(func, user), Access::None | Access::View) {
            let is_whole = ties::used(func, user) == lifetime.owner
                && func.ty(lifetime.owner).explicit_layout().is_none();
            if !std::mem::replace(&mut lifetime.is_touched, true) {
                lifetime.overwriter =
                    (is_whole && outermost == op && ties::overwrites(func, user)).then_some(op);
            } else if lifetime.overwriter == Some(outermost) {
                lifetime.overwriter = None;
            }
        }
        lifetime.last = Some(outermost);
    }
}
