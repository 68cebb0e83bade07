//! Gathers and scatters.

use tensorlift_ir::ops::TensorOp;
use tensorlift_ir::{Dim, Elem, Scalar, Type, Value};

use super::{Generator, Shaped, Step};

pub const STEPS: &[Step] = &[
    Step::new(5, |g| g.on_tensor(&[Generator::gather])),
    Step::new(4, |g| g.on_tensor(&[Generator::scatter])),
];

/// Coordinates into a table, with the stated and the run-time shape of the slices that they pick.
struct Lookup {
    indexed: Vec<usize>,
    indices: Value,
    dims: Vec<Dim>,
    shape: Vec<i64>,
}

impl Generator<'_> {
    fn lookup(&mut self, table: &Shaped) -> Option<Lookup> {
        let indexed: Vec<usize> =
            (0..table.rank()).filter(|&d| table.shape[d] > 0 && self.chance(0.5)).collect();
        let tuple = Some(indexed.len() as i64).filter(|&length| length > 0)?;
        let mut shape: Vec<i64> = (0..self.one_of(&[0, 1, 1, 1, 2])).map(|_| self.extent()).collect();
        let mut dims = self.blurred(&shape);
        let elem = self.one_of(&[Elem::Index, Elem::Index, Elem::I64, Elem::I32, Elem::I16, Elem::I8]);
        let largest = i64::MAX >> (64 - elem.bits());
        let columns = indexed.iter().cycle().take((shape.iter().product::<i64>() * tuple) as usize);
        let coordinates: Vec<Scalar> =
            columns.map(|&d| Scalar::int(elem, self.between(0, largest.min(table.shape[d] - 1)))).collect();
        let ty = Type::tensor(&[&dims[..], &[Some(tuple)]].concat(), elem);
        let indices = self.parameter_of(ty, &[&shape[..], &[tuple]].concat(), &coordinates).value;
        let keeps_units = self.chance(0.4);
        for (d, dim) in self.dims(table).into_iter().enumerate() {
            let (dim, extent) = if indexed.contains(&d) { (Some(1), 1) } else { (dim, table.shape[d]) };
            if keeps_units || !indexed.contains(&d) {
                dims.push(dim);
                shape.push(extent);
            }
        }
        Some(Lookup { indexed, indices, dims, shape })
    }

    pub fn gather(&mut self, source: &Shaped) -> Option<Shaped> {
        let Lookup { indexed, indices, dims, shape } = self.lookup(source)?;
        let (kind, result) =
            (TensorOp::Gather { dims: indexed, unique: false }, Type::tensor(&dims, self.elem_of(source)));
        Some(Shaped { value: self.b.value(kind, &[source.value, indices], result), shape })
    }

    pub fn scatter(&mut self, dest: &Shaped) -> Option<Shaped> {
        let Lookup { indexed, indices, dims, shape } = self.lookup(dest)?;
        let operands = [self.fresh_like(&dims, &shape, self.elem_of(dest)).value, dest.value, indices];
        let result = self.b.ty(dest.value).clone();
        Some(Shaped {
            value: self.b.value(TensorOp::Scatter { dims: indexed }, &operands, result),
            ..dest.clone()
        })
    }
}
