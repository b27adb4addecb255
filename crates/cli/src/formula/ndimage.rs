//! SciPy's `ndimage`. Each result has the type of its input.

use anyhow::{Result, bail, ensure};
use wavefold::dynamic::{Sample, Value as Number};
use wavefold::{AnyArray, Array, DType, Edge};

use super::value::typed;
use super::{Arguments, Value, expand};
use crate::BadCall;
use crate::npy::type_name;

/// The arguments that every function has.
struct Common {
    input: AnyArray,
    mode: String,
    cval: Value,
}

impl Common {
    fn new(input: &Value, [output, mode, cval]: [Value; 3], usual: &str) -> Result<Self> {
        let input = input.array()?;
        ensure!(matches!(output, Value::None), "the argument output is not supported; use astype");
        ensure!(input.dtype() != DType::F16, "ndimage does not take float16; use float32");
        Ok(Self {
            input,
            mode: mode.optional(Value::text)?.unwrap_or(usual.to_owned()),
            cval: cval.or(Value::Int(0)),
        })
    }

    fn edge<T: Sample>(&self) -> Result<Edge<T>> {
        Ok(match &self.mode[..] {
            "reflect" | "grid-mirror" => Edge::Reflect,
            "mirror" => Edge::Mirror,
            "nearest" => Edge::Clamp,
            "wrap" | "grid-wrap" => Edge::Wrap,
            "constant" | "grid-constant" => {
                let value = Number::Float(self.cval.float()?);
                let fits = T::DTYPE.is_float() || value.cast(T::DTYPE).float() == value.float();
                ensure!(fits, "the cval {value} is no value of {}", type_name(self.input.dtype()));
                Edge::Value(T::from_value(value.cast(T::DTYPE)))
            }
            other => {
                bail!("unknown mode {other:?}; the modes are reflect, constant, nearest, mirror and wrap")
            }
        })
    }

    /// One for each axis, from as many or from one.
    fn each_axis<T: Clone>(&self, value: &Value, convert: impl Fn(&Value) -> Result<T>) -> Result<Vec<T>> {
        match value.items() {
            Some(_) => value.each(convert),
            None => Ok(vec![convert(value)?; self.input.shape()?.len()]),
        }
    }

    /// SciPy cuts each mean of integers down to an integer, so its last digit follows from the rounding of floats.
    fn floats(&self, name: &str) -> Result<DType> {
        let dtype = self.input.dtype();
        ensure!(
            dtype.is_float(),
            "{name} of {} would be cut to whole numbers; use float32(input)",
            type_name(dtype)
        );
        Ok(dtype)
    }
}

/// Fails unless an argument that is not supported has its default.
fn unset(value: &Value, name: &str) -> Result<()> {
    let is_zero = |value: &Value| Ok(value.optional(Value::integer)?.unwrap_or(0) == 0);
    ensure!(
        value.each(is_zero).is_ok_and(|each| !each.contains(&false)),
        "the argument {name} is not supported"
    );
    Ok(())
}

fn correlate(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [input, weights, output, mode, cval, origin] =
        arguments.bind(["input", "weights", "output?", "mode?", "cval?", "origin?"])?;
    let (common, name) = (Common::new(&input, [output, mode, cval], "reflect")?, arguments.function);
    let (dtype, mut weights) = (common.input.dtype(), weights.array()?);
    unset(&origin, "origin")?;
    let whole = !dtype.is_float() && !weights.dtype().is_float() && dtype != DType::Bool;
    let working = if whole { DType::I64 } else { common.floats(name)? };
    if weights.dtype().is_float() {
        // SciPy leaves out the weights that it takes for zero.
        let names = [("w", Value::Array(weights)), ("least", Value::Float(f64::EPSILON))];
        weights = expand("where(abs(w) > least, w, 0)", names)?.array()?;
    }
    let weights = if working == DType::F64 {
        weights
    } else {
        arguments.compute.without_doubles(weights.cast_to(working))?
    };
    let result = typed!([I64 F32 F64] T = working, name => match name {
        "correlate" => common.input.cast::<T>().correlate(&weights.cast(), common.edge::<T>()?),
        _ => common.input.cast::<T>().convolve(&weights.cast(), common.edge::<T>()?),
    })?;
    Ok(result.cast_to(dtype))
}

fn gaussian_filter(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [input, sigma, order, output, mode, cval] =
        arguments.bind(["input", "sigma", "order?", "output?", "mode?", "cval?"])?;
    let (common, name) = (Common::new(&input, [output, mode, cval], "reflect")?, arguments.function);
    let sigmas = common.each_axis(&sigma, |sigma| Ok(sigma.float()?.max(0.0)))?;
    unset(&order, "order")?;
    typed!(Float T = common.floats(name)?, name => common.input.cast::<T>().gaussian_filter(sigmas, common.edge::<T>()?))
}

fn uniform_filter(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [input, size, output, mode, cval, origin] =
        arguments.bind(["input", "size?", "output?", "mode?", "cval?", "origin?"])?;
    let (common, name) = (Common::new(&input, [output, mode, cval], "reflect")?, arguments.function);
    let sizes = common.each_axis(&size.or(Value::Int(3)), Value::size)?;
    unset(&origin, "origin")?;
    typed!(Float T = common.floats(name)?, name => common.input.cast::<T>().uniform_filter(sizes, common.edge::<T>()?))
}

fn rank_filter(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [input, size, footprint, output, mode, cval, origin] =
        arguments.bind(["input", "size", "footprint?", "output?", "mode?", "cval?", "origin?"])?;
    let (common, name) = (Common::new(&input, [output, mode, cval], "reflect")?, arguments.function);
    let sizes = common.each_axis(&size, Value::size)?;
    ensure!(matches!(footprint, Value::None), "the argument footprint is not supported");
    unset(&origin, "origin")?;
    typed!(Element T = common.input.dtype(), name => {
        let filter = match name {
            "minimum_filter" => Array::<T>::minimum_filter,
            "maximum_filter" => Array::<T>::maximum_filter,
            _ => Array::<T>::median_filter,
        };
        filter(&common.input.cast(), sizes, common.edge::<T>()?)
    })
}

/// SciPy brings a coordinate `c` within an axis of `n` before it looks for neighbours. That decides the ties of order 0,
/// and gives its `wrap` a period of `n - 1`.
fn brought_within(mode: &str, linear: bool) -> &'static str {
    match (mode, linear) {
        ("wrap", _) => "where(c < 0, n - 1 - -c % p, where(c > n - 1, c % p, c))",
        ("reflect" | "grid-mirror", false) => "where(c % (2 * n) >= n, 2 * n - 1 - c % (2 * n), c % (2 * n))",
        ("mirror", false) => {
            "where(abs(c) % (2 * p) + (c < 0) >= n, 2 * p - abs(c) % (2 * p), abs(c) % (2 * p))"
        }
        _ => "c",
    }
}

fn map_coordinates(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [input, coordinates, output, order, mode, cval, _] =
        arguments.bind(["input", "coordinates", "output?", "order?", "mode?", "cval?", "prefilter?"])?;
    let (common, name) = (Common::new(&input, [output, mode, cval], "constant")?, arguments.function);
    let linear = match order.optional(Value::integer)?.unwrap_or(3) {
        order @ (0 | 1) => order == 1,
        order => bail!("{name} has the orders 0 and 1, not {order}; give order=1"),
    };
    let (dtype, shape, given) = (common.input.dtype(), common.input.shape()?, coordinates.array()?);
    ensure!(dtype != DType::Bool, "{name} is not defined for bool");
    ensure!(
        matches!(given.shape()?, [count, _, ..] if *count == shape.len()),
        "the coordinates must have a row for each of the input's {} axes",
        shape.len()
    );
    let working = if dtype == DType::F32 && given.dtype() == DType::F32 { DType::F32 } else { DType::F64 };
    let (mut places, mut inside) = (Vec::new(), Value::Bool(true));
    for (axis, &size) in shape.iter().enumerate() {
        let c = expand(
            "c[axis]",
            [("c", Value::Array(given.cast_to(working))), ("axis", Value::Int(axis as i128))],
        )?;
        let [n, p] = [size, size.max(2) - 1].map(|count| Value::Int(count as i128));
        places.push(
            expand(brought_within(&common.mode, linear), [("c", c.clone()), ("n", n.clone()), ("p", p)])?
                .array()?,
        );
        inside = expand("inside & (c >= 0) & (c <= n - 1)", [("inside", inside), ("c", c), ("n", n)])?;
    }
    let found = typed!([F32 F64] T = working, name => {
        let (grid, places) = (common.input.cast::<T>(), places.iter().map(AnyArray::cast::<T>));
        if linear { grid.sample(places, common.edge::<T>()?) } else { grid.sample_nearest(places, common.edge::<T>()?) }
    })?;
    let mut found = Value::Array(found);
    if common.mode == "constant" {
        found = expand(
            "where(inside, x, cval)",
            [("inside", inside), ("x", found), ("cval", Value::Float(common.cval.float()?))],
        )?;
    }
    if !dtype.is_float() {
        found = expand("x + copysign(0.5, x)", [("x", found)])?;
    }
    found.array_of(dtype)
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Value> {
    Ok(Value::Array(match arguments.function {
        "correlate" | "convolve" => correlate(arguments)?,
        "gaussian_filter" => gaussian_filter(arguments)?,
        "uniform_filter" => uniform_filter(arguments)?,
        "minimum_filter" | "maximum_filter" | "median_filter" => rank_filter(arguments)?,
        "map_coordinates" => map_coordinates(arguments)?,
        other => bail!(BadCall(format!("unknown function ndimage.{other}"))),
    }))
}
