//! Where does the GPU start to win? Times three jobs at each size: on the CPU, on the GPU with the data
//! already there, and on the GPU with the transfers both ways.
//!
//! `cargo run --release --example cpu_or_gpu [LARGEST_LOG2N]`

use std::time::{Duration, Instant};

use wavefold::{Array, Engine, Result, wgpu};

type Job = fn(&Array<f32>, &Array<f32>) -> Array<f32>;

const JOBS: [(&str, Job); 3] = [
    ("add", |a, b| a + b),
    ("chain", |a, b| ((a.sin() * b.exp() + a.cos()).log() * b).tanh().sigmoid()),
    ("sort", |a, _| a.sort()),
];

/// The median microseconds of `call`, after one to compile and warm up. A quick one is repeated more.
fn time<R>(mut call: impl FnMut() -> Result<R>) -> Result<f64> {
    call()?;
    let (mut times, start) = (Vec::new(), Instant::now());
    while times.len() < 3 || start.elapsed() < Duration::from_millis(20) {
        let start = Instant::now();
        call()?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64() * 1e6)
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    env_logger::init();
    let (cpu, gpu, auto) = (Engine::cpu()?, Engine::gpu()?, Engine::new()?);
    let software =
        gpu.device().is_some_and(|device| device.adapter_info().device_type == wgpu::DeviceType::Cpu);
    let largest =
        std::env::args().nth(1).map_or(Ok(if software { 20 } else { 28 }), |text| text.parse::<u32>())?;

    println!("microseconds on {gpu:?}; the choice is that of Engine::new() for data on the host");
    println!("{:6}{:>11}{:>13}{:>13}{:>15}  choice", "job", "elements", "CPU", "GPU", "with transfers");
    for size in (8..=largest.min(31)).step_by(2).map(|log2n| 1_usize << log2n) {
        let random = |seed| Array::<f32>::random_uniform([size], seed);
        let ((a, b), (resident_a, resident_b)) =
            (cpu.eval((&random(1), &random(2)))?, gpu.eval((&random(1), &random(2)))?);
        let mut out = vec![0.0; size];
        for (name, job) in JOBS {
            let on_cpu = time(|| cpu.read_into(&job(&a, &b), &mut out))?;
            let resident = time(|| gpu.eval(&job(&resident_a, &resident_b)).and_then(|_| gpu.wait()))?;
            let with_transfers = time(|| gpu.read_into(&job(&a, &b), &mut out))?;
            let choice = auto.estimate(&job(&a, &b))?.choice;
            println!("{name:6}{size:11}{on_cpu:13.1}{resident:13.1}{with_transfers:15.1}  {choice:?}");
        }
    }
    Ok(())
}
