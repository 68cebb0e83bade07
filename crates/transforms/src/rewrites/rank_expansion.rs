//! An `insert_slice` that only adds unit dimensions is absorbed by the `extract_slice` next to it.

use tensorlift_ir::{Dim, Func, Mixed, Op, Slice};

use super::views::{SliceOp, verifies};
use crate::{PatternSet, Rewrite, rewrite};

pub fn drop_rank_expansion() -> PatternSet {
    PatternSet::new()
        .with("extract-of-rank-expansion", extract_of_expansion)
        .with("rank-expansion-of-extract", expansion_of_extract)
}

/// The extract drops just the dimensions that the insert added, so it can read the insert's source.
fn extract_of_expansion(func: &Func, op: Op) -> Option<Rewrite> {
    let extract = SliceOp::extract(func, op)?;
    let insert = SliceOp::insert(func, func.defining_op(extract.whole)?)?;
    if func.uses(extract.whole).len() != 1 || extract.dropped != insert.dropped || !insert.is_cast_like(func)
    {
        return None;
    }
    let [offsets, sizes, strides] = [&extract.slice.offsets, &extract.slice.sizes, &extract.slice.strides]
        .map(|list| extract.reduced(list));
    for (d, &extent) in func.ty(insert.part).shape().iter().enumerate() {
        verifies(offsets[d].as_static(), sizes[d].as_static(), strides[d].as_static(), extent)
            .then_some(())?;
    }
    let at_origin = |d: usize| func.resolve(extract.slice.offsets[d]) == Mixed::Static(0);
    let loses_offset = (0..extract.dropped.len()).any(|d| extract.dropped[d] && !at_origin(d));
    rewrite(move |rw| {
        if loses_offset {
            rw.keep_checks(op);
        }
        let direct = rw.extract_slice(insert.part, &Slice { offsets, sizes, strides });
        rw.replace(op, &[direct]);
    })
}

/// The insert puts back unit dimensions that the extract dropped, so the extract can keep them.
fn expansion_of_extract(func: &Func, op: Op) -> Option<Rewrite> {
    let insert = SliceOp::insert(func, op).filter(|_| !func.results(op).is_empty())?;
    let extract = SliceOp::extract(func, func.defining_op(insert.part)?)?;
    if func.uses(insert.part).len() != 1 || !insert.is_cast_like(func) {
        return None;
    }
    // The destination's type may be more or less static than this, which the extract's sizes fix.
    let shape: Vec<Dim> = Mixed::shape(&insert.slice.sizes);
    extract.admits(&shape).then_some(())?;
    rewrite(move |rw| {
        let result = rw.ty(insert.part).with_shape(&shape);
        let expanded = rw.extract_slice_as(extract.whole, &extract.slice, result);
        rw.replace_with_cast(op, expanded);
    })
}
