//! Draws the particles from the buffers that the plan wrote. The CPU never learns how many there are.

use wavefold::wgpu;

use crate::simulation::{DISTANCE, Simulation};

pub struct Draw {
    pipeline: wgpu::RenderPipeline,
    bindings: wgpu::BindGroup,
}

impl Draw {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat, simulation: &Simulation) -> Self {
        let module = &device.create_shader_module(wgpu::include_wgsl!("draw.wgsl"));
        let options = wgpu::PipelineCompilationOptions {
            constants: &[("DISTANCE", DISTANCE.into())],
            ..Default::default()
        };
        let indices = wgpu::VertexBufferLayout {
            array_stride: 4,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Uint32],
        };
        let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let targets = &[Some(wgpu::ColorTargetState { blend, ..format.into() })];
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("particles"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: options.clone(),
                buffers: &[Some(indices)],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: options,
                targets,
            }),
            primitive: wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::TriangleStrip,
                ..Default::default()
            },
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("particles"),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry {
                binding: 0,
                resource: simulation.particles.as_entire_binding(),
            }],
        });
        Self { pipeline, bindings }
    }

    pub fn paint(&self, pass: &mut wgpu::RenderPass<'_>, simulation: &Simulation) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.set_vertex_buffer(0, simulation.order.slice(..));
        pass.draw_indirect(&simulation.draw_arguments, 0);
    }
}
