//! Values made from nothing: parameters, constants and empty tensors, and the extents of others.

use tensorlift_interpreter::Array;
use tensorlift_ir::ops::TensorOp;
use tensorlift_ir::{Dense, Dim, Elem, Mixed, OpKind, Scalar, Type};

use super::{Generator, Shaped, Step};

pub const STEPS: &[Step] = &[
    Step::new(4, |g| {
        let shape = g.shape();
        Some(g.constant(&shape, g.elem))
    }),
    Step::new(4, |g| {
        let shape = g.shape();
        let dims = g.blurred(&shape);
        Some(g.empty(&dims, &shape, g.elem))
    }),
    Step::new(6, extents),
];

/// The extents of a tensor, as a tensor.
fn extents(g: &mut Generator) -> Option<Shaped> {
    let tensor = Some(g.tensor()).filter(|tensor| tensor.rank() > 0)?;
    let extent = |dimension: usize| {
        let operands = [tensor.value, g.b.index(dimension as i64)];
        g.b.value(TensorOp::Dim, &operands, Elem::Index)
    };
    let (extents, rank): (Vec<_>, _) = ((0..tensor.rank()).map(extent).collect(), tensor.rank() as i64);
    let value = g.b.value(TensorOp::FromElements, &extents, Type::tensor(&[Some(rank)], Elem::Index));
    Some(Shaped { value, shape: vec![rank] })
}

pub fn all_static(shape: &[i64]) -> Vec<Dim> {
    shape.iter().copied().map(Some).collect()
}

impl Generator<'_> {
    pub fn elements(&mut self, shape: &[i64], elem: Elem) -> Vec<Scalar> {
        (0..shape.iter().product()).map(|_| self.scalar(elem)).collect()
    }

    /// A new parameter of the function, whose input holds `elements`.
    pub fn parameter_of(&mut self, ty: Type, shape: &[i64], elements: &[Scalar]) -> Shaped {
        let Dense::Elements(elem, bytes) = Dense::from_scalars(ty.elem(), elements) else {
            unreachable!("a list of scalars is never a splat")
        };
        self.inputs.push(Array { elem, shape: shape.iter().map(|&extent| extent as usize).collect(), bytes });
        self.b.func.param_types.push(ty.clone());
        let entry = self.b.entry();
        Shaped { value: self.b.func.add_argument(entry, ty), shape: shape.to_vec() }
    }

    pub fn parameter(&mut self, ty: Type, shape: &[i64]) -> Shaped {
        let elements = self.elements(shape, ty.elem());
        self.parameter_of(ty, shape, &elements)
    }

    pub fn constant(&mut self, shape: &[i64], elem: Elem) -> Shaped {
        let dense = if self.chance(0.2) {
            Dense::Splat(self.scalar(elem))
        } else {
            Dense::from_scalars(elem, &self.elements(shape, elem))
        };
        let value = self.b.value(OpKind::Constant(dense), &[], Type::tensor(&all_static(shape), elem));
        Shaped { value, shape: shape.to_vec() }
    }

    pub fn empty(&mut self, dims: &[Dim], shape: &[i64], elem: Elem) -> Shaped {
        let sizes: Vec<Mixed> = self.sizes_like(dims, shape);
        Shaped { value: self.b.empty(&sizes, elem), shape: shape.to_vec() }
    }

    /// A new tensor whose type has exactly the shape `dims`.
    pub fn fresh_like(&mut self, dims: &[Dim], shape: &[i64], elem: Elem) -> Shaped {
        match self.between(0, 9) {
            0 if !dims.contains(&None) => self.constant(shape, elem),
            1 => self.empty(dims, shape, elem),
            _ => self.parameter(Type::tensor(dims, elem), shape),
        }
    }

    /// A new tensor with these run-time extents.
    pub fn fresh(&mut self, shape: &[i64], elem: Elem) -> Shaped {
        let dims = self.blurred(shape);
        self.fresh_like(&dims, shape, elem)
    }

    /// A tensor for an op to overwrite: mostly an empty one.
    pub fn destination(&mut self, dims: &[Dim], shape: &[i64], elem: Elem) -> Shaped {
        if self.chance(0.7) { self.empty(dims, shape, elem) } else { self.fresh_like(dims, shape, elem) }
    }
}
