//! The ops of one function, and the names of its values.

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::regions::Scope;
use super::table::{Meaning, Row};
use super::{Draft, Form, Literal, Reader, TABLE, commas, yield_name};
use crate::verify::{Verdict, ensure};
use crate::{Block, Builder, Elem, Error, Func, Loc, OpKind, Place, Result, Type, Value};

type Values = SmallVec<[Value; 2]>;

/// The position and the text of a name, and how many results it stands for.
type ResultName<'t> = (usize, &'t str, usize);

/// Stands in for a value that a later block defines.
struct Forward {
    position: usize,
    placeholder: Value,
}

/// Dereferences to its reader.
pub(crate) struct Parser<'t, 'r> {
    reader: &'r mut Reader<'t>,
    pub func: Func,
    pub(super) values: FxHashMap<&'t str, Values>,
    /// The names in `values`, in the order of their definitions.
    pub(super) defined: Vec<&'t str>,
    forward: FxHashMap<(&'t str, usize), Forward>,
    /// Each placeholder, and whether the text has given it a type yet.
    placeholders: FxHashMap<Value, bool>,
    pub(super) scopes: Vec<Scope<'t>>,
    /// The op that is being read.
    pub loc: Loc,
    /// The mask for the next op, inside a `vector.mask`.
    pub(super) mask: Option<Value>,
    /// The results of the op last read, which a `vector.mask` yields if its text does not.
    pub(super) last_results: Values,
}

impl<'t> Deref for Parser<'t, '_> {
    type Target = Reader<'t>;

    fn deref(&self) -> &Reader<'t> {
        self.reader
    }
}

impl DerefMut for Parser<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.reader
    }
}

impl<'t, 'r> Parser<'t, 'r> {
    pub(super) fn new(reader: &'r mut Reader<'t>, func: Func) -> Self {
        Self {
            reader,
            loc: func.loc,
            func,
            values: FxHashMap::default(),
            defined: Vec::new(),
            forward: FxHashMap::default(),
            placeholders: FxHashMap::default(),
            scopes: Vec::new(),
            mask: None,
            last_results: Values::new(),
        }
    }

    pub(super) fn finish(self) -> Result<Func> {
        match self.forward.iter().min_by_key(|(_, forward)| forward.position) {
            Some(((name, _), forward)) => {
                Err(self.error_at(forward.position, format!("`{name}` is not defined")))
            }
            None => Ok(self.func),
        }
    }

    pub(super) fn define(&mut self, name: &'t str, position: usize, values: &[Value]) -> Result<()> {
        if self.values.insert(name, values.into()).is_some() {
            return Err(self.error_at(position, format!("`{name}` is defined twice")));
        }
        self.defined.push(name);
        for (number, &value) in values.iter().enumerate() {
            if let Some(Forward { position, placeholder }) = self.forward.remove(&(name, number)) {
                if self.placeholders[&placeholder] {
                    self.check_type(value, self.func.ty(placeholder).clone(), position)?;
                }
                self.func.replace_uses(placeholder, value);
            }
        }
        Ok(())
    }

    pub fn operand(&mut self) -> Result<Value> {
        let (position, name, number) = self.value_name()?;
        self.value_named(position, name, number)
    }

    pub fn value_named(&mut self, position: usize, name: &'t str, number: usize) -> Result<Value> {
        match self.values.get(name) {
            Some(values) => values.get(number).copied().ok_or_else(|| {
                self.error_at(
                    position,
                    format!("`{name}` has {} results, so no number {number}", values.len()),
                )
            }),
            None if self.scopes.iter().any(Scope::is_past_entry) => {
                let forward = self.forward.entry((name, number)).or_insert_with(|| {
                    let region = self.func.new_region();
                    let block = self.func.add_block(region, [Type::INDEX]);
                    let placeholder = self.func.arguments(block)[0];
                    self.placeholders.insert(placeholder, false);
                    Forward { position, placeholder }
                });
                Ok(forward.placeholder)
            }
            None => Err(self.error_at(position, format!("`{name}` is not defined"))),
        }
    }

    /// Appends the operands that come next, if any.
    pub fn operands(&mut self, operands: &mut Vec<Value>) -> Result<()> {
        let mut more = self.peek() == b'%';
        while more {
            operands.push(self.operand()?);
            more = self.eat_comma_before(b'%');
        }
        Ok(())
    }

    /// Reads numbers and values in brackets, and appends the values to `operands`.
    pub fn mixed_list(&mut self, [open, close]: [&str; 2], operands: &mut Vec<Value>) -> Result<Literal> {
        self.expect(open)?;
        let mut entries = Vec::new();
        while self.continues_list(close, entries.is_empty())? {
            if self.peek() == b'%' {
                operands.push(self.operand()?);
                entries.push(Literal::DYNAMIC);
            } else {
                entries.push(self.integer()?);
            }
        }
        Ok(Literal::Array(Elem::I64, entries))
    }

    fn check_type(&mut self, value: Value, written: Type, position: usize) -> Result<()> {
        if let Some(typed @ false) = self.placeholders.get_mut(&value) {
            *typed = true;
            self.func.set_type(value, written);
        } else if *self.func.ty(value) != written {
            let message = format!("the operand has type {}, not {written}", self.func.ty(value));
            return Err(self.error_at(position, message));
        }
        Ok(())
    }

    /// Reads the type of each of `values`.
    pub fn types_of(&mut self, values: &[Value]) -> Result<()> {
        for (index, &value) in values.iter().enumerate() {
            if index > 0 {
                self.expect(",")?;
            }
            let (position, written) = (self.position, self.ty()?);
            self.check_type(value, written, position)?;
        }
        Ok(())
    }

    /// Reads a function type whose inputs are those of `operands`, and returns its results.
    pub fn signature_of(&mut self, operands: &[Value]) -> Result<Vec<Type>> {
        self.expect("(")?;
        self.types_of(operands)?;
        self.expect(")")?;
        self.expect("->")?;
        self.result_types()
    }

    /// Reads an op into `block`, which is in a region of the op named `parent`.
    pub(super) fn operation(&mut self, block: Block, parent: &str) -> Result<()> {
        let names = self.result_names()?;
        let (start, generic) = (self.position, self.peek() == b'"');
        let name = match self.op_name()? {
            "return" => "func.return",
            "call" => "func.call",
            "unrealized_conversion_cast" => "builtin.unrealized_conversion_cast",
            name => name,
        };
        let row = TABLE.rows.get(name);
        if row.is_none() && !(generic && name.starts_with("test.")) {
            return Err(self.error_at(start, TABLE.unknown(name)));
        }
        let loc = Loc { place: Place::Text(start), op: row.map_or("", |row| row.name) };
        let outer = std::mem::replace(&mut self.loc, loc);
        let mut draft = Draft { mask: self.mask.take(), ..Draft::default() };
        let read = match row.filter(|_| !generic).map(|row| row.form) {
            Some(Form::Template(template)) => self.template(&mut draft, template),
            Some(Form::Custom(read)) => read(self, &mut draft),
            None => self.generic_form(&mut draft),
        };
        read.map_err(|error| {
            if error.loc.op.is_empty() {
                Error { loc: Loc { op: loc.op, ..error.loc }, ..error }
            } else {
                error
            }
        })?;
        self.loc = outer;
        self.skip_location()?;
        let mut b = Builder::at_end(&mut self.func, block);
        b.loc = loc;
        let results = build(&mut b, row, name, parent, draft).map_err(|message| Error::new(loc, message))?;
        // An inferred type may be past a limit, and the next op's expansion must not grow with it.
        let within_limits = results.iter().try_for_each(|&result| self.func.ty(result).verify());
        within_limits.map_err(|message| Error::new(loc, message))?;
        self.name_results(&names, &results, loc)?;
        self.last_results = results;
        Ok(())
    }

    /// The `%a, %b:2 =` in front of an op.
    fn result_names(&mut self) -> Result<SmallVec<[ResultName<'t>; 2]>> {
        let mut names = SmallVec::new();
        while self.peek() == b'%' {
            let (position, name) = (self.position, self.signed_name(b'%')?);
            let count = if self.eat(":") { self.integer()?.clamp(0, u32::MAX.into()) } else { 1 };
            names.push((position, name, count as usize));
            if !self.eat(",") {
                return self.expect("=").map(|()| names);
            }
        }
        Ok(names)
    }

    fn name_results(&mut self, names: &[ResultName<'t>], mut results: &[Value], loc: Loc) -> Result<()> {
        let named: usize = names.iter().map(|&(.., count)| count).sum();
        if !names.is_empty() && named != results.len() {
            return Err(Error::new(
                loc,
                format!("the op has {} results, but {named} are named", results.len()),
            ));
        }
        for &(position, name, count) in names {
            self.define(name, position, &results[..count])?;
            results = &results[count..];
        }
        Ok(())
    }

    fn generic_form(&mut self, draft: &mut Draft) -> Result<()> {
        self.template(draft, "(%*)")?;
        if self.eat("[") {
            while self.continues_list("]", draft.successors.is_empty())? {
                draft.successors.push(self.block_reference()?);
            }
        }
        draft.properties = self.properties()?;
        if self.eat("(") {
            while self.continues_list(")", draft.regions.is_empty())? {
                self.next_region(draft)?;
            }
        }
        self.template(draft, "{} : !f")
    }
}

impl<'t> Reader<'t> {
    /// `%name` or `%name#1`, with its position.
    pub fn value_name(&mut self) -> Result<(usize, &'t str, usize)> {
        let (position, name) = (self.position, self.signed_name(b'%')?);
        let numbered = matches!(self.rest(), [b'#', b'0'..=b'9', ..]) && self.eat("#");
        Ok((position, name, if numbered { self.integer()? as usize } else { 0 }))
    }

    /// An op's name, bare in its custom form and quoted in its generic form.
    pub(super) fn op_name(&mut self) -> Result<&'t str> {
        match self.peek_word() {
            "" if self.peek() == b'"' => self.raw_string(),
            "" => Err(self.expected("an op")),
            word => Ok(self.take(word.len())),
        }
    }

    /// The `<{...}>` of the generic form, if it comes next.
    pub fn properties(&mut self) -> Result<super::Literals> {
        if !self.eat("<") {
            return Ok(Vec::new());
        }
        let properties = self.dictionary()?;
        self.expect(">").map(|()| properties)
    }
}

fn build(b: &mut Builder, row: Option<&Row>, name: &str, parent: &str, mut draft: Draft) -> Verdict<Values> {
    let kind = match row.map(|row| &row.meaning) {
        Some(Meaning::Op(kind)) => kind(b, &mut draft)?,
        Some(Meaning::Sugar(expand)) => {
            let results = expand(b, &mut draft)?;
            ensure!(draft.mask.is_none(), "this op cannot be masked");
            ensure!(draft.regions.is_empty(), "this op takes no region");
            let types = b.types(&results);
            ensure!(
                types == draft.results,
                "expected results ({}), found ({})",
                commas(&types),
                commas(&draft.results)
            );
            return Ok(results.into());
        }
        None => {
            ensure!(name.bytes().all(super::reader::continues_word), "an op's name must be one word");
            OpKind::Opaque(name.into())
        }
    };
    if kind == OpKind::Yield {
        ensure!(name == yield_name(parent), "a region of `{parent}` ends in `{}`", yield_name(parent));
    } else {
        ensure!(draft.mask.is_none(), "this op cannot be masked");
    }
    // Older generic text has these among the discardable attributes, where they would go stale.
    draft.dictionary.retain(|(name, _)| name != "operandSegmentSizes" && name != "operand_segment_sizes");
    let op = b.op_with_regions(kind, &draft.operands, &draft.results, &draft.regions);
    *b.func.op_attributes_mut(op) = Literal::into_attributes(draft.dictionary);
    Ok(b.results(op).into())
}
