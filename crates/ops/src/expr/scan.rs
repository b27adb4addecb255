//! Running totals.

use super::{Built, Expr};
use crate::DType;
use crate::node::{Fault, Range};
use wavefold_ir::{Function, Op, Primitive, Split};

/// The stretches that a scan or a sort works on, each apart from the others.
#[derive(Clone)]
pub(crate) enum Along {
    /// All the elements, in row-major order.
    Flat,
    Axis(isize),
    /// The rows between consecutive offsets.
    Segments(Expr),
}

/// What a scan goes over.
struct Stretches {
    values: Expr,
    /// Either where they start again, or an axis, unless they are all one stretch.
    heads: Option<Expr>,
    split: Option<Split>,
    /// Whether the values are the array's columns, end to end.
    turned: bool,
}

impl Stretches {
    /// The stretches of an array's rows that start at `heads`, with one for each row, or else all its rows.
    fn of_rows(array: &Expr, heads: Option<&Expr>) -> Built<Self> {
        let (rows, width) = (array.shape()?[0], array.get()?.width());
        if array.shape()?.len() == 1 {
            return Ok(Self { values: array.clone(), heads: heads.cloned(), split: None, turned: false });
        }
        // Each row past the length is a stretch of its own, so no total there can wrap.
        let index = Expr::iota(&[rows]);
        let ends =
            index.with(Function::Eq, 0).binary(Function::Or, &array.extent(0)?.binary(Function::Le, &index));
        let heads = heads.map_or(ends.clone(), |heads| heads.whole().binary(Function::Or, &ends));
        let heads = Some(heads.broadcast_to(&[width, rows]).flatten());
        Ok(Self { values: array.columns()?.stored(), heads, split: None, turned: true })
    }

    fn new(array: &Expr, along: &Along) -> Built<Self> {
        let axis = match along {
            Along::Flat => return Self::of_rows(array, None),
            Along::Segments(offsets) => return Self::of_rows(array, Some(&array.segment_starts(offsets)?)),
            &Along::Axis(axis) if array.varying(axis).is_some() => return Self::of_rows(array, None),
            &Along::Axis(axis) => array.axis(axis)?,
        };
        let shape = array.shape()?;
        let [outer, inner] = [&shape[..axis], &shape[axis + 1..]].map(|sizes| sizes.iter().product());
        let split = Some(Split { outer, length: shape[axis], inner }).filter(|split| split.results() > 1);
        Ok(Self { values: array.zeroed()?, heads: None, split, turned: false })
    }

    fn running(&self, function: Function, exclusive: bool) -> Built {
        let (values, heads) = (self.values.whole(), self.heads.as_ref().map(Expr::whole));
        let inputs: Vec<&Expr> = [&values].into_iter().chain(&heads).collect();
        let scan = Primitive::Scan { function, exclusive, along: self.split };
        Ok(Expr::derive(scan.into(), &inputs, values.dtype, values.shape()?).bounded(self.values.live()?))
    }

    /// `totals`, in the shape and with the length of the `array` that these were made from.
    fn restored(&self, totals: Expr, array: &Expr) -> Built {
        let totals = if self.turned { array.with_columns(&totals)? } else { totals };
        Ok(totals.with_length(array.length()?))
    }
}

impl Expr {
    /// The same array, which is computed once and kept in memory.
    pub(super) fn stored(&self) -> Self {
        Self::attempt(self.dtype, || {
            Ok(Self::derive(Op::Stored, &[&self.whole()], self.dtype, self.shape()?)
                .with_length(self.length()?))
        })
    }

    /// The same array, in the engine's own memory by the time that it is used.
    pub(crate) fn settled(&self) -> Self {
        // A backend may make elementwise work of a put.
        let in_memory = |op: &Op| {
            (op.has_kernel() && *op != Primitive::Put.into()) || matches!(op, Op::Input | Op::Stored)
        };
        if self.get().is_ok_and(|shaped| in_memory(&shaped.node.op)) { self.clone() } else { self.stored() }
    }

    /// Sees that as a result it does not change with a host's data.
    pub(crate) fn freeze(&mut self) {
        if self.get().is_ok_and(|shaped| shaped.node.op.is_live()) {
            *self = self.stored();
        }
    }

    /// With `axis` swapped into last place. A transposed array is stored, so that it is read in order.
    pub(super) fn axis_last(&self, axis: isize) -> Built {
        let (axis, rank) = (self.axis(axis)?, self.shape()?.len());
        Ok(if axis + 1 == rank { self.clone() } else { self.swap_axes(axis as isize, -1).stored() })
    }

    /// The columns of its whole capacity, end to end.
    pub(super) fn columns(&self) -> Built {
        Ok(self.whole().reshape(&[self.shape()?[0], self.get()?.width()]).transpose().flatten())
    }

    /// An array with rows like this one's, whose columns lie end to end in `columns`.
    pub(super) fn with_columns(&self, columns: &Self) -> Built {
        let (width, shape) = (self.get()?.width(), self.shape()?);
        let rows = columns.count()?.checked_div(width).unwrap_or(shape[0]);
        Ok(columns.reshape(&[width, rows]).transpose().reshape(&[&[rows], &shape[1..]].concat()))
    }

    /// Scans the rows, starting again at each where `heads` is true.
    pub(super) fn scan_from(&self, function: Function, heads: &Self) -> Built {
        let stretches = Stretches::of_rows(self, Some(heads))?;
        stretches.restored(stretches.running(function, false)?, self)
    }

    /// `dtype` is the type to total in.
    pub(crate) fn scan(&self, function: Function, exclusive: bool, along: &Along, dtype: DType) -> Self {
        Self::attempt(dtype, || {
            let array = along.takes(self)?.cast(dtype);
            let stretches = Stretches::new(&array, along)?;
            stretches.restored(stretches.running(function, exclusive)?, &array)
        })
    }

    /// As [`scan`](Self::scan), but a total of narrow integers that outgrows `dtype` is an error.
    pub(crate) fn scan_exactly(
        &self,
        function: Function,
        exclusive: bool,
        along: &Along,
        dtype: DType,
    ) -> Self {
        Self::attempt(dtype, || {
            let array = along.takes(self)?.cast(dtype);
            let mut stretches = Stretches::new(&array, along)?;
            let (rows, heads, split) = (&stretches.values, &stretches.heads, stretches.split);
            let values = rows.range_of_values()?;
            let terms = Range { low: 0, high: split.map_or(rows.count()?, |split| split.length) as i128 };
            let fits = match function {
                _ if dtype.sum() == dtype || rows.count()? == 0 => true,
                Function::Add => Range::whole(dtype).holds(values.corners(terms, i128::saturating_mul)),
                Function::Mul => Range { low: -1, high: 1 }.holds(values),
                _ => true,
            };
            if fits {
                return stretches.restored(stretches.running(function, exclusive)?, &array);
            }
            if exclusive {
                // No total has the last element of a stretch.
                let flat = rows.flatten();
                let mut last =
                    flat.size().binary(Function::Eq, &flat.indices()?.binary(Function::Add, &Self::index(1)));
                if let Some(heads) = &heads {
                    last = last.binary(Function::Or, &heads.flatten().neighbours(1)?);
                }
                if let Some(Split { outer, length, inner }) = split {
                    let ends = Self::iota(&[length, 1]).binary(Function::Eq, &Self::index(length - 1));
                    last = ends.broadcast_to(&[outer, length, inner]).flatten();
                }
                let neutral = Self::constant_bits(dtype, function.neutral(dtype));
                stretches.values = last.select(&neutral, &flat).reshape(rows.shape()?);
            }
            let totals = stretches.running(function, exclusive)?;
            let wrapped = Self::derive(Op::ExtraResult(1), &[&totals], DType::U32, &[]);
            stretches.restored(totals.marked(&wrapped, Fault::Outgrown(function, dtype))?, &array)
        })
    }
}

impl Along {
    /// `array`, flat unless its axes matter.
    fn takes(&self, array: &Expr) -> Built {
        let is_flat =
            matches!(self, Self::Flat) || (matches!(self, Self::Segments(_)) && array.shape()?.is_empty());
        Ok(if is_flat { array.flatten() } else { array.clone() })
    }

    /// `array`, with each stretch's elements together.
    pub(super) fn arrange(&self, array: &Expr) -> Built {
        match (self, array.shape()?) {
            (&Self::Axis(axis), _) => array.axis_last(axis),
            (Self::Segments(_), shape @ [_, _, ..]) => Err(format!(
                "these segments must be of a one-dimensional array, not of the shape {shape:?}; `flatten` it"
            ))?,
            _ => Ok(array.flatten()),
        }
    }

    /// Where the stretches of an arranged array start, unless it is all one.
    pub(super) fn heads(&self, rows: &Expr) -> Built<Option<Expr>> {
        let shape = rows.shape()?;
        Ok(match self {
            Self::Segments(offsets) => Some(rows.segment_starts(offsets)?),
            Self::Axis(_) if shape.len() > 1 => {
                let along = Expr::coordinate(shape, shape.len() - 1);
                Some(along.binary(Function::Eq, &Expr::index(0)).broadcast_to(shape))
            }
            _ => None,
        })
    }

    /// Undoes the arrangement along an axis.
    pub(super) fn restore(&self, rows: Expr) -> Expr {
        if let Self::Axis(axis) = *self { rows.swap_axes(axis, -1) } else { rows }
    }
}
