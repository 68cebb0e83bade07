//! Random arrays that lie in memory in every way that ndarray allows.

use ndarray::{ArrayD, ArrayViewD, ArrayViewMutD, Dimension, Slice};
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use tensorlift::half::{bf16, f16};

pub trait Sample: tensorlift::Element {
    fn from_number(number: usize) -> Self;
}

macro_rules! samples {
    ($($ty:ty)*; $($other:ty: $convert:expr),*) => {
        $(impl Sample for $ty {
            fn from_number(number: usize) -> Self {
                number as $ty
            }
        })*
        $(impl Sample for $other {
            fn from_number(number: usize) -> Self {
                $convert(number)
            }
        })*
    };
}
samples! {
    i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64;
    bool: |number| number % 2 == 1,
    f16: |number| f16::from_f32(number as f32),
    bf16: |number| bf16::from_f32(number as f32)
}

/// Runs `case` with seeded generators, and names the seed if it panics.
pub fn cases(count: u64, case: impl Fn(&mut SmallRng)) {
    struct Seed(u64);

    impl Drop for Seed {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("with seed {}", self.0);
            }
        }
    }
    for seed in (0..count).map(Seed) {
        case(&mut SmallRng::seed_from_u64(seed.0));
    }
}

pub fn shape(random: &mut SmallRng, ranks: std::ops::RangeInclusive<usize>) -> Vec<usize> {
    let extents = [0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 7, 9, 17, 19];
    (0..random.random_range(ranks)).map(|_| extents[random.random_range(0..extents.len())]).collect()
}

pub fn permutation(random: &mut SmallRng, rank: usize) -> Vec<usize> {
    let mut axes: Vec<usize> = (0..rank).collect();
    axes.shuffle(random);
    axes
}

/// A cropped, stepped, reversed, permuted or broadcast window on a larger array.
#[derive(Clone)]
pub struct Laid<T> {
    pub storage: ArrayD<T>,
    window: Vec<Slice>,
    shape: Vec<usize>,
}

impl<T: Sample> Laid<T> {
    /// Its elements stand for numbers below `limit`.
    pub fn new(random: &mut SmallRng, shape: &[usize], limit: usize) -> Self {
        let repeated = random.random_ratio(1, 5).then(|| random.random_range(0..shape.len().max(1)));
        let own: Vec<usize> =
            (0..shape.len()).map(|axis| if repeated == Some(axis) { 1 } else { shape[axis] }).collect();
        Self { shape: shape.to_vec(), ..Self::writable(random, &own, limit) }
    }

    pub fn writable(random: &mut SmallRng, shape: &[usize], limit: usize) -> Self {
        let is_plain = random.random_ratio(1, 3);
        let mut window = |extent: usize| {
            let (margin, step) = match random.random_range(0..6) {
                _ if is_plain => (0, 1),
                choice => [(0, 1), (0, 1), (1, 1), (0, -1), (1, 2), (2, -3_isize)][choice],
            };
            let span = extent * step.unsigned_abs();
            (span + 2 * margin, Slice::from(margin..margin + span).step_by(step))
        };
        let (extents, window): (Vec<usize>, Vec<Slice>) = shape.iter().map(|&extent| window(extent)).unzip();
        let mut order: Vec<usize> = (0..shape.len()).collect();
        if !is_plain && random.random() {
            order.shuffle(random);
        }
        let stored: Vec<usize> = order.iter().map(|&axis| extents[axis]).collect();
        let mut inverse: Vec<usize> = (0..order.len()).collect();
        inverse.sort_by_key(|&position| order[position]);
        let storage =
            ArrayD::from_shape_simple_fn(stored, || T::from_number(random.random_range(0..limit.max(1))));
        Self { storage: storage.permuted_axes(inverse), window, shape: shape.to_vec() }
    }

    pub fn view(&self) -> ArrayViewD<'_, T> {
        let own = self.storage.slice_each_axis(|axis| self.window[axis.axis.0]);
        let repeated = own.broadcast(&self.shape[..]).unwrap().raw_view();
        // SAFETY: the view is of `storage`, which `self` keeps borrowed.
        unsafe { repeated.deref_into_view() }
    }

    pub fn view_mut(&mut self) -> ArrayViewMutD<'_, T> {
        self.storage.slice_each_axis_mut(|axis| self.window[axis.axis.0])
    }
}

/// An array whose elements are a function of their coordinates.
pub fn tabulate<T>(shape: &[usize], element: impl Fn(&[usize]) -> T) -> ArrayD<T> {
    ArrayD::from_shape_fn(shape, |index| element(index.slice()))
}
