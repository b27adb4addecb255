//! A fluid that the pointer stirs. wavefold moves it in Bevy's own encoder, and writes the image that a sprite shows.
//!
//! Usage: `cargo run --release --manifest-path examples/fluid/Cargo.toml`

mod solver;

use bevy::core_pipeline::schedule::camera_driver;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::extract_resource::{ExtractResource, ExtractResourcePlugin};
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_resource::{TextureFormat, TextureUsages};
use bevy::render::renderer::{RenderContext, RenderGraph, RenderQueue};
use bevy::render::texture::GpuImage;
use solver::{Fluid, Stir};
use wavefold::Engine;

const CELLS: UVec2 = UVec2::new(480, 270);
const PIXELS_PER_CELL: u32 = 2;

/// What the main world tells the render world in each frame.
#[derive(Resource, Clone, ExtractResource)]
#[extract_app(RenderApp)]
struct Canvas {
    image: Handle<Image>,
    stir: Stir,
}

fn main() -> AppExit {
    let resolution = (CELLS * PIXELS_PER_CELL).into();
    let window =
        Window { title: "Stir it with the pointer".into(), resolution, resizable: false, ..default() };
    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }))
        .add_plugins(ExtractResourcePlugin::<Canvas>::default())
        .add_systems(Startup, set_up)
        .add_systems(Update, follow_pointer);
    app.sub_app_mut(RenderApp).add_systems(RenderGraph, step.before(camera_driver));
    app.run()
}

fn set_up(mut commands: Commands, mut images: ResMut<Assets<Image>>) {
    let mut image = Image::new_target_texture(CELLS.x, CELLS.y, TextureFormat::Rgba16Float, None);
    image.texture_descriptor.usage |= TextureUsages::STORAGE_BINDING;
    let (image, size) = (images.add(image), (CELLS * PIXELS_PER_CELL).as_vec2());
    commands.spawn(Camera2d);
    commands.spawn(Sprite { image: image.clone(), custom_size: Some(size), ..default() });
    commands.insert_resource(Canvas { image, stir: Stir::default() });
}

fn follow_pointer(
    mut last: Local<Option<Vec2>>,
    window: Single<&Window>,
    time: Res<Time>,
    mut canvas: ResMut<Canvas>,
) {
    let now = window.cursor_position().map(|pixel| pixel.yx() / PIXELS_PER_CELL as f32);
    let (to, from) = now.zip(std::mem::replace(&mut *last, now)).unwrap_or_default();
    let colour =
        LinearRgba::from(Color::hsl(time.elapsed_secs() * 40.0 % 360.0, 1.0, 0.55)).to_f32_array_no_alpha();
    canvas.stir = Stir { from: from.into(), to: to.into(), colour, seconds: time.delta_secs().min(0.03) };
}

fn step(
    mut fluid: Local<Option<Fluid>>,
    mut context: RenderContext,
    (queue, images, canvas): (Res<RenderQueue>, Res<RenderAssets<GpuImage>>, Res<Canvas>),
) -> Result {
    if let (None, Some(image)) = (&*fluid, images.get(&canvas.image)) {
        let engine = Engine::from_wgpu(context.render_device().wgpu_device(), &queue)?;
        *fluid = Some(Fluid::new(&engine, &image.texture_view, [image.size_2d().y, image.size_2d().x])?);
    }
    Ok(fluid.as_mut().map_or(Ok(()), |fluid| fluid.step(context.command_encoder(), &canvas.stir))?)
}
