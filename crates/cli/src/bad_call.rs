use std::fmt;

/// A mistake in the command line, as opposed to a failure of the work. It exits with status 2.
#[derive(Debug)]
pub(crate) struct BadCall(pub(crate) String);

impl fmt::Display for BadCall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for BadCall {}
