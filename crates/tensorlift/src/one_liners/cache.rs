//! The kernels of the one-liners, by what they were built for.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

use tensorlift_ir::Loc;
use tensorlift_ir::limits::MAX_RANK;

use crate::graph::caller;
use crate::{ANY, DType, Element, Expr, Function, Graph, Kernel, Result};

/// The least recently used kernel is dropped past this many.
const SHARED_CAPACITY: usize = 256;
/// Each thread reaches this many without a lock.
const LOCAL_CAPACITY: usize = 32;
/// A last axis up to this long is compiled in: a loop over it would cost more than its elements.
const SHORT_ROW: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OneLiner {
    Take,
    TakeAlongAxis,
    Gather,
    Scatter,
    ScatterAdd,
    Pad,
    Permute,
    Concat,
}

impl OneLiner {
    #[inline(always)]
    #[track_caller]
    pub fn caller(self) -> Loc {
        let names =
            ["take", "take_along_axis", "gather", "scatter", "scatter_add", "pad", "permute", "concat"];
        caller(names[self as usize])
    }
}

const FIELD_BITS: u32 = 6;
/// Stands for any number from here up. No kernel can be built with such an axis or rank.
const LARGEST_FIELD: usize = (1 << FIELD_BITS) - 1;
const _: () = assert!(MAX_RANK + 1 < LARGEST_FIELD && (MAX_RANK as u32 + 4) * FIELD_BITS <= 256);

/// All that a one-liner's kernel depends on, as a list of small numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    one_liner: OneLiner,
    /// Only the list of a call that has no kernel is too long to fit.
    count: u32,
    /// The newest number is lowest in the first half.
    fields: [u128; 2],
}

impl Key {
    #[inline(always)]
    pub fn new(one_liner: OneLiner, literals: &[usize]) -> Self {
        let mut key = Self { one_liner, count: 0, fields: [0; 2] };
        literals.iter().for_each(|&literal| key.push(literal));
        key
    }

    #[inline(always)]
    pub fn push(&mut self, number: usize) {
        let [low, high] = self.fields;
        self.fields = [
            low << FIELD_BITS | number.min(LARGEST_FIELD) as u128,
            high << FIELD_BITS | low >> (128 - FIELD_BITS),
        ];
        self.count = self.count.saturating_add(1);
    }

    /// Notes an input, and returns how to declare it.
    #[inline(always)]
    pub fn input<T: Element>(&mut self, shape: &[usize]) -> Declared {
        self.declare(T::DTYPE, Declared::of(shape))
    }

    #[inline(always)]
    pub fn declare(&mut self, dtype: DType, declared: Declared) -> Declared {
        self.push(dtype as usize);
        self.push(declared.rank);
        self.push(declared.last);
        declared
    }

    #[inline(always)]
    fn local_slot(&self) -> usize {
        let folded = self.fields[0] as u64 ^ (self.one_liner as u64) << 56;
        (folded.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - LOCAL_CAPACITY.ilog2())) as usize
    }
}

/// A shape of which at most the last extent is fixed.
#[derive(Clone, Copy)]
pub(super) struct Declared {
    pub rank: usize,
    pub last: usize,
}

impl Declared {
    #[inline(always)]
    pub fn of(shape: &[usize]) -> Self {
        let last = shape.last().copied().filter(|&last| shape.len() > 1 && last <= SHORT_ROW);
        Self { rank: shape.len(), last: last.unwrap_or(ANY) }
    }

    pub fn input<T: Element>(self, graph: &Graph) -> Expr<'_, T> {
        graph.input(
            &(0..self.rank)
                .map(|axis| if axis + 1 == self.rank { self.last } else { ANY })
                .collect::<Vec<_>>(),
        )
    }
}

type Entry = (Key, Arc<Kernel>);

/// Calls `call` on the kernel for `key`, which `build` describes if it is new. Errors point at the user's line.
#[inline(always)]
#[track_caller]
pub(super) fn with_kernel<R>(
    key: &Key,
    build: impl Fn(&Graph) -> Result<Function>,
    call: impl FnOnce(&Kernel) -> Result<R>,
) -> Result<R> {
    let loc = key.one_liner.caller();
    let entry = find_local(key).map_or_else(|| find_and_keep(*key, &build), Ok);
    match entry {
        Ok(entry) => call(&entry.1),
        Err(error) => Err(error),
    }
    .map_err(|error| error.at(loc))
}

thread_local! {
    /// The outer count is the thread's own, so that threads which share a kernel write to no shared cache line.
    static LOCAL: RefCell<[Option<Rc<Entry>>; LOCAL_CAPACITY]> = const { RefCell::new([const { None }; _]) };
}

#[inline(always)]
fn find_local(key: &Key) -> Option<Rc<Entry>> {
    let entry = LOCAL.try_with(|local| local.borrow()[key.local_slot()].clone()).ok()??;
    (entry.0 == *key).then_some(entry)
}

#[cold]
fn find_and_keep(key: Key, build: &dyn Fn(&Graph) -> Result<Function>) -> Result<Rc<Entry>> {
    let entry = find_shared(&key, build)?;
    // A thread that is ending has no cache of its own.
    _ = LOCAL.try_with(|local| local.borrow_mut()[key.local_slot()] = Some(entry.clone()));
    Ok(entry)
}

/// A kernel compiles at its first call, so the lock is held only while a graph is built.
fn find_shared(key: &Key, build: &dyn Fn(&Graph) -> Result<Function>) -> Result<Rc<Entry>> {
    static SHARED: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
    let mut entries = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    let entry = match entries.iter().rposition(|(known, _)| known == key) {
        Some(position) => entries.remove(position),
        None => (*key, Arc::new(build(&Graph::new())?.compile_lazily())),
    };
    if entries.len() == SHARED_CAPACITY {
        entries.remove(0);
    }
    entries.push(entry.clone());
    Ok(Rc::new(entry))
}
