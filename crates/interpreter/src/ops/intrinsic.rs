//! The compiler's explicit checks and its calls of wide routines.

use tensorlift_ir::ops::{Combiner, Intrinsic, Routine};
use tensorlift_ir::{Error, Result, Scalar};

use super::scalar;
use crate::datum::{Data, Operands, none, one};
use crate::layout::{Layout, check_index, check_same_shape, for_each_index};
use crate::view::View;

pub fn run(op: &Intrinsic, mut operands: Operands) -> Result<Data> {
    match op {
        Intrinsic::CheckIndex { dimension } => {
            let index = operands.index();
            check_index(index, *dimension, operands.index())?;
            one(index)
        }
        Intrinsic::CheckEqual(message) => {
            let (left, right) = (operands.index(), operands.index());
            if left == right { one(left) } else { Err(fault(message, &[left, right])) }
        }
        Intrinsic::Require(message) => match operands.scalar().bits() {
            1 => Ok(Data::new()),
            _ => Err(fault(message, &operands.indices(operands.remaining()))),
        },
        Intrinsic::Storage => {
            let view = operands.view();
            let length = view.buffer.bytes()?.len() / view.elem.bytes();
            one(view.with_layout(Layout::row_major(&[length as i64])))
        }
        Intrinsic::Routine(Routine::Map(op)) => {
            let inputs: Vec<_> = (1..operands.remaining()).map(|_| operands.view()).collect();
            scalar::map(*op, &inputs, &operands.view()).map(none)
        }
        Intrinsic::Routine(Routine::Reduce(op)) => {
            let (terms, total) = (operands.view(), operands.view());
            let fold = |sum: Scalar, at: i64| scalar::eval(*op, &[sum, terms.load(&[at])?], total.elem);
            total.store(&[0], (0..terms.sizes()[0]).try_fold(total.load(&[0])?, fold)?).map(none)
        }
        Intrinsic::Routine(routine @ (Routine::Copy | Routine::Reverse)) => {
            let (source, target) = (operands.view(), operands.view());
            check_same_shape(source.sizes(), target.sizes())?;
            let mut pairs =
                rows(&source.layout, *routine == Routine::Reverse)?.zip(rows(&target.layout, false)?);
            pairs.try_for_each(|(from, to)| target.write(&to, &source.with_layout(from))).map(none)
        }
        Intrinsic::Routine(Routine::Fill) => {
            let (value, target) = (operands.scalar(), operands.view());
            let source = View::splat(value, &target.sizes()[target.rank() - 1..])?;
            rows(&target.layout, false)?.try_for_each(|row| target.write(&row, &source)).map(none)
        }
        Intrinsic::Routine(Routine::MatMul { accumulate }) => {
            multiply(&operands.view(), &operands.view(), &operands.view(), *accumulate).map(none)
        }
    }
}

fn fault(message: &str, numbers: &[i64]) -> Error {
    let fill = |text: String, number: &i64| text.replacen("{}", &number.to_string(), 1);
    Error::unlocated(numbers.iter().fold(message.to_owned(), fill))
}

/// The rows of a strip or a tile.
fn rows(tile: &Layout, backwards: bool) -> Result<impl Iterator<Item = Layout>> {
    let last = tile.sizes.len() - 1;
    let (length, step) = (tile.sizes[last], tile.strides[last]);
    let count = if tile.sizes.contains(&0) { 0 } else { tile.sizes[..last].iter().product() };
    require!(count == 0 || length == 1 || step == 1, "a strip has stride {step}, but needs stride 1");
    let (first, step) = if backwards { (length - 1, -1) } else { (0, 1) };
    Ok((0..count)
        .map(move |row| Layout::from_axes(tile.offset + row * tile.strides[0] + first, [(length, step)])))
}

fn multiply(left: &View, right: &View, output: &View, accumulate: bool) -> Result<()> {
    let (elem, depth) = (output.elem, left.sizes()[1]);
    check_same_shape(left.sizes(), &[output.sizes()[0], depth])?;
    check_same_shape(right.sizes(), &[depth, output.sizes()[1]])?;
    for_each_index(output.sizes(), |index| {
        let mut sum = if accumulate { output.load(index)? } else { Scalar::zero(elem) };
        for step in 0..depth {
            let factors = [left.load(&[index[0], step])?, right.load(&[step, index[1]])?];
            let product = scalar::eval(Combiner::Mul.scalar_op(elem), &factors, elem)?;
            sum = scalar::eval(Combiner::Add.scalar_op(elem), &[sum, product], elem)?;
        }
        output.store(index, sum)
    })
}
