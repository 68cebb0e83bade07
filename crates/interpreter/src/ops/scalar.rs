//! `arith` and `math` ops, element by element.

use std::rc::Rc;

use tensorlift_ir::ops::ScalarOp;
use tensorlift_ir::{Elem, Error, Result, Scalar};

use crate::datum::{Data, Operands, one};
use crate::decode::Step;
use crate::layout::check_same_shape;
use crate::view::View;

pub fn eval(op: ScalarOp, operands: &[Scalar], result: Elem) -> Result<Scalar> {
    op.eval(operands, result).ok_or_else(|| Error::unlocated("division by zero"))
}

pub fn on_shaped(op: ScalarOp, step: &Step, mut operands: Operands) -> Result<Data> {
    if step.operand_type(0).is_scalar() {
        let (condition, first, second) = (operands.scalar(), operands.view(), operands.view());
        return one(if condition.bits() == 1 { first } else { second });
    }
    let inputs: Vec<_> = (0..operands.remaining()).map(|_| operands.view()).collect();
    let output = View::zeros(step.result_type().elem(), inputs[0].sizes())?;
    map(op, &inputs, &output)?;
    one(output)
}

/// Applies `op` along contiguous views.
pub fn map(op: ScalarOp, inputs: &[Rc<View>], output: &View) -> Result<()> {
    for view in inputs.iter().map(|input| &**input).chain([output]) {
        check_same_shape(inputs[0].sizes(), view.sizes())?;
        require!(view.layout.is_contiguous(), "strides {:?} are not contiguous", view.layout.strides);
    }
    let mut values = vec![Scalar::bool(false); inputs.len()];
    for position in 0..output.count() {
        for (value, input) in values.iter_mut().zip(inputs) {
            *value = input.at(input.layout.offset + position)?;
        }
        output.buffer.set(output.layout.offset + position, eval(op, &values, output.elem)?)?;
    }
    Ok(())
}
