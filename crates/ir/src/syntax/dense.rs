//! Dense constants: lists, splats, hex strings and `dense_resource` blobs.

use std::fmt::{self, Display};
use std::num::NonZero;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Literal, Reader, Symbol};
use crate::{Bytes, Dense, Elem, Result, Scalar, Type, TypeKind};

/// Constants with more elements than this print in hex.
const LARGEST_LIST: usize = 100;

/// Hex strings of at least this many bytes are decoded on several threads.
const PARALLEL_BYTES: usize = 1 << 20;

struct Resource<'t> {
    position: usize,
    hex: &'t str,
    decoded: Option<Bytes>,
}

pub(super) struct Blobs<'t> {
    /// The file's resources and the end of their section, once something has asked for them.
    section: Option<(FxHashMap<Arc<str>, Resource<'t>>, usize)>,
    digits_read: usize,
    progress: &'t mut dyn FnMut(usize),
}

impl<'t> Blobs<'t> {
    pub fn new(progress: &'t mut dyn FnMut(usize)) -> Self {
        Self { section: None, digits_read: 0, progress }
    }
}

fn decode_hex(digits: &[u8], bytes: &mut [u8]) -> bool {
    let decode = |(digits, bytes): (&[u8], &mut [u8])| const_hex::decode_to_slice(digits, bytes).is_ok();
    if bytes.len() < PARALLEL_BYTES {
        return decode((digits, bytes));
    }
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
    let share = bytes.len().div_ceil(threads).max(PARALLEL_BYTES / 2);
    let shares = std::sync::Mutex::new(digits.chunks(2 * share).zip(bytes.chunks_mut(share)));
    let work = || std::iter::from_fn(|| shares.lock().ok()?.next()).all(decode);
    std::thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..digits.len().div_ceil(2 * share)).filter_map(spawn).collect();
        work() & helpers.into_iter().all(|helper| helper.join().unwrap_or(false))
    })
}

/// The constant of type `ty` that `bytes` spell: all its elements, or one for a splat.
fn from_bytes(bytes: Bytes, ty: &Type) -> Result<Dense, String> {
    let (elem, count) = (ty.elem(), ty.element_count().unwrap_or(0) as usize);
    if elem == Elem::I1 && (bytes.len() == count || bytes.len() == count.div_ceil(8)) {
        let packed = bytes.len() != count;
        let bit = |at: usize| if packed { bytes[at / 8] >> (at % 8) & 1 } else { u8::from(bytes[at] != 0) };
        let unpack = |flags: &mut [u8]| flags.iter_mut().enumerate().for_each(|(at, flag)| *flag = bit(at));
        Ok(Dense::Elements(elem, Bytes::build(count, unpack)))
    } else if bytes.len() == count * elem.bytes() {
        Ok(Dense::Elements(elem, bytes))
    } else if bytes.len() == elem.bytes() {
        Ok(Dense::Splat(Dense::Elements(elem, bytes).get(0)))
    } else {
        Err(format!("{ty} needs {} bytes, but the hex data holds {}", count * elem.bytes(), bytes.len()))
    }
}

impl<'t> Reader<'t> {
    /// What follows the keyword `dense`. The type comes last, so the elements are read on a second visit.
    pub(super) fn dense(&mut self) -> Result<Literal> {
        let start = self.position;
        self.expect("<")?;
        if self.peek() == b'"' {
            let (position, hex) = (self.position, self.raw_string()?);
            self.expect(">")?;
            let ty = self.constant_type()?;
            return Ok(Literal::Dense(self.hex_elements(position, hex, &ty)?, ty));
        }
        self.position = start;
        self.skip_bracketed()?;
        let ty = self.constant_type()?;
        Ok(Literal::Dense(self.detour(start, |reader| reader.elements(&ty))?, ty))
    }

    fn constant_type(&mut self) -> Result<Type> {
        self.expect(":")?;
        let (start, ty) = (self.position, self.ty()?);
        if !matches!(ty.kind(), TypeKind::Tensor | TypeKind::Vector) || ty.element_count().is_none() {
            return Err(
                self.error_at(start, format!("a constant is a tensor or vector of static shape, not {ty}"))
            );
        }
        Ok(ty)
    }

    /// The `<...>` of a dense constant of the static type `ty`.
    fn elements(&mut self, ty: &Type) -> Result<Dense> {
        self.expect("<")?;
        let dense = match self.peek() {
            b'"' => {
                let (position, hex) = (self.position, self.raw_string()?);
                self.hex_elements(position, hex, ty)?
            }
            b'>' if ty.element_count() == Some(0) => Dense::from_scalars(ty.elem(), &[]),
            b'[' => {
                let mut scalars = Vec::new();
                self.rows(ty, 0, &mut scalars)?;
                Dense::from_scalars(ty.elem(), &scalars)
            }
            _ => Dense::Splat(self.scalar(ty.elem())?),
        };
        self.expect(">").map(|()| dense)
    }

    fn rows(&mut self, ty: &Type, dimension: usize, scalars: &mut Vec<Scalar>) -> Result<()> {
        let (start, Some(&Some(extent))) = (self.position, ty.shape().get(dimension)) else {
            return self.scalar(ty.elem()).map(|scalar| scalars.push(scalar));
        };
        let count = self.list("[", "]", |reader| reader.rows(ty, dimension + 1, scalars))?.len();
        if count as i64 != extent {
            let message =
                format!("this list has {count} entries, but dimension {dimension} of {ty} has {extent}");
            return Err(self.error_at(start, message));
        }
        Ok(())
    }

    fn hex_elements(&mut self, position: usize, hex: &str, ty: &Type) -> Result<Dense> {
        from_bytes(self.decode(position, hex, 0)?, ty).map_err(|message| self.error_at(position, message))
    }

    /// Decodes the string at `position`, less its first `header` bytes.
    fn decode(&mut self, position: usize, hex: &str, header: usize) -> Result<Bytes> {
        let digits = hex.as_bytes().strip_prefix(b"0x").and_then(|digits| digits.get(2 * header..));
        let (mut valid, digits) =
            (digits.is_some_and(|digits| digits.len() % 2 == 0), digits.unwrap_or_default());
        let bytes = Bytes::build(digits.len() / 2, |bytes| valid = valid && decode_hex(digits, bytes));
        self.blobs.digits_read += digits.len();
        (self.blobs.progress)(self.blobs.digits_read);
        if valid { Ok(bytes) } else { Err(self.error_at(position, "expected `0x` and pairs of hex digits")) }
    }

    /// What follows the keyword `dense_resource`. A resource that the file lacks stays a reference.
    pub(super) fn dense_resource(&mut self) -> Result<Literal> {
        let (start, name) = self.resource_name()?;
        let ty = self.constant_type()?;
        self.resource_elements(start, &name, ty)
    }

    /// A constant whose type is known and not written, as a global's is.
    pub(super) fn dense_of_type(&mut self, ty: Type) -> Result<Literal> {
        if ty.element_count().is_none() {
            return Err(self.error("only a static shape can have an initial value"));
        }
        if self.eat("dense") {
            return Ok(Literal::Dense(self.elements(&ty)?, ty));
        }
        self.expect("dense_resource")?;
        let (start, name) = self.resource_name()?;
        self.resource_elements(start, &name, ty)
    }

    fn resource_name(&mut self) -> Result<(usize, Arc<str>)> {
        self.expect("<")?;
        let name = (self.position, self.name()?);
        self.expect(">").map(|()| name)
    }

    fn resource_elements(&mut self, start: usize, name: &str, ty: Type) -> Result<Literal> {
        let Some(bytes) = self.resource(name)? else {
            let key = Symbol(name).to_string();
            return Ok(Literal::Elided(format!("dense_resource<{}> : {ty}", &key[1..]), ty));
        };
        Ok(Literal::Dense(from_bytes(bytes, &ty).map_err(|message| self.error_at(start, message))?, ty))
    }

    fn resource(&mut self, name: &str) -> Result<Option<Bytes>> {
        let (position, hex) = match self.resource_section()?.0.get(name) {
            None => return Ok(None),
            Some(Resource { decoded: Some(bytes), .. }) => return Ok(Some(bytes.clone())),
            Some(resource) => (resource.position, resource.hex),
        };
        // A blob starts with its alignment, in four bytes.
        let decoded = Some(self.decode(position, hex, 4)?);
        self.resource_section()?.0.insert(name.into(), Resource { position, hex, decoded: decoded.clone() });
        Ok(decoded)
    }

    /// Moves past the `{-# ... #-}` that comes next.
    pub(super) fn skip_resource_section(&mut self) -> Result<()> {
        let end = self.resource_section()?.1;
        if end <= self.position {
            return Err(self.error("a file has only one `{-#` section"));
        }
        self.position = end;
        Ok(())
    }

    fn resource_section(&mut self) -> Result<&mut (FxHashMap<Arc<str>, Resource<'t>>, usize)> {
        let section = match self.blobs.section.take() {
            Some(section) => section,
            None => self.detour(self.start, |reader| {
                let mut resources = FxHashMap::default();
                if reader.seek_resource_section()? {
                    reader.list("{-#", "#-}", |reader| reader.resource_entry(&mut resources))?;
                }
                Ok((resources, reader.position))
            })?,
        };
        Ok(self.blobs.section.insert(section))
    }

    fn seek_resource_section(&mut self) -> Result<bool> {
        while let Some(found) = memchr::memchr3(b'"', b'/', b'{', self.rest()) {
            self.position += found;
            match self.rest() {
                [b'{', b'-', b'#', ..] => return Ok(true),
                [b'"', ..] => drop(self.raw_string()?),
                [b'/', b'/', ..] => self.advance(0),
                _ => self.position += 1,
            }
        }
        Ok(false)
    }

    fn resource_entry(&mut self, resources: &mut FxHashMap<Arc<str>, Resource<'t>>) -> Result<()> {
        let name = self.name()?;
        self.expect(":")?;
        match self.peek() {
            b'{' => drop(self.list("{", "}", |reader| reader.resource_entry(resources))?),
            b'"' => {
                drop(resources.insert(
                    name,
                    Resource { position: self.position, hex: self.raw_string()?, decoded: None },
                ))
            }
            _ => drop(self.word()?),
        }
        Ok(())
    }
}

fn write_rows(f: &mut fmt::Formatter<'_>, dense: &Dense, shape: &[i64], next: &mut usize) -> fmt::Result {
    let [extent, inner @ ..] = shape else {
        *next += 1;
        return dense.get(*next - 1).literal().fmt(f);
    };
    for row in 0..*extent {
        f.write_str(if row == 0 { "[" } else { ", " })?;
        write_rows(f, dense, inner, next)?;
    }
    f.write_str("]")
}

/// `dense<...>`, without the type.
pub(super) fn dense_text<'a>(dense: &'a Dense, ty: &'a Type) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_str("dense<")?;
        match dense {
            Dense::Splat(scalar) => scalar.literal().fmt(f)?,
            Dense::Elements(_, bytes) if bytes.is_empty() => {}
            Dense::Elements(elem, bytes)
                if *elem != Elem::I1 && bytes.len() > LARGEST_LIST * elem.bytes() =>
            {
                f.write_str("\"0x")?;
                bytes.chunks(1 << 15).try_for_each(|chunk| f.write_str(&const_hex::encode_upper(chunk)))?;
                f.write_str("\"")?;
            }
            Dense::Elements(..) => write_rows(f, dense, &ty.static_shape().unwrap_or_default(), &mut 0)?,
        }
        f.write_str(">")
    })
}
