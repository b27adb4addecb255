//! For wavefold's own tests and conformance suite. The `wavefold` crate does not export it.

pub use wavefold_core::{Cooperative, Pace, Traits, texture_descriptor};
use wavefold_core::{Dropper, Result, Saboteur};

use super::EngineBuilder;
use super::kernels::Kernels;
use super::results::{Wanted, exprs};
use crate::Outputs;
use crate::lower::{Target, measuring};
use wavefold_ir::{Blends, Dimension, Handle};

/// Passes every kernel's source through `rewrite`, to plant a fault in it or to look at it.
pub fn rewrite_kernels(mut builder: EngineBuilder, rewrite: fn(&str) -> String) -> EngineBuilder {
    builder.rewrite = Some(rewrite);
    builder
}

/// Lets `saboteur` lose the device, or run out of memory, before any call into wgpu.
pub fn sabotage(mut builder: EngineBuilder, saboteur: Saboteur) -> EngineBuilder {
    builder.options.saboteur = Some(saboteur);
    builder
}

/// Lets `dropper` leave out any pass or run of copies, as Metal does when a command buffer fails. Buffers are
/// still mapped.
pub fn drop_commands(mut builder: EngineBuilder, dropper: Dropper) -> EngineBuilder {
    builder.options.dropper = Some(dropper);
    builder
}

/// Some workgroups of each scan, filter and sort never pass on their totals, as if the device had left
/// them waiting. Kernels also stop relying on the subgroup size that the adapter reports.
pub fn force_stalls(mut builder: EngineBuilder) -> EngineBuilder {
    builder.stalls = true;
    builder
}

/// Sets everything that tuning could: to the least if `seed` is 0, the most if 1, and else at random.
pub fn scramble(mut builder: EngineBuilder, seed: u64) -> EngineBuilder {
    builder.scrambled = Some(seed);
    builder.untuned()
}

/// The name and the WGSL of each kernel that a device with these traits would run for `outputs`.
pub fn kernel_sources(outputs: impl Outputs, traits: &Traits, stalls: bool) -> Result<Vec<(String, String)>> {
    let (exprs, target) = (exprs(&outputs), Target::new(traits, stalls)?);
    let kernels = Kernels::new(&crate::node::flatten(&Wanted::together(&exprs)?.nodes()).0, &target)?;
    Ok(kernels.sources().map(|(name, source, _)| (name.to_owned(), source.to_owned())).collect())
}

/// The same for the kernels that compute no array.
pub fn other_sources(traits: &Traits) -> Result<Vec<(String, String)>> {
    use wavefold_shaders::{kernels, probes};
    let target = Target::new(traits, false)?;
    let probes = probes::ALL
        .iter()
        .filter(|file| file.1 != probes::COMMON)
        .map(|&(name, file)| (name, target.probe(file, 4)));
    let checked =
        target.subgroups.then_some(None).into_iter().chain(target.natives.iter().copied().map(Some));
    let check = checked.map(|native| ("self-check", super::self_check::source(&target, native)));
    let sampled = |dimension| Handle::Sampled(dimension, crate::DType::F32, Blends::Never);
    let views = [Dimension::Flat, Dimension::Layers, Dimension::Volume]
        .map(|each| ("measure", measuring(sampled(each))));
    Ok(probes
        .chain(check)
        .chain(views)
        .chain(
            [("clear", kernels::CLEAR), ("copy", kernels::COPY), ("gate", kernels::GATE)]
                .map(|(name, file)| (name, file.to_owned())),
        )
        .map(|(name, source)| (name.to_owned(), source))
        .collect())
}
