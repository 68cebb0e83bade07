//! Gathers and scatters as front ends spell them, and nests that compute their indices.

use tensorlift_ir::ops::{Combiner, ControlOp, IntPredicate, ScalarOp, TensorOp};
use tensorlift_ir::{AffineMap, Elem, Mixed, Scalar, Slice, Type, Value};

use crate::generate::{Generator, Shaped, Step};

pub const STEPS: &[Step] = &[
    Step::new(8, |g| g.on_tensor(&[Generator::gather])),
    Step::new(10, |g| g.on_tensor(&[Generator::take])),
    Step::new(4, |g| g.on_tensor(&[Generator::take, Generator::reduce])),
    Step::new(3, |g| g.on_tensor(&[Generator::take, Generator::concat])),
    Step::new(3, |g| g.on_tensor(&[Generator::take_spaced])),
    Step::new(6, |g| g.on_tensor(&[Generator::remap])),
    Step::new(5, |g| g.on_tensor(&[Generator::scatter_rows])),
];

impl Generator<'_> {
    /// A parameter of indices from `lowest` to below `extent`.
    fn index_parameter(&mut self, shape: &[i64], lowest: i64, extent: i64) -> Shaped {
        let elem = self.one_of(&[Elem::Index, Elem::I64, Elem::I32, Elem::I16]);
        let count = shape.iter().product();
        let indices: Vec<Scalar> =
            (0..count).map(|_| Scalar::int(elem, self.between(lowest, extent - 1))).collect();
        let ty = Type::tensor(&self.blurred(shape), elem);
        self.parameter_of(ty, shape, &indices)
    }

    /// `take` or `take_along_axis`, with indices that may be wrapped, clamped or asserted.
    fn take(&mut self, table: &Shaped) -> Option<Shaped> {
        let axis = self.below(table.rank()).filter(|&axis| table.shape[axis] > 0)?;
        let (rank, extent, mut shape) = (table.rank(), table.shape[axis], table.shape.clone());
        shape[axis] = self.extent();
        let varying: Vec<usize> = if self.chance(0.6) { vec![axis] } else { (0..rank).collect() };
        let style = self.between(0, 3);
        let ids = self.index_parameter(
            &super::picked(&shape, &varying),
            if style < 2 { -extent } else { 0 },
            extent,
        );
        let (dims, extent) = (self.blurred(&shape), self.b.dim(table.value, axis));
        let output = (self.destination(&dims, &shape, self.elem_of(table)).value, AffineMap::identity(rank));
        let results =
            self.nest(&[(ids.value, AffineMap::projection(rank, varying))], &[output], |g, arguments| {
                let mut indices: Vec<Value> = (0..rank).map(|dim| g.b.linalg_index(dim)).collect();
                let id = g.b.convert(ScalarOp::IndexCast, arguments[0], Elem::Index);
                indices[axis] = match style {
                    0 => {
                        let (is_negative, wrapped) =
                            (g.b.compare(IntPredicate::Slt, id, 0), g.b.add(id, extent));
                        let wrapped = g.b.index(wrapped);
                        g.b.apply(ScalarOp::Select, &[is_negative, wrapped, id])
                    }
                    1 => {
                        let (above, last) = (g.b.index_op(ScalarOp::MaxSI, id, 0), g.b.sub(extent, 1));
                        let clamped = g.b.index_op(ScalarOp::MinSI, above, last);
                        g.b.index(clamped)
                    }
                    2 => {
                        let is_valid = g.b.compare(IntPredicate::Slt, id, extent);
                        g.b.op(ControlOp::Assert("the index is too large".into()), &[is_valid], &[]);
                        id
                    }
                    _ => id,
                };
                vec![g.b.load(table.value, &indices)]
            });
        Some(Shaped { value: results[0], shape })
    }

    /// The rows named by every so many indices, of which there are sometimes too few, or none.
    fn take_spaced(&mut self, table: &Shaped) -> Option<Shaped> {
        let extent = *table.shape.first().filter(|&&extent| extent > 0)?;
        let (rank, mut shape, spacing) = (table.rank(), table.shape.clone(), self.between(0, 3));
        shape[0] = self.extent();
        let needed = shape[0] * spacing + 1;
        let count = if self.chance(0.7) { needed } else { self.one_of(&[0, 0, needed / 2]) };
        let (ids, spacing) = (self.index_parameter(&[count], 0, extent).value, self.hidden(spacing));
        let dims = self.blurred(&shape);
        let output = (self.destination(&dims, &shape, self.elem_of(table)).value, AffineMap::identity(rank));
        let results = self.nest(&[], &[output], |g, _| {
            let mut indices: Vec<Value> = (0..rank).map(|dim| g.b.linalg_index(dim)).collect();
            let position = g.b.mul(indices[0], spacing);
            let position = g.b.index(position);
            let id = g.b.load(ids, &[position]);
            indices[0] = g.b.convert(ScalarOp::IndexCast, id, Elem::Index);
            vec![g.b.load(table.value, &indices)]
        });
        Some(Shaped { value: results[0], shape })
    }

    /// A `tensor.generate` that flips, rolls, tiles or repeats each dimension.
    fn remap(&mut self, source: &Shaped) -> Option<Shaped> {
        (!source.shape.contains(&0) && source.rank() > 0).then_some(())?;
        let doubled = self.below(2 * source.rank());
        let shape: Vec<i64> =
            (0..source.rank()).map(|dim| source.shape[dim] << u32::from(Some(dim) == doubled)).collect();
        let (extents, dims, mut operands) = (self.b.dims(source.value), self.blurred(&shape), Vec::new());
        Mixed::split(&self.sizes_like(&dims, &shape), &mut operands);
        let region = self.region(vec![Type::INDEX; shape.len()], |g, positions| {
            let index = |(dim, &position): (usize, &Value)| {
                let index = match (Some(dim) == doubled, g.between(0, 3)) {
                    (true, 0 | 1) => g.b.index_op(ScalarOp::DivUI, position, 2),
                    (true, _) | (false, 0) => {
                        let (shift, op) = (g.between(0, 3), g.one_of(&[ScalarOp::RemSI, ScalarOp::RemUI]));
                        let shifted = g.b.add(position, shift);
                        g.b.index_op(op, shifted, extents[dim])
                    }
                    (false, 1) => {
                        let last = g.b.sub(extents[dim], 1);
                        g.b.sub(last, position)
                    }
                    _ => position.into(),
                };
                g.b.index(index)
            };
            let indices: Vec<Value> = positions.iter().enumerate().map(index).collect();
            vec![g.b.load(source.value, &indices)]
        });
        let ty = Type::tensor(&dims, self.elem_of(source));
        let generate = self.b.op_with_regions(TensorOp::Generate, &operands, &[ty], &[region]);
        Some(Shaped { value: self.b.result(generate), shape })
    }

    /// A loop that adds rows to a table, in order, at indices that may repeat.
    fn scatter_rows(&mut self, table: &Shaped) -> Option<Shaped> {
        let extent = *table.shape.first().filter(|&&extent| extent > 0)?;
        let (elem, mut shape) = (self.elem_of(table), table.shape.clone());
        shape[0] = self.extent();
        let (ids, updates) =
            (self.index_parameter(&shape[..1], 0, extent).value, self.fresh(&shape, elem).value);
        let (count, mut sizes) = (self.b.dim(ids, 0), self.b.dims(table.value));
        sizes[0] = 1.into();
        let row = |position: Value| {
            let mut slice = Slice::leading(sizes.clone());
            slice.offsets[0] = position.into();
            slice
        };
        let results = self.b.for_loop([0.into(), count, 1.into()], &[table.value], |b, position, carried| {
            let id = b.load(ids, &[position]);
            let target = row(b.convert(ScalarOp::IndexCast, id, Elem::Index));
            let terms = [b.extract_slice(carried[0], &target), b.extract_slice(updates, &row(position))];
            let sum = b.apply(Combiner::Add.scalar_op(elem), &terms);
            vec![b.insert_slice(sum, carried[0], &target)]
        });
        Some(Shaped { value: results[0], ..table.clone() })
    }
}
