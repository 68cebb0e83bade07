//! The syntax of the `tensor` dialect.

use super::TensorOp::{self, *};
use crate::syntax::{Literal, Literals, Table};

// The `memref` dialect's views are written the same way.
pub const SLICE: &str = " %#static_offsets #static_sizes #static_strides{} : !0 to !r";
pub const COLLAPSE: &str = " % $reassociation{} : !0 into !r";
pub const EXPAND: &str = " % $reassociation| output_shape #static_output_shape|{} : !0 into !r";

pub fn register(table: &mut Table) {
    table.plain("tensor.empty", "(%*){} : !r", Empty);
    table.plain("tensor.dim", "{} %, % : !0~i", Dim);
    table.plain("tensor.rank", " %{} : !0~i", Rank);
    table.plain("tensor.cast", " %{} : !0 to !r", Cast);
    table.plain("tensor.bitcast", " %{} : !0 to !r", Bitcast);
    table.plain("tensor.extract", " %[%i]{} : !0~e", Extract);
    table.plain("tensor.insert", " % into %[%i]{} : !1~1", Insert);
    table.plain("tensor.from_elements", " %*{} : !r", FromElements);
    table.plain("tensor.splat", " %|[%*]|{} : !r", Splat);
    table.plain("tensor.generate", "| %*| {^}{} : !r", Generate);
    table.plain("tensor.reshape", " %(%){} : !f", Reshape);
    table.op("tensor.extract_slice", SLICE, |draft| draft.slice().map(ExtractSlice));
    let template = " % into %#static_offsets #static_sizes #static_strides{} : !0 into !1~1";
    table.op("tensor.insert_slice", template, |draft| draft.slice().map(InsertSlice));
    let template = template.trim_end_matches("~1");
    table.op("tensor.parallel_insert_slice", template, |draft| draft.slice().map(ParallelInsertSlice));
    table.op("tensor.collapse_shape", COLLAPSE, |draft| draft.take("reassociation").map(CollapseShape));
    table.op("tensor.expand_shape", EXPAND, |draft| {
        draft.expansion().map(|(groups, output_shape)| ExpandShape { groups, output_shape })
    });
    table.op("tensor.concat", " dim($dim) %*{} : !f", |draft| Ok(Concat { dimension: draft.take("dim")? }));
    table.op("tensor.pad", " %?nofold low#static_low high#static_high {^}{} : !0 to !r", |draft| {
        Ok(Pad {
            low: draft.take("static_low")?,
            high: draft.take("static_high")?,
            nofold: draft.flag("nofold"),
        })
    });
    table.op("tensor.gather", " %[%] gather_dims($gather_dims)?unique{} : !f", |draft| {
        Ok(Gather { dims: draft.take("gather_dims")?, unique: draft.flag("unique") })
    });
    table.op("tensor.scatter", " % into %[%] scatter_dims($scatter_dims)?unique{} : !f", |draft| {
        draft.flag("unique");
        Ok(Scatter { dims: draft.take("scatter_dims")? })
    });
}

impl TensorOp {
    pub(crate) fn spelling(&self) -> (&'static str, Literals) {
        match self {
            Empty => ("tensor.empty", Vec::new()),
            Dim => ("tensor.dim", Vec::new()),
            Rank => ("tensor.rank", Vec::new()),
            Cast => ("tensor.cast", Vec::new()),
            Bitcast => ("tensor.bitcast", Vec::new()),
            Extract => ("tensor.extract", Vec::new()),
            Insert => ("tensor.insert", Vec::new()),
            FromElements => ("tensor.from_elements", Vec::new()),
            Splat => ("tensor.splat", Vec::new()),
            Generate => ("tensor.generate", Vec::new()),
            Reshape => ("tensor.reshape", Vec::new()),
            ExtractSlice(spec) => ("tensor.extract_slice", Literal::slice(spec)),
            InsertSlice(spec) => ("tensor.insert_slice", Literal::slice(spec)),
            ParallelInsertSlice(spec) => ("tensor.parallel_insert_slice", Literal::slice(spec)),
            CollapseShape(groups) => ("tensor.collapse_shape", Literal::reshape(groups, None)),
            ExpandShape { groups, output_shape } => {
                ("tensor.expand_shape", Literal::reshape(groups, Some(output_shape)))
            }
            Concat { dimension } => ("tensor.concat", Literal::named([("dim", Literal::int(*dimension))])),
            Pad { low, high, nofold } => {
                let amounts = Literal::named([
                    ("static_low", Literal::dims(low)),
                    ("static_high", Literal::dims(high)),
                ]);
                ("tensor.pad", [amounts, Literal::flags([("nofold", *nofold)])].concat())
            }
            Gather { dims, unique } => {
                let dims = Literal::named([("gather_dims", Literal::ints(dims))]);
                ("tensor.gather", [dims, Literal::flags([("unique", *unique)])].concat())
            }
            Scatter { dims } => (
                "tensor.scatter",
                Literal::named([("scatter_dims", Literal::ints(dims)), ("unique", Literal::Unit)]),
            ),
        }
    }
}
