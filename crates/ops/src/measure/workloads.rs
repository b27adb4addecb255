//! The jobs by which each algorithm's settings are judged.

use wavefold_core::{Result, Wait};

use crate::engine::Destination;
use crate::tuning::Algorithm;
use crate::{AnyArray, Array, Bins, Engine, f16};

/// The same on every engine. The floats are small whole numbers, so that their sums are exact in any order.
pub(super) struct Inputs {
    x: Array<f32>,
    y: Array<f32>,
    keys: Array<u32>,
    /// Two factors, as `f32` and as `f16`.
    factors: [Array<f32>; 2],
    halves: [Array<f16>; 2],
    count: usize,
}

impl Inputs {
    /// `count` is a power of two.
    pub(super) async fn new(engine: &Engine, wait: Wait, count: usize) -> Result<Self> {
        let small = |shape: &[usize], seed| Array::<i32>::random_integers(shape, -2..=2, seed).cast::<f32>();
        // A result of the class's size, and as many terms as make about the same time as the other jobs.
        let side = count.isqrt().clamp(64, 4096).next_power_of_two();
        let terms = (count >> 15).clamp(32, 4096).max(if count > 1 << 19 && side < 2048 { 512 } else { 0 });
        let (a, b) = (small(&[side, terms], 3), small(&[terms, side], 4));
        let described = (
            &small(&[count], 1),
            &small(&[count], 2),
            &Array::random_integers([count], .., 5),
            &a,
            &b,
            &a.cast(),
            &b.cast(),
        );
        let (x, y, keys, a, b, c, d) = engine.eval_with(wait, described, Destination::Stream).await?;
        Ok(Self { x, y, keys, factors: [a, b], halves: [c, d], count })
    }

    /// The first must get faster, and none of the others slower. Each is some arrays to compute together.
    pub(super) fn jobs(&self, algorithm: Algorithm) -> Vec<Vec<AnyArray>> {
        macro_rules! jobs {
            ($($($array:expr),+);+) => { vec![$(vec![$(AnyArray::from($array)),+]),+] };
        }
        let Self { x, y, keys, factors: [a, b], halves: [c, d], count } = self;
        let rows = |width: usize| x.reshape([count / width, width]);
        let (square, unit) = (rows(1 << (count.ilog2() / 2)), (keys >> 8).cast::<f32>() * 2_f32.powi(-24));
        let bytes = keys.cast::<u8>();
        match algorithm {
            Algorithm::Map => jobs!(x + y; (x * y + x).tanh() * 0.5; x.bitcast::<u32>()),
            Algorithm::Reduce => {
                jobs!(x.sum(); x.argmax(); x.var(); (x - y).square().mean(); x.min(), x.max(), x.var(), x.argmax(); bytes.sum())
            }
            Algorithm::Axis => {
                jobs!(square.sum_axis(0); square.sum_axis(1); rows(4).sum_axis(0); rows(4).sum_axis(1); keys.top_k(100).1)
            }
            Algorithm::Rows => jobs!(rows(4096).softmax(1); rows(128).softmax(1)),
            Algorithm::Transpose => jobs!(square.transpose()),
            Algorithm::Scan => {
                jobs!((keys >> 30).cumsum(); x.cumsum(); rows(256).cumsum_with(crate::Scan::inclusive().axis(1)))
            }
            Algorithm::Filter => jobs!(keys.filter(&keys.gt(1 << 31)); x.filter(&x.gt(1.0))),
            Algorithm::Histogram => {
                jobs!(unit.histogram(&Bins::even(256, 0.0, 1.0)); x.histogram(&Bins::even(256, 0.0, 1.0)); unit.median())
            }
            Algorithm::Sort => jobs!(keys.sort(); x.sort()),
            Algorithm::Pairs => jobs!(x.sort_by_key(keys); x.argsort()),
            Algorithm::Matmul => jobs!(a.matmul(b); a.matmul(&a.transpose())),
            Algorithm::Cooperative => jobs!(c.matmul(d); c.matmul(&c.transpose())),
        }
    }
}

/// Whether `engine` computes `job` as the CPU computes `twin`.
pub(super) async fn agrees(
    engine: &Engine,
    wait: Wait,
    job: &[AnyArray],
    (cpu, twin): (&Engine, &[AnyArray]),
) -> Result<bool> {
    // The memory that the results are about to reuse may hold an earlier, right answer.
    let garbage = |array: &AnyArray| {
        Ok(Array::full([array.shape()?.iter().product::<usize>() * array.dtype().bytes()], 0xa5_u8))
    };
    let spoiled: Vec<Array<u8>> = job.iter().map(garbage).collect::<Result<_>>()?;
    drop(engine.eval_with(wait, Vec::from_iter(&spoiled), Destination::Stream).await?);
    let results = engine.eval_with(wait, Vec::from_iter(job), Destination::Stream).await?;
    for (got, want) in results.iter().zip(twin) {
        let same = if got.dtype().is_float() {
            let (got, want) =
                (engine.read_with(wait, &got.cast::<f32>()).await?, cpu.read(&want.cast::<f32>())?);
            got.len() == want.len()
                && got.iter().zip(want).all(|(got, want)| (got - want).abs() <= 1e-5 * want.abs())
        } else {
            engine.read_with(wait, &got.cast::<u32>()).await? == cpu.read(&want.cast::<u32>())?
        };
        if !same {
            return Ok(false);
        }
    }
    Ok(true)
}
