//! The order of a region's blocks, and its dominator tree.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Block, Func, OpKind, Region};

impl Func {
    /// The blocks that the last op of `block` may branch to.
    pub fn successors(&self, block: Block) -> &[Block] {
        match self.last_op(block).map(|last| self.kind(last)) {
            Some(OpKind::Control(control)) => control.successors(),
            _ => &[],
        }
    }

    /// The reachable blocks of `region`, each after the blocks that dominate it.
    pub fn reverse_postorder(&self, region: Region) -> Vec<Block> {
        let blocks @ [entry, _, ..] = self.blocks(region) else { return self.blocks(region).to_vec() };
        let (mut order, mut seen) = (Vec::with_capacity(blocks.len()), FxHashSet::from_iter([*entry]));
        let mut path = vec![(*entry, self.successors(*entry).iter())];
        while let Some((block, successors)) = path.last_mut() {
            match successors.next_back() {
                Some(&next) if seen.insert(next) => path.push((next, self.successors(next).iter())),
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}

pub(super) enum Step {
    Enter(Block),
    /// Every block that the one last entered dominates has been visited.
    Leave,
}

/// The immediate dominator of each block of `order`, by position, after Cooper, Harvey and Kennedy.
fn dominators(func: &Func, order: &[Block]) -> Vec<usize> {
    let positions: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
    let mut predecessors = vec![Vec::new(); order.len()];
    for (from, &block) in order.iter().enumerate() {
        func.successors(block).iter().for_each(|target| predecessors[positions[target]].push(from));
    }
    // A block's first predecessor comes before it, and so is a first guess that can only move up.
    let mut parents: Vec<usize> =
        predecessors.iter().map(|from| from.first().copied().unwrap_or(0)).collect();
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in 1..order.len() {
            let common = predecessors[block].iter().rev().copied().reduce(|mut left, mut right| {
                while left != right {
                    (left, right) = (left.min(right), parents[left.max(right)]);
                }
                left
            });
            changed |= std::mem::replace(&mut parents[block], common.unwrap_or(0)) != parents[block];
        }
    }
    parents
}

/// A depth-first walk of the dominator tree.
pub(super) fn walk(func: &Func, region: Region) -> Vec<Step> {
    let order = func.reverse_postorder(region);
    let mut children = vec![Vec::new(); order.len()];
    for (block, parent) in dominators(func, &order).into_iter().enumerate().skip(1).rev() {
        children[parent].push(Some(block));
    }
    let (mut steps, mut pending) = (Vec::new(), vec![Some(0)]);
    while let Some(next) = pending.pop() {
        steps.push(next.map_or(Step::Leave, |block| Step::Enter(order[block])));
        if let Some(block) = next {
            pending.push(None);
            pending.append(&mut children[block]);
        }
    }
    steps
}
