//! Turns stages into WGSL and dispatches that fit a device's limits. Pure: it touches no device.

mod emit;
mod expand;
mod filter;
mod grid;
mod histogram;
mod kernel;
mod link;
mod look_back;
mod map;
mod operand;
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

pub(crate) use expand::expand;
pub(crate) use target::Target;
use wavefold_core::{Error, Interface, Result, raise};

use crate::DType;
use crate::graph::{Graph, Id, Op};
use crate::schedule::{Kind, Stage, schedule};

/// Memory that a step binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Vertex(Id),
    /// This many bytes of the step's own, for as long as it runs.
    Scratch(u64),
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
    /// Each with whether it must be filled with zeros first.
    pub(crate) places: Vec<(Place, bool)>,
    pub(crate) launches: Vec<Launch>,
    /// The bytes that it must move, counting each element once.
    pub(crate) traffic: u64,
}

impl Step {
    /// The vertices that it reads or writes.
    pub(crate) fn vertices(&self) -> impl Iterator<Item = Id> {
        self.places.iter().filter_map(|(place, _)| match *place {
            Place::Vertex(id) => Some(id),
            Place::Scratch(_) => None,
        })
    }
}

fn check_support(graph: &Graph, target: &Target) -> Result<()> {
    for vertex in graph.vertices.iter().filter(|vertex| vertex.dtype == DType::F64) {
        match vertex.op {
            _ if !target.f64 => {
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

fn lower_stage(graph: &Graph, stage: &Stage, target: &Target) -> Result<Step> {
    let kernel = kernel::Kernel::new(graph, target, stage.limit);
    match stage.kind {
        Kind::Map { count } => match transpose::Tiling::find(&stage.body, count, target) {
            Some(tiling) => transpose::lower(kernel, stage, &tiling),
            None => map::lower(kernel, stage, count),
        },
        Kind::Reduce(split) if stage.keeps_rows() => rows::lower(kernel, stage, split),
        Kind::Reduce(split) => reduce::lower(kernel, stage, split),
        Kind::Kernel(id) => match graph[id].op {
            Op::Scan { function, exclusive } => scan::lower(kernel, stage, id, function, exclusive),
            Op::Filter => filter::lower(kernel, stage, id),
            Op::Histogram => histogram::lower(kernel, stage, id),
            Op::SortRows(order) => sort::lower_rows(kernel, stage, id, order),
            Op::CountDigits(digit) => sort::lower_count(kernel, stage, id, digit),
            Op::ScatterDigits(digit) => sort::lower_scatter(kernel, stage, id, digit),
            _ => scatter::lower(kernel, stage, id),
        },
    }
}

/// The steps that compute a graph that has been through [`expand`].
///
/// The scheduler counts one binding an array, but an array in chunks may take several, which is known
/// only here. So if a step does not fit, this tries again with less fusion and smaller dispatches.
pub(crate) fn lower(graph: &Graph, target: &Target) -> Result<Vec<Step>> {
    check_support(graph, target)?;
    let (mut target, mut budget) = (target.clone(), target.budget());
    loop {
        let steps = schedule(graph, budget).iter().map(|stage| lower_stage(graph, stage, &target)).collect();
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
            steps => return steps,
        }
    }
}
