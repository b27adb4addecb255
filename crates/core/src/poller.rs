//! The thread that polls the device for those who cannot: tasks that wait, and work that is held back.

use std::cell::Cell;
use std::sync::mpsc::{self, TryRecvError};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use crate::context::{Context, POLL_INTERVAL};
use crate::{Result, lock, raise, wgpu};

/// Runs after each poll, for as long as it returns true.
type Errand = Box<dyn FnMut() -> bool + Send>;

thread_local! {
    static POLLING: Cell<bool> = const { Cell::new(false) };
}

/// Started by its first errand. It sleeps between polls, because a wait inside the driver holds up submissions.
#[derive(Default)]
pub(crate) struct Poller(Mutex<Option<(mpsc::Sender<Errand>, JoinHandle<()>)>>);

fn run(context: &Context, requests: &mpsc::Receiver<Errand>) {
    POLLING.set(true);
    while let Ok(first) = requests.recv() {
        let mut errands = vec![first];
        while !errands.is_empty() {
            thread::sleep(POLL_INTERVAL);
            loop {
                match requests.try_recv() {
                    Ok(errand) => errands.push(errand),
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => return,
                }
            }
            // A failure is kept in the context, which tells whoever waits.
            context.keeping_panics(|| _ = context.poll(wgpu::PollType::Poll));
            errands
                .retain_mut(|errand| context.keeping_panics(errand) == Some(true) && context.check().is_ok());
        }
    }
}

impl Poller {
    /// Whether this is such a thread, which must not wait for itself. A host's callback may be running on it.
    pub(crate) fn is_current() -> bool {
        POLLING.get()
    }

    pub(crate) fn ask(
        &self,
        context: &Arc<Context>,
        errand: impl FnMut() -> bool + Send + 'static,
    ) -> Result<()> {
        let action = "starting the polling thread";
        let mut poller = lock(&self.0);
        let (sender, _) = match &mut *poller {
            Some(running) => running,
            stopped => {
                let ((sender, requests), context) = (mpsc::channel(), context.clone());
                let spawned = thread::Builder::new()
                    .name("wavefold-poll".into())
                    .spawn(move || run(&context, &requests));
                stopped.insert((sender, spawned.map_err(|error| raise::backend(action, error))?))
            }
        };
        sender.send(Box::new(errand)).map_err(|error| raise::backend(action, error))
    }

    /// Returns once the thread has ended.
    pub(crate) fn stop(&self) {
        let Some((sender, thread)) = lock(&self.0).take() else { return };
        drop(sender);
        // A callback or a waker may own the last handle to the engine, and then this is the poller itself.
        if thread.thread().id() != thread::current().id() {
            let _ = thread.join();
        }
    }
}
