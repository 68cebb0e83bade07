//! Copying ops, within a function or from another one.

use rustc_hash::FxHashMap;

use crate::{Block, Builder, Func, Op, OpKind, Region, Value};

/// What each value becomes in a copy. A value with no entry stays itself.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl Mapping {
    pub fn insert(&mut self, from: Value, to: Value) {
        self.values.insert(from, to);
    }

    pub fn extend(&mut self, from: &[Value], to: &[Value]) {
        self.values.extend(from.iter().copied().zip(to.iter().copied()));
    }

    pub fn get(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    pub fn get_all(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.get(value)).collect()
    }
}

/// Each method copies from `source`, or from the builder's own function when that is `None`.
impl Builder<'_> {
    /// Inserts a deep copy of `op`, and maps its results to the copy's.
    pub fn copy_op(&mut self, source: Option<&Func>, op: Op, mapping: &mut Mapping) -> Op {
        let regions = source.unwrap_or(self.func).regions(op).to_vec();
        let regions: Vec<Region> =
            regions.iter().map(|&region| self.copy_region(source, region, mapping)).collect();
        let from = source.unwrap_or(self.func);
        let (mut kind, loc, attributes) =
            (from.kind(op).clone(), from.op_loc(op), from.op_attributes(op).clone());
        let (operands, results) = (mapping.get_all(from.operands(op)), from.results(op).to_vec());
        let types = from.types(&results);
        if let OpKind::Control(control) = &mut kind {
            control.successors_mut().iter_mut().for_each(|block| *block = mapping.blocks[block]);
        }
        let copy = self.func.create(kind, &operands, &types, &regions, loc);
        *self.func.op_attributes_mut(copy) = attributes;
        self.place(copy);
        mapping.extend(&results, self.func.results(copy));
        copy
    }

    /// Makes an ownerless copy of `region`, whose blocks must define each value before its uses.
    pub fn copy_region(&mut self, source: Option<&Func>, region: Region, mapping: &mut Mapping) -> Region {
        let copy = self.func.new_region();
        let blocks = source.unwrap_or(self.func).blocks(region).to_vec();
        for &block in &blocks {
            let from = source.unwrap_or(self.func);
            let (arguments, types) = (from.arguments(block).to_vec(), from.types(from.arguments(block)));
            let new_block = self.func.add_block(copy, types);
            mapping.extend(&arguments, self.func.arguments(new_block));
            mapping.blocks.insert(block, new_block);
        }
        for block in blocks {
            self.within(mapping.blocks[&block], |b| {
                for op in source.unwrap_or(b.func).ops(block).collect::<Vec<_>>() {
                    b.copy_op(source, op, mapping);
                }
            });
        }
        copy
    }

    /// Inserts a copy of the body of `block` applied to `arguments`, and returns what it yields.
    pub fn inline_block(&mut self, source: Option<&Func>, block: Block, arguments: &[Value]) -> Vec<Value> {
        let (from, mut mapping) = (source.unwrap_or(self.func), Mapping::default());
        mapping.extend(from.arguments(block), arguments);
        let (mut ops, yielded): (Vec<Op>, _) = (from.ops(block).collect(), from.yielded(block).to_vec());
        ops.pop();
        for op in ops {
            self.copy_op(source, op, &mut mapping);
        }
        mapping.get_all(&yielded)
    }
}
