//! The inputs that a program is called with: those that it was made for, and spoilt ones.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use tensorlift_interpreter::Array;
use tensorlift_ir::ops::TensorOp;
use tensorlift_ir::{Bytes, Dense, Func, OpKind, Scalar, Value};

use crate::generate::{Case, FUNCTION};
use crate::rewrite_check::nudge;

/// The inputs of a call, followed by any repairs of them.
///
/// A repair differs from the inputs in one bad index. Native code may pass over that index only if no
/// result depends on it, and then its results are those of every repair.
#[derive(Clone)]
pub struct Call(pub Vec<Vec<Array>>);

pub fn around(case: &Case, rng: &mut SmallRng) -> Vec<Call> {
    let func = case.module.func(FUNCTION).expect("the generator made it");
    let mut calls = Vec::from_iter(with_bad_index(func, &case.inputs, rng));
    calls.extend(nudge(&case.inputs, rng).map(|inputs| Call(vec![inputs])));
    // After the faults, which must leave the kernel usable.
    calls.push(Call(vec![case.inputs.clone()]));
    calls.extend(with_repeated_rows(&case.inputs, rng).filter(|_| rng.random_bool(0.2)));
    calls
}

pub fn element(array: &Array, position: usize) -> Scalar {
    Dense::Elements(array.elem, array.bytes.clone()).get(position)
}

/// Whether `value` serves as indices, and as nothing else.
fn holds_indices(func: &Func, value: Value) -> bool {
    let looks_up = |op| *func.kind(op) == TensorOp::Extract.into();
    let is_lookup = |user: &tensorlift_ir::Use| match func.kind(user.op) {
        OpKind::Tensor(TensorOp::Gather { .. }) => user.index == 1,
        OpKind::Tensor(TensorOp::Scatter { .. }) => user.index == 2,
        OpKind::Linalg(_) => {
            let is_input = func.structured(user.op).is_some_and(|form| form.input_count > 0);
            is_input && user.index == 0 && func.walk_regions(func.regions(user.op)).into_iter().any(looks_up)
        }
        _ => false,
    };
    matches!(func.uses(value), [user] if is_lookup(user))
}

fn with_bad_index(func: &Func, inputs: &[Array], rng: &mut SmallRng) -> Option<Call> {
    let candidates = (0..inputs.len())
        .filter(|&at| holds_indices(func, func.params()[at]) && !inputs[at].bytes.is_empty());
    let which = candidates.choose(rng)?;
    let (indices, size) = (&inputs[which], inputs[which].elem.bytes());
    let count = indices.bytes.len() / size;
    let (position, largest) = (rng.random_range(0..count), i64::MAX >> (64 - 8 * size));
    let past = (0..count).map(|at| element(indices, at).signed()).max()? + 1;
    let bad = *[-1, past, past, largest, -largest - 1, largest / 2 + 1].choose(rng)?;
    let with = |index: i64| {
        let mut inputs = inputs.to_vec();
        inputs[which].bytes = Bytes::build(count * size, |bytes| {
            bytes.copy_from_slice(&indices.bytes);
            bytes[position * size..][..size].copy_from_slice(&index.to_le_bytes()[..size]);
        });
        inputs
    };
    Some(Call(vec![with(bad), inputs.to_vec(), with(0)]))
}

/// Makes an input the same all along one axis, so that it can be passed as a broadcast view.
fn with_repeated_rows(inputs: &[Array], rng: &mut SmallRng) -> Option<Call> {
    let mut inputs = inputs.to_vec();
    let array =
        inputs.iter_mut().filter(|array| !array.shape.is_empty() && !array.bytes.is_empty()).choose(rng)?;
    let axis = rng.random_range(0..array.shape.len());
    let row = array.shape[axis + 1..].iter().product::<usize>() * array.elem.bytes();
    let repeated =
        array.bytes.chunks(row * array.shape[axis]).flat_map(|rows| rows[..row].repeat(array.shape[axis]));
    let repeated: Vec<u8> = repeated.collect();
    array.bytes = Bytes::build(repeated.len(), |bytes| bytes.copy_from_slice(&repeated));
    Some(Call(vec![inputs]))
}
