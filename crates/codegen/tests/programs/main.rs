//! Whole functions at the last stage: their faults, their threads, their memory and the shape of their code.

mod listings;
mod memory;
mod outlining;
mod streaming;
mod threads;

use tensorlift_codegen::{Buffers, CallOptions, Code, compile};
use tensorlift_ir::{Error, Module, Place, Source};

const CHECK_INDEX: &str = "func.func private @tensorlift.check_index(index, index) -> index\n";

fn parse(text: &str) -> Module {
    Module::parse(Source::new("test", format!("{text}\n{CHECK_INDEX}"))).unwrap()
}

fn compile_text(text: &str) -> Code {
    compile(&parse(text), "main").unwrap()
}

/// The words of a contiguous memref of rank 1.
fn flat<T>(elements: &mut [T]) -> [u64; 5] {
    let length = elements.len() as u64;
    [elements.as_mut_ptr().expose_provenance() as u64, length, 0, length, 1]
}

fn call(code: &Code, arguments: &[u64], results: &mut [u64], threads: usize) -> Result<Buffers, Error> {
    // SAFETY: each test passes the words that its function takes, of memory that outlives the call.
    unsafe { code.call(arguments, results, CallOptions { threads, ..CallOptions::default() }) }
}

/// Counts from 0.
fn line_of(error: &Error, text: &str) -> usize {
    let Place::Text(offset) = error.loc.place else { panic!("{error} has no place") };
    text[..offset].matches('\n').count()
}

/// Gathers on threads, through a temporary that every iteration allocates, into a new buffer.
const GATHER: &str = "
func.func @main(%table: memref<?xi64>, %indices: memref<?xindex>) -> memref<?xi64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %extent = memref.dim %table, %c0 : memref<?xi64>
  %count = memref.dim %indices, %c0 : memref<?xindex>
  %result = memref.alloc(%count) : memref<?xi64>
  scf.parallel (%i) = (%c0) to (%count) step (%c1) {
    %temporary = memref.alloca(%extent) : memref<?xi64>
    %index = memref.load %indices[%i] : memref<?xindex>
    %checked = func.call @tensorlift.check_index(%index, %extent) {dimension = 0} : (index, index) -> index
    %element = memref.load %table[%checked] : memref<?xi64>
    memref.store %element, %result[%i] : memref<?xi64>
  }
  return %result : memref<?xi64>
}";

fn gather(code: &Code, table: &mut [i64], indices: &mut [i64], threads: usize) -> Result<Vec<i64>, Error> {
    let mut results = [0; 5];
    let mut buffers = call(code, &[flat(table), flat(indices)].concat(), &mut results, threads)?;
    // SAFETY: all bits are a valid `i64`.
    let (mut elements, offset) = unsafe { buffers.take(results[0]).unwrap().into_vec() };
    Ok(elements.split_off(offset))
}
