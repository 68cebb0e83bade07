//! Every one-liner, on random shapes and layouts.

use ndarray::{ArrayD, ArrayViewD, Axis, Dimension, Slice, array};
use rand::Rng;
use rand::rngs::SmallRng;
use tensorlift::half::{bf16, f16};
use tensorlift::{Integer, Number};

use crate::layouts::{Laid, Sample, cases, permutation, shape, tabulate};

const VALUES: usize = 250;

trait Index: Sample + Integer + TryInto<usize> {}

impl<I: Sample + Integer + TryInto<usize>> Index for I {}

fn position(index: impl Index) -> usize {
    index.try_into().ok().unwrap()
}

/// A shape, and an axis of it that is not empty.
fn indexable(random: &mut SmallRng) -> (Vec<usize>, usize) {
    let mut shape = shape(random, 1..=3);
    let axis = random.random_range(0..shape.len());
    shape[axis] += 1;
    (shape, axis)
}

/// The shape of what `take` gives, and the place that each of its elements comes from.
fn taken<'a>(
    shape: &[usize],
    axis: usize,
    indices: ArrayViewD<'a, impl Index>,
) -> (Vec<usize>, impl Fn(&[usize]) -> Vec<usize> + 'a) {
    let after = axis + indices.ndim();
    let result = [&shape[..axis], indices.shape(), &shape[axis + 1..]].concat();
    (result, move |at| [&at[..axis], &[position(indices[&at[axis..after]])], &at[after..]].concat())
}

fn take<T: Sample, I: Index>(random: &mut SmallRng) {
    let ((extents, axis), batch) = (indexable(random), shape(random, 0..=2));
    let (source, indices) =
        (Laid::<T>::new(random, &extents, VALUES), Laid::<I>::new(random, &batch, extents[axis]));
    let (source, (result, place)) = (source.view(), taken(&extents, axis, indices.view()));
    let expected = tabulate(&result, |at| source[&place(at)[..]]);
    assert_eq!(tensorlift::take(&source, Axis(axis), &indices.view()).unwrap(), expected);
    if batch.len() == 1 {
        let picks: Vec<usize> = indices.view().iter().copied().map(position).collect();
        assert_eq!(source.select(Axis(axis), &picks), expected);
    }
}

fn take_along_axis<T: Sample, I: Index>(random: &mut SmallRng) {
    let (extents, axis) = indexable(random);
    let mut result = extents.clone();
    result[axis] = random.random_range(0..12);
    let (source, indices) =
        (Laid::<T>::new(random, &extents, VALUES), Laid::<I>::new(random, &result, extents[axis]));
    let (source, indices) = (source.view(), indices.view());
    let expected =
        tabulate(
            &result,
            |at| source[&[&at[..axis], &[position(indices[at])], &at[axis + 1..]].concat()[..]],
        );
    assert_eq!(tensorlift::take_along_axis(&source, Axis(axis), &indices).unwrap(), expected);
}

fn gather<T: Sample, I: Index>(random: &mut SmallRng) {
    let extents: Vec<usize> = shape(random, 1..=3).iter().map(|extent| extent + 1).collect();
    let (count, batch) = (random.random_range(1..=extents.len()), shape(random, 0..=2));
    let limit = *extents[..count].iter().min().unwrap();
    let source = Laid::<T>::new(random, &extents, VALUES);
    let points = Laid::<I>::new(random, &[&batch[..], &[count]].concat(), limit);
    let (source, points) = (source.view(), points.view());
    let expected = tabulate(&[&batch[..], &extents[count..]].concat(), |at| {
        let (point, rest) = at.split_at(batch.len());
        let leading = (0..count).map(|column| position(points[&[point, &[column]].concat()[..]]));
        source[&leading.chain(rest.iter().copied()).collect::<Vec<_>>()[..]]
    });
    assert_eq!(tensorlift::gather(&source, &points).unwrap(), expected);
}

type Scatter<T, I> = fn(
    &mut ndarray::ArrayRefD<T>,
    Axis,
    &ndarray::ArrayRefD<I>,
    &ndarray::ArrayRefD<T>,
) -> tensorlift::Result<()>;

fn update<T: Sample, I: Index>(random: &mut SmallRng, scatter: Scatter<T, I>, combine: fn(T, T) -> T) {
    let ((extents, axis), batch) = (indexable(random), shape(random, 0..=2));
    let (mut dest, indices) =
        (Laid::<T>::writable(random, &extents, VALUES), Laid::<I>::new(random, &batch, extents[axis]));
    let (needed, place) = taken(&extents, axis, indices.view());
    let (updates, mut expected) = (Laid::<T>::new(random, &needed, VALUES), dest.clone());
    let mut window = expected.view_mut();
    for (at, &new) in updates.view().indexed_iter() {
        let old = &mut window[&place(at.slice())[..]];
        *old = combine(*old, new);
    }
    scatter(&mut dest.view_mut(), Axis(axis), &indices.view(), &updates.view()).unwrap();
    assert_eq!(dest.storage, expected.storage);
}

fn scatter<T: Sample, I: Index>(random: &mut SmallRng) {
    update::<T, I>(random, tensorlift::scatter, |_, new| new);
}

fn scatter_add<T: Sample + Number + std::ops::Add<Output = T>, I: Index>(random: &mut SmallRng) {
    update::<T, I>(random, tensorlift::scatter_add, T::add);
}

fn part_count(random: &mut SmallRng) -> usize {
    [1, 2, 2, 3, 4, 11][random.random_range(0..6)]
}

fn concat<T: Sample>(random: &mut SmallRng) {
    let ((mut extents, axis), mut parts) = (indexable(random), Vec::new());
    for _ in 0..part_count(random) {
        extents[axis] = random.random_range(0..11);
        parts.push(Laid::<T>::new(random, &extents, VALUES));
    }
    let views: Vec<_> = parts.iter().map(Laid::view).collect();
    assert_eq!(
        tensorlift::concat(Axis(axis), &views).unwrap(),
        ndarray::concatenate(Axis(axis), &views).unwrap()
    );
}

fn stack<T: Sample>(random: &mut SmallRng) {
    let extents = shape(random, 0..=2);
    let axis = Axis(random.random_range(0..=extents.len()));
    let parts: Vec<_> = (0..part_count(random)).map(|_| Laid::<T>::new(random, &extents, VALUES)).collect();
    let views: Vec<_> = parts.iter().map(Laid::view).collect();
    assert_eq!(tensorlift::stack(axis, &views).unwrap(), ndarray::stack(axis, &views).unwrap());
}

fn pad<T: Sample>(random: &mut SmallRng) {
    let extents = shape(random, 0..=3);
    let (source, value) = (Laid::<T>::new(random, &extents, VALUES), T::from_number(251));
    let mut width = || [0, 0, 1, 5][random.random_range(0..4)];
    let widths: Vec<(usize, usize)> = extents.iter().map(|_| (width(), width())).collect();
    let padded: Vec<usize> =
        extents.iter().zip(&widths).map(|(extent, (low, high))| low + extent + high).collect();
    let mut expected = ArrayD::from_elem(padded, value);
    let inner = |Axis(axis)| Slice::from(widths[axis].0..widths[axis].0 + extents[axis]);
    expected.slice_each_axis_mut(|description| inner(description.axis)).assign(&source.view());
    assert_eq!(tensorlift::pad(&source.view(), &widths, value).unwrap(), expected);
}

fn permute<T: Sample>(random: &mut SmallRng) {
    let extents = shape(random, 0..=4);
    let (source, axes) = (Laid::<T>::new(random, &extents, VALUES), permutation(random, extents.len()));
    let permuted = tensorlift::permute(&source.view(), axes.clone()).unwrap();
    assert!(permuted.is_standard_layout());
    assert_eq!(permuted.into_array(), source.view().permuted_axes(axes));
}

macro_rules! properties {
    ($($test:ident: $property:ident $(<$($ty:ty),*>)*;)*) => {$(
        #[test]
        fn $test() {
            let typed: &[fn(&mut SmallRng)] = &[$($property::<$($ty),*>),*];
            let count = std::env::var("CASES").map_or(30, |count| count.parse().unwrap());
            cases(count, |random| typed[random.random_range(0..typed.len())](random));
        }
    )*};
}

properties! {
    take_matches_indexing: take <f32, usize> <u8, i32> <f16, u8> <f64, i64> <bool, i16>;
    take_along_axis_matches_indexing: take_along_axis <f32, u32> <i16, i8> <usize, u64>;
    gather_matches_indexing: gather <f32, i64> <bf16, u16> <i8, isize>;
    scatter_matches_assignment: scatter <f32, usize> <bool, u8> <u16, i32>;
    scatter_add_matches_addition: scatter_add <f32, u32> <i64, usize> <f16, i8>;
    concat_matches_ndarray: concat <f32> <u8> <bf16> <i64> <bool>;
    stack_matches_ndarray: stack <f32> <i8> <f64>;
    pad_matches_assignment: pad <f32> <u8> <f16> <bool>;
    permute_matches_ndarray: permute <f32> <u8> <i16> <f64>;
}

#[test]
fn unsigned_indices_are_not_sign_extended() {
    let table = ndarray::Array1::from_iter(0..200);
    assert_eq!(tensorlift::take(&table, Axis(0), &array![128_u8, 199]).unwrap(), array![128, 199]);
    let error = tensorlift::take(&table, Axis(0), &array![-128_i8]).unwrap_err();
    assert_eq!(error.message(), "index -128 is out of range for dimension 0 of extent 200");
}

#[test]
fn each_coordinate_is_checked_on_its_own_axis() {
    let grid = array![[1, 2, 3], [4, 5, 6]];
    let error = tensorlift::gather(&grid, &array![[0, 5]]).unwrap_err();
    assert_eq!(error.message(), "index 5 is out of range for dimension 1 of extent 3");
    assert!(tensorlift::take(&ndarray::Array2::<f32>::zeros((0, 4)), Axis(0), &array![0, 1]).is_err());
}

#[test]
fn extents_and_results_past_the_limits_are_errors() {
    let one = array![1.0_f32];
    let repeated = |extent: usize| one.broadcast(extent).unwrap();
    assert!(tensorlift::permute(&repeated(1 << 41), [0]).unwrap_err().message().contains("limit"));
    assert!(tensorlift::concat(Axis(0), &[repeated(1 << 62); 5]).is_err());
    assert!(tensorlift::pad(&one, &[(1 << 40, 1 << 40)], 0.0).is_err());
    assert!(tensorlift::pad(&one, &[(usize::MAX, 2)], 0.0).is_err());
}
