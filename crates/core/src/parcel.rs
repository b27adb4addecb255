//! One staging buffer on its way to the host.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use crate::wgpu::{self, BufferAsyncError};

use crate::Result;
use crate::context::Context;
use crate::odometer::RECEIPT_BYTES;
use crate::signal::{Signal, Trigger, signal};
use crate::staging::Slot;

type Mapping = Result<(), BufferAsyncError>;

/// What the reader shares with the callback. The last of them gives the buffer back.
struct Shared {
    /// Not strong, since the queue keeps the callback.
    context: Weak<Context>,
    buffer: wgpu::Buffer,
    slot: Option<Slot>,
    /// What the odometer must say.
    receipt: AtomicU32,
    /// Whether the callback has seen it mapped.
    mapped: AtomicBool,
}

impl Shared {
    fn is_mapped(&self) -> bool {
        self.mapped.load(Relaxed) || self.buffer.get_mapped_range(..).is_ok()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let unmap =
            |context: Arc<Context>| context.guard("unmapping a staging buffer", || self.buffer.unmap());
        if !self.is_mapped() || matches!(self.context.upgrade().map(unmap), Some(Ok(()))) {
            self.slot.take().into_iter().for_each(Slot::recycle);
        }
    }
}

/// The side of a parcel that has it mapped.
pub(crate) struct Courier(Arc<Shared>, Trigger<Mapping>);

impl Courier {
    /// The buffer to map for reading once its copy has been submitted, and the callback for that.
    pub(crate) fn send(self, receipt: u32) -> (wgpu::Buffer, impl FnOnce(Mapping) + Send) {
        self.0.receipt.store(receipt, Relaxed);
        (self.0.buffer.clone(), move |mapping: Mapping| {
            let Self(shared, trigger) = self;
            shared.mapped.store(mapping.is_ok(), Relaxed);
            drop(shared);
            trigger.fire(mapping);
        })
    }
}

/// How a parcel has come.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fate {
    Whole,
    /// Its encoder was dropped.
    NeverSent,
    /// Some of the work before it did not run.
    Spoilt,
}

pub(crate) struct Parcel {
    shared: Arc<Shared>,
    pub(crate) mapped: Signal<Mapping>,
}

impl Parcel {
    pub(crate) fn new(context: &Arc<Context>, slot: Slot) -> (Self, Courier) {
        let (trigger, mapped) = signal();
        let shared = Arc::new(Shared {
            context: Arc::downgrade(context),
            buffer: slot.buffer.clone(),
            slot: Some(slot),
            receipt: 0.into(),
            mapped: false.into(),
        });
        (Self { shared: shared.clone(), mapped }, Courier(shared, trigger))
    }

    pub(crate) fn buffer(&self) -> &wgpu::Buffer {
        &self.shared.buffer
    }

    /// Judges it by what its signal gave.
    pub(crate) fn fate(&self, context: &Context, mapping: Option<Mapping>) -> Result<Fate> {
        match mapping {
            Some(Err(error)) => return Err(context.lose(error)),
            None if !self.shared.is_mapped() => return Ok(Fate::NeverSent),
            _ => {}
        }
        let end = self.buffer().size() - RECEIPT_BYTES;
        let receipt = self.buffer().get_mapped_range(end..).map_err(|error| context.lose(error))?;
        Ok(if receipt[..4] == self.shared.receipt.load(Relaxed).to_le_bytes() {
            Fate::Whole
        } else {
            Fate::Spoilt
        })
    }

    /// For a parcel of the engine's own stream, whose `fate` is that of all the work before it.
    pub(crate) fn vouch(&self, context: &Context, fate: Fate) -> Result<()> {
        if fate != Fate::Whole {
            return Err(context.lose("submitted work did not run, as after a timeout or for want of memory"));
        }
        context.proven.store(self.shared.receipt.load(Relaxed), Relaxed);
        Ok(())
    }

    /// Gives `read` its first `bytes`, once it has come whole.
    pub(crate) fn open(&self, context: &Context, bytes: usize, read: impl FnOnce(&[u8])) -> Result<()> {
        if bytes > 0 {
            // A browser copies all that is asked for.
            let view = self.buffer().get_mapped_range(..bytes.next_multiple_of(4) as u64);
            read(&view.map_err(|error| context.lose(error))?[..bytes]);
        }
        Ok(())
    }
}
