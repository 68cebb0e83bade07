//! Where a call's time and memory go.

use std::fmt;
use std::time::Duration;

use tensorlift_ir::ops::MemRefOp;
use tensorlift_ir::{Loc, OpKind, Place, Source};
use tensorlift_transforms::Stage;

use super::median_time;
use crate::call::to_tensors;
use crate::{DType, Function, Inputs, Result};

/// The op that the user wrote, from which a loop nest or a buffer comes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// Its name, such as `tensor.gather`.
    pub op: &'static str,
    /// Its line in the MLIR text or the Rust file, counted from 1.
    pub line: Option<usize>,
}

/// A loop nest or a routine at the top level of a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Section {
    /// The last of the ops that were fused into it.
    pub origin: Origin,
    /// Its mean time in a warm call.
    pub time: Duration,
}

/// A buffer that a call takes from the pool.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocation {
    /// The op that needs it.
    pub origin: Origin,
    /// Its element type, with integers as signed.
    pub dtype: DType,
    /// Its extents, with [`ANY`](crate::ANY) for those that depend on the inputs.
    pub shape: Vec<usize>,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.op)?;
        self.line.map_or(Ok(()), |line| write!(f, " on line {line}"))
    }
}

/// Finds all the lines in one pass over the source, which may be very long.
fn origins(locs: &[Loc], source: Option<&Source>) -> Vec<Origin> {
    let mut origins: Vec<Origin> = locs.iter().map(|loc| Origin { op: loc.op, line: None }).collect();
    let mut offsets = Vec::new();
    for (position, loc) in locs.iter().enumerate() {
        match loc.place {
            Place::Text(offset) => offsets.push((offset, position)),
            Place::Rust(call) => origins[position].line = Some(call.line() as usize),
            Place::Unknown => {}
        }
    }
    offsets.sort_unstable();
    let (text, mut reached, mut line) = (source.map_or("", Source::text), 0, 1);
    for (offset, position) in offsets {
        line += text.get(reached..offset).map_or(0, |between| between.matches('\n').count());
        (origins[position].line, reached) = (Some(line), offset);
    }
    origins
}

impl Function {
    /// The buffers that a call on row-major inputs allocates: its results, and its temporaries.
    ///
    /// ```
    /// use ndarray::Axis;
    /// use tensorlift::{ANY, Graph};
    ///
    /// let graph = Graph::new();
    /// let rows = graph.input::<f32>(&[ANY, 8]).take(Axis(0), graph.input::<u32>(&[ANY]));
    /// let function = graph.function(graph.concat(Axis(1), [rows, rows * 2.0]))?;
    /// let [only] = &function.allocations()?[..] else { panic!("the gather needs no buffer") };
    /// assert_eq!(only.shape, [ANY, 16]);
    /// # Ok::<(), tensorlift::Error>(())
    /// ```
    pub fn allocations(&self) -> Result<Vec<Allocation>> {
        let lowered = self.lower(Stage::Loops)?;
        let (mut locs, mut types) = (Vec::new(), Vec::new());
        for func in lowered.module.funcs() {
            for op in func
                .walk()
                .into_iter()
                .filter(|&op| matches!(func.kind(op), OpKind::MemRef(MemRefOp::Alloc { .. })))
            {
                locs.push(func.op_loc(op));
                types.push(func.ty(func.result(op)));
            }
        }
        let allocations =
            origins(&locs, lowered.module.source.as_ref()).into_iter().zip(types).map(|(origin, ty)| {
                let shape =
                    ty.shape().iter().map(|extent| extent.map_or(crate::ANY, |extent| extent as usize));
                Allocation { origin, dtype: DType::of_signless(ty.elem()), shape: shape.collect() }
            });
        Ok(allocations.collect())
    }

    /// Breaks a warm native call on row-major copies of `inputs` down by loop nest, in program order.
    ///
    /// ```
    /// use ndarray::Array1;
    /// use tensorlift::{ANY, Graph};
    ///
    /// let graph = Graph::new();
    /// let function = graph.function(graph.input::<f32>(&[ANY]).exp())?;
    /// for section in function.profile(&Array1::<f32>::zeros(1000))? {
    ///     println!("{:?} in {}", section.time, section.origin);
    /// }
    /// # Ok::<(), tensorlift::Error>(())
    /// ```
    pub fn profile(&self, inputs: impl Inputs) -> Result<Vec<Section>> {
        let kernel = self.with_settings(self.settings.clone().profiled()).compile()?;
        let (inputs, locs) = (to_tensors(&inputs)?, kernel.sections()?);
        let mut totals = vec![Duration::ZERO; locs.len()];
        kernel.run_timed(&inputs, &mut totals.clone())?;
        let mut calls = 0;
        median_time(|| {
            calls += 1;
            kernel.run_timed(&inputs, &mut totals)
        })?;
        let origins = origins(locs, self.program.module.source.as_ref());
        Ok(origins
            .into_iter()
            .zip(totals)
            .map(|(origin, total)| Section { origin, time: total / calls })
            .collect())
    }
}
