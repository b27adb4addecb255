//! Turns stages into WGSL and dispatches that fit a device's limits. Pure: it touches no device.

mod emit;
mod expand;
mod fields;
mod filter;
mod grid;
mod histogram;
mod kernel;
mod launch;
mod link;
mod look_back;
mod map;
mod matmul;
mod operand;
mod operator;
mod pieces;
mod reduce;
mod rows;
mod scan;
mod scatter;
mod search;
mod sort;
mod state;
mod store;
mod target;
mod transpose;
mod unroll;

use std::sync::Arc;

use operator::Operator;
pub(crate) use target::Target;
use wavefold_core::{Error, Interface, Result, raise, wgpu::Features};

use crate::DType;
use crate::graph::{Graph, Id, Op};
use crate::schedule::{Kind, Stage, schedule};
use crate::tuning::Knob;

/// Memory that a step binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Vertex(Id),
    /// This many bytes of the step's own, for as long as it runs.
    Scratch(u64),
}

/// What a place must hold before its step runs.
#[derive(Clone, Copy)]
pub(crate) enum Fill {
    Anything,
    Zeros,
    CopyOf(Id),
}

pub(crate) struct Bound {
    pub(crate) place: Place,
    pub(crate) fill: Fill,
    pub(crate) written: bool,
    /// How much of it to bind, if the kernel can tell.
    pub(crate) bytes: Option<u64>,
}

/// One dispatch.
pub(crate) struct Launch {
    pub(crate) groups: [u32; 3],
    /// With zeros where the step's scalars go.
    pub(crate) parameters: Vec<u32>,
    /// For each binding, which of the step's places and which chunk of it.
    pub(crate) bindings: Vec<(usize, usize)>,
}

/// One kernel, and the dispatches that run it.
pub(crate) struct Step {
    pub(crate) name: String,
    pub(crate) source: Arc<str>,
    pub(crate) interface: Interface,
    /// The word of the parameters at which each scalar vertex's value starts.
    pub(crate) scalars: Vec<(usize, Id)>,
    pub(crate) places: Vec<Bound>,
    pub(crate) launches: Vec<Launch>,
    /// For a filter into pages: the place of its count so far. Each page then holds the survivors of its
    /// own stretch of the input, each at its place in the whole result, counted round and round the page.
    pub(crate) running_count: Option<usize>,
    /// The bytes that it must move, counting each element once.
    pub(crate) traffic: u64,
    /// About how long it takes, in the bytes that the device could move meanwhile.
    pub(crate) effort: u64,
}

impl Step {
    /// The vertices that it reads or writes.
    pub(crate) fn vertices(&self) -> impl Iterator<Item = Id> {
        self.places.iter().flat_map(|bound| {
            let place = if let Place::Vertex(id) = bound.place { Some(id) } else { None };
            place.into_iter().chain(if let Fill::CopyOf(id) = bound.fill { Some(id) } else { None })
        })
    }
}

fn check_support(graph: &Graph, target: &Target) -> Result<()> {
    for code in graph.vertices.iter().filter_map(|vertex| vertex.op.code()) {
        if let Some((feature, report)) = code.needs.iter().find(|need| !target.features.contains(need.0)) {
            let needs = format!("the device feature {feature}\n{report}");
            return Err(raise::unsupported(format!("the WGSL `{}`", code.title), needs));
        }
    }
    for vertex in graph.vertices.iter().filter(|vertex| vertex.dtype == DType::F64) {
        match vertex.op {
            _ if !target.features.contains(Features::SHADER_F64 | Features::SHADER_INT64) => {
                let needs =
                    "the device features SHADER_F64 and SHADER_INT64; every other type works on this device";
                return Err(raise::unsupported("f64", needs));
            }
            Op::Map(function) if function.is_transcendental(DType::F64) => {
                let needs = "double-precision transcendental functions, which GPUs lack; cast to f32 first";
                return Err(raise::unsupported(format!("{} of f64", function.name()), needs));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether tuning has found the stage's kind to be faster with only workgroup memory.
fn shuns_subgroups(graph: &Graph, stage: &Stage, target: &Target) -> bool {
    let (knob, count) = match stage.kind {
        Kind::Reduce(split) if stage.keeps_rows() => (Knob::RowSubgroups, split.count()),
        Kind::Reduce(split) if split.results() == 1 => (Knob::ReduceSubgroups, split.count()),
        Kind::Reduce(split) => (Knob::AxisSubgroups, split.count()),
        Kind::Kernel(id) => match graph[id].op {
            Op::Scan { .. } => (Knob::ScanSubgroups, graph[id].count),
            Op::Filter => (Knob::FilterSubgroups, graph[id].count),
            Op::ScatterDigits(_) => (Knob::SortSubgroups, graph[id].count),
            _ => return false,
        },
        _ => return false,
    };
    target.knob(knob, count) == 0
}

fn lower_stage(graph: &Graph, stage: &Stage, target: &Target) -> Result<Step> {
    let plain = shuns_subgroups(graph, stage, target).then(|| target.without_subgroups());
    let target = plain.as_ref().unwrap_or(target);
    let kernel = kernel::Kernel::new(graph, target, stage);
    match stage.kind {
        Kind::Map { count } => {
            if let Some(tiling) = transpose::Tiling::find(stage, count, target) {
                transpose::lower(kernel, stage, &tiling)
            } else if let Some(fields) = fields::Fields::find(&stage.body, target) {
                fields::lower(kernel, stage, count, &fields)
            } else {
                map::lower(kernel, stage, count)
            }
        }
        Kind::Reduce(split) if stage.keeps_rows() => rows::lower(kernel, stage, split),
        Kind::Reduce(split) => reduce::lower(kernel, stage, split),
        Kind::Kernel(id) | Kind::Matmul(id) => match graph[id].op {
            Op::Matmul(ref product) => matmul::lower(kernel, stage, id, product),
            Op::Scan { function, exclusive } => {
                scan::lower(kernel, stage, id, &Operator::of(function, graph[id].dtype), exclusive)
            }
            Op::UserScan { ref code, words, exclusive } => {
                scan::lower(kernel, stage, id, &Operator::Foreign(code, words), exclusive)
            }
            Op::UserFold(ref code) => scan::lower_fold(kernel, stage, id, code),
            Op::UserKernel(ref launch) => launch::lower(graph, stage, id, launch, target),
            Op::Filter => filter::lower(kernel, stage, id),
            Op::Histogram => histogram::lower(kernel, stage, id),
            Op::SortRows(order) => sort::lower_rows(kernel, stage, id, order),
            Op::CountDigits(digit) => sort::lower_count(kernel, stage, id, digit),
            Op::ScatterDigits(digit) => sort::lower_scatter(kernel, stage, id, digit),
            _ => scatter::lower(kernel, stage, id),
        },
    }
}

/// A stage that binds too much is run once for each of its results, and then for each stretch of that.
fn lower_in_parts(graph: &Graph, stage: &Stage, target: &Target) -> Result<Vec<Step>> {
    let in_sweeps = |part: &Stage| match lower_stage(graph, part, target) {
        Err(Error::Limit { .. }) if !target.paged => {
            lower_stage(graph, part, &Target { sweeps: true, ..target.clone() })
        }
        step => step,
    };
    match lower_stage(graph, stage, target) {
        Err(Error::Limit { .. }) if matches!(stage.kind, Kind::Kernel(_)) => {
            stage.apart().iter().map(in_sweeps).collect()
        }
        step => step.map(|step| vec![step]),
    }
}

/// The scheduler counts one binding an array, but an array in chunks may take several, which is known
/// only here. So if a step does not fit, this tries again with less fusion and smaller dispatches.
fn lower_expanded(graph: &Graph, target: &Target) -> Result<Vec<Step>> {
    let (mut target, mut budget) = (target.clone(), target.budget());
    loop {
        let steps: Result<Vec<_>> =
            schedule(graph, budget).iter().map(|stage| lower_in_parts(graph, stage, &target)).collect();
        match steps {
            Err(Error::Limit { .. }) if budget.weight > 0 => {
                budget.buffers = budget.buffers * 3 / 4;
                if budget.buffers < 5 {
                    target.window_bytes /= 2;
                }
                if budget.buffers < 2 {
                    budget.weight = 0;
                }
            }
            steps => return Ok(steps?.into_iter().flatten().collect()),
        }
    }
}

/// A graph as one device computes it.
pub(crate) struct Lowered {
    pub(crate) graph: Graph,
    /// For each vertex that has a payload, the vertex of the first graph whose that is.
    pub(crate) origins: Vec<Option<Id>>,
    pub(crate) steps: Vec<Step>,
}

pub(crate) fn lower(graph: &Graph, target: &Target) -> Result<Lowered> {
    check_support(graph, target)?;
    let (graph, origins) = expand::expand(graph, target);
    let error = match lower_expanded(&graph, target) {
        Err(error @ Error::Limit { .. }) => error,
        steps => {
            return Ok(Lowered { steps: steps?, graph, origins: origins.into_iter().map(Some).collect() });
        }
    };
    let (graph, earlier) = pieces::rewrite(&graph, target).ok_or(error)?;
    let origins = earlier.into_iter().map(|id| Some(origins[id?])).collect();
    Ok(Lowered { steps: lower_expanded(&graph, target)?, graph, origins })
}
