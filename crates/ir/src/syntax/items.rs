//! The top of a file: aliases, modules, functions and globals.

use std::sync::Arc;

use super::reader::too_deep;
use super::{Draft, Literal, Parser, Reader, TABLE};
use crate::limits::MAX_NESTING;
use crate::ops::{Intrinsic, ScriptOp};
use crate::verify::{Verdict, ensure};
use crate::{Error, Func, Global, Item, Loc, Module, Result, Type};

fn is_public(draft: &mut Draft) -> Verdict<bool> {
    Ok(draft.optional::<Arc<str>>("sym_visibility")?.is_none_or(|visibility| &*visibility == "public"))
}

impl Reader<'_> {
    /// The whole text. Unless it is one module, a module is implied around it.
    pub(super) fn file(&mut self) -> Result<Module> {
        let mut items = Vec::new();
        while self.position < self.text.len() {
            match self.peek() {
                b'#' => self.alias_definition()?,
                b'!' => {
                    let name = self.signed_name(b'!')?;
                    self.expect("=")?;
                    let ty = self.ty()?;
                    self.type_aliases.insert(name, ty);
                }
                _ if self.at("{-#") => self.skip_resource_section()?,
                _ => items.extend(self.item(0)?),
            }
        }
        let only = items.len() == 1;
        Ok(match items.pop_if(|item| only && matches!(item, Item::Module(_))) {
            Some(Item::Module(module)) => module,
            _ => Module { items, ..Module::default() },
        })
    }

    /// `None` for the declaration of an intrinsic, which the printer adds again.
    fn item(&mut self, depth: usize) -> Result<Option<Item>> {
        let (start, generic) = (self.position, self.peek() == b'"');
        if self.peek() == b'%' {
            return Err(self.error("an op with results must be inside a function"));
        }
        let loc = self.loc("");
        let item = match self.op_name()? {
            "module" | "builtin.module" if depth == MAX_NESTING => {
                return Err(self.error_at(start, too_deep("modules")));
            }
            "module" | "builtin.module" => {
                Item::Module(self.module(generic, depth, Loc { op: "builtin.module", ..loc })?)
            }
            "func.func" => Item::Func(Box::new(self.function(generic, Loc { op: "func.func", ..loc })?)),
            "memref.global" => Item::Global(self.global(generic, Loc { op: "memref.global", ..loc })?),
            ScriptOp::SEQUENCE if !generic => Item::Script(self.named_sequence(loc)?),
            name if TABLE.rows.contains_key(name) => {
                return Err(self.error_at(start, format!("`{name}` must be inside a function")));
            }
            name => return Err(self.error_at(start, TABLE.unknown(name))),
        };
        self.skip_location()?;
        Ok(match &item {
            Item::Func(func) if func.is_declaration() && func.name.starts_with(Intrinsic::PREFIX) => None,
            _ => Some(item),
        })
    }

    /// What the generic form of an item has around its region, which `region` reads.
    fn generic_item<T>(
        &mut self,
        draft: &mut Draft,
        region: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect("(")?;
        self.expect(")")?;
        draft.properties = self.properties()?;
        let parenthesized = self.eat("(");
        let read = region(self)?;
        if parenthesized {
            self.expect(")")?;
        }
        draft.dictionary = self.dictionary()?;
        self.expect(":")?;
        self.function_type().map(|_| read)
    }

    fn module(&mut self, generic: bool, depth: usize, loc: Loc) -> Result<Module> {
        let body = |reader: &mut Self| {
            reader.expect("{")?;
            if reader.peek() == b'^' {
                reader.signed_name(b'^')?;
                reader.expect(":")?;
            }
            let mut items = Vec::new();
            while !reader.eat("}") {
                items.extend(reader.item(depth + 1)?);
            }
            Ok(items)
        };
        let mut draft = Draft::default();
        let items = if generic {
            self.generic_item(&mut draft, body)?
        } else {
            if self.at("@") {
                draft.set("sym_name", Literal::String(self.symbol()?));
            }
            draft.dictionary = self.keyword_dictionary()?;
            body(self)?
        };
        let name = draft.optional("sym_name").map_err(|message| Error::new(loc, message))?;
        Ok(Module { name, attributes: Literal::into_attributes(draft.dictionary), items, source: None })
    }

    fn function(&mut self, generic: bool, loc: Loc) -> Result<Func> {
        let (mut draft, mut func) = (Draft::default(), Func::declaration("", Vec::new(), Vec::new()));
        func.loc = loc;
        let mut unsigned = Vec::new();
        let body = |reader: &mut Self, arguments: &[_], func: Func| {
            let (region, mut parser) = (func.body(), Parser::new(reader, func));
            parser.fill_region(region, arguments)?;
            parser.finish()
        };
        if generic {
            func = self.generic_item(&mut draft, |reader| body(reader, &[], func))?;
            if func.op_count() == 0 && func.params().is_empty() {
                func.set_blocks(func.body(), &[]);
            }
        } else {
            if self.peek() != b'@' {
                let visibility = ["private", "public", "nested"].into_iter().find(|word| self.eat(word));
                draft.set(
                    "sym_visibility",
                    Literal::word(visibility.ok_or_else(|| self.expected("a `@` name"))?),
                );
            }
            draft.set("sym_name", Literal::String(self.symbol()?));
            let mut arguments = Vec::new();
            let inputs = self.list("(", ")", |reader| match reader.peek() {
                b'%' => reader.typed_argument().map(|argument| arguments.push_mut(argument).ty.clone()),
                _ => reader.annotated_type(),
            })?;
            let mut spellings = Vec::new();
            let mut result = |reader: &mut Self, read: fn(&mut Self) -> Result<Type>| {
                let start = reader.position;
                read(reader).inspect(|_| spellings.push(&reader.text[start..reader.position]))
            };
            let results = match self.eat("->") {
                true if self.at("(") => self.list("(", ")", |reader| result(reader, Self::annotated_type))?,
                true => vec![result(self, Self::ty)?],
                false => Vec::new(),
            };
            unsigned.extend((0..spellings.len()).filter(|&position| is_unsigned(spellings[position])));
            draft.set("function_type", Literal::FunctionType(inputs, results));
            draft.dictionary = self.keyword_dictionary()?;
            if self.at("{") && !self.at("{-#") {
                func = body(self, &arguments, func)?;
            }
        }
        let mut func = sign(func, draft).map_err(|message| Error::new(loc, message))?;
        unsigned.into_iter().for_each(|position| func.mark_unsigned(position));
        Ok(func)
    }

    fn global(&mut self, generic: bool, loc: Loc) -> Result<Global> {
        let mut draft = Draft::default();
        if generic {
            self.generic_item(&mut draft, |_| Ok(()))?;
        } else {
            if self.peek() == b'"' {
                draft.set("sym_visibility", Literal::String(self.string()?));
            }
            draft.properties.extend(Literal::flags([("constant", self.eat("constant"))]));
            draft.set("sym_name", Literal::String(self.symbol()?));
            self.expect(":")?;
            let ty = self.ty()?;
            if self.eat("=") && !self.eat("uninitialized") {
                let contents = Type::tensor(ty.shape(), ty.elem());
                draft.set("initial_value", self.dense_of_type(contents)?);
            }
            draft.set("type", Literal::Type(ty));
            draft.dictionary = self.dictionary()?;
        }
        global_of(draft, loc).map_err(|message| Error::new(loc, message))
    }
}

/// Gives `func` the name, type and attributes that `draft` holds.
fn sign(mut func: Func, mut draft: Draft) -> Verdict<Func> {
    let Literal::FunctionType(inputs, results) = draft.take("function_type")? else {
        return Err("`function_type` must be a function type".into());
    };
    (func.param_types, func.result_types) = (inputs, results);
    (func.name, func.public) = (draft.take("sym_name")?, is_public(&mut draft)? && !func.is_declaration());
    draft.dictionary.retain(|(name, _)| name != "arg_attrs" && name != "res_attrs");
    func.attributes = Literal::into_attributes(draft.dictionary);
    Ok(func)
}

/// Whether a type that was spelled so, perhaps with attributes after it, has unsigned elements.
fn is_unsigned(spelling: &str) -> bool {
    let ty = spelling.split(['>', '{', ',', '/']).next().unwrap_or_default();
    ty.rsplit(['<', 'x']).next().is_some_and(|elem| elem.trim_start().starts_with("ui"))
}

fn global_of(mut draft: Draft, loc: Loc) -> Verdict<Global> {
    let Literal::Type(ty) = draft.take("type")? else { return Err("`type` must be a type".into()) };
    let initial = match draft.optional("initial_value")? {
        None | Some(Literal::Unit) => None,
        Some(Literal::Dense(dense, contents)) => {
            ensure!(contents == Type::tensor(ty.shape(), ty.elem()), "a {contents} cannot fill a {ty}");
            Some(dense)
        }
        Some(other) => return Err(format!("the file does not hold the data of {other}")),
    };
    let (name, constant, public) = (draft.take("sym_name")?, draft.flag("constant"), is_public(&mut draft)?);
    Ok(Global { name, ty, initial, constant, public, loc })
}
