//! The syntax of the `linalg` dialect. `named.rs` has the ops that are a row of maps and a body.

use std::fmt::{self, Write};
use std::sync::Arc;

use super::LinalgOp::{self, *};
use super::{IteratorKind, Packing, Structured, named_spelling};
use crate::syntax::{Draft, Form, Literal, Literals, Parser, Printer, Table};
use crate::verify::Verdict;
use crate::{Op, Result};

pub(crate) const ITERATORS: [(&str, IteratorKind); 2] =
    [("parallel", IteratorKind::Parallel), ("reduction", IteratorKind::Reduction)];

macro_rules! packing {
    ($padding:literal) => {
        concat!(
            " %",
            $padding,
            "| outer_dims_perm = $outer_dims_perm| inner_dims_pos = $inner_dims_pos",
            " inner_tiles = #static_inner_tiles into %{} : !0 -> !r"
        )
    };
}

pub fn register(table: &mut Table) {
    table.op(Structured::GENERIC, Form::Custom(read_generic), |draft| {
        let (maps, iterators) = (draft.take("indexing_maps")?, draft.cases("iterator_types", &ITERATORS)?);
        Ok(LinalgOp::Structured(Arc::new(Structured {
            name: Structured::GENERIC,
            maps,
            iterators,
            input_count: draft.segment(0)?,
        })))
    });
    table.op("linalg.index", " $dim{} : !r", |draft| draft.take("dim").map(Index));
    table.op("linalg.softmax", "{} dimension($dimension) ins(% : !0) outs(% : !1)| -> !r|", |draft| {
        Ok(Softmax { dimension: draft.take("dimension")? })
    });
    for (pack, unpack) in [("linalg.pack", "linalg.unpack"), ("tensor.pack", "tensor.unpack")] {
        table.built(pack, Form::Custom(read_packing), |b, draft| {
            let packing = packing(draft, b.ty(draft.leading::<1>()?.0[0]).rank())?;
            let tiles = packing.inner_tiles.iter().filter(|tile| tile.is_none()).count();
            Ok(Pack { padded: draft.operands.len() > 2 + tiles, packing }.into())
        });
        table.op(unpack, Form::Custom(read_packing), |draft| {
            packing(draft, draft.result()?.rank()).map(Unpack)
        });
    }
    super::named::register(table);
}

/// The text has the destination last, and the op has it second.
fn read_packing(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    parser.template(draft, packing!("|padding_value(% : !1)|"))?;
    draft.operands[1..].rotate_right(1);
    Ok(())
}

fn packing(draft: &mut Draft, rank: usize) -> Verdict<Arc<Packing>> {
    let outer =
        draft.optional::<Vec<usize>>("outer_dims_perm")?.filter(|permutation| !permutation.is_empty());
    Ok(Arc::new(Packing {
        inner_dims_pos: draft.take("inner_dims_pos")?,
        inner_tiles: draft.take("static_inner_tiles")?,
        outer_dims_perm: outer.unwrap_or_else(|| (0..rank).collect()),
    }))
}

impl Parser<'_, '_> {
    /// Returns the number of inputs.
    pub(super) fn ins_outs(&mut self, draft: &mut Draft) -> Result<usize> {
        self.template(draft, "|ins(%* : !*)|")?;
        let inputs = draft.operands.len();
        self.template(draft, "|outs(%* : !*)|")?;
        draft.set("operandSegmentSizes", Literal::ints(&[inputs, draft.operands.len() - inputs]));
        Ok(inputs)
    }
}

fn read_generic(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    draft.dictionary = match parser.literal()? {
        Literal::Dictionary(entries) => entries,
        _ => {
            return Err(crate::Error::new(
                parser.loc,
                "expected a dictionary with `indexing_maps` and `iterator_types`",
            ));
        }
    };
    parser.ins_outs(draft)?;
    parser.template(draft, "|attrs = {}|{^}|-> !R|")
}

impl LinalgOp {
    pub(crate) fn spelling(&self) -> (&'static str, Literals) {
        match self {
            Self::Structured(form) => (form.name, Vec::new()),
            Index(dim) => ("linalg.index", Literal::named([("dim", Literal::int(*dim))])),
            Softmax { dimension } => {
                ("linalg.softmax", Literal::named([("dimension", Literal::int(*dimension))]))
            }
            Pack { packing, .. } => ("linalg.pack", packing.literals()),
            Unpack(packing) => ("linalg.unpack", packing.literals()),
        }
    }

    pub(crate) fn print(&self, printer: &mut Printer, op: Op) -> fmt::Result {
        let (name, literals) = self.spelling();
        let template = match self {
            Self::Structured(form) => return form.print(printer, op),
            Index(_) | Softmax { .. } => return printer.templated(op, name, literals),
            Pack { padded: true, .. } => packing!(" padding_value(% : !2)"),
            Pack { .. } | Unpack(_) => packing!(""),
        };
        let mut operands = printer.func.operands(op).to_vec();
        operands[1..].rotate_left(1);
        printer.write_str(name)?;
        printer.template_on(op, &operands, template, literals)
    }
}

impl Packing {
    fn literals(&self) -> Literals {
        let mut literals = Literal::named([
            ("inner_dims_pos", Literal::ints(&self.inner_dims_pos)),
            ("static_inner_tiles", Literal::dims(&self.inner_tiles)),
        ]);
        if !self.outer_dims_perm.is_sorted() {
            literals.push(("outer_dims_perm".into(), Literal::ints(&self.outer_dims_perm)));
        }
        literals
    }
}

impl Structured {
    fn print(&self, printer: &mut Printer, op: Op) -> fmt::Result {
        let (func, named) = (printer.func, named_spelling(printer.func, op));
        if named.is_some() {
            printer.write_str(self.name)?;
            printer.attributes(" ", op)?;
        } else {
            let maps = Literal::List(self.maps.iter().cloned().map(Literal::Map).collect());
            let iterators = self
                .iterators
                .iter()
                .map(|&kind| Literal::String(Literal::case(&ITERATORS, kind).to_string().into()));
            let form = Literal::named([
                ("indexing_maps", maps),
                ("iterator_types", Literal::List(iterators.collect())),
            ]);
            printer.write_str(Self::GENERIC)?;
            printer.dictionary(" ", form)?;
        }
        let (inputs, outputs) = func.ins_outs(op);
        printer.typed_values(" ins", inputs)?;
        printer.typed_values(" outs", outputs)?;
        match named {
            Some(Some((keyword, list))) => return write!(printer, " {keyword} = {list:?}"),
            Some(None) => {}
            None => {
                printer.attributes(" attrs = ", op)?;
                printer.write_str(" ")?;
                printer.region(func.regions(op)[0], true)?;
            }
        }
        printer.arrow_types(op)
    }
}
