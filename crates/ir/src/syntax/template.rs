//! Templates: the custom form of an op as one string, which the parser and the printer both follow.
//!
//! | Piece | Stands for |
//! |---|---|
//! | `%`, `%*`, `%i` | an operand; any number of them; one index per dimension of the operand before |
//! | `$name`, `&name`, `@name`, `?name` | a literal; a bare keyword; a bare affine map; a flag that is there or not |
//! | `#name` | a list of numbers and operands, in the brackets that follow the name or else in `[]` |
//! | `=name` | affine expressions of values, which become a map and its operands |
//! | `!0`, `!<1`, `!*` | the type of operand 0; of the last operand; those of the last `%*` |
//! | `!r`, `!R`, `!f` | a result type; a list of them; the function type of the whole op |
//! | `~0`, `~t`, `~e`, `~b`, `~i` | an unwritten result type: operand 0's; operand 1's if a tensor; operand 0's element; its `i1` twin; `index` |
//! | `{}`, `{^}`, `^` | the attribute dictionary; a region; a successor with its arguments |
//! | `<&name>`, `<>` | a case of an enum; flags in angle brackets, which are dropped |
//! | `\|...\|` | a part that may be missing |
//!
//! All else is punctuation and keywords. Spaces matter only to the printer.

use std::fmt::{self, Write};

use super::reader::continues_word;
use super::types::result_list;
use super::{Draft, Literal, Literals, Parser, Printer, commas};
use crate::{Elem, Op, OpKind, Result, Type, Value};

#[derive(Clone, Copy)]
enum Piece {
    Space,
    Token(&'static str),
    Operand,
    Operands,
    Indices,
    Literal(&'static str),
    Word(&'static str),
    BareMap(&'static str),
    Case(&'static str),
    Flag(&'static str),
    Mixed(&'static str, [&'static str; 2]),
    Subscripts(&'static str),
    OperandType(usize),
    LateOperandType(usize),
    OperandTypes,
    ResultType,
    ResultTypes,
    FunctionType,
    Implied(u8),
    Dictionary,
    Region,
    Successor,
    Dropped,
    Optional(&'static str),
}

fn pieces(mut template: &'static str) -> impl Iterator<Item = Piece> {
    std::iter::from_fn(move || {
        let word_end = || 1 + template.bytes().skip(1).take_while(|&byte| continues_word(byte)).count();
        let named = |piece: fn(&'static str) -> Piece| (piece(&template[1..word_end()]), word_end());
        let (piece, length) = match *template.as_bytes() {
            [] => return None,
            [b' ', ..] => (Piece::Space, 1),
            [b'%', b'*', ..] => (Piece::Operands, 2),
            [b'%', b'i', ..] => (Piece::Indices, 2),
            [b'%', ..] => (Piece::Operand, 1),
            [b'$', ..] => named(Piece::Literal),
            [b'&', ..] => named(Piece::Word),
            [b'@', ..] => named(Piece::BareMap),
            [b'?', ..] => named(Piece::Flag),
            [b'#', ..] if template[word_end()..].starts_with("()") => {
                (Piece::Mixed(&template[1..word_end()], ["(", ")"]), word_end() + 2)
            }
            [b'#', ..] => named(|name| Piece::Mixed(name, ["[", "]"])),
            [b'!', b'*', ..] => (Piece::OperandTypes, 2),
            [b'!', b'r', ..] => (Piece::ResultType, 2),
            [b'!', b'R', ..] => (Piece::ResultTypes, 2),
            [b'!', b'f', ..] => (Piece::FunctionType, 2),
            [b'!', b'<', digit, ..] => (Piece::LateOperandType(usize::from(digit - b'0')), 3),
            [b'=', b'a'..=b'z', ..] => named(Piece::Subscripts),
            [b'!', digit, ..] => (Piece::OperandType(usize::from(digit - b'0')), 2),
            [b'~', rule, ..] => (Piece::Implied(rule), 2),
            [b'{', b'}', ..] => (Piece::Dictionary, 2),
            [b'{', b'^', ..] => (Piece::Region, 3),
            [b'^', ..] => (Piece::Successor, 1),
            [b'<', b'&', ..] => template.find('>').map(|end| (Piece::Case(&template[2..end]), end + 1))?,
            [b'<', b'>', ..] => (Piece::Dropped, 2),
            [b'|', ..] => {
                template[1..].find('|').map(|end| (Piece::Optional(&template[1..=end]), end + 2))?
            }
            [b'-', b'>', ..] => (Piece::Token("->"), 2),
            [first, ..] if continues_word(first) => (Piece::Token(&template[..word_end()]), word_end()),
            _ => (Piece::Token(&template[..1]), 1),
        };
        template = &template[length..];
        Some(piece)
    })
}

impl Parser<'_, '_> {
    pub fn template(&mut self, draft: &mut Draft, template: &'static str) -> Result<()> {
        let mut list_start = draft.operands.len();
        for piece in pieces(template) {
            match piece {
                Piece::Space => {}
                Piece::Token(token) => self.expect(token)?,
                Piece::Operand => draft.operands.push(self.operand()?),
                Piece::Operands | Piece::Indices => {
                    list_start = draft.operands.len();
                    self.operands(&mut draft.operands)?;
                }
                Piece::Literal(name) if self.at_number() => draft.set(name, Literal::int(self.integer()?)),
                Piece::Literal(name) => draft.set(name, self.literal()?),
                Piece::Word(name) => draft.set(name, Literal::String(self.name()?)),
                Piece::Case(name) => draft.set(name, self.enum_case()?),
                Piece::BareMap(name) => draft.set(name, Literal::Map(self.bare_map()?)),
                Piece::Flag(name) if self.eat(name) => draft.set(name, Literal::Unit),
                Piece::Flag(_) => {}
                Piece::Mixed(name, brackets) => {
                    let list = self.mixed_list(brackets, &mut draft.operands)?;
                    draft.set(name, list);
                }
                Piece::Subscripts(name) => {
                    let map = self.subscripts(draft)?;
                    draft.set(name, map);
                }
                Piece::LateOperandType(back) => {
                    self.types_of(&draft.operands[draft.operands.len() - back..][..1])?
                }
                Piece::OperandType(index) => {
                    let operand =
                        *draft.operands.get(index).ok_or_else(|| self.error("an operand is missing"))?;
                    self.types_of(&[operand])?;
                }
                Piece::OperandTypes => self.types_of(&draft.operands[list_start..])?,
                Piece::ResultType => draft.results.push(self.ty()?),
                Piece::ResultTypes => {
                    draft.results = if self.at("(") { self.result_types()? } else { self.types()? }
                }
                Piece::FunctionType => draft.results = self.signature_of(&draft.operands)?,
                Piece::Implied(rule) => draft.results.extend(self.implied_type(rule, &draft.operands)),
                Piece::Dictionary => draft.dictionary.extend(self.dictionary()?),
                Piece::Region => self.next_region(draft)?,
                Piece::Successor => draft.successors.push(self.successor(&mut draft.operands)?),
                Piece::Dropped => drop(self.skip_bracketed()?),
                Piece::Optional(part) if self.starts(part) => self.template(draft, part)?,
                Piece::Optional(_) => {}
            }
        }
        Ok(())
    }

    fn starts(&self, part: &'static str) -> bool {
        match pieces(part).find(|piece| !matches!(piece, Piece::Space)) {
            Some(Piece::Token(token)) => self.at(token),
            _ => self.peek() == b'%',
        }
    }

    fn implied_type(&self, rule: u8, operands: &[Value]) -> Option<Type> {
        let operand = |index: usize| operands.get(index).map(|&operand| self.func.ty(operand).clone());
        match rule {
            b'i' => Some(Type::INDEX),
            b'e' => operand(0).map(|ty| ty.elem().into()),
            b'b' => operand(0).map(|ty| ty.with_elem(Elem::I1)),
            b't' => operand(1).filter(Type::is_tensor),
            digit => operand(usize::from(digit - b'0')),
        }
    }
}

/// What the printer has yet to write of an op.
struct Remainder<'f> {
    op: Op,
    operands: &'f [Value],
    last_list: &'f [Value],
    successors: usize,
    literals: Literals,
}

impl<'f> Remainder<'f> {
    fn operands(&mut self, count: usize) -> &'f [Value] {
        (self.last_list, self.operands) = self.operands.split_at(count.min(self.operands.len()));
        self.last_list
    }

    fn literal(&mut self, name: &str) -> Option<Literal> {
        Some(self.literals.remove(self.literals.iter().position(|(key, _)| key == name)?).1)
    }
}

impl Printer<'_, '_> {
    /// Writes what follows the name of `op`. Literals that the template has no place for join the dictionary.
    pub fn template(&mut self, op: Op, template: &'static str, literals: Literals) -> fmt::Result {
        self.template_on(op, self.func.operands(op), template, literals)
    }

    /// Like `template`, for an op whose text has its operands in another order.
    pub fn template_on(
        &mut self,
        op: Op,
        operands: &[Value],
        template: &'static str,
        literals: Literals,
    ) -> fmt::Result {
        let mut rest = Remainder { op, operands, last_list: &[], successors: 0, literals };
        self.pieces(&mut rest, template)
    }

    fn pieces(&mut self, rest: &mut Remainder, template: &'static str) -> fmt::Result {
        let (func, op) = (self.func, rest.op);
        for piece in pieces(template) {
            match piece {
                Piece::Space => self.write_char(' ')?,
                Piece::Token(token) => self.write_str(token)?,
                Piece::Operand => self.values(rest.operands(1))?,
                Piece::Operands => self.values(rest.operands(usize::MAX))?,
                Piece::Indices => {
                    let rank = rest.last_list.last().map_or(0, |&shaped| func.ty(shaped).rank());
                    self.values(rest.operands(rank))?;
                }
                Piece::Literal(name) | Piece::Word(name) => {
                    rest.literal(name).iter().try_for_each(|literal| write!(self, "{}", literal.terse()))?;
                }
                Piece::BareMap(name) => {
                    let Some(Literal::Map(map)) = rest.literal(name) else { continue };
                    write!(self, "{map}")?;
                }
                Piece::Case(name) => {
                    rest.literal(name).iter().try_for_each(|case| write!(self, "<{case}>"))?
                }
                Piece::Flag(name) => rest.literal(name).iter().try_for_each(|_| write!(self, " {name}"))?,
                Piece::Mixed(name, [open, close]) => {
                    let Some(Literal::Array(_, entries)) = rest.literal(name) else { continue };
                    self.write_str(open)?;
                    self.separated(entries, |printer, entry| match entry {
                        Literal::DYNAMIC => printer.values(rest.operands(1)),
                        number => write!(printer, "{number}"),
                    })?;
                    self.write_str(close)?;
                }
                Piece::OperandType(index) => {
                    self.types(func.operands(op).get(index..=index).unwrap_or_default())?
                }
                Piece::OperandTypes => self.types(rest.last_list)?,
                Piece::ResultType | Piece::ResultTypes => self.types(func.results(op))?,
                Piece::FunctionType => {
                    let (operands, results) = (func.types(func.operands(op)), func.types(func.results(op)));
                    write!(self, "({}) -> {}", commas(&operands), result_list(&results))?;
                }
                Piece::Dictionary => {
                    let has_place = |name: &str| {
                        pieces(template)
                            .any(|piece| matches!(piece, Piece::Literal(placed) if placed == name))
                    };
                    let mut entries: Literals =
                        rest.literals.extract_if(.., |(name, _)| !has_place(name)).collect();
                    entries.extend(Literal::from_attributes(func.op_attributes(op)));
                    self.dictionary(" ", entries)?;
                }
                Piece::Region => func.regions(op).iter().try_for_each(|&region| self.region(region, true))?,
                Piece::Successor => {
                    let OpKind::Control(control) = func.kind(op) else { continue };
                    let target = control.successors()[rest.successors];
                    rest.successors += 1;
                    self.successor(target, rest.operands(func.arguments(target).len()))?;
                }
                Piece::Optional(part) if self.has(rest, part) => self.pieces(rest, part)?,
                Piece::Optional(_) | Piece::Implied(_) | Piece::Dropped => {}
                // Only ops that parse as others have these.
                Piece::Subscripts(_) | Piece::LateOperandType(_) => return Err(fmt::Error),
            }
        }
        Ok(())
    }

    /// Whether the op has something for the first piece of `part` that stands for anything.
    fn has(&self, rest: &Remainder, part: &'static str) -> bool {
        let (operands, results) = (self.func.operands(rest.op), self.func.results(rest.op));
        let anchor = pieces(part).find_map(|piece| match piece {
            Piece::Operand | Piece::Operands => Some(!rest.operands.is_empty()),
            Piece::OperandType(index) => Some(index < operands.len()),
            Piece::ResultType | Piece::ResultTypes => Some(!results.is_empty()),
            Piece::Literal(name) | Piece::Word(name) | Piece::Case(name) | Piece::Mixed(name, _) => {
                Some(rest.literals.iter().any(|(key, _)| key == name))
            }
            _ => None,
        });
        anchor == Some(true)
    }
}
