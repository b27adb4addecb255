//! Textures, in and out. What is read and what is written are each held against bytes that wgpu itself copies.

use wavefold::wgpu::{
    self, BufferUsages, TextureDimension, TextureFormat as Format, TextureUsages as Usages,
};
use wavefold::{Array, Element, Wgsl, f16};

use super::Host;
use crate::assert_fails;

const WIDTH: usize = 67;
const HEIGHT: usize = 5;
const COPIES: Usages = Usages::TEXTURE_BINDING.union(Usages::COPY_DST).union(Usages::COPY_SRC);

fn described(format: Format, usage: Usages) -> wgpu::TextureDescriptor<'static> {
    wavefold_ops::testing::texture_descriptor(
        (format, usage),
        TextureDimension::D2,
        [WIDTH as u32, HEIGHT as u32, 1],
    )
}

impl Host {
    fn view(&self, format: Format, usage: Usages) -> wgpu::TextureView {
        self.device.create_texture(&described(format, usage)).create_view(&Default::default())
    }

    fn put(&self, view: &wgpu::TextureView, bytes: &[u8]) {
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some((bytes.len() / HEIGHT) as u32),
            ..Default::default()
        };
        self.queue.write_texture(view.texture().as_image_copy(), bytes, layout, view.texture().size());
    }

    fn bytes(&self, view: &wgpu::TextureView) -> Vec<u8> {
        let (texture, pitch, mut encoder) = (view.texture(), 1280, self.encoder());
        let buffer = &self.empty((pitch * HEIGHT) as u64, BufferUsages::COPY_DST | BufferUsages::STORAGE);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(pitch as u32), ..Default::default() };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            texture.size(),
        );
        self.submit(encoder);
        let rows = self.engine.wrap::<u8>(buffer, pitch * HEIGHT).unwrap().reshape([HEIGHT, pitch]);
        self.engine
            .read(&rows.slice(1, ..WIDTH * texture.format().block_copy_size(None).unwrap() as usize))
            .unwrap()
    }

    fn paint<T: Element>(&self, array: &Array<T>, view: &wgpu::TextureView) {
        let mut encoder = self.encoder();
        self.engine.plan().write_texture(array, view).build().unwrap().encode(&mut encoder).unwrap();
        self.submit(encoder);
    }

    fn texels(&self, view: &wgpu::TextureView) -> Vec<f32> {
        self.engine.read(&self.engine.wrap_texture::<f32>(view).unwrap()).unwrap()
    }
}

/// Random texels, as bytes and as the values that a shader sees. Each value has only one encoding.
fn texels(format: Format) -> (Vec<u8>, Vec<f64>) {
    let (name, size, channels) =
        (format!("{format:?}"), format.block_copy_size(None).unwrap(), format.components());
    let widths = match &name[..] {
        "Rgb10a2Unorm" | "Rgb10a2Uint" => vec![10, 10, 10, 2],
        "Rg11b10Ufloat" => vec![11, 11, 10],
        "Rgb9e5Ufloat" => vec![9, 9, 9, 5],
        _ => vec![8 * size / u32::from(channels); channels.into()],
    };
    let (mut random, mut bytes, mut values) =
        (wavefold_validation::Generator::new(17), Vec::new(), Vec::new());
    for _ in 0..WIDTH * HEIGHT {
        let mut fields = Vec::from_iter(widths.iter().map(|width| random.bits() >> (64 - width)));
        fields[0] |= if format == Format::Rgb9e5Ufloat { 256 } else { 0 };
        let mut texel = Vec::new();
        for (channel, &width) in widths.iter().enumerate().take(channels.into()) {
            let (scale, field) =
                (2_f64.powi(fields[widths.len() - 1] as i32 % 32 - 24), &mut fields[channel]);
            let (most, signed) = (((1_u64 << width) - 1) as f64, |field: u64| {
                ((field << (64 - width)) as i64 >> (64 - width)) as f64
            });
            texel.push(match () {
                () if format == Format::Rgb9e5Ufloat => *field as f64 * scale,
                () if format == Format::Rg11b10Ufloat => {
                    *field %= 31 << (width - 5);
                    f16::from_bits((*field << (15 - width)) as u16).into()
                }
                () if name.ends_with("16Float") => {
                    *field &= 0xfbff;
                    f16::from_bits(*field as u16).into()
                }
                () if name.ends_with("Float") => {
                    *field = *field & 0xbfff_ffff | 1 << 23;
                    f32::from_bits(*field as u32).into()
                }
                () if name.ends_with("Uint") => *field as f64,
                () if name.ends_with("Sint") => signed(*field),
                () if name.ends_with("Snorm") => {
                    *field |= u64::from(*field == 1 << (width - 1));
                    signed(*field) / (most / 2.0).floor()
                }
                () if name.ends_with("Srgb") && channel < 3 => match *field as f64 / most {
                    dark @ ..=0.04045 => dark / 12.92,
                    light => ((light + 0.055) / 1.055).powf(2.4),
                },
                () => *field as f64 / most,
            });
        }
        if name.starts_with("Bgra") {
            texel.swap(0, 2);
        }
        let packed = fields
            .iter()
            .zip(&widths)
            .rev()
            .fold(0_u128, |packed, (&field, width)| packed << width | u128::from(field));
        bytes.extend(&packed.to_le_bytes()[..size as usize]);
        values.extend(texel);
    }
    (bytes, values)
}

fn in_and_out<T: Element + Into<f64>>(host: &Host, format: Format, convert: fn(f64) -> T) {
    let ((bytes, values), view) = (texels(format), host.view(format, COPIES));
    host.put(&view, &bytes);
    let array = host.engine.wrap_texture::<T>(&view).unwrap();
    assert_eq!(array.shape().unwrap(), [HEIGHT, WIDTH, format.components().into()]);
    let slack = if format.remove_srgb_suffix() == format { 1e-6 } else { 3e-2 };
    for (got, want) in host.engine.read(&array).unwrap().into_iter().zip(&values) {
        assert!((got.into() - want).abs() <= slack * want.abs(), "{format:?}: read {got:?}, not {want}");
    }
    let values = Array::from_vec(values.into_iter().map(convert).collect()).reshape(array.shape().unwrap());
    let stores =
        format.guaranteed_format_features(wgpu::Features::empty()).allowed_usages & Usages::STORAGE_BINDING;
    for usage in [Usages::COPY_DST, stores].into_iter().filter(|usage| !usage.is_empty()) {
        let view = host.view(format, usage | Usages::COPY_SRC);
        host.paint(&values, &view);
        assert!(host.bytes(&view) == bytes, "{format:?} with {usage:?}");
    }
}

fn all_in_and_out(host: &Host, formats: &[Format]) {
    for &format in formats {
        match format.sample_type(None, None).unwrap() {
            wgpu::TextureSampleType::Uint => in_and_out(host, format, |value| value as u32),
            wgpu::TextureSampleType::Sint => in_and_out(host, format, |value| value as i32),
            _ => in_and_out(host, format, |value| value as f32),
        }
    }
}

#[test]
fn every_colour_format_goes_in_and_out() {
    use Format::*;
    #[rustfmt::skip]
    all_in_and_out(&Host::new(false), &[
        R8Unorm, R8Snorm, R8Uint, R8Sint, Rg8Unorm, Rg8Snorm, Rg8Uint, Rg8Sint, Rgba8Unorm, Rgba8UnormSrgb, Rgba8Snorm,
        Rgba8Uint, Rgba8Sint, Bgra8Unorm, Bgra8UnormSrgb, R16Uint, R16Sint, R16Float, Rg16Uint, Rg16Sint, Rg16Float,
        Rgba16Uint, Rgba16Sint, Rgba16Float, R32Uint, R32Sint, R32Float, Rg32Uint, Rg32Sint, Rg32Float, Rgba32Uint,
        Rgba32Sint, Rgba32Float, Rgb10a2Unorm, Rgb10a2Uint, Rg11b10Ufloat, Rgb9e5Ufloat,
    ]);
    let host =
        Host::with(|_, descriptor| descriptor.required_features = wgpu::Features::TEXTURE_FORMAT_16BIT_NORM);
    all_in_and_out(&host, &[R16Unorm, R16Snorm, Rg16Unorm, Rg16Snorm, Rgba16Unorm, Rgba16Snorm]);
}

#[test]
fn values_outside_a_format_are_clamped() {
    let host = Host::new(false);
    let row = |values: [f32; 4], channels| {
        Array::from_vec(values.to_vec()).slice(0, ..channels).broadcast_to([HEIGHT, WIDTH, channels])
    };
    for usage in [Usages::COPY_DST, Usages::STORAGE_BINDING] {
        let [unorm, sint] =
            [Format::Rgba8Unorm, Format::Rgba8Sint].map(|format| host.view(format, usage | Usages::COPY_SRC));
        host.paint(&row([-1.0, 2.0, f32::NAN, f32::INFINITY], 4), &unorm);
        host.paint(&row([-500.0, 500.0, -1.0, 1.0], 4).cast::<i32>(), &sint);
        assert_eq!(
            [&host.bytes(&unorm)[..4], &host.bytes(&sint)[..4]],
            [[0, 255, 0, 255], [128, 127, 255, 1]]
        );
    }
    let [small, shared] =
        [Format::Rg11b10Ufloat, Format::Rgb9e5Ufloat].map(|format| host.view(format, COPIES));
    host.paint(&row([-1.0, 1e9, f32::INFINITY, 0.0], 3), &small);
    assert_eq!(host.texels(&small)[..3], [0.0, 65_024.0, f32::INFINITY]);
    host.paint(&row([f32::NAN, 511.75, -1.0, 0.0], 3), &shared);
    assert_eq!(host.texels(&shared)[..3], [0.0, 512.0, 0.0]);
}

#[test]
fn depth_and_stencil_are_read() {
    use Format::*;
    let host = Host::new(false);
    for format in [Depth16Unorm, Depth24Plus, Depth32Float, Depth24PlusStencil8, Stencil8] {
        let (view, mut encoder) =
            (&host.view(format, Usages::TEXTURE_BINDING | Usages::RENDER_ATTACHMENT), host.encoder());
        let depth = wgpu::Operations { load: wgpu::LoadOp::Clear(0.25), store: wgpu::StoreOp::Store };
        let stencil = wgpu::Operations { load: wgpu::LoadOp::Clear(7), store: wgpu::StoreOp::Store };
        let (depth_ops, stencil_ops) =
            (format.has_depth_aspect().then_some(depth), format.has_stencil_aspect().then_some(stencil));
        let depth_stencil_attachment =
            Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops });
        drop(encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment,
            ..Default::default()
        }));
        host.submit(encoder);
        let only = |aspect| {
            view.texture().create_view(&wgpu::TextureViewDescriptor { aspect, ..Default::default() })
        };
        if format.has_depth_aspect() {
            let depths = host.texels(&only(wgpu::TextureAspect::DepthOnly));
            assert!(
                depths.len() == WIDTH * HEIGHT && depths.iter().all(|depth| (depth - 0.25).abs() < 1e-4),
                "{format:?}"
            );
        }
        if format.has_stencil_aspect() {
            let marks = host.engine.wrap_texture::<u32>(&only(wgpu::TextureAspect::StencilOnly)).unwrap();
            assert_eq!(host.engine.read(&marks).unwrap(), [7; WIDTH * HEIGHT]);
        }
    }
}

#[test]
fn a_view_is_its_own_level_layers_and_format() {
    let host = Host::new(false);
    let size = wgpu::Extent3d { width: 20, height: 12, depth_or_array_layers: 3 };
    let ramp = |shape: &[usize]| Array::<f32>::arange(shape.iter().product()).reshape(shape);
    for usage in [Usages::COPY_DST, Usages::STORAGE_BINDING] {
        let descriptor = wgpu::TextureDescriptor {
            size,
            mip_level_count: 3,
            ..described(Format::R32Float, usage | Usages::TEXTURE_BINDING)
        };
        let texture = host.device.create_texture(&descriptor);
        let view = |base_mip_level, base_array_layer, dimension| {
            let (mip_level_count, dimension) = (Some(1), Some(dimension));
            texture.create_view(&wgpu::TextureViewDescriptor {
                base_mip_level,
                mip_level_count,
                base_array_layer,
                dimension,
                ..Default::default()
            })
        };
        let [fine, coarse] = [1, 2].map(|level| view(level, 0, wgpu::TextureViewDimension::D2Array));
        host.paint(&ramp(&[3, 6, 10, 1]), &fine);
        host.paint(&host.engine.wrap_texture::<f32>(&fine).unwrap().step_by(1, 2).step_by(2, 2), &coarse);
        let last = view(2, 2, wgpu::TextureViewDimension::D2);
        assert_eq!(
            host.texels(&last),
            Vec::from_iter((0..15).map(|at| (120 + at / 5 * 20 + at % 5 * 2) as f32))
        );
        assert_eq!(host.texels(&view(0, 1, wgpu::TextureViewDimension::D2Array)), [0.0; 480]);
        if usage == Usages::COPY_DST {
            assert_fails(
                host.engine.plan().write_texture(&ramp(&[3, 5]), &last).build(),
                &["which of the texture's layers"],
            );
        } else {
            host.paint(&ramp(&[3, 5]), &last);
            assert_eq!(host.texels(&coarse)[29..33], [108.0, 0.0, 1.0, 2.0]);
        }
    }
    for (own, seen, byte) in
        [(Format::Rgba8Unorm, Format::Rgba8UnormSrgb, 137), (Format::Rgba8UnormSrgb, Format::Rgba8Unorm, 64)]
    {
        let texture = host
            .device
            .create_texture(&wgpu::TextureDescriptor { view_formats: &[seen], ..described(own, COPIES) });
        let view =
            texture.create_view(&wgpu::TextureViewDescriptor { format: Some(seen), ..Default::default() });
        host.paint(&Array::full([HEIGHT, WIDTH, 4], 0.25_f32), &view);
        assert_eq!(host.bytes(&view)[..4], [byte, byte, byte, 64]);
        assert!((host.texels(&view)[0] - 0.25).abs() < 5e-3);
    }
}

#[test]
fn a_plan_reads_every_texture_before_it_writes_any() {
    let host = Host::new(false);
    let usages = [Usages::STORAGE_BINDING, Usages::COPY_DST].into_iter().cycle().take(11);
    let views =
        Vec::from_iter(usages.map(|usage| host.view(Format::R32Float, usage | Usages::TEXTURE_BINDING)));
    let (mut plan, mut encoder) = (host.engine.plan(), host.encoder());
    for (number, view) in views.iter().enumerate() {
        let before = host.engine.wrap_texture::<f32>(&views[(number + 1) % 11]).unwrap();
        plan = plan.write_texture(&(before * 100.0 + number as f32), view);
    }
    let plan = plan.build().unwrap();
    (0..2).for_each(|_| plan.encode(&mut encoder).unwrap());
    host.submit(encoder);
    for (number, view) in views.iter().enumerate() {
        assert_eq!(host.texels(view), [((number + 1) % 11 * 100 + number) as f32; WIDTH * HEIGHT]);
    }
}

#[test]
fn a_kernel_binds_textures_and_samplers() {
    let wgsl = Wgsl::new(
        "@group(0) @binding(0) var picture: texture_2d<f32>;
         @group(0) @binding(1) var blend: sampler;
         @group(0) @binding(2) var<storage, read_write> seen: f32;
         @group(0) @binding(3) var<uniform> level: f32;
         @group(1) @binding(0) var canvas: texture_storage_2d<rgba8unorm, write>;
         @compute @workgroup_size(1) fn look() { seen = textureSampleLevel(picture, blend, vec2(1.0 / 67.0, 0.1), 0.0).r; }
         @compute @workgroup_size(1) fn dot() { textureStore(canvas, vec2(1, 0), vec4(level)); }",
    )
    .unwrap();
    let host = Host::new(false);
    let (view, out) =
        (host.view(Format::Rgba8Unorm, COPIES | Usages::STORAGE_BINDING), host.buffer(&[9.0_f32]));
    let sampler = host.device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        ..Default::default()
    });
    let look = wgsl.kernel("look", [1; 3]).texture("picture", &view).output("seen", []);
    let seen = look.clone().sampler("blend", &sampler).result::<f32>("seen");
    let dot = wgsl.kernel("dot", [1; 3]).input("level", 1.0_f32).texture("canvas", &view);
    let plan = host.engine.plan().dispatch(&dot).write(&seen, &out, 0).build().unwrap();
    for want in [0.0, 0.5] {
        let mut encoder = host.encoder();
        plan.encode(&mut encoder).unwrap();
        host.submit(encoder);
        assert!((host.read(&out)[0] - want).abs() < 0.01);
    }
    assert_fails(look.result::<f32>("seen").shape(), &["`blend`", "`sampler`"]);
    assert_fails(look.clone().input("blend", 1.0_f32).result::<f32>("seen").shape(), &["no buffer"]);
    assert_fails(
        host.engine.plan().dispatch(&look.sampler("blend", &sampler)).build(),
        &["writes no texture"],
    );
    assert_fails(host.engine.plan().dispatch(&dot).dispatch(&dot).build(), &["a plan of its own"]);
}

#[test]
fn a_texture_that_will_not_do_says_what_to_change() {
    let host =
        Host::with(|_, descriptor| descriptor.required_features = wgpu::Features::TEXTURE_COMPRESSION_BC);
    let (engine, right) = (&host.engine, Array::<f32>::zeros([HEIGHT, WIDTH, 4]));
    let made = |descriptor| host.device.create_texture(&descriptor).create_view(&Default::default());
    let drawn = described(Format::Rgba8Unorm, Usages::TEXTURE_BINDING | Usages::RENDER_ATTACHMENT);
    let size = wgpu::Extent3d { width: 8, height: 8, depth_or_array_layers: 1 };
    for (view, parts) in [
        (
            host.view(Format::Rgba8Unorm, Usages::COPY_SRC),
            &["needs the usage", "it has COPY_SRC", "textures.rs"][..],
        ),
        (made(wgpu::TextureDescriptor { sample_count: 4, ..drawn.clone() }), &["4 samples", "resolve"]),
        (
            made(wgpu::TextureDescriptor { size, ..described(Format::Bc1RgbaUnorm, COPIES) }),
            &["uncompressed", "Bc1"],
        ),
        (host.view(Format::Rgba8Uint, COPIES), &["Rgba8Uint", "u32", "cast"]),
    ] {
        assert_fails(engine.wrap_texture::<f32>(&view), parts);
        assert_fails(engine.plan().write_texture(&right, &view).build(), parts);
    }
    assert_fails(engine.plan().write_texture(&right, &made(drawn)).build(), &["STORAGE_BINDING", "COPY_DST"]);
    assert_fails(
        engine.wrap_texture::<f32>(&host.view(Format::Depth24PlusStencil8, COPIES)),
        &["one aspect"],
    );
    let view = host.view(Format::Rgba8Unorm, COPIES);
    assert_fails(
        engine.plan().write_texture(&right.slice(2, ..3), &view).build(),
        &["[5, 67, 4]", "[5, 67, 3]"],
    );
    let again = view.texture().create_view(&Default::default());
    assert_fails(
        engine.plan().write_texture(&right, &view).write_texture(&right, &again).build(),
        &["overlaps"],
    );
    assert_fails(Host::new(false).engine.wrap_texture::<f32>(&view), &["this engine's device"]);
    let texels = engine.wrap_texture::<f32>(&view).unwrap();
    view.texture().destroy();
    assert_fails(engine.read(&texels), &["destroyed"]);
    assert_eq!(engine.scalar(&right.sum()).unwrap(), 0.0);
}
