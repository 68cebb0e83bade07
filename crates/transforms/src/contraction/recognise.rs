//! Recognises `output += left * right` by its maps and its body, whatever the op's name.

use tensorlift_ir::ops::{IteratorKind, ScalarOp};
use tensorlift_ir::{AffineExpr, AffineOperator, Dim, Elem, Func, Op, OpKind, Value};

use crate::bufferize::ORDERED;

/// With fewer multiplications than this in each product, a call costs more than it saves.
const LEAST_WORK: i64 = 1 << 10;
/// A matrix times a vector is bound by memory, so it takes a large one to be worth giving up fusion.
const LEAST_VECTOR_WORK: i64 = 1 << 16;
/// Sums shorter than this, and convolutions with fewer filters, are elementwise work.
const LEAST_REUSE: i64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// A loop that runs once.
    Unit,
    Batch,
    /// A loop of the output and of this input alone.
    Side(usize),
    Depth,
}

pub(super) struct Contraction {
    pub op: Op,
    pub elem: Elem,
    pub extents: Vec<Dim>,
    pub roles: Vec<Role>,
    /// The two inputs, then the output.
    pub operands: [Value; 3],
    /// The indices of each operand, with zero for each unit loop. One that is a bare loop spans its dimension.
    pub indices: [Vec<AffineExpr>; 3],
}

impl Contraction {
    pub fn recognise(func: &Func, op: Op) -> Option<Self> {
        let form = func.structured(op).filter(|form| form.input_count == 2 && !form.is_parallel())?;
        let operands: [Value; 3] = func.operands(op).try_into().ok()?;
        let elem = func.ty(operands[2]).elem();
        let is_candidate = matches!(elem, Elem::F32 | Elem::F64)
            && func.op_attribute(op, ORDERED).is_none()
            && operands.iter().all(|&operand| func.ty(operand).rank() > 0)
            && form.maps.iter().flat_map(|map| &map.results).all(is_linear)
            && multiplies_and_adds(func, op).is_some();
        if !is_candidate {
            return None;
        }

        let extents = static_extents(func, op)?;
        let without_unit_loops = |leaf: &AffineExpr| match leaf.as_dim() {
            Some(dim) if extents[dim] == Some(1) => AffineExpr::Constant(0),
            _ => leaf.clone(),
        };
        // A bare loop is taken to span its dimension, which one that is left over from a sum need not do.
        let simplified = |(index, &extent): (&AffineExpr, &Dim)| {
            let simpler = index.substitute(&without_unit_loops);
            let spans = |dim: usize| extent.is_some() && extents[dim] == extent;
            if simpler.as_dim().is_none_or(spans) { simpler } else { index.clone() }
        };
        let indices: [Vec<AffineExpr>; 3] = [0, 1, 2].map(|operand| {
            form.maps[operand]
                .results
                .iter()
                .zip(func.ty(operands[operand]).shape())
                .map(simplified)
                .collect()
        });
        let role = |dim: usize| {
            let uses = |operand: usize| indices[operand].iter().filter(|index| index.uses_dim(dim)).count();
            match (form.iterators[dim], uses(0) > 0, uses(1) > 0, uses(2)) {
                _ if extents[dim] == Some(1) => Some(Role::Unit),
                (IteratorKind::Reduction, _, _, 0) => Some(Role::Depth),
                (IteratorKind::Parallel, true, false, 1) => Some(Role::Side(0)),
                (IteratorKind::Parallel, false, true, 1) => Some(Role::Side(1)),
                (IteratorKind::Parallel, _, _, 1) => Some(Role::Batch),
                _ => None,
            }
        };
        let roles = (0..extents.len()).map(role).collect::<Option<_>>()?;
        let contraction = Self { op, elem, extents, roles, operands, indices };
        (!contraction.is_windowed(2) && contraction.pays()).then_some(contraction)
    }

    pub fn loops(&self, role: Role) -> impl Iterator<Item = usize> {
        (0..self.roles.len()).filter(move |&dim| self.roles[dim] == role)
    }

    /// How often the loops run together, taking a dynamic extent as huge.
    pub fn size(&self, loops: impl IntoIterator<Item = usize>) -> i64 {
        loops.into_iter().fold(1, |size: i64, dim| size.saturating_mul(self.extents[dim].unwrap_or(i64::MAX)))
    }

    /// Whether an index of the operand is computed, as those of a convolution's image are.
    fn is_windowed(&self, operand: usize) -> bool {
        self.indices[operand].iter().any(|index| matches!(index, AffineExpr::Binary(..)))
    }

    fn pays(&self) -> bool {
        let [left, right, depth, batch] =
            [Role::Side(0), Role::Side(1), Role::Depth, Role::Batch].map(|role| self.size(self.loops(role)));
        let work = left.saturating_mul(right).saturating_mul(depth);
        let is_reused = |input: usize, uses: i64| !self.is_windowed(input) || uses >= LEAST_REUSE;
        let is_large = match (left > 1, right > 1) {
            (true, true) => work >= LEAST_WORK,
            (false, false) => false,
            _ => work >= LEAST_VECTOR_WORK && batch == 1,
        };
        is_large && depth >= LEAST_REUSE && is_reused(0, right) && is_reused(1, left)
    }
}

/// The extent of each loop of a structured op, where some operand's type gives it.
fn static_extents(func: &Func, op: Op) -> Option<Vec<Dim>> {
    let form = func.structured(op)?;
    let mut extents = vec![None; form.iterators.len()];
    for (map, &operand) in form.maps.iter().zip(func.operands(op)) {
        for (index, &extent) in map.results.iter().zip(func.ty(operand).shape()) {
            if let Some(dim) = index.as_dim() {
                extents[dim] = extents[dim].or(extent);
            }
        }
    }
    Some(extents)
}

fn is_linear(index: &AffineExpr) -> bool {
    match index {
        AffineExpr::Binary(AffineOperator::Add, sides) => is_linear(&sides.0) && is_linear(&sides.1),
        AffineExpr::Binary(AffineOperator::Mul, sides) => {
            is_linear(&sides.0) && matches!(sides.1, AffineExpr::Constant(_))
        }
        AffineExpr::Binary(..) | AffineExpr::Symbol(_) => false,
        AffineExpr::Dim(_) | AffineExpr::Constant(_) => true,
    }
}

/// Matches a body that only adds the product of its inputs, perhaps widened, to its output.
fn multiplies_and_adds(func: &Func, op: Op) -> Option<()> {
    let body = func.region_block(op, 0);
    let &[left, right, output] = func.arguments(body) else { return None };
    let operands_of = |value: Value, wanted: ScalarOp| match func.producer(value)? {
        (op, OpKind::Scalar(found)) if *found == wanted => Some(func.operands(op)),
        _ => None,
    };
    let sum = func.yielded(body)[0];
    let factors = match operands_of(sum, ScalarOp::AddF).or(operands_of(sum, ScalarOp::Fma))? {
        [factors @ .., addend] if factors.len() == 2 && *addend == output => factors,
        &[addend, product] | &[product, addend] if addend == output => operands_of(product, ScalarOp::MulF)?,
        _ => return None,
    };
    let unwidened = |factor: Value| operands_of(factor, ScalarOp::ExtF).map_or(factor, |source| source[0]);
    let factors = [unwidened(factors[0]), unwidened(factors[1])];
    let has_no_effects =
        func.ops(body).all(|inner| matches!(func.kind(inner), OpKind::Scalar(_) | OpKind::Yield));
    (has_no_effects && (factors == [left, right] || factors == [right, left])).then_some(())
}
