//! What a value holds at run time, and the reader of an op's operands.

use std::rc::Rc;

use smallvec::SmallVec;
use tensorlift_ir::{Dim, Result, Scalar, Slice, SliceSpec};

use crate::Array;
use crate::layout::{Layout, Numbers};
use crate::view::View;

#[derive(Clone, Default)]
pub enum Datum {
    /// Not yet defined, or past its last use.
    #[default]
    Absent,
    Scalar(Scalar),
    Shaped(Rc<View>),
}

pub type Data = SmallVec<[Datum; 4]>;

impl From<Scalar> for Datum {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl From<i64> for Datum {
    fn from(index: i64) -> Self {
        Scalar::index(index).into()
    }
}

impl From<Rc<View>> for Datum {
    fn from(view: Rc<View>) -> Self {
        Self::Shaped(view)
    }
}

impl From<View> for Datum {
    fn from(view: View) -> Self {
        Rc::new(view).into()
    }
}

/// The results of an op that has one.
pub fn one(result: impl Into<Datum>) -> Result<Data> {
    let mut results = Data::new();
    results.push(result.into());
    Ok(results)
}

/// The results of an op that has none.
pub fn none((): ()) -> Data {
    Data::new()
}

impl Datum {
    pub fn scalar(&self) -> Scalar {
        if let Self::Scalar(scalar) = self { *scalar } else { unreachable!("a verified operand is a scalar") }
    }

    /// A scalar becomes a view of rank 0.
    pub fn into_view(self) -> Result<Rc<View>> {
        if let Self::Shaped(view) = self { Ok(view) } else { View::splat(self.scalar(), &[]).map(Rc::new) }
    }

    pub fn into_array(self) -> Result<Array> {
        let view = self.into_view()?;
        let whole = view.layout == Layout::row_major(view.sizes())
            && view.buffer.bytes()?.len() == view.count() as usize * view.elem.bytes();
        let bytes = if whole { view.buffer.freeze()? } else { view.copied()?.buffer.freeze()? };
        Ok(Array { elem: view.elem, shape: view.sizes().iter().map(|&size| size as usize).collect(), bytes })
    }
}

/// An op's operands, taken in order. The verifier has checked their count and kinds.
pub struct Operands(pub smallvec::IntoIter<[Datum; 4]>);

impl Operands {
    pub fn datum(&mut self) -> Datum {
        self.0.next().unwrap_or_default()
    }

    pub fn scalar(&mut self) -> Scalar {
        self.datum().scalar()
    }

    pub fn index(&mut self) -> i64 {
        self.scalar().signed()
    }

    pub fn indices(&mut self, count: usize) -> Numbers {
        (0..count).map(|_| self.index()).collect()
    }

    pub fn view(&mut self) -> Rc<View> {
        if let Datum::Shaped(view) = self.datum() {
            view
        } else {
            unreachable!("a verified operand is shaped")
        }
    }

    /// Fills the gaps of a list of literals.
    pub fn mixed(&mut self, literals: &[Dim]) -> Numbers {
        literals.iter().map(|literal| literal.unwrap_or_else(|| self.index())).collect()
    }

    pub fn slice(&mut self, spec: &SliceSpec) -> Slice<i64> {
        let [offsets, sizes, strides] =
            [&spec.offsets, &spec.sizes, &spec.strides].map(|list| self.mixed(list).into_vec());
        Slice { offsets, sizes, strides }
    }

    /// The part of `whole` that a slice names, without the dimensions that `reduced` leaves out.
    pub fn reduced_slice(&mut self, whole: &Layout, spec: &SliceSpec, reduced: &[Dim]) -> Result<Layout> {
        let part = whole.slice(&self.slice(spec))?;
        let dropped = spec.dropped(reduced).unwrap_or_default();
        Ok(part.select((0..part.rank()).filter(|&axis| dropped.get(axis) != Some(&true))))
    }

    pub fn remaining(&self) -> usize {
        self.0.len()
    }

    pub fn rest(self) -> Data {
        self.0.collect()
    }
}
