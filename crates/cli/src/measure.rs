//! The `check` and `bench` commands.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::json;
use tensorlift::{Engine, Function, Section, Tensor, median_time};

use crate::arguments::{Bench, Call, Seed};
use crate::failure::{Failure, Result, note, print};
use crate::source::Source;

/// How long `bench` waits for an interpreter that it was not asked for by name.
const INTERPRETER_DEADLINE: Duration = Duration::from_secs(8);
/// `check` times a quicker first run of the interpreter again, warm.
const LONG_RUN: Duration = Duration::from_millis(50);
const LISTED_SECTIONS: usize = 20;

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

fn describe(tensors: &[Tensor]) -> String {
    let types: Vec<String> =
        tensors.iter().map(|tensor| format!("{}{:?}", tensor.dtype(), tensor.shape())).collect();
    if types.is_empty() { "none".into() } else { types.join(", ") }
}

#[derive(Default)]
struct Times {
    compile: Option<Duration>,
    native: Option<Duration>,
    interpreter: Option<Duration>,
}

impl Times {
    fn print(&self) -> Result {
        for (name, time) in
            [("compile", self.compile), ("native", self.native), ("interpreter", self.interpreter)]
        {
            time.map_or(Ok(()), |time| print(format_args!("{name:12} {time:.2?}\n")))?;
        }
        self.interpreter.zip(self.native).map_or(Ok(()), |(interpreter, native)| {
            print(format_args!("speed-up     {:.1}x\n", interpreter.div_duration_f64(native)))
        })
    }
}

pub fn check(call: &Call, seed: &Seed) -> Result {
    let function = call.function()?;
    let (kernel, compile) = timed(|| call.entry.compile(function.clone()));
    let (kernel, inputs) = (kernel?, call.given_or_made_up_inputs(&function, seed)?);
    let interpret = || function.run(Engine::Interpreter, &inputs);
    let (reference, first_time) = timed(interpret);
    let (Ok(native), Ok(reference)) = (kernel.run(&inputs), reference) else {
        // This says which of the engines has the fault.
        return Ok(kernel.check(&inputs)?);
    };
    native.compare(&reference).map_err(|difference| {
        Failure::fault(format_args!("native code disagrees with the interpreter: {}", difference.message()))
    })?;
    let closeness = if native.is_exact() { "bit for bit" } else { "within the tolerance for its float ops" };
    print(format_args!("ok: native code for @{} matches the interpreter {closeness}\n", function.name()))?;
    print(format_args!("inputs       {}\nresults      {}\n", describe(&inputs), describe(native.results())))?;
    drop((native, reference));
    let interpreter = if first_time < LONG_RUN { median_time(interpret)? } else { first_time };
    let native = median_time(|| kernel.run(&inputs))?;
    Times { compile: Some(compile), native: Some(native), interpreter: Some(interpreter) }.print()
}

impl Bench {
    pub fn execute(&self) -> Result {
        let Self { call, seed, engine, .. } = self;
        if self.profile && *engine == Some(Engine::Interpreter) {
            return Err(Failure::Usage(
                "--profile times native code, so it cannot go with --engine interpreter".into(),
            ));
        }
        let (source, mut times) = (Source::read(&call.entry.file)?, Times::default());
        let (function, kernel) = if *engine == Some(Engine::Interpreter) {
            (call.entry.parse(source, call.settings())?, None)
        } else {
            let (kernel, time) = timed(|| call.entry.compile(call.entry.parse(source, call.settings())?));
            times.compile = Some(time);
            kernel.and_then(|kernel| Ok((kernel.function()?, Some(kernel))))?
        };
        let inputs = call.given_or_made_up_inputs(&function, seed)?;
        times.native = kernel.map(|kernel| median_time(|| kernel.run(&inputs))).transpose()?;
        let sections = self.profile.then(|| function.profile(&inputs)).transpose()?;
        times.interpreter = match engine {
            Some(Engine::Native) => None,
            Some(Engine::Interpreter) => time_interpreter(function, inputs, Duration::MAX)?,
            None => time_interpreter(function, inputs, INTERPRETER_DEADLINE)?,
        };
        if self.json {
            return print(format_args!("{}\n", to_json(&times, sections.as_deref())));
        }
        times.print()?;
        sections.map_or(Ok(()), print_profile)
    }
}

/// The interpreter cannot be stopped, so past the deadline it is left behind for the process's exit.
fn time_interpreter(function: Function, inputs: Vec<Tensor>, deadline: Duration) -> Result<Option<Duration>> {
    let (sender, receiver) = mpsc::channel();
    let main_stack_size = std::thread::Builder::new().stack_size(8 << 20);
    main_stack_size
        .spawn(move || sender.send(median_time(|| function.run(Engine::Interpreter, &inputs))))
        .map_err(Failure::fault)?;
    let time = receiver.recv_timeout(deadline).ok().transpose()?;
    if time.is_none() {
        note(format_args!("note: the interpreter took over {deadline:?}; --engine interpreter waits for it"));
    }
    Ok(time)
}

fn to_json(times: &Times, sections: Option<&[Section]>) -> serde_json::Value {
    let mut object = json!({});
    for (key, time) in
        [("compile_s", times.compile), ("native_s", times.native), ("interpreter_s", times.interpreter)]
    {
        if let Some(time) = time {
            object[key] = time.as_secs_f64().into();
        }
    }
    if let Some(sections) = sections {
        let entry = |Section { origin, time, .. }: &Section| json!({ "op": origin.op, "line": origin.line, "time_s": time.as_secs_f64() });
        object["profile"] = sections.iter().map(entry).collect();
    }
    object
}

fn print_profile(mut sections: Vec<Section>) -> Result {
    let sum = |sections: &[Section]| sections.iter().map(|section| section.time).sum::<Duration>();
    let total = sum(&sections).max(Duration::from_nanos(1));
    let row = |time: Duration, what: &dyn std::fmt::Display| {
        print(format_args!("{time:>10.2?} {:5.1}%  {what}\n", 100.0 * time.div_duration_f64(total)))
    };
    sections.sort_by_key(|section| std::cmp::Reverse(section.time));
    let (listed, others) = sections.split_at(sections.len().min(LISTED_SECTIONS));
    print("\n      time  share  loop nest\n")?;
    listed.iter().try_for_each(|section| row(section.time, &section.origin))?;
    if others.is_empty() { Ok(()) } else { row(sum(others), &format_args!("{} more", others.len())) }
}
