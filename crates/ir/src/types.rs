//! Element types, and the scalar, vector, tensor and memref types made of them.

use std::sync::Arc;

/// An extent, stride or offset in a type: `None` is MLIR's `?`.
pub type Dim = Option<i64>;

/// An element type. Integers are signless, and `index` has 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Elem {
    I1,
    I8,
    I16,
    I32,
    I64,
    Index,
    F16,
    BF16,
    F32,
    F64,
}

impl Elem {
    pub const ALL: [Self; 10] = {
        use Elem::*;
        [I1, I8, I16, I32, I64, Index, F16, BF16, F32, F64]
    };

    pub fn name(self) -> &'static str {
        ["i1", "i8", "i16", "i32", "i64", "index", "f16", "bf16", "f32", "f64"][self as usize]
    }

    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::I1 => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 | Self::BF16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::Index | Self::F64 => 64,
        }
    }

    /// The size in memory, where an `i1` is a byte that holds 0 or 1.
    #[inline]
    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Scalar,
    Vector,
    Tensor,
    MemRef,
    UnrankedTensor,
    UnrankedMemRef,
}

/// The layout of a memref: element `i` lies at `offset + Σ i[d] * strides[d]`, counted in elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Strided {
    pub strides: Vec<Dim>,
    pub offset: Dim,
}

impl Strided {
    pub fn row_major(shape: &[Dim]) -> Self {
        let mut strides = vec![None; shape.len()];
        let mut step = Some(1_i64);
        for (stride, extent) in strides.iter_mut().zip(shape).rev() {
            *stride = step;
            step = step.zip(*extent).and_then(|(step, extent)| step.checked_mul(extent));
        }
        Self { strides, offset: Some(0) }
    }

    pub fn dynamic(rank: usize) -> Self {
        Self { strides: vec![None; rank], offset: None }
    }
}

/// The type of a value. Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    kind: TypeKind,
    elem: Elem,
    shape: Option<Arc<[Dim]>>,
    layout: Option<Arc<Strided>>,
}

impl Type {
    pub const INDEX: Self = Self::scalar(Elem::Index);
    pub const BOOL: Self = Self::scalar(Elem::I1);

    pub const fn scalar(elem: Elem) -> Self {
        Self { kind: TypeKind::Scalar, elem, shape: None, layout: None }
    }

    /// A type of any kind; scalars and unranked types take an empty shape.
    pub fn new(kind: TypeKind, shape: &[Dim], elem: Elem) -> Self {
        Self { kind, elem, shape: (!shape.is_empty()).then(|| shape.into()), layout: None }
    }

    pub fn vector(shape: &[i64], elem: Elem) -> Self {
        Self::new(TypeKind::Vector, &shape.iter().copied().map(Some).collect::<Vec<_>>(), elem)
    }

    pub fn tensor(shape: &[Dim], elem: Elem) -> Self {
        Self::new(TypeKind::Tensor, shape, elem)
    }

    /// A memref with the identity layout: row-major, contiguous, at offset 0.
    pub fn memref(shape: &[Dim], elem: Elem) -> Self {
        Self::new(TypeKind::MemRef, shape, elem)
    }

    pub fn strided_memref(shape: &[Dim], elem: Elem, layout: Strided) -> Self {
        Self { layout: Some(Arc::new(layout)), ..Self::memref(shape, elem) }
    }

    #[inline]
    pub fn kind(&self) -> TypeKind {
        self.kind
    }

    pub fn elem(&self) -> Elem {
        self.elem
    }

    /// The extents; empty for scalars and unranked types.
    #[inline]
    pub fn shape(&self) -> &[Dim] {
        self.shape.as_deref().unwrap_or_default()
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    pub fn static_shape(&self) -> Option<Vec<i64>> {
        self.shape().iter().copied().collect()
    }

    /// The number of elements, when it is static and does not overflow.
    pub fn element_count(&self) -> Option<i64> {
        self.shape().iter().try_fold(1_i64, |count, extent| count.checked_mul((*extent)?))
    }

    /// The layout that the type spells out; `None` is the identity layout.
    pub fn explicit_layout(&self) -> Option<&Strided> {
        self.layout.as_deref()
    }

    pub fn layout(&self) -> Strided {
        self.explicit_layout().cloned().unwrap_or_else(|| Strided::row_major(self.shape()))
    }

    pub fn with_elem(&self, elem: Elem) -> Self {
        Self { elem, ..self.clone() }
    }

    /// The same kind and element type with another shape, and the identity layout.
    pub fn with_shape(&self, shape: &[Dim]) -> Self {
        Self::new(self.kind, shape, self.elem)
    }

    pub fn is_ranked(&self) -> bool {
        !matches!(self.kind, TypeKind::UnrankedTensor | TypeKind::UnrankedMemRef)
    }

    pub fn is_scalar(&self) -> bool {
        self.kind == TypeKind::Scalar
    }

    pub fn is_vector(&self) -> bool {
        self.kind == TypeKind::Vector
    }

    #[inline]
    pub fn is_tensor(&self) -> bool {
        matches!(self.kind, TypeKind::Tensor | TypeKind::UnrankedTensor)
    }

    pub fn is_memref(&self) -> bool {
        matches!(self.kind, TypeKind::MemRef | TypeKind::UnrankedMemRef)
    }
}

impl From<Elem> for Type {
    fn from(elem: Elem) -> Self {
        Self::scalar(elem)
    }
}
