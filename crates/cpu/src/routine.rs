//! A nest as loops over blocks that stay in the cache.

use wavefold_ir::{AxisSet, Id, Indices, Value};

use super::reducing::Reducing;
use super::simd::Loop;
use super::walk::Walk;

pub(super) const WHOLE_SHARE: usize = 256;
/// A row this long is a block of its own, so that its loads need no copy.
pub(super) const LONG_ROW: usize = 256;

/// A step's place in its routine, and so the block that it fills.
pub(super) type Register = usize;

/// An array that a routine reads.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Vertex(Id),
    /// The results, in lanes, of the stage's reduction with this number, or of its primitive.
    Reduced(usize),
}

/// An index, and the registers that hold any data in it.
#[derive(Clone)]
pub(super) struct Address {
    pub(super) walk: Walk,
    pub(super) data: Vec<(Value, Register)>,
}

#[derive(Clone)]
pub(super) enum Action {
    Parameter(Id),
    Coordinates(Address),
    Load(Source, Address),
    /// At the first argument times a number, plus another.
    Gather(Source, [i64; 2]),
    /// With an array as its third argument, if there is one.
    Call(Loop, Option<Source>),
    /// The first argument's lane for each row, in all that row's lanes.
    Spread,
    /// The argument between whose seams the index lies. Only those that the block reaches are computed.
    Choose(Address, Vec<i64>),
    /// Reduces its arguments lane by lane: each value, and then any mask. With an axis and its length there is one
    /// value, which is computed for each step along that.
    Fold(Reducing, Option<(usize, usize)>),
    /// Reduces each row of a value and any mask.
    FoldRows(Reducing),
}

/// What a register has a lane for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    /// It is the same everywhere, so it is filled once, for the largest block.
    Once,
    Row,
    Element,
}

#[derive(Clone)]
pub(super) struct Step {
    pub(super) action: Action,
    pub(super) arguments: Vec<Register>,
    /// The size of one of its lanes.
    pub(super) size: usize,
    pub(super) level: Level,
    /// Its register stays good until one of these moves.
    pub(super) axes: AxisSet,
    /// Whether anything but one store reads its register.
    pub(super) shared: bool,
    /// What it takes for each element.
    pub(super) cycles: f64,
    /// Its part in fetching the next block, out of [`WHOLE_SHARE`].
    pub(super) share: usize,
}

/// A value as it is stored.
pub(super) struct Final {
    pub(super) register: Register,
    /// Which of the stage's outputs it goes to, and where in that.
    pub(super) output: usize,
    pub(super) walk: Walk,
    pub(super) level: Level,
}

#[derive(Default)]
pub(super) struct Routine {
    pub(super) indices: Indices,
    pub(super) steps: Vec<Step>,
    /// Where each of the values that were asked for in lanes is.
    pub(super) kept: Vec<Register>,
    /// Where what each check finds is: all the stage's, for each copy in turn.
    pub(super) checks: Vec<Register>,
    pub(super) finals: Vec<Final>,
    /// Whether they go to consecutive places of one output, as the x, y and z of a point do.
    pub(super) woven: bool,
    /// A position is a row times the width, plus a column.
    pub(super) width: usize,
    /// The columns at which a window's margins start and end, in order. A block that spans one takes more branches.
    pub(super) seams: Vec<usize>,
    /// The positions in a block.
    pub(super) block: usize,
    /// If it computes enough to fetch memory meanwhile: the loads to fetch.
    pub(super) fetched: Vec<Register>,
    /// If all that it does is to keep an array's elements in order: that, the first one's index, and their size.
    pub(super) in_place: Option<(Source, usize, usize)>,
    /// About how many of a core's cycles each position takes.
    pub(super) cycles: f64,
}
