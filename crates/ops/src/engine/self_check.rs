//! Before kernels rely on a feature that has a portable twin, one workgroup finds out whether it works.

use wavefold_core::{Error, Gpu, Inbox, Interface, Result, Wait};
use wavefold_shaders::{Native, kernels};

use crate::lower::Target;

/// The source of the check of some arithmetic, or else of subgroups.
pub(super) fn source(target: &Target, native: Option<Native>) -> String {
    let file = match native {
        None => kernels::CHECK_LANES,
        Some(Native::Wide) => kernels::CHECK_WIDE,
        Some(Native::Half) => kernels::CHECK_HALF,
    };
    Target { natives: Vec::new(), ..target.clone() }.stand_alone(&[kernels::SELF_CHECK, file].join("\n"))
}

/// `target`, without whatever fails its check.
pub(super) async fn proven(gpu: &Gpu, mut target: Target, wait: Wait) -> Result<Target> {
    let info = gpu.device().adapter_info();
    if target.subgroups
        && let Some(objection) = objection(gpu, &target, None, wait).await?
    {
        log::warn!(
            "{} failed a check of its subgroups of {} to {} lanes, so kernels will use workgroup memory instead: {objection}",
            info.name,
            info.subgroup_min_size,
            info.subgroup_max_size
        );
        target = target.without_subgroups();
    }
    for native in std::mem::take(&mut target.natives) {
        match objection(gpu, &target, Some(native), wait).await? {
            // This is no fault of a driver's: WGSL leaves it the choice of how to round an f16.
            Some(objection) => {
                log::info!("kernels will not use {}'s {native:?} arithmetic: {objection}", info.name)
            }
            None => target.natives.push(native),
        }
    }
    Ok(target)
}

async fn objection(gpu: &Gpu, target: &Target, native: Option<Native>, wait: Wait) -> Result<Option<String>> {
    let source = source(target, native);
    // Under a budget of a few bytes there is no room to find out.
    let outcome = async {
        gpu.admit(4096)?;
        passes(gpu, &target.rewrite.map_or(source.clone(), |rewrite| rewrite(&source)), target.threads, wait)
            .await
    };
    match outcome.await {
        Ok(right) => Ok((!right).then(|| "it gave other values than it should".to_owned())),
        Err(error @ (Error::Backend { .. } | Error::OverBudget { .. })) => Ok(Some(error.to_string())),
        Err(error) => Err(error),
    }
}

async fn passes(gpu: &Gpu, source: &str, threads: usize, wait: Wait) -> Result<bool> {
    let bytes = threads as u64 * 4;
    gpu.try_source(source).await?;
    let pipeline = gpu.pipeline("self-check", source, &Interface { writes: 1, ..Interface::default() })?;
    let marks = gpu.upload(wait, &vec![0; bytes as usize]).await?;
    gpu.record(gpu.dispatch(&pipeline, &[&marks.chunks()[0]], Vec::new(), [1; 3])?.into(), bytes)?;
    let (mut inbox, mut right) = (Inbox::default(), 0);
    let mut count =
        |(), _, words: &[u8]| right += words.chunks(4).filter(|word| *word == 1_u32.to_le_bytes()).count();
    gpu.fetch(wait, &mut inbox, (&marks, bytes), (), &mut count).await?;
    gpu.collect(wait, &mut inbox, &mut count).await?;
    Ok(right == threads)
}
