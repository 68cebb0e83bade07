//! Random shuffles, transposes and reductions.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tensorlift_ir::ops::{Combiner, VectorOp};
use tensorlift_ir::{Elem, Scalar, Type};

use crate::{Kernel, interesting_lanes};

/// Runs of equal steps, which is what the single-instruction forms look like, with some zeros.
fn random_mask(rng: &mut SmallRng, sources: i64) -> Vec<i64> {
    let (step, run, jump) =
        (rng.random_range(-1..5), 1 << rng.random_range(0..5), rng.random_range(0..sources));
    let (start, noise) = (rng.random_range(0..sources), *[0.0, 0.0, 0.1, 1.0].choose(rng).unwrap());
    let entry = |lane: i64| match rng.random_bool(noise) {
        true => rng.random_range(-3..sources).max(-1),
        false => (start + lane % run * step + lane / run * jump).rem_euclid(sources),
    };
    (0..sources * 2 / 3 + 1).map(entry).collect()
}

fn shuffled(mask: &[i64], first: &[Scalar], second: &[Scalar]) -> Vec<Scalar> {
    let both = [first, second].concat();
    mask.iter()
        .map(|&lane| usize::try_from(lane).map_or(Scalar::zero(both[0].elem()), |lane| both[lane]))
        .collect()
}

#[test]
fn shuffles_of_shuffles() {
    let mut rng = SmallRng::seed_from_u64(3);
    for elem in Elem::ALL.into_iter().cycle().take(600) {
        let vector = |lanes: usize| Type::vector(&[lanes as i64], elem);
        let lengths = [(); 2].map(|()| rng.random_range(1..=56 / elem.bytes()));
        let inner = random_mask(&mut rng, (lengths[0] + lengths[1]) as i64);
        let outer = random_mask(&mut rng, (lengths[0] + inner.len()) as i64);
        let params = lengths.map(vector);
        let kernel = Kernel::new(&params, &vector(outer.len()), |builder, operands| {
            let middle =
                builder.value(VectorOp::Shuffle { mask: inner.clone() }, operands, vector(inner.len()));
            builder.value(
                VectorOp::Shuffle { mask: outer.clone() },
                &[middle, operands[0]],
                vector(outer.len()),
            )
        });
        let [first, second] = params.map(|ty| interesting_lanes(&mut rng, &ty));
        let expected = shuffled(&outer, &shuffled(&inner, &first, &second), &first);
        assert_eq!(kernel.call(&[first, second]), expected, "{elem:?} {lengths:?} {inner:?} {outer:?}");
    }
}

#[test]
fn transposes() {
    let mut rng = SmallRng::seed_from_u64(4);
    for elem in [Elem::I1, Elem::I8, Elem::F16, Elem::F32, Elem::I64] {
        let lanes = 16 / elem.bytes() as i64;
        let extents = [1, 2, 3, 4, lanes, 2 * lanes];
        for (rows, columns) in extents.into_iter().flat_map(|rows| extents.map(|columns| (rows, columns))) {
            let (from, to) = (Type::vector(&[rows, columns], elem), Type::vector(&[columns, rows], elem));
            let matrix = interesting_lanes(&mut rng, &from);
            let kernel = Kernel::new(&[from], &to, |builder, operands| {
                builder.value(VectorOp::Transpose { permutation: vec![1, 0] }, operands, to.clone())
            });
            let expected = (0..rows * columns).map(|at| matrix[(at % rows * columns + at / rows) as usize]);
            assert_eq!(
                kernel.call(std::slice::from_ref(&matrix)),
                expected.collect::<Vec<_>>(),
                "{rows}x{columns}x{elem:?}"
            );
        }
    }
}

#[test]
fn reductions_take_every_lane_once_and_no_spare_one() {
    let mut rng = SmallRng::seed_from_u64(5);
    let cases = [
        (Combiner::Xor, Elem::I1),
        (Combiner::Add, Elem::I8),
        (Combiner::Add, Elem::I64),
        (Combiner::MinNumF, Elem::F32),
    ];
    for ((combiner, elem), lanes) in
        cases.into_iter().flat_map(|case| (1..=50).map(move |lanes| (case, lanes)))
    {
        let params = [Type::vector(&[lanes], elem), Type::scalar(elem)];
        let kernel = Kernel::new(&params, &params[1], |builder, operands| {
            builder.value(VectorOp::Reduction(combiner), operands, elem)
        });
        let arguments = [interesting_lanes(&mut rng, &params[0]), vec![Scalar::int(elem, 1)]];
        let combine = |left, right| combiner.scalar_op(elem).eval(&[left, right], elem).unwrap();
        assert_eq!(
            kernel.call(&arguments)[0],
            arguments.concat().into_iter().reduce(combine).unwrap(),
            "{lanes}x{elem:?}"
        );
    }
}
