//! Why is a sum fast? Checks and times each of the classic steps, from `reduction_ladder.wgsl`.
//!
//! `cargo run --release --example reduction_ladder [LOG2N]`

use std::time::Instant;

use wavefold::{Array, Engine, Error, Result, Wgsl, wgpu};

/// Each entry point, the values that one of its workgroups adds, and the variable that it reads them from.
const STEPS: [(&str, usize, &str); 7] = [
    ("divergent", 256, "values"),
    ("interleaved", 256, "values"),
    ("sequential", 256, "values"),
    ("add_while_loading", 512, "values"),
    ("unrolled", 512, "values"),
    ("subgroups", 512, "values"),
    ("many_a_thread", 16_384, "quads"),
];

/// Runs a step on its own totals until one is left. The count is a power of two.
fn sum(wgsl: &Wgsl, (name, tile, variable): (&str, usize, &str), values: &Array<u32>) -> Result<Array<u32>> {
    let (mut totals, mut count) = (values.clone(), values.size()?);
    while count > 1 {
        count = count.div_ceil(tile);
        let grid = [count.min(1024) as u32, count.div_ceil(1024) as u32, 1];
        // Zeros fill the last quad.
        totals = wgsl
            .kernel(name, grid)
            .input(variable, &totals)
            .output("totals", [count.max(4)])
            .result("totals");
    }
    Ok(totals.head(1))
}

/// The median microseconds of computing `array`.
fn time(engine: &Engine, array: &Array<u32>) -> Result<f64> {
    let round = |_| {
        let start = Instant::now();
        (0..4).try_for_each(|_| engine.eval(array).map(drop))?;
        engine.wait().map(|()| start.elapsed().as_secs_f64() * 1e6 / 4.0)
    };
    let mut times = (0..9).map(round).collect::<Result<Vec<f64>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[4])
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    env_logger::init();
    let (engine, wgsl) = (Engine::gpu()?, Wgsl::new(include_str!("reduction_ladder.wgsl"))?);
    let info = engine.device().map(wgpu::Device::adapter_info);
    let usual = match info.map(|info| info.device_type) {
        Some(wgpu::DeviceType::DiscreteGpu) => 28,
        Some(wgpu::DeviceType::Cpu) => 18,
        _ => 24,
    };
    let count =
        1_usize << std::env::args().nth(1).map_or(Ok(usual), |text| text.parse::<u32>())?.clamp(2, 28);
    let values = engine.eval(&Array::<u32>::random_integers([count], .., 1))?;
    let want = engine.read(&values)?.into_iter().fold(0, u32::wrapping_add);
    // A copy moves each byte twice.
    let at_bandwidth = time(&engine, &!&values)? / 2.0;

    println!("the sum of {count} integers on {engine:?}");
    println!("{:20}{:>14}{:>10}{:>14}", "step", "microseconds", "speed-up", "of bandwidth");
    let steps = STEPS.into_iter().map(|step| Ok((step.0, sum(&wgsl, step, &values)?)));
    let mut first = None;
    for step in steps.chain([Ok::<_, Error>(("wavefold's sum", values.sum().cast()))]) {
        let (name, total) = step?;
        match engine.scalar(&total) {
            Err(error @ Error::Unsupported { .. }) => {
                println!("{name:20}{}", error.to_string().lines().next().unwrap_or(""))
            }
            Ok(got) if got == want => {
                let time = time(&engine, &total)?;
                let speed_up = *first.get_or_insert(time) / time;
                println!("{name:20}{time:14.1}{speed_up:9.2}x{:13.0}%", 100.0 * at_bandwidth / time);
            }
            got => return Err(format!("{name} gave {}, not {want}", got?).into()),
        }
    }
    Ok(())
}
