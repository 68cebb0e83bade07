//! Compiled code, and the way into it.

use std::{mem, thread};

use tensorlift_ir::{Dense, Error, Global, Loc, Result};
use tensorlift_runtime::{Buffer, Buffers, CallOptions, Context, Status};

use crate::backend::Executable;
use crate::lower::{Faults, Printer, Unit};

/// Code that may need more stack than this runs on a thread of its own.
const MAX_BORROWED_STACK_BYTES: usize = 512 << 10;
/// What the runtime's own functions may use below the frames of generated code.
const HOST_STACK_BYTES: usize = 2 << 20;

type Entry = unsafe extern "C" fn(&mut Context, arguments: *const u64, results: *mut u64) -> Status;

/// A compiled function. It shares the module's constants, and frees its memory when dropped.
pub struct Code {
    entry: Entry,
    /// Whether a call needs no mutable globals and no thread of its own.
    is_plain: bool,
    executable: Executable,
    faults: Faults,
    sections: Vec<Loc>,
    globals: Vec<Global>,
    /// The address of each constant global, and 0 for each mutable one.
    addresses: Vec<u64>,
    _expanded_constants: Buffers,
    _printers: Vec<std::sync::Arc<Printer>>,
}

/// A new buffer with the initial contents of `global`. Returns its address.
fn instantiate(global: &Global, buffers: &mut Buffers) -> Result<u64> {
    let (length, size) =
        (global.ty.element_count().map_or(usize::MAX, |count| count as usize), global.ty.elem().bytes());
    let mut buffer =
        Buffer::zeroed(length, size).map_err(|error| Error::new(global.loc, error.to_string()))?;
    match &global.initial {
        Some(Dense::Elements(_, bytes)) => buffer.bytes_mut().copy_from_slice(bytes),
        Some(Dense::Splat(scalar)) if scalar.bits() != 0 => {
            let element = &scalar.bits().to_le_bytes()[..size];
            buffer.bytes_mut().chunks_exact_mut(size).for_each(|slot| slot.copy_from_slice(element));
        }
        _ => {}
    }
    Ok(buffers.insert(buffer).expose_provenance() as u64)
}

impl Code {
    pub(crate) fn new(unit: Unit) -> Result<Self> {
        let globals: Vec<Global> = unit.globals.into_iter().cloned().collect();
        let mut expanded = Buffers::default();
        let addresses = globals.iter().map(|global| match &global.initial {
            _ if !global.constant => Ok(0),
            Some(Dense::Elements(_, bytes)) => Ok(bytes.as_ptr().expose_provenance() as u64),
            _ => instantiate(global, &mut expanded),
        });
        let addresses = addresses.collect::<Result<_>>()?;
        let executable = Executable::new(unit.target, unit.functions, &unit.named_functions)?;
        Ok(Self {
            // SAFETY: every function of the module is lowered with this signature.
            entry: unsafe { mem::transmute::<*const u8, Entry>(executable.entry()) },
            is_plain: executable.stack_bytes <= MAX_BORROWED_STACK_BYTES
                && globals.iter().all(|global| global.constant),
            executable,
            faults: unit.faults,
            sections: unit.sections.unwrap_or_default(),
            globals,
            addresses,
            _expanded_constants: expanded,
            _printers: unit.printers,
        })
    }

    /// Runs the function, and returns the buffers that it allocated and did not release. A memref
    /// result's buffer is `buffers.take(its first word)`.
    ///
    /// # Safety
    ///
    /// `arguments` and `results` must have [`word_count`](crate::word_count) words for each type of the
    /// function. Every element of a memref argument must lie in its allocation, agree with its type, be
    /// aligned, and stay readable, or exclusively writable if the function writes it, during the call.
    #[inline(always)]
    pub unsafe fn call(
        &self,
        arguments: &[u64],
        results: &mut [u64],
        options: CallOptions,
    ) -> Result<Buffers> {
        // SAFETY: both take the caller's word.
        unsafe {
            if self.is_plain {
                self.enter(&mut Context::new(self.addresses.as_ptr(), options), arguments, results)
            } else {
                self.prepare_and_enter(arguments, results, options)
            }
        }
    }

    /// # Safety
    ///
    /// As for `call`, and the context's globals must be those of this code.
    #[inline(always)]
    unsafe fn enter(&self, context: &mut Context, arguments: &[u64], results: &mut [u64]) -> Result<Buffers> {
        // SAFETY: the caller vouches for the arguments, and the program's checks guard every access.
        match unsafe { (self.entry)(context, arguments.as_ptr(), results.as_mut_ptr()) } {
            0 => Ok(mem::take(&mut context.buffers)),
            // SAFETY: the status and the numbers are those of this call.
            status => Err(unsafe { self.faults.error(status, &context.fault_numbers) }),
        }
    }

    /// # Safety
    ///
    /// As for `call`.
    #[cold]
    unsafe fn prepare_and_enter(
        &self,
        arguments: &[u64],
        results: &mut [u64],
        options: CallOptions,
    ) -> Result<Buffers> {
        let (mut addresses, mut buffers) = (self.addresses.clone(), Buffers::default());
        for (global, address) in
            self.globals.iter().zip(&mut addresses).filter(|(global, _)| !global.constant)
        {
            *address = instantiate(global, &mut buffers)?;
        }
        let run = move |options| {
            let mut context = Context::new(addresses.as_ptr(), options);
            context.buffers = buffers;
            // SAFETY: the caller vouches for the arguments, and every global now has its buffer.
            unsafe { self.enter(&mut context, arguments, results) }
        };
        let stack_bytes = self.executable.stack_bytes;
        if stack_bytes <= MAX_BORROWED_STACK_BYTES {
            return run(options);
        }
        thread::scope(|scope| {
            // The pool's threads have ordinary stacks, so they take no part.
            let builder = thread::Builder::new().stack_size(stack_bytes + HOST_STACK_BYTES);
            let thread = builder.spawn_scoped(scope, || run(CallOptions { threads: 1, ..options }));
            let no_room =
                |error| Error::unlocated(format!("cannot get {stack_bytes} bytes of stack: {error}"));
            thread.map_err(no_room)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// The top-level loop nests and routines of profiled code, in program order.
    pub fn sections(&self) -> &[Loc] {
        &self.sections
    }
}
