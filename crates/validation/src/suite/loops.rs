//! Loops on the device, against the same steps on the host.

use wavefold::{Array, Bins, DType, Edge, Error, iterate, iterate_while};

use super::Outcome;
use super::bench::{Bench, listing};
use crate::Failure;

fn words(bench: &mut Bench<'_>, count: usize) -> (Vec<u32>, Array<u32>) {
    let values = bench.random.ordinary(DType::U32, &[count]).to_vec::<u32>();
    (values.clone(), Array::from_vec(values))
}

fn stirred(x: &[u32], by: &[u32]) -> Vec<u32> {
    (0..x.len()).map(|at| x[at.saturating_sub(1)].wrapping_mul(3).wrapping_add(by[at] >> 1)).collect()
}

fn stir(x: &Array<u32>, by: &Array<u32>) -> Array<u32> {
    x.shift(0, 1, Edge::Clamp) * 3 + (by >> 1)
}

/// An odd and an even number of steps, with states that are handed on as they are, twice over, or empty.
pub(super) fn fixed(bench: &mut Bench<'_>, _: DType) -> Outcome {
    for (count, times) in [(40_003, 5), (7, 4), (300, 1), (300, 0)] {
        let ((mut a, x), (by, steady)) = (words(bench, count), words(bench, count));
        let (mut b, mut c) = (vec![0; count], a.clone());
        let first = (x.clone(), Array::zeros([count]), x, Array::<f32>::zeros([0]));
        let (x, y, z, none) = iterate(first, times, |(x, y, _, none)| {
            let next = stir(&x, &steady) ^ y;
            (next.clone(), x, next, none + 1.0)
        });
        for _ in 0..times {
            c = stirred(&a, &by).iter().zip(&b).map(|(a, b)| a ^ b).collect();
            b = std::mem::replace(&mut a, c.clone());
        }
        let states = [
            listing("next", x, a),
            listing("handed on", y, b),
            listing("twice", z, c),
            listing("empty", none, []),
        ];
        bench.expect(&states, &[])?;
    }
    Ok(())
}

/// Steps that clear memory, sort and scan, and that must not touch the state once the loop has stopped.
pub(super) fn stopping(bench: &mut Bench<'_>, _: DType) -> Outcome {
    for (count, stop, most) in
        [(20_001, 3, 9), (500, 4, 9), (500, 1, 2), (500, 9, 6), (9, 41, 1_000_000_000), (9, 2, 1)]
    {
        let ((mut a, x), (by, steady), mut counts) = (words(bench, count), words(bench, count), vec![]);
        let first = (x, Array::<u32>::zeros([4]), Array::scalar(0_u32));
        let ((x, bins, _), steps) = iterate_while(first, most, |(x, _, taken)| {
            let (bins, taken) = ((&x & 3).histogram(&Bins::even(4, 0, 4)), taken + 1);
            ((stir(&x.sort(), &steady), bins, taken.clone()), taken.lt(stop as u32))
        });
        for _ in 0..stop.min(most) {
            counts = (0..4).map(|bin| a.iter().filter(|x| *x & 3 == bin).count() as u32).collect();
            a.sort_unstable();
            a = stirred(&a, &by);
        }
        let taken = [stop.min(most) as u32];
        bench.expect(
            &[listing("state", x, a), listing("counts", bins, counts), listing("steps", steps, taken)],
            &[],
        )?;
    }
    Ok(())
}

/// Each kind of loop within each, where the inner one's result is the outer one's state.
pub(super) fn nested(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let ((start, x), (by, steady)) = (words(bench, 333), words(bench, 333));
    let after = |times: usize| (0..times).fold(start.clone(), |x, _| stirred(&x, &by));
    type Step<'a> = &'a dyn Fn(Array<u32>, &Array<u32>) -> Array<u32>;
    let until = |x: Array<u32>, stop: &Array<u32>, step: Step<'_>| {
        let counted =
            |(x, taken): (Array<u32>, Array<u32>)| ((step(x, &taken), &taken + 1), (taken + 1).lt(stop));
        iterate_while((x, Array::scalar(0)), 7, counted).0.0
    };
    let (once, number) = (|x: Array<u32>, _: &Array<u32>| stir(&x, &steady), Array::<u32>::scalar);
    let both = until(x.clone(), &number(4), &|x, taken| until(x, &(taken + 1), &once));
    let inner = iterate(x.clone(), 3, |x| until(x, &number(2), &once));
    let outer = until(x, &number(3), &|x, _| iterate(x, 3, |x| stir(&x, &steady)));
    bench.expect(
        &[
            listing("both", both, after(10)),
            listing("inner", inner, after(6)),
            listing("outer", outer, after(9)),
        ],
        &[],
    )
}

/// A length on the device stays, and a bad index in any step that runs is an error.
pub(super) fn lengths_and_marks(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let (values, x) = words(bench, 500);
    let (kept, odd) = (Vec::from_iter(values.into_iter().filter(|x| x & 1 == 1)), x.filter(&(&x & 1).eq(1)));
    let want = (0..3).fold(kept.clone(), |x, _| stirred(&x, &kept));
    bench.expect(&[listing("a length", iterate(odd.clone(), 3, |x| stir(&x, &odd)), want)], &[])?;

    // The third step reads past the end, gets zero, and so is followed by good ones.
    let links = Array::from_vec(vec![1_u32, 9, 0]);
    let follow = |stop: u32| {
        let step =
            |(at, taken): (Array<u32>, Array<u32>)| ((links.gather(&at), &taken + 1), (taken + 1).lt(stop));
        iterate_while((Array::scalar(0), Array::scalar(0)), 8, step).0.0
    };
    bench.expect(&[listing("before the bad index", follow(2), [9])], &[])?;
    match bench.engine.read(&follow(5)) {
        Err(error @ Error::Invalid { .. }) if error.to_string().contains("index 9 is out of range") => Ok(()),
        other => Err(Failure::Wrong(format!("a bad index in a loop should be an error, but gave {other:?}"))),
    }
}
