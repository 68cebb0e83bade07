//! The random choices that steps are made of.

use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use tensorlift_ir::{Dim, Elem, Mixed, Scalar, Type, Value};

use super::{Generator, Shaped};

/// Steps add dimensions, so they start from values with few.
const MAX_RANK: usize = 5;

impl Generator<'_> {
    pub fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    /// Both bounds may be drawn.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        self.rng.random_range(low..=high)
    }

    pub fn below(&mut self, count: usize) -> Option<usize> {
        (count > 0).then(|| self.rng.random_range(0..count))
    }

    pub fn one_of<T: Clone>(&mut self, options: &[T]) -> T {
        options.choose(&mut self.rng).expect("there is an option").clone()
    }

    pub fn permutation(&mut self, length: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..length).collect();
        order.shuffle(&mut self.rng);
        order
    }

    /// An extent, which is often 1 and seldom 0.
    pub fn extent(&mut self) -> i64 {
        match self.between(0, 99) {
            0 => 0,
            1..25 => 1,
            _ => self.between(2, self.settings.extent),
        }
    }

    pub fn shape(&mut self) -> Vec<i64> {
        loop {
            let shape: Vec<i64> =
                (0..self.one_of(&[0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4])).map(|_| self.extent()).collect();
            if shape.iter().product::<i64>() <= self.settings.elements {
                return shape;
            }
        }
    }

    /// The shape of a type for these extents, with some of them dynamic.
    pub fn blurred(&mut self, shape: &[i64]) -> Vec<Dim> {
        shape.iter().map(|&extent| Some(extent).filter(|_| !self.chance(self.dynamism))).collect()
    }

    /// An `index` value that is `number` at run time: mostly a parameter, sometimes a constant.
    pub fn hidden(&mut self, number: i64) -> Value {
        if self.chance(0.2) {
            return self.b.index(number);
        }
        self.parameter_of(Type::INDEX, &[], &[Scalar::index(number)]).value
    }

    /// `number` as a literal or as a value.
    pub fn mixed(&mut self, number: i64) -> Mixed {
        if self.chance(self.dynamism) { self.hidden(number).into() } else { number.into() }
    }

    /// `extents`, each a literal exactly where `dims` is static.
    pub fn sizes_like(&mut self, dims: &[Dim], extents: &[i64]) -> Vec<Mixed> {
        let size = |(dim, &extent): (&Dim, _)| dim.map_or_else(|| self.hidden(extent).into(), Mixed::Static);
        dims.iter().zip(extents).map(size).collect()
    }

    pub fn scalar(&mut self, elem: Elem) -> Scalar {
        let number = self.between(-120, 120);
        if elem.is_float() { Scalar::float(elem, number as f64 / 4.0) } else { Scalar::int(elem, number) }
    }

    /// The shape that the type of `shaped` states.
    pub fn dims(&self, shaped: &Shaped) -> Vec<Dim> {
        self.b.ty(shaped.value).shape().to_vec()
    }

    pub fn elem_of(&self, shaped: &Shaped) -> Elem {
        self.b.ty(shaped.value).elem()
    }

    /// A small value from the pool whose type is `wanted`: most often the newest, so that chains form.
    pub fn pooled(&mut self, wanted: impl Fn(&Type) -> bool) -> Option<Shaped> {
        let fits = |shaped: &&Shaped| {
            let count: i64 = shaped.shape.iter().map(|&extent| extent.max(1)).product();
            wanted(self.b.ty(shaped.value)) && shaped.rank() <= MAX_RANK && count <= self.settings.elements
        };
        let found: Vec<Shaped> = self.pool.iter().filter(fits).cloned().collect();
        if self.chance(0.7) { found.last() } else { found.choose(&mut self.rng) }.cloned()
    }

    /// A tensor to build on, from the pool or new.
    pub fn tensor(&mut self) -> Shaped {
        self.pooled(Type::is_tensor).filter(|_| self.chance(0.9)).unwrap_or_else(|| {
            let shape = self.shape();
            let tensor = self.fresh(&shape, self.elem);
            self.pool.push(tensor.clone());
            tensor
        })
    }
}
