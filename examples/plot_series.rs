//! Plots a random walk of 16 million steps, with its histogram at the side. Only what is drawn is read back.
//!
//! Usage: `cargo run --release --example plot_series -- [OUT.png]`

use std::error::Error;

use image::{Rgb, RgbImage};
use wavefold::{Array, Bins, Engine};

const STEPS: usize = 16_000_000;
const WIDTH: u32 = 900;
const SIDE: u32 = 150;
const HEIGHT: u32 = 400;

fn main() -> Result<(), Box<dyn Error>> {
    env_logger::init();
    let path = std::env::args().nth(1).unwrap_or_else(|| "series.png".to_owned());
    let engine = Engine::gpu()?;
    let series = engine.eval(&Array::<f32>::random_normal([STEPS], 3).cumsum())?;

    // The extent feeds the histogram and the scale without leaving the device.
    let (low, high) = (series.min(), series.max());
    let counts = series.histogram(&Bins::even(HEIGHT as usize, &low, &high));
    let bars = (counts.cast::<f32>() / counts.max().cast::<f32>() * (SIDE - 10) as f32).cast::<u32>();

    // Each column of pixels is a segment of the series.
    let offsets = (Array::<u64>::arange(WIDTH as usize + 1) * STEPS as u64 / u64::from(WIDTH)).cast::<u32>();
    let height_of =
        |value: Array<f32>| ((value - &low) / (&high - &low) * (HEIGHT - 1) as f32).round().cast::<u32>();
    let (bottoms, tops) =
        (height_of(series.min_segments(&offsets)), height_of(series.max_segments(&offsets)));
    let (bottoms, tops, bars, low, high) = engine.read((&bottoms, &tops, &bars, &low, &high))?;

    let image = RgbImage::from_fn(WIDTH + SIDE, HEIGHT, |x, y| {
        let (column, height) = (x as usize, HEIGHT - 1 - y);
        match x.checked_sub(WIDTH) {
            None if (bottoms[column]..=tops[column]).contains(&height) => Rgb([20, 90, 170]),
            Some(across) if (10..10 + bars[height as usize]).contains(&across) => Rgb([220, 120, 30]),
            _ => Rgb([255; 3]),
        }
    });
    image.save(&path)?;
    println!("drew {STEPS} values from {:.0} to {:.0} in {path}", low[0], high[0]);
    Ok(())
}
