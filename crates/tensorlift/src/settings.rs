//! What a user may choose about compiling and running.

use std::sync::atomic::{AtomicUsize, Ordering};

use tensorlift_transforms::Options;

static DEFAULT_THREADS: AtomicUsize = AtomicUsize::new(0);

/// Limits the threads of the one-liners, and of every kernel whose [`Settings`] name no count.
/// 0, the default, stands for one thread for each core.
///
/// ```
/// tensorlift::set_default_threads(1);
/// ```
pub fn set_default_threads(count: usize) {
    DEFAULT_THREADS.store(count, Ordering::Relaxed);
}

/// How a [`Function`](crate::Function) is compiled and run.
///
/// ```
/// use tensorlift::{Graph, Settings};
///
/// let graph = Graph::new();
/// let function = graph.function(graph.input::<f32>(&[4]) * 2.0)?;
/// let kernel = function.with_settings(Settings::default().threads(1)).compile()?;
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    threads: Option<usize>,
    pub(crate) profile: bool,
    pub(crate) options: Options,
}

impl Settings {
    /// The most threads that a call uses, the caller's included. See also [`set_default_threads`].
    pub fn threads(mut self, count: usize) -> Self {
        self.threads = Some(count.max(1));
        self
    }

    /// 0 stands for one for each core.
    #[inline]
    pub(crate) fn thread_limit(&self) -> usize {
        self.threads.unwrap_or_else(|| DEFAULT_THREADS.load(Ordering::Relaxed))
    }

    pub(crate) fn profiled(self) -> Self {
        Self { profile: true, ..self }
    }

    /// The memory traffic, in bytes, from which a loop nest is shared among threads.
    pub fn parallel_threshold(mut self, bytes: usize) -> Self {
        self.options.parallel_threshold = bytes.try_into().unwrap_or(i64::MAX);
        self
    }

    /// With `false`, nothing is fused or vectorised: every op becomes plain scalar loops.
    pub fn optimize(mut self, optimize: bool) -> Self {
        self.options.optimize = optimize;
        self
    }
}

/// What runs a function.
///
/// ```
/// use tensorlift::{Engine, Program, Tensor};
///
/// let text = "func.func @id(%x: i32) -> i32 { return %x : i32 }";
/// let function = Program::parse(text)?.function(None)?;
/// for engine in [Engine::Native, Engine::Interpreter] {
///     assert_eq!(function.run(engine, &7)?.results()[0].to_string(), "7");
/// }
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Engine {
    /// Machine code.
    Native,
    /// The reference interpreter, which runs the program as it is written.
    Interpreter,
}
