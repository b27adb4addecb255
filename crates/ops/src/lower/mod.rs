//! Turns stages into WGSL and dispatches that fit a device's limits. Pure: it touches no device.

mod assemble;
mod blocks;
mod cells;
mod cost;
mod expand;
mod fft;
mod filter;
mod frame;
mod grid;
mod kernel;
mod link;
mod look_back;
mod map;
mod matmul;
mod operand;
mod operator;
mod patch;
mod pieces;
mod printer;
mod quads;
mod reduce;
mod rows;
mod scan;
mod scan_axis;
mod scatter;
mod scribe;
mod search;
mod segments;
mod select;
mod snippet;
mod solve;
mod sort;
mod sort_passes;
mod sort_segments;
mod specialise;
mod state;
mod step;
mod store;
mod tally;
mod target;
mod terms;
#[cfg(test)]
mod tests;
mod texture;
mod user_kernel;

pub(crate) use cost::operations;
pub(crate) use expand::goes_by_extent;
use std::sync::Arc;

use operator::Operator;
pub(crate) use step::{Bound, Fill, Launch, Loop, Lowered, Memory, Step, Table, Task};
pub(crate) use target::{Extent, Target};
pub(crate) use texture::measuring;
use wavefold_core::wgpu::Features;
use wavefold_core::wgpu::wgt::FeatureBits;
use wavefold_core::{Error, Result, raise};
use wavefold_ir::{Body, Budget, Graph, Id, Kind, Primitive, Rewriter, SortPass, Stage, TooLarge, schedule};

use crate::DType;
use crate::tuning::Knob;

fn check_support(graph: &Graph, target: &Target) -> Result<()> {
    for code in graph.vertices.iter().filter_map(|vertex| vertex.op.code()) {
        let mut needs =
            code.needs.iter().map(|(bits, report)| (Features::from_bits_retain(FeatureBits(*bits)), report));
        if let Some((feature, report)) = needs.find(|need| !target.features.contains(need.0)) {
            let needs = format!("the device feature {feature}\n{report}");
            return Err(raise::unsupported(format!("the WGSL `{}`", code.title), needs));
        }
    }
    graph.vertices.iter().try_for_each(fft::check_size)?;
    if graph.vertices.iter().any(|vertex| vertex.dtype == DType::F64)
        && !target.features.contains(Features::SHADER_F64 | Features::SHADER_INT64)
    {
        let needs = "the device features SHADER_F64 and SHADER_INT64; every other type works on this device";
        return Err(raise::unsupported("f64", needs));
    }
    Ok(())
}

/// Whether tuning has found the stage's kind to be faster with only workgroup memory.
fn shuns_subgroups(graph: &Graph, stage: &Stage, target: &Target) -> bool {
    let (knob, count) = match stage.kind {
        Kind::Reduce(split) if stage.keeps_rows() => (Knob::RowSubgroups, split.count()),
        Kind::Reduce(split) if split.results() == 1 => (Knob::ReduceSubgroups, split.count()),
        Kind::Reduce(split) => (Knob::AxisSubgroups, split.count()),
        Kind::Primitive(id) => match stage.kind.primitive(graph) {
            Some(Primitive::Scan { .. }) => (Knob::ScanSubgroups, graph[id].count),
            Some(Primitive::Filter) => (Knob::FilterSubgroups, graph[id].count),
            Some(Primitive::SortPass(SortPass::Scatter(_))) => (Knob::SortSubgroups, graph[id].count),
            _ => return false,
        },
        Kind::Map { .. } | Kind::Part { .. } => return false,
    };
    target.knob(knob, count) == 0
}

fn lower_stage(graph: &Graph, stage: &Stage, target: &Target) -> Result<Step> {
    let plain = shuns_subgroups(graph, stage, target).then(|| target.without_subgroups());
    let target = plain.as_ref().unwrap_or(target);
    let kernel = kernel::Kernel::new(graph, target, stage);
    match (stage.kind, stage.kind.primitive(graph)) {
        (Kind::Map { .. } | Kind::Part { .. }, _) => map::lower(kernel),
        (Kind::Reduce(split), _) if stage.keeps_rows() => rows::lower(kernel, split),
        (Kind::Reduce(split), _) => reduce::lower(kernel, split),
        (Kind::Primitive(id), Some(primitive)) => match *primitive {
            Primitive::Matmul(ref product) => matmul::lower(kernel, id, product),
            Primitive::Scan { function, exclusive, along } => {
                scan::lower(kernel, id, &Operator::of(function, graph[id].dtype), exclusive, along)
            }
            Primitive::SegmentParts { function, tile } => segments::lower(kernel, id, function, tile),
            Primitive::Select { length, rank } => select::lower(kernel, id, length, rank),
            Primitive::UserScan { ref code, words, exclusive } => {
                scan::lower(kernel, id, &Operator::Foreign(code, words), exclusive, None)
            }
            Primitive::UserFold(ref code) => scan::lower_fold(kernel, id, code),
            Primitive::UserKernel(ref dispatch) => user_kernel::lower(graph, stage, id, dispatch, target),
            Primitive::Solve { side, columns } => solve::lower(kernel, id, side, columns),
            Primitive::Fft(transform) => fft::lower(kernel, id, transform),
            Primitive::Filter => filter::lower(kernel, id),
            Primitive::Tally(how) => tally::lower(kernel, id, how),
            Primitive::PutSorted => scatter::lower_sorted(kernel, id),
            Primitive::SortPass(SortPass::Runs(order)) => sort::lower_runs(kernel, id, order),
            Primitive::SortPass(SortPass::Segments(order)) => sort_segments::lower(kernel, id, order),
            Primitive::SortPass(SortPass::Merge(order, run)) => sort::lower_merge(kernel, id, order, run),
            Primitive::SortPass(SortPass::Count(digit)) => sort::lower_count(kernel, id, digit),
            Primitive::SortPass(SortPass::Scatter(digit)) => sort::lower_scatter(kernel, id, digit),
            Primitive::Sort(_)
            | Primitive::SortSegments(_)
            | Primitive::Segments(_)
            | Primitive::Put
            | Primitive::Loop(_) => {
                Err(raise::unsupported(primitive.name(graph[id].inputs.len()), "to be expanded"))
            }
        },
        (Kind::Primitive(_), None) => {
            Err(raise::unsupported("a further result", "the kernel that computes it"))
        }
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
        Err(Error::Limit { .. }) if matches!(stage.kind, Kind::Primitive(_)) => {
            stage.apart().iter().map(in_sweeps).collect()
        }
        step => step.map(|step| vec![step]),
    }
}

fn lower_loop(graph: &Graph, stage: &Stage, id: Id, body: &Arc<Body>, target: &Target) -> Result<Loop> {
    if target.paged {
        return Err(raise::unsupported("a loop", "its arrays whole on the device"));
    }
    let (mut inner, inputs) = (body.graph.clone(), graph[id].inputs.clone());
    // A step reads a host's data where it lies.
    for (vertex, given) in inner.vertices.iter_mut().zip(&body.given) {
        if let Some(source) = given.map(|number| &graph[inputs[number]].op).filter(|op| op.is_source()) {
            vertex.op = source.clone();
        }
    }
    let results = (0..=body.states).map(|number| stage.output(number)).collect();
    let target = Target { stops: target.stops || body.can_stop(), ..target.clone() };
    Ok(Loop { body: body.clone(), inputs, results, lowered: lower(&inner, &target)? })
}

fn lower_task(graph: &Graph, stage: &Stage, target: &Target) -> Result<Vec<Task>> {
    if let (Kind::Primitive(id), Some(Primitive::Loop(body))) = (stage.kind, stage.kind.primitive(graph)) {
        return Ok(vec![Task::Loop(lower_loop(graph, stage, id, body, target)?)]);
    }
    let rewritten = |step: Step| match target.rewrite {
        Some(rewrite) => Step { source: rewrite(&step.source).into(), ..step },
        None => step,
    };
    Ok(lower_in_parts(graph, stage, target)?.into_iter().map(rewritten).map(Task::Kernel).collect())
}

fn budget(target: &Target) -> Budget {
    Budget {
        buffers: target.bindings,
        weight: target.weight,
        state_bytes: target.workgroup_bytes / target.threads,
        state: state::layout,
        row: target.threads * 4 * rows::HOLDS[rows::HOLDS.len() - 1],
        fold_stride: 4,
        epilogues: true,
    }
}

/// The scheduler counts one binding an array, but an array in chunks may take several, which is known
/// only here. So if a step does not fit, this tries again with less fusion and smaller dispatches.
fn lower_expanded(graph: &Graph, target: &Target) -> Result<Vec<Task>> {
    let (mut target, mut budget) = (target.clone(), budget(target));
    loop {
        let stages = schedule(graph, budget)
            .map_err(|large| raise::unsupported(large.to_string(), TooLarge::NEEDS))?;
        let steps: Result<Vec<_>> = stages.iter().map(|stage| lower_task(graph, stage, &target)).collect();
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

pub(crate) fn lower(graph: &Graph, target: &Target) -> Result<Lowered> {
    check_support(graph, target)?;
    let finish = |Rewriter { graph, origins }, tasks: Vec<Task>| {
        let spent = graph.last_uses(tasks.iter().map(|task| task.vertices().into_iter()));
        Lowered { tables: Table::all(&graph), graph, origins, tasks, spent }
    };
    let expanded = expand::expand(graph, target, &budget(target));
    let error = match lower_expanded(&expanded.graph, target) {
        Err(error @ Error::Limit { .. }) => error,
        tasks => return Ok(finish(expanded, tasks?)),
    };
    let pieces = pieces::rewrite(&expanded, target).ok_or(error)?;
    lower_expanded(&pieces.graph, target).map(|tasks| finish(pieces, tasks))
}
