//! The rules of the `linalg` dialect.

use super::{LinalgOp, Packing, Structured};
use crate::TypeKind::{MemRef, Scalar, Tensor};
use crate::limits::MAX_RANK;
use crate::verify::shapes::{self, alike};
use crate::verify::{Check, Verdict, ensure, same};
use crate::{AffineExpr, Dim, Type};

impl LinalgOp {
    pub(crate) fn verify(&self, check: &Check) -> Verdict {
        match self {
            Self::Structured(form) => form.verify(check),
            Self::Index(dim) => {
                let form = check.func.ancestors(check.op).find_map(|op| check.func.structured(op));
                shapes::dimension(*dim, form.ok_or("this op belongs in a structured op")?.iterators.len())?;
                check.exactly::<0>().and(check.returns(Type::INDEX))
            }
            Self::Softmax { dimension } => {
                let [input, output] = check.exactly()?;
                alike(&[input, output], if output.is_memref() { MemRef } else { Tensor })?;
                ensure!(input.elem().is_float(), "expected floats, found {input}");
                shapes::compatible(input, output).and(shapes::dimension(*dimension, input.rank()))?;
                check.returns_all(Some(output).filter(|output| output.is_tensor()))
            }
            Self::Pack { packing, padded: true } => {
                let [source, dest, padding] = check.before_gaps(&[&packing.inner_tiles])?;
                same("the padding", padding, &source.elem().into())?;
                packing.verify(source, dest, true).and(check.returns(dest))
            }
            Self::Pack { packing, padded: false } => {
                let [source, dest] = check.before_gaps(&[&packing.inner_tiles])?;
                packing.verify(source, dest, false).and(check.returns(dest))
            }
            Self::Unpack(packing) => {
                let [source, dest] = check.before_gaps(&[&packing.inner_tiles])?;
                packing.verify(dest, source, true).and(check.returns(dest))
            }
        }
    }
}

impl Structured {
    fn verify(&self, check: &Check) -> Verdict {
        let (operands, loops) = (&check.operands, self.iterators.len());
        ensure!(loops <= MAX_RANK, "{loops} loops are above the limit of {MAX_RANK}");
        ensure!(
            self.maps.len() == operands.len(),
            "there are {} maps for {} operands",
            self.maps.len(),
            operands.len()
        );
        let outputs = operands.get(self.input_count..).ok_or("there are more inputs than operands")?;
        for (number, (map, operand)) in self.maps.iter().zip(operands).enumerate() {
            let fits = matches!(operand.kind(), Tensor | MemRef)
                || operand.kind() == Scalar && number < self.input_count;
            ensure!(fits, "operand {number} cannot be a {operand}");
            ensure!(
                map.dims == loops && map.symbols == 0,
                "{map} must take {loops} dimensions and no symbols"
            );
            ensure!(
                map.results.len() == operand.rank(),
                "{map} must have one result per dimension of {operand}"
            );
            shapes::closed(map)?;
        }
        let on_tensors = operands.iter().any(|operand| operand.is_tensor());
        ensure!(
            !on_tensors || !operands.iter().any(|operand| operand.is_memref()),
            "the operands mix tensors and memrefs"
        );
        self.verify_extents(operands)?;
        let scalars: Vec<Type> = operands.iter().map(|operand| operand.elem().into()).collect();
        check.yields(check.region(0, &scalars)?, &scalars[self.input_count..])?;
        check.returns_all(outputs.iter().copied().filter(|output| output.is_tensor()))
    }

    /// Static extents agree, and the corners of the nest read inside each operand.
    fn verify_extents(&self, operands: &[&Type]) -> Verdict {
        let accesses = || {
            let dimensions = self
                .maps
                .iter()
                .zip(operands)
                .map(|(map, operand)| map.results.iter().zip(operand.shape()).enumerate());
            dimensions.enumerate().flat_map(|(number, dimensions)| {
                dimensions.map(move |(dimension, (expr, &extent))| (number, dimension, expr, extent))
            })
        };
        let mut extents: Vec<Option<Dim>> = vec![None; self.iterators.len()];
        for (number, dimension, expr, extent) in accesses() {
            let &AffineExpr::Dim(dim) = expr else { continue };
            if let (Some(known), Some(extent)) = (extents[dim].flatten(), extent) {
                ensure!(
                    known == extent,
                    "dimension {dimension} of operand {number} has extent {extent}, but its loop d{dim} has {known}"
                );
            }
            extents[dim] = Some(extents[dim].flatten().or(extent));
        }
        let unbounded = extents.iter().position(Option::is_none);
        ensure!(unbounded.is_none(), "no operand gives the extent of loop d{}", unbounded.unwrap_or(0));
        let last: Option<Vec<i64>> = extents
            .iter()
            .map(|extent| extent.flatten().filter(|&extent| extent > 0).map(|extent| extent - 1))
            .collect();
        let Some(last) = last else { return Ok(()) };
        let corners = [vec![0; last.len()], last];
        for (number, dimension, expr, extent) in accesses().filter(|access| access.2.as_dim().is_none()) {
            for corner in &corners {
                let index =
                    expr.eval(corner, &[]).ok_or_else(|| format!("a divisor in {expr} is not positive"))?;
                let Some(extent) = extent else { continue };
                ensure!(
                    (0..extent).contains(&index),
                    "index {index} is out of range for dimension {dimension} of extent {extent} in operand {number}"
                );
            }
        }
        Ok(())
    }
}

impl Packing {
    fn verify(&self, plain: &Type, packed: &Type, allows_partial_tiles: bool) -> Verdict {
        alike(&[plain, packed], Tensor)?;
        shapes::distinct_dimensions(&self.inner_dims_pos, plain.rank())
            .and(shapes::permutation(&self.outer_dims_perm, plain.rank()))?;
        ensure!(
            self.inner_tiles.len() == self.inner_dims_pos.len(),
            "each tiled dimension needs one tile size"
        );
        let mut outer = plain.shape().to_vec();
        for (&dimension, &tile) in self.inner_dims_pos.iter().zip(&self.inner_tiles) {
            ensure!(tile.is_none_or(|tile| tile > 0), "the tile sizes must be positive");
            let known = outer[dimension].zip(tile);
            let divides = known.is_none_or(|(extent, tile)| extent % tile == 0);
            ensure!(
                divides || allows_partial_tiles,
                "the tiles do not divide dimension {dimension} of {plain}, and there is no padding value"
            );
            outer[dimension] = known.map(|(extent, tile)| (extent as u64).div_ceil(tile as u64) as i64);
        }
        let shape = [shapes::permuted(&outer, &self.outer_dims_perm), self.inner_tiles.clone()].concat();
        let fits = shapes::shapes_agree(&shape, packed.shape());
        ensure!(fits, "{plain} packs into {}, not {packed}", packed.with_shape(&shape));
        Ok(())
    }
}
