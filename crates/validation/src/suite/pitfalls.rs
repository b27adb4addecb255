//! Small inputs of the kinds that have broken other GPU libraries, with their answers written out.

use wavefold::{Array, Axes, Bins, DType, Edge, Element};

use super::Outcome;
use super::bench::{Bench, Expectation};
use crate::Tolerance::{self, Absolute, Exact, Ulps};
use crate::{Sample, Tensor};

const INF: f32 = f32::INFINITY;
const NAN: f32 = f32::NAN;

/// Operands come from buffers, so that no compiler can fold them.
fn data<T: Element>(values: &[T]) -> Array<T> {
    Array::from_vec(values.to_vec())
}

fn floats(values: &[f32]) -> Array<f32> {
    data(values)
}

impl Bench<'_> {
    fn near<T: Sample>(&self, kind: &str, got: Array<T>, want: &[T], tolerance: Tolerance) -> Outcome {
        self.expect(
            &[Expectation::new(kind, Some(got.flatten().into()), Tensor::from_slice(want), vec![tolerance])?],
            &[],
        )
    }

    pub(super) fn equal<T: Sample>(&self, kind: &str, got: Array<T>, want: &[T]) -> Outcome {
        self.near(kind, got, want, Exact)
    }
}

fn sizes(bench: &Bench<'_>) -> Outcome {
    let ones = floats(&vec![1.0; 65_536 * 3]).reshape([65_536, 3]);
    bench.equal("more rows than workgroups on an axis", ones.sum_axis(1), &vec![3.0; 65_536])?;
    bench.equal("larger than a small binding", data(&vec![1_u32; 262_145]).sum(), &[262_145])?;
    let forty = (2..=40_u8).fold(floats(&[1.0]), |sum, term| sum + floats(&[term.into()]));
    bench.equal("more inputs than binding slots", forty, &[820.0])?;
    bench.equal("an empty result", floats(&[]) + 1.0, &[])?;
    bench.equal("the sum of nothing, in dirty memory", (floats(&[]) + 1.0).sum(), &[0.0])?;
    bench.equal("the product of nothing, in dirty memory", floats(&[]).product(), &[1.0])?;
    bench.equal("a size that is not whole words", data(&[1_u8, 2, 3, 4, 5]), &[1, 2, 3, 4, 5])?;
    bench.equal("an unaligned view", data(&[0, 1, 2, 3, 4, 5, 6, 7]).slice(0, 1..4).sum(), &[6_i64])
}

fn special_values(bench: &Bench<'_>) -> Outcome {
    let x = floats(&[1.0, -1.0]);
    bench.equal("infinity as a constant", x.gt(0.0).select(&x, -INF), &[1.0, -INF])?;
    let bits = data(&[0x7fff_ffff_u32, 0xffc0_0000, 0x7f80_0000]).bitcast::<f32>();
    bench.equal("NaN assumed away", bits.is_nan(), &[true, true, false])?;
    bench.equal("NaN compared with itself", bits.ne(&bits), &[true, true, false])?;
    bench.equal("infinity less itself", bits.clone() - &bits, &[NAN; 3])?;
    let odd = [0x7f80_0001_u32, 0x8000_0001, 0xffc1_2345];
    bench.equal(
        "bits kept by a copy",
        data(&odd.map(f32::from_bits)).flip(0).flip(0).bitcast::<u32>(),
        &odd,
    )?;
    bench.equal("subnormals", floats(&[0.0, 1e-45, -1e-45]).argmax(), &[1])?;
    let x = floats(&[3.0, NAN, 1.0, 5.0]);
    bench.equal("NaN in max", x.max(), &[NAN])?;
    bench.equal("NaN in argmax and argmin", Array::stack([x.argmax(), x.argmin()], 0), &[1, 1])?;
    bench.equal("a tie", data(&[3, 7, 7, 1]).argmax(), &[1])?;
    bench.equal("a long tie", floats(&[2.0; 5000]).argmax(), &[0])?;
    bench.equal("a tie of zeros", floats(&[-0.0, 0.0]).argmax(), &[0])?;
    bench.equal("a finite identity", floats(&[-INF, -INF]).max(), &[-INF])
}

fn maths(bench: &Bench<'_>) -> Outcome {
    bench.equal("tanh overflows", floats(&[44.0, 1000.0, -1000.0]).tanh(), &[1.0, 1.0, -1.0])?;
    let powers = floats(&[-2.0, -2.0, 0.0, -8.0, 3.0]).pow(floats(&[2.0, 3.0, 0.0, 0.5, 5.0]));
    bench.equal("pow", powers, &[4.0, -8.0, 1.0, NAN, 243.0])?;
    bench.near("sin far off", floats(&[1e5, 1e-6]).sin(), &[0.035_748_8, 1e-6], Ulps(4.0))?;
    bench.near("log far off", floats(&[1.000_001]).log(), &[9.536_739e-7], Ulps(4.0))?;
    bench.equal("a logarithm that is whole", floats(&[10.0, 1e3, 1e7]).log10(), &[1.0, 3.0, 7.0])?;
    bench.equal("inexact division", (floats(&[165.0]) / floats(&[15.0])).ceil(), &[11.0])?;
    let halves = floats(&[0.5, 1.5, -2.5, 0.499_999_97, 8_388_606.5]).round();
    bench.equal("a tie rounded away from zero", halves, &[0.0, 2.0, -2.0, 0.0, 8_388_606.0])?;
    let quotient = floats(&[3.360_156e-5]).div_floor(floats(&[-4.772_377e-12]));
    bench.equal("NumPy's quotient, one below the true floor", quotient, &[-7_040_845.0])?;
    let tiny = |multiple: f32| floats(&[multiple * f32::MIN_POSITIVE]);
    bench.equal("a remainder flushed in a quotient", tiny(2.75).div_floor(tiny(1.0)), &[2.0])?;
    let wrapped = tiny(-4.5).mod_floor(tiny(4.0));
    bench.equal("a remainder flushed as it wraps", wrapped, &[3.5 * f32::MIN_POSITIVE])?;
    if bench.supports(DType::F64) {
        let large = data(&[16_777_216.5_f64, -99_144_855_055.5, 4_503_599_627_370_495.5]).trunc();
        bench.equal(
            "f64 cut as if f32",
            large,
            &[16_777_216.0, -99_144_855_055.0, 4_503_599_627_370_495.0],
        )?;
    }
    let (a, b) = (data(&[-1, -7, 7]), data(&[768, 3, -3]));
    bench.equal("signed remainder", &a % &b, &[-1, -1, 1])?;
    bench.equal("floored remainder", a.mod_floor(&b), &[767, 2, -2])?;
    for constant in [1_000_015.0, 1_000_025.0] {
        bench.equal("a constant rounded or cached", floats(&[2e6]).minimum(constant), &[constant])?;
    }
    let (b, c) = (floats(&[1.1, 0.3, -7.7e10]), floats(&[1.3, 0.7, 1e-3]));
    let rounded = floats(&[1.1 * 1.3, 0.3 * 0.7, -7.7e10 * 1e-3]);
    for contracted in [&rounded - &b * &c, &b * &c - &rounded, -&rounded + &b * &c, &b * -&c + &rounded] {
        bench.equal("a product contracted with a sum", contracted.ne(0.0).count_true(), &[0])?;
    }
    bench.near("a correction cancelled", floats(&[1e-6]).log1p(), &[9.999_995e-7], Ulps(4.0))?;
    let (big, one) = (floats(&[1e8]), floats(&[1.0]));
    bench.equal("a sum reassociated", (&big + &one) - &big, &[0.0])
}

fn sums(bench: &Bench<'_>) -> Outcome {
    let mut column = vec![1.0; 4097 * 2];
    column[..2].fill(16_777_216.0);
    let sums = floats(&column).reshape([4097, 2]).sum_axis(0);
    bench.near("a running sum stalls", sums, &[16_781_312.0; 2], Absolute(168.0))?;
    bench.near(
        "variance cancels",
        floats(&[10_000.0, 10_001.0, 10_002.0]).var(),
        &[0.666_666_7],
        Ulps(2.0),
    )?;
    bench.equal("a compensation term deleted", floats(&[1e8, 1.0, -1e8]).exact_sum(), &[1.0])?;
    let x = floats(&[1.0, 2.0, 7.0, 3.0, 6.0, 1.0]).reshape([2, 3]).transpose();
    let spread = (&x - x.mean_axis(Axes::keep(1))).square().sum_axis(1);
    bench.equal("fusion over a transposed view", spread, &[2.0, 8.0, 18.0])?;
    let long = floats(&vec![1.0; 70_000]);
    bench.equal("a loop cut short", long.dot(&long), &[70_000.0])?;
    // Each of these remainders takes the longest loop that there is.
    let remainders = floats(&vec![f32::MAX; 300_000]) % floats(&[3e-45]).maximum(f32::MIN_POSITIVE * 7.0);
    let want = f32::MAX % (f32::MIN_POSITIVE * 7.0);
    bench.equal("loops in a reduction's input", remainders.eq(want).count_true(), &[300_000])
}

fn orderings(bench: &Bench<'_>) -> Outcome {
    let x = floats(&[1.0, 2.0, 3.0]);
    let none = x.filter(&x.gt(5.0));
    bench.equal("an empty filter", none.clone(), &[])?;
    bench.equal("an empty filter, plus one", &none + 1.0, &[])?;
    bench.equal("an empty filter, summed", (&none + 1.0).sum(), &[0.0])?;
    bench.equal(
        "the extremes of an empty filter",
        Array::stack([none.min(), none.max()], 0),
        &[INF, -INF],
    )?;
    bench.equal("the argmax of an empty filter", none.argmax(), &[u32::MAX])?;
    for count in [2304, 2560] {
        let sorted: Vec<u32> = (0..count).collect();
        bench.equal(
            "scratch not regrown",
            data(&sorted.iter().rev().copied().collect::<Vec<_>>()).sort(),
            &sorted,
        )?;
    }
    bench.equal("padding ties with real keys", data(&[1, i32::MAX, 2]).argsort(), &[0, 2, 1])?;
    bench.equal(
        "signed zero and NaN in a sort",
        floats(&[0.0, -NAN, -1.0, -0.0]).argsort(),
        &[2, 0, 3, 1],
    )?;
    let odd = [0xffc1_2345_u32, 0x8000_0000, 0x7f80_0001, 1, 0];
    let sorted = data(&odd.map(f32::from_bits)).sort().bitcast::<u32>();
    bench.equal("bits kept by a sort", sorted, &[0x8000_0000, 0, 1, 0xffc1_2345, 0x7f80_0001])?;
    bench.equal("a quantile towards infinity", floats(&[0.0, INF]).quantiles([0.4, 0.6]), &[INF; 2])?;
    bench.equal("a quantile from infinity", floats(&[-INF, 0.0]).quantiles([0.4, 0.6]), &[-INF; 2])?;
    bench.equal(
        "a gap wider than the type",
        floats(&[-2.0, 2.0].map(|x| x * 2_f32.powi(126))).quantile(0.75),
        &[2_f32.powi(126)],
    )?;
    let counts = data(&[2, 3, 6, 7, 11]).histogram(&Bins::even(7, 0, 12));
    bench.equal("bins that do not divide the range", counts, &[0, 2, 0, 1, 1, 0, 1])?;
    let counts = data(&[-1_500_000_000, -1, 0, 1_499_999_999]).histogram(&Bins::even(
        2,
        -1_500_000_000,
        1_500_000_000,
    ));
    bench.equal("a range wider than the type", counts, &[2, 2])?;
    bench.equal(
        "a float range wider than the type",
        floats(&[-3e38, -1.0, 3e38]).histogram(&Bins::even(2, -3e38, 3e38)),
        &[2, 1],
    )
}

fn products(bench: &Bench<'_>) -> Outcome {
    let ones = |shape: &[usize]| floats(&vec![1.0; shape.iter().product()]).reshape(shape);
    let product = |left: &[usize], right: &[usize]| ones(left).matmul(&ones(right));
    bench.equal(
        "more batches than workgroups on an axis",
        product(&[65_536, 1, 1], &[65_536, 1, 1]),
        &vec![1.0; 65_536],
    )?;
    bench.equal("a product of no terms, in dirty memory", product(&[2, 0], &[0, 3]), &[0.0; 6])?;
    bench.equal("a product's loop cut short", product(&[1, 70_000], &[70_000, 1]), &[70_000.0])?;
    let corner = floats(&[1.0, 1.0, 1.0, INF]).pad([(0, 12 * 3 - 4)], 1.0).reshape([12, 3]);
    let want: Vec<f32> = (0..144).map(|index| if index / 12 == 1 { INF } else { 3.0 }).collect();
    let exchange = floats(&[0.0, 1.0, 1.0, 0.0]).reshape([2, 2]);
    bench.near("no pivoting", exchange.inv(), &[0.0, 1.0, 1.0, 0.0], Absolute(0.0))?;
    let added = |values, at| Array::zeros([2]).scatter_add(&data::<u32>(at), floats(values));
    bench.equal("fixed point's range", added(&[1e30, 1e-30, 1e-30], &[0, 1, 1]), &[1e30, 2e-30])?;
    bench.equal("infinities in fixed point", added(&[INF, -INF, 1.0], &[0, 0, 1]), &[NAN, 1.0])?;
    bench.equal("padding times infinity", corner.matmul(&ones(&[3, 12])), &want)
}

fn grids(bench: &Bench<'_>) -> Outcome {
    let (spike, taps) = (floats(&[0.0, 0.0, 1.0, 0.0, 0.0]), floats(&[1.0, 2.0]));
    bench.equal(
        "even taps, correlated",
        spike.correlate(&taps, Edge::Reflect),
        &[0.0, 0.0, 2.0, 1.0, 0.0],
    )?;
    bench.equal("even taps, convolved", spike.convolve(&taps, Edge::Reflect), &[0.0, 1.0, 2.0, 0.0, 0.0])?;
    for (edge, want) in [
        (Edge::Value(0), [0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0]),
        (Edge::Clamp, [1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2]),
        (Edge::Wrap, [2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1]),
        (Edge::Reflect, [1, 1, 2, 2, 1, 1, 2, 2, 1, 1, 2, 2]),
        (Edge::Mirror, [2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1]),
    ] {
        bench.equal("a halo wider than the array", data(&[1, 2]).pad([(5, 5)], edge), &want)?;
    }
    bench.equal("the mirror of one element", data(&[7]).pad([(5, 5)], Edge::Mirror), &[7; 11])?;
    let blurred = data(&[0_u8, 0, 0, 1]).reshape([2, 2]).gaussian_filter([1.0, 1.0], Edge::Wrap);
    let want = [0.242_86, 0.249_95, 0.249_95, 0.257_24];
    bench.near("integers rounded between passes", blurred, &want, Absolute(1e-5))?;
    let rows = floats(&[1.0, 1.0, NAN, NAN]).reshape([2, 2]).gaussian_filter([0.0, 2.0], Edge::Reflect);
    bench.near("a sigma of 0", rows, &[1.0, 1.0, NAN, NAN], Absolute(1e-6))?;
    let holed = floats(&[1.0, NAN, 3.0]);
    bench.equal("a sample with no weight", holed.sample([floats(&[0.0, 2.0])], Edge::Clamp), &[1.0, 3.0])?;
    bench.equal("a tap of zero", holed.correlate(&floats(&[1.0, 0.0, 1.0]), 0.0), &[NAN, 4.0, NAN])?;
    let (ramp, wild) = (floats(&[1.0, 2.0, 3.0]), floats(&[NAN, INF, -INF, -1e30]));
    bench.equal("wild places, clamped", ramp.sample([&wild], Edge::Clamp), &[NAN, 3.0, 1.0, 1.0])?;
    bench.equal("wild places, wrapped", ramp.sample_nearest([&wild], Edge::Wrap), &[NAN; 4])
}

fn spectra(bench: &Bench<'_>) -> Outcome {
    for signal in [&[1.0, 5.0, 2.0][..], &[1.0, 5.0, 2.0, 7.0]] {
        let back = floats(signal).rfft(0).irfft(0, signal.len());
        bench.near("a real transform, there and back", back, signal, Absolute(2e-6))?;
    }
    bench.equal(
        "a spike at the end of the range",
        floats(&[3e38, 0.0, 0.0, 0.0]).rfft(0).re(),
        &[3e38; 3],
    )?;
    let spectrum = Array::from_parts(floats(&[1.0; 8192]), floats(&[100.0]).pad([(0, 8191)], 0.0));
    let spike = Vec::from_iter((0..16_382).map(|at| f32::from(at == 0)));
    bench.near("an imaginary first term", spectrum.irfft(0, 16_382), &spike, Absolute(1e-6))
}

/// Work that shares a kernel with what it depends on.
fn fusions(bench: &Bench<'_>) -> Outcome {
    let row = floats(&[3.0, 1.0, 4.0, 1.0, 5.0, 10.0]).reshape([1, 6]);
    let down = |x: Array<f32>| x.round().cast::<i32>().maximum_filter([25, 1], Edge::Reflect);
    let spectrum = row.rfft(1);
    bench.equal("a window down one row of a transform", down(spectrum.irfft(1, 6)), &[3, 1, 4, 1, 5, 10])?;
    bench.equal("of its real parts", down(spectrum.re()), &[24, 3, -6, 0])?;
    bench.equal("of its imaginary ones", down(spectrum.im()), &[0, 9, 7, 0])?;
    bench.equal("of a scan", down(row.cumsum().reshape([1, 6])), &[3, 4, 8, 9, 14, 24])?;

    let (a, b) = (data(&[1_u32, 0, 0, 1]).reshape([2, 2]), data(&[0_u32, 1, 1, 1]).reshape([2, 2]));
    let both = Array::stack([&a, &b], 1);
    bench.equal(
        "a join at places that it holds",
        both.take_along_axis(2, &both),
        &[0, 1, 0, 1, 0, 1, 1, 1],
    )?;
    let column = Array::stack([&row, &-&row, &(&row + 1.0)], 1).slice(2, ..2).insert_axis(-1);
    let picked = column.top_k(1).0.gather_axis(1, &data(&[2_u32, 0, 1, 1]));
    bench.equal("the best of a join, gathered", picked, &[4.0, 2.0, 3.0, 1.0, -3.0, -1.0, -3.0, -1.0])
}

pub(super) fn literal_cases(bench: &mut Bench<'_>, _: DType) -> Outcome {
    [sizes, special_values, maths, sums, orderings, products, grids, spectra, fusions]
        .iter()
        .try_for_each(|group| group(bench))
}
