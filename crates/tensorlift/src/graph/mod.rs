//! The expression builder.

mod elementwise;
mod indexing;
mod layout;
mod nests;
mod operators;
mod reductions;
mod scalars;
mod slicing;

use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;

pub use indexing::Indices;
use ndarray::{ArrayRef, Dimension};
use tensorlift_ir::limits::MAX_EXTENT;
use tensorlift_ir::{
    self as ir, Builder, Dense, Dim, Func, Loc, Module, Op, OpKind, Place, Scalar, Type, Value,
};

use crate::element::scalar_of;
use crate::signature::show_shape;
use crate::{ANY, DType, Element, Error, Function, Kernel, Program, Result, Tensor};

/// What building an op gives: a value, or what is wrong with its shapes.
type Built<T = Value> = Result<T, String>;

/// Builds a function from array expressions. All that can be fused becomes one pass over memory.
///
/// Building never panics. The first mistake is kept, with the line that made it, and
/// [`function`](Self::function) and [`compile`](Self::compile) return it.
///
/// ```
/// use ndarray::{Array2, Axis, array};
/// use tensorlift::{ANY, Graph};
///
/// let graph = Graph::new();
/// let (table, ids) = (graph.input::<f32>(&[ANY, 2]), graph.input::<u32>(&[ANY]));
/// let rows = table.take(Axis(0), ids);
/// let kernel = graph.compile(graph.concat(Axis(1), [rows, rows * 10.0]))?;
///
/// let result: Array2<f32> = kernel.call((&array![[1.0_f32, 2.0], [3.0, 4.0]], &array![1_u32]))?;
/// assert_eq!(result, array![[3.0, 4.0, 30.0, 40.0]]);
/// # Ok::<(), tensorlift::Error>(())
/// ```
pub struct Graph(RefCell<State>);

struct State {
    func: Func,
    inputs: Vec<DType>,
    /// Each expression's value, with the last op that there was before it was built.
    steps: Vec<(Value, Option<Op>)>,
    mistake: Option<ir::Error>,
}

/// An array of `T` in a [`Graph`]. It is a handle, and free to copy.
///
/// The operators `+ - * / % & | ^ << >>`, `-` and `!` act on each element, between two expressions or an
/// expression and a number. Integers wrap, and dividing one by zero is an error.
///
/// Shapes broadcast as in ndarray: missing leading axes and extents that are declared as 1 repeat. An extent
/// of [`ANY`] never repeats; it must match its counterpart in each call.
///
/// ```
/// use ndarray::{Array2, array};
/// use tensorlift::{ANY, Graph};
///
/// let graph = Graph::new();
/// let (x, bias) = (graph.input::<f32>(&[ANY, 2]), graph.input::<f32>(&[2]));
/// let kernel = graph.compile((2.0 * x + bias).maximum(0.0))?;
/// let y: Array2<f32> = kernel.call((&array![[1.0_f32, -3.0]], &array![0.5_f32, 1.0]))?;
/// assert_eq!(y, array![[2.5, 0.0]]);
/// # Ok::<(), tensorlift::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Expr<'g, T> {
    node: Node<'g>,
    element: PhantomData<T>,
}

/// An expression without its Rust type.
#[derive(Clone, Copy)]
pub struct Node<'g> {
    graph: &'g Graph,
    /// `None` once the graph has a mistake.
    value: Option<Value>,
    dtype: DType,
}

/// An [`Expr`] of `T`, or a `T` that stands for every element.
pub trait Operand<'g, T> {
    #[doc(hidden)]
    fn node(self, graph: &'g Graph) -> Node<'g>;
}

impl<'g, T: Element> Operand<'g, T> for Expr<'g, T> {
    fn node(self, _: &'g Graph) -> Node<'g> {
        self.node
    }
}

impl<'g, T: Element> Operand<'g, T> for T {
    #[track_caller]
    fn node(self, graph: &'g Graph) -> Node<'g> {
        graph.scalar(scalar_of(self), T::DTYPE)
    }
}

/// The results of a [`Graph`]: an [`Expr`], or a tuple or list of them.
pub trait Exprs<'g> {
    #[doc(hidden)]
    fn collect(self, nodes: &mut Vec<Node<'g>>);
}

impl<'g, T> Exprs<'g> for Expr<'g, T> {
    fn collect(self, nodes: &mut Vec<Node<'g>>) {
        nodes.push(self.node);
    }
}

impl<'g, E: Exprs<'g>> Exprs<'g> for Vec<E> {
    fn collect(self, nodes: &mut Vec<Node<'g>>) {
        self.into_iter().for_each(|exprs| exprs.collect(nodes));
    }
}

impl<'g, E: Exprs<'g>, const N: usize> Exprs<'g> for [E; N] {
    fn collect(self, nodes: &mut Vec<Node<'g>>) {
        Vec::from(self).collect(nodes);
    }
}

macro_rules! tuple {
    ($($item:ident $field:tt)*) => {
        impl<'g, $($item: Exprs<'g>),*> Exprs<'g> for ($($item,)*) {
            fn collect(self, _nodes: &mut Vec<Node<'g>>) {
                $(self.$field.collect(_nodes);)*
            }
        }
    };
}
crate::for_each_tuple!(tuple);

#[inline(always)]
#[track_caller]
pub(crate) fn caller(op: &'static str) -> Loc {
    Loc { place: Place::Rust(Location::caller()), op }
}

/// A user's extent, where [`ANY`] is dynamic.
fn dim_of(extent: usize) -> Built<Dim> {
    (extent != ANY).then(|| bounded(extent)).transpose()
}

fn bounded(extent: usize) -> Built<i64> {
    let within = i64::try_from(extent).ok().filter(|&extent| extent <= MAX_EXTENT);
    within.ok_or_else(|| format!("{extent} is above the limit of {MAX_EXTENT} for an extent"))
}

fn shape_of(extents: &[usize]) -> Built<Vec<Dim>> {
    extents.iter().map(|&extent| dim_of(extent)).collect()
}

/// Erases the expressions that no result needs. Their shape checks go too, which no pass would remove.
fn erase_unused_steps(func: &mut Func, steps: &[(Value, Option<Op>)]) {
    let mut cursor = func.previous_op(func.terminator(func.entry()));
    for &(value, op_before) in steps.iter().rev() {
        let is_unused = func.uses(value).is_empty();
        while let Some(op) = cursor.filter(|_| cursor != op_before) {
            cursor = func.previous_op(op);
            if is_unused && func.is_unused(op) {
                func.erase(op);
            }
        }
    }
}

impl Default for Graph {
    fn default() -> Self {
        Self::new()
    }
}

impl Graph {
    /// A graph with no inputs yet.
    pub fn new() -> Self {
        Self(RefCell::new(State {
            func: Func::new("main", Vec::new(), Vec::new()),
            inputs: Vec::new(),
            steps: Vec::new(),
            mistake: None,
        }))
    }

    /// Declares the next input. An extent of [`ANY`] may differ from call to call, and a fixed one gives
    /// faster code. An input of shape `&[]` takes a scalar.
    #[track_caller]
    pub fn input<T: Element>(&self, shape: &[usize]) -> Expr<'_, T> {
        self.0.borrow_mut().inputs.push(T::DTYPE);
        self.build("input", &[], |b, _| {
            let ty = Type::tensor(&shape_of(shape)?, T::DTYPE.elem());
            b.func.param_types.push(ty.clone());
            Ok(b.func.add_argument(b.point.block, ty))
        })
    }

    /// A copy of `array`, held by the kernel.
    ///
    /// ```
    /// # use {ndarray::array, tensorlift::Graph};
    /// let graph = Graph::new();
    /// let weighted = graph.input::<i32>(&[2]) * graph.constant(&array![10, 100]);
    /// graph.compile(weighted)?.check_against(&array![1, 2], |_| array![10, 200])?;
    /// # Ok::<(), tensorlift::Error>(())
    /// ```
    #[track_caller]
    pub fn constant<T: Element, D: Dimension>(&self, array: &ArrayRef<T, D>) -> Expr<'_, T> {
        self.build("constant", &[], |b, _| {
            let (elem, shape) = (T::DTYPE.elem(), shape_of(array.shape())?);
            let tensor = Tensor::from_array(array).map_err(|error| error.message().to_owned())?;
            Ok(b.value(
                OpKind::Constant(Dense::Elements(elem, tensor.bytes)),
                &[],
                Type::tensor(&shape, elem),
            ))
        })
    }

    /// The function from the inputs, in the order of their declaration, to `results`.
    #[track_caller]
    pub fn function<'g>(&'g self, results: impl Exprs<'g>) -> Result<Function> {
        let mut nodes = Vec::new();
        results.collect(&mut nodes);
        self.finish(&nodes, caller("function"))
    }

    /// Compiles [`function`](Self::function) with the default settings.
    #[track_caller]
    pub fn compile<'g>(&'g self, results: impl Exprs<'g>) -> Result<Kernel> {
        self.function(results)?.compile()
    }

    fn finish(&self, results: &[Node<'_>], loc: Loc) -> Result<Function> {
        let State { func, inputs, steps, mistake } = &*self.0.borrow();
        let located = |fault| Error::in_source(fault, None);
        mistake.clone().map_or(Ok(()), Err).map_err(located)?;
        let values = self.values(results).map_err(|message| located(ir::Error::new(loc, message)))?;
        let mut func = func.clone();
        (func.result_types, func.loc) = (func.types(&values), loc);
        let entry = func.entry();
        Builder::at_end(&mut func, entry).op(OpKind::Yield, &values, &[]);
        erase_unused_steps(&mut func, steps);
        let mut module = Module::default();
        module.push(func);
        module.verify().map_err(located)?;
        let declared = inputs.iter().copied().chain(results.iter().map(|node| node.dtype)).collect();
        Program { module: Arc::new(module), declared: Some(declared), text: None }.function(None)
    }

    fn values(&self, nodes: &[Node<'_>]) -> Built<Vec<Value>> {
        let value = |node: &Node<'_>| node.value.filter(|_| std::ptr::eq(node.graph, self));
        nodes
            .iter()
            .map(value)
            .collect::<Option<_>>()
            .ok_or_else(|| "an expression is from another graph".into())
    }

    #[track_caller]
    fn scalar(&self, scalar: Scalar, dtype: DType) -> Node<'_> {
        self.build_node(caller("constant"), dtype, &[], &mut |b, _| Ok(b.scalar(scalar)))
    }

    /// Adds the ops that `build` makes of the values of `operands`, or keeps its complaint.
    #[track_caller]
    fn build<T: Element>(
        &self,
        op: &'static str,
        operands: &[Node<'_>],
        mut build: impl FnMut(&mut Builder<'_>, &[Value]) -> Built,
    ) -> Expr<'_, T> {
        Expr { node: self.build_node(caller(op), T::DTYPE, operands, &mut build), element: PhantomData }
    }

    fn build_node(
        &self,
        loc: Loc,
        dtype: DType,
        operands: &[Node<'_>],
        build: &mut dyn FnMut(&mut Builder<'_>, &[Value]) -> Built,
    ) -> Node<'_> {
        let State { func, steps, mistake, .. } = &mut *self.0.borrow_mut();
        let mut value = None;
        if mistake.is_none() {
            let last_op = func.last_op(func.entry());
            let mut builder = Builder { loc, ..Builder::at_end(func, func.entry()) };
            match self.values(operands).and_then(|values| build(&mut builder, &values)) {
                Ok(built) => steps.push((*value.insert(built), last_op)),
                Err(message) => *mistake = Some(ir::Error::new(loc, message)),
            }
        }
        Node { graph: self, value, dtype }
    }
}

impl<'g, T: Element> Expr<'g, T> {
    /// The extents, with [`ANY`] for those that only a call decides. It is empty after a mistake.
    pub fn shape(self) -> Vec<usize> {
        self.node.shape().iter().map(|extent| extent.map_or(ANY, |extent| extent as usize)).collect()
    }

    /// Builds an op on this expression alone.
    #[track_caller]
    fn derive<U: Element>(
        self,
        op: &'static str,
        mut build: impl FnMut(&mut Builder<'_>, Value) -> Built,
    ) -> Expr<'g, U> {
        self.node.graph.build(op, &[self.node], |b, values| build(b, values[0]))
    }
}

impl Node<'_> {
    fn shape(self) -> Vec<Dim> {
        self.value.map_or_else(Vec::new, |value| self.graph.0.borrow().func.ty(value).shape().to_vec())
    }
}

impl<T> fmt::Debug for Expr<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.node.dtype, show_shape(&self.node.shape()))
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let State { inputs, mistake, .. } = &*self.0.borrow();
        f.debug_struct("Graph").field("inputs", inputs).field("mistake", mistake).finish()
    }
}
