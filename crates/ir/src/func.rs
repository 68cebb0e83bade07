//! A function: arenas of ops, values, blocks and regions, with use lists.
//!
//! Handles are never reused, so a side table stays valid across edits, and the ops made since some
//! moment are a range of handles. Every edit here costs time in proportion to what it touches.

use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Attribute, Attributes, Dense, Loc, OpKind, Scalar, Type};

macro_rules! handles {
    ($($name:ident $prefix:literal),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}
handles!(Op "op", Value "v", Block "block", Region "region");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueDef {
    Result(Op, usize),
    Argument(Block, usize),
}

/// Operand `index` of `op`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    pub op: Op,
    pub index: usize,
}

#[derive(Clone, Debug)]
struct OpData {
    kind: OpKind,
    loc: Loc,
    operands: SmallVec<[Value; 4]>,
    /// Where each operand's `Use` sits in its value's list, so that unlinking needs no search.
    use_slots: SmallVec<[u32; 4]>,
    results: SmallVec<[Value; 2]>,
    regions: SmallVec<[Region; 2]>,
    attributes: Attributes,
    block: Option<Block>,
    previous: Option<Op>,
    next: Option<Op>,
}

#[derive(Clone, Debug)]
struct ValueData {
    ty: Type,
    def: ValueDef,
    uses: SmallVec<[Use; 1]>,
}

#[derive(Clone, Debug)]
struct BlockData {
    region: Region,
    arguments: SmallVec<[Value; 4]>,
    first: Option<Op>,
    last: Option<Op>,
}

#[derive(Clone, Debug, Default)]
struct RegionData {
    owner: Option<Op>,
    blocks: SmallVec<[Block; 1]>,
}

#[derive(Clone, Debug)]
pub struct Func {
    pub name: Arc<str>,
    pub public: bool,
    /// Whether the program itself may call it. Only the outside is known never to pass one buffer twice.
    pub is_called: bool,
    pub loc: Loc,
    pub attributes: Attributes,
    /// The types of the entry block's arguments, which a declaration lacks.
    pub param_types: Vec<Type>,
    pub result_types: Vec<Type>,
    ops: PrimaryMap<Op, OpData>,
    values: PrimaryMap<Value, ValueData>,
    blocks: PrimaryMap<Block, BlockData>,
    regions: PrimaryMap<Region, RegionData>,
    /// The scalar constants at the top of the entry block, which builders share.
    pub(crate) constants: FxHashMap<Scalar, Op>,
}

/// Construction and queries.
impl Func {
    /// A public function with an empty entry block.
    pub fn new(name: &str, param_types: Vec<Type>, result_types: Vec<Type>) -> Self {
        let mut func = Self::declaration(name, param_types.clone(), result_types);
        func.public = true;
        func.add_block(func.body(), param_types);
        func
    }

    pub fn declaration(name: &str, param_types: Vec<Type>, result_types: Vec<Type>) -> Self {
        Self {
            name: name.into(),
            public: false,
            is_called: true,
            loc: Loc::default(),
            attributes: Vec::new(),
            param_types,
            result_types,
            ops: PrimaryMap::new(),
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            regions: [RegionData::default()].into_iter().collect(),
            constants: FxHashMap::default(),
        }
    }

    pub fn is_declaration(&self) -> bool {
        self.blocks(self.body()).is_empty()
    }

    pub fn body(&self) -> Region {
        Region::new(0)
    }

    pub fn entry(&self) -> Block {
        self.blocks(self.body())[0]
    }

    pub fn params(&self) -> &[Value] {
        self.arguments(self.entry())
    }

    pub fn kind(&self, op: Op) -> &OpKind {
        &self.ops[op].kind
    }

    pub fn op_loc(&self, op: Op) -> Loc {
        self.ops[op].loc
    }

    pub fn operands(&self, op: Op) -> &[Value] {
        &self.ops[op].operands
    }

    pub fn operand(&self, op: Op, index: usize) -> Value {
        self.operands(op)[index]
    }

    pub fn results(&self, op: Op) -> &[Value] {
        &self.ops[op].results
    }

    /// The first result.
    pub fn result(&self, op: Op) -> Value {
        self.results(op)[0]
    }

    pub fn regions(&self, op: Op) -> &[Region] {
        &self.ops[op].regions
    }

    /// The first block of the op's region number `index`.
    pub fn region_block(&self, op: Op, index: usize) -> Block {
        self.blocks(self.regions(op)[index])[0]
    }

    pub fn op_attributes(&self, op: Op) -> &Attributes {
        &self.ops[op].attributes
    }

    pub fn op_attribute(&self, op: Op, name: &str) -> Option<&Attribute> {
        self.op_attributes(op).iter().find(|(key, _)| &**key == name).map(|(_, value)| value)
    }

    pub fn blocks(&self, region: Region) -> &[Block] {
        &self.regions[region].blocks
    }

    pub fn arguments(&self, block: Block) -> &[Value] {
        &self.blocks[block].arguments
    }

    pub fn ty(&self, value: Value) -> &Type {
        &self.values[value].ty
    }

    pub fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value).clone()).collect()
    }

    pub fn def(&self, value: Value) -> ValueDef {
        self.values[value].def
    }

    pub fn defining_op(&self, value: Value) -> Option<Op> {
        if let ValueDef::Result(op, _) = self.def(value) { Some(op) } else { None }
    }

    /// The op that defines `value`, with its kind, ready for a pattern match.
    pub fn producer(&self, value: Value) -> Option<(Op, &OpKind)> {
        self.defining_op(value).map(|op| (op, self.kind(op)))
    }

    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.def(value) {
            ValueDef::Result(op, _) => self.block_of(op),
            ValueDef::Argument(block, _) => Some(block),
        }
    }

    /// The value of a scalar constant, or the element of a splat.
    pub fn constant(&self, value: Value) -> Option<Scalar> {
        if let (_, OpKind::Constant(Dense::Splat(scalar))) = self.producer(value)? {
            Some(*scalar)
        } else {
            None
        }
    }

    /// The value of `op`, if it is a constant scalar.
    pub fn scalar_constant(&self, op: Op) -> Option<Scalar> {
        let OpKind::Constant(Dense::Splat(scalar)) = self.kind(op) else { return None };
        self.ty(self.result(op)).is_scalar().then_some(*scalar)
    }

    /// The constant of this value that builders share, if there is one.
    pub fn shared_constant(&self, scalar: Scalar) -> Option<Op> {
        self.constants.get(&scalar).copied().filter(|&op| self.is_live(op))
    }

    /// The sign-extended value of a constant integer scalar.
    pub fn constant_int(&self, value: Value) -> Option<i64> {
        let scalar = self.constant(value)?;
        (self.ty(value).is_scalar() && !scalar.elem().is_float()).then(|| scalar.signed())
    }

    /// The uses of `value`, in no particular order.
    pub fn uses(&self, value: Value) -> &[Use] {
        &self.values[value].uses
    }

    pub fn is_unused(&self, op: Op) -> bool {
        self.results(op).iter().all(|&result| self.uses(result).is_empty())
    }

    /// `None` for an op that is erased or not yet inserted.
    pub fn block_of(&self, op: Op) -> Option<Block> {
        self.ops[op].block
    }

    pub fn is_live(&self, op: Op) -> bool {
        self.block_of(op).is_some()
    }

    pub fn region_of(&self, block: Block) -> Region {
        self.blocks[block].region
    }

    /// The op whose region holds `block`; `None` at the top of the function.
    pub fn block_owner(&self, block: Block) -> Option<Op> {
        self.regions[self.region_of(block)].owner
    }

    pub fn parent(&self, op: Op) -> Option<Op> {
        self.block_owner(self.block_of(op)?)
    }

    /// `op` and the ops around it, innermost first.
    pub fn ancestors(&self, op: Op) -> impl Iterator<Item = Op> {
        std::iter::successors(Some(op), |&op| self.parent(op))
    }

    /// Whether `value` is defined in a region of `op`, at any depth.
    pub fn is_defined_inside(&self, value: Value, op: Op) -> bool {
        let owner = self.defining_block(value).and_then(|block| self.block_owner(block));
        owner.is_some_and(|owner| self.ancestors(owner).any(|ancestor| ancestor == op))
    }

    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].first
    }

    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last
    }

    pub fn terminator(&self, block: Block) -> Op {
        self.last_op(block).expect("a verified block ends in a terminator")
    }

    /// The operands of the block's terminator.
    pub fn yielded(&self, block: Block) -> &[Value] {
        self.operands(self.terminator(block))
    }

    pub fn next_op(&self, op: Op) -> Option<Op> {
        self.ops[op].next
    }

    pub fn previous_op(&self, op: Op) -> Option<Op> {
        self.ops[op].previous
    }

    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> {
        std::iter::successors(self.first_op(block), |&op| self.next_op(op))
    }

    /// Every op of the function, each before the ops in its regions.
    pub fn walk(&self) -> Vec<Op> {
        let mut found = Vec::with_capacity(self.op_count());
        self.collect_ops(&[self.body()], &mut found);
        found
    }

    /// Every op inside `regions`, each before the ops in its own regions.
    pub fn walk_regions(&self, regions: &[Region]) -> Vec<Op> {
        let mut found = Vec::new();
        self.collect_ops(regions, &mut found);
        found
    }

    fn collect_ops(&self, regions: &[Region], found: &mut Vec<Op>) {
        for op in regions.iter().flat_map(|&region| self.blocks(region)).flat_map(|&block| self.ops(block)) {
            found.push(op);
            self.collect_ops(self.regions(op), found);
        }
    }

    /// How many ops were ever made; one more than the largest handle.
    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }
}

/// Edits. Patterns make them through the rewriter, which keeps its worklist in step.
impl Func {
    /// Makes an op that is in no block yet, and gives it the ownerless `regions`.
    pub fn create(
        &mut self,
        kind: OpKind,
        operands: &[Value],
        results: &[Type],
        regions: &[Region],
        loc: Loc,
    ) -> Op {
        let op = self.ops.next_key();
        let results = results.iter().enumerate();
        let results =
            results.map(|(index, ty)| self.new_value(ty.clone(), ValueDef::Result(op, index))).collect();
        for &region in regions {
            self.regions[region].owner = Some(op);
        }
        self.ops.push(OpData {
            kind,
            loc,
            operands: SmallVec::new(),
            use_slots: SmallVec::new(),
            results,
            regions: regions.into(),
            attributes: Vec::new(),
            block: None,
            previous: None,
            next: None,
        });
        self.set_operands(op, operands);
        op
    }

    fn new_value(&mut self, ty: Type, def: ValueDef) -> Value {
        self.values.push(ValueData { ty, def, uses: SmallVec::new() })
    }

    pub fn new_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    /// Takes the regions away from `op`, so that its replacement can own them.
    pub fn take_regions(&mut self, op: Op) -> Vec<Region> {
        std::mem::take(&mut self.ops[op].regions).into_vec()
    }

    /// Gives `op` the ownerless `regions`, and erases what its old ones held.
    pub fn set_regions(&mut self, op: Op, regions: &[Region]) {
        let old = std::mem::replace(&mut self.ops[op].regions, regions.into());
        self.walk_regions(&old).into_iter().rev().for_each(|dead| self.erase(dead));
        regions.iter().for_each(|&region| self.regions[region].owner = Some(op));
    }

    pub fn add_block(&mut self, region: Region, arguments: impl IntoIterator<Item = Type>) -> Block {
        let block =
            self.blocks.push(BlockData { region, arguments: SmallVec::new(), first: None, last: None });
        self.regions[region].blocks.push(block);
        for ty in arguments {
            self.add_argument(block, ty);
        }
        block
    }

    /// Replaces the block list of `region`, to reorder its blocks or drop emptied ones.
    pub fn set_blocks(&mut self, region: Region, blocks: &[Block]) {
        self.regions[region].blocks = blocks.into();
    }

    pub fn add_argument(&mut self, block: Block, ty: Type) -> Value {
        let value = self.new_value(ty, ValueDef::Argument(block, self.arguments(block).len()));
        self.blocks[block].arguments.push(value);
        value
    }

    /// Removes an argument that has no uses.
    pub fn remove_argument(&mut self, block: Block, index: usize) {
        self.blocks[block].arguments.remove(index);
        for (position, &value) in self.blocks[block].arguments.iter().enumerate().skip(index) {
            self.values[value].def = ValueDef::Argument(block, position);
        }
    }

    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.values[value].ty = ty;
    }

    pub fn kind_mut(&mut self, op: Op) -> &mut OpKind {
        &mut self.ops[op].kind
    }

    pub fn op_attributes_mut(&mut self, op: Op) -> &mut Attributes {
        &mut self.ops[op].attributes
    }

    /// Puts `op` into `block` in front of `before`, or at its end. An inserted op is moved.
    pub fn insert(&mut self, op: Op, block: Block, before: Option<Op>) {
        if before == Some(op) {
            return;
        }
        self.detach(op);
        let previous = before.map_or(self.blocks[block].last, |next| self.ops[next].previous);
        self.ops[op].block = Some(block);
        self.link(block, previous, Some(op));
        self.link(block, Some(op), before);
    }

    pub fn move_before(&mut self, op: Op, before: Op) {
        self.insert(op, self.block_of(before).expect("the anchor is in a block"), Some(before));
    }

    fn link(&mut self, block: Block, previous: Option<Op>, next: Option<Op>) {
        *previous.map_or(&mut self.blocks[block].first, |op| &mut self.ops[op].next) = next;
        *next.map_or(&mut self.blocks[block].last, |op| &mut self.ops[op].previous) = previous;
    }

    fn detach(&mut self, op: Op) {
        let data = &mut self.ops[op];
        if let Some(block) = data.block.take() {
            let (previous, next) = (data.previous.take(), data.next.take());
            self.link(block, previous, next);
        }
    }

    /// Removes `op` and all that its regions hold. Its results must have no uses left.
    pub fn erase(&mut self, op: Op) {
        for dead in self.walk_regions(self.regions(op)).into_iter().chain([op]) {
            self.set_operands(dead, &[]);
            self.detach(dead);
        }
    }

    fn link_use(&mut self, value: Value, user: Use) -> u32 {
        self.values[value].uses.push(user);
        self.values[value].uses.len() as u32 - 1
    }

    fn unlink_use(&mut self, op: Op, index: usize) {
        let slot = self.ops[op].use_slots[index];
        let uses = &mut self.values[self.ops[op].operands[index]].uses;
        uses.swap_remove(slot as usize);
        if let Some(moved) = uses.get(slot as usize) {
            self.ops[moved.op].use_slots[moved.index] = slot;
        }
    }

    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        self.unlink_use(op, index);
        self.ops[op].use_slots[index] = self.link_use(value, Use { op, index });
        self.ops[op].operands[index] = value;
    }

    pub fn set_operands(&mut self, op: Op, operands: &[Value]) {
        for index in 0..self.operands(op).len() {
            self.unlink_use(op, index);
        }
        let slots =
            operands.iter().enumerate().map(|(index, &value)| self.link_use(value, Use { op, index }));
        self.ops[op].use_slots = slots.collect();
        self.ops[op].operands = operands.into();
    }

    pub fn replace_uses(&mut self, old: Value, new: Value) {
        while old != new
            && let Some(&Use { op, index }) = self.uses(old).last()
        {
            self.set_operand(op, index, new);
        }
    }

    /// Redirects the uses of the results of `op` to `values`, and erases it.
    pub fn replace(&mut self, op: Op, values: &[Value]) {
        debug_assert_eq!(self.results(op).len(), values.len());
        for (index, &value) in values.iter().enumerate() {
            self.replace_uses(self.results(op)[index], value);
        }
        self.erase(op);
    }
}
