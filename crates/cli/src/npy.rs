//! NumPy's `.npy` files.

use std::error::Error;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::Path;

use ndarray::{ArrayViewD, ArrayViewMutD};
use npyz::{Endianness, NpyHeader, Order, WriterBuilder};
use tensorlift::{DType, Tensor};

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's type codes, less the byte order.
const CODES: [(&str, DType); 12] = [
    ("b1", DType::Bool),
    ("i1", DType::I8),
    ("i2", DType::I16),
    ("i4", DType::I32),
    ("i8", DType::I64),
    ("u1", DType::U8),
    ("u2", DType::U16),
    ("u4", DType::U32),
    ("u8", DType::U64),
    ("f2", DType::F16),
    ("f4", DType::F32),
    ("f8", DType::F64),
];

/// NumPy has no bfloat16, and saves that of `ml_dtypes` as two opaque bytes.
const BF16_CODE: &str = "V2";

pub fn read(path: &Path) -> Result<Tensor, Box<dyn Error>> {
    let mut file = File::open(path)?;
    let header = read_header(&mut file)?;
    let (dtype, big_endian) = element_type(&header.dtype())?;
    let shape = header.shape().iter().map(|&extent| extent.try_into()).collect::<Result<Vec<usize>, _>>()?;
    let metadata = file.metadata()?;
    if metadata.is_file() {
        let present = metadata.len().saturating_sub(file.stream_position()?);
        let needed = header.len().saturating_mul(dtype.size() as u64);
        if present < needed {
            return Err(
                format!("cut off: {dtype}{shape:?} takes {needed} bytes, but {present} follow").into()
            );
        }
    }
    let mut read_stored = |bytes: &mut [u8]| -> Result<(), Box<dyn Error>> {
        file.read_exact(bytes)?;
        if big_endian {
            bytes.chunks_exact_mut(dtype.size()).for_each(<[u8]>::reverse);
        }
        Ok(())
    };
    if header.order() == Order::C {
        return Tensor::from_bytes(dtype, &shape, read_stored);
    }
    let stored = Tensor::from_bytes(dtype, &shape, &mut read_stored)?;
    let reorder = match dtype.size() {
        1 => to_row_major::<1>,
        2 => to_row_major::<2>,
        4 => to_row_major::<4>,
        _ => to_row_major::<8>,
    };
    Tensor::from_bytes(dtype, &shape, |bytes| reorder(stored.as_bytes(), &shape, bytes))
}

fn read_header(file: &mut File) -> Result<NpyHeader, Box<dyn Error>> {
    let mut start = Vec::new();
    file.take(MAGIC.len() as u64).read_to_end(&mut start)?;
    if start.starts_with(b"PK") {
        return Err("this is a .npz archive; save each array with numpy.save".into());
    } else if start != MAGIC {
        return Err("this is not a .npy file".into());
    }
    NpyHeader::from_reader(MAGIC.chain(file)).map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => "cut off in its header".into(),
        _ => format!("bad .npy header: {error}").into(),
    })
}

/// The element type, and whether it is big-endian.
fn element_type(stored: &npyz::DType) -> Result<(DType, bool), String> {
    let unsupported =
        || format!("holds {}, but only bool, integers and floats are supported", stored.descr());
    let npyz::DType::Plain(plain) = stored else { return Err(unsupported()) };
    let code = format!("{}{}", plain.type_char(), plain.size_field());
    let found = CODES.iter().chain(&[(BF16_CODE, DType::BF16)]).find(|(known, _)| *known == code);
    Ok((found.ok_or_else(unsupported)?.1, plain.endianness() == Endianness::Big))
}

fn to_row_major<const SIZE: usize>(
    column_major: &[u8],
    shape: &[usize],
    row_major: &mut [u8],
) -> Result<(), Box<dyn Error>> {
    let reversed: Vec<usize> = shape.iter().rev().copied().collect();
    let source = ArrayViewD::from_shape(reversed, column_major.as_chunks::<SIZE>().0)?;
    ArrayViewMutD::from_shape(shape, row_major.as_chunks_mut::<SIZE>().0)?.assign(&source.t());
    Ok(())
}

pub fn write(mut file: impl Write, tensor: &Tensor) -> io::Result<()> {
    let dtype = tensor.dtype();
    let code = CODES.iter().find(|(_, known)| *known == dtype).map_or(BF16_CODE, |(code, _)| code);
    let order = if dtype.size() == 1 || dtype == DType::BF16 { '|' } else { '<' };
    let stored = npyz::DType::Plain(format!("{order}{code}").parse().map_err(io::Error::other)?);
    let shape: Vec<u64> = tensor.shape().iter().map(|&extent| extent as u64).collect();
    npyz::WriteOptions::new_header_only()
        .dtype(stored)
        .shape(&shape)
        .writer(&mut file)
        .write_header_only()?;
    file.write_all(tensor.as_bytes())
}
