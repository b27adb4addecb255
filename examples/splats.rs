//! The front end of a Gaussian-splat renderer, as one plan: project, cull, expand into tiles, sort, and find each
//! tile's range. The result is checked against a plain loop.
//!
//! Usage: `cargo run --release --example splats -- [SPLATS]`

use std::error::Error;
use std::time::{Duration, Instant};

use wavefold::wgpu::{self, BufferUsages};
use wavefold::{Array, Engine, Param};

/// Tiles of 16 pixels, across and down a screen of 1920 x 1088.
const TILE: f32 = 16.0;
const TILES: [u32; 2] = [120, 68];
const NEAR: f32 = 0.25;
/// A key has its tile above this many bits of depth: those of a float, from `NEAR` up to 2^16 times that.
const DEPTH_BITS: u32 = 19;
/// The most tiles that a splat may touch, on average.
const ROOM: usize = 8;

/// From `[n, 3]` centres and `[n, 3, 3]` covariances: the splats of each tile from front to back, and where each tile's
/// start. `camera` takes a point to pixels times depth, and depth.
fn front_end(
    centres: &Array<f32>,
    shapes: &Array<f32>,
    camera: &Array<f32>,
    capacity: usize,
) -> [Array<u32>; 2] {
    let (turn, tiles) = (camera.slice(1, ..3), Array::from_vec(TILES.to_vec()));
    let seen = centres.matmul(&turn.transpose()) + camera.index_axis(1, 3);
    let (depth, pixel) = (seen.slice(1, 2..), seen.slice(1, ..2) / seen.slice(1, 2..));
    let slopes = (turn.slice(0, ..2) - pixel.insert_axis(2) * turn.index_axis(0, 2)) / depth.insert_axis(2);
    let reach = ((slopes.matmul(shapes) * &slopes).sum_axis(2) + 0.3).sqrt() * 3.0;
    let first = ((&pixel - &reach) / TILE).cast::<u32>().minimum(&tiles);
    let size = ((&pixel + &reach) / TILE).ceil().cast::<u32>().minimum(&tiles) - &first;
    let ([x, y], [across, down], depth) = (first.unstack(1), size.unstack(1), depth.flatten());
    let (owner, rank) = depth.gt(NEAR).select(&across * down, 0).expand(capacity);
    let order = ((depth.bitcast::<u32>() - NEAR.to_bits()) >> 8).minimum((1 << DEPTH_BITS) - 1);
    let (corner, across) =
        ((((y * TILES[0] + x) << DEPTH_BITS) | order).gather(&owner), across.gather(&owner));
    let keys = corner + ((&rank / &across * TILES[0] + &rank % &across) << DEPTH_BITS);
    let starts = keys.sort().searchsorted(Array::arange((TILES[0] * TILES[1]) as usize + 1) << DEPTH_BITS);
    [owner.sort_by_key(&keys), starts]
}

/// From four units away, turned by `angle`.
fn camera_at(angle: f32) -> [f32; 12] {
    let ((sin, cos), focal, [x, y]) = (angle.sin_cos(), 1400.0, TILES.map(|tiles| tiles as f32 * TILE / 2.0));
    let rows = [
        [focal * cos - x * sin, 0.0, focal * sin + x * cos, 4.0 * x],
        [-y * sin, focal, y * cos, 4.0 * y],
        [-sin, 0.0, cos, 4.0],
    ];
    std::array::from_fn(|at| rows[at / 4][at % 4])
}

/// Each tile must list, in order of depth, every splat whose centre it shows.
fn check(centres: &[f32], camera: &[f32; 12], listed: &[u32], starts: &[u32]) -> Result<(), String> {
    let seen = |splat: u32| {
        let point = &centres[3 * splat as usize..][..3];
        [0, 4, 8].map(|row| (0..3).map(|at| camera[row + at] * point[at]).sum::<f32>() + camera[row + 3])
    };
    let tile_of = |splat: u32| {
        let [x, y, depth] = seen(splat);
        let [x, y] = [x, y].map(|along| (along / depth / TILE).floor() as i32 as u32);
        (depth > NEAR && x < TILES[0] && y < TILES[1]).then(|| (y * TILES[0] + x) as usize)
    };
    let mut found = 0;
    for (tile, ends) in starts.windows(2).enumerate() {
        let own = &listed[ends[0] as usize..ends[1] as usize];
        found += own.iter().filter(|&&splat| tile_of(splat) == Some(tile)).count();
        if !own.is_sorted_by(|&a, &b| seen(a)[2] <= seen(b)[2] * 1.0001) {
            return Err(format!("tile {tile} is out of order"));
        }
    }
    match (0..centres.len() as u32 / 3).filter_map(tile_of).count() {
        shown if shown == found => Ok(()),
        shown => Err(format!("{shown} splats are on the screen, but the tiles list {found}")),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    env_logger::init();
    let count: usize = std::env::args().nth(1).map_or(Ok(100_000), |text| text.parse())?;
    let engine = Engine::gpu()?;
    let (device, queue) = engine.device().zip(engine.queue()).ok_or("there is no device")?;
    let axes = Array::<f32>::random_normal([count, 3, 3], 2) * 0.003;
    let scene = (Array::<f32>::random_normal([count, 3], 1), axes.matmul(&axes.swap_axes(1, 2)));
    let (centres, shapes) = engine.eval((&scene.0, &scene.1))?;

    let (camera, capacity) = (Param::array([3, 4], &camera_at(0.0)), count.saturating_mul(ROOM));
    let [listed, starts] = front_end(&centres, &shapes, &camera.to_array(), capacity);
    let buffer = |words: usize| engine.to_buffer(&Array::<u32>::zeros([words]), BufferUsages::empty());
    let buffers = [buffer(capacity)?, buffer(starts.size()?)?];
    let mut plan = engine.plan().write(&listed, &buffers[0], 0).write(&starts, &buffers[1], 0).build()?;

    // A GPU takes some frames to raise its clocks, so the last is the one that is reported.
    let start = Instant::now();
    let (kernels, view) = loop {
        let (view, mut encoder) =
            (camera_at(start.elapsed().as_secs_f32()), device.create_command_encoder(&Default::default()));
        plan.set_array(&camera, &view)?;
        let mut timed = plan.encode_timed(&mut encoder)?;
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely())?;
        if let Some(kernels) = timed.try_take()?.filter(|_| start.elapsed() > Duration::from_secs(1)) {
            break (kernels, view);
        }
    };
    for kernel in &kernels {
        println!("{:>10.1?}  {}", kernel.time.unwrap_or_default(), kernel.name);
    }
    let time = kernels.iter().filter_map(|kernel| kernel.time).sum::<Duration>();
    println!("{time:>10.1?}  in {} kernels", kernels.len());

    let (listed, starts) = (engine.wrap(&buffers[0], capacity)?, engine.wrap(&buffers[1], starts.size()?)?);
    let (centres, listed, starts) = engine.read((&centres, &listed, &starts))?;
    check(&centres, &view, &listed, &starts)?;
    println!("{count} splats make {} entries, which are right", starts[starts.len() - 1]);
    Ok(())
}
