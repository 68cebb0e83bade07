//! An operand of a contraction as an offset and a stride for each loop.

use tensorlift_ir::ops::{IteratorKind, MemRefOp, ScalarOp};
use tensorlift_ir::{AffineExpr, AffineMap, Builder, Dim, Elem, Mixed, Strided, Type, Value};

use crate::memory::strided_view;

#[derive(Clone)]
pub(super) struct View {
    memref: Value,
    offset: Mixed,
    strides: Vec<Mixed>,
    /// The pairs of loops whose first one steps over exactly the whole range of the second.
    nested: Vec<[usize; 2]>,
}

impl View {
    /// The elements of `memref` at linear `indices`, over loops of these extents.
    pub fn new(b: &mut Builder, memref: Value, indices: &[AffineExpr], extents: &[Dim]) -> Self {
        let (mut offset, memref_strides) = layout(b, memref);
        let mut strides = vec![Mixed::Static(0); extents.len()];
        for (index, &stride) in indices.iter().zip(&memref_strides) {
            let at = |moved: Option<usize>| {
                let point: Vec<i64> = (0..extents.len()).map(|dim| i64::from(Some(dim) == moved)).collect();
                index.eval(&point, &[]).expect("a linear index has no divisor")
            };
            offset = add_product(b, offset, stride, at(None).into());
            for (dim, sum) in strides.iter_mut().enumerate() {
                *sum = add_product(b, *sum, stride, at(Some(dim)).wrapping_sub(at(None)).into());
            }
        }

        let pairs = (0..extents.len()).flat_map(|outer| (0..extents.len()).map(move |inner| [outer, inner]));
        let ty = b.ty(memref);
        let position = |dim: usize| {
            let is_used_once = indices.iter().filter(|index| index.uses_dim(dim)).count() == 1;
            indices.iter().position(|index| is_used_once && index.as_dim() == Some(dim))
        };
        let is_nested = |&[outer, inner]: &[usize; 2]| {
            let span = strides[inner]
                .as_static()
                .zip(extents[inner])
                .and_then(|(stride, extent)| stride.checked_mul(extent));
            // In a row-major buffer, neighbouring dimensions nest whatever their extents.
            let are_neighbours = position(outer).zip(position(inner)).is_some_and(|(outer, inner)| {
                outer < inner && ty.shape()[outer + 1..inner].iter().all(|&extent| extent == Some(1))
            });
            span.is_some() && span == strides[outer].as_static()
                || are_neighbours && ty.explicit_layout().is_none()
        };
        Self { memref, offset, nested: pairs.filter(is_nested).collect(), strides }
    }

    /// A fresh row-major buffer over `loops`, whose contents are yet to be written.
    pub fn temporary(b: &mut Builder, loops: &[usize], sizes: &[Mixed], elem: Elem) -> Self {
        let memref = b.alloc(&pick(sizes, loops), elem, false);
        let indices: Vec<_> = loops.iter().copied().map(AffineExpr::Dim).collect();
        Self::new(b, memref, &indices, &Mixed::shape(sizes))
    }

    pub fn free(self, b: &mut Builder) {
        b.op(MemRefOp::Dealloc { proven: true }, &[self.memref], &[]);
    }

    pub fn elem(&self, b: &Builder) -> Elem {
        b.ty(self.memref).elem()
    }

    pub fn is_contiguous_along(&self, dim: usize) -> bool {
        self.strides[dim] == Mixed::Static(1)
    }

    /// Whether one stride walks all of `loops`, the last of them fastest.
    pub fn merges(&self, loops: &[usize]) -> bool {
        loops.windows(2).all(|pair| self.nested.contains(&[pair[0], pair[1]]))
    }

    /// The view whose origin is at `position`.
    pub fn moved(&self, b: &mut Builder, position: &[Mixed]) -> Self {
        let steps = self.strides.iter().zip(position);
        let offset = steps.fold(self.offset, |offset, (&stride, &at)| add_product(b, offset, stride, at));
        Self { offset, ..self.clone() }
    }

    /// A memref with a dimension for each group of loops, which must merge.
    pub fn memref(&self, b: &mut Builder, groups: &[&[usize]], sizes: &[Mixed]) -> Value {
        let sizes: Vec<Mixed> = groups.iter().map(|loops| b.product(&pick(sizes, loops))).collect();
        let strides: Vec<Mixed> = groups
            .iter()
            .map(|loops| loops.last().map_or(Mixed::Static(1), |&dim| self.strides[dim]))
            .collect();
        strided_view(b, self.memref, self.offset, sizes, strides)
    }

    /// Copies the box of `sizes` over `loops` to `target`, widening it, or adds it to what is there.
    pub fn write_to(
        &self,
        b: &mut Builder,
        target: &Self,
        loops: &[usize],
        sizes: &[Mixed],
        accumulate: bool,
    ) {
        let (groups, elem): (Vec<&[usize]>, _) = (loops.chunks(1).collect(), target.elem(b));
        let [source, target] =
            [self, target].map(|view| (view.memref(b, &groups, sizes), AffineMap::identity(loops.len())));
        b.generic(&[source], &[target], vec![IteratorKind::Parallel; loops.len()], |b, elements| {
            let widened = b.convert(ScalarOp::ExtF, elements[0], elem);
            vec![if accumulate { b.apply(ScalarOp::AddF, &[elements[1], widened]) } else { widened }]
        });
    }
}

pub(super) fn pick(entries: &[Mixed], loops: &[usize]) -> Vec<Mixed> {
    loops.iter().map(|&dim| entries[dim]).collect()
}

fn add_product(b: &mut Builder, sum: Mixed, left: Mixed, right: Mixed) -> Mixed {
    let product = b.mul(left, right);
    b.add(sum, product)
}

/// The offset and the strides of a memref.
fn layout(b: &mut Builder, memref: Value) -> (Mixed, Vec<Mixed>) {
    let (ty, mut metadata) = (b.ty(memref).clone(), None);
    let mut entry = |known: Dim, result: usize| match known {
        Some(literal) => Mixed::Static(literal),
        None => {
            let op = *metadata.get_or_insert_with(|| {
                let results =
                    [vec![Type::memref(&[], ty.elem())], vec![Type::INDEX; 1 + 2 * ty.rank()]].concat();
                b.op(MemRefOp::ExtractStridedMetadata, &[memref], &results)
            });
            b.results(op)[result].into()
        }
    };
    let Strided { strides, offset } = ty.layout();
    (
        entry(offset, 1),
        strides.iter().enumerate().map(|(at, &stride)| entry(stride, 2 + ty.rank() + at)).collect(),
    )
}
