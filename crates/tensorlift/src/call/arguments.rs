//! The Rust values that a call takes.

use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Dimension};

use super::View;
use crate::{Element, Error, PooledArray, Result, Tensor};

/// The inputs of a call: an array, a view, a [`Tensor`] or a scalar, or a tuple or list of them.
///
/// Arrays may have any strides, and are not copied.
///
/// ```
/// use ndarray::{Array1, array, s};
/// use tensorlift::{ANY, Graph};
///
/// let graph = Graph::new();
/// let kernel = graph.compile(graph.input::<f32>(&[ANY]) * graph.input::<f32>(&[]))?;
/// let values = array![1.0_f32, 2.0, 3.0];
/// let scaled: Array1<f32> = kernel.call((values.slice(s![..;-2]), 10.0_f32))?;
/// assert_eq!(scaled, array![30.0, 10.0]);
/// # Ok::<(), tensorlift::Error>(())
/// ```
pub trait Inputs {
    #[doc(hidden)]
    fn visit<V: Visitor>(&self, visitor: &mut V) -> Result<(), V::Error>;
}

/// The arguments of [`Kernel::call_in_place`](crate::Kernel::call_in_place): [`Inputs`] and [`Outputs`]
/// in one tuple.
pub trait Arguments {
    #[doc(hidden)]
    fn lend<V: Visitor>(&mut self, visitor: &mut V) -> Result<(), V::Error>;
}

/// Where [`Kernel::call_into`](crate::Kernel::call_into) writes: a `&mut` array or a mutable view, or a
/// tuple or `Vec` of them. They may have any strides.
pub trait Outputs: Arguments {}

/// Other crates cannot name this, and so cannot implement the traits above.
pub trait Visitor {
    type Error;

    fn array(&mut self, view: View<'_>) -> Result<(), Self::Error>;
}

/// A visitor within this crate. No closure of a user's may stand in for one.
pub(crate) struct Each<F>(pub F);

impl<F: FnMut(View<'_>) -> Result<()>> Visitor for Each<F> {
    type Error = Error;

    #[inline(always)]
    fn array(&mut self, view: View<'_>) -> Result<()> {
        self.0(view)
    }
}

pub(crate) fn to_tensors(inputs: &impl Inputs) -> Result<Vec<Tensor>> {
    let mut tensors = Vec::new();
    inputs.visit(&mut Each(|view: View<'_>| view.to_tensor().map(|tensor| tensors.push(tensor))))?;
    Ok(tensors)
}

#[inline(always)]
fn view_of<T: Element, D: Dimension>(array: &ArrayRef<T, D>) -> View<'_> {
    let (first, shape, strides) = (array.as_ptr().cast_mut().cast(), array.shape(), array.strides());
    View { first, lent: false, dtype: T::DTYPE, shape, strides, tensor: None }
}

impl<T: Element, D: Dimension> Inputs for ArrayRef<T, D> {
    #[inline(always)]
    fn visit<V: Visitor>(&self, visitor: &mut V) -> Result<(), V::Error> {
        visitor.array(view_of(self))
    }
}

impl<T: Element, S: Data<Elem = T>, D: Dimension> Inputs for ArrayBase<S, D> {
    #[inline(always)]
    fn visit<V: Visitor>(&self, visitor: &mut V) -> Result<(), V::Error> {
        visitor.array(view_of(self))
    }
}

impl<T: Element, D: Dimension> Inputs for PooledArray<T, D> {
    #[inline(always)]
    fn visit<V: Visitor>(&self, visitor: &mut V) -> Result<(), V::Error> {
        visitor.array(view_of(self))
    }
}

impl Inputs for Tensor {
    #[inline]
    fn visit<V: Visitor>(&self, visitor: &mut V) -> Result<(), V::Error> {
        let (first, dtype, shape) = (self.as_bytes().as_ptr().cast_mut(), self.dtype(), self.shape());
        visitor.array(View { first, lent: false, dtype, shape, strides: self.strides(), tensor: Some(self) })
    }
}

impl<I: Inputs + ?Sized> Inputs for &I {
    #[inline(always)]
    fn visit<V: Visitor>(&self, visitor: &mut V) -> Result<(), V::Error> {
        (**self).visit(visitor)
    }
}

impl<I: Inputs> Inputs for [I] {
    #[inline(always)]
    fn visit<V: Visitor>(&self, visitor: &mut V) -> Result<(), V::Error> {
        for input in self {
            input.visit(visitor)?;
        }
        Ok(())
    }
}

impl<I: Inputs, const N: usize> Inputs for [I; N] {
    #[inline(always)]
    fn visit<V: Visitor>(&self, visitor: &mut V) -> Result<(), V::Error> {
        self[..].visit(visitor)
    }
}

impl<I: Inputs> Inputs for Vec<I> {
    #[inline(always)]
    fn visit<V: Visitor>(&self, visitor: &mut V) -> Result<(), V::Error> {
        self[..].visit(visitor)
    }
}

macro_rules! scalars {
    ($($ty:ty),*) => {$(
        impl Inputs for $ty {
            #[inline(always)]
            fn visit<V: Visitor>(&self, visitor: &mut V) -> Result<(), V::Error> {
                visitor.array(view_of(&ndarray::aview0(self)))
            }
        }

        impl Arguments for $ty {
            #[inline(always)]
            fn lend<V: Visitor>(&mut self, visitor: &mut V) -> Result<(), V::Error> {
                (*self).visit(visitor)
            }
        }
    )*};
}
scalars!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, half::f16, half::bf16, f32, f64);

impl<I: Inputs + ?Sized> Arguments for &I {
    #[inline(always)]
    fn lend<V: Visitor>(&mut self, visitor: &mut V) -> Result<(), V::Error> {
        self.visit(visitor)
    }
}

impl<T: Element, D: Dimension> Arguments for ArrayView<'_, T, D> {
    #[inline(always)]
    fn lend<V: Visitor>(&mut self, visitor: &mut V) -> Result<(), V::Error> {
        visitor.array(view_of(self))
    }
}

macro_rules! mutable_arrays {
    ($([$($generics:tt)*] $ty:ty, $this:ident => $array:expr;)*) => {$(
        impl<T: Element, D: Dimension, $($generics)*> Arguments for $ty {
            #[inline(always)]
            fn lend<V: Visitor>(&mut self, visitor: &mut V) -> Result<(), V::Error> {
                let $this = self;
                let array: &mut ArrayRef<T, D> = $array;
                let first = array.as_mut_ptr().cast();
                visitor.array(View { first, lent: true, ..view_of(array) })
            }
        }

        impl<T: Element, D: Dimension, $($generics)*> Outputs for $ty {}
    )*};
}
mutable_arrays! {
    [] &mut ArrayRef<T, D>, array => array;
    [S: DataMut<Elem = T>] &mut ArrayBase<S, D>, array => array;
    [] ArrayViewMut<'_, T, D>, view => view;
    [] &mut PooledArray<T, D>, array => &mut array.view_mut();
}

impl<A: Arguments> Arguments for Vec<A> {
    fn lend<V: Visitor>(&mut self, visitor: &mut V) -> Result<(), V::Error> {
        self.iter_mut().try_for_each(|argument| argument.lend(visitor))
    }
}

impl<O: Outputs> Outputs for Vec<O> {}

macro_rules! tuple {
    ($($item:ident $field:tt)*) => {
        impl<$($item: Inputs),*> Inputs for ($($item,)*) {
            #[inline(always)]
            fn visit<V: Visitor>(&self, _visitor: &mut V) -> Result<(), V::Error> {
                $(self.$field.visit(_visitor)?;)*
                Ok(())
            }
        }

        impl<$($item: Arguments),*> Arguments for ($($item,)*) {
            #[inline(always)]
            fn lend<V: Visitor>(&mut self, _visitor: &mut V) -> Result<(), V::Error> {
                $(self.$field.lend(_visitor)?;)*
                Ok(())
            }
        }

        impl<$($item: Outputs),*> Outputs for ($($item,)*) {}
    };
}
crate::for_each_tuple!(tuple);
