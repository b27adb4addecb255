//! Finding out what a host's view of a texture is.

use crate::{Error, Gpu, Result, wgpu};

impl Gpu {
    /// Why `view` cannot be bound as `ty`, if it cannot. A view does not say what it is, and this is the way to ask.
    pub async fn objection(&self, view: &wgpu::TextureView, ty: wgpu::BindingType) -> Result<Option<String>> {
        let bind = || {
            let entries = &[crate::pipeline::layout_entry(0, ty)];
            let layout = &self
                .device()
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
            let entries =
                &[wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(view) }];
            drop(self.device().create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            }));
        };
        if cfg!(target_family = "wasm") {
            return Ok(self.judged(bind).await.map(|error| error.to_string()));
        }
        match self.twice(|| self.context.guard("trying a view", bind)) {
            Err(Error::Backend { reason, .. }) => Ok(Some(reason)),
            other => other.map(|()| None),
        }
    }
}
