//! Modules: functions, globals and the text that they came from.

use std::fmt;
use std::sync::Arc;

use crate::ops::ScriptOp;
use crate::{Attributes, Dense, Func, Loc, Type};

/// The text that `Place::Text` offsets point into. It may be a mapped file.
#[derive(Clone)]
pub struct Source {
    pub name: Arc<str>,
    text: Arc<dyn AsRef<str> + Send + Sync>,
}

impl Source {
    pub fn new(name: &str, text: impl AsRef<str> + Send + Sync + 'static) -> Self {
        Self { name: name.into(), text: Arc::new(text) }
    }

    pub fn text(&self) -> &str {
        (*self.text).as_ref()
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A `memref.global`. A mutable one starts every call from its initial value.
#[derive(Clone, Debug)]
pub struct Global {
    pub name: Arc<str>,
    pub ty: Type,
    /// `None` is `uninitialized`, which reads as zero.
    pub initial: Option<Dense>,
    pub constant: bool,
    pub public: bool,
    pub loc: Loc,
}

#[derive(Clone, Debug)]
pub enum Item {
    Func(Box<Func>),
    Global(Global),
    Module(Module),
    /// A `transform.named_sequence`.
    Script(ScriptOp),
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub name: Option<Arc<str>>,
    pub attributes: Attributes,
    pub items: Vec<Item>,
    pub source: Option<Source>,
}

impl Module {
    /// The functions of this module, without those of nested ones.
    pub fn funcs(&self) -> impl Iterator<Item = &Func> {
        self.items.iter().filter_map(|item| if let Item::Func(func) = item { Some(&**func) } else { None })
    }

    /// The functions that have a body, those of nested modules included.
    pub fn bodies_mut(&mut self) -> Vec<&mut Func> {
        let mut bodies = Vec::new();
        for item in &mut self.items {
            match item {
                Item::Func(func) if !func.is_declaration() => bodies.push(&mut **func),
                Item::Module(nested) => bodies.extend(nested.bodies_mut()),
                _ => {}
            }
        }
        bodies
    }

    pub fn globals(&self) -> impl Iterator<Item = &Global> {
        self.items.iter().filter_map(|item| if let Item::Global(global) = item { Some(global) } else { None })
    }

    pub fn func(&self, name: &str) -> Option<&Func> {
        self.funcs().find(|func| &*func.name == name)
    }

    pub fn global(&self, name: &str) -> Option<&Global> {
        self.globals().find(|global| &*global.name == name)
    }

    pub fn push(&mut self, func: Func) {
        self.items.push(Item::Func(Box::new(func)));
    }
}
