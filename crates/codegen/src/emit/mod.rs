//! Builds one Cranelift function, and optimises it on the way.
//!
//! Control flow is structured, so a stack of scopes stands in for dominators and loop analysis: a pure
//! instruction is looked up before it is made, and is placed outside every loop that it does not depend on.
//! Cranelift's own optimiser stays off, which saves its time and keeps the order and the address
//! arithmetic that the scheduler chose.

mod address;
mod constants;
mod control;
mod streaming;

pub use address::Address;
use cranelift_codegen::ir::types::{I8X16, I64};
use cranelift_codegen::ir::{
    self as clif, DataFlowGraph, Endianness, Inst, InstBuilder, InstBuilderBase, InstructionData,
    MemFlagsData, Opcode, StackSlotData, StackSlotKind,
};
use cranelift_entity::{EntitySet, SecondaryMap};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::target::Target;
use crate::vector::ByteSources;

/// A Cranelift value: a scalar or 128 bits.
pub type Reg = clif::Value;
pub type Regs = SmallVec<[Reg; 4]>;

/// Every access is in range by the time it is lowered, but may be unaligned.
pub const ACCESS: MemFlagsData = MemFlagsData::new().with_notrap();
/// A load that gives the same value anywhere in the function.
pub const INVARIANT: MemFlagsData = ACCESS.with_readonly().with_can_move();

pub const LITTLE_ENDIAN: MemFlagsData = MemFlagsData::new().with_endianness(Endianness::Little);

type Expression = (InstructionData, clif::Type);

#[derive(Default)]
struct Scope {
    /// For a loop, the branch that enters it. Invariant instructions go in front of that.
    loop_entry: Option<Inst>,
    expressions: Vec<Expression>,
    /// For a loop, the constants that are loaded in front of it.
    constants: FxHashMap<Expression, Reg>,
}

pub struct Emitter<'f> {
    pub target: &'f Target,
    builder: FunctionBuilder<'f>,
    scopes: Vec<Scope>,
    fault_exit: Option<clif::Block>,
    /// The scope of each value. Constants are in the outermost.
    levels: SecondaryMap<Reg, usize>,
    available: FxHashMap<Expression, Inst>,
    shuffle_masks: FxHashMap<[u8; 16], clif::Immediate>,
    /// The lower bound, upper bound and step of each loop counter.
    pub counters: FxHashMap<Reg, [Reg; 3]>,
    /// The stores of whole registers, on x86.
    register_stores: Vec<(Inst, Address)>,
    /// Where the bytes of each shuffled register came from.
    pub origins: FxHashMap<Reg, ByteSources>,
}

impl<'f> Emitter<'f> {
    /// Starts `function`, whose signature is set, and returns its parameters.
    pub fn new(
        target: &'f Target,
        function: &'f mut clif::Function,
        context: &'f mut FunctionBuilderContext,
    ) -> (Self, Regs) {
        let mut builder = FunctionBuilder::new(function, context);
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        let parameters = builder.block_params(entry).into();
        let emitter = Self {
            target,
            builder,
            scopes: vec![Scope::default()],
            fault_exit: None,
            levels: SecondaryMap::new(),
            available: FxHashMap::with_capacity_and_hasher(200, Default::default()),
            shuffle_masks: FxHashMap::default(),
            counters: FxHashMap::default(),
            register_stores: Vec::new(),
            origins: FxHashMap::default(),
        };
        (emitter, parameters)
    }

    /// Ends the function with a status of 0.
    pub fn finish(mut self) {
        let success = self.index(0);
        self.ins().return_(&[success]);
        if let Some(exit) = self.fault_exit {
            let status = self.continue_in(exit, &[I64]);
            self.ins().return_(&status);
        }
        self.remove_dead_code();
        self.builder.seal_all_blocks();
        self.builder.finalize(self.target.isa.frontend_config());
    }

    pub fn ins(&mut self) -> Ins<'_, 'f> {
        Ins(self)
    }

    pub fn function(&mut self) -> &mut clif::Function {
        self.builder.func
    }

    fn dfg(&self) -> &DataFlowGraph {
        &self.builder.func.dfg
    }

    pub fn ty(&self, reg: Reg) -> clif::Type {
        self.dfg().value_type(reg)
    }

    pub fn definition(&self, reg: Reg) -> Option<InstructionData> {
        self.dfg().value_def(reg).inst().map(|inst| self.dfg().insts[inst])
    }

    pub fn unary(&mut self, opcode: Opcode, operand: Reg) -> Reg {
        let ty = self.ty(operand);
        let (inst, dfg) = self.ins().Unary(opcode, ty, operand);
        dfg.first_result(inst)
    }

    pub fn binary(&mut self, opcode: Opcode, left: Reg, right: Reg) -> Reg {
        let ty = self.ty(left);
        let (inst, dfg) = self.ins().Binary(opcode, ty, left, right);
        dfg.first_result(inst)
    }

    pub fn bitcast(&mut self, ty: clif::Type, mut reg: Reg) -> Reg {
        reg = self.without_bitcast(reg);
        match self.bits(reg) {
            _ if self.ty(reg) == ty => reg,
            Some(bits) => self.constant(ty, bits),
            None => self.ins().bitcast(ty, LITTLE_ENDIAN, reg),
        }
    }

    pub fn without_bitcast(&self, reg: Reg) -> Reg {
        match self.definition(reg) {
            Some(InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, arg, .. }) => arg,
            _ => reg,
        }
    }

    /// Byte `i` of the result is byte `mask[i]` of the two registers laid end to end.
    pub fn shuffle(&mut self, first: Reg, second: Reg, mask: [u8; 16]) -> Reg {
        let ([first, second], mask) =
            ([first, second].map(|reg| self.bitcast(I8X16, reg)), self.shuffle_mask(mask));
        self.ins().shuffle(first, second, mask)
    }

    pub fn shuffle_mask(&mut self, mask: [u8; 16]) -> clif::Immediate {
        let immediates = &mut self.builder.func.dfg.immediates;
        *self.shuffle_masks.entry(mask).or_insert_with(|| immediates.push(mask[..].into()))
    }

    /// The address of `bytes` new bytes of the frame, aligned to 16.
    pub fn stack_bytes(&mut self, bytes: usize) -> Reg {
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, bytes as u32, 4);
        let slot = self.builder.create_sized_stack_slot(slot);
        self.ins().stack_addr(I64, slot, 0)
    }

    /// Calls an `extern "C"` function whose parameters, and result if it has one, are 64-bit words.
    pub fn call_host(&mut self, function: *const (), arguments: &[Reg]) -> Reg {
        let signature = self.builder.import_signature(self.target.signature(arguments.len()));
        let address = self.index(function.expose_provenance() as i64);
        let call = self.ins().call_indirect(signature, address, arguments);
        self.result(call)
    }

    pub fn result(&self, inst: Inst) -> Reg {
        self.dfg().first_result(inst)
    }

    /// Moves the definition of `reg` up to follow that of `load`, where the two can become one
    /// instruction. Its other operands must be defined by then.
    pub fn move_behind_load(&mut self, reg: Reg, load: Reg) {
        let [inst, load] = [reg, load].map(|reg| self.dfg().value_def(reg).unwrap_inst());
        let layout = &mut self.builder.func.layout;
        if let Some(next) = layout.next_inst(load).filter(|&next| next != inst) {
            layout.remove_inst(inst);
            layout.insert_inst(inst, next);
        }
    }

    /// If `reg` is loaded, loads it again at that place, extended to 64 bits. The first load usually dies.
    fn extending_load(&mut self, reg: Reg, signed: bool) -> Option<Reg> {
        use Opcode::{Sload8, Sload16, Sload32, Uload8, Uload16, Uload32};
        let InstructionData::Load { opcode: Opcode::Load, arg, flags, offset } = self.definition(reg)? else {
            return None;
        };
        let opcodes = if signed { [Sload8, Sload16, Sload32] } else { [Uload8, Uload16, Uload32] };
        let opcode = opcodes[self.ty(reg).bytes().ilog2() as usize];
        let load = self.dfg().value_def(reg).unwrap_inst();
        let inst = self.insert_before((InstructionData::Load { opcode, arg, flags, offset }, I64), load);
        let extended = self.result(inst);
        self.levels[extended] = self.levels[reg];
        Some(extended)
    }

    /// Whether these are the results of loads of the innermost scope, in program order.
    pub fn are_successive_loads(&self, regs: &[Reg]) -> bool {
        let is_load = |&reg: &Reg| {
            self.levels[reg] == self.level()
                && self
                    .definition(reg)
                    .is_some_and(|data| data.opcode() == Opcode::Load && !self.is_pure(data))
        };
        regs.iter().all(is_load) && regs.is_sorted_by(|earlier, later| earlier < later)
    }

    fn level(&self) -> usize {
        self.scopes.len() - 1
    }

    fn is_pure(&self, data: InstructionData) -> bool {
        let opcode = data.opcode();
        match data {
            InstructionData::Load { flags, .. } => self.dfg().mem_flags[flags].can_move(),
            // An address in the frame is cheaper to make again than to keep.
            InstructionData::StackAddr { .. } => false,
            // Division is only emitted with a divisor that cannot trap.
            _ => {
                !(opcode.can_store()
                    || opcode.other_side_effects()
                    || opcode.is_call()
                    || opcode.is_terminator())
            }
        }
    }

    /// An instruction that is in no block yet.
    fn detached(&mut self, (data, ty): Expression) -> Inst {
        let inst = self.builder.func.dfg.make_inst(data);
        self.builder.func.dfg.make_inst_results(inst, ty);
        inst
    }

    fn emit(&mut self, expression @ (data, ty): Expression) -> Inst {
        let pure = self.is_pure(data);
        if pure && let Some(&inst) = self.available.get(&expression) {
            return inst;
        }
        if constants::is_constant(data) {
            let inst = self.detached(expression);
            self.available.insert(expression, inst);
            return inst;
        }
        let mut level = self.level();
        if pure {
            let operands = data.arguments(&self.dfg().value_lists);
            let deepest = operands.iter().map(|&operand| self.levels[operand]).max().unwrap_or(0);
            level =
                (deepest..level).find(|&outer| self.scopes[outer + 1].loop_entry.is_some()).unwrap_or(level);
        }
        let inst = match self.scopes.get(level + 1).and_then(|scope| scope.loop_entry) {
            Some(loop_entry) => self.insert_before(expression, loop_entry),
            None => self.builder.ins().build(data, ty).0,
        };
        self.place_constant_operands(inst, level);
        for &result in self.builder.func.dfg.inst_results(inst) {
            self.levels[result] = level;
        }
        if pure {
            self.available.insert(expression, inst);
            self.scopes[level].expressions.push(expression);
        }
        inst
    }

    fn insert_before(&mut self, expression: Expression, before: Inst) -> Inst {
        let inst = self.detached(expression);
        self.builder.func.layout.insert_inst(inst, before);
        inst
    }

    /// Cranelift would keep unused loads. Blocks lie in an order in which definitions precede uses.
    fn remove_dead_code(&mut self) {
        let function = &mut *self.builder.func;
        let mut used = EntitySet::<Reg>::with_capacity(function.dfg.num_values());
        let mut block = function.layout.last_block();
        while let Some(current) = block {
            let mut next = function.layout.last_inst(current);
            while let Some(inst) = next {
                next = function.layout.prev_inst(inst);
                let results = function.dfg.inst_results(inst);
                let needed = results.is_empty() || function.dfg.insts[inst].opcode().is_call();
                if needed || results.iter().any(|&result| used.contains(result)) {
                    function.dfg.inst_values(inst).for_each(|operand| _ = used.insert(operand));
                } else {
                    function.layout.remove_inst(inst);
                }
            }
            block = function.layout.prev_block(current);
        }
    }
}

/// Gives Cranelift's instruction methods to an `Emitter`.
pub struct Ins<'e, 'f>(&'e mut Emitter<'f>);

impl<'e> InstBuilderBase<'e> for Ins<'e, '_> {
    fn data_flow_graph(&self) -> &DataFlowGraph {
        self.0.dfg()
    }

    fn data_flow_graph_mut(&mut self) -> &mut DataFlowGraph {
        &mut self.0.builder.func.dfg
    }

    fn build(self, data: InstructionData, ty: clif::Type) -> (Inst, &'e mut DataFlowGraph) {
        (self.0.emit((data, ty)), &mut self.0.builder.func.dfg)
    }

    fn build_aux_inst(&mut self, data: InstructionData, ty: clif::Type) -> Inst {
        self.0.emit((data, ty))
    }
}
