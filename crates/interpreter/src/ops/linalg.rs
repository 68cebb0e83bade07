//! The `linalg` dialect. Loops run in row-major order, and read live memory.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use tensorlift_ir::ops::{LinalgOp, ScalarOp, Structured};
use tensorlift_ir::{AffineExpr, AffineMap, Result, Scalar};

use super::{affine, packing, scalar};
use crate::datum::{Data, Datum, Operands, one};
use crate::decode::Step;
use crate::layout::{Layout, Numbers, check_index, check_same_shape, for_each_index};
use crate::machine::Machine;
use crate::view::View;

impl Machine<'_> {
    pub fn linalg(&mut self, op: &LinalgOp, step: &Step, mut operands: Operands) -> Result<Data> {
        match op {
            LinalgOp::Structured(form) => self.structured(form, step, operands),
            LinalgOp::Index(dim) => one(self.positions.last().expect("a structured op is running")[*dim]),
            LinalgOp::Softmax { dimension } => {
                into_destination(step, operands.view(), operands.view(), |source, dest| {
                    softmax(source, dest, *dimension)
                })
            }
            LinalgOp::Pack { packing, padded } => {
                into_destination(step, operands.view(), operands.view(), |source, dest| {
                    let padding = padded.then(|| operands.scalar());
                    packing::pack(source, dest, padding, packing, &operands.mixed(&packing.inner_tiles))
                })
            }
            LinalgOp::Unpack(packing) => {
                into_destination(step, operands.view(), operands.view(), |source, dest| {
                    packing::unpack(source, dest, packing, &operands.mixed(&packing.inner_tiles))
                })
            }
        }
    }

    fn structured(&mut self, form: &Structured, step: &Step, operands: Operands) -> Result<Data> {
        let mut views = Vec::new();
        for (position, operand) in operands.rest().into_iter().enumerate() {
            let view = operand.into_view()?;
            let is_output = position >= form.input_count;
            views.push(if is_output { view.into_destination(step.operand_type(position))? } else { view });
        }
        let extents = loop_extents(form, &views)?;
        let accesses: Vec<_> =
            views.iter().zip(&form.maps).map(|(view, map)| Access::new(view, map)).collect();
        let body = &step.bodies[0].blocks[0];
        let mut places = vec![0; accesses.len()];
        self.positions.push(extents.clone());
        for_each_index(&extents, |index| {
            self.positions.last_mut().expect("it was pushed above").copy_from_slice(index);
            for ((access, place), argument) in accesses.iter().zip(&mut places).zip(body.arguments) {
                *place = access.position(index)?;
                self.slots[argument.index()] = access.view.at(*place)?.into();
            }
            let yielded = self.run_to_terminator(body)?.expect("a verified body yields");
            for (output, value) in (form.input_count..).zip(&yielded.operands) {
                views[output].buffer.set(places[output], self.slots[value.slot].scalar())?;
            }
            Ok(())
        })?;
        self.positions.pop();
        let outputs = views.into_iter().enumerate().skip(form.input_count);
        let tensors = outputs.filter(|&(position, _)| step.operand_type(position).is_tensor());
        Ok(tensors.map(|(_, view)| Datum::from(view)).collect())
    }
}

/// Runs an op of one source and one destination. On memrefs it has no result to take the latter.
fn into_destination(
    step: &Step,
    source: Rc<View>,
    dest: Rc<View>,
    write: impl FnOnce(&View, &View) -> Result<()>,
) -> Result<Data> {
    let dest = dest.into_destination(step.operand_type(1))?;
    write(&source, &dest)?;
    one(dest)
}

/// Every dimension that a loop indexes directly must have that loop's extent.
fn loop_extents(form: &Structured, views: &[Rc<View>]) -> Result<Numbers> {
    let mut extents = vec![None; form.iterators.len()];
    for (operand, (view, map)) in views.iter().zip(&form.maps).enumerate() {
        for (dimension, (result, &size)) in map.results.iter().zip(view.sizes()).enumerate() {
            let extent = result.as_dim().map_or(size, |dim| *extents[dim].get_or_insert(size));
            require!(
                size == extent,
                "dimension {dimension} of operand {operand} has extent {size}, but its loop has extent {extent}"
            );
        }
    }
    require!(!extents.contains(&None), "no operand gives the extent of every loop");
    Ok(extents.into_iter().flatten().collect())
}

/// An operand's indexing map, split into strides over the loops and the indices that need a check.
struct Access<'a> {
    view: &'a View,
    direct: Layout,
    computed: Vec<(usize, &'a AffineExpr)>,
}

impl<'a> Access<'a> {
    fn new(view: &'a View, map: &'a AffineMap) -> Self {
        let mut direct = Layout::from_axes(view.layout.offset, vec![(1, 0); map.dims]);
        let mut computed = Vec::new();
        for (dimension, result) in map.results.iter().enumerate() {
            match result.as_dim() {
                Some(dim) => {
                    direct.strides[dim] = direct.strides[dim].wrapping_add(view.layout.strides[dimension])
                }
                None => computed.push((dimension, result)),
            }
        }
        Self { view, direct, computed }
    }

    fn position(&self, loops: &[i64]) -> Result<i64> {
        let mut position = self.direct.position(loops);
        for &(dimension, expression) in &self.computed {
            let index = affine::eval(expression, loops, &[])?;
            check_index(index, dimension, self.view.sizes()[dimension])?;
            position += index * self.view.layout.strides[dimension];
        }
        Ok(position)
    }
}

fn softmax(source: &View, dest: &View, dimension: usize) -> Result<()> {
    check_same_shape(source.sizes(), dest.sizes())?;
    if source.layout.is_empty() {
        return Ok(());
    }
    let elem = source.elem;
    let apply = |op, operands: &[Scalar]| scalar::eval(op, operands, elem);
    let fold = |op, start, row: &[Scalar]| {
        row.iter().try_fold(Scalar::float(elem, start), |total, &value| apply(op, &[total, value]))
    };
    let mut rows = source.layout.sizes.clone();
    let length = std::mem::replace(&mut rows[dimension], 1);
    for_each_index(&rows, |start| {
        let place =
            |view: &View, index: i64| view.layout.position(start) + index * view.layout.strides[dimension];
        let mut row = (0..length).map(|index| source.at(place(source, index))).collect::<Result<Vec<_>>>()?;
        let largest = fold(ScalarOp::MaximumF, f64::NEG_INFINITY, &row)?;
        for value in &mut row {
            *value = apply(ScalarOp::Exp, &[apply(ScalarOp::SubF, &[*value, largest])?])?;
        }
        let sum = fold(ScalarOp::AddF, 0.0, &row)?;
        (0..).zip(row).try_for_each(|(index, value)| {
            dest.buffer.set(place(dest, index), apply(ScalarOp::DivF, &[value, sum])?)
        })
    })
}
