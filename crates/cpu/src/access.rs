//! Loops that read memory at strides, at indices, or by searching it.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use wavefold_ir::Search;

use super::lane::Lane;
use super::walk::Patch;
use super::{ahead, simd};

/// The indices themselves.
pub(super) fn coordinates(patches: &[Patch], out: &mut [u32]) {
    for ([lane, apart], [first, step], count) in patches.iter().flat_map(Patch::lines) {
        let index = |at: usize| (first as u32).wrapping_add((at as u32).wrapping_mul(step as u32));
        match apart {
            1 => out[lane..][..count].iter_mut().enumerate().for_each(|(at, out)| *out = index(at)),
            _ => (0..count).for_each(|at| out[lane + at * apart] = index(at)),
        }
    }
}

fn element<T: Pod>(source: &[T], at: i64) -> T {
    usize::try_from(at).ok().and_then(|at| source.get(at)).copied().unwrap_or(T::zeroed())
}

/// Fills `out` from every `step`th element of `source`, which ends at the last of them.
fn stride<T: Pod>(out: &mut [T], source: &[T], step: usize) {
    let all_but_last = match step {
        2 => simd::every::<T, 2>,
        3 => simd::every::<T, 3>,
        4 => simd::every::<T, 4>,
        _ => |_: &mut [T], _: &[T]| {},
    };
    all_but_last(out, source);
    let first = if (2..=4).contains(&step) { out.len() - 1 } else { 0 };
    out[first..]
        .iter_mut()
        .zip(source[first * step..].iter().step_by(step))
        .for_each(|(out, &element)| *out = element);
}

const SIDE: usize = 16;
type Square<T> = [[T; SIDE]; SIDE];

/// Weaves the two halves together. That turns the bits of each index round by one, so four rounds transpose.
/// It is a function of its own because the compiler would join the rounds, and then move one element at a time.
#[inline(never)]
fn riffle<T: Copy>(from: &Square<T>, to: &mut Square<T>) {
    let (front, back) = from.as_flattened().split_at(SIDE * SIDE / 2);
    for ((pair, &a), &b) in to.as_flattened_mut().as_chunks_mut().0.iter_mut().zip(front).zip(back) {
        *pair = [a, b];
    }
}

/// Fills the lanes of a patch that runs down the memory, a square at a time. Returns how many rows it has done.
fn turn<T: Pod>(patch: &Patch, source: &[T], out: &mut [T]) -> usize {
    let (first, along, rows) = (patch.first as usize, patch.along as usize, patch.rows / SIDE * SIDE);
    let [mut square, mut spare] = [[[T::zeroed(); SIDE]; SIDE]; 2];
    for column in (0..patch.columns).step_by(SIDE).map(|column| column.min(patch.columns - SIDE)) {
        // Each column is too short for the processor to see coming.
        let later =
            (SIDE..2 * SIDE).filter_map(|line| source.get(first + (column + line) * along..)?.get(..rows));
        later.for_each(|line| ahead::fetch(line.as_ptr().cast(), size_of_val(line)));
        for row in (0..rows).step_by(SIDE) {
            for (at, line) in square.iter_mut().enumerate() {
                line.copy_from_slice(&source[first + (column + at) * along + row..][..SIDE]);
            }
            for _ in 0..SIDE.ilog2() / 2 {
                riffle(&square, &mut spare);
                riffle(&spare, &mut square);
            }
            for (at, line) in square.iter().enumerate() {
                out[patch.lane + (row + at) * patch.pitch + column..][..SIDE].copy_from_slice(line);
            }
        }
    }
    rows
}

/// The elements at the indices, and zero where one is out of range.
pub(super) fn load<T: Pod>(patches: &[Patch], source: &[u8], out: &mut [u8]) {
    let (source, out) = (cast_slice::<u8, T>(source), cast_slice_mut::<u8, T>(out));
    for &(mut patch) in patches {
        if patch.down == 1
            && patch.along > 1
            && patch.rows.min(patch.columns) >= SIDE
            && patch.lies_within(source.len())
        {
            let done = turn(&patch, source, out);
            (patch.lane, patch.first, patch.rows) =
                (patch.lane + done * patch.pitch, patch.first + done as i64, patch.rows - done);
        }
        for ([lane, apart], [first, step], count) in patch.lines() {
            let index = |at: usize| first.wrapping_add((at as i64).wrapping_mul(step));
            let span = || source.get(usize::try_from(first).ok()?..=usize::try_from(index(count - 1)).ok()?);
            match (apart, step, span()) {
                (1, 0, _) => out[lane..][..count].fill(element(source, first)),
                (1, 1, Some(elements)) => out[lane..][..count].copy_from_slice(elements),
                (1, 2.., Some(elements)) => stride(&mut out[lane..][..count], elements, step as usize),
                _ => (0..count).for_each(|at| out[lane + at * apart] = element(source, index(at))),
            }
        }
    }
}

/// The elements at each of `indices` times a number, plus another.
pub(super) fn gather<T: Pod>([times, offset]: [i64; 2], indices: &[u8], source: &[u8], out: &mut [u8]) {
    let source = cast_slice::<u8, T>(source);
    for (out, &index) in cast_slice_mut(out).iter_mut().zip(cast_slice::<u8, u32>(indices)) {
        *out = element(source, i64::from(index).wrapping_mul(times).wrapping_add(offset));
    }
}

/// For each of some values in order, how many entries it `passes`. Each search starts where the last ended, in steps
/// that double.
fn follow<S: Copy, T: Copy>(out: &mut [u32], values: &[T], table: &[S], passes: impl Fn(S, T) -> bool) {
    let mut passed = 0;
    for (out, &value) in out.iter_mut().zip(values) {
        let mut step = 1;
        while table.get(passed + step - 1).is_some_and(|&entry| passes(entry, value)) {
            (passed, step) = (passed + step, 2 * step);
        }
        passed +=
            table[passed..table.len().min(passed + step - 1)].partition_point(|&entry| passes(entry, value));
        *out = passed as u32;
    }
}

/// From the values, the table's length in each lane, and the table, whose entries `widen` makes lanes of.
pub(super) fn search<S: Pod, T: Lane>(
    how: Search,
    out: &mut [u8],
    [values, lengths, table]: [&[u8]; 3],
    widen: impl Fn(S) -> T,
) {
    let table = cast_slice::<u8, S>(table);
    let table = &table[..table.len().min(cast_slice::<u8, u32>(lengths)[0] as usize)];
    let count =
        |passes: &dyn Fn(T::Key) -> bool| table.partition_point(|&entry| passes(widen(entry).rank())) as u32;
    let (out, values) = (cast_slice_mut::<u8, u32>(out), cast_slice::<u8, T>(values));
    if matches!(how, Search::Left | Search::Right)
        && values[..out.len()].is_sorted_by_key(|value| value.rank())
    {
        return follow(out, values, table, |entry, value| {
            widen(entry).rank() < value.rank()
                || (how == Search::Right && widen(entry).rank() == value.rank())
        });
    }
    let pairs = out.iter_mut().zip(values);
    let (low, high) = match (how, table) {
        (Search::Bin | Search::EvenBin, &[low, .., high]) => (widen(low), widen(high)),
        (Search::Left, _) => {
            return pairs.for_each(|(out, value)| *out = count(&|entry| entry < value.rank()));
        }
        _ => return pairs.for_each(|(out, value)| *out = count(&|entry| entry <= value.rank())),
    };
    let (last, scale) = (table.len() - 2, (table.len() - 1) as f64 / high.gap(low));
    for (out, &value) in pairs {
        // Where the edges are even, arithmetic nearly always finds the two that it lies between.
        let guess = ((value.gap(low) * scale) as u32 as usize).min(last);
        *out = match widen(table[guess]) <= value && value < widen(table[guess + 1]) {
            true => guess as u32,
            false if value.rank() == high.rank() => last as u32,
            false => count(&|entry| entry <= value.rank()).wrapping_sub(1),
        };
    }
}
