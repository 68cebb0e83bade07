//! Runs Cranelift on the lowered functions, and loads the result into executable memory.

mod stand_ins;
mod wide_moves;

use std::fmt::Display;
use std::sync::{Mutex, PoisonError};
use std::thread;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::{Context, ir as clif};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, ModuleReloc, ModuleRelocTarget, default_libcall_names};
use tensorlift_ir::limits::MAX_CALL_DEPTH;
use tensorlift_ir::{Error, Result};
use tensorlift_runtime::thread_count;

pub use self::wide_moves::WIDE_BYTES;
use crate::lower::{Callee, Function};
use crate::target::Target;

/// A function with more instructions gets the linear-time register allocator.
const MAX_CAREFUL_INSTRUCTIONS: usize = 30_000;
/// Starting a thread pays once it has about this many instructions to compile.
const INSTRUCTIONS_PER_THREAD: usize = 600;
const FUNCTION_ALIGNMENT: usize = 64;
/// Room for the jump that the loader may put beside a function for each of its calls.
const VENEER_BYTES: usize = 32;

#[derive(Clone)]
struct MachineCode {
    bytes: Vec<u8>,
    relocations: Vec<ModuleReloc>,
    frame_bytes: usize,
    streaming_opcodes: Vec<usize>,
    wide_moves: Vec<usize>,
}

fn failure(error: impl Display) -> Error {
    Error::unlocated(format!("cannot generate machine code: {error}"))
}

fn run_cranelift(target: &Target, context: &mut Context, function: clif::Function) -> Result<()> {
    let is_huge = function.dfg.num_insts() > MAX_CAREFUL_INSTRUCTIONS;
    context.func = function;
    let compiled = context
        .compile(&**if is_huge { &target.hasty_isa } else { &target.isa }, &mut ControlPlane::default());
    compiled.map(drop).map_err(|error| failure(format_args!("{:?}", error.inner)))
}

pub fn assembly(target: &Target, function: clif::Function) -> Result<String> {
    let mut context = Context::new();
    context.set_disasm(true);
    run_cranelift(target, &mut context, function)?;
    Ok(stand_ins::annotate(&context.take_compiled_code().and_then(|code| code.vcode).unwrap_or_default()))
}

fn machine_code(target: &Target, context: &mut Context, function: clif::Function) -> Result<MachineCode> {
    context.clear();
    run_cranelift(target, context, function)?;
    let buffer = &context.compiled_code().expect("it was just compiled").buffer;
    let relocate = |relocation| ModuleReloc::from_mach_reloc(relocation, &context.func, FuncId::from_u32(0));
    // The return address and the saved frame pointer come on top.
    let frame_bytes =
        buffer.frame_layout().expect("compiled code has a frame").frame_to_fp_offset as usize + 16;
    let patched = stand_ins::replace(target, buffer).zip(stand_ins::streaming_opcodes(buffer));
    let (bytes, streaming_opcodes) = patched.ok_or_else(|| failure("an unexpected instruction encoding"))?;
    let relocations = buffer.relocs().iter().map(relocate).collect();
    Ok(MachineCode {
        bytes,
        relocations,
        frame_bytes,
        streaming_opcodes,
        wide_moves: wide_moves::find(buffer),
    })
}

fn compile_all(target: &Target, functions: Vec<Function>) -> Result<Vec<MachineCode>> {
    let instructions: usize = functions.iter().map(|function| function.clif.dfg.num_insts()).sum();
    let useful = functions.len().min(instructions / INSTRUCTIONS_PER_THREAD);
    let mut compiled: Vec<Option<Result<MachineCode>>> = functions.iter().map(|_| None).collect();
    let queue = Mutex::new(functions.into_iter().zip(&mut compiled));
    let work = || {
        let mut context = Context::new();
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        while let Some((function, slot)) = next() {
            *slot = Some(machine_code(target, &mut context, function.clif));
        }
    };
    thread::scope(|scope| {
        for _ in (1..useful).take_while(|&thread| thread < thread_count(0)) {
            // If a thread cannot start, the others do its share.
            _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    drop(queue);
    compiled.into_iter().flatten().collect()
}

/// Points each reference at a position in `compiled`, after which it puts the streaming copies. Returns a
/// bound on the stack that any call needs.
fn link(compiled: &mut Vec<MachineCode>, named: &[usize]) -> Result<usize> {
    let streaming: Vec<usize> =
        (0..compiled.len()).filter(|&at| !compiled[at].streaming_opcodes.is_empty()).collect();
    let (mut stacks, mut depth, first_copy) = (Vec::<usize>::new(), 1, compiled.len());
    for code in compiled.iter_mut() {
        let mut deepest = 0;
        for relocation in &mut code.relocations {
            let ModuleRelocTarget::User { namespace, index } = relocation.name else {
                return Err(failure(format_args!("a call of {}", relocation.name)));
            };
            let position = match Callee::from_name(namespace, index) {
                Callee::Outlined(position) => {
                    deepest = deepest.max(stacks[position]);
                    position
                }
                Callee::Streaming(position) => {
                    streaming.binary_search(&position).map_or(position, |copy| first_copy + copy)
                }
                Callee::Named(number) => {
                    depth = MAX_CALL_DEPTH;
                    named[number]
                }
            };
            relocation.name = ModuleRelocTarget::user(0, position as u32);
        }
        stacks.push(code.frame_bytes + deepest);
    }
    for position in streaming {
        let mut copy = compiled[position].clone();
        copy.streaming_opcodes.iter().for_each(|&at| copy.bytes[at] = stand_ins::MOVNTPS);
        compiled.push(copy);
    }
    Ok(depth * stacks.into_iter().max().unwrap_or(0))
}

/// Loaded machine code, which is unmapped on drop.
pub struct Executable {
    module: Mutex<Option<JITModule>>,
    entry_address: usize,
    /// No call needs more stack for generated code.
    pub stack_bytes: usize,
}

impl Executable {
    /// Outlined functions must precede their callers. `named` has the positions of the module's own
    /// functions, the entry first.
    pub fn new(target: &Target, functions: Vec<Function>, named: &[usize]) -> Result<Self> {
        let mut compiled = compile_all(target, functions)?;
        let stack_bytes = link(&mut compiled, named)?;
        compiled.iter_mut().for_each(|code| wide_moves::widen_all(&mut code.bytes, &code.wide_moves));

        // One arena keeps all the functions within reach of each other's 32-bit displacements.
        let room = |code: &MachineCode| {
            code.bytes.len() + FUNCTION_ALIGNMENT + code.relocations.len() * VENEER_BYTES
        };
        let arena = ArenaMemoryProvider::new_with_size(2 * compiled.iter().map(room).sum::<usize>());
        let mut builder = JITBuilder::with_isa(target.isa.clone(), default_libcall_names());
        builder.memory_provider(Box::new(arena.map_err(failure)?));
        let mut module = JITModule::new(builder);
        let entry_address = load(&mut module, &compiled, named[0]);
        // Made before any error is passed on, so that the memory is freed then too.
        let mut executable = Self { module: Mutex::new(Some(module)), entry_address: 0, stack_bytes };
        executable.entry_address = entry_address?;
        Ok(executable)
    }

    pub fn entry(&self) -> *const u8 {
        std::ptr::with_exposed_provenance(self.entry_address)
    }
}

/// Returns the address of the function at position `entry`.
fn load(module: &mut JITModule, compiled: &[MachineCode], entry: usize) -> Result<usize> {
    // Signatures only matter to Cranelift's compiler, which has already run.
    let signature = module.make_signature();
    for code in compiled {
        let id = module.declare_anonymous_function(&signature).map_err(failure)?;
        module
            .define_function_bytes(id, FUNCTION_ALIGNMENT as u64, &code.bytes, &code.relocations)
            .map_err(failure)?;
    }
    module.finalize_definitions().map_err(failure)?;
    Ok(module.get_finalized_function(FuncId::from_u32(entry as u32)).expose_provenance())
}

impl Drop for Executable {
    fn drop(&mut self) {
        if let Some(module) = self.module.get_mut().unwrap_or_else(PoisonError::into_inner).take() {
            // SAFETY: a call borrows the `Code` that owns this, so none is in progress or can follow.
            unsafe { module.free_memory() }
        }
    }
}
