//! Each workload, written with tensorlift, with idiomatic ndarray, and as a plain loop over slices.
//!
//! Kernels and loops know the row widths at compile time. The one-liners and ndarray do not.

use std::time::Duration;

use ndarray::{
    Array, Array1, Array2, Array3, Array4, Axis, Dimension, Ix2, Ix3, Ix4, ShapeBuilder, Zip, concatenate, s,
};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use tensorlift::{ANY, Expr, Graph, Inputs, Kernel, PooledArray, Result};

use crate::timing::{alone, entrant, race};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Gather,
    Chain,
    Concat,
    Layout,
}

#[derive(Clone, Copy)]
pub struct Times {
    pub interpreter: Duration,
    pub ndarray: Duration,
    pub native: Duration,
    pub by_hand: Duration,
    pub into: Duration,
}

impl Times {
    pub fn over_ndarray(&self) -> f64 {
        self.ndarray.div_duration_f64(self.native)
    }

    pub fn over_loop(&self) -> f64 {
        self.by_hand.div_duration_f64(self.into)
    }
}

/// It makes a result of about so many bytes.
type Workload = fn(usize) -> Times;

pub const WORKLOADS: [(&str, Group, Workload); 14] = [
    ("gather_rows", Group::Gather, gather_rows::<64>),
    ("gather_vertices", Group::Gather, gather_rows::<3>),
    ("gather_elements", Group::Gather, gather_elements),
    ("gather_columns", Group::Gather, gather_columns),
    ("gather_points", Group::Gather, gather_points),
    ("gather_concat", Group::Chain, gather_concat),
    ("edge_features", Group::Chain, edge_features),
    ("rotary", Group::Chain, rotary),
    ("image_batch", Group::Chain, image_batch),
    ("concat_rows", Group::Concat, concat_rows),
    ("concat_narrow", Group::Concat, concat_columns::<3, 1, 4>),
    ("concat_features", Group::Concat, concat_columns::<32, 13, 64>),
    ("transpose", Group::Layout, transpose),
    ("pad", Group::Layout, pad),
];

pub fn numbers<D: Dimension>(shape: impl ShapeBuilder<Dim = D>) -> Array<f32, D> {
    let mut next = 0_u32;
    Array::from_shape_simple_fn(shape, || {
        next = next.wrapping_add(7919);
        next as f32
    })
}

pub fn indices<D: Dimension>(shape: impl ShapeBuilder<Dim = D>, limit: usize) -> Array<usize, D> {
    let mut random = SmallRng::seed_from_u64(limit as u64);
    Array::from_shape_simple_fn(shape, || random.random_range(0..limit))
}

pub fn flat<T, D: Dimension>(array: &Array<T, D>) -> &[T] {
    array.as_slice().unwrap()
}

pub fn compile(build: impl for<'g> FnOnce(&'g Graph) -> Expr<'g, f32>) -> Kernel {
    let graph = Graph::new();
    graph.compile(build(&graph)).unwrap()
}

/// How many rows of `width` floats fill `bytes`.
fn rows_in(bytes: usize, width: usize) -> usize {
    (bytes / 4 / width).max(1)
}

/// Checks that all entrants agree, and times them.
fn measure<D: Dimension, E: Dimension>(
    kernel: &Kernel,
    inputs: impl Inputs + Copy,
    native: impl Fn() -> Result<PooledArray<f32, E>>,
    ndarray: impl Fn() -> Array<f32, D>,
    by_hand: impl Fn(&mut [f32]),
) -> Times {
    let expected = ndarray();
    let mut ready = Array::zeros(expected.raw_dim());
    kernel.call_into(inputs, &mut ready).unwrap();
    assert!(ready == expected && native().unwrap().view().into_dyn() == ready.view().into_dyn());
    ready.fill(-1.0);
    by_hand(ready.as_slice_mut().unwrap());
    assert!(ready == expected);
    drop(expected);

    let ready = std::cell::RefCell::new(ready);
    let [ndarray, native] = race([&mut entrant(ndarray), &mut entrant(native)]);
    let [by_hand, into] = race([
        &mut entrant(|| by_hand(ready.borrow_mut().as_slice_mut().unwrap())),
        &mut entrant(|| kernel.call_into(inputs, &mut *ready.borrow_mut())),
    ]);
    let function = kernel.function().unwrap();
    Times { interpreter: alone(entrant(|| function.interpret(inputs))), ndarray, native, by_hand, into }
}

fn gather_rows<const WIDTH: usize>(bytes: usize) -> Times {
    let count = rows_in(bytes, WIDTH);
    let (table, ids) = (numbers((count, WIDTH)), indices(count, count));
    let kernel = compile(|graph| graph.input(&[ANY, WIDTH]).take(Axis(0), graph.input::<usize>(&[ANY])));
    let native = || tensorlift::take(&table, Axis(0), &ids);
    measure(
        &kernel,
        (&table, &ids),
        native,
        || table.select(Axis(0), flat(&ids)),
        |output| {
            let table = flat(&table).as_chunks::<WIDTH>().0;
            output.as_chunks_mut().0.iter_mut().zip(flat(&ids)).for_each(|(row, &id)| *row = table[id]);
        },
    )
}

fn gather_elements(bytes: usize) -> Times {
    let count = bytes / 4;
    let (table, ids): (Array1<f32>, _) = (numbers(count.min(1 << 16)), indices(count, count.min(1 << 16)));
    let kernel = compile(|graph| graph.input(&[ANY]).take(Axis(0), graph.input::<usize>(&[ANY])));
    let native = || tensorlift::take(&table, Axis(0), &ids);
    measure(
        &kernel,
        (&table, &ids),
        native,
        || table.select(Axis(0), flat(&ids)),
        |output| {
            let table = flat(&table);
            output.iter_mut().zip(flat(&ids)).for_each(|(element, &id)| *element = table[id]);
        },
    )
}

fn gather_columns(bytes: usize) -> Times {
    let picked = (bytes / 4).isqrt().min(500);
    let (matrix, columns) = (numbers((rows_in(bytes, picked), 2 * picked)), indices(picked, 2 * picked));
    let kernel = compile(|graph| graph.input(&[ANY, ANY]).take(Axis(1), graph.input::<usize>(&[ANY])));
    let native = || tensorlift::take(&matrix, Axis(1), &columns);
    measure(
        &kernel,
        (&matrix, &columns),
        native,
        || matrix.select(Axis(1), flat(&columns)),
        |output| {
            for (output, row) in output.chunks_exact_mut(picked).zip(flat(&matrix).chunks_exact(2 * picked)) {
                output.iter_mut().zip(flat(&columns)).for_each(|(element, &column)| *element = row[column]);
            }
        },
    )
}

fn gather_points(bytes: usize) -> Times {
    let count = rows_in(bytes, 8);
    let side = count.isqrt().min(512);
    let (grid, points) = (numbers((side, side, 8)), indices((count, 2), side));
    let kernel = compile(|graph| graph.input(&[ANY, ANY, 8]).gather(graph.input::<usize>(&[ANY, 2])));
    let ndarray = || {
        Array2::from_shape_fn((count, 8), |(point, channel)| {
            grid[[points[[point, 0]], points[[point, 1]], channel]]
        })
    };
    measure(
        &kernel,
        (&grid, &points),
        || tensorlift::gather(&grid, &points),
        ndarray,
        |output| {
            let cells = flat(&grid).as_chunks::<8>().0;
            for (cell, &[y, x]) in output.as_chunks_mut().0.iter_mut().zip(flat(&points).as_chunks().0) {
                *cell = cells[y * side..][..side][x];
            }
        },
    )
}

fn gather_concat(bytes: usize) -> Times {
    let count = rows_in(bytes, 77);
    let (dense, users, items) = (numbers((count, 13)), numbers((count, 32)), numbers((count + 1, 32)));
    let (user_ids, item_ids) = (indices(count, count), indices(count, count + 1));
    let kernel = compile(|graph| {
        let look_up = || graph.input(&[ANY, 32]).take(Axis(0), graph.input::<usize>(&[ANY]));
        graph.concat(Axis(1), [graph.input(&[ANY, 13]), look_up(), look_up()])
    });
    let inputs = (&dense, &users, &user_ids, &items, &item_ids);
    let ndarray = || {
        concatenate![
            Axis(1),
            dense,
            users.select(Axis(0), flat(&user_ids)),
            items.select(Axis(0), flat(&item_ids))
        ]
    };
    measure(
        &kernel,
        inputs,
        || kernel.call::<PooledArray<f32, Ix2>>(inputs),
        ndarray,
        |output| {
            let (users, items) = (flat(&users).as_chunks::<32>().0, flat(&items).as_chunks::<32>().0);
            let sources = flat(&dense).as_chunks::<13>().0.iter().zip(flat(&user_ids)).zip(flat(&item_ids));
            for (row, ((dense, &user), &item)) in output.as_chunks_mut::<77>().0.iter_mut().zip(sources) {
                row[..13].copy_from_slice(dense);
                row[13..45].copy_from_slice(&users[user]);
                row[45..].copy_from_slice(&items[item]);
            }
        },
    )
}

fn edge_features(bytes: usize) -> Times {
    let count = rows_in(bytes, 32);
    let (nodes, sources, targets) =
        (numbers((count / 3 + 1, 16)), indices(count, count / 3), indices(count, count / 3 + 1));
    let kernel = compile(|graph| {
        let nodes = graph.input::<f32>(&[ANY, 16]);
        let [source, target] = [(); 2].map(|()| nodes.take(Axis(0), graph.input::<usize>(&[ANY])));
        graph.concat(Axis(1), [source, target - source])
    });
    let inputs = (&nodes, &sources, &targets);
    let ndarray = || {
        let source = nodes.select(Axis(0), flat(&sources));
        concatenate![Axis(1), source, nodes.select(Axis(0), flat(&targets)) - &source]
    };
    measure(
        &kernel,
        inputs,
        || kernel.call::<PooledArray<f32, Ix2>>(inputs),
        ndarray,
        |output| {
            let (nodes, ends) = (flat(&nodes).as_chunks::<16>().0, flat(&sources).iter().zip(flat(&targets)));
            for (row, (&source, &target)) in output.as_chunks_mut::<32>().0.iter_mut().zip(ends) {
                let (source, target) = (&nodes[source], &nodes[target]);
                row[..16].copy_from_slice(source);
                (0..16).for_each(|feature| row[16 + feature] = target[feature] - source[feature]);
            }
        },
    )
}

fn rotary(bytes: usize) -> Times {
    let tokens = rows_in(bytes, 128).min(512);
    let (x, cos): (Array3<f32>, _) =
        (numbers((rows_in(bytes, 128 * tokens), tokens, 128)), numbers((tokens, 128)).cos());
    let sin = cos.sin();
    let kernel = compile(|graph| {
        let x = graph.input::<f32>(&[ANY, ANY, 128]);
        let turned = graph.concat(Axis(2), [-x.slice(s![.., .., 64..]), x.slice(s![.., .., ..64])]);
        x * graph.input(&[ANY, 128]) + turned * graph.input(&[ANY, 128])
    });
    let ndarray = || {
        let mut output = &x * &cos;
        for (to, from, sign) in [(0..64, 64..128, -1.0), (64..128, 0..64, 1.0)] {
            Zip::from(output.slice_mut(s![.., .., to.clone()]))
                .and(x.slice(s![.., .., from]))
                .and_broadcast(sin.slice(s![.., to]))
                .for_each(|output, x, sin| *output += sign * x * sin);
        }
        output
    };
    let inputs = (&x, &cos, &sin);
    measure(
        &kernel,
        inputs,
        || kernel.call::<PooledArray<f32, Ix3>>(inputs),
        ndarray,
        |output| {
            let angles = flat(&cos).as_chunks::<128>().0.iter().zip(flat(&sin).as_chunks::<128>().0).cycle();
            let rows = output.as_chunks_mut::<128>().0.iter_mut().zip(flat(&x).as_chunks::<128>().0);
            for ((row, x), (cos, sin)) in rows.zip(angles) {
                (0..64).for_each(|i| row[i] = x[i] * cos[i] - x[i + 64] * sin[i]);
                (64..128).for_each(|i| row[i] = x[i] * cos[i] + x[i - 64] * sin[i]);
            }
        },
    )
}

fn image_batch(bytes: usize) -> Times {
    let side = rows_in(bytes, 3).isqrt().min(224);
    let (count, full) = (rows_in(bytes, 3 * side * side), side + 8);
    let images = Array4::from_shape_fn((count, full, full, 3), |(image, y, x, channel)| {
        (image + 3 * y + 7 * x + channel) as u8
    });
    let (mean, gain) = (ndarray::array![123.0_f32, 116.0, 103.0], ndarray::array![0.25_f32, 0.5, 0.75]);
    let kernel = compile(|graph| {
        let cropped = graph.input::<u8>(&[ANY, full, full, 3]).slice(s![.., 4..-4, 4..-4, ..]);
        ((cropped.cast::<f32>() - graph.input(&[3])) * graph.input(&[3])).permute(&[0, 3, 1, 2])
    });
    let ndarray = || {
        let mut output = Array4::zeros((count, 3, side, side));
        for (channel, planes) in output.axis_iter_mut(Axis(1)).enumerate() {
            let (mean, gain) = (mean[channel], gain[channel]);
            let pixels = images.slice(s![.., 4..-4, 4..-4, channel]);
            Zip::from(planes)
                .and(pixels)
                .for_each(|output, &pixel| *output = (f32::from(pixel) - mean) * gain);
        }
        output
    };
    let inputs = (&images, &mean, &gain);
    measure(
        &kernel,
        inputs,
        || kernel.call::<PooledArray<f32, Ix4>>(inputs),
        ndarray,
        |output| {
            let pixels = flat(&images).as_chunks::<3>().0;
            for (number, plane) in output.chunks_exact_mut(side * side).enumerate() {
                let (image, channel) = (number / 3, number % 3);
                let (mean, gain) = (mean[channel], gain[channel]);
                for (y, row) in plane.chunks_exact_mut(side).enumerate() {
                    let source = &pixels[(image * full + y + 4) * full + 4..];
                    row.iter_mut()
                        .zip(source)
                        .for_each(|(output, pixel)| *output = (f32::from(pixel[channel]) - mean) * gain);
                }
            }
        },
    )
}

fn concat_rows(bytes: usize) -> Times {
    let parts = [4, 2, 2].map(|eighths| numbers((rows_in(bytes * eighths / 8, 32), 32)));
    let views = parts.each_ref().map(|part| part.view());
    let kernel = compile(|graph| graph.concat(Axis(0), [(); 3].map(|()| graph.input(&[ANY, 32]))));
    let native = || tensorlift::concat(Axis(0), &views);
    measure(
        &kernel,
        &parts,
        native,
        || concatenate(Axis(0), &views).unwrap(),
        |mut output| {
            parts
                .iter()
                .for_each(|part| output.split_off_mut(..part.len()).unwrap().copy_from_slice(flat(part)));
        },
    )
}

fn concat_columns<const A: usize, const B: usize, const C: usize>(bytes: usize) -> Times {
    let parts = [A, B, C].map(|width| numbers((rows_in(bytes, A + B + C), width)));
    let views = parts.each_ref().map(|part| part.view());
    let kernel = compile(|graph| graph.concat(Axis(1), [A, B, C].map(|width| graph.input(&[ANY, width]))));
    let native = || tensorlift::concat(Axis(1), &views);
    measure(
        &kernel,
        &parts,
        native,
        || concatenate(Axis(1), &views).unwrap(),
        |output| {
            let [a, b, c] = parts.each_ref().map(flat);
            let sources = a.as_chunks::<A>().0.iter().zip(b.as_chunks::<B>().0).zip(c.as_chunks::<C>().0);
            for (row, ((a, b), c)) in output.chunks_exact_mut(A + B + C).zip(sources) {
                row[..A].copy_from_slice(a);
                row[A..A + B].copy_from_slice(b);
                row[A + B..].copy_from_slice(c);
            }
        },
    )
}

fn transpose(bytes: usize) -> Times {
    let side = (bytes / 4).isqrt() - 1;
    let matrix = numbers((side, side + 2));
    let kernel = compile(|graph| graph.input(&[ANY, ANY]).t());
    let ndarray = || matrix.t().as_standard_layout().into_owned();
    measure(
        &kernel,
        &matrix,
        || tensorlift::permute(&matrix, [1, 0]),
        ndarray,
        |output| {
            for (column, row) in output.chunks_exact_mut(side).enumerate() {
                row.iter_mut()
                    .zip(flat(&matrix).chunks_exact(side + 2))
                    .for_each(|(element, source)| *element = source[column]);
            }
        },
    )
}

fn pad(bytes: usize) -> Times {
    let side = (bytes / 4).isqrt();
    let (matrix, widths) = (numbers((side - 2, side - 2)), [(1, 1); 2]);
    let kernel = compile(|graph| graph.input(&[ANY, ANY]).pad(&widths, 0.0));
    let ndarray = || {
        let mut output = Array2::zeros((side, side));
        output.slice_mut(s![1..-1, 1..-1]).assign(&matrix);
        output
    };
    measure(
        &kernel,
        &matrix,
        || tensorlift::pad(&matrix, &widths, 0.0),
        ndarray,
        |output| {
            output[..side].fill(0.0);
            for (row, source) in
                output[side..].chunks_exact_mut(side).zip(flat(&matrix).chunks_exact(side - 2))
            {
                row[1..side - 1].copy_from_slice(source);
                (row[0], row[side - 1]) = (0.0, 0.0);
            }
            output[side * (side - 1)..].fill(0.0);
        },
    )
}
