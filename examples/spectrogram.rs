//! Draws the spectrogram of a WAV file, or of a chirp. The window, the transform and the logarithm are one kernel.
//!
//! Usage: `cargo run --release --example spectrogram -- [OUT.png [IN.wav]]`

use std::error::Error;
use std::f32::consts::{PI, TAU};

use wavefold::{Array, Engine};

const FRAME: usize = 1024;
const COLUMNS: usize = 1200;
/// The picture goes from the loudest term down by this many decibels.
const RANGE: f32 = 80.0;

/// The decibels of each frame's terms, as `[frames, FRAME / 2 + 1]`.
fn spectrogram(samples: &Array<f32>, window: &Array<f32>, hop: usize) -> Array<f32> {
    let frames = samples.windows([FRAME]).step_by(0, hop as isize);
    ((frames * window).rfft(1).norm_sqr() + 1e-20).log10() * 10.0
}

/// From black through red and yellow to white, with the lowest frequency at the bottom.
fn picture(decibels: &Array<f32>) -> Array<u8> {
    let heat = (decibels - decibels.max()) / RANGE + 1.0;
    ((heat.transpose().flip(0).insert_axis(2) * 3.0 - Array::<f32>::arange(3)) * 255.0).cast()
}

/// A tone that rises through the whole range, over one that wavers.
fn chirp() -> Array<f32> {
    let time = Array::linspace(0.0_f32, 1.0, 1 << 16);
    let wavering = &time * 40_000.0 + (&time * 4.0 * TAU).sin() * 400.0;
    // Whole turns are taken off in integers, since a float that large would add noise.
    let phase = (Array::<u32>::arange(1 << 16).square() % (1 << 18)).cast::<f32>() * (TAU / 262_144.0);
    phase.sin() + wavering.sin() * 0.1
}

/// The mean of the file's channels.
fn sound(path: &str) -> Result<Array<f32>, hound::Error> {
    let mut file = hound::WavReader::open(path)?;
    let (channels, samples) = (
        usize::from(file.spec().channels),
        match file.spec().sample_format {
            hound::SampleFormat::Float => Array::from_vec(file.samples::<f32>().collect::<Result<_, _>>()?),
            hound::SampleFormat::Int => {
                Array::from_vec(file.samples::<i32>().collect::<Result<_, _>>()?).cast()
            }
        },
    );
    Ok(samples.reshape([file.duration() as usize, channels]).mean_axis(1))
}

fn main() -> Result<(), Box<dyn Error>> {
    env_logger::init();
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let samples = match arguments.get(1) {
        Some(path) => sound(path).map_err(|error| format!("cannot read {path}: {error}"))?,
        None => chirp(),
    };
    let spare =
        samples.size()?.checked_sub(FRAME).ok_or(format!("a sound needs at least {FRAME} samples"))?;
    let (engine, hann) = (Engine::new()?, (Array::<f32>::arange(FRAME) * (PI / FRAME as f32)).sin().square());
    let (samples, hann) = engine.eval((&samples, &hann))?;
    let (decibels, kernels) = engine.explain(&spectrogram(&samples, &hann, (spare / COLUMNS).max(1)))?;
    kernels.iter().for_each(|kernel| println!("{:>10.1?}  {}", kernel.time.unwrap_or_default(), kernel.name));

    let (path, shape) = (arguments.first().map_or("spectrogram.png", String::as_str), decibels.shape()?);
    let (bytes, rgb) = (engine.read(&picture(&decibels))?, image::ColorType::Rgb8);
    image::save_buffer_with_format(
        path,
        &bytes,
        shape[0] as u32,
        shape[1] as u32,
        rgb,
        image::ImageFormat::Png,
    )
    .map_err(|error| format!("cannot write {path}: {error}"))?;
    println!("wrote {path}");
    Ok(())
}
