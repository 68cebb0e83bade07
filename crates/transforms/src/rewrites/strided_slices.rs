//! Strided slices of vectors become extracts, inserts and shuffles.

use tensorlift_ir::ops::VectorOp;
use tensorlift_ir::{Builder, Func, Op, OpKind, Scalar, Type, Value};

use crate::{PatternSet, Rewrite, rewrite};

/// Leaves only extracts with one offset, and inserts between equal ranks.
pub fn decompose_strided_slices() -> PatternSet {
    PatternSet::new()
        .with("insert-of-lower-rank", insert_of_lower_rank)
        .with("extract-row-by-row", extract_row_by_row)
}

/// Turns each `vector.extract_strided_slice` with one offset that `control` accepts into extracts and
/// inserts, which may cancel against their neighbours.
pub fn strided_slices_to_chains(control: impl Fn(&Func, Op) -> bool + Send + Sync + 'static) -> PatternSet {
    PatternSet::new().with("extract-to-chain", move |func, op| {
        Extract::of(func, op).filter(|extract| extract.offsets.len() <= 1 && control(func, op))?.by_rows(op)
    })
}

/// Leaves no strided slice.
pub fn strided_slices_to_shuffles() -> PatternSet {
    decompose_strided_slices()
        .with("insert-row-by-row", insert_row_by_row)
        .with("insert-to-shuffles", insert_to_shuffles)
        .with("extract-to-shuffle", extract_to_shuffle)
}

struct Extract {
    source: Value,
    offsets: Vec<i64>,
    sizes: Vec<i64>,
    result: Type,
}

impl Extract {
    fn of(func: &Func, op: Op) -> Option<Self> {
        let OpKind::Vector(VectorOp::ExtractStridedSlice { offsets, sizes }) = func.kind(op) else {
            return None;
        };
        let (source, result) = (func.operand(op, 0), func.ty(func.result(op)).clone());
        Some(Self { source, offsets: offsets.clone(), sizes: sizes.clone(), result })
    }

    /// Takes each row out, slices it by the remaining offsets, and puts it into a vector of zeros.
    fn by_rows(self, op: Op) -> Option<Rewrite> {
        let Self { source, offsets, sizes, result } = self;
        rewrite(move |rw| {
            let Some((&first, inner)) = offsets.split_first() else { return rw.replace(op, &[source]) };
            let slice = VectorOp::ExtractStridedSlice { offsets: inner.to_vec(), sizes: sizes[1..].to_vec() };
            let mut sliced_row = |position: i64| {
                let row = extract(rw, source, &[first + position]);
                if inner.is_empty() { row } else { rw.value(slice.clone(), &[row], subvector(&result, 1)) }
            };
            let rows: Vec<Value> = (0..sizes[0]).map(&mut sliced_row).collect();
            let zeros = rw.splat(Scalar::zero(result.elem()), &result);
            let joined =
                (0..).zip(rows).fold(zeros, |dest, (position, row)| insert(rw, row, dest, &[position]));
            rw.replace(op, &[joined]);
        })
    }
}

struct Insert {
    source: Value,
    dest: Value,
    offsets: Vec<i64>,
    shape: Vec<i64>,
}

impl Insert {
    fn of(func: &Func, op: Op) -> Option<Self> {
        let OpKind::Vector(VectorOp::InsertStridedSlice { offsets }) = func.kind(op) else { return None };
        let (source, dest) = (func.operand(op, 0), func.operand(op, 1));
        Some(Self { source, dest, offsets: offsets.clone(), shape: func.ty(source).static_shape()? })
    }
}

/// What is left of a vector type once `count` leading dimensions are indexed.
fn subvector(vector: &Type, count: usize) -> Type {
    if count == vector.rank() { vector.elem().into() } else { vector.with_shape(&vector.shape()[count..]) }
}

fn extract(b: &mut Builder, vector: Value, position: &[i64]) -> Value {
    let result = subvector(b.ty(vector), position.len());
    b.value(VectorOp::Extract { position: position.iter().copied().map(Some).collect() }, &[vector], result)
}

fn insert(b: &mut Builder, part: Value, dest: Value, position: &[i64]) -> Value {
    let result = b.ty(dest).clone();
    b.value(
        VectorOp::Insert { position: position.iter().copied().map(Some).collect() },
        &[part, dest],
        result,
    )
}

/// Puts `part` at `offsets` into the subvector of `original` at `position`, and that into `dest`.
fn patch(
    b: &mut Builder,
    part: Value,
    [original, dest]: [Value; 2],
    position: &[i64],
    offsets: &[i64],
) -> Value {
    let row = extract(b, original, position);
    let result = b.ty(row).clone();
    let patched = b.value(VectorOp::InsertStridedSlice { offsets: offsets.to_vec() }, &[part, row], result);
    insert(b, patched, dest, position)
}

fn shuffle(b: &mut Builder, operands: [Value; 2], mask: impl Iterator<Item = i64>, result: Type) -> Value {
    b.value(VectorOp::Shuffle { mask: mask.collect() }, &operands, result)
}

fn extract_row_by_row(func: &Func, op: Op) -> Option<Rewrite> {
    Extract::of(func, op).filter(|extract| extract.offsets.len() != 1)?.by_rows(op)
}

fn extract_to_shuffle(func: &Func, op: Op) -> Option<Rewrite> {
    let Extract { source, offsets, sizes, result } = Extract::of(func, op)?;
    let [first] = offsets[..] else { return None };
    rewrite(move |rw| {
        let picked = shuffle(rw, [source; 2], first..first + sizes[0], result);
        rw.replace(op, &[picked]);
    })
}

fn insert_of_lower_rank(func: &Func, op: Op) -> Option<Rewrite> {
    let Insert { source, dest, offsets, shape } = Insert::of(func, op)?;
    let leading = Some(offsets.len() - shape.len()).filter(|&leading| leading > 0)?;
    rewrite(move |rw| {
        let patched = patch(rw, source, [dest; 2], &offsets[..leading], &offsets[leading..]);
        rw.replace(op, &[patched]);
    })
}

fn insert_row_by_row(func: &Func, op: Op) -> Option<Rewrite> {
    let Insert { source, dest, offsets, shape } = Insert::of(func, op)?;
    if func.ty(source) == func.ty(dest) {
        return rewrite(move |rw| rw.replace(op, &[source]));
    }
    (shape.len() == offsets.len() && shape.len() > 1).then_some(())?;
    rewrite(move |rw| {
        let patched = (0..shape[0]).fold(dest, |patched, position| {
            let row = extract(rw, source, &[position]);
            patch(rw, row, [dest, patched], &[offsets[0] + position], &offsets[1..])
        });
        rw.replace(op, &[patched]);
    })
}

/// One shuffle widens the source to the destination's type, and another blends the two.
fn insert_to_shuffles(func: &Func, op: Op) -> Option<Rewrite> {
    let Insert { source, dest, offsets, shape } = Insert::of(func, op)?;
    let [offset] = offsets[..] else { return None };
    let (result, count) = (func.ty(dest).clone(), shape[0]);
    let lanes = result.element_count()?;
    rewrite(move |rw| {
        let widening = (0..lanes).map(|lane| if lane < count { lane } else { 0 });
        let widened = shuffle(rw, [source; 2], widening, result.clone());
        let window = offset..offset + count;
        let blend = (0..lanes).map(|lane| if window.contains(&lane) { lane - offset } else { lanes + lane });
        let blended = shuffle(rw, [widened, dest], blend, result);
        rw.replace(op, &[blended]);
    })
}
