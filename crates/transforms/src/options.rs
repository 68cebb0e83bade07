//! What a caller may choose about a compilation.

use tensorlift_ir::Dim;

/// What is known at compile time about how an array lies in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Layout {
    /// Contiguous, at offset 0.
    #[default]
    RowMajor,
    /// A dynamic offset, and these strides in elements.
    Strided(Vec<Dim>),
}

/// How the entry function receives one tensor. Other types ignore it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub layout: Layout,
    /// The caller lends the buffer mutably, for the result at this position. That result is then
    /// left in the buffer and not returned.
    pub holds_result: Option<usize>,
}

/// The calling convention of the function that will be called from outside.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub name: String,
    /// Parameters past the end of this list take the default.
    pub parameters: Vec<Parameter>,
    /// With `Some`, each tensor result that no parameter holds is written to a buffer of the caller's,
    /// whose shape is checked. Those buffers follow the parameters, with these layouts.
    pub destinations: Option<Vec<Layout>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// With `None`, every public function is kept, and takes and returns row-major buffers.
    pub entry: Option<Entry>,
    /// A loop nest runs on threads when it costs about this many bytes of memory traffic. A lower one than
    /// the default also has smaller tables prefetched, so that 0 treats everything as large.
    pub parallel_threshold: i64,
    /// Without this, nothing is fused or scheduled: each nest becomes plain scalar loops.
    pub optimize: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { entry: None, parallel_threshold: 128 << 10, optimize: true }
    }
}
