//! The syntax of the `affine` dialect's index arithmetic.

use std::fmt::{self, Write};

use super::AffineOp::{self, *};
use crate::syntax::{Draft, Form, Literal, Literals, Parser, Printer, Table};
use crate::{AffineMap, Op, Result, Type};

pub fn register(table: &mut Table) {
    super::sugar::register(table);
    for (name, kind) in
        [("affine.apply", Apply as fn(AffineMap) -> AffineOp), ("affine.min", Min), ("affine.max", Max)]
    {
        table.op(name, Form::Custom(read_application), move |draft| draft.take("map").map(kind));
    }
    let template = " % into #static_basis(){} : !R";
    table.op("affine.delinearize_index", template, |draft| {
        Ok(Delinearize { basis: draft.take("static_basis")? })
    });
}

impl Parser<'_, '_> {
    /// Reads `map(dims)[symbols]` into the literal `name` and the operands.
    pub(super) fn application(&mut self, draft: &mut Draft, name: &'static str) -> Result<()> {
        let (map, first) = (self.literal()?, draft.operands.len());
        self.template(draft, "(%*)")?;
        let dims = draft.operands.len() - first;
        self.template(draft, "|[%*]|")?;
        let symbols = draft.operands.len() - first - dims;
        if let Literal::Map(map) | Literal::Set(map) = &map
            && (map.dims, map.symbols) != (dims, symbols)
        {
            let message = format!(
                "{map} takes {} dimensions and {} symbols, not {dims} and {symbols}",
                map.dims, map.symbols
            );
            return Err(crate::Error::new(self.loc, message));
        }
        draft.set(name, map);
        Ok(())
    }
}

fn read_application(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    draft.results.push(Type::INDEX);
    parser.application(draft, "map").and_then(|()| parser.template(draft, "{}"))
}

impl AffineOp {
    pub(crate) fn spelling(&self) -> (&'static str, Literals) {
        match self {
            Apply(_) => ("affine.apply", Vec::new()),
            Min(_) => ("affine.min", Vec::new()),
            Max(_) => ("affine.max", Vec::new()),
            Delinearize { basis } => {
                ("affine.delinearize_index", Literal::named([("static_basis", Literal::dims(basis))]))
            }
        }
    }

    pub(crate) fn print(&self, printer: &mut Printer, op: Op) -> fmt::Result {
        let (name, literals) = self.spelling();
        let (Apply(map) | Min(map) | Max(map)) = self else { return printer.templated(op, name, literals) };
        let operands = printer.func.operands(op);
        let (dims, symbols) = operands.split_at(map.dims.min(operands.len()));
        write!(printer, "{name} affine_map<{map}>(")?;
        printer.values(dims)?;
        printer.write_str(if symbols.is_empty() { ")" } else { ")[" })?;
        printer.values(symbols)?;
        printer.write_str(if symbols.is_empty() { "" } else { "]" })?;
        printer.attributes(" ", op)
    }
}
