//! NumPy's `linalg`, for small matrices, and `cross`.

use anyhow::{Result, ensure};
use wavefold::DType;

use super::value::typed;
use super::{Arguments, Value, promote};

/// `float32` if all are that, and otherwise `float64`.
fn working(given: &[Value]) -> Result<DType> {
    let dtypes = given.iter().map(|value| Ok(value.array()?.dtype())).collect::<Result<Vec<_>>>()?;
    ensure!(!dtypes.contains(&DType::F16), "linalg does not take float16; use float32");
    Ok(if dtypes.iter().all(|&dtype| dtype == DType::F32) { DType::F32 } else { DType::F64 })
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    let name = arguments.function;
    Ok(Some(Value::Array(match name {
        "det" | "inv" => {
            let given = arguments.bind(["a"])?;
            let a = given[0].array()?;
            typed!([F32 F64] T = working(&given)?, name => if name == "det" { a.cast::<T>().det() } else { a.cast::<T>().inv() })?
        }
        "solve" => {
            let given = arguments.bind(["a", "b"])?;
            let (a, b) = (given[0].array()?, given[1].array()?);
            typed!([F32 F64] T = working(&given)?, name => a.cast::<T>().solve(&b.cast()))?
        }
        "cross" => {
            let [a, b] = arguments.bind(["a", "b"])?;
            let (a, b) = (a.array()?, b.array()?);
            typed!(Number T = promote::pair(a.dtype(), b.dtype()), name => a.cast::<T>().cross(&b.cast()))?
        }
        _ => return Ok(None),
    })))
}
