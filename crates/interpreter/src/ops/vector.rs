//! The `vector` dialect.

use tensorlift_ir::ops::{Transfer, VectorOp, scalar_text, vector_text};
use tensorlift_ir::{Elem, Result, Scalar};

use super::{scalar, tensor};
use crate::datum::{Data, Datum, Operands, none, one};
use crate::decode::Step;
use crate::layout::{Layout, Numbers, check_index, for_each_index};
use crate::machine::Machine;
use crate::view::{View, static_sizes};

impl Machine<'_> {
    pub fn vector(&mut self, op: &VectorOp, step: &Step, mut operands: Operands) -> Result<Data> {
        let (elem, sizes) = (|| step.result_type().elem(), || static_sizes(step.result_type()));
        match op {
            VectorOp::Broadcast => {
                let (source, sizes) = (operands.datum().into_view()?, sizes());
                let strides = source.layout.axes().map(|(size, stride)| if size == 1 { 0 } else { stride });
                let strides = std::iter::repeat_n(0, sizes.len() - source.rank()).chain(strides);
                one(source.read(&Layout::from_axes(0, sizes.into_iter().zip(strides)))?)
            }
            VectorOp::FromElements => tensor::from_elements(step, operands),
            VectorOp::Step => {
                one(View::generate(elem(), &sizes(), |index| Ok(Scalar::int(elem(), index[0])))?)
            }
            VectorOp::Extract { position } => {
                let source = operands.view();
                let part = source.layout.inner(&operands.mixed(position))?;
                if step.result_type().is_scalar() {
                    return one(source.at(part.offset)?);
                }
                one(source.read(&part)?.reshaped(&sizes())?)
            }
            VectorOp::Insert { position } => {
                let (source, dest) = (operands.datum().into_view()?, operands.view().into_unique()?);
                let part = dest.layout.inner(&operands.mixed(position))?;
                dest.write(&part, &source.reshaped(&part.sizes)?)?;
                one(dest)
            }
            VectorOp::ExtractStridedSlice { offsets, .. } => {
                let (source, mut offsets) = (operands.view(), offsets.clone());
                offsets.resize(source.rank(), 0);
                one(source.read(&source.layout.window(&offsets, &sizes())?)?)
            }
            VectorOp::InsertStridedSlice { offsets } => {
                let (source, dest) = (operands.view(), operands.view().into_unique()?);
                write_vector(&source, &dest, offsets)?;
                one(dest)
            }
            VectorOp::Shuffle { mask } => one(shuffle(&operands.view(), &operands.view(), mask, &sizes())?),
            VectorOp::Transpose { permutation } => {
                let source = operands.view();
                one(source.read(&source.layout.select(permutation.iter().copied()))?)
            }
            VectorOp::ShapeCast => one(operands.view().reshaped(&sizes())?),
            VectorOp::Bitcast => one(bitcast(&operands.view(), elem(), &sizes())?),
            VectorOp::Reduction(combiner) => {
                let elements = operands.view().elements()?;
                let mut values = operands.0.map(|accumulator| accumulator.scalar()).chain(elements);
                let first = values.next().expect("a vector has elements");
                one(values.try_fold(first, |total, value| {
                    scalar::eval(combiner.scalar_op(elem()), &[total, value], elem())
                })?)
            }
            VectorOp::Load => {
                let (source, sizes) = (operands.view(), sizes());
                let part = vector_window(&source.layout, &operands.indices(source.rank()), &sizes)?;
                one(source.read(&part)?.reshaped(&sizes)?)
            }
            VectorOp::Store => {
                let (source, dest) = (operands.view(), operands.view());
                write_vector(&source, &dest, &operands.indices(dest.rank())).map(none)
            }
            VectorOp::TransferRead(transfer) => {
                let source = operands.view();
                let (start, padding) = (operands.indices(source.rank()), operands.scalar());
                let mask = transfer.masked.then(|| operands.view());
                one(View::generate(elem(), &sizes(), |lane| {
                    let position = lane_position(transfer, &source.layout, &start, mask.as_deref(), lane)?;
                    position.map_or(Ok(padding), |position| source.at(position))
                })?)
            }
            VectorOp::TransferWrite(transfer) => {
                let (source, dest) =
                    (operands.view(), operands.view().into_destination(step.operand_type(1))?);
                let (start, mask) = (operands.indices(dest.rank()), transfer.masked.then(|| operands.view()));
                for_each_index(source.sizes(), |lane| {
                    let position = lane_position(transfer, &dest.layout, &start, mask.as_deref(), lane)?;
                    position.map_or(Ok(()), |position| dest.buffer.set(position, source.load(lane)?))
                })?;
                one(dest)
            }
            VectorOp::Print(punctuation) => {
                let text = match operands.datum() {
                    Datum::Absent => String::new(),
                    Datum::Scalar(value) => scalar_text(value),
                    Datum::Shaped(vector) => {
                        let shape: Vec<usize> = vector.sizes().iter().map(|&size| size as usize).collect();
                        vector_text(&shape, &vector.elements()?)
                    }
                };
                self.print(text + punctuation.text()).map(none)
            }
            VectorOp::PrintString(text) => self.print(text).map(none),
        }
    }
}

/// The part of `whole` from `start` on that a vector covers, along the last dimensions.
fn vector_window(whole: &Layout, start: &[i64], vector: &[i64]) -> Result<Layout> {
    let mut sizes: Numbers =
        vector.iter().rev().copied().chain(std::iter::repeat(1)).take(whole.rank()).collect();
    sizes.reverse();
    let offset = whole.checked_position(start)?;
    for (dimension, (first, size)) in start.iter().zip(&sizes).enumerate() {
        check_index(first.saturating_add(size - 1), dimension, whole.sizes[dimension])?;
    }
    Ok(Layout { offset, sizes, strides: whole.strides.clone() })
}

fn write_vector(vector: &View, dest: &View, start: &[i64]) -> Result<()> {
    let part = vector_window(&dest.layout, start, vector.sizes())?;
    dest.write(&part, &vector.reshaped(&part.sizes)?)
}

fn shuffle(first: &View, second: &View, mask: &[i64], sizes: &[i64]) -> Result<View> {
    let rows = Layout::row_major(sizes);
    View::generate(first.elem, sizes, |index| {
        let (picked, row_length) = (mask[index[0] as usize], rows.strides[0]);
        match rows.position(index) + (picked - index[0]) * row_length {
            _ if picked < 0 => Ok(Scalar::zero(first.elem)),
            position if position < first.count() => first.at(position),
            position => second.at(position - first.count()),
        }
    })
}

/// Regroups the bits, lowest first. An `i1` is one bit here, though it fills a byte in memory.
fn bitcast(source: &View, elem: Elem, sizes: &[i64]) -> Result<View> {
    let layout = Layout::row_major(sizes);
    if source.elem != Elem::I1 && elem != Elem::I1 {
        return Ok(View { elem, ..source.with_layout(layout) });
    }
    let (from, to) = (i64::from(source.elem.bits()), i64::from(elem.bits()));
    View::generate(elem, sizes, |index| {
        let first = layout.position(index) * to;
        let bit =
            |at: i64| source.at(at / from).map(|element| (element.bits() >> (at % from) & 1) << (at - first));
        Ok(Scalar::from_bits(elem, (first..first + to).map(bit).sum::<Result<u64>>()?))
    })
}

/// Where a transfer's `lane` lies. `None` if it is masked off or past a bound that may be passed.
fn lane_position(
    transfer: &Transfer,
    memory: &Layout,
    start: &[i64],
    mask: Option<&View>,
    lane: &[i64],
) -> Result<Option<i64>> {
    let (mut indices, mut mask_index, mut inside) = (Numbers::from(start), Numbers::new(), true);
    for (dimension, index) in indices.iter_mut().enumerate() {
        let results = &transfer.permutation_map.results;
        if let Some(axis) = results.iter().position(|result| result.as_dim() == Some(dimension)) {
            *index = index.saturating_add(lane[axis]);
            inside &= transfer.in_bounds[axis] || *index < memory.sizes[dimension];
            mask_index.push(lane[axis]);
        }
    }
    if !inside || mask.map(|mask| mask.load(&mask_index)).transpose()?.is_some_and(|bit| bit.bits() == 0) {
        return Ok(None);
    }
    memory.checked_position(&indices).map(Some)
}
