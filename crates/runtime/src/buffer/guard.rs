//! A testing mode in which a stray access to memory kills the process.

use std::sync::atomic::{AtomicU8, Ordering};

use region::{Allocation, Protection};

const POISON: u8 = 0xA5;

static CURRENT: AtomicU8 = AtomicU8::new(0);

/// Which end of every new buffer touches an inaccessible page. While one is set, buffers are aligned
/// only to their elements, those that are not zeroed start as poison, released ones are unmapped, and
/// new code keeps no buffer on the stack and treats every buffer as large.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    Before = 1,
    After,
}

impl Guard {
    /// Switches the mode for the whole process.
    pub fn set(guard: Option<Self>) {
        CURRENT.store(guard.map_or(0, |guard| guard as u8), Ordering::Relaxed);
    }

    #[inline]
    pub fn current() -> Option<Self> {
        match CURRENT.load(Ordering::Relaxed) {
            0 => None,
            1 => Some(Self::Before),
            _ => Some(Self::After),
        }
    }
}

pub(super) struct Guarded {
    _pages: Allocation,
    pub start: *mut u8,
}

impl Guarded {
    pub fn new(bytes: usize, guard: Guard, zeroed: bool) -> Option<Self> {
        let page = region::page::size();
        let accessible = bytes.max(1).next_multiple_of(page);
        let mut pages = region::alloc(accessible + 2 * page, Protection::NONE).ok()?;
        let first = pages.as_mut_ptr::<u8>().wrapping_add(page);
        let start = first.wrapping_add(if guard == Guard::After { accessible - bytes } else { 0 });
        // SAFETY: both ranges lie in the pages that were just mapped, between the two guard pages.
        unsafe {
            region::protect(first, accessible, Protection::READ_WRITE).ok()?;
            start.write_bytes(if zeroed { 0 } else { POISON }, bytes);
        }
        Some(Self { _pages: pages, start })
    }
}
