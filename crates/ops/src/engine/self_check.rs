//! Some drivers report one size of subgroup and compute with another. One workgroup finds them out.

use wavefold_core::{Gpu, Inbox, Interface, Result, Wait};
use wavefold_shaders::kernels;

use crate::lower::Target;

/// Whether every thread can reach the lanes that the kernels would expect it to.
pub(super) async fn subgroups_work(gpu: &Gpu, target: &Target, wait: Wait) -> Result<bool> {
    let (threads, bytes) = (target.threads, target.threads as u64 * 4);
    let source = target.stand_alone(kernels::SELF_CHECK);
    let pipeline = gpu.pipeline(
        "self-check",
        &source,
        Interface { reads: 0, writes: 1, immediate_bytes: 0, foreign: false },
    )?;
    let marks = gpu.upload(wait, &vec![0; bytes as usize]).await?;
    gpu.record(gpu.dispatch(&pipeline, &[&marks.chunks()[0]], Vec::new(), [1; 3])?.into(), bytes)?;
    let (mut inbox, mut right) = (Inbox::default(), 0);
    let mut count =
        |(), _, words: &[u8]| right += words.chunks(4).filter(|word| *word == 1_u32.to_le_bytes()).count();
    gpu.fetch(wait, &mut inbox, (&marks, bytes), (), &mut count).await?;
    gpu.collect(wait, &mut inbox, &mut count).await?;
    Ok(right == threads)
}
