//! Casts, reshapes, pads and concatenations.

use tensorlift_ir::ops::{Reassociation, ScalarOp, TensorOp};
use tensorlift_ir::{Dim, Elem, Mixed, Type, Value};

use super::{Generator, Shaped, Step};

pub const STEPS: &[Step] = &[
    Step::new(5, |g| g.on_tensor(&[Generator::cast])),
    Step::new(5, |g| g.on_tensor(&[Generator::collapse])),
    Step::new(5, |g| g.on_tensor(&[Generator::expand])),
    Step::new(2, |g| g.on_tensor(&[Generator::reshape])),
    Step::new(5, |g| g.on_tensor(&[Generator::pad])),
    Step::new(5, |g| g.on_tensor(&[Generator::concat])),
    Step::new(6, |g| g.on_tensor(&[Generator::collapse, Generator::extract])),
    Step::new(6, |g| g.on_tensor(&[Generator::extract, Generator::collapse])),
    Step::new(8, |g| g.on_tensor(&[Generator::extract, Generator::expand])),
    Step::new(2, |g| g.on_tensor(&[Generator::collapse, Generator::insert])),
    Step::new(2, |g| g.on_tensor(&[Generator::expand, Generator::insert])),
];

impl Generator<'_> {
    /// A `tensor.cast`, which may change nothing.
    pub fn cast(&mut self, source: &Shaped) -> Option<Shaped> {
        let dims: Vec<Dim> =
            source.shape.iter().map(|&extent| Some(extent).filter(|_| self.chance(0.6))).collect();
        let value = self.b.value(TensorOp::Cast, &[source.value], Type::tensor(&dims, self.elem_of(source)));
        Some(Shaped { value, shape: source.shape.clone() })
    }

    pub fn collapse(&mut self, source: &Shaped) -> Option<Shaped> {
        let mut groups = Reassociation::new();
        for dimension in 0..source.rank() {
            match groups.last_mut() {
                Some(group) if self.chance(0.6) => group.push(dimension),
                _ => groups.push(vec![dimension]),
            }
        }
        if self.dims(source).iter().all(|&dim| dim == Some(1)) && self.chance(0.5) {
            groups.clear();
        }
        (groups.len() < source.rank()).then_some(())?;
        let shape = groups.iter().map(|group| group.iter().map(|&d| source.shape[d]).product()).collect();
        Some(Shaped { value: self.b.collapse_shape(source.value, groups), shape })
    }

    /// Up to three extents whose product is `extent`.
    fn factors(&mut self, extent: i64, only_units: bool) -> Vec<i64> {
        let mut factors = vec![extent];
        for _ in 0..self.one_of(&[0, 0, 1, 1, 2]) {
            let divisors: Vec<i64> =
                (1..=factors[0].max(2)).filter(|divisor| factors[0] % divisor == 0).collect();
            let divisor = if only_units { 1 } else { self.one_of(&divisors) };
            factors[0] /= divisor;
            factors.push(divisor);
        }
        self.permutation(factors.len()).into_iter().map(|position| factors[position]).collect()
    }

    pub fn expand(&mut self, source: &Shaped) -> Option<Shaped> {
        let (mut groups, mut sizes, mut shape) = (Reassociation::new(), Vec::<Mixed>::new(), Vec::new());
        let only_units = self.chance(0.5);
        for (dim, &extent) in self.dims(source).into_iter().zip(&source.shape) {
            let factors = self.factors(extent, only_units);
            // A group is dynamic exactly when its source is.
            let largest = (0..factors.len()).max_by_key(|&position| factors[position]);
            groups.push((shape.len()..shape.len() + factors.len()).collect());
            for (position, factor) in factors.into_iter().enumerate() {
                let is_dynamic = dim.is_none() && (Some(position) == largest || self.chance(0.2));
                sizes.push(if is_dynamic { self.hidden(factor).into() } else { factor.into() });
                shape.push(factor);
            }
        }
        if source.rank() == 0 {
            (sizes, shape) = (vec![1.into(); 2], vec![1; 2]);
        }
        (shape.len() > source.rank())
            .then(|| Shaped { value: self.b.expand_shape(source.value, groups, &sizes), shape })
    }

    pub fn reshape(&mut self, source: &Shaped) -> Option<Shaped> {
        let shape = self.factors(source.shape.iter().product(), false);
        let extents: Vec<Value> = shape.iter().map(|&extent| self.hidden(extent)).collect();
        let listed = Type::tensor(&[Some(shape.len() as i64)], Elem::Index);
        let operands = [source.value, self.b.value(TensorOp::FromElements, &extents, listed)];
        let result = Type::tensor(&self.blurred(&shape), self.elem_of(source));
        Some(Shaped { value: self.b.value(TensorOp::Reshape, &operands, result), shape })
    }

    pub fn pad(&mut self, source: &Shaped) -> Option<Shaped> {
        let mut amounts =
            || source.shape.iter().map(|_| self.one_of(&[0, 0, 0, 1, 1, 2])).collect::<Vec<i64>>();
        let (mut low, high) = (amounts(), amounts());
        if let Some(cropped) = self.below(source.rank()).filter(|&d| source.shape[d] > 1 && self.chance(0.1))
        {
            low[cropped] = -1;
        }
        self.pad_by(source, &low, &high).filter(|_| source.rank() > 0)
    }

    /// A scalar that is a constant or a parameter.
    pub fn padding_value(&mut self, elem: Elem) -> Value {
        let scalar = self.scalar(elem);
        if self.chance(0.6) {
            self.b.scalar(scalar)
        } else {
            self.parameter_of(elem.into(), &[], &[scalar]).value
        }
    }

    /// Pads with one value, or now and then with one that depends on the position.
    pub fn pad_by(&mut self, source: &Shaped, low: &[i64], high: &[i64]) -> Option<Shaped> {
        let shape: Vec<i64> = (0..source.rank()).map(|d| low[d] + source.shape[d] + high[d]).collect();
        let (mut operands, elem) = (vec![source.value], self.elem_of(source));
        let [low, high] = [low, high].map(|amounts| {
            let amounts: Vec<Mixed> = amounts.iter().map(|&amount| self.mixed(amount)).collect();
            Mixed::split(&amounts, &mut operands)
        });
        let mut dims = self.dims(source);
        for (d, dim) in dims.iter_mut().enumerate() {
            *dim = Some(shape[d]).filter(|_| dim.and(low[d]).and(high[d]).is_some() || self.chance(0.3));
        }
        let (even, odd) = (self.padding_value(elem), self.chance(0.15).then(|| self.padding_value(elem)));
        let region = self.b.region(vec![Type::INDEX; shape.len()], |b, position| {
            let Some((odd, &last)) = odd.zip(position.last()) else { return vec![even] };
            let is_odd = b.convert(ScalarOp::IndexCast, last, Elem::I1);
            vec![b.apply(ScalarOp::Select, &[is_odd, odd, even])]
        });
        let kind = TensorOp::Pad { low, high, nofold: self.chance(0.1) };
        let pad = self.b.op_with_regions(kind, &operands, &[Type::tensor(&dims, elem)], &[region]);
        Some(Shaped { value: self.b.result(pad), shape })
    }

    pub fn concat(&mut self, first: &Shaped) -> Option<Shaped> {
        let (dimension, elem) = (self.below(first.rank())?, self.elem_of(first));
        let mut parts = vec![first.clone()];
        for _ in 0..self.one_of(&[0, 1, 1, 1, 2, 3]) {
            let mut shape = first.shape.clone();
            shape[dimension] = self.extent();
            let part = if self.chance(0.2) { first.clone() } else { self.fresh(&shape, elem) };
            let position = self.between(0, parts.len() as i64) as usize;
            parts.insert(position, part);
        }
        let mut shape = first.shape.clone();
        shape[dimension] = parts.iter().map(|part| part.shape[dimension]).sum();
        let (operands, result): (Vec<Value>, _) =
            (parts.iter().map(|part| part.value).collect(), Type::tensor(&self.blurred(&shape), elem));
        Some(Shaped { value: self.b.value(TensorOp::Concat { dimension }, &operands, result), shape })
    }
}
