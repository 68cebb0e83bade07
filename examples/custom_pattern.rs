//! Picks two pattern sets, steers one with a callback, and adds a pattern of its own.
//!
//! `cargo run --example custom_pattern`

use ndarray::{Array1, array};
use tensorlift::Program;
use tensorlift::rewrite::ir::ops::ScalarOp;
use tensorlift::rewrite::ir::{Func, Op, OpKind};
use tensorlift::rewrite::{Rewrite, rewrite, sets};

const PROGRAM: &str = "
func.func @main(%x: tensor<8xf32>) -> tensor<2xf32> {
  %table = arith.constant dense<[10.0, 20.0, 30.0, 40.0]> : tensor<4xf32>
  %two = arith.constant dense<2.0> : tensor<2xf32>
  %odd = tensor.extract_slice %x[1] [4] [2] : tensor<8xf32> to tensor<4xf32>
  %picked = tensor.extract_slice %odd[2] [2] [1] : tensor<4xf32> to tensor<2xf32>
  %bias = tensor.extract_slice %table[1] [2] [1] : tensor<4xf32> to tensor<2xf32>
  %doubled = arith.mulf %picked, %two : tensor<2xf32>
  %sum = arith.addf %doubled, %bias : tensor<2xf32>
  return %sum : tensor<2xf32>
}";

/// `x * 2` becomes `x + x`. The match only reads the function; the closure that it returns edits it.
fn double_by_adding(func: &Func, op: Op) -> Option<Rewrite> {
    let OpKind::Scalar(ScalarOp::MulF) = func.kind(op) else { return None };
    let (x, factor) = (func.operand(op, 0), func.constant(func.operand(op, 1))?);
    if factor.to_f64() != 2.0 {
        return None;
    }
    rewrite(move |rw| {
        let sum = rw.apply(ScalarOp::AddF, &[x, x]);
        rw.replace(op, &[sum]);
    })
}

fn is_tiny(func: &Func, slice: Op) -> bool {
    func.ty(func.result(slice)).element_count().is_some_and(|count| count <= 4)
}

fn main() -> tensorlift::Result<()> {
    let patterns = sets::merge_consecutive_slices()
        .and(sets::fold_constant_slices(is_tiny))
        .with("double-by-adding", double_by_adding);
    let rewritten = Program::parse(PROGRAM)?.apply(&patterns)?;
    println!("{rewritten}");

    let input = Array1::<f32>::range(0.0, 8.0, 1.0);
    let result: Array1<f32> = rewritten.function(None)?.compile()?.call(&input)?;
    assert_eq!(result, array![30.0, 44.0]);
    println!("{result}");
    Ok(())
}
