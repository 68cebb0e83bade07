//! What stands for a value of the IR, in registers and in the words of a call.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::I64;
use tensorlift_ir::limits::MAX_RANK;
use tensorlift_ir::{Dim, Mixed, Op, OpKind, Type, TypeKind, Value};

use super::Lowering;
use crate::emit::{ACCESS, Address, Emitter, Reg, Regs};
use crate::vector::{Vector, scalar_type};

#[derive(Clone)]
pub enum Lowered {
    Scalar(Reg),
    Vector(Vector),
    MemRef(MemRef),
}

/// Lengths, offsets and strides count elements. What the type fixes is a constant here.
#[derive(Clone)]
pub struct MemRef {
    /// The start of the allocation.
    pub base: Reg,
    pub length: Reg,
    pub offset: Reg,
    pub sizes: Regs,
    pub strides: Regs,
    /// Only for an unranked memref, whose sizes and strides are padded to the largest rank.
    pub rank: Option<Reg>,
}

impl From<Reg> for Lowered {
    fn from(reg: Reg) -> Self {
        Self::Scalar(reg)
    }
}

impl From<Vector> for Lowered {
    fn from(vector: Vector) -> Self {
        Self::Vector(vector)
    }
}

impl From<MemRef> for Lowered {
    fn from(memref: MemRef) -> Self {
        Self::MemRef(memref)
    }
}

pub fn lane_count(ty: &Type) -> usize {
    ty.element_count().expect("a vector has a static shape") as usize
}

/// How many words an argument or result of type `ty` takes.
pub fn word_count(ty: &Type) -> usize {
    match ty.kind() {
        TypeKind::MemRef => 3 + 2 * ty.rank(),
        TypeKind::UnrankedMemRef => 4 + 2 * MAX_RANK,
        _ => (ty.element_count().unwrap_or(0) as usize * ty.elem().bytes()).div_ceil(8),
    }
}

impl MemRef {
    pub fn words(&self) -> Regs {
        let lists = self.sizes.iter().chain(&self.strides).chain(&self.rank).copied();
        [self.base, self.length, self.offset].into_iter().chain(lists).collect()
    }

    pub fn from_words(ty: &Type, words: impl Iterator<Item = Reg>) -> Self {
        let words: Regs = words.take(word_count(ty)).collect();
        let (sizes, rest) = words[3..].split_at((words.len() - 3) / 2);
        let (strides, rank) = (rest[..sizes.len()].into(), rest.get(sizes.len()).copied());
        Self { base: words[0], length: words[1], offset: words[2], sizes: sizes.into(), strides, rank }
    }

    pub fn row_major(e: &mut Emitter, base: Reg, length: Reg, sizes: Regs) -> Self {
        let strides = row_major_strides(e, &sizes);
        Self { base, length, offset: e.index(0), sizes, strides, rank: None }
    }

    /// The whole allocation, as a flat memref.
    pub fn storage(&self, e: &mut Emitter) -> Self {
        Self::row_major(e, self.base, self.length, [self.length][..].into())
    }

    /// Puts in what `ty` says, so that later arithmetic folds.
    fn conform(&mut self, e: &mut Emitter, ty: &Type) {
        let fix = |e: &mut Emitter, regs: &mut [Reg], literals: &[Dim]| {
            for (reg, literal) in regs.iter_mut().zip(literals) {
                *reg = literal.map_or(*reg, |literal| e.index(literal));
            }
        };
        fix(e, &mut self.sizes, ty.shape());
        if let Some(layout) = ty.explicit_layout() {
            fix(e, &mut self.strides, &layout.strides);
            fix(e, std::slice::from_mut(&mut self.offset), &[layout.offset]);
        } else if self.rank.is_none() {
            (self.offset, self.strides) = (e.index(0), row_major_strides(e, &self.sizes));
        }
    }
}

pub fn row_major_strides(e: &mut Emitter, sizes: &[Reg]) -> Regs {
    let mut strides = Regs::from_elem(e.index(1), sizes.len());
    for inner in (1..sizes.len()).rev() {
        strides[inner - 1] = e.multiply(strides[inner], sizes[inner]);
    }
    strides
}

impl Lowered {
    pub fn regs(&self) -> Regs {
        match self {
            Self::Scalar(reg) => [*reg][..].into(),
            Self::Vector(vector) => vector.registers.clone(),
            Self::MemRef(memref) => memref.words(),
        }
    }

    /// A value of the same form, whose registers are the next of `regs`.
    pub fn with_regs(&self, ty: &Type, regs: &mut impl Iterator<Item = Reg>) -> Self {
        match self {
            Self::Scalar(_) => regs.next().expect("a register is left").into(),
            Self::Vector(vector) => {
                Vector { registers: regs.take(vector.registers.len()).collect(), ..*vector }.into()
            }
            Self::MemRef(_) => MemRef::from_words(ty, regs).into(),
        }
    }
}

impl Lowering<'_, '_> {
    pub fn get(&mut self, value: Value) -> Lowered {
        if let Some(lowered) = self.values.get(&value) {
            return lowered.clone();
        }
        let Some((_, OpKind::Constant(dense))) = self.func.producer(value) else {
            unreachable!("a verified value is defined before it is used");
        };
        let ty = self.func.ty(value);
        let lowered: Lowered = if ty.is_scalar() {
            self.e.constant(scalar_type(ty.elem()), dense.get(0).bits().into()).into()
        } else {
            self.e.constant_vector(ty.elem(), lane_count(ty), |position| dense.get(position).bits()).into()
        };
        self.values.insert(value, lowered.clone());
        lowered
    }

    pub fn scalar(&mut self, value: Value) -> Reg {
        if let Lowered::Scalar(reg) = self.get(value) { reg } else { unreachable!("the op takes a scalar") }
    }

    pub fn vector(&mut self, value: Value) -> Vector {
        if let Lowered::Vector(vector) = self.get(value) {
            vector
        } else {
            unreachable!("the op takes a vector")
        }
    }

    pub fn memref(&mut self, value: Value) -> MemRef {
        if let Lowered::MemRef(memref) = self.get(value) {
            memref
        } else {
            unreachable!("the op takes a memref")
        }
    }

    pub(super) fn mixed(&mut self, list: &[Mixed]) -> Regs {
        let lower = |entry: &Mixed| match *entry {
            Mixed::Static(literal) => self.e.index(literal),
            Mixed::Dynamic(value) => self.scalar(value),
        };
        list.iter().map(lower).collect()
    }

    pub(super) fn set(&mut self, value: Value, lowered: impl Into<Lowered>) {
        let mut lowered = lowered.into();
        if let Lowered::MemRef(memref) = &mut lowered {
            memref.conform(&mut self.e, self.func.ty(value));
        }
        self.values.insert(value, lowered);
    }

    /// Sets the first result of `op`.
    pub(super) fn define(&mut self, op: Op, lowered: impl Into<Lowered>) {
        self.set(self.func.result(op), lowered);
    }

    /// Writes `value` as the words of a call.
    pub(super) fn store_words(&mut self, value: &Lowered, address: Address) {
        if let Lowered::Vector(vector) = value {
            return self.e.store_vector(vector, address);
        }
        for (position, reg) in value.regs().into_iter().enumerate() {
            let word = self.e.as_word(reg);
            self.e.store(word, address.offset(8 * position));
        }
    }

    /// Defines `values` from the words of a call.
    pub(super) fn load_words(&mut self, values: &[Value], words: Reg) {
        let mut address = Address::from(words);
        for &value in values {
            let ty = self.func.ty(value);
            let lowered: Lowered = match ty.kind() {
                TypeKind::Scalar => self.e.load(scalar_type(ty.elem()), address).into(),
                TypeKind::Vector => self.e.load_vector(ty.elem(), lane_count(ty), address).into(),
                _ => {
                    let load =
                        |word: i32| self.e.ins().load(I64, ACCESS, words, address.displacement + 8 * word);
                    MemRef::from_words(ty, (0..).map(load)).into()
                }
            };
            self.set(value, lowered);
            address = address.offset(8 * word_count(ty));
        }
    }
}
