//! The syntax of transform scripts.

use std::fmt::{self, Write};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ScriptOp;
use crate::syntax::{Literal, Quoted, Reader, Symbol, commas, write_attributes};
use crate::{Error, Loc, Result};

const MATCH: &str = "transform.structured.match";
const PATTERN_PREFIX: &str = "transform.apply_patterns.";

/// The ops of a sequence, each with the keyword before its operands.
const STEPS: [(&str, &str); 7] = [
    (MATCH, "in"),
    ("transform.apply_patterns", "to"),
    ("transform.apply_cse", "to"),
    ("transform.apply_dce", "to"),
    ("transform.get_parent_op", ""),
    ("transform.debug.emit_remark_at", ""),
    ("transform.yield", ""),
];

#[derive(Default)]
struct Handles<'t>(FxHashMap<&'t str, usize>);

impl<'t> Handles<'t> {
    fn define(&mut self, name: &'t str, reader: &Reader) -> Result<usize> {
        let handle = self.0.len();
        self.0
            .insert(name, handle)
            .map_or(Ok(handle), |_| Err(reader.error(format!("`{name}` is defined twice"))))
    }
}

impl<'t> Reader<'t> {
    /// What follows `transform.named_sequence`.
    pub(crate) fn named_sequence(&mut self, loc: Loc) -> Result<ScriptOp> {
        let (mut handles, loc) = (Handles::default(), Loc { op: ScriptOp::SEQUENCE, ..loc });
        let mut sequence =
            ScriptOp { name: loc.op.into(), strings: vec![self.symbol()?], loc, ..ScriptOp::default() };
        self.list("(", ")", |reader| {
            let name = reader.signed_name(b'%')?;
            sequence.results.push(handles.define(name, reader)?);
            reader.expect(":")?;
            let ty = reader.handle_type()?;
            let annotation =
                Some(reader.dictionary()?).filter(|entries| !entries.is_empty()).map(Literal::Dictionary);
            sequence
                .types
                .push(annotation.map_or(ty.clone(), |annotation| format!("{ty} {annotation}").into()));
            Ok(())
        })?;
        sequence.attributes = Literal::into_attributes(self.keyword_dictionary()?);
        self.expect("{")?;
        while !self.eat("}") {
            sequence.body.push(self.script_step(&mut handles)?);
        }
        Ok(sequence)
    }

    fn handle_type(&mut self) -> Result<Arc<str>> {
        let name = self.signed_name(b'!')?;
        Ok(format!("{name}{}", if self.at("<") { self.skip_bracketed()? } else { "" }).into())
    }

    /// An op's name, whose dialect may go unsaid.
    fn script_name(&mut self) -> Result<String> {
        self.word().map(|word| format!("transform.{}", word.trim_start_matches("transform.")))
    }

    fn script_step(&mut self, handles: &mut Handles<'t>) -> Result<ScriptOp> {
        let result = if self.peek() == b'%' { Some(self.signed_name(b'%')?) } else { None };
        result.iter().try_for_each(|_| self.expect("="))?;
        let (loc, name) = (self.loc(""), self.script_name()?);
        let known = STEPS.into_iter().find(|step| step.0 == name);
        let (name, keyword) =
            known.ok_or_else(|| Error::new(loc, format!("the op `{name}` is not supported in a script")))?;
        let mut step = ScriptOp { name: name.into(), loc: Loc { op: name, ..loc }, ..ScriptOp::default() };
        if name == MATCH {
            self.match_criteria(&mut step)?;
        }
        if name != "transform.yield" {
            keyword.split_terminator(' ').try_for_each(|keyword| self.expect(keyword))?;
            let undefined = self.expected("a handle that is defined");
            step.operands.push(*handles.0.get(self.signed_name(b'%')?).ok_or(undefined)?);
            self.step_details(&mut step)?;
        }
        if result.is_some() && step.types.len() < 2 {
            return Err(Error::new(step.loc, "this op has no result"));
        }
        if step.types.len() == 2 {
            step.results.extend(result.map(|name| handles.define(name, self)).transpose()?);
        }
        self.skip_location().map(|()| step)
    }

    fn match_criteria(&mut self, step: &mut ScriptOp) -> Result<()> {
        while !self.at("in") {
            if self.eat("ops") {
                self.expect("{")?;
                step.strings = self.list("[", "]", Self::string)?;
                self.expect("}")?;
            } else {
                self.expect("attributes")?;
                step.attributes = Literal::into_attributes(self.dictionary()?);
            }
        }
        Ok(())
    }

    /// What follows a step's operand: a message or patterns, options, and types.
    fn step_details(&mut self, step: &mut ScriptOp) -> Result<()> {
        if step.name.ends_with("emit_remark_at") {
            self.expect(",")?;
            step.strings.push(self.string()?);
        } else if step.name.ends_with("apply_patterns") {
            self.expect("{")?;
            while !self.eat("}") {
                let (loc, name) = (self.loc("transform.apply_patterns"), self.script_name()?);
                if !name.starts_with(PATTERN_PREFIX) {
                    return Err(Error::new(loc, format!("`{name}` is not a set of patterns")));
                }
                let attributes = Literal::into_attributes(self.dictionary()?);
                step.body.push(ScriptOp { name: name.into(), attributes, loc, ..ScriptOp::default() });
            }
        }
        if &*step.name != MATCH {
            step.attributes = Literal::into_attributes(self.dictionary()?);
        }
        self.expect(":")?;
        if &*step.name != MATCH && !step.name.ends_with("get_parent_op") {
            return self.handle_type().map(|ty| step.types.push(ty));
        }
        for [before, after] in [["(", ")"], ["->", ""]] {
            self.expect(before)?;
            step.types.push(self.handle_type()?);
            after.split_terminator(' ').try_for_each(|token| self.expect(token))?;
        }
        Ok(())
    }
}

impl ScriptOp {
    pub(crate) const SEQUENCE: &str = "transform.named_sequence";

    pub(crate) fn step_names() -> impl Iterator<Item = &'static str> {
        STEPS.into_iter().map(|step| step.0)
    }

    pub(crate) fn write(&self, out: &mut dyn Write, depth: usize) -> fmt::Result {
        write!(out, "{:1$}", "", 2 * depth)?;
        if &*self.name == Self::SEQUENCE {
            let arguments =
                self.results.iter().zip(&self.types).map(|(handle, ty)| format!("%{handle}: {ty}"));
            write!(
                out,
                "{} {}({})",
                self.name,
                commas(self.strings.iter().map(|name| Symbol(name))),
                commas(arguments)
            )?;
            write_attributes(out, " attributes ", &self.attributes)?;
            return self.write_body(out, depth).and_then(|()| writeln!(out));
        }
        self.results.iter().try_for_each(|handle| write!(out, "%{handle} = "))?;
        out.write_str(&self.name)?;
        let (strings, is_match) =
            (commas(self.strings.iter().map(|text| Quoted(text))), &*self.name == MATCH);
        if is_match && !self.strings.is_empty() {
            write!(out, " ops{{[{strings}]}}")?;
        }
        if is_match {
            write_attributes(out, " attributes ", &self.attributes)?;
        }
        let keyword = STEPS.iter().find(|step| step.0 == &*self.name && !step.1.is_empty());
        keyword.iter().try_for_each(|step| write!(out, " {}", step.1))?;
        self.operands.iter().try_for_each(|handle| write!(out, " %{handle}"))?;
        if self.name.ends_with("apply_patterns") {
            self.write_body(out, depth)?;
        }
        if !is_match {
            self.strings.iter().try_for_each(|text| write!(out, ", {}", Quoted(text)))?;
            write_attributes(out, " ", &self.attributes)?;
        }
        match &self.types[..] {
            [operand] => writeln!(out, " : {operand}"),
            [operand, result] => writeln!(out, " : ({operand}) -> {result}"),
            _ => writeln!(out),
        }
    }

    fn write_body(&self, out: &mut dyn Write, depth: usize) -> fmt::Result {
        out.write_str(" {\n")?;
        self.body.iter().try_for_each(|step| step.write(out, depth + 1))?;
        write!(out, "{:1$}}}", "", 2 * depth)
    }
}
