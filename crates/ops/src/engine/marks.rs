//! A plan's marks, which come back from each frame without a wait.

use std::sync::{Arc, Mutex};

use wavefold_core::{Gpu, Readback, Result, Storage, lock, wgpu};

use super::results::judge;
use crate::node::{Charge, Mark, Payload};

/// This many frames' marks can be on their way without a new buffer.
const FRAMES: usize = 8;

pub(super) struct Marks {
    charges: Vec<Charge>,
    /// The plan's recording keeps these while a frame that has them is under way.
    words: Vec<Arc<Storage>>,
    under_way: Mutex<Vec<Readback>>,
}

impl Marks {
    /// `words` are the results for `marks`.
    pub(super) fn new(gpu: &Gpu, marks: &[Mark], words: &[Payload]) -> Result<Self> {
        if !marks.is_empty() {
            gpu.reserve_readbacks(FRAMES, marks.len())?;
        }
        let words = words.iter().filter_map(Payload::storage).cloned().collect();
        Ok(Self { charges: marks.iter().map(Mark::charge).collect(), words, under_way: Mutex::default() })
    }

    /// Follows the plan's commands in `encoder`.
    pub(super) fn send_for(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        if !self.words.is_empty() {
            let readback =
                gpu.read_back(encoder, &Vec::from_iter(self.words.iter().map(|word| (&**word, 4))))?;
            lock(&self.under_way).push(readback);
        }
        Ok(())
    }

    fn judge(&self, readback: &Readback) -> Result<()> {
        let mut words = vec![0; self.words.len()];
        readback.deliver(|mark, _, bytes| words[mark] = bytemuck::pod_read_unaligned(bytes))?;
        judge(self.charges.iter().copied(), &words)
    }

    /// Fails with the first mistake in the frames that have come back since the last call.
    pub(super) fn report(&self, gpu: &Gpu) -> Result<()> {
        let mut verdict = gpu.check();
        lock(&self.under_way).retain_mut(|readback| match readback.has_arrived() {
            Ok(arrived) => {
                if arrived && verdict.is_ok() {
                    verdict = self.judge(readback);
                }
                !arrived
            }
            // A frame that never ran has made no mistake.
            Err(_) => false,
        });
        verdict
    }
}
