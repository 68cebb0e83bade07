//! Checks native code against references, times it, and supplies inputs for both.

mod costs;
mod literal;
mod made_up;
mod outcome;
mod timing;
mod tolerance;

use std::time::Duration;

pub use costs::{Allocation, Origin, Section};
pub use outcome::Outcome;
use tensorlift_transforms::Stage;
pub use timing::median_time;
pub(crate) use tolerance::Tolerance;

use crate::call::to_tensors;
use crate::{Engine, Error, Function, Inputs, Kernel, Result, Tensor};

impl Function {
    /// Reads a literal as the input at `position`.
    ///
    /// | Literal | Meaning |
    /// |---|---|
    /// | `[[1, 2], [3, 4]]` | nested lists |
    /// | `7`, `-0.5`, `nan`, `inf`, `true` | a scalar, or every element |
    /// | `zeros` | every element is zero |
    /// | `iota` | 0, 1, 2 and so on, in row-major order |
    /// | `random` | floats in `-1..1` or integers in `0..8`, seeded by `position` |
    ///
    /// All but lists may end in a shape, as in `iota<3x4>`, which a type with dynamic extents needs.
    ///
    /// ```
    /// use tensorlift::{ANY, Graph};
    ///
    /// let graph = Graph::new();
    /// let function = graph.function(graph.input::<i32>(&[ANY, 2]))?;
    /// assert_eq!(function.parse_input(0, "iota<1x2>")?.to_string(), "[[0, 1]]");
    /// # Ok::<(), tensorlift::Error>(())
    /// ```
    pub fn parse_input(&self, position: usize, literal: &str) -> Result<Tensor> {
        literal::parse(self.slot("input", &self.signature.parameters, position)?, literal, position as u64)
    }

    /// Reads a literal, as [`parse_input`](Self::parse_input) does, as the result at `position`.
    pub fn parse_result(&self, position: usize, literal: &str) -> Result<Tensor> {
        literal::parse(self.slot("result", &self.signature.results, position)?, literal, position as u64)
    }

    /// Random inputs on which the function runs without a fault: extents agree, indices are in range and
    /// divisors are not zero.
    ///
    /// ```
    /// use ndarray::Axis;
    /// use tensorlift::{ANY, Graph};
    ///
    /// let graph = Graph::new();
    /// let rows = graph.input::<f32>(&[10, 4]).take(Axis(0), graph.input::<i64>(&[ANY]));
    /// let function = graph.function(rows)?;
    /// let inputs = function.make_up_inputs(1)?;
    /// assert!(inputs[1].view::<i64>()?.iter().all(|index| (0..10).contains(index)));
    /// function.compile()?.check(&inputs)?;
    /// # Ok::<(), tensorlift::Error>(())
    /// ```
    pub fn make_up_inputs(&self, seed: u64) -> Result<Vec<Tensor>> {
        if self.input_count() == 0 {
            return Ok(Vec::new());
        }
        let (lowered, kernel) = (self.lower(Stage::Linalg)?, self.clone().compile()?);
        let func = lowered.module.func(self.name()).expect("lowering keeps the entry");
        let mut first_fault = None;
        for inputs in made_up::candidates(func, &self.signature.parameters, seed) {
            let inputs = inputs?;
            // Native code is the quick judge. It does not have the last word, or its own faults would hide.
            match kernel.run(&inputs).or_else(|_| self.run(Engine::Interpreter, &inputs)) {
                Ok(_) => return Ok(inputs),
                Err(fault) => first_fault = first_fault.or(Some(fault)),
            }
        }
        Err(first_fault
            .expect("there are candidates")
            .with_note("no valid inputs could be made up, so give some"))
    }
}

/// The median times of warm calls on both engines.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Timing {
    /// A call of native code, with its results allocated and dropped.
    pub native: Duration,
    /// A call of the interpreter.
    pub interpreter: Duration,
}

impl Kernel {
    /// Fails, with the first difference, unless native code and the interpreter agree on `inputs`.
    ///
    /// ```
    /// use ndarray::{Axis, array};
    /// use tensorlift::{ANY, Graph};
    ///
    /// let graph = Graph::new();
    /// let kernel = graph.compile(graph.input::<f32>(&[ANY, 2]).sum_axis(Axis(1)))?;
    /// let x = array![[1.0_f32, 2.0], [3.0, 4.0]];
    /// kernel.check(&x)?;
    /// kernel.check_against(&x, |x| x.sum_axis(Axis(1)))?;
    /// println!("{:?}", kernel.time(&x)?);
    /// # Ok::<(), tensorlift::Error>(())
    /// ```
    pub fn check(&self, inputs: impl Inputs) -> Result<()> {
        match (self.run(&inputs), self.function()?.run(Engine::Interpreter, &inputs)) {
            (Ok(native), Ok(reference)) => native.compare(&reference),
            (Err(fault), Err(_)) => Err(fault),
            (Err(fault), Ok(_)) => Err(fault.with_note("only native code has this fault")),
            (Ok(_), Err(fault)) => Err(fault.with_note("only the interpreter has this fault")),
        }
    }

    /// Fails, with the first difference, unless the kernel gives the arrays that `reference` makes of the
    /// same inputs. [`Outcome`] says how closely they must agree.
    pub fn check_against<I: Inputs, R: Inputs>(
        &self,
        inputs: I,
        reference: impl FnOnce(I) -> R,
    ) -> Result<()> {
        self.run(&inputs)?.compare_results(reference(inputs))
    }

    /// Times native code and the interpreter on `inputs`, as [`median_time`] does.
    pub fn time(&self, inputs: impl Inputs) -> Result<Timing> {
        let (function, tensors) = (self.function()?, to_tensors(&inputs)?);
        let native = median_time::<_, Error>(|| self.run(&inputs))?;
        Ok(Timing { native, interpreter: median_time(|| function.run(Engine::Interpreter, &tensors))? })
    }
}
