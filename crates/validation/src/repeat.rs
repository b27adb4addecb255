//! Many runs of the kernels whose workgroups cooperate, to catch a rare race.

use wavefold::{Array, Bins, Engine, Scan};

use crate::{Failure, Generator};

const ROW: usize = 1000;

/// What to repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A running sum of integers.
    Scan,
    /// A running sum of floats, which must give the same bits every time.
    FloatScan,
    /// Keeping about half.
    Filter,
    /// 256 bins.
    Histogram,
    /// Keys alone.
    Sort,
    /// Keys with their indices.
    Argsort,
    /// Each row of 1,000 keys.
    RowSort,
    /// The least of each such row, as a quantile.
    RowSelect,
    /// Running maxima down columns of 1,000.
    ColumnScan,
    /// The maximum of each row, as a segment.
    Segments,
}

impl Kind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Scan,
        Self::FloatScan,
        Self::Filter,
        Self::Histogram,
        Self::Sort,
        Self::Argsort,
        Self::RowSort,
        Self::RowSelect,
        Self::ColumnScan,
        Self::Segments,
    ];
}

/// Checks every one of `times` runs on `count` random elements. The comparing is done on the device.
pub fn run(engine: &Engine, kind: Kind, count: usize, times: u32, seed: u64) -> Result<(), Failure> {
    let mut random = Generator::new(seed);
    let keys: Vec<u32> = (0..count).map(|_| random.bits() as u32).collect();
    let x = engine.upload(&keys)?;
    let order = || {
        let mut order: Vec<u32> = (0..count as u32).collect();
        order.sort_by_key(|&index| keys[index as usize]);
        order
    };
    let (rows, table) = (keys.chunks_exact(ROW), x.slice(0, ..count / ROW * ROW).reshape([count / ROW, ROW]));
    let (array, want): (Array<u32>, Vec<u32>) = match kind {
        Kind::Scan => {
            let mut totals = keys.clone();
            (1..count).for_each(|index| totals[index] = totals[index].wrapping_add(totals[index - 1]));
            (x.cumsum_with(Scan::inclusive().wrapping()), totals)
        }
        Kind::FloatScan => {
            let totals = x.cast::<i32>().cast::<f32>().cumsum().bitcast::<u32>();
            (totals.clone(), engine.read(&totals)?)
        }
        Kind::Filter => {
            let mut kept: Vec<u32> = keys.iter().copied().filter(|key| key % 2 == 1).collect();
            kept.resize(count, 0);
            (x.filter(&(&x % 2).eq(1)).resize(count), kept)
        }
        Kind::Histogram => {
            let mut counts = vec![0; 256];
            keys.iter().for_each(|key| counts[(key >> 24) as usize] += 1);
            ((&x >> 8).histogram(&Bins::even(256, 0, 1 << 24)), counts)
        }
        Kind::Sort => (x.sort(), order().iter().map(|&index| keys[index as usize]).collect()),
        Kind::Argsort => (x.argsort(), order()),
        Kind::RowSort => {
            let mut sorted = keys[..count / ROW * ROW].to_vec();
            sorted.chunks_mut(ROW).for_each(<[u32]>::sort_unstable);
            (table.sort().flatten(), sorted)
        }
        Kind::RowSelect => {
            let least = rows.filter_map(|row| Some(row.iter().min()? >> 8));
            ((table >> 8).quantiles_axis([0.0], 1).flatten().cast(), least.collect())
        }
        Kind::ColumnScan => {
            let (width, mut most) = (count / ROW, keys[..count / ROW * ROW].to_vec());
            (width..most.len()).for_each(|index| most[index] = most[index].max(most[index - width]));
            (table.reshape([ROW, width]).cummax_with(Scan::inclusive().axis(0)).flatten(), most)
        }
        Kind::Segments => {
            let offsets = Array::<u32>::arange(count / ROW + 1) * ROW as u32;
            (x.max_segments(&offsets), rows.filter_map(|row| row.iter().max().copied()).collect())
        }
    };
    let want = engine.upload(&want)?;
    for turn in 0..times {
        // The buffer that the result is about to reuse holds the previous run's right answer.
        drop(engine.eval((&!&want, &(&want + 1)))?);
        let wrong = engine.scalar(&array.ne(&want).count_true())?;
        if wrong > 0 {
            return Err(
                Failure::Wrong(format!("run {turn} of {kind:?} had {wrong} wrong elements")).seeded(seed)
            );
        }
    }
    Ok(())
}
