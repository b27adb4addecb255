//! NumPy's `fft` module.

use anyhow::{Result, bail, ensure};
use wavefold::dynamic::{Sample, Value as Number};
use wavefold::{Array, DType, Item, Precision};

use super::rearrange::distinct_axes;
use super::{Arguments, Value, expand, promote};
use crate::BadCall;

pub(super) const FUNCTIONS: &[&str] = &[
    "fft",
    "ifft",
    "rfft",
    "irfft",
    "fft2",
    "ifft2",
    "rfft2",
    "irfft2",
    "fftn",
    "ifftn",
    "rfftn",
    "irfftn",
    "fftshift",
    "ifftshift",
    "fftfreq",
    "rfftfreq",
];

/// The axes of a transform, each with its length.
struct Plan {
    axes: Vec<usize>,
    lengths: Vec<usize>,
    /// What the library's result is multiplied by.
    scale: f64,
}

impl Plan {
    fn new(arguments: &Arguments<'_>, kind: &str) -> Result<(Value, Self)> {
        let name = arguments.function;
        let [x, sizes, axes, norm] = arguments.bind(if name == kind {
            ["a", "n?", "axis?", "norm?"]
        } else {
            ["a", "s?", "axes?", "norm?"]
        })?;
        let (shape, many) = (
            x.shape()?,
            [&sizes, &axes].map(|value| value.optional(|value| Ok(value.items().map(<[Value]>::len)))),
        );
        let [given, named] = many.map(Result::unwrap_or_default);
        ensure!(
            given.into_iter().chain(named).all(|count| count.is_some() == (name != kind)),
            "{name} takes {}",
            if name == kind { "one length and one axis" } else { "a tuple of lengths and a tuple of axes" }
        );
        let count = match name.strip_prefix(kind) {
            Some("") if named.is_none() && arguments.gives(2, "axis") => {
                bail!("the axis of {name} cannot be None")
            }
            Some("") => 1,
            Some("2") if !arguments.gives(2, "axes") => 2,
            _ => given.flatten().unwrap_or(shape.len()),
        };
        let axes = distinct_axes(
            &axes.or(Value::Tuple((-(count as i128)..0).map(Value::Int).collect())),
            shape.len(),
        )?;
        ensure!(!axes.is_empty(), "{name} needs at least one axis");
        let mut lengths = Vec::from_iter(axes.iter().map(|&axis| shape[axis]));
        match sizes.optional(|sizes| sizes.each(Value::integer))? {
            None if kind == "irfft" => {
                lengths[axes.len() - 1] = 2 * lengths[axes.len() - 1].saturating_sub(1)
            }
            None => {}
            Some(sizes) => {
                ensure!(
                    sizes.len() == axes.len(),
                    "{} lengths do not match {} axes",
                    sizes.len(),
                    axes.len()
                );
                for (length, size) in
                    lengths.iter_mut().zip(sizes).filter(|(_, size)| name == kind || *size != -1)
                {
                    *length = Value::Int(size).size()?;
                }
            }
        }
        ensure!(!lengths.contains(&0), "a Fourier transform needs a length of at least 1");
        let power = match norm.optional(Value::text)?.as_deref() {
            None | Some("backward") => 0.0,
            Some("ortho") => 0.5,
            Some("forward") => 1.0,
            Some(other) => bail!("unknown norm {other:?}; the norms are backward, ortho and forward"),
        };
        let points: f64 = lengths.iter().map(|&length| length as f64).product();
        Ok((
            x,
            Self { axes, lengths, scale: points.powf(if kind.starts_with('i') { power } else { -power }) },
        ))
    }

    /// `x`, with the first `count` of the axes cut short or filled out with zeros.
    fn fitted<T: Item>(&self, mut x: Array<T>, count: usize) -> Result<Array<T>> {
        let shape = x.shape()?.to_vec();
        let mut widths = vec![(0, 0); shape.len()];
        for (&axis, &length) in self.axes.iter().zip(&self.lengths).take(count) {
            (x, widths[axis].1) =
                (x.slice(axis as isize, ..length.min(shape[axis])), length.saturating_sub(shape[axis]));
        }
        Ok(x.pad(widths, T::default()))
    }

    fn run<P: Precision + Sample>(&self, x: &Value, kind: &str) -> Result<Value> {
        let (axes, count) = (&self.axes[..], self.axes.len());
        let scaled =
            |x: Array<P>| if self.scale == 1.0 { x } else { x * P::from_value(Number::Float(self.scale)) };
        let spectrum = match kind {
            "rfft" if x.is_complex() => bail!("{kind} takes real numbers; use fft, or real"),
            "rfft" => self.fitted(x.array_of(P::DTYPE)?.cast::<P>(), count)?.rfft(axes),
            "fft" => self.fitted(x.complex_array::<P>()?, count)?.fft(axes),
            "ifft" => self.fitted(x.complex_array::<P>()?, count)?.ifft(axes),
            _ => {
                return Ok(scaled(
                    self.fitted(x.complex_array::<P>()?, count - 1)?.irfft(axes, self.lengths[count - 1]),
                )
                .into());
            }
        };
        Ok(Value::from_complex(Array::from_pairs(&scaled(spectrum.to_pairs()))))
    }
}

fn shift(arguments: &Arguments<'_>, sign: i128) -> Result<Value> {
    let [x, axes] = arguments.bind(["x", "axes?"])?;
    let shape = x.shape()?;
    let axes =
        axes.optional(|axes| distinct_axes(axes, shape.len()))?.unwrap_or_else(|| (0..shape.len()).collect());
    let shifts =
        Value::Tuple(axes.iter().map(|&axis| Value::Int(sign * (shape[axis] / 2) as i128)).collect());
    expand("roll(x, shifts, axes)", [("x", x), ("shifts", shifts), ("axes", Value::sizes(&axes))])
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Value> {
    let frequencies = |formula| {
        let [count, spacing] = arguments.bind(["n", "d?"])?;
        expand(formula, [("n", Value::sizes(&[count.size()?])), ("d", spacing.or(Value::Float(1.0)))])
    };
    match arguments.function {
        "fftshift" => shift(arguments, 1),
        "ifftshift" => shift(arguments, -1),
        "fftfreq" => frequencies("((arange(n[0]) + n[0] // 2) % n[0] - n[0] // 2) * (1.0 / (n[0] * d))"),
        "rfftfreq" => frequencies("arange(n[0] // 2 + 1) * (1.0 / (n[0] * d))"),
        name if !FUNCTIONS.contains(&name) => bail!(BadCall(format!("unknown function fft.{name}"))),
        name => {
            let kind = name.trim_end_matches(['2', 'n']);
            let (x, plan) = Plan::new(arguments, kind)?;
            match promote::common(&[&x.part(0)?])? {
                DType::F16 if kind == "irfft" && plan.axes.len() == 1 => {
                    plan.run::<f32>(&x, kind)?.converted(DType::F16)
                }
                _ if x.precision()? == DType::F32 => plan.run::<f32>(&x, kind),
                _ => plan.run::<f64>(&x, kind),
            }
        }
    }
}
