//! All that is lowered for one entry function.

use std::hash::BuildHasher;
use std::sync::Arc;

use cranelift_codegen::ir::{self as clif, ExtFuncData, ExternalName, FuncRef, UserExternalName};
use cranelift_frontend::FunctionBuilderContext;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tensorlift_ir::{Error, Func, Global, Loc, Module, Result};

use super::{Faults, Lowering, Printer};
use crate::emit::{Emitter, Reg};
use crate::target::Target;

pub struct Function {
    pub clif: clif::Function,
    /// What it is, for a reader of the listing.
    pub title: String,
}

/// How one generated function refers to another.
#[derive(Clone, Copy)]
pub enum Callee {
    /// A position in `Unit::functions`.
    Outlined(usize),
    /// A position in `Unit::named_functions`. A recursive function is called before it is finished.
    Named(usize),
    /// The copy of an outlined function in which the marked stores bypass the cache.
    Streaming(usize),
}

impl Callee {
    pub fn from_name(namespace: u32, index: u32) -> Self {
        [Self::Outlined, Self::Named, Self::Streaming][namespace as usize](index as usize)
    }

    fn name(self) -> UserExternalName {
        match self {
            Self::Outlined(position) => UserExternalName::new(0, position as u32),
            Self::Named(number) => UserExternalName::new(1, number as u32),
            Self::Streaming(position) => UserExternalName::new(2, position as u32),
        }
    }
}

/// Numbers the items of a module that are in use, in the order of their first uses.
pub struct Symbols<'m, T> {
    by_name: FxHashMap<&'m str, (&'m T, Option<usize>)>,
    used: Vec<&'m T>,
}

impl<'m, T> Symbols<'m, T> {
    fn new(items: impl Iterator<Item = (&'m str, &'m T)>) -> Self {
        Self { by_name: items.map(|(name, item)| (name, (item, None))).collect(), used: Vec::new() }
    }

    pub fn number(&mut self, name: &str) -> Option<usize> {
        let (item, number) = self.by_name.get_mut(name)?;
        Some(*number.get_or_insert_with(|| {
            self.used.push(item);
            self.used.len() - 1
        }))
    }
}

impl<'m, T> IntoIterator for Symbols<'m, T> {
    type Item = &'m T;
    type IntoIter = std::vec::IntoIter<&'m T>;

    fn into_iter(self) -> Self::IntoIter {
        self.used.into_iter()
    }
}

pub struct Unit<'m> {
    pub target: &'m Target,
    /// Each follows the functions that were outlined from it.
    pub functions: Vec<Function>,
    /// The positions of the module's own functions, the entry first.
    pub named_functions: Vec<usize>,
    pub globals: Symbols<'m, Global>,
    pub faults: Faults,
    /// Generated code holds their addresses.
    pub printers: Vec<Arc<Printer>>,
    /// `Some` if the code is profiled.
    pub sections: Option<Vec<Loc>>,
    pub(super) funcs: Symbols<'m, Func>,
    positions_by_hash: FxHashMap<u64, usize>,
}

impl<'m> Unit<'m> {
    pub fn lower(module: &'m Module, entry: &str, target: &'m Target, profile: bool) -> Result<Self> {
        let bodies = module.funcs().filter(|func| !func.is_declaration());
        let mut unit = Self {
            target,
            functions: Vec::new(),
            named_functions: Vec::new(),
            globals: Symbols::new(module.globals().map(|global| (&*global.name, global))),
            faults: Faults::default(),
            printers: Vec::new(),
            sections: profile.then(Vec::new),
            funcs: Symbols::new(bodies.map(|func| (&*func.name, func))),
            positions_by_hash: FxHashMap::default(),
        };
        unit.funcs.number(entry).ok_or_else(|| Error::unlocated(format!("there is no function @{entry}")))?;
        while let Some(&func) = unit.funcs.used.get(unit.named_functions.len()) {
            let title = format!("@{}", func.name);
            let position = unit.add_function(func, title, 0, |lowering, [arguments, results]| {
                lowering.function_body(arguments, results)
            })?;
            unit.named_functions.push(position);
        }
        Ok(unit)
    }

    /// Adds a function from the context and `N` more words to a status, unless an equal one exists.
    /// Returns its position.
    pub(super) fn add_function<const N: usize>(
        &mut self,
        func: &'m Func,
        title: String,
        first_site: usize,
        body: impl FnOnce(&mut Lowering<'_, 'm>, [Reg; N]) -> Result<()>,
    ) -> Result<usize> {
        let mut clif = clif::Function::with_name_signature(Default::default(), self.target.signature(1 + N));
        let mut builder_context = FunctionBuilderContext::new();
        let (e, parameters) = Emitter::new(self.target, &mut clif, &mut builder_context);
        let mut lowering = Lowering {
            e,
            func,
            unit: self,
            context: parameters[0],
            values: FxHashMap::default(),
            first_site,
            outlines_nests: false,
            partial_block: None,
            stack_buffers: Default::default(),
        };
        body(&mut lowering, std::array::from_fn(|position| parameters[1 + position]))?;
        lowering.e.finish();

        let callees: Vec<&UserExternalName> = clif.params.user_named_funcs().values().collect();
        let known = self.positions_by_hash.entry(FxBuildHasher.hash_one((&clif.stencil, callees)));
        let known = *known.or_insert(self.functions.len());
        if self.functions.get(known).is_some_and(|function| function.clif == clif) {
            return Ok(known);
        }
        self.functions.push(Function { clif, title });
        Ok(self.functions.len() - 1)
    }
}

impl Lowering<'_, '_> {
    /// Declares a function that takes the context and `parameters` more words. Only a call may be `near`.
    pub(super) fn refer_to(&mut self, callee: Callee, parameters: usize, near: bool) -> FuncRef {
        let signature = self.unit.target.signature(1 + parameters);
        let function = self.e.function();
        let name = ExternalName::User(function.declare_imported_user_function(callee.name()));
        let signature = function.import_signature(signature);
        function.import_function(ExtFuncData { name, signature, colocated: near, patchable: false })
    }
}
