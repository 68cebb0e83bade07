//! Support code that the tests, benchmarks and fuzz targets share.

pub mod fuzz;
pub mod generate;
pub mod rewrite_check;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryManual;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
