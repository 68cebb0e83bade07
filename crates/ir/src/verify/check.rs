//! One op under its dialect's rules.

use std::borrow::Borrow;

use smallvec::SmallVec;

use super::{Symbols, Verdict, ensure, shapes, verify_contents};
use crate::syntax::commas;
use crate::{Block, Dim, Func, Item, Op, OpKind, Type, TypeKind};

/// An op whose operands are defined, and whose regions are as many as it needs and valid inside.
pub(crate) struct Check<'f> {
    pub func: &'f Func,
    pub op: Op,
    pub operands: SmallVec<[&'f Type; 6]>,
    pub results: SmallVec<[&'f Type; 2]>,
    symbols: &'f Symbols<'f>,
}

pub(crate) fn same(what: &str, found: &Type, expected: &Type) -> Verdict {
    ensure!(found == expected, "{what} must be {expected}, not {found}");
    Ok(())
}

pub(crate) fn same_types<'a, 'b>(
    what: &str,
    found: impl IntoIterator<Item = &'a Type> + Clone,
    expected: impl IntoIterator<Item = &'b Type> + Clone,
) -> Verdict {
    let equal = found.clone().into_iter().eq(expected.clone());
    ensure!(equal, "the {what} must be ({}), not ({})", commas(expected), commas(found));
    Ok(())
}

impl<'f> Check<'f> {
    pub(super) fn new(func: &'f Func, op: Op, symbols: &'f Symbols<'f>) -> Self {
        let operands = func.operands(op).iter().map(|&value| func.ty(value)).collect();
        Self {
            func,
            op,
            operands,
            results: func.results(op).iter().map(|&value| func.ty(value)).collect(),
            symbols,
        }
    }

    pub(super) fn verify(&self) -> Verdict {
        match self.func.kind(self.op) {
            OpKind::Constant(dense) => {
                let ([], ty) = (self.exactly()?, self.result()?);
                ensure!(
                    matches!(ty.kind(), TypeKind::Scalar | TypeKind::Vector | TypeKind::Tensor),
                    "a constant cannot be a {ty}"
                );
                verify_contents(dense, ty)
            }
            OpKind::Yield if self.parent().is_none() => {
                same_types("returned values", self.operands.iter().copied(), &self.func.result_types)
            }
            OpKind::Yield | OpKind::Opaque(_) => Ok(()),
            OpKind::Scalar(op) => op.verify(self),
            OpKind::Affine(op) => op.verify(self),
            OpKind::Tensor(op) => op.verify(self),
            OpKind::Linalg(op) => op.verify(self),
            OpKind::MemRef(op) => op.verify(self),
            OpKind::Bufferization(op) => op.verify(self),
            OpKind::Vector(op) => op.verify(self),
            OpKind::Scf(op) => op.verify(self),
            OpKind::Control(op) => op.verify(self),
            OpKind::Intrinsic(op) => op.verify(self),
        }
    }

    pub fn parent(&self) -> Option<&'f OpKind> {
        self.func.parent(self.op).map(|parent| self.func.kind(parent))
    }

    pub fn symbol(&self, name: &str) -> Option<&'f Item> {
        self.symbols.get(name).copied()
    }

    pub fn exactly<const N: usize>(&self) -> Verdict<[&'f Type; N]> {
        self.operands[..]
            .try_into()
            .map_err(|_| format!("expected {N} operands, found {}", self.operands.len()))
    }

    /// The first operands, and the rest.
    pub fn leading<const N: usize>(&self) -> Verdict<([&'f Type; N], &[&'f Type])> {
        let split = self.operands.split_first_chunk().map(|(first, rest)| (*first, rest));
        split.ok_or_else(|| format!("expected at least {N} operands, found {}", self.operands.len()))
    }

    /// The first operands. The rest must be an index for each gap in `lists`.
    pub fn before_gaps<const N: usize>(&self, lists: &[&[Dim]]) -> Verdict<[&'f Type; N]> {
        let (first, rest) = self.leading()?;
        let gaps = lists.iter().copied().flatten().filter(|entry| entry.is_none()).count();
        shapes::indices(rest, gaps).map(|()| first)
    }

    /// The memref at `position`, after which come its indices and nothing else.
    pub fn accessed(&self, position: usize) -> Verdict<&'f Type> {
        let memref = self.operands.get(position).ok_or("the memref operand is missing")?;
        shapes::of_kind(memref, TypeKind::MemRef)?;
        shapes::indices(&self.operands[position + 1..], memref.rank()).map(|()| *memref)
    }

    /// The first operand of a `dim` op.
    pub fn dimension_source(&self) -> Verdict<&'f Type> {
        let ([source], dimension) = self.leading()?;
        ensure!(source.rank() > 0 || !source.is_ranked(), "{source} has no dimensions");
        shapes::indices(dimension, 1).and(self.returns(Type::INDEX)).map(|()| source)
    }

    pub fn result(&self) -> Verdict<&'f Type> {
        ensure!(self.results.len() == 1, "expected 1 result, found {}", self.results.len());
        Ok(self.results[0])
    }

    pub fn returns(&self, expected: impl Borrow<Type>) -> Verdict {
        same("the result", self.result()?, expected.borrow())
    }

    pub fn returns_all<'a>(&self, expected: impl IntoIterator<Item = &'a Type> + Clone) -> Verdict {
        same_types("results", self.results.iter().copied(), expected)
    }

    pub fn returns_nothing(&self) -> Verdict {
        self.returns_all([])
    }

    /// The block of region number `index`, which must take `arguments`.
    pub fn region<'a>(
        &self,
        index: usize,
        arguments: impl IntoIterator<Item = &'a Type> + Clone,
    ) -> Verdict<Block> {
        let block = self.func.region_block(self.op, index);
        let found = self.func.arguments(block).iter().map(|&argument| self.func.ty(argument));
        same_types("region's arguments", found, arguments).map(|()| block)
    }

    pub fn yields<'a>(&self, block: Block, expected: impl IntoIterator<Item = &'a Type> + Clone) -> Verdict {
        ensure!(
            *self.func.kind(self.func.terminator(block)) == OpKind::Yield,
            "the region must end in a yield"
        );
        same_types(
            "yielded values",
            self.func.yielded(block).iter().map(|&value| self.func.ty(value)),
            expected,
        )
    }
}
