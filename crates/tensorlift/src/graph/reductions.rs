//! Reductions and matrix products.

use ndarray::Axis;
use tensorlift_ir::ops::{IteratorKind, LinalgOp, ScalarOp, Structured};
use tensorlift_ir::{AffineExpr, AffineMap, Builder, Scalar, Value};

use super::nests::{axis_of, broadcast_indices, common_sizes, filled, map, may_agree, shape};
use super::scalars::{ByKind, convert, extremes, number};
use super::{Built, Expr};
use crate::{DType, Element, Float, Number};

/// # Reductions
///
/// Each removes its axis; [`insert_axis`](Self::insert_axis) puts it back for broadcasting. Sums and
/// products are kept in `T`, and those of floats may be reordered.
///
/// ```
/// # use {ndarray::{Axis, array}, tensorlift::{ANY, Graph}};
/// let graph = Graph::new();
/// let x = graph.input::<f32>(&[ANY, 2]);
/// let centred = x - x.mean_axis(Axis(1)).insert_axis(Axis(1));
/// let kernel = graph.compile((centred, x.max_axis(Axis(0))))?;
/// let expected = (array![[-1.0_f32, 1.0], [2.0, -2.0]], array![4.0_f32, 3.0]);
/// kernel.check_against(&array![[1.0_f32, 3.0], [4.0, 0.0]], |_| expected)?;
/// # Ok::<(), tensorlift::Error>(())
/// ```
impl<T: Element> Expr<'_, T> {
    /// The largest element along `axis`: NaN if there is one, and the lowest value of `T` if it is empty.
    /// On `bool` this is "any".
    #[track_caller]
    pub fn max_axis(self, axis: Axis) -> Self {
        self.reduce("max_axis", Some(axis), ByKind::MAX, extremes(T::DTYPE)[0])
    }

    /// The smallest element along `axis`: NaN if there is one, and the highest value of `T` if it is empty.
    /// On `bool` this is "all".
    #[track_caller]
    pub fn min_axis(self, axis: Axis) -> Self {
        self.reduce("min_axis", Some(axis), ByKind::MIN, extremes(T::DTYPE)[1])
    }

    #[track_caller]
    fn reduce(self, name: &'static str, axis: Option<Axis>, combine: ByKind, identity: Scalar) -> Self {
        self.derive(name, |b, value| reduce(b, value, axis, (combine, identity), T::DTYPE))
    }
}

impl<T: Number> Expr<'_, T> {
    /// The sum of all elements.
    #[track_caller]
    pub fn sum(self) -> Self {
        self.reduce("sum", None, ByKind::ADD, number(T::DTYPE, 0))
    }

    /// The sum along `axis`.
    #[track_caller]
    pub fn sum_axis(self, axis: Axis) -> Self {
        self.reduce("sum_axis", Some(axis), ByKind::ADD, number(T::DTYPE, 0))
    }

    /// The product along `axis`.
    #[track_caller]
    pub fn product_axis(self, axis: Axis) -> Self {
        self.reduce("product_axis", Some(axis), ByKind::MUL, number(T::DTYPE, 1))
    }

    /// The matrix product over the last two axes. Any axes before them broadcast.
    ///
    /// ```
    /// # use {ndarray::array, tensorlift::{ANY, Graph}};
    /// let graph = Graph::new();
    /// let x = graph.input::<f32>(&[ANY, 2]);
    /// let gram = graph.compile(x.matmul(x.t()))?;
    /// gram.check_against(&array![[1.0_f32, 2.0], [3.0, 4.0]], |x| x.dot(&x.t()))?;
    /// # Ok::<(), tensorlift::Error>(())
    /// ```
    #[track_caller]
    pub fn matmul(self, right: Self) -> Self {
        let operands = [self.node, right.node];
        self.node.graph.build("matmul", &operands, |b, values| matmul(b, values[0], values[1], T::DTYPE))
    }
}

impl<T: Float> Expr<'_, T> {
    /// The mean along `axis`, which is NaN if that is empty.
    #[track_caller]
    pub fn mean_axis(self, axis: Axis) -> Self {
        self.derive("mean_axis", |b, value| {
            let sum = reduce(b, value, Some(axis), (ByKind::ADD, number(T::DTYPE, 0)), T::DTYPE)?;
            let extent = b.dim(value, axis.0);
            let extent = b.index(extent);
            let count = convert(b, extent, DType::Isize, T::DTYPE);
            map(b, T::DTYPE.elem(), &[sum, count], |b, pair| b.apply(ScalarOp::DivF, pair))
        })
    }

    /// `exp(x) / sum(exp(x))` along `axis`, safe from overflow. It keeps the shape.
    #[track_caller]
    pub fn softmax(self, axis: Axis) -> Self {
        self.derive("softmax", |b, value| {
            let (dimension, sizes) = (axis_of(b, value, axis)?, b.dims(value));
            let (output, ty) = (b.empty(&sizes, T::DTYPE.elem()), b.ty(value).clone());
            Ok(b.value(LinalgOp::Softmax { dimension }, &[value, output], ty))
        })
    }
}

/// With no axis, all are reduced.
fn reduce(
    b: &mut Builder<'_>,
    value: Value,
    axis: Option<Axis>,
    (combine, identity): (ByKind, Scalar),
    dtype: DType,
) -> Built {
    let (rank, axis) = (b.ty(value).rank(), axis.map(|axis| axis_of(b, value, axis)).transpose()?);
    let is_kept = |other: &usize| axis.is_some_and(|axis| axis != *other);
    let sizes: Vec<_> = (0..rank).filter(is_kept).map(|kept| b.dim(value, kept)).collect();
    let identity = b.scalar(identity);
    let output = (filled(b, &sizes, identity), AffineMap::projection(rank, (0..rank).filter(is_kept)));
    let iterator = |axis| if is_kept(&axis) { IteratorKind::Parallel } else { IteratorKind::Reduction };
    let op = b.generic(
        &[(value, AffineMap::identity(rank))],
        &[output],
        (0..rank).map(iterator).collect(),
        |b, pair| vec![b.apply(combine.op(dtype), &[pair[1], pair[0]])],
    );
    Ok(b.result(op))
}

fn matmul(b: &mut Builder<'_>, left: Value, right: Value, dtype: DType) -> Built {
    let mismatch = format!("shapes {} and {} cannot be multiplied", shape(b, left), shape(b, right));
    let (left_sizes, right_sizes) = (b.dims(left), b.dims(right));
    let ([left_batch @ .., rows, left_inner], [right_batch @ .., right_inner, columns]) =
        (&left_sizes[..], &right_sizes[..])
    else {
        return Err(format!("{mismatch}: each needs at least two axes"));
    };
    let batch = common_sizes(&[left_batch.to_vec(), right_batch.to_vec()]);
    let batch =
        batch.filter(|_| may_agree(left_inner.as_static(), right_inner.as_static())).ok_or(mismatch)?;
    let [row, column, inner] = [0, 1, 2].map(|position| batch.len() + position);
    let zero = b.scalar(number(dtype, 0));
    let output = filled(b, &[&batch[..], &[*rows, *columns]].concat(), zero);
    let maps =
        [(left, [row, inner]), (right, [inner, column]), (output, [row, column])].map(|(matrices, last)| {
            let extents = b.ty(matrices).shape();
            let leading = broadcast_indices(&extents[..extents.len() - 2], &batch)
                .expect("the batch is their broadcast");
            AffineMap::new(inner + 1, [leading, last.map(AffineExpr::Dim).to_vec()].concat())
        });
    let iterators = [vec![IteratorKind::Parallel; inner], vec![IteratorKind::Reduction]].concat();
    let name = if batch.is_empty() && dtype.is_float() { "linalg.matmul" } else { Structured::GENERIC };
    let form = Structured { name, maps: maps.to_vec(), iterators, input_count: 2 };
    let op = b.structured_op(form, &[left, right, output], |b, elements| {
        let product = b.apply(ByKind::MUL.op(dtype), &elements[..2]);
        vec![b.apply(ByKind::ADD.op(dtype), &[elements[2], product])]
    });
    Ok(b.result(op))
}
