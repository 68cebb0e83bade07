//! Writes modules and functions, in the format of MLIR's own printer where that is not ambiguous.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::dense::dense_text;
use super::types::result_list;
use super::{Form, Literal, Literals, Quoted, Symbol, TABLE, commas};
use crate::{Attributes, Block, Elem, Func, Global, Item, Module, Op, OpKind, Region, Value, ops};

/// Writes one function.
pub(crate) struct Printer<'f, 'w> {
    pub func: &'f Func,
    out: &'w mut dyn Write,
    depth: usize,
    names: SecondaryMap<Value, String>,
    labels: SecondaryMap<Block, usize>,
    hints_used: FxHashSet<String>,
    /// How many results, arguments and repeated hints have been numbered.
    counts: [usize; 3],
}

impl Write for Printer<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.out.write_str(text)
    }
}

fn indent(out: &mut dyn Write, depth: usize) -> fmt::Result {
    write!(out, "{:1$}", "", 2 * depth)
}

/// Writes `prefix` and the entries in order of their names, unless there are none.
fn write_dictionary(out: &mut dyn Write, prefix: &str, mut entries: Literals) -> fmt::Result {
    entries.sort_by(|left, right| left.0.cmp(&right.0));
    entries.dedup_by(|later, earlier| later.0 == earlier.0);
    if entries.is_empty() { Ok(()) } else { write!(out, "{prefix}{}", Literal::Dictionary(entries)) }
}

pub(crate) fn write_attributes(out: &mut dyn Write, prefix: &str, attributes: &Attributes) -> fmt::Result {
    write_dictionary(out, prefix, Literal::from_attributes(attributes))
}

impl<'f, 'w> Printer<'f, 'w> {
    fn write_function(out: &'w mut dyn Write, func: &'f Func, depth: usize) -> fmt::Result {
        let (names, labels, hints_used) = Default::default();
        let mut printer = Self { func, out, depth, names, labels, hints_used, counts: [0; 3] };
        printer.name_region(func.body());
        printer.function()
    }

    fn number(&mut self, series: usize) -> usize {
        self.counts[series] += 1;
        self.counts[series] - 1
    }

    fn hinted(&mut self, hint: String) -> String {
        if self.hints_used.insert(hint.clone()) {
            format!("%{hint}")
        } else {
            format!("%{hint}_{}", self.number(2))
        }
    }

    fn name_region(&mut self, region: Region) {
        let func = self.func;
        for (label, block) in func.reverse_postorder(region).into_iter().enumerate() {
            self.labels[block] = label;
            let structured = func.block_owner(block).and_then(|owner| func.structured(owner));
            for (position, &argument) in func.arguments(block).iter().enumerate() {
                self.names[argument] = match structured {
                    Some(form) => self.hinted(if position < form.input_count { "in" } else { "out" }.into()),
                    None => format!("%arg{}", self.number(1)),
                };
            }
            func.ops(block).for_each(|op| self.name_op(op));
        }
    }

    fn name_op(&mut self, op: Op) {
        let func = self.func;
        match (func.results(op), func.kind(op)) {
            ([], _) => {}
            (&[result], OpKind::Constant(_)) => {
                let hint = match (func.constant_int(result), func.ty(result).elem()) {
                    (None, _) => "cst".into(),
                    (Some(value), Elem::I1) => (value != 0).to_string(),
                    (Some(value), Elem::Index) => format!("c{value}"),
                    (Some(value), elem) => format!("c{value}_{elem}"),
                };
                self.names[result] = self.hinted(hint);
            }
            (&[result], _) => self.names[result] = format!("%{}", self.number(0)),
            (results, _) => {
                let number = self.number(0);
                results
                    .iter()
                    .enumerate()
                    .for_each(|(index, &result)| self.names[result] = format!("%{number}#{index}"));
            }
        }
        if ops::named_spelling(func, op).is_none() {
            func.regions(op).iter().for_each(|&region| self.name_region(region));
        }
    }

    fn function(&mut self) -> fmt::Result {
        let func = self.func;
        indent(self.out, self.depth)?;
        let visibility = if func.public && !func.is_declaration() { "" } else { "private " };
        write!(self, "func.func {visibility}{}(", Symbol(&func.name))?;
        if func.is_declaration() {
            write!(self, "{})", commas(&func.param_types))?;
        } else {
            self.typed_arguments(func.entry())?;
            self.write_str(")")?;
        }
        if !func.result_types.is_empty() {
            write!(self, " -> {}", result_list(&func.result_types))?;
        }
        write_attributes(self.out, " attributes ", &func.attributes)?;
        if !func.is_declaration() {
            self.write_str(" ")?;
            self.region(func.body(), false)?;
        }
        self.write_str("\n")
    }

    pub fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        for (position, item) in items.into_iter().enumerate() {
            self.write_str(if position == 0 { "" } else { ", " })?;
            write(self, item)?;
        }
        Ok(())
    }

    pub fn values(&mut self, values: &[Value]) -> fmt::Result {
        self.separated(values, |printer, &value| match printer.names[value].as_str() {
            "" => write!(printer.out, "%undefined_{value}"),
            name => printer.out.write_str(name),
        })
    }

    pub fn types(&mut self, values: &[Value]) -> fmt::Result {
        let func = self.func;
        write!(self, "{}", commas(values.iter().map(|&value| func.ty(value))))
    }

    /// Writes `prefix(%a, %b : types)`, unless there are no values.
    pub fn typed_values(&mut self, prefix: &str, values: &[Value]) -> fmt::Result {
        if values.is_empty() {
            return Ok(());
        }
        write!(self, "{prefix}(")?;
        self.values(values)?;
        self.write_str(" : ")?;
        self.types(values)?;
        self.write_str(")")
    }

    /// Writes ` -> type` or ` -> (types)`, unless `op` has no results.
    pub fn arrow_types(&mut self, op: Op) -> fmt::Result {
        let types = self.func.types(self.func.results(op));
        if types.is_empty() { Ok(()) } else { write!(self, " -> {}", result_list(&types)) }
    }

    fn typed_arguments(&mut self, block: Block) -> fmt::Result {
        let func = self.func;
        self.separated(func.arguments(block), |printer, &argument| {
            printer.values(&[argument])?;
            write!(printer, ": {}", func.ty(argument))
        })
    }

    pub fn dictionary(&mut self, prefix: &str, entries: Literals) -> fmt::Result {
        write_dictionary(self.out, prefix, entries)
    }

    /// Writes `prefix` and the discardable attributes of `op`, unless it has none.
    pub fn attributes(&mut self, prefix: &str, op: Op) -> fmt::Result {
        write_attributes(self.out, prefix, self.func.op_attributes(op))
    }

    pub(super) fn successor(&mut self, target: Block, arguments: &[Value]) -> fmt::Result {
        write!(self.out, "^bb{}", self.labels[target])?;
        self.typed_values("", arguments)
    }

    /// Writes a region. Unless `labelled`, the op's own syntax has named the entry block's arguments.
    pub fn region(&mut self, region: Region, labelled: bool) -> fmt::Result {
        let func = self.func;
        self.write_str("{\n")?;
        for (label, block) in func.reverse_postorder(region).into_iter().enumerate() {
            let has_arguments = !func.arguments(block).is_empty();
            if label > 0 || labelled && has_arguments {
                indent(self.out, self.depth)?;
                write!(self, "^bb{label}{}", if has_arguments { "(" } else { "" })?;
                self.typed_arguments(block)?;
                self.write_str(if has_arguments { "):\n" } else { ":\n" })?;
            }
            self.depth += 1;
            func.ops(block).filter(|&op| !ops::is_implicit_yield(func, op)).try_for_each(|op| self.op(op))?;
            self.depth -= 1;
        }
        indent(self.out, self.depth)?;
        self.write_str("}")
    }

    fn op(&mut self, op: Op) -> fmt::Result {
        indent(self.out, self.depth)?;
        match self.func.results(op) {
            [] => {}
            [only] => write!(self.out, "{} = ", self.names[*only])?,
            results => {
                write!(self.out, "{}:{} = ", self.names[results[0]].trim_end_matches("#0"), results.len())?
            }
        }
        ops::print(self, op)?;
        self.write_str("\n")
    }

    /// Writes an op by the template of its row.
    pub fn templated(&mut self, op: Op, name: &str, literals: Literals) -> fmt::Result {
        self.write_str(if name == "func.return" { "return" } else { name })?;
        match TABLE.rows.get(name).map(|row| row.form) {
            Some(Form::Template(template)) => self.template(op, template, literals),
            _ => Err(fmt::Error),
        }
    }

    pub fn generic_form(&mut self, op: Op, name: &str) -> fmt::Result {
        write!(self, "{}", Quoted(name))?;
        self.template(op, "(%*){} : !f", Vec::new())
    }
}

fn write_global(out: &mut dyn Write, global: &Global) -> fmt::Result {
    let visibility = if global.public { "" } else { "\"private\" " };
    let constant = if global.constant { "constant " } else { "" };
    write!(out, "memref.global {visibility}{constant}{} : {} = ", Symbol(&global.name), global.ty)?;
    match &global.initial {
        Some(dense) => writeln!(out, "{}", dense_text(dense, &global.ty)),
        None => writeln!(out, "uninitialized"),
    }
}

/// A declaration for each intrinsic that the functions of `module` use.
fn intrinsic_declarations(module: &Module) -> impl Iterator<Item = Func> {
    let mut declarations = BTreeMap::new();
    for (func, op) in module.funcs().flat_map(|func| func.walk().into_iter().map(move |op| (func, op))) {
        if let OpKind::Intrinsic(intrinsic) = func.kind(op) {
            declarations.entry(intrinsic.callee(func, op)).or_insert_with_key(|name| {
                Func::declaration(name, func.types(func.operands(op)), func.types(func.results(op)))
            });
        }
    }
    declarations.into_values()
}

fn write_module(out: &mut dyn Write, module: &Module, depth: usize) -> fmt::Result {
    indent(out, depth)?;
    out.write_str("module")?;
    module.name.iter().try_for_each(|name| write!(out, " {}", Symbol(name)))?;
    write_attributes(out, " attributes ", &module.attributes)?;
    out.write_str(" {\n")?;
    for item in &module.items {
        match item {
            Item::Func(func) => Printer::write_function(out, func, depth + 1)?,
            Item::Global(global) => indent(out, depth + 1).and_then(|()| write_global(out, global))?,
            Item::Module(nested) => write_module(out, nested, depth + 1)?,
            Item::Script(script) => script.write(out, depth + 1)?,
        }
    }
    intrinsic_declarations(module).try_for_each(|func| Printer::write_function(out, &func, depth + 1))?;
    indent(out, depth)?;
    out.write_str("}\n")
}

impl Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_module(f, self, 0)
    }
}

impl Display for Func {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printer::write_function(f, self, 0)
    }
}
