//! Particles that wavefold moves, culls and sorts by depth, on eframe's device and in its encoder.

mod draw;
mod simulation;

use std::sync::Arc;

use draw::Draw;
use eframe::egui::mutex::Mutex;
use eframe::{egui, egui_wgpu};
use simulation::{CAPACITY, FURTHEST, Settings, Simulation};
use wavefold::{Engine, wgpu};

struct Scene {
    simulation: Simulation,
    draw: Draw,
    error: Option<wavefold::Error>,
}

/// The window's state, and a copy of it is each frame's callback.
#[derive(Clone)]
struct Particles {
    scene: Arc<Mutex<Scene>>,
    settings: Settings,
}

impl egui_wgpu::CallbackTrait for Particles {
    fn prepare(
        &self,
        _: &wgpu::Device,
        _: &wgpu::Queue,
        _: &egui_wgpu::ScreenDescriptor,
        encoder: &mut wgpu::CommandEncoder,
        _: &mut egui_wgpu::CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        let scene = &mut *self.scene.lock();
        scene.error = scene.simulation.step(encoder, self.settings).err();
        Vec::new()
    }

    fn paint(
        &self,
        _: egui::PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        _: &egui_wgpu::CallbackResources,
    ) {
        let scene = self.scene.lock();
        scene.draw.paint(pass, &scene.simulation);
    }
}

/// Bars for the particles at each depth, grey past the far plane.
fn histogram(ui: &mut egui::Ui, counts: &[u32], far: f32) {
    let (area, _) = ui.allocate_exact_size(egui::vec2(ui.available_width(), 120.0), egui::Sense::hover());
    let (tallest, width) = (counts.iter().fold(1, |most, &count| count.max(most)), 1.0 / counts.len() as f32);
    for (bin, &count) in counts.iter().enumerate() {
        let (left, height) = (bin as f32 * width, count as f32 / tallest as f32);
        let corners = [[left, 1.0 - height], [left + 0.8 * width, 1.0]].map(|at| area.lerp_inside(at));
        let colour = if left * FURTHEST < far { egui::Color32::LIGHT_BLUE } else { egui::Color32::DARK_GRAY };
        ui.painter().rect_filled(egui::Rect::from_points(&corners), 0.0, colour);
    }
}

impl eframe::App for Particles {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.settings.seconds = ui.input(|input| input.stable_dt).min(0.05) * 0.5;
        egui::Panel::left("controls").exact_size(260.0).resizable(false).show(ui, |ui| {
            ui.add_space(8.0);
            ui.add(
                egui::Slider::new(&mut self.settings.count, 0..=CAPACITY as u32)
                    .logarithmic(true)
                    .text("particles"),
            );
            ui.add(egui::Slider::new(&mut self.settings.far, 0.0..=FURTHEST).text("far plane"));
            ui.separator();
            let scene = self.scene.lock();
            let (depths, visible) = &scene.simulation.statistics;
            ui.label(format!("{} visible. Particles by depth:", visible.first().unwrap_or(&0)));
            histogram(ui, depths, self.settings.far);
            if let Some(error) = &scene.error {
                ui.colored_label(egui::Color32::LIGHT_RED, error.to_string());
            }
        });
        egui::CentralPanel::default().frame(egui::Frame::NONE.fill(egui::Color32::BLACK)).show(ui, |ui| {
            let square = egui::Rect::from_center_size(
                ui.max_rect().center(),
                egui::Vec2::splat(ui.max_rect().size().min_elem()),
            );
            ui.painter().add(egui_wgpu::Callback::new_paint_callback(square, self.clone()));
        });
        ui.ctx().request_repaint();
    }
}

fn main() -> eframe::Result {
    env_logger::init();
    let mut setup = egui_wgpu::WgpuSetupCreateNew::without_display_handle();
    let usual = setup.device_descriptor;
    setup.device_descriptor = Arc::new(move |adapter| {
        let mut descriptor = usual(adapter);
        wavefold::ask_for_speed(adapter, &mut descriptor);
        descriptor
    });
    let options = eframe::NativeOptions {
        viewport: egui::ViewportBuilder::default().with_inner_size([820.0, 560.0]),
        wgpu_options: egui_wgpu::WgpuConfiguration { wgpu_setup: setup.into(), ..Default::default() },
        ..Default::default()
    };
    let create = |context: &eframe::CreationContext<'_>| {
        context.egui_ctx.set_theme(egui::Theme::Dark);
        let state = context.wgpu_render_state.as_ref().ok_or("eframe is not using wgpu")?;
        let simulation = Simulation::new(Engine::from_wgpu(&state.device, &state.queue)?)?;
        let scene = Scene {
            draw: Draw::new(&state.device, state.target_format, &simulation),
            simulation,
            error: None,
        };
        let settings = Settings { count: 60_000, far: 3.8, seconds: 0.0 };
        Ok(Box::new(Particles { scene: Arc::new(Mutex::new(scene)), settings }) as Box<dyn eframe::App>)
    };
    eframe::run_native("wavefold particles", options, Box::new(create))
}
