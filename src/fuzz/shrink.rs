//! Makes a failing trial smaller while it fails in the same way.

use tensorlift_ir::{Func, Value};

use super::{Tally, Trial};
use crate::rewrite_check::interpret;

pub fn shrink(mut trial: Trial, mut problem: String) -> (Trial, String) {
    loop {
        let fails_alike = |candidate: Trial| {
            let found = candidate.check(&mut Tally::default()).err()?;
            (found.lines().next() == problem.lines().next()).then_some((candidate, found))
        };
        let Some(smaller) =
            candidates(&trial).filter(|candidate| size(candidate) < size(&trial)).find_map(fails_alike)
        else {
            return (trial, problem);
        };
        (trial, problem) = smaller;
    }
}

fn func(trial: &Trial) -> &Func {
    trial.module.funcs().next().expect("there is one function")
}

fn func_mut(trial: &mut Trial) -> &mut Func {
    trial.module.bodies_mut().remove(0)
}

fn size(trial: &Trial) -> (usize, usize, usize) {
    (
        trial.calls.len(),
        func(trial).walk().len(),
        func(trial).result_types.len() + func(trial).param_types.len(),
    )
}

fn candidates(trial: &Trial) -> impl Iterator<Item = Trial> {
    let func = func(trial);
    let one_call = trial.calls.iter().map(|call| Trial { calls: vec![call.clone()], ..trial.clone() });
    let outer = func.ops(func.entry()).flat_map(|op| func.results(op)).copied();
    let tensors: Vec<Value> = outer.filter(|&value| func.ty(value).is_tensor()).collect();
    let one_result = tensors.clone().into_iter().map(|value| returning(trial, value));
    let cuts = tensors.into_iter().rev().filter_map(|value| with_parameter_for(trial, value));
    let operands_of = move |op| func.operands(op).iter().map(move |&operand| (op, operand));
    let bypasses = func.walk().into_iter().flat_map(operands_of).filter_map(move |(op, operand)| {
        let result = *func.results(op).first().filter(|&&result| func.ty(result) == func.ty(operand))?;
        // Skipping a scalar op could undo what makes a sum or a function exact.
        let mut trial = func.ty(result).is_tensor().then(|| trial.clone())?;
        func_mut(&mut trial).replace_uses(result, operand);
        Some(trial)
    });
    one_call.chain(one_result.chain(cuts).chain(bypasses).map(pruned))
}

fn returning(trial: &Trial, value: Value) -> Trial {
    let mut trial = trial.clone();
    let func = func_mut(&mut trial);
    func.result_types = func.types(&[value]);
    func.set_operands(func.terminator(func.entry()), &[value]);
    trial
}

/// Replaces `value` by a parameter that holds what it held.
fn with_parameter_for(trial: &Trial, value: Value) -> Option<Trial> {
    let (probe, mut cut) = (pruned_ops(returning(trial, value)), trial.clone());
    for inputs in cut.calls.iter_mut().flat_map(|call| &mut call.0) {
        inputs.extend(interpret(&probe.module, inputs).ok()?);
    }
    let func = func_mut(&mut cut);
    func.param_types.push(func.ty(value).clone());
    let parameter = func.add_argument(func.entry(), func.ty(value).clone());
    func.replace_uses(value, parameter);
    Some(cut)
}

fn pruned_ops(mut trial: Trial) -> Trial {
    let func = func_mut(&mut trial);
    for op in func.walk().into_iter().rev() {
        let is_unread = |buffer: &Value| {
            let views = std::iter::successors(Some(*buffer), |&view| {
                func.defining_op(view)
                    .map(|op| func.operand(op, 0))
                    .filter(|&source| func.ty(source).is_memref())
            });
            let users = views.flat_map(|view| func.uses(view));
            !users.flat_map(|user| func.results(user.op)).any(|&result| func.ty(result).is_tensor())
        };
        let writes_in_vain = func.results(op).is_empty()
            && func
                .operands(op)
                .last()
                .is_some_and(|target| func.ty(*target).is_memref() && is_unread(target));
        if func.is_live(op) && (func.is_dead(op) || writes_in_vain) {
            func.erase(op);
        }
    }
    trial
}

/// Without the ops and parameters that nothing uses.
fn pruned(trial: Trial) -> Trial {
    let mut trial = pruned_ops(trial);
    for position in (0..func(&trial).param_types.len()).rev() {
        let func = func_mut(&mut trial);
        if func.uses(func.params()[position]).is_empty() {
            func.param_types.remove(position);
            func.remove_argument(func.entry(), position);
            trial
                .calls
                .iter_mut()
                .flat_map(|call| &mut call.0)
                .for_each(|inputs| drop(inputs.remove(position)));
        }
    }
    trial
}
