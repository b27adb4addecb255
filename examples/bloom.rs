//! Takes a host's HDR texture through auto-exposure, bloom and tone mapping to an 8-bit one, as one plan.
//!
//! Usage: `cargo run --release --example bloom -- [OUT.png [WIDTH HEIGHT]]`

use std::error::Error;
use std::time::{Duration, Instant};

use wavefold::wgpu::{self, TextureFormat, TextureUsages};
use wavefold::{Array, Edge, Engine, Param};

/// The scene's average is shown as this grey, and what is brighter than `GLARE` then spills.
const GREY: f32 = 0.1;
const GLARE: f32 = 1.0;
/// The glow is worked out on blocks of this many pixels a side.
const BLOCK: usize = 4;

/// From `[height, width, 4]` in linear light to the same in sRGB.
fn post_process(frame: &Array<f32>, strength: &Param<f32>) -> wavefold::Result<Array<f32>> {
    let (height, width) = (frame.shape()?[0], frame.shape()?[1]);
    let small =
        frame.reshape([height / BLOCK, BLOCK, width / BLOCK, BLOCK, 4]).mean_axis([1, 3]).materialize();

    let luminance = (&small * Array::from_vec(vec![0.2126, 0.7152, 0.0722, 0.0])).sum_axis(2);
    let exposure = GREY / (luminance + 1e-3).log().mean().exp();

    let glare = (&small * &exposure - GLARE).maximum(0.0);
    let blur = |sigma: f64| {
        glare.gaussian_filter([sigma * height as f64, sigma * height as f64, 0.0], Edge::Value(0.0))
    };
    let glow = (blur(0.0008) + blur(0.003)) * strength;
    let centres = |count: usize| (Array::<f32>::arange(count) + 0.5) / BLOCK as f32 - 0.5;
    let light = frame * exposure + glow.sample([centres(height).insert_axis(1), centres(width)], Edge::Clamp);

    // Narkowicz's fit to the ACES curve, and a square root, which is near enough to sRGB's.
    let toned = (&light * (&light * 2.51 + 0.03) / (&light * (&light * 2.43 + 0.59) + 0.14)).sqrt();
    Ok(Array::<u32>::arange(4).lt(3).select(&toned, 1.0))
}

/// What the host would have drawn: lamps, each twice as bright as the last, over a chequered floor at dusk.
fn scene(width: usize, height: usize) -> Array<f32> {
    let colour = |rgb: [f32; 3]| Array::from_vec([&rgb[..], &[1.0]].concat());
    let y = (Array::<f32>::arange(height) / height as f32).reshape([height, 1, 1]);
    let x = (Array::<f32>::arange(width) / width as f32 - 0.5).reshape([width, 1])
        * (width as f32 / height as f32);
    let sky = colour([0.002, 0.004, 0.012]) + colour([0.3, 0.08, 0.03]) * y.pow(5.0);
    let depth = 0.8 / (&y - 0.55);
    let squares = ((&x * &depth).floor() + depth.floor()).mod_floor(2.0) * 0.8 + 0.2;
    let mut picture = y.lt(0.62).select(&sky, squares * colour([0.03, 0.025, 0.03]) * (&y - 0.5));
    for (number, tint) in
        [[0.2, 0.5, 1.0], [0.2, 1.0, 0.4], [1.0, 0.9, 0.7], [1.0, 0.4, 0.1], [1.0, 0.1, 0.5]]
            .into_iter()
            .enumerate()
    {
        let inside = (&x + (0.6 - 0.3 * number as f32)).hypot(&y - 0.4).lt(0.03);
        picture = inside.select(colour(tint) * 0.15 * 2_f32.powi(number as i32), picture);
    }
    picture
}

fn main() -> Result<(), Box<dyn Error>> {
    env_logger::init();
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let size = |at: usize, usual: usize| arguments.get(at).map_or(Ok(usual), |text| text.parse());
    let (path, width, height) =
        (arguments.first().map_or("bloom.png", String::as_str), size(1, 1280)?, size(2, 720)?);
    let engine = Engine::gpu()?;
    let (device, queue) = engine.device().zip(engine.queue()).ok_or("there is no device")?;
    let most = device.limits().max_texture_dimension_2d as usize;
    if [width, height].iter().any(|side| side % BLOCK != 0 || !(1..=most).contains(side)) {
        Err(format!("the width and the height must be multiples of {BLOCK}, up to {most}"))?;
    }
    let [hdr, output] = [TextureFormat::Rgba16Float, TextureFormat::Rgba8Unorm].map(|format| {
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: width as u32, height: height as u32, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING,
            view_formats: &[],
            #[cfg(not(feature = "wgpu-30"))]
            texture_binding_view_dimension: None,
        };
        device.create_texture(&descriptor).create_view(&Default::default())
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    engine.plan().write_texture(&scene(width, height), &hdr).build()?.encode(&mut encoder)?;
    queue.submit([encoder.finish()]);

    let strength = Param::new(0.5);
    let graded = post_process(&engine.wrap_texture(&hdr)?, &strength)?;
    let plan = engine.plan().write_texture(&graded, &output).build()?;

    // A GPU takes some frames to raise its clocks, so the last is the one that is reported.
    let start = Instant::now();
    let kernels = loop {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut timed = plan.encode_timed(&mut encoder)?;
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely())?;
        if let Some(kernels) = timed.try_take()?.filter(|_| start.elapsed() > Duration::from_secs(1)) {
            break kernels;
        }
    };
    for kernel in &kernels {
        println!("{:>10.1?}  {}", kernel.time.unwrap_or_default(), kernel.name);
    }
    println!("{:>10.1?}  in all", kernels.iter().filter_map(|kernel| kernel.time).sum::<Duration>());

    let bytes = engine.read(&(engine.wrap_texture::<f32>(&output)? * 255.0).round().cast::<u8>())?;
    let picture = image::RgbaImage::from_raw(width as u32, height as u32, bytes)
        .ok_or("the picture has the wrong size")?;
    picture
        .save_with_format(path, image::ImageFormat::Png)
        .map_err(|error| format!("cannot write {path}: {error}"))?;
    Ok(())
}
