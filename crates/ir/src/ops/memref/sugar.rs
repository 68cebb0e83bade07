//! The `memref` and `bufferization` ops that parse as simpler ones. A loop runs on threads only when its
//! iterations write disjoint elements, so an atomic update is a load and a store.

use super::MemRefOp;
use crate::ops::{Combiner, ScalarOp, TensorOp};
use crate::syntax::{Draft, Table};
use crate::verify::shapes::{alike, of_kind};
use crate::verify::{Verdict, ensure};
use crate::{Builder, Mixed, Slice, TypeKind, Value};

/// The kinds of atomic updates and of affine reductions. `None` assigns.
#[rustfmt::skip]
pub(crate) const UPDATES: [(&str, Option<Combiner>); 16] = {
    use Combiner::*;
    [
        ("addf", Some(Add)), ("addi", Some(Add)), ("andi", Some(And)), ("assign", None), ("maximumf", Some(MaximumF)),
        ("maxnumf", Some(MaxNumF)), ("maxs", Some(MaxSI)), ("maxu", Some(MaxUI)), ("minimumf", Some(MinimumF)),
        ("minnumf", Some(MinNumF)), ("mins", Some(MinSI)), ("minu", Some(MinUI)), ("mulf", Some(Mul)),
        ("muli", Some(Mul)), ("ori", Some(Or)), ("xori", Some(Xor)),
    ]
};

pub(crate) fn update(b: &mut Builder, combiner: Option<Combiner>, old: Value, new: Value) -> Value {
    combiner.map_or(new, |combiner| b.apply(combiner.scalar_op(b.ty(old).elem()), &[old, new]))
}

pub(super) fn register(table: &mut Table) {
    let unchanged = |_: &mut Builder, draft: &mut Draft| Ok(draft.operands.clone());
    table.sugar("memref.assume_alignment", "%, $alignment{} : !0~0", unchanged);
    table.sugar("memref.memory_space_cast", "%{} : !0 to !r", unchanged);
    table.sugar("memref.distinct_objects", " %*{} : !*", |b, draft| {
        draft.results = b.types(&draft.operands);
        Ok(draft.operands.clone())
    });
    table.sugar("memref.atomic_rmw", "&kind %, %[%i]{} : (!0, !1) -> !r", |b, draft| {
        let (([new, memref], indices), kind) = (draft.leading()?, draft.case("kind", &UPDATES)?);
        let old = b.load(memref, &indices);
        let updated = update(b, kind, old, new);
        b.store(updated, memref, &indices);
        Ok(vec![old])
    });
    table.sugar("memref.generic_atomic_rmw", "%[%i] : !0 {^}{}~e", |b, draft| {
        let (([memref], indices), [region]) = (draft.leading()?, draft.take_regions()?);
        let old = b.load(memref, &indices);
        let [updated] = b.splice(region, &[old])?[..] else {
            return Err("the region must yield one value".into());
        };
        b.store(updated, memref, &indices);
        Ok(vec![updated])
    });
    table.sugar("memref.realloc", "%|(%)|{} : !0 to !r", realloc);
    table.sugar("bufferization.alloc_tensor", "(%*)|copy(%)|{} : !r", |b, draft| match draft.operands[..] {
        [copied] if b.ty(copied).is_tensor() => Ok(vec![copied]),
        _ => Ok(vec![b.value(TensorOp::Empty, &draft.operands, draft.result()?)]),
    });
    table.sugar("bufferization.dealloc_tensor", "%{} : !0", |_, _| Ok(Vec::new()));
    table.sugar("bufferization.clone", "%{} : !0 to !r", |b, draft| {
        let [source] = draft.exactly()?;
        of_kind(b.ty(source), TypeKind::MemRef)?;
        let sizes = b.dims(source);
        let copy = b.alloc(&sizes, b.ty(source).elem(), true);
        b.op(MemRefOp::Copy, &[source, copy], &[]);
        Ok(vec![b.cast(copy, &draft.result()?)])
    });
}

fn realloc(b: &mut Builder, draft: &mut Draft) -> Verdict<Vec<Value>> {
    let (([source], size), ty) = (draft.leading()?, draft.result()?);
    alike(&[b.ty(source), &ty], TypeKind::MemRef)?;
    ensure!(b.ty(source).rank() == 1 && ty.rank() == 1, "only memrefs of rank 1 can be reallocated");
    let result = b.value(MemRefOp::Alloc { zeroed: true }, &size, ty);
    let [old, new]: [Mixed; 2] = [source, result].map(|memref| b.dim(memref, 0));
    let kept = Slice::leading(vec![b.index_op(ScalarOp::MinSI, old, new)]);
    let views = [source, result].map(|memref| b.extract_slice(memref, &kept));
    b.op(MemRefOp::Copy, &views, &[]);
    Ok(vec![result])
}
