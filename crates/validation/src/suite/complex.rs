use wavefold::{Array, Complex, DType, Edge, Precision, wgpu};

use super::{Bench, Outcome};
use crate::{Failure, Sample, Value};

type Wide = Complex<f64>;

/// Some numbers as `P` holds them, and their array.
fn data<P: Precision + Sample>(values: impl Iterator<Item = Wide>) -> (Vec<Wide>, Array<Complex<P>>) {
    let own = Vec::from_iter(
        values.map(|z| Complex::new(P::from_value(Value::Float(z.re)), P::from_value(Value::Float(z.im)))),
    );
    (own.iter().map(|z| Wide::new(z.re.into(), z.im.into())).collect(), Array::from_vec(own))
}

fn random<P: Precision + Sample>(bench: &mut Bench<'_>, count: usize) -> (Vec<Wide>, Array<Complex<P>>) {
    data((0..count).map(|_| Wide::new(bench.random.unit() * 4.0 - 2.0, bench.random.unit() * 4.0 - 2.0)))
}

/// A name, an array, and what it should hold.
type Row<'a, P> = (&'a str, Array<Complex<P>>, Vec<Wide>);

/// Each must be within `roundings` of its own size.
fn expect<P: Precision>(bench: &Bench<'_>, roundings: f64, rows: &[Row<'_, P>]) -> Outcome {
    let allowed = roundings * if P::DTYPE == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
    // As one kernel, those of `f64` would take a software adapter far longer to compile.
    for (what, array, want) in rows {
        let got = bench.engine.read(array)?;
        let got = Vec::from_iter(got.into_iter().map(|z| Wide::new(z.re.into(), z.im.into())));
        let close =
            |(got, want): &(&Wide, &Wide)| got == want || (*got - *want).norm() <= allowed * want.norm();
        let at = got.iter().zip(want).take_while(close).count();
        if at != got.len().max(want.len()) {
            Err(Failure::Wrong(format!(
                "{what}: at index {at}: got {:?}, want {:?}",
                got.get(at),
                want.get(at)
            )))?;
        }
    }
    Ok(())
}

fn arithmetic_of<P: Precision + Sample>(bench: &mut Bench<'_>, largest: f64) -> Outcome {
    let ((a, x), (b, y)) = (random::<P>(bench, 301), random::<P>(bench, 301));
    let each =
        |function: fn(Wide, Wide) -> Wide| Vec::from_iter(a.iter().zip(&b).map(|(&a, &b)| function(a, b)));
    let tiny = largest.recip() * 64.0;
    let (_, far) = data::<P>(
        [(largest, largest), (0.6 * largest, -0.8 * largest), (tiny, tiny)]
            .map(|(re, im)| Wide::new(re, im))
            .into_iter(),
    );
    let (_, steep) =
        data::<P>([Wide::new(largest.ln() + 0.25, 0.8), Wide::new(f64::INFINITY, 0.0)].into_iter());
    let rows = [
        ("sums", &x + &y - x.conj(), each(|a, b| a + b - a.conj())),
        ("products", -(&x * &y), each(|a, b| -(a * b))),
        ("quotients", &x / &y, each(|a, b| a / b)),
        ("exp", x.exp(), each(|a, _| a.exp())),
        (
            "polar forms",
            Array::from_polar(x.abs(), y.arg()),
            each(|a, b| Wide::from_polar(a.norm(), b.arg())),
        ),
        ("parts", Array::from_parts(x.im(), y.norm_sqr()), each(|a, b| Wide::new(a.im, b.norm_sqr()))),
        ("quotients at the ends of the range", &far / far.materialize(), vec![Wide::ONE; 3]),
        (
            "sizes there",
            far.slice(0, 1..).abs().to_complex(),
            vec![largest.into(), (tiny * 2_f64.sqrt()).into()],
        ),
        ("exp there", steep.exp().re().is_finite().cast::<P>().to_complex(), vec![Wide::ONE, Wide::ZERO]),
        ("its imaginary part", steep.exp().im().slice(0, 1..).to_complex(), vec![Wide::ZERO]),
    ];
    expect(bench, 8.0, &rows)?;

    let (offset, same) = (
        Wide::new(3.0, 3.0),
        Complex::new(P::from_value(Value::Float(3.0)), P::from_value(Value::Float(3.0))),
    );
    let (m, n) = ((x.head(300) + same).reshape([20, 15]), (y.head(300) + same).reshape([15, 20]));
    let product =
        |at: usize| (0..15).map(|k| (a[at / 20 * 15 + k] + offset) * (b[k * 20 + at % 20] + offset)).sum();
    let rows = [
        ("sum", m.sum(), vec![a[..300].iter().map(|z| z + offset).sum()]),
        (
            "means",
            m.mean_axis(1),
            a[..300].chunks(15).map(|row| row.iter().sum::<Wide>() / 15.0 + offset).collect(),
        ),
        ("matmul", m.matmul(&n), (0..400).map(product).collect()),
    ];
    expect(bench, 16.0, &rows)
}

pub(super) fn arithmetic(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    match dtype {
        DType::F64 => arithmetic_of::<f64>(bench, 0.99 * f64::MAX),
        _ => arithmetic_of::<f32>(bench, 0.99 * f64::from(f32::MAX)),
    }
}

pub(super) fn moves(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let (a, x) = random::<f32>(bench, 35);
    let (picked, at) =
        (|places: &[usize]| Vec::from_iter(places.iter().map(|&at| a[at])), Array::from_vec(vec![4, 0, 4]));
    let (grid, right) = (x.reshape([5, 7]), x.re().gt(0.0));
    let rows = [
        ("a transpose", grid.transpose(), (0..35).map(|at| a[at % 5 * 7 + at / 5]).collect()),
        ("slices", grid.index_axis(-1, 2).flip(0).slice(0, 1..4).roll(0, 1), picked(&[9, 23, 16])),
        ("a join", Array::concatenate([x.head(1), x.slice(0, 33..)], -1), picked(&[0, 33, 34])),
        ("a stack", Array::stack([x.head(2), x.slice(0, 33..)], -1), picked(&[0, 33, 1, 34])),
        ("a gather", grid.gather(&at), picked(&[4, 0, 4])),
        ("repeats", x.head(3).repeat(&(&at / 2), 4), picked(&[0, 0, 2, 2])),
        ("a scatter", x.head(5).scatter(&at, x.slice(0, 7..10)), picked(&[8, 1, 2, 3, 9])),
        ("a filter", x.filter(&right), a.iter().copied().filter(|z| z.re > 0.0).collect()),
        ("a choice", right.select(&x, -&x), a.iter().map(|&z| if z.re > 0.0 { z } else { -z }).collect()),
        ("an edge", x.head(1).pad([(1, 0)], Edge::Value(Complex::I)), vec![Wide::I, a[0]]),
        (
            "reals",
            (Complex::<f32>::I * x.head(2)).scale(x.head(2).eq(x.head(1)).cast::<f32>()),
            vec![a[0] * Wide::I, Wide::ZERO],
        ),
    ];
    expect(bench, 0.0, &rows)
}

/// A host's buffer is transformed in place, from an offset that is no multiple of a pair.
pub(super) fn in_buffers(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let (engine, ramp) =
        (bench.engine, Array::from_vec(vec![9.0_f32, 1.0, 0.0, 2.0, 0.0, 3.0, 0.0, 4.0, 0.0, 9.0]));
    let (device, queue) =
        engine.device().zip(engine.queue()).ok_or_else(|| Failure::Wrong("there is no device".to_owned()))?;
    let [buffer, other] = [(); 2].map(|()| engine.to_buffer(&ramp, wgpu::BufferUsages::empty()));
    let (buffer, other, mut encoder) = (buffer?, other?, device.create_command_encoder(&Default::default()));
    let z = engine.wrap_at::<Complex<f32>>(&buffer, 4, 4)?;
    engine.plan().write(&z.fft(0), &buffer, 4).write(&z.ifft(0), &other, 8).build()?.encode(&mut encoder)?;
    queue.submit([encoder.finish()]);
    bench.equal(
        "a spectrum",
        engine.wrap::<f32>(&buffer, 10)?,
        &[9.0, 10.0, 0.0, -2.0, 2.0, -2.0, 0.0, -2.0, -2.0, 9.0],
    )?;
    bench.equal("an inverse", engine.wrap::<Complex<f32>>(&other, 5)?.re(), &[9.0, 2.5, -0.5, -0.5, -0.5])
}
