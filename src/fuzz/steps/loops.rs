//! Updates that tempt bufferization to work in place, alone and inside loops and branches.

use tensorlift_ir::ops::{BufferizationOp, IntPredicate, MemRefOp, ScalarOp, ScfOp, TensorOp};
use tensorlift_ir::{AffineExpr, AffineMap, Elem, Mixed, Slice, Type, Value};

use crate::generate::{Generator, Shaped, Step};

pub const STEPS: &[Step] = &[
    Step::new(18, |g| g.on_tensor(&[|g, tensor| Some(g.update(tensor, None))])),
    Step::new(12, |g| g.on_tensor(&[Generator::repeat])),
    Step::new(6, |g| g.on_tensor(&[|g, tensor| Some(g.choose(tensor, None))])),
    Step::new(2, |g| g.on_tensor(&[Generator::repeat_while])),
    Step::new(6, |g| g.on_tensor(&[Generator::tile])),
    Step::new(4, |g| g.on_tensor(&[Generator::through_memory])),
];

impl Generator<'_> {
    /// Another tensor with the type and extents of `like`.
    fn twin(&mut self, like: &Shaped) -> Shaped {
        let (other, ty) = (self.shaped_like(&like.shape).value, self.b.ty(like.value).clone());
        let other = self.converted(other, ty.elem());
        Shaped { value: self.b.cast(other, &ty), ..like.clone() }
    }

    /// An offset below `count`, which follows the position of the enclosing loop if there is one.
    fn offset(&mut self, count: i64, position: Option<Value>) -> Mixed {
        let fixed = self.between(0, count - 1);
        match position.filter(|_| self.chance(0.6)) {
            Some(position) => {
                let moved = self.b.add(position, fixed);
                self.b.index_op(ScalarOp::RemUI, moved, count)
            }
            None => self.mixed(fixed),
        }
    }

    /// Two windows of one size, which are often the same and otherwise likely to overlap.
    fn windows(&mut self, shape: &[i64], position: Option<Value>) -> ([Slice; 2], Vec<i64>) {
        let counts: Vec<i64> = shape.iter().map(|&extent| self.between(1, 2 * extent).min(extent)).collect();
        let sizes: Vec<Mixed> = counts.iter().map(|&count| self.mixed(count)).collect();
        let mut windows = [(); 2].map(|()| {
            let offsets =
                shape.iter().zip(&counts).map(|(extent, count)| self.offset(extent - count + 1, position));
            Slice::unit_stride(offsets.collect(), sizes.clone())
        });
        if self.chance(0.4) {
            windows[1] = windows[0].clone();
        }
        (windows, counts)
    }

    /// A map from a shape onto itself: the identity, a transposition or a reversal.
    fn rearrangement(&mut self, shape: &[i64]) -> AffineMap {
        let order = Some(self.permutation(shape.len())).filter(|order| super::picked(shape, order) == shape);
        let mut map = AffineMap::projection(shape.len(), order.unwrap_or((0..shape.len()).collect()));
        if let Some(dim) = self.below(shape.len()).filter(|&dim| shape[dim] > 1 && self.chance(0.4)) {
            map.results[dim] =
                map.results[dim].clone() * AffineExpr::Constant(-1) + AffineExpr::Constant(shape[dim] - 1);
        }
        map
    }

    /// A successor of `tensor`, with its type.
    fn update(&mut self, tensor: &Shaped, position: Option<Value>) -> Shaped {
        let has_elements = tensor.rank() > 0 && !tensor.shape.contains(&0);
        let value = match self.between(0, 11) {
            0..4 if has_elements => {
                let ([from, to], shape) = self.windows(&tensor.shape, position);
                let source = if self.chance(0.7) { tensor.clone() } else { self.twin(tensor) };
                let part = Shaped { value: self.b.extract_slice(source.value, &from), shape };
                self.pool.push(part.clone());
                let part = if self.chance(0.6) { self.update(&part, position) } else { part };
                self.b.insert_slice(part.value, tensor.value, &to)
            }
            4 if has_elements => {
                let [from, to] = [(); 2].map(|()| {
                    let offsets: Vec<Mixed> =
                        tensor.shape.iter().map(|&extent| self.offset(extent, position)).collect();
                    self.b.indices(&offsets)
                });
                let source = self.twin(tensor).value;
                let operands = [&[self.b.load(source, &from), tensor.value], &to[..]].concat();
                self.b.value(TensorOp::Insert, &operands, self.b.ty(tensor.value).clone())
            }
            5 => self.scatter(tensor).map_or(tensor.value, |scattered| scattered.value),
            6 => self.twin(tensor).value,
            7 => self.choose(tensor, position).value,
            _ => {
                let own = (tensor.value, self.rearrangement(&tensor.shape));
                let mut inputs = vec![own, self.side_input(&tensor.shape)];
                inputs.retain(|_| self.chance(0.7));
                let output = (tensor.value, AffineMap::identity(tensor.rank()));
                self.computing_nest(&inputs, &[output]).next().expect("there is an output")
            }
        };
        Shaped { value, ..tensor.clone() }
    }

    /// A body that updates each of its carried tensors, and now and then swaps them.
    fn advance(&mut self, like: &Shaped, position: Value, carried: &[Value]) -> Vec<Value> {
        let carried: Vec<Shaped> = carried.iter().map(|&value| Shaped { value, ..like.clone() }).collect();
        self.pool.extend(carried.iter().cloned());
        if self.chance(0.3) {
            let link = self.one_of(&[Self::parallel_nest, Self::reduce]);
            let extra = link(self, &carried[0]);
            self.pool.extend(extra);
        }
        let next: Vec<Value> =
            carried.iter().map(|tensor| self.update(tensor, Some(position)).value).collect();
        self.loop_order(next.len()).into_iter().map(|at| next[at]).collect()
    }

    fn repeat(&mut self, tensor: &Shaped) -> Option<Shaped> {
        let mut initial = vec![tensor.value];
        initial.extend(self.chance(0.4).then(|| self.twin(tensor).value));
        let bounds = [(0, 1), (0, 5), (1, 2)].map(|(low, high)| {
            let bound = self.between(low, high);
            self.mixed(bound)
        });
        let (types, operands) = (self.b.types(&initial), [self.b.indices(&bounds), initial].concat());
        let arguments = [&[Type::INDEX], &types[..]].concat();
        let region = self.region(arguments, |g, arguments| g.advance(tensor, arguments[0], &arguments[1..]));
        let op = self.b.op_with_regions(ScfOp::For, &operands, &types, &[region]);
        self.pool.extend(self.b.results(op)[1..].iter().map(|&value| Shaped { value, ..tensor.clone() }));
        Some(Shaped { value: self.b.result(op), ..tensor.clone() })
    }

    fn repeat_while(&mut self, tensor: &Shaped) -> Option<Shaped> {
        let (initial, trips) = ([self.b.index(0), tensor.value], self.between(0, 3));
        let (types, trips) = (self.b.types(&initial), self.mixed(trips));
        let test = self.region_ending_in(ScfOp::Condition.into(), types.clone(), |g, carried| {
            [&[g.b.compare(IntPredicate::Slt, carried[0], trips)], carried].concat()
        });
        let body = self.region(types.clone(), |g, carried| {
            [
                vec![g.with_number(ScalarOp::AddI, carried[0], 1.0)],
                g.advance(tensor, carried[0], &carried[1..]),
            ]
            .concat()
        });
        let op = self.b.op_with_regions(ScfOp::While, &initial, &types, &[test, body]);
        Some(Shaped { value: self.b.results(op)[1], ..tensor.clone() })
    }

    fn choose(&mut self, tensor: &Shaped, position: Option<Value>) -> Shaped {
        let condition = match position {
            Some(position) => self.converted(position, Elem::I1),
            None => self.padding_value(Elem::I1),
        };
        let arms = [(); 2].map(|()| {
            self.region(Vec::new(), |g, _| {
                vec![if g.chance(0.7) { g.update(tensor, position).value } else { tensor.value }]
            })
        });
        let op = self.b.op_with_regions(ScfOp::If, &[condition], &[self.b.ty(tensor.value).clone()], &arms);
        Shaped { value: self.b.result(op), ..tensor.clone() }
    }

    /// An `scf.forall` over tiles of one dimension, which reads its own tile or the mirrored one of `tensor`.
    fn tile(&mut self, tensor: &Shaped) -> Option<Shaped> {
        let dim = self.below(tensor.rank()).filter(|_| !tensor.shape.contains(&0))?;
        let (size, mirrors) = (self.between(1, tensor.shape[dim]), self.chance(0.3));
        let (count, mut sizes) = (tensor.shape[dim] / size, self.b.dims(tensor.value));
        sizes[dim] = self.mixed(size);
        let (dest, trips) =
            (if self.chance(0.5) { tensor.clone() } else { self.twin(tensor) }, self.mixed(count));
        let op = if self.elem_of(tensor).is_float() { ScalarOp::MulF } else { ScalarOp::AddI };
        let value = self.b.forall(vec![trips], dest.value, |b, positions| {
            let mirrored = b.sub(count - 1, positions[0]);
            let [from, to] =
                [if mirrors { mirrored } else { positions[0].into() }, positions[0].into()].map(|at| {
                    let mut slice = Slice::leading(sizes.clone());
                    slice.offsets[dim] = b.mul(at, sizes[dim]);
                    slice
                });
            let part = b.extract_slice(tensor.value, &from);
            (b.apply(op, &[part, part]), to)
        });
        Some(Shaped { value, ..dest })
    }

    /// Copies or computes between windows of one buffer, which may overlap.
    fn through_memory(&mut self, tensor: &Shaped) -> Option<Shaped> {
        (tensor.rank() > 0 && !tensor.shape.contains(&0)).then_some(())?;
        let ty = self.b.ty(tensor.value).clone();
        let as_memref = Type::memref(ty.shape(), ty.elem());
        let buffer = self.b.value(BufferizationOp::ToBuffer { read_only: false }, &[tensor.value], as_memref);
        let views = self.windows(&tensor.shape, None).0.map(|window| self.b.extract_slice(buffer, &window));
        if self.chance(0.4) {
            self.b.op(MemRefOp::Copy, &views, &[]);
        } else {
            let [input, output] = views.map(|view| [(view, AffineMap::identity(tensor.rank()))]);
            self.computing_nest(&input, &output);
        }
        let value =
            self.b.value(BufferizationOp::ToTensor { restrict: false, writable: false }, &[buffer], ty);
        Some(Shaped { value, ..tensor.clone() })
    }
}
