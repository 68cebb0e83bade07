//! Transposes, packs and unpacks.

use std::sync::Arc;

use tensorlift_ir::ops::{IteratorKind, LinalgOp, Packing};
use tensorlift_ir::{AffineMap, Dim, Elem, Mixed, Slice, Type, Value};

use super::{Generator, Shaped, Step};

pub const STEPS: &[Step] = &[
    Step::new(4, |g| g.on_tensor(&[Generator::transpose])),
    Step::new(6, |g| g.on_tensor(&[Generator::pack])),
    Step::new(3, |g| g.on_tensor(&[Generator::transpose, Generator::pack])),
    Step::new(4, |g| g.on_tensor(&[Generator::pack, Generator::transpose])),
    Step::new(4, |g| g.on_tensor(&[Generator::pad_and_pack])),
    Step::new(3, |g| g.on_tensor(&[Generator::unpack])),
    Step::new(5, |g| g.on_tensor(&[Generator::expand, Generator::unpack, Generator::transpose])),
    Step::new(10, |g| g.on_tensor(&[Generator::expand, Generator::transpose, Generator::unpack])),
    Step::new(10, |g| g.on_tensor(&[Generator::unpack, Generator::trim])),
    Step::new(3, |g| g.on_tensor(&[Generator::pack_and_unpack])),
];

fn select<T: Copy>(entries: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| entries[position]).collect()
}

struct Tiling {
    positions: Vec<usize>,
    tiles: Vec<i64>,
    /// The tiles as the op states them.
    sizes: Vec<Mixed>,
    order: Vec<usize>,
}

impl Tiling {
    fn tile_of(&self, dimension: usize) -> i64 {
        self.positions.iter().position(|&tiled| tiled == dimension).map_or(1, |position| self.tiles[position])
    }

    fn packing(&self, operands: &mut Vec<Value>) -> Arc<Packing> {
        let inner_tiles = Mixed::split(&self.sizes, operands);
        Arc::new(Packing {
            inner_dims_pos: self.positions.clone(),
            inner_tiles,
            outer_dims_perm: self.order.clone(),
        })
    }
}

impl Generator<'_> {
    /// A `linalg.transpose`, a `linalg.generic` that does the same, or one that only looks like it.
    pub fn transpose(&mut self, source: &Shaped) -> Option<Shaped> {
        let (rank, elem) = (Some(source.rank()).filter(|&rank| rank > 1)?, self.elem_of(source));
        // Outer dimensions and tiles must stay apart for a transpose to fold into a pack.
        let (mut permutation, split) = (self.permutation(rank), self.between(0, rank as i64) as usize);
        permutation.sort_by_key(|&dimension| dimension >= split);
        let shape = select(&source.shape, &permutation);
        let op = if self.chance(0.6) {
            let init = self.destination(&select(&self.dims(source), &permutation), &shape, elem);
            self.b.transpose(source.value, init.value, &permutation)
        } else {
            let (dims, loops) = (self.blurred(&shape), self.permutation(rank));
            let init = self.destination(&dims, &shape, elem);
            let written = AffineMap::projection(rank, select(&loops, &permutation));
            let outside = self.chance(0.15).then(|| self.padding_value(elem));
            let (input, iterators) =
                ((source.value, AffineMap::projection(rank, loops)), IteratorKind::Parallel);
            self.b.generic(&[input], &[(init.value, written)], vec![iterators; rank], |_, arguments| {
                vec![outside.unwrap_or(arguments[0])]
            })
        };
        Some(Shaped { value: self.b.result(op), shape })
    }

    /// `count` tiled dimensions out of `rank`, and an order for the outer ones. Both are often plain.
    fn arrangement(&mut self, rank: usize, count: usize) -> (Vec<usize>, Vec<usize>) {
        let positions =
            if self.chance(0.4) { (rank - count..rank).collect() } else { self.permutation(rank) };
        let order = if self.chance(0.5) { (0..rank).collect() } else { self.permutation(rank) };
        (positions[..count].to_vec(), order)
    }

    fn tiling(&mut self, shape: &[i64]) -> Option<Tiling> {
        let count = 1 + self.below(shape.len().min(2))?;
        let (positions, order) = self.arrangement(shape.len(), count);
        let tiles: Vec<i64> =
            positions.iter().map(|&d| self.one_of(&[1, 2, 2, 3, 4, shape[d].max(1)])).collect();
        let sizes = tiles.iter().map(|&tile| self.mixed(tile)).collect();
        Some(Tiling { positions, tiles, sizes, order })
    }

    pub fn pack(&mut self, source: &Shaped) -> Option<Shaped> {
        let tiling = self.tiling(&source.shape)?;
        Some(self.pack_by(source, &tiling))
    }

    fn pack_by(&mut self, source: &Shaped, tiling: &Tiling) -> Shaped {
        let count = |&d: &usize| (source.shape[d] + tiling.tile_of(d) - 1) / tiling.tile_of(d);
        let (outer, elem): (Vec<i64>, _) = (tiling.order.iter().map(count).collect(), self.elem_of(source));
        let dims = [self.blurred(&outer), Mixed::shape(&tiling.sizes)].concat();
        let dest = self.destination(&dims, &[&outer[..], &tiling.tiles].concat(), elem);
        let padded = (0..source.rank()).any(|d| source.shape[d] % tiling.tile_of(d) != 0) || self.chance(0.1);
        let mut operands = vec![source.value, dest.value];
        operands.extend(padded.then(|| self.padding_value(elem)));
        let kind = LinalgOp::Pack { packing: tiling.packing(&mut operands), padded };
        Shaped { value: self.b.value(kind, &operands, Type::tensor(&dims, elem)), ..dest }
    }

    /// Pads up to whole tiles, and now and then past them or along an untiled dimension.
    fn pad_and_pack(&mut self, source: &Shaped) -> Option<Shaped> {
        let tiling = self.tiling(&source.shape)?;
        let missing = |d: usize| (-source.shape[d]).rem_euclid(tiling.tile_of(d));
        let surplus = |g: &mut Self, d: usize| i64::from(g.chance(0.1)) * tiling.tile_of(d);
        let high: Vec<i64> = (0..source.rank()).map(|d| missing(d) + surplus(self, d)).collect();
        let padded = self.pad_by(source, &vec![0; source.rank()], &high)?;
        Some(self.pack_by(&padded, &tiling))
    }

    fn pack_and_unpack(&mut self, source: &Shaped) -> Option<Shaped> {
        let tiling = self.tiling(&source.shape)?;
        let packed = self.pack_by(source, &tiling);
        Some(self.unpack_by(&packed, &tiling, &source.shape))
    }

    /// Takes the last dimensions of any tensor for tiles.
    pub fn unpack(&mut self, source: &Shaped) -> Option<Shaped> {
        let count = 1 + self.below(source.rank() / 2)?;
        let rank = source.rank() - count;
        let tiles = Some(source.shape[rank..].to_vec()).filter(|tiles| !tiles.contains(&0))?;
        let sizes = self.sizes_like(&self.dims(source)[rank..], &tiles);
        let (positions, order) = self.arrangement(rank, count);
        let (tiling, mut shape) = (Tiling { positions, tiles, sizes, order }, vec![0; rank]);
        for (&dimension, &outer) in tiling.order.iter().zip(&source.shape) {
            let tile = tiling.tile_of(dimension);
            let discarded = if outer > 0 && self.chance(0.4) { self.between(0, tile - 1) } else { 0 };
            shape[dimension] = outer * tile - discarded;
        }
        Some(self.unpack_by(source, &tiling, &shape))
    }

    fn unpack_by(&mut self, source: &Shaped, tiling: &Tiling, shape: &[i64]) -> Shaped {
        let (dims, elem): (Vec<Dim>, Elem) = (self.blurred(shape), self.elem_of(source));
        let dest = self.destination(&dims, shape, elem);
        let mut operands = vec![source.value, dest.value];
        let kind = LinalgOp::Unpack(tiling.packing(&mut operands));
        Shaped { value: self.b.value(kind, &operands, Type::tensor(&dims, elem)), ..dest }
    }

    /// Cuts the last element off some dimensions.
    fn trim(&mut self, source: &Shaped) -> Option<Shaped> {
        (!source.shape.contains(&0)).then_some(())?;
        let shape: Vec<i64> =
            source.shape.iter().map(|&n| n - i64::from(n > 1 && self.chance(0.7))).collect();
        let slice = Slice::leading(shape.iter().map(|&size| self.mixed(size)).collect());
        Some(Shaped { value: self.b.extract_slice(source.value, &slice), shape })
    }
}
