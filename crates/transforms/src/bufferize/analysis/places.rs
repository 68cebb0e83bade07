//! Where tensors lie: a forest whose roots are buffers and whose branches are slices.

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;
use tensorlift_ir::{Block, Func, Slice, Value};

use crate::bufferize::tiles::Geometry;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Node(u32);
entity_impl!(Node);

/// All the elements of a node, in row-major order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    pub node: Node,
    /// A tensor whose shape they are seen in, unless that is the shape of the node's origin.
    pub frame: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ownership {
    /// Nothing may write to it: an argument, a constant, or a memref that the program can see.
    ReadOnly,
    /// It may be written, but belongs to the caller or to an enclosing block.
    Lent,
    /// A whole allocation that a loop, a branch or a call handed over.
    Received,
    /// A whole allocation made where its origin is defined.
    Allocated,
}

pub(super) struct NodeData {
    /// The first tensor to lie here.
    pub origin: Value,
    pub block: Block,
    /// How many loops enclose it.
    pub depth: usize,
    pub parent: Option<(Place, Slice)>,
    /// The fields from here on count only for a root.
    pub ownership: Ownership,
    /// The tensors anywhere in this buffer that may still be read.
    pub tenants: Vec<Value>,
    /// The position of the last op to use any tensor in this buffer, even for its shape alone.
    pub last_use: u32,
    /// Whether a view relies on this buffer being row-major.
    pub is_collapsed: bool,
}

/// How one place lies to another.
pub(super) enum Relation<'p> {
    Disjoint,
    /// The same elements at the same indices.
    Same,
    /// The second lies inside this slice of the first.
    Inside(&'p Slice),
    Unknown,
}

#[derive(Default)]
pub(super) struct Places {
    pub nodes: PrimaryMap<Node, NodeData>,
}

impl Places {
    /// The nodes from a root down to `place`.
    pub fn path(&self, place: Place) -> SmallVec<[Node; 4]> {
        let mut path: SmallVec<_> = self.ancestors(place).collect();
        path.reverse();
        path
    }

    fn ancestors(&self, place: Place) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(place.node), |&node| Some(self.nodes[node].parent.as_ref()?.0.node))
    }

    pub fn root(&self, place: Place) -> Node {
        self.ancestors(place).last().unwrap_or(place.node)
    }

    /// Whether different indices of `place` are different elements.
    pub fn is_repeat_free(&self, func: &Func, place: Place) -> bool {
        self.ancestors(place)
            .filter_map(|node| self.nodes[node].parent.as_ref())
            .all(|(_, slice)| crate::memory::is_repeat_free(func, slice))
    }

    pub fn relation(&self, geometry: Geometry, first: Place, second: Place) -> Relation<'_> {
        let (left, right) = (self.path(first), self.path(second));
        if left[0] != right[0] {
            return Relation::Disjoint;
        }
        let step = |node: Node| self.nodes[node].parent.as_ref().expect("only the first node is a root");
        for (&left, &right) in left.iter().zip(&right).filter(|(left, right)| left != right) {
            let ((left_parent, left_slice), (right_parent, right_slice)) = (step(left), step(right));
            let [left_type, right_type] = [left, right].map(|node| geometry.func.ty(self.nodes[node].origin));
            if left_parent.frame != right_parent.frame {
                return Relation::Unknown;
            } else if left_type != right_type || !geometry.same_slice(left_slice, right_slice) {
                return if geometry.are_disjoint(left_slice, right_slice) {
                    Relation::Disjoint
                } else {
                    Relation::Unknown
                };
            }
        }
        match right.get(left.len()).map(|&node| step(node)) {
            Some((parent, slice)) if parent.frame == first.frame => Relation::Inside(slice),
            None if left.len() == right.len() && first.frame == second.frame => Relation::Same,
            _ => Relation::Unknown,
        }
    }

    /// Whether inserting what lies at `source` into `slice` of `dest` would move nothing.
    pub fn is_slice_of(&self, geometry: Geometry, source: Place, dest: Place, slice: &Slice) -> bool {
        let is_dest = |place: Place| matches!(self.relation(geometry, place, dest), Relation::Same);
        let is_taken =
            |(parent, taken): &(Place, Slice)| is_dest(*parent) && geometry.same_slice(taken, slice);
        self.nodes[source.node].parent.as_ref().is_some_and(is_taken)
            || (is_dest(source) && geometry.tile(slice).is_some())
    }

    /// The outermost slice that holds `tenant` and not `written`. Copying it out would part the two.
    pub fn separator(&self, tenant: Place, written: Place) -> Option<Node> {
        let written = self.path(written);
        self.path(tenant).into_iter().find(|node| !written.contains(node))
    }
}
