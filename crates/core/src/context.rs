//! The device, and the guard that turns each of wgpu's ways of failing into an [`Error`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{self, Poll, Waker};
use std::time::Duration;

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

/// What wgpu has still to say of a call.
type Verdict = Pin<Box<dyn Future<Output = Option<wgpu::Error>> + Send>>;

pub(crate) struct Context {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) counters: Counters,
    /// Set once, when the device is lost or submitted work fails: nothing on it can be trusted after.
    loss: Arc<OnceLock<String>>,
    /// Only a browser leaves any.
    verdicts: Mutex<Vec<Verdict>>,
    pub(crate) saboteur: Option<Saboteur>,
}

impl Context {
    /// Takes charge of a device that nobody else uses, and so of its handlers.
    pub(crate) fn own(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let loss = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (loss.clone(), loss.clone());
        device.set_device_lost_callback(move |reason, message| {
            on_loss.get_or_init(|| format!("{reason:?} {message}").trim_end().to_owned());
        });
        device.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| error.to_string());
        }));
        Self { loss, ..Self::guest(device, queue) }
    }

    /// Shares a host's device, and leaves its handlers alone. A loss then shows when a mapping fails.
    pub(crate) fn guest(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            device,
            queue,
            counters: Counters::default(),
            loss: Arc::default(),
            verdicts: Mutex::default(),
            saboteur: None,
        }
    }

    pub(crate) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("wavefold") })
    }

    /// Fails once the device has been lost.
    pub(crate) fn check(&self) -> Result<()> {
        match self.loss.get() {
            Some(reason) => Err(Error::DeviceLost { reason: reason.clone() }),
            None => Ok(()),
        }
    }

    /// Marks the device as lost, and returns the error that every later call will give.
    pub(crate) fn lose(&self, reason: impl ToString) -> Error {
        Error::DeviceLost { reason: self.loss.get_or_init(|| reason.to_string()).clone() }
    }

    /// Runs `call`, and returns as an error whatever wgpu reports meanwhile on this thread.
    pub(crate) fn guard<R>(&self, action: &str, call: impl FnOnce() -> R) -> Result<R> {
        self.saboteur.map_or(Ok(()), |sabotage| sabotage(action, &self.device))?;
        let scopes = FILTERS.map(|filter| self.device.push_error_scope(filter));
        let result = self.catch(call);
        let mut first = None;
        for scope in scopes.into_iter().rev() {
            if cfg!(target_family = "wasm") {
                lock(&self.verdicts).push(Box::pin(scope.pop()));
            } else {
                first = first.or(ready(scope.pop()).flatten());
            }
        }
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
        let usage = wgpu::BufferUsages::MAP_WRITE;
        let descriptor = wgpu::BufferDescriptor { label: None, size: 8, usage, mapped_at_creation: true };
        self.catch(|| self.device.create_buffer(&descriptor).get_mapped_range_mut(..).is_ok())
            .unwrap_or(false)
    }

    /// Whether every guarded call has been judged. An error that comes so late loses the device, since
    /// other work has been built on the call.
    pub(crate) fn has_heard_all(&self) -> bool {
        if cfg!(not(target_family = "wasm")) {
            return true;
        }
        let mut verdicts = lock(&self.verdicts);
        verdicts
            .retain_mut(|verdict| ready(verdict).map(|error| error.map(|error| self.lose(error))).is_none());
        verdicts.is_empty()
    }

    /// Lets wgpu notice finished work and run its callbacks.
    pub(crate) fn poll(&self, how: wgpu::PollType) -> Result<()> {
        match self.catch(|| self.device.poll(how))? {
            Ok(_) | Err(wgpu::PollError::Timeout) => self.check(),
            Err(error) => Err(self.lose(error)),
        }
    }

    /// wgpu panics when the driver reports a fault during a wait.
    fn catch<R>(&self, call: impl FnOnce() -> R) -> Result<R> {
        catch_unwind(AssertUnwindSafe(call)).map_err(|panic| {
            let literal = || panic.downcast_ref::<&str>().copied();
            let message = panic.downcast_ref::<String>().map(String::as_str).or_else(literal);
            self.lose(message.unwrap_or("wgpu panicked"))
        })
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
