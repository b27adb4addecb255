//! Stretches an image's contrast, channel by channel.
//!
//! Usage: `cargo run --release --example image_levels -- IN.png|IN.jpg OUT.png`

use std::error::Error;
use std::process::ExitCode;

use image::{ImageFormat, ImageReader, RgbaImage};
use wavefold::{Array, Engine};

/// Values this many standard deviations from the mean become black and white.
const REACH: f32 = 2.5;

fn stretch(input: &str, output: &str) -> Result<(), Box<dyn Error>> {
    let decode = || Ok::<_, Box<dyn Error>>(ImageReader::open(input)?.with_guessed_format()?.decode()?);
    let image = decode().map_err(|error| format!("cannot read {input}: {error}"))?.into_rgba8();
    let (width, height) = image.dimensions();

    // The pixels stay as bytes on the device, and are widened in registers.
    let engine = Engine::gpu()?;
    let pixels = engine.upload(image.as_raw())?.reshape([height as usize * width as usize, 4]);
    let statistics = (&pixels.min_axis(0), &pixels.max_axis(0), &pixels.mean_axis(0), &pixels.std_axis(0));
    let (min, max, mean, std) = engine.eval(statistics)?;

    let black = (&mean - &std * REACH).maximum(min.cast::<f32>());
    let white = (&mean + &std * REACH).minimum(max.cast::<f32>());
    // Alpha, and a channel with one value, are left as they are.
    let adjust = Array::<u32>::arange(4).lt(3) & min.lt(&max);
    let (black, gain) =
        engine.eval((&adjust.select(&black, 0.0), &adjust.select(255.0 / (white - &black), 1.0)))?;
    let stretched = ((pixels.cast::<f32>() - black) * gain).round().cast::<u8>();

    let (bytes, min, max, mean, std) = engine.read((&stretched, &min, &max, &mean, &std))?;
    for (i, channel) in ["red", "green", "blue"].iter().enumerate() {
        println!("{channel:5}  min {:3}  max {:3}  mean {:6.2}  std {:6.2}", min[i], max[i], mean[i], std[i]);
    }
    let result = RgbaImage::from_raw(width, height, bytes).ok_or("the result has the wrong size")?;
    Ok(result
        .save_with_format(output, ImageFormat::Png)
        .map_err(|error| format!("cannot write {output}: {error}"))?)
}

fn main() -> ExitCode {
    env_logger::init();
    let [input, output] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        eprintln!("usage: image_levels IN.png|IN.jpg OUT.png");
        return ExitCode::from(2);
    };
    stretch(input, output).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
