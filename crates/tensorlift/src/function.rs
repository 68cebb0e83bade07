//! One function of a program: interpreting it, and looking at what it compiles to.

use std::fmt;
use std::io::Write;
use std::sync::Arc;

use tensorlift_codegen::Format;
use tensorlift_interpreter::Array;
use tensorlift_ir::Func;
use tensorlift_transforms::{Entry, Options, Stage};

use crate::call::{print_to_stdout, to_tensors};
use crate::signature::{Signature, Slot, check_count};
use crate::{Engine, Error, Inputs, Outcome, Program, Result, Settings, Tensor};

/// A function of a [`Program`], with its [`Settings`]. It displays as MLIR, and cloning it is cheap.
///
/// ```
/// use ndarray::array;
/// use tensorlift::{ANY, Graph, Stage};
///
/// let graph = Graph::new();
/// let function = graph.function(graph.input::<f32>(&[ANY]).sqrt() + 1.0)?;
/// assert!(function.to_string().contains("math.sqrt"));
/// assert!(function.lower(Stage::Loops)?.to_string().contains("scf.for"));
/// assert!(function.assembly(Some("aarch64-unknown-linux-gnu"))?.contains("fsqrt"));
/// assert_eq!(function.interpret(&array![4.0_f32])?[0].to_string(), "[3.0]");
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[derive(Clone)]
pub struct Function {
    pub(crate) program: Program,
    pub(crate) signature: Arc<Signature>,
    pub(crate) settings: Settings,
}

impl Function {
    pub(crate) fn new(program: Program, func: &Func) -> Self {
        let signature = Arc::new(Signature::new(&program.module, func, program.declared.as_deref()));
        Self { program, signature, settings: Settings::default() }
    }

    /// The name, without the `@`.
    pub fn name(&self) -> &str {
        &self.signature.name
    }

    /// The program that holds the function.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// How many inputs a call takes.
    pub fn input_count(&self) -> usize {
        self.signature.parameters.len()
    }

    /// How many results a call gives.
    pub fn result_count(&self) -> usize {
        self.signature.results.len()
    }

    /// The same function, with other settings.
    pub fn with_settings(&self, settings: Settings) -> Self {
        Self { settings, ..self.clone() }
    }

    /// Fails unless `tensor` has a type and shape that the input at `position` takes.
    pub fn accepts(&self, position: usize, tensor: &Tensor) -> Result<()> {
        self.slot("input", &self.signature.parameters, position)?.check(tensor.dtype(), tensor.shape())
    }

    pub(crate) fn slot<'s>(&self, what: &str, slots: &'s [Slot], position: usize) -> Result<&'s Slot> {
        slots.get(position).ok_or_else(|| Error::new(format!("@{} has no {what} {position}", self.name())))
    }

    /// Runs the function in the reference interpreter. What it prints goes to standard output.
    pub fn interpret(&self, inputs: impl Inputs) -> Result<Vec<Tensor>> {
        struct Stdout;

        impl Write for Stdout {
            fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
                print_to_stdout(&String::from_utf8_lossy(bytes));
                Ok(bytes.len())
            }

            fn flush(&mut self) -> std::io::Result<()> {
                Ok(())
            }
        }
        Ok(self.run_interpreter(to_tensors(&inputs)?, &mut Stdout)?.results)
    }

    /// Runs the function once on either engine, and keeps all that a comparison needs.
    pub fn run(&self, engine: Engine, inputs: impl Inputs) -> Result<Outcome> {
        if engine == Engine::Native {
            return self.clone().compile_lazily().run(inputs);
        }
        let mut printed = Vec::new();
        let outcome = self.run_interpreter(to_tensors(&inputs)?, &mut printed)?;
        Ok(Outcome { printed: String::from_utf8_lossy(&printed).into_owned(), ..outcome })
    }

    fn run_interpreter(&self, inputs: Vec<Tensor>, printed: &mut (dyn Write + Send)) -> Result<Outcome> {
        let Signature { parameters, results, tolerance, .. } = &*self.signature;
        check_count("input", parameters.len(), inputs.len())?;
        let arrays = parameters.iter().zip(inputs).map(|(slot, tensor)| {
            slot.check(tensor.dtype(), tensor.shape())?;
            Ok(Array { elem: slot.ty.elem(), shape: tensor.shape().to_vec(), bytes: tensor.bytes })
        });
        let arrays = arrays.collect::<Result<Vec<_>>>()?;
        let run = tensorlift_interpreter::run(&self.program.module, self.name(), &arrays, printed)
            .map_err(|fault| self.program.error(fault))?;
        let tensor =
            |slot: &Slot, array: Array| Tensor::from_shared(slot.dtype, array.shape.into(), array.bytes);
        let memrefs = run.memref_arguments.into_iter();
        let memrefs = memrefs.map(|(position, array)| Ok((position, tensor(&parameters[position], array)?)));
        Ok(Outcome {
            results: results
                .iter()
                .zip(run.results)
                .map(|(slot, array)| tensor(slot, array))
                .collect::<Result<_>>()?,
            memrefs: memrefs.collect::<Result<_>>()?,
            printed: String::new(),
            tolerance: *tolerance,
        })
    }

    /// This function, and what it calls, at a stage on the way to its code for row-major inputs.
    pub fn lower(&self, stage: Stage) -> Result<Program> {
        self.program
            .lower_with(stage, &Options { entry: Some(self.entry()), ..self.settings.options.clone() })
    }

    /// The Cranelift IR of the function, for this machine or for a target triple.
    pub fn clif(&self, target: Option<&str>) -> Result<String> {
        self.emit(target, Format::Clif)
    }

    /// The assembly of the function, for this machine or for a target triple.
    pub fn assembly(&self, target: Option<&str>) -> Result<String> {
        self.emit(target, Format::Asm)
    }

    fn emit(&self, target: Option<&str>, format: Format) -> Result<String> {
        let program = self.program.clone().lower_for_calls(&self.signature, &self.settings, self.entry())?;
        tensorlift_codegen::emit(&program.module, self.name(), target, format)
            .map_err(|fault| program.error(fault))
    }

    fn entry(&self) -> Entry {
        Entry { name: self.name().into(), parameters: Vec::new(), destinations: None }
    }
}

impl Program {
    /// Lowers all the way, for the code generator.
    pub(crate) fn lower_for_calls(
        mut self,
        signature: &Signature,
        settings: &Settings,
        entry: Entry,
    ) -> Result<Self> {
        if let Some(slot) =
            signature.parameters.iter().chain(&signature.results).find(|slot| !slot.ty.is_ranked())
        {
            let name = &signature.name;
            return Err(Error::new(format!(
                "{slot} of @{name} is {}, but native code is called on ranked types only",
                slot.ty
            )));
        }
        let options = Options { entry: Some(entry), ..settings.options.clone() };
        let evaluate = |module| {
            let program = Program { module: Arc::new(module), declared: None, text: None };
            let outcome =
                program.function(None).ok()?.with_settings(settings.clone()).run(Engine::Native, ());
            Some(outcome.ok()?.results.into_iter().map(|tensor| tensor.bytes).collect())
        };
        tensorlift_transforms::lower_evaluating(
            Arc::make_mut(&mut self.module),
            Stage::Loops,
            &options,
            Some(&evaluate),
        )
        .map_err(|fault| self.error(fault))?;
        self.text = None;
        Ok(self)
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.program, f)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function").field("name", &self.name()).field("settings", &self.settings).finish()
    }
}
