//! Some drivers report one size of subgroup and compute with another. One workgroup finds them out.

use wavefold_core::{Error, Gpu, Inbox, Interface, Result, Wait};
use wavefold_shaders::kernels;

use crate::lower::Target;

/// Why kernels must do without subgroups, if they must.
pub(super) async fn objection(gpu: &Gpu, target: &Target, wait: Wait) -> Result<Option<String>> {
    let source = target.stand_alone(kernels::SELF_CHECK);
    // Under a budget of a few bytes there is no room to find out.
    let outcome = async {
        gpu.admit(4096)?;
        subgroups_work(
            gpu,
            &target.rewrite.map_or(source.clone(), |rewrite| rewrite(&source)),
            target.threads,
            wait,
        )
        .await
    };
    match outcome.await {
        Ok(right) => Ok((!right).then(|| "its lanes gave wrong values".to_owned())),
        Err(error @ (Error::Backend { .. } | Error::OverBudget { .. })) => Ok(Some(error.to_string())),
        Err(error) => Err(error),
    }
}

/// Whether every thread can reach the lanes that the kernels would expect it to.
async fn subgroups_work(gpu: &Gpu, source: &str, threads: usize, wait: Wait) -> Result<bool> {
    let bytes = threads as u64 * 4;
    gpu.try_source(source).await?;
    let pipeline = gpu.pipeline("self-check", source, Interface { writes: 1, ..Interface::default() })?;
    let marks = gpu.upload(wait, &vec![0; bytes as usize]).await?;
    gpu.record(gpu.dispatch(&pipeline, &[&marks.chunks()[0]], Vec::new(), [1; 3])?.into(), bytes)?;
    let (mut inbox, mut right) = (Inbox::default(), 0);
    let mut count =
        |(), _, words: &[u8]| right += words.chunks(4).filter(|word| *word == 1_u32.to_le_bytes()).count();
    gpu.fetch(wait, &mut inbox, (&marks, bytes), (), &mut count).await?;
    gpu.collect(wait, &mut inbox, &mut count).await?;
    Ok(right == threads)
}
