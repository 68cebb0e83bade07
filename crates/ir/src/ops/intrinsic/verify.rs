//! The rules of intrinsics. They are strict, as a program's text may call them too.

use super::{Intrinsic, Routine};
use crate::Type;
use crate::TypeKind::MemRef;
use crate::verify::shapes::{self, alike, of_kind};
use crate::verify::{Check, Verdict, ensure, same};

fn has_places(message: &str, numbers: usize) -> Verdict {
    let places = message.matches("{}").count();
    ensure!(places <= numbers, "the message has {places} places for {numbers} numbers");
    Ok(())
}

fn is_strip_like(strip: &Type, other: &Type) -> Verdict {
    of_kind(strip, MemRef).and(shapes::compatible(strip, other))?;
    ensure!(strip.layout().strides == [Some(1)], "{strip} must have rank 1 and stride 1");
    Ok(())
}

fn is_tile(tile: &Type) -> Verdict {
    of_kind(tile, MemRef)?;
    let has_dense_rows = matches!(tile.layout().strides[..], [Some(1)] | [_, Some(1)]);
    ensure!(has_dense_rows, "{tile} must have rank 1 or 2, and a last stride of 1");
    Ok(())
}

impl Intrinsic {
    pub(crate) fn verify(&self, check: &Check) -> Verdict {
        match self {
            Self::CheckIndex { .. } => shapes::indices(&check.operands, 2).and(check.returns(Type::INDEX)),
            Self::CheckEqual(message) => shapes::indices(&check.operands, 2)
                .and(has_places(message, 2))
                .and(check.returns(Type::INDEX)),
            Self::Require(message) => {
                let ([condition], numbers) = check.leading()?;
                same("the condition", condition, &Type::BOOL).and(shapes::indices(numbers, numbers.len()))?;
                has_places(message, numbers.len()).and(check.returns_nothing())
            }
            Self::Storage => {
                let [view] = check.exactly()?;
                ensure!(view.is_memref(), "expected a memref, found {view}");
                check.returns(Type::memref(&[None], view.elem()))
            }
            Self::Routine(routine) => routine.verify(check).and(check.returns_nothing()),
        }
    }
}

impl Routine {
    fn verify(&self, check: &Check) -> Verdict {
        match self {
            Self::Map(op) => {
                ensure!(!op.may_fault(), "a map cannot fault, but {} can", op.name());
                let (output, inputs) = check.operands.split_last().ok_or("the output is missing")?;
                check.operands.iter().try_for_each(|strip| is_strip_like(strip, output))?;
                let scalars: Vec<Type> = inputs.iter().map(|input| input.elem().into()).collect();
                op.verify_types(&scalars.iter().collect::<Vec<_>>(), &output.elem().into())
            }
            Self::Reduce(op) => {
                let [terms, total] = check.exactly()?;
                alike(&[terms, total], MemRef).and(is_strip_like(terms, terms))?;
                ensure!(total.shape() == [Some(1)], "{total} must have one element");
                ensure!(
                    Self::reduces(*op, total.elem()),
                    "no routine reduces {} with {}",
                    total.elem(),
                    op.name()
                );
                Ok(())
            }
            Self::Copy | Self::Reverse | Self::Fill => {
                let [source, target, total] = check.exactly()?;
                is_tile(target).and(same("the total", total, &Type::INDEX))?;
                if *self == Self::Fill {
                    return same("the value", source, &target.elem().into());
                }
                alike(&[source, target], MemRef).and(is_tile(source)).and(shapes::compatible(source, target))
            }
            Self::MatMul { .. } => {
                let operands @ [left, right, output] = check.exactly()?;
                alike(&operands, MemRef)?;
                let fits = match (left.shape(), right.shape()) {
                    (&[rows, depth], &[right_depth, columns]) => {
                        shapes::dims_agree(depth, right_depth)
                            && shapes::shapes_agree(&[rows, columns], output.shape())
                    }
                    _ => false,
                };
                ensure!(
                    fits && left.elem().is_float() && left.elem().bits() >= 32,
                    "{left} times {right} is not a product of f32 or f64 that gives {output}"
                );
                Ok(())
            }
        }
    }
}
