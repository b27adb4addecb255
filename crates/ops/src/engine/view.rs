//! What a host's view of a texture shows. wgpu tells only which texture it is of, so the rest is found by trying.

use wavefold_core::wgpu::{self, TextureDimension, TextureFormat, TextureView};
use wavefold_core::{Gpu, Interface, Resource, Result, Wait};
use wavefold_ir::{Blends, Dimension, Handle, Texels};

use crate::format::{FORMATS, binding_type};
use crate::lower::measuring;

/// A view that a kernel can bind.
pub(super) struct Seen {
    pub(super) handle: Handle,
    pub(super) size: Size,
}

#[derive(Clone, Copy)]
pub(super) struct Size {
    pub(super) dimension: Dimension,
    pub(super) extent: wgpu::Extent3d,
}

impl Size {
    /// That of the view which has all of `texture`'s first level.
    pub(super) fn whole(texture: &wgpu::Texture) -> Self {
        let dimension = match (texture.dimension(), texture.depth_or_array_layers()) {
            (TextureDimension::D3, _) => Dimension::Volume,
            (_, 1) => Dimension::Flat,
            _ => Dimension::Layers,
        };
        Self { dimension, extent: texture.size() }
    }

    /// That of an array of its texels.
    pub(super) fn shape(self, channels: usize) -> Vec<usize> {
        let layers = (self.dimension != Dimension::Flat).then_some(self.extent.depth_or_array_layers);
        layers
            .into_iter()
            .chain([self.extent.height, self.extent.width])
            .map(|size| size as usize)
            .chain([channels])
            .collect()
    }
}

impl Seen {
    pub(super) fn texels(&self, format: TextureFormat) -> Texels {
        let (wgpu::Extent3d { width, height, .. }, bytes) =
            (self.size.extent, format.block_copy_size(None).unwrap_or(4));
        Texels { handle: self.handle, width: width as usize, height: height as usize, bytes: bytes as usize }
    }
}

/// Whether every view of `texture` shows the same texels.
pub(super) fn is_single(texture: &wgpu::Texture) -> bool {
    texture.mip_level_count() == 1 && Size::whole(texture).dimension != Dimension::Layers
}

async fn measure(gpu: &Gpu, wait: Wait, view: &TextureView, handle: Handle) -> Result<wgpu::Extent3d> {
    let interface = Interface {
        writes: 1,
        others: vec![binding_type(handle, gpu.traits().features)],
        ..Interface::default()
    };
    let (pipeline, size) =
        (gpu.pipeline("measure", &measuring(handle), &interface)?, gpu.allocate(wait, 16).await?);
    let dispatch = gpu.dispatch_with(
        &pipeline,
        (&[&size.chunks()[0]], &[&Resource::View(view.clone())]),
        Vec::new(),
        [1; 3],
    )?;
    gpu.record(dispatch.into(), 0)?;
    let [width, height, depth_or_array_layers] = gpu.read_words(wait, &size).await?;
    Ok(wgpu::Extent3d { width, height, depth_or_array_layers })
}

/// `view`, bound as `handle` makes of its dimension; or else why it cannot be. This waits for the GPU if the
/// texture has several levels, or the view several layers.
pub(super) async fn inspect(
    gpu: &Gpu,
    wait: Wait,
    view: &TextureView,
    handle: impl Fn(Dimension) -> Handle,
) -> Result<Result<Seen, String>> {
    let (whole, mut objections) = (Size::whole(view.texture()), Vec::new());
    let other = if whole.dimension == Dimension::Flat { Dimension::Layers } else { Dimension::Flat };
    for dimension in [whole.dimension, other] {
        let (handle, mut extent) = (handle(dimension), whole.extent);
        // naga's SPIR-V for the layers of a storage texture is invalid, so those are counted as a sampled one's.
        let measured = match handle {
            Handle::Storage { dimension: Dimension::Layers, format, .. } => {
                Handle::Sampled(dimension, FORMATS[format].dtype(), Blends::Never)
            }
            other => other,
        };
        // A browser gives its verdicts later, so there a call that blocks takes the view to be of the usual kind.
        let earlier = objections.len();
        for each in [handle, measured].into_iter().filter(|_| wait.is_possible()) {
            objections.extend(gpu.objection(view, binding_type(each, gpu.traits().features)).await?);
        }
        if objections.len() > earlier {
            continue;
        }
        if dimension == Dimension::Flat && view.texture().mip_level_count() == 1 {
            extent.depth_or_array_layers = 1;
        } else if !is_single(view.texture()) {
            extent = measure(gpu, wait, view, measured).await?;
        }
        return Ok(Ok(Seen { handle, size: Size { dimension, extent } }));
    }
    Ok(Err(objections.remove(0)))
}

/// The view's own format, which may differ from its texture's in being sRGB. wgpu names it when it refuses the view
/// as a storage texture of another.
pub(super) async fn format_of(gpu: &Gpu, wait: Wait, view: &TextureView) -> Result<TextureFormat> {
    let own = view.texture().format();
    let both = [own.add_srgb_suffix(), own.remove_srgb_suffix()];
    if both[0] == both[1] || !wait.is_possible() {
        return Ok(own);
    }
    let (access, format) = (wgpu::StorageTextureAccess::WriteOnly, TextureFormat::R32Float);
    let ty =
        wgpu::BindingType::StorageTexture { access, format, view_dimension: wgpu::TextureViewDimension::D2 };
    let objection = gpu.objection(view, ty).await?.unwrap_or_default();
    Ok(both.into_iter().find(|format| objection.contains(&format!("{format:?}"))).unwrap_or(own))
}
