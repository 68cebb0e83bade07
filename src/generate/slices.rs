//! `extract_slice` and `insert_slice`: strided, reversed, empty and rank-reducing.

use tensorlift_ir::{Dim, Mixed, Slice, Type};

use super::{Generator, Shaped, Step};

pub const STEPS: &[Step] = &[
    Step::new(12, |g| g.on_tensor(&[Generator::extract])),
    Step::new(5, |g| g.on_tensor(&[Generator::extract, Generator::extract])),
    Step::new(6, |g| g.on_tensor(&[Generator::insert])),
    Step::new(3, insert_into),
    Step::new(8, |g| g.on_tensor(&[Generator::expand_by_insert, Generator::insert])),
    Step::new(8, |g| g.on_tensor(&[Generator::extract, Generator::insert_collapsed])),
    Step::new(8, |g| g.on_tensor(&[Generator::extract, Generator::expand_by_insert])),
    Step::new(8, |g| g.on_tensor(&[Generator::expand_by_insert, Generator::extract])),
    Step::new(2, |g| {
        let shape = g.shape();
        let constant = g.constant(&shape, g.elem);
        g.extract(&constant)
    }),
];

/// One op of a chain, built on the value before it.
pub type Link<'f> = fn(&mut Generator<'f>, &Shaped) -> Option<Shaped>;

/// Writes a new tensor to a slice of one from the pool.
fn insert_into(g: &mut Generator) -> Option<Shaped> {
    let dest = g.tensor();
    let (slice, dims, shape) = g.slice_of(&dest, false);
    let source = g.fresh_like(&dims, &shape, g.elem_of(&dest));
    Some(g.commit(&source, dest, &slice))
}

impl<'f> Generator<'f> {
    /// Builds a chain on some tensor.
    pub fn on_tensor(&mut self, links: &[Link<'f>]) -> Option<Shaped> {
        let first = self.tensor();
        links.iter().try_fold(first, |previous, link| {
            // Links can each multiply the size, past what the machine holds.
            let count =
                previous.shape.iter().fold(1_i64, |count, &extent| count.saturating_mul(extent.max(1)));
            (count <= 100 * self.settings.elements).then(|| link(self, &previous))?
        })
    }

    /// An offset and a stride that keep `size` elements inside `extent`, and apart unless they `may_repeat`.
    fn placement(&mut self, size: i64, extent: i64, may_repeat: bool) -> (Mixed, Mixed) {
        let fits = |stride: i64| (size - 1) * stride.abs() < extent && (stride != 0 || may_repeat);
        let stride =
            Some(self.one_of(&[1, 1, 1, 1, 1, 1, 2, 2, 3, -1, -1, -2, 0])).filter(|&s| fits(s)).unwrap_or(1);
        let reach = (size - 1).max(0) * stride;
        let offset = self.between((-reach).max(0), extent - size.min(1) - reach.max(0));
        // As literals, MLIR rejects some empty slices that run without a fault.
        let offset = if offset == extent || size == 0 && stride < 0 {
            self.hidden(offset).into()
        } else {
            self.mixed(offset)
        };
        (offset, self.mixed(stride))
    }

    /// A slice of `whole`, with the stated and the run-time shape of its part.
    fn slice_of(&mut self, whole: &Shaped, may_repeat: bool) -> (Slice, Vec<Dim>, Vec<i64>) {
        let (mut slice, mut dims, mut shape) = (Slice::leading(Vec::new()), Vec::new(), Vec::new());
        let reduces = self.chance(0.6);
        for (dimension, &extent) in whole.shape.iter().enumerate() {
            let takes_all = extent > 0 && self.chance(0.3);
            let count = match self.between(0, 19) {
                _ if takes_all || extent == 0 => extent,
                0 => 0,
                1..5 => 1,
                _ => self.between(1, extent),
            };
            let ((offset, stride), size) = if takes_all {
                ((0.into(), 1.into()), self.b.dim(whole.value, dimension))
            } else {
                (self.placement(count, extent, may_repeat), self.mixed(count))
            };
            slice.offsets.push(offset);
            slice.sizes.push(size);
            slice.strides.push(stride);
            if !(size == 1.into() && reduces && self.chance(0.85)) {
                dims.push(size.as_static());
                shape.push(count);
            }
        }
        (slice, dims, shape)
    }

    pub fn extract(&mut self, source: &Shaped) -> Option<Shaped> {
        let (slice, dims, shape) = self.slice_of(source, true);
        let result = Type::tensor(&dims, self.elem_of(source));
        Some(Shaped { value: self.b.extract_slice_as(source.value, &slice, result), shape })
    }

    /// The sizes of a slice that `source` fills, with unit dimensions thrown in, and their run-time values.
    fn sizes_around(&mut self, source: &Shaped, units: &[usize]) -> (Vec<Mixed>, Vec<i64>) {
        let (mut sizes, mut counts) = (self.b.dims(source.value), source.shape.clone());
        for _ in 0..self.one_of(units) {
            let position = self.between(0, sizes.len() as i64) as usize;
            sizes.insert(position, 1.into());
            counts.insert(position, 1);
        }
        (sizes, counts)
    }

    /// Writes `source` into a new tensor.
    pub fn insert(&mut self, source: &Shaped) -> Option<Shaped> {
        let sizes = self.sizes_around(source, &[0, 0, 1, 1, 2]);
        self.insert_by(source, sizes)
    }

    /// Writes the collapse of `source` through a slice that has all the dimensions of `source`.
    fn insert_collapsed(&mut self, source: &Shaped) -> Option<Shaped> {
        let collapsed = self.collapse(source)?;
        let sizes = self.sizes_around(source, &[0]);
        Slice::leading(sizes.0.clone()).split(&mut Vec::new()).dropped(&self.dims(&collapsed))?;
        self.insert_by(&collapsed, sizes)
    }

    fn insert_by(&mut self, source: &Shaped, (sizes, counts): (Vec<Mixed>, Vec<i64>)) -> Option<Shaped> {
        let shape: Vec<i64> = counts.iter().map(|&count| count + self.one_of(&[0, 0, 1, 2, count])).collect();
        (shape.iter().product::<i64>() <= 4 * self.settings.elements).then_some(())?;
        let places = counts.iter().zip(&shape).map(|(&count, &extent)| self.placement(count, extent, false));
        let (offsets, strides) = places.unzip();
        let dest = self.fresh(&shape, self.elem_of(source));
        Some(self.commit(source, dest, &Slice { offsets, sizes, strides }))
    }

    /// An insertion that overwrites all of its destination, now and then backwards.
    pub fn expand_by_insert(&mut self, source: &Shaped) -> Option<Shaped> {
        (!source.shape.contains(&0)).then_some(())?;
        let ((sizes, shape), elem) = (self.sizes_around(source, &[0, 1, 1, 1, 2]), self.elem_of(source));
        let dest = match self.between(0, 3) {
            0 => self.fresh(&shape, elem),
            1 => {
                let dims = self.blurred(&shape);
                self.empty(&dims, &shape, elem)
            }
            _ => Shaped { value: self.b.empty(&sizes, elem), shape },
        };
        let mut slice = Slice::leading(sizes);
        if let Some(dimension) = self.below(dest.rank()).filter(|_| self.chance(0.15)) {
            (slice.offsets[dimension], slice.strides[dimension]) =
                ((dest.shape[dimension] - 1).into(), (-1).into());
        }
        Some(self.commit(source, dest, &slice))
    }

    /// An `insert_slice`, or the same as a `parallel_insert_slice` in a loop of one iteration.
    fn commit(&mut self, source: &Shaped, dest: Shaped, slice: &Slice) -> Shaped {
        if self.chance(0.85) {
            return Shaped { value: self.b.insert_slice(source.value, dest.value, slice), ..dest };
        }
        let value = self.b.forall(vec![1.into()], dest.value, |_, _| (source.value, slice.clone()));
        Shaped { value, ..dest }
    }
}
