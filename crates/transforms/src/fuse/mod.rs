//! Fusion on tensors.
//!
//! `plan` decides which tensors are never stored. Each nest that remains is then rebuilt to compute
//! their elements where it reads them: slices, reshapes, transposes and gathers become arithmetic on
//! its indices, and a concat or a pad becomes a branch on them, which scheduling turns into pieces.

mod inline;
mod operands;
mod outputs;
mod plan;
mod rebuild;

use tensorlift_ir::{Block, Func, Value};

use crate::{Layout, Options, PatternSet};

pub(crate) fn run(func: &mut Func, options: &Options) {
    let entry = options.entry.iter().filter(|entry| *entry.name == *func.name);
    let parameters = entry.flat_map(|entry| &entry.parameters).zip(func.params());
    let strided: Vec<Value> = parameters
        .filter(|(parameter, _)| parameter.layout != Layout::RowMajor)
        .map(|(_, &value)| value)
        .collect();

    operands::patterns().apply(func, &mut ()).expect("each of these patterns shortens a chain of producers");
    let loops = func.walk().into_iter().filter(|&op| func.structured(op).is_none());
    let regions = loops.flat_map(|op| func.regions(op)).chain([&func.body()]).copied().collect::<Vec<_>>();
    for block in regions.into_iter().flat_map(|region| func.blocks(region).to_vec()).collect::<Vec<Block>>() {
        let plan = plan::Plan::new(func, block, &strided);
        rebuild::rebuild_roots(func, &plan);
    }
    PatternSet::new().apply(func, &mut ()).expect("erasing dead ops ends");
}
