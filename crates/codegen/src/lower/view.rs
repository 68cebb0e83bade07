//! The `memref` ops that are arithmetic on descriptors.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use tensorlift_ir::limits::MAX_RANK;
use tensorlift_ir::ops::MemRefOp;
use tensorlift_ir::{Op, Result, SliceSpec, TypeKind};

use super::value::row_major_strides;
use super::{Lowering, MemRef};
use crate::emit::{Reg, Regs};

impl Lowering<'_, '_> {
    pub(super) fn view_op(&mut self, op: Op, kind: &MemRefOp) -> Result<()> {
        let (func, mut view) = (self.func, self.memref(self.func.operand(op, 0)));
        let rank = view.rank.unwrap_or_else(|| self.e.index(view.sizes.len() as i64));
        match kind {
            MemRefOp::Rank => {
                self.define(op, rank);
                return Ok(());
            }
            MemRefOp::Dim => {
                let dimension = self.scalar(func.operand(op, 1));
                let size = self.entry_at(&view.sizes, dimension);
                self.define(op, size);
                return Ok(());
            }
            MemRefOp::ExtractStridedMetadata => {
                for (&result, &word) in func.results(op)[1..].iter().zip(&view.words()[2..]) {
                    self.set(result, word);
                }
                view = MemRef::row_major(&mut self.e, view.base, view.length, Regs::new());
            }
            MemRefOp::Cast => {
                let (ty, zero) = (func.ty(func.result(op)), self.e.index(0));
                view.rank = (ty.kind() == TypeKind::UnrankedMemRef).then_some(rank);
                for list in [&mut view.sizes, &mut view.strides] {
                    list.resize(view.rank.map_or(ty.rank(), |_| MAX_RANK), zero);
                }
            }
            MemRefOp::Subview(spec) => self.subview(op, spec, &mut view)?,
            MemRefOp::ReinterpretCast(spec) => {
                let slice = func.slice(op, spec);
                (view.offset, view.rank) = (self.mixed(&slice.offsets)[0], None);
                (view.sizes, view.strides) = (self.mixed(&slice.sizes), self.mixed(&slice.strides));
            }
            MemRefOp::CollapseShape(groups) => {
                (view.sizes, view.strides) = groups.iter().map(|group| self.merge_axes(&view, group)).unzip();
            }
            MemRefOp::ExpandShape { groups, output_shape } => {
                let [sizes] = func.mixed(op, [output_shape]);
                view.sizes = self.mixed(&sizes);
                let mut strides = Regs::from_elem(self.e.index(1), view.sizes.len());
                for (group, &stride) in groups.iter().zip(&view.strides) {
                    let sizes: Regs = group.iter().map(|&axis| view.sizes[axis]).collect();
                    for (&axis, step) in group.iter().zip(row_major_strides(&mut self.e, &sizes)) {
                        strides[axis] = self.e.multiply(stride, step);
                    }
                }
                view.strides = strides;
            }
            MemRefOp::Transpose { permutation } => {
                (view.sizes, view.strides) =
                    permutation.iter().map(|&axis| (view.sizes[axis], view.strides[axis])).unzip();
            }
            _ => return Err(self.unsupported(op)),
        }
        self.define(op, view);
        Ok(())
    }

    fn entry_at(&mut self, list: &[Reg], position: Reg) -> Reg {
        if let Some(&entry) = self.e.literal(position).and_then(|position| list.get(position as usize)) {
            return entry;
        }
        (0..).zip(list).fold(self.e.index(0), |found, (candidate, &entry): (i64, _)| {
            let matches = self.e.ins().icmp_imm_s(IntCC::Equal, position, candidate);
            self.e.ins().select(matches, entry, found)
        })
    }

    fn subview(&mut self, op: Op, spec: &SliceSpec, view: &mut MemRef) -> Result<()> {
        let slice = self.func.slice(op, spec);
        let dropped =
            spec.dropped(self.func.ty(self.func.result(op)).shape()).ok_or_else(|| self.unsupported(op))?;
        let [offsets, sizes, steps] =
            [&slice.offsets, &slice.sizes, &slice.strides].map(|list| self.mixed(list));
        for (&offset, &stride) in offsets.iter().zip(&view.strides) {
            let skipped = self.e.multiply(offset, stride);
            view.offset = self.e.add(view.offset, skipped);
        }
        let kept = (0..sizes.len()).filter(|&axis| !dropped[axis]);
        (view.sizes, view.strides) =
            kept.map(|axis| (sizes[axis], self.e.multiply(view.strides[axis], steps[axis]))).unzip();
        Ok(())
    }

    /// The size and stride of adjacent axes taken as one. An axis of size 1 may have any stride.
    fn merge_axes(&mut self, view: &MemRef, axes: &[usize]) -> (Reg, Reg) {
        let one = self.e.index(1);
        axes.iter().fold((one, one), |(count, outer_stride), &axis| {
            let (size, stride) = (view.sizes[axis], view.strides[axis]);
            let stride = match self.e.literal(size) {
                Some(1) => outer_stride,
                None if self.e.literal(count) != Some(1) => {
                    let is_unit = self.e.ins().icmp_imm_s(IntCC::Equal, size, 1);
                    self.e.ins().select(is_unit, outer_stride, stride)
                }
                _ => stride,
            };
            (self.e.multiply(count, size), stride)
        })
    }
}
