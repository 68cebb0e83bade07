//! From any verified program to the `linalg` stage.
//!
//! Checks go in first, while each op is still what the user wrote. All that follows may assume them.

mod bounds;
mod branches;
mod build;
mod checks;
mod decompose;
pub(crate) mod extents;
mod fold;
mod inline;
mod memory;
mod numbering;
mod parallel;
mod program;
mod unranked;

use std::sync::LazyLock;

use tensorlift_ir::ops::LinalgOp;
use tensorlift_ir::{Func, Item, Module, OpKind, Result};

pub(crate) use bounds::loop_bounds;
pub(crate) use build::{compatible, counting, loop_nest, move_body};
pub(crate) use checks::insert_for as insert_checks_for;
pub use decompose::{decompose_concat, decompose_gather, decompose_pack, decompose_pad, decompose_scatter};
pub use extents::resolve_dims;
pub use fold::{canonical_patterns, fold_empty, folds};
pub use numbering::cse;
pub(crate) use numbering::cse_heard_by;

use crate::passes::pattern_pass;
use crate::{Listener, Options, Pass, PassContext, PatternSet, rewrites};

/// Equal extents enable folds, which reveal more equal extents. Real programs need two or three rounds.
const MAX_ROUNDS: usize = 6;

pub(crate) const PASSES: &[Pass] = &[
    pattern_pass!("decompose-gather", decompose_gather(), "Turn tensor.gather into a linalg.generic"),
    pattern_pass!("decompose-scatter", decompose_scatter(), "Turn tensor.scatter into a loop of insertions"),
    pattern_pass!("decompose-concat", decompose_concat(), "Turn tensor.concat into a chain of insert_slice"),
    pattern_pass!("decompose-pad", decompose_pad(), "Turn tensor.pad into a fill and an insert_slice"),
    pattern_pass!("decompose-pack", decompose_pack(), "Turn pack and unpack into a reshape and a transpose"),
    pattern_pass!("resolve-dims", resolve_dims(), "Compute the extents of results from those of operands"),
    pattern_pass!(
        "fold-empty",
        fold_empty(false),
        "Turn slices, reshapes and concats of empty tensors into one"
    ),
    pattern_pass!("canonicalize", canonical_patterns(), "Fold constants and identities, and simplify loops"),
    Pass {
        name: "cse",
        summary: "Merge ops that compute the same value",
        run: |module, context| {
            module.bodies_mut().into_iter().for_each(cse);
            module.bodies_mut().into_iter().try_for_each(|func| PatternSet::new().apply(func, context))
        },
    },
    Pass {
        name: "inline",
        summary: "Inline the calls of functions that reach no recursion",
        run: |module, _| {
            for_each_module(module, &mut |module| {
                inline::run(module);
                Ok(())
            })
        },
    },
    Pass {
        name: "insert-checks",
        summary: "Spell out every condition that an op needs as a run-time check",
        run: |module, context| {
            module.bodies_mut().into_iter().try_for_each(|func| {
                branches::lift(func);
                checks::insert(func);
                decompose::elementwise().apply(func, context)?;
                checks::guard_divisions(func);
                Ok(())
            })
        },
    },
];

/// Applies `set`, together with the folds, to every function of `module`.
pub fn apply_to_module(set: PatternSet, module: &mut Module, context: &mut PassContext) -> Result<()> {
    let set = folds().and(set);
    module.bodies_mut().into_iter().try_for_each(|func| set.apply(func, context))
}

pub(crate) fn run(module: &mut Module, options: &Options) -> Result<()> {
    if let Some(entry) = &options.entry {
        program::select_entry(module, &entry.name);
    }
    for_each_module(module, &mut prepare_module)
}

fn for_each_module(module: &mut Module, visit: &mut impl FnMut(&mut Module) -> Result<()>) -> Result<()> {
    visit(module)?;
    module.items.iter_mut().try_for_each(|item| match item {
        Item::Module(nested) => for_each_module(nested, visit),
        _ => Ok(()),
    })
}

/// The functions that `module` itself defines.
fn bodies(module: &mut Module) -> impl Iterator<Item = &mut Func> {
    module.items.iter_mut().filter_map(|item| match item {
        Item::Func(func) if !func.is_declaration() => Some(&mut **func),
        _ => None,
    })
}

fn prepare_module(module: &mut Module) -> Result<()> {
    let mut used = program::keep_reachable(module)?;
    bodies(module).for_each(branches::lift);
    if bodies(module).count() > 1 {
        inline::run(module);
        used = program::keep_reachable(module)?;
    }
    unranked::remove(module)?;
    memory::secure(module);
    bodies(module).try_for_each(|func| {
        checks::insert(func);
        lower(func)?;
        simplify(func)?;
        // Divisions come last, so that a dead one leaves no check behind.
        if checks::guard_divisions(func) {
            simplify(func)?;
        }
        func.is_called = used.contains(&func.name);
        parallel::serialize_unproved(func);
        Ok(())
    })
}

/// Leaves only the ops of the `linalg` stage.
fn lower(func: &mut Func) -> Result<()> {
    static DECOMPOSITIONS: LazyLock<PatternSet> = LazyLock::new(decompose::all);
    let packs = |op| matches!(func.kind(op), OpKind::Linalg(LinalgOp::Pack { .. } | LinalgOp::Unpack(_)));
    if func.walk().into_iter().any(packs) {
        rewrites::fold_into_pack().and(rewrites::simplify_pack()).assuming_checked().apply(func, &mut ())?;
    }
    DECOMPOSITIONS.apply(func, &mut ())
}

/// Whether any pattern fired.
struct Fired(bool);

impl Listener for Fired {
    fn firing(&mut self, _pattern: &'static str) {
        self.0 = true;
    }
}

/// Folds a checked function of one block, and gives equal extents one value.
pub(crate) fn simplify(func: &mut Func) -> Result<()> {
    static PATTERNS: LazyLock<PatternSet> = LazyLock::new(|| {
        let slices = rewrites::merge_consecutive_slices()
            .and(rewrites::drop_rank_expansion())
            .and(rewrites::fold_reshapes())
            .and(rewrites::fold_constant_slices(rewrites::is_small_sole_slice));
        folds().and(canonical_patterns()).and(fold_empty(false)).and(slices).assuming_checked()
    });
    for round in 0..MAX_ROUNDS {
        let resolved = extents::resolve_all(func);
        if !(numbering::merge_and_hoist(func) || resolved || round == 0) {
            break;
        }
        let mut fired = Fired(false);
        PATTERNS.apply(func, &mut fired)?;
        if !fired.0 {
            break;
        }
    }
    Ok(())
}
