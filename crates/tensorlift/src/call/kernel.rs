//! Compiled functions, and the ways to call them.

use std::fmt;
use std::io::Write;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use tensorlift_codegen::{Buffers, CallOptions, Code};
use tensorlift_ir::{Loc, Source};

use super::frame::Frame;
use super::plain::Words;
use super::results::receive;
use super::variants::{Key, Variants};
use super::{Each, View};
use crate::signature::{Signature, check_count};
use crate::{
    Arguments, Error, Function, Inputs, Outcome, Outputs, Program, Result, Results, Settings, Tensor,
};

/// A function compiled to machine code. Threads may share it, and it stays usable after an error.
///
/// Dynamic extents need no new code. The first call with a new kind of memory layout, such as a
/// column-major input, compiles a variant for it, and so does the first `call_into` or `call_in_place`.
/// What a program prints goes to standard output.
///
/// ```
/// use ndarray::{Array2, Axis, array};
/// use tensorlift::{ANY, Graph};
///
/// let graph = Graph::new();
/// let (table, ids) = (graph.input::<f32>(&[ANY, 2]), graph.input::<u8>(&[ANY]));
/// let kernel = graph.compile(table.take(Axis(0), ids))?;
///
/// let (table, ids) = (array![[1.0_f32, 2.0], [3.0, 4.0]], array![1_u8, 1, 0]);
/// let rows: Array2<f32> = kernel.call((&table, &ids))?;
/// assert_eq!(rows, array![[3.0, 4.0], [3.0, 4.0], [1.0, 2.0]]);
/// # Ok::<(), tensorlift::Error>(())
/// ```
pub struct Kernel {
    recipe: Recipe,
    signature: Arc<Signature>,
    settings: Settings,
    variants: Variants,
}

/// Where further variants come from.
enum Recipe {
    Program(Program),
    /// The first variant used the module up, which spares a copy of it. It can be parsed again.
    Text(Source, Range<usize>),
}

pub(crate) fn print_to_stdout(text: &str) {
    // A closed pipe is no fault of the program's.
    let _ = std::io::stdout().write_all(text.as_bytes());
}

impl Function {
    /// Compiles the function for this machine.
    pub fn compile(self) -> Result<Kernel> {
        let Self { program, signature, settings } = self;
        let recipe = match (&program.module.source, &program.text) {
            (Some(source), Some(range)) if Arc::strong_count(&program.module) == 1 => {
                Recipe::Text(source.clone(), range.clone())
            }
            _ => Recipe::Program(program.clone()),
        };
        let kernel = Kernel { recipe, signature, settings, variants: Variants::default() };
        kernel.variants.get(&Key::default(), &kernel.signature, |key| kernel.compile(program, key))?;
        Ok(kernel)
    }

    /// A kernel that compiles nothing until it is called.
    pub(crate) fn compile_lazily(self) -> Kernel {
        let Self { program, signature, settings } = self;
        Kernel { recipe: Recipe::Program(program), signature, settings, variants: Variants::default() }
    }
}

impl Kernel {
    /// Runs the kernel, and returns new arrays.
    #[inline]
    pub fn call<R: Results>(&self, inputs: impl Inputs) -> Result<R> {
        let mut words: Words = [MaybeUninit::uninit(); _];
        let Some((words, code)) =
            self.signature.pattern.call(&inputs, &mut words).zip(self.variants.plain(false))
        else {
            return self.call_with_frame(inputs);
        };
        // SAFETY: the words are those of borrowed row-major tensors that fit, which this code only reads.
        unsafe {
            receive(&self.signature.results, |results| {
                code.call(words, results, self.options(&mut print_to_stdout))
                    .map_err(|fault| self.error(fault))
            })
        }
    }

    #[inline(never)]
    fn call_with_frame<R: Results>(&self, inputs: impl Inputs) -> Result<R> {
        let mut frame = Frame::new(&self.signature);
        inputs.visit(&mut frame)?;
        // SAFETY: `inputs` is still borrowed.
        unsafe { self.finish(&frame, self.options(&mut print_to_stdout)) }
    }

    /// Runs the kernel, and writes its results to the caller's arrays, which must have their shapes.
    ///
    /// A warm call with few arrays takes no lock, and allocates only the temporaries that the function
    /// needs. After an error, `outputs` may be partly written.
    ///
    /// ```
    /// use ndarray::{Array2, array};
    /// use tensorlift::{ANY, Graph};
    ///
    /// let graph = Graph::new();
    /// let kernel = graph.compile(-graph.input::<i32>(&[ANY]))?;
    /// let mut matrix = Array2::<i32>::zeros((2, 2));
    /// kernel.call_into(&array![1, 2], matrix.column_mut(1))?;
    /// assert_eq!(matrix, array![[0, -1], [0, -2]]);
    /// # Ok::<(), tensorlift::Error>(())
    /// ```
    #[inline(always)]
    pub fn call_into(&self, inputs: impl Inputs, mut outputs: impl Outputs) -> Result<()> {
        let mut words: Words = [MaybeUninit::uninit(); _];
        let words = self.signature.pattern.call_into(&inputs, &mut outputs, &mut words);
        let Some((words, code)) = words.zip(self.variants.plain(true)) else {
            return self.call_into_with_frame(inputs, outputs);
        };
        // SAFETY: the words are those of borrowed row-major tensors that fit. This code writes only to the
        // outputs, which are lent mutably, and returns no results.
        let outcome = unsafe { code.call(words, &mut [], self.options(&mut print_to_stdout)) };
        outcome.map(drop).map_err(|fault| self.error(fault))
    }

    #[inline(never)]
    fn call_into_with_frame(&self, inputs: impl Inputs, mut outputs: impl Outputs) -> Result<()> {
        if !self.signature.returns_only_tensors {
            return assign(self.call(inputs)?, &self.signature, &mut outputs);
        }
        let mut frame = Frame::new(&self.signature);
        inputs.visit(&mut frame)?;
        check_count("input", self.signature.parameters.len(), frame.visited)?;
        frame.begin_destinations();
        outputs.lend(&mut frame)?;
        check_count("output", self.signature.results.len(), frame.visited)?;
        // SAFETY: `inputs` and `outputs` are still borrowed, and no results are returned.
        unsafe { self.invoke(&frame, &mut [], self.options(&mut print_to_stdout)) }.map(drop)
    }

    /// Runs the kernel on arrays of which some are lent mutably, and returns the results that are left.
    ///
    /// The first lent tensor is replaced by the first result, the second by the second, and so on. Only
    /// what changes is written. A lent memref sees the function's writes. After an error, lent arrays may
    /// be partly written.
    ///
    /// ```
    /// use ndarray::{Axis, array};
    /// use tensorlift::{ANY, Graph};
    ///
    /// let graph = Graph::new();
    /// let (counts, seen) = (graph.input::<u32>(&[ANY]), graph.input::<usize>(&[ANY]));
    /// let kernel = graph.compile(counts.scatter_add(Axis(0), seen, 1))?;
    /// let mut counts = array![0_u32, 0, 0];
    /// kernel.call_in_place((&mut counts, &array![2_usize, 0, 2]))?;
    /// assert_eq!(counts, array![1, 0, 2]);
    /// # Ok::<(), tensorlift::Error>(())
    /// ```
    #[inline]
    pub fn call_in_place(&self, mut arguments: impl Arguments) -> Result<Vec<Tensor>> {
        let mut frame = Frame::new(&self.signature);
        arguments.lend(&mut frame)?;
        // SAFETY: `arguments` is still borrowed.
        unsafe { self.finish(&frame, self.options(&mut print_to_stdout)) }
    }

    /// Runs the kernel, and keeps all that a comparison with the interpreter needs.
    pub fn run(&self, inputs: impl Inputs) -> Result<Outcome> {
        self.run_timed(&inputs, &mut [])
    }

    pub(crate) fn run_timed(&self, inputs: &impl Inputs, profile: &mut [Duration]) -> Result<Outcome> {
        let (mut frame, mut printed) = (Frame::new(&self.signature), String::new());
        inputs.visit(&mut frame)?;
        let mut print = |text: &str| printed.push_str(text);
        // SAFETY: `inputs` is still borrowed.
        let results = unsafe { self.finish(&frame, CallOptions { profile, ..self.options(&mut print) }) }?;
        let memrefs = frame.copies.into_iter().map(|copy| Ok((copy.position, copy.into_contents()?)));
        let memrefs = memrefs.collect::<Result<_>>()?;
        Ok(Outcome { results, memrefs, printed, tolerance: self.signature.tolerance })
    }

    /// The function that the kernel was compiled from.
    pub fn function(&self) -> Result<Function> {
        Ok(Function {
            program: self.program()?,
            signature: self.signature.clone(),
            settings: self.settings.clone(),
        })
    }

    /// The places of the timers in a profiled kernel.
    pub(crate) fn sections(&self) -> Result<&[Loc]> {
        Ok(self.code(&Key::default())?.sections())
    }

    fn program(&self) -> Result<Program> {
        match &self.recipe {
            Recipe::Program(program) => Ok(program.clone()),
            Recipe::Text(source, range) => Program::parse_range(source, range.clone(), &mut |_| {}),
        }
    }

    #[inline(always)]
    fn code(&self, key: &Key) -> Result<&Code> {
        self.variants.get(key, &self.signature, |key| self.compile(self.program()?, key))
    }

    #[cold]
    fn compile(&self, program: Program, key: &Key) -> Result<Code> {
        let program = program.lower_for_calls(&self.signature, &self.settings, key.entry(&self.signature))?;
        let compile = if self.settings.profile {
            tensorlift_codegen::compile_profiled
        } else {
            tensorlift_codegen::compile
        };
        compile(&program.module, &self.signature.name).map_err(|fault| program.error(fault))
    }

    #[inline(always)]
    fn options<'p>(&self, print: &'p mut (dyn FnMut(&str) + Send)) -> CallOptions<'p> {
        CallOptions { threads: self.settings.thread_limit(), print: Some(print), profile: &mut [] }
    }

    /// Makes a call without destinations.
    ///
    /// # Safety
    ///
    /// The arrays that `frame` visited must still be borrowed.
    unsafe fn finish<R: Results>(&self, frame: &Frame<'_>, options: CallOptions<'_>) -> Result<R> {
        check_count("input", self.signature.parameters.len(), frame.visited)?;
        let slots = &self.signature.results[frame.held_results..];
        // SAFETY: the frame has a checked array for each parameter, and the code returns `slots`.
        unsafe { receive(slots, |results| self.invoke(frame, results, options)) }
    }

    /// # Safety
    ///
    /// `frame` must be complete, with its arrays still borrowed, and `results` must fit what is returned.
    #[inline(always)]
    unsafe fn invoke(
        &self,
        frame: &Frame<'_>,
        results: &mut [u64],
        options: CallOptions<'_>,
    ) -> Result<Buffers> {
        let code = self.code(&frame.key)?;
        // SAFETY: the code was compiled for the layouts that the frame found. It writes only to the arrays
        // that the key marks, which are lent mutably, and to memrefs that are lent or copied.
        let outcome = unsafe { code.call(&frame.words, results, options) };
        for copy in &frame.copies {
            // SAFETY: the arrays are still borrowed.
            unsafe { copy.write_back() };
        }
        outcome.map_err(|fault| self.error(fault))
    }

    #[cold]
    fn error(&self, fault: tensorlift_ir::Error) -> Error {
        match &self.recipe {
            Recipe::Program(program) => program.error(fault),
            Recipe::Text(source, _) => Error::in_source(fault, Some(source)),
        }
    }
}

/// Copies results that could not be written where they belong.
fn assign(results: Vec<Tensor>, signature: &Signature, outputs: &mut impl Outputs) -> Result<()> {
    let mut count = 0;
    outputs.lend(&mut Each(|output: View<'_>| {
        count += 1;
        let Some((result, slot)) = results.get(count - 1).zip(signature.results.get(count - 1)) else {
            return Ok(());
        };
        if !slot.takes(output.dtype) || result.shape() != output.shape {
            let (dtype, shape) = (result.dtype(), result.shape());
            return Err(Error::new(format!(
                "{slot} is {dtype}{shape:?}, but got {}{:?}",
                output.dtype, output.shape
            )));
        }
        result.visit(&mut Each(|result: View<'_>| {
            // SAFETY: the output is lent mutably, and has the result's shape and element size.
            unsafe { result.copy_to(output.first, output.strides) };
            Ok(())
        }))
    }))?;
    check_count("output", results.len(), count)
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("name", &self.signature.name)
            .field("variants", &self.variants.count())
            .finish()
    }
}
