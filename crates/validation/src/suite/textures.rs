//! A host's textures, in and out.

use wavefold::DType;
use wavefold::wgpu::{self, TextureDimension, TextureFormat, TextureUsages};
use wavefold_ops::testing::texture_descriptor;

use super::Outcome;
use super::bench::{Bench, Expectation};
use crate::{Failure, Tensor, Tolerance, Value};

/// Each kind of view, written by a kernel and by a copy, and then written again from itself.
pub(super) fn round_trips(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let engine = bench.engine;
    let (device, queue) =
        engine.device().zip(engine.queue()).ok_or(Failure::Wrong("there is no device".to_owned()))?;
    let kinds = [
        (TextureFormat::Rgba16Float, TextureDimension::D2, &[131, 150, 4][..], 0.0),
        (TextureFormat::R32Float, TextureDimension::D3, &[5, 9, 67, 1], 0.0),
        (TextureFormat::Rgba8Unorm, TextureDimension::D2, &[3, 90, 70, 4], 2e-3),
        // Half a code is lost in writing, and a device may be half a code out in reading. Near 1, a code is 0.0089.
        (TextureFormat::Bgra8UnormSrgb, TextureDimension::D2, &[17, 33, 4], 9e-3),
    ];
    for (format, dimension, shape, error) in kinds {
        let stores = format
            .guaranteed_format_features(wgpu::Features::empty())
            .allowed_usages
            .contains(TextureUsages::STORAGE_BINDING);
        for usage in
            [TextureUsages::COPY_DST].into_iter().chain(stores.then_some(TextureUsages::STORAGE_BINDING))
        {
            let size = |from_last: usize| shape.iter().rev().nth(from_last).map_or(1, |&size| size as u32);
            let descriptor = texture_descriptor(
                (format, usage | TextureUsages::TEXTURE_BINDING),
                dimension,
                [1, 2, 3].map(size),
            );
            let view = device.create_texture(&descriptor).create_view(&Default::default());
            let want =
                Tensor::from_fn(DType::F32, shape, |_| Value::Float(bench.random.below(257) as f64 / 256.0));
            let (upside_down, texels) =
                (want.to_array().cast::<f32>().flip(0), engine.wrap_texture::<f32>(&view)?);
            let mut encoder = device.create_command_encoder(&Default::default());
            for array in [&upside_down, &texels.flip(0)] {
                engine.plan().write_texture(array, &view).build()?.encode(&mut encoder)?;
            }
            queue.submit([encoder.finish()]);
            let label = format!("{format:?} of {shape:?}, with {usage:?}");
            bench.expect(
                &[Expectation::new(label, Some(texels.into()), want, vec![Tolerance::Absolute(error)])?],
                &[],
            )?;
        }
    }
    Ok(())
}
