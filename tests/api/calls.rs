//! The ways to call a kernel.

use ndarray::{Array0, Array1, Array2, ArrayD, Axis, Ix1, array, s};
use rand::Rng;
use tensorlift::{ANY, Graph, Kernel, PooledArray, Program, Settings};

use crate::layouts::{Laid, cases, shape, tabulate};

fn compile(text: &str) -> Kernel {
    Program::parse(text).and_then(|program| program.function(None)).unwrap().compile().unwrap()
}

#[test]
fn any_layout_goes_in_and_out_and_variants_stay_bounded() {
    let graph = Graph::new();
    let (x, y) = (graph.input::<i32>(&[ANY, ANY]), graph.input::<i32>(&[ANY, ANY]));
    let kernel = graph.compile(x.flip(Axis(0)) * 2 - y).unwrap();
    cases(200, |random| {
        let extents = shape(random, 2..=2);
        let [x, y] = [(); 2].map(|()| Laid::<i32>::new(random, &extents, 1000));
        let mut output = Laid::<i32>::writable(random, &extents, 1000);
        let mut expected = output.clone();
        expected.view_mut().assign(&(&x.view().slice(s![..;-1, ..]) * 2 - y.view()));
        kernel.call_into((x.view(), y.view()), output.view_mut()).unwrap();
        assert_eq!(output.storage, expected.storage);
    });
    assert_eq!(format!("{kernel:?}"), r#"Kernel { name: "main", variants: 19 }"#);
}

#[test]
fn an_array_updated_in_place_is_read_before_it_is_written() {
    let graph = Graph::new();
    let x = graph.input::<i32>(&[ANY]);
    let kernel = graph.compile((x.flip(Axis(0)) + x.sum(), x * 2)).unwrap();
    let mut values = Array1::from_iter(0..100);
    let original = values.slice(s![..;2]).to_owned();
    let rest = kernel.call_in_place(values.slice_mut(s![..;2])).unwrap();
    assert_eq!(values.slice(s![..;2]), &original.slice(s![..;-1]) + original.sum());
    assert_eq!(values.slice(s![1..;2]), &original + 1);
    assert_eq!(rest[0].view::<i32>().unwrap(), (original * 2).into_dyn());

    let shorter = graph.compile(x.slice(s![1..])).unwrap();
    assert!(shorter.call_in_place(&mut values).is_err());
}

#[test]
fn results_never_alias_inputs_or_each_other() {
    let graph = Graph::new();
    let x = graph.input::<u8>(&[ANY]);
    let (input, doubled) = (array![1_u8, 2], x + x);
    let results: Vec<Array1<u8>> = graph.compile([x, doubled, doubled]).unwrap().call(&input).unwrap();
    assert_eq!(results, [array![1, 2], array![2, 4], array![2, 4]]);
    assert!(results[0].as_ptr() != input.as_ptr() && results[1].as_ptr() != results[2].as_ptr());
}

#[test]
fn a_pooled_result_becomes_an_array_without_a_copy() {
    for length in [3, 5000, 1 << 19] {
        let pooled: PooledArray<f32, Ix1> =
            tensorlift::permute(&Array1::from_elem(length, 1.0), [0]).unwrap();
        let address = pooled.as_ptr();
        let mut array = pooled.into_array();
        assert_eq!((array.as_ptr(), array.sum()), (address, length as f32));
        array.push(Axis(0), ndarray::aview0(&2.0)).unwrap();
        assert_eq!(array.sum(), length as f32 + 2.0);
    }
}

#[test]
fn bool_results_hold_only_zero_and_one() {
    let graph = Graph::new();
    let x = graph.input::<i16>(&[ANY]);
    let kernel = graph.compile([x.gt(0), !x.cast::<bool>(), x.lt(3) ^ true]).unwrap();
    for result in kernel.run(Array1::from_iter(-40_i16..40)).unwrap().results() {
        assert_eq!(result.as_bytes().iter().max(), Some(&1));
    }
}

#[test]
fn scalars_and_vectors_pass_by_value() {
    let kernel = compile(
        "func.func @f(%a: i8, %v: vector<3xi16>, %i: index) -> (index, vector<3xi16>, i8) {
           %w = arith.addi %v, %v : vector<3xi16>
           return %i, %w, %a : index, vector<3xi16>, i8
         }",
    );
    let (lanes, mut matrix) = (array![1_i16, 2, 3], Array2::<i16>::zeros((3, 2)));
    let inputs = (200_u8, lanes.slice(s![..;-1]), 7_usize);
    let (mut index, mut byte) = (Array0::<i64>::zeros(()), Array0::<i8>::zeros(()));
    kernel.call_into(inputs, (&mut index, matrix.column_mut(1), &mut byte)).unwrap();
    assert_eq!((index[()], matrix, byte[()]), (7, array![[0, 6], [0, 4], [0, 2]], -56));
}

#[test]
fn a_memref_is_written_only_if_it_is_lent() {
    for layout in ["", ", strided<[?], offset: ?>", ", strided<[3], offset: 2>"] {
        let kernel = compile(&format!(
            "func.func @f(%m: memref<?xi32{layout}>, %x: i32) -> memref<?xi32{layout}> {{
               %c1 = arith.constant 1 : index
               memref.store %x, %m[%c1] : memref<?xi32{layout}>
               return %m : memref<?xi32{layout}>
             }}"
        ));
        let mut values = array![1, 2, 3, 4];
        assert_eq!(kernel.call::<Array1<i32>>((&values, 9)).unwrap(), array![1, 9, 3, 4]);
        assert_eq!(values, array![1, 2, 3, 4]);
        kernel.check((&values, 9)).unwrap();
        kernel.call_in_place((values.slice_mut(s![..;-2]), 7)).unwrap();
        kernel.call_in_place((values.slice_mut(s![1..]), 8)).unwrap();
        assert_eq!(values, array![1, 7, 8, 4]);
    }
}

#[test]
fn a_program_cannot_reach_the_gaps_of_a_view() {
    let kernel = compile(
        "func.func @f(%m: memref<2xi32, strided<[?], offset: ?>>) {
           %flat = memref.reinterpret_cast %m to offset: [0], sizes: [2], strides: [1]
               : memref<2xi32, strided<[?], offset: ?>> to memref<2xi32>
           %zero = arith.constant 0 : i32
           linalg.fill ins(%zero : i32) outs(%flat : memref<2xi32>)
           return
         }",
    );
    let mut values = array![1, 2, 3, 4];
    kernel.call_in_place(values.slice_mut(s![..;2])).unwrap();
    assert_eq!(values, array![0, 2, 0, 4]);
}

#[test]
fn threads_share_a_kernel() {
    let graph = Graph::new();
    let rows = graph.input::<i32>(&[ANY, ANY]).take(Axis(0), graph.input::<usize>(&[ANY]));
    let settings = Settings::default().threads(3).parallel_threshold(0);
    let kernel = graph.function(rows).unwrap().with_settings(settings).compile().unwrap();
    let work = || {
        cases(40, |random| {
            let (table, limit) = (Laid::<i32>::new(random, &[9, 5], 1000), random.random_range(9..=10));
            let ids = Array1::from_shape_simple_fn(20, || random.random_range(0..limit));
            let expected = ids.iter().all(|&id| id < 9).then(|| table.view().select(Axis(0), &ids.to_vec()));
            assert_eq!(kernel.call::<ArrayD<i32>>((table.view(), &ids)).ok(), expected);
        })
    };
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(work))));
}

/// `tensor.gather` and `tensor.concat` as MLIR text, against ndarray.
#[test]
fn mlir_gathers_and_concats_match_ndarray() {
    cases(25, |random| {
        let extents: Vec<usize> = shape(random, 1..=4).iter().map(|extent| extent % 6 + 1).collect();
        let mut dims: Vec<usize> = (0..extents.len()).filter(|_| random.random()).collect();
        dims.extend(dims.is_empty().then_some(0));
        let (count, limit) =
            (random.random_range(0..9), dims.iter().map(|&axis| extents[axis]).min().unwrap());
        let kept: Vec<usize> = (0..extents.len()).filter(|axis| !dims.contains(axis)).collect();
        let spelled: Vec<String> = extents
            .iter()
            .map(|extent| if random.random() { format!("{extent}x") } else { "?x".into() })
            .collect();
        let rest: String = kept.iter().map(|&axis| &*spelled[axis]).collect();
        let (from, by) =
            (format!("tensor<{}f32>", spelled.concat()), format!("tensor<?x{}xi16>", dims.len()));
        let (picked, axis) = (format!("tensor<?x{rest}f32>"), random.random_range(0..=kept.len()));
        let joined = format!("tensor<{}f32>", "?x".repeat(1 + kept.len()));
        let kernel = compile(&format!(
            "func.func @f(%x: {from}, %at: {by}, %y: {picked}) -> {joined} {{
               %g = tensor.gather %x[%at] gather_dims({dims:?}) : ({from}, {by}) -> {picked}
               %c = tensor.concat dim({axis}) %y, %g : ({picked}, {picked}) -> {joined}
               return %c : {joined}
             }}"
        ));
        let gathered: Vec<usize> =
            [count].into_iter().chain(kept.iter().map(|&axis| extents[axis])).collect();
        let (x, y) = (Laid::<f32>::new(random, &extents, 1000), Laid::<f32>::new(random, &gathered, 1000));
        let points = Laid::<u16>::new(random, &[count, dims.len()], limit);
        let (x, points, y) = (x.view(), points.view(), y.view());
        let expected = tabulate(&gathered, |at| {
            let mut place = vec![0; extents.len()];
            dims.iter().enumerate().for_each(|(column, &axis)| place[axis] = points[[at[0], column]].into());
            kept.iter().zip(&at[1..]).for_each(|(&axis, &index)| place[axis] = index);
            x[&place[..]]
        });
        kernel.check_against((&x, &points, &y), |_| ndarray::concatenate![Axis(axis), y, expected]).unwrap();
        kernel.check((&x, &points, &y)).unwrap();
    });
}

#[test]
fn a_warm_kernel_still_refuses_every_misfit() {
    let graph = Graph::new();
    let kernel = graph.compile(graph.input::<i32>(&[ANY, 2]) + graph.input::<i32>(&[2])).unwrap();
    let (x, y, mut out) = (array![[1, 2], [3, 4]], array![10, 20], Array2::<i32>::zeros((2, 2)));
    kernel.call_into((&x, &y), &mut out).unwrap();
    assert_eq!(out, array![[11, 22], [13, 24]]);
    let mut spare = out.clone();
    let refusals = [
        (kernel.call_into((&x, &array![1, 2, 3]), &mut out), "input 1"),
        (kernel.call_into((&x, &array![1_u32, 2]), &mut out), "input 1"),
        (kernel.call_into((&y, &y), &mut out), "input 0"),
        (kernel.call_into((&x, &y), &mut Array2::<i32>::zeros((2, 3))), "result 0"),
        (kernel.call_into((&x, &y), &mut Array2::<i32>::zeros((1, 2))), "1"),
        (kernel.call_into(&x, (&mut y.clone(), &mut out)), "expected 2 inputs"),
        (kernel.call_into((&x, &y, &x), ()), "expected 2 inputs"),
        (kernel.call_into((&x, &y), ()), "expected 1 output"),
        (kernel.call_into((&x, &y), (&mut out, &mut spare)), "expected 1 output"),
    ];
    for (outcome, cause) in refusals {
        let error = outcome.unwrap_err();
        assert!(error.message().contains(cause), "{error} does not say {cause}");
    }
    assert_eq!(out, spare);
}
