//! NumPy's `linalg`, for small matrices, and `cross`.

use anyhow::{Result, bail, ensure};
use wavefold::{AnyArray, DType, Error};

use super::value::typed;
use super::{Arguments, Compute, Value, promote};

/// `float32` if all are that, and otherwise `float64`.
fn working(given: &[Value]) -> Result<DType> {
    let dtypes = given.iter().map(|value| Ok(value.array()?.dtype())).collect::<Result<Vec<_>>>()?;
    ensure!(!dtypes.contains(&DType::F16), "linalg does not take float16; use float32");
    Ok(if dtypes.iter().all(|&dtype| dtype == DType::F32) { DType::F32 } else { DType::F64 })
}

/// Computes `result` now, to say so in a formula's terms if one of its matrices is singular.
fn unless_singular(result: &AnyArray, compute: &dyn Compute) -> Result<AnyArray> {
    let result = compute.settle(result)?;
    match compute.read(&result.cast::<bool>().flatten().head(1).into()).map_err(anyhow::Error::downcast) {
        Ok(_) => Ok(result),
        Err(Ok(Error::Invalid { reason, .. })) => bail!("{}", reason.split(';').next().unwrap_or_default()),
        Err(other) => Err(other.map_or_else(|error| error, Into::into)),
    }
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    let name = arguments.function;
    Ok(Some(Value::Array(match name {
        "det" => {
            let given = arguments.bind(["a"])?;
            typed!([F32 F64] T = working(&given)?, name => given[0].array()?.cast::<T>().det())?
        }
        "inv" => {
            let given = arguments.bind(["a"])?;
            let inverse =
                typed!([F32 F64] T = working(&given)?, name => given[0].array()?.cast::<T>().inv())?;
            unless_singular(&inverse, arguments.compute)?
        }
        "solve" => {
            let given = arguments.bind(["a", "b"])?;
            let (a, b) = (given[0].array()?, given[1].array()?);
            let solution = typed!([F32 F64] T = working(&given)?, name => a.cast::<T>().solve(&b.cast()))?;
            unless_singular(&solution, arguments.compute)?
        }
        "cross" => {
            let [a, b] = arguments.bind(["a", "b"])?;
            let (a, b) = (a.array()?, b.array()?);
            typed!(Number T = promote::pair(a.dtype(), b.dtype()), name => a.cast::<T>().cross(&b.cast()))?
        }
        _ => return Ok(None),
    })))
}
