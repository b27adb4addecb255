//! Seeded random graphs of views, joins, filters, reductions and primitives, against `ndarray` and the references.
//!
//! The values are integers that wrap, so every graph has one right answer however it is fused.

use ndarray::{ArrayD, Axis, Dimension, IxDyn, Slice, Zip};
use wavefold::{Array, Axes, Edge, Engine, Integer, Scan};
use wavefold_validation::{Generator, Tensor, Value, reference};

const SIZES: [usize; 14] = [1, 2, 3, 3, 4, 4, 5, 8, 10, 17, 20, 36, 67, 300];

#[derive(Clone)]
struct Pair<T: Integer> {
    array: Array<T>,
    expected: ArrayD<i64>,
}

struct Graph<T: Integer> {
    random: Generator,
    most: usize,
    pairs: Vec<Pair<T>>,
    story: Vec<String>,
}

fn wrapped<T: Integer>(value: i64) -> i64 {
    T::DTYPE.integer(value as u64) as i64
}

fn standard(array: ArrayD<i64>) -> ArrayD<i64> {
    array.as_standard_layout().into_owned()
}

fn broadcast_shape(a: &[usize], b: &[usize]) -> Option<Vec<usize>> {
    let size = |shape: &[usize], back: usize| shape.iter().rev().nth(back).copied().unwrap_or(1);
    let joint = |back| {
        Some(size(a, back).max(size(b, back)))
            .filter(|&most| [a, b].iter().all(|own| [1, most].contains(&size(own, back))))
    };
    (0..a.len().max(b.len())).rev().map(joint).collect()
}

impl<T: Integer + TryFrom<i64>> Graph<T> {
    fn input(&mut self, shape: &[usize]) -> Pair<T> {
        let expected = ArrayD::from_shape_fn(shape, |_| wrapped::<T>(self.random.below(2001) as i64 - 1000));
        Pair {
            array: Array::from_vec(expected.iter().filter_map(|&value| T::try_from(value).ok()).collect())
                .reshape(shape),
            expected,
        }
    }

    /// An earlier value whose shape `suits`, or a new input of `shape`.
    fn other(&mut self, shape: &[usize], suits: impl Fn(&[usize]) -> bool) -> Pair<T> {
        let fitting =
            Vec::from_iter((0..self.pairs.len()).filter(|&at| suits(self.pairs[at].expected.shape())));
        if fitting.is_empty() || self.random.below(4) == 0 {
            self.input(shape)
        } else {
            self.pairs[self.random.pick(&fitting)].clone()
        }
    }

    fn combine(&mut self, a: &Pair<T>, b: &Pair<T>) -> Option<(Array<T>, ArrayD<i64>)> {
        let shape = broadcast_shape(a.expected.shape(), b.expected.shape())
            .filter(|shape| shape.iter().product::<usize>() <= self.most)?;
        let (array, function): (_, fn(i64, i64) -> i64) = match self.random.below(4) {
            0 => (&a.array * &b.array, i64::wrapping_mul),
            1 => (a.array.maximum(&b.array), i64::max),
            _ => (&a.array - &b.array, i64::wrapping_sub),
        };
        let [x, y] = [a, b].map(|side| side.expected.broadcast(&shape[..]).unwrap());
        Some((array, Zip::from(x).and(y).map_collect(|&x, &y| function(x, y))))
    }

    fn reduce(&mut self, Pair { array, expected }: &Pair<T>, axis: usize) -> (Array<T>, ArrayD<i64>) {
        let fold = |of: &ArrayD<i64>, axis, first, step: fn(i64, i64) -> i64| {
            of.fold_axis(Axis(axis), first, |&a, &b| step(a, b)).insert_axis(Axis(axis))
        };
        let (second, axes) = (self.random.below(expected.ndim()), Axes::keep(axis));
        match self.random.below(5) {
            0 => (array.max_axis(axes), fold(expected, axis, i64::MIN, i64::max)),
            1 => {
                let first_least = |line: ndarray::ArrayView1<'_, i64>| {
                    (0..line.len()).min_by_key(|&at| line[at]).unwrap() as i64
                };
                (
                    array.argmin_axis(axes).cast(),
                    expected.map_axis(Axis(axis), first_least).insert_axis(Axis(axis)),
                )
            }
            2 if second != axis => (
                array.sum_axis(Axes::keep([axis, second])).cast(),
                fold(&fold(expected, axis, 0, i64::wrapping_add), second, 0, i64::wrapping_add),
            ),
            _ => (array.sum_axis(axes).cast(), fold(expected, axis, 0, i64::wrapping_add)),
        }
    }

    fn beyond_edges(
        &mut self,
        kind: usize,
        Pair { array, expected }: &Pair<T>,
        axis: usize,
    ) -> Option<(Array<T>, ArrayD<i64>)> {
        let tensor = |of: &ArrayD<i64>| {
            let mut values = of.iter();
            Tensor::from_fn(T::DTYPE, of.shape(), |_| Value::Int((*values.next().unwrap()).into()))
        };
        let (edge, beyond) = self.random.pick(&[
            (Edge::Value(T::default()), Edge::Value(Value::Int(0))),
            (Edge::Clamp, Edge::Clamp),
            (Edge::Wrap, Edge::Wrap),
            (Edge::Reflect, Edge::Reflect),
            (Edge::Mirror, Edge::Mirror),
        ]);
        let (x, shape, by) = (tensor(expected), expected.shape(), self.random.pick(&[1, -1, 2, -3, 7, -50]));
        let sizes = Vec::from_iter(shape.iter().map(|_| self.random.pick(&[1, 1, 1, 2, 3, 3, 5, 12])));
        let terms: usize = sizes.iter().product();
        let moved = |x: &Tensor| {
            let corner = Vec::from_iter((0..shape.len()).map(|other| if other == axis { -by } else { 0 }));
            reference::region(x, &corner, shape, beyond)
        };
        let (array, want) = match kind {
            23 => {
                let corner = Vec::from_iter(sizes.iter().map(|&size| 1 - size as i64));
                let grown = Vec::from_iter(
                    shape.iter().zip(&sizes).map(|(length, size)| length + size + size / 2 - 1),
                );
                Some(()).filter(|()| grown.iter().product::<usize>() <= self.most)?;
                let widths = Vec::from_iter(sizes.iter().map(|size| (size - 1, size / 2)));
                (array.pad(widths, edge), reference::region(&x, &corner, &grown, beyond))
            }
            24 => (array.shift(axis as isize, by as isize, edge), moved(&x)),
            25 => (
                wavefold::iterate(array.clone(), 2, |x| x.shift(axis as isize, by as isize, edge)),
                moved(&moved(&x)),
            ),
            _ if terms > 200 || terms * expected.len() > 200_000 => return None,
            26 => (array.maximum_filter(&sizes, edge), reference::rank_filter(&x, &sizes, terms - 1, beyond)),
            _ => {
                let taps = self.other(&sizes, |other| other == sizes);
                (
                    array.correlate(&taps.array, edge),
                    reference::correlate(&x, &tensor(&taps.expected), beyond),
                )
            }
        };
        let values = want.values().iter().map(|value| value.int() as i64).collect();
        Some((array, ArrayD::from_shape_vec(want.shape(), values).unwrap()))
    }

    fn step(&mut self, kind: usize, last: &Pair<T>) -> Option<(Array<T>, ArrayD<i64>)> {
        let (Pair { array, expected }, shape) = (last, last.expected.shape());
        let axis = self.random.below(shape.len());
        let (size, signed) = (shape[axis], axis as isize);
        Some(match kind {
            0..=2 => {
                let smaller = Vec::from_iter(shape.iter().map(|&size| self.random.pick(&[size, size, 1])));
                let other = self.other(&smaller, |other| broadcast_shape(shape, other).is_some());
                self.combine(last, &other)?
            }
            3 | 4 => {
                let (mut grown, pair) = (
                    vec![1; shape.len() + 1],
                    Pair {
                        array: array.insert_axis(signed),
                        expected: expected.clone().insert_axis(Axis(axis)),
                    },
                );
                (grown[axis], grown[shape.len()]) =
                    (self.random.pick(&SIZES), self.random.pick(&[1, shape[shape.len() - 1]]));
                let other = self.input(&grown);
                self.combine(&pair, &other)?
            }
            5..=7 => self.reduce(last, axis),
            8 | 9 => {
                let mut order = Vec::from_iter(0..shape.len());
                self.random.shuffle(&mut order);
                (array.permute(&order), expected.clone().permuted_axes(order))
            }
            10 => {
                let (start, end, step) = (
                    self.random.below(size / 2 + 1).min(size - 1),
                    size - self.random.below(size / 4),
                    self.random.pick(&[1, 1, 2, -1, -3]),
                );
                (
                    array.slice(signed, start..end).step_by(signed, step),
                    expected.slice_axis(Axis(axis), Slice::from(start..end).step_by(step)).to_owned(),
                )
            }
            11 | 12 => {
                let by = self.random.pick(&[1, 1, size - 1, 4, 7]);
                (
                    array.roll(signed, by as isize),
                    expected.select(
                        Axis(axis),
                        &Vec::from_iter((0..size).map(|at| (at + size - by % size) % size)),
                    ),
                )
            }
            13 => {
                let widths = Vec::from_iter(
                    shape.iter().map(|_| (self.random.pick(&[0, 0, 1, 4]), self.random.pick(&[0, 1, 3, 4]))),
                );
                let mut padded = ArrayD::zeros(Vec::from_iter(
                    shape.iter().zip(&widths).map(|(size, width)| width.0 + size + width.1),
                ));
                padded
                    .slice_each_axis_mut(|along| {
                        Slice::from(widths[along.axis.0].0..widths[along.axis.0].0 + shape[along.axis.0])
                    })
                    .assign(expected);
                (array.pad(&widths, T::default()), padded)
            }
            14 | 15 => {
                let (count, stacks) = (self.random.pick(&[1, 1, 2, 3, 5, 19]), kind == 15);
                let suits = |other: &[usize]| {
                    other.len() == shape.len()
                        && (0..shape.len()).all(|at| other[at] == shape[at] || (at == axis && !stacks))
                };
                Some(()).filter(|()| expected.len() * count <= self.most)?;
                let parts =
                    Vec::from_iter((0..count).map(|_| self.other(shape, suits)).chain([last.clone()]));
                let (arrays, views) = (
                    parts.iter().map(|part| &part.array),
                    Vec::from_iter(parts.iter().map(|part| part.expected.view())),
                );
                match stacks {
                    true => {
                        (Array::stack(arrays, signed + 1), ndarray::stack(Axis(axis + 1), &views).unwrap())
                    }
                    false => (
                        Array::concatenate(arrays, signed),
                        ndarray::concatenate(Axis(axis), &views).unwrap(),
                    ),
                }
            }
            16 => {
                let mut sizes = Vec::from_iter(shape.iter().copied().filter(|&size| size > 1).chain([1]));
                self.random.shuffle(&mut sizes);
                let merged = sizes.pop().unwrap();
                sizes.last_mut().map(|last| *last *= merged)?;
                (array.reshape(&sizes), expected.to_shape(sizes).unwrap().into_owned())
            }
            17 => {
                let chosen = Vec::from_iter((0..self.random.pick(&SIZES)).map(|_| self.random.below(size)));
                (
                    array.gather_axis(signed, &Array::from_vec(chosen.iter().map(|&at| at as u32).collect())),
                    expected.select(Axis(axis), &chosen),
                )
            }
            18 | 19 => {
                let reach = self.random.pick(&[1, 2, 4]).min(size - 1);
                let part = |start: usize| Pair {
                    array: array.slice(signed, start..start + size - reach),
                    expected: expected
                        .slice_axis(Axis(axis), Slice::from(start..start + size - reach))
                        .to_owned(),
                };
                self.combine(&part(0), &part(reach))?
            }
            20 => {
                let mut totals = expected.clone();
                totals.accumulate_axis_inplace(Axis(axis), |&before, total| {
                    *total = total.wrapping_add(before)
                });
                (array.cumsum_with(Scan::inclusive().axis(signed).wrapping()).cast(), totals)
            }
            21 => {
                let (terms, columns) = (shape[shape.len() - 1], self.random.pick(&SIZES[..12]));
                let matrix = self.other(&[terms, columns], |other| other == [terms, columns]);
                let entry = |at: IxDyn| {
                    let (row, column) = at.slice().split_at(shape.len() - 1);
                    (0..terms).fold(0_i64, |sum, term| {
                        sum.wrapping_add(
                            expected[&[row, &[term]].concat()[..]]
                                .wrapping_mul(matrix.expected[[term, column[0]]]),
                        )
                    })
                };
                Some(()).filter(|()| expected.len() * columns <= 4 * self.most)?;
                (
                    array.matmul(&matrix.array),
                    ArrayD::from_shape_fn([&shape[..shape.len() - 1], &[columns]].concat(), entry),
                )
            }
            22 => (array.materialize(), expected.clone()),
            _ => self.beyond_edges(kind, last, axis)?,
        })
    }
}

fn try_one<T: Integer + TryFrom<i64>>(engine: &Engine, seed: u64, most: usize) {
    let mut graph = Graph::<T> { random: Generator::new(seed), most, pairs: Vec::new(), story: Vec::new() };
    let mut shape = Vec::from_iter((0..=graph.random.below(3)).map(|_| graph.random.pick(&SIZES).min(most)));
    while shape.iter().product::<usize>() > most {
        shape.pop();
    }
    let (first, steps) = (graph.input(&shape), 3 + graph.random.below(8));
    graph.pairs.push(first);
    while graph.story.len() < steps {
        let (kind, last) = (graph.random.below(29), graph.pairs.last().unwrap().clone());
        if let Some((array, expected)) =
            graph.step(kind, &last).filter(|(_, expected)| expected.len() <= most && expected.ndim() <= 5)
        {
            graph.story.push(format!("{kind} to {:?}", expected.shape()));
            graph.pairs.push(Pair { array, expected: standard(expected.mapv(wrapped::<T>)) });
        }
    }
    let wanted = &[&graph.pairs[steps], &graph.pairs[graph.random.below(steps)]][..=graph.random.below(2)];
    let told = format!("seed {seed}, {} from {shape:?}, by the steps {:?}", T::DTYPE, graph.story);
    let results = engine
        .read(Vec::from_iter(wanted.iter().map(|pair| &pair.array)))
        .unwrap_or_else(|error| panic!("{told}: {error}"));
    for (got, pair) in results.into_iter().zip(wanted) {
        assert_eq!(
            (pair.array.shape().unwrap(), got.len()),
            (pair.expected.shape(), pair.expected.len()),
            "{told}"
        );
        let wrong =
            got.into_iter().zip(&pair.expected).position(|(got, &want)| got.into() != i128::from(want));
        assert_eq!(wrong, None, "{told}");
    }
}

/// `WAVEFOLD_GRAPHS` multiplies the count, for a longer search.
fn try_many(engine: &Engine, first: u64, count: u64, most: usize) {
    let times = std::env::var("WAVEFOLD_GRAPHS").map_or(1, |times| times.parse().unwrap());
    for seed in first..first + count * times {
        [try_one::<i32>, try_one::<u8>, try_one::<i64>, try_one::<i32>, try_one::<i16>][seed as usize % 5](
            engine, seed, most,
        );
    }
}

#[test]
fn on_the_cpu() {
    let engine = Engine::cpu().unwrap();
    try_many(&engine, 0, 4000, 6000);
    try_many(&engine, 1 << 20, 100, 400_000);
}

#[test]
fn on_the_adapter() {
    try_many(&Engine::gpu().unwrap(), 2 << 20, 60, 20_000);
}

/// Most of their quads are at an edge.
#[test]
fn tiny_ones_on_the_adapter() {
    try_many(&Engine::gpu().unwrap(), 4 << 20, 60, 48);
}

#[test]
fn in_small_chunks() {
    let limits = wavefold::wgpu::Limits { max_storage_buffer_binding_size: 64 << 10, ..Default::default() };
    try_many(&Engine::builder().limits(limits).gpu().unwrap(), 3 << 20, 30, 40_000);
}
