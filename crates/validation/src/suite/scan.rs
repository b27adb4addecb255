//! Running totals.

use wavefold::{Array, Element, Scan};

use super::Outcome;
use super::bench::{Bench, Expectation, exactly, for_type, tile_sizes};
use crate::Function::{self, Add, Maximum, Minimum, Mul};
use crate::{Rearrangement, Sample, Tensor, Tolerance, Value, reference};

for_type!(Number: tiles = sums_across_tiles);
for_type!(Number: axes = along_axes);
for_type!(Element: kinds = every_kind);

/// The running totals of `input` in `R`, restarting where `restarts`.
pub(super) fn expect<R: Element>(
    got: Array<R>,
    function: Function,
    input: &Tensor,
    exclusive: bool,
    restarts: impl Fn(usize) -> bool + Copy,
) -> Expectation {
    let dtype = R::DTYPE;
    let totals = |values: &Tensor| reference::scan(function, dtype, &values.values, exclusive, restarts);
    let input = input.cast(dtype);
    let want = Tensor { values: totals(&input), ..input.clone() };
    let mut expectation = exactly(format!("{function:?}, exclusive: {exclusive}"), got, want);
    if dtype.is_float() && matches!(function, Add | Mul) {
        let share = if dtype.bytes() == 8 {
            1e-12
        } else if function == Add {
            1e-6
        } else {
            1e-4
        };
        let sizes = totals(&input.map(dtype, |value| Value::Float(value.float().abs())));
        expectation.tolerances = sizes.iter().map(|size| Tolerance::Absolute(size.float() * share)).collect();
    }
    expectation
}

fn sums_across_tiles<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    let sums = |x: &Array<T>| x.cumsum_with(Scan::inclusive().wrapping());
    // The longest reaches the board's second level, or under low limits its third.
    for size in tile_sizes().into_iter().chain([600_001]) {
        let input = bench.random.ordinary(T::DTYPE, &[size]);
        let x = input.to_array().cast::<T>();
        bench.expect(&[expect(sums(&x), Add, &input, false, |_| false)], &[&input])?;
        let [first, second] = [(); 2].map(|()| Tensor::read(bench.engine, &sums(&x).into()));
        crate::compare(&first?, &second?, Tolerance::Exact, &[&input])
            .map_err(|failure| failure.during("a second run"))?;
    }
    let input = bench.random.ordinary(T::DTYPE, &[9, 30_001]);
    let rows = input.to_array().cast::<T>().cumsum_with(Scan::exclusive().wrapping().axis(1));
    bench.expect(&[expect(rows, Add, &input, true, |index| index % 30_001 == 0)], &[&input])
}

fn every_kind<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    let dtype = T::DTYPE;
    let input = super::reduce::factors(bench, dtype, &[9001]);
    let mut tricky = bench
        .random
        .wild(dtype, &[9001])
        .map(dtype, |value| if value.is_nan() { Value::Float(0.0) } else { value });
    tricky.values[8000] = Value::Float(f64::NAN).cast(dtype);
    // Integers of their whole range wrap.
    let [inclusive, exclusive] = [Scan::inclusive(), Scan::exclusive()].map(Scan::wrapping);
    let (x, y) = (input.to_array().cast::<T>(), tricky.to_array().cast::<T>());
    let never = |_| false;
    let flat = [
        expect(x.cumsum_with(exclusive), Add, &input, true, never),
        expect(x.cumprod_with(inclusive), Mul, &input, false, never),
        expect(y.cummax(), Maximum, &tricky, false, never),
        expect(y.cummin_with(Scan::exclusive()), Minimum, &tricky, true, never),
    ];
    bench.expect(&flat, &[&input, &tricky])?;

    let input = bench.random.ordinary(dtype, &[3, 700, 5]);
    let turned = reference::rearrange(&Rearrangement::Permute(vec![0, 2, 1]), &input);
    let along = input.to_array().cast::<T>().cummax_with(Scan::inclusive().axis(1)).swap_axes(1, 2);
    bench.expect(&[expect(along, Maximum, &turned, false, |index| index % 700 == 0)], &[&turned])
}

/// Rows that share a tile, fill some and are too long for one; columns that are short, ragged, long and narrow.
fn along_axes<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    let rows = [[3000, 1, 1], [2100, 7, 1], [1030, 16, 1], [9, 2051, 1], [2, 40_002, 1]];
    for shape in rows.into_iter().chain([[1, 3, 4100], [3, 70, 36], [2, 301, 19], [1, 700, 33], [2, 900, 3]])
    {
        let input = bench.random.ordinary(T::DTYPE, &shape);
        let (x, turned) = (
            input.to_array().cast::<T>(),
            reference::rearrange(&Rearrangement::Permute(vec![0, 2, 1]), &input),
        );
        let [inclusive, exclusive] =
            [Scan::inclusive(), Scan::exclusive()].map(|scan| scan.wrapping().axis(1));
        let restarts = |index: usize| index.is_multiple_of(shape[1]);
        let (sums, least) = (x.cumsum_with(inclusive), x.cummin_with(exclusive));
        let all = [
            expect(sums.swap_axes(1, 2), Add, &turned, false, restarts),
            expect(least.swap_axes(1, 2), Minimum, &turned, true, restarts),
        ];
        bench.expect(&all, &[&turned])?;
    }
    Ok(())
}
