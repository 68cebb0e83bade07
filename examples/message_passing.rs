//! One round of message passing on a graph: each node averages what its neighbours send, and adds that to
//! its own features.

use ndarray::{Array1, Array2, Axis, s};
use tensorlift::{ANY, Graph};

const FEATURES: usize = 16;

fn main() -> tensorlift::Result<()> {
    let graph = Graph::new();
    let nodes = graph.input::<f32>(&[ANY, FEATURES]);
    let (edges, weights) = (graph.input::<usize>(&[2, ANY]), graph.input::<f32>(&[ANY]));
    let (senders, receivers) = (edges.slice(s![0, ..]), edges.slice(s![1, ..]));
    let messages = nodes.take(Axis(0), senders) * weights.insert_axis(Axis(1));
    let received = nodes.full_like(0.0).scatter_add(Axis(0), receivers, messages);
    let degrees = nodes.slice(s![.., 0]).full_like(0.0).scatter_add(Axis(0), receivers, 1.0);
    let kernel = graph.compile(nodes + received / degrees.maximum(1.0).insert_axis(Axis(1)))?;

    let (node_count, edge_count) = (300, 2000);
    let nodes =
        Array2::from_shape_fn((node_count, FEATURES), |(node, feature)| ((node + feature) as f32).sin());
    let pairs = Array2::from_shape_fn((edge_count, 2), |(edge, end)| edge * (7 + end * edge) % node_count);
    let weights = Array1::linspace(0.0_f32, 1.0, edge_count);
    // The edges are stored as pairs, and the kernel reads their transpose without a copy.
    let updated: Array2<f32> = kernel.call((&nodes, pairs.t(), &weights))?;

    let (mut received, mut degrees) = (Array2::zeros(nodes.dim()), Array2::<f32>::zeros((node_count, 1)));
    for (pair, &weight) in pairs.rows().into_iter().zip(&weights) {
        received.row_mut(pair[1]).scaled_add(weight, &nodes.row(pair[0]));
        degrees[[pair[1], 0]] += 1.0;
    }
    assert_eq!(updated, &nodes + received / degrees.mapv(|degree| degree.max(1.0)));
    println!("passed {edge_count} messages among {node_count} nodes");
    Ok(())
}
