//! Mistakes that only the data can show.
//!
//! A check leaves a *mark*: one word, which is zero unless something is wrong. It hangs on the node that was
//! checked, so everything made from that leads back to it. It is computed and moved like any other result.

use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use wavefold_core::{Error, raise};

use wavefold_ir::Function;

use super::Node;
use crate::{DType, MAX_ELEMENTS};

pub(crate) type Caller = &'static Location<'static>;

/// What a mark means. A count is there if the host knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The word is one more than the largest bad index, as far as that fits.
    Index {
        length: Option<usize>,
    },
    /// The word is one more than the position of the last bad offset.
    Offsets {
        count: Option<usize>,
    },
    /// The word is one more than the position of the last edge that is out of order.
    Edges,
    BinRange,
    Outgrown(Function, DType),
    /// The word is one more than the number of the last such matrix.
    Singular,
    /// The word is the total of some counts, as far as that fits.
    Capacity(usize),
    /// The word is the count of threads that a kernel was to have.
    Threads(u64),
}

impl Fault {
    /// The same kind, with nothing that could differ between two runs of one line.
    pub(crate) fn kind(self) -> Self {
        match self {
            Self::Index { .. } => Self::Index { length: None },
            Self::Offsets { .. } => Self::Offsets { count: None },
            other => other,
        }
    }

    fn describe(self, word: u32) -> String {
        let (number, counted) = (word - 1, |count: Option<usize>, what: &str, otherwise: &str| {
            count.map_or(otherwise.to_owned(), |count| format!("{what} {count}"))
        });
        match self {
            Self::Index { length } => format!(
                "index {number}{} is out of range for {}",
                if word == u32::MAX { " or more" } else { "" },
                counted(length, "a length of", "the array's length")
            ),
            Self::Offsets { count } => format!(
                "offsets must not decrease or pass {}, but offset {number} does",
                counted(count, "the end at", "the array's end")
            ),
            Self::Singular => {
                format!("matrix {number} is singular; `inv_or_nan` and `solve_or_nan` allow that")
            }
            Self::Capacity(most) => format!(
                "the counts add up to {word}{}, which is more than the capacity of {most}",
                if word == u32::MAX { " or more" } else { "" }
            ),
            Self::Threads(most) => format!(
                "a kernel is to have {word} threads, but without a known bound the most is {most}; use the count's \
                 `minimum` with one, or larger workgroups"
            ),
            Self::Edges => format!("edges must not decrease or be NaN, but edge {number} is out of order"),
            Self::BinRange => "the range of the bins must be finite, and must not be reversed".to_owned(),
            Self::Outgrown(function, dtype) => format!(
                "a running {} does not fit {dtype}; cast to {} first, or use `Scan::wrapping`",
                if function == Function::Mul { "product" } else { "sum" },
                dtype.sum()
            ),
        }
    }
}

/// What a mark's word is reported as.
#[derive(Clone, Copy)]
pub(crate) struct Charge {
    pub(crate) fault: Fault,
    pub(crate) location: Caller,
}

impl Charge {
    /// Fails unless `word` is zero.
    pub(crate) fn judge(&self, word: u32) -> Result<(), Error> {
        if word == 0 { Ok(()) } else { Err(raise::invalid(self.fault.describe(word), self.location)) }
    }
}

#[derive(Clone)]
pub(crate) struct Mark {
    /// A `u32` scalar.
    pub(crate) node: Arc<Node>,
    pub(crate) fault: Fault,
    /// The public call that asked for the check, once that call returns.
    pub(crate) location: OnceLock<Caller>,
}

impl Mark {
    pub(crate) fn charge(&self) -> Charge {
        Charge { fault: self.fault, location: self.location.get().copied().unwrap_or(Location::caller()) }
    }
}

impl Node {
    /// The call to blame if it is too large to store.
    pub(crate) fn maker(&self) -> Caller {
        self.made_at.get().copied().unwrap_or(Location::caller())
    }

    /// Blames on `location` those of its marks, and of its inputs', that have been blamed on nothing yet.
    pub(crate) fn locate(&self, location: Caller) {
        if self.count > MAX_ELEMENTS {
            _ = self.made_at.set(location);
        }
        let mut pending = Vec::from_iter(self.unlocated.load(Relaxed).then_some(self));
        while let Some(node) = pending.pop() {
            if node.unlocated.swap(false, Relaxed) {
                node.marks.iter().for_each(|mark| _ = mark.location.set(location));
                pending.extend(node.sources().map(|source| &**source));
            }
        }
    }

    /// The marks that `nodes` carry. Each comes after those of the work that it depends on.
    pub(crate) fn marks_of<'a>(nodes: impl IntoIterator<Item = &'a Arc<Self>>) -> Vec<&'a Mark> {
        let marked = |node: &'a Arc<Self>| node.marked.then_some((node, false));
        let mut pending: Vec<_> = nodes.into_iter().filter_map(marked).collect();
        pending.reverse();
        let (mut seen, mut marks) = (HashSet::default(), Vec::new());
        while let Some((node, sources_done)) = pending.pop() {
            if sources_done {
                marks.extend(&node.marks);
            } else if seen.insert(node.serial) {
                pending.push((node, true));
                pending.extend(node.sources().rev().filter_map(marked));
            }
        }
        marks
    }
}
