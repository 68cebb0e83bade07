use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use crate::{GATHER, call, compile_text, flat, gather};

thread_local! {
    /// How many allocations this thread has made, and how many bytes of them it has not freed.
    static USAGE: Cell<(usize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: all the work is the system allocator's.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        USAGE.with(|usage| usage.update(|(count, bytes)| (count + 1, bytes + layout.size() as isize)));
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        USAGE.with(|usage| usage.update(|(count, bytes)| (count, bytes - layout.size() as isize)));
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn a_call_without_buffers_allocates_nothing() {
    let code = compile_text(
        "func.func @main(%numbers: memref<?xi32>) {
           %c1 = arith.constant 1 : index
           %seven = arith.constant 7 : i32
           %local = memref.alloca() : memref<1000xi32>
           memref.store %seven, %numbers[%c1] : memref<?xi32>
           return
         }",
    );
    let (mut numbers, before) = ([0_i32; 2], USAGE.get());
    call(&code, &flat(&mut numbers), &mut [], 0).unwrap();
    assert_eq!((numbers, USAGE.get()), ([0, 7], before));
}

#[test]
fn compiling_calling_and_failing_leak_nothing() {
    let cycle = || {
        let code = compile_text(GATHER);
        assert_eq!(gather(&code, &mut [5, 6], &mut [1, 0], 1).unwrap(), [6, 5]);
        gather(&code, &mut [5, 6], &mut [1, 2], 1).unwrap_err();
        USAGE.get().1
    };
    assert_eq!(cycle(), (0..20).map(|_| cycle()).max().unwrap());
}
