//! Waiting for the GPU. wgpu runs callbacks only when polled, so whoever waits must see to that.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Poll, Waker};
use std::thread;
use std::time::Duration;

use web_time::Instant;

use crate::wgpu::{PollType, SubmissionIndex};

use crate::alarm::Alarm;
use crate::context::{Context, POLL_INTERVAL};
use crate::{Result, lock, version, wgpu};

/// The longest that one poll blocks: it holds a lock that presenting a frame needs.
const NAP: Duration = Duration::from_millis(1);

/// How long a blocked thread polls without sleeping, since waking costs more than a small kernel.
const SPIN: Duration = Duration::from_millis(20);

/// Who polls the device while a call waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// The calling thread, so the call's future is ready the first time that it is polled.
    Block,
    /// A background thread, so the call's future completes under any executor.
    Yield,
}

/// The submissions that have not been seen to finish.
#[derive(Default)]
struct Flight {
    /// Each with its serial number, counted from 1. A browser gives no index.
    queue: Mutex<VecDeque<(u64, Option<SubmissionIndex>)>>,
    finished: AtomicU64,
}

impl Flight {
    fn unfinished(&self) -> MutexGuard<'_, VecDeque<(u64, Option<SubmissionIndex>)>> {
        let mut queue = lock(&self.queue);
        let finished = self.finished.load(Ordering::Acquire);
        queue.retain(|&(serial, _)| serial > finished);
        queue
    }

    /// Sleeps while the oldest submission runs, for a [`NAP`] at most.
    fn nap(&self, context: &Context) -> Result<()> {
        let oldest = self.unfinished().front().and_then(|(_, index)| index.clone());
        match oldest {
            None => {
                // Another thread is running the callback that is waited for.
                thread::yield_now();
                context.poll(PollType::Poll)
            }
            submission_index if version::HAS_TIMED_WAITS => {
                context.poll(PollType::Wait { submission_index, timeout: Some(NAP) })
            }
            Some(_) => {
                thread::sleep(POLL_INTERVAL);
                context.poll(PollType::Poll)
            }
        }
    }
}

pub(crate) struct Progress {
    context: Arc<Context>,
    flight: Arc<Flight>,
    spin: Duration,
    alarm: Alarm,
}

impl Progress {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        // A software adapter needs the core that spinning would take.
        let software = context.device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        let spin = if software { Duration::ZERO } else { SPIN };
        Self { context, flight: Arc::default(), spin, alarm: Alarm::default() }
    }

    /// Submits an encoder and tracks it; false if the queue refused it. Calls must not overlap.
    pub(crate) fn submit(&self, encoder: wgpu::CommandEncoder) -> bool {
        let serial = self.context.counters.submissions.add(1) + 1;
        let flight = Arc::downgrade(&self.flight);
        encoder.on_submitted_work_done(move || {
            if let Some(flight) = flight.upgrade() {
                flight.finished.fetch_max(serial, Ordering::Release);
            }
        });
        let index = version::submit(&self.context.queue, encoder.finish());
        if index.is_none() && cfg!(not(target_family = "wasm")) {
            return false;
        }
        self.flight.unfinished().push_back((serial, index));
        true
    }

    /// Waits until all but the last `spare` of the submissions made so far have finished.
    pub(crate) async fn drain(&self, wait: Wait, spare: u64) -> Result<()> {
        let target = self.context.counters.submissions.get().saturating_sub(spare);
        self.until(wait, || self.flight.finished.load(Ordering::Acquire) >= target).await
    }

    pub(crate) fn in_flight(&self) -> usize {
        self.flight.unfinished().len()
    }

    /// Waits until `done`, which work already submitted must bring about, or until the device is lost.
    pub(crate) async fn until(&self, wait: Wait, done: impl Fn() -> bool) -> Result<()> {
        let done = || done() && self.context.has_heard_all();
        if done() {
            return self.context.check();
        }
        if wait == Wait::Block && cfg!(not(target_family = "wasm")) {
            let start = Instant::now();
            while !done() {
                if start.elapsed() < self.spin {
                    self.context.poll(PollType::Poll)?;
                    std::hint::spin_loop();
                } else {
                    self.flight.nap(&self.context)?;
                }
            }
            return self.context.check();
        }
        std::future::poll_fn(|task| {
            let finished = done();
            self.context.check()?;
            if finished {
                return Poll::Ready(Ok(()));
            }
            self.wake_after_poll(task.waker().clone())?;
            Poll::Pending
        })
        .await
    }

    /// Wakes `waker` once the device has been polled again.
    pub(crate) fn wake_after_poll(&self, waker: Waker) -> Result<()> {
        self.alarm.set(&self.context, waker)
    }

    /// Ends the polling thread, and waits for that.
    pub(crate) fn stop_polling(&self) {
        self.alarm.stop();
    }
}

/// Runs a call whose waits are [`Wait::Block`]. A browser cannot wait, so there it fails if it would have to.
pub fn block_on<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    #[cfg(not(target_family = "wasm"))]
    return pollster::block_on(call);
    #[cfg(target_family = "wasm")]
    crate::context::ready(call)
        .unwrap_or_else(|| Err(crate::raise::unsupported("waiting in a browser", "the call's `_async` twin")))
}
