//! Your own WGSL at three depths: a function in a chain, an operator for a scan, and a whole kernel. Each
//! is then tested against plain Rust.

use wavefold::{Array, Engine, Scan, Wgsl};
use wavefold_validation::{Tolerance, Trial};

const SOFT_CLIP: &str = "
    fn soft_clip(x: f32, drive: f32) -> f32 {
        let driven = x * drive;
        return driven / (1.0 + abs(driven));
    }
";

/// A one-pole filter, y = y * keep + add, looks sequential. But two such steps make another, so it is a scan.
const SMOOTH: &str = "
    struct Step { keep: f32, add: f32 }

    fn identity() -> Step { return Step(1.0, 0.0); }

    fn combine(first: Step, then: Step) -> Step {
        return Step(first.keep * then.keep, first.add * then.keep + then.add);
    }
";

/// The loudest sample in each block, by wavefold's `workgroup_reduce`.
const PEAKS: &str = "
    @group(0) @binding(0) var<storage, read> samples: array<f32>;
    @group(0) @binding(1) var<storage, read_write> peaks: array<f32>;

    const WORKGROUP = 256u;
    alias Value = f32;
    fn identity() -> f32 { return 0.0; }
    fn combine(a: f32, b: f32) -> f32 { return max(a, b); }

    @compute @workgroup_size(WORKGROUP)
    fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
        var level = 0.0;
        if id.x < arrayLength(&samples) {
            level = abs(samples[id.x]);
        }
        let peak = workgroup_reduce(level, thread);
        if thread == 0u {
            peaks[id.x / WORKGROUP] = peak;
        }
    }
";
const BLOCK: usize = 256;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    env_logger::init();
    let engine = Engine::gpu()?;
    let (soft_clip, smooth, peaks) = (Wgsl::new(SOFT_CLIP)?, Wgsl::new(SMOOTH)?, Wgsl::new(PEAKS)?);

    let clip = |x: &Array<f32>| -> Array<f32> { soft_clip.call("soft_clip", (x, 4.0_f32)) };
    let filter = |x: &Array<f32>| smooth.scan((0.9_f32, x * 0.1), Scan::inclusive()).1;
    let meter = |x: &Array<f32>| -> Array<f32> {
        let blocks = x.size().unwrap_or(0).div_ceil(BLOCK);
        peaks
            .kernel("main", [blocks as u32, 1, 1])
            .input("samples", x)
            .output("peaks", [blocks])
            .result("peaks")
    };

    let fading = Array::linspace(0.0_f32, 200.0, 2048).sin() * Array::linspace(1.0, 0.0, 2048);
    let (levels, kernels) = engine.explain(&meter(&filter(&clip(&fading))))?;
    println!("levels: {:.3?}", engine.read(&levels)?);
    kernels.iter().for_each(|kernel| println!("  kernel: {}", kernel.name));

    let trial = Trial::new(&engine).tolerance(Tolerance::Absolute(1e-5));
    trial.run(clip, |x| x.iter().map(|x| x * 4.0 / (1.0 + (x * 4.0).abs())).collect())?;
    trial.run(filter, |x| {
        let step = |y: &mut f32, x: &f32| {
            *y = *y * 0.9 + x * 0.1;
            Some(*y)
        };
        x.iter().scan(0.0, step).collect()
    })?;
    trial.run(meter, |x| {
        x.chunks(BLOCK).map(|block| block.iter().fold(0.0, |peak, x| x.abs().max(peak))).collect()
    })?;
    println!("all three agree with plain Rust");
    Ok(())
}
