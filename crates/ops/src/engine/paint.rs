//! Results that go into a host's textures: by a kernel where that can be, and otherwise by a copy.

use std::sync::Arc;

use wavefold_core::wgpu::{self, COPY_BYTES_PER_ROW_ALIGNMENT, TextureUsages, TextureView};
use wavefold_core::{Command, Gpu, Resource, Result, Storage, Wait, raise};
use wavefold_ir::{Blends, Dimension, Handle, Layout, Op, Texels, WriteSite};

use super::view::{Size, format_of, inspect, is_single};
use crate::expr::{Beyond, Expr};
use crate::format::{FORMATS, Format, check_texture};
use crate::node::{Caller, Node, Payload};

/// Some rows of a texture, counted through all its layers, that one array is copied to.
pub(super) struct Band {
    texture: wgpu::Texture,
    level: u32,
    extent: wgpu::Extent3d,
    rows: std::ops::Range<u32>,
    pitch: u32,
}

impl Band {
    pub(super) fn commands(&self, from: &Storage) -> Vec<Command> {
        let (&Self { ref rows, extent, pitch, .. }, bytes) =
            (self, |rows: u32| u64::from(rows) * u64::from(self.pitch));
        let layer = |z: u32| {
            let (first, end) = (rows.start.max(z * extent.height), rows.end.min((z + 1) * extent.height));
            let (part, y) = (from.part(bytes(first - rows.start), bytes(end - first)), first % extent.height);
            Command::copy_rows(
                part,
                pitch,
                (&self.texture, self.level),
                wgpu::Origin3d { x: 0, y, z },
                extent.width,
            )
        };
        (rows.start / extent.height..rows.end.div_ceil(extent.height)).map(layer).collect()
    }
}

/// A write to a texture, once its view is known.
pub(super) struct Paint {
    /// A row of channels for each texel.
    pub(super) values: Expr,
    pub(super) view: TextureView,
    pub(super) location: Caller,
    format: Format,
    size: Size,
    /// If a kernel can write it.
    texels: Option<Texels>,
}

/// The size of a view that is to be copied to. A copy must name its level and its layers.
async fn size_for_copy(
    gpu: &Gpu,
    wait: Wait,
    view: &TextureView,
    format: Format,
) -> Result<Result<Size, String>> {
    let texture = view.texture();
    if Size::whole(texture).dimension == Dimension::Layers
        && !texture.usage().contains(TextureUsages::TEXTURE_BINDING)
    {
        return Ok(Err(
            "to write this view its layers must be counted, so the texture needs the usage TEXTURE_BINDING"
                .to_owned(),
        ));
    }
    if !texture.usage().contains(TextureUsages::COPY_DST) {
        let format = format.wgpu;
        return Ok(Err(format!(
            "no kernel can write this view of {format:?}, so the texture needs the usage COPY_DST"
        )));
    }
    let seen = match texture.usage().contains(TextureUsages::TEXTURE_BINDING) {
        true => {
            inspect(gpu, wait, view, |dimension| Handle::Sampled(dimension, format.dtype(), Blends::Never))
                .await?
                .ok()
        }
        false => None,
    };
    Ok(match seen.map(|seen| seen.size) {
        Some(size)
            if is_single(texture) || size.extent.depth_or_array_layers == level_of(texture, size).1 =>
        {
            Ok(size)
        }
        Some(_) => Err(
            "a copy cannot tell which of the texture's layers this view has; write a view of them all, or \
                        give the texture the usage STORAGE_BINDING and a format that allows it"
                .to_owned(),
        ),
        None if is_single(texture) => Ok(Size::whole(texture)),
        None => Err(
            "a copy must know which levels and layers of the texture this view has, so both need the usage \
                     TEXTURE_BINDING, and the view must be 2D, a 2D array or 3D"
                .to_owned(),
        ),
    })
}

/// The level of `texture` that a view of `size` shows, and all the layers that it has.
fn level_of(texture: &wgpu::Texture, Size { extent, .. }: Size) -> (u32, u32) {
    let volume = texture.dimension() == wgpu::TextureDimension::D3;
    let levels = (0..texture.mip_level_count())
        .map(|level| (level, texture.size().mip_level_size(level, texture.dimension())));
    let mut alike = levels.filter(|(_, own)| {
        (own.width, own.height) == (extent.width, extent.height) && (!volume || *own == extent)
    });
    alike.next().map_or((0, 0), |(level, own)| (level, own.depth_or_array_layers))
}

impl Paint {
    pub(super) async fn new(
        gpu: &Gpu,
        wait: Wait,
        (values, view, location): (Expr, TextureView, Caller),
    ) -> Result<Self> {
        let (invalid, texture) = (|reason: String| raise::invalid(reason, location), view.texture());
        let own = values.resolve_stored()?;
        check_texture(texture, TextureUsages::STORAGE_BINDING | TextureUsages::COPY_DST).map_err(invalid)?;
        let named = format_of(gpu, wait, &view).await?;
        let number = Format::number(named).filter(|_| texture.dimension() != wgpu::TextureDimension::D1).ok_or_else(|| {
            invalid(format!("only uncompressed colour textures of two or three dimensions can be written, and this is {named:?}"))
        })?;
        let format = FORMATS[number];
        if values.dtype != format.dtype() {
            return Err(invalid(format!(
                "{named:?} is written from {}, not from {}; `cast` the array",
                format.dtype(),
                values.dtype
            )));
        }
        let storage = |dimension| Handle::Storage { dimension, format: number, reads: false, writes: true };
        let seen = match texture.usage().contains(TextureUsages::STORAGE_BINDING) {
            true => inspect(gpu, wait, &view, storage).await?.ok(),
            false => None,
        };
        let size = match &seen {
            Some(seen) => seen.size,
            None => size_for_copy(gpu, wait, &view, format).await?.map_err(invalid)?,
        };
        let (shape, channels) = (size.shape(format.channels()), format.channels());
        if own.length.is_some()
            || !(*own.shape == shape || (channels == 1 && *own.shape == shape[..shape.len() - 1]))
        {
            return Err(invalid(format!(
                "this view of {named:?} takes the shape {shape:?}, with its rows, columns and channels last, but the \
                 array has the shape {:?}",
                own.shape
            )));
        }
        let values = values.reshape(&[own.node.count / channels, channels]);
        Ok(Self { values, location, format, size, texels: seen.map(|seen| seen.texels(named)), view })
    }

    /// Whether both surely write some texel. Views of a few layers do not say which.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let texture = self.view.texture();
        let [own, its] = [self, other]
            .map(|paint| (level_of(texture, paint.size), paint.size.extent.depth_or_array_layers));
        self.view == other.view
            || (texture == other.view.texture() && own.0 == its.0 && own.1 + its.1 > own.0.1)
    }

    fn resolved(&self, array: Expr) -> Result<Arc<Node>> {
        Ok(array.located_at(self.location).resolve_stored()?.node.clone())
    }

    /// The node that writes it, if a kernel can. `number` is the same for the writes of one texture.
    pub(super) fn node(&self, number: usize, late: bool) -> Result<Option<Arc<Node>>> {
        let Some(texels) = self.texels else { return Ok(None) };
        let values =
            if late { self.values.settled() } else { self.values.clone() }.within_channels(self.format);
        let quads = self.resolved(
            values.pad(&[(0, 0), (0, 4 - self.format.channels())], &Beyond::Value(values.like(0.0))),
        )?;
        let site = WriteSite {
            buffer: number,
            layout: Layout::of([(quads.count, 1)]),
            skipped: 0,
            late,
            texels: Some(texels),
        };
        let (target, count) =
            (Payload::Device(Arc::new(Resource::View(self.view.clone()).into())), quads.count);
        Ok(Some(Arc::new(Node::new(Op::Write(site), vec![quads], values.dtype, count, target))))
    }

    /// Otherwise: arrays of whole rows, each within a chunk and padded as a copy needs, and where they go.
    pub(super) fn bands(&self, chunk_bytes: u64) -> Result<Vec<(Arc<Node>, Band)>> {
        let (extent, texture, encoded) =
            (self.size.extent, self.view.texture(), self.values.encoded(self.format));
        let (bytes, size) = (extent.width * self.format.bytes() as u32, encoded.dtype.bytes());
        let (pitch, rows) = (
            bytes.next_multiple_of(COPY_BYTES_PER_ROW_ALIGNMENT),
            extent.height * extent.depth_or_array_layers,
        );
        if u64::from(pitch) > chunk_bytes {
            return Err(raise::limit(
                "a row of the texture",
                "max_storage_buffer_binding_size",
                pitch.into(),
                chunk_bytes,
            ));
        }
        let padded = encoded.reshape(&[rows as usize, bytes as usize / size]);
        let padded =
            padded.pad(&[(0, 0), (0, (pitch - bytes) as usize / size)], &Beyond::Value(encoded.like(0.0)));
        let (each, level) = ((chunk_bytes / u64::from(pitch)) as u32, level_of(texture, self.size).0);
        let band = |first: u32| {
            let rows = first..rows.min(first + each);
            let mut part = padded.range(0, rows.start as usize, rows.end as usize);
            part.freeze();
            Ok((self.resolved(part)?, Band { texture: texture.clone(), level, extent, rows, pitch }))
        };
        (0..rows).step_by(each as usize).map(band).collect()
    }
}
