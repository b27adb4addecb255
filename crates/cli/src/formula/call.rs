//! Looking up names.

use std::f64::consts;

use anyhow::{Result, bail};
use wavefold::DType;

use super::value::shape_of;
use super::{Arguments, Value, build, maths, rearrange, reduce};
use crate::BadCall;
use crate::npy::TYPES;

pub(super) fn constant(name: &str) -> Option<Value> {
    Some(match name {
        "True" => Value::Bool(true),
        "False" => Value::Bool(false),
        "None" | "newaxis" => Value::None,
        "pi" => Value::Float(consts::PI),
        "e" => Value::Float(consts::E),
        "inf" => Value::Float(f64::INFINITY),
        "nan" => Value::Float(f64::NAN),
        "float" | "double" => Value::Type(DType::F64),
        "int" => Value::Type(DType::I64),
        "bool_" => Value::Type(DType::Bool),
        _ => Value::Type(TYPES.iter().find(|entry| entry.1 == name)?.0),
    })
}

pub(super) fn attribute(value: &Value, name: &str) -> Result<Value> {
    let array = value.array()?;
    let shape = shape_of(&array)?;
    Ok(match name {
        "T" => return function(Arguments::new("transpose", false, vec![(None, value.clone())])),
        "shape" => Value::Tuple(shape.iter().map(|&size| Value::Int(size as i128)).collect()),
        "size" => Value::Int(shape.iter().product::<usize>() as i128),
        "ndim" => Value::Int(shape.len() as i128),
        "dtype" => Value::Type(array.dtype()),
        _ => bail!(BadCall(format!("unknown attribute {name}; arrays have T, shape, size, ndim and dtype"))),
    })
}

/// Each family gives nothing for a name that is not one of its own.
pub(super) fn function(arguments: Arguments<'_>) -> Result<Value> {
    for family in [maths::call, reduce::call, rearrange::call, build::call] {
        if let Some(value) = family(&arguments)? {
            return Ok(value);
        }
    }
    bail!(BadCall(format!("unknown function {}", arguments.function)))
}
