//! The command line's grammar.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, ValueEnum};
use tensorlift::{Engine, Program, Settings, Stage};

/// Runs, checks, times and optimises MLIR tensor programs.
#[derive(Parser)]
#[command(name = "tensorlift", version)]
pub enum Command {
    /// Run a function, and print or save its results
    Run {
        #[command(flatten)]
        call: Call,
        /// Where to save a result; give one for each, in order
        #[arg(long = "output", value_name = "Y.npy")]
        outputs: Vec<PathBuf>,
        /// What runs the function
        #[arg(long, default_value = "native", value_parser = engines())]
        engine: Engine,
    },
    /// Compare native code with the reference interpreter, and time both
    Check {
        #[command(flatten)]
        call: Call,
        #[command(flatten)]
        seed: Seed,
    },
    /// Time the compiler and warm calls
    Bench(Bench),
    /// Verify a program, rewrite or lower it, and print it
    Opt(Opt),
    /// Print the code that a function compiles to
    Compile {
        #[command(flatten)]
        entry: Entry,
        /// An x86-64 or AArch64 target, such as aarch64-unknown-linux-gnu [default: this machine]
        #[arg(long, value_name = "TRIPLE")]
        target: Option<String>,
        /// What to print
        #[arg(long)]
        emit: Emit,
    },
}

#[derive(Args)]
pub struct Entry {
    /// An MLIR file, or - for standard input
    pub file: PathBuf,
    /// The function to use [default: main, or the only public one]
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
}

#[derive(Args)]
pub struct Call {
    #[command(flatten)]
    pub entry: Entry,
    /// An argument: a .npy file, or a literal such as 3, [[1,2],[3,4]], iota, zeros or random<3x4>
    #[arg(long = "input", value_name = "X", allow_hyphen_values = true)]
    pub inputs: Vec<PathBuf>,
    /// The most threads that native code may use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Call {
    pub fn settings(&self) -> Settings {
        self.threads.map_or_else(Settings::default, |count| Settings::default().threads(count.get()))
    }
}

#[derive(Args)]
pub struct Seed {
    /// Seeds the inputs that are made up when none are given
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Args)]
pub struct Bench {
    #[command(flatten)]
    pub call: Call,
    #[command(flatten)]
    pub seed: Seed,
    /// Time only this engine
    #[arg(long, value_parser = engines())]
    pub engine: Option<Engine>,
    /// Break a native call down by loop nest
    #[arg(long)]
    pub profile: bool,
    /// Print one JSON object, with times in seconds
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Opt {
    /// An MLIR file, or - for standard input
    pub file: PathBuf,
    /// Passes to run, in order
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', value_parser = passes())]
    pub passes: Vec<String>,
    /// After the passes, lower to this stage
    #[arg(long, default_value = "tensor", value_parser = stages())]
    pub stage: Stage,
    /// Treat the parts between `// -----` lines as separate programs
    #[arg(long)]
    pub split_input_file: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Emit {
    /// Cranelift IR
    Clif,
    /// Assembly
    Asm,
}

fn one_of<T, const N: usize>(choices: [(&'static str, T); N]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + 'static,
{
    PossibleValuesParser::new(choices.map(|(name, _)| name)).try_map(move |given| {
        choices.iter().find(|(name, _)| *name == given).map(|&(_, value)| value).ok_or("unknown value")
    })
}

fn engines() -> impl TypedValueParser<Value = Engine> {
    one_of([("native", Engine::Native), ("interpreter", Engine::Interpreter)])
}

fn stages() -> impl TypedValueParser<Value = Stage> {
    one_of(Stage::ALL.map(|stage| (stage.name(), stage)))
}

fn passes() -> PossibleValuesParser {
    PossibleValuesParser::new(Program::passes().map(|(name, summary)| PossibleValue::new(name).help(summary)))
}
