//! One of wgpu's callbacks, as a future.

use std::sync::{Arc, Weak};

use futures_intrusive::channel::shared::{OneshotReceiver, OneshotSender, oneshot_channel};

use crate::context::ready;

/// The callback's end.
pub(crate) struct Trigger<T: 'static> {
    sender: OneshotSender<T>,
    _alive: Arc<()>,
}

impl<T> Trigger<T> {
    pub(crate) fn fire(self, value: T) {
        // Nobody may be listening any more.
        let _ = self.sender.send(value);
    }
}

/// The waiter's end. It gives nothing if the trigger is dropped, as wgpu does with the callbacks that
/// follow one which panics, and with those of an encoder that is never submitted.
pub(crate) struct Signal<T: 'static> {
    receiver: OneshotReceiver<T>,
    trigger: Weak<()>,
}

pub(crate) fn signal<T: Send>() -> (Trigger<T>, Signal<T>) {
    let ((sender, receiver), alive) = (oneshot_channel(), Arc::new(()));
    let trigger = Arc::downgrade(&alive);
    (Trigger { sender, _alive: alive }, Signal { receiver, trigger })
}

impl<T: Send> Signal<T> {
    pub(crate) async fn receive(&self) -> Option<T> {
        self.receiver.receive().await
    }

    /// As [`receive`](Self::receive), if that would not wait.
    pub(crate) fn try_receive(&self) -> Option<Option<T>> {
        ready(self.receive())
    }

    /// Tells whether the trigger has yet to be fired or dropped.
    pub(crate) fn awaited(&self) -> impl Fn() -> bool + Send + use<T> {
        let trigger = self.trigger.clone();
        move || trigger.strong_count() > 0
    }
}
