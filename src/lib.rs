//! Support code that the tests, benchmarks and fuzz targets share.
