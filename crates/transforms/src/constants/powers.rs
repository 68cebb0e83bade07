//! Small constant powers, as in a variance or a GELU, become products.

use tensorlift_ir::ops::ScalarOp;
use tensorlift_ir::{Builder, Func, OpKind};

/// Beyond this, the roundings of the products could add up to more than a power may be off by.
const LARGEST_EXPONENT: u8 = 4;

pub(crate) fn expand_powers(func: &mut Func) {
    for op in func.walk() {
        let (OpKind::Scalar(ScalarOp::PowF | ScalarOp::FPowI), &[base, exponent]) =
            (func.kind(op), func.operands(op))
        else {
            continue;
        };
        let exponent = func.constant(exponent);
        let exponent = exponent.map(|it| if it.elem().is_float() { it.to_f64() } else { it.signed() as f64 });
        if let Some(count) = (1..=LARGEST_EXPONENT).find(|&count| exponent == Some(count.into())) {
            let mut b = Builder::before(func, op);
            let power = (1..count).fold(base, |power, _| b.apply(ScalarOp::MulF, &[power, base]));
            func.replace(op, &[power]);
        }
    }
}
