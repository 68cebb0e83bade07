//! The `vector` dialect.

use cranelift_codegen::ir::Opcode;
use tensorlift_ir::ops::{ScalarOp, VectorOp};
use tensorlift_ir::{Dim, Effects, Elem, Op, OpKind, Result, Type, Value};

use super::value::lane_count;
use super::{Lowered, Lowering};
use crate::backend::WIDE_BYTES;
use crate::emit::{Address, Reg};
use crate::vector::Vector;

/// How many ops before a store its load is looked for.
const MAX_MOVE_DISTANCE: usize = 16;

fn shape(ty: &Type) -> Vec<usize> {
    ty.shape().iter().flatten().map(|&extent| extent as usize).collect()
}

fn strides(shape: &[usize]) -> Vec<usize> {
    (1..=shape.len()).map(|inner| shape[inner..].iter().product()).collect()
}

/// Maps a row-major position in `shape` to the position of the same coordinates under `strides`.
fn relocate(mut position: usize, shape: &[usize], strides: &[usize]) -> usize {
    shape.iter().zip(strides).rev().fold(0, |sum, (extent, stride)| {
        let coordinate = position % extent;
        position /= extent;
        sum + coordinate * stride
    })
}

impl Lowering<'_, '_> {
    pub(super) fn vector_op(&mut self, op: Op, kind: &VectorOp) -> Result<()> {
        let (func, operands) = (self.func, self.func.operands(op));
        match kind {
            VectorOp::Print(punctuation) => self.print(op, None, punctuation.text().into()),
            VectorOp::PrintString(text) => self.print(op, None, text.clone()),
            VectorOp::Store => {
                let vector = self.vector(operands[0]);
                let (length, rows) = self.rows(func.ty(operands[0]), operands[1], &operands[2..]);
                if let (&[target], Some(source)) = (&rows[..], self.wide_source(op)) {
                    self.e.wide_move(source, target);
                    let moved = WIDE_BYTES / vector.elem.bytes();
                    let rest = Vector {
                        count: length - moved,
                        registers: vector.registers[WIDE_BYTES / 16..].into(),
                        ..vector
                    };
                    self.e.store_vector(&rest, target.offset(WIDE_BYTES));
                    return Ok(());
                }
                for (row, address) in rows.into_iter().enumerate() {
                    let row = self.e.slice(&vector, row * length, length);
                    self.e.store_vector(&row, address);
                }
            }
            _ => {
                let result = self.vector_value(op, kind)?;
                self.define(op, result);
            }
        }
        Ok(())
    }

    /// Where the first `WIDE_BYTES` of the vector that `store` writes can still be read, if that is all it is for.
    fn wide_source(&mut self, store: Op) -> Option<Address> {
        let (func, value) = (self.func, self.func.operand(store, 0));
        let (ty, (load, OpKind::Vector(VectorOp::Load))) = (func.ty(value), func.producer(value)?) else {
            return None;
        };
        let mut earlier = std::iter::successors(func.previous_op(store), |&op| func.previous_op(op))
            .take(MAX_MOVE_DISTANCE);
        let is_fresh = earlier
            .find(|&op| op == load || func.effects(op) != Effects::Pure || !func.regions(op).is_empty())
            == Some(load);
        let is_wide =
            ty.rank() == 1 && ty.elem() != Elem::I1 && lane_count(ty) * ty.elem().bytes() >= WIDE_BYTES;
        // In a block that is cut into parts, the load's operands may belong to another function.
        let is_at_hand = self.partial_block.is_none();
        (self.e.target.has_avx512 && is_wide && is_fresh && is_at_hand && func.uses(value).len() == 1)
            .then_some(())?;
        let (_, rows) = self.rows(ty, func.operand(load, 0), &func.operands(load)[1..]);
        if let [source] = rows[..] { Some(source) } else { None }
    }

    fn vector_value(&mut self, op: Op, kind: &VectorOp) -> Result<Lowered> {
        let (func, operands) = (self.func, self.func.operands(op));
        let ty = func.ty(func.result(op));
        let (elem, count) = (ty.elem(), lane_count(ty));
        let vector = match kind {
            VectorOp::Step => self.e.constant_vector(elem, count, |position| position as u64),
            VectorOp::FromElements => {
                let scalars = self.scalars(operands);
                self.e.join(elem, &scalars)
            }
            VectorOp::Broadcast => self.broadcast(operands[0], ty),
            VectorOp::ShapeCast => self.vector(operands[0]),
            VectorOp::Bitcast => {
                let source = self.vector(operands[0]);
                self.e.bitcast_vector(&source, elem)
            }
            VectorOp::Load => {
                let (length, rows) = self.rows(ty, operands[0], &operands[1..]);
                let rows: Vec<Vector> =
                    rows.into_iter().map(|row| self.e.load_vector(elem, length, row)).collect();
                self.e.pick(&rows, count, |position| Some((position / length, position % length)))
            }
            VectorOp::Shuffle { mask } => {
                let sources = [operands[0], operands[1]].map(|operand| self.vector(operand));
                let (row, boundary) = (count / mask.len(), sources[0].count);
                self.e.pick(&sources, count, |position| {
                    let source = usize::try_from(mask[position / row]).ok()? * row + position % row;
                    Some(if source < boundary { (0, source) } else { (1, source - boundary) })
                })
            }
            VectorOp::Transpose { permutation } => self.transpose(operands[0], permutation, &shape(ty)),
            VectorOp::Extract { position } => return Ok(self.extract(op, position)),
            VectorOp::Insert { position } => self.insert(op, position),
            &VectorOp::Reduction(combiner) => {
                let (combine, source) = (combiner.scalar_op(elem), self.vector(operands[0]));
                let mut terms = self.scalars(&operands[1..]).into_vec();
                self.reduce(combine, source, &mut terms);
                let total = terms
                    .into_iter()
                    .reduce(|left, right| self.e.scalar_op(combine, &[left, right], &[elem; 2], elem));
                return Ok(total.expect("a vector has an element").into());
            }
            _ => return Err(self.unsupported(op)),
        };
        Ok(vector.into())
    }

    /// The length and the addresses of the contiguous runs that a vector of type `ty` covers in `memref`.
    fn rows(&mut self, ty: &Type, memref: Value, indices: &[Value]) -> (usize, Vec<Address>) {
        let (indices, mut shape) = (self.scalars(indices), shape(ty));
        let memory_strides = self.memref(memref).strides;
        let (mut length, mut inner) = (1, indices.len());
        while let Some(&extent) = shape.last()
            && inner > 0
            && (extent == 1 || self.e.literal(memory_strides[inner - 1]) == Some(length as i64))
        {
            (length, inner) = (length * extent, inner - 1);
            shape.pop();
        }
        let address = |mut row: usize| {
            let mut indices = indices.clone();
            for (index, extent) in indices[..inner].iter_mut().rev().zip(shape.iter().rev()) {
                let coordinate = self.e.index((row % extent) as i64);
                (*index, row) = (self.e.add(*index, coordinate), row / extent);
            }
            self.address(memref, &indices)
        };
        (length, (0..lane_count(ty) / length).map(address).collect())
    }

    fn broadcast(&mut self, source: Value, ty: &Type) -> Vector {
        let (from, to) = (shape(self.func.ty(source)), shape(ty));
        let source = match self.get(source) {
            Lowered::Scalar(scalar) => return self.e.broadcast(ty.elem(), lane_count(ty), scalar),
            _ => self.vector(source),
        };
        let stretched =
            from.iter().zip(strides(&from)).map(|(&extent, stride)| if extent == 1 { 0 } else { stride });
        let steps: Vec<usize> = std::iter::repeat_n(0, to.len() - from.len()).chain(stretched).collect();
        self.e.pick(&[source], lane_count(ty), |position| Some((0, relocate(position, &to, &steps))))
    }

    fn transpose(&mut self, source: Value, permutation: &[usize], to: &[usize]) -> Vector {
        let (from, source) = (shape(self.func.ty(source)), self.vector(source));
        let interleaved = (permutation == [1, 0]).then(|| self.e.transpose_matrix(&source, from[0], from[1]));
        interleaved.flatten().unwrap_or_else(|| {
            let (strides, count) = (strides(&from), source.count);
            let steps: Vec<usize> = permutation.iter().map(|&axis| strides[axis]).collect();
            self.e.pick(&[source], count, |position| Some((0, relocate(position, to, &steps))))
        })
    }

    /// Where in the row-major order of `vector` the part at `position` starts.
    fn start(&mut self, op: Op, position: &[Dim], vector: Value) -> Reg {
        let [position] = self.func.mixed(op, [position]);
        let (position, zero) = (self.mixed(&position), self.e.index(0));
        position.into_iter().zip(strides(&shape(self.func.ty(vector)))).fold(
            zero,
            |start, (index, stride)| {
                let skipped = self.e.scale(index, stride as i64);
                self.e.add(start, skipped)
            },
        )
    }

    /// `start`, if it is a constant that leaves room for `length` elements in `vector`.
    fn known_start(&self, start: Reg, length: usize, vector: &Vector) -> Option<usize> {
        self.e.literal(start).map(|start| start as usize).filter(|&start| start <= vector.count - length)
    }

    /// Copies `vector` to the stack, and returns that address and the one of its element `start`. Even in
    /// code that a check makes unreachable, the part stays inside the copy.
    fn spill_with_part(&mut self, vector: &Vector, start: Reg, length: usize) -> (Reg, Address) {
        let (slot, start) =
            (self.e.spill(vector), self.e.with_literal(Opcode::Umin, start, (vector.count - length) as i64));
        (slot, self.e.address(slot, &[start], vector.elem.bytes()))
    }

    fn extract(&mut self, op: Op, position: &[Dim]) -> Lowered {
        let (source, ty) = (self.func.operand(op, 0), self.func.ty(self.func.result(op)));
        let (start, length, source) = (self.start(op, position, source), lane_count(ty), self.vector(source));
        let part = match self.known_start(start, length, &source) {
            Some(start) if ty.is_scalar() => return self.e.extract(&source, start).into(),
            Some(start) => self.e.slice(&source, start, length),
            None => {
                let (_, address) = self.spill_with_part(&source, start, length);
                self.e.load_vector(source.elem, length, address)
            }
        };
        if ty.is_scalar() { self.e.extract(&part, 0).into() } else { part.into() }
    }

    fn insert(&mut self, op: Op, position: &[Dim]) -> Vector {
        let [source, dest] = [0, 1].map(|index| self.func.operand(op, index));
        let (start, length, dest) =
            (self.start(op, position, dest), lane_count(self.func.ty(source)), self.vector(dest));
        let (known, count) = (self.known_start(start, length, &dest), dest.count);
        let part = match (self.get(source), known) {
            (Lowered::Scalar(scalar), Some(start)) => return self.e.insert(&dest, start, scalar),
            (Lowered::Scalar(scalar), None) => self.e.join(dest.elem, &[scalar]),
            _ => self.vector(source),
        };
        if let Some(start) = known {
            let inside = start..start + length;
            return self.e.pick(&[dest, part], count, |at| {
                Some(if inside.contains(&at) { (1, at - start) } else { (0, at) })
            });
        }
        let (slot, address) = self.spill_with_part(&dest, start, length);
        self.e.store_vector(&part, address);
        self.e.reload(dest.elem, count, slot)
    }

    /// Folds `vector` in halves, and adds to `terms` the scalars that are left to combine.
    fn reduce(&mut self, combine: ScalarOp, mut vector: Vector, terms: &mut Vec<Reg>) {
        let lanes = vector.lanes_per_register();
        while vector.count > 1 {
            // Whole registers pair up without a shuffle.
            let unit = if vector.count >= 2 * lanes { lanes } else { 1 };
            let half = vector.count / (2 * unit) * unit;
            let halves = [0, half].map(|start| self.e.slice(&vector, start, half));
            let folded = self.e.vector_op(combine, &halves, vector.elem);
            let left_over = vector.count - 2 * half;
            if left_over.is_multiple_of(lanes) {
                let source = |at: usize| Some(if at < half { (0, at) } else { (1, at + half) });
                vector = self.e.pick(&[folded, vector], half + left_over, source);
            } else {
                let rest = self.e.slice(&vector, 2 * half, left_over);
                self.reduce(combine, rest, terms);
                vector = folded;
            }
        }
        terms.push(self.e.extract(&vector, 0));
    }
}
