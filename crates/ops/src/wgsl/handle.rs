//! The textures and samplers that the caller's kernel declares.

use wavefold_core::Resource;
use wavefold_core::naga::{
    self, GlobalVariable, ImageClass, ImageDimension, ScalarKind, StorageAccess, TypeInner,
};
use wavefold_core::wgpu::TextureUsages;
use wavefold_ir::{Blends, Dimension, Handle};

use super::Source;
use crate::DType;
use crate::expr::Built;
use crate::format::{FORMATS, blends, check_texture};

impl Source {
    pub(super) fn handle_named(&self, name: &str) -> Option<(naga::Handle<GlobalVariable>, &TypeInner)> {
        let mut handles =
            self.module.global_variables.iter().filter(|(_, own)| own.space == naga::AddressSpace::Handle);
        let (variable, own) = handles.find(|(_, own)| own.name.as_deref() == Some(name))?;
        Some((variable, &self.module.types[own.ty].inner))
    }

    /// How the variable `name` binds `resource`. A sampler may blend if all the textures that it meets, which are
    /// among `given`, allow that.
    pub(crate) fn handle(
        &self,
        name: &str,
        resource: &Resource,
        given: &[(String, Resource)],
    ) -> Built<Handle> {
        let (variable, inner) =
            self.handle_named(name).ok_or_else(|| format!("the WGSL has no texture or sampler {name:?}"))?;
        let (dim, arrayed, class, texture) = match (inner, resource) {
            (TypeInner::Sampler { comparison: true }, Resource::Sampler(_)) => return Ok(Handle::Comparison),
            (TypeInner::Sampler { .. }, Resource::Sampler(_)) => {
                let entries =
                    (0..self.module.entry_points.len()).map(|entry| self.info.get_entry_point(entry));
                let pairs =
                    entries.flat_map(|entry| &entry.sampling_set).filter(|pair| pair.sampler == variable);
                let met = pairs.filter_map(|pair| {
                    let name = self.module.global_variables[pair.image].name.as_ref()?;
                    let (_, Resource::View(view)) = given.iter().find(|other| other.0 == *name)? else {
                        return None;
                    };
                    Some(blends(view.texture().format()))
                });
                return Ok(Handle::Sampler(met.min().unwrap_or(Blends::Always)));
            }
            (&TypeInner::Image { dim, arrayed, class }, Resource::View(view)) => {
                (dim, arrayed, class, view.texture())
            }
            (TypeInner::Image { .. }, _) => Err(format!("`{name}` is a texture; give it with `texture`"))?,
            (TypeInner::Sampler { .. }, _) => Err(format!("`{name}` is a sampler; give it with `sampler`"))?,
            _ => Err(format!("`{name}` must be one texture or sampler"))?,
        };
        let dimension = match (dim, arrayed) {
            (ImageDimension::D1, _) => Dimension::Line,
            (ImageDimension::D2, false) => Dimension::Flat,
            (ImageDimension::D2, true) => Dimension::Layers,
            (ImageDimension::D3, _) => Dimension::Volume,
            (ImageDimension::Cube, false) => Dimension::Cube,
            (ImageDimension::Cube, true) => Dimension::Cubes,
        };
        let stores = matches!(class, ImageClass::Storage { .. });
        check_texture(
            texture,
            if stores { TextureUsages::STORAGE_BINDING } else { TextureUsages::TEXTURE_BINDING },
        )
        .map_err(|reason| format!("for `{name}`, {reason}"))?;
        Ok(match class {
            ImageClass::Sampled { kind, multi: false } => {
                let dtype = match kind {
                    ScalarKind::Uint => DType::U32,
                    ScalarKind::Sint => DType::I32,
                    _ => DType::F32,
                };
                Handle::Sampled(dimension, dtype, blends(texture.format()))
            }
            ImageClass::Depth { multi: false } => Handle::Depth(dimension),
            ImageClass::Storage { format, access } if !access.contains(StorageAccess::ATOMIC) => {
                let (declared, own) =
                    (format!("{format:?}").to_lowercase(), texture.format().remove_srgb_suffix());
                let format =
                    FORMATS.iter().position(|known| known.wgpu == own && known.name_in_wgsl() == declared);
                let format =
                    format.ok_or_else(|| format!("`{name}` holds {declared}, but the texture is {own:?}"))?;
                let [reads, writes] =
                    [StorageAccess::LOAD, StorageAccess::STORE].map(|kind| access.contains(kind));
                Handle::Storage { dimension, format, reads, writes }
            }
            _ => Err(format!("`{name}` is multisampled, atomic or external; declare a plain texture"))?,
        })
    }
}
