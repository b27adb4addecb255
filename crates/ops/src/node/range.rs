//! The values that an array of integers can have, as far as its history shows. A check that they make
//! needless is left out.

use wavefold_ir::{Function, Op, Primitive, Reducer, Search};

use super::{Node, Payload};
use crate::DType;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub(crate) low: i128,
    pub(crate) high: i128,
}

impl Range {
    fn up_to(high: i128) -> Self {
        Self { low: 0, high: high.max(0) }
    }

    /// Every value of an integer type. Nothing is ever known of a float.
    pub(crate) fn whole(dtype: DType) -> Self {
        match dtype.is_float() {
            true => Self { low: i128::MIN, high: i128::MAX },
            false => {
                Self { low: dtype.integer(dtype.extreme(false)), high: dtype.integer(dtype.extreme(true)) }
            }
        }
    }

    pub(crate) fn holds(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    fn with(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Of a function that is monotonic in each argument.
    pub(crate) fn corners(self, other: Self, function: impl Fn(i128, i128) -> i128) -> Self {
        let values = [self.low, self.high].map(|a| [other.low, other.high].map(|b| function(a, b)));
        let values = values.as_flattened().iter();
        values.fold(Self { low: i128::MAX, high: i128::MIN }, |range, &value| Self {
            low: range.low.min(value),
            high: range.high.max(value),
        })
    }

    fn of_function(function: Function, inputs: &[Self], dtype: DType) -> Option<Self> {
        use Function::*;
        Some(match (function, inputs) {
            (Cast, &[a]) if dtype != DType::Bool => a,
            (Select, &[_, a, b]) => a.with(b),
            (Add, &[a, b]) => a.corners(b, i128::saturating_add),
            (Sub, &[a, b]) => a.corners(b, i128::saturating_sub),
            (Mul, &[a, b]) => a.corners(b, i128::saturating_mul),
            (Minimum, &[a, b]) => a.corners(b, i128::min),
            (Maximum, &[a, b]) => a.corners(b, i128::max),
            (And, &[a, b]) => {
                Self::up_to([a, b].iter().filter(|side| side.low >= 0).map(|side| side.high).min()?)
            }
            (ModFloor, &[_, b]) if b.low >= 0 => Self::up_to(b.high - 1),
            (_, &[a, b]) if a.low < 0 || b.low < 0 => return None,
            (Rem, &[a, b]) => Self::up_to(a.high.min(b.high - 1)),
            (Div | DivFloor, &[a, b]) => Self::up_to(a.high / b.low.max(1)),
            (Shr, &[a, b]) if b.high < 8 * dtype.bytes() as i128 => Self::up_to(a.high >> b.low),
            _ => return None,
        })
    }

    /// What follows for `node` from its inputs' ranges.
    pub(super) fn of(node: &Node) -> Self {
        let (whole, inputs) = (Self::whole(node.dtype), &node.inputs[..]);
        let only = |bits| Self { low: node.dtype.integer(bits), high: node.dtype.integer(bits) };
        let known = match (&node.op, &node.payload) {
            _ if node.dtype.is_float() => None,
            (&(Op::Constant(bits) | Op::Literal(bits)), _) | (Op::Scalar, &Payload::Scalar(bits)) => {
                Some(only(bits))
            }
            (Op::Iota, _) => Some(Self::up_to(node.count as i128 - 1)),
            (
                Op::View(_)
                | Op::Roll { .. }
                | Op::Pad(..)
                | Op::Take { .. }
                | Op::Stored
                | Op::Primitive(Primitive::Filter),
                _,
            ) => Some(inputs[0].range),
            (Op::Join { .. }, _) => inputs.iter().map(|part| part.range).reduce(Self::with),
            (Op::Primitive(Primitive::Put), _) => Some(inputs[0].range.with(inputs[2].range)),
            (Op::Primitive(Primitive::Sort(_)), _) => inputs.last().map(|moved| moved.range),
            (Op::Search(Search::Left | Search::Right), _) => {
                Some(inputs[1].range).map(|length| Self::up_to(length.high))
            }
            // With a mask or a live count there may be nothing to choose.
            (Op::Reduce(Reducer::ArgMax, split), _) if inputs.len() == 1 && node.live_count.is_none() => {
                Some(Self::up_to(split.length as i128 - 1))
            }
            (&Op::Map(function), _) => {
                let ranges: [Self; 3] =
                    std::array::from_fn(|at| inputs.get(at).map_or(whole, |input| input.range));
                Self::of_function(function, &ranges[..inputs.len()], node.dtype)
            }
            _ => None,
        };
        // Whatever may have wrapped may be anything.
        known.filter(|&range| whole.holds(range)).unwrap_or(whole)
    }
}
