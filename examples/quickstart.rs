//! A tour: upload data, describe work, and read results.

use wavefold::{Array, Axes, Engine};

fn main() -> wavefold::Result<()> {
    env_logger::init();
    let engine = Engine::gpu()?;

    let samples: Vec<f32> = (0..1_000_000).map(|i| (i as f32 * 0.001).sin()).collect();
    let x = engine.upload(&samples)?;
    let noisy = &x + Array::random_normal([samples.len()], 7) * 0.1;

    // The noise, the difference and the mean are one kernel, with no array between them.
    let error = engine.scalar(&(&noisy - &x).square().mean())?;
    println!("mean squared error: {error:.5}");

    // Results asked for together share a pass over the data.
    let (low, high, peak) = engine.scalar((&noisy.min(), &noisy.max(), &noisy.argmax()))?;
    println!("from {low:.3} to {high:.3}, highest at sample {peak}");

    // Statistics feed back into the array without a trip to the host.
    let standard = engine.eval(&((&noisy - noisy.mean()) / noisy.std()))?;
    println!("{} samples are over 1.5 deviations out", engine.scalar(&standard.abs().gt(1.5).count_true())?);

    let blocks = x.reshape([4, samples.len() / 4]);
    let spread = (&blocks - blocks.mean_axis(Axes::keep(1))).abs().mean_axis(1);
    println!("mean deviation of each quarter: {:.4?}", engine.read(&spread)?);
    Ok(())
}
