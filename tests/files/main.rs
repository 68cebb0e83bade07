//! Runs every `.mlir` file under `tests/files` as a test. `directives.rs` has the format.

mod directives;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use directives::{Directives, Expectation, Run};
use libtest_mimic::{Arguments, Trial};
use tensorlift::{Engine, Function, Outcome, Program, Settings, Stage, Tensor};

type Verdict<T = ()> = Result<T, Box<dyn Error>>;

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let trials = mlir_files(&root).into_iter().map(|path| {
        let name = path.strip_prefix(&root).unwrap().with_extension("").display().to_string();
        Trial::test(name, move || Ok(check_file(&path)?))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn mlir_files(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(mlir_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "mlir") {
            found.push(path);
        }
    }
    found.sort();
    found
}

fn check_file(path: &Path) -> Verdict {
    let text = fs::read_to_string(path)?;
    let mut rewritten = Vec::new();
    for (number, chunk) in text.split("// -----").enumerate() {
        rewritten.extend(check_chunk(chunk).map_err(|error| format!("chunk {}: {error}", number + 1))?);
    }
    let (snapshot, actual) = (path.with_extension("expected"), rewritten.join("// -----\n"));
    if rewritten.is_empty() || fs::read_to_string(&snapshot).is_ok_and(|expected| expected == actual) {
        Ok(())
    } else if std::env::var_os("UPDATE_EXPECT").is_some() {
        Ok(fs::write(snapshot, actual)?)
    } else {
        Err(format!("differs from {} (UPDATE_EXPECT=1 accepts it):\n{actual}", snapshot.display()).into())
    }
}

/// Returns what the chunk's passes made of it, if it names any.
fn check_chunk(text: &str) -> Verdict<Option<String>> {
    let directives = Directives::parse(text)?;
    let loaded =
        Program::parse(text).and_then(|program| Ok((program.run_passes(&directives.passes)?.0, program)));
    if let Some((line, message)) = directives.error {
        let error = loaded.err().ok_or("was accepted")?;
        let matches = error.line() == Some(line) && error.message().contains(message);
        return if matches {
            Ok(None)
        } else {
            Err(format!("wanted `{message}` on line {line}: {error}").into())
        };
    }
    let (rewritten, program) = loaded?;
    let (before, after) = (reparse(&program)?, reparse(&rewritten)?);
    let fired = before.to_string() != after.to_string();
    if !directives.passes.is_empty() && fired == directives.unchanged {
        return Err(
            format!("wanted the passes to {}:\n{after}", if fired { "do nothing" } else { "fire" }).into()
        );
    }
    for run in &directives.runs {
        check_run(&program, run).map_err(|error| format!("@{}: {error}", run.function))?;
        if fired {
            check_run(&after, run).map_err(|error| format!("@{} after the passes: {error}", run.function))?;
            let inputs = parse_inputs(&program.function(Some(run.function))?, run)?;
            let interpret =
                |program: &Program| program.function(Some(run.function))?.run(Engine::Interpreter, &inputs);
            agree(&interpret(&program), &interpret(&after))
                .map_err(|error| format!("the passes changed a result: {error}"))?;
        }
    }
    Ok(fired.then(|| after.to_string()))
}

/// Printing and parsing must reach a fixed point at once.
fn reparse(program: &Program) -> Verdict<Program> {
    let text = program.to_string();
    let parsed = Program::parse(&text).map_err(|error| format!("{error}\nin the printed text:\n{text}"))?;
    if parsed.to_string() == text {
        Ok(parsed)
    } else {
        Err(format!("{text}\nprints again as\n{parsed}").into())
    }
}

fn parse_inputs(function: &Function, run: &Run) -> Verdict<Vec<Tensor>> {
    let inputs =
        run.inputs.iter().enumerate().map(|(position, literal)| function.parse_input(position, literal));
    Ok(inputs.collect::<Result<_, _>>()?)
}

/// The interpreter on the program as written is the judge of every stage and of native code.
fn check_run(program: &Program, run: &Run) -> Verdict {
    let function = program.function(Some(run.function))?;
    let inputs = parse_inputs(&function, run)?;
    let reference = function.run(Engine::Interpreter, &inputs);
    meets(&function, &reference, &run.expectation)?;
    // The stages are the same on every processor, so a run for another one may leave them out.
    let stages = if std::env::var_os("NATIVE_ONLY").is_some() { &[] } else { &Stage::ALL[1..] };
    for &stage in stages {
        let lowered = reparse(&program.lower(stage)?)?;
        let outcome = lowered.function(Some(run.function))?.run(Engine::Interpreter, &inputs);
        agree(&reference, &outcome)
            .map_err(|error| format!("at stage {}: {error}\n{lowered}", stage.name()))?;
    }
    let eager = Settings::default().threads(3).parallel_threshold(0);
    for settings in [Settings::default(), eager] {
        let outcome = function.with_settings(settings.clone()).run(Engine::Native, &inputs);
        agree(&reference, &outcome).map_err(|error| format!("natively, with {settings:?}: {error}"))?;
        if let Expectation::Fails(_) = run.expectation {
            meets(&function, &outcome, &run.expectation)?;
        }
    }
    Ok(())
}

fn agree(reference: &tensorlift::Result<Outcome>, actual: &tensorlift::Result<Outcome>) -> Verdict {
    match (reference, actual) {
        (Ok(reference), Ok(actual)) => Ok(actual.compare(reference)?),
        (Err(_), Err(_)) => Ok(()),
        (Ok(_), Err(error)) => Err(error.to_string().into()),
        (Err(error), Ok(_)) => Err(format!("missed the fault: {error}").into()),
    }
}

fn meets(function: &Function, outcome: &tensorlift::Result<Outcome>, expectation: &Expectation) -> Verdict {
    match (expectation, outcome) {
        (Expectation::Fails(message), Err(error)) if error.message().contains(message) => Ok(()),
        (Expectation::Fails(message), Ok(_)) => {
            Err(format!("succeeded, but should fail with `{message}`").into())
        }
        (_, Err(error)) => Err(error.to_string().into()),
        (Expectation::Succeeds, Ok(_)) => Ok(()),
        (Expectation::Prints(lines), Ok(outcome)) => {
            let printed: Vec<&str> = outcome.printed().lines().map(str::trim).collect();
            if printed == *lines { Ok(()) } else { Err(format!("printed {printed:#?}").into()) }
        }
        (Expectation::Returns(literals), Ok(outcome)) => {
            let results =
                literals.iter().enumerate().map(|(position, text)| function.parse_result(position, text));
            Ok(outcome.compare_results(&results.collect::<Result<Vec<_>, _>>()?)?)
        }
    }
}
