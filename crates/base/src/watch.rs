//! Telling the caller how far a job has come, and hearing whether to go on.

use std::ops::ControlFlow;

use crate::{Error, Result};

/// How far a job has come, in the bytes that its steps read and write. A probe or a tuning counts its steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Those of the work that has been done, or handed to the GPU.
    pub done: u64,
    /// Those of the whole job.
    pub total: u64,
}

/// Hears of progress, and says whether to go on.
pub type Watcher = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;

/// Keeps one job's progress.
pub struct Meter<'a> {
    watcher: Option<&'a Watcher>,
    progress: Progress,
}

impl<'a> Meter<'a> {
    /// One that tells `watcher`.
    pub fn new(watcher: Option<&'a Watcher>) -> Self {
        Self { watcher, progress: Progress::default() }
    }

    /// Starts a job.
    pub fn expect(&mut self, total: u64) {
        self.progress = Progress { done: 0, total };
    }

    /// Fails if the caller wants to stop.
    pub fn advance(&mut self, bytes: u64) -> Result<()> {
        self.progress.done = self.progress.total.min(self.progress.done + bytes);
        match self.watcher.map(|watcher| watcher(self.progress)) {
            Some(ControlFlow::Break(())) => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }

    /// Ends the job.
    pub fn finish(&mut self) -> Result<()> {
        if self.progress.done < self.progress.total { self.advance(self.progress.total) } else { Ok(()) }
    }
}
