//! A texture among a kernel's arrays: each texel is a quad.

use wavefold_core::wgpu::BindingType;
use wavefold_core::{Result, raise};
use wavefold_ir::{Dimension, Handle, Texels};

use super::kernel::Kernel;
use super::target::Target;
use crate::format::{FORMATS, binding_type};

/// The declaration of the variable `name`, for a texture that is read or written whole texels at a time.
fn variable(name: &str, binding: u32, handle: Handle) -> (String, Dimension) {
    let (kind, dimension, held) = match handle {
        Handle::Storage { dimension, format, .. } => {
            ("storage_", dimension, FORMATS[format].name_in_wgsl() + ", write")
        }
        Handle::Sampled(dimension, dtype, _) => ("", dimension, dtype.to_string()),
        Handle::Depth(_) | Handle::Sampler(_) | Handle::Comparison => ("", Dimension::Flat, "f32".to_owned()),
    };
    let shape = match dimension {
        Dimension::Volume => "3d",
        Dimension::Layers => "2d_array",
        _ => "2d",
    };
    (format!("@group(0) @binding({binding}) var {name}: texture_{kind}{shape}<{held}>;"), dimension)
}

/// A kernel that stores the width, the height and the depth of a view. It binds those, and then the view.
pub(crate) fn measuring(handle: Handle) -> String {
    let (view, dimension) = variable("view", 1, handle);
    let size = match dimension {
        Dimension::Volume => "textureDimensions(view)",
        Dimension::Layers => "vec3(textureDimensions(view), textureNumLayers(view))",
        _ => "vec3(textureDimensions(view), 1u)",
    };
    format!(
        "{}{view}\nfn size_of_view() -> vec3<u32> {{ return {size}; }}\n",
        wavefold_shaders::kernels::MEASURE
    )
}

/// How `handles` are bound, unless the kernel `name` may not have so many.
pub(super) fn binding_types(name: &str, handles: &[Handle], target: &Target) -> Result<Vec<BindingType>> {
    let types = Vec::from_iter(handles.iter().map(|&handle| binding_type(handle, target.features)));
    let stored = types.iter().filter(|ty| matches!(ty, BindingType::StorageTexture { .. })).count();
    let sampled = types.iter().filter(|ty| matches!(ty, BindingType::Texture { .. })).count();
    let limits = ["max_sampled_textures_per_shader_stage", "max_storage_textures_per_shader_stage"];
    for ((limit, needed), allowed) in limits.into_iter().zip([sampled, stored]).zip(target.textures) {
        if needed > allowed as usize {
            return Err(raise::limit(format!("the kernel {name:?}"), limit, needed as u64, allowed.into()));
        }
    }
    Ok(types)
}

impl Kernel<'_> {
    /// Declares its textures from binding `first` on, with the functions that an array in a buffer has.
    pub(super) fn declare_textures(&mut self, first: u32) {
        for (number, (id, Texels { handle, width, height, .. })) in
            self.textures.clone().into_iter().enumerate()
        {
            let (name, dtype) = (format!("texture{number}"), self.graph[id].dtype);
            let (declaration, dimension) = variable(&name, first + number as u32, handle);
            self.add(declaration);
            let mut lines = vec![format!("let row = divide(cell, {});", self.parameter(width as i64))];
            if dimension != Dimension::Flat {
                lines.push(format!("let layer = divide(row.x, {});", self.parameter(height as i64)));
            }
            let place = match dimension {
                Dimension::Volume => "vec3(row.y, layer.y, layer.x)",
                Dimension::Layers => "vec2(row.y, layer.y), layer.x",
                _ => "row.yx",
            };
            if let Handle::Storage { .. } = handle {
                lines.push(format!("textureStore({name}, {place}, bitcast<vec4<{dtype}>>(value));"));
                self.function(&format!("write_{name}(cell: u32, value: vec4<u32>)"), lines);
            } else {
                lines.push(format!("return bitcast<vec4<u32>>(textureLoad({name}, {place}, 0));"));
                self.function(&format!("quad_{name}(cell: u32) -> vec4<u32>"), lines);
                self.line(
                    &format!("read_{name}(at: u32) -> u32"),
                    format!("return quad_{name}(at / 4u)[at % 4u];"),
                );
            }
        }
    }
}
