//! Work in the caller's own WGSL.

use std::sync::Arc;

use super::{Along, Built, Expr, count_of};
use crate::DType;
use crate::node::{Fault, Payload};
use wavefold_core::Resource;
use wavefold_ir::Function::{Add, Div, Lt, Minimum};
use wavefold_ir::Primitive;
use wavefold_ir::{Code, Dim, Dispatch, Op, Texels};

/// Values of more words are first put in one array, so that they take one binding.
const MOST_SEPARATE_WORDS: usize = 3;

/// Every device allows so many along an axis.
const SURE_WORKGROUPS: u64 = 65_535;

/// `values` broadcast together, each as words.
fn as_words(values: &[Expr]) -> Built<Vec<Expr>> {
    let (shape, length) = Expr::joint_shape(&values.iter().collect::<Vec<_>>())?;
    let word = |value: &Expr| match value.dtype {
        DType::Bool => value.cast(DType::U32),
        _ => value.bitcast(DType::U32),
    };
    let mut words: Vec<Expr> = values.iter().map(|value| word(&value.whole()).broadcast_to(&shape)).collect();
    if words.len() > MOST_SEPARATE_WORDS {
        let flat: Vec<Expr> = words.iter().map(Expr::flatten).collect();
        words = apart(&Expr::stack(DType::U32, &flat, 1).stored(), words.len(), &shape)?;
    }
    Ok(words.into_iter().map(|word| word.with_length(length)).collect())
}

/// An array of `shape` for each of the `words` that the values in `together` have.
fn apart(together: &Expr, words: usize, shape: &[usize]) -> Built<Vec<Expr>> {
    let dims = [Dim { size: count_of(shape)? as i64, stride: words as i64 }];
    (0..words).map(|word| Ok(together.view(&dims, word as i64)?.reshape(shape))).collect()
}

fn as_values(words: Vec<Expr>, like: &[Expr]) -> Vec<Expr> {
    let value = |(word, like): (Expr, &Expr)| match like.dtype {
        DType::Bool => word.cast(DType::Bool),
        dtype => word.bitcast(dtype),
    };
    words.into_iter().zip(like).map(value).collect()
}

fn run_over(op: Op, streams: &[Expr], results: &[usize]) -> Built {
    let (live, streams) = (streams[0].live()?, Vec::from_iter(streams.iter().map(Expr::whole)));
    Ok(Expr::derive(op, &Vec::from_iter(&streams), DType::U32, results).bounded(live))
}

impl Expr {
    /// The results, of `dtypes`, of the function in `code` for each element of `arguments`.
    pub(crate) fn call(code: &Arc<Code>, arguments: &[Self], dtypes: &[DType]) -> Built<Vec<Self>> {
        let arguments: Vec<&Self> = arguments.iter().collect();
        let (shape, length) = Self::joint_shape(&arguments)?;
        // Kernels also compute on what lies past an array's end, which could keep a loop going for ever.
        // That goes for a length too, which an array of one element reads like any other input.
        let capacity = Self::index(count_of(&shape)?);
        let end = length.map_or(capacity.clone(), |length| {
            length.times(shape[1..].iter().product()).count().broadcast_to(&shape).binary(Minimum, &capacity)
        });
        let valid = match code.has_loops {
            true => Self::iota(&shape).binary(Lt, &end).with_length(length),
            false => Self::constant(DType::Bool, 1.0),
        };
        let inputs = [&[&valid], &arguments[..]].concat();
        let result = |(number, &dtype)| Self::elementwise(Op::Call(code.clone(), number), &inputs, dtype);
        Ok(dtypes.iter().enumerate().map(result).collect())
    }

    /// The running totals of `values`, which hold one word each of what the operator in `code` combines.
    pub(crate) fn scan_by(
        code: &Arc<Code>,
        values: &[Self],
        exclusive: bool,
        along: &Along,
    ) -> Built<Vec<Self>> {
        let rows = as_words(values)?.iter().map(|word| along.arrange(word)).collect::<Built<Vec<_>>>()?;
        let (shape, length, words) = (rows[0].shape()?, rows[0].length()?, rows.len());
        let streams: Vec<Self> = rows.iter().cloned().chain(along.heads(&rows[0])?).collect();
        let op = Primitive::UserScan { code: code.clone(), words, exclusive }.into();
        let totals = run_over(op, &streams, &[rows[0].count()?, words])?;
        let totals =
            apart(&totals, words, shape)?.into_iter().map(|word| along.restore(word.with_length(length)));
        Ok(as_values(totals.collect(), values))
    }

    /// As [`scan_by`](Self::scan_by), for the last total of all.
    pub(crate) fn fold_by(code: &Arc<Code>, values: &[Self]) -> Built<Vec<Self>> {
        let mut totals: Vec<Self> = as_words(values)?.iter().map(Self::flatten).collect();
        if totals[0].count()? == 0 {
            totals = vec![Self::index(0).reshape(&[1]).head(&Self::index(0)); totals.len()];
        }
        loop {
            let (tiles, words) = (totals[0].count()?.div_ceil(Primitive::FOLD_TILE), totals.len());
            let folded = run_over(Primitive::UserFold(code.clone()).into(), &totals, &[tiles, words])?;
            if tiles == 1 {
                return Ok(as_values(apart(&folded, words, &[])?, values));
            }
            totals = apart(&folded, words, &[tiles])?;
        }
    }

    /// The first array that `launch` writes, or a scalar if it writes only textures.
    pub(crate) fn launch(launch: Dispatch, arrays: &[Self], others: impl Iterator<Item = Resource>) -> Self {
        let first = launch
            .slots
            .iter()
            .find(|slot| slot.written)
            .map_or((DType::U32, 1), |slot| (slot.dtype, slot.count));
        let other = |(resource, &handle): (Resource, _)| {
            let op = Op::Texture(Texels { handle, width: 1, height: 1, bytes: 0 });
            Self::node(op, &[], DType::U32, &[], Payload::Device(Arc::new(resource.into())))
        };
        let inputs = Vec::from_iter(
            arrays.iter().map(|input| input.whole().settled()).chain(others.zip(&launch.handles).map(other)),
        );
        Self::derive(
            Primitive::UserKernel(Arc::new(launch)).into(),
            &Vec::from_iter(&inputs),
            first.0,
            &[first.1],
        )
    }

    /// The workgroups of `threads` that this count takes, along three axes, and the most that they can be.
    pub(crate) fn workgroups(&self, threads: u32) -> Built<(Self, u32)> {
        let (count, each) = (self.as_count()?, u64::from(threads));
        let known = count
            .get()?
            .node
            .measured
            .map_or(count.range_of_values()?.high as u64, |its| its.capacity as u64);
        let most = if known < u64::from(u32::MAX) { known } else { known.min(each * SURE_WORKGROUPS) };
        let limit = Self::index(most as usize);
        let groups = count
            .binary(Minimum, &limit)
            .cast(DType::U64)
            .with(Add, each - 1)
            .with(Div, each)
            .cast(DType::U32);
        let mut groups = Self::iota(&[4]).cast(DType::Bool).select(&Self::index(1), &groups).stored();
        if most < known {
            groups = groups
                .marked(&limit.binary(Lt, &count).select(&count, &Self::index(0)), Fault::Threads(most))?;
        }
        Ok((groups, most.div_ceil(each) as u32))
    }

    /// The array that this launch leaves in the slot that is `number` among those that it writes, and that held `before`.
    pub(crate) fn left_in(&self, number: usize, before: &Self) -> Built {
        let after = match number {
            0 => self.reshape(before.shape()?),
            _ => Self::derive(Op::ExtraResult(number), &[self], before.dtype, before.shape()?),
        };
        Ok(after.with_length(before.length()?))
    }
}
