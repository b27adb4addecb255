//! Which of some arrays stands for which scalars of a WGSL value. One may stand for a whole vector or matrix.

use super::Leaf;
use crate::DType;
use crate::expr::{Built, Expr};

/// The runs of `leaves` that are one scalar, vector or matrix.
fn parts(leaves: &[Leaf]) -> Vec<&[Leaf]> {
    Vec::from_iter(leaves.chunk_by(|a, b| a.part == b.part))
}

/// `names`, with each run of equal ones counted.
fn counted(names: impl Iterator<Item = String>) -> String {
    let runs =
        |run: &[String]| if run.len() == 1 { run[0].clone() } else { format!("{} x {}", run.len(), run[0]) };
    Vec::from_iter(Vec::from_iter(names).chunk_by(String::eq).map(runs)).join(", ")
}

fn mismatch(what: &str, leaves: &[Leaf], given: &[(DType, Option<&[usize]>)], verdict: &str) -> String {
    let part = |part: &[Leaf]| match &part[0] {
        Leaf { part, shape, dtype, .. } if shape.is_empty() => format!("{part}: {dtype}"),
        Leaf { part, shape, dtype, .. } => format!("{part}: {shape:?} of {dtype}"),
    };
    let array = |&(dtype, shape): &(DType, Option<&[usize]>)| match shape {
        Some(shape @ [_, ..]) => format!("{dtype}{shape:?}"),
        _ => dtype.to_string(),
    };
    format!(
        "{what} ({}), which is {} scalars, but the Rust has {} ({}){verdict}; give one array for each scalar, or one \
         whose last axes are those of a vector or a matrix",
        Vec::from_iter(parts(leaves).into_iter().map(part)).join(", "),
        leaves.len(),
        given.len(),
        counted(given.iter().map(array)),
    )
}

/// For each array, the last axes that it is split along. A shape that is not given may be any.
#[derive(Debug)]
pub(crate) struct Fit(Vec<Vec<usize>>);

impl Fit {
    /// Fails unless there is just one way for the `given` to stand for `leaves`.
    pub(crate) fn new(what: &str, leaves: &[Leaf], given: &[(DType, Option<&[usize]>)]) -> Built<Self> {
        if let Some(Leaf { dtype, .. }) =
            leaves.iter().find(|leaf| leaf.dtype.bytes() != 4 && leaf.dtype != DType::Bool)
        {
            Err(format!("{what} {dtype}, but only f32, i32, u32 and bool can pass between Rust and WGSL"))?;
        }
        // Each way so far, of which two that have used as many arrays are enough to show a doubt.
        let mut ways: Vec<Vec<Vec<usize>>> = vec![Vec::new()];
        for part in parts(leaves) {
            let (Leaf { dtype, shape, .. }, mut further) = (&part[0], Vec::<Vec<Vec<usize>>>::new());
            let options = [vec![Vec::new(); part.len()], vec![shape.clone()]];
            for (way, option) in
                ways.iter().flat_map(|way| options[..part.len().min(2)].iter().map(move |it| (way, it)))
            {
                let suits = |(axes, (its, shape)): (&Vec<usize>, &(DType, Option<&[usize]>))| {
                    its == dtype && shape.is_none_or(|shape| shape.ends_with(axes))
                };
                let used = way.len() + option.len();
                if given.get(way.len()..used).is_some_and(|next| option.iter().zip(next).all(suits))
                    && further.iter().filter(|other| other.len() == used).count() < 2
                {
                    further.push([&way[..], option].concat());
                }
            }
            ways = further;
        }
        ways.retain(|way| way.len() == given.len());
        match (ways.pop(), ways.is_empty()) {
            (Some(only), true) => Ok(Self(only)),
            (Some(_), false) => Err(mismatch(what, leaves, given, ", which can be read in two ways"))?,
            (None, _) => Err(mismatch(what, leaves, given, ""))?,
        }
    }

    /// The same for `arrays`, with an array for each of the leaves.
    pub(crate) fn split(what: &str, leaves: &[Leaf], arrays: &[Expr]) -> Built<(Self, Vec<Expr>)> {
        let given = arrays.iter().map(|array| Ok((array.dtype, Some(array.shape()?))));
        let fit = Self::new(what, leaves, &given.collect::<Built<Vec<_>>>()?)?;
        let split = |(array, axes): (&Expr, &Vec<usize>)| {
            axes.iter().enumerate().fold(vec![array.clone()], |parts, (number, &size)| {
                let axis = number as isize - axes.len() as isize;
                Vec::from_iter(
                    parts.iter().flat_map(|part| (0..size).map(move |at| part.unstacked(axis, at, size))),
                )
            })
        };
        let scalars = arrays.iter().zip(&fit.0).flat_map(split).collect();
        Ok((fit, scalars))
    }

    /// Undoes that.
    pub(crate) fn join(&self, mut scalars: &[Expr]) -> Vec<Expr> {
        let join = |axes: &Vec<usize>| {
            let own = scalars.split_off(..axes.iter().product()).unwrap_or_default().to_vec();
            let joined = axes.iter().rev().zip(1..).fold(own, |parts, (&size, back)| {
                Vec::from_iter(parts.chunks(size).map(|run| Expr::stack(run[0].dtype, run, -back)))
            });
            joined.into_iter()
        };
        self.0.iter().flat_map(join).collect()
    }
}
