//! A rectangular loop nest over flat addresses, and the changes of variables that scheduling makes.

use tensorlift_ir::Op;

use super::access::MAX_GAP_BYTES;
use crate::nest::{Expr, Graph, Kind, Poly, Source, Substitution};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Order {
    /// Iterations may write the same element, so the loop stays outermost and in order.
    Sequential,
    /// Each iteration writes elements of its own.
    Parallel,
    /// Every iteration updates the same elements.
    Reduction,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Loop {
    pub var: Expr,
    pub order: Order,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Store {
    /// The load that would read the element. It is the only way in which the nest reads what it writes.
    pub target: Expr,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub(super) struct Nest {
    /// Nests from one op touch disjoint elements, or reduce into the same ones in order.
    pub origin: Op,
    /// Float sums must be done in order, as they are in a loop that the program wrote itself.
    pub is_strict: bool,
    /// Outermost first.
    pub loops: Vec<Loop>,
    pub assertions: Vec<Expr>,
    pub stores: Vec<Store>,
}

/// What a dynamic factor of a stride or an extent is taken to be.
const NOMINAL: f64 = 1000.0;

/// A guess at the size of `poly`, for ranking strides.
pub(super) fn magnitude(poly: &Poly) -> f64 {
    let terms = poly
        .terms()
        .iter()
        .map(|term| (term.coefficient as f64).abs() * NOMINAL.powi(term.factors.len() as i32));
    terms.sum::<f64>() + (poly.constant as f64).abs()
}

/// How far the address of a load moves with `var`; `None` where it jumps about.
pub(super) fn stride(graph: &Graph, load: Expr, var: Expr) -> Option<Poly> {
    graph.slope(&graph.access(load)?.1, var)
}

pub(super) fn has_unit_stride(graph: &Graph, load: Expr, var: Expr) -> bool {
    stride(graph, load, var).is_some_and(|stride| stride.is(1) || stride.is(-1))
}

/// Whether neighbouring steps of `var` lie too far apart for one vector load to serve both.
pub(super) fn has_wide_stride(graph: &Graph, load: Expr, var: Expr) -> bool {
    let stride = stride(graph, load, var).and_then(|stride| stride.as_constant());
    stride.is_none_or(|stride| {
        stride.unsigned_abs().saturating_mul(graph.elem(load).bytes() as u64) > MAX_GAP_BYTES
    })
}

/// The variable of a loop over tiles of `size` steps of `var`, and that of the loop within a tile.
pub(super) fn tile_vars(graph: &mut Graph, extent: &Poly, size: &Poly) -> (Expr, Expr) {
    let count = graph.div_ceil(extent, size);
    let (is_single, outer) = (count.is(1), graph.new_var(count));
    // A loop of one step is dropped, so no extent may mention its variable.
    let within = if is_single {
        extent.clone()
    } else if extent.divide(size).1.is(0) {
        size.clone()
    } else {
        let within = graph.min(size, &(extent - &(&outer.into() * size)));
        within.as_atom().into_iter().for_each(|atom| graph.assume_within(atom, 1, i64::MAX));
        within
    };
    (outer, graph.new_var(within))
}

/// A tile size near `ideal` and a multiple of `unit`, which divides `extent` if one does.
pub(super) fn tile_size(extent: &Poly, ideal: i64, unit: i64) -> i64 {
    let ideal = (ideal / unit).max(1);
    let near =
        ((ideal + 1) / 2..=ideal + ideal / 2).filter(|size| extent.divide(&(size * unit).into()).1.is(0));
    near.min_by_key(|size| (size - ideal).abs()).unwrap_or(ideal) * unit
}

impl Nest {
    /// Another nest on behalf of the same op, with no assertions.
    pub fn with_stores(&self, loops: Vec<Loop>, stores: Vec<Store>) -> Self {
        Self { loops, assertions: Vec::new(), stores, ..*self }
    }

    pub fn roots(&self) -> impl Iterator<Item = Expr> {
        self.assertions
            .iter()
            .copied()
            .chain(self.stores.iter().flat_map(|store| [store.target, store.value]))
    }

    /// Every load, the targets included.
    pub fn accesses(&self, graph: &Graph) -> Vec<Expr> {
        let mut nodes = graph.reachable(self.roots());
        nodes.retain(|&expr| matches!(graph.kind(expr), Kind::Load(_)));
        nodes
    }

    /// The nodes that make up the stored values, without those that only make up addresses.
    pub fn data(&self, graph: &Graph) -> Vec<Expr> {
        let is_data = |expr: Expr| matches!(graph.kind(expr), Kind::Apply(_) | Kind::Choice | Kind::After);
        graph.reachable_while(self.stores.iter().map(|store| store.value), is_data)
    }

    pub fn is_target(&self, expr: Expr) -> bool {
        self.stores.iter().any(|store| store.target == expr)
    }

    pub fn reduces(&self) -> bool {
        self.loops.iter().any(|each| each.order == Order::Reduction)
    }

    pub fn extents(&self, graph: &Graph) -> Vec<Poly> {
        self.loops.iter().map(|each| graph.extent(each.var).clone()).collect()
    }

    pub fn position(&self, var: Expr) -> usize {
        self.loops.iter().position(|each| each.var == var).expect("the variable is one of the nest's")
    }

    pub fn substitute(&mut self, graph: &mut Graph, substitution: &mut Substitution) {
        let stores = self.stores.iter_mut().flat_map(|store| [&mut store.target, &mut store.value]);
        self.assertions
            .iter_mut()
            .chain(stores)
            .for_each(|root| *root = graph.substitute(*root, substitution));
        for store in &mut self.stores {
            while let (Kind::After, &[assertion, value]) =
                (graph.kind(store.value), graph.operands(store.value))
            {
                self.assertions.extend((!self.assertions.contains(&assertion)).then_some(assertion));
                store.value = value;
            }
        }
        self.assertions.retain(|&assertion| graph.is_check(assertion));
    }

    /// Replaces the loop of `var` by `loops`, in terms of which `var` is `value`.
    pub fn replace_loop(&mut self, graph: &mut Graph, var: Expr, loops: &[Expr], value: &Poly) {
        let position = self.position(var);
        let order = self.loops[position].order;
        self.loops.splice(position..=position, loops.iter().map(|&var| Loop { var, order }));
        let value = graph.index(value);
        self.substitute(graph, &mut Substitution::of_vars([(var, value)]));
    }

    /// The part of the nest in which `var` is in `start..end`.
    pub fn restricted(&self, graph: &mut Graph, var: Expr, start: &Poly, end: &Poly) -> (Self, Expr) {
        let (mut part, shifted) = (self.clone(), graph.new_var(end - start));
        part.replace_loop(graph, var, &[shifted], &(start + &shifted.into()));
        (part, shifted)
    }

    /// Splits the loop of `var` into whole groups of `size` steps, and a nest for the steps left over.
    /// Returns the variables of the groups, of the steps in a group, and of those left over.
    pub fn strip_mine(
        &mut self,
        graph: &mut Graph,
        var: Expr,
        size: &Poly,
    ) -> ([Expr; 2], Option<(Self, Expr)>) {
        let extent = graph.extent(var).clone();
        let count = graph.div(&extent, size);
        let covered = &count * size;
        let rest = (covered != extent).then(|| self.restricted(graph, var, &covered, &extent));
        let (outer, inner) = (graph.new_var(count), graph.new_var(size.clone()));
        self.replace_loop(graph, var, &[outer, inner], &(&(&outer.into() * size) + &inner.into()));
        ([outer, inner], rest)
    }

    /// Splits the loop of `var` into tiles of `size` steps, of which the last may be short.
    pub fn tile(&mut self, graph: &mut Graph, var: Expr, size: i64) -> (Expr, Expr) {
        let (outer, inner) = tile_vars(graph, &graph.extent(var).clone(), &size.into());
        self.replace_loop(graph, var, &[outer, inner], &(&(&Poly::from(outer) * size) + &inner.into()));
        (outer, inner)
    }

    /// Moves the accesses of `from` to where `place` says, given their addresses.
    pub fn redirect(&mut self, graph: &mut Graph, from: Source, place: impl Fn(Poly) -> (Source, Poly)) {
        let mut substitution = Substitution::default();
        for load in self.accesses(graph) {
            if *graph.kind(load) == Kind::Load(from) {
                let address = graph.substitute(graph.operands(load)[0], &mut substitution);
                let (source, address) = place(graph.poly(address));
                substitution.insert(load, graph.load(source, &[address], graph.elem(load)));
            }
        }
        self.substitute(graph, &mut substitution);
    }

    /// Drops the loops of one step. `None` if a loop has no steps.
    pub fn trimmed(mut self, graph: &mut Graph) -> Option<Self> {
        for Loop { var, .. } in self.loops.clone() {
            match graph.extent(var).as_constant() {
                Some(..=0) => return None,
                Some(1) => self.replace_loop(graph, var, &[], &0.into()),
                _ => {}
            }
        }
        Some(self)
    }

    /// Orders the parallel loops so that the first store moves through memory in order.
    pub fn sort_loops(&mut self, graph: &Graph) {
        let key = |each: &Loop| match each.order {
            Order::Parallel => {
                stride(graph, self.stores[0].target, each.var).map_or(f64::MAX, |stride| magnitude(&stride))
            }
            _ => 0.0,
        };
        // A variable that moves nothing runs at most once, and may as well be outermost.
        let mut keyed: Vec<(f64, Loop)> = self
            .loops
            .iter()
            .map(|each| (key(each), *each))
            .map(|(key, each)| (if key == 0.0 { f64::MAX } else { key }, each))
            .collect();
        keyed.sort_by(|(left_key, left), (right_key, right)| {
            left.order.cmp(&right.order).then(right_key.total_cmp(left_key))
        });
        self.loops = keyed.into_iter().map(|(_, each)| each).collect();
    }

    /// Makes one loop of each two neighbours that every index walks as one.
    pub fn merge_loops(&mut self, graph: &mut Graph) {
        for position in (1..self.loops.len()).rev() {
            let (outer, inner) = (self.loops[position - 1], self.loops[position]);
            let width = graph.extent(inner.var).clone();
            let walks_as_one = |poly: &Poly| poly.isolate(outer.var).0 == &poly.isolate(inner.var).0 * &width;
            let is_mergeable = |&expr: &Expr| match graph.kind(expr) {
                Kind::Sum(poly) => walks_as_one(poly),
                _ => {
                    !graph.operands(expr).iter().any(|&operand| operand == outer.var || operand == inner.var)
                }
            };
            let is_bare =
                self.stores.iter().any(|store| store.value == outer.var || store.value == inner.var);
            let is_ragged = width.atoms().any(|atom| graph.depends_on(atom, outer.var));
            if outer.order == inner.order
                && !is_bare
                && !is_ragged
                && graph.reachable(self.roots()).iter().all(is_mergeable)
            {
                let merged = graph.new_var(graph.extent(outer.var) * &width);
                let zero = graph.index(&0.into());
                self.loops.splice(position - 1..=position, [Loop { var: merged, ..inner }]);
                self.substitute(graph, &mut Substitution::of_vars([(outer.var, zero), (inner.var, merged)]));
            }
        }
    }
}
