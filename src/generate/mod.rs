//! Seeded random programs, with inputs on which they run without a fault.
//!
//! A `Generator` keeps a pool of values whose run-time shapes it knows, whatever their types say. A `Step`
//! builds some ops on values from the pool, and returns what should join it. Any file can hold a table of
//! steps, and `generate` draws from the tables that it is given.

mod choices;
mod indexing;
mod packs;
mod reshapes;
mod slices;
mod sources;
mod vectors;

use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use tensorlift_interpreter::Array;
use tensorlift_ir::{Builder, Elem, Func, Module, OpKind, Value};

/// The steps that move elements and compute none, biased towards the chains that rewrites look for.
pub const DATA_MOVEMENT: &[&[Step]] =
    &[sources::STEPS, slices::STEPS, reshapes::STEPS, packs::STEPS, indexing::STEPS, vectors::STEPS];

/// The name of the generated function.
pub const FUNCTION: &str = "main";

pub struct Step {
    pub weight: u32,
    /// May give up at any point: ops that nothing uses do no harm.
    pub build: fn(&mut Generator) -> Option<Shaped>,
}

impl Step {
    pub const fn new(weight: u32, build: fn(&mut Generator) -> Option<Shaped>) -> Self {
        Self { weight, build }
    }
}

/// A value, with the extents that it has at run time.
#[derive(Clone, Debug)]
pub struct Shaped {
    pub value: Value,
    pub shape: Vec<i64>,
}

impl Shaped {
    pub fn rank(&self) -> usize {
        self.shape.len()
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    /// The most steps of a program.
    pub steps: usize,
    /// The largest extent that is drawn afresh.
    pub extent: i64,
    /// Values with more elements are not built upon.
    pub elements: i64,
    pub elems: &'static [Elem],
}

impl Default for Settings {
    fn default() -> Self {
        Self { steps: 4, extent: 6, elements: 400, elems: &Elem::ALL }
    }
}

pub struct Case {
    pub module: Module,
    pub inputs: Vec<Array>,
}

pub struct Generator<'f> {
    pub b: Builder<'f>,
    pub rng: SmallRng,
    pub settings: &'f Settings,
    /// Values defined at the top level of the function, oldest first.
    pub pool: Vec<Shaped>,
    /// The element type of new tensors.
    pub elem: Elem,
    /// The chance that an extent, offset or stride is hidden from the compiler.
    pub dynamism: f64,
    inputs: Vec<Array>,
}

pub fn generate(seed: u64, tables: &[&[Step]], settings: &Settings) -> Case {
    let mut rng = SmallRng::seed_from_u64(seed);
    let mut func = Func::new(FUNCTION, Vec::new(), Vec::new());
    let entry = func.entry();
    let mut g = Generator {
        b: Builder::at_end(&mut func, entry),
        elem: *settings.elems.choose(&mut rng).expect("there is an element type"),
        dynamism: *[0.0, 0.0, 0.1, 0.3, 0.8].choose(&mut rng).expect("the list is not empty"),
        rng,
        settings,
        pool: Vec::new(),
        inputs: Vec::new(),
    };
    let steps: Vec<&Step> = tables.iter().copied().flatten().collect();
    let wanted = g.between(1, settings.steps as i64) as usize;
    let mut built = Vec::new();
    while built.len() < wanted {
        let step = steps.choose_weighted(&mut g.rng, |step| step.weight).expect("some step has a weight");
        if let Some(shaped) = (step.build)(&mut g) {
            built.push(shaped.value);
            g.pool.push(shaped);
        }
    }
    let inputs = g.finish(built);
    let mut module = Module::default();
    module.push(func);
    Case { module, inputs }
}

impl Generator<'_> {
    /// Returns the values that nothing reads, and now and then one that is read.
    fn finish(mut self, mut results: Vec<Value>) -> Vec<Array> {
        let last = results.last().copied();
        results.retain(|&value| Some(value) == last || self.b.uses(value).is_empty() || self.chance(0.15));
        let results: Vec<Value> = results.into_iter().map(|value| self.as_tensor(value)).collect();
        self.b.func.result_types = self.b.types(&results);
        self.b.op(OpKind::Yield, &results, &[]);
        self.inputs
    }
}
