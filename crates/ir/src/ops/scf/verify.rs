//! The rules of the `scf` dialect.

use std::iter::{once, repeat_n};

use super::ScfOp;
use crate::limits::MAX_RANK;
use crate::ops::TensorOp;
use crate::verify::shapes::{self, of_kind};
use crate::verify::{Check, Verdict, ensure, same, same_types};
use crate::{OpKind, SliceSpec, Type, TypeKind};

impl ScfOp {
    pub(crate) fn verify(&self, check: &Check) -> Verdict {
        let (func, results) = (check.func, check.results.iter().copied());
        match self {
            Self::For => {
                let ([lower, upper, step], initial) = check.leading()?;
                ensure!(
                    lower.is_scalar() && !lower.elem().is_float(),
                    "the bounds must be integers, not {lower}"
                );
                same("the upper bound", upper, lower).and(same("the step", step, lower))?;
                check.returns_all(initial.iter().copied())?;
                check.yields(check.region(0, once(lower).chain(results.clone()))?, results)
            }
            Self::If => {
                same("the condition", check.exactly::<1>()?[0], &Type::BOOL)?;
                (0..2).try_for_each(|branch| check.yields(check.region(branch, [])?, results.clone()))
            }
            Self::While => {
                let before = check.region(0, check.operands.iter().copied())?;
                ensure!(
                    *func.kind(func.terminator(before)) == Self::Condition.into(),
                    "the first region must end in `scf.condition`"
                );
                same_types(
                    "forwarded values",
                    func.yielded(before)[1..].iter().map(|&value| func.ty(value)),
                    results.clone(),
                )?;
                check.yields(check.region(1, results)?, check.operands.iter().copied())
            }
            Self::Condition => {
                ensure!(check.parent() == Some(&Self::While.into()), "this op belongs in `scf.while`");
                same("the condition", check.leading::<1>()?.0[0], &Type::BOOL).and(check.returns_nothing())
            }
            Self::Parallel => {
                let rank = check.operands.len() / 3;
                ensure!((1..=MAX_RANK).contains(&rank), "there must be 1 to {MAX_RANK} loops, not {rank}");
                shapes::indices(&check.operands, 3 * rank).and(check.returns_nothing())?;
                check.yields(check.region(0, repeat_n(&Type::INDEX, rank))?, [])
            }
            Self::Forall(spec) => forall(check, spec),
            Self::InParallel => {
                ensure!(
                    matches!(check.parent(), Some(OpKind::Scf(Self::Forall(_)))),
                    "this op belongs in `scf.forall`"
                );
                let outputs = func.block_of(check.op).map_or(&[][..], |block| func.arguments(block));
                for op in func.ops(check.region(0, [])?) {
                    let commits = matches!(func.kind(op), OpKind::Tensor(TensorOp::ParallelInsertSlice(_)));
                    ensure!(
                        commits,
                        "only `tensor.parallel_insert_slice` may be in here, not `{}`",
                        func.op_name(op)
                    );
                    ensure!(
                        outputs.contains(&func.operand(op, 1)),
                        "a slice must go into a shared output of the loop"
                    );
                }
                check.exactly::<0>().and(check.returns_nothing())
            }
        }
    }
}

fn forall(check: &Check, spec: &SliceSpec) -> Verdict {
    let (rank, lists) = (spec.sizes.len(), [&spec.offsets, &spec.sizes, &spec.strides]);
    ensure!(rank <= MAX_RANK, "{rank} loops are above the limit of {MAX_RANK}");
    ensure!(
        lists.iter().all(|list| list.len() == rank),
        "each loop needs a lower bound, an upper bound and a step"
    );
    let (outputs, bounds) =
        check.operands.split_at_checked(check.results.len()).ok_or("each result needs a shared output")?;
    outputs.iter().try_for_each(|output| of_kind(output, TypeKind::Tensor))?;
    shapes::indices(bounds, lists.into_iter().flatten().filter(|bound| bound.is_none()).count())?;
    let body = check.region(0, repeat_n(&Type::INDEX, rank).chain(outputs.iter().copied()))?;
    let last = check.func.kind(check.func.terminator(body));
    ensure!(*last == ScfOp::InParallel.into(), "the region must end in `scf.forall.in_parallel`");
    check.returns_all(outputs.iter().copied())
}
