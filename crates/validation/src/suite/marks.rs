//! Mistakes that only the data can show. Each is an error with its line, wherever its result goes, and
//! nothing else is.

use wavefold::{Array, Bins, Csr, DType, Element, Error, Order, Scan, Structs};

use super::Outcome;
use super::bench::{Bench, listing};
use crate::{Failure, Sample};

impl Bench<'_> {
    /// That reading `array`, or something made from it after it is evaluated, fails with `reason`.
    fn refuses<T: Element>(&self, array: &Array<T>, reason: &str) -> Outcome {
        let later =
            self.engine.eval(array)?.length().cast::<u64>() + self.engine.eval(array)?.cast::<u64>().sum();
        for outcome in [self.engine.read(array).map(drop), self.engine.read(&later).map(drop)] {
            match outcome {
                Err(Error::Invalid { reason: given, location, .. })
                    if given.contains(reason) && location.file() == file!() => {}
                other => {
                    return Err(Failure::Wrong(format!(
                        "wanted the error {reason:?} from here, not {other:?}"
                    )));
                }
            }
        }
        Ok(())
    }

    fn gives<T: Sample>(&self, label: &str, array: Array<T>, want: impl IntoIterator<Item = T>) -> Outcome {
        self.expect(&[listing(label, array, want)], &[])
    }

    /// Data that the host cannot look into as an array is built.
    fn hidden<T: Element>(&self, values: &[T]) -> Result<Array<T>, Failure> {
        Ok(self.engine.upload(values)?)
    }
}

pub(super) fn indices(bench: &mut Bench<'_>, _: DType) -> Outcome {
    // Many workgroups, and under low limits several chunks.
    const COUNT: u32 = 35 * 1001;
    let good: Vec<u32> = (0..COUNT).map(|at| at * 7 % 1000).collect();
    let (x, at) = (bench.hidden(&Vec::from_iter(0..1000_u32))?, bench.hidden(&good)?);
    // The check goes along with each kind of kernel.
    let uses: [fn(Array<u32>) -> Array<u32>; 6] = [
        |y| y,
        |y| y.reshape([35, 1001]).max_axis(1),
        |y| y.reshape([1001, 35]).max_axis(0),
        |y| y.cummax(),
        |y| y.filter(&y.gt(500)),
        |y| y.bincount(9),
    ];
    for (number, then) in uses.into_iter().enumerate() {
        let want = bench.engine.read(&then(at.clone()))?;
        bench.gives("indices in range", then(x.gather(&at)), want)?;
        let mut bad = good.clone();
        bad[[0, COUNT as usize - 1, 16_384][number % 3]] = 1000 + number as u32;
        let reason = format!("index {} is out of range for a length of 1000", 1000 + number);
        bench.refuses(&then(x.gather(&bench.hidden(&bad)?)), &reason)?;
    }

    let (few, bad) = (bench.hidden(&[5_u32, 6, 7, 8])?, bench.hidden(&[1, 0, 4])?);
    bench.refuses(&few.gather(&bad).slice(0, ..2), "index 4 ")?;
    bench.refuses(&few.gather(&bench.hidden(&[u32::MAX])?), "index 4294967294 or more")?;
    bench.refuses(
        &few.reshape([2, 2]).gather_axis(1, &bench.hidden(&[2])?),
        "index 2 is out of range for a length of 2",
    )?;
    bench.refuses(&few.slice(0, ..0).gather(&bad), "for a length of 0")?;
    bench.refuses(
        &few.filter(&few.gt(7)).gather(&bad.slice(0, ..2)),
        "index 1 is out of range for the array's length",
    )?;
    bench.refuses(&few.filter(&few.gt(7)).index_axis(0, 1), "index 1 ")?;
    bench.refuses(&few.scatter(&bad, 0), "index 4 ")?;
    bench.refuses(&Structs::<[u32; 2]>::from_words(&few).gather(&bad).words(), "index 4 ")?;
    // The first mistake is the one to hear of.
    bench.refuses(&few.gather(&(few.gather(&bad) + 9)), "index 4 ")?;

    // What lies past a length, or past a part of a join, is no index.
    let kept = bad.head(Array::scalar(2_u32) + bench.hidden(&[0])?);
    bench.gives("indices cut short", few.gather(&kept), [6, 5])?;
    bench.gives("a scatter cut short", few.scatter(&kept, 0), [0, 0, 7, 8])?;
    bench.gives(
        "a gather that is padded",
        few.gather(&bad.slice(0, ..2)).pad([(3, 3)], 1),
        [1, 1, 1, 6, 5, 1, 1, 1],
    )?;
    bench.gives("a stand-in", few.gather_or(&bad, 9), [6, 5, 9])?;
    bench.gives("a scatter that drops", few.scatter_or_drop(&bad, 0), [0, 0, 7, 8])?;
    let (right, _) = bench.engine.eval((&few.gather(&(&bad % 4)), &few.gather(&bad)))?;
    bench.gives("a result beside a wrong one", right, [6, 5, 5])
}

pub(super) fn totals(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let sum = "a running sum does not fit i32; cast to i64";
    let big = bench.hidden(&[2_000_000_000_i32, 2_000_000_000, -2_000_000_000])?;
    bench.refuses(&big.cumsum(), sum)?;
    bench.refuses(&(-&big).cumsum_with(Scan::exclusive()), sum)?;
    bench.gives(
        "a sum that wraps",
        big.cumsum_with(Scan::inclusive().wrapping()),
        [2_000_000_000, -294_967_296, 2_000_000_000],
    )?;
    bench.gives(
        "a total that is left out",
        big.slice(0, ..2).cumsum_with(Scan::exclusive()),
        [0, 2_000_000_000],
    )?;
    let (offsets, pairs) = (bench.hidden(&[0, 2, 3])?, Array::concatenate([&big, &big], 0).reshape([3, 2]));
    bench.refuses(&big.cumsum_with(Scan::inclusive().segments(&offsets)), sum)?;
    bench.gives(
        "totals left out of segments",
        big.cumsum_with(Scan::exclusive().segments(&offsets)),
        [0, 2_000_000_000, 0],
    )?;
    bench.refuses(&pairs.cumsum_with(Scan::inclusive().axis(1)), sum)?;

    // The totals reach each end of the type exactly, though a stretch of the values sums to more than it holds.
    let mut swing = vec![0_i32; 70_001];
    (swing[5], swing[40_000], swing[40_001], swing[40_002]) = (i32::MIN, i32::MAX, i32::MAX, 1);
    let running = swing.iter().scan(0, |total, value| {
        *total += value;
        Some(*total)
    });
    bench.gives("totals at both ends of the type", bench.hidden(&swing)?.cumsum(), running)?;
    swing[70_000] = 1;
    bench.refuses(&bench.hidden(&swing)?.cumsum(), sum)?;
    bench.refuses(
        &bench.hidden(&[u16::MAX; 65_538])?.cumsum(),
        "a running sum does not fit u32; cast to u64",
    )?;

    let factors = bench.hidden(&[-65_536_i32, 32_768, -1, 0])?;
    bench.gives("the least product", factors.slice(0, ..2).cumprod(), [-65_536, i32::MIN])?;
    bench.refuses(&factors.cumprod(), "a running product does not fit i32")?;
    let mut after_zero = vec![1000_i32; 70_001];
    after_zero[0] = 0;
    bench.gives("products after a zero", bench.hidden(&after_zero)?.cumprod(), vec![0; 70_001])
}

pub(super) fn bounds(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let x = bench.hidden(&[1.0_f32, 2.0, 3.0, 4.0])?;
    let (falling, long) = (bench.hidden(&[0, 3, 2, 4])?, bench.hidden(&[0, 2, 5])?);
    let offset = "offsets must not decrease or pass the end at 4, but offset 2 does";
    for offsets in [&falling, &long] {
        bench.refuses(&x.sum_segments(offsets), offset)?;
        bench.refuses(&x.cumsum_with(Scan::inclusive().segments(offsets)), offset)?;
    }
    bench.refuses(&x.sort_with(Order::ascending().segments(&long)), offset)?;
    bench.refuses(&x.slice(0, ..0).max_segments(&long), "the end at 0")?;
    bench.refuses(&x.filter(&x.gt(1.0)).sum_segments(&Array::from_vec(vec![0, 4])), "the array's end")?;

    for edges in [[1.0, 3.0, 2.0], [1.0, 2.0, f32::NAN]] {
        bench.refuses(&x.histogram(&Bins::between(&bench.hidden(&edges)?)), "edge 2 is out of order")?;
    }
    for ends in [[2.0, 1.0], [0.0, f32::INFINITY], [f32::NAN, 1.0]] {
        let ends = bench.hidden(&ends)?;
        let bins = Bins::even(2, ends.index_axis(0, 0), ends.index_axis(0, 1));
        bench.refuses(&x.histogram(&bins), "must be finite, and must not be reversed")?;
        bench.refuses(&bins.edges(), "must be finite, and must not be reversed")?;
    }
    let none = x.filter(&x.gt(9.0));
    bench.gives("nothing, in its own extent", none.histogram(&Bins::even(2, none.min(), none.max())), [0, 0])
}

pub(super) fn structures(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let stack =
        bench.hidden(&[2.0_f32, 0.0, 0.0, 2.0, 49.0, 3.0, 49.0, 3.0, 0.0, 1.0, 1.0, 0.0])?.reshape([3, 2, 2]);
    bench.refuses(&stack.inv(), "matrix 1 is singular")?;
    bench.refuses(&stack.solve(&Array::ones([2, 20])), "matrix 1 is singular")?;
    bench.gives(
        "singular alone",
        stack.inv_or_nan().is_nan(),
        [[false; 4], [true; 4], [false; 4]].concat(),
    )?;
    bench.gives("its determinant", stack.det(), [4.0, 0.0, -1.0])?;

    bench.refuses(
        &bench.hidden(&[2_u32, 0, 3])?.expand(4).1,
        "add up to 5, which is more than the capacity of 4",
    )?;
    bench.refuses(&bench.hidden(&[u32::MAX, 2])?.expand(4).0, "4294967295 or more")?;
    bench.refuses(
        &stack.take_along_axis(1, &bench.hidden(&[2])?.reshape([1, 1, 1])),
        "index 2 is out of range",
    )?;
    for dense in [Array::<f32>::ones([3]), Array::ones([3, 2])] {
        let (values, good) = (Array::ones([2]), bench.hidden(&[0, 1, 2])?);
        let matrix = Csr::new([2, 3], &good, &bench.hidden(&[0, 3])?, &values);
        bench.refuses(&matrix.matmul(&dense), "index 3 is out of range")?;
        let matrix = Csr::new([2, 3], &bench.hidden(&[0, 2, 1])?, &good.head(2), &values);
        bench.refuses(&matrix.matmul(&dense), "offset 2 does")?;
    }
    Ok(())
}
