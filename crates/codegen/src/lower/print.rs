//! `vector.print` and the runner utilities, which all go through one function of the host.

use std::ptr;
use std::sync::Arc;

use tensorlift_ir::ops::{External, MemRefText, scalar_text, vector_text};
use tensorlift_ir::{Elem, Op, Scalar, Type, TypeKind};
use tensorlift_runtime::Context;

use super::{Lowering, word_count};

/// What one op writes.
pub struct Printer {
    /// `None` for `vector.print`.
    external: Option<External>,
    operand: Option<Type>,
    suffix: Arc<str>,
}

/// # Safety
///
/// `base` must point to an array of `elem` that has this position.
unsafe fn element(base: *const u8, elem: Elem, position: usize) -> Scalar {
    let mut bits = [0; 8];
    // SAFETY: the caller vouches for the source, and no element is larger than the target.
    unsafe { base.add(position * elem.bytes()).copy_to(bits.as_mut_ptr(), elem.bytes()) };
    Scalar::from_bits(elem, u64::from_le_bytes(bits))
}

impl Printer {
    /// # Safety
    ///
    /// `arguments` must hold the words of a valid operand, and `results` have room for the op's results.
    unsafe extern "C" fn run(&self, context: &mut Context, arguments: *const i64, results: *mut f64) {
        let text = match (self.external, &self.operand) {
            // SAFETY: the clock has one result.
            (Some(External::Clock), _) => return unsafe { results.write(External::clock()) },
            // SAFETY: its operand is an `f64`.
            (Some(External::PrintFlops), _) => return External::print_flops(unsafe { *arguments.cast() }),
            // SAFETY: the caller vouches for the operand.
            (_, Some(ty)) if context.options.print.is_some() => unsafe { self.text(ty, arguments) },
            _ => String::new(),
        };
        if let Some(sink) = &mut context.options.print {
            sink(&(text + &self.suffix));
        }
    }

    /// # Safety
    ///
    /// `words` must hold a valid value of type `ty`.
    unsafe fn text(&self, ty: &Type, words: *const i64) -> String {
        if !ty.is_memref() {
            let elem = if let Some(External::PrintScalar(elem)) = self.external { elem } else { ty.elem() };
            let shape: Vec<usize> = ty.shape().iter().flatten().map(|&extent| extent as usize).collect();
            // SAFETY: the words hold that many elements.
            let read = |position| unsafe { element(words.cast(), elem, position) };
            let elements: Vec<Scalar> = (0..shape.iter().product()).map(read).collect();
            return if ty.is_scalar() { scalar_text(elements[0]) } else { vector_text(&shape, &elements) };
        }
        // SAFETY: every word of a memref is written.
        let words = unsafe { std::slice::from_raw_parts(words, word_count(ty)) };
        let rank = if ty.kind() == TypeKind::MemRef { ty.rank() } else { words[words.len() - 1] as usize };
        let (sizes, strides) = words[3..].split_at((words.len() - 3) / 2);
        let base = ptr::with_exposed_provenance(words[0] as usize);
        MemRefText {
            ranked: matches!(self.external, Some(External::PrintMemRef { rank: Some(_), .. })),
            offset: words[2],
            sizes: &sizes[..rank],
            strides: &strides[..rank],
            // SAFETY: every element of a valid memref lies in its allocation.
            element: &|position| unsafe { element(base, ty.elem(), position as usize) },
        }
        .to_string()
    }
}

impl Lowering<'_, '_> {
    pub(super) fn call_external(&mut self, op: Op, external: External) {
        let suffix = if let External::Punctuate(mark) = external { mark.text() } else { "" };
        self.print(op, Some(external), suffix.into());
    }

    pub(super) fn print(&mut self, op: Op, external: Option<External>, suffix: Arc<str>) {
        let operand = self.func.operands(op).first().map(|&operand| self.func.ty(operand).clone());
        let printer = Arc::new(Printer { external, operand, suffix });
        let address = self.e.index(Arc::as_ptr(&printer).expose_provenance() as i64);
        self.unit.printers.push(printer);
        self.through_words(op, |this, arguments, results| {
            this.e.call_host(Printer::run as *const (), &[address, this.context, arguments, results]);
        });
    }
}
