//! The cost of a call, of strided inputs, and of interpreting.

use std::hint::black_box;

use ndarray::{Array1, Array2, ArrayView2, Axis, ShapeBuilder, array, concatenate, s};
use tensorlift::half::f16;
use tensorlift::{Engine, Graph, PooledArray, Program};

use crate::summarize;
use crate::timing::{alone, entrant, race};
use crate::workloads::{flat, indices, numbers};

pub const SECTIONS: [(&str, fn()); 3] = [("tiny", tiny), ("strided", strided), ("decomposed", decomposed)];

fn tiny() {
    let graph = Graph::new();
    let kernel =
        graph.compile(graph.input::<f16>(&[7, 128]).take(Axis(0), graph.input::<usize>(&[7]))).unwrap();
    let (table, ids) = (numbers((7, 128)).sin().mapv(f16::from_f32), array![3, 0, 6, 1, 5, 2, 4_usize]);
    let mut rows = table.clone();
    kernel.call_into((&table, &ids), &mut rows).unwrap();
    assert_eq!(rows, table.select(Axis(0), flat(&ids)));
    let rows = std::cell::RefCell::new(rows);
    let [into, by_hand] = race([
        &mut entrant(|| kernel.call_into((&table, &ids), &mut *rows.borrow_mut())),
        &mut entrant(|| {
            let (table, mut rows) = (flat(&table).as_chunks::<128>().0, rows.borrow_mut());
            let rows = black_box(rows.as_slice_mut().unwrap()).as_chunks_mut().0;
            rows.iter_mut().zip(flat(&ids)).for_each(|(row, &id)| *row = table[id]);
        }),
    ]);
    let overhead = into.as_nanos() as i64 - by_hand.as_nanos() as i64;
    println!(
        "\ntiny: 7 rows of a 7x128 f16 table: call_into {into:?}, loop {by_hand:?}, difference {overhead} ns"
    );
}

fn strided() {
    type Rows = ndarray::Ix2;
    type Native = fn(ArrayView2<'_, f32>, &Array1<usize>) -> PooledArray<f32, Rows>;
    type Reference = fn(ArrayView2<'_, f32>, &Array1<usize>) -> Array2<f32>;
    // ndarray lays a concat out along its axis, so the last line has it give rows too, as tensorlift does.
    let operations: [(&str, Native, Reference); 3] = [
        ("take", |x, ids| tensorlift::take(&x, Axis(0), ids).unwrap(), |x, ids| x.select(Axis(0), flat(ids))),
        ("concat", |x, _| tensorlift::concat(Axis(1), &[x, x]).unwrap(), |x, _| concatenate![Axis(1), x, x]),
        (
            "concat to rows",
            |x, _| tensorlift::concat(Axis(1), &[x, x]).unwrap(),
            |x, _| {
                let mut rows = Array2::zeros((x.nrows(), 2 * x.ncols()));
                rows.axis_chunks_iter_mut(Axis(1), x.ncols()).for_each(|mut half| half.assign(&x));
                rows
            },
        ),
    ];
    println!("\n{:40}     native  of contiguous    ndarray  speed-up", "strided");
    for (size, count) in [("64 KB", 1 << 8), ("16 MB", 1 << 16)] {
        let (plain, wide, column_major) =
            (numbers((count, 64)), numbers((count + 2, 80)), numbers((count, 64).f()));
        let ids = indices(count, count);
        let layouts = [
            ("cropped", wide.slice(s![1..-1, 5..69])),
            ("rows reversed", plain.slice(s![..;-1, ..])),
            ("columns reversed", plain.slice(s![.., ..;-1])),
            ("column-major", column_major.view()),
        ];
        for (operation, native, reference) in operations {
            for (layout, view) in layouts {
                assert!(native(view, &ids) == reference(view, &ids));
                native(plain.view(), &ids);
                let [own, contiguous] =
                    race([&mut entrant(|| native(view, &ids)), &mut entrant(|| native(plain.view(), &ids))]);
                let ndarray = alone(entrant(|| reference(view, &ids)));
                let [cost, speed_up] = [own.div_duration_f64(contiguous), ndarray.div_duration_f64(own)];
                let name = format!("{operation} {size}, {layout}");
                println!("{name:40} {own:>10.1?} {cost:13.2}x {ndarray:>10.1?} {speed_up:8.2}x");
            }
        }
    }
}

fn gather(table: &str, coordinates: &str, dims: &str, result: &str) -> String {
    let [table, coordinates, result] = [table, coordinates, result].map(|shape| format!("tensor<{shape}>"));
    format!(
        "func.func @main(%x: {table}, %at: {coordinates}) -> {result} {{
           %y = tensor.gather %x[%at] gather_dims([{dims}]) : ({table}, {coordinates}) -> {result}
           return %y : {result}
         }}"
    )
}

/// Both engines run `tensor.gather` and `tensor.concat` as the ops that they decompose into.
fn decomposed() {
    let programs = [
        ("gather_rows", gather("400000x64xf32", "65536x1xi64", "0", "65536x64xf32")),
        ("gather_wide_f16", gather("30000x768xf16", "8192x1xi64", "0", "8192x768xf16")),
        ("gather_elements", gather("65536xf32", "2000000x1xi32", "0", "2000000xf32")),
        ("gather_points", gather("512x512x8xf32", "300000x2xi64", "0, 1", "300000x8xf32")),
        ("gather_concat", include_str!("../../examples/gather_concat.mlir").into()),
    ];
    println!("\n{:24} interpreter     native  speed-up", "decomposed");
    let speed_ups = programs.map(|(name, text)| {
        let (program, _) =
            Program::parse(&text).unwrap().run_passes(&["decompose-gather", "decompose-concat"]).unwrap();
        let function = program.function(None).unwrap();
        let (inputs, kernel) = (function.make_up_inputs(0).unwrap(), function.clone().compile().unwrap());
        kernel.check(&inputs).unwrap();
        let native = alone(entrant(|| kernel.run(&inputs)));
        let interpreter = alone(entrant(|| function.run(Engine::Interpreter, &inputs)));
        let speed_up = interpreter.div_duration_f64(native);
        println!("{name:24} {interpreter:>11.1?} {native:>10.1?} {speed_up:8.1}x");
        (name, speed_up)
    });
    summarize("Over the interpreter", speed_ups.into_iter());
}
