//! Keeps a program's own `scf.parallel` or `scf.forall` only where no iteration can see another's writes.

use rustc_hash::FxHashMap;
use tensorlift_ir::ops::{MemRefOp, ScalarOp, ScfOp, TensorOp, VectorOp};
use tensorlift_ir::{Builder, Effects, Func, Mixed, Op, OpKind, Slice, Use, Value};

use super::bounds::{Linear, Prover, loop_bounds};
use super::build::{loop_nest, move_body};
use super::extents::Extent;
use crate::memory::{Access, Allocation, access, is_injective, viewed};

/// Turns the loops that are not provably independent into `scf.for`.
pub(super) fn serialize_unproved(func: &mut Func) {
    for op in func.walk() {
        if matches!(func.kind(op), OpKind::Scf(ScfOp::Parallel | ScfOp::Forall(_)))
            && (Loop { func, op }).prove_independent().is_none()
        {
            serialize(func, op);
        }
    }
}

fn serialize(func: &mut Func, op: Op) {
    let (bounds, body) = (loop_bounds(func, op), func.region_block(op, 0));
    let outputs = func.operands(op)[..func.results(op).len()].to_vec();
    let results =
        loop_nest(&mut Builder::before(func, op), &bounds, &[], &outputs, &mut |b, positions, outputs| {
            move_body(b, body, &[positions, outputs].concat());
            let mut updated = outputs.to_vec();
            for insert in b.walk_regions(b.regions(b.terminator(body))) {
                if let OpKind::Tensor(TensorOp::ParallelInsertSlice(spec)) = b.kind(insert)
                    && let Some(output) = outputs.iter().position(|&output| output == b.operand(insert, 1))
                {
                    let slice = b.slice(insert, spec);
                    b.loc = b.op_loc(insert);
                    updated[output] = b.insert_slice(b.operand(insert, 0), updated[output], &slice);
                }
            }
            updated
        });
    func.replace(op, &results);
}

/// The part of an array from outside the loop that one op reaches; `None` is any part.
struct Touch {
    array: Value,
    window: Option<Slice>,
    writes: bool,
}

struct Loop<'f> {
    func: &'f Func,
    op: Op,
}

impl Loop<'_> {
    fn prove_independent(&self) -> Option<()> {
        let func = self.func;
        let mut touches: FxHashMap<Option<Allocation>, Vec<Touch>> = FxHashMap::default();
        for op in func.walk_regions(func.regions(self.op)) {
            let is_visible =
                matches!(func.kind(op), OpKind::Control(_)) && func.effects(op) == Effects::Writes;
            if is_visible
                || matches!(func.kind(op), OpKind::Vector(VectorOp::Print(_) | VectorOp::PrintString(_)))
            {
                return None;
            }
            let memrefs =
                func.operands(op).iter().enumerate().filter(|(_, operand)| func.ty(**operand).is_memref());
            for (index, &memref) in memrefs {
                let writes = match access(func, Use { op, index }) {
                    Access::None | Access::View => continue,
                    Access::Escape => return None,
                    access => access == Access::Write,
                };
                let root = Allocation::of(func, memref);
                if !matches!(root, Some(Allocation::Value(private)) if func.is_defined_inside(private, self.op))
                {
                    touches.entry(root).or_default().push(self.touch(Use { op, index }, writes));
                }
            }
        }
        if touches.len() > 1
            && touches.contains_key(&None)
            && touches.values().flatten().any(|touch| touch.writes)
        {
            return None;
        }
        let bounds = loop_bounds(func, self.op);
        let (positions, outputs) = func.arguments(func.region_block(self.op, 0)).split_at(bounds.len());
        let shared = outputs.iter().map(|&output| {
            let users = func.uses(output).iter().filter(|user| *func.kind(user.op) != TensorOp::Dim.into());
            users.map(|&user| Touch { array: output, window: self.window(user), writes: true }).collect()
        });
        for touches in touches.into_values().chain(shared).filter(|all| all.iter().any(|touch| touch.writes))
        {
            let array = touches[0].array;
            let windows = touches.iter().map(|touch| touch.window.as_ref().filter(|_| touch.array == array));
            let windows: Vec<&Slice> = windows.collect::<Option<_>>()?;
            (func.ty(array).is_tensor() || is_injective(func, array)).then_some(())?;
            for (&position, &[lower, upper, step]) in positions.iter().zip(&bounds) {
                let runs_once = func
                    .resolve(step)
                    .as_static()
                    .is_some_and(|step| step > 0 && Prover::new(func).is_below(upper, -step, lower));
                let separates = |dimension| self.separates(&windows, dimension, position, step);
                (runs_once || (0..func.ty(array).rank()).any(separates)).then_some(())?;
            }
        }
        Some(())
    }

    /// Follows the memref that `user` reads or writes through the views that the loop takes of it.
    fn touch(&self, mut user: Use, writes: bool) -> Touch {
        let func = self.func;
        let (mut array, mut stays_inside) = (func.operand(user.op, user.index), true);
        while func.is_defined_inside(array, self.op)
            && let Some((op, source)) = func.defining_op(array).zip(viewed(func, array))
        {
            stays_inside &= matches!(
                func.kind(op),
                OpKind::MemRef(
                    MemRefOp::Subview(_)
                        | MemRefOp::Cast
                        | MemRefOp::CollapseShape(_)
                        | MemRefOp::ExpandShape { .. }
                        | MemRefOp::Transpose { .. }
                )
            );
            (user, array) = (Use { op, index: 0 }, source);
        }
        let is_global = matches!(func.producer(array), Some((_, OpKind::MemRef(MemRefOp::GetGlobal(_)))));
        stays_inside &= is_global || !func.is_defined_inside(array, self.op);
        Touch { array, window: self.window(user).filter(|_| stays_inside), writes }
    }

    /// The elements of an operand that an op can reach.
    fn window(&self, user: Use) -> Option<Slice> {
        use {MemRefOp as M, OpKind::*, TensorOp as T, VectorOp as V};
        let (func, Use { op, index }) = (self.func, user);
        let lanes = match (func.kind(op), index) {
            (Tensor(T::ExtractSlice(spec)) | MemRef(M::Subview(spec)), 0)
            | (Tensor(T::ParallelInsertSlice(spec)), 1) => {
                return Some(func.slice(op, spec));
            }
            (Tensor(T::Extract) | MemRef(M::Load) | Vector(V::Load), 0) => func.ty(func.result(op)),
            (MemRef(M::Store) | Vector(V::Store), 1) => func.ty(func.operand(op, 0)),
            _ => return None,
        };
        let offsets: Vec<Mixed> =
            func.operands(op)[index + 1..].iter().map(|&position| position.into()).collect();
        let mut sizes = vec![Mixed::Static(1); offsets.len().checked_sub(lanes.rank())?];
        sizes.extend(lanes.static_shape()?.into_iter().map(Mixed::Static));
        Some(Slice::unit_stride(offsets, sizes))
    }

    /// Whether, along `dimension`, all windows stay inside a tile that belongs to one value of `position`.
    fn separates(&self, windows: &[&Slice], dimension: usize, position: Value, step: Mixed) -> bool {
        let func = self.func;
        let linear = |entry: Mixed| Prover::wrapping(func).linear(entry);
        let origin = Prover::wrapping(func).at_first_trips(linear(windows[0].offsets[dimension]), self.op);
        let Some(tile) = self.tile(&origin, position, step) else { return false };
        windows.iter().all(|window| {
            let before = linear(window.offsets[dimension]).plus(-1, &origin);
            let spare = linear(tile).plus(-1, &linear(window.sizes[dimension]));
            let behind = spare.zip(before.as_ref()).and_then(|(spare, before)| spare.plus(-1, before));
            let is_natural =
                |gap: Option<Linear>| gap.is_some_and(|gap| Prover::wrapping(func).is_natural(&gap));
            func.resolve(window.strides[dimension]) == Mixed::Static(1)
                && is_natural(before)
                && is_natural(behind)
        })
    }

    /// How far `offset` moves from one value of `position` to the next, if nothing else in the loop moves it.
    fn tile(&self, offset: &Linear, position: Value, step: Mixed) -> Option<Mixed> {
        let func = self.func;
        let mut moving = offset.terms.iter().filter(|term| match term.atom {
            Extent::Given(Mixed::Static(_)) => false,
            Extent::Given(Mixed::Dynamic(value)) | Extent::Of(value, _) => {
                func.is_defined_inside(value, self.op)
            }
        });
        let term = moving.next().filter(|_| moving.next().is_none())?;
        let Extent::Given(Mixed::Dynamic(atom)) = term.atom else { return None };
        match (func.resolve(step), term.factor.checked_abs()?) {
            (Mixed::Static(step), factor) if atom == position => step.checked_mul(factor).map(Mixed::Static),
            (step, _) if atom == position => Some(step),
            _ => {
                let (product, OpKind::Scalar(ScalarOp::MulI)) = func.producer(atom)? else { return None };
                let side = func.operands(product).iter().position(|&factor| factor == position)?;
                let tile = func.operand(product, 1 - side);
                (!func.is_defined_inside(tile, self.op)).then_some(tile.into())
            }
        }
    }
}
