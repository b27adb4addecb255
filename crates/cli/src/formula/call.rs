//! Looking up names.

use anyhow::{Result, bail};

use super::parse::Module;
use super::{
    Arguments, Value, build, composed, expand, histogram, linalg, maths, matmul, ndimage, order, rearrange,
    reduce, sets, signal, tile,
};
use crate::BadCall;

pub(super) fn attribute(value: &Value, name: &str) -> Result<Value> {
    let (shape, dtype) = (value.shape()?, value.array()?.dtype());
    let count = |count: usize| Value::Int(count as i128);
    Ok(match name {
        "T" => expand("transpose(a)", [("a", value.clone())])?,
        "mT" => expand("swapaxes(a, -1, -2)", [("a", value.clone())])?,
        "shape" => Value::sizes(&shape),
        "size" => count(shape.iter().product()),
        "ndim" => count(shape.len()),
        "itemsize" => count(dtype.bytes()),
        "nbytes" => count(shape.iter().product::<usize>() * dtype.bytes()),
        "dtype" => Value::Type(dtype),
        _ => bail!(BadCall(format!(
            "unknown attribute {name}; arrays have T, mT, shape, size, ndim, itemsize, nbytes and dtype, \
             and a method needs brackets"
        ))),
    })
}

/// Each family gives nothing for a name that is not one of its own.
pub(super) fn function(module: Option<Module>, arguments: Arguments<'_>) -> Result<Value> {
    if let Some(Module::Ndimage) = module {
        return ndimage::call(&arguments);
    }
    if let name @ ("shape" | "size" | "ndim") = arguments.function {
        return attribute(&arguments.bind(["a"])?[0], name);
    }
    for family in [
        maths::call,
        reduce::call,
        rearrange::call,
        build::call,
        composed::call,
        order::call,
        histogram::call,
        tile::call,
        matmul::call,
        signal::call,
        linalg::call,
        sets::call,
    ] {
        if let Some(value) = family(&arguments)? {
            return Ok(value);
        }
    }
    bail!(BadCall(format!("unknown function {}", arguments.function)))
}
