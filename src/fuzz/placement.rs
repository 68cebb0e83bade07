//! Lays arrays out in guarded memory with random strides, and lends them as ndarray views.

use half::{bf16, f16};
use ndarray::{ArrayViewD, ArrayViewMutD, Dimension, IxDyn, ShapeBuilder, StrideShape};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};
use tensorlift::{Arguments, Inputs, Outputs};
use tensorlift_interpreter::Array;
use tensorlift_ir::{Bytes, Elem};
use tensorlift_runtime::Buffer;

/// Fills the gaps between elements. It is a valid `bool` too.
const GAP: u8 = 1;

pub struct Placed {
    elem: Elem,
    shape: Vec<usize>,
    pub strides: Vec<isize>,
    /// From the lowest element to the highest, with nothing to spare.
    buffer: Buffer,
}

/// Strides that keep the elements of `shape` apart: permuted, spaced, reversed, or none of these.
pub fn random_strides(shape: &[usize], rng: &mut SmallRng) -> Vec<isize> {
    let mut order: Vec<usize> = (0..shape.len()).rev().collect();
    let is_odd = rng.random_bool(0.6) && !shape.contains(&0);
    if is_odd && rng.random_bool(0.4) {
        order.shuffle(rng);
    }
    let (mut strides, mut step) = (vec![0; shape.len()], isize::from(!shape.contains(&0)));
    for axis in order {
        let factor =
            if is_odd { *[1, 1, 1, 1, 2, -1, -3].choose(rng).expect("the list is not empty") } else { 1 };
        strides[axis] = step * factor;
        step = strides[axis].abs() * shape[axis] as isize + isize::from(is_odd && rng.random_bool(0.3));
    }
    strides
}

impl Placed {
    pub fn new(array: &Array, strides: Vec<isize>) -> Self {
        let reach = array
            .shape
            .iter()
            .zip(&strides)
            .map(|(extent, stride)| extent.saturating_sub(1) * stride.unsigned_abs());
        let length = if array.bytes.is_empty() { 0 } else { reach.sum::<usize>() + 1 };
        let buffer = Buffer::zeroed(length, array.elem.bytes()).expect("the array is small");
        let mut placed = Self { elem: array.elem, shape: array.shape.clone(), strides, buffer };
        placed.buffer.bytes_mut().fill(GAP);
        for (start, element) in placed.starts().into_iter().zip(array.bytes.chunks(array.elem.bytes())) {
            placed.buffer.bytes_mut()[start..][..element.len()].copy_from_slice(element);
        }
        placed
    }

    pub fn row_major(array: &Array) -> Self {
        let stride =
            |axis: usize| array.shape[axis + 1..].iter().product::<usize>() * array.bytes.len().min(1);
        Self::new(array, (0..array.shape.len()).map(|axis| stride(axis) as isize).collect())
    }

    /// Like `new`, but with stride 0 along each axis on which the array does not vary.
    pub fn broadcast(array: &Array, mut strides: Vec<isize>) -> Self {
        for axis in (0..strides.len()).filter(|_| !array.bytes.is_empty()) {
            let row = array.shape[axis + 1..].iter().product::<usize>() * array.elem.bytes();
            let mut blocks = array.bytes.chunks(row * array.shape[axis]);
            if blocks.all(|rows| rows.chunks(row).all(|other| *other == rows[..row])) {
                strides[axis] = 0;
            }
        }
        Self::new(array, strides)
    }

    /// The first byte of each element, in row-major order.
    fn starts(&self) -> Vec<usize> {
        let start = |index: IxDyn| {
            let axes = index.slice().iter().zip(&self.shape).zip(&self.strides);
            let steps = axes.map(|((&at, extent), &stride)| if stride < 0 { extent - 1 - at } else { at } * stride.unsigned_abs());
            steps.sum::<usize>() * self.elem.bytes()
        };
        ndarray::indices(&self.shape[..]).into_iter().map(start).collect()
    }

    /// The elements, or `None` if something wrote between them.
    pub fn contents(&self) -> Option<Array> {
        let (size, starts) = (self.elem.bytes(), self.starts());
        let bytes = Bytes::build(starts.len() * size, |bytes| {
            for (element, &start) in bytes.chunks_mut(size).zip(&starts) {
                element.copy_from_slice(&self.buffer.bytes()[start..][..size]);
            }
        });
        let array = Array { elem: self.elem, shape: self.shape.clone(), bytes };
        (Self::new(&array, self.strides.clone()).buffer.bytes() == self.buffer.bytes()).then_some(array)
    }

    fn layout(&self) -> StrideShape<IxDyn> {
        IxDyn(&self.shape)
            .strides(IxDyn(&self.strides.iter().map(|&stride| stride as usize).collect::<Vec<_>>()))
    }
}

/// The API takes tuples of lists of typed views. One list in each of these tuples holds a view.
macro_rules! views {
    ($($elems:pat => $ty:ty),*) => {
        impl Placed {
            pub fn view(&self) -> impl Inputs + Arguments {
                ($({
                    let elements = matches!(self.elem, $elems).then(|| bytemuck::checked::cast_slice(self.buffer.bytes()));
                    let view = elements.map(|elements| ArrayViewD::<$ty>::from_shape(self.layout(), elements));
                    Vec::from_iter(view.map(|view| view.expect("the strides fit the buffer")))
                },)*)
            }

            pub fn view_mut(&mut self) -> impl Outputs {
                let (elem, layout, mut bytes) = (self.elem, self.layout(), Some(self.buffer.bytes_mut()));
                ($({
                    let elements = bytes.take_if(|_| matches!(elem, $elems)).map(bytemuck::checked::cast_slice_mut);
                    let view = elements.map(|elements| ArrayViewMutD::<$ty>::from_shape(layout.clone(), elements));
                    Vec::from_iter(view.map(|view| view.expect("the strides keep the elements apart")))
                },)*)
            }
        }
    };
}
views!(
    Elem::I1 => bool, Elem::I8 => i8, Elem::I16 => i16, Elem::I32 => i32, Elem::I64 | Elem::Index => i64,
    Elem::F16 => f16, Elem::BF16 => bf16, Elem::F32 => f32, Elem::F64 => f64
);
