//! The kernels of the one-liners, by what they were built for.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::graph::caller;
use crate::{ANY, DType, Element, Expr, Function, Graph, Kernel, Result};

/// The least recently used kernel is dropped past this many.
const SHARED_CAPACITY: usize = 256;
/// Each thread reaches this many without a lock.
const LOCAL_CAPACITY: usize = 32;
/// A last axis up to this long is compiled in: a loop over it would cost more than its elements.
const SHORT_ROW: usize = 8;

/// All that a one-liner's kernel depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    name: &'static str,
    numbers: SmallVec<[usize; 16]>,
}

impl Key {
    #[inline(always)]
    pub fn new(name: &'static str, literals: &[usize]) -> Self {
        Self { name, numbers: SmallVec::from_slice(literals) }
    }

    /// Notes an input, and returns how to declare it.
    #[inline(always)]
    pub fn input<T: Element>(&mut self, shape: &[usize]) -> Declared {
        let last = shape.last().copied().filter(|&last| shape.len() > 1 && last <= SHORT_ROW);
        self.declare(T::DTYPE, Declared { rank: shape.len(), last: last.unwrap_or(ANY) })
    }

    #[inline(always)]
    pub fn declare(&mut self, dtype: DType, declared: Declared) -> Declared {
        // Extents that are compiled in are small, and `ANY` wraps to zero.
        self.numbers
            .push(dtype as usize | (declared.rank & 0xFFFF_FFFF) << 8 | declared.last.wrapping_add(1) << 40);
        declared
    }
}

/// A shape of which at most the last extent is fixed.
#[derive(Clone, Copy)]
pub(super) struct Declared {
    pub rank: usize,
    pub last: usize,
}

impl Declared {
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
    let loc = caller(key.name);
    find(key, &build).and_then(|entry| call(&entry.1)).map_err(|error| error.at(loc))
}

/// The outer count is the thread's own, so that threads which share a kernel write to no shared cache line.
fn find(key: &Key, build: &dyn Fn(&Graph) -> Result<Function>) -> Result<Rc<Entry>> {
    thread_local! {
        static LOCAL: RefCell<[Option<Rc<Entry>>; LOCAL_CAPACITY]> = const { RefCell::new([const { None }; LOCAL_CAPACITY]) };
    }
    let found = LOCAL.try_with(|local| {
        match &mut local.borrow_mut()[FxBuildHasher.hash_one(key) as usize % LOCAL_CAPACITY] {
            Some(entry) if entry.0 == *key => Ok(entry.clone()),
            slot => Ok(slot.insert(find_shared(key, build)?).clone()),
        }
    });
    // A thread that is ending has no cache of its own.
    found.unwrap_or_else(|_| find_shared(key, build))
}

/// A kernel compiles at its first call, so the lock is held only while a graph is built.
#[cold]
fn find_shared(key: &Key, build: &dyn Fn(&Graph) -> Result<Function>) -> Result<Rc<Entry>> {
    static SHARED: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
    let mut entries = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    let entry = match entries.iter().rposition(|(known, _)| known == key) {
        Some(position) => entries.remove(position),
        None => (key.clone(), Arc::new(build(&Graph::new())?.compile_lazily())),
    };
    if entries.len() == SHARED_CAPACITY {
        entries.remove(0);
    }
    entries.push(entry.clone());
    Ok(Rc::new(entry))
}
