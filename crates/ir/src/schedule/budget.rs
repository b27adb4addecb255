use crate::DType;
use crate::graph::Reducer;

/// How much one stage may take on.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Arrays read and written, scratch included.
    pub buffers: usize,
    /// The total of its functions' weights: compile time grows faster than this.
    pub weight: usize,
    /// The size of its reductions' states, for one thread.
    pub state_bytes: usize,
    /// The size and alignment of a reducer's state, for values of a type.
    pub state: fn(Reducer, DType) -> (usize, usize),
    /// The longest row that can be kept on chip.
    pub row: usize,
    /// How many terms a nested reduction takes in each turn of its loop.
    pub fold_stride: usize,
    /// Whether a scan or a Fourier transform can take in the work that follows it.
    pub epilogues: bool,
}
