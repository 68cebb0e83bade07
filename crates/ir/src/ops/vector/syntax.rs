//! The syntax of the `vector` dialect.

use std::sync::Arc;

use super::VectorOp::{self, *};
use super::{Combiner, Punctuation, Transfer};
use crate::syntax::{Draft, Literal, Literals, Table};
use crate::verify::{Verdict, ensure};
use crate::{AffineMap, Builder, Func, Op, Scalar, Type, Value};

#[rustfmt::skip]
pub(super) const COMBINERS: [(&str, Combiner); 13] = {
    use Combiner::*;
    [
        ("add", Add), ("mul", Mul), ("minsi", MinSI), ("minui", MinUI), ("maxsi", MaxSI), ("maxui", MaxUI),
        ("and", And), ("or", Or), ("xor", Xor), ("minimumf", MinimumF), ("maximumf", MaximumF),
        ("minnumf", MinNumF), ("maxnumf", MaxNumF),
    ]
};

const PUNCTUATION: [(&str, Punctuation); 5] = [
    ("no_punctuation", Punctuation::None),
    ("newline", Punctuation::Newline),
    ("comma", Punctuation::Comma),
    ("open", Punctuation::Open),
    ("close", Punctuation::Close),
];

pub fn register(table: &mut Table) {
    super::masks::register(table);
    super::products::register(table);
    super::sugar::register(table);
    table.plain("vector.broadcast", " %{} : !0 to !r", Broadcast);
    table.plain("vector.splat", " %{} : !r", Broadcast);
    table.plain("vector.from_elements", " %*{} : !r", FromElements);
    table.plain("vector.step", "{} : !r", Step);
    table.plain("vector.shape_cast", " %{} : !0 to !r", ShapeCast);
    table.plain("vector.bitcast", " %{} : !0 to !r", Bitcast);
    table.plain("vector.load", " %[%i]{} : !0, !r", Load);
    table.plain("vector.store", " %, %[%i]{} : !1, !0", Store);
    table.op("vector.extract", " %#static_position{} : !r from !0", |draft| {
        Ok(Extract { position: draft.take("static_position")? })
    });
    table.op("vector.insert", " %, % #static_position{} : !0 into !1~1", |draft| {
        Ok(Insert { position: draft.take("static_position")? })
    });
    table.op("vector.extract_strided_slice", " %{} : !0 to !r", |draft| {
        unit_strides(draft)?;
        Ok(ExtractStridedSlice { offsets: draft.take("offsets")?, sizes: draft.take("sizes")? })
    });
    table.op("vector.insert_strided_slice", " %, %{} : !0 into !1~1", |draft| {
        unit_strides(draft)?;
        Ok(InsertStridedSlice { offsets: draft.take("offsets")? })
    });
    table.built("vector.shuffle", " %, % $mask{} : !0, !1", |b, draft| {
        let (mask, first): (Vec<i64>, _) = (draft.take("mask")?, b.ty(draft.exactly::<2>()?[0]));
        let shape = [&[Some(mask.len() as i64)], first.shape().get(1..).unwrap_or_default()].concat();
        draft.results = vec![first.with_shape(&shape)];
        Ok(Shuffle { mask }.into())
    });
    table.op("vector.transpose", " %, $permutation{} : !0 to !r", |draft| {
        Ok(Transpose { permutation: draft.take("permutation")? })
    });
    table.built("vector.reduction", " <&kind>, %|, %*|| fastmath<>|{} : !0 into !r", |b, draft| {
        let combiner = draft.case("kind", &COMBINERS)?;
        let [vector] = draft.leading()?.0;
        draft.operands[0] = unmasked_lanes(b, vector, draft.mask.take(), combiner);
        Ok(Reduction(combiner).into())
    });
    table.built("vector.transfer_read", " %[%i], %|, %|{} : !0, !r", |b, draft| {
        let ([source], vector) = (draft.leading()?.0, draft.result()?);
        Ok(TransferRead(transfer(draft, b.ty(source), &vector)?).into())
    });
    table.built("vector.transfer_write", " %, %[%i]|, %|{} : !0, !1~t", |b, draft| {
        let [vector, dest] = draft.leading()?.0;
        Ok(TransferWrite(transfer(draft, b.ty(dest), b.ty(vector))?).into())
    });
    table.op("vector.print", "| % : !0|| str $stringLiteral|| punctuation <&punctuation>|{}", |draft| {
        let punctuation = draft.optional_case("punctuation", &PUNCTUATION)?.unwrap_or(Punctuation::Newline);
        Ok(draft.optional("stringLiteral")?.map_or(Print(punctuation), PrintString))
    });
}

fn unit_strides(draft: &mut Draft) -> Verdict {
    ensure!(draft.take::<Vec<i64>>("strides")?.iter().all(|&stride| stride == 1), "the strides must be 1");
    Ok(())
}

/// `vector` with the lanes that `mask` turns off replaced by what `combiner` ignores.
pub(super) fn unmasked_lanes(
    b: &mut Builder,
    vector: Value,
    mask: Option<Value>,
    combiner: Combiner,
) -> Value {
    let Some(mask) = mask else { return vector };
    let ty = b.ty(vector).clone();
    let neutral = b.splat(combiner.neutral(ty.elem()), &ty);
    b.apply(crate::ops::ScalarOp::Select, &[mask, vector, neutral])
}

/// The map that pairs the dimensions of a vector with the last ones of its source.
pub(super) fn minor_identity(source_rank: usize, vector_rank: usize) -> AffineMap {
    AffineMap::projection(source_rank, source_rank.saturating_sub(vector_rank)..source_rank)
}

fn transfer(draft: &mut Draft, source: &Type, vector: &Type) -> Verdict<Arc<Transfer>> {
    draft.operands.extend(draft.mask.take());
    Ok(Arc::new(Transfer {
        permutation_map: draft
            .optional("permutation_map")?
            .unwrap_or_else(|| minor_identity(source.rank(), vector.rank())),
        in_bounds: draft.optional("in_bounds")?.unwrap_or_else(|| vec![false; vector.rank()]),
        masked: draft.operands.len() > source.rank() + 2,
    }))
}

impl Transfer {
    fn literals(&self) -> Literals {
        let (map, mut literals) = (&self.permutation_map, Vec::new());
        if self.in_bounds.contains(&true) {
            let flags = self.in_bounds.iter().map(|&flag| Literal::Scalar(Scalar::bool(flag)));
            literals.push(("in_bounds".into(), Literal::List(flags.collect())));
        }
        if *map != minor_identity(map.dims, map.results.len()) {
            literals.push(("permutation_map".into(), Literal::Map(map.clone())));
        }
        literals
    }
}

impl VectorOp {
    pub(crate) fn spelling(&self, func: &Func, op: Op) -> (&'static str, Literals) {
        let source_rank = func.operands(op).first().map(|&source| func.ty(source).rank());
        let one = |name, literal| Literal::named([(name, literal)]);
        let ones = |count: usize| ("strides", Literal::ints(&vec![1; count]));
        match self {
            Broadcast => ("vector.broadcast", Vec::new()),
            FromElements => ("vector.from_elements", Vec::new()),
            Step => ("vector.step", Vec::new()),
            ShapeCast => ("vector.shape_cast", Vec::new()),
            Bitcast => ("vector.bitcast", Vec::new()),
            Load => ("vector.load", Vec::new()),
            Store => ("vector.store", Vec::new()),
            Extract { position } => ("vector.extract", one("static_position", Literal::dims(position))),
            Insert { position } => ("vector.insert", one("static_position", Literal::dims(position))),
            ExtractStridedSlice { offsets, sizes } => {
                let literals =
                    [("offsets", Literal::ints(offsets)), ("sizes", Literal::ints(sizes)), ones(sizes.len())];
                ("vector.extract_strided_slice", Literal::named(literals))
            }
            InsertStridedSlice { offsets } => (
                "vector.insert_strided_slice",
                Literal::named([("offsets", Literal::ints(offsets)), ones(source_rank.unwrap_or(0))]),
            ),
            Shuffle { mask } => ("vector.shuffle", one("mask", Literal::ints(mask))),
            Transpose { permutation } => ("vector.transpose", one("permutation", Literal::ints(permutation))),
            Reduction(combiner) => ("vector.reduction", one("kind", Literal::case(&COMBINERS, *combiner))),
            TransferRead(transfer) => ("vector.transfer_read", transfer.literals()),
            TransferWrite(transfer) => ("vector.transfer_write", transfer.literals()),
            Print(Punctuation::Newline) if source_rank.is_some() => ("vector.print", Vec::new()),
            Print(punctuation) => {
                ("vector.print", one("punctuation", Literal::case(&PUNCTUATION, *punctuation)))
            }
            PrintString(text) => ("vector.print", one("stringLiteral", Literal::String(text.clone()))),
        }
    }
}
