//! Keeps released blocks for reuse, since fresh pages cost several times as much as filling them.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::block::Block;

/// The allocator serves smaller blocks from its own per-thread lists.
const MIN_POOLED_BYTES: usize = 2 << 10;
const MAX_IDLE_BYTES: usize = 1 << 30;
const MAX_IDLE_BLOCKS: usize = 512;

struct Pool {
    /// The most recently released come first: they are the likeliest to be in cache.
    idle: VecDeque<Block>,
    idle_bytes: usize,
    lent_bytes: usize,
    peak_lent_bytes: usize,
}

fn pool() -> MutexGuard<'static, Pool> {
    static POOL: Mutex<Pool> =
        Mutex::new(Pool { idle: VecDeque::new(), idle_bytes: 0, lent_bytes: 0, peak_lent_bytes: 0 });
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    fn lend(&mut self, block: Block) -> Block {
        self.lent_bytes += block.capacity;
        self.peak_lent_bytes = self.peak_lent_bytes.max(self.lent_bytes);
        block
    }

    fn reuse(&mut self, bytes: usize, element_size: usize) -> Option<Block> {
        let fits = |block: &Block| {
            block.element_size() == element_size && (bytes..=bytes + bytes / 2).contains(&block.capacity)
        };
        let position = self.idle.iter().position(fits)?;
        let block = self.idle.remove(position)?;
        self.idle_bytes -= block.capacity;
        Some(self.lend(block))
    }

    fn shrink_to(&mut self, bytes: usize) {
        while (self.idle_bytes > bytes || self.idle.len() > MAX_IDLE_BLOCKS)
            && let Some(oldest) = self.idle.pop_back()
        {
            self.idle_bytes -= oldest.capacity;
        }
    }
}

/// A block of at least `bytes`, which hold zeros or anything.
pub(super) fn take(bytes: usize, element_size: usize, zeroed: bool) -> Option<Block> {
    if bytes < MIN_POOLED_BYTES {
        return Block::new(bytes, element_size, zeroed);
    }
    let recycled = pool().reuse(bytes, element_size);
    if let Some(block) = recycled {
        // SAFETY: the block has that many bytes.
        unsafe { block.start().write_bytes(0, if zeroed { bytes } else { 0 }) };
        return Some(block);
    }
    // Rounding up lets a result that grows from call to call keep its block for a while.
    let capacity = bytes.next_multiple_of(bytes.next_power_of_two() / 32);
    let block = Block::new(capacity, element_size, zeroed).or_else(|| {
        pool().shrink_to(0);
        Block::new(bytes, element_size, zeroed)
    })?;
    Some(pool().lend(block))
}

pub(super) fn give(block: Block) {
    if block.capacity >= MIN_POOLED_BYTES {
        let mut pool = pool();
        pool.lent_bytes -= block.capacity;
        pool.idle_bytes += block.capacity;
        pool.idle.push_front(block);
        // Blocks of different sizes cannot stand in for each other, hence more than the peak itself.
        let limit = MAX_IDLE_BYTES.min(4 * pool.peak_lent_bytes);
        pool.shrink_to(limit);
    }
}

/// Notes that `block` will not come back.
pub(super) fn forget(block: &Block) {
    if block.capacity >= MIN_POOLED_BYTES {
        pool().lent_bytes -= block.capacity;
    }
}
