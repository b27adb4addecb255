//! Wakes tasks that wait for the GPU a moment later, so that they look again.

#[cfg(not(target_family = "wasm"))]
pub(crate) use thread::Alarm;
#[cfg(target_family = "wasm")]
pub(crate) use timer::Alarm;

#[cfg(not(target_family = "wasm"))]
mod thread {
    use std::sync::{Arc, Mutex, mpsc};
    use std::task::Waker;
    use std::thread::{self, JoinHandle};

    use crate::context::{Context, POLL_INTERVAL};
    use crate::{Result, lock, raise, wgpu};

    /// A thread that polls the device, started by the first asynchronous wait. It sleeps between polls,
    /// because a wait inside the driver holds up submissions.
    #[derive(Default)]
    pub(crate) struct Alarm(Mutex<Option<(mpsc::Sender<Waker>, JoinHandle<()>)>>);

    impl Alarm {
        pub(crate) fn set(&self, context: &Arc<Context>, waker: Waker) -> Result<()> {
            let action = "starting the polling thread";
            let mut poller = lock(&self.0);
            let (sender, _) = match &mut *poller {
                Some(running) => running,
                stopped => {
                    let ((sender, wakers), context) = (mpsc::channel::<Waker>(), context.clone());
                    let run = move || {
                        while let Ok(first) = wakers.recv() {
                            thread::sleep(POLL_INTERVAL);
                            // A failure is kept in the context, where the woken tasks find it.
                            let _ = context.poll(wgpu::PollType::Poll);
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

        /// Returns once the thread has ended. Its last wakers may set the alarm again, and so start another.
        pub(crate) fn stop(&self) {
            let running = || lock(&self.0).take();
            while let Some((sender, thread)) = running() {
                drop(sender);
                // A waker may own the last handle to the engine, and then this is the poller itself.
                if thread.thread().id() != thread::current().id() {
                    let _ = thread.join();
                }
            }
        }
    }
}

#[cfg(target_family = "wasm")]
mod timer {
    use std::sync::Arc;
    use std::task::Waker;

    use wasm_bindgen::prelude::*;

    use crate::Result;
    use crate::context::Context;

    #[wasm_bindgen]
    unsafe extern "C" {
        #[wasm_bindgen(js_name = setTimeout)]
        fn set_timeout(callback: &JsValue);
    }

    /// A browser runs wgpu's callbacks by itself, once it has control.
    #[derive(Default)]
    pub(crate) struct Alarm(());

    impl Alarm {
        pub(crate) fn set(&self, _: &Arc<Context>, waker: Waker) -> Result<()> {
            set_timeout(&Closure::once_into_js(move || waker.wake()));
            Ok(())
        }

        pub(crate) fn stop(&self) {}
    }
}
