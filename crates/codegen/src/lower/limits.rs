//! What the code generator refuses before it starts.

use tensorlift_ir::{Error, Func, Op, Result, Value};

use super::value::lane_count;
use super::word_count;

/// Ops on vectors become straight-line code, so compile time follows the number of their elements.
const LARGE_VECTOR_ELEMENTS: usize = 1024;
const MAX_LARGE_VECTOR_ELEMENTS: usize = 1 << 18;
/// A Cranelift block has at most 65,535 parameters.
const MAX_CARRIED_WORDS: usize = 60_000;

/// `ops` are all those of `func`.
pub(super) fn admit(func: &Func, ops: &[Op]) -> Result<()> {
    let has_tensor = |values: &[Value]| values.iter().any(|&value| func.ty(value).is_tensor());
    if func.blocks(func.body()).len() > 1
        || has_tensor(func.params())
        || ops.iter().any(|&op| has_tensor(func.results(op)))
    {
        return Err(Error::new(func.loc, format!("@{} is not at the last stage", func.name)));
    }
    let mut large_elements = 0;
    for &op in ops {
        let lists =
            [func.operands(op), func.results(op)].map(|values| values.iter().map(|&value| func.ty(value)));
        let vectors = lists.clone().into_iter().flatten().filter(|ty| ty.is_vector());
        large_elements +=
            vectors.map(lane_count).filter(|&lanes| lanes > LARGE_VECTOR_ELEMENTS).max().unwrap_or(0);
        let message = if large_elements > MAX_LARGE_VECTOR_ELEMENTS {
            format!(
                "the ops on vectors of over {LARGE_VECTOR_ELEMENTS} elements in one function may cover \
                 {MAX_LARGE_VECTOR_ELEMENTS} elements in native code; use tensors or loops"
            )
        } else if !func.regions(op).is_empty()
            && lists.into_iter().any(|types| types.map(word_count).sum::<usize>() > MAX_CARRIED_WORDS)
        {
            format!(
                "a loop or branch may carry at most {} bytes of values in native code",
                8 * MAX_CARRIED_WORDS
            )
        } else {
            continue;
        };
        return Err(Error::new(func.op_loc(op), message));
    }
    Ok(())
}
