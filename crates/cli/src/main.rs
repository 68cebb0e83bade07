//! The `tensorlift` command.

mod arguments;
mod failure;
mod load;
mod measure;
mod npy;
mod opt;
mod outputs;
mod progress;
mod source;

use std::path::PathBuf;
use std::process::ExitCode;

use arguments::{Call, Command, Emit, Entry};
use clap::Parser;
use failure::{Failure, Result, print};
use source::Source;
use tensorlift::{Engine, Settings};

fn main() -> ExitCode {
    let done = match Command::parse() {
        Command::Run { call, outputs, engine } => run(&call, &outputs, engine),
        Command::Check { call, seed } => measure::check(&call, &seed),
        Command::Bench(bench) => bench.execute(),
        Command::Opt(opt) => opt.execute(),
        Command::Compile { entry, target, emit } => compile(&entry, target.as_deref(), emit),
    };
    done.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(call: &Call, outputs: &[PathBuf], engine: Engine) -> Result {
    let function = call.function()?;
    let (name, wanted, given) = (function.name(), function.result_count(), outputs.len());
    if given != 0 && given != wanted {
        return Err(Failure::fault(format_args!("@{name} needs {wanted} --output, but got {given}")));
    }
    let inputs = call.given_inputs(&function)?;
    let results = match engine {
        Engine::Native => call.entry.compile(function)?.call(&inputs)?,
        Engine::Interpreter => function.interpret(&inputs)?,
    };
    if outputs.is_empty() {
        results.iter().try_for_each(|result| print(format_args!("{result}\n")))
    } else {
        outputs::save(outputs, &results)
    }
}

fn compile(entry: &Entry, target: Option<&str>, emit: Emit) -> Result {
    let function = entry.parse(Source::read(&entry.file)?, Settings::default())?;
    print(match emit {
        Emit::Clif => function.clif(target)?,
        Emit::Asm => function.assembly(target)?,
    })
}
