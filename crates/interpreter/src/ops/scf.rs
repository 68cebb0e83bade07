//! Structured control flow. Parallel loops run in row-major order.

use cranelift_entity::EntityRef;
use tensorlift_ir::ops::ScfOp;
use tensorlift_ir::{Result, Scalar, Slice};

use crate::datum::{Data, Datum, Operands, none};
use crate::decode::{Body, Step};
use crate::layout::{Numbers, for_each_index};
use crate::machine::Machine;

impl Machine<'_> {
    pub fn scf(&mut self, op: &ScfOp, step: &Step, mut operands: Operands) -> Result<Data> {
        match op {
            ScfOp::For => {
                let (lower, upper, stride) = (operands.scalar(), operands.index(), operands.index());
                let mut carried = operands.rest();
                for trip in 0..trip_count(lower.signed(), upper, stride)? {
                    let position =
                        Scalar::int(lower.elem(), lower.signed().wrapping_add(trip.wrapping_mul(stride)));
                    carried = self.run(&step.bodies[0], [position.into()].into_iter().chain(carried))?;
                }
                Ok(carried)
            }
            ScfOp::If => match &step.bodies[usize::from(operands.scalar().bits() == 0)] {
                branch if branch.blocks.is_empty() => Ok(Data::new()),
                branch => self.run(branch, []),
            },
            ScfOp::While => {
                let mut carried = operands.rest();
                loop {
                    let mut forwarded = self.run(&step.bodies[0], carried)?;
                    if forwarded.remove(0).scalar().bits() == 0 {
                        return Ok(forwarded);
                    }
                    carried = self.run(&step.bodies[1], forwarded)?;
                }
            }
            ScfOp::Parallel => {
                let rank = operands.remaining() / 3;
                let [offsets, sizes, strides] = [(); 3].map(|()| operands.indices(rank).into_vec());
                self.run_grid(&step.bodies[0], &Slice { offsets, sizes, strides }).map(none)
            }
            ScfOp::Forall(spec) => {
                let outputs = &step.bodies[0].blocks[0].arguments[spec.sizes.len()..];
                self.define(outputs, outputs.iter().map(|_| operands.datum()));
                self.run_grid(&step.bodies[0], &operands.slice(spec))?;
                Ok(outputs.iter().map(|output| std::mem::take(&mut self.slots[output.index()])).collect())
            }
            ScfOp::InParallel => self.run(&step.bodies[0], []),
            ScfOp::Condition => unreachable!("a condition ends its block"),
        }
    }

    /// `bounds` holds the lower bounds, upper bounds and steps.
    fn run_grid(&mut self, body: &Body, bounds: &Slice<i64>) -> Result<()> {
        let Slice { offsets: lowers, sizes: uppers, strides: steps } = bounds;
        let trips = (0..lowers.len()).map(|axis| trip_count(lowers[axis], uppers[axis], steps[axis]));
        for_each_index(&trips.collect::<Result<Numbers>>()?, |trip| {
            let position =
                |axis: usize| Datum::from(lowers[axis].wrapping_add(trip[axis].wrapping_mul(steps[axis])));
            self.run(body, (0..trip.len()).map(position)).map(drop)
        })
    }
}

fn trip_count(lower: i64, upper: i64, step: i64) -> Result<i64> {
    require!(step > 0, "step {step} is not positive");
    Ok(upper.max(lower).abs_diff(lower).div_ceil(step as u64).try_into().unwrap_or(i64::MAX))
}
