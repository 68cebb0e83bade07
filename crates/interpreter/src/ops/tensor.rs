//! The `tensor` dialect.

use std::rc::Rc;

use tensorlift_ir::ops::TensorOp;
use tensorlift_ir::{Result, Scalar};

use crate::datum::{Data, Datum, Operands, one};
use crate::decode::Step;
use crate::layout::{Layout, Numbers, check_index, check_same_shape, checked_extent, for_each_index};
use crate::machine::Machine;
use crate::view::{View, static_sizes};

/// With both amounts within this bound, a padded extent cannot wrap.
const MAX_PADDING: u64 = 1 << 61;

impl Machine<'_> {
    pub fn tensor(&mut self, op: &TensorOp, step: &Step, mut operands: Operands) -> Result<Data> {
        let ty = || step.result_type();
        match op {
            TensorOp::Empty => one(View::zeros(ty().elem(), &operands.mixed(ty().shape()))?),
            TensorOp::Dim => one(operands.view().extent(operands.index())?),
            TensorOp::Rank => one(operands.view().rank() as i64),
            TensorOp::Cast => one(operands.view()),
            TensorOp::Bitcast => one(View { elem: ty().elem(), ..Rc::unwrap_or_clone(operands.view()) }),
            TensorOp::Extract => {
                let source = operands.view();
                one(source.load(&operands.indices(source.rank()))?)
            }
            TensorOp::Insert => {
                let (value, dest) = (operands.scalar(), operands.view().into_unique()?);
                dest.store(&operands.indices(dest.rank()), value)?;
                one(dest)
            }
            TensorOp::FromElements => from_elements(step, operands),
            TensorOp::Splat => one(View::splat(operands.scalar(), &operands.mixed(ty().shape()))?),
            TensorOp::Generate => one(View::generate(ty().elem(), &operands.mixed(ty().shape()), |index| {
                self.element(step, index)
            })?),
            TensorOp::ExtractSlice(spec) => {
                let source = operands.view();
                one(source.read(&operands.reduced_slice(&source.layout, spec, ty().shape())?)?)
            }
            TensorOp::InsertSlice(spec) | TensorOp::ParallelInsertSlice(spec) => {
                let (source, dest) = (operands.view(), operands.view().into_unique()?);
                dest.write(
                    &operands.reduced_slice(&dest.layout, spec, step.operand_type(0).shape())?,
                    &source,
                )?;
                if step.results.is_empty() {
                    self.slots[step.operands[1].slot] = dest.into();
                    return Ok(Data::new());
                }
                one(dest)
            }
            TensorOp::CollapseShape(groups) => {
                let source = operands.view();
                one(source.reshaped(&source.layout.collapse(groups)?.sizes)?)
            }
            TensorOp::ExpandShape { groups, output_shape } => {
                let source = operands.view();
                one(source.reshaped(&source.layout.expand(groups, &operands.mixed(output_shape))?.sizes)?)
            }
            TensorOp::Reshape => one(operands.view().reshaped(&operands.view().as_shape()?)?),
            TensorOp::Concat { dimension } => one(concat(*dimension, operands)?),
            TensorOp::Pad { low, high, .. } => {
                one(self.pad(step, &operands.view(), &operands.mixed(low), &operands.mixed(high))?)
            }
            TensorOp::Gather { dims, .. } => {
                one(gather(&operands.view(), &operands.view(), dims, ty().rank())?)
            }
            TensorOp::Scatter { dims } => {
                let (source, dest) = (operands.view(), operands.view().into_unique()?);
                scatter(&source, &dest, &operands.view(), dims)?;
                one(dest)
            }
        }
    }

    /// What the op's region yields at `index`.
    fn element(&mut self, step: &Step, index: &[i64]) -> Result<Scalar> {
        Ok(self.run(&step.bodies[0], index.iter().map(|&index| Datum::from(index)))?[0].scalar())
    }

    fn pad(&mut self, step: &Step, source: &View, low: &[i64], high: &[i64]) -> Result<View> {
        let (mut sizes, mut kept) = (Numbers::new(), Numbers::new());
        let (mut from, mut to) = (Numbers::new(), Numbers::new());
        for ((&extent, &low), &high) in source.sizes().iter().zip(low).zip(high) {
            for amount in [low, high] {
                require!(amount.unsigned_abs() <= MAX_PADDING, "padding by {amount} overflows");
            }
            let size = checked_extent((low + extent + high).into())?;
            let (skipped, start) = ((-low).clamp(0, extent), low.clamp(0, size));
            sizes.push(size);
            kept.push((extent - skipped).min(size - start));
            from.push(skipped);
            to.push(start);
        }
        let (func, body) = (step.func, &step.bodies[0].blocks[0]);
        let is_uniform = body.arguments.iter().all(|&index| func.uses(index).is_empty())
            && func.effects(step.op).is_removable();
        let has_border = sizes != kept && !sizes.contains(&0);
        let padded = if is_uniform && has_border {
            View::splat(self.element(step, &[])?, &sizes)?
        } else {
            View::generate(source.elem, &sizes, |index| {
                let inside = (0..index.len()).all(|axis| (0..kept[axis]).contains(&(index[axis] - to[axis])));
                if inside { Ok(Scalar::zero(source.elem)) } else { self.element(step, index) }
            })?
        };
        padded.write(
            &padded.layout.window(&to, &kept)?,
            &source.with_layout(source.layout.window(&from, &kept)?),
        )?;
        Ok(padded)
    }
}

pub fn from_elements(step: &Step, mut operands: Operands) -> Result<Data> {
    let ty = step.result_type();
    one(View::generate(ty.elem(), &static_sizes(ty), |_| Ok(operands.scalar()))?)
}

fn concat(dimension: usize, mut operands: Operands) -> Result<View> {
    let inputs: Vec<_> = (0..operands.remaining()).map(|_| operands.view()).collect();
    let mut sizes = inputs[0].layout.sizes.clone();
    for input in &inputs {
        sizes[dimension] = input.sizes()[dimension];
        check_same_shape(&sizes, input.sizes())?;
    }
    sizes[dimension] = checked_extent(inputs.iter().map(|input| i128::from(input.sizes()[dimension])).sum())?;
    let result = View::zeros(inputs[0].elem, &sizes)?;
    let mut offsets = vec![0; sizes.len()];
    for input in &inputs {
        result.write(&result.layout.window(&offsets, input.sizes())?, input)?;
        offsets[dimension] += input.sizes()[dimension];
    }
    Ok(result)
}

/// How a gather or a scatter pairs the slices of a table with those of its other, batched tensor.
struct Lookup<'a> {
    table: &'a Layout,
    indices: &'a View,
    dims: &'a [usize],
    /// The slice of the table at coordinates 0.
    slice: Layout,
    batch: &'a [i64],
}

impl<'a> Lookup<'a> {
    fn new(table: &'a Layout, indices: &'a View, dims: &'a [usize], batched_rank: usize) -> Result<Self> {
        let (batch, tuple) = indices.sizes().split_at(indices.rank() - 1);
        check_same_shape(tuple, &[dims.len() as i64])?;
        let keeps_units = batched_rank == batch.len() + table.rank();
        let axes = table.axes().enumerate().filter(|(axis, _)| keeps_units || !dims.contains(axis));
        let axes = axes.map(|(axis, (size, stride))| (if dims.contains(&axis) { 1 } else { size }, stride));
        Ok(Self { table, indices, dims, slice: Layout::from_axes(0, axes), batch })
    }

    fn batched_sizes(&self) -> Numbers {
        self.batch.iter().chain(&self.slice.sizes).copied().collect()
    }

    /// Visits each slice of the table with its partner in the batched tensor.
    fn for_each(mut self, mut visit: impl FnMut(&Layout, &Layout) -> Result<()>) -> Result<()> {
        let mut partner = Layout::row_major(&self.slice.sizes);
        let (mut coordinate, slice_length) = (0, partner.sizes.iter().product::<i64>());
        for_each_index(self.batch, |_| {
            self.slice.offset = 0;
            for &dimension in self.dims {
                let index = self.indices.at(coordinate)?.signed();
                check_index(index, dimension, self.table.sizes[dimension])?;
                self.slice.offset += index * self.table.strides[dimension];
                coordinate += 1;
            }
            visit(&self.slice, &partner)?;
            partner.offset += slice_length;
            Ok(())
        })
    }
}

fn gather(source: &View, indices: &View, dims: &[usize], rank: usize) -> Result<View> {
    let lookup = Lookup::new(&source.layout, indices, dims, rank)?;
    let result = View::zeros(source.elem, &lookup.batched_sizes())?;
    lookup.for_each(|slice, partner| result.buffer.copy_from(partner, &source.buffer, slice, source.elem))?;
    Ok(result)
}

fn scatter(source: &View, dest: &View, indices: &View, dims: &[usize]) -> Result<()> {
    let lookup = Lookup::new(&dest.layout, indices, dims, source.rank())?;
    check_same_shape(source.sizes(), &lookup.batched_sizes())?;
    lookup.for_each(|slice, partner| dest.buffer.copy_from(slice, &source.buffer, partner, dest.elem))
}
