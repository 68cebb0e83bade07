//! Gather and scatter.

use tensorlift_ir::ops::TensorOp;
use tensorlift_ir::{AffineExpr, AffineMap, Builder, Mixed, Op, OpKind, Value};

use super::map_into;
use crate::prepare::build::{counting, empty_as, loop_nest, to_index, window};

/// How the coordinates reach the access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::prepare) enum Indices {
    Plain,
    Checked,
}

/// What gather and scatter share: a table, and tuples of coordinates along some of its dimensions.
struct Lookup {
    table: Value,
    indices: Value,
    dims: Vec<usize>,
    batch: Vec<Mixed>,
    /// The extents of the part of the table at one tuple.
    part: Vec<Mixed>,
    /// The extent that each coordinate is checked against, if it is.
    limits: Vec<Option<Mixed>>,
    /// The dimensions of the table that follow the batch in the batched tensor.
    kept: Vec<usize>,
}

impl Lookup {
    fn new(b: &mut Builder, op: Op, [table, indices, batched]: [Value; 3], checks: Indices) -> Self {
        let OpKind::Tensor(TensorOp::Gather { dims, .. } | TensorOp::Scatter { dims }) = b.kind(op).clone()
        else {
            unreachable!("only a gather or a scatter looks up");
        };
        let (rank, batch_rank) = (b.ty(table).rank(), b.ty(indices).rank() - 1);
        let batch = (0..batch_rank).map(|dimension| b.dim(indices, dimension)).collect();
        let part = (0..rank).map(|d| if dims.contains(&d) { 1.into() } else { b.dim(table, d) }).collect();
        let limits = dims.iter().map(|&d| (checks == Indices::Checked).then(|| b.dim(table, d))).collect();
        let keeps_units = b.ty(batched).rank() == batch_rank + rank;
        let kept = (0..rank).filter(|dimension| keeps_units || !dims.contains(dimension)).collect();
        Self { table, indices, dims, batch, part, limits, kept }
    }

    fn batched_sizes(&self, batch: &[Mixed]) -> Vec<Mixed> {
        batch.iter().copied().chain(self.kept.iter().map(|&dimension| self.part[dimension])).collect()
    }

    /// Indices into the table: the coordinates of `tuple`, and `other` of each remaining dimension.
    fn locate(
        &self,
        b: &mut Builder,
        tuple: &[Value],
        other: impl Fn(&mut Builder, usize) -> Mixed,
    ) -> Vec<Mixed> {
        let index = |dimension| {
            let Some(entry) = self.dims.iter().position(|&looked_up| looked_up == dimension) else {
                return other(b, dimension);
            };
            let index = to_index(b, tuple[entry]);
            self.limits[entry].map_or(index, |extent| b.check_index(index, extent, dimension)).into()
        };
        (0..self.part.len()).map(index).collect()
    }
}

pub(in crate::prepare) fn gather(b: &mut Builder, op: Op, checks: Indices) -> Value {
    let lookup = Lookup::new(b, op, [b.operand(op, 0), b.operand(op, 1), b.result(op)], checks);
    let (ty, batch_rank) = (b.ty(b.result(op)).clone(), lookup.batch.len());
    let output = empty_as(b, &lookup.batched_sizes(&lookup.batch), &ty);
    let map = AffineMap::new(
        ty.rank(),
        (0..batch_rank).map(AffineExpr::Dim).chain([AffineExpr::Constant(0)]).collect(),
    );
    let column = |entry: usize| {
        if lookup.dims.len() == 1 {
            return (lookup.indices, map.clone());
        }
        let offsets = [vec![0.into(); batch_rank], vec![(entry as i64).into()]].concat();
        let slice = window(b, lookup.indices, offsets, [&lookup.batch[..], &[1.into()]].concat());
        (b.extract_slice(lookup.indices, &slice), map.clone())
    };
    let columns: Vec<_> = (0..lookup.dims.len()).map(column).collect();
    map_into(b, &columns, output, |b, tuple| {
        let indices = lookup.locate(b, tuple, |b, dimension| {
            b.linalg_index(batch_rank + lookup.kept.partition_point(|&kept| kept < dimension)).into()
        });
        let indices = b.indices(&indices);
        b.load(lookup.table, &indices)
    })
}

pub(in crate::prepare) fn scatter(b: &mut Builder, op: Op, checks: Indices) -> Value {
    let source = b.operand(op, 0);
    let lookup = Lookup::new(b, op, [b.operand(op, 1), b.operand(op, 2), source], checks);
    let results = loop_nest(b, &counting(&lookup.batch), &[], &[lookup.table], &mut |b, batch, carried| {
        let coordinate = |entry: usize| {
            let position = [batch, &[b.index(entry as i64)]].concat();
            b.load(lookup.indices, &position)
        };
        let tuple: Vec<Value> = (0..lookup.dims.len()).map(coordinate).collect();
        let target = lookup.locate(b, &tuple, |_, _| 0.into());
        let origin: Vec<Mixed> = batch
            .iter()
            .map(|&position| position.into())
            .chain(lookup.kept.iter().map(|_| 0.into()))
            .collect();
        if lookup.dims.len() == target.len() {
            let (origin, target) = (b.indices(&origin), b.indices(&target));
            let operands = [&[b.load(source, &origin), carried[0]], &target[..]].concat();
            return vec![b.value(TensorOp::Insert, &operands, b.ty(lookup.table).clone())];
        }
        let from = window(b, source, origin, lookup.batched_sizes(&vec![1.into(); batch.len()]));
        let part = b.extract_slice_as(source, &from, b.ty(source).sliced(&from, &vec![true; batch.len()]));
        let to = window(b, carried[0], target, lookup.part.clone());
        vec![b.insert_slice(part, carried[0], &to)]
    });
    results[0]
}
