//! Shares a stage's tasks among threads, a wave at a time. How work is cut into tasks never depends on
//! the number of threads, so neither do the results.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use wavefold_base::{Result, lock};

use wavefold_base::Meter;

/// The fewest positions in one task.
pub const TASK: usize = 1 << 15;
/// The cycles of work that are worth waking one more thread for.
pub const CYCLES_PER_THREAD: f64 = 100_000.0;
/// Between waves, the caller hears of progress and may cancel.
const WAVE: usize = 256;
const LONGEST_TASK: usize = 1 << 20;

/// The positions in each task of a stage that has `count`, and need not keep a task in the cache.
pub(super) fn task_size(count: usize) -> usize {
    (count / WAVE).next_power_of_two().clamp(TASK, LONGEST_TASK)
}

pub(super) struct Workers<'a, 'b> {
    pub(super) meter: &'a mut Meter<'b>,
    /// What the whole stage moves, and about how long it takes one core.
    pub(super) bytes: u64,
    pub(super) cycles: f64,
}

impl Workers<'_, '_> {
    /// The results of `work` on each of `tasks`, out of the stage's `total`.
    pub(super) fn share<T: Send, R: Send>(
        &self,
        tasks: Vec<T>,
        total: usize,
        work: impl Fn(T) -> R + Sync + Send,
    ) -> Vec<R> {
        let fewest = (CYCLES_PER_THREAD * total as f64 / self.cycles).ceil().max(1.0) as usize;
        // Counting rayon's threads starts them, which a small job should not pay for.
        if tasks.len() / fewest < 2 {
            return tasks.into_iter().map(work).collect();
        }
        let threads = (tasks.len() / fewest).min(rayon::current_num_threads());
        // Threads take one task at a time, so that they finish together. None waits at a lock for another.
        let (slots, next) = (
            Vec::from_iter(tasks.into_iter().map(|task| Mutex::new((Some(task), None)))),
            AtomicUsize::new(0),
        );
        let drain = || {
            while let Some(slot) = slots.get(next.fetch_add(1, Ordering::Relaxed)) {
                let (task, result) = &mut *lock(slot);
                *result = task.take().map(&work);
            }
        };
        // The caller is one of them: it starts at once, and need not be woken at the end.
        rayon::in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| drain()));
            drain();
        });
        slots.iter().filter_map(|slot| lock(slot).1.take()).collect()
    }

    /// Gives `wave` the tasks, up to `size` at a time.
    pub(super) fn waves<T>(
        &mut self,
        mut tasks: impl ExactSizeIterator<Item = T>,
        size: usize,
        mut wave: impl FnMut(&Self, Vec<T>, usize),
    ) -> Result<()> {
        let total = tasks.len();
        while tasks.len() > 0 {
            let before = tasks.len();
            wave(self, tasks.by_ref().take(size).collect(), total);
            self.meter.advance(self.bytes / total as u64 * (before - tasks.len()) as u64)?;
        }
        Ok(())
    }

    /// Runs `work` on each task, and gives `take` the results in order.
    pub(super) fn each<T: Send, R: Send>(
        &mut self,
        tasks: impl ExactSizeIterator<Item = T>,
        work: impl Fn(T) -> R + Sync + Send,
        mut take: impl FnMut(R),
    ) -> Result<()> {
        self.waves(tasks, WAVE, |workers, wave, total| {
            workers.share(wave, total, &work).into_iter().for_each(&mut take)
        })
    }
}
