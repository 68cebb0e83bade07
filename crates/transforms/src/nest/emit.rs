//! Writes expressions back as scalar IR, each in the outermost loop that its variables allow.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tensorlift_ir::ops::{IntPredicate, Intrinsic, MemRefOp, ScalarOp};
use tensorlift_ir::{Attribute, Builder, InsertionPoint, Mixed, Op, OpKind, Type, Value};

use super::poly::Term;
use super::{EXACT, Expr, Graph, Kind, Poly, Property, Source};

/// Tells apart the vectors made of one expression. Scalars have the set 0.
pub(crate) type LaneSet = usize;

struct Scope {
    point: InsertionPoint,
    /// Nothing is hoisted out of a barrier: it may not run, or what it reads may just have been written.
    is_barrier: bool,
    /// Each variable bound here, with a value that is the variable times the scale.
    vars: SmallVec<[(Expr, Value, i64); 1]>,
    emitted: FxHashMap<(Expr, LaneSet), Value>,
    sources: FxHashMap<Source, Value>,
}

pub(crate) struct Emitter<'g> {
    pub graph: &'g mut Graph,
    scopes: Vec<Scope>,
    checks: Vec<Op>,
}

impl AsMut<Self> for Emitter<'_> {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

impl<'g> Emitter<'g> {
    pub fn new(graph: &'g mut Graph, b: &Builder<'_>) -> Self {
        let mut emitter = Self { graph, scopes: Vec::new(), checks: Vec::new() };
        emitter.push(b, true);
        emitter
    }

    /// An index check that no access uses would be removed as dead, so each becomes a requirement.
    pub fn finish(self, b: &mut Builder<'_>) {
        for check in self.checks {
            if let (true, OpKind::Intrinsic(kind), &[index, extent]) =
                (b.is_unused(check), b.kind(check), b.operands(check))
            {
                let (message, mut b) = (kind.message().unwrap_or_default(), Builder::before(b.func, check));
                let holds = b.compare(IntPredicate::Ult, index, extent);
                b.require(holds, &message, &[index.into(), extent.into()]);
            }
        }
    }

    fn push(&mut self, b: &Builder<'_>, is_barrier: bool) {
        let (emitted, sources) = Default::default();
        self.scopes.push(Scope { point: b.point, is_barrier, vars: SmallVec::new(), emitted, sources });
    }

    /// Runs `build` in a new scope at the builder's point. `host` is an emitter, or holds one.
    pub fn scoped<H: AsMut<Self>, T>(
        host: &mut H,
        b: &mut Builder<'_>,
        is_barrier: bool,
        build: impl FnOnce(&mut H, &mut Builder<'_>) -> T,
    ) -> T {
        host.as_mut().push(b, is_barrier);
        let built = build(host, b);
        host.as_mut().scopes.pop();
        built
    }

    fn innermost(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the outermost scope stays")
    }

    /// Binds `var` in the innermost scope, where `value` is `var * scale`.
    pub fn bind_var(&mut self, var: Expr, value: Value, scale: i64) {
        self.innermost().vars.push((var, value, scale));
    }

    pub fn bind_source(&mut self, source: Source, memref: Value) {
        self.innermost().sources.insert(source, memref);
    }

    /// Gives `expr` a value in the innermost scope.
    pub fn bind(&mut self, expr: Expr, lanes: LaneSet, value: Value) {
        self.innermost().emitted.insert((expr, lanes), value);
    }

    /// How deep the scope that binds `var` is.
    pub fn depth_of(&self, var: Expr) -> Option<usize> {
        self.scopes.iter().rposition(|scope| scope.vars.iter().any(|&(bound, ..)| bound == var))
    }

    fn depth(&self, expr: Expr) -> usize {
        self.graph.vars(expr).iter().filter_map(|&var| self.depth_of(var)).max().unwrap_or(0)
    }

    /// The value that `build` makes for `expr`, made once and as far out as it can be.
    pub fn hoisted<H: AsMut<Self>>(
        host: &mut H,
        b: &mut Builder<'_>,
        expr: Expr,
        lanes: LaneSet,
        build: impl FnOnce(&mut H, &mut Builder<'_>) -> Value,
    ) -> Value {
        let this = host.as_mut();
        if let Some(&value) = this.scopes.iter().rev().find_map(|scope| scope.emitted.get(&(expr, lanes))) {
            return value;
        }
        let depth = this.depth(expr).max(this.scopes.iter().rposition(|scope| scope.is_barrier).unwrap_or(0));
        let (inner, point) = (this.scopes.split_off(depth + 1), this.scopes[depth].point);
        let value = b.at(point, |b| build(host, b));
        host.as_mut().bind(expr, lanes, value);
        host.as_mut().scopes.extend(inner);
        value
    }

    /// The tensor or flat memref that `source` names.
    pub fn source(&mut self, b: &mut Builder<'_>, source: Source) -> Value {
        let bound = self.scopes.iter().rev().find_map(|scope| scope.sources.get(&source).copied());
        bound.unwrap_or_else(|| match source {
            Source::Tensor(tensor) => tensor,
            Source::Storage(memref) => {
                let flat = Type::memref(&[None], b.ty(memref).elem());
                let flat = b.at(self.scopes[0].point, |b| b.value(Intrinsic::Storage, &[memref], flat));
                self.scopes[0].sources.insert(source, flat);
                flat
            }
            Source::Scratch(_) => unreachable!("scratch is bound before its first use"),
        })
    }

    pub fn mixed(&mut self, b: &mut Builder<'_>, poly: &Poly) -> Mixed {
        poly.as_constant().map_or_else(|| self.poly(b, poly).into(), Mixed::Static)
    }

    pub fn poly(&mut self, b: &mut Builder<'_>, poly: &Poly) -> Value {
        let expr = self.graph.index(poly);
        self.scalar(b, expr)
    }

    pub fn scalar(&mut self, b: &mut Builder<'_>, expr: Expr) -> Value {
        match *self.graph.kind(expr) {
            Kind::Constant(scalar) => b.scalar(scalar),
            Kind::Outside(value) => value,
            // A variable's scope may lie beyond a barrier, and its value is at hand anyway.
            Kind::Var(_) if self.binding(expr).1 == 1 => self.binding(expr).0,
            _ => Self::hoisted(self, b, expr, 0, |this, b| this.build(b, expr)),
        }
    }

    fn binding(&self, var: Expr) -> (Value, i64) {
        let bound = self.scopes.iter().rev().flat_map(|scope| &scope.vars).find(|&&(bound, ..)| bound == var);
        bound.map(|&(_, value, scale)| (value, scale)).expect("a scalar depends on bound variables only")
    }

    fn build(&mut self, b: &mut Builder<'_>, expr: Expr) -> Value {
        let (kind, elem) = (self.graph.kind(expr).clone(), self.graph.elem(expr));
        let operands: SmallVec<[Expr; 4]> = self.graph.operands(expr).into();
        let eager = match kind {
            Kind::Sum(_) => 0,
            Kind::Choice => 1,
            _ => operands.len(),
        };
        let values: SmallVec<[Value; 4]> =
            operands[..eager].iter().map(|&operand| self.scalar(b, operand)).collect();
        match kind {
            Kind::Constant(_) | Kind::Outside(_) | Kind::Carried(_) => {
                unreachable!("these always have a value")
            }
            Kind::Var(_) => {
                let (value, scale) = self.binding(expr);
                let unscaled = b.index_op(ScalarOp::DivUI, value, scale);
                b.index(unscaled)
            }
            Kind::Property(shaped, property) => self.property(b, shaped, property),
            Kind::Sum(poly) => self.sum(b, &poly),
            Kind::Div => {
                let is_natural =
                    operands.iter().all(|&operand| self.graph.is_non_negative(&self.graph.poly(operand)));
                let quotient =
                    b.apply(if is_natural { ScalarOp::DivUI } else { ScalarOp::FloorDivSI }, &values);
                exact(b, quotient)
            }
            Kind::NonNegative => {
                let operands = [values[0], b.index(0)];
                let holds = b.apply(ScalarOp::CmpI(IntPredicate::Sge), &operands);
                exact(b, holds)
            }
            Kind::Apply(op) => b.value(op, &values, elem),
            Kind::Load(source) => {
                let shaped = self.source(b, source);
                b.load(shaped, &values)
            }
            Kind::CheckIndex(dimension, loc) => {
                b.loc = loc;
                let check = b.op(Intrinsic::CheckIndex { dimension }, &values, &[Type::INDEX]);
                self.checks.push(check);
                b.result(check)
            }
            Kind::Assert(op, loc) => {
                b.loc = loc;
                b.op((*op).clone(), &values, &[]);
                values[0]
            }
            Kind::After => values[1],
            Kind::Choice => {
                let arm = |b: &mut Builder<'_>, taken: bool| {
                    Self::scoped(self, b, true, |this, b| {
                        vec![this.scalar(b, operands[2 - usize::from(taken)])]
                    })
                };
                let chosen = b.if_else(values[0], arm)[0];
                exact(b, chosen)
            }
        }
    }

    fn property(&mut self, b: &mut Builder<'_>, shaped: Value, property: Property) -> Value {
        let rank = b.ty(shaped).rank();
        let (sized, dimension) = match property {
            Property::Extent(dimension) => (shaped, dimension),
            Property::Capacity => (self.source(b, Source::Storage(shaped)), 0),
            Property::Offset | Property::Stride(_) => {
                let mut types = vec![Type::INDEX; 2 + 2 * rank];
                types[0] = Type::memref(&[], b.ty(shaped).elem());
                let metadata = b.op(MemRefOp::ExtractStridedMetadata, &[shaped], &types);
                return b.results(metadata)
                    [if let Property::Stride(dimension) = property { 2 + rank + dimension } else { 1 }];
            }
        };
        let extent = b.dim(sized, dimension);
        b.index(extent)
    }

    /// Sums from the outermost terms inwards, so that each partial sum is hoisted, with the constant
    /// last, where it becomes the displacement of an address.
    fn sum(&mut self, b: &mut Builder<'_>, poly: &Poly) -> Value {
        let depth = |term: &Term| term.factors.iter().map(|&factor| self.depth(factor)).max();
        let (rest, last): (Poly, Mixed) = match poly.terms().iter().max_by_key(|term| depth(term)) {
            Some(last) if poly.constant == 0 => (
                Poly::from_terms(poly.terms().iter().filter(|&term| term != last).cloned(), 0),
                self.term(b, last),
            ),
            _ => (poly + poly.constant.wrapping_neg(), poly.constant.into()),
        };
        let rest = self.mixed(b, &rest);
        let total = b.add(rest, last);
        b.index(total)
    }

    fn term(&mut self, b: &mut Builder<'_>, term: &Term) -> Mixed {
        let mut rest = term.clone();
        let deepest = (0..rest.factors.len()).max_by_key(|&position| self.depth(rest.factors[position]));
        let factor = rest.factors.remove(deepest.unwrap_or(0));
        let value = match self.graph.is_var(factor).then(|| self.binding(factor)) {
            Some((scaled, scale)) if rest.coefficient % scale == 0 => {
                rest.coefficient /= scale;
                scaled
            }
            _ => self.scalar(b, factor),
        };
        let rest = self.mixed(b, &Poly::from_terms([rest], 0));
        b.mul(value, rest)
    }
}

fn exact(b: &mut Builder<'_>, value: Value) -> Value {
    let op = b.defining_op(value).expect("the value was just built");
    b.func.op_attributes_mut(op).push((EXACT.into(), Attribute::Unit));
    value
}
