//! The `affine` dialect's loops, branches and accesses, which parse as `scf`, `memref` and `vector` ops.

use super::AffineOp;
use crate::ops::memref::sugar::{UPDATES, update};
use crate::ops::scf::syntax::with_else;
use crate::ops::{IntPredicate, MemRefOp, ScalarOp, ScfOp, VectorOp};
use crate::syntax::{Draft, Form, Literal, Parser, Reader, Table};
use crate::verify::{Verdict, ensure};
use crate::{AffineExpr, AffineMap, Builder, Dim, Elem, Mixed, OpKind, Result, Scalar, Type, Value};

pub(super) fn register(table: &mut Table) {
    let accesses: [(_, _, OpKind, _); 5] = [
        ("affine.load", "%[=map]{} : !0~e", MemRefOp::Load.into(), 1),
        ("affine.store", "%, %[=map]{} : !1", MemRefOp::Store.into(), 2),
        ("affine.vector_load", "%[=map]{} : !0, !r", VectorOp::Load.into(), 1),
        ("affine.vector_store", "%, %[=map]{} : !1, !0", VectorOp::Store.into(), 2),
        (
            "affine.prefetch",
            "%[=map], &isWrite, locality<$localityHint>, &isDataCache{} : !0",
            MemRefOp::Prefetch { write: false }.into(),
            1,
        ),
    ];
    for (name, template, kind, leading) in accesses {
        table.built(name, template, move |b, draft| {
            let inputs = draft.operands.split_off(draft.operands.len().min(leading));
            let map = draft.take("map")?;
            draft.operands.extend(results(b, &map, &inputs)?);
            Ok(kind.clone())
        });
    }
    table.built("affine.for", Form::Custom(read_for), for_loop);
    table.built("affine.if", Form::Custom(read_if), branch);
    table.sugar("affine.parallel", Form::Custom(read_parallel), parallel);
    table.sugar("affine.linearize_index", "?disjoint [%*] by #static_basis(){} : !r", linearize);
}

/// The values that an expression names, as `%i` or `symbol(%n)`. Each mention is an input of its own.
#[derive(Default)]
struct Mentions<'t> {
    dims: Vec<(usize, &'t str, usize)>,
    symbols: Vec<(usize, &'t str, usize)>,
}

impl<'t> Mentions<'t> {
    fn expr(&mut self, reader: &mut Reader<'t>) -> Result<AffineExpr> {
        reader.affine_expr(&mut |reader| {
            if !reader.eat("symbol") {
                self.dims.push(reader.value_name()?);
                return Ok(AffineExpr::Dim(self.dims.len() - 1));
            }
            reader.expect("(")?;
            self.symbols.push(reader.value_name()?);
            reader.expect(")").map(|()| AffineExpr::Symbol(self.symbols.len() - 1))
        })
    }

    fn into_map(
        self,
        parser: &mut Parser<'t, '_>,
        draft: &mut Draft,
        results: Vec<AffineExpr>,
    ) -> Result<Literal> {
        let map = AffineMap { dims: self.dims.len(), symbols: self.symbols.len(), results };
        for (position, name, number) in self.dims.into_iter().chain(self.symbols) {
            draft.operands.push(parser.value_named(position, name, number)?);
        }
        Ok(Literal::Map(map))
    }
}

impl Parser<'_, '_> {
    /// Reads expressions of values up to a `]`, and returns their map. The values join the operands.
    pub(crate) fn subscripts(&mut self, draft: &mut Draft) -> Result<Literal> {
        let (mut mentions, mut results) = (Mentions::default(), Vec::new());
        while !self.at("]") && (results.is_empty() || self.eat(",")) {
            results.push(mentions.expr(self)?);
        }
        mentions.into_map(self, draft, results)
    }
}

fn results(b: &mut Builder, map: &AffineMap, inputs: &[Value]) -> Verdict<Vec<Value>> {
    ensure!(inputs.len() == map.dims + map.symbols, "{map} cannot take {} operands", inputs.len());
    let result = |expr: &AffineExpr| match *expr {
        AffineExpr::Dim(position) => inputs[position],
        AffineExpr::Symbol(position) => inputs[map.dims + position],
        AffineExpr::Constant(value) => b.index(value),
        AffineExpr::Binary(..) => {
            // Only the inputs that this result uses go to its op.
            let used = std::cell::RefCell::new([Vec::new(), Vec::new()]);
            let number = |list: usize, value| {
                let list = &mut used.borrow_mut()[list];
                list.push(value);
                list.len() - 1
            };
            let expr = expr.substitute(&|leaf| match *leaf {
                AffineExpr::Dim(position) => AffineExpr::Dim(number(0, inputs[position])),
                AffineExpr::Symbol(position) => AffineExpr::Symbol(number(1, inputs[map.dims + position])),
                _ => leaf.clone(),
            });
            let used = used.into_inner();
            let map = AffineMap { dims: used[0].len(), symbols: used[1].len(), results: vec![expr] };
            b.value(AffineOp::Apply(map), &used.concat(), Elem::Index)
        }
    };
    Ok(map.results.iter().map(result).collect())
}

/// The results of the map named `name`, which takes the first of the draft's operands.
fn take_results(b: &mut Builder, draft: &mut Draft, name: &str) -> Verdict<Vec<Value>> {
    let map: AffineMap = draft.take(name)?;
    let inputs: Vec<Value> =
        draft.operands.drain(..draft.operands.len().min(map.dims + map.symbols)).collect();
    results(b, &map, &inputs)
}

fn tightest(b: &mut Builder, pick: ScalarOp, bounds: &[Value]) -> Verdict<Value> {
    bounds
        .iter()
        .copied()
        .reduce(|left, right| b.apply(pick, &[left, right]))
        .ok_or("a bound is missing".into())
}

fn read_for(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    let mut arguments = vec![parser.argument(Type::INDEX)?];
    for (template, name) in [("= ?max", "lowerBoundMap"), ("to ?min", "upperBoundMap")] {
        parser.template(draft, template)?;
        if parser.peek() == b'%' {
            parser.template(draft, "%")?;
            draft.set(name, Literal::Map(AffineMap::identity(1)));
        } else if parser.at_number() {
            draft.set(name, Literal::Map(AffineMap::new(0, vec![AffineExpr::Constant(parser.integer()?)])));
        } else {
            parser.application(draft, name)?;
        }
    }
    parser.template(draft, "|step $step|")?;
    parser.carried("iter_args", draft, &mut arguments)?;
    parser.body(draft, &arguments)
}

fn for_loop(b: &mut Builder, draft: &mut Draft) -> Verdict<OpKind> {
    let (lower, upper) = (take_results(b, draft, "lowerBoundMap")?, take_results(b, draft, "upperBoundMap")?);
    let step: i64 = draft.optional("step")?.unwrap_or(1);
    ensure!(step > 0, "the step must be positive, not {step}");
    let bounds =
        [tightest(b, ScalarOp::MaxSI, &lower)?, tightest(b, ScalarOp::MinSI, &upper)?, b.index(step)];
    draft.operands.splice(..0, bounds);
    Ok(ScfOp::For.into())
}

fn read_if(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    parser.application(draft, "condition").and_then(|()| parser.branches(draft))
}

fn branch(b: &mut Builder, draft: &mut Draft) -> Verdict<OpKind> {
    let margins = take_results(b, draft, "condition")?;
    let holds: Vec<Value> =
        margins.into_iter().map(|margin| b.compare(IntPredicate::Sge, margin, 0)).collect();
    let all = tightest(b, ScalarOp::AndI, &holds).unwrap_or_else(|_| b.scalar(Scalar::bool(true)));
    draft.operands.push(all);
    Ok(with_else(b, draft))
}

const PARALLEL_BOUNDS: [(&str, &str, ScalarOp); 2] = [
    ("lowerBoundsMap", "lowerBoundsGroups", ScalarOp::MaxSI),
    ("upperBoundsMap", "upperBoundsGroups", ScalarOp::MinSI),
];

fn read_parallel(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    let arguments = parser.positions()?;
    for (keyword, (map, groups, _)) in ["=", "to"].into_iter().zip(PARALLEL_BOUNDS) {
        parser.expect(keyword)?;
        let mut mentions = Mentions::default();
        let bounds = parser.list("(", ")", |reader| match reader.eat("max") || reader.eat("min") {
            true => reader.list("(", ")", |reader| mentions.expr(reader)),
            false => Ok(vec![mentions.expr(reader)?]),
        })?;
        draft.set(groups, Literal::ints(&bounds.iter().map(Vec::len).collect::<Vec<_>>()));
        let literal = mentions.into_map(parser, draft, bounds.concat())?;
        draft.set(map, literal);
    }
    parser.template(draft, "|step #steps()|")?;
    let reductions = if parser.eat("reduce") { parser.list("(", ")", Reader::literal)? } else { Vec::new() };
    draft.set("reductions", Literal::List(reductions));
    draft.results = parser.arrow_types()?;
    parser.body(draft, &arguments)
}

fn parallel(b: &mut Builder, draft: &mut Draft) -> Verdict<Vec<Value>> {
    let mut lists = Vec::new();
    for (map, groups, pick) in PARALLEL_BOUNDS {
        let mut bounds = take_results(b, draft, map)?.into_iter();
        let group = |size| tightest(b, pick, &bounds.by_ref().take(size).collect::<Vec<_>>());
        lists.push(draft.take::<Vec<usize>>(groups)?.into_iter().map(group).collect::<Verdict<Vec<_>>>()?);
    }
    let rank = lists[0].len();
    let steps: Vec<i64> = draft.optional("steps")?.unwrap_or_else(|| vec![1; rank]);
    ensure!(
        lists[1].len() == rank && steps.len() == rank,
        "each loop needs a lower bound, an upper bound and a step"
    );
    ensure!(steps.iter().all(|&step| step > 0), "the steps must be positive");
    lists.push(steps.into_iter().map(|step| b.index(step)).collect());
    let ([region], reductions) = (draft.take_regions()?, draft.cases("reductions", &UPDATES)?);
    if reductions.is_empty() && rank > 0 {
        b.op_with_regions(ScfOp::Parallel, &lists.concat(), &[], &[region]);
        return Ok(Vec::new());
    }
    ensure!(reductions.len() == draft.results.len(), "each result needs one reduction");
    let neutral = |(combiner, ty): (&Option<_>, &Type)| {
        b.splat(
            combiner.map_or(Scalar::zero(ty.elem()), |combiner: crate::ops::Combiner| {
                combiner.neutral(ty.elem())
            }),
            ty,
        )
    };
    let initial: Vec<Value> = reductions.iter().zip(&draft.results).map(neutral).collect();
    let loops: Vec<_> = (0..rank).map(|dim| [0, 1, 2].map(|list| lists[list][dim])).collect();
    b.loop_nest(&loops, &initial, &mut |b, positions, carried| {
        let yielded = b.splice(region, positions)?;
        ensure!(yielded.len() == carried.len(), "the region must yield one value per result");
        Ok((0..carried.len()).map(|at| update(b, reductions[at], carried[at], yielded[at])).collect())
    })
}

fn linearize(b: &mut Builder, draft: &mut Draft) -> Verdict<Vec<Value>> {
    let basis: Vec<Dim> = draft.take("static_basis")?;
    let count = draft.operands.len().saturating_sub(basis.iter().filter(|extent| extent.is_none()).count());
    ensure!(
        count > 0 && [count, count - 1].contains(&basis.len()),
        "a basis of {} cannot take {count} indices",
        basis.len()
    );
    ensure!(
        draft.operands.iter().all(|&operand| *b.ty(operand) == Type::INDEX),
        "the operands must be indices"
    );
    let mut dynamic = draft.operands[count..].iter();
    let extents: Vec<Mixed> = basis
        .iter()
        .filter_map(|extent| extent.map(Mixed::Static).or_else(|| dynamic.next().map(|&value| value.into())))
        .collect();
    let inner = draft.operands[1..count].iter().zip(&extents[extents.len() + 1 - count..]);
    let linear = inner.fold(draft.operands[0].into(), |outer: Mixed, (&index, &extent)| {
        let scaled = b.mul(outer, extent);
        b.add(scaled, index)
    });
    Ok(vec![b.index(linear)])
}
