//! One stage, compiled for the CPU.

mod run;

use wavefold_base::{Result, raise};
use wavefold_ir::{Builder, Graph, Id, Index, Kind, Primitive, Product, Split, Stage, Store, Survey, Tally};

use super::fft::Transformer;
use super::reducing::Reducing;
use super::routine::Routine;
use super::space::Space;
use super::translate::Wanted;
use super::workers::TASK;

/// Each byte that is not in a register costs a core about this much.
const CYCLES_PER_BYTE: f64 = 0.1;
/// What one multiplication of a matrix product costs, for each byte of its type.
const GEMM_CYCLES: f64 = 0.015;
/// What one operation of a Fourier transform costs.
const FFT_CYCLES: f64 = 0.1;
/// What a reduction spends on starting each run of values.
const CYCLES_PER_RUN: f64 = 20.0;

/// A routine and the space that it goes over.
struct Nest {
    routine: Routine,
    space: Space,
}

impl Nest {
    /// `work` is given the row, and the flat index of each copy in turn.
    fn new(
        graph: &Graph,
        stage: &Stage,
        space: Space,
        work: impl Fn(&mut Builder<'_>, [Index; 2], &mut Wanted),
    ) -> Result<Self> {
        let (mut builder, mut wanted) = (stage.builder(graph), Wanted::default());
        let (row, copies) = space.enter(&mut builder);
        copies.into_iter().for_each(|at| work(&mut builder, [row, at], &mut wanted));
        Ok(Self { routine: Routine::new(stage, builder.finish(), &space, &wanted)?, space })
    }

    fn of_body(graph: &Graph, stage: &Stage, space: Space) -> Result<Self> {
        Self::new(graph, stage, space, |builder, [row, at], wanted| {
            let mut point = stage.point(builder, at);
            if let (Some(Primitive::Filter | Primitive::PutSorted), Kind::Primitive(id)) =
                (stage.kind.primitive(graph), stage.kind)
            {
                point.stores.push(Store { id, at, value: point.streams.remove(0) });
            }
            if stage.keeps_rows() {
                (wanted.row_stores, wanted.rows) =
                    (stage.conclusion(builder, row), std::mem::take(&mut point.terms));
            }
            wanted.kept.extend(
                point
                    .terms
                    .iter()
                    .flat_map(|&(value, mask)| [value].into_iter().chain(mask))
                    .chain(point.streams),
            );
            wanted.stores.extend(point.stores);
            wanted.checks.extend(point.checks);
        })
    }

    /// One that goes in order over `count` elements, for work that is not the stage's body.
    fn beside(
        graph: &Graph,
        stage: &Stage,
        count: usize,
        work: impl Fn(&mut Builder<'_>, Index, &mut Wanted),
    ) -> Result<Self> {
        let survey = Survey::of(graph, stage, vec![(count, false)], |builder, at| {
            work(builder, at, &mut Wanted::default());
            Vec::new()
        });
        Self::new(graph, stage, Space::in_order(&survey), |builder, [_, at], wanted| {
            work(builder, at, wanted)
        })
    }

    /// For each of the stage's elements.
    fn cycles(&self) -> f64 {
        self.routine.cycles / self.space.copies() as f64
    }
}

/// The one that takes the fewest cycles.
fn cheapest<T>(choices: impl Iterator<Item = Result<(T, f64)>>) -> Result<(T, f64)> {
    let best = choices.reduce(|best, other| match (best?, other?) {
        (best, other) if best.1 <= other.1 => Ok(best),
        (_, other) => Ok(other),
    });
    best.unwrap_or_else(|| Err(raise::unsupported("a stage", "at least one axis")))
}

#[expect(clippy::large_enum_variant, reason = "a job has one, and jobs are few and cached")]
enum Work {
    /// Elementwise work, and rows that are reduced within a block.
    Store(Nest),
    /// With a reducer for each of the stage's reductions, for each copy in turn.
    Reduce {
        body: Nest,
        split: Split,
        reducers: Vec<Reducing>,
        epilogue: Nest,
    },
    Matmul {
        id: Id,
        product: Product,
        factors: Box<[Nest; 2]>,
        epilogue: Nest,
    },
    Fft(Id, Transformer, Nest),
    Primitive(Id, Primitive, Nest),
}

pub struct Job {
    pub stage: Stage,
    work: Work,
    /// The positions that it runs over, unless a limit says fewer.
    pub count: usize,
    pub bytes: u64,
    /// About how long it takes one core, if everything is in the cache.
    pub cycles: f64,
}

impl Work {
    fn epilogue(graph: &Graph, stage: &Stage, count: usize) -> Result<Nest> {
        Nest::beside(graph, stage, count, |builder, at, wanted| {
            wanted.stores.extend(stage.conclusion(builder, at))
        })
    }

    fn reduction(
        graph: &Graph,
        stage: &Stage,
        survey: &Survey,
        unrolled: &[usize],
        results: usize,
    ) -> Result<(Self, f64)> {
        let (space, split) = Space::for_reduction(survey, stage, unrolled);
        let body = Nest::of_body(graph, stage, space)?;
        let each = stage
            .reductions
            .iter()
            .map(|each| Reducing::new(each.reducer, each.dtype, graph[each.id].inputs.len() > 1));
        let reducers = each.collect::<Result<Vec<_>>>()?;
        let cycles = body.cycles()
            + reducers.iter().map(|each| each.cycles + CYCLES_PER_RUN / body.space.width as f64).sum::<f64>();
        let (reducers, epilogue) =
            (reducers.repeat(body.space.copies()), Self::epilogue(graph, stage, results)?);
        Ok((Self::Reduce { body, split, reducers, epilogue }, cycles))
    }

    fn primitive(graph: &Graph, stage: &Stage, id: Id, primitive: &Primitive) -> Result<(Self, f64)> {
        let vertex = &graph[id];
        let cycles = match primitive {
            Primitive::Matmul(product) => {
                let factor = |&input: &Id| {
                    Nest::beside(graph, stage, graph[input].count, |builder, at, wanted| {
                        wanted.kept.push(builder.value(input, at))
                    })
                };
                let (factors, epilogue) = (
                    Box::new([factor(&vertex.inputs[0])?, factor(&vertex.inputs[1])?]),
                    Self::epilogue(graph, stage, vertex.count)?,
                );
                let per_term = if vertex.dtype.is_float() { GEMM_CYCLES } else { 4.0 * GEMM_CYCLES };
                let cycles =
                    product.multiplications() / vertex.count as f64 * per_term * vertex.dtype.bytes() as f64;
                return Ok((
                    Self::Matmul { id, product: Product::clone(product), factors, epilogue },
                    cycles,
                ));
            }
            Primitive::Filter => 2.0,
            // Long rows leave the cache, and keep threads waiting for each other.
            Primitive::Sort(order) => {
                (order.bits.div_ceil(8)
                    * (if order.length > TASK { 20 } else { 6 } + 4 * vertex.inputs.len()))
                    as f64
            }
            Primitive::Tally(how) if *how != Tally::COUNT && vertex.count > TASK => 20.0,
            Primitive::Tally(how) => 3.0 * how.words as f64,
            Primitive::Scan { .. } => 3.0,
            Primitive::Select { .. } => 6.0,
            Primitive::Solve { side, .. } => 2.0 * *side as f64,
            Primitive::Fft(transform) => FFT_CYCLES * transform.operations(),
            Primitive::PutSorted => 0.0,
            Primitive::SortPass(_)
            | Primitive::SortSegments(_)
            | Primitive::Put
            | Primitive::Segments(_)
            | Primitive::SegmentParts { .. }
            | Primitive::UserScan { .. }
            | Primitive::UserFold(_)
            | Primitive::UserKernel(_)
            | Primitive::Loop(_) => return Err(for_gpus()),
        };
        let body = Nest::of_body(graph, stage, Space::in_order(&Survey::new(graph, stage)))?;
        let cycles = cycles + body.cycles();
        Ok(match primitive {
            Primitive::Fft(transform) => (Self::Fft(id, Transformer::new(*transform), body), cycles),
            _ => (Self::Primitive(id, primitive.clone(), body), cycles),
        })
    }

    /// With the cycles that each position takes.
    fn new(graph: &Graph, stage: &Stage) -> Result<(Self, f64)> {
        let store = |space: Space| {
            Nest::of_body(graph, stage, space)
                .map(|nest| (nest.cycles(), nest))
                .map(|(cycles, nest)| (Self::Store(nest), cycles))
        };
        if let (Kind::Primitive(id), Some(primitive)) = (stage.kind, stage.kind.primitive(graph)) {
            return Self::primitive(graph, stage, id, primitive);
        }
        let survey = Survey::new(graph, stage);
        match stage.kind {
            Kind::Reduce(_) if stage.keeps_rows() => store(Space::for_reduction(&survey, stage, &[]).0),
            // The copies' results must lie side by side.
            Kind::Reduce(split) => {
                let trailing =
                    survey.unrollings().into_iter().filter(|unrolled| survey.kept().ends_with(unrolled));
                cheapest(
                    trailing
                        .map(|unrolled| Self::reduction(graph, stage, &survey, &unrolled, split.results())),
                )
            }
            Kind::Map { .. } | Kind::Part { .. } | Kind::Primitive(_) => {
                cheapest(survey.unrollings().iter().map(|unrolled| store(Space::for_map(&survey, unrolled))))
            }
        }
    }
}

fn for_gpus() -> wavefold_base::Error {
    raise::unsupported("this primitive", "a GPU adapter")
}

impl Job {
    pub(super) fn new(graph: &Graph, stage: Stage) -> Result<Self> {
        let (work, cycles) = Work::new(graph, &stage)?;
        let (count, most) = match work {
            Work::Matmul { id, .. } => (graph[id].count, usize::MAX),
            Work::Store(_) | Work::Reduce { .. } | Work::Fft(..) | Work::Primitive(..) => {
                (stage.kind.count(graph), stage.kind.count(graph))
            }
        };
        let reads = |id: Id| stage.body.loads().filter(|&load| load == id).count().max(1);
        let touched = stage.loads.iter().copied().chain(stage.written());
        let bytes = touched
            .map(|id| {
                graph[id].count.min(most.saturating_mul(reads(id))) as u64 * graph[id].dtype.bytes() as u64
            })
            .sum();
        Ok(Self { stage, work, count, bytes, cycles: cycles * count as f64 + CYCLES_PER_BYTE * bytes as f64 })
    }

    /// Its kind and what is fused into it, for people to read.
    pub fn name(&self) -> String {
        self.stage.titled(&match &self.work {
            Work::Store(_) if self.stage.keeps_rows() => format!("rows({})", self.stage.reducers()),
            Work::Store(_) => "map".to_owned(),
            Work::Reduce { .. } => format!("reduce({})", self.stage.reducers()),
            Work::Matmul { .. } => "matmul".to_owned(),
            Work::Fft(_, transformer, _) => transformer.name().to_owned(),
            Work::Primitive(_, primitive, body) => primitive.name(body.routine.kept.len()),
        })
    }
}
