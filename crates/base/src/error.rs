use std::panic::Location;

/// The result of every wavefold call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. After any error but [`DeviceLost`](Self::DeviceLost) the engine is still usable.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No adapter exists, or none matches the request.
    #[error("no GPU adapter: {reason}")]
    #[non_exhaustive]
    NoAdapter {
        /// What was looked for, and what was found.
        reason: String,
    },

    /// A call was wrong: shapes that do not match, the max of nothing, a buffer that is too small.
    #[error("{reason} (at {location})")]
    #[non_exhaustive]
    Invalid {
        /// What was asked, and what is possible.
        reason: String,
        /// The call that made the mistake.
        location: &'static Location<'static>,
    },

    /// The caller's WGSL does not compile.
    #[error("{report}")]
    #[non_exhaustive]
    Shader {
        /// The compiler's account, which quotes the line.
        report: String,
        /// The line of the caller's source, counted from 1, if the fault is on one.
        line: Option<u32>,
    },

    /// An array's data lives on another engine.
    #[error("this array lives on another engine; read it there and upload it here")]
    ForeignArray,

    /// The device lacks a feature that the work needs.
    #[error("{what} needs {needs}")]
    #[non_exhaustive]
    Unsupported {
        /// The type or operation.
        what: String,
        /// The missing feature.
        needs: String,
    },

    /// The work does not fit one of the device's limits.
    #[error("{what} needs {needed}, but the device's {limit} is {allowed}")]
    #[non_exhaustive]
    Limit {
        /// The work that does not fit.
        what: String,
        /// The limit's name, as in `wgpu::Limits`.
        limit: &'static str,
        /// The value that would do.
        needed: u64,
        /// The device's value.
        allowed: u64,
    },

    /// The work needs more device memory than the engine's budget has left.
    #[error("{requested} bytes do not fit the memory budget of {budget} bytes, of which {in_use} are in use")]
    #[non_exhaustive]
    OverBudget {
        /// The size of the refused request.
        requested: u64,
        /// Bytes held by live arrays and running work.
        in_use: u64,
        /// The engine's budget.
        budget: u64,
    },

    /// The device or the host has no memory left.
    #[error("out of memory while {action}")]
    #[non_exhaustive]
    OutOfMemory {
        /// What the engine was doing.
        action: String,
    },

    /// A tuning profile could not be read or written.
    #[error("the tuning profile {reason}")]
    #[non_exhaustive]
    Tuning {
        /// What is wrong with it.
        reason: String,
    },

    /// The caller's progress callback asked to stop.
    #[error("the job was cancelled")]
    Cancelled,

    /// The device is gone, or work submitted to it failed. Every later call on this engine fails too.
    #[error("the device was lost: {reason}")]
    #[non_exhaustive]
    DeviceLost {
        /// The driver's or wgpu's account.
        reason: String,
    },

    /// wgpu or the driver refused a call.
    #[error("wgpu failed while {action}: {reason}")]
    #[non_exhaustive]
    Backend {
        /// What the engine was doing.
        action: String,
        /// wgpu's account.
        reason: String,
    },
}

/// Constructors for the errors that other wavefold crates raise. They are free functions so that
/// they stay out of the public API, which re-exports only the type.
pub mod raise {
    use super::{Error, Location};

    /// A mistake in the description of an array, made at `location`.
    pub fn invalid(reason: impl Into<String>, location: &'static Location<'static>) -> Error {
        Error::Invalid { reason: reason.into(), location }
    }

    /// No adapter suits.
    pub fn no_adapter(reason: String) -> Error {
        Error::NoAdapter { reason }
    }

    /// The device is gone.
    pub fn device_lost(reason: String) -> Error {
        Error::DeviceLost { reason }
    }

    /// `requested` bytes do not fit beside those `in_use`.
    pub fn over_budget(requested: u64, in_use: u64, budget: u64) -> Error {
        Error::OverBudget { requested, in_use, budget }
    }

    /// The caller's WGSL has a fault.
    pub fn shader(report: String, line: Option<u32>) -> Error {
        Error::Shader { report, line }
    }

    /// `what` cannot run without `needs`.
    pub fn unsupported(what: impl Into<String>, needs: impl Into<String>) -> Error {
        Error::Unsupported { what: what.into(), needs: needs.into() }
    }

    /// `what` needs more of `limit` than the device allows.
    pub fn limit(what: impl Into<String>, limit: &'static str, needed: u64, allowed: u64) -> Error {
        Error::Limit { what: what.into(), limit, needed, allowed }
    }

    /// A profile is at fault. `reason` follows the words "the tuning profile".
    pub fn tuning(reason: impl Into<String>) -> Error {
        Error::Tuning { reason: reason.into() }
    }

    /// Memory ran out during `action`.
    pub fn out_of_memory(action: impl Into<String>) -> Error {
        Error::OutOfMemory { action: action.into() }
    }

    /// A call into wgpu or the system failed during `action`.
    pub fn backend(action: impl Into<String>, reason: impl ToString) -> Error {
        Error::Backend { action: action.into(), reason: reason.to_string() }
    }
}
