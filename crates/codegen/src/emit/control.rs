//! Blocks, branches and the scopes that they open.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, Block, BlockArg, Inst, InstBuilder, InstructionData, Opcode};
use smallvec::SmallVec;

use super::{Emitter, Reg, Regs, Scope};

/// A block, with the arguments that a branch hands to it.
pub type Edge<'a> = (Block, &'a [Reg]);

fn block_arguments(regs: &[Reg]) -> SmallVec<[BlockArg; 4]> {
    regs.iter().copied().map(BlockArg::Value).collect()
}

impl Emitter<'_> {
    pub fn block(&mut self) -> Block {
        self.builder.create_block()
    }

    /// A block that is laid out at the end of the function, and whose needs count least for registers.
    pub fn cold_block(&mut self) -> Block {
        let block = self.block();
        self.builder.set_cold_block(block);
        block
    }

    /// Goes on in `block`, whose parameters have these types.
    pub fn continue_in(&mut self, block: Block, types: &[clif::Type]) -> Regs {
        self.builder.switch_to_block(block);
        let parameters: Regs = types.iter().map(|&ty| self.builder.append_block_param(block, ty)).collect();
        for &parameter in &parameters {
            self.levels[parameter] = self.level();
        }
        parameters
    }

    pub fn types(&self, regs: &[Reg]) -> SmallVec<[clif::Type; 8]> {
        regs.iter().map(|&reg| self.ty(reg)).collect()
    }

    pub fn jump(&mut self, (block, arguments): Edge) -> Inst {
        self.ins().jump(block, &block_arguments(arguments))
    }

    pub fn branch(&mut self, condition: Reg, taken: Edge, otherwise: Edge) -> Inst {
        self.ins().brif(
            condition,
            taken.0,
            &block_arguments(taken.1),
            otherwise.0,
            &block_arguments(otherwise.1),
        )
    }

    /// Steps a loop counter. The sum is never shared with one in the body, so it can take the counter's register.
    pub fn advance(&mut self, counter: Reg, step: Reg) -> Reg {
        self.available
            .remove(&(InstructionData::Binary { opcode: Opcode::Iadd, args: [counter, step] }, I64));
        self.ins().iadd(counter, step)
    }

    /// Returns `status`, through an epilogue that all faults share.
    pub fn leave(&mut self, status: Reg) {
        let exit = self.fault_exit.unwrap_or_else(|| self.cold_block());
        self.fault_exit = Some(exit);
        self.jump((exit, &[status]));
    }

    /// Opens code that may not run: a loop if `loop_entry` is the branch into it, else an arm.
    pub fn open_scope(&mut self, loop_entry: Option<Inst>) {
        self.scopes.push(Scope { loop_entry, ..Scope::default() });
    }

    /// From now on, nothing is placed in front of the innermost loop.
    pub fn stop_hoisting(&mut self) {
        self.scopes.last_mut().expect("the outermost scope stays").loop_entry = None;
    }

    pub fn close_scope(&mut self) {
        for expression in self.scopes.pop().into_iter().flat_map(|scope| scope.expressions) {
            self.available.remove(&expression);
        }
    }
}
