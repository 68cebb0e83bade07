//! How a function receives its tensors and where it leaves its results.

use std::sync::Arc;

use tensorlift_ir::ops::{ControlOp, Reassociation};
use tensorlift_ir::{
    Builder, Dim, Error, Func, Item, Mixed, Module, Op, OpKind, Result, Strided, Type, TypeKind, Value,
};

use super::plan::{Forwarding, Plan, ResultShape};
use crate::{Entry, Layout, Parameter};

/// Where a result goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    Returned,
    /// A memref parameter that was added for it.
    Destination(Value),
    /// A tensor parameter that may be written.
    Lent(Value),
}

pub(super) struct Convention {
    /// With memrefs in the place of tensors, and with the destinations.
    pub param_types: Vec<Type>,
    pub homes: Vec<Home>,
}

/// A row-major memref for a tensor; any other type stays.
pub(super) fn buffer_type(ty: &Type) -> Type {
    match ty.kind() {
        TypeKind::Tensor => Type::memref(ty.shape(), ty.elem()),
        TypeKind::UnrankedTensor => Type::new(TypeKind::UnrankedMemRef, &[], ty.elem()),
        _ => ty.clone(),
    }
}

pub(super) fn convert_signature(func: &mut Func) {
    func.param_types.iter_mut().chain(&mut func.result_types).for_each(|ty| *ty = buffer_type(ty));
}

/// Points the program's own calls of the entry function at a copy that keeps the default convention.
pub(super) fn separate_internal_calls(module: &mut Module, entry: &Entry) {
    if entry.destinations.is_none()
        && entry.parameters.iter().all(|parameter| *parameter == Parameter::default())
    {
        return;
    }
    let mut name = format!("{}.internal", entry.name);
    while module.func(&name).is_some() || module.global(&name).is_some() {
        name.push('_');
    }
    let (name, mut is_called) = (Arc::<str>::from(name), false);
    for item in &mut module.items {
        let Item::Func(func) = item else { continue };
        for op in func.walk() {
            if let OpKind::Control(ControlOp::Call(callee)) = func.kind_mut(op)
                && **callee == *entry.name
            {
                (*callee, is_called) = (name.clone(), true);
            }
        }
    }
    if let Some(func) = module.func(&entry.name).filter(|_| is_called) {
        let mut internal = func.clone();
        (internal.name, internal.public) = (name, false);
        module.push(internal);
    }
}

fn laid_out(func: &Func, ty: &Type, layout: Option<&Layout>) -> Result<Type> {
    match layout {
        Some(Layout::Strided(strides)) if ty.is_tensor() => {
            if strides.len() != ty.rank() {
                return Err(Error::new(
                    func.loc,
                    format!("a layout of {} strides does not fit a {ty}", strides.len()),
                ));
            }
            Ok(Type::strided_memref(
                ty.shape(),
                ty.elem(),
                Strided { strides: strides.clone(), offset: None },
            ))
        }
        _ => Ok(buffer_type(ty)),
    }
}

impl Convention {
    /// Adds the parameters for the caller's destinations, and changes nothing else yet.
    pub fn declare(func: &mut Func, entry: Option<&Entry>) -> Result<Self> {
        let mut convention =
            Self { param_types: Vec::new(), homes: vec![Home::Returned; func.result_types.len()] };
        for (position, &param) in func.params().iter().enumerate() {
            let ty = func.ty(param);
            let parameter = entry.and_then(|entry| entry.parameters.get(position)).filter(|_| ty.is_tensor());
            convention.param_types.push(laid_out(func, ty, parameter.map(|parameter| &parameter.layout))?);
            if let Some(result) = parameter.and_then(|parameter| parameter.holds_result) {
                let fits = |held: &Type| held.is_tensor() && crate::prepare::compatible(held, ty);
                if !func.result_types.get(result).is_some_and(fits)
                    || convention.homes[result] != Home::Returned
                {
                    return Err(Error::new(
                        func.loc,
                        format!("argument {position}, a {ty}, cannot hold result {result}"),
                    ));
                }
                convention.homes[result] = Home::Lent(param);
            }
        }
        let Some(layouts) = entry.and_then(|entry| entry.destinations.as_ref()) else {
            return Ok(convention);
        };
        let mut layouts = layouts.iter();
        for (home, ty) in convention.homes.iter_mut().zip(func.result_types.clone()) {
            if *home == Home::Returned && ty.is_tensor() {
                let ty = laid_out(func, &ty, layouts.next())?;
                *home = Home::Destination(func.add_argument(func.entry(), ty.clone()));
                convention.param_types.push(ty);
            }
        }
        Ok(convention)
    }

    /// Each lent parameter, after the position of the result that it holds.
    pub fn lent(&self) -> impl Iterator<Item = (usize, Value)> {
        let lent = |(result, home): (usize, &Home)| {
            if let Home::Lent(param) = home { Some((result, *param)) } else { None }
        };
        self.homes.iter().enumerate().filter_map(lent)
    }

    fn buffer(&self, result: usize) -> Option<Value> {
        match self.homes[result] {
            Home::Returned => None,
            Home::Destination(buffer) | Home::Lent(buffer) => Some(buffer),
        }
    }

    /// Checks the caller's destination, and views it as an allocation of these `sizes`.
    pub fn take_destination(&self, b: &mut Builder, forwarding: &Forwarding, sizes: &[Mixed]) -> Value {
        let destination = self.buffer(forwarding.result).expect("only a destination is forwarded to");
        let extents = match &forwarding.shape {
            ResultShape::Same => sizes.to_vec(),
            ResultShape::Collapsed(groups) => collapsed_sizes(b, groups, sizes),
            ResultShape::Given(extents) => {
                // The reshape that relates the two may be checked only later.
                let (count, held) = (b.product(sizes), b.product(extents));
                b.check_equal(count, held, "cannot reshape {} elements to {}");
                extents.clone()
            }
        };
        check_shape(b, forwarding.result, &extents, destination);
        match forwarding.shape {
            ResultShape::Same => cast_to_shape(b, destination, &Mixed::shape(sizes)),
            _ => reshape(b, destination, sizes),
        }
    }

    /// Copies into the caller's buffers what is not there yet, and returns the other results.
    pub fn finish(&self, b: &mut Builder, plan: &Plan, terminator: Op) {
        let values = b.operands(terminator).to_vec();
        let pending = (0..values.len()).filter(|result| !plan.delivered.contains(result));
        let mut pending: Vec<_> = pending.filter_map(|result| Some((result, self.buffer(result)?))).collect();
        pending.sort_by_key(|&(result, _)| matches!(self.homes[result], Home::Lent(_)));
        for &(result, buffer) in &pending {
            let sizes = b.dims(values[result]);
            check_shape(b, result, &sizes, buffer);
        }
        for (result, buffer) in pending {
            b.copy(values[result], buffer);
        }
        let returned = values.iter().zip(&self.homes).filter(|(_, home)| **home == Home::Returned);
        let returned: Vec<Value> = returned.map(|(&value, _)| value).collect();
        b.func.set_operands(terminator, &returned);
        (b.func.param_types, b.func.result_types) = (self.param_types.clone(), b.types(&returned));
    }
}

/// Casts `memref` to a shape that is more or less static, and keeps its layout.
pub(super) fn cast_to_shape(b: &mut Builder, memref: Value, shape: &[Dim]) -> Value {
    let ty = b.ty(memref);
    let to = match ty.explicit_layout() {
        Some(layout) => Type::strided_memref(shape, ty.elem(), layout.clone()),
        None => ty.with_shape(shape),
    };
    b.cast(memref, &to)
}

pub(super) fn collapsed_sizes(b: &mut Builder, groups: &Reassociation, sizes: &[Mixed]) -> Vec<Mixed> {
    groups
        .iter()
        .map(|group| b.product(&group.iter().map(|&dimension| sizes[dimension]).collect::<Vec<_>>()))
        .collect()
}

/// Views a row-major memref in another shape, by way of one dimension.
fn reshape(b: &mut Builder, memref: Value, sizes: &[Mixed]) -> Value {
    let one_group = |rank: usize| vec![(0..rank).collect()];
    let flat = match b.ty(memref).rank() {
        0 => b.expand_shape(memref, Vec::new(), &[1.into()]),
        1 => memref,
        rank => b.collapse_shape(memref, one_group(rank)),
    };
    let count = Type::tensor(&Mixed::shape(sizes), b.ty(memref).elem()).element_count();
    let flat = cast_to_shape(b, flat, &[count]);
    match sizes.len() {
        0 => b.collapse_shape(flat, Vec::new()),
        1 => flat,
        rank => b.expand_shape(flat, one_group(rank), sizes),
    }
}

fn check_shape(b: &mut Builder, result: usize, sizes: &[Mixed], buffer: Value) {
    for (dimension, &size) in sizes.iter().enumerate() {
        let extent = b.dim(buffer, dimension);
        if extent != size {
            let message = format!(
                "result {result} has extent {{}} in dimension {dimension}, but its destination has {{}}"
            );
            b.check_equal(size, extent, &message);
        }
    }
}
