//! What warm calls allocate, and compiling.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ndarray::{Array1, Array2, Axis, array, s};
use tensorlift::half::f16;
use tensorlift::{ANY, Graph, Stage};

struct Counting;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size());
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations_in(call: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    call();
    ALLOCATIONS.get() - before
}

fn allocations_when_warm(mut call: impl FnMut()) -> usize {
    assert!(allocations_in(&mut call) > 0, "the first call compiles");
    allocations_in(call)
}

#[test]
fn call_into_allocates_nothing() {
    let graph = Graph::new();
    let kernel =
        graph.compile(graph.input::<f16>(&[ANY, 128]).take(Axis(0), graph.input::<u32>(&[ANY]))).unwrap();
    let table = Array2::from_shape_fn((7, 128), |(row, column)| f16::from_f32((row * 128 + column) as f32));
    let (ids, mut rows) = (array![6_u32, 5, 4, 3, 2, 1, 0], Array2::from_elem((7, 128), f16::ZERO));
    let reversed = table.slice(s![..;-1, ..]);
    assert_eq!(allocations_when_warm(|| kernel.call_into((&table, &ids), &mut rows).unwrap()), 0);
    assert_eq!(rows, reversed);
    assert_eq!(allocations_when_warm(|| kernel.call_into((reversed, &ids), &mut rows).unwrap()), 0);
    assert_eq!(rows, table);
}

#[test]
fn a_scatter_copies_no_table() {
    let graph = Graph::new();
    let (table, ids) = (graph.input::<f32>(&[ANY, 1024]), graph.input::<u32>(&[ANY]));
    let function = graph.function(table.scatter_add(Axis(0), ids, graph.input::<f32>(&[ANY, 1024]))).unwrap();
    assert_eq!(function.allocations().unwrap().len(), 1, "a plain call needs its result, and no more");

    // No buffer of the second table's size waits for reuse, so a copy would be counted.
    let [mut first, mut table] = [10, 40].map(|height| Array2::<u8>::zeros((height, 12)));
    let (ids, rows) = (array![3, 3], Array2::ones((2, 12)));
    tensorlift::scatter_add(&mut first, Axis(0), &ids, &rows).unwrap();
    assert_eq!(allocations_in(|| tensorlift::scatter_add(&mut table, Axis(0), &ids, &rows).unwrap()), 0);
    assert_eq!(table.row(3), Array1::from_elem(12, 2));
}

#[test]
fn new_extents_compile_nothing() {
    let [small, large] = [(20, 10), (33, 17)].map(Array2::<i16>::zeros);
    let (few, many) = (array![1_u16], array![1_u16, 5, 9]);
    assert!(allocations_in(|| drop(tensorlift::take(&small, Axis(1), &few).unwrap())) > 100);
    assert!(allocations_in(|| drop(tensorlift::take(&large, Axis(1), &many).unwrap())) < 5);
    assert!(allocations_in(|| drop(tensorlift::pad(&small, &[(1, 0), (2, 3)], 0).unwrap())) > 100);
    assert!(allocations_in(|| drop(tensorlift::pad(&large, &[(0, 4), (1, 1)], 7).unwrap())) < 5);
}

#[test]
fn many_equal_extents_take_linear_memory_to_merge() {
    let bytes = |count: usize| {
        let graph = Graph::new();
        let parts = (0..count).map(|_| graph.input::<i32>(&[ANY, ANY]));
        let (function, before) = (graph.function(graph.concat(Axis(0), parts)).unwrap(), BYTES.get());
        function.lower(Stage::Linalg).unwrap();
        BYTES.get() - before
    };
    let (few, many) = (bytes(100), bytes(800));
    assert!(many <= 10 * few, "{few} bytes became {many}");
}
