//! The state of one call, and the services that generated code asks of it.

use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::routines::publish_streamed;
use crate::{Buffer, Buffers, for_each_range};

/// The most numbers that the report of one fault holds.
pub const MAX_FAULT_NUMBERS: usize = 32;

/// What generated functions return: 0, or a code for the check that failed.
pub type Status = u64;

/// Runs the iterations `begin..end` of a parallel loop in order, and stops at the first fault.
pub type LoopBody = unsafe extern "C" fn(&mut Context, captures: *const u8, begin: u64, end: u64) -> Status;

/// What a caller may choose for one call.
#[derive(Default)]
pub struct CallOptions<'a> {
    /// The most threads to use, the calling one included. 0 stands for one per core.
    pub threads: usize,
    /// Receives what the program prints, and must not panic. With `None`, it is dropped.
    pub print: Option<&'a mut (dyn FnMut(&str) + Send)>,
    /// For profiled code: the time of each section is added to its entry.
    pub profile: &'a mut [Duration],
}

/// Generated code reads and writes the first three fields.
#[repr(C)]
pub struct Context<'a> {
    /// The address of each of the module's globals.
    pub globals: *const u64,
    /// How many calls are in progress.
    pub depth: u64,
    /// After a fault, as many are set as its message needs.
    pub fault_numbers: [MaybeUninit<i64>; MAX_FAULT_NUMBERS],
    pub options: CallOptions<'a>,
    pub buffers: Buffers,
    section_start: Option<Instant>,
}

impl<'a> Context<'a> {
    #[inline(always)]
    pub fn new(globals: *const u64, options: CallOptions<'a>) -> Self {
        let fault_numbers = [MaybeUninit::uninit(); MAX_FAULT_NUMBERS];
        Self { globals, depth: 1, fault_numbers, options, buffers: Buffers::default(), section_start: None }
    }

    /// A buffer that lives until it is released or the call ends. Null if there is no room.
    pub extern "C" fn allocate(&mut self, length: usize, element_size: usize, zeroed: u64) -> *mut u8 {
        Buffer::new(length, element_size, zeroed != 0)
            .map_or(ptr::null_mut(), |buffer| self.buffers.insert(buffer))
    }

    /// Does nothing to memory that this context did not allocate.
    pub extern "C" fn release(&mut self, base: u64) {
        self.buffers.take(base);
    }

    pub extern "C" fn start_section(&mut self) {
        self.section_start = Some(Instant::now());
    }

    pub extern "C" fn end_section(&mut self, section: usize) {
        if let Some((start, total)) = self.section_start.zip(self.options.profile.get_mut(section)) {
            *total += start.elapsed();
        }
    }

    /// Runs `body` on `0..count`. Of several faults, that of the lowest iteration is reported.
    ///
    /// # Safety
    ///
    /// `body` must be sound to call with `captures` on disjoint ranges from several threads at once.
    pub unsafe extern "C" fn run_parallel(&mut self, body: LoopBody, captures: usize, count: u64) -> Status {
        let run = |context: &mut Context, begin, end| {
            // SAFETY: the caller vouches for the body, and gets disjoint ranges.
            let status = unsafe { body(context, ptr::with_exposed_provenance(captures), begin, end) };
            publish_streamed();
            status
        };
        if self.options.threads == 1 {
            return run(self, 0, count);
        }
        let globals = self.globals.expose_provenance();
        let (lowest_failed, fault) = (AtomicU64::new(u64::MAX), Mutex::new(None));
        for_each_range(count, self.options.threads, &|range| {
            if range.start > lowest_failed.load(Ordering::Relaxed) {
                return;
            }
            let options = CallOptions { threads: 1, ..CallOptions::default() };
            let mut context = Context::new(ptr::with_exposed_provenance(globals), options);
            let status = run(&mut context, range.start, range.end);
            if status != 0 {
                let mut fault = fault.lock().unwrap_or_else(PoisonError::into_inner);
                if range.start < lowest_failed.fetch_min(range.start, Ordering::Relaxed) {
                    *fault = Some((status, context.fault_numbers));
                }
            }
        });
        let Ok(Some((status, numbers))) = fault.into_inner() else { return 0 };
        self.fault_numbers = numbers;
        status
    }
}
