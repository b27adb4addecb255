//! Transfers without a staging copy, where the device's memory is the host's.

use crate::signal::signal;
use crate::transfer::fill;
use crate::wgpu::{self, MapMode};
use crate::{Gpu, Result, Storage, Wait};

/// Unmaps a buffer, also if the wait for its mapping is given up.
struct Mapped<'a>(&'a Gpu, &'a wgpu::Buffer);

impl Drop for Mapped<'_> {
    fn drop(&mut self) {
        // It fails only if the mapping did, which has been reported.
        let _ = self.0.context.guard("unmapping an array", || self.1.unmap());
    }
}

impl Gpu {
    /// Maps a buffer from the pool once the work that uses it has run.
    async fn map<'a>(&'a self, wait: Wait, buffer: &'a wgpu::Buffer, mode: MapMode) -> Result<Mapped<'a>> {
        self.stream.flush()?;
        let ((trigger, outcome), mapped) = (signal(), Mapped(self, buffer));
        self.context
            .guard("mapping an array", || buffer.map_async(mode, .., |result| trigger.fire(result)))?;
        match self.stream.progress.until(wait, &outcome).await? {
            Some(Err(error)) => Err(self.context.lose(error)),
            _ => Ok(mapped),
        }
    }

    pub(crate) async fn write_in_place(&self, wait: Wait, storage: &Storage, bytes: &[u8]) -> Result<()> {
        for (chunk, part) in storage.chunks.iter().zip(bytes.chunks(self.chunk_bytes() as usize)) {
            let _mapped = self.map(wait, &chunk.buffer, MapMode::Write).await?;
            let mut view = chunk.buffer.get_mapped_range_mut(..).map_err(|error| self.context.lose(error))?;
            fill(view.slice(..part.len()), part);
            self.context.counters.uploaded_bytes.add(part.len() as u64);
        }
        Ok(())
    }

    /// Whether [`read_in_place`](Self::read_in_place) can, and should, be used for this many bytes.
    pub fn reads_in_place(&self, bytes: u64) -> bool {
        self.sharing.reads(bytes)
    }

    /// Gives `deliver` each piece of the first `bytes`, with its offset. No other work may use the storage
    /// meanwhile, which is why it must be borrowed uniquely.
    pub async fn read_in_place(
        &self,
        wait: Wait,
        storage: &mut Storage,
        bytes: u64,
        mut deliver: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        if let Some(receipt) = self.send_for_receipt()? {
            self.accept(wait, &receipt).await?;
        }
        for (chunk, start) in storage.chunks.iter().zip((0..bytes).step_by(self.chunk_bytes() as usize)) {
            let (_mapped, size) =
                (self.map(wait, &chunk.buffer, MapMode::Read).await?, self.chunk_bytes().min(bytes - start));
            let view = chunk.buffer.get_mapped_range(..).map_err(|error| self.context.lose(error))?;
            deliver(start as usize, &view[..size as usize]);
            self.context.counters.downloaded_bytes.add(size);
        }
        Ok(())
    }
}
