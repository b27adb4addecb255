//! NumPy's sets, and its sorts and gathers by several arrays.

use anyhow::{Result, ensure};
use wavefold::{AnyArray, Array, DType, lexsort};

use super::rearrange::axis_of;
use super::value::typed;
use super::{Arguments, Value, expand, index, promote};

/// Each is a sort of its own.
const MOST_KEYS: usize = 1024;

/// Compares in the type that both promote to.
fn isin(x: &AnyArray, others: &AnyArray) -> Result<Array<bool>> {
    let (own, its) = (x.dtype(), others.dtype());
    let dtype = promote::pair(own, its);
    ensure!(
        own.is_float() || its.is_float() || !dtype.is_float(),
        "no integer type holds both uint64 and signed values; convert one of the arrays"
    );
    Ok(typed!(Element T = dtype, "isin" => x.cast::<T>().isin(&others.cast()))?.cast())
}

fn combined(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let ([a, b], name) = (arguments.bind(["ar1", "ar2"])?, arguments.function);
    let (a, b) = (a.array()?, b.array()?);
    let dtype = if name == "setdiff1d" { a.dtype() } else { promote::pair(a.dtype(), b.dtype()) };
    typed!(Element T = dtype, name => match name {
        "union1d" => Array::concatenate([&a, &b].map(|each| each.cast::<T>().flatten()), 0).unique(),
        _ => {
            let own = a.cast::<T>().unique();
            own.filter(&isin(&own.clone().into(), &b)?.eq(name == "intersect1d"))
        }
    })
}

fn take_along_axis(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [x, indices, axis] = arguments.bind(["arr", "indices", "axis?"])?;
    let flat = arguments.gives(2, "axis") && matches!(axis, Value::None);
    let x = if flat { expand("ravel(x)", [("x", x)])? } else { x }.array()?;
    let axis = axis_of(&axis.or(Value::Int(-1)), x.shape()?.len())?;
    let places = index::positions(&indices.array()?, x.shape()?[axis], arguments.compute)?;
    typed!(Element T = x.dtype(), arguments.function => x.cast::<T>().take_along_axis(axis as isize, &places))
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    Ok(Some(Value::Array(match arguments.function {
        "isin" => {
            let [x, others, _, invert] =
                arguments.bind(["element", "test_elements", "assume_unique?", "invert?"])?;
            isin(&x.array()?, &others.array()?)?.ne(invert.flag()?).into()
        }
        "union1d" | "intersect1d" | "setdiff1d" => combined(arguments)?,
        "take_along_axis" => take_along_axis(arguments)?,
        "lexsort" => {
            let [keys] = arguments.bind(["keys"])?;
            let row =
                |at: usize| expand("k[at]", [("k", keys.clone()), ("at", Value::Int(at as i128))])?.array();
            let count = match keys.items() {
                Some(items) => items.len(),
                None => keys.shape()?.first().copied().unwrap_or(0),
            };
            ensure!(count <= MOST_KEYS, "lexsort takes at most {MOST_KEYS} keys, not {count}");
            AnyArray::from(lexsort((0..count).map(row).collect::<Result<Vec<_>>>()?)).cast_to(DType::I64)
        }
        _ => return Ok(None),
    })))
}
