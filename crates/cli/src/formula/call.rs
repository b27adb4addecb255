//! Looking up names.

use anyhow::{Result, bail};

use super::parse::Module;
use super::{
    Arguments, Value, build, complex, composed, expand, fft, histogram, linalg, maths, matmul, ndimage,
    order, rearrange, reduce, sets, signal, tile,
};
use crate::BadCall;

pub(super) fn attribute(value: &Value, name: &str) -> Result<Value> {
    let (shape, dtype) = (value.shape()?, value.part(0)?.array()?.dtype());
    let bytes = dtype.bytes() << u8::from(value.is_complex());
    let count = |count: usize| Value::Int(count as i128);
    Ok(match name {
        "T" => expand("transpose(a)", [("a", value.clone())])?,
        "mT" => expand("swapaxes(a, -1, -2)", [("a", value.clone())])?,
        "shape" => Value::sizes(&shape),
        "size" => count(shape.iter().product()),
        "ndim" => count(shape.len()),
        "itemsize" => count(bytes),
        "nbytes" => count(shape.iter().product::<usize>() * bytes),
        "real" | "imag" => value.part(usize::from(name == "imag"))?,
        "dtype" if value.is_complex() => Value::ComplexType(dtype),
        "dtype" => Value::Type(dtype),
        _ => bail!(BadCall(format!(
            "unknown attribute {name}; arrays have T, mT, real, imag, shape, size, ndim, itemsize, nbytes and \
             dtype, and a method needs brackets"
        ))),
    })
}

pub(super) fn function(module: Option<Module>, arguments: Arguments<'_>) -> Result<Value> {
    match module {
        Some(Module::Ndimage) => ndimage::call(&arguments),
        Some(Module::Fft) => fft::call(&arguments),
        None => match complex::own(&arguments)? {
            Some(value) => Ok(value),
            None if arguments.are_complex() => complex::call(&arguments, &of_reals),
            None => of_reals(&arguments),
        },
    }
}

/// Each family gives nothing for a name that is not one of its own.
fn of_reals(arguments: &Arguments<'_>) -> Result<Value> {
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
        if let Some(value) = family(arguments)? {
            return Ok(value);
        }
    }
    let name = arguments.function;
    let advice = if fft::FUNCTIONS.contains(&name) { format!("; write fft.{name}") } else { String::new() };
    bail!(BadCall(format!("unknown function {name}{advice}")))
}
