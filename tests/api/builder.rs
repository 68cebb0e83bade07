//! The expression builder's ops, on both engines.

use ndarray::{Array1, ArrayD, Axis, SliceInfoElem, array, s};
use rand::Rng;
use rand::rngs::SmallRng;
use tensorlift::half::{bf16, f16};
use tensorlift::{ANY, Expr, Exprs, Graph, Inputs, Program};

use crate::layouts::{Laid, cases, permutation, shape, tabulate};

/// Checks native code against `expected` and against the interpreter, and that the function prints as MLIR.
#[track_caller]
fn check<'g>(graph: &'g Graph, results: impl Exprs<'g>, inputs: impl Inputs, expected: impl Inputs) {
    let function = graph.function(results).unwrap();
    let text = function.to_string();
    let kernel = Program::parse(&text).and(function.compile());
    let checked =
        kernel.and_then(|kernel| kernel.check_against(&inputs, |_| expected).and(kernel.check(&inputs)));
    checked.unwrap_or_else(|error| panic!("{error}\n{text}"));
}

/// An input whose extents are fixed or dynamic at random.
fn declare<'g>(graph: &'g Graph, random: &mut SmallRng, extents: &[usize]) -> Expr<'g, i32> {
    graph.input(&extents.iter().map(|&extent| if random.random() { extent } else { ANY }).collect::<Vec<_>>())
}

#[test]
fn slices_follow_ndarray() {
    cases(60, |random| {
        let (graph, extents, mut info) = (Graph::new(), shape(random, 1..=3), Vec::new());
        for extent in extents.iter().map(|&extent| extent as i64) {
            let [start, end] = [(); 2].map(|()| random.random_range(-extent..=extent) as isize);
            let (start, end) =
                (if random.random() { start } else { 0 }, Some(end).filter(|_| random.random()));
            info.push(match random.random_range(0..6) {
                0 if extent > 0 => SliceInfoElem::Index(random.random_range(-extent..extent) as isize),
                choice => SliceInfoElem::Slice { start, end, step: [1, 1, -1, 2, -2, 5][choice] },
            });
            info.extend(random.random_ratio(1, 6).then_some(SliceInfoElem::NewAxis));
        }
        let source = Laid::<i32>::new(random, &extents, 1000);
        check(
            &graph,
            declare(&graph, random, &extents).slice(&info),
            source.view(),
            source.view().slice(&info[..]),
        );
    });
}

#[test]
fn reshapes_keep_row_major_order() {
    cases(30, |random| {
        let (graph, extents) = (Graph::new(), shape(random, 0..=3));
        let (source, axes) = (Laid::<i32>::new(random, &extents, 1000), permutation(random, extents.len()));
        let target: Vec<usize> =
            permutation(random, extents.len()).iter().map(|&axis| extents[axis]).collect();
        let mut asked = target.clone();
        if !target.is_empty() && !target.contains(&0) && random.random() {
            asked[random.random_range(0..target.len())] = ANY;
        }
        let reshaped = declare(&graph, random, &extents).permute(&axes).reshape(&asked);
        check(&graph, reshaped, source.view(), source.view().permuted_axes(axes).to_shape(target).unwrap());
    });
}

#[test]
fn unpack_undoes_pack() {
    cases(15, |random| {
        let (graph, extents) = (Graph::new(), shape(random, 2..=2));
        let (source, tiles) =
            (Laid::<i32>::new(random, &extents, 1000), [(); 2].map(|()| random.random_range(1..5)));
        let packed = declare(&graph, random, &extents).pack(&[(Axis(1), tiles[1]), (Axis(0), tiles[0])], -1);
        let (source, counts) = (source.view(), [0, 1].map(|axis| extents[axis].div_ceil(tiles[axis])));
        let expected = tabulate(&[counts[0], counts[1], tiles[1], tiles[0]], |at| {
            source.get([at[0] * tiles[0] + at[3], at[1] * tiles[1] + at[2]]).copied().unwrap_or(-1)
        });
        let unpacked = packed.unpack(&[(Axis(1), extents[1]), (Axis(0), extents[0])]);
        check(&graph, (packed, unpacked), &source, (expected, &source));
    });
}

#[test]
fn operators_broadcast_and_reductions_fold() {
    cases(20, |random| {
        let (graph, extents) = (Graph::new(), shape(random, 1..=3));
        let axis = Axis(random.random_range(0..extents.len()));
        let trailing = &extents[random.random_range(0..=extents.len())..];
        let thin: Vec<usize> =
            trailing.iter().map(|&extent| if random.random() { extent } else { 1 }).collect();
        let (left, right) = (Laid::<i32>::new(random, &extents, 100), Laid::<i32>::new(random, &thin, 100));
        let difference = declare(&graph, random, &extents) - 3 * graph.input::<i32>(&thin);
        let expected: ArrayD<i32> = &left.view() - &right.view() * 3;
        let largest = expected.fold_axis(axis, i32::MIN, |&largest, &element| largest.max(element));
        let results = (difference.sum_axis(axis), difference.max_axis(axis), difference.sum());
        check(
            &graph,
            results,
            (left.view(), right.view()),
            (expected.sum_axis(axis), largest, expected.sum()),
        );
    });
}

#[test]
fn integer_ops_know_their_sign() {
    macro_rules! check_type {
        ($($ty:ty)*) => {$({
            let (graph, x) = (Graph::new(), array![<$ty>::MIN, <$ty>::MAX, 5, (-7_i8) as $ty]);
            let e = graph.input::<$ty>(&[ANY]);
            let results = (e / 3, e % 3, e >> 1, e.maximum(6), e.lt(6), !e ^ 1, -e, e.min_axis(Axis(0)));
            let expected = (&x / 3, &x % 3, &x >> 1, x.mapv(|x| x.max(6)), x.mapv(|x| x < 6), !&x ^ 1, x.mapv(<$ty>::wrapping_neg), <$ty>::MIN);
            check(&graph, results, &x, expected);
        })*};
    }
    check_type!(i8 u8 u32 i64 usize);
}

#[test]
fn casts_follow_rust() {
    macro_rules! check_source {
        ($($ty:ty: $values:expr;)*) => {$({
            let (graph, x): (_, Array1<$ty>) = (Graph::new(), Array1::from_iter($values));
            let e = graph.input::<$ty>(&[ANY]);
            check_source!(graph e x: i8 u8 i32 u32 i64 u64 isize usize f32 f64);
        })*};
        ($graph:ident $e:ident $x:ident: $($to:ty)*) => {
            check(&$graph, ($($e.cast::<$to>(),)*), &$x, ($($x.mapv(|x| x as $to),)*))
        };
    }
    check_source! {
        i8: [-128, -1, 0, 127];
        u16: [0, 200, 65535];
        isize: [isize::MIN, -1, 300];
        usize: [usize::MAX, 1 << 40, 300];
        f32: [-1.5, 300.7, 1e30, f32::NAN, f32::NEG_INFINITY];
    }
    let (graph, x) = (Graph::new(), array![0.0, -1.5, 1000.5].mapv(f16::from_f32));
    let e = graph.input::<f16>(&[ANY]);
    let expected = (x.mapv(|x| bf16::from_f32(x.to_f32())), array![0.0, 1.0, 1.0], array![0_usize, 1, 1]);
    check(
        &graph,
        (e.cast::<bf16>(), e.cast::<bool>().cast::<f64>(), e.cast::<bool>().cast::<usize>()),
        &x,
        expected,
    );
}

#[test]
fn policies_bring_every_index_into_range() {
    let (graph, table) = (Graph::new(), array![10, 20, 30]);
    let (e, signed, unsigned) =
        (graph.input::<i32>(&[ANY]), graph.input::<i64>(&[ANY]), graph.input::<u64>(&[ANY]));
    let picks = [signed.wrapped(), signed.clamped(), unsigned.wrapped(), unsigned.clamped()];
    let results =
        (picks.map(|indices| e.take(Axis(0), indices)), e.scatter_add(Axis(0), signed.wrapped(), 1));
    let indices = (array![i64::MIN, -1, 4, i64::MAX], array![u64::MAX, 1]);
    let expected =
        [array![20, 30, 20, 20], array![10, 10, 30, 30], array![10, 20], array![30, 20], array![10, 23, 31]];
    check(&graph, results, (&table, &indices), expected);

    let error = graph.compile(results).unwrap().run((table.slice(s![..0]), &indices)).unwrap_err();
    assert_eq!(error.message(), "index 0 is out of range for dimension 0 of extent 0");
}

#[test]
fn attention_composes_from_products_masks_and_softmax() {
    let graph = Graph::new();
    let (queries, keys) = (graph.input::<f32>(&[2, ANY, 4]), graph.input::<f32>(&[ANY, 4]));
    let scores = queries.matmul(keys.t());
    let weights = scores.positions(Axis(2)).le(scores.positions(Axis(1))).select(scores, f32::NEG_INFINITY);

    let q =
        ndarray::Array3::from_shape_fn((2, 5, 4), |(head, row, column)| ((head + row * column) as f32).sin());
    let k = q.index_axis(Axis(0), 1);
    let heads: Vec<_> = q
        .outer_iter()
        .map(|q| {
            let mut weights = q.dot(&k.t()).exp();
            weights
                .indexed_iter_mut()
                .filter(|((row, column), _)| column > row)
                .for_each(|(_, weight)| *weight = 0.0);
            (&weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1))).dot(&k)
        })
        .collect();
    check(
        &graph,
        weights.softmax(Axis(2)).matmul(keys),
        (&q, k),
        ndarray::stack![Axis(0), heads[0], heads[1]],
    );
}

#[test]
fn shape_ops_keep_dynamic_extents() {
    let (graph, x) = (Graph::new(), array![[1, 2, 3, 4], [5, 6, 7, 8]]);
    let e = graph.input::<i32>(&[ANY, ANY]);
    let results = (
        e.split_axis(Axis(1), &[ANY, 2]).merge_axes(0..2),
        e.slice(s![.., ..1]).broadcast(&[2, ANY, 2]),
        e.slice(s![0, ..]).pad(&[(1, 0)], e.sum()),
        graph.stack(Axis(0), [e.sum(), e.slice(s![-1, -1])]),
    );
    let repeated = array![[[1, 1], [5, 5]], [[1, 1], [5, 5]]];
    check(
        &graph,
        results,
        &x,
        (x.to_shape((4, 2)).unwrap(), repeated, array![36, 1, 2, 3, 4], array![36, 8]),
    );
}
