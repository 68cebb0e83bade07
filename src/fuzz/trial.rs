//! One program with its calls: how it is judged, and how it prints as a file test.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use tensorlift::{Kernel, Program, Settings, Stage, Tensor};
use tensorlift_interpreter::Array;
use tensorlift_ir::{Bytes, Elem, Module, Scalar};
use tensorlift_transforms::Options;

use super::Tally;
use super::calls::{Call, element};
use super::placement::{Placed, random_strides};
use crate::generate::FUNCTION;
use crate::rewrite_check::interpret;

#[derive(Clone)]
pub struct Trial {
    pub seed: u64,
    pub module: Module,
    pub calls: Vec<Call>,
}

/// What the interpreter allows a call to give.
struct Verdict {
    /// The results of the inputs, or if they fault, those of their repairs.
    results: Vec<Vec<Array>>,
    fault: Option<String>,
}

/// The results of a call, or its fault.
type Outcome = Result<Vec<Array>, String>;

#[derive(Clone, Copy, Debug)]
enum Convention {
    RowMajor,
    Strided,
    IntoDestinations,
    InPlace,
}

impl Trial {
    /// The error starts with a line that names the kind of failure, which shrinking keeps.
    pub fn check(&self, tally: &mut Tally) -> Result<(), String> {
        catch_unwind(AssertUnwindSafe(|| self.compare_engines(tally))).unwrap_or_else(|panic| {
            let message =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(format!("a panic\n{}", message.unwrap_or_default()))
        })
    }

    fn compare_engines(&self, tally: &mut Tally) -> Result<(), String> {
        let parsed = Program::parse(&self.module.to_string()).and_then(|program| program.function(None));
        let function = parsed.map_err(|error| format!("it does not parse\n{error}"))?;
        let verdicts: Vec<Verdict> = self.calls.iter().map(|call| Verdict::of(&self.module, call)).collect();
        // The interpreter also sees what native code gets away with, such as a read of the next row.
        if self.seed.is_multiple_of(5) {
            self.check_stage(Stage::Loops, &verdicts).or_else(|_| self.check_stages(&verdicts))?;
        }
        let special = [Convention::Strided, Convention::IntoDestinations, Convention::InPlace]
            [self.seed as usize / 3 % 3];
        let mut runs = [
            (Settings::default().threads(1), vec![Convention::RowMajor]),
            (Settings::default().threads(3).parallel_threshold(0), vec![Convention::RowMajor]),
        ];
        runs[self.seed as usize / 2 % 2].1.push(special);
        for (run, (settings, conventions)) in ["on one thread", "on three threads"].into_iter().zip(runs) {
            let outcome = function
                .with_settings(settings)
                .compile()
                .map_err(|error| format!("it does not compile\n{error}"));
            let outcome = outcome.and_then(|kernel| {
                let mut calls = conventions.iter().flat_map(|&convention| {
                    self.calls.iter().zip(&verdicts).map(move |call| (convention, call))
                });
                calls.try_for_each(|(convention, (call, verdict))| {
                    let mut strides = Vec::new();
                    let outcome = self.call(&kernel, &call.0[0], verdict, convention, &mut strides);
                    let judged = outcome.and_then(|outcome| verdict.judge(outcome, tally));
                    judged.map_err(|problem| {
                        format!("{problem}\nnatively {run}, {convention:?} with strides {strides:?}")
                    })
                })
            });
            outcome.or_else(|problem| self.check_stages(&verdicts).and(Err(problem)))?;
        }
        Ok(())
    }

    /// Blames the first stage that goes wrong in the interpreter.
    fn check_stages(&self, verdicts: &[Verdict]) -> Result<(), String> {
        Stage::ALL[1..].iter().try_for_each(|&stage| self.check_stage(stage, verdicts))
    }

    fn check_stage(&self, stage: Stage, verdicts: &[Verdict]) -> Result<(), String> {
        let (mut module, at_stage) =
            (self.module.clone(), |problem| format!("at stage {}, {problem}", stage.name()));
        let options =
            Options { parallel_threshold: (self.seed / 5 % 2 * (128 << 10)) as i64, ..Options::default() };
        let lowered =
            tensorlift_transforms::lower(&mut module, stage, &options).and_then(|()| module.verify());
        lowered.map_err(|error| at_stage(format!("it is invalid\n{}: {error}", error.loc.op)))?;
        self.calls.iter().zip(verdicts).try_for_each(|(call, verdict)| {
            let outcome = interpret(&module, &call.0[0]).map_err(|error| error.message);
            verdict.judge(outcome, &mut Tally::default()).map_err(at_stage)
        })
    }

    /// The error is damage to memory that the call should have left alone.
    fn call(
        &self,
        kernel: &Kernel,
        inputs: &[Array],
        verdict: &Verdict,
        convention: Convention,
        strides: &mut Vec<Vec<isize>>,
    ) -> Result<Outcome, String> {
        let func = self.module.func(FUNCTION).expect("the generator made it");
        let mut rng = SmallRng::seed_from_u64(self.seed);
        let mut place = |array: &Array, is_written: bool| {
            let placed = match (convention, random_strides(&array.shape, &mut rng)) {
                (Convention::RowMajor, _) => Placed::row_major(array),
                (_, strides) if is_written || rng.random() => Placed::new(array, strides),
                (_, strides) => Placed::broadcast(array, strides),
            };
            strides.push(placed.strides.clone());
            placed
        };
        let expected = verdict.results.first().map_or(&[][..], Vec::as_slice);
        let can_hold_result = |&at: &usize| {
            let fits = |result: &Array| (result.elem, &result.shape) == (inputs[at].elem, &inputs[at].shape);
            func.param_types[at].is_tensor() && expected.first().is_some_and(fits)
        };
        let lent =
            (0..inputs.len()).find(can_hold_result).filter(|_| matches!(convention, Convention::InPlace));
        let mut placed: Vec<Placed> =
            inputs.iter().enumerate().map(|(at, input)| place(input, Some(at) == lent)).collect();
        let mut written = Vec::new();
        let returned = if let Some(lent) = lent {
            written.push(placed.remove(lent));
            let [before, after] =
                [&placed[..lent], &placed[lent..]].map(|part| Vec::from_iter(part.iter().map(Placed::view)));
            kernel.call_in_place((before, written[0].view_mut(), after))
        } else if matches!(convention, Convention::IntoDestinations | Convention::InPlace)
            && !expected.is_empty()
        {
            let stale = |result: &Array| Array {
                bytes: Bytes::build(result.bytes.len(), |bytes| bytes.fill(1)),
                ..result.clone()
            };
            written.extend(expected.iter().map(|result| place(&stale(result), true)));
            let destinations = Vec::from_iter(written.iter_mut().map(Placed::view_mut));
            kernel
                .call_into(Vec::from_iter(placed.iter().map(Placed::view)), destinations)
                .map(|()| Vec::new())
        } else {
            kernel.call::<Vec<Tensor>>(Vec::from_iter(placed.iter().map(Placed::view)))
        };
        let kept = inputs.iter().enumerate().filter(|&(at, _)| Some(at) != lent);
        if kept.zip(&placed).any(|((_, input), placed)| placed.contents().as_ref() != Some(input)) {
            return Err("an input was modified".into());
        }
        let written = written.iter().map(Placed::contents).collect::<Option<Vec<Array>>>();
        let written = written.ok_or("a gap in a destination was written")?;
        let types = &func.result_types[written.len()..];
        let to_array = |(tensor, ty): (Tensor, &tensorlift_ir::Type)| Array {
            elem: ty.elem(),
            shape: tensor.shape().to_vec(),
            bytes: Bytes::build(tensor.as_bytes().len(), |bytes| bytes.copy_from_slice(tensor.as_bytes())),
        };
        let results =
            returned.map(|tensors| written.into_iter().chain(tensors.into_iter().zip(types).map(to_array)));
        Ok(results.map(Iterator::collect).map_err(|error| error.message().to_owned()))
    }
}

impl Verdict {
    fn of(module: &Module, Call(variants): &Call) -> Self {
        match interpret(module, &variants[0]) {
            Ok(results) => Self { results: vec![results], fault: None },
            Err(fault) => Self {
                results: variants[1..].iter().filter_map(|repair| interpret(module, repair).ok()).collect(),
                fault: Some(fault.message),
            },
        }
    }

    fn judge(&self, outcome: Outcome, tally: &mut Tally) -> Result<(), String> {
        let differs =
            |actual: &[Array]| self.results.iter().find_map(|expected| difference(actual, expected));
        match (outcome, &self.fault) {
            (Err(fault), None) => return Err(format!("it faults\n{fault}")),
            (Err(_), Some(_)) => tally.faults += 1,
            (Ok(actual), None) => {
                differs(&actual)
                    .map_or(Ok(()), |difference| Err(format!("the results differ\n{difference}")))?;
                tally.compared += 1;
            }
            (Ok(actual), Some(fault)) if differs(&actual).is_some() => {
                return Err(format!("it misses a fault\n{fault}"));
            }
            (Ok(_), Some(_)) => tally.skipped_faults += 1,
        }
        Ok(())
    }
}

/// Only the payload of a NaN may differ.
fn difference(actual: &[Array], expected: &[Array]) -> Option<String> {
    if actual.len() != expected.len() {
        return Some(format!("there are {} results, not {}", actual.len(), expected.len()));
    }
    let mut pairs =
        actual.iter().zip(expected).enumerate().filter(|(_, (actual, expected))| actual != expected);
    pairs.find_map(|(number, (actual, expected))| {
        if actual.shape != expected.shape
            || (actual.elem == Elem::I1 && actual.bytes.iter().any(|&byte| byte > 1))
        {
            return Some(format!("result {number} is {actual:?}, not {expected:?}"));
        }
        (0..expected.shape.iter().product()).find_map(|position| {
            let [got, wanted] = [actual, expected].map(|array| literal(element(array, position)));
            (got != wanted).then(|| format!("result {number} has {got} at position {position}, not {wanted}"))
        })
    })
}

fn literal(scalar: Scalar) -> String {
    match scalar.elem() {
        Elem::I1 => (scalar.bits() == 1).to_string(),
        elem if elem.is_float() => format!("{:?}", scalar.to_f64()).to_lowercase(),
        _ => scalar.signed().to_string(),
    }
}

fn array_literal(array: &Array, axis: usize, start: usize) -> String {
    if array.bytes.is_empty() {
        return format!("zeros<{}>", array.shape.iter().map(usize::to_string).collect::<Vec<_>>().join("x"));
    }
    let Some(&extent) = array.shape.get(axis) else { return literal(element(array, start)) };
    let rows = (0..extent).map(|row| array_literal(array, axis + 1, start * extent + row));
    format!("[{}]", rows.collect::<Vec<_>>().join(", "))
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Call(variants) in &self.calls {
            let inputs: Vec<String> = variants[0].iter().map(|input| array_literal(input, 0, 0)).collect();
            let fault = interpret(&self.module, &variants[0]).err().map(|fault| format!(" fails: {fault}"));
            writeln!(f, "// run: @{FUNCTION}({}){}", inputs.join(", "), fault.unwrap_or_default())?;
        }
        write!(f, "{}", self.module)
    }
}
