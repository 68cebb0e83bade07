//! The rules that hold for all ops: symbols, terminators, dominance and limits. Each dialect's own
//! rules are in its `verify.rs`.

mod check;
mod dominance;
pub(crate) mod shapes;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

pub(crate) use check::{Check, same, same_types};
use dominance::Step;

use crate::limits::{MAX_EXTENT, MAX_NESTING, MAX_RANK, MAX_VECTOR_ELEMENTS};
use crate::ops::Intrinsic;
use crate::{
    Block, Dense, Elem, Error, Func, Global, Item, Loc, Module, Op, OpKind, Region, Result, Type, TypeKind,
    Value, ops,
};

/// The outcome of a rule, whose caller knows the location.
pub(crate) type Verdict<T = ()> = Result<T, String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}
pub(crate) use ensure;

type Symbols<'m> = FxHashMap<&'m str, &'m Item>;

impl Module {
    /// Checks types, dominance, terminators, symbols and limits. Every pass and engine relies on it.
    pub fn verify(&self) -> Result<()> {
        let mut symbols = Symbols::default();
        for item in &self.items {
            let (name, loc) = match item {
                Item::Func(func) => (&func.name, func.loc),
                Item::Global(global) => (&global.name, global.loc),
                Item::Module(_) | Item::Script(_) => continue,
            };
            if name.starts_with(Intrinsic::PREFIX) {
                return Err(Error::new(
                    loc,
                    format!("names that start with `{}` are reserved", Intrinsic::PREFIX),
                ));
            }
            if symbols.insert(name, item).is_some() {
                return Err(Error::new(loc, format!("@{name} is defined twice")));
            }
        }
        self.items.iter().try_for_each(|item| match item {
            Item::Func(func) => Verifier::function(func, &symbols),
            Item::Global(global) => verify_global(global).map_err(|message| Error::new(global.loc, message)),
            Item::Module(nested) => nested.verify(),
            Item::Script(_) => Ok(()),
        })
    }
}

impl Type {
    /// Checks the limits, and that no product of static extents overflows.
    pub(crate) fn verify(&self) -> Verdict {
        ensure!(self.rank() <= MAX_RANK, "rank {} is above the limit of {MAX_RANK}", self.rank());
        let mut extents = self.shape().iter().flatten();
        ensure!(extents.clone().all(|&extent| extent >= 0), "{self} has a negative extent");
        ensure!(
            extents.clone().all(|&extent| extent <= MAX_EXTENT),
            "{self} has an extent above the limit of {MAX_EXTENT}"
        );
        let bytes =
            extents.try_fold(self.elem().bytes() as i64, |size, &extent| size.checked_mul(extent.max(1)));
        ensure!(bytes.is_some(), "the size of {self} overflows 64 bits");
        if self.is_vector() {
            let count = self.element_count().unwrap_or(0);
            ensure!(count > 0, "the extents of a vector are static and positive, unlike those of {self}");
            ensure!(
                count <= MAX_VECTOR_ELEMENTS,
                "{self} is above the limit of {MAX_VECTOR_ELEMENTS} elements"
            );
        }
        let strides = self.explicit_layout().map_or(self.rank(), |layout| layout.strides.len());
        ensure!(strides == self.rank(), "{self} has {strides} strides for {} dimensions", self.rank());
        Ok(())
    }
}

pub(crate) fn verify_contents(dense: &Dense, ty: &Type) -> Verdict {
    let count = ty.element_count().ok_or_else(|| format!("a constant has a static shape, unlike {ty}"))?;
    let (elem, fits): (Elem, _) = match dense {
        Dense::Splat(scalar) => (scalar.elem(), true),
        Dense::Elements(elem, bytes) => {
            (*elem, !ty.is_scalar() && bytes.len() == count as usize * elem.bytes())
        }
    };
    ensure!(elem == ty.elem() && fits, "the elements do not make a {ty}");
    Ok(())
}

fn verify_global(global: &Global) -> Verdict {
    let ty = &global.ty;
    ty.verify()?;
    let is_plain = ty.kind() == TypeKind::MemRef && ty.layout() == crate::Strided::row_major(ty.shape());
    ensure!(
        is_plain && ty.element_count().is_some(),
        "a global is a row-major memref of static shape, not {ty}"
    );
    global.initial.iter().try_for_each(|dense| verify_contents(dense, ty))
}

struct Verifier<'m> {
    func: &'m Func,
    symbols: &'m Symbols<'m>,
    visible: SecondaryMap<Value, bool>,
    /// The visible values, in the order of their definitions.
    defined: Vec<Value>,
}

impl<'m> Verifier<'m> {
    fn function(func: &'m Func, symbols: &'m Symbols<'m>) -> Result<()> {
        let located = |message| Error::new(func.loc, message);
        func.param_types.iter().chain(&func.result_types).try_for_each(Type::verify).map_err(located)?;
        if func.is_declaration() {
            return Ok(());
        }
        same_types("arguments", func.params().iter().map(|&param| func.ty(param)), &func.param_types)
            .map_err(located)?;
        let visible = SecondaryMap::with_capacity(func.value_count());
        let mut verifier = Self { func, symbols, visible, defined: Vec::new() };
        if func.blocks(func.body()).len() == 1 {
            return verifier.block(func.entry(), func.loc, 1);
        }
        let mut marks = Vec::new();
        for step in dominance::walk(func, func.body()) {
            match step {
                Step::Enter(block) => {
                    marks.push(verifier.defined.len());
                    verifier.block(block, func.loc, 1)?;
                }
                Step::Leave => verifier.forget(marks.pop().unwrap_or(0)),
            }
        }
        Ok(())
    }

    fn define(&mut self, values: &[Value]) -> Verdict {
        for &value in values {
            self.func.ty(value).verify()?;
            self.visible[value] = true;
            self.defined.push(value);
        }
        Ok(())
    }

    fn forget(&mut self, mark: usize) {
        self.defined.drain(mark..).for_each(|value| self.visible[value] = false);
    }

    fn block(&mut self, block: Block, owner: Loc, depth: usize) -> Result<()> {
        let func = self.func;
        self.define(func.arguments(block)).map_err(|message| Error::new(owner, message))?;
        let needs_terminator =
            func.block_owner(block).is_none_or(|op| *func.kind(op) != ops::ScfOp::InParallel.into());
        if needs_terminator && func.last_op(block).is_none_or(|last| !func.is_terminator(last)) {
            return Err(Error::new(owner, "a block does not end in a terminator"));
        }
        for op in func.ops(block) {
            let loc = func.op_loc(op);
            // An op that a pass or the parser made of another is named beside that one.
            let located = |message: String| match func.op_name(op) {
                name if name == loc.op => Error::new(loc, message),
                name => Error::new(loc, format!("{message} (in {name})")),
            };
            self.structure(op, depth).map_err(located)?;
            for &region in func.regions(op) {
                self.nested(region, loc, depth + 1)?;
            }
            self.define(func.results(op))
                .and_then(|()| Check::new(func, op, self.symbols).verify())
                .map_err(located)?;
        }
        Ok(())
    }

    fn nested(&mut self, region: Region, owner: Loc, depth: usize) -> Result<()> {
        let mark = self.defined.len();
        self.block(self.func.blocks(region)[0], owner, depth)?;
        self.forget(mark);
        Ok(())
    }

    fn structure(&self, op: Op, depth: usize) -> Verdict {
        let func = self.func;
        let hidden = func.operands(op).iter().position(|&operand| !self.visible[operand]);
        ensure!(hidden.is_none(), "operand {} is not defined on every path to this op", hidden.unwrap_or(0));
        ensure!(!func.is_terminator(op) || func.next_op(op).is_none(), "a terminator must end its block");
        let (expected, found) = (func.kind(op).region_count(), func.regions(op).len());
        ensure!(expected == found, "expected {expected} regions, found {found}");
        ensure!(found == 0 || depth < MAX_NESTING, "regions nest deeper than the limit of {MAX_NESTING}");
        ensure!(
            func.regions(op).iter().all(|&region| func.blocks(region).len() == 1),
            "each region must have one block"
        );
        ensure!(
            *func.kind(op) != OpKind::Yield || func.results(op).is_empty(),
            "a terminator has no results"
        );
        Ok(())
    }
}
