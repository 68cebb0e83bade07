//! The input layer of a recommender: looks each categorical feature up in its table, averages a bag of
//! recent items, and joins them with the dense features. One kernel serves every batch size.

use ndarray::{Array2, Axis, Ix2, concatenate, s};
use tensorlift::{ANY, Graph, PooledArray};

const WIDTH: usize = 32;
const HISTORY: usize = 5;

fn main() -> tensorlift::Result<()> {
    let graph = Graph::new();
    let (users, items) = (graph.input::<f32>(&[ANY, WIDTH]), graph.input::<f32>(&[ANY, WIDTH]));
    // Each row holds a user, a candidate item, and the items that the user last saw.
    let (ids, dense) = (graph.input::<u32>(&[ANY, 2 + HISTORY]), graph.input::<f32>(&[ANY, 13]));
    let user = users.take(Axis(0), ids.slice(s![.., 0]));
    let item = items.take(Axis(0), ids.slice(s![.., 1]));
    let history = items.take(Axis(0), ids.slice(s![.., 2..])).mean_axis(Axis(1));
    let kernel = graph.compile(graph.concat(Axis(1), [dense, user, item, history]))?;

    let table = |rows| Array2::from_shape_fn((rows, WIDTH), |(row, column)| (row * 7 + column) as f32 / 64.0);
    let (users, items) = (table(1000), table(5000));
    for batch in [1, 256] {
        let ids = Array2::from_shape_fn((batch, 2 + HISTORY), |(row, column)| {
            (row * 37 + column * 101) as u32 % 1000
        });
        let dense = Array2::from_shape_fn((batch, 13), |(row, column)| (row + column) as f32);
        let features: PooledArray<f32, Ix2> = kernel.call((&users, &items, &ids, &dense))?;
        println!("a batch of {batch} gives features of shape {:?}", features.shape());

        kernel.check_against((&users, &items, &ids, &dense), |(users, items, ids, dense)| {
            let look_up = |table: &Array2<f32>, column| {
                table.select(Axis(0), &ids.column(column).mapv(|id| id as usize).to_vec())
            };
            let seen = (2..2 + HISTORY)
                .fold(Array2::zeros((batch, WIDTH)), |sum, column| sum + look_up(items, column));
            concatenate![Axis(1), *dense, look_up(users, 0), look_up(items, 1), seen / HISTORY as f32]
        })?;
    }

    let unknown_user = Array2::from_elem((1, 2 + HISTORY), 1000_u32);
    let error = kernel.run((&users, &items, &unknown_user, &Array2::<f32>::zeros((1, 13)))).unwrap_err();
    assert_eq!(error.message(), "index 1000 is out of range for dimension 0 of extent 1000");
    println!("an unknown user is an error: {error}");
    Ok(())
}
