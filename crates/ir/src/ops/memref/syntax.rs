//! The syntax of the `memref` and `bufferization` dialects.

use super::BufferizationOp::{self, *};
use super::MemRefOp::{self, *};
use crate::ops::tensor::syntax::{COLLAPSE, EXPAND, SLICE};
use crate::syntax::{Literal, Literals, Table};
use crate::{AffineMap, Func, Op};

const UNINITIALIZED: &str = "tensorlift.uninitialized";
const PROVEN: &str = "tensorlift.proven";

pub fn register(table: &mut Table) {
    super::sugar::register(table);
    let template = "(%*)|[%*]|{} : !r";
    table.op("memref.alloc", template, |draft| Ok(Alloc { zeroed: !draft.flag(UNINITIALIZED) }));
    table.op("memref.alloca", template, |draft| Ok(Alloca { zeroed: !draft.flag(UNINITIALIZED) }));
    table.op("memref.dealloc", " %{} : !0", |draft| Ok(Dealloc { proven: draft.flag(PROVEN) }));
    table.op("memref.get_global", " $name : !r{}", |draft| draft.take("name").map(GetGlobal));
    table.plain("memref.load", " %[%i]{} : !0~e", Load);
    table.plain("memref.store", " %, %[%i]{} : !1", Store);
    table.op("memref.prefetch", " %[%i], &isWrite, locality<$localityHint>, &isDataCache{} : !0", |draft| {
        draft.dictionary.retain(|(name, _)| name != "localityHint" && name != "isDataCache");
        Ok(Prefetch { write: draft.case("isWrite", &ACCESSES)? })
    });
    table.plain("memref.copy", " %, %{} : !0 to !1", Copy);
    table.plain("memref.dim", "{} %, % : !0~i", Dim);
    table.plain("memref.rank", " %{} : !0~i", Rank);
    table.plain("memref.cast", " %{} : !0 to !r", Cast);
    table.plain("memref.reshape", " %(%){} : !f", Reshape);
    table.plain("memref.extract_strided_metadata", " % : !0 -> !R{}", ExtractStridedMetadata);
    table.op("memref.subview", SLICE, |draft| draft.slice().map(Subview));
    let template =
        " % to offset: #static_offsets, sizes: #static_sizes, strides: #static_strides{} : !0 to !r";
    table.op("memref.reinterpret_cast", template, |draft| draft.slice().map(ReinterpretCast));
    table.op("memref.collapse_shape", COLLAPSE, |draft| draft.take("reassociation").map(CollapseShape));
    table.op("memref.expand_shape", EXPAND, |draft| {
        draft.expansion().map(|(groups, output_shape)| ExpandShape { groups, output_shape })
    });
    table.op("memref.transpose", " % @permutation{} : !0 to !r", |draft| {
        let permutation = draft.take::<AffineMap>("permutation")?.as_permutation();
        Ok(Transpose { permutation: permutation.ok_or("the map must be a permutation")? })
    });

    table.op("bufferization.to_tensor", " %?restrict?writable{} : !0| to !r|", |draft| {
        Ok(ToTensor { restrict: draft.flag("restrict"), writable: draft.flag("writable") })
    });
    for name in ["bufferization.to_buffer", "bufferization.to_memref"] {
        table.op(name, " %?read_only{} : !0 to !r", |draft| {
            Ok(ToBuffer { read_only: draft.flag("read_only") })
        });
    }
    table.op("bufferization.materialize_in_destination", " % in?restrict?writable %{} : !f", |draft| {
        draft.dictionary.retain(|(name, _)| name != "restrict" && name != "writable");
        Ok(MaterializeInDestination)
    });
}

const ACCESSES: [(&str, bool); 2] = [("read", false), ("write", true)];

impl MemRefOp {
    pub(crate) fn spelling(&self) -> (&'static str, Literals) {
        match self {
            Alloc { zeroed } => ("memref.alloc", Literal::flags([(UNINITIALIZED, !zeroed)])),
            Alloca { zeroed } => ("memref.alloca", Literal::flags([(UNINITIALIZED, !zeroed)])),
            Dealloc { proven } => ("memref.dealloc", Literal::flags([(PROVEN, *proven)])),
            GetGlobal(name) => {
                ("memref.get_global", Literal::named([("name", Literal::Symbol(name.clone()))]))
            }
            Load => ("memref.load", Vec::new()),
            Store => ("memref.store", Vec::new()),
            Prefetch { write } => {
                let access = ("isWrite", Literal::case(&ACCESSES, *write));
                (
                    "memref.prefetch",
                    Literal::named([
                        access,
                        ("localityHint", Literal::int(3)),
                        ("isDataCache", Literal::word("data")),
                    ]),
                )
            }
            Copy => ("memref.copy", Vec::new()),
            Dim => ("memref.dim", Vec::new()),
            Rank => ("memref.rank", Vec::new()),
            Cast => ("memref.cast", Vec::new()),
            Reshape => ("memref.reshape", Vec::new()),
            ExtractStridedMetadata => ("memref.extract_strided_metadata", Vec::new()),
            Subview(spec) => ("memref.subview", Literal::slice(spec)),
            ReinterpretCast(spec) => ("memref.reinterpret_cast", Literal::slice(spec)),
            CollapseShape(groups) => ("memref.collapse_shape", Literal::reshape(groups, None)),
            ExpandShape { groups, output_shape } => {
                ("memref.expand_shape", Literal::reshape(groups, Some(output_shape)))
            }
            Transpose { permutation } => {
                let map = AffineMap::projection(permutation.len(), permutation.iter().copied());
                ("memref.transpose", Literal::named([("permutation", Literal::Map(map))]))
            }
        }
    }
}

impl BufferizationOp {
    pub(crate) fn spelling(&self, func: &Func, op: Op) -> (&'static str, Literals) {
        match self {
            ToTensor { restrict, writable } => (
                "bufferization.to_tensor",
                Literal::flags([("restrict", *restrict), ("writable", *writable)]),
            ),
            ToBuffer { read_only } => {
                ("bufferization.to_buffer", Literal::flags([("read_only", *read_only)]))
            }
            MaterializeInDestination => (
                "bufferization.materialize_in_destination",
                Literal::flags([("writable", func.results(op).is_empty())]),
            ),
        }
    }
}
