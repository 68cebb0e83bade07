//! Every op that parses, by name: its custom form, and what to build of it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Draft, Parser};
use crate::verify::Verdict;
use crate::{Builder, OpKind, Result, Value, ops};

#[derive(Clone, Copy)]
pub(crate) enum Form {
    Template(&'static str),
    Custom(fn(&mut Parser, &mut Draft) -> Result<()>),
}

impl From<&'static str> for Form {
    fn from(template: &'static str) -> Self {
        Self::Template(template)
    }
}

type Build<T> = Box<dyn Fn(&mut Builder, &mut Draft) -> Verdict<T> + Send + Sync>;

pub(super) enum Meaning {
    /// The draft becomes one op of this kind.
    Op(Build<OpKind>),
    /// The draft is another spelling of the ops that this builds, which returns their results.
    Sugar(Build<Vec<Value>>),
}

pub(super) struct Row {
    pub name: &'static str,
    pub form: Form,
    pub meaning: Meaning,
}

pub(crate) struct Table {
    pub(super) rows: FxHashMap<&'static str, Row>,
}

pub(crate) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { rows: FxHashMap::with_capacity_and_hasher(400, Default::default()) };
    ops::register(&mut table);
    table
});

impl Table {
    fn add(&mut self, name: &'static str, form: Form, meaning: Meaning) {
        self.rows.insert(name, Row { name, form, meaning });
    }

    /// An op that has no literals.
    pub fn plain(&mut self, name: &'static str, form: impl Into<Form>, kind: impl Into<OpKind>) {
        let kind = kind.into();
        self.built(name, form, move |_, _| Ok(kind.clone()));
    }

    /// An op whose kind comes from its literals.
    pub fn op<K: Into<OpKind>>(
        &mut self,
        name: &'static str,
        form: impl Into<Form>,
        kind: impl Fn(&mut Draft) -> Verdict<K> + Send + Sync + 'static,
    ) {
        self.built(name, form, move |_, draft| kind(draft).map(Into::into));
    }

    /// An op that needs to see its operands' types, or to build operands or a body.
    pub fn built(
        &mut self,
        name: &'static str,
        form: impl Into<Form>,
        kind: impl Fn(&mut Builder, &mut Draft) -> Verdict<OpKind> + Send + Sync + 'static,
    ) {
        self.add(name, form.into(), Meaning::Op(Box::new(kind)));
    }

    /// An op that parses as other ops. The verifier sees only those, so `expand` checks what it relies on.
    pub fn sugar(
        &mut self,
        name: &'static str,
        form: impl Into<Form>,
        expand: impl Fn(&mut Builder, &mut Draft) -> Verdict<Vec<Value>> + Send + Sync + 'static,
    ) {
        self.add(name, form.into(), Meaning::Sugar(Box::new(expand)));
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.rows.keys().copied()
    }

    /// Says that `name` is no op of ours, with the nearest one that is.
    pub(super) fn unknown(&self, name: &str) -> String {
        let name = &name[..name.floor_char_boundary(80)];
        let dialect = |name: &str| name.split_once('.').map(|(dialect, _)| dialect.to_owned());
        let known = || self.names().chain(ops::ITEM_NAMES);
        let nearest = known().map(|known| (strsim::damerau_levenshtein(name, known), known)).min();
        match (nearest, dialect(name)) {
            (Some((..=2, nearest)), _) if nearest != name => {
                format!("unknown op `{name}`; did you mean `{nearest}`?")
            }
            (Some((0, _)), _) => format!("`{name}` cannot be inside a function"),
            (_, Some(own)) if known().all(|known| dialect(known).as_ref() != Some(&own)) => {
                format!("`{name}` is of the `{own}` dialect, which is not supported")
            }
            _ => format!("the op `{name}` is not supported"),
        }
    }
}

/// How `OpKind::Yield` is spelled in a region of the op named `parent`.
pub(crate) fn yield_name(parent: &str) -> &'static str {
    match (parent, parent.split('.').next()) {
        ("scf.parallel", _) => "scf.reduce",
        ("scf.reduce", _) => "scf.reduce.return",
        ("memref.alloca_scope", _) => "memref.alloca_scope.return",
        (_, Some("memref")) => "memref.atomic_yield",
        (_, Some("scf")) => "scf.yield",
        (_, Some("affine")) => "affine.yield",
        (_, Some("linalg")) => "linalg.yield",
        (_, Some("tensor")) => "tensor.yield",
        (_, Some("vector")) => "vector.yield",
        _ => "func.return",
    }
}
