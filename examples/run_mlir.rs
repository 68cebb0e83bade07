//! Runs an MLIR file on ndarray arrays, and checks it against ndarray and against the interpreter.

use ndarray::{Array2, Axis, Ix2, concatenate};
use tensorlift::{PooledArray, Program};

fn main() -> tensorlift::Result<()> {
    let kernel = Program::parse(include_str!("gather_concat.mlir"))?.function(None)?.compile()?;

    let table = |shape| Array2::from_shape_fn(shape, |(row, column)| (row * 100 + column) as f32);
    let (users, items, dense) = (table((20_000, 32)), table((50_000, 64)), table((16_384, 13)));
    // MLIR's integers have no sign, so `u32` feeds `i32` as well as `i32` does.
    let ids = |count| Array2::from_shape_fn((16_384, 1), |(sample, _)| sample as u32 * 7919 % count);
    let (user_ids, item_ids) = (ids(20_000), ids(50_000));
    let inputs = (&users, &user_ids, &items, &item_ids, &dense);
    let features: PooledArray<f32, Ix2> = kernel.call(inputs)?;

    let look_up = |table: &Array2<f32>, ids: &Array2<u32>| {
        table.select(Axis(0), &ids.iter().map(|&id| id as usize).collect::<Vec<_>>())
    };
    assert_eq!(
        features,
        concatenate![Axis(1), look_up(&users, &user_ids), look_up(&items, &item_ids), dense]
    );
    kernel.check(inputs)?;
    println!("features of shape {:?} match ndarray and the interpreter", features.shape());
    Ok(())
}
