//! The reference semantics of every op at every stage, on ndarray.
//!
//! This crate knows nothing of the passes or of the code generator, so that it can judge them. It
//! trusts the verifier for types, and checks every extent, index and divisor itself.

/// Returns an error unless the condition holds. The machine adds the location of the op.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(tensorlift_ir::Error::unlocated(format!($($message)*)));
        }
    };
}

mod buffer;
mod datum;
mod decode;
mod layout;
mod machine;
mod ops;
mod view;

use std::io::Write;

use tensorlift_ir::limits::MAX_CALL_DEPTH;
use tensorlift_ir::{Bytes, Elem, Error, Module, Result, Type};

use datum::Datum;
use decode::Program;
use machine::Machine;
use view::View;

/// A scalar, vector, tensor or memref that enters or leaves a call. A scalar has rank 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    pub elem: Elem,
    pub shape: Vec<usize>,
    /// Row-major, with one byte of 0 or 1 for an `i1`.
    pub bytes: Bytes,
}

/// What a call left behind.
#[derive(Clone, Debug)]
pub struct Run {
    pub results: Vec<Array>,
    /// The position and final contents of each memref argument.
    pub memref_arguments: Vec<(usize, Array)>,
}

/// Generous for the host frames between one block and a block nested in it, in a debug build.
const STACK_PER_LEVEL: usize = 32 << 10;

/// How many levels the caller's own stack is trusted to hold.
const LEVELS_ON_CALLERS_STACK: usize = 12;

/// Calls `function` of a verified module. What the program prints goes to `printed` at once.
pub fn run(
    module: &Module,
    function: &str,
    inputs: &[Array],
    printed: &mut (dyn Write + Send),
) -> Result<Run> {
    let program = Program::decode(module);
    let levels = program.nesting * if program.has_calls { MAX_CALL_DEPTH + 1 } else { 1 };
    let mut call = || call_entry(&program, function, inputs, printed);
    if levels <= LEVELS_ON_CALLERS_STACK {
        return call();
    }
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(levels * STACK_PER_LEVEL).spawn_scoped(scope, call);
        let thread = thread.map_err(|error| Error::unlocated(format!("cannot make a stack: {error}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn call_entry(program: &Program, name: &str, inputs: &[Array], printed: &mut dyn Write) -> Result<Run> {
    let missing = || Error::unlocated(format!("there is no function @{name} with a body"));
    let function = program.functions.get(name).ok_or_else(missing)?;
    let (types, at_function) = (&function.func.param_types, machine::locate(function.func.loc));
    require!(types.len() == inputs.len(), "@{name} takes {} inputs, not {}", types.len(), inputs.len());
    let arguments = inputs.iter().zip(types).map(|(input, ty)| admit(input, ty));
    let arguments = arguments.collect::<Result<datum::Data>>().map_err(&at_function)?;
    let memrefs = arguments.iter().cloned().enumerate().filter(|&(position, _)| types[position].is_memref());
    let memrefs: Vec<_> = memrefs.collect();
    let results = Machine::new(program, printed).call(function, arguments)?;
    let results = results.into_iter().map(Datum::into_array).collect::<Result<_>>().map_err(&at_function)?;
    let memrefs = memrefs.into_iter().map(|(position, memref)| Ok((position, memref.into_array()?)));
    Ok(Run { results, memref_arguments: memrefs.collect::<Result<_>>().map_err(&at_function)? })
}

fn admit(input: &Array, ty: &Type) -> Result<Datum> {
    let (given, wanted) = (input.elem, ty.elem());
    require!(given == wanted, "an input holds {}, but its parameter takes {}", given.name(), wanted.name());
    let sizes: layout::Numbers = input.shape.iter().map(|&extent| extent as i64).collect();
    let view = View::shared(given, &sizes, input.bytes.clone())?;
    view.layout.check_shape(ty)?;
    Ok(if ty.is_scalar() {
        view.load(&[])?.into()
    } else if ty.is_memref() {
        view.copied_as(ty)?.into()
    } else {
        view.into()
    })
}
