//! Reduces a picture to a few colours by k-means, which runs until the colours settle without asking the host.
//!
//! Usage: `cargo run --release --example palette -- [OUT.png [IN.png [COLOURS]]]`

use std::error::Error;

use wavefold::{Array, Engine, iterate_while};

const MOST_STEPS: usize = 100;

/// For each of `[n, 3]` points, the number of the nearest of `[k, 3]` centres.
fn nearest(points: &Array<f32>, centres: &Array<f32>) -> Array<u32> {
    (points.insert_axis(1) - centres).square().sum_axis(2).argmin_axis(1)
}

/// The centres, and the steps that they took.
fn k_means(points: &Array<f32>, k: usize) -> (Array<f32>, Array<u32>) {
    let chosen = (Array::<f32>::random_uniform([k], 7) * points.length().cast::<f32>()).cast::<u32>();
    iterate_while(points.gather_axis_or(0, &chosen, 0.0), MOST_STEPS, |centres| {
        let labels = nearest(points, &centres);
        let sums = Array::zeros([k, 3]).scatter_add_axis(0, &labels, points);
        let counts = labels.bincount(k).insert_axis(1);
        let moved = counts.gt(0).select(sums / counts.cast::<f32>(), &centres);
        let goes_on = (&moved - centres).abs().max().gt(0.25);
        (moved, goes_on)
    })
}

/// Waves of colour, for when no picture is given.
fn waves() -> image::RgbImage {
    image::RgbImage::from_fn(480, 320, |x, y| {
        let (x, y) = (x as f32 / 100.0, y as f32 / 100.0);
        [0.0, 0.7, 1.9]
            .map(|phase| (128.0 + 120.0 * (x + phase + (2.0 * y + x * phase).sin()).sin()) as u8)
            .into()
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    env_logger::init();
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let path = arguments.first().map_or("palette.png", String::as_str);
    let picture = match arguments.get(1) {
        Some(path) => image::open(path).map_err(|error| format!("cannot read {path}: {error}"))?.into_rgb8(),
        None => waves(),
    };
    let (colours, (width, height)) =
        (arguments.get(2).map_or(Ok(8), |text| text.parse())?, picture.dimensions());

    let points =
        Array::from_vec(picture.into_raw()).reshape([width as usize * height as usize, 3]).cast::<f32>();
    let (centres, steps) = k_means(&points, colours);
    let painted = centres.gather_axis(0, &nearest(&points, &centres));
    let error = (&painted - &points).square().mean().sqrt();
    let (bytes, steps, error) = Engine::new()?.read((&painted.round().cast::<u8>(), &steps, &error))?;
    println!("{colours} colours settled in {} steps, and are off by {:.1} of 255", steps[0], error[0]);

    let picture = image::RgbImage::from_raw(width, height, bytes).ok_or("the picture has the wrong size")?;
    picture
        .save_with_format(path, image::ImageFormat::Png)
        .map_err(|error| format!("cannot write {path}: {error}"))?;
    Ok(())
}
