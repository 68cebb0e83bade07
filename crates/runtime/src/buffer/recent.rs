//! The small buffer of each size class that this thread released last, which it gets back without a lock.

use std::cell::Cell;

use super::{Elements, Guard, Memory};

/// Class `n` has the buffers whose size in bytes takes `n` bits, so a thread keeps less than 400 KiB.
const CLASSES: usize = 18;

thread_local! {
    static RECENT: [Cell<Option<Box<Elements>>>; CLASSES] = const { [const { Cell::new(None) }; CLASSES] };
}

#[inline(always)]
fn class(bytes: usize) -> usize {
    (usize::BITS - bytes.leading_zeros()) as usize
}

#[inline(always)]
pub(super) fn take(length: usize, element_size: usize, zeroed: bool) -> Option<Box<Elements>> {
    let bytes = length.checked_mul(element_size).filter(|_| Guard::current().is_none())?;
    // A thread that is ending keeps nothing.
    let mut elements = RECENT.try_with(|recent| recent.get(class(bytes))?.take()).ok()??;
    let has_room = matches!(&elements.memory, Memory::Heap(Some(block)) if block.capacity >= bytes);
    (has_room && elements.element_size == element_size).then_some(())?;
    elements.length = length;
    if zeroed {
        // SAFETY: the block has that many bytes.
        unsafe { elements.start.write_bytes(0, bytes) };
    }
    Some(elements)
}

#[inline]
pub(super) fn keep(elements: Box<Elements>) {
    if matches!(elements.memory, Memory::Heap(Some(_))) {
        let class = class(elements.length * elements.element_size);
        _ = RECENT.try_with(|recent| recent.get(class).map(|slot| slot.set(Some(elements))));
    }
}
