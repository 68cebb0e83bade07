//! A decoding step of a transformer: rotates the new keys by their positions, and appends keys and values
//! to half-precision caches in place. The cost does not depend on the size of the caches.

use ndarray::{Array2, Array3, Axis, array, concatenate, s};
use tensorlift::half::f16;
use tensorlift::{ANY, Graph};

const HEADS: usize = 4;
const WIDTH: usize = 64;
const HALF: usize = WIDTH / 2;

fn main() -> tensorlift::Result<()> {
    let capacity = 512;
    let angles = Array2::from_shape_fn((capacity, WIDTH), |(position, channel)| {
        position as f32 / 10_000_f32.powf((channel % HALF) as f32 / HALF as f32)
    });
    let (cosines, sines) = (angles.cos(), angles.sin());

    let graph = Graph::new();
    let [key_cache, value_cache] = [(); 2].map(|()| graph.input::<f16>(&[HEADS, ANY, WIDTH]));
    let [keys, values] = [(); 2].map(|()| graph.input::<f32>(&[HEADS, ANY, WIDTH]));
    let positions = graph.input::<usize>(&[ANY]);
    let [cos, sin] = [&cosines, &sines].map(|table| graph.constant(table).take(Axis(0), positions));
    let turned = graph.concat(Axis(2), [-keys.slice(s![.., .., HALF..]), keys.slice(s![.., .., ..HALF])]);
    let append = graph.compile((
        key_cache.scatter(Axis(1), positions, (keys * cos + turned * sin).cast()),
        value_cache.scatter(Axis(1), positions, values.cast()),
    ))?;

    let mut key_cache = Array3::from_elem((HEADS, capacity, WIDTH), f16::ZERO);
    let mut value_cache = key_cache.clone();
    let keys = Array3::from_shape_fn((HEADS, 4, WIDTH), |(head, token, channel)| {
        ((head + token * channel) as f32).cos()
    });
    let values = &keys * 3.0;
    // A prompt of three tokens, and then one more.
    for (tokens, positions) in [(s![.., ..3, ..], array![0_usize, 1, 2]), (s![.., 3.., ..], array![3])] {
        append.call_in_place((
            &mut key_cache,
            &mut value_cache,
            keys.slice(tokens),
            values.slice(tokens),
            &positions,
        ))?;
    }

    let turned = concatenate![Axis(2), -&keys.slice(s![.., .., HALF..]), keys.slice(s![.., .., ..HALF])];
    let rotated = &keys * &cosines.slice(s![..4, ..]) + turned * sines.slice(s![..4, ..]);
    assert_eq!(key_cache.slice(s![.., ..4, ..]), rotated.mapv(f16::from_f32));
    assert_eq!(value_cache.slice(s![.., ..4, ..]), values.mapv(f16::from_f32));
    assert!(key_cache.slice(s![.., 4.., ..]).iter().all(|&key| key == f16::ZERO));
    println!("the caches hold 4 of {capacity} tokens");
    Ok(())
}
