//! Leaving no draft behind when the program is stopped from outside.

pub(crate) use platform::{guard_draft, stop_requested, watch};

#[cfg(unix)]
mod platform {
    use std::ffi::{CString, c_char, c_int};
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;
    use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

    /// The latest draft's name, which is never freed. Once it has been renamed or removed, nothing has that name.
    static DRAFT: AtomicPtr<c_char> = AtomicPtr::new(std::ptr::null_mut());

    const SHRANK: &str = "error: a file shrank, or its disk failed, while it was being read\n";

    extern "C" fn stop(signal: c_int) {
        let draft = DRAFT.load(SeqCst);
        // SAFETY: POSIX allows each of these calls in a signal handler, and both strings last for ever.
        unsafe {
            if !draft.is_null() {
                libc::unlink(draft);
            }
            // Touching a mapped page that its file no longer has raises this one.
            if signal == libc::SIGBUS {
                libc::write(libc::STDERR_FILENO, SHRANK.as_ptr().cast(), SHRANK.len());
                libc::_exit(1);
            }
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }

    pub(crate) fn watch() {
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGBUS] {
            // SAFETY: `stop` is fit to be a handler. A signal that is ignored, as under `nohup`, stays so.
            unsafe {
                if libc::signal(signal, stop as extern "C" fn(c_int) as libc::sighandler_t) == libc::SIG_IGN {
                    libc::signal(signal, libc::SIG_IGN);
                }
            }
        }
    }

    /// Has `path` removed if the program is stopped.
    pub(crate) fn guard_draft(path: &Path) {
        DRAFT.store(CString::new(path.as_os_str().as_bytes()).unwrap_or_default().into_raw(), SeqCst);
    }

    /// A signal ends the program at once, so there is never anything to notice.
    pub(crate) fn stop_requested() -> bool {
        false
    }
}

/// Windows removes no file that is mapped, so there the job is cancelled and cleans up after itself.
#[cfg(not(unix))]
mod platform {
    use std::path::Path;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    /// The status that shells give a program that an interrupt has stopped.
    const INTERRUPTED: i32 = 130;

    static DRAFTING: AtomicBool = AtomicBool::new(false);
    static STOPPED: AtomicBool = AtomicBool::new(false);

    pub(crate) fn watch() {
        // Without a handler an interrupt still stops the program, and only leaves the draft behind.
        let _ = ctrlc::set_handler(|| {
            if STOPPED.swap(true, Relaxed) || !DRAFTING.load(Relaxed) {
                std::process::exit(INTERRUPTED);
            }
        });
    }

    pub(crate) fn guard_draft(_: &Path) {
        DRAFTING.store(true, Relaxed);
    }

    pub(crate) fn stop_requested() -> bool {
        STOPPED.load(Relaxed)
    }
}
