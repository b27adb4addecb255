//! Writes the caller's declarations out again, under names that no other code has.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use wavefold_core::naga::back::wgsl::{WriterFlags, write_string};
use wavefold_core::naga::valid::Capabilities;
use wavefold_core::naga::{self, compact};
use wavefold_core::wgpu::Features;

use super::validate;
use crate::expr::Built;
use wavefold_ir::Code;

/// What a compute shader may use only on a device with a feature.
const OPTIONAL: &[(Capabilities, Features)] = &[
    (Capabilities::SUBGROUP, Features::SUBGROUP),
    (Capabilities::SUBGROUP_BARRIER, Features::SUBGROUP_BARRIER),
    (Capabilities::SHADER_FLOAT16, Features::SHADER_F16),
    (Capabilities::FLOAT64, Features::SHADER_F64),
    (Capabilities::SHADER_INT64, Features::SHADER_INT64),
    (Capabilities::SHADER_FLOAT32_ATOMIC, Features::SHADER_FLOAT32_ATOMIC),
];
/// About this many of naga's expressions weigh as much as one arithmetic operation of ours.
const EXPRESSIONS_PER_WEIGHT: usize = 4;
const MAX_WEIGHT: usize = 64;

/// Leaves only the entry point `name`, and what it uses.
pub(super) fn prune(module: &mut naga::Module, name: &str, text: &str) -> Built<()> {
    module.entry_points.retain(|entry| entry.name == name);
    validate(module, text, Capabilities::all()).map_err(|error| error.to_string())?;
    compact::compact(module, compact::KeepUnused::No);
    Ok(())
}

/// DXC may take a private array that has no initialiser to be still zero after a loop has assigned it whole.
fn spell_out_zeros(module: &mut naga::Module) {
    for (_, variable) in module.global_variables.iter_mut() {
        if variable.space == naga::AddressSpace::Private && variable.init.is_none() {
            let zero = naga::Expression::ZeroValue(variable.ty);
            variable.init = Some(module.global_expressions.append(zero, naga::Span::UNDEFINED));
        }
    }
}

/// `module` was parsed from `text`, and `purpose` tells it from others that were.
pub(super) fn stand_apart(mut module: naga::Module, title: &str, text: &str, purpose: &str) -> Built<Code> {
    // naga cannot write these out again.
    if let Some(name) = module.overrides.iter().find_map(|(_, constant)| constant.name.as_ref()) {
        Err(format!("`{title}` uses the override `{name}`, which nothing here can set; make it a `const`"))?;
    }
    validate(&module, text, !Capabilities::RAY_QUERY).map_err(|error| error.to_string())?;
    let need = |&(capability, feature): &(Capabilities, Features)| {
        Some((feature.bits().0, validate(&module, text, !capability).err()?.to_string()))
    };
    let needs = OPTIONAL.iter().filter_map(need).collect();

    let prefix = format!("user{:016x}_", FixedState::default().hash_one((text, purpose)));
    // naga's own types, such as the result of `modf`, start with two underscores.
    let rename = |name: &mut Option<String>| {
        name.iter_mut().filter(|name| !name.starts_with("__")).for_each(|name| name.insert_str(0, &prefix))
    };
    module.functions.iter_mut().for_each(|(_, function)| rename(&mut function.name));
    module.constants.iter_mut().for_each(|(_, constant)| rename(&mut constant.name));

    module.global_variables.iter_mut().for_each(|(_, variable)| rename(&mut variable.name));
    for (handle, mut ty) in module.types.iter().map(|(handle, ty)| (handle, ty.clone())).collect::<Vec<_>>() {
        rename(&mut ty.name);
        if ty != module.types[handle] {
            module.types.replace(handle, ty);
        }
    }

    spell_out_zeros(&mut module);
    let info = validate(&module, text, Capabilities::all()).map_err(|error| error.to_string())?;
    let written = write_string(&module, &info, WriterFlags::empty());
    let written = written.map_err(|error| format!("the WGSL of `{title}` cannot be used: {error}"))?;
    let (directives, text): (String, String) =
        written.split_inclusive('\n').partition(|line| line.starts_with("enable "));
    let expressions: usize = module.functions.iter().map(|(_, function)| function.expressions.len()).sum();
    let (weight, has_loops) =
        (expressions.div_ceil(EXPRESSIONS_PER_WEIGHT).min(MAX_WEIGHT), text.contains("loop {"));
    Ok(Code { prefix, title: title.to_owned(), directives, text, weight, has_loops, needs })
}
