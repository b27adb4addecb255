//! The right to submit, which keeps batches in order.
//!
//! wgpu runs a host's callbacks at the end of a submission, and they may call an engine. By then the work
//! is in the queue. So a thread that comes back into any engine first passes on the turn that it holds.

use std::cell::Cell;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use crate::lock;

thread_local! {
    static HELD: Cell<Option<Arc<Turn>>> = const { Cell::new(None) };
}

#[derive(Default)]
pub(crate) struct Turn {
    taken: Mutex<bool>,
    free: Condvar,
}

/// Passes the turn on when it is dropped, unless that has been done.
pub(crate) struct Holder(());

impl Drop for Holder {
    fn drop(&mut self) {
        Turn::pass();
    }
}

impl Turn {
    pub(crate) fn take(self: &Arc<Self>) -> Holder {
        Self::pass();
        let mut taken =
            self.free.wait_while(lock(&self.taken), |taken| *taken).unwrap_or_else(PoisonError::into_inner);
        // A thread that is ending has nowhere to keep it.
        *taken = HELD.try_with(|held| held.set(Some(self.clone()))).is_ok();
        Holder(())
    }

    pub(crate) fn pass() {
        if let Ok(Some(turn)) = HELD.try_with(Cell::take) {
            *lock(&turn.taken) = false;
            turn.free.notify_one();
        }
    }
}
