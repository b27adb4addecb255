//! Waiting for the GPU. wgpu runs callbacks only when polled, so whoever waits must see to that.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::Poll;
use std::thread;
use std::time::Duration;

use web_time::Instant;

use crate::wgpu::{PollType, SubmissionIndex};

use crate::context::{Context, POLL_INTERVAL};
use crate::poller::Poller;
use crate::signal::{Signal, Trigger, signal};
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

impl Wait {
    /// Whether a call can wait in this way. In a browser, nothing blocks.
    pub fn is_possible(self) -> bool {
        self == Self::Yield || cfg!(not(target_family = "wasm"))
    }
}

/// The submissions, which have serial numbers from 1 on.
#[derive(Default)]
struct Flight {
    /// Those that have not been seen to finish. A browser gives no index.
    unfinished: VecDeque<(u64, Option<SubmissionIndex>)>,
    finished: u64,
    /// Each with the submission that it waits for.
    waiters: Vec<(u64, Trigger<()>)>,
}

/// Notes that a submission has finished. It does so on being dropped, since wgpu drops a callback that is
/// due if a host's panics before it.
struct Landing(Weak<Mutex<Flight>>, u64);

impl Drop for Landing {
    fn drop(&mut self) {
        let Some(flight) = self.0.upgrade() else { return };
        let due: Vec<_> = {
            let Flight { unfinished, finished, waiters } = &mut *lock(&flight);
            *finished = self.1.max(*finished);
            unfinished.retain(|(serial, _)| serial > finished);
            waiters.extract_if(.., |(serial, _)| serial <= finished).collect()
        };
        due.into_iter().for_each(|(_, waiter)| waiter.fire(()));
    }
}

pub(crate) struct Progress {
    context: Arc<Context>,
    flight: Arc<Mutex<Flight>>,
    spin: Duration,
    pub(crate) poller: Poller,
}

impl Progress {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        // A software adapter needs the core that spinning would take.
        let software = context.device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        let spin = if software { Duration::ZERO } else { SPIN };
        Self { context, flight: Arc::default(), spin, poller: Poller::default() }
    }

    /// Follows a submission that is in the queue.
    pub(crate) fn track(&self, serial: u64, index: Option<SubmissionIndex>) {
        lock(&self.flight).unfinished.push_back((serial, index));
        self.expect(serial);
    }

    fn expect(&self, serial: u64) {
        let landing = Landing(Arc::downgrade(&self.flight), serial);
        self.context.queue.on_submitted_work_done(move || drop(landing));
    }

    /// Waits until all but the last `spare` of the submissions up to `latest`, which is in the queue, have finished.
    pub(crate) async fn drain(&self, wait: Wait, latest: u64, spare: u64) -> Result<()> {
        let (trigger, finished) = signal();
        match &mut *lock(&self.flight) {
            flight if flight.finished + spare < latest => flight.waiters.push((latest - spare, trigger)),
            _ => trigger.fire(()),
        }
        if finished.awaited()() {
            // This may be within a host's callback, with that of the submission queued behind it.
            self.expect(latest);
        }
        self.until(wait, &finished).await.map(drop)
    }

    pub(crate) fn in_flight(&self) -> usize {
        lock(&self.flight).unfinished.len()
    }

    /// Sleeps while the oldest submission runs, for a [`NAP`] at most.
    fn nap(&self) -> Result<()> {
        let oldest = lock(&self.flight).unfinished.front().and_then(|(_, index)| index.clone());
        match oldest {
            None => {
                // Another thread is running the callback that is waited for.
                thread::yield_now();
                self.context.poll(PollType::Poll)
            }
            submission_index if version::HAS_TIMED_WAITS => {
                self.context.poll(PollType::Wait { submission_index, timeout: Some(NAP) })
            }
            Some(_) => {
                thread::sleep(POLL_INTERVAL);
                self.context.poll(PollType::Poll)
            }
        }
    }

    fn block<T: Send>(&self, signal: &Signal<T>) -> Result<Option<T>> {
        let start = Instant::now();
        loop {
            match signal.try_receive() {
                Some(outcome) => return Ok(outcome),
                None if start.elapsed() < self.spin => self.context.poll(PollType::Poll)?,
                None => self.nap()?,
            }
        }
    }

    async fn sleep<T: Send>(&self, signal: &Signal<T>) -> Result<Option<T>> {
        // A browser runs wgpu's callbacks by itself, once it has control.
        if cfg!(not(target_family = "wasm")) && signal.awaited()() {
            self.poller.ask(&self.context, signal.awaited())?;
        }
        let (mut outcome, mut loss) = (pin!(signal.receive()), pin!(self.context.lost()));
        std::future::poll_fn(|task| match outcome.as_mut().poll(task) {
            Poll::Ready(outcome) => Poll::Ready(Ok(outcome)),
            Poll::Pending => loss.as_mut().poll(task).map(Err),
        })
        .await
    }

    /// Waits for `signal`, which work already submitted must bring about, or until the device is lost.
    pub(crate) async fn until<T: Send>(&self, wait: Wait, signal: &Signal<T>) -> Result<Option<T>> {
        let blocks = (wait == Wait::Block || Poller::is_current()) && cfg!(not(target_family = "wasm"));
        let outcome = if blocks { self.block(signal) } else { self.sleep(signal).await };
        self.context.hear_all().await;
        self.pass_on_panic();
        self.context.check().and(outcome)
    }

    /// Resumes a panic that a host's callback had on the polling thread.
    pub(crate) fn pass_on_panic(&self) {
        if !Poller::is_current() {
            self.context.resume_kept_panic();
        }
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
