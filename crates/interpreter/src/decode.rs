//! Flattens functions into lists of steps, and finds the last use of each tensor and vector.
//!
//! A last use takes the value out of its slot, so the op that holds the only reference may update the
//! buffer in place.

use std::collections::HashMap;

use cranelift_entity::{EntityRef, SecondaryMap};
use tensorlift_ir::ops::{ControlOp, ScalarOp, ScfOp, TensorOp};
use tensorlift_ir::{Block, Elem, Func, Global, Module, Op, OpKind, Region, Type, Value};

pub struct Program<'m> {
    pub functions: HashMap<&'m str, Function<'m>>,
    pub globals: HashMap<&'m str, &'m Global>,
    /// The most blocks that one call can have open.
    pub nesting: usize,
    pub has_calls: bool,
}

pub struct Function<'m> {
    pub func: &'m Func,
    pub body: Body<'m>,
}

/// A decoded region, whose first block is its entry.
pub struct Body<'m> {
    pub blocks: Vec<Steps<'m>>,
    /// For the targets of branches, their position in `blocks`.
    pub targets: HashMap<Block, usize>,
}

pub struct Steps<'m> {
    pub arguments: &'m [Value],
    pub steps: Vec<Step<'m>>,
}

pub struct Step<'m> {
    pub func: &'m Func,
    pub op: Op,
    pub kind: &'m OpKind,
    pub operands: Vec<Operand>,
    pub results: &'m [Value],
    pub bodies: Vec<Body<'m>>,
    /// The values whose last use is somewhere in `bodies`.
    pub releases: Vec<Value>,
    /// Set for a scalar op on scalars, which is most of what runs.
    pub on_scalars: Option<(ScalarOp, Elem)>,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub slot: usize,
    pub is_last_use: bool,
}

impl<'m> Step<'m> {
    pub fn result_type(&self) -> &'m Type {
        self.func.ty(self.results[0])
    }

    pub fn operand_type(&self, index: usize) -> &'m Type {
        self.func.ty(self.func.operand(self.op, index))
    }
}

impl<'m> Program<'m> {
    pub fn decode(module: &'m Module) -> Self {
        let globals = module.globals().map(|global| (&*global.name, global)).collect();
        let mut program = Self { functions: HashMap::new(), globals, nesting: 0, has_calls: false };
        for func in module.funcs().filter(|func| !func.is_declaration()) {
            let mut decoder = Decoder {
                func,
                program: &mut program,
                scopes: SecondaryMap::new(),
                used_later: SecondaryMap::new(),
                trail: Vec::new(),
            };
            let body = decoder.region(func.body(), None, 1);
            program.functions.insert(&func.name, Function { func, body });
        }
        program
    }
}

/// Walks a function backwards, so that the first use that it meets is the last to run.
struct Decoder<'m, 'p> {
    func: &'m Func,
    program: &'p mut Program<'m>,
    /// For each block, the outermost block that runs at least as often: a value is moved only within
    /// the scope that defines it, because an inner one may run again.
    scopes: SecondaryMap<Block, Option<Block>>,
    used_later: SecondaryMap<Value, bool>,
    /// The values in `used_later`, in the order that they were met.
    trail: Vec<Value>,
}

impl<'m> Decoder<'m, '_> {
    fn region(&mut self, region: Region, outer_scope: Option<Block>, depth: usize) -> Body<'m> {
        let blocks = self.func.blocks(region);
        self.program.nesting = self.program.nesting.max(depth);
        let mut targets = HashMap::new();
        if blocks.len() > 1 {
            self.pin_values_that_cross_blocks(region);
            targets.extend(blocks.iter().copied().zip(0..));
        }
        let decode = |&block: &Block| {
            let scope = outer_scope.unwrap_or(block);
            self.scopes[block] = Some(scope);
            let ops = std::iter::successors(self.func.last_op(block), |&op| self.func.previous_op(op));
            let ops: Vec<Op> = ops.collect();
            let mut steps: Vec<Step> = ops.into_iter().map(|op| self.step(op, scope, depth)).collect();
            steps.reverse();
            Steps { arguments: self.func.arguments(block), steps }
        };
        Body { blocks: blocks.iter().map(decode).collect(), targets }
    }

    fn pin_values_that_cross_blocks(&mut self, region: Region) {
        let func = self.func;
        for op in func.walk_regions(&[region]) {
            let mut blocks = func.ancestors(op).filter_map(|ancestor| func.block_of(ancestor));
            let user = blocks.find(|&block| func.region_of(block) == region);
            for &value in func.operands(op) {
                let definer = func.defining_block(value);
                self.used_later[value] |=
                    definer != user && definer.is_some_and(|block| func.region_of(block) == region);
            }
        }
    }

    fn step(&mut self, op: Op, scope: Block, depth: usize) -> Step<'m> {
        let (func, kind) = (self.func, self.func.kind(op));
        self.program.has_calls |= matches!(kind, OpKind::Control(ControlOp::Call(_)));
        if let OpKind::Scf(ScfOp::Forall(spec)) = kind {
            // The shared outputs stay in their slots from one iteration to the next.
            for &output in &func.arguments(func.region_block(op, 0))[spec.sizes.len()..] {
                self.used_later[output] = true;
            }
        }
        let (bodies, releases) = self.regions(op, scope, depth);
        let decode = |&value: &Value| Operand { slot: value.index(), is_last_use: self.meet(value, scope) };
        let mut operands: Vec<Operand> = func.operands(op).iter().rev().map(decode).collect();
        operands.reverse();
        if let OpKind::Tensor(TensorOp::ParallelInsertSlice(_)) = kind {
            // The op puts its destination back.
            operands[1].is_last_use = true;
        }
        let on_scalars = match kind {
            OpKind::Scalar(scalar) if func.ty(func.result(op)).is_scalar() => {
                Some((*scalar, func.ty(func.result(op)).elem()))
            }
            _ => None,
        };
        Step { func, op, kind, operands, results: func.results(op), bodies, releases, on_scalars }
    }

    fn regions(&mut self, op: Op, scope: Block, depth: usize) -> (Vec<Body<'m>>, Vec<Value>) {
        let func = self.func;
        let is_choice = matches!(func.kind(op), OpKind::Scf(ScfOp::If));
        let (start, mut bodies, mut met) = (self.trail.len(), Vec::new(), Vec::new());
        for &region in func.regions(op) {
            bodies.push(self.region(region, is_choice.then_some(scope), depth + 1));
            // Only one branch of a choice runs, so each has last uses of its own.
            for value in self.trail.drain(start..) {
                self.used_later[value] = false;
                met.push(value);
            }
        }
        met.retain(|&value| !func.is_defined_inside(value, op) && self.meet(value, scope));
        (bodies, met)
    }

    /// Notes a use in `scope`, and says whether it is the last.
    fn meet(&mut self, value: Value, scope: Block) -> bool {
        if self.func.ty(value).is_scalar() || std::mem::replace(&mut self.used_later[value], true) {
            return false;
        }
        self.trail.push(value);
        self.func.defining_block(value).is_some_and(|block| self.scopes[block] == Some(scope))
    }
}
