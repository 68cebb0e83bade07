//! The constant globals that hold dense tensors.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tensorlift_ir::{Dense, Global, Loc, Module, Type};

pub(super) struct Constants {
    taken: FxHashSet<Arc<str>>,
    /// A `Dense` hashes only its ends, and compares in full only when those agree.
    names: FxHashMap<(Type, Dense), Arc<str>>,
    globals: Vec<Global>,
}

impl Constants {
    pub fn new(module: &Module) -> Self {
        let names = module.funcs().map(|func| &func.name).chain(module.globals().map(|global| &global.name));
        Self { taken: names.cloned().collect(), names: FxHashMap::default(), globals: Vec::new() }
    }

    /// The name of the global of type `ty` that holds `elements`.
    pub fn intern(&mut self, ty: &Type, elements: &Dense, loc: Loc) -> Arc<str> {
        let define = || {
            let mut name = format!("constant_{}", self.globals.len());
            while self.taken.contains(&*name) {
                name.push('_');
            }
            let (name, initial) = (Arc::<str>::from(name), Some(elements.clone()));
            self.globals.push(Global {
                name: name.clone(),
                ty: ty.clone(),
                initial,
                constant: true,
                public: false,
                loc,
            });
            name
        };
        self.names.entry((ty.clone(), elements.clone())).or_insert_with(define).clone()
    }

    pub fn into_globals(self) -> impl Iterator<Item = Global> {
        self.globals.into_iter()
    }
}
