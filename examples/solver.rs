//! One implicit step of the heat equation, by conjugate gradients that stop on the device. It shows what the steps
//! after that cost: the same plan is timed with 20 fixed steps, and with up to 200 of which it takes 20.
//!
//! Usage: `cargo run --release --example solver -- [SIDE...]`

use std::error::Error;
use std::time::{Duration, Instant};

use wavefold::{Array, Edge, Engine, iterate, iterate_while, wgpu};

const STEPS: usize = 20;
const MOST: usize = 200;
const FRAMES: u32 = 8;

/// The answer so far, its residual, the direction of the next step, and the residual's squared length.
type State = (Array<f32>, Array<f32>, Array<f32>, Array<f32>);

fn step((x, r, p, size): State) -> State {
    let near = |axis, by| p.shift(axis, by, Edge::Clamp);
    let q = &p * 4.25 - near(0, 1) - near(0, -1) - near(1, 1) - near(1, -1);
    let length = &size / (&p * &q).sum();
    let (x, r) = (x + &p * &length, r - q * length);
    let next = r.square().sum();
    (x, r.clone(), r + p * (&next / size), next)
}

/// The time that the host takes to encode a frame, and the time that the GPU takes to run it.
fn time(engine: &Engine, answer: &Array<f32>) -> Result<[Duration; 2], Box<dyn Error>> {
    let (device, queue) = engine.device().zip(engine.queue()).ok_or("there is no device")?;
    let buffer = engine.to_buffer(answer, wgpu::BufferUsages::empty())?;
    let (plan, warming) = (engine.plan().write(answer, &buffer, 0).build()?, Instant::now());
    loop {
        let (start, mut encoder) = (Instant::now(), device.create_command_encoder(&Default::default()));
        (0..FRAMES).try_for_each(|_| plan.encode(&mut encoder))?;
        let (frames, encoded) = (encoder.finish(), Instant::now());
        queue.submit([frames]);
        device.poll(wgpu::PollType::wait_indefinitely())?;
        if warming.elapsed() > Duration::from_millis(600) {
            return Ok([(encoded - start) / FRAMES, encoded.elapsed() / FRAMES]);
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    env_logger::init();
    let sides = std::env::args().skip(1).map(|side| side.parse()).collect::<Result<Vec<usize>, _>>()?;
    let engine = Engine::gpu()?;
    for side in if sides.is_empty() { vec![256] } else { sides } {
        let heat = engine.eval(&Array::<f32>::random_uniform([side, side], 1))?;
        let first = || (Array::zeros([side, side]), heat.clone(), heat.clone(), heat.square().sum());
        let (fixed, .., reached) = iterate(first(), STEPS, step);
        let enough = engine.scalar(&reached)? * 1.01;
        let ((stopped, ..), steps) = iterate_while(first(), MOST, |state| {
            let state = step(state);
            let goes_on = state.3.gt(enough);
            (state, goes_on)
        });
        let ([host, all], [its_host, some]) = (time(&engine, &fixed)?, time(&engine, &stopped)?);
        println!("{side} x {side}: {STEPS} fixed steps take {all:.2?}, and {host:.2?} to encode");
        println!(
            "  {} of at most {MOST} take {some:.2?}, and {its_host:.2?} to encode",
            engine.scalar(&steps)?
        );
    }
    Ok(())
}
