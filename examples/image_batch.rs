//! Prepares decoded images for a network in one pass: crop, mirror, normalise, move the channels first and
//! pad, straight into a buffer that is reused from batch to batch.

use ndarray::{Array4, Axis, array, s};
use tensorlift::{ANY, Graph};

fn main() -> tensorlift::Result<()> {
    let (mean, gain) = (array![123.7_f32, 116.3, 103.5], array![0.0171_f32, 0.0175, 0.0174]);

    let graph = Graph::new();
    let cropped = graph.input::<u8>(&[ANY, 64, 64, 3]).slice(s![.., 4..60, 4..60, ..]).flip(Axis(2));
    let normalised = (cropped.cast::<f32>() - graph.constant(&mean)) * graph.constant(&gain);
    let function =
        graph.function(normalised.permute(&[0, 3, 1, 2]).pad(&[(0, 0), (0, 0), (3, 3), (3, 3)], 0.0))?;
    for allocation in function.allocations()? {
        println!("a plain call allocates a buffer of {} for {}", allocation.dtype, allocation.origin);
    }
    let kernel = function.compile()?;

    let mut batch = Array4::<f32>::zeros((4, 3, 62, 62));
    for step in 0..2 {
        let images = Array4::from_shape_fn((4, 64, 64, 3), |(image, y, x, channel)| {
            (step + image * 31 + y * 7 + x * 3 + channel * 50) as u8
        });
        kernel.call_into(&images, &mut batch)?;

        let normalised = (images.slice(s![.., 4..60, 4..60;-1, ..]).mapv(f32::from) - &mean) * &gain;
        let mut expected = Array4::zeros(batch.dim());
        expected.slice_mut(s![.., .., 3..59, 3..59]).assign(&normalised.permuted_axes([0, 3, 1, 2]));
        assert_eq!(batch, expected);
    }
    println!("prepared batches of shape {:?}", batch.shape());
    Ok(())
}
