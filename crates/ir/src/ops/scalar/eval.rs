//! The value of each scalar op, which constant folding and the interpreter share.

use super::ScalarOp;
use crate::{Elem, Scalar};

impl ScalarOp {
    /// The result, of element type `result`. `None` is a division by zero.
    pub fn eval(self, operands: &[Scalar], result: Elem) -> Option<Scalar> {
        let _ = (operands, result);
        None
    }
}
