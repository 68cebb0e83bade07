use ndarray::{Array2, Axis, array};
use tensorlift::{ANY, Graph};

fn main() -> tensorlift::Result<()> {
    let table = array![[0.0_f32, 0.5], [1.0, 1.5], [2.0, 2.5]];
    let ids = array![2_u32, 0];

    // One operation: compiled on first use, cached afterwards.
    assert_eq!(tensorlift::take(&table, Axis(0), &ids)?, array![[2.0, 2.5], [0.0, 0.5]]);

    // Several operations: fused into one pass over memory.
    let graph = Graph::new();
    let rows = graph.input::<f32>(&[ANY, 2]).take(Axis(0), graph.input::<u32>(&[ANY]));
    let kernel = graph.compile(graph.concat(Axis(1), [rows, rows * 10.0]))?;
    let result: Array2<f32> = kernel.call((&table, &ids))?;
    assert_eq!(result, array![[2.0, 2.5, 20.0, 25.0], [0.0, 0.5, 0.0, 5.0]]);
    Ok(())
}
