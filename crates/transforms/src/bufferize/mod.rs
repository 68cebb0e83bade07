//! From tensors to memrefs: decide, then rewrite.
//!
//! `normalize`, `placement` and `reuse` choose destinations so that more of the tensor program can run in
//! place. `analysis` then makes a `Plan` of the copies that remain, `rewrite` carries it out, and
//! `lifetimes` frees each buffer after its last use.

mod analysis;
mod constants;
mod convention;
mod demand;
mod facts;
mod lifetimes;
mod linear;
mod normalize;
mod overlap;
mod placement;
mod plan;
mod reuse;
mod rewrite;
mod ties;
mod tiles;

use tensorlift_ir::{Func, Item, Module, Result};

use self::constants::Constants;
use self::convention::Convention;
use self::demand::Demand;
use self::facts::Facts;
use crate::{Entry, Options};

/// Marks a `tensor.empty` whose elements are all written before they are read.
pub(crate) const OVERWRITTEN: &str = "tensorlift.overwritten";

/// Marks a structured op on memrefs whose iterations must run one by one, in row-major order.
pub(crate) const ORDERED: &str = "tensorlift.ordered";

pub(crate) fn run(module: &mut Module, options: &Options) -> Result<()> {
    bufferize_module(module, options.entry.as_ref())
}

fn bufferize_module(module: &mut Module, entry: Option<&Entry>) -> Result<()> {
    if let Some(entry) = entry {
        convention::separate_internal_calls(module, entry);
    }
    let mut constants = Constants::new(module);
    for item in &mut module.items {
        match item {
            Item::Func(func) if func.is_declaration() => convention::convert_signature(func),
            Item::Func(func) => {
                let entry = entry.filter(|entry| *entry.name == *func.name);
                overlap::order_user_ops(func);
                bufferize_func(func, entry, &mut constants)?;
            }
            Item::Module(nested) => bufferize_module(nested, None)?,
            Item::Global(_) | Item::Script(_) => {}
        }
    }
    module.items.splice(0..0, constants.into_globals().map(Item::Global));
    Ok(())
}

fn bufferize_func(func: &mut Func, entry: Option<&Entry>, constants: &mut Constants) -> Result<()> {
    let convention = Convention::declare(func, entry)?;
    normalize::run(func);
    let mut facts = Facts::new(func);
    let mut demand = Demand::new(func, &facts);
    if placement::run(func, &convention, &mut facts, &demand) | reuse::run(func, &facts) {
        facts = Facts::new(func);
        demand = Demand::new(func, &facts);
    }
    let plan = analysis::plan(func, &convention, &facts, &demand);
    let received = rewrite::run(func, &convention, &plan, &demand, constants)?;
    lifetimes::run(func, &received);
    Ok(())
}
