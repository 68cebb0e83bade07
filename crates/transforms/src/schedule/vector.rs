//! Writes an expression for several values of its loop variables at once.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tensorlift_ir::ops::{IntPredicate, ScalarOp, VectorOp};
use tensorlift_ir::{Builder, Dense, Elem, OpKind, Scalar, Type, Value};

use super::access::assemble;
use super::nest::Loop;
use super::write::Writer;
use crate::nest::{Emitter, Expr, Graph, Kind, LaneSet, Poly, Substitution};

/// A value for each of some variables.
type Point = Vec<i64>;

/// The values that some variables take in each lane of a vector. With no variables, values are scalars.
pub(super) struct Lanes {
    pub set: LaneSet,
    pub vars: Vec<Expr>,
    pub points: Vec<Point>,
}

/// Numbers each distinct set of lanes, so that vectors of it are made once.
#[derive(Default)]
pub(super) struct LaneSets(FxHashMap<(Vec<Expr>, Vec<Point>), Rc<Lanes>>);

impl LaneSets {
    fn intern(&mut self, vars: Vec<Expr>, points: Vec<Point>) -> Rc<Lanes> {
        let set = if vars.is_empty() { 0 } else { self.0.len() + 1 };
        self.0
            .entry((vars.clone(), points.clone()))
            .or_insert_with(|| Rc::new(Lanes { set, vars, points }))
            .clone()
    }

    /// Every point of `loops`, in their order.
    pub fn product(&mut self, graph: &Graph, loops: &[Loop]) -> Rc<Lanes> {
        let extend = |points: Vec<Point>, each: &Loop| {
            let extent = graph.extent(each.var).as_constant().expect("lanes have a static extent");
            points
                .iter()
                .flat_map(|point| (0..extent).map(move |step| [&point[..], &[step]].concat()))
                .collect()
        };
        self.intern(loops.iter().map(|each| each.var).collect(), loops.iter().fold(vec![Vec::new()], extend))
    }
}

impl Lanes {
    pub fn vector_type(&self, elem: Elem) -> Type {
        Type::vector(&[self.points.len() as i64], elem)
    }

    pub fn vary(&self, graph: &Graph, expr: Expr) -> bool {
        self.vars.iter().any(|&var| graph.depends_on(expr, var))
    }

    /// What `expr` is in each lane.
    pub fn specialise(&self, graph: &mut Graph, expr: Expr) -> Vec<Expr> {
        let in_lane = |point: &Point| {
            let pairs: Vec<(Expr, Expr)> = self
                .vars
                .iter()
                .zip(point)
                .map(|(&var, &step)| (var, graph.constant(Scalar::index(step))))
                .collect();
            graph.substitute(expr, &mut Substitution::of_vars(pairs))
        };
        self.points.iter().map(in_lane).collect()
    }

    /// What all lanes of `poly` share and the constant that each adds, where it is linear in the lanes.
    pub fn offsets(&self, graph: &Graph, poly: &Poly) -> Option<(Poly, Vec<i64>)> {
        let slopes: Vec<i64> =
            self.vars.iter().map(|&var| graph.slope(poly, var)?.as_constant()).collect::<Option<_>>()?;
        let offset = |point: &Point| {
            point
                .iter()
                .zip(&slopes)
                .fold(poly.constant, |sum, (step, slope)| sum.wrapping_add(step.wrapping_mul(*slope)))
        };
        Some((
            &graph.without(poly, &self.vars) + poly.constant.wrapping_neg(),
            self.points.iter().map(offset).collect(),
        ))
    }
}

impl Writer<'_> {
    pub fn assert(&mut self, b: &mut Builder<'_>, assertion: Expr, lanes: &Lanes) {
        let each = if lanes.vary(self.emitter.graph, assertion) {
            lanes.specialise(self.emitter.graph, assertion)
        } else {
            vec![assertion]
        };
        for assertion in each {
            self.emitter.scalar(b, assertion);
        }
    }

    pub fn value(&mut self, b: &mut Builder<'_>, expr: Expr, lanes: &Lanes) -> Value {
        if lanes.vars.is_empty() {
            return self.emitter.scalar(b, expr);
        }
        Emitter::hoisted(self, b, expr, lanes.set, |this, b| this.vector(b, expr, lanes))
    }

    fn vector(&mut self, b: &mut Builder<'_>, expr: Expr, lanes: &Lanes) -> Value {
        let graph = &mut *self.emitter.graph;
        let (ty, operands) = (lanes.vector_type(graph.elem(expr)), graph.operands(expr).to_vec());
        match *graph.kind(expr) {
            Kind::Constant(scalar) => b.splat(scalar, &ty),
            _ if !lanes.vary(graph, expr) => {
                let scalar = self.emitter.scalar(b, expr);
                b.value(VectorOp::Broadcast, &[scalar], ty)
            }
            Kind::Apply(op) => {
                let values: Vec<Value> =
                    operands.iter().map(|&operand| self.value(b, operand, lanes)).collect();
                b.value(op, &values, ty)
            }
            Kind::Load(_) => self.load(b, expr, lanes),
            Kind::After => {
                self.assert(b, operands[0], lanes);
                self.value(b, operands[1], lanes)
            }
            Kind::NonNegative => {
                let sides = [
                    self.value(b, operands[0], lanes),
                    b.splat(Scalar::index(0), &ty.with_elem(Elem::Index)),
                ];
                b.apply(ScalarOp::CmpI(IntPredicate::Sge), &sides)
            }
            Kind::Choice => self.choice(b, expr, lanes),
            Kind::Var(_) | Kind::Sum(_)
                if let Some((shared, offsets)) = lanes.offsets(graph, &graph.poly(expr)) =>
            {
                let (shared, offsets) =
                    (graph.index(&shared), offsets.into_iter().map(Scalar::index).collect::<Vec<_>>());
                let sides = [
                    self.value(b, shared, lanes),
                    b.value(OpKind::Constant(Dense::from_scalars(Elem::Index, &offsets)), &[], ty),
                ];
                b.apply(ScalarOp::AddI, &sides)
            }
            _ => self.lane_by_lane(b, expr, lanes),
        }
    }

    fn lane_by_lane(&mut self, b: &mut Builder<'_>, expr: Expr, lanes: &Lanes) -> Value {
        let scalars: Vec<Value> = lanes
            .specialise(self.emitter.graph, expr)
            .into_iter()
            .map(|lane| self.emitter.scalar(b, lane))
            .collect();
        b.value(VectorOp::FromElements, &scalars, lanes.vector_type(self.emitter.graph.elem(expr)))
    }

    /// Where each lane knows its branch, the lanes of each branch are computed together and then merged.
    fn choice(&mut self, b: &mut Builder<'_>, expr: Expr, lanes: &Lanes) -> Value {
        let graph = &mut *self.emitter.graph;
        let operands = graph.operands(expr).to_vec();
        if !lanes.vary(graph, operands[0]) {
            let condition = self.emitter.scalar(b, operands[0]);
            return b.if_else(condition, |b, taken| {
                Emitter::scoped(self, b, true, |this, b| {
                    vec![this.value(b, operands[2 - usize::from(taken)], lanes)]
                })
            })[0];
        }
        // A chain of branches is followed to its end, so that its arms are merged in one shuffle.
        let mut arms = vec![expr; lanes.points.len()];
        let mut link = expr;
        while *graph.kind(link) == Kind::Choice {
            let &[condition, then, otherwise] = graph.operands(link) else { break };
            let decided = lanes.specialise(graph, condition).into_iter().map(|lane| graph.as_constant(lane));
            let Some(decided) = decided.collect::<Option<Vec<Scalar>>>() else { break };
            for (arm, holds) in arms.iter_mut().zip(decided).filter(|(arm, _)| **arm == link) {
                *arm = if holds.bits() == 1 { then } else { otherwise };
            }
            link = otherwise;
        }
        if link == expr {
            return self.lane_by_lane(b, expr, lanes);
        }
        let mut taken: Vec<(Expr, Vec<Point>)> = Vec::new();
        let mut picks = Vec::new();
        for (arm, point) in arms.into_iter().zip(&lanes.points) {
            let part = taken.iter().position(|(known, _)| *known == arm).unwrap_or_else(|| {
                taken.push((arm, Vec::new()));
                taken.len() - 1
            });
            picks.push((part, taken[part].1.len()));
            taken[part].1.push(point.clone());
        }
        let part = |(arm, points)| {
            let subset = self.lane_sets.intern(lanes.vars.clone(), points);
            self.value(b, arm, &subset)
        };
        let parts: Vec<Value> = taken.into_iter().map(part).collect();
        assemble(b, &parts, &picks)
    }
}
