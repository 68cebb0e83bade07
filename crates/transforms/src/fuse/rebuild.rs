//! Turns each root of a plan into one `linalg.generic` that computes all that is fused into it.

use std::sync::Arc;

use tensorlift_ir::ops::{IteratorKind, LinalgOp, Structured, TensorOp};
use tensorlift_ir::{AffineExpr, AffineMap, Attribute, Builder, Elem, Func, Op, Value};

use super::inline::Inliner;
use super::plan::Plan;
use crate::nest::{Emitter, Expr, Graph, Kind, Poly, Reader, Source};

pub(super) fn rebuild_roots(func: &mut Func, plan: &Plan) {
    let mut graph = Graph::default();
    for &root in &plan.roots {
        let is_nest = func.structured(root).is_some();
        let extents =
            if is_nest { graph.loop_extents(func, root) } else { graph.dims(func, func.result(root)) };
        let vars: Vec<Expr> = extents.into_iter().map(|extent| graph.new_var(extent)).collect();
        let loops: Vec<Poly> = vars.iter().map(|&var| var.into()).collect();
        let mut inliner = Inliner::new(func, &mut graph, &plan.fused, root);
        let yielded =
            if is_nest { inliner.structured(root, &loops) } else { vec![inliner.compute(root, &loops)] };
        rebuild(&mut Builder::before(func, root), &mut graph, root, &vars, &yielded);
    }
}

/// The op changes in place, since the graph refers to its results.
fn rebuild(b: &mut Builder<'_>, graph: &mut Graph, root: Op, vars: &[Expr], yielded: &[Expr]) {
    let loads = graph.unconditional(yielded.iter().copied());
    let (loads, mut inputs): (Vec<Expr>, Vec<(Value, AffineMap)>) =
        loads.into_iter().filter_map(|load| Some((load, as_input(b, graph, load, vars)?))).unzip();
    let carried: Vec<Expr> = graph
        .reachable(yielded.iter().copied())
        .into_iter()
        .filter(|&expr| matches!(graph.kind(expr), Kind::Carried(_)))
        .collect();
    let mut emitter = Emitter::new(graph, b);
    let (outputs, iterators): (Vec<(Value, AffineMap)>, _) = match b.structured(root) {
        Some(form) => (
            b.ins_outs(root).1.iter().copied().zip(form.maps[form.input_count..].iter().cloned()).collect(),
            form.iterators.clone(),
        ),
        None => {
            let ty = b.ty(b.result(root)).clone();
            let dynamic = vars.iter().zip(ty.shape()).filter(|(_, extent)| extent.is_none());
            let extents: Vec<Value> =
                dynamic.map(|(&var, _)| emitter.poly(b, &emitter.graph.extent(var).clone())).collect();
            (
                vec![(b.value(TensorOp::Empty, &extents, ty), AffineMap::identity(vars.len()))],
                vec![IteratorKind::Parallel; vars.len()],
            )
        }
    };
    // A loop takes its extent from an operand. Where fusion took the last one away, an unread one stands in.
    for (dim, &var) in vars.iter().enumerate() {
        if !inputs.iter().chain(&outputs).any(|(_, map)| map.results.contains(&AffineExpr::Dim(dim))) {
            let extent = emitter.mixed(b, &emitter.graph.extent(var).clone());
            let stand_in = b.empty(&[extent], Elem::I1);
            let empty = b.defining_op(stand_in).expect("the value was just built");
            b.func.op_attributes_mut(empty).push((crate::bufferize::OVERWRITTEN.into(), Attribute::Unit));
            inputs.push((stand_in, AffineMap::projection(vars.len(), [dim])));
        }
    }

    let input_count = inputs.len();
    let (operands, maps): (Vec<Value>, Vec<AffineMap>) = inputs.into_iter().chain(outputs).unzip();
    let argument_types = operands.iter().map(|&operand| b.ty(operand).elem().into()).collect();
    let region = b.region(argument_types, |b, arguments| {
        let mut emitter = Emitter::new(graph, b);
        for (dim, &var) in vars.iter().enumerate() {
            emitter.bind_var(var, b.linalg_index(dim), 1);
        }
        loads.iter().zip(arguments).for_each(|(&load, &argument)| emitter.bind(load, 0, argument));
        for &expr in &carried {
            let &Kind::Carried(number) = emitter.graph.kind(expr) else { continue };
            emitter.bind(expr, 0, arguments[input_count + number]);
        }
        let values = yielded.iter().map(|&expr| emitter.scalar(b, expr)).collect();
        emitter.finish(b);
        values
    });
    let form = Structured { name: Structured::GENERIC, maps, iterators, input_count };
    *b.func.kind_mut(root) = LinalgOp::Structured(Arc::new(form)).into();
    b.func.set_operands(root, &operands);
    b.func.set_regions(root, &[region]);
}

/// A load whose indices are constants, or loops that cover their dimensions, is an operand with a map.
fn as_input(func: &Func, graph: &mut Graph, load: Expr, vars: &[Expr]) -> Option<(Value, AffineMap)> {
    let &Kind::Load(Source::Tensor(tensor)) = graph.kind(load) else { return None };
    let extents = graph.dims(func, tensor);
    let result = |(&index, extent): (&Expr, &Poly)| match graph.as_constant(index).zip(extent.as_constant()) {
        Some((index, extent)) => {
            (0..extent).contains(&index.signed()).then(|| AffineExpr::Constant(index.signed()))
        }
        None => vars.iter().position(|&var| var == index && graph.extent(var) == extent).map(AffineExpr::Dim),
    };
    let results = graph.operands(load).iter().zip(&extents).map(result).collect::<Option<_>>()?;
    Some((tensor, AffineMap::new(vars.len(), results)))
}
