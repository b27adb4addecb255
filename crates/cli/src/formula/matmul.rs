//! Products of vectors and matrices.

use anyhow::{Result, ensure};
use wavefold::AnyArray;

use super::operators::{binary, product, product_types};
use super::value::typed;
use super::{Arguments, Value, expand};
use crate::npy::shape_text;

/// Sums along the first array's last axis and the second's last but one. No axes broadcast.
fn dot(a: &AnyArray, b: &AnyArray) -> Result<Value> {
    let (left, right) = (a.shape()?, b.shape()?);
    let named = [("a", Value::Array(a.clone())), ("b", Value::Array(b.clone()))];
    let ([outer @ .., terms], [_, _, _, ..]) = (left, right) else {
        return if left.is_empty() || right.is_empty() {
            binary("*", &named[0].1, &named[1].1)
        } else {
            product(a, b).map(Value::Array)
        };
    };
    ensure!(
        *terms == right[right.len() - 2],
        "the shapes {} and {} have no dot product",
        shape_text(left),
        shape_text(right)
    );
    let kept = [&right[..right.len() - 2], &right[right.len() - 1..]].concat();
    let [a, b] = named;
    let shapes = [
        ("flat", Value::sizes(&[*terms, kept.iter().product()])),
        ("whole", Value::sizes(&[outer, &kept].concat())),
    ];
    let [flat, whole] = shapes;
    expand("reshape(a @ reshape(moveaxis(b, -2, 0), flat), whole)", [a, b, flat, whole])
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    let name @ ("matmul" | "dot" | "vdot") = arguments.function else { return Ok(None) };
    let [a, b] = arguments.bind(["a", "b"])?;
    let (a, b) = (a.array()?, b.array()?);
    Ok(Some(match name {
        "dot" => dot(&a, &b)?,
        "matmul" => Value::Array(product(&a, &b)?),
        _ => {
            let (dtype, working) = product_types(&a, &b);
            Value::Array(
                typed!(Number T = working, name => a.cast::<T>().flatten().dot(&b.cast::<T>().flatten()))?
                    .cast_to(dtype),
            )
        }
    }))
}
