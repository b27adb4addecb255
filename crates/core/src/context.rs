//! The device, and the guard that turns each of wgpu's ways of failing into an [`Error`].

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::pin;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{self, Poll, Waker};
use std::time::Duration;

use futures_intrusive::sync::ManualResetEvent;

use crate::wgpu::ErrorFilter;

use crate::stats::Counters;
use crate::{Error, Result, lock, raise, wgpu};

const FILTERS: [ErrorFilter; 3] = [ErrorFilter::Internal, ErrorFilter::Validation, ErrorFilter::OutOfMemory];

/// The sleep between polls that do not wait.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_micros(100);

/// The output of one of wgpu's futures that native backends complete at once.
pub(crate) fn ready<T>(future: impl Future<Output = T>) -> Option<T> {
    match pin!(future).poll(&mut task::Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}

/// For tests: it runs before each call into wgpu, with that call's description, and may fail in its place.
pub type Saboteur = fn(&str, &wgpu::Device) -> Result<()>;

/// For tests: it runs before each pass or run of copies is encoded, and says whether to leave that out.
pub type Dropper = fn() -> bool;

/// What a host's callback panicked with.
pub(crate) type Panic = Box<dyn Any + Send>;

/// What is known of the device's state, also to its callbacks.
struct Health {
    /// Set once, when the device is lost or submitted work fails: nothing on it can be trusted after.
    loss: OnceLock<String>,
    lost: ManualResetEvent,
    /// The guarded calls that wgpu has still to judge. Only a browser leaves any.
    unjudged: AtomicUsize,
    judged: ManualResetEvent,
}

impl Health {
    fn lose(&self, reason: impl ToString) -> Error {
        let reason = self.loss.get_or_init(|| reason.to_string()).clone();
        self.lost.set();
        raise::device_lost(reason)
    }

    /// An error that comes late loses the device, since other work has been built on the call.
    #[cfg(target_family = "wasm")]
    fn hear(
        self: &Arc<Self>,
        verdict: impl Future<Output = Option<wgpu::Error>> + 'static,
    ) -> Option<wgpu::Error> {
        let health = self.clone();
        health.unjudged.fetch_add(1, Relaxed);
        health.judged.reset();
        wasm_bindgen_futures::spawn_local(async move {
            verdict.await.map(|error| health.lose(error));
            if health.unjudged.fetch_sub(1, Relaxed) == 1 {
                health.judged.set();
            }
        });
        None
    }

    #[cfg(not(target_family = "wasm"))]
    fn hear(&self, verdict: impl Future<Output = Option<wgpu::Error>>) -> Option<wgpu::Error> {
        ready(verdict).flatten()
    }
}

pub(crate) struct Context {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) counters: Counters,
    /// The latest receipt that has come back for the engine's own stream.
    pub(crate) proven: AtomicU32,
    health: Arc<Health>,
    /// One that happened on the polling thread, until a call of the host's can take it.
    kept_panic: Mutex<Option<Panic>>,
    pub(crate) saboteur: Option<Saboteur>,
    pub(crate) dropper: Option<Dropper>,
}

impl Context {
    /// Takes charge of a device that it has opened. Errors outside the engine's calls are the host's, as ever.
    pub(crate) fn own(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let context = Self::guest(device, queue);
        let health = context.health.clone();
        context.device.set_device_lost_callback(move |reason, message| {
            health.lose(format!("{reason:?} {message}").trim_end());
        });
        context
    }

    /// Shares a host's device, and leaves its handlers alone. A loss then shows when a mapping fails.
    pub(crate) fn guest(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let [lost, judged] = [false, true].map(ManualResetEvent::new);
        Self {
            device,
            queue,
            counters: Counters::default(),
            proven: 0.into(),
            health: Arc::new(Health { loss: OnceLock::new(), lost, unjudged: 0.into(), judged }),
            kept_panic: Mutex::default(),
            saboteur: None,
            dropper: None,
        }
    }

    pub(crate) fn drops_commands(&self) -> bool {
        self.dropper.is_some_and(|drops| drops())
    }

    pub(crate) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("wavefold") })
    }

    /// Fails once the device has been lost.
    pub(crate) fn check(&self) -> Result<()> {
        match self.health.loss.get() {
            Some(reason) => Err(raise::device_lost(reason.clone())),
            None => Ok(()),
        }
    }

    /// Marks the device as lost, and returns the error that every later call will give.
    pub(crate) fn lose(&self, reason: impl ToString) -> Error {
        self.health.lose(reason)
    }

    /// Completes with that error, if there ever is one.
    pub(crate) async fn lost(&self) -> Error {
        self.health.lost.wait().await;
        self.lose("")
    }

    /// Runs `call`, and returns as an error whatever wgpu reports meanwhile on this thread. It must not poll or
    /// submit work, which runs the host's callbacks: see [`hosting`](Self::hosting).
    pub(crate) fn guard<R>(&self, action: &str, call: impl FnOnce() -> R) -> Result<R> {
        self.saboteur.map_or(Ok(()), |sabotage| sabotage(action, &self.device))?;
        let scopes = FILTERS.map(|filter| self.device.push_error_scope(filter));
        let result = self.catch(call);
        let first =
            scopes.into_iter().rev().fold(None, |first, scope| first.or(self.health.hear(scope.pop())));
        self.check()?;
        match first {
            None => result,
            Some(wgpu::Error::OutOfMemory { .. }) => Err(raise::out_of_memory(action)),
            Some(error) => Err(self.failure(action, error)),
        }
    }

    /// The error for a call that wgpu refused. On a host's device that may be the first sign of its loss.
    pub(crate) fn failure(&self, action: &str, reason: impl ToString) -> Error {
        if self.answers() {
            raise::backend(action, reason)
        } else {
            self.lose("it gives out no more buffers")
        }
    }

    /// Whether the device is still there. A lost one raises no error, and gives out dead objects that do.
    fn answers(&self) -> bool {
        let _quiet =
            FILTERS.map(|filter| self.device.push_error_scope(filter)).into_iter().rev().collect::<Vec<_>>();
        let usage = wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC;
        let descriptor = wgpu::BufferDescriptor { label: None, size: 8, usage, mapped_at_creation: true };
        self.catch(|| self.device.create_buffer(&descriptor).get_mapped_range_mut(..).is_ok())
            .unwrap_or(false)
    }

    /// Whether every guarded call has been judged.
    pub(crate) fn has_heard_all(&self) -> bool {
        self.health.unjudged.load(Relaxed) == 0
    }

    pub(crate) async fn hear_all(&self) {
        if !self.has_heard_all() {
            self.health.judged.wait().await;
        }
    }

    /// Runs a call in which wgpu may run the host's callbacks. It has no error scope, which would take their errors.
    /// A panic is wgpu's, if the driver has reported a fault, and is otherwise the host's to be given back.
    pub(crate) fn hosting<R>(&self, call: impl FnOnce() -> R) -> Result<Result<R, Panic>> {
        match catch_unwind(AssertUnwindSafe(call)) {
            Err(panic) if !self.answers() => Err(self.lose(message_of(&panic))),
            outcome => Ok(outcome),
        }
    }

    /// Lets wgpu notice finished work and run its callbacks. No lock may be held.
    pub(crate) fn poll(&self, how: wgpu::PollType) -> Result<()> {
        match self.hosting(|| self.device.poll(how))?.unwrap_or_else(|panic| resume_unwind(panic)) {
            Ok(_) | Err(wgpu::PollError::Timeout) => self.check(),
            Err(error) => Err(self.lose(error)),
        }
    }

    /// Runs `call` on a thread that is not the host's.
    pub(crate) fn keeping_panics<R>(&self, call: impl FnOnce() -> R) -> Option<R> {
        catch_unwind(AssertUnwindSafe(call))
            .map_err(|panic| _ = lock(&self.kept_panic).get_or_insert(panic))
            .ok()
    }

    pub(crate) fn resume_kept_panic(&self) {
        let kept = lock(&self.kept_panic).take();
        if let Some(panic) = kept {
            resume_unwind(panic);
        }
    }

    /// wgpu panics when the driver reports some faults.
    fn catch<R>(&self, call: impl FnOnce() -> R) -> Result<R> {
        catch_unwind(AssertUnwindSafe(call)).map_err(|panic| self.lose(message_of(&panic)))
    }

    pub(crate) fn create_buffer(
        &self,
        label: &str,
        size: u64,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        // Only a staging buffer for uploads is wanted mapped.
        let mapped_at_creation = usage == wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC;
        let descriptor = wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation };
        self.counters.buffers_created.add(1);
        self.guard(&format!("allocating {size} bytes"), || self.device.create_buffer(&descriptor))
    }
}

fn message_of(panic: &Panic) -> &str {
    let literal = || panic.downcast_ref::<&str>().copied();
    panic.downcast_ref::<String>().map(String::as_str).or_else(literal).unwrap_or("wgpu panicked")
}
