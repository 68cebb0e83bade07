//! The syntax of the `scf` dialect.

use std::fmt::{self, Write};

use super::ScfOp::{self, *};
use crate::syntax::{Argument, Draft, Form, Literal, Parser, Printer, Table};
use crate::verify::Verdict;
use crate::{Builder, Func, Mixed, Op, OpKind, Region, Result, SliceSpec, Type, Value};

pub fn register(table: &mut Table) {
    table.op("scf.for", Form::Custom(read_for), |draft| match draft.flag("unsignedCmp") {
        true => Err("unsigned loop bounds are not supported".into()),
        false => Ok(For),
    });
    table.built("scf.if", Form::Custom(read_if), |b, draft| Ok(with_else(b, draft)));
    table.plain("scf.while", Form::Custom(read_while), While);
    table.plain("scf.condition", "(%){}| %* : !*|", Condition);
    table.built("scf.forall", Form::Custom(read_forall), forall);
    table.plain("scf.forall.in_parallel", " {^}{}", InParallel);
    super::sugar::register(table);
}

impl<'t> Parser<'t, '_> {
    /// Reads `(%a = %x, %b = %y)`, appends the values to `operands` and returns the names.
    pub(crate) fn bindings(&mut self, operands: &mut Vec<Value>) -> Result<Vec<Argument<'t>>> {
        let mut arguments = Vec::new();
        self.expect("(")?;
        while self.continues_list(")", arguments.is_empty())? {
            let mut argument = self.argument(Type::INDEX)?;
            self.expect("=")?;
            let value = *operands.push_mut(self.operand()?);
            argument.ty = self.func.ty(value).clone();
            arguments.push(argument);
        }
        Ok(arguments)
    }

    /// Reads `keyword(%a = %x) -> (type)`, if it comes next, and appends the names to `arguments`.
    pub(crate) fn carried(
        &mut self,
        keyword: &str,
        draft: &mut Draft,
        arguments: &mut Vec<Argument<'t>>,
    ) -> Result<()> {
        if self.eat(keyword) {
            let mut carried = self.bindings(&mut draft.operands)?;
            draft.results = self.arrow_types()?;
            carried.iter_mut().zip(&draft.results).for_each(|(argument, ty)| argument.ty = ty.clone());
            arguments.append(&mut carried);
        }
        Ok(())
    }

    /// `(%i, %j)`
    pub(crate) fn positions(&mut self) -> Result<Vec<Argument<'t>>> {
        self.list("(", ")", |reader| reader.argument(Type::INDEX))
    }

    /// The op's last region, and the dictionary after it.
    pub(crate) fn body(&mut self, draft: &mut Draft, arguments: &[Argument<'t>]) -> Result<()> {
        draft.regions.push(self.region(arguments)?);
        self.template(draft, "{}")
    }

    /// What follows the condition of an `if`.
    pub(crate) fn branches(&mut self, draft: &mut Draft) -> Result<()> {
        draft.results = self.arrow_types()?;
        self.template(draft, "{^}|else {^}|{}")
    }
}

fn read_for(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    draft.properties = Literal::flags([("unsignedCmp", parser.eat("unsigned"))]);
    let mut arguments = vec![parser.argument(Type::INDEX)?];
    parser.template(draft, "= % to % step %")?;
    parser.carried("iter_args", draft, &mut arguments)?;
    if parser.eat(":") {
        arguments[0].ty = parser.ty()?;
    }
    parser.body(draft, &arguments)
}

fn read_if(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    parser.template(draft, "%").and_then(|()| parser.branches(draft))
}

pub(crate) fn with_else(b: &mut Builder, draft: &mut Draft) -> OpKind {
    if draft.regions.len() == 1 {
        draft.regions.push(b.region(Vec::new(), |_, _| Vec::new()));
    }
    If.into()
}

fn read_while(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    let mut arguments = if parser.at("(") { parser.bindings(&mut draft.operands)? } else { Vec::new() };
    parser.template(draft, ": !f")?;
    arguments
        .iter_mut()
        .zip(&draft.operands)
        .for_each(|(argument, &value)| argument.ty = parser.func.ty(value).clone());
    draft.regions.push(parser.region(&arguments)?);
    parser.template(draft, "do {^}|attributes {}|")
}

fn read_forall(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    let mut arguments = parser.positions()?;
    if parser.eat("in") {
        parser.template(draft, "#staticUpperBound()")?;
        draft.set("staticLowerBound", Literal::ints(&vec![0; arguments.len()]));
        draft.set("staticStep", Literal::ints(&vec![1; arguments.len()]));
    } else {
        parser.template(draft, "= #staticLowerBound() to #staticUpperBound() step #staticStep()")?;
    }
    parser.carried("shared_outs", draft, &mut arguments)?;
    parser.body(draft, &arguments)
}

fn forall(b: &mut Builder, draft: &mut Draft) -> Verdict<OpKind> {
    let (offsets, sizes) = (draft.take("staticLowerBound")?, draft.take("staticUpperBound")?);
    let spec = SliceSpec { offsets, sizes, strides: draft.take("staticStep")? };
    // The text has the outputs after the bounds. A mapping to devices means nothing on a CPU.
    let outputs = draft.results.len().min(draft.operands.len());
    draft.operands.rotate_right(outputs);
    draft.flag("mapping");
    for &region in &draft.regions {
        let block = b.blocks(region)[0];
        if b.last_op(block).is_none_or(|last| !b.is_terminator(last)) {
            let commits = b.func.new_region();
            b.func.add_block(commits, []);
            b.within(block, |b| b.op_with_regions(InParallel, &[], &[], &[commits]));
        }
    }
    Ok(Forall(Box::new(spec)).into())
}

fn is_empty_branch(func: &Func, region: Region) -> bool {
    func.ops(func.blocks(region)[0]).all(|op| crate::ops::is_implicit_yield(func, op))
}

impl Printer<'_, '_> {
    fn bindings(&mut self, prefix: &str, arguments: &[Value], values: &[Value]) -> fmt::Result {
        if values.is_empty() {
            return Ok(());
        }
        write!(self, " {prefix}(")?;
        self.separated(arguments.iter().zip(values), |printer, (&argument, &value)| {
            printer
                .values(&[argument])
                .and_then(|()| printer.write_str(" = "))
                .and_then(|()| printer.values(&[value]))
        })?;
        self.write_str(")")
    }

    /// Writes ` prefix(entries)`.
    fn bounds(&mut self, prefix: &str, entries: impl IntoIterator<Item: Into<Mixed>>) -> fmt::Result {
        write!(self, " {prefix}(")?;
        self.separated(entries, |printer, entry| match entry.into() {
            Mixed::Static(number) => write!(printer, "{number}"),
            Mixed::Dynamic(value) => printer.values(&[value]),
        })?;
        self.write_str(")")
    }

    fn parenthesized_results(&mut self, op: Op) -> fmt::Result {
        match self.func.results(op) {
            [] => Ok(()),
            results => {
                self.write_str(" -> (").and_then(|()| self.types(results)).and_then(|()| self.write_str(")"))
            }
        }
    }
}

impl ScfOp {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            For => "scf.for",
            If => "scf.if",
            While => "scf.while",
            Condition => "scf.condition",
            Parallel => "scf.parallel",
            Forall(_) => "scf.forall",
            InParallel => "scf.forall.in_parallel",
        }
    }

    pub(crate) fn print(&self, printer: &mut Printer, op: Op) -> fmt::Result {
        if matches!(self, Condition | InParallel) {
            return printer.templated(op, self.name(), Vec::new());
        }
        let func = printer.func;
        printer.write_str(self.name())?;
        self.print_header(printer, op, func.arguments(func.region_block(op, 0)))?;
        printer.write_str(" ")?;
        printer.region(func.regions(op)[0], false)?;
        match func.regions(op) {
            &[_, second] if *self == While || !is_empty_branch(func, second) => {
                printer.write_str(if *self == While { " do " } else { " else " })?;
                printer.region(second, true)?;
            }
            _ => {}
        }
        printer.attributes(if *self == While { " attributes " } else { " " }, op)
    }

    fn print_header(&self, printer: &mut Printer, op: Op, arguments: &[Value]) -> fmt::Result {
        let (func, operands) = (printer.func, printer.func.operands(op));
        match self {
            For => {
                for (prefix, value) in
                    [" ", " = ", " to ", " step "].into_iter().zip(arguments[..1].iter().chain(operands))
                {
                    printer.write_str(prefix).and_then(|()| printer.values(&[*value]))?;
                }
                printer.bindings("iter_args", &arguments[1..], &operands[3..])?;
                printer.parenthesized_results(op)?;
                let counter = func.ty(arguments[0]);
                if *counter == Type::INDEX { Ok(()) } else { write!(printer, " : {counter}") }
            }
            While => printer
                .bindings("", arguments, operands)
                .and_then(|()| printer.template(op, " : !f", Vec::new())),
            Parallel => {
                let lists = std::iter::once(arguments).chain(operands.chunks(arguments.len().max(1)));
                ["", "= ", "to ", "step "]
                    .into_iter()
                    .zip(lists)
                    .try_for_each(|(prefix, list)| printer.bounds(prefix, list.iter().copied()))
            }
            Forall(spec) => {
                let (bounds, (positions, outputs)) =
                    (func.slice(op, spec), arguments.split_at(spec.sizes.len()));
                printer.bounds("", positions.iter().copied())?;
                if spec.offsets.iter().all(|&lower| lower == Some(0))
                    && spec.strides.iter().all(|&step| step == Some(1))
                {
                    printer.bounds("in ", bounds.sizes)?;
                } else {
                    let lists = [("= ", bounds.offsets), ("to ", bounds.sizes), ("step ", bounds.strides)];
                    lists.into_iter().try_for_each(|(prefix, list)| printer.bounds(prefix, list))?;
                }
                printer.bindings("shared_outs", outputs, &operands[..outputs.len()])?;
                printer.parenthesized_results(op)
            }
            _ => printer.template(op, " %", Vec::new()).and_then(|()| printer.parenthesized_results(op)),
        }
    }
}
