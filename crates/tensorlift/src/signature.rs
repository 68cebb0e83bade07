//! What callers need to know about a function.

use std::fmt;
use std::sync::Arc;

use tensorlift_ir::limits::MAX_EXTENT;
use tensorlift_ir::ops::{Intrinsic, MemRefOp};
use tensorlift_ir::{Dim, Func, Module, OpKind, Type};

use crate::call::Pattern;
use crate::harness::Tolerance;
use crate::{DType, Error, Result};

pub(crate) struct Signature {
    pub name: Arc<str>,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
    pub pattern: Pattern,
    pub returns_only_tensors: bool,
    /// Whether the program can reach the gaps between the elements of a view, which are not the caller's
    /// to give.
    pub sees_whole_allocations: bool,
    pub tolerance: Tolerance,
}

/// A parameter or a result.
pub(crate) struct Slot {
    pub ty: Type,
    pub dtype: DType,
    pub word_count: usize,
    /// The shape of a scalar or a vector, whose elements are passed in words.
    pub value_shape: Option<Box<[usize]>>,
    /// Whether this is a memref parameter that is not plainly read-only.
    pub may_be_written: bool,
    /// One bit for each `DType` that fits.
    accepted: u16,
    role: &'static str,
    position: usize,
}

impl Signature {
    /// `declared` holds the Rust types of the parameters and then the results. Without it, integers are
    /// signless.
    pub fn new(module: &Module, func: &Func, declared: Option<&[DType]>) -> Self {
        let mut declared = declared.unwrap_or_default().iter().copied();
        let mut slots = |role, types: &[Type]| -> Vec<Slot> {
            types
                .iter()
                .enumerate()
                .map(|(position, ty)| Slot::new(role, position, ty, declared.next()))
                .collect()
        };
        let (mut parameters, mut results) =
            (slots("input", &func.param_types), slots("result", &func.result_types));
        for slot in results.iter_mut().filter(|slot| func.returns_unsigned(slot.position)) {
            let unsigned =
                DType::ALL.iter().find(|other| other.is_unsigned() && other.has_bits_of(slot.dtype));
            slot.dtype = unsigned.copied().unwrap_or(slot.dtype);
        }
        for (slot, &param) in parameters.iter_mut().zip(func.params()) {
            slot.may_be_written = slot.ty.is_memref() && !tensorlift_transforms::is_only_read(func, param);
        }
        let (mut sees_whole_allocations, mut tolerance) = (false, Tolerance::default());
        for func in module.funcs() {
            for op in func.walk() {
                tolerance = tolerance.max(Tolerance::of(func, op));
                sees_whole_allocations |= matches!(
                    func.kind(op),
                    OpKind::Intrinsic(Intrinsic::Storage)
                        | OpKind::MemRef(
                            MemRefOp::ReinterpretCast(_)
                                | MemRefOp::ExtractStridedMetadata
                                | MemRefOp::Reshape
                        )
                );
            }
        }
        let returns_only_tensors = func.result_types.iter().all(Type::is_tensor);
        Self {
            name: func.name.clone(),
            pattern: Pattern::new(&parameters, &results),
            parameters,
            results,
            returns_only_tensors,
            sees_whole_allocations,
            tolerance,
        }
    }
}

impl Slot {
    fn new(role: &'static str, position: usize, ty: &Type, declared: Option<DType>) -> Self {
        let dtype = declared.unwrap_or_else(|| DType::of_signless(ty.elem()));
        let fits = |other: &&DType| **other == dtype || declared.is_none() && other.has_bits_of(dtype);
        let accepted = DType::ALL.iter().filter(fits).map(|&other| 1 << other as u16).sum();
        let word_count = crate::call::words_of(ty);
        let extents = ty.shape().iter().flatten().map(|&extent| extent as usize);
        let value_shape = (ty.is_scalar() || ty.is_vector()).then(|| extents.collect());
        Self {
            ty: ty.clone(),
            dtype,
            word_count,
            value_shape,
            may_be_written: false,
            accepted,
            role,
            position,
        }
    }

    pub fn is_passed_by_value(&self) -> bool {
        self.value_shape.is_some()
    }

    #[inline(always)]
    pub fn takes(&self, dtype: DType) -> bool {
        self.accepted >> dtype as u16 & 1 == 1
    }

    #[inline(always)]
    pub fn check(&self, dtype: DType, shape: &[usize]) -> Result<()> {
        let wanted = self.ty.shape();
        let agrees = |(&given, wanted): (&usize, &Dim)| {
            wanted.map_or(given <= MAX_EXTENT as usize, |wanted| wanted as usize == given)
        };
        if self.takes(dtype) && wanted.len() == shape.len() && shape.iter().zip(wanted).all(agrees) {
            Ok(())
        } else {
            self.check_unusual(dtype, shape)
        }
    }

    #[cold]
    fn check_unusual(&self, dtype: DType, shape: &[usize]) -> Result<()> {
        if let Some(extent) = shape.iter().find(|&&extent| extent > MAX_EXTENT as usize) {
            Err(Error::new(format!("{self} has an extent of {extent}, but the limit is {MAX_EXTENT}")))
        } else if self.takes(dtype) && !self.ty.is_ranked() {
            Ok(())
        } else {
            Err(self.mismatch(format_args!("got {dtype}{shape:?}")))
        }
    }

    #[cold]
    pub fn mismatch(&self, instead: fmt::Arguments<'_>) -> Error {
        let extents = if self.ty.is_ranked() { show_shape(self.ty.shape()) } else { " of any shape".into() };
        Error::new(format!("{self} is {}{extents} ({}), but {instead}", self.dtype, self.ty))
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.role, self.position)
    }
}

pub(crate) fn show_shape(shape: &[Dim]) -> String {
    let extents: Vec<String> =
        shape.iter().map(|extent| extent.map_or("?".into(), |extent| extent.to_string())).collect();
    format!("[{}]", extents.join(", "))
}

/// Fails unless `given` is the number of `what` that is wanted.
#[inline(always)]
pub(crate) fn check_count(what: &str, wanted: usize, given: usize) -> Result<()> {
    #[cold]
    fn mismatch(what: &str, wanted: usize, given: usize) -> Error {
        let plural = if wanted == 1 { "" } else { "s" };
        Error::new(format!("expected {wanted} {what}{plural}, but got {given}"))
    }
    if wanted == given { Ok(()) } else { Err(mismatch(what, wanted, given)) }
}
