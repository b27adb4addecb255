//! A stable radix sort. Long runs are split by their top digit, on all threads, until the parts fit a
//! core's cache; each part is then sorted from its lowest digit up.

use bytemuck::{Pod, cast_slice, cast_slice_mut, pod_read_unaligned};
use rayon::prelude::*;
use wavefold_base::Result;

use super::lane::Lane;
use super::machine::{Inputs, Machine, pieces};
use super::routine::Routine;
use super::workers::{TASK, Workers};
use crate::host::Pool;
use wavefold_ir::DType;
use wavefold_ir::Order;

const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 1 << DIGIT_BITS;
/// Shorter runs are sorted by comparing.
const MIN_RADIX: usize = 160;
/// The bytes of a run that is sorted in the cache.
const CACHED_BYTES: usize = 128 << 10;
/// Each thread that splits a run takes at least this many items.
const SHARE: usize = 1 << 14;

fn digit(rank: u64, shift: u32) -> usize {
    (rank >> shift) as usize % DIGITS
}

fn counts<I>(items: &[I], shift: u32, rank: &impl Fn(&I) -> u64) -> [usize; DIGITS] {
    let mut counts = [0; DIGITS];
    items.iter().for_each(|item| counts[digit(rank(item), shift)] += 1);
    counts
}

/// Sorts `from` by the low `bits` of each rank, and leaves the result there or, with `swapped`, in `to`.
fn sort<I: Pod + Send + Sync>(
    from: &mut [I],
    to: &mut [I],
    swapped: bool,
    bits: u32,
    rank: &(impl Fn(&I) -> u64 + Sync),
) {
    if from.len() < MIN_RADIX || bits == 0 {
        if bits > 0 {
            from.sort_by_key(rank);
        }
        return if swapped {
            to.copy_from_slice(from)
        };
    }
    if size_of_val(from) <= CACHED_BYTES && bits <= 4 * DIGIT_BITS {
        return sort_upwards(from, to, swapped, bits, rank);
    }
    let (shift, share) =
        (bits.saturating_sub(DIGIT_BITS), SHARE.max(from.len() / (4 * rayon::current_num_threads())));
    let shares: Vec<[usize; DIGITS]> =
        from.par_chunks(share).map(|items| counts(items, shift, rank)).collect();
    let totals: [usize; DIGITS] =
        std::array::from_fn(|digit| shares.iter().map(|counts| counts[digit]).sum());
    if totals.contains(&from.len()) {
        return sort(from, to, swapped, shift, rank);
    }
    // Each share gets its own stretch of each digit's run.
    let (mut rest, mut places) =
        (&mut *to, Vec::from_iter(shares.iter().map(|_| Vec::with_capacity(DIGITS))));
    for digit in 0..DIGITS {
        for (places, counts) in places.iter_mut().zip(&shares) {
            places.push(rest.split_off_mut(..counts[digit]).unwrap_or_default().iter_mut());
        }
    }
    from.par_chunks(share).zip(places).for_each(|(items, mut places)| {
        let places = &mut places[..DIGITS];
        items.iter().for_each(|item| {
            places[digit(rank(item), shift)].next().into_iter().for_each(|place| *place = *item)
        });
    });
    let (mut split, mut spare, fewest) = (to, from, DIGITS * SHARE / totals.iter().sum::<usize>());
    let parts =
        totals.iter().filter_map(|&count| split.split_off_mut(..count).zip(spare.split_off_mut(..count)));
    Vec::from_iter(parts)
        .into_par_iter()
        .with_min_len(fewest.max(1))
        .for_each(|(from, to)| sort(from, to, !swapped, shift, rank));
}

fn sort_upwards<'a, I: Pod>(
    mut from: &'a mut [I],
    mut to: &'a mut [I],
    mut swapped: bool,
    bits: u32,
    rank: &impl Fn(&I) -> u64,
) {
    let mut counts = [[0_u32; DIGITS]; 4];
    for rank in from.iter().map(rank) {
        (0..).zip(&mut counts).for_each(|(pass, counts)| counts[digit(rank, pass * DIGIT_BITS)] += 1);
    }
    for (shift, mut next) in (0..bits).step_by(DIGIT_BITS as usize).zip(counts) {
        if next.contains(&(from.len() as u32)) {
            continue;
        }
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for item in from.iter() {
            let place = &mut next[digit(rank(item), shift)];
            to[*place as usize] = *item;
            *place += 1;
        }
        (from, to, swapped) = (to, from, !swapped);
    }
    if swapped {
        to.copy_from_slice(from);
    }
}

pub(super) struct Sort<'a> {
    /// Keeps the keys, and then any payload.
    pub(super) routine: &'a Routine,
    pub(super) inputs: Inputs<'a>,
    pub(super) order: Order,
    pub(super) count: usize,
    pub(super) pool: &'a Pool,
}

impl Sort<'_> {
    /// An item is a key of type `K` and then any payload, in `WORDS` words.
    fn with<K: Lane, const WORDS: usize>(&self, out: &mut [u8], workers: &mut Workers<'_, '_>) -> Result<()>
    where
        [u32; WORDS]: Pod,
    {
        let (key_size, bytes, Order { descending, bits, length }) =
            (size_of::<K>(), self.count * WORDS * 4, self.order);
        let (carried, mask) = (WORDS * 4 - key_size, u64::MAX >> (64 - bits));
        let (mut first, mut second) =
            (self.pool.take(if carried > 0 { bytes } else { 0 })?, self.pool.take(bytes)?);
        let items: &mut [[u32; WORDS]] =
            cast_slice_mut(if carried > 0 { &mut first[..] } else { &mut out[..bytes] });
        let fill = |(task, items): (std::ops::Range<usize>, &mut [[u32; WORDS]])| {
            let mut machine = Machine::new(self.routine, self.inputs, task.len());
            for (block, items) in pieces(task, self.routine.block).zip(items.chunks_mut(self.routine.block)) {
                machine.run(block);
                for (stream, words) in [0..key_size / 4, key_size / 4..WORDS]
                    .into_iter()
                    .enumerate()
                    .filter(|part| !part.1.is_empty())
                {
                    let values = cast_slice::<u8, u32>(machine.kept(stream)).chunks_exact(words.len());
                    items.iter_mut().zip(values).for_each(|(item, value)| {
                        words.clone().zip(value).for_each(|(word, &bits)| item[word] = bits)
                    });
                }
            }
        };
        workers.each(pieces(0..self.count, TASK).zip(items.chunks_mut(TASK)), fill, drop)?;

        let rank = |item: &[u32; WORDS]| {
            let key: K = pod_read_unaligned(&cast_slice(&item[..])[..size_of::<K>()]);
            (if descending { key.mirror() } else { key }).rank().into() & mask
        };
        let (length, spare) =
            (length.min(self.count).max(1), cast_slice_mut::<u8, [u32; WORDS]>(&mut second));
        let size = length * (TASK / length).max(1);
        let rows = items.chunks_mut(size).zip(spare.chunks_mut(size)).collect();
        workers.share(rows, self.count.div_ceil(size), |(items, spare)| {
            items
                .chunks_mut(length)
                .zip(spare.chunks_mut(length))
                .for_each(|(row, spare)| sort(row, spare, false, bits as u32, &rank));
        });

        if carried > 0 {
            let parts = cast_slice::<u8, [u32; WORDS]>(&first)
                .chunks(TASK)
                .zip(out.chunks_mut(TASK * carried))
                .collect();
            workers.share(parts, self.count.div_ceil(TASK), |(items, out)| {
                let places = out.chunks_exact_mut(WORDS * 4 - size_of::<K>());
                places
                    .zip(items)
                    .for_each(|(out, item)| out.copy_from_slice(&cast_slice(&item[..])[size_of::<K>()..]));
            });
        }
        Ok(())
    }

    /// Writes the payload, of `carried` bytes each, or else the keys. Both are 32 or 64 bits wide.
    pub(super) fn run(
        &self,
        keys: DType,
        carried: usize,
        out: &mut [u8],
        workers: &mut Workers<'_, '_>,
    ) -> Result<()> {
        macro_rules! by_type {
            ($($dtype:pat => $key:ty, $words:literal;)*) => {
                match (keys, carried) {
                    $(($dtype, 0) => self.with::<$key, $words>(out, workers),
                    ($dtype, 4) => self.with::<$key, { $words + 1 }>(out, workers),
                    ($dtype, _) => self.with::<$key, { $words + 2 }>(out, workers),)*
                }
            };
        }
        by_type! {
            DType::I32 => i32, 1;
            DType::F32 => f32, 1;
            DType::U64 => u64, 2;
            DType::I64 => i64, 2;
            DType::F64 => f64, 2;
            _ => u32, 1;
        }
    }
}
