//! An engine as the guest of a host that has its own device. These tests also run on wgpu 30.

mod callbacks;
mod frames;
mod guest;
mod loops;
mod marks;
mod mistakes;
mod textures;

use std::sync::{Arc, LazyLock, Mutex};

use wavefold::wgpu::{self, BufferUsages};
use wavefold::{Array, Engine, Later};

static INSTANCE: LazyLock<wgpu::Instance> =
    LazyLock::new(|| wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env()));

/// An application. At its end, it must have heard of no error that a test did not take.
struct Host {
    device: wgpu::Device,
    queue: wgpu::Queue,
    engine: Engine,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Host {
    /// Default limits and no features; or, if `fast`, what wavefold asks for.
    fn new(fast: bool) -> Self {
        Self::with(if fast { wavefold::ask_for_speed } else { |_, _| {} })
    }

    fn with(ask: fn(&wgpu::Adapter, &mut wgpu::DeviceDescriptor<'_>)) -> Self {
        let adapter = pollster::block_on(INSTANCE.request_adapter(&Default::default())).unwrap();
        let mut descriptor = wgpu::DeviceDescriptor::default();
        ask(&adapter, &mut descriptor);
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        let heard = Arc::new(Mutex::new(Vec::new()));
        let (errors, losses) = (heard.clone(), heard.clone());
        device.on_uncaptured_error(Arc::new(move |error| errors.lock().unwrap().push(error.to_string())));
        device.set_device_lost_callback(move |reason, _| {
            losses.lock().unwrap().push(format!("lost: {reason:?}"))
        });
        Self { engine: Engine::from_wgpu(&device, &queue).unwrap(), device, queue, heard }
    }

    fn both() -> [Self; 2] {
        [false, true].map(Self::new)
    }

    fn empty(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    fn buffer<T: bytemuck::Pod>(&self, values: &[T]) -> wgpu::Buffer {
        let buffer = self.empty(size_of_val(values) as u64, BufferUsages::STORAGE | BufferUsages::COPY_DST);
        self.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(values));
        buffer
    }

    fn wrap(&self, buffer: &wgpu::Buffer) -> Array<f32> {
        self.engine.wrap(buffer, buffer.size() as usize / 4).unwrap()
    }

    fn read(&self, buffer: &wgpu::Buffer) -> Vec<f32> {
        self.engine.read(&self.wrap(buffer)).unwrap()
    }

    fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    fn submit(&self, encoder: wgpu::CommandEncoder) {
        self.queue.submit([encoder.finish()]);
    }

    fn idle(&self) {
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }

    fn take<V>(&self, mut later: Later<V>) -> V {
        self.idle();
        later.try_take().unwrap().unwrap()
    }

    fn take_heard(&self) -> Vec<String> {
        std::mem::take(&mut self.heard.lock().unwrap())
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.heard.lock().unwrap().is_empty(), "{:?}", self.take_heard());
    }
}
