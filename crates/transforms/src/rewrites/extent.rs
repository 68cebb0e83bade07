//! Proofs that two extents are equal, without building anything.

use tensorlift_ir::Mixed::{Dynamic, Static};
use tensorlift_ir::ops::{ScalarOp, TensorOp};
use tensorlift_ir::{Func, Mixed, OpKind, Value};

use super::views::SliceOp;

/// How many ops a proof looks through, which keeps matching linear in the size of the program.
const SEARCH_DEPTH: usize = 16;

/// An extent, traced back to where it comes from. Equal ones are equal at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    Given(Mixed),
    Of(Value, usize),
}

impl Extent {
    pub const ZERO: Self = Self::Given(Static(0));
    pub const ONE: Self = Self::Given(Static(1));

    pub fn given(func: &Func, size: Mixed) -> Self {
        Self::Given(size).traced(func)
    }

    pub fn of(func: &Func, tensor: Value, dimension: usize) -> Self {
        Self::Of(tensor, dimension).traced(func)
    }

    pub fn is_product(self, func: &Func, factors: [Self; 2]) -> bool {
        match (self, factors) {
            (Self::Given(Static(product)), [Self::Given(Static(left)), Self::Given(Static(right))]) => {
                left.checked_mul(right) == Some(product)
            }
            (Self::Given(Dynamic(product)), _) => {
                let Some((op, OpKind::Scalar(ScalarOp::MulI))) = func.producer(product) else { return false };
                let [left, right] = [0, 1].map(|side| Self::given(func, func.operand(op, side).into()));
                factors == [left, right] || factors == [right, left]
            }
            _ => false,
        }
    }

    fn traced(self, func: &Func) -> Self {
        std::iter::successors(Some(self), |extent| extent.origin(func))
            .take(SEARCH_DEPTH)
            .last()
            .unwrap_or(self)
    }

    fn origin(self, func: &Func) -> Option<Self> {
        match self {
            Self::Given(size) => {
                if let Some(literal) = func.constant_int(size.as_value()?) {
                    return Some(Self::Given(literal.into()));
                }
                let (op, OpKind::Tensor(TensorOp::Dim)) = func.producer(size.as_value()?)? else {
                    return None;
                };
                let dimension = usize::try_from(func.constant_int(func.operand(op, 1))?).ok()?;
                Some(Self::Of(func.operand(op, 0), dimension))
            }
            Self::Of(tensor, dimension) => {
                let shape = func.ty(tensor).shape();
                if let Some(literal) = shape.get(dimension)? {
                    return Some(Self::Given((*literal).into()));
                }
                let (op, OpKind::Tensor(kind)) = func.producer(tensor)? else { return None };
                match kind {
                    TensorOp::Empty => Some(Self::Given(func.mixed(op, [shape])[0][dimension])),
                    TensorOp::Cast => Some(Self::Of(func.operand(op, 0), dimension)),
                    TensorOp::Insert | TensorOp::InsertSlice(_) => {
                        Some(Self::Of(func.operand(op, 1), dimension))
                    }
                    TensorOp::ExtractSlice(_) => {
                        let extract = SliceOp::extract(func, op)?;
                        Some(Self::Given(extract.slice.sizes[extract.kept().nth(dimension)?]))
                    }
                    _ => None,
                }
            }
        }
    }
}
