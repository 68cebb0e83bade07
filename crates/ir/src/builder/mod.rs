//! Builds ops at an insertion point, inferring their result types.

mod arith;
mod control;
mod shaped;

use std::ops::Deref;

use crate::{Block, Dense, Func, Loc, Op, OpKind, Region, Scalar, Type, Value};

#[derive(Clone, Copy, Debug)]
pub struct InsertionPoint {
    pub block: Block,
    /// `None` is the end of the block.
    pub before: Option<Op>,
}

/// Dereferences to its function, for queries.
pub struct Builder<'f> {
    pub func: &'f mut Func,
    pub point: InsertionPoint,
    /// The location that new ops get.
    pub loc: Loc,
}

impl Deref for Builder<'_> {
    type Target = Func;

    fn deref(&self) -> &Func {
        self.func
    }
}

impl<'f> Builder<'f> {
    pub fn at_end(func: &'f mut Func, block: Block) -> Self {
        Self { loc: func.loc, func, point: InsertionPoint { block, before: None } }
    }

    /// A builder in front of `op`, with its location.
    pub fn before(func: &'f mut Func, op: Op) -> Self {
        let mut builder = Self::at_end(func, func.entry());
        builder.seek(op);
        builder
    }

    /// Moves in front of `op`, and takes its location.
    pub fn seek(&mut self, op: Op) {
        let block = self.block_of(op).expect("the op is in a block");
        (self.point, self.loc) = (InsertionPoint { block, before: Some(op) }, self.op_loc(op));
    }

    /// Moves behind `op`, and takes its location.
    pub fn seek_after(&mut self, op: Op) {
        self.seek(op);
        self.point.before = self.next_op(op);
    }

    /// Runs `build` at another point, then returns to the present one.
    pub fn at<T>(&mut self, point: InsertionPoint, build: impl FnOnce(&mut Self) -> T) -> T {
        let saved = (std::mem::replace(&mut self.point, point), self.loc);
        let built = build(self);
        (self.point, self.loc) = saved;
        built
    }

    /// Runs `build` at the end of `block`.
    pub fn within<T>(&mut self, block: Block, build: impl FnOnce(&mut Self) -> T) -> T {
        self.at(InsertionPoint { block, before: None }, build)
    }

    /// Inserts or moves `op` here.
    pub fn place(&mut self, op: Op) {
        self.func.insert(op, self.point.block, self.point.before);
    }

    pub fn op_with_regions(
        &mut self,
        kind: impl Into<OpKind>,
        operands: &[Value],
        results: &[Type],
        regions: &[Region],
    ) -> Op {
        let op = self.func.create(kind.into(), operands, results, regions, self.loc);
        self.place(op);
        op
    }

    pub fn op(&mut self, kind: impl Into<OpKind>, operands: &[Value], results: &[Type]) -> Op {
        self.op_with_regions(kind, operands, results, &[])
    }

    /// Builds an op with one result, and returns that.
    pub fn value(&mut self, kind: impl Into<OpKind>, operands: &[Value], result: impl Into<Type>) -> Value {
        let op = self.op(kind, operands, &[result.into()]);
        self.result(op)
    }

    /// Makes a region of one block, which yields what `body` returns.
    pub fn region(
        &mut self,
        arguments: Vec<Type>,
        body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Region {
        let region = self.func.new_region();
        let block = self.func.add_block(region, arguments);
        let arguments = self.arguments(block).to_vec();
        self.within(block, |b| {
            let yielded = body(b, &arguments);
            b.op(OpKind::Yield, &yielded, &[]);
        });
        region
    }

    /// The function's one constant of this value, at the top of its entry block.
    pub fn scalar(&mut self, scalar: Scalar) -> Value {
        if let Some(op) = self.shared_constant(scalar) {
            return self.result(op);
        }
        let point = InsertionPoint { block: self.entry(), before: self.first_op(self.entry()) };
        let op =
            self.at(point, |b| b.op(OpKind::Constant(Dense::Splat(scalar)), &[], &[scalar.elem().into()]));
        self.func.constants.insert(scalar, op);
        self.result(op)
    }

    /// The function's one constant of the value of the scalar constant `op`. That is `op` itself, where
    /// it is the first of its value and only such constants come before it.
    pub fn share(&mut self, op: Op) -> Value {
        let scalar = self.scalar_constant(op).expect("a scalar constant");
        let is_shared =
            |op| self.scalar_constant(op).and_then(|scalar| self.shared_constant(scalar)) == Some(op);
        let leads = self.block_of(op) == Some(self.entry()) && self.previous_op(op).is_none_or(is_shared);
        if leads && self.shared_constant(scalar).is_none() {
            self.func.constants.insert(scalar, op);
        }
        self.scalar(scalar)
    }

    /// A constant of type `ty` whose elements are all `scalar`.
    pub fn splat(&mut self, scalar: Scalar, ty: &Type) -> Value {
        if ty.is_scalar() {
            self.scalar(scalar)
        } else {
            self.value(OpKind::Constant(Dense::Splat(scalar)), &[], ty.clone())
        }
    }
}
