//! The sum of a mapped file that is twenty times the memory budget.

use std::io::Write;
use std::time::Instant;

use anyhow::Result;
use memmap2::Mmap;
use wavefold::Array;

use super::data::{Data, total, verify};
use super::timing::{Measured, measure_rounds};
use crate::memory::own_memory;
use crate::terminal::{mebibytes, note};

pub(super) const NAME: &str = "stream_sum_f32";
/// The file holds the benchmark's input this many times.
const COPIES: usize = 10;

struct Floats(Mmap);

impl AsRef<[f32]> for Floats {
    fn as_ref(&self) -> &[f32] {
        bytemuck::cast_slice(&self.0)
    }
}

pub(super) fn run(data: &Data) -> Result<Measured> {
    let (host, mut file) = (&data.input(0)?.host, tempfile::tempfile()?);
    (0..COPIES).try_for_each(|_| file.write_all(bytemuck::cast_slice(host)))?;
    let want = COPIES as f64 * total(host.len(), |index| host[index].into());
    let engine = data.builder.clone().memory_budget((2 * data.count as u64).max(2 << 20)).gpu()?;
    let before = own_memory();
    // SAFETY: the file has no name, and is not changed again.
    let floats = Array::from_shared(Floats(unsafe { Mmap::map(&file) }?));
    let mut first = None;
    let measured = measure_rounds(data, &engine, 1, 4 * COPIES * data.count, || {
        let start = Instant::now();
        verify(&[engine.scalar(&floats.sum())?], 1e-6, |_| want)?;
        first.get_or_insert(start.elapsed());
        Ok(start.elapsed())
    })?;
    note(format_args!(
        "{NAME}: the first sum, which compiles and maps the pages, took {:.0?}",
        first.unwrap_or_default()
    ));
    if let Some((before, after)) = before.zip(own_memory()) {
        note(format_args!(
            "{NAME}: the process's own memory grew by {:.0} MiB",
            mebibytes(after.saturating_sub(before))
        ));
    }
    Ok(measured)
}
