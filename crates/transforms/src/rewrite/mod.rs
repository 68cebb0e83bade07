//! Patterns, and the rewriter through which they edit.
//!
//! A pattern is a function that looks at an op and may return a `Rewrite`. It sees the function
//! immutably, so a failed match cannot leave half an edit.

mod driver;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use tensorlift_ir::{Builder, Func, Op, Value};

/// The edit that a successful match asks for. The rewriter starts in front of the matched op.
pub type Rewrite = Box<dyn FnOnce(&mut Rewriter<'_>)>;

/// A successful match.
pub fn rewrite(edit: impl FnOnce(&mut Rewriter<'_>) + 'static) -> Option<Rewrite> {
    Some(Box::new(edit))
}

type Find = dyn Fn(&Func, Op) -> Option<Rewrite> + Send + Sync;

/// Named patterns, tried in order on each op.
#[derive(Clone, Default)]
pub struct PatternSet {
    patterns: Vec<(&'static str, Arc<Find>)>,
    checked: bool,
}

impl PatternSet {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a pattern.
    pub fn with(
        mut self,
        name: &'static str,
        find: impl Fn(&Func, Op) -> Option<Rewrite> + Send + Sync + 'static,
    ) -> Self {
        self.patterns.push((name, Arc::new(find)));
        self
    }

    /// Adds the patterns of `other`.
    pub fn and(mut self, other: Self) -> Self {
        self.patterns.extend(other.patterns);
        self.checked |= other.checked;
        self
    }

    /// Makes the set one for functions whose checks are explicit already, so that no pattern adds any.
    pub fn assuming_checked(self) -> Self {
        Self { checked: true, ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.patterns.iter().map(|(name, _)| *name)
    }
}

/// Hears of each edit just before it is made.
pub trait Listener {
    fn firing(&mut self, _pattern: &'static str) {}
    fn replacing(&mut self, _func: &Func, _op: Op, _values: &[Value]) {}
    fn erasing(&mut self, _func: &Func, _op: Op) {}
}

impl Listener for () {}

/// A builder that also replaces and erases, and remembers which ops deserve another look.
pub struct Rewriter<'f> {
    builder: Builder<'f>,
    listener: &'f mut dyn Listener,
    touched: Vec<Op>,
    checked: bool,
}

impl<'f> Deref for Rewriter<'f> {
    type Target = Builder<'f>;

    fn deref(&self) -> &Builder<'f> {
        &self.builder
    }
}

impl DerefMut for Rewriter<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl Rewriter<'_> {
    /// Redirects the uses of the results of `op` to `values`, and erases it.
    pub fn replace(&mut self, op: Op, values: &[Value]) {
        self.listener.replacing(&self.builder, op, values);
        for (index, &value) in values.iter().enumerate() {
            self.replace_uses(self.results(op)[index], value);
        }
        self.erase(op);
    }

    /// Replaces the one result of `op`, through a cast where the types differ in what is static.
    pub fn replace_with_cast(&mut self, op: Op, value: Value) {
        let declared = self.ty(self.result(op)).clone();
        let value = self.cast(value, &declared);
        self.replace(op, &[value]);
    }

    pub fn replace_uses(&mut self, old: Value, new: Value) {
        self.touched.extend(self.builder.uses(old).iter().map(|user| user.op));
        self.touched.extend(self.builder.defining_op(old));
        self.func.replace_uses(old, new);
    }

    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        self.release(self.operand(op, index));
        self.func.set_operand(op, index, value);
        self.touched.push(op);
    }

    pub fn erase(&mut self, op: Op) {
        for dead in self.walk_regions(self.regions(op)).into_iter().chain([op]) {
            self.listener.erasing(&self.builder, dead);
            for index in 0..self.operands(dead).len() {
                self.release(self.operand(dead, index));
            }
        }
        if self.point.before == Some(op) {
            self.point.before = self.next_op(op);
        }
        self.func.erase(op);
    }

    /// Has the driver match `op` again, after a change further up its operands.
    pub fn revisit(&mut self, op: Op) {
        self.touched.push(op);
    }

    /// Spells out, in front of `op`, the checks that it makes as it runs, so that they outlive it.
    pub fn keep_checks(&mut self, op: Op) {
        if !self.checked {
            crate::prepare::insert_checks_for(self, op);
        }
    }

    /// A value that loses a use may become dead, or meet a pattern's single-use condition.
    fn release(&mut self, value: Value) {
        self.touched.extend(self.builder.defining_op(value));
        if let [first, second] = self.builder.uses(value) {
            self.touched.extend([first.op, second.op]);
        }
    }
}
