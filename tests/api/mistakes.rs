//! Mistakes are errors that point at the user's line.

use ndarray::{Array1, Array2, Axis, array, s};
use tensorlift::{ANY, Graph, Result};

#[track_caller]
fn fails<T>(result: Result<T>, message: &str) {
    let Err(error) = result else { panic!("succeeded") };
    assert!(error.message().contains(message), "{error}");
}

/// Each expression must be refused, on its own line, with the message.
macro_rules! refused {
    ($graph:ident $x:ident $ids:ident: $($expression:expr => $message:literal,)*) => {$({
        let $graph = Graph::new();
        let ($x, $ids) = ($graph.input::<f32>(&[ANY, 6]), $graph.input::<u32>(&[4]));
        let _ = ($x, $ids);
        let error = $graph.function($expression.t() + 1.0).unwrap_err();
        assert!(error.to_string().starts_with(file!()) && error.message().contains($message), "{error}");
    })*};
}

#[test]
fn shape_mistakes_are_kept_until_the_end() {
    let other = Graph::new();
    refused! { graph x ids:
        (x + ids.cast()) => "shapes [?, 6] and [4] do not broadcast together",
        x.take(Axis(2), ids) => "shape [?, 6] has no axis 2",
        x.take_along_axis(Axis(0), ids) => "must agree on every axis but 0",
        x.gather(ids) => "needs a fixed extent from 1 to 2",
        x.scatter(Axis(0), ids, x.t()) => "shape [6, ?] does not broadcast to [4, 6]",
        x.slice(s![..]) => "the slice is for 1 axes",
        x.slice(s![.., 6]) => "6 is out of range for axis 1 of extent 6",
        x.slice(s![isize::MIN.., ..]) => "out of range for axis 0",
        x.split_axis(Axis(1), &[4, ANY]) => "6 elements cannot take the shape [4, ?]",
        x.reshape(&[ANY, ANY]) => "more than one ANY",
        x.reshape(&[1 << 40, 1 << 40, ANY]) => "cannot take the shape",
        x.merge_axes(1..3) => "has no axes 1..3",
        x.insert_axis(Axis(usize::MAX)) => "no place for a new axis",
        x.permute(&[0, 0]) => "not an order of the axes",
        x.broadcast(&[ANY, ANY, 6]) => "a new axis needs a fixed extent",
        x.pad(&[(1, 1)], 0.0) => "a pair of widths for each axis",
        x.pad(&[(1, 1), (0, usize::MAX)], 0.0) => "above the limit",
        x.pack(&[(Axis(1), 0)], 0.0) => "fixed and positive",
        x.unpack(&[(Axis(1), 3)]) => "distinct axes below 1",
        x.matmul(x.t().slice(s![1.., ..])) => "shapes [?, 6] and [5, ?] cannot be multiplied",
        graph.concat(Axis(0), [x, x.slice(s![.., 1..])]) => "part 1 has shape [?, 5]",
        graph.concat::<f32>(Axis(0), []) => "nothing to join",
        (x + other.input::<f32>(&[6])) => "another graph",
    }
}

#[test]
fn errors_name_the_line_of_the_op() {
    let graph = Graph::new();
    let (x, ids) = (graph.input::<i32>(&[ANY]), graph.input::<usize>(&[ANY]));
    let (picked, take_line) = (x.take(Axis(0), ids), line!());
    let (quotient, division_line) = (100 / picked, line!());
    let kernel = graph.compile(quotient).unwrap();
    let bad_index = kernel.run((&array![1, 0], &array![2_usize])).unwrap_err();
    let expected =
        format!("{}:{take_line}: take: index 2 is out of range for dimension 0 of extent 2", file!());
    assert_eq!(bad_index.to_string(), expected);
    assert_eq!(
        kernel.run((&array![1, 0], &array![1_usize])).unwrap_err().line(),
        Some(division_line as usize)
    );
    kernel.check_against((&array![4, 0], &array![0_usize]), |_| array![25]).unwrap();

    let (_, mistake_line) = (x.flip(Axis(1)), line!());
    assert_eq!(graph.function(x).unwrap_err().line(), Some(mistake_line as usize));
}

#[test]
fn dynamic_extents_are_checked_in_each_call() {
    let graph = Graph::new();
    let (x, y) = (graph.input::<i32>(&[ANY]), graph.input::<i32>(&[ANY]));
    let (three, four) = (array![1, 2, 3], array![1, 2, 3, 4]);
    let results = [
        x + y,
        x.reshape(&[ANY, 2]),
        x.reshape(&[4]),
        x.slice(s![-4..]),
        x.slice(s![3]),
        graph.stack(Axis(0), [x, y]),
    ];
    for (number, result) in results.into_iter().enumerate() {
        let kernel = graph.compile(result).unwrap();
        kernel.check((&four, &four)).unwrap();
        assert!(kernel.run((&three, &four)).is_err(), "result {number}");
    }
}

#[test]
fn an_unused_expression_cannot_fail_a_call() {
    let graph = Graph::new();
    let x = graph.input::<i32>(&[ANY]);
    let _unused = (x.reshape(&[2, 2]), x.slice(s![7]));
    graph.compile(-x).unwrap().check_against(&array![1], |_| array![-1]).unwrap();
}

#[test]
fn calls_check_their_arrays() {
    let graph = Graph::new();
    let kernel = graph.compile(graph.input::<u8>(&[ANY, 2]) + 1).unwrap();
    let (x, mut wrong_size) = (array![[1_u8, 2]], Array2::<u8>::zeros((2, 2)));
    fails(kernel.run(()), "expected 1 input, but got 0");
    fails(kernel.run((&x, &x)), "expected 1 input, but got 2");
    fails(kernel.run(&array![[1_i8, 2]]), "input 0 is u8[?, 2] (tensor<?x2xi8>), but got i8[1, 2]");
    fails(kernel.run(x.t()), "but got u8[2, 1]");
    fails(kernel.call::<Array1<u8>>(&x), "rank 1 was asked for");
    fails(kernel.call::<Array2<f32>>(&x), "an array of f32");
    fails(kernel.call::<(Array2<u8>, Array2<u8>)>(&x), "more results");
    fails(kernel.call::<()>(&x), "expected 0 results, but got 1");
    fails(kernel.call_into(&x, ()), "expected 1 output, but got 0");
    assert!(kernel.call_into(&x, &mut wrong_size).is_err());
    assert_eq!(wrong_size.sum(), 0);
}

#[test]
fn one_liners_point_at_their_caller() {
    let (mut x, ids) = (array![[1, 2], [3, 4]], array![0, 1]);
    for error in [
        tensorlift::take(&x, Axis(2), &ids).unwrap_err(),
        tensorlift::gather(&x, &array![0, 0, 0]).unwrap_err(),
        tensorlift::take_along_axis(&x, Axis(1), &array![[0]]).unwrap_err(),
        tensorlift::concat(Axis(0), &[x.view(), x.slice(s![.., ..1])]).unwrap_err(),
        tensorlift::stack(Axis(3), &[x.view()]).unwrap_err(),
        tensorlift::pad(&x, &[(1, 1)], 0).unwrap_err(),
        tensorlift::permute(&x, [1, 1]).unwrap_err(),
        tensorlift::scatter(&mut x, Axis(0), &ids, &array![[1, 2]]).unwrap_err(),
        tensorlift::scatter_add(&mut x, Axis(0), &array![2], &array![[1, 2]]).unwrap_err(),
    ] {
        assert!(error.to_string().starts_with(file!()), "{error}");
    }
    assert_eq!(x, array![[1, 2], [3, 4]]);
}

#[test]
fn a_huge_axis_never_finds_a_cached_kernel() {
    let (x, ids) = (ndarray::array![[1, 2], [3, 4]].into_dyn(), ndarray::array![1]);
    tensorlift::take(&x, Axis(1), &ids).unwrap();
    tensorlift::permute(&x, vec![1, 0]).unwrap();
    for axis in [63, 65, 257, usize::MAX] {
        assert!(tensorlift::take(&x, Axis(axis), &ids).is_err());
        assert!(tensorlift::permute(&x, vec![axis, 0]).is_err());
    }
    assert!(tensorlift::permute(&x, [vec![0; 64], vec![1, 0]].concat()).is_err());
}
