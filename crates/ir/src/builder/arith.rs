//! Scalar ops, checks, and `index` arithmetic that folds as it builds.

use crate::ops::{IntPredicate, Intrinsic, ScalarOp, Signature};
use crate::{AffineExpr, AffineOperator, Builder, Elem, Mixed, Scalar, Value};

impl Builder<'_> {
    /// An `index` value for a literal, or the value itself.
    pub fn index(&mut self, entry: impl Into<Mixed>) -> Value {
        match entry.into() {
            Mixed::Static(literal) => self.scalar(Scalar::index(literal)),
            Mixed::Dynamic(value) => value,
        }
    }

    pub fn indices(&mut self, entries: &[Mixed]) -> Vec<Value> {
        entries.iter().map(|&entry| self.index(entry)).collect()
    }

    /// Any scalar op but a cast.
    pub fn apply(&mut self, op: ScalarOp, operands: &[Value]) -> Value {
        let result = match op.signature() {
            Signature::Compare | Signature::Classify => self.ty(operands[0]).with_elem(Elem::I1),
            Signature::Select => self.ty(operands[1]).clone(),
            _ => self.ty(operands[0]).clone(),
        };
        self.value(op, operands, result)
    }

    /// Applies the cast `op`, unless `value` has the element type `to` already.
    pub fn convert(&mut self, op: ScalarOp, value: Value, to: Elem) -> Value {
        if self.ty(value).elem() == to {
            value
        } else {
            self.value(op, &[value], self.ty(value).with_elem(to))
        }
    }

    /// A binary op on indices, which builds nothing for constants and identities.
    pub fn index_op(&mut self, op: ScalarOp, left: impl Into<Mixed>, right: impl Into<Mixed>) -> Mixed {
        use Mixed::Static;
        use ScalarOp::*;
        let (left, right) = (self.resolve(left), self.resolve(right));
        if let (Static(left), Static(right)) = (left, right)
            && let Some(folded) = op.eval(&[Scalar::index(left), Scalar::index(right)], Elem::Index)
        {
            return Static(folded.signed());
        }
        match (op, left, right) {
            (AddI, Static(0), other) | (MulI, Static(1), other) | (AddI | SubI, other, Static(0)) => other,
            (MulI | DivSI | DivUI | FloorDivSI | CeilDivSI | CeilDivUI, other, Static(1)) => other,
            (MulI, Static(0), _) | (MulI, _, Static(0)) | (RemSI | RemUI, _, Static(1)) => Static(0),
            (SubI, ..) if left == right => Static(0),
            (MinSI | MaxSI, ..) if left == right => left,
            _ => {
                let operands = [self.index(left), self.index(right)];
                self.apply(op, &operands).into()
            }
        }
    }

    pub fn add(&mut self, left: impl Into<Mixed>, right: impl Into<Mixed>) -> Mixed {
        self.index_op(ScalarOp::AddI, left, right)
    }

    pub fn sub(&mut self, left: impl Into<Mixed>, right: impl Into<Mixed>) -> Mixed {
        self.index_op(ScalarOp::SubI, left, right)
    }

    pub fn mul(&mut self, left: impl Into<Mixed>, right: impl Into<Mixed>) -> Mixed {
        self.index_op(ScalarOp::MulI, left, right)
    }

    pub fn product(&mut self, factors: &[Mixed]) -> Mixed {
        factors.iter().fold(Mixed::Static(1), |product, &factor| self.mul(product, factor))
    }

    /// Compares two indices.
    pub fn compare(
        &mut self,
        predicate: IntPredicate,
        left: impl Into<Mixed>,
        right: impl Into<Mixed>,
    ) -> Value {
        let (op, left, right) = (ScalarOp::CmpI(predicate), self.resolve(left), self.resolve(right));
        if let (Mixed::Static(left), Mixed::Static(right)) = (left, right)
            && let Some(folded) = op.eval(&[Scalar::index(left), Scalar::index(right)], Elem::I1)
        {
            return self.scalar(folded);
        }
        let operands = [self.index(left), self.index(right)];
        self.apply(op, &operands)
    }

    /// Spells an affine expression as `arith` ops. Its divisors must be positive.
    pub fn affine(&mut self, expr: &AffineExpr, dims: &[Mixed], symbols: &[Mixed]) -> Mixed {
        match expr {
            AffineExpr::Dim(position) => dims[*position],
            AffineExpr::Symbol(position) => symbols[*position],
            AffineExpr::Constant(literal) => Mixed::Static(*literal),
            AffineExpr::Binary(operator, sides) => {
                let (left, right) =
                    (self.affine(&sides.0, dims, symbols), self.affine(&sides.1, dims, symbols));
                match operator {
                    AffineOperator::Add => self.add(left, right),
                    AffineOperator::Mul => self.mul(left, right),
                    AffineOperator::FloorDiv => self.index_op(ScalarOp::FloorDivSI, left, right),
                    AffineOperator::CeilDiv => self.index_op(ScalarOp::CeilDivSI, left, right),
                    AffineOperator::Mod => {
                        let quotient = self.index_op(ScalarOp::FloorDivSI, left, right);
                        let whole = self.mul(quotient, right);
                        self.sub(left, whole)
                    }
                }
            }
        }
    }

    /// `index`, after a check that it lies in `0..extent`.
    pub fn check_index(
        &mut self,
        index: impl Into<Mixed>,
        extent: impl Into<Mixed>,
        dimension: usize,
    ) -> Value {
        let (index, extent) = (self.resolve(index), self.resolve(extent));
        if index
            .as_static()
            .zip(extent.as_static())
            .is_some_and(|(index, extent)| (0..extent).contains(&index))
        {
            return self.index(index);
        }
        let operands = [self.index(index), self.index(extent)];
        self.value(Intrinsic::CheckIndex { dimension }, &operands, Elem::Index)
    }

    /// The common value of two indices, after a check that they are equal.
    pub fn check_equal(&mut self, left: impl Into<Mixed>, right: impl Into<Mixed>, message: &str) -> Mixed {
        let (left, right) = (self.resolve(left), self.resolve(right));
        if left != right {
            let operands = [self.index(left), self.index(right)];
            self.value(Intrinsic::CheckEqual(message.into()), &operands, Elem::Index);
        }
        if right.as_static().is_some() { right } else { left }
    }

    /// Faults with `message` unless `condition` holds.
    pub fn require(&mut self, condition: Value, message: &str, numbers: &[Mixed]) {
        if self.constant(condition) != Some(Scalar::bool(true)) {
            let operands = [vec![condition], self.indices(numbers)].concat();
            self.op(Intrinsic::Require(message.into()), &operands, &[]);
        }
    }
}
