//! Carries out a plan: replaces each tensor by its memref, in one walk.

use cranelift_entity::{EntitySet, SecondaryMap};
use tensorlift_ir::ops::{
    BufferizationOp, ControlOp, LinalgOp, MemRefOp, Reassociation, ScfOp, TensorOp, VectorOp,
};
use tensorlift_ir::{
    Attribute, Block, Builder, Effects, Elem, Error, Func, Mixed, Op, OpKind, Result, Scalar, Slice, Strided,
    Type, Use, Value,
};

use super::constants::Constants;
use super::convention::{Convention, buffer_type, cast_to_shape, collapsed_sizes};
use super::demand::Demand;
use super::facts::given_extent;
use super::plan::Plan;
use super::{ORDERED, ties};
use crate::prepare::loop_bounds;

struct Rewriter<'a> {
    b: Builder<'a>,
    convention: &'a Convention,
    plan: &'a Plan,
    demand: &'a Demand,
    constants: &'a mut Constants,
    buffers: SecondaryMap<Value, Option<Value>>,
    received: EntitySet<Value>,
}

/// Returns the memrefs that own an allocation which a loop, a branch or a call handed over.
pub(super) fn run(
    func: &mut Func,
    convention: &Convention,
    plan: &Plan,
    demand: &Demand,
    constants: &mut Constants,
) -> Result<EntitySet<Value>> {
    let entry = func.entry();
    for (param, ty) in func.params().to_vec().into_iter().zip(&convention.param_types) {
        func.set_type(param, ty.clone());
    }
    let b = Builder::at_end(func, entry);
    let mut rewriter = Rewriter {
        b,
        convention,
        plan,
        demand,
        constants,
        buffers: SecondaryMap::new(),
        received: EntitySet::new(),
    };
    rewriter.block(entry)?;
    let terminator = rewriter.b.terminator(entry);
    convention.finish(&mut rewriter.b, plan, terminator);
    Ok(rewriter.received)
}

impl Rewriter<'_> {
    fn block(&mut self, block: Block) -> Result<()> {
        let mut next = self.b.first_op(block);
        while let Some(op) = next {
            next = self.b.next_op(op);
            self.b.seek(op);
            self.renew_operands(op);
            self.op(op)?;
        }
        Ok(())
    }

    fn regions(&mut self, op: Op) -> Result<()> {
        (0..self.b.regions(op).len()).try_for_each(|region| self.block(self.b.region_block(op, region)))?;
        self.b.seek(op);
        Ok(())
    }

    fn bind(&mut self, tensor: Value, buffer: Value) {
        self.buffers[tensor] = Some(buffer);
        self.b.func.replace_uses(tensor, buffer);
    }

    fn allocate(&mut self, sizes: &[Mixed], like: Value, origin: Option<Value>) -> Value {
        match origin.and_then(|origin| self.plan.forwardings.get(&origin)) {
            Some(forwarding) => self.convention.take_destination(&mut self.b, forwarding, sizes),
            None => self.b.alloc(sizes, self.b.ty(like).elem(), false),
        }
    }

    /// A row-major buffer of the shape of `old`.
    fn renew(&mut self, old: Value, copies: bool, origin: Option<Value>) -> Value {
        let sizes = self.b.dims(old);
        let new = self.allocate(&sizes, old, origin);
        if copies {
            self.b.copy(old, new);
        }
        new
    }

    fn renew_operands(&mut self, op: Op) {
        for index in 0..self.b.operands(op).len() {
            let old = self.b.operand(op, index);
            if self.b.ty(old).is_memref()
                && let Some(renewal) = self.plan.renewals.get(&Use { op, index })
            {
                let new = self.renew(old, renewal.copies, renewal.origin);
                self.b.func.set_operand(op, index, new);
            }
        }
    }

    fn op(&mut self, op: Op) -> Result<()> {
        let tensor = self.b.results(op).first().copied().filter(|&result| self.b.ty(result).is_tensor());
        match (self.b.kind(op), tensor) {
            (OpKind::Tensor(TensorOp::Dim), _) => *self.b.func.kind_mut(op) = MemRefOp::Dim.into(),
            (OpKind::Tensor(TensorOp::Extract), _) => *self.b.func.kind_mut(op) = MemRefOp::Load.into(),
            (OpKind::Scf(ScfOp::For | ScfOp::Forall(_) | ScfOp::While), _) => self.carrying_loop(op)?,
            (OpKind::Scf(ScfOp::If), _) => self.branch(op)?,
            (OpKind::Scf(_), _) => self.regions(op)?,
            (OpKind::Linalg(LinalgOp::Structured(_)), _) => self.structured(op)?,
            (OpKind::Control(ControlOp::Call(_)), _) => self.call(op),
            (OpKind::Bufferization(BufferizationOp::ToBuffer { .. }), _) => self.expose(op)?,
            (OpKind::Bufferization(BufferizationOp::MaterializeInDestination), None) => {
                self.b.copy(self.b.operand(op, 0), self.b.operand(op, 1));
                self.b.func.erase(op);
            }
            (_, Some(tensor)) => {
                let buffer = self.buffer_for(op, tensor)?;
                self.bind(tensor, buffer);
                self.b.func.erase(op);
            }
            (OpKind::Tensor(_), None) => return Err(self.unsupported(op)),
            (_, None) => {}
        }
        Ok(())
    }

    fn unsupported(&self, op: Op) -> Error {
        Error::new(self.b.op_loc(op), "this op has no form on buffers")
    }

    /// Builds the memref form of an op whose one result is `tensor`.
    fn buffer_for(&mut self, op: Op, tensor: Value) -> Result<Value> {
        let b = &mut self.b;
        let (operands, ty) = (b.operands(op).to_vec(), b.ty(tensor).clone());
        let given = |b: &Builder| {
            (0..ty.rank()).filter_map(|dimension| given_extent(b, tensor, dimension)).collect::<Vec<_>>()
        };
        let view = match b.kind(op).clone() {
            OpKind::Constant(elements) => {
                let name = self.constants.intern(&buffer_type(&ty), &elements, b.loc);
                b.value(MemRefOp::GetGlobal(name), &[], buffer_type(&ty))
            }
            OpKind::Tensor(TensorOp::Empty) if ties::lends_only_shape(b, tensor) => {
                let sizes = given(b);
                shape_without_elements(b, &sizes, ty.elem())
            }
            OpKind::Tensor(TensorOp::Empty) => {
                let sizes = given(b);
                let buffer = self.allocate(&sizes, tensor, Some(tensor));
                if self.demand.is_read(tensor) {
                    let zero = self.b.scalar(Scalar::zero(ty.elem()));
                    self.b.fill(zero, buffer);
                }
                buffer
            }
            OpKind::Tensor(TensorOp::FromElements) => {
                let sizes = given(b);
                let buffer = self.allocate(&sizes, tensor, Some(tensor));
                self.store_elements(buffer, &operands);
                buffer
            }
            OpKind::Tensor(TensorOp::Cast) => cast_to_shape(b, operands[0], ty.shape()),
            OpKind::Tensor(TensorOp::ExtractSlice(_)) => subview(b, op, operands[0], tensor),
            OpKind::Tensor(TensorOp::ExpandShape { groups, output_shape }) => {
                let [sizes] = b.mixed(op, [&output_shape]);
                let expanded = b.expand_shape(operands[0], groups, &sizes);
                cast_to_shape(b, expanded, ty.shape())
            }
            OpKind::Tensor(TensorOp::CollapseShape(groups)) if self.plan.detached.contains(tensor) => {
                return Ok(self.collapse_by_copying(operands[0], groups, tensor));
            }
            OpKind::Tensor(TensorOp::CollapseShape(groups)) => b.collapse_shape(operands[0], groups),
            OpKind::Tensor(TensorOp::InsertSlice(spec)) => {
                if !self.plan.settled.contains(op) {
                    let target = subview(b, op, operands[1], operands[0]);
                    let copy = b.copy(operands[0], target);
                    // With a stride of zero, the last write must win.
                    if spec.strides.iter().any(|stride| stride.is_none_or(|stride| stride == 0)) {
                        b.func.op_attributes_mut(copy).push((ORDERED.into(), Attribute::Unit));
                    }
                }
                operands[1]
            }
            OpKind::Tensor(TensorOp::Insert) => {
                b.store(operands[0], operands[1], &operands[2..]);
                operands[1]
            }
            kind @ OpKind::Vector(VectorOp::TransferWrite(_)) => {
                b.op(kind, &operands, &[]);
                operands[1]
            }
            OpKind::Bufferization(BufferizationOp::ToTensor { .. }) => {
                cast_to_shape(b, operands[0], ty.shape())
            }
            _ => return Err(self.unsupported(op)),
        };
        Ok(if self.plan.detached.contains(tensor) {
            self.renew(view, self.demand.is_read(tensor), Some(tensor))
        } else {
            view
        })
    }

    fn store_elements(&mut self, buffer: Value, elements: &[Value]) {
        let shape = self.b.ty(buffer).static_shape().expect("from_elements has a static shape");
        for (position, &element) in elements.iter().enumerate() {
            let (mut indices, mut rest) = (Vec::new(), position as i64);
            for extent in shape.iter().rev() {
                indices.insert(0, self.b.index(rest % extent));
                rest /= extent;
            }
            self.b.store(element, buffer, &indices);
        }
    }

    fn collapse_by_copying(&mut self, source: Value, groups: Reassociation, tensor: Value) -> Value {
        let (ty, b) = (self.b.ty(tensor).clone(), &mut self.b);
        let sizes = b.dims(source);
        let products = collapsed_sizes(b, &groups, &sizes).into_iter().zip(ty.shape());
        let collapsed: Vec<Mixed> = products
            .map(|(product, extent)| extent.map_or_else(|| b.index(product).into(), Mixed::Static))
            .collect();
        let buffer = self.allocate(&collapsed, tensor, Some(tensor));
        if self.demand.is_read(tensor) {
            let target = self.b.expand_shape(buffer, groups, &sizes);
            self.b.copy(source, target);
        }
        buffer
    }

    /// Makes `op` anew with other operands and results, around the same regions.
    fn rebuild(&mut self, op: Op, kind: OpKind, operands: &[Value], results: &[Type]) -> Op {
        let (regions, attributes) = (self.b.func.take_regions(op), self.b.op_attributes(op).clone());
        let new = self.b.op_with_regions(kind, operands, results, &regions);
        *self.b.func.op_attributes_mut(new) = attributes;
        self.b.func.erase(op);
        new
    }

    fn structured(&mut self, mut op: Op) -> Result<()> {
        self.regions(op)?;
        if !self.b.results(op).is_empty() {
            for (result, output) in
                self.b.results(op).to_vec().into_iter().zip(self.b.ins_outs(op).1.to_vec())
            {
                self.bind(result, output);
            }
            op = self.rebuild(op, self.b.kind(op).clone(), &self.b.operands(op).to_vec(), &[]);
        }
        let body = self.b.region_block(op, 0);
        let has_effects = self.b.ops(body).any(|inner| self.b.effects(inner) == Effects::Writes);
        if has_effects && self.b.op_attribute(op, ORDERED).is_none() {
            self.b.func.op_attributes_mut(op).push((ORDERED.into(), Attribute::Unit));
        }
        Ok(())
    }

    /// Turns a tensor that owns its allocation into the memref of that.
    fn receive(&mut self, value: Value) {
        if self.b.ty(value).is_tensor() {
            self.b.func.set_type(value, buffer_type(self.b.ty(value)));
            self.received.insert(value);
        }
    }

    fn call(&mut self, op: Op) {
        for index in 0..self.b.operands(op).len() {
            let argument = self.b.operand(op, index);
            if self.plan.tensor_arguments.contains(&Use { op, index })
                && self.b.ty(argument).explicit_layout().is_some()
            {
                let row_major = self.renew(argument, true, None);
                self.b.func.set_operand(op, index, row_major);
            }
        }
        self.b.results(op).to_vec().into_iter().for_each(|result| self.receive(result));
    }

    fn expose(&mut self, op: Op) -> Result<()> {
        let (mut buffer, wanted) = (self.b.operand(op, 0), self.b.ty(self.b.result(op)).clone());
        let fits = |ty: &Type| {
            let (own, wanted_layout) = (ty.layout(), wanted.layout());
            let mut pairs =
                own.strides.iter().zip(&wanted_layout.strides).chain([(&own.offset, &wanted_layout.offset)]);
            match wanted.explicit_layout() {
                Some(_) => pairs.all(|(own, wanted)| wanted.is_none() || own == wanted),
                None => ty.explicit_layout().is_none(),
            }
        };
        if !fits(self.b.ty(buffer)) && fits(&buffer_type(&Type::tensor(wanted.shape(), wanted.elem()))) {
            buffer = self.renew(buffer, true, None);
        } else if !fits(self.b.ty(buffer)) {
            let layout = wanted.layout();
            if layout.strides.contains(&None) || layout.offset.is_none() {
                return Err(Error::new(self.b.loc, format!("cannot allocate a buffer of type {wanted}")));
            }
            let sizes: Vec<Value> = self.b.dims(buffer).into_iter().filter_map(Mixed::as_value).collect();
            let laid_out = self.b.value(MemRefOp::Alloc { zeroed: true }, &sizes, wanted.clone());
            self.b.copy(buffer, laid_out);
            buffer = laid_out;
        }
        let buffer = self.b.cast(buffer, &wanted);
        self.b.func.replace(op, &[buffer]);
        Ok(())
    }

    /// Removes the results that `stay`, and the operands of the terminators that feed them.
    fn drop_staying(&mut self, op: Op, kind: OpKind, operands: &[Value], stays: &[bool]) {
        let results = self.b.results(op).to_vec();
        if !stays.contains(&true) && kind == *self.b.kind(op) {
            return results.into_iter().for_each(|result| self.receive(result));
        }
        let is_kept = |position: usize| stays.get(position) != Some(&true);
        for region in 0..self.b.regions(op).len() {
            let terminator = self.b.terminator(self.b.region_block(op, region));
            let first = usize::from(*self.b.kind(terminator) == ScfOp::Condition.into());
            let yielded = self.b.operands(terminator).iter().enumerate();
            let kept: Vec<Value> = yielded
                .filter(|&(index, _)| index < first || is_kept(index - first))
                .map(|(_, &value)| value)
                .collect();
            self.b.func.set_operands(terminator, &kept);
        }
        let kept: Vec<Value> = (0..results.len())
            .filter(|&position| is_kept(position))
            .map(|position| results[position])
            .collect();
        let new = self.rebuild(op, kind, operands, &self.b.types(&kept));
        for (old, new) in kept.into_iter().zip(self.b.results(new).to_vec()) {
            self.receive(new);
            self.bind(old, new);
        }
    }

    fn staying(&self, op: Op) -> Vec<bool> {
        self.b.results(op).iter().map(|result| self.plan.stays.contains_key(result)).collect()
    }

    fn branch(&mut self, op: Op) -> Result<()> {
        self.regions(op)?;
        for result in self.b.results(op).to_vec() {
            if let Some(&earlier) = self.plan.stays.get(&result) {
                let shape = self.b.ty(result).shape().to_vec();
                let buffer = cast_to_shape(&mut self.b, self.buffers[earlier].unwrap_or(earlier), &shape);
                self.bind(result, buffer);
            }
        }
        self.drop_staying(op, ScfOp::If.into(), &[self.b.operand(op, 0)], &self.staying(op));
        Ok(())
    }

    fn carrying_loop(&mut self, op: Op) -> Result<()> {
        let (stays, mut kind, mut operands) =
            (self.staying(op), self.b.kind(op).clone(), self.b.operands(op).to_vec());
        let first_init = ties::first_destination(&self.b, op).expect("a loop has destinations");
        let mut inits = operands.split_off(first_init);
        for region in 0..self.b.regions(op).len() {
            let block = self.b.region_block(op, region);
            let first_argument = ties::first_carried_argument(&self.b, op);
            for (position, argument) in
                self.b.arguments(block).to_vec().into_iter().skip(first_argument).enumerate().rev()
            {
                if stays.get(position) == Some(&true) {
                    self.bind(argument, inits[position]);
                    self.b.func.remove_argument(block, first_argument + position);
                } else {
                    self.receive(argument);
                }
            }
        }
        self.regions(op)?;
        for (position, result) in
            self.b.results(op).to_vec().into_iter().enumerate().filter(|&(position, _)| stays[position])
        {
            self.bind(result, inits[position]);
        }
        if let OpKind::Scf(ScfOp::Forall(_)) = kind {
            if stays.contains(&false) {
                return Err(self.unsupported(op));
            }
            let bounds = loop_bounds(&self.b, op);
            let lists = [0, 1, 2].map(|list| bounds.iter().map(|bounds| bounds[list]).collect::<Vec<_>>());
            (kind, operands, inits) = (ScfOp::Parallel.into(), self.b.indices(&lists.concat()), Vec::new());
        }
        operands.extend(
            inits
                .iter()
                .enumerate()
                .filter(|&(position, _)| stays.get(position) != Some(&true))
                .map(|(_, &init)| init),
        );
        self.drop_staying(op, kind, &operands, &stays);
        Ok(())
    }
}

/// The part of `buffer` that the slice op `op` names, in the shape of `like`.
fn subview(b: &mut Builder, op: Op, buffer: Value, like: Value) -> Value {
    let OpKind::Tensor(TensorOp::ExtractSlice(spec) | TensorOp::InsertSlice(spec)) = b.kind(op) else {
        return buffer;
    };
    let (slice, dropped) =
        (b.slice(op, spec), spec.dropped(b.ty(like).shape()).expect("the slice is verified"));
    b.extract_slice_as(buffer, &slice, b.ty(buffer).sliced(&slice, &dropped))
}

/// A memref of any size whose elements are all the same one.
fn shape_without_elements(b: &mut Builder, sizes: &[Mixed], elem: Elem) -> Value {
    let mut operands = vec![b.value(MemRefOp::Alloca { zeroed: false }, &[], Type::memref(&[], elem))];
    let slice =
        Slice { offsets: vec![0.into()], sizes: sizes.to_vec(), strides: vec![0.into(); sizes.len()] };
    let spec = slice.split(&mut operands);
    let ty =
        Type::strided_memref(&spec.sizes, elem, Strided { strides: spec.strides.clone(), offset: Some(0) });
    b.value(MemRefOp::ReinterpretCast(spec), &operands, ty)
}
