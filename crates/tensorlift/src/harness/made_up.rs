//! Makes up inputs that a function accepts, by reading the checks of its `linalg` stage.
//!
//! Extents are chosen first, so that the shape checks hold. Then the bound of each index check flows back
//! to the inputs that the index comes from.

use std::ops::Range;

use rand::SeedableRng;
use rand::rngs::SmallRng;
use rustc_hash::FxHashMap;
use tensorlift_ir::ops::{IntPredicate, Intrinsic, MemRefOp, ScalarOp, ScfOp, TensorOp};
use tensorlift_ir::{Dim, Elem, Func, Op, OpKind, Scalar, Value};

use super::literal::random;
use crate::signature::Slot;
use crate::{Result, Tensor};

/// What dynamic extents are tried as. They have many divisors, for the sake of reshapes.
const EXTENTS: [i64; 11] = [960, 240, 96, 48, 24, 12, 8, 4, 3, 2, 1];
/// The most elements that a choice of extents should give one input.
const COMFORTABLE_SIZE: i64 = 1 << 18;
const FREE_INTEGERS: Range<i64> = -100..100;
const SETTLING_ROUNDS: usize = 8;

/// Sets of inputs from the most telling to the most cautious. Only a run can show which are valid.
pub(crate) fn candidates<'f>(
    func: &'f Func,
    slots: &'f [Slot],
    seed: u64,
) -> impl Iterator<Item = Result<Vec<Tensor>>> + 'f {
    let ops = func.walk();
    let mut sizings: Vec<Sizing> = EXTENTS.iter().map(|&extent| Sizing::settle(func, &ops, extent)).collect();
    sizings.sort_by_key(|sizing| (sizing.broken_checks, sizing.is_oversized()));
    sizings.truncate(2);
    sizings.dedup_by(|second, first| first.unknowns == second.unknowns);
    sizings.into_iter().flat_map(move |sizing| {
        let ranges = sizing.ranges(&ops);
        [None, Some(0..2), Some(1..2), Some(0..1)].into_iter().map(move |forced| {
            let mut generator = SmallRng::seed_from_u64(seed);
            let inputs = slots.iter().zip(func.params()).map(|(slot, &param)| {
                let size = sizing.unknowns.get(&(param, None)).map(|&size| size..size + 1);
                let range = forced.clone().or(ranges.get(&param).cloned()).or(size).unwrap_or(FREE_INTEGERS);
                let largest = i64::MAX >> (64 - slot.ty.elem().bits().max(2));
                let range = range.start..range.end.min(largest.saturating_add(1)).max(range.start + 1);
                let shape: Vec<usize> =
                    (0..slot.ty.rank()).map(|axis| sizing.extent(param, axis) as usize).collect();
                Tensor::from_fn(slot.dtype, &shape, &mut |_| {
                    random(slot.ty.elem(), range.clone(), &mut generator)
                })
            });
            inputs.collect()
        })
    })
}

/// A dynamic extent of a parameter, or with `None` a parameter of type `index`.
type Unknown = (Value, Option<usize>);

struct Sizing<'f> {
    func: &'f Func,
    default: i64,
    unknowns: FxHashMap<Unknown, i64>,
    /// The scalars that follow from the unknowns.
    values: FxHashMap<Value, Scalar>,
    broken_checks: usize,
}

impl<'f> Sizing<'f> {
    /// Starts every unknown at `default`, and changes those that a check wants equal to something else.
    fn settle(func: &'f Func, ops: &[Op], default: i64) -> Self {
        let mut sizing = Self {
            func,
            default,
            unknowns: Default::default(),
            values: Default::default(),
            broken_checks: 0,
        };
        for &param in func.params() {
            let ty = func.ty(param);
            let dynamic = (0..ty.rank()).filter(|&axis| ty.shape()[axis].is_none()).map(Some);
            let scalar = (ty.is_scalar() && ty.elem() == Elem::Index).then_some(None);
            sizing.unknowns.extend(dynamic.chain(scalar).map(|axis| ((param, axis), default)));
        }
        for _ in 0..SETTLING_ROUNDS {
            let before = sizing.unknowns.clone();
            sizing.evaluate(ops);
            if before == sizing.unknowns {
                break;
            }
        }
        sizing
    }

    fn is_oversized(&self) -> bool {
        let size = |param| {
            (0..self.func.ty(param).rank()).map(|axis| self.extent(param, axis)).fold(1, i64::saturating_mul)
        };
        self.default > 8
            && self.unknowns.keys().any(|&(param, axis)| axis.is_none() || size(param) > COMFORTABLE_SIZE)
    }

    fn evaluate(&mut self, ops: &[Op]) {
        let func = self.func;
        self.broken_checks = 0;
        self.values.clear();
        for &op in ops {
            let operands = func.operands(op);
            let result = match func.kind(op) {
                OpKind::Scalar(scalar) => {
                    let known: Option<Vec<Scalar>> =
                        operands.iter().map(|&operand| self.value(operand)).collect();
                    known.and_then(|known| scalar.eval(&known, func.ty(func.result(op)).elem()))
                }
                OpKind::Intrinsic(Intrinsic::CheckEqual(_)) => {
                    self.equate(operands[0], operands[1]);
                    self.value(operands[0])
                }
                OpKind::Intrinsic(Intrinsic::Require(_))
                    if self.value(operands[0]) == Some(Scalar::bool(false)) =>
                {
                    match func.producer(operands[0]) {
                        Some((compare, OpKind::Scalar(ScalarOp::CmpI(IntPredicate::Eq)))) => {
                            self.equate(func.operand(compare, 0), func.operand(compare, 1));
                        }
                        _ => self.broken_checks += 1,
                    }
                    None
                }
                _ => None,
            };
            self.values.extend(result.map(|result| (func.result(op), result)));
        }
    }

    fn unknown(&self, value: Value) -> Option<Unknown> {
        let unknown = match self.func.producer(value) {
            Some((op, OpKind::Tensor(TensorOp::Dim) | OpKind::MemRef(MemRefOp::Dim))) => {
                (self.func.operand(op, 0), Some(self.func.constant_int(self.func.operand(op, 1))? as usize))
            }
            _ => (value, None),
        };
        self.unknowns.contains_key(&unknown).then_some(unknown)
    }

    fn value(&self, value: Value) -> Option<Scalar> {
        let chosen = self.unknown(value).map(|unknown| Scalar::index(self.unknowns[&unknown]));
        chosen.or_else(|| self.values.get(&value).copied()).or_else(|| self.func.constant(value))
    }

    fn equate(&mut self, left: Value, right: Value) {
        let Some(numbers) = self.value(left).zip(self.value(right)).filter(|(left, right)| left != right)
        else {
            return;
        };
        self.broken_checks += 1;
        for (side, wanted) in [(left, numbers.1.signed()), (right, numbers.0.signed())] {
            if let Some(unknown) = self.unknown(side)
                && self.unknowns[&unknown] == self.default
                && wanted >= 0
            {
                self.unknowns.insert(unknown, wanted);
                break;
            }
        }
    }

    fn extent(&self, shaped: Value, axis: usize) -> i64 {
        let chosen = self.unknowns.get(&(shaped, Some(axis))).copied();
        self.func.ty(shaped).shape()[axis].or(chosen).unwrap_or(self.default)
    }

    fn number(&self, value: Value) -> Dim {
        self.value(value).map(Scalar::signed)
    }

    /// The range that each integer must keep to, where one is known.
    fn ranges(&self, ops: &[Op]) -> FxHashMap<Value, Range<i64>> {
        let (func, mut ranges) = (self.func, FxHashMap::default());
        let mut pending: Vec<(Value, Range<i64>)> = ops.iter().flat_map(|&op| self.demands(op)).collect();
        // The tightest first, so that few values are visited twice.
        pending.sort_by_key(|(_, range)| std::cmp::Reverse(range.end));
        while let Some((value, range)) = pending.pop() {
            let old = ranges.get(&value).cloned().unwrap_or(i64::MIN..i64::MAX);
            let new = old.start.max(range.start)..old.end.min(range.end);
            if new != old && !new.is_empty() && !func.ty(value).elem().is_float() {
                ranges.insert(value, new.clone());
                pending.extend(self.sources(value, new));
            }
        }
        ranges
    }

    fn demands(&self, op: Op) -> Vec<(Value, Range<i64>)> {
        let (func, operands) = (self.func, self.func.operands(op));
        let (sliced, spec) = match func.kind(op) {
            OpKind::Intrinsic(Intrinsic::CheckIndex { .. }) => {
                return vec![(operands[0], 0..self.number(operands[1]).unwrap_or(self.default))];
            }
            OpKind::Scalar(scalar) if scalar.may_fault() => return vec![(operands[1], 1..FREE_INTEGERS.end)],
            OpKind::Tensor(TensorOp::ExtractSlice(spec)) | OpKind::MemRef(MemRefOp::Subview(spec)) => {
                (operands[0], spec)
            }
            OpKind::Tensor(TensorOp::InsertSlice(spec)) => (operands[1], spec),
            _ => return Vec::new(),
        };
        let slice = func.slice(op, spec);
        let demand = |axis: usize| {
            let [size, stride] = [slice.sizes[axis], slice.strides[axis]]
                .map(|entry| entry.as_static().or_else(|| self.number(entry.as_value()?)).unwrap_or(1));
            let span = size.saturating_sub(1).saturating_mul(stride).max(0);
            Some((slice.offsets[axis].as_value()?, 0..self.extent(sliced, axis).saturating_sub(span)))
        };
        (0..slice.offsets.len()).filter_map(demand).collect()
    }

    /// The values that `value` is made from, with the ranges that keep it in `range`.
    fn sources(&self, value: Value, range: Range<i64>) -> Vec<(Value, Range<i64>)> {
        let func = self.func;
        let same = |values: &[Value]| values.iter().map(|&source| (source, range.clone())).collect();
        let Some((op, kind)) = func.producer(value) else {
            let owner = func.defining_block(value).and_then(|block| Some((block, func.block_owner(block)?)));
            return owner.map_or_else(Vec::new, |(block, owner)| {
                let position =
                    func.arguments(block).iter().position(|&argument| argument == value).unwrap_or(0);
                match func.kind(owner) {
                    OpKind::Linalg(_) => same(&func.operands(owner)[position..=position]),
                    OpKind::Scf(ScfOp::For) if position > 0 => same(&[func.operand(owner, position + 2)]),
                    _ => Vec::new(),
                }
            });
        };
        let operands = func.operands(op);
        let constant = operands.get(1).and_then(|&right| func.constant_int(right)).filter(|&right| right > 0);
        match (kind, constant) {
            (OpKind::Tensor(TensorOp::Dim) | OpKind::MemRef(MemRefOp::Dim), _) => Vec::new(),
            (OpKind::Scalar(ScalarOp::AddI), Some(addend)) if addend < range.end => {
                vec![(operands[0], range.start..range.end - addend)]
            }
            (OpKind::Scalar(ScalarOp::MulI), Some(factor)) => {
                vec![(operands[0], range.start..(range.end - 1) / factor + 1)]
            }
            (OpKind::Scalar(ScalarOp::Select), _) => same(&operands[1..]),
            (OpKind::Scalar(_) | OpKind::Tensor(TensorOp::FromElements), _) => same(operands),
            (OpKind::Tensor(TensorOp::Insert | TensorOp::InsertSlice(_)), _) => same(&operands[..2]),
            _ if !func.regions(op).is_empty() => {
                let blocks = func.regions(op).iter().flat_map(|&region| func.blocks(region));
                blocks.flat_map(|&block| same(func.yielded(block))).collect::<Vec<_>>()
            }
            _ => same(&operands[..operands.len().min(1)]),
        }
    }
}
