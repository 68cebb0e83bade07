//! Reads scalars, extents and op bodies into the graph.

use std::rc::Rc;

use smallvec::SmallVec;
use tensorlift_ir::limits::MAX_EXTENT;
use tensorlift_ir::ops::{
    ControlOp, IntPredicate, Intrinsic, LinalgOp, MemRefOp, Reassociation, ScalarOp, ScfOp, TensorOp,
};
use tensorlift_ir::{AffineExpr, AffineOperator, Block, Elem, Func, Mixed, Op, OpKind, SliceSpec, Value};

use super::{EXACT, Expr, Graph, Kind, Poly, Property};
use crate::prepare::extents::{Extent, Formula, queried};

/// How far definitions outside the loops are followed. Past it a value is opaque, which costs only proofs.
const LOOK_BACK: usize = 48;
/// Graph walks recurse, so a longer block is left as it is.
const MAX_BLOCK: usize = 400;
const MAX_BODY: usize = 2000;
/// What both arms of a branch use is written back in each, so a program's own branches can double a body.
const MAX_BRANCHES: usize = 4;

/// Whether the graph can express `block`, whose loads must come from values outside it.
pub(crate) fn is_expression(func: &Func, block: Block) -> bool {
    let ops = func.walk_regions(&[func.region_of(block)]);
    let is_own_branch =
        |&&op: &&Op| *func.kind(op) == OpKind::Scf(ScfOp::If) && func.op_attribute(op, EXACT).is_none();
    ops.len() <= MAX_BODY
        && func.ops(block).count() <= MAX_BLOCK
        && ops.iter().filter(is_own_branch).count() <= MAX_BRANCHES
        && ops.into_iter().all(|op| {
            func.results(op).iter().all(|&result| func.ty(result).is_scalar())
                && match func.kind(op) {
                    OpKind::Tensor(TensorOp::Extract) | OpKind::MemRef(MemRefOp::Load) => true,
                    OpKind::Scf(ScfOp::If) => func.results(op).len() == 1,
                    OpKind::Tensor(TensorOp::Dim) | OpKind::MemRef(MemRefOp::Dim) => {
                        queried(func, op).is_some()
                    }
                    OpKind::Constant(_)
                    | OpKind::Yield
                    | OpKind::Scalar(_)
                    | OpKind::Linalg(LinalgOp::Index(_)) => true,
                    OpKind::Intrinsic(Intrinsic::CheckIndex { .. } | Intrinsic::Require(_)) => true,
                    kind => matches!(kind, OpKind::Control(ControlOp::Assert(_))),
                }
        })
}

/// Reads bodies. Implementors say what an element of a tensor or memref is.
pub(crate) trait Reader<'f> {
    fn func(&self) -> &'f Func;
    fn graph(&mut self) -> &mut Graph;
    fn element(&mut self, shaped: Value, indices: &[Poly]) -> Expr;

    /// The element of operand `position` that a structured op sees at the loop position `loops`.
    fn operand(&mut self, op: Op, position: usize, loops: &[Poly]) -> Expr {
        let func = self.func();
        let value = func.operand(op, position);
        if func.ty(value).is_scalar() {
            return self.graph().scalar(func, value);
        }
        let indices = self.graph().operand_indices(func, op, position, loops);
        self.element(value, &indices)
    }

    /// Like `operand`, for an output.
    fn output(&mut self, op: Op, position: usize, loops: &[Poly]) -> Expr {
        self.operand(op, position, loops)
    }

    /// What the body of a structured op yields at the loop position `loops`.
    fn structured(&mut self, op: Op, loops: &[Poly]) -> Vec<Expr> {
        let func = self.func();
        let body = func.region_block(op, 0);
        for (position, &argument) in func.arguments(body).iter().enumerate() {
            if !func.uses(argument).is_empty() {
                let is_input = position < func.ins_outs(op).0.len();
                let element = if is_input {
                    self.operand(op, position, loops)
                } else {
                    self.output(op, position, loops)
                };
                self.graph().bind(argument, element);
            }
        }
        self.block(body, loops)
    }

    /// What `block` yields, each value after all of the block's assertions.
    fn block(&mut self, block: Block, loops: &[Poly]) -> Vec<Expr> {
        let func = self.func();
        let assertions: Vec<Expr> = func.ops(block).filter_map(|op| self.op(op, loops)).collect();
        let graph = self.graph();
        let guarded = |&value: &Value| {
            let value = graph.scalar(func, value);
            assertions.iter().rev().fold(value, |value, &assertion| {
                graph.node(Kind::After, &[assertion, value], graph.elem(value))
            })
        };
        func.yielded(block).iter().map(guarded).collect()
    }

    /// Binds the result of an op that `is_expression` allows. Returns its node if it is a check.
    fn op(&mut self, op: Op, loops: &[Poly]) -> Option<Expr> {
        let func = self.func();
        let scalars = func.operands(op).iter().filter(|&&operand| func.ty(operand).is_scalar());
        let operands: SmallVec<[Expr; 4]> =
            scalars.map(|&operand| self.graph().scalar(func, operand)).collect();
        let (loc, kind) = (func.op_loc(op), func.kind(op));
        let Some(&result) = func.results(op).first() else {
            return (*kind != OpKind::Yield)
                .then(|| self.graph().node(Kind::Assert(Rc::new(kind.clone()), loc), &operands, Elem::I1));
        };
        let elem = func.ty(result).elem();
        let expr = match kind {
            OpKind::Linalg(LinalgOp::Index(dim)) => self.graph().index(&loops[*dim]),
            OpKind::Tensor(TensorOp::Extract) | OpKind::MemRef(MemRefOp::Load) => {
                let indices: Vec<Poly> = operands.iter().map(|&index| self.graph().poly(index)).collect();
                self.element(func.operand(op, 0), &indices)
            }
            OpKind::Scf(ScfOp::If) => {
                let [then, otherwise] = [0, 1].map(|arm| self.block(func.region_block(op, arm), loops)[0]);
                self.graph().node(Kind::Choice, &[operands[0], then, otherwise], elem)
            }
            OpKind::Intrinsic(Intrinsic::CheckIndex { dimension }) => {
                self.graph().node(Kind::CheckIndex(*dimension, loc), &operands, elem)
            }
            OpKind::Scalar(scalar) => {
                let is_exact =
                    func.op_attribute(op, EXACT).is_some() && self.graph().elem(operands[0]) == Elem::Index;
                match scalar {
                    ScalarOp::DivUI | ScalarOp::FloorDivSI if is_exact => {
                        self.graph().node(Kind::Div, &operands, elem)
                    }
                    ScalarOp::CmpI(IntPredicate::Sge)
                        if is_exact && func.constant_int(func.operand(op, 1)) == Some(0) =>
                    {
                        self.graph().node(Kind::NonNegative, &operands[..1], elem)
                    }
                    _ => self.graph().node(Kind::Apply(*scalar), &operands, elem),
                }
            }
            _ => self.graph().scalar(func, result),
        };
        self.graph().bind(result, expr);
        // The index may drop out of its address, as in a read of a broadcast, but its check must not.
        matches!(kind, OpKind::Intrinsic(_)).then_some(expr)
    }
}

impl Graph {
    pub fn bind(&mut self, value: Value, expr: Expr) {
        self.imported.insert(value, expr);
    }

    /// A scalar that was bound, or one from outside the loops.
    pub fn scalar(&mut self, func: &Func, value: Value) -> Expr {
        self.scalar_within(func, value, LOOK_BACK)
    }

    fn scalar_within(&mut self, func: &Func, value: Value, depth: usize) -> Expr {
        if let Some(&expr) = self.imported.get(&value) {
            return expr;
        }
        let known = func.constant(value).map(|scalar| self.constant(scalar));
        let known =
            known.or_else(|| self.look_through(func, func.defining_op(value)?, depth.checked_sub(1)?));
        let expr = known.unwrap_or_else(|| self.intern(Kind::Outside(value), &[], func.ty(value).elem()));
        self.bind(value, expr);
        expr
    }

    /// Arithmetic on extents is followed as long as it provably does not wrap, so that shapes compare.
    fn look_through(&mut self, func: &Func, op: Op, depth: usize) -> Option<Expr> {
        use ScalarOp::*;
        if let Some((shaped, dimension)) = queried(func, op) {
            let extent = self.extent_within(func, shaped, dimension, depth);
            return Some(self.index(&extent));
        }
        let elem = func.ty(func.result(op)).elem();
        let OpKind::Scalar(
            scalar @ (AddI | SubI | MulI | MinSI | MaxSI | IndexCast | DivUI | DivSI | FloorDivSI),
        ) = *func.kind(op)
        else {
            return None;
        };
        let operands: SmallVec<[Expr; 2]> =
            func.operands(op).iter().map(|&operand| self.scalar_within(func, operand, depth)).collect();
        let expr = self.node(Kind::Apply(scalar), &operands, elem);
        let is_opaque =
            *self.kind(expr) == Kind::Apply(scalar) && !matches!(scalar, MinSI | MaxSI | IndexCast);
        let may_wrap = elem == Elem::Index && self.poly_range(&self.poly(expr)).is_none();
        // Writing a long expression out again would cost more than its proofs gain.
        (!is_opaque && !may_wrap && self.reachable([expr]).len() <= LOOK_BACK).then_some(expr)
    }

    pub fn mixed(&mut self, func: &Func, entry: Mixed) -> Poly {
        self.mixed_within(func, entry, LOOK_BACK)
    }

    fn mixed_within(&mut self, func: &Func, entry: Mixed, depth: usize) -> Poly {
        match entry {
            Mixed::Static(literal) => literal.into(),
            Mixed::Dynamic(value) => {
                let expr = self.scalar_within(func, value, depth);
                self.poly(expr)
            }
        }
    }

    pub fn property(&mut self, shaped: Value, property: Property) -> Poly {
        self.intern(Kind::Property(shaped, property), &[], Elem::Index).into()
    }

    /// An extent of a tensor or memref, in terms of the values that it was made from.
    pub fn dim(&mut self, func: &Func, shaped: Value, dimension: usize) -> Poly {
        self.extent_within(func, shaped, dimension, LOOK_BACK)
    }

    pub fn dims(&mut self, func: &Func, shaped: Value) -> Vec<Poly> {
        (0..func.ty(shaped).rank()).map(|dimension| self.dim(func, shaped, dimension)).collect()
    }

    pub fn element_count(&mut self, func: &Func, shaped: Value) -> Poly {
        self.dims(func, shaped).iter().fold(1.into(), |count, extent| &count * extent)
    }

    fn extent_within(&mut self, func: &Func, shaped: Value, dimension: usize, depth: usize) -> Poly {
        if let Some(extent) = func.ty(shaped).shape()[dimension] {
            return extent.into();
        }
        if let Some(known) = self.shapes.get(&(shaped, dimension)) {
            return known.clone();
        }
        let derived =
            depth.checked_sub(1).and_then(|depth| self.derive_extent(func, shaped, dimension, depth));
        let extent = derived.unwrap_or_else(|| self.property(shaped, Property::Extent(dimension)));
        if let Some(atom) = extent.as_atom() {
            self.assume_within(atom, 0, MAX_EXTENT);
        }
        self.shapes.insert((shaped, dimension), extent.clone());
        extent
    }

    fn derive_extent(&mut self, func: &Func, shaped: Value, dimension: usize, depth: usize) -> Option<Poly> {
        let mut poly = |extent: &Extent| match *extent {
            Extent::Given(size) => self.mixed_within(func, size, depth),
            Extent::Of(shaped, dimension) => self.extent_within(func, shaped, dimension, depth),
        };
        Some(match Formula::new(func, shaped, dimension)? {
            Formula::Sum(terms) => terms.iter().fold(0.into(), |sum, term| &sum + &poly(term)),
            Formula::Product(factors) => {
                factors.iter().fold(1.into(), |product, factor| &product * &poly(factor))
            }
        })
    }

    /// The extent of each loop of a structured op. Outputs are asked first, as fusion never removes them.
    pub fn loop_extents(&mut self, func: &Func, op: Op) -> Vec<Poly> {
        let form = func.structured(op).expect("a structured op");
        let extent = |dim: usize| {
            let candidates = form.maps.iter().zip(func.operands(op)).rev().filter_map(|(map, &operand)| {
                Some((operand, map.results.iter().position(|result| result.as_dim() == Some(dim))?))
            });
            let best =
                candidates.min_by_key(|&(operand, dimension)| func.ty(operand).shape()[dimension].is_none());
            let (operand, dimension) = best.expect("the verifier finds every loop's extent");
            self.dim(func, operand, dimension)
        };
        (0..form.iterators.len()).map(extent).collect()
    }

    /// Where the element at `indices` of the slice that `op` takes lies in its source.
    pub fn slice_indices(&mut self, func: &Func, op: Op, spec: &SliceSpec, indices: &[Poly]) -> Vec<Poly> {
        let (slice, mut indices) = (func.slice(op, spec), indices.iter());
        let dropped = spec.dropped(func.ty(func.result(op)).shape()).expect("a verified slice");
        let place = |(dimension, dropped): (usize, bool)| {
            let (offset, stride) =
                (self.mixed(func, slice.offsets[dimension]), self.mixed(func, slice.strides[dimension]));
            (!dropped)
                .then(|| indices.next())
                .flatten()
                .map_or(offset.clone(), |index| &offset + &(index * &stride))
        };
        dropped.into_iter().enumerate().map(place).collect()
    }

    /// Where the element at `indices` of `expanded` lies once its `groups` of dimensions are collapsed.
    pub fn collapsed_indices(
        &mut self,
        func: &Func,
        expanded: Value,
        groups: &Reassociation,
        indices: &[Poly],
    ) -> Vec<Poly> {
        let extents = self.dims(func, expanded);
        let step = |linear: Poly, &dimension: &usize| &(&linear * &extents[dimension]) + &indices[dimension];
        groups.iter().map(|group| group.iter().fold(Poly::default(), step)).collect()
    }

    pub fn operand_indices(&mut self, func: &Func, op: Op, position: usize, loops: &[Poly]) -> Vec<Poly> {
        let map = &func.structured(op).expect("a structured op").maps[position];
        map.results.iter().map(|result| self.affine(result, loops)).collect()
    }

    fn affine(&mut self, expr: &AffineExpr, loops: &[Poly]) -> Poly {
        match expr {
            AffineExpr::Dim(position) => loops[*position].clone(),
            AffineExpr::Symbol(_) => unreachable!("indexing maps have no symbols"),
            AffineExpr::Constant(literal) => (*literal).into(),
            AffineExpr::Binary(operator, sides) => {
                let (left, right) = (self.affine(&sides.0, loops), self.affine(&sides.1, loops));
                match operator {
                    AffineOperator::Add => &left + &right,
                    AffineOperator::Mul => &left * &right,
                    AffineOperator::FloorDiv => self.div(&left, &right),
                    AffineOperator::CeilDiv => self.div_ceil(&left, &right),
                    AffineOperator::Mod => &left - &(&self.div(&left, &right) * &right),
                }
            }
        }
    }
}
