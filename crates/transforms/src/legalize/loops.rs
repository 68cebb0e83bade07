//! Structured ops as plain scalar loops, in row-major order.

use tensorlift_ir::ops::LinalgOp;
use tensorlift_ir::{AffineMap, Builder, Func, Mixed, Op, OpKind, Value};

use crate::prepare::{counting, loop_nest, move_body};

/// Builds `body` once, inside one loop for each of `extents`.
pub(super) fn nest(b: &mut Builder, extents: &[Mixed], mut body: impl FnMut(&mut Builder, &[Mixed])) {
    loop_nest(b, &counting(extents), &[], &[], &mut |b, positions, _| {
        body(b, &positions.iter().map(|&position| position.into()).collect::<Vec<_>>());
        Vec::new()
    });
}

pub(super) fn lower(func: &mut Func, op: Op) {
    let mut b = Builder::before(func, op);
    let form = b.structured(op).expect("a structured op").clone();
    let (operands, body, extents) = (b.operands(op).to_vec(), b.region_block(op, 0), b.loop_extents(op));
    nest(&mut b, &extents, |b, positions| {
        for inner in b.walk_regions(b.regions(op)) {
            if let OpKind::Linalg(LinalgOp::Index(dim)) = *b.kind(inner) {
                let position = b.index(positions[dim]);
                b.func.replace(inner, &[position]);
            }
        }
        let mut elements = operands.clone();
        for (index, element) in elements.iter_mut().enumerate() {
            if b.ty(*element).is_memref() && !b.uses(b.arguments(body)[index]).is_empty() {
                let indices = indices(b, &form.maps[index], positions);
                *element = b.load(*element, &indices);
            }
        }
        move_body(b, body, &elements);
        for (output, element) in (form.input_count..).zip(b.yielded(body).to_vec()) {
            let indices = indices(b, &form.maps[output], positions);
            b.store(element, operands[output], &indices);
        }
    });
    func.erase(op);
}

fn indices(b: &mut Builder, map: &AffineMap, positions: &[Mixed]) -> Vec<Value> {
    let indices: Vec<Mixed> = map.results.iter().map(|index| b.affine(index, positions, &[])).collect();
    b.indices(&indices)
}
