//! Waiting for the GPU. wgpu runs callbacks only when polled, so whoever waits must see to that.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::task::{Poll, Waker};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::wgpu::{PollType, SubmissionIndex};

use crate::context::Context;
use crate::{Result, lock, raise, version, wgpu};

/// The longest that one poll blocks: it holds a lock that presenting a frame needs.
const NAP: Duration = Duration::from_millis(1);

/// The polling thread sleeps between polls, because a wait inside the driver holds up submissions.
const BACKGROUND_NAP: Duration = Duration::from_micros(100);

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
    /// Each with its serial number, counted from 1.
    queue: Mutex<VecDeque<(u64, SubmissionIndex)>>,
    finished: AtomicU64,
}

impl Flight {
    fn unfinished(&self) -> MutexGuard<'_, VecDeque<(u64, SubmissionIndex)>> {
        let mut queue = lock(&self.queue);
        let finished = self.finished.load(Ordering::Acquire);
        queue.retain(|&(serial, _)| serial > finished);
        queue
    }

    /// Sleeps until the oldest submission finishes, or for a [`NAP`].
    fn nap(&self, context: &Context) -> Result<()> {
        let oldest = self.unfinished().front().map(|(_, index)| index.clone());
        match oldest {
            None => {
                // Another thread is running the callback that is waited for.
                thread::yield_now();
                context.poll(PollType::Poll)
            }
            submission_index => context.poll(PollType::Wait { submission_index, timeout: Some(NAP) }),
        }
    }
}

pub(crate) struct Progress {
    context: Arc<Context>,
    flight: Arc<Flight>,
    spin: Duration,
    /// Started by the first asynchronous wait.
    poller: Mutex<Option<(mpsc::Sender<Waker>, JoinHandle<()>)>>,
}

impl Progress {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        // A software adapter needs the core that spinning would take.
        let software = context.device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        let spin = if software { Duration::ZERO } else { SPIN };
        Self { context, flight: Arc::default(), spin, poller: Mutex::default() }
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
        let Some(index) = version::submit(&self.context.queue, encoder.finish()) else { return false };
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
        if done() {
            return self.context.check();
        }
        if wait == Wait::Block {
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

    /// Has the polling thread wake `waker` after its next poll.
    pub(crate) fn wake_after_poll(&self, waker: Waker) -> Result<()> {
        let action = "starting the polling thread";
        let mut poller = lock(&self.poller);
        let (sender, _) = match &mut *poller {
            Some(running) => running,
            stopped => {
                let (sender, wakers) = mpsc::channel::<Waker>();
                let context = self.context.clone();
                let run = move || {
                    while let Ok(first) = wakers.recv() {
                        thread::sleep(BACKGROUND_NAP);
                        // A failure is kept in the context, where the woken tasks find it.
                        let _ = context.poll(PollType::Poll);
                        let waiting: Vec<Waker> = wakers.try_iter().chain([first]).collect();
                        waiting.into_iter().for_each(Waker::wake);
                    }
                };
                let spawned = thread::Builder::new().name("wavefold-poll".into()).spawn(run);
                stopped.insert((sender, spawned.map_err(|error| raise::backend(action, error))?))
            }
        };
        sender.send(waker).map_err(|error| raise::backend(action, error))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((sender, thread)) = lock(&self.poller).take() {
            drop(sender);
            // A waker may own the last handle to the engine, and then this is the poller itself.
            if thread.thread().id() != thread::current().id() {
                let _ = thread.join();
            }
        }
    }
}
