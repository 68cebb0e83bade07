mod buffer;

pub use buffer::{AllocationError, Buffer, Buffers, Guard, MAX_ALLOCATION_BYTES};

pub mod routines;
