//! The caller's WGSL, checked and ready to be put in a kernel.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use wavefold_core::wgpu::Features;

use crate::DType;

/// Declarations whose names all start with `prefix`, so that they meet no others.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Code {
    pub(crate) prefix: String,
    /// What to call it in reports.
    pub(crate) title: String,
    /// Its `enable` lines, which must come before any declaration.
    pub(crate) directives: String,
    pub(crate) text: String,
    /// As for a built-in function.
    pub(crate) weight: usize,
    pub(crate) has_loops: bool,
    /// The device features that it uses, each with the compiler's account of where.
    pub(crate) needs: Vec<(Features, String)>,
}

impl Code {
    /// A guess at the turns that its loops take on one element, which keeps threads' shares short.
    pub(crate) fn loop_turns(&self) -> usize {
        if self.has_loops { 512 } else { 0 }
    }

    /// The name here of a function that was called `name`.
    pub(crate) fn symbol(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }
}

impl Hash for Code {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.prefix.hash(state);
    }
}

/// What one binding of the caller's kernel is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub(crate) dtype: DType,
    pub(crate) count: usize,
    /// Which of the vertex's inputs it holds, or starts as. Without one it starts as zeros.
    pub(crate) input: Option<usize>,
    pub(crate) written: bool,
}

/// One dispatch of the caller's kernel. The slots that are only read come first.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Launch {
    pub(crate) code: Arc<Code>,
    pub(crate) groups: [u32; 3],
    pub(crate) slots: Vec<Slot>,
}
