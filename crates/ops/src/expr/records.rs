//! Arrays of structs: the words that they lie in, and where each struct starts.

use std::panic::Location;

use super::{Built, Expr, Length, count_of};
use crate::DType;
use wavefold_ir::Function::{Add, And, Div, Lt, Mul, Or, Shl, Shr};
use wavefold_ir::{Dim, row_major};

#[derive(Clone)]
pub(crate) struct Records {
    /// Flat and of fixed length. It also carries any mistake.
    pub(crate) words: Expr,
    /// In bytes, like the offset and the size.
    pub(crate) dims: Vec<Dim>,
    pub(crate) offset: i64,
    size: usize,
    /// The places along the first axis that have been chosen, unless it is all of them in order.
    pub(crate) rows: Option<Expr>,
}

fn unsigned(bytes: usize) -> DType {
    match bytes {
        1 => DType::U8,
        2 => DType::U16,
        4 => DType::U32,
        _ => DType::U64,
    }
}

fn dense(shape: &[usize], size: usize) -> impl Iterator<Item = Dim> {
    let scale = move |dim: Dim| Dim { stride: dim.stride.saturating_mul(size as i64), ..dim };
    row_major(shape.iter().copied()).into_iter().map(scale)
}

/// The words of a struct of `size` bytes.
fn width(size: usize) -> Built<usize> {
    if size == 0 || !size.is_multiple_of(4) {
        Err(format!("a struct's size must be a positive multiple of 4 bytes, not {size}; pad it"))?;
    }
    Ok(size / 4)
}

impl Records {
    /// The result of `build`, or else its mistake.
    pub(crate) fn attempt(build: impl FnOnce() -> Built<Self>) -> Self {
        build().unwrap_or_else(|mistake| Self {
            words: Expr::attempt(DType::U32, || Err(mistake)),
            dims: vec![Dim { size: 0, stride: 4 }],
            offset: 0,
            size: 4,
            rows: None,
        })
    }

    pub(crate) fn new(words: &Expr, size: usize) -> Self {
        Self::attempt(|| {
            let (width, have) = (width(size)?, words.count()?);
            if !have.is_multiple_of(width) {
                Err(format!("{have} words are no whole number of structs of {width} words"))?;
            }
            let count = |words: Expr| words.binary(Div, &Expr::index(width));
            let structs = |live: Length| {
                live.regrouped(1, width).map_or_else(|| live.changed(("structs", width), count), Ok)
            };
            let length = words.live()?.map(structs).transpose()?;
            let rows = length.map(|length| Expr::iota(&[have / width]).with_length(Some(&length)));
            Ok(Self {
                words: words.whole().flatten(),
                dims: dense(&[have / width], size).collect(),
                offset: 0,
                size,
                rows,
            })
        })
    }

    /// Blames a new mistake on the caller.
    #[track_caller]
    pub(crate) fn located(self) -> Self {
        let location = Location::caller();
        Self { words: self.words.located(), rows: self.rows.map(|rows| rows.located_at(location)), ..self }
    }

    pub(crate) fn shape(&self) -> Built<Vec<usize>> {
        self.words.get()?;
        let mut shape: Vec<usize> = self.dims.iter().map(|dim| dim.size as usize).collect();
        if let Some(rows) = &self.rows {
            shape[0] = rows.count()?;
        }
        Ok(shape)
    }

    /// The array of `shape`, with parts of `size` bytes, that starts `offset` bytes into each struct.
    pub(crate) fn within(&self, offset: usize, shape: &[usize], size: usize) -> Self {
        let dims = self.dims.iter().copied().chain(dense(shape, size)).collect();
        Self { dims, offset: self.offset + offset as i64, size, ..self.clone() }
    }

    /// Those that `choose` picks, given the places of all of these along the first axis.
    pub(crate) fn choose(&self, choose: impl FnOnce(&Expr) -> Expr) -> Self {
        Self::attempt(|| {
            let all = Expr::iota(&self.shape()?[..1]);
            let rows = choose(self.rows.as_ref().unwrap_or(&all));
            if rows.shape()?.len() != 1 {
                Err(format!(
                    "structs are chosen by a one-dimensional array, not one of shape {:?}",
                    rows.shape()?
                ))?;
            }
            Ok(Self { rows: Some(rows), ..self.clone() })
        })
    }

    /// An index out of range is an error.
    pub(crate) fn gather(&self, indices: &Expr) -> Self {
        self.choose(|all| {
            let chosen = self.gather_or_zeroed(indices);
            Expr::attempt(DType::U32, || {
                chosen.words.get()?;
                chosen.rows.unwrap_or_else(|| indices.clone()).if_within(indices, &all.size())
            })
        })
    }

    pub(crate) fn gather_or_zeroed(&self, indices: &Expr) -> Self {
        self.choose(|rows| match self.rows {
            None => indices.clone(),
            Some(_) => {
                let (present, nowhere) = (indices.binary(Lt, &rows.size()), Expr::index(u32::MAX as usize));
                Expr::attempt(DType::U32, || rows.take(indices, &present, &nowhere))
            }
        })
    }

    /// The word that is `later` words after the one that each starts in, before any rows are chosen.
    fn word(&self, later: i64) -> Built {
        if self.dims.iter().any(|dim| dim.stride % 4 != 0) {
            let first = self.starts()?.binary(Shr, &Expr::index(2));
            return Ok(self.words.at(&first.binary(Add, &Expr::index(later as usize))));
        }
        let dims: Vec<Dim> = self.dims.iter().map(|&dim| Dim { stride: dim.stride / 4, ..dim }).collect();
        self.words.view(&dims, self.offset / 4 + later)
    }

    /// The byte that each starts at.
    fn starts(&self) -> Built {
        Expr::iota(&[self.words.count()?.saturating_mul(4)]).view(&self.dims, self.offset)
    }

    fn check_alignment(&self, bytes: usize) -> Built<()> {
        if self.dims.iter().map(|dim| dim.stride).chain([self.offset]).any(|step| step % bytes as i64 != 0) {
            Err(format!("this field must lie at multiples of {bytes} bytes"))?;
        }
        Ok(())
    }

    /// Each as an element of `dtype`, whose size they have.
    pub(crate) fn values(&self, dtype: DType) -> Expr {
        Expr::attempt(dtype, || {
            self.check_alignment(dtype.bytes().min(4))?;
            let bits = match dtype.bytes() {
                4 => self.word(0)?,
                8 => {
                    let high = self.word(1)?.cast(DType::U64);
                    high.binary(Shl, &high.like(32.0)).binary(Or, &self.word(0)?.cast(DType::U64))
                }
                // Shift counts wrap at the width of a word.
                bytes => self
                    .word(0)?
                    .binary(Shr, &self.starts()?.binary(Mul, &Expr::index(8)))
                    .cast(unsigned(bytes)),
            };
            let values = if bits.dtype == dtype { bits } else { bits.bitcast(dtype) };
            Ok(self
                .rows
                .iter()
                .fold(values, |values, rows| values.gather_axis_or(0, rows, &values.like(0.0))))
        })
    }

    /// Their words, packed and flat.
    pub(crate) fn packed(&self) -> Expr {
        Expr::attempt(DType::U32, || {
            self.check_alignment(4)?;
            let all = self.within(0, &[width(self.size)?], 4).word(0)?;
            let Some(rows) = &self.rows else { return Ok(all.flatten()) };
            Ok(all.gather_axis_or(0, rows, &all.like(0.0)).flatten())
        })
    }

    /// The same structs, with `values` in the array of `shape` that starts `offset` bytes into each.
    pub(crate) fn with(&self, offset: usize, shape: &[usize], values: &Expr) -> Self {
        Self::attempt(|| {
            let (outer, width, bytes) = (self.shape()?, width(self.size)?, values.dtype.bytes());
            self.within(offset, shape, bytes).check_alignment(bytes.min(4))?;
            let all = Expr::iota(&outer[..1]);
            let rows = self.rows.as_ref().unwrap_or(&all);
            let (length, full) = (rows.length()?, [&outer, shape].concat());
            let each = rows.reshape(&[&outer[..1], &vec![1; full.len() - 1]].concat());
            let bits = values.fitted(&full, &each)?.bitcast(unsigned(bytes)).flatten();
            // The field is a run of `units`, each a word or a part of one.
            let (mut units, unit) = (bits.cast(DType::U32), bytes.min(4));
            if bytes == 8 {
                units =
                    Expr::stack(DType::U32, &[units, bits.binary(Shr, &bits.like(32.0)).cast(DType::U32)], 1);
            }
            let (count, run, per_word) = (count_of(&outer)?, count_of(shape)? * bytes / unit, 4 / unit);
            let mut words = self.packed().whole().reshape(&[count, width]);
            for part in (0..per_word).filter(|_| run > 0) {
                let (first, moves) = (part as i64 - (offset / unit) as i64, i64::from(run > 1));
                let along = Dim { size: width as i64, stride: per_word as i64 };
                let place = Expr::iota(&[width * per_word]).view(&[along], first)?;
                let dims = [
                    Dim { size: count as i64, stride: run as i64 },
                    Dim { stride: along.stride * moves, ..along },
                ];
                let mut new = units.view(&dims, first * moves)?;
                if unit < 4 {
                    let (shift, mask) = (8 * unit * part, (1_u32 << (8 * unit)) - 1);
                    let kept = words.binary(And, &Expr::index(!(mask << shift) as usize));
                    new = kept.binary(Or, &new.binary(Shl, &Expr::index(shift)));
                }
                words = place.binary(Lt, &Expr::index(run)).select(&new, &words);
            }
            let (dims, rows) =
                (dense(&outer, self.size).collect(), length.map(|_| all.clone().with_length(length)));
            Ok(Self { words: words.flatten(), dims, offset: 0, size: self.size, rows })
        })
    }
}
