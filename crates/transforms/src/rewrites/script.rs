//! Runs the transform script that a module holds on the module's own functions.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use tensorlift_ir::ops::ScriptOp;
use tensorlift_ir::{Attribute, Attributes, Error, Func, Item, Loc, Module, Op, Result, Scalar};

use super::Tracker;
use crate::{PassContext, PatternSet, Remark, prepare, rewrites};

const ENTRY_POINT: &str = "__transform_main";

/// Makes a set, with the options of the op that names it.
type MakeSet = fn(&ScriptOp) -> PatternSet;

/// The sets that `transform.apply_patterns` knows, by what follows that prefix in their names.
const SETS: &[(&str, MakeSet)] = &[
    ("canonicalization", |_| prepare::canonical_patterns()),
    ("linalg.decompose_pack_unpack", |_| prepare::decompose_pack()),
    ("linalg.decompose_pad", |_| prepare::decompose_pad()),
    ("linalg.simplify_pack_unpack", |_| rewrites::simplify_pack()),
    ("memref.resolve_ranked_shaped_type_result_dims", |_| prepare::resolve_dims()),
    ("tensor.decompose_concat", |_| prepare::decompose_concat()),
    ("tensor.decompose_gather", |_| prepare::decompose_gather()),
    ("tensor.decompose_scatter", |_| prepare::decompose_scatter()),
    ("tensor.drop_redundant_insert_slice_rank_expansion", |_| rewrites::drop_rank_expansion()),
    ("tensor.fold_constant_extract_slice", |_| rewrites::fold_constant_slices(rewrites::is_small_sole_slice)),
    ("tensor.fold_into_pack_and_unpack", |_| rewrites::fold_into_pack()),
    ("tensor.fold_tensor_empty", |op| prepare::fold_empty(has_option(op, "fold_single_use_only"))),
    ("tensor.merge_consecutive_insert_extract_slice", |_| rewrites::merge_consecutive_slices()),
    ("tensor.reassociative_reshape_folding", |_| rewrites::fold_reshapes()),
    ("tensor.slice_of_collapse", |_| rewrites::slice_of_collapse()),
    ("tensor.slice_of_collapse_forall", |_| rewrites::slice_of_collapse_forall()),
    ("vector.decompose_strided_slices", |_| rewrites::decompose_strided_slices()),
    ("vector.strided_slices_to_chains", |_| rewrites::strided_slices_to_chains(|_, _| true)),
    ("vector.strided_slices_to_shuffles", |_| rewrites::strided_slices_to_shuffles()),
];

/// What may follow `transform.apply_patterns.` in a script.
pub fn script_set_names() -> impl Iterator<Item = &'static str> {
    SETS.iter().map(|(name, _)| *name)
}

fn option<'s>(op: &'s ScriptOp, name: &str) -> Option<&'s Attribute> {
    op.attributes.iter().find(|(key, _)| &**key == name).map(|(_, value)| value)
}

fn has_option(op: &ScriptOp, name: &str) -> bool {
    option(op, name).is_some_and(|value| *value != Attribute::Scalar(Scalar::bool(false)))
}

/// One thing that a handle points at. Functions go by their position among the module's bodies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Module,
    Func(usize),
    Op(usize, Op),
}

struct Interpreter<'m> {
    funcs: Vec<&'m mut Func>,
    /// Only the handles that a later op of the script uses.
    handles: BTreeMap<usize, Vec<Target>>,
    context: &'m mut PassContext,
}

pub(super) fn run(module: &mut Module, context: &mut PassContext) -> Result<()> {
    let missing = || Error::unlocated(format!("the module holds no transform.named_sequence @{ENTRY_POINT}"));
    let script = entry_point(module).ok_or_else(missing)?.clone();
    let [root] = script.results[..] else {
        return Err(Error::new(script.loc, format!("@{ENTRY_POINT} must take one handle")));
    };
    let steps = script.body.iter().enumerate();
    let last_use: FxHashMap<usize, usize> =
        steps.clone().flat_map(|(step, op)| op.operands.iter().map(move |&handle| (handle, step))).collect();
    let mut interpreter = Interpreter { funcs: module.bodies_mut(), handles: BTreeMap::new(), context };
    interpreter.define(&script, root, vec![Target::Module])?;
    for (step, op) in steps {
        let operand = op.operands.first().and_then(|handle| interpreter.handles.get(handle)).cloned();
        interpreter.handles.retain(|handle, _| last_use.get(handle).is_some_and(|&last| last > step));
        interpreter.step(op, &operand.unwrap_or_default())?;
    }
    Ok(())
}

fn entry_point(module: &Module) -> Option<&ScriptOp> {
    module.items.iter().find_map(|item| match item {
        Item::Script(script) => {
            script.strings.first().is_some_and(|name| &**name == ENTRY_POINT).then_some(script)
        }
        Item::Module(nested) => entry_point(nested),
        _ => None,
    })
}

impl Interpreter<'_> {
    fn step(&mut self, op: &ScriptOp, targets: &[Target]) -> Result<()> {
        match (&*op.name, &op.results[..]) {
            ("transform.structured.match", &[result]) => self.define(op, result, self.matching(op, targets)),
            ("transform.get_parent_op", &[result]) => self.define(op, result, self.parents(op, targets)?),
            ("transform.structured.match" | "transform.get_parent_op" | "transform.yield", _) => Ok(()),
            ("transform.apply_patterns", _) => {
                let set = op
                    .body
                    .iter()
                    .try_fold(prepare::folds(), |set, listed| Ok(set.and(named_set(listed)?)))?;
                self.apply(op, targets, &set, has_option(op, "apply_cse"))
            }
            ("transform.apply_cse", _) => self.apply(op, targets, &PatternSet::new(), true),
            ("transform.apply_dce", _) => self.apply(op, targets, &PatternSet::new(), false),
            ("transform.debug.emit_remark_at", _) => {
                for &target in targets {
                    let remark = Remark { loc: self.describe(target).1, message: op.strings.concat() };
                    self.context.remarks.push(remark);
                }
                Ok(())
            }
            (name, _) => Err(Error::new(op.loc, format!("the transform interpreter cannot run {name}"))),
        }
    }

    fn describe(&self, target: Target) -> (&str, Loc, &[(std::sync::Arc<str>, Attribute)]) {
        match target {
            Target::Module => ("builtin.module", Loc::default(), &[]),
            Target::Func(func) => ("func.func", self.funcs[func].loc, &self.funcs[func].attributes),
            Target::Op(func, op) => {
                let func = &self.funcs[func];
                (func.op_name(op), func.op_loc(op), func.op_attributes(op))
            }
        }
    }

    /// Binds a handle. One of type `!transform.op<"name">` may only hold ops of that name.
    fn define(&mut self, op: &ScriptOp, handle: usize, targets: Vec<Target>) -> Result<()> {
        let ty = op.types.last().map_or("", |ty| ty);
        let mut names = targets.iter().map(|&target| self.describe(target).0);
        if let Some(wanted) = ty.split('"').nth(1)
            && let Some(name) = names.find(|&name| name != wanted)
        {
            return Err(Error::new(op.loc, format!("a handle of type {ty} cannot hold a {name}")));
        }
        self.handles.insert(handle, targets);
        Ok(())
    }

    /// `target` and all that it holds, in the order of the text.
    fn walk(&self, target: Target) -> Vec<Target> {
        let within = |func: usize, ops: Vec<Op>| ops.into_iter().map(|op| Target::Op(func, op)).collect();
        let inner: Vec<Target> = match target {
            Target::Module => (0..self.funcs.len()).flat_map(|func| self.walk(Target::Func(func))).collect(),
            Target::Func(func) => within(func, self.funcs[func].walk()),
            Target::Op(func, op) => within(func, self.funcs[func].walk_regions(self.funcs[func].regions(op))),
        };
        [vec![target], inner].concat()
    }

    fn matching(&self, query: &ScriptOp, roots: &[Target]) -> Vec<Target> {
        let (wanted, mut seen): (&Attributes, _) = (&query.attributes, BTreeSet::new());
        let matches = |&target: &Target| {
            let (name, _, attributes) = self.describe(target);
            (query.strings.is_empty() || query.strings.iter().any(|listed| &**listed == name))
                && wanted.iter().all(|entry| attributes.contains(entry))
                && seen.insert(target)
        };
        roots.iter().flat_map(|&root| self.walk(root)).filter(matches).collect()
    }

    fn parent(&self, target: Target) -> Option<Target> {
        match target {
            Target::Module => None,
            Target::Func(_) => Some(Target::Module),
            Target::Op(func, op) => {
                Some(self.funcs[func].parent(op).map_or(Target::Func(func), |op| Target::Op(func, op)))
            }
        }
    }

    /// The nearest op around each target that meets the query's options.
    fn parents(&self, query: &ScriptOp, targets: &[Target]) -> Result<Vec<Target>> {
        let qualifies = |&parent: &Target| {
            let is_named = |wanted: &Attribute| *wanted == Attribute::String(self.describe(parent).0.into());
            option(query, "op_name").is_none_or(is_named)
                && !(has_option(query, "isolated_from_above") && matches!(parent, Target::Op(..)))
        };
        let skipped = match option(query, "nth_parent") {
            Some(Attribute::Scalar(count)) => (count.bits() as usize).saturating_sub(1),
            _ => 0,
        };
        let nearest = |&target: &Target| {
            let around = std::iter::successors(self.parent(target), |&parent| self.parent(parent));
            let missing =
                || Error::new(query.loc, format!("a {} has no such parent", self.describe(target).0));
            around.filter(qualifies).nth(skipped).ok_or_else(missing)
        };
        let (mut parents, mut seen) =
            (targets.iter().map(nearest).collect::<Result<Vec<_>>>()?, BTreeSet::new());
        parents.retain(|&parent| seen.insert(parent) || !has_option(query, "deduplicate"));
        Ok(parents)
    }

    /// Applies `set` within each target, and brings the handles up to date. Merging, when asked for,
    /// takes in the whole function.
    fn apply(&mut self, op: &ScriptOp, targets: &[Target], set: &PatternSet, merges: bool) -> Result<()> {
        // For each function, the ops to rewrite within. `None` is the whole of it.
        let mut scopes: BTreeMap<usize, Vec<Option<Op>>> = BTreeMap::new();
        for &target in targets {
            match target {
                Target::Module => scopes.extend((0..self.funcs.len()).map(|func| (func, vec![None]))),
                Target::Func(func) => scopes.entry(func).or_default().push(None),
                Target::Op(func, scope) => scopes.entry(func).or_default().push(Some(scope)),
            }
        }
        let mut tracked: FxHashMap<usize, FxHashMap<Op, Option<Op>>> = FxHashMap::default();
        for target in self.handles.values().flatten() {
            if let Target::Op(func, op) = *target {
                tracked.entry(func).or_default().insert(op, Some(op));
            }
        }
        for (position, scopes) in scopes {
            let (func, fates) = (&mut *self.funcs[position], tracked.entry(position).or_default());
            let mut tracker = Tracker::new(fates.keys().copied(), self.context);
            for scope in scopes {
                set.apply_within(func, scope, &mut tracker)?;
            }
            if let Some(lost) = tracker.lost() {
                let name = func.op_loc(lost).op;
                let message = format!(
                    "tracking listener failed to find replacement op for a {name} that is used later"
                );
                return Err(Error::new(op.loc, message));
            }
            if merges {
                prepare::cse_heard_by(func, &mut tracker);
            }
            fates
                .iter_mut()
                .for_each(|(&op, fate)| *fate = tracker.current(op).filter(|&op| func.is_live(op)));
        }
        let follow = |&target: &Target| match target {
            Target::Op(func, op) => tracked[&func][&op].map(|op| Target::Op(func, op)),
            other => Some(other),
        };
        self.handles.values_mut().for_each(|targets| *targets = targets.iter().filter_map(follow).collect());
        Ok(())
    }
}

fn named_set(op: &ScriptOp) -> Result<PatternSet> {
    let wanted = op.name.strip_prefix("transform.apply_patterns.");
    let known = SETS.iter().find(|(name, _)| Some(*name) == wanted).map(|(_, build)| build(op));
    known.ok_or_else(|| {
        let names = script_set_names().collect::<Vec<_>>().join(", ");
        Error::new(op.loc, format!("{} is not a pattern set here; the sets are {names}", op.name))
    })
}
