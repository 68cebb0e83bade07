//! Pattern sets on slices, reshapes, packs and vectors, and the scripts that apply them.
//!
//! A rewrite that drops an op whose fault stood between the program and a wrong element leaves that
//! op's checks behind. `PatternSet::assuming_checked` turns this off where checks are explicit already.

mod consecutive_slices;
mod constant_slices;
mod into_pack;
mod rank_expansion;
mod reshapes;
mod script;
mod simplify_pack;
mod slice_of_collapse;
mod strided_slices;
mod tracking;
pub(crate) mod views;

pub use consecutive_slices::merge_consecutive_slices;
pub use constant_slices::{fold_constant_slices, is_small_sole_slice};
pub use into_pack::fold_into_pack;
pub use rank_expansion::drop_rank_expansion;
pub use reshapes::fold_reshapes;
pub use script::script_set_names;
pub use simplify_pack::simplify_pack;
pub use slice_of_collapse::{slice_of_collapse, slice_of_collapse_forall};
pub use strided_slices::{decompose_strided_slices, strided_slices_to_chains, strided_slices_to_shuffles};
pub use tracking::{Tracker, successor};

use crate::Pass;
use crate::passes::pattern_pass;

pub(crate) const PASSES: &[Pass] = &[
    pattern_pass!(
        "decompose-strided-slices",
        decompose_strided_slices(),
        "Break n-D vector slices into slices of lower rank"
    ),
    pattern_pass!(
        "strided-slices-to-chains",
        strided_slices_to_chains(|_, _| true),
        "Turn vector slices along one dimension into extracts and inserts"
    ),
    pattern_pass!(
        "strided-slices-to-shuffles",
        strided_slices_to_shuffles(),
        "Turn all vector slices into shuffles"
    ),
    pattern_pass!(
        "fold-constant-slices",
        fold_constant_slices(is_small_sole_slice),
        "Turn a small slice of a constant into a constant"
    ),
    pattern_pass!(
        "merge-consecutive-slices",
        merge_consecutive_slices(),
        "Merge a slice of a slice, and an insertion of an insertion"
    ),
    pattern_pass!(
        "slice-of-collapse",
        slice_of_collapse(),
        "Read a slice of a collapse_shape from its source, in scf.for loops"
    ),
    pattern_pass!(
        "slice-of-collapse-forall",
        slice_of_collapse_forall(),
        "Read a slice of a collapse_shape from its source, in one scf.forall"
    ),
    pattern_pass!(
        "drop-rank-expansion",
        drop_rank_expansion(),
        "Remove an insert_slice that only adds unit dimensions"
    ),
    pattern_pass!("fold-reshapes", fold_reshapes(), "Fold reshapes of unit dimensions into slices"),
    pattern_pass!(
        "fold-into-pack",
        fold_into_pack(),
        "Fold pads, slices and transposes into pack and unpack"
    ),
    pattern_pass!(
        "simplify-pack",
        simplify_pack(),
        "Turn a pack or unpack that moves no element into a reshape"
    ),
    Pass {
        name: "track-replacements",
        summary: "Report which op would succeed the one marked `replaced`",
        run: tracking::track_replacements,
    },
    Pass {
        name: "transform-interpreter",
        summary: "Run the transform script in the module",
        run: script::run,
    },
];
