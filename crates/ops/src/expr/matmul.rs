//! Matrix products. One with a vector, or with few results, is a sum of products like any other.

use super::elementwise::broadcast_shapes;
use super::{Axes, Built, Expr, MAX_DIMENSIONS, Measure, Nans, count_of};
use crate::DType;
use wavefold_ir::{Dim, Factor, Function, Layout, Op, Primitive, Product, row_major};

/// A matrix of fewer results would leave even the smallest tile mostly empty.
const FEW_RESULTS: usize = 128;
/// A product with a matrix of up to this many elements is elementwise work.
const SMALL_MATRIX: usize = 64;

/// The type that products of `dtype` are summed in.
pub(super) fn accumulator(dtype: DType) -> DType {
    match dtype {
        DType::F16 => DType::F32,
        _ if dtype.is_narrow() && dtype.is_signed() => DType::I32,
        _ if dtype.is_narrow() => DType::U32,
        _ => dtype,
    }
}

/// A stack of matrices, as `[batches.., side, terms]`.
struct Stack {
    matrices: Expr,
    batches: Vec<usize>,
    side: usize,
}

impl Stack {
    fn new(matrices: Expr) -> Built<Self> {
        let (batches, matrix) = matrices.shape()?.split_at(matrices.shape()?.len() - 2);
        Ok(Self { batches: batches.to_vec(), side: matrix[0], matrices })
    }

    /// Whether the terms lie closer together in memory than the rows do.
    fn runs_along_terms(&self) -> Built<bool> {
        let (shape, mut node) = (self.matrices.shape()?, &self.matrices.get()?.node);
        let mut walk = Layout::new(row_major(shape.iter().copied()), 0);
        while let Op::View(layout) = &node.op {
            let Some(further) = walk.then(layout) else { break };
            (walk, node) = (further, &node.inputs[0]);
        }
        let step = |index: usize| (walk.reach(&(index as i64..index as i64 + 1)).start - walk.offset).abs();
        Ok(step(1) <= step(shape[shape.len() - 1]) || self.side == 1)
    }

    /// For each of `batches`, the number of the matrix that it takes.
    fn spread(&self, batches: &[usize]) -> Layout {
        let mut dims: Vec<Dim> = batches.iter().map(|&size| Dim { size: size as i64, stride: 0 }).collect();
        for (new, own) in dims.iter_mut().rev().zip(row_major(self.batches.iter().copied()).iter().rev()) {
            new.stride = if own.size == 1 { 0 } else { own.stride };
        }
        Layout::new(dims, 0)
    }

    /// The elements in the order of their memory.
    fn factor(&self, batches: &[usize]) -> Built<(Expr, Factor)> {
        let along_terms = self.runs_along_terms()?;
        let elements = if along_terms { self.matrices.clone() } else { self.matrices.swap_axes(-1, -2) };
        Ok((elements, Factor { batches: self.spread(batches), side: self.side, along_terms }))
    }
}

fn sum_of_products(left: &Stack, right: &Stack, dtype: DType) -> Built {
    let [a, b] = [left, right].map(|stack| stack.matrices.cast(dtype));
    // The longer side's memory is read in order.
    let (products, axis) = match (left.side, right.side) {
        (_, 1) if !left.runs_along_terms()? => {
            (a.swap_axes(-1, -2).binary(Function::Mul, &b.swap_axes(-1, -2)), -2)
        }
        (1, _) if !right.runs_along_terms()? => {
            (a.swap_axes(-1, -2).binary(Function::Mul, &b.swap_axes(-1, -2)), -2)
        }
        (1, _) | (_, 1) => (a.binary(Function::Mul, &b), -1),
        _ if right.runs_along_terms()? => (a.insert_axis(-2).binary(Function::Mul, &b.insert_axis(-3)), -1),
        _ => (a.insert_axis(-1).binary(Function::Mul, &b.swap_axes(-1, -2).insert_axis(-3)), -2),
    };
    Ok(products.reduce(Measure::Sum, &Axes::from(axis), Nans::Keep, dtype.sum()))
}

fn tiled(left: &Stack, right: &Stack, batches: &[usize], terms: usize, dtype: DType) -> Built {
    let (sheets, ((a, left), (b, right))) =
        (count_of(batches)?, (left.factor(batches)?, right.factor(batches)?));
    let shape = [sheets, left.side, right.side];
    let product = Product { factors: [left, right], terms, part_length: terms };
    Ok(Expr::derive(Primitive::Matmul(Box::new(product)).into(), &[&a, &b], dtype, &shape))
}

impl Expr {
    /// The product of arrays of which some have their length on the device.
    fn matmul_of_rows(&self, other: &Self) -> Built {
        let (a, b) = (self.shape()?.len(), other.shape()?.len());
        if a == 1 && matches!(b, 1 | 2) {
            other.row_numbers()?.paired(self, "vector, with one for each row,")?;
            return Ok(self.zeroed()?.matmul(&other.zeroed()?));
        }
        let length = match a.max(b) {
            ..=2 => other.fixed().and(self.length())?,
            rank => Self::common_length(&[self, other], rank)?,
        };
        Ok(self.whole().matmul(&other.whole()).with_length(length))
    }

    /// NumPy's `matmul`.
    pub(crate) fn matmul(&self, other: &Self) -> Self {
        Self::attempt(self.dtype, || {
            if self.length()?.or(other.length()?).is_some() {
                return self.matmul_of_rows(other);
            }
            let (a, b) = (&self.fixed()?.shape[..], &other.fixed()?.shape[..]);
            let refuse =
                |reason: String| format!("the shapes {a:?} and {b:?} have no matrix product: {reason}");
            let terms = match (a.last(), b.len().checked_sub(2).map_or(b.first(), |axis| b.get(axis))) {
                (Some(&terms), Some(&rows)) if terms == rows => terms,
                (Some(terms), Some(rows)) => {
                    Err(refuse(format!("the first has {terms} columns and the second {rows} rows")))?
                }
                _ => Err(refuse("a scalar is not a matrix; use `*`".to_owned()))?,
            };
            let mut left = Stack::new(if a.len() == 1 { self.insert_axis(0) } else { self.clone() })?;
            let mut right =
                Stack::new(if b.len() == 1 { other.insert_axis(0) } else { other.swap_axes(-1, -2) })?;
            let mut batches = broadcast_shapes(&left.batches, &right.batches)
                .map_err(|_| refuse("the axes before the last two do not broadcast".to_owned()))?;
            let sides = [(a, left.side), (b, right.side)].into_iter().filter(|(shape, _)| shape.len() > 1);
            let shape: Vec<usize> = batches.iter().copied().chain(sides.map(|(_, side)| side)).collect();
            let results = count_of(&shape)?;
            if results == 0 || terms == 0 {
                return Ok(self.like(0.0).broadcast_to(&shape));
            }

            // Matrices that all meet the same one are the rows of a single, taller matrix.
            if count_of(&right.batches)? == 1 && left.runs_along_terms()? {
                left = Stack::new(left.matrices.reshape(&[results / right.side, terms]))?;
                right = Stack::new(right.matrices.reshape(&[right.side, terms]))?;
                batches.clear();
            }
            let (dtype, thin) = (accumulator(self.dtype), left.side.min(right.side) == 1);
            let room = count_of(&[results, terms]).is_ok() && (thin || batches.len() + 3 <= MAX_DIMENSIONS);
            let small = terms.max(left.side.min(right.side)) <= wavefold_ir::SHORT
                && terms * left.side.min(right.side) <= SMALL_MATRIX;
            let sums = match room && (thin || small || left.side * right.side <= FEW_RESULTS) {
                true => sum_of_products(&left, &right, dtype)?,
                false => tiled(&left, &right, &batches, terms, dtype)?,
            };
            Ok(sums.cast(self.dtype).reshape(&shape))
        })
    }
}
