//! The matrix product of one tile, on the calling thread.

use super::table::Float;

/// A strided matrix. The strides count elements, and may be zero or negative.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Matrix {
    pub first: *mut u8,
    pub row_stride: isize,
    pub column_stride: isize,
}

/// `output = left × right`, or `output += left × right`. Every field is made of machine words.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Product {
    pub left: Matrix,
    pub right: Matrix,
    pub output: Matrix,
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    /// Nonzero to add to the output.
    pub accumulate: usize,
}

/// # Safety
/// The three matrices must be valid for their extents. The elements of the output must be distinct from
/// each other and from those of the inputs.
pub type ProductRoutine = unsafe extern "C" fn(&Product);

/// The routine for `f32` or `f64`.
pub fn product(float: Float) -> Option<ProductRoutine> {
    match float {
        Float::F32 => Some(multiply::<f32>),
        Float::F64 => Some(multiply::<f64>),
        Float::F16 | Float::BF16 => None,
    }
}

unsafe extern "C" fn multiply<T: From<f32> + 'static>(product: &Product) {
    let &Product { left, right, output, rows, columns, depth, accumulate } = product;
    // SAFETY: the caller keeps the contract of `ProductRoutine`, which is also the library's.
    unsafe {
        // Given few terms or a vector, the library starts from the first term, and would make -0 of 0 + -0.
        let starts_from_zero = accumulate == 0 && (depth <= 2 || rows.min(columns) <= 1);
        for row in (0..rows as isize).filter(|_| starts_from_zero) {
            for column in 0..columns as isize {
                output
                    .first
                    .cast::<T>()
                    .offset(row * output.row_stride + column * output.column_stride)
                    .write(T::from(0.0));
            }
        }
        gemm::gemm(
            rows,
            columns,
            depth,
            output.first.cast(),
            output.column_stride,
            output.row_stride,
            accumulate != 0 || starts_from_zero,
            left.first.cast(),
            left.column_stride,
            left.row_stride,
            right.first.cast(),
            right.column_stride,
            right.row_stride,
            T::from(1.0),
            T::from(1.0),
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
