//! Support code that the tests, benchmarks and fuzz targets share.

pub mod generate;
pub mod rewrite_check;
