//! Runs the named passes on random programs, and checks that each leaves valid IR with the same results.

use std::collections::BTreeMap;
use std::ops::Range;

use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};
use tensorlift_interpreter::Array;
use tensorlift_ir::{Bytes, Elem, Module};
use tensorlift_transforms::{Pass, PassContext, PatternSet, prepare, rewrites};

use crate::generate::{Case, DATA_MOVEMENT, FUNCTION, Settings, generate};

/// These act only on what a program's author marks for them.
const SCRIPTED_PASSES: [&str; 2] = ["track-replacements", "transform-interpreter"];

#[derive(Debug, Default)]
pub struct Tally {
    /// How often each pattern fired. Those of the named sets are listed even if they never did.
    pub fired: BTreeMap<&'static str, usize>,
    /// How many rewritten programs were run against their originals.
    pub compared: usize,
}

impl Tally {
    pub fn idle_patterns(&self) -> Vec<&'static str> {
        self.fired.iter().filter(|(_, count)| **count == 0).map(|(name, _)| *name).collect()
    }
}

fn named_sets() -> [PatternSet; 17] {
    [
        prepare::decompose_gather(),
        prepare::decompose_scatter(),
        prepare::decompose_concat(),
        prepare::decompose_pad(),
        prepare::decompose_pack(),
        prepare::resolve_dims(),
        prepare::fold_empty(false),
        rewrites::decompose_strided_slices(),
        rewrites::strided_slices_to_chains(|_, _| true),
        rewrites::strided_slices_to_shuffles(),
        rewrites::fold_constant_slices(rewrites::is_small_sole_slice),
        rewrites::merge_consecutive_slices(),
        rewrites::slice_of_collapse().and(rewrites::slice_of_collapse_forall()),
        rewrites::drop_rank_expansion(),
        rewrites::fold_reshapes(),
        rewrites::fold_into_pack(),
        rewrites::simplify_pack(),
    ]
}

/// Tries each pass alone on the program of each seed, and then a few in a row. The error describes
/// the first program that went wrong.
pub fn check_rewrites(seeds: Range<u64>) -> Result<Tally, String> {
    let fired = named_sets().iter().flat_map(PatternSet::names).map(|name| (name, 0)).collect();
    let mut tally = Tally { fired, compared: 0 };
    let passes: Vec<&Pass> = Pass::all().filter(|pass| !SCRIPTED_PASSES.contains(&pass.name)).collect();
    for seed in seeds {
        let case = generate(seed, DATA_MOVEMENT, &Settings::default());
        check_case(&case, &passes, &mut SmallRng::seed_from_u64(seed), &mut tally)
            .map_err(|problem| format!("seed {seed}: {problem}\nThe program:\n{}", case.module))?;
    }
    Ok(tally)
}

fn check_case(case: &Case, passes: &[&Pass], rng: &mut SmallRng, tally: &mut Tally) -> Result<(), String> {
    case.module.verify().map_err(|error| format!("it does not verify: {error}"))?;
    let results = interpret(&case.module, &case.inputs).map_err(|error| format!("it faults: {error}"))?;
    let mut runs = vec![(case.inputs.clone(), results)];
    // Inputs that the generator did not plan for find the edges of a slice, when they do not fault.
    let nudged = nudge(&case.inputs, rng);
    runs.extend(
        nudged.and_then(|inputs| interpret(&case.module, &inputs).ok().map(|results| (inputs, results))),
    );

    let chain: Vec<&Pass> = passes.choose_multiple(rng, 5).copied().collect();
    for pipeline in passes.chunks(1).chain([&chain[..]]) {
        let mut module = case.module.clone();
        let verdict = check_pipeline(&mut module, pipeline, &runs, tally);
        verdict.map_err(|problem| {
            let names: Vec<&str> = pipeline.iter().map(|pass| pass.name).collect();
            format!("after {}, {problem}\n{module}", names.join(","))
        })?;
    }
    Ok(())
}

fn check_pipeline(
    module: &mut Module,
    pipeline: &[&Pass],
    runs: &[(Vec<Array>, Vec<Array>)],
    tally: &mut Tally,
) -> Result<(), String> {
    let mut context = PassContext::default();
    for pass in pipeline {
        (pass.run)(module, &mut context).map_err(|error| format!("{} fails: {error}", pass.name))?;
        module.verify().map_err(|error| format!("{} leaves invalid IR: {error}", pass.name))?;
    }
    context.fired.into_iter().for_each(|(name, count)| *tally.fired.entry(name).or_default() += count);
    tally.compared += 1;
    for (inputs, expected) in runs {
        let on_inputs =
            || format!("with the scalars {:?}", scalars(inputs).map(|(_, value)| value).collect::<Vec<_>>());
        match interpret(module, inputs) {
            Ok(actual) if actual == *expected => {}
            Ok(_) => return Err(format!("the results differ {}", on_inputs())),
            Err(error) => return Err(format!("it faults {}: {error}", on_inputs())),
        }
    }
    Ok(())
}

pub(crate) fn interpret(module: &Module, inputs: &[Array]) -> tensorlift_ir::Result<Vec<Array>> {
    Ok(tensorlift_interpreter::run(module, FUNCTION, inputs, &mut std::io::sink())?.results)
}

/// The position and value of each `index` input.
fn scalars(inputs: &[Array]) -> impl Iterator<Item = (usize, i64)> {
    let indices =
        inputs.iter().enumerate().filter(|(_, input)| input.elem == Elem::Index && input.shape.is_empty());
    indices.filter_map(|(position, input)| {
        Some((position, i64::from_le_bytes(input.bytes[..].try_into().ok()?)))
    })
}

/// The inputs, with one `index` changed a little.
pub(crate) fn nudge(inputs: &[Array], rng: &mut SmallRng) -> Option<Vec<Array>> {
    let (position, value) = scalars(inputs).choose(rng)?;
    let (changed, mut inputs) = (value + if rng.random() { 1 } else { -1 }, inputs.to_vec());
    inputs[position].bytes = Bytes::build(8, |bytes| bytes.copy_from_slice(&changed.to_le_bytes()));
    Some(inputs)
}
