//! Loads and stores the lanes of a vector with the fewest contiguous accesses, and shuffles between.

use rustc_hash::FxHashMap;
use tensorlift_ir::ops::VectorOp;
use tensorlift_ir::{Builder, Type, Value};

use super::vector::Lanes;
use super::write::Writer;
use crate::nest::{Expr, Graph, Poly};

pub(super) const REGISTER_BYTES: i64 = 16;
/// Elements up to this far apart are loaded together with what lies between them.
pub(super) const MAX_GAP_BYTES: u64 = 12;

/// Elements near each other in memory, each with its lane.
struct Run {
    base: Poly,
    /// `(offset from the base, lane)`, sorted.
    members: Vec<(i64, usize)>,
}

impl Run {
    fn start(&self) -> i64 {
        self.members[0].0
    }

    fn length(&self) -> i64 {
        self.members[self.members.len() - 1].0 - self.start() + 1
    }
}

/// Groups the lanes of an access into runs in which neighbours are at most `gap` elements apart.
fn runs(graph: &mut Graph, load: Expr, lanes: &Lanes, gap: u64) -> Vec<Run> {
    let address = graph.operands(load)[0];
    let mut groups: Vec<Run> = Vec::new();
    if let Some((base, offsets)) = lanes.offsets(graph, &graph.poly(address)) {
        groups.push(Run { base, members: offsets.into_iter().zip(0..).collect() });
    } else {
        let mut numbers = FxHashMap::default();
        for (lane, address) in lanes.specialise(graph, address).into_iter().enumerate() {
            let mut base = graph.poly(address);
            let offset = std::mem::take(&mut base.constant);
            let number = *numbers.entry(base.clone()).or_insert(groups.len());
            groups.extend((number == groups.len()).then(|| Run { base, members: Vec::new() }));
            groups[number].members.push((offset, lane));
        }
    }
    let split = |mut group: Run| {
        group.members.sort_unstable();
        let runs = group.members.chunk_by(|left, right| left.0.abs_diff(right.0) <= gap);
        runs.map(|members| Run { base: group.base.clone(), members: members.to_vec() }).collect::<Vec<_>>()
    };
    groups.into_iter().flat_map(split).collect()
}

fn lane_count(b: &Builder<'_>, vector: Value) -> i64 {
    b.ty(vector).element_count().expect("a vector has a static shape")
}

fn shuffle(b: &mut Builder<'_>, sources: [Value; 2], mask: Vec<i64>) -> Value {
    if mask.iter().copied().eq(0..lane_count(b, sources[0])) {
        return sources[0];
    }
    let ty = Type::vector(&[mask.len() as i64], b.ty(sources[0]).elem());
    b.value(VectorOp::Shuffle { mask }, &sources, ty)
}

/// Joins `parts`, each starting on a register of its own, which costs nothing. Returns where they start.
fn concatenate(b: &mut Builder<'_>, parts: &[Value]) -> (Value, Vec<i64>) {
    let [_, _, ..] = parts else { return (parts[0], vec![0]) };
    let (left, right) = parts.split_at(parts.len() / 2);
    let ((left, mut starts), (right, right_starts)) = (concatenate(b, left), concatenate(b, right));
    let (length, register) = (lane_count(b, left), REGISTER_BYTES / b.ty(left).elem().bytes() as i64);
    let padded = (length + register - 1) / register * register;
    starts.extend(right_starts.into_iter().map(|start| start + padded));
    let mask = (0..length)
        .chain((length..padded).map(|_| -1))
        .chain(length..length + lane_count(b, right))
        .collect();
    (shuffle(b, [left, right], mask), starts)
}

/// The vector whose lane `i` is lane `picks[i].1` of `parts[picks[i].0]`.
pub(super) fn assemble(b: &mut Builder<'_>, parts: &[Value], picks: &[(usize, usize)]) -> Value {
    let (whole, starts) = concatenate(b, parts);
    let mask: Vec<i64> = picks.iter().map(|&(part, lane)| starts[part] + lane as i64).collect();
    let (count, elem) = (mask.len() as i64, b.ty(whole).elem());
    let register = REGISTER_BYTES / elem.bytes() as i64;
    let columns = mask
        .get(1)
        .copied()
        .filter(|&columns| columns > 0 && columns % register == 0 && count % (columns * register) == 0);
    let is_transpose = |&columns: &i64| {
        lane_count(b, whole) == count
            && mask
                .iter()
                .zip(0..)
                .all(|(&from, to)| from == to % (count / columns) * columns + to / (count / columns))
    };
    let Some(columns) = columns.filter(is_transpose) else { return shuffle(b, [whole, whole], mask) };
    let grid = b.value(VectorOp::ShapeCast, &[whole], Type::vector(&[count / columns, columns], elem));
    let turned = b.value(
        VectorOp::Transpose { permutation: vec![1, 0] },
        &[grid],
        Type::vector(&[columns, count / columns], elem),
    );
    b.value(VectorOp::ShapeCast, &[turned], Type::vector(&[count], elem))
}

/// The columns of a vector that holds `rows` rows end to end.
pub(super) fn columns(b: &mut Builder<'_>, matrix: Value, rows: usize) -> Vec<Value> {
    let width = lane_count(b, matrix) as usize / rows;
    let picks: Vec<(usize, usize)> =
        (0..rows * width).map(|lane| (0, lane % rows * width + lane / rows)).collect();
    let (turned, rows) = (assemble(b, &[matrix], &picks), rows as i64);
    (0..width as i64)
        .map(|column| shuffle(b, [turned, turned], (column * rows..(column + 1) * rows).collect()))
        .collect()
}

impl Writer<'_> {
    pub fn load(&mut self, b: &mut Builder<'_>, load: Expr, lanes: &Lanes) -> Value {
        let elem = self.emitter.graph.elem(load);
        let (source, _) = self.emitter.graph.access(load).expect("a load");
        let (memref, register) = (self.emitter.source(b, source), REGISTER_BYTES / elem.bytes() as i64);
        let runs = runs(self.emitter.graph, load, lanes, MAX_GAP_BYTES / elem.bytes() as u64);
        let (mut parts, mut singles, mut picks) = (Vec::new(), Vec::new(), vec![(0, 0); lanes.points.len()]);
        let (alone, mut together): (Vec<Run>, Vec<Run>) = runs.into_iter().partition(|run| run.length() == 1);
        together.sort_by_key(|run| run.members.iter().map(|&(_, lane)| lane).min());
        for run in together {
            // The last register of a run with gaps is loaded whole, overlapping the one before it.
            let (length, has_gaps) = (run.length(), run.length() > run.members.len() as i64);
            let head = if has_gaps && length > register { length / register * register } else { length };
            let (first, tail) = (parts.len(), length - register);
            for (start, count) in [(0, head)].into_iter().chain((head < length).then_some((tail, register))) {
                let address = self.emitter.poly(b, &(&run.base + (run.start() + start)));
                parts.push(b.value(VectorOp::Load, &[memref, address], Type::vector(&[count], elem)));
            }
            for &(offset, lane) in &run.members {
                let within = offset - run.start();
                picks[lane] = if within < head {
                    (first, within as usize)
                } else {
                    (first + 1, (within - tail) as usize)
                };
            }
        }
        let mut alone = alone;
        alone.sort_by_key(|run| run.members[0].1);
        for run in alone {
            run.members.iter().for_each(|&(_, lane)| picks[lane] = (parts.len(), singles.len()));
            let single = self.emitter.graph.load(source, &[&run.base + run.start()], elem);
            singles.push(self.emitter.scalar(b, single));
        }
        if !singles.is_empty() {
            parts.push(b.value(
                VectorOp::FromElements,
                &singles,
                Type::vector(&[singles.len() as i64], elem),
            ));
        }
        assemble(b, &parts, &picks)
    }

    pub fn store(&mut self, b: &mut Builder<'_>, target: Expr, value: Value, lanes: &Lanes) {
        let (source, address) = self.emitter.graph.access(target).expect("a target is a load");
        let memref = self.emitter.source(b, source);
        if lanes.vars.is_empty() {
            let address = self.emitter.poly(b, &address);
            return b.store(value, memref, &[address]);
        }
        for run in runs(self.emitter.graph, target, lanes, 1) {
            let address = self.emitter.poly(b, &(&run.base + run.start()));
            if let [(_, lane)] = run.members[..] {
                let single = b.value(
                    VectorOp::Extract { position: vec![Some(lane as i64)] },
                    &[value],
                    b.ty(value).elem(),
                );
                b.store(single, memref, &[address]);
            } else {
                let part =
                    shuffle(b, [value, value], run.members.iter().map(|&(_, lane)| lane as i64).collect());
                b.op(VectorOp::Store, &[part, memref, address], &[]);
            }
        }
    }
}
