//! Kinds of fault that other tensor compilers have shipped, where a test needs the Rust API. The rest are
//! in `tests/files/pitfalls`.

use ndarray::{Array, Array1, Array2, Array3, ArrayView, Axis, ShapeBuilder, arr0, arr1, array, s};
use tensorlift::{ANY, Engine, Function, Graph, Inputs, Program, Result, Stage, Tensor};
use tensorlift_runtime::Guard;

const ENGINES: [Engine; 2] = [Engine::Interpreter, Engine::Native];

fn expect(function: &Function, inputs: impl Inputs, results: impl Inputs) -> Result<()> {
    ENGINES.into_iter().try_for_each(|engine| function.run(engine, &inputs)?.compare_results(&results))
}

#[test]
fn an_unsigned_index_is_not_read_as_signed() -> Result<()> {
    let graph = Graph::new();
    let take = graph.function(graph.input::<i32>(&[ANY]).take(Axis(0), graph.input::<u8>(&[ANY])))?;
    expect(&take, (Array::from_iter(0..200), array![128_u8, 199]), array![128, 199])
}

#[test]
fn offsets_are_wider_than_their_indices() -> Result<()> {
    let data = Array3::from_shape_fn((256, 256, 100), |(i, j, k)| (i * 7 + j * 3 + k) as u8);
    let graph = Graph::new();
    let take = graph.function(graph.input::<u8>(&[256, 256, 100]).take(Axis(2), graph.input::<i8>(&[1])))?;
    expect(&take, (&data, array![99_i8]), data.slice(s![.., .., 99..]))
}

/// Pages that nothing writes are never touched, so these 4 GB cost little.
#[test]
fn sizes_pass_32_bits() -> Result<()> {
    let text = "func.func @main(%count: index, %tail: tensor<3xi8>) -> tensor<4xi8> {
      %size = affine.apply affine_map<(n) -> (n + 3)>(%count)
      %last = affine.apply affine_map<(n) -> (n - 1)>(%count)
      %one = arith.constant 1 : i8
      %empty = tensor.empty(%size) : tensor<?xi8>
      %head = tensor.insert %one into %empty[%last] : tensor<?xi8>
      %whole = tensor.insert_slice %tail into %head[%count] [3] [1] : tensor<3xi8> into tensor<?xi8>
      %end = tensor.extract_slice %whole[%last] [4] [1] : tensor<?xi8> to tensor<4xi8>
      return %end : tensor<4xi8>
    }";
    expect(&Program::parse(text)?.function(None)?, (1_i64 << 32, array![2_i8, 3, 4]), array![1_i8, 2, 3, 4])
}

#[test]
fn negative_strides_survive_fusion() -> Result<()> {
    let graph = Graph::new();
    let double = graph.function(graph.input::<i32>(&[ANY]) * 2)?;
    let (values, mut output) = (Array::from_iter(0..6), Array1::<i32>::zeros(6));
    expect(&double, values.slice(s![..;-1]), array![10, 8, 6, 4, 2, 0])?;
    double.compile()?.call_into(values.slice(s![..;-1]), output.slice_mut(s![..;-1]))?;
    assert_eq!(output, array![0, 2, 4, 6, 8, 10]);
    Ok(())
}

#[test]
fn an_empty_reversed_view_is_empty() -> Result<()> {
    let graph = Graph::new();
    let negate = graph.function(-graph.input::<f32>(&[ANY, 5]))?;
    expect(&negate, Array2::<f32>::ones((5, 5)).slice(s![0..0;-1, ..]), Array2::<f32>::zeros((0, 5)))
}

#[test]
fn the_stride_of_a_unit_axis_is_ignored() -> Result<()> {
    let values = Vec::from_iter(0..12);
    let view = ArrayView::from_shape((3, 1, 4).strides((4, 1, 1)), &values).unwrap();
    for shape in [[3, 1, 4], [ANY; 3]] {
        let graph = Graph::new();
        expect(
            &graph.function(graph.input::<i32>(&shape).sum_axis(Axis(2)))?,
            view,
            array![[6], [22], [38]],
        )?;
    }
    Ok(())
}

#[test]
fn memory_order_is_not_logical_order() -> Result<()> {
    let columns = Array::from_shape_fn((4, 8).f(), |(row, column)| (1 + row * 8 + column) as f32);
    let graph = Graph::new();
    expect(&graph.function(graph.input::<f32>(&[4, 8]).abs())?, &columns, &columns)
}

#[test]
fn a_nan_wins_at_every_length_and_place() -> Result<()> {
    let graph = Graph::new();
    let maximum = graph.function(graph.input::<f32>(&[ANY]).max_axis(Axis(0)))?;
    let kernel = maximum.clone().compile()?;
    for (length, place) in (1..=70).flat_map(|length| (0..length).map(move |place| (length, place))) {
        let values = Array1::from_shape_fn(length, |at| if at == place { f32::NAN } else { 42.0 });
        kernel.run(&values)?.compare_results(arr0(f32::NAN))?;
        maximum.run(Engine::Interpreter, &values)?.compare_results(arr0(f32::NAN))?;
    }
    Ok(())
}

#[test]
fn tanh_stays_in_its_range() -> Result<()> {
    let graph = Graph::new();
    let tanh = graph.function(graph.input::<f32>(&[ANY]).tanh())?;
    for engine in ENGINES {
        let steep = tanh.run(engine, Array::from_shape_fn(3001, |step| 7.0 + step as f32 / 1000.0))?;
        assert!(steep.results()[0].view::<f32>()?.iter().all(|value| (0.999_99..=1.0).contains(value)));
        let far = tanh.run(engine, array![50.0_f32, -50.0, f32::MAX])?;
        assert_eq!(far.results()[0].view::<f32>()?, arr1(&[1.0, -1.0, 1.0]).into_dyn());
    }
    Ok(())
}

#[test]
fn no_load_passes_the_end_of_a_buffer() -> Result<()> {
    let text = "func.func @main(%x: tensor<?xf64>, %c: i1, %y: f64) -> (f64, f64, f64) {
      %zero = arith.constant 0 : index
      %e = tensor.extract %x[%zero] : tensor<?xf64>
      %picked = arith.select %c, %e, %y : f64
      %signed = math.copysign %y, %e : f64
      %negated = arith.negf %e : f64
      return %picked, %signed, %negated : f64, f64, f64
    }";
    Guard::set(Some(Guard::After));
    let last_before_guard = Tensor::from_array(&array![-2.0]);
    Guard::set(None);
    expect(&Program::parse(text)?.function(None)?, (last_before_guard?, true, 3.0), (-2.0, -3.0, 2.0))
}

#[test]
fn code_grows_linearly_with_the_operands_of_a_concat() -> Result<()> {
    let lowered_lines = |count: usize| -> Result<usize> {
        let graph = Graph::new();
        let concat = graph.function(graph.concat(Axis(0), (0..count).map(|_| graph.input::<i32>(&[ANY]))))?;
        let parts = Vec::from_iter((0..count as i32).map(|part| array![part]));
        expect(&concat, parts, Array::from_iter(0..count as i32))?;
        Ok(concat.lower(Stage::Loops)?.to_string().lines().count())
    };
    let (few, many) = (lowered_lines(30)?, lowered_lines(300)?);
    assert!(many <= 11 * few, "{few} lines became {many}");
    Ok(())
}

/// A broadcast view of 2^39 elements can be neither copied nor walked, so it must be read where it lies.
#[test]
fn a_strided_input_is_read_in_place() -> Result<()> {
    let graph = Graph::new();
    let take = graph.function(graph.input::<i32>(&[ANY, ANY]).take(Axis(0), graph.input::<i64>(&[ANY])))?;
    let columns = Array::from_shape_fn((40, 50).f(), |(row, column)| (row * 50 + column) as i32);
    for view in [columns.view(), columns.slice(s![3..30, 5..44]), columns.t().slice_move(s![.., 1..38])] {
        expect(&take, (view, array![7_i64, 0, 26]), view.select(Axis(0), &[7, 0, 26]))?;
    }
    let row = array![5, 6];
    let rows: Array2<i32> =
        take.compile()?.call((row.broadcast((1 << 38, 2)).unwrap(), array![1_i64 << 37]))?;
    assert_eq!(rows, array![[5, 6]]);
    Ok(())
}
