//! The first program of any GPU library: add two vectors, and check the answer.

use std::error::Error;

use wavefold::Engine;

fn main() -> Result<(), Box<dyn Error>> {
    env_logger::init();
    let engine = Engine::gpu()?;
    let a: Vec<f32> = (0..1 << 22).map(|i| i as f32).collect();
    let b: Vec<f32> = a.iter().map(|x| x.sqrt()).collect();

    let (sum, kernels) = engine.explain(&(engine.upload(&a)? + engine.upload(&b)?))?;
    let sum = engine.read(&sum)?;

    if let Some(index) = (0..a.len()).find(|&i| sum[i] != a[i] + b[i]) {
        return Err(format!("element {index} is {}, not {}", sum[index], a[index] + b[index]).into());
    }
    println!("{} sums are right, on {engine:?}", sum.len());
    for kernel in kernels {
        println!("{} moved {} bytes in {:?}", kernel.name, kernel.bytes, kernel.time.unwrap_or_default());
    }
    Ok(())
}
