//! Arrays whose element type is known only at run time.

use std::fmt;

use ndarray::ArrayViewD;
use tensorlift_codegen::Buffer;
use tensorlift_ir::limits::MAX_RANK;
use tensorlift_ir::{Bytes, Scalar};
use tensorlift_runtime::AllocationError;

use crate::call::{Shape, Strides, row_major_strides};
use crate::{DType, Element, Error, Result};

/// An immutable row-major array whose element type is a run-time value. Cloning it is cheap.
///
/// It suits code that handles any program, such as a harness. It can feed a scalar, vector, tensor or
/// memref parameter.
///
/// ```
/// use ndarray::array;
/// use tensorlift::{DType, Tensor};
///
/// let tensor = Tensor::from_array(&array![[1_u8, 2], [3, 4]].t())?;
/// assert_eq!((tensor.dtype(), tensor.shape(), tensor.as_bytes()), (DType::U8, &[2, 2][..], &[1, 3, 2, 4][..]));
/// assert_eq!(tensor.view::<u8>()?[[0, 1]], 3);
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[derive(Clone)]
pub struct Tensor {
    dtype: DType,
    shape: Shape,
    strides: Strides,
    pub(crate) bytes: Bytes,
}

/// The number of elements. As in ndarray, even an empty array's other extents must have a product.
#[inline(always)]
pub(crate) fn element_count(shape: &[usize]) -> Result<usize> {
    let product = shape
        .iter()
        .try_fold(1_isize, |product, &extent| product.checked_mul(extent.max(1).try_into().ok()?));
    match product {
        Some(_) if shape.len() <= MAX_RANK => Ok(shape.iter().product()),
        _ => Err(impossible(shape)),
    }
}

#[cold]
fn impossible(shape: &[usize]) -> Error {
    Error::new(match shape.len() {
        rank if rank > MAX_RANK => format!("an array has at most {MAX_RANK} axes, but this has {rank}"),
        _ => format!("the size of shape {shape:?} overflows"),
    })
}

#[inline(always)]
pub(crate) fn allocate(
    dtype: DType,
    shape: &[usize],
    new: impl FnOnce(usize, usize) -> Result<Buffer, AllocationError>,
) -> Result<Buffer> {
    #[cold]
    fn no_room(error: AllocationError, dtype: DType, shape: &[usize]) -> Error {
        Error::new(format!("{error} for {dtype}{shape:?}"))
    }
    new(element_count(shape)?, dtype.size()).map_err(|error| no_room(error, dtype, shape))
}

impl Tensor {
    /// Copies an array.
    pub fn from_array<T: Element, D: ndarray::Dimension>(array: &ndarray::ArrayRef<T, D>) -> Result<Self> {
        Ok(crate::call::to_tensors(&array)?.remove(0))
    }

    /// Allocates zeros, on huge pages if they are many, and lets `fill` write the elements' bytes.
    pub fn from_bytes<E: From<Error>>(
        dtype: DType,
        shape: &[usize],
        fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut buffer = allocate(dtype, shape, Buffer::zeroed)?;
        fill(buffer.bytes_mut())?;
        if dtype == DType::Bool {
            buffer.bytes_mut().iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        Ok(Self::from_buffer(dtype, shape.into(), buffer)?)
    }

    pub(crate) fn from_fn(
        dtype: DType,
        shape: &[usize],
        element: &mut dyn FnMut(usize) -> Scalar,
    ) -> Result<Self> {
        Self::from_bytes(dtype, shape, |bytes| {
            for (position, slot) in bytes.chunks_exact_mut(dtype.size()).enumerate() {
                slot.copy_from_slice(&element(position).bits().to_le_bytes()[..dtype.size()]);
            }
            Ok(())
        })
    }

    pub(crate) fn from_buffer(dtype: DType, shape: Shape, buffer: Buffer) -> Result<Self> {
        Self::from_shared(dtype, shape, Bytes::from_owner(buffer))
    }

    pub(crate) fn from_shared(dtype: DType, shape: Shape, bytes: Bytes) -> Result<Self> {
        // Calls trust the shape, so it is checked against the memory here.
        assert_eq!(element_count(&shape)? * dtype.size(), bytes.len());
        Ok(Self { dtype, strides: row_major_strides(&shape), shape, bytes })
    }

    /// The element type. The signless integers of an MLIR program come out as signed, and `index` as `i64`.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The extents; none for a scalar.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements in row-major order, with one byte for each `bool`.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The elements as an ndarray view. Integers may be viewed as any integer type of their width.
    pub fn view<T: Element>(&self) -> Result<ArrayViewD<'_, T>> {
        let elements =
            if self.bytes.is_empty() { Ok(&[][..]) } else { bytemuck::checked::try_cast_slice(&self.bytes) };
        let elements = elements.ok().filter(|_| self.dtype.has_bits_of(T::DTYPE));
        let view = elements.and_then(|elements| ArrayViewD::from_shape(self.shape(), elements).ok());
        view.ok_or_else(|| Error::new(format!("the tensor holds {}, not {}", self.dtype, T::DTYPE)))
    }

    pub(crate) fn strides(&self) -> &[isize] {
        &self.strides
    }

    pub(crate) fn element_count(&self) -> usize {
        self.bytes.len() / self.dtype.size()
    }

    pub(crate) fn scalar(&self, position: usize) -> Scalar {
        let (size, mut word) = (self.dtype.size(), [0; 8]);
        word[..size].copy_from_slice(&self.bytes[position * size..][..size]);
        Scalar::from_bits(self.dtype.elem(), u64::from_le_bytes(word))
    }
}

/// Nested lists. Only the corners of a large tensor are shown, unless the format is `{:#}`.
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.bytes.is_empty() { f.write_str("[]") } else { self.write_list(f, 0, 0) }
    }
}

impl Tensor {
    fn write_list(&self, f: &mut fmt::Formatter<'_>, axis: usize, start: usize) -> fmt::Result {
        const SHOWN_WHOLE: usize = 1000;
        const EDGE: usize = 3;
        let Some(&extent) = self.shape.get(axis) else {
            return f.write_str(&self.dtype.show(self.scalar(start)));
        };
        let separator =
            if axis + 1 == self.shape.len() { ", ".into() } else { format!(",\n{:1$}", "", axis + 1) };
        let shortened = !f.alternate() && self.element_count() > SHOWN_WHOLE && extent > 2 * EDGE;
        let hidden = if shortened { EDGE..extent - EDGE } else { extent..extent };
        f.write_str("[")?;
        for index in (0..hidden.start).chain(hidden.end..extent) {
            match index {
                0 => {}
                _ if index == hidden.end => write!(f, "{separator}...{separator}")?,
                _ => f.write_str(&separator)?,
            }
            self.write_list(f, axis + 1, start + index * self.strides[axis] as usize)?;
        }
        f.write_str("]")
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?} ", self.dtype, self.shape())?;
        fmt::Display::fmt(self, f)
    }
}
