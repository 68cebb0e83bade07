//! Calls, assertions and the runner utilities. The machine follows branches itself.

use tensorlift_ir::ops::{ControlOp, External, MemRefText, scalar_text};
use tensorlift_ir::{Elem, Error, Result, Scalar};

use crate::datum::{Data, Operands, none, one};
use crate::decode::Step;
use crate::machine::Machine;

impl Machine<'_> {
    pub fn control(&mut self, op: &ControlOp, step: &Step, mut operands: Operands) -> Result<Data> {
        match op {
            ControlOp::Call(name) => match self.program.functions.get(&**name) {
                Some(callee) => self.call(callee, operands.rest()),
                None => self.call_external(name, step, operands),
            },
            ControlOp::Assert(message) => {
                require!(operands.scalar().bits() == 1, "{message}");
                Ok(Data::new())
            }
            ControlOp::Branch(_) | ControlOp::CondBranch(_) => unreachable!("a branch ends its block"),
        }
    }

    fn call_external(&mut self, name: &str, step: &Step, mut operands: Operands) -> Result<Data> {
        let (params, results) = (step.func.types(step.func.operands(step.op)), step.func.types(step.results));
        let external = External::named(name).filter(|external| external.accepts(&params, &results));
        match external.ok_or_else(|| Error::unlocated(format!("unknown external function @{name}")))? {
            External::Clock => one(Scalar::float(Elem::F64, External::clock())),
            External::PrintFlops => {
                External::print_flops(operands.scalar().to_f64());
                Ok(Data::new())
            }
            External::Punctuate(mark) => self.print(mark.text()).map(none),
            External::PrintScalar(elem) => {
                self.print(scalar_text(Scalar::from_bits(elem, operands.scalar().bits()))).map(none)
            }
            External::PrintMemRef { rank, .. } => {
                let view = operands.view();
                // Formatting cannot fail, so a read that would is found first.
                view.copied()?;
                let text = MemRefText {
                    ranked: rank.is_some(),
                    offset: view.layout.offset,
                    sizes: view.sizes(),
                    strides: &view.layout.strides,
                    element: &|position| view.at(position).expect("every element was just read"),
                };
                self.print(text).map(none)
            }
        }
    }
}
