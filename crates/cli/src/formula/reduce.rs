//! NumPy's reductions, and SciPy's `softmax` and `logsumexp`.

use anyhow::{Context, Result, bail, ensure};
use wavefold::dynamic::Statistic::{self, *};
use wavefold::dynamic::Value as Number;
use wavefold::{AnyArray, Axes, DType};

use super::operators::binary;
use super::value::typed;
use super::{Arguments, Value, expand, promote};
use crate::npy::type_name;

fn statistic_of(name: &str) -> Option<Statistic> {
    let table = [
        ("sum", Sum),
        ("prod", Product),
        ("product", Product),
        ("min", Min),
        ("amin", Min),
        ("max", Max),
        ("amax", Max),
        ("argmin", ArgMin),
        ("argmax", ArgMax),
        ("mean", Mean),
        ("var", Var),
        ("std", Std),
        ("any", Any),
        ("all", All),
        ("count_nonzero", CountTrue),
        ("count_true", CountTrue),
        ("exact_sum", ExactSum),
        ("exact_mean", ExactMean),
        ("nansum", NanSum),
        ("nanprod", NanProduct),
        ("nanmin", NanMin),
        ("nanmax", NanMax),
        ("nanargmin", NanArgMin),
        ("nanargmax", NanArgMax),
        ("nanmean", NanMean),
        ("nanvar", NanVar),
        ("nanstd", NanStd),
    ];
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

fn axes_of(axis: &Value, keepdims: &Value) -> Result<Axes> {
    let axes =
        axis.optional(|axis| Ok(Axes::from(&axis.each(Value::signed)?[..])))?.unwrap_or_else(Axes::all);
    Ok(if keepdims.flag()? { Axes::keep(axes) } else { axes })
}

/// `dtype`, if given, is the type to compute in.
fn reduce(
    statistic: Statistic,
    x: &AnyArray,
    axes: Axes,
    dtype: Option<DType>,
    ddof: usize,
) -> Result<AnyArray> {
    let own = dtype.unwrap_or(x.dtype());
    let statistic = if own.is_float() { statistic } else { statistic.plain() };
    let (input, output) = match statistic.plain() {
        Any | All | CountTrue => (DType::Bool, None),
        Mean | Var | Std | Norm if !own.is_float() => (DType::F64, dtype),
        Sum | Product if own == DType::Bool => (own, dtype.or(Some(DType::I64))),
        Sum | Product | Mean | Var | Std | Norm if own == DType::F16 => (own, Some(own)),
        _ => (own, dtype),
    };
    let x = x.cast_to(input);
    let result = match statistic {
        Var => typed!(Float T = input, "var" => x.cast::<T>().var_ddof(axes, ddof))?,
        Std => typed!(Float T = input, "std" => x.cast::<T>().std_ddof(axes, ddof))?,
        NanVar => typed!(Float T = input, "nanvar" => x.cast::<T>().nanvar_ddof(axes, ddof))?,
        NanStd => typed!(Float T = input, "nanstd" => x.cast::<T>().nanstd_ddof(axes, ddof))?,
        _ => statistic
            .apply(&x, &axes)
            .with_context(|| format!("it is defined for float32, not {}", type_name(input)))?,
    };
    Ok(output.map_or(result.clone(), |dtype| result.cast_to(dtype)))
}

fn statistic(arguments: &Arguments<'_>, statistic: Statistic) -> Result<AnyArray> {
    let none = || Value::None;
    let [x, axis, dtype, ddof, keepdims] = match statistic.plain() {
        Var | Std => arguments.bind(["a", "axis?", "dtype?", "ddof?", "keepdims?"])?,
        Sum | Product | Mean => arguments
            .bind(["a", "axis?", "dtype?", "keepdims?"])
            .map(|[x, axis, dtype, keep]| [x, axis, dtype, none(), keep])?,
        _ => arguments
            .bind(["a", "axis?", "keepdims?"])
            .map(|[x, axis, keep]| [x, axis, none(), none(), keep])?,
    };
    let (dtype, ddof) = (dtype.optional(Value::dtype)?, ddof.optional(Value::size)?.unwrap_or(0));
    let x = x.array()?;
    let mut result = reduce(statistic, &x, axes_of(&axis, &keepdims)?, dtype, ddof)?;
    if matches!(statistic, NanArgMin | NanArgMax) && x.dtype().is_float() {
        result.shape()?;
        result = arguments.compute.settle(&result)?;
        let none = arguments.compute.number(result.cast::<u32>().eq(u32::MAX).any().into())?;
        ensure!(none.int() == 0, "{} has no answer where every value is NaN", arguments.function);
    }
    Ok(if matches!(statistic.plain(), ArgMin | ArgMax | CountTrue) {
        result.cast_to(DType::I64)
    } else {
        result
    })
}

fn norm(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [x, order, axis, keepdims] = arguments.bind(["x", "ord?", "axis?", "keepdims?"])?;
    let (x, axes) = (x.array()?, axes_of(&axis, &keepdims)?);
    let rank = axis.optional(|axis| axis.each(Value::signed))?.map_or(x.shape()?.len(), |axes| axes.len());
    let formula = match (&order, order.known().map(Number::float), rank) {
        (Value::None, ..) | (_, Some(2.0), 1) => return reduce(Norm, &x, axes, None, 0),
        (Value::Text(order), _, 2) if order == "fro" => return reduce(Norm, &x, axes, None, 0),
        (_, Some(0.0), 1) => "sum(x != 0, axis, keepdims=keep).astype(x.dtype)",
        (_, Some(1.0), 1) => "sum(abs(x), axis, keepdims=keep)",
        (_, Some(f64::INFINITY), 1) => "max(abs(x), axis, keepdims=keep)",
        (_, Some(f64::NEG_INFINITY), 1) => "min(abs(x), axis, keepdims=keep)",
        (_, Some(_), 1) => "sum(abs(x) ** p, axis, keepdims=keep) ** (1 / p)",
        _ => bail!("the order of a norm is a number along one axis, or 'fro' along two"),
    };
    let x = Value::Array(if x.dtype().is_float() { x } else { x.cast_to(DType::F64) });
    expand(
        formula,
        [
            ("x", x),
            ("p", Value::Float(order.float()?)),
            ("axis", axis),
            ("keep", keepdims.or(Value::Bool(false))),
        ],
    )?
    .array()
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    let name = arguments.function;
    Ok(Some(Value::Array(match (name, statistic_of(name)) {
        (_, Some(which)) => statistic(arguments, which)?,
        ("norm", _) => norm(arguments)?,
        ("ptp", _) => {
            binary("-", &Value::Array(statistic(arguments, Max)?), &Value::Array(statistic(arguments, Min)?))?
                .array()?
        }
        ("softmax" | "logsumexp", _) => {
            let [x, axis, keepdims] = arguments.bind(["x", "axis?", "keepdims?"])?;
            let (x, axes) = (x.array()?, axes_of(&axis, &keepdims)?);
            let dtype = promote::float_for(x.dtype());
            match name {
                "softmax" => typed!(Float T = dtype, name => x.cast::<T>().softmax(axes))?,
                _ => typed!(Float T = dtype, name => x.cast::<T>().logsumexp(axes).cast::<T>())?,
            }
        }
        _ => return Ok(None),
    })))
}
