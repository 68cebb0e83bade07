//! The `memref` and `bufferization` dialects.

use std::rc::Rc;

use tensorlift_ir::ops::{BufferizationOp, MemRefOp};
use tensorlift_ir::{Dense, Error, Result, Scalar};

use crate::datum::{Data, Datum, Operands, none, one};
use crate::decode::Step;
use crate::layout::{Layout, check_same_shape, element_count};
use crate::machine::Machine;
use crate::view::View;

/// Fills what the compiler claims to overwrite, so that a wrong claim changes a result.
const POISON: u64 = 0x5b5b_5b5b_5b5b_5b5b;

impl Machine<'_> {
    pub fn memref(&mut self, op: &MemRefOp, step: &Step, mut operands: Operands) -> Result<Data> {
        match op {
            MemRefOp::Alloc { zeroed } | MemRefOp::Alloca { zeroed } => {
                let ty = step.result_type();
                let view = View::zeros_as(ty, &operands.mixed(ty.shape()))?;
                if !zeroed {
                    let length = view.buffer.bytes()?.len() / view.elem.bytes();
                    view.buffer.fill(length as i64, Scalar::from_bits(view.elem, POISON))?;
                }
                one(view)
            }
            MemRefOp::Dealloc { proven: true } => operands.view().buffer.free().map(none),
            MemRefOp::Dealloc { proven: false } | MemRefOp::Prefetch { .. } => Ok(Data::new()),
            MemRefOp::GetGlobal(name) => one(self.global(name)?),
            MemRefOp::Load => {
                let view = operands.view();
                one(view.load(&operands.indices(view.rank()))?)
            }
            MemRefOp::Store => {
                let (value, view) = (operands.scalar(), operands.view());
                view.store(&operands.indices(view.rank()), value).map(none)
            }
            MemRefOp::Copy => {
                let (source, target) = (operands.view(), operands.view());
                target.write(&target.layout, &source).map(none)
            }
            MemRefOp::Dim => one(operands.view().extent(operands.index())?),
            MemRefOp::Rank => one(operands.view().rank() as i64),
            MemRefOp::ExtractStridedMetadata => {
                let view = operands.view();
                let Layout { offset, sizes, strides } = &view.layout;
                let numbers =
                    [offset].into_iter().chain(sizes).chain(strides).map(|&number| Datum::from(number));
                Ok([view.with_layout(Layout::default()).into()].into_iter().chain(numbers).collect())
            }
            _ => {
                let source = operands.view();
                one(source
                    .with_layout(derived_layout(op, step, &source, operands)?.conformed(step.result_type())?))
            }
        }
    }

    fn global(&mut self, name: &str) -> Result<Rc<View>> {
        if let Some(view) = self.globals.get(name) {
            return Ok(view.clone());
        }
        let missing = || Error::unlocated(format!("there is no global @{name}"));
        let global = *self.program.globals.get(name).ok_or_else(missing)?;
        let zero = Dense::Splat(Scalar::zero(global.ty.elem()));
        let mut view = View::constant(global.initial.as_ref().unwrap_or(&zero), &global.ty)?;
        if global.constant {
            view.buffer.freeze()?;
        } else {
            view = view.copied()?;
        }
        Ok(self.globals.entry(&global.name).or_insert(Rc::new(view)).clone())
    }
}

/// The layout of an op that makes another view of its source.
fn derived_layout(op: &MemRefOp, step: &Step, source: &View, mut operands: Operands) -> Result<Layout> {
    match op {
        MemRefOp::Cast => Ok(source.layout.clone()),
        MemRefOp::Subview(spec) => operands.reduced_slice(&source.layout, spec, step.result_type().shape()),
        MemRefOp::CollapseShape(groups) => source.layout.collapse(groups),
        MemRefOp::ExpandShape { groups, output_shape } => {
            source.layout.expand(groups, &operands.mixed(output_shape))
        }
        MemRefOp::Reshape => Ok(source.reshaped(&operands.view().as_shape()?)?.layout),
        MemRefOp::Transpose { permutation } => Ok(source.layout.select(permutation.iter().copied())),
        MemRefOp::ReinterpretCast(spec) => {
            let slice = operands.slice(spec);
            let layout = Layout::from_axes(slice.offsets[0], slice.sizes.into_iter().zip(slice.strides));
            let length = source.buffer.bytes()?.len() / source.elem.bytes();
            require!(
                element_count(&layout.sizes)? == 0 || layout.span().is_some_and(|span| span.end <= length),
                "offset {}, sizes {:?} and strides {:?} reach outside the allocation of {length} elements",
                layout.offset,
                layout.sizes,
                layout.strides
            );
            Ok(layout)
        }
        _ => unreachable!("{op:?} makes no view"),
    }
}

pub fn bufferization(op: &BufferizationOp, step: &Step, mut operands: Operands) -> Result<Data> {
    let source = operands.view();
    match op {
        BufferizationOp::ToTensor { .. } => one(source.copied()?),
        BufferizationOp::ToBuffer { read_only } => {
            let copy = source.copied_as(step.result_type())?;
            if *read_only {
                copy.buffer.freeze()?;
            }
            one(copy)
        }
        BufferizationOp::MaterializeInDestination if step.results.is_empty() => {
            let target = operands.view();
            target.write(&target.layout, &source).map(none)
        }
        BufferizationOp::MaterializeInDestination => {
            check_same_shape(source.sizes(), operands.view().sizes())?;
            one(source)
        }
    }
}
