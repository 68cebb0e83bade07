//! Checks of elements, lanes and slices.

use tensorlift_ir::ops::{IntPredicate, ScalarOp, Transfer, VectorOp};
use tensorlift_ir::{Dim, Elem, Mixed, Op, Scalar, Slice, SliceSpec, Value};

use super::Checker;
use crate::prepare::build::{counting, loop_nest};

impl Checker<'_, '_> {
    /// Checks the indices that follow the operand `array`, at which one element or a `vector` lies.
    pub(super) fn element(&mut self, op: Op, array: usize, vector: Option<Value>) {
        let lanes = vector.and_then(|vector| self.b.ty(vector).static_shape()).unwrap_or_default();
        let extents = self.extents(self.b.operand(op, array));
        for (dimension, &extent) in extents.iter().enumerate() {
            let axis = (lanes.len() + dimension).checked_sub(extents.len());
            self.run_of(op, array + 1 + dimension, axis.map_or(1, |axis| lanes[axis]), extent, dimension);
        }
    }

    /// Makes the index in operand `position` pass through checks of the `length` elements from it on.
    fn run_of(&mut self, op: Op, position: usize, length: i64, extent: Mixed, dimension: usize) {
        let mut index = self.b.check_index(self.b.operand(op, position), extent, dimension);
        if length > 1 {
            let last = self.b.add(index, length - 1);
            let last = self.b.check_index(last, extent, dimension);
            let first = self.b.sub(last, length - 1);
            index = self.b.index(first);
        }
        self.b.func.set_operand(op, position, index);
    }

    pub(super) fn lane(&mut self, op: Op, vector: usize, position: &[Dim]) {
        let dynamic = (0..position.len()).filter(|&dimension| position[dimension].is_none());
        for (operand, dimension) in (vector + 1..).zip(dynamic) {
            let extent = self.table.get(self.b, self.b.operand(op, vector), dimension);
            self.run_of(op, operand, 1, extent, dimension);
        }
    }

    /// Only the lanes that are not masked off, or past an end that may be passed, need to be in range.
    pub(super) fn transfer(&mut self, op: Op, array: usize, vector: Value, transfer: &Transfer) {
        let extents = self.extents(self.b.operand(op, array));
        let lanes = self.b.ty(vector).static_shape().unwrap_or_default();
        let axis_of = |dimension| {
            transfer.permutation_map.results.iter().position(|index| index.as_dim() == Some(dimension))
        };
        let axes: Vec<Option<usize>> = (0..extents.len()).map(axis_of).collect();
        let may_pass = |dimension: usize| axes[dimension].is_some_and(|axis| !transfer.in_bounds[axis]);
        let length = |dimension: usize| axes[dimension].map_or(1, |axis| lanes[axis]);
        let dimensions = 0..extents.len();
        if !transfer.masked && !dimensions.clone().any(may_pass) {
            return dimensions.for_each(|d| self.run_of(op, array + 1 + d, length(d), extents[d], d));
        }
        // A start far past the end reads the same as one at the end, and adding a lane to that cannot wrap.
        for dimension in dimensions.clone().filter(|&dimension| may_pass(dimension)) {
            let position = array + 1 + dimension;
            let start = self.b.index_op(ScalarOp::MinSI, self.b.operand(op, position), extents[dimension]);
            let start = self.b.index(start);
            self.b.func.set_operand(op, position, start);
        }
        let check_lane = |checker: &mut Checker, offsets: Vec<Mixed>, masked_off: Value| {
            let starts = checker.b.operands(op)[array + 1..].to_vec();
            let indices: Vec<Mixed> =
                starts.into_iter().zip(offsets).map(|(s, o)| checker.b.add(s, o)).collect();
            let passing = dimensions.clone().filter(|&dimension| may_pass(dimension));
            let past = passing.map(|d| checker.compare(IntPredicate::Sge, indices[d], extents[d]));
            let skipped: Vec<Value> = past.chain([masked_off]).collect();
            let skipped = checker.any(&skipped);
            dimensions.clone().for_each(|d| checker.inside(skipped, indices[d], extents[d], d));
        };
        let never = self.b.scalar(Scalar::bool(false));
        if !transfer.masked {
            let last = dimensions.clone().map(|d| Mixed::Static(if may_pass(d) { 0 } else { length(d) - 1 }));
            check_lane(self, vec![0.into(); extents.len()], never);
            return check_lane(self, last.collect(), never);
        }
        let mask = self.b.operands(op)[self.b.operands(op).len() - 1];
        let bounds = counting(&self.extents(mask));
        loop_nest(self.b, &bounds, &[], &[], &mut |b, lane, _| {
            let extract = VectorOp::Extract { position: vec![None; lane.len()] };
            let bit = b.value(extract, &[&[mask], lane].concat(), Elem::I1);
            let masked_off = b.apply(ScalarOp::CmpI(IntPredicate::Eq), &[bit, never]);
            let mut lane = lane.iter().map(|&position| Mixed::from(position));
            let offsets =
                axes.iter().map(|axis| axis.and_then(|_| lane.next()).unwrap_or(0.into())).collect();
            check_lane(&mut Checker::new(b), offsets, masked_off);
            Vec::new()
        });
    }

    pub(super) fn extract_slice(&mut self, op: Op, spec: &SliceSpec) {
        let slice = self.b.slice(op, spec);
        self.slice(self.b.operand(op, 0), &slice);
        // A stride of zero repeats an element any number of times.
        if slice
            .strides
            .iter()
            .any(|&stride| self.b.resolve(stride).as_static().is_none_or(|stride| stride == 0))
        {
            self.valid_shape(&slice.sizes);
        }
    }

    pub(super) fn insert_slice(&mut self, op: Op, spec: &SliceSpec) {
        let (source, slice) = (self.b.operand(op, 0), self.b.slice(op, spec));
        self.slice(self.b.operand(op, 1), &slice);
        let dropped = spec.dropped(self.b.ty(source).shape()).expect("the verifier matches the sizes");
        let sizes: Vec<Mixed> = (0..dropped.len()).filter(|&d| !dropped[d]).map(|d| slice.sizes[d]).collect();
        self.has_shape(source, &sizes);
    }

    fn slice(&mut self, whole: Value, slice: &Slice) {
        use IntPredicate::{Eq, Sgt, Ule};
        for (dimension, extent) in self.extents(whole).into_iter().enumerate() {
            let [offset, size, stride] =
                [&slice.offsets, &slice.sizes, &slice.strides].map(|list| list[dimension]);
            let starts_inside = self.compare(Ule, offset, extent);
            let holds = if self.b.resolve(stride) == Mixed::Static(1) {
                let room = self.b.sub(extent, offset);
                let ends_inside = self.compare(Ule, size, room);
                self.all(&[starts_inside, ends_inside])
            } else {
                let empty = [self.compare(Eq, size, 0), starts_inside];
                let filled =
                    [self.compare(Sgt, size, 0), self.reaches_only(offset, &[(size, stride)], extent)];
                let cases = [self.all(&empty), self.all(&filled)];
                self.any(&cases)
            };
            let message = format_args!(
                "slice with offset {{}}, size {{}} and stride {{}} is out of range for dimension {dimension} of \
                 extent {{}}"
            );
            self.require(holds, message, &[offset, size, stride, extent]);
        }
    }
}
