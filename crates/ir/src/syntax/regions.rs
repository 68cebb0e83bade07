//! Regions and blocks, and the scopes of their names.

use rustc_hash::{FxHashMap, FxHashSet};

use super::reader::too_deep;
use super::{Draft, Parser, Reader, commas};
use crate::limits::MAX_NESTING;
use crate::verify::{Verdict, ensure};
use crate::{Block, Builder, Op, OpKind, Region, Result, Type, Value};

/// A block argument that an op's own syntax names ahead of the region.
pub(crate) struct Argument<'t> {
    position: usize,
    name: &'t str,
    pub ty: Type,
}

struct Label {
    block: Block,
    /// Where it was first named, until it is defined.
    pending: Option<usize>,
}

/// A region that is being read.
pub(super) struct Scope<'t> {
    region: Region,
    labels: FxHashMap<&'t str, Label>,
    /// The target, argument count and position of each branch.
    branches: Vec<(Block, usize, usize)>,
    past_entry: bool,
}

impl Scope<'_> {
    pub fn is_past_entry(&self) -> bool {
        self.past_entry
    }
}

impl<'t> Reader<'t> {
    /// `%name`, whose type is known from elsewhere.
    pub fn argument(&mut self, ty: Type) -> Result<Argument<'t>> {
        Ok(Argument { position: self.position, name: self.signed_name(b'%')?, ty })
    }

    /// `%name: type`, with attributes and a location that are dropped.
    pub fn typed_argument(&mut self) -> Result<Argument<'t>> {
        let argument = self.argument(Type::INDEX)?;
        self.expect(":")?;
        Ok(Argument { ty: self.annotated_type()?, ..argument })
    }

    pub(super) fn annotated_type(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        if self.at("{") {
            self.skip_bracketed()?;
        }
        self.skip_location().map(|()| ty)
    }
}

impl<'t> Parser<'t, '_> {
    /// Reads a region of the present op. It has an entry block even if the text has none.
    pub fn region(&mut self, arguments: &[Argument<'t>]) -> Result<Region> {
        let region = self.func.new_region();
        self.fill_region(region, arguments).map(|()| region)
    }

    /// Reads a region that names its own arguments. That of a `vector.mask` hands the mask to its op.
    pub(super) fn next_region(&mut self, draft: &mut Draft) -> Result<()> {
        self.mask = draft.operands.first().copied().filter(|_| self.loc.op == "vector.mask");
        draft.regions.push(self.region(&[])?);
        self.mask = None;
        Ok(())
    }

    pub(super) fn fill_region(&mut self, region: Region, arguments: &[Argument<'t>]) -> Result<()> {
        if self.scopes.len() == MAX_NESTING {
            return Err(self.error(too_deep("regions")));
        }
        self.expect("{")?;
        let (outer_names, parent) = (self.defined.len(), self.loc.op);
        let mut scope =
            Scope { region, labels: FxHashMap::default(), branches: Vec::new(), past_entry: false };
        let mut block = self.func.add_block(region, []);
        self.last_results.clear();
        self.add_arguments(block, arguments)?;
        if self.peek() == b'^' && arguments.is_empty() {
            scope.labels.insert(self.signed_name(b'^')?, Label { block, pending: None });
            self.block_arguments(block)?;
        }
        self.scopes.push(scope);
        while !self.eat("}") {
            match self.peek() {
                b'^' if region == self.func.body() => block = self.block_label()?,
                b'^' => return Err(self.error("only a function's own body may have several blocks")),
                _ => self.operation(block, parent)?,
            }
        }
        for name in self.defined.drain(outer_names..) {
            self.values.remove(name);
        }
        self.close_scope()?;
        if has_implicit_yield(parent)
            && self.func.last_op(block).is_none_or(|last| !self.func.is_terminator(last))
        {
            let mut b = Builder::at_end(&mut self.func, block);
            b.loc = self.loc;
            b.op(OpKind::Yield, if parent == "vector.mask" { &self.last_results } else { &[] }, &[]);
        }
        Ok(())
    }

    fn add_arguments(&mut self, block: Block, arguments: &[Argument<'t>]) -> Result<()> {
        arguments.iter().try_for_each(|argument| {
            let value = self.func.add_argument(block, argument.ty.clone());
            self.define(argument.name, argument.position, &[value])
        })
    }

    fn block_arguments(&mut self, block: Block) -> Result<()> {
        if self.at("(") {
            let arguments = self.list("(", ")", Reader::typed_argument)?;
            self.add_arguments(block, &arguments)?;
        }
        self.expect(":")
    }

    fn scope(&mut self) -> &mut Scope<'t> {
        self.scopes.last_mut().expect("ops are read inside a region")
    }

    fn label(&mut self) -> Result<&mut Label> {
        let (position, name) = (self.position, self.signed_name(b'^')?);
        let scope = self.scopes.last_mut().expect("ops are read inside a region");
        let new = || Label { block: self.func.add_block(scope.region, []), pending: Some(position) };
        Ok(scope.labels.entry(name).or_insert_with(new))
    }

    fn block_label(&mut self) -> Result<Block> {
        let (position, label) = (self.position, self.label()?);
        let block = label.block;
        if label.pending.take().is_none() {
            return Err(self.error_at(position, "this block is defined twice"));
        }
        self.scope().past_entry = true;
        self.block_arguments(block).map(|()| block)
    }

    pub(super) fn block_reference(&mut self) -> Result<Block> {
        Ok(self.label()?.block)
    }

    /// Reads `^block(%a : type)`, and appends the arguments to `operands`.
    pub fn successor(&mut self, operands: &mut Vec<Value>) -> Result<Block> {
        let (position, block, first) = (self.position, self.block_reference()?, operands.len());
        if self.eat("(") {
            self.operands(operands)?;
            self.expect(":")?;
            self.types_of(&operands[first..])?;
            self.expect(")")?;
        }
        self.scope().branches.push((block, operands.len() - first, position));
        Ok(block)
    }

    /// Checks the branches, drops unreachable blocks, and puts every block after its dominators.
    fn close_scope(&mut self) -> Result<()> {
        let scope = self.scopes.pop().expect("the region pushed its scope");
        if let Some((position, name)) =
            scope.labels.iter().filter_map(|(name, label)| Some((label.pending?, name))).min()
        {
            return Err(self.error_at(position, format!("`{name}` is not defined")));
        }
        for (block, given, position) in scope.branches {
            let taken = self.func.arguments(block).len();
            if given != taken {
                return Err(
                    self.error_at(position, format!("this block takes {taken} arguments, not {given}"))
                );
            }
        }
        if self.func.blocks(scope.region).len() > 1 {
            let order = self.func.reverse_postorder(scope.region);
            let reached: FxHashSet<Block> = order.iter().copied().collect();
            let unreached = self.func.blocks(scope.region).iter().filter(|block| !reached.contains(block));
            let dead: Vec<Op> = unreached.flat_map(|&block| self.func.ops(block)).collect();
            dead.into_iter().for_each(|op| self.func.erase(op));
            self.func.set_blocks(scope.region, &order);
        }
        Ok(())
    }
}

fn has_implicit_yield(parent: &str) -> bool {
    matches!(
        parent,
        "scf.for" | "scf.if" | "scf.parallel" | "scf.index_switch" | "memref.alloca_scope" | "vector.mask"
    ) || parent.starts_with("affine.")
}

impl Builder<'_> {
    /// Moves the ops of a freshly read region here, applied to `arguments`, and returns its yield.
    /// The caller erases that.
    pub(crate) fn splice_until_yield(&mut self, region: Region, arguments: &[Value]) -> Verdict<Op> {
        let block = self.blocks(region)[0];
        let parameters = self.arguments(block).to_vec();
        let (expected, found) = (self.types(arguments), self.types(&parameters));
        ensure!(expected == found, "the region must take ({}), not ({})", commas(&expected), commas(&found));
        let last = self.last_op(block).filter(|&last| *self.kind(last) == OpKind::Yield);
        let last = last.ok_or("the region must end in a yield")?;
        parameters.iter().zip(arguments).for_each(|(&old, &new)| self.func.replace_uses(old, new));
        while let Some(op) = self.first_op(block).filter(|&op| op != last) {
            ensure!(!self.is_terminator(op), "ops follow the terminator of the region");
            self.place(op);
        }
        Ok(last)
    }

    /// Moves the ops of a freshly read region here, applied to `arguments`, and returns what it yields.
    pub(crate) fn splice(&mut self, region: Region, arguments: &[Value]) -> Verdict<Vec<Value>> {
        let last = self.splice_until_yield(region, arguments)?;
        let yielded = self.operands(last).to_vec();
        self.func.erase(last);
        Ok(yielded)
    }

    /// Like `region`, for a body that may be refused.
    pub(crate) fn try_region(
        &mut self,
        arguments: Vec<Type>,
        body: impl FnOnce(&mut Self, &[Value]) -> Verdict<Vec<Value>>,
    ) -> Verdict<Region> {
        let mut verdict = Ok(());
        let region = self.region(arguments, |b, arguments| {
            body(b, arguments).map_err(|message| verdict = Err(message)).unwrap_or_default()
        });
        verdict.map(|()| region)
    }
}
