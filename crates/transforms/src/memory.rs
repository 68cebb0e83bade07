//! What ops do to memrefs, and which memrefs may share memory.

use std::sync::Arc;

use tensorlift_ir::ops::{BufferizationOp, ControlOp, External, Intrinsic, MemRefOp, VectorOp};
use tensorlift_ir::{Builder, Func, Mixed, OpKind, Slice, Strided, Type, TypeKind, Use, Value, ValueDef};

/// A longer chain of views is taken to start anywhere, so that a query has a bounded cost.
const LONGEST_VIEW_CHAIN: usize = 64;

/// What an op does with a memref operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// It looks at no element.
    None,
    Read,
    Write,
    /// Its first result is a view of the same allocation.
    View,
    /// It hands the memref to a region, a function or a caller.
    Escape,
}

pub(crate) fn access(func: &Func, user: Use) -> Access {
    use {BufferizationOp as B, MemRefOp as M, OpKind::*, VectorOp as V};
    let writes_if = |writes: bool| if writes { Access::Write } else { Access::Read };
    match func.kind(user.op) {
        MemRef(M::Dim | M::Rank | M::Prefetch { .. } | M::Dealloc { .. }) => Access::None,
        MemRef(M::Load) | Vector(V::Load | V::TransferRead(_)) | Bufferization(B::ToTensor { .. }) => {
            Access::Read
        }
        MemRef(M::Store) | Vector(_) | Bufferization(B::MaterializeInDestination) => Access::Write,
        MemRef(M::Reshape) if user.index == 1 => Access::Read,
        MemRef(M::Copy) => writes_if(user.index == 1),
        MemRef(_) | Intrinsic(self::Intrinsic::Storage) => Access::View,
        Linalg(_) => writes_if(user.index >= func.structured(user.op).map_or(1, |form| form.input_count)),
        Intrinsic(_) => writes_if(
            func.operands(user.op).iter().rposition(|&operand| func.ty(operand).is_memref())
                == Some(user.index),
        ),
        Control(ControlOp::Call(name))
            if matches!(External::named(name), Some(External::PrintMemRef { .. })) =>
        {
            Access::Read
        }
        _ => Access::Escape,
    }
}

/// A view of the allocation under `memref`, with a layout of its own.
pub(crate) fn strided_view(
    b: &mut Builder,
    memref: Value,
    offset: Mixed,
    sizes: Vec<Mixed>,
    strides: Vec<Mixed>,
) -> Value {
    let layout = Strided { strides: Mixed::shape(&strides), offset: offset.as_static() };
    let ty = Type::strided_memref(&Mixed::shape(&sizes), b.ty(memref).elem(), layout);
    let mut operands = vec![memref];
    let spec = Slice { offsets: vec![offset], sizes, strides }.split(&mut operands);
    b.value(MemRefOp::ReinterpretCast(spec), &operands, ty)
}

/// The memref that `memref` is a view of.
pub(crate) fn viewed(func: &Func, memref: Value) -> Option<Value> {
    let op = func.defining_op(memref)?;
    let source = *func.operands(op).first()?;
    (func.ty(source).is_memref() && access(func, Use { op, index: 0 }) == Access::View).then_some(source)
}

/// The uses of `memref` and of all its views.
pub(crate) fn accesses(func: &Func, memref: Value) -> Vec<(Use, Access)> {
    let (mut found, mut pending) = (Vec::new(), vec![memref]);
    while let Some(view) = pending.pop() {
        for &user in func.uses(view) {
            match access(func, user) {
                Access::View => pending.push(func.result(user.op)),
                other => found.push((user, other)),
            }
        }
    }
    found
}

/// Whether nothing can write the allocation under `memref` by way of it.
pub fn is_only_read(func: &Func, memref: Value) -> bool {
    accesses(func, memref).into_iter().all(|(user, access)| match func.kind(user.op) {
        OpKind::Bufferization(BufferizationOp::ToTensor { writable, .. }) => !writable,
        OpKind::MemRef(MemRefOp::Dealloc { .. }) => false,
        _ => matches!(access, Access::None | Access::Read),
    })
}

/// `memref`, and then each memref that it is a view of.
pub(crate) fn sources(func: &Func, memref: Value) -> impl Iterator<Item = Value> {
    std::iter::successors(Some(memref), |&view| viewed(func, view)).take(LONGEST_VIEW_CHAIN)
}

pub(crate) fn root(func: &Func, memref: Value) -> Value {
    sources(func, memref).last().unwrap_or(memref)
}

/// Memory that no other `Allocation` overlaps.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Allocation {
    Value(Value),
    Global(Arc<str>),
}

impl Allocation {
    /// `None` where the memref may come from anywhere.
    pub fn of(func: &Func, memref: Value) -> Option<Self> {
        let root = root(func, memref);
        match func.producer(root) {
            Some((_, OpKind::MemRef(MemRefOp::GetGlobal(name)))) => Some(Self::Global(name.clone())),
            Some(_) => is_fresh(func, root).then_some(Self::Value(root)),
            None => (!func.is_called && func.defining_block(root) == Some(func.entry()))
                .then_some(Self::Value(root)),
        }
    }
}

fn is_fresh(func: &Func, memref: Value) -> bool {
    use {BufferizationOp::ToBuffer, MemRefOp::*};
    matches!(
        func.producer(memref),
        Some((_, OpKind::MemRef(Alloc { .. } | Alloca { .. }) | OpKind::Bufferization(ToBuffer { .. })))
    )
}

pub(crate) fn may_alias(func: &Func, first: Value, second: Value) -> bool {
    // What a block was handed is older than anything that is allocated in it.
    let is_younger = |fresh: Value, other: Value| {
        let is_around = |block| block == func.entry() || Some(block) == func.defining_block(fresh);
        is_fresh(func, fresh) && matches!(func.def(other), ValueDef::Argument(block, _) if is_around(block))
    };
    let (first, second) = (root(func, first), root(func, second));
    match (Allocation::of(func, first), Allocation::of(func, second)) {
        (Some(first), Some(second)) => first == second,
        _ => !is_younger(first, second) && !is_younger(second, first),
    }
}

/// Whether `slice` is sure to name no element twice, as a stride of zero would.
pub(crate) fn is_repeat_free(func: &Func, slice: &Slice) -> bool {
    let moves = |stride: Mixed| func.resolve(stride).as_static().is_some_and(|stride| stride != 0);
    slice.sizes.iter().zip(&slice.strides).all(|(&size, &stride)| size == Mixed::Static(1) || moves(stride))
}

/// Whether different indices of `memref` are different elements.
pub(crate) fn is_injective(func: &Func, memref: Value) -> bool {
    let is_dense =
        |view: Value| func.ty(view).kind() == TypeKind::MemRef && func.ty(view).explicit_layout().is_none();
    let keeps_elements_apart = |view: Value| match func.producer(view) {
        Some((op, OpKind::MemRef(MemRefOp::Subview(spec)))) => is_repeat_free(func, &func.slice(op, spec)),
        Some((_, OpKind::MemRef(MemRefOp::ReinterpretCast(_)))) => false,
        // Of the buffers that the outside hands in, none that is written repeats an element.
        _ => {
            viewed(func, view).is_some()
                || (func.defining_op(view).is_none() && Allocation::of(func, view).is_some())
        }
    };
    let mut views = sources(func, memref).peekable();
    while let Some(view) = views.next().filter(|&view| is_dense(view) || keeps_elements_apart(view)) {
        if is_dense(view) || (views.peek().is_none() && viewed(func, view).is_none()) {
            return true;
        }
    }
    false
}
