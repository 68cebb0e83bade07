//! The expression graph, and substitution in it.

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tensorlift_ir::ops::ScalarOp;
use tensorlift_ir::{Elem, Loc, OpKind, Scalar, Value};

use super::Poly;
use super::range::Range;

/// A node. Operands are made before their users, so handles are in topological order.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Expr(u32);
entity_impl!(Expr, "e");

/// What a load reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// A tensor, with one index per dimension.
    Tensor(Value),
    /// The whole allocation under a memref, with one flat index.
    Storage(Value),
    /// A temporary of the schedule's, with one flat index.
    Scratch(usize),
}

/// A number in the descriptor of a tensor or memref.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Property {
    Extent(usize),
    Stride(usize),
    Offset,
    /// The length of the whole allocation.
    Capacity,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Constant(Scalar),
    /// A scalar that is defined outside the loops.
    Outside(Value),
    Property(Value, Property),
    /// A loop variable, counting from 0. Its extent never changes: a transformed loop is a new one.
    Var(usize),
    /// `(loop variables...)`: the present value of an output, which whoever emits it binds.
    Carried(usize),
    /// A polynomial whose atoms are the operands.
    Sum(Rc<Poly>),
    /// `(numerator, divisor)`, rounded down. The numerator has not wrapped.
    Div,
    /// `(index)`, which has not wrapped.
    NonNegative,
    Apply(ScalarOp),
    /// `(indices...)`
    Load(Source),
    /// `(index, extent)`
    CheckIndex(usize, Loc),
    /// An op that exists to fault, whose first operand is its condition. It has no value.
    Assert(Rc<OpKind>, Loc),
    /// `(assertion, value)`
    After,
    /// `(condition, then, otherwise)`, of which only the chosen one may be evaluated.
    Choice,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    kind: Kind,
    operands: SmallVec<[Expr; 4]>,
    elem: Elem,
}

struct Node {
    key: Key,
    /// The loop variables that it depends on, sorted.
    vars: SmallVec<[Expr; 4]>,
    reads_memory: bool,
    range: Range,
}

#[derive(Default)]
pub(crate) struct Graph {
    nodes: PrimaryMap<Expr, Node>,
    interned: FxHashMap<Key, Expr>,
    extents: Vec<Poly>,
    /// What the IR's scalars were read as.
    pub(super) imported: FxHashMap<Value, Expr>,
    pub(super) shapes: FxHashMap<(Value, usize), Poly>,
}

/// Replacements for some nodes, and a memo of what the nodes above them became.
#[derive(Default)]
pub(crate) struct Substitution {
    replaced: FxHashMap<Expr, Expr>,
    /// When only loop variables are replaced, nodes that depend on none of them are skipped.
    only_vars: Option<SmallVec<[Expr; 4]>>,
}

impl Substitution {
    pub fn of_vars(pairs: impl IntoIterator<Item = (Expr, Expr)>) -> Self {
        let replaced: FxHashMap<Expr, Expr> = pairs.into_iter().collect();
        Self { only_vars: Some(replaced.keys().copied().collect()), replaced }
    }

    /// Also replaces `node`, which must be a loop variable or depend on one that is replaced, unless
    /// this began as the default.
    pub fn insert(&mut self, node: Expr, replacement: Expr) {
        self.replaced.insert(node, replacement);
    }
}

impl Graph {
    pub fn kind(&self, expr: Expr) -> &Kind {
        &self.nodes[expr].key.kind
    }

    pub fn operands(&self, expr: Expr) -> &[Expr] {
        &self.nodes[expr].key.operands
    }

    pub fn elem(&self, expr: Expr) -> Elem {
        self.nodes[expr].key.elem
    }

    pub fn vars(&self, expr: Expr) -> &[Expr] {
        &self.nodes[expr].vars
    }

    pub fn depends_on(&self, expr: Expr, var: Expr) -> bool {
        self.vars(expr).contains(&var)
    }

    pub fn reads_memory(&self, expr: Expr) -> bool {
        self.nodes[expr].reads_memory
    }

    pub(super) fn range(&self, expr: Expr) -> Range {
        self.nodes[expr].range
    }

    /// Records bounds that hold wherever `expr` is evaluated from now on.
    pub fn assume_within(&mut self, expr: Expr, low: i64, high: i64) {
        let range = &mut self.nodes[expr].range;
        *range = range.intersect(Range { low, high });
    }

    /// The node as it stands, without simplifying it.
    pub(super) fn intern(&mut self, kind: Kind, operands: &[Expr], elem: Elem) -> Expr {
        let key = Key { kind, operands: operands.into(), elem };
        if let Some(&expr) = self.interned.get(&key) {
            return expr;
        }
        let mut vars: SmallVec<_> =
            operands.iter().flat_map(|&operand| self.vars(operand)).copied().collect();
        if let Kind::Var(_) = key.kind {
            vars.push(self.nodes.next_key());
        }
        vars.sort_unstable();
        vars.dedup();
        let reads_memory =
            matches!(key.kind, Kind::Load(_)) || operands.iter().any(|&operand| self.reads_memory(operand));
        let range = self.infer_range(&key.kind, operands, elem);
        let expr = self.nodes.push(Node { key: key.clone(), vars, reads_memory, range });
        self.interned.insert(key, expr);
        expr
    }

    pub fn new_var(&mut self, extent: Poly) -> Expr {
        self.extents.push(extent);
        self.intern(Kind::Var(self.extents.len() - 1), &[], Elem::Index)
    }

    pub(super) fn extent_of_number(&self, number: usize) -> &Poly {
        &self.extents[number]
    }

    pub fn is_var(&self, expr: Expr) -> bool {
        matches!(self.kind(expr), Kind::Var(_))
    }

    pub fn extent(&self, var: Expr) -> &Poly {
        let Kind::Var(number) = self.kind(var) else { unreachable!("only loop variables have extents") };
        &self.extents[*number]
    }

    pub fn constant(&mut self, scalar: Scalar) -> Expr {
        self.intern(Kind::Constant(scalar), &[], scalar.elem())
    }

    pub fn as_constant(&self, expr: Expr) -> Option<Scalar> {
        if let Kind::Constant(scalar) = self.kind(expr) { Some(*scalar) } else { None }
    }

    /// The node for a polynomial.
    pub fn index(&mut self, poly: &Poly) -> Expr {
        if let Some(constant) = poly.as_constant() {
            return self.constant(Scalar::index(constant));
        }
        poly.as_atom().unwrap_or_else(|| {
            let atoms: SmallVec<[Expr; 8]> = poly.atoms().collect();
            self.intern(Kind::Sum(Rc::new(poly.clone())), &atoms, Elem::Index)
        })
    }

    /// The polynomial of an `index` node.
    pub fn poly(&self, expr: Expr) -> Poly {
        match self.kind(expr) {
            Kind::Constant(scalar) => scalar.signed().into(),
            Kind::Sum(poly) => (**poly).clone(),
            _ => expr.into(),
        }
    }

    pub fn load(&mut self, source: Source, indices: &[Poly], elem: Elem) -> Expr {
        let indices: SmallVec<[Expr; 4]> = indices.iter().map(|index| self.index(index)).collect();
        self.intern(Kind::Load(source), &indices, elem)
    }

    /// The source and the flat address of a load from memory.
    pub fn access(&self, expr: Expr) -> Option<(Source, Poly)> {
        if let Kind::Load(source) = self.kind(expr) {
            Some((*source, self.poly(self.operands(expr)[0])))
        } else {
            None
        }
    }

    /// How far `poly` moves with each step of `var`, unless that changes from step to step.
    pub fn slope(&self, poly: &Poly, var: Expr) -> Option<Poly> {
        let (slope, rest) = poly.isolate(var);
        let is_linear = !rest.atoms().any(|atom| self.depends_on(atom, var))
            && slope.atoms().all(|atom| self.vars(atom).is_empty());
        is_linear.then_some(slope)
    }

    /// The terms of `poly` that depend on none of `vars`, with its constant.
    pub fn without(&self, poly: &Poly, vars: &[Expr]) -> Poly {
        let is_free = |&factor: &Expr| !vars.iter().any(|&var| self.depends_on(factor, var));
        Poly::from_terms(
            poly.terms().iter().filter(|term| term.factors.iter().all(is_free)).cloned(),
            poly.constant,
        )
    }

    pub fn substitute(&mut self, expr: Expr, substitution: &mut Substitution) -> Expr {
        if substitution
            .only_vars
            .as_ref()
            .is_some_and(|vars| !vars.iter().any(|&var| self.depends_on(expr, var)))
        {
            return expr;
        }
        if let Some(&replacement) = substitution.replaced.get(&expr) {
            return replacement;
        }
        let Key { kind, mut operands, elem } = self.nodes[expr].key.clone();
        let decided = (kind == Kind::Choice).then(|| self.substitute(operands[0], substitution));
        let result = if let Some(condition) = decided.and_then(|condition| self.as_constant(condition)) {
            self.substitute(operands[2 - condition.bits() as usize], substitution)
        } else {
            operands.iter_mut().for_each(|operand| *operand = self.substitute(*operand, substitution));
            if operands[..] == *self.operands(expr) { expr } else { self.node(kind, &operands, elem) }
        };
        substitution.replaced.insert(expr, result);
        result
    }

    /// The nodes under `roots`, operands first, without descending from those that `enter` refuses.
    pub fn reachable_while(
        &self,
        roots: impl IntoIterator<Item = Expr>,
        enter: impl Fn(Expr) -> bool,
    ) -> Vec<Expr> {
        let mut seen = FxHashSet::default();
        let mut found: Vec<Expr> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
        let mut next = 0;
        while let Some(&expr) = found.get(next) {
            if enter(expr) {
                found.extend(self.operands(expr).iter().filter(|&&operand| seen.insert(operand)));
            }
            next += 1;
        }
        found.sort_unstable();
        found
    }

    pub fn reachable(&self, roots: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
        self.reachable_while(roots, |_| true)
    }

    /// The nodes that are evaluated whenever `roots` are: those outside the arms of choices.
    pub fn unconditional(&self, roots: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
        self.reachable_while(roots, |expr| *self.kind(expr) != Kind::Choice)
    }
}
