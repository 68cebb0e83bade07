//! Slices, reshapes and packs, decoded for matching.

use std::sync::Arc;

use tensorlift_ir::ops::{LinalgOp, Packing, Reassociation, TensorOp};
use tensorlift_ir::{Dim, Func, Mixed, Op, OpKind, Slice, SliceSpec, Value};

use crate::Rewriter;
use crate::prepare::extents::Extent;

/// An `extract_slice`, an `insert_slice` or a `parallel_insert_slice`.
pub(crate) struct SliceOp {
    pub op: Op,
    /// The tensor that the slice's offsets and strides refer to.
    pub whole: Value,
    /// The slice's own elements: what is extracted or inserted.
    pub part: Value,
    pub slice: Slice,
    /// For each dimension of the whole, whether the part's type leaves it out.
    pub dropped: Vec<bool>,
}

impl SliceOp {
    fn new(func: &Func, op: Op, spec: &SliceSpec, whole: Value, part: Value) -> Option<Self> {
        let dropped = spec.dropped(func.ty(part).shape())?;
        Some(Self { op, whole, part, slice: func.slice(op, spec), dropped })
    }

    pub fn extract(func: &Func, op: Op) -> Option<Self> {
        let OpKind::Tensor(TensorOp::ExtractSlice(spec)) = func.kind(op) else { return None };
        Self::new(func, op, spec, func.operand(op, 0), func.result(op))
    }

    pub fn insert(func: &Func, op: Op) -> Option<Self> {
        let OpKind::Tensor(TensorOp::InsertSlice(spec) | TensorOp::ParallelInsertSlice(spec)) = func.kind(op)
        else {
            return None;
        };
        Self::new(func, op, spec, func.operand(op, 1), func.operand(op, 0))
    }

    /// The dimension of the whole behind each dimension of the part.
    pub fn kept(&self) -> impl Iterator<Item = usize> {
        (0..self.dropped.len()).filter(|&dimension| !self.dropped[dimension])
    }

    /// Of one entry for each dimension of the whole, those of the part's dimensions.
    pub fn reduced<T: Clone>(&self, entries: &[T]) -> Vec<T> {
        self.kept().map(|dimension| entries[dimension].clone()).collect()
    }

    /// Whether the part could have this shape instead.
    pub fn admits(&self, shape: &[Dim]) -> bool {
        self.slice.split(&mut Vec::new()).dropped(shape).is_some()
    }

    pub fn has_unit_strides(&self, func: &Func) -> bool {
        self.slice.strides.iter().all(|&stride| func.resolve(stride) == Mixed::Static(1))
    }

    /// Whether the slice provably takes all of a dimension, in order.
    pub fn covers(&self, func: &Func, dimension: usize) -> bool {
        let (size, unit) = (Extent::given(func, self.slice.sizes[dimension]), Extent::Given(1.into()));
        Extent::given(func, self.slice.offsets[dimension]) == Extent::Given(0.into())
            && (size == unit || Extent::given(func, self.slice.strides[dimension]) == unit)
            && size == Extent::of(func, self.whole, dimension)
    }

    /// Whether the part and the whole hold the same elements, and differ only in unit dimensions.
    pub fn is_cast_like(&self, func: &Func) -> bool {
        let same_extent = |(position, dimension)| {
            Extent::of(func, self.part, position) == Extent::of(func, self.whole, dimension)
        };
        (0..self.dropped.len()).all(|dimension| self.covers(func, dimension))
            && self.kept().enumerate().all(same_extent)
    }
}

/// Whether the verifier takes these literals for a slice of a dimension of `extent`. A program that
/// faults, or takes an empty slice, must not be rewritten to one that is rejected.
pub(crate) fn verifies(offset: Dim, size: Dim, stride: Dim, extent: Dim) -> bool {
    let below_end = |position: i128| extent.is_none_or(|extent| position < extent.into());
    let last = || Some(i128::from(offset?) + (i128::from(size?) - 1) * i128::from(stride?));
    // MLIR holds even an empty slice's would-be last position to the extent.
    offset.is_none_or(|offset| offset >= 0 && below_end(offset.into()))
        && last().is_none_or(|last| (last >= 0 || size == Some(0)) && below_end(last))
}

/// Whether reshaping between `expanded` and its collapse by `groups` only adds or removes static ones.
pub(super) fn moves_only_units(groups: &Reassociation, expanded: &[Dim]) -> bool {
    let others =
        |group: &Vec<usize>| group.iter().filter(|&&dimension| expanded[dimension] != Some(1)).count();
    if groups.is_empty() {
        expanded.iter().all(|&extent| extent == Some(1))
    } else {
        groups.iter().all(|group| others(group) <= 1)
    }
}

/// A `linalg.pack` or a `linalg.unpack`.
pub(crate) struct PackOp {
    pub source: Value,
    pub dest: Value,
    pub padding: Option<Value>,
    pub inner_dims_pos: Vec<usize>,
    pub tiles: Vec<Mixed>,
    pub outer_dims_perm: Vec<usize>,
    pub unpacks: bool,
}

impl PackOp {
    pub fn either(func: &Func, op: Op) -> Option<Self> {
        let (packing, padded, unpacks) = match func.kind(op) {
            OpKind::Linalg(LinalgOp::Pack { packing, padded }) => (packing, *padded, false),
            OpKind::Linalg(LinalgOp::Unpack(packing)) => (packing, false, true),
            _ => return None,
        };
        let [tiles] = func.mixed(op, [&packing.inner_tiles]);
        (!func.results(op).is_empty()).then(|| Self {
            source: func.operand(op, 0),
            dest: func.operand(op, 1),
            padding: padded.then(|| func.operand(op, 2)),
            inner_dims_pos: packing.inner_dims_pos.clone(),
            tiles,
            outer_dims_perm: packing.outer_dims_perm.clone(),
            unpacks,
        })
    }

    pub fn pack(func: &Func, op: Op) -> Option<Self> {
        Self::either(func, op).filter(|packing| !packing.unpacks)
    }

    pub fn unpack(func: &Func, op: Op) -> Option<Self> {
        Self::either(func, op).filter(|packing| packing.unpacks)
    }

    pub fn packed(&self) -> Value {
        if self.unpacks { self.source } else { self.dest }
    }

    pub fn unpacked(&self) -> Value {
        if self.unpacks { self.dest } else { self.source }
    }

    pub fn rank(&self) -> usize {
        self.outer_dims_perm.len()
    }

    /// The packed dimensions that an unpacked one becomes: the outer one, and the tile if it has one.
    pub fn packed_dimensions(&self, dimension: usize) -> (usize, Option<usize>) {
        let position = |list: &[usize]| list.iter().position(|&entry| entry == dimension);
        let outer = position(&self.outer_dims_perm).expect("a permutation holds every dimension");
        (outer, position(&self.inner_dims_pos).map(|tile| self.rank() + tile))
    }

    /// How many padding elements follow `extent` along a tiled dimension, when that is static and less
    /// than a tile.
    pub fn static_padding(&self, func: &Func, dimension: usize, extent: Dim) -> Option<i64> {
        let (outer, inner) = self.packed_dimensions(dimension);
        let tile = func.resolve(self.tiles[inner? - self.rank()]).as_static()?;
        let padding = func.ty(self.packed()).shape()[outer]?.checked_mul(tile)?.checked_sub(extent?)?;
        (0..tile).contains(&padding).then_some(padding)
    }

    pub fn build(self, rw: &mut Rewriter) -> Value {
        let mut operands: Vec<Value> = [self.source, self.dest].into_iter().chain(self.padding).collect();
        let packing = Arc::new(Packing {
            inner_dims_pos: self.inner_dims_pos,
            inner_tiles: Mixed::split(&self.tiles, &mut operands),
            outer_dims_perm: self.outer_dims_perm,
        });
        let kind = if self.unpacks {
            LinalgOp::Unpack(packing)
        } else {
            LinalgOp::Pack { packing, padded: self.padding.is_some() }
        };
        let result = rw.ty(self.dest).clone();
        rw.value(kind, &operands, result)
    }
}
