mod buffer;
mod context;
mod threads;

pub use buffer::{AllocationError, Buffer, Buffers, Guard, MAX_ALLOCATION_BYTES};

pub mod routines;
pub use context::{CallOptions, Context, LoopBody, MAX_FAULT_NUMBERS, Status};
pub use threads::{for_each_range, thread_count};
