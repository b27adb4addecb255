//! Edges, windows, filters and interpolation.

use wavefold::{Array, Axes, DType, Edge, Element, Number};

use super::Outcome;
use super::bench::{Bench, Expectation, exactly, for_type, listing};
use crate::{Sample, Tensor, Tolerance, Value, reference};

/// Shapes with whole quads and without, with channels, and with axes shorter than a window.
const SHAPES: &[&[usize]] = &[
    &[1],
    &[2],
    &[300],
    &[37, 64],
    &[21, 35],
    &[3, 50],
    &[18, 20, 3],
    &[17, 6, 4],
    &[5, 7, 24],
    &[2, 3, 2, 19],
];

/// An array with its tensor, and an edge for each.
struct Grid<T> {
    x: Array<T>,
    tensor: Tensor,
    edge: Edge<T>,
    beyond: Edge<Value>,
}

impl<T: Sample> Grid<T> {
    /// Consecutive numbers take the edges in turn. A few floats are NaN.
    fn new(bench: &mut Bench<'_>, shape: &[usize], number: usize) -> Self {
        let mut tensor = bench.random.ordinary(T::DTYPE, shape);
        for _ in (0..tensor.values.len() / 700).filter(|_| T::DTYPE.is_float()) {
            let at = bench.random.below(tensor.values.len());
            tensor.values[at] = Value::Float(f64::NAN);
        }
        let value = bench.random.ordinary(T::DTYPE, &[]).values[0];
        let (edge, beyond) = [
            (Edge::Value(T::from_value(value)), Edge::Value(value)),
            (Edge::Clamp, Edge::Clamp),
            (Edge::Wrap, Edge::Wrap),
            (Edge::Reflect, Edge::Reflect),
            (Edge::Mirror, Edge::Mirror),
        ][number % 5];
        Self { x: tensor.to_array().cast(), tensor, edge, beyond }
    }

    /// Checks a grid of each case's shape. The edges go round from one that the seed picks.
    fn each<C: Copy>(
        bench: &mut Bench<'_>,
        cases: &[(&[usize], C)],
        check: impl Fn(&mut Bench<'_>, &Self, C) -> Vec<Expectation>,
    ) -> Outcome {
        let first = bench.random.below(5);
        for (number, &(shape, case)) in cases.iter().enumerate() {
            let grid = Self::new(bench, shape, first + number);
            let expectations = check(bench, &grid, case);
            bench
                .expect(&expectations, &[&grid.tensor])
                .map_err(|failure| failure.during(format!("{shape:?} with {:?}", grid.edge)))?;
        }
        Ok(())
    }

    fn floats(&self) -> Tensor {
        self.tensor.map(T::Real::DTYPE, |value| Value::Float(value.float()))
    }

    /// That `array` is within some roundings of `want`, each of the largest value that there is.
    fn near<U: Element>(
        &self,
        label: String,
        array: Array<U>,
        mut want: Tensor,
        roundings: f64,
    ) -> Expectation {
        let value = if let Edge::Value(value) = self.beyond { Some(value) } else { None };
        let largest = self.tensor.values.iter().chain(&value).fold(0.0, |most, x| x.float().abs().max(most));
        let unit = match U::DTYPE {
            DType::F16 => 5e-4,
            DType::F64 => 1.2e-16,
            _ => 6e-8,
        };
        want.dtype = U::DTYPE;
        let tolerances = vec![Tolerance::Absolute(largest * unit * roundings)];
        Expectation { label, array: array.into(), want, tolerances }
    }
}

fn edges_of<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    let cases = Vec::from_iter(SHAPES.iter().chain(&SHAPES[..5]).map(|&shape| (shape, ())));
    Grid::<T>::each(bench, &cases, |bench, Grid { x, tensor, edge, beyond }, ()| {
        let (shape, mut width) = (&tensor.shape, || bench.random.pick(&[0, 1, 1, 2, 3, 4, 9]));
        let widths = Vec::from_iter(shape.iter().map(|_| (width(), width())));
        let corner = Vec::from_iter(widths.iter().map(|width| -(width.0 as i64)));
        let padded = Vec::from_iter(shape.iter().zip(&widths).map(|(size, width)| size + width.0 + width.1));
        let (axis, by) = (bench.random.below(shape.len()), bench.random.pick(&[1, -1, 2, -5, 70, -1001]));
        let moved = Vec::from_iter((0..shape.len()).map(|other| if other == axis { -by } else { 0 }));
        vec![
            exactly(
                format!("pad {widths:?}"),
                x.pad(&widths, *edge),
                reference::region(tensor, &corner, &padded, *beyond),
            ),
            exactly(
                format!("shift {axis} by {by}"),
                x.shift(axis as isize, by as isize, *edge),
                reference::region(tensor, &moved, shape, *beyond),
            ),
        ]
    })
}

/// Taps that are written out, loops along and across the memory, loops in loops, and more than one thread takes.
fn taps_of<T: Sample + Number>(bench: &mut Bench<'_>) -> Outcome {
    let cases: [(&[usize], &[usize]); 14] = [
        (&[37, 64], &[5, 5]),
        (&[21, 35], &[2, 3]),
        (&[20, 44], &[1, 22]),
        (&[18, 20, 3], &[1, 13, 1]),
        (&[1], &[4]),
        (&[30, 36], &[19, 1]),
        (&[300], &[1]),
        (&[19, 24], &[11, 12]),
        (&[3, 50], &[8, 7]),
        (&[5, 7, 24], &[3, 3, 3]),
        (&[2, 3, 2, 19], &[3, 4, 5, 2]),
        (&[301], &[700]),
        (&[4, 5], &[70, 61]),
        (&[6], &[4200]),
    ];
    let cases = if T::DTYPE == DType::F32 { &cases[..] } else { &cases[1..5] };
    Grid::<T>::each(bench, cases, |bench, grid, sizes| {
        let zero = Value::Int(0).cast(T::DTYPE);
        let taps = bench.random.ordinary(T::DTYPE, sizes);
        let taps = taps.map(T::DTYPE, |tap| if bench.random.below(5) == 0 { zero } else { tap });
        let want = reference::correlate(&grid.tensor, &taps, grid.beyond);
        let roundings = 16.0 * taps.values.iter().map(|tap| tap.float().abs()).sum::<f64>();
        // Reversed, and with a zero after each even axis, they are the taps of a convolution with the same result.
        let mut reversed = taps.to_array().cast::<T>();
        let odd = Vec::from_iter(sizes.iter().map(|size| (0, 1 - size % 2)));
        reversed =
            (0..sizes.len()).fold(reversed.pad(odd, T::default()), |taps, axis| taps.flip(axis as isize));
        let result = match bench.random.below(3) {
            0 => grid.x.convolve(&reversed, grid.edge),
            _ => grid.x.correlate(&taps.to_array().cast(), grid.edge),
        };
        vec![grid.near(format!("taps of {sizes:?}"), result, want, roundings)]
    })
}

fn blurs_of<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    type Windows<'a> = (&'a [f64], &'a [usize]);
    let cases: [(&[usize], Windows<'_>); 6] = [
        (&[18, 20, 3], (&[1.5, 2.3, 0.0], &[3, 4, 1])),
        (&[37, 64], (&[0.6, 3.0], &[11, 6])),
        (&[300], (&[25.0], &[83])),
        (&[3, 50], (&[4.0, 0.1], &[1, 1])),
        (&[2], (&[1.0], &[1300])),
        (&[5, 7, 24], (&[0.0, 0.0, 1.0], &[2, 3, 3])),
    ];
    let cases = if T::DTYPE == DType::F32 { &cases[..] } else { &cases[..2] };
    Grid::<T>::each(bench, cases, |_, grid, (sigmas, sizes)| {
        let (floats, Grid { x, edge, beyond, .. }) = (grid.floats(), grid);
        let mean = |window: &mut [Value]| {
            Value::Float(window.iter().map(|x| x.float()).sum::<f64>() / window.len() as f64)
        };
        let (blurred, means) = (
            reference::gaussian_filter(&floats, sigmas, *beyond),
            reference::filter(&floats, sizes, *beyond, mean),
        );
        vec![
            grid.near(format!("a Gaussian of {sigmas:?}"), x.gaussian_filter(sigmas, *edge), blurred, 16.0),
            grid.near(format!("means of {sizes:?}"), x.uniform_filter(sizes, *edge), means, 16.0),
        ]
    })
}

fn ranks_of<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    let cases: [(&[usize], &[usize]); 7] = [
        (&[21, 35], &[3, 3]),
        (&[18, 20, 3], &[4, 4, 1]),
        (&[300], &[90]),
        (&[37, 64], &[7, 7]),
        (&[3, 50], &[10, 6]),
        (&[5, 7, 24], &[2, 1, 2]),
        (&[2], &[1]),
    ];
    let cases = if T::DTYPE == DType::F32 { &cases[..] } else { &cases[..3] };
    Grid::<T>::each(bench, cases, |_, Grid { x, tensor, edge, beyond }, sizes| {
        let (terms, rank) = (sizes.iter().product::<usize>(), sizes.len());
        let ranked = |rank: usize| reference::rank_filter(tensor, sizes, rank, *beyond);
        let widths = Vec::from_iter(sizes.iter().map(|size| (size / 2, (size - 1) / 2)));
        let windows = x.pad(widths, *edge).windows(sizes);
        vec![
            exactly(format!("minima of {sizes:?}"), x.minimum_filter(sizes, *edge), ranked(0)),
            exactly(format!("maxima of {sizes:?}"), x.maximum_filter(sizes, *edge), ranked(terms - 1)),
            exactly(format!("medians of {sizes:?}"), x.median_filter(sizes, *edge), ranked(terms / 2)),
            exactly(
                format!("windows of {sizes:?}"),
                windows.min_axis(&Vec::from_iter(rank..2 * rank)[..]),
                ranked(0),
            ),
        ]
    })
}

fn samples_of<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    let cases: [(&[usize], usize); 8] = [
        (&[18, 20, 3], 2),
        (&[300], 1),
        (&[37, 64], 2),
        (&[5, 7, 24], 3),
        (&[17, 6, 4], 2),
        (&[1], 1),
        (&[3, 50], 1),
        (&[2, 3, 2, 19], 3),
    ];
    let cases = if T::DTYPE == DType::F32 { &cases[..] } else { &cases[..2] };
    Grid::<T>::each(bench, cases, |bench, grid, axes| {
        // Some are whole and some halves, and they go well beyond both ends.
        let mut along = |&size: &usize| {
            Tensor::from_fn(T::Real::DTYPE, &[7, 41], |_| {
                let steps = bench.random.pick(&[1.0, 2.0, 1024.0]);
                Value::Float(((bench.random.unit() * 5.0 - 2.0) * size as f64 * steps).round() / steps)
            })
        };
        let at = Vec::from_iter(grid.tensor.shape[..axes].iter().map(&mut along));
        let arrays = Vec::from_iter(at.iter().map(|at| at.to_array().cast::<T::Real>()));
        let [linear, nearest] =
            [true, false].map(|linear| reference::sample(&grid.tensor, &at, linear, grid.beyond));
        vec![
            grid.near("sample".to_owned(), grid.x.sample(&arrays, grid.edge), linear, 8.0),
            exactly("the nearest sample", grid.x.sample_nearest(&arrays, grid.edge), nearest),
        ]
    })
}

fn resamples_of<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    let cases: [(&[usize], &[usize]); 12] = [
        (&[18, 20, 3], &[9, 31, 3]),
        (&[37, 64], &[80, 32]),
        (&[300], &[7]),
        (&[1], &[5]),
        (&[17, 6, 4], &[1, 6, 4]),
        (&[21, 35], &[20, 36]),
        (&[20_011], &[3]),
        (&[2, 40, 72], &[2, 20, 36]),
        (&[33, 35, 2], &[11, 7, 2]),
        (&[4, 64], &[2, 4]),
        (&[9000], &[2]),
        // Its tables have been kept.
        (&[21, 35], &[20, 36]),
    ];
    let cases = if T::DTYPE == DType::F32 { &cases[..] } else { &cases[..2] };
    Grid::<T>::each(bench, cases, |_, grid, to| {
        vec![grid.near(
            format!("resampled to {to:?}"),
            grid.x.resample(to),
            reference::resample(&grid.floats(), to),
            16.0,
        )]
    })
}

/// Where the length is on the device, the edge lies at that and not at the capacity.
pub(super) fn lengths(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let cases = [40, 1, 77, 3, 64].map(|length| ([length], ()));
    Grid::<f32>::each(bench, &cases.each_ref().map(|(shape, ())| (&shape[..], ())), |bench, grid, ()| {
        let (Grid { tensor, edge, beyond, .. }, length) = (grid, grid.tensor.shape[0]);
        let x = grid.x.pad([(0, 100 - length)], 1e9).head(Array::from_vec(vec![length as u32]));
        let (taps, at) =
            (bench.random.ordinary(DType::F32, &[12]), Tensor::from_slice(&[-3.5_f32, 0.25, 90.5]));
        let [weights, places] = [&taps, &at].map(|each| each.to_array().cast::<f32>());
        vec![
            exactly("pad", x.pad([(5, 6)], *edge), reference::region(tensor, &[-5], &[length + 11], *beyond)),
            exactly("shift", x.shift(0, -4, *edge), reference::region(tensor, &[4], &[length], *beyond)),
            exactly("median", x.median_filter([3], *edge), reference::rank_filter(tensor, &[3], 1, *beyond)),
            grid.near(
                "taps".to_owned(),
                x.correlate(&weights, *edge),
                reference::correlate(tensor, &taps, *beyond),
                500.0,
            ),
            grid.near(
                "sample".to_owned(),
                x.sample([places], *edge),
                reference::sample(tensor, &[at], true, *beyond),
                8.0,
            ),
        ]
    })
}

/// Arrays of several bindings under low limits, with work fused before and after.
pub(super) fn large(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let cases: [(&[usize], &[usize]); 5] = [
        (&[150, 260], &[3, 3]),
        (&[40_001], &[13]),
        (&[250, 131], &[11, 1]),
        (&[9, 4100], &[2, 3]),
        (&[33_000], &[2]),
    ];
    Grid::<f32>::each(bench, &cases, |bench, grid, sizes| {
        let taps = bench.random.ordinary(DType::F32, sizes);
        let want = reference::correlate(
            &grid.tensor.map(DType::F32, |x| Value::Float(-x.float())),
            &taps,
            grid.beyond,
        );
        let got = (-&grid.x).correlate(&taps.to_array().cast(), grid.edge).abs();
        vec![grid.near(
            format!("taps of {sizes:?}"),
            got,
            want.map(DType::F32, |x| Value::Float(x.float().abs())),
            500.0,
        )]
    })
}

/// Reductions of a filter's results, in rows so long that the CPU takes their margins apart.
pub(super) fn reduced(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let cases: [(&[usize], &[usize]); 5] = [
        (&[5, 257], &[1, 2]),
        (&[4, 600], &[3, 3]),
        (&[3, 1030], &[1, 5]),
        (&[6, 300], &[2, 4]),
        (&[3, 4096], &[1, 3]),
    ];
    Grid::<i32>::each(bench, &cases, |_, grid, sizes| {
        let (got, want) = (
            grid.x.minimum_filter(sizes, grid.edge),
            reference::rank_filter(&grid.tensor, sizes, 0, grid.beyond),
        );
        let want: Vec<i32> = want.to_vec();
        let lowered = want.chunks(grid.tensor.shape[1]).flat_map(|row| {
            let peak = row.iter().copied().fold(i32::MIN, i32::max);
            row.iter().map(move |x| x.wrapping_sub(peak))
        });
        vec![listing(format!("a window of {sizes:?}"), &got - got.max_axis(Axes::keep(1)), lowered)]
    })
}

for_type!(Element: edges = edges_of);
for_type!(Number: taps = taps_of);
for_type!(Element: blurs = blurs_of);
for_type!(Element: ranks = ranks_of);
for_type!(Element: samples = samples_of);
for_type!(Element: resamples = resamples_of);
