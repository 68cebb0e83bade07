//! Lists whose entries are literals or SSA values, as in a slice's `[%i, 0] [1, 64] [1, 1]`.
//!
//! An op keeps the literals in its `OpKind`, with `None` for each value. The values are its last
//! operands, in order.

use crate::{Dim, Func, Op, Value};

/// An `index` that is a literal or a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mixed {
    Static(i64),
    Dynamic(Value),
}

impl Mixed {
    pub fn as_static(self) -> Dim {
        if let Self::Static(literal) = self { Some(literal) } else { None }
    }

    pub fn as_value(self) -> Option<Value> {
        if let Self::Dynamic(value) = self { Some(value) } else { None }
    }

    /// Returns the literals of `list`, and appends its values to `operands`.
    pub fn split(list: &[Self], operands: &mut Vec<Value>) -> Vec<Dim> {
        operands.extend(list.iter().filter_map(|entry| entry.as_value()));
        Self::shape(list)
    }

    pub fn shape(list: &[Self]) -> Vec<Dim> {
        list.iter().map(|entry| entry.as_static()).collect()
    }
}

impl From<i64> for Mixed {
    fn from(literal: i64) -> Self {
        Self::Static(literal)
    }
}

impl From<Value> for Mixed {
    fn from(value: Value) -> Self {
        Self::Dynamic(value)
    }
}

/// The literals of a slice, as an op stores them.
pub type SliceSpec = Slice<Dim>;

/// Element `i` of dimension `d` lies at `offsets[d] + i * strides[d]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slice<T = Mixed> {
    pub offsets: Vec<T>,
    pub sizes: Vec<T>,
    pub strides: Vec<T>,
}

impl Slice {
    pub fn unit_stride(offsets: Vec<Mixed>, sizes: Vec<Mixed>) -> Self {
        Self { strides: vec![Mixed::Static(1); sizes.len()], offsets, sizes }
    }

    /// The slice that starts at the origin.
    pub fn leading(sizes: Vec<Mixed>) -> Self {
        Self::unit_stride(vec![Mixed::Static(0); sizes.len()], sizes)
    }

    /// Returns the literals, and appends the values to `operands`.
    pub fn split(&self, operands: &mut Vec<Value>) -> Box<SliceSpec> {
        let [offsets, sizes, strides] =
            [&self.offsets, &self.sizes, &self.strides].map(|list| Mixed::split(list, operands));
        Box::new(Slice { offsets, sizes, strides })
    }
}

impl SliceSpec {
    /// For each dimension, whether a type of shape `reduced` leaves it out. `None` if `reduced` is
    /// not the sizes less some static ones. Where several would do, the earliest are kept.
    pub fn dropped(&self, reduced: &[Dim]) -> Option<Vec<bool>> {
        let mut kept = reduced.iter().peekable();
        let dropped = self.sizes.iter().map(|size| match kept.next_if_eq(&size) {
            Some(_) => Some(false),
            None => (*size == Some(1)).then_some(true),
        });
        dropped.collect::<Option<_>>().filter(|_| kept.peek().is_none())
    }
}

impl Func {
    /// Rejoins lists of literals with the last operands of `op`.
    pub fn mixed<const N: usize>(&self, op: Op, lists: [&[Dim]; N]) -> [Vec<Mixed>; N] {
        let dynamic = lists.iter().copied().flatten().filter(|entry| entry.is_none()).count();
        let operands = self.operands(op);
        let mut values = operands[operands.len() - dynamic..].iter();
        let mut next = || Mixed::Dynamic(*values.next().expect("one value was counted for each gap"));
        lists.map(|list| list.iter().map(|entry| entry.map_or_else(&mut next, Mixed::Static)).collect())
    }

    /// The slice of `op`, whose kind holds `spec`.
    pub fn slice(&self, op: Op, spec: &SliceSpec) -> Slice {
        let [offsets, sizes, strides] = self.mixed(op, [&spec.offsets, &spec.sizes, &spec.strides]);
        Slice { offsets, sizes, strides }
    }

    /// Turns a value that is a constant into a literal.
    pub fn resolve(&self, entry: impl Into<Mixed>) -> Mixed {
        let entry = entry.into();
        entry.as_value().and_then(|value| self.constant_int(value)).map_or(entry, Mixed::Static)
    }
}
