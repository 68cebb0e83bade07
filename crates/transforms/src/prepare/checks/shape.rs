//! Checks that shapes agree, and that new ones are neither negative nor too large.
//!
//! No extent is above `MAX_EXTENT`, and those of an array that are not zero have a product that is an
//! `index`. Every op that makes a new shape checks this, so that nothing computed from old ones overflows.

use tensorlift_ir::limits::MAX_EXTENT;
use tensorlift_ir::ops::{FloatPredicate, IntPredicate, Reassociation, ScalarOp};
use tensorlift_ir::{Dim, Elem, Mixed, Op, Scalar, Type, Value};

use super::Checker;
use crate::prepare::bounds::Prover;
use crate::prepare::decompose::listed_shape;
use crate::prepare::extents::{Extent, Formula};
use crate::rewrites::views::PackOp;

/// The most elements of a new shape. It leaves room for the rounding of a product of floats.
const MAX_ELEMENTS: i64 = 1 << 62;

/// Static extents count as at least this many elements, so that the shapes of a program, which mostly
/// share their dynamic extents, also share one check.
const STATIC_ALLOWANCE: i64 = 1 << 16;

/// A list with `{}` for each of `count` numbers.
pub(super) fn blanks(count: usize) -> String {
    format!("[{}]", vec!["{}"; count].join(", "))
}

fn static_count(shape: &[Dim]) -> i128 {
    shape.iter().flatten().fold(1, |count, &extent| count.saturating_mul(extent.max(1).into()))
}

impl Checker<'_, '_> {
    pub(super) fn has_shape(&mut self, shaped: Value, sizes: &[Mixed]) {
        for (dimension, (extent, &size)) in self.extents(shaped).into_iter().zip(sizes).enumerate() {
            let message = format_args!("extents {{}} and {{}} of dimension {dimension} disagree");
            self.equal(size, extent, message);
        }
    }

    /// All the shaped operands have one shape. The arms of a select on a scalar need not.
    pub(super) fn same_shapes(&mut self, op: Op) {
        let shape = self.extents(self.b.operand(op, 0));
        for position in 1..self.b.operands(op).len() {
            self.has_shape(self.b.operand(op, position), &shape);
        }
    }

    pub(super) fn matches_type(&mut self, sizes: &[Mixed], ty: &Type) {
        for (dimension, (&size, stated)) in sizes.iter().zip(ty.shape()).enumerate() {
            let message = format_args!("dimension {dimension} has extent {{}}, but the type says {{}}");
            self.equal(size, stated.map_or(size, Mixed::Static), message);
        }
    }

    /// The extents that the operands give the result, which must be those that its type states.
    pub(super) fn result_shape(&mut self, op: Op) -> Vec<Mixed> {
        let (result, ty) = (self.b.result(op), self.b.ty(self.b.result(op)).clone());
        let extent = |dimension| {
            let formula = Formula::new(self.b, result, dimension)?;
            Some(formula.build(self.b, |b, operand, dimension| self.table.get(b, operand, dimension)))
        };
        let sizes: Vec<Mixed> = (0..ty.rank()).map_while(extent).collect();
        self.matches_type(&sizes, &ty);
        sizes
    }

    pub(super) fn valid_shape(&mut self, sizes: &[Mixed]) {
        sizes.iter().for_each(|&size| self.valid_extent(size));
        self.fits(sizes);
    }

    pub(super) fn valid_extent(&mut self, size: Mixed) {
        if self.limits && !size.as_static().is_some_and(|size| (0..=MAX_EXTENT).contains(&size)) {
            let holds = self.compare(IntPredicate::Ule, size, MAX_EXTENT);
            self.require(
                holds,
                format_args!("extent {{}} is negative or above the limit of {MAX_EXTENT}"),
                &[size],
            );
        }
    }

    /// The product of `sizes`, each of which is a valid extent, does not overflow.
    pub(super) fn fits(&mut self, sizes: &[Mixed]) {
        let sizes: Vec<Mixed> = sizes.iter().map(|&size| self.b.resolve(size)).collect();
        let fixed = static_count(&Mixed::shape(&sizes));
        let mut dynamic: Vec<Value> = sizes.iter().filter_map(|size| size.as_value()).collect();
        let most =
            dynamic.iter().map(|&size| Prover::new(self.b).range(size).max.clamp(1, MAX_EXTENT.into()));
        if !self.limits
            || most.fold(fixed, i128::saturating_mul) <= i64::MAX.into()
            || self.is_part_of_shape(&dynamic, fixed)
        {
            return;
        }
        let limit = (i128::from(MAX_ELEMENTS) / fixed.max(STATIC_ALLOWANCE.into())) as i64;
        dynamic.sort_unstable();
        let holds = match dynamic[..] {
            [] => self.b.scalar(Scalar::bool(false)),
            [size] => self.compare(IntPredicate::Ule, size, limit),
            _ => {
                let count =
                    dynamic.iter().fold(self.b.scalar(Scalar::float(Elem::F64, 1.0)), |count, &size| {
                        let factor = self.b.index_op(ScalarOp::MaxSI, size, 1);
                        let factor = self.b.index(factor);
                        let factor = self.b.convert(ScalarOp::IndexCast, factor, Elem::I64);
                        let factor = self.b.convert(ScalarOp::SIToFP, factor, Elem::F64);
                        self.b.apply(ScalarOp::MulF, &[count, factor])
                    });
                let limit = self.b.scalar(Scalar::float(Elem::F64, limit as f64));
                self.b.apply(ScalarOp::CmpF(FloatPredicate::Ole), &[count, limit])
            }
        };
        self.require(holds, format_args!("the size of shape {} overflows", blanks(sizes.len())), &sizes);
    }

    /// Whether `dynamic` are different extents of one array, whose static ones make at least `fixed`.
    fn is_part_of_shape(&self, dynamic: &[Value], fixed: i128) -> bool {
        let extents: Vec<Extent> = dynamic.iter().map(|&size| Extent::given(self.b, size)).collect();
        let Some(&Extent::Of(array, _)) = extents.first() else { return false };
        let is_new = |(position, extent): (usize, &Extent)| {
            matches!(extent, Extent::Of(of, _) if *of == array) && !extents[..position].contains(extent)
        };
        extents.iter().enumerate().all(is_new) && fixed <= static_count(self.b.ty(array).shape())
    }

    fn same_count(&mut self, from: &[Mixed], to: &[Mixed]) {
        let (given, wanted) = (self.b.product(from), self.b.product(to));
        self.equal(given, wanted, format_args!("cannot reshape {{}} elements into {{}}"));
    }

    pub(super) fn collapsed_shape(&mut self, op: Op) {
        let sizes = self.result_shape(op);
        sizes.iter().for_each(|&size| self.valid_extent(size));
        if sizes.is_empty() {
            let source = self.extents(self.b.operand(op, 0));
            self.same_count(&source, &[]);
        }
    }

    pub(super) fn expand(&mut self, op: Op, groups: &Reassociation) {
        let (sizes, source) = (self.result_shape(op), self.extents(self.b.operand(op, 0)));
        self.valid_shape(&sizes);
        for (group, &extent) in groups.iter().zip(&source) {
            let factors: Vec<Mixed> = group.iter().map(|&dimension| sizes[dimension]).collect();
            let product = self.b.product(&factors);
            self.equal(
                product,
                extent,
                format_args!("the extents multiply to {{}}, but the source has extent {{}}"),
            );
        }
        if groups.is_empty() {
            self.same_count(&[], &sizes);
        }
    }

    pub(super) fn reshape(&mut self, op: Op) {
        let ty = self.b.ty(self.b.result(op)).clone();
        let [source, list] = [0, 1].map(|operand| self.extents(self.b.operand(op, operand)));
        self.equal(
            list[0],
            (ty.rank() as i64).into(),
            format_args!("the rank is {{}}, but the type says {{}}"),
        );
        let sizes = listed_shape(self.b, op);
        self.valid_shape(&sizes);
        self.same_count(&source, &sizes);
        let count = self.b.product(&source);
        self.valid_extent(count);
        for (dimension, (&size, stated)) in sizes.iter().zip(ty.shape()).enumerate() {
            let stated = stated.map_or(size, Mixed::Static);
            let holds = self.compare(IntPredicate::Eq, size, stated);
            self.require(
                holds,
                format_args!("dimension {dimension} has extent {{}}, but the type says {{}}"),
                &[size, stated],
            );
        }
    }

    pub(super) fn concat(&mut self, op: Op, dimension: usize) {
        let mut shape = self.extents(self.b.operand(op, 0));
        let mut sum = shape[dimension];
        for position in 1..self.b.operands(op).len() {
            let input = self.b.operand(op, position);
            shape[dimension] = self.table.get(self.b, input, dimension);
            self.has_shape(input, &shape);
            sum = self.b.add(sum, shape[dimension]);
        }
        shape[dimension] = sum;
        self.valid_extent(sum);
        self.fits(&shape);
        self.matches_type(&shape, &self.b.ty(self.b.result(op)).clone());
    }

    pub(super) fn pad(&mut self, op: Op, amounts: [&[Dim]; 2]) {
        // With both amounts within this bound, the sum cannot wrap.
        const MAX_AMOUNT: i64 = 1 << 61;
        for amount in self.b.mixed(op, amounts).concat() {
            let shifted = self.b.add(amount, MAX_AMOUNT);
            let holds = self.compare(IntPredicate::Ule, shifted, 2 * MAX_AMOUNT);
            self.b.require(holds, "padding by {} overflows", &[amount]);
        }
        let sizes = self.result_shape(op);
        self.valid_shape(&sizes);
    }

    pub(super) fn scatter(&mut self, op: Op, dims: &[usize]) {
        let [source, dest, indices] = [0, 1, 2].map(|operand| self.b.operand(op, operand));
        let (mut shape, table) = (self.extents(indices), self.extents(dest));
        shape.pop();
        let keeps_units = self.b.ty(source).rank() == shape.len() + table.len();
        for (dimension, extent) in table.into_iter().enumerate() {
            shape.extend(if dims.contains(&dimension) {
                keeps_units.then_some(1.into())
            } else {
                Some(extent)
            });
        }
        self.has_shape(source, &shape);
    }

    pub(super) fn packing(&mut self, op: Op) {
        let packing = PackOp::either(self.b, op).expect("a pack or an unpack");
        let mut outer = self.extents(packing.unpacked());
        for (&dimension, &tile) in packing.inner_dims_pos.iter().zip(&packing.tiles) {
            self.positive(tile, format_args!("tile size {{}} is not positive"));
            let extent = outer[dimension];
            outer[dimension] = self.b.index_op(ScalarOp::CeilDivUI, extent, tile);
            let whole = self.b.mul(outer[dimension], tile);
            if packing.unpacks || packing.padding.is_some() {
                self.valid_extent(whole);
            } else {
                let holds = self.compare(IntPredicate::Eq, whole, extent);
                let message = "extent {} is no multiple of tile size {}, and there is no padding value";
                self.b.require(holds, message, &[extent, tile]);
            }
        }
        let outer = packing.outer_dims_perm.iter().map(|&dimension| outer[dimension]);
        self.has_shape(packing.packed(), &outer.chain(packing.tiles.iter().copied()).collect::<Vec<_>>());
    }
}
