//! Elementwise work whose inputs lie in memory across the direction in which it writes.

use wavefold_core::Result;
use wavefold_shaders::kernels;

use super::emit::{Emitter, Lanes, Variable, quad, register};
use super::grid::{Domain, Pass, Tiles, cover, flat};
use super::kernel::Kernel;
use super::{Step, Target};
use crate::graph::{Id, Layout};
use crate::schedule::{Instr, Program, Stage, Value};
use crate::tuning::Knob;

/// Below this side, a tile would be mostly empty, and caches serve the plain kernel well.
const MIN_SIDE: usize = 16;

/// A load that goes through a tile.
struct Crossing<'a> {
    value: Value,
    id: Id,
    at: Value,
    layout: &'a Layout,
    /// The layout's dimension that is the domain's height.
    axis: usize,
}

/// The domain as `[outer, height, middle, width]`, and the loads that run along its height.
pub(super) struct Tiling<'a> {
    shape: [usize; 4],
    side: usize,
    crossings: Vec<Crossing<'a>>,
}

impl<'a> Tiling<'a> {
    pub(super) fn find(stage: &'a Stage, count: usize, target: &Target) -> Option<Self> {
        let body = Some(&stage.body).filter(|_| stage.limit.is_none())?;
        let mut crossings = body.instrs.iter().enumerate().filter_map(|(value, (instr, dtype))| {
            let &Instr::Load(id, at) = instr else { return None };
            let layout = body.layout_of(at).filter(|layout| layout.count() == count as i64)?;
            let axis = layout.fast_axis()?;
            let (dense, width) = (layout.domain()[axis], layout.innermost().size as usize);
            let (height, middle) = (dense.size as usize, dense.stride as usize / width);
            let shape = [count / (height * middle * width), height, middle, width];
            (height.min(width) >= MIN_SIDE).then_some((
                shape,
                dtype.bytes().max(4),
                Crossing { value, id, at, layout, axis },
            ))
        });
        let first = crossings.next()?;
        // Lanes past the end of a row would be checked with another row's values.
        let shape = Some(first.0).filter(|[.., width]| stage.checks.is_empty() || width % 4 == 0)?;
        let alike = [first].into_iter().chain(crossings.filter(|crossing| crossing.0 == shape));

        let side = target.knob(Knob::TransposeSide, count);
        let mut room = target.workgroup_bytes / (side * (side + 1));
        let fitting = alike.map_while(|(_, bytes, crossing)| {
            room = room.checked_sub(bytes)?;
            Some(crossing)
        });
        Some(Self { shape, side, crossings: fitting.collect() }).filter(|tiling| !tiling.crossings.is_empty())
    }
}

/// Declares the tiles, and `stage`, which reads four elements down the height into each.
fn declare_stage(kernel: &mut Kernel<'_>, body: &Program, crossings: &[Crossing<'_>]) {
    let mut lines = Vec::new();
    for &Crossing { value, id, at, layout, axis } in crossings {
        let mut emitter = Emitter::new(body, Domain::Body, Lanes::Same);
        let first = emitter.value(kernel, at);
        let others =
            layout.dims.iter().enumerate().filter(|&(other, _)| other != axis).map(|(_, dim)| dim.stride);
        let lanes = match layout.dims[axis].stride {
            1 => Lanes::Run { aligned: others.chain([layout.offset]).all(|step| step % 4 == 0) },
            stride => Lanes::Step(kernel.parameter(format!("tile{value}_step"), stride)),
        };
        let loaded = emitter.load(kernel, value, id, at, &Variable { lanes, ..first });
        kernel.add(format!(
            "var<workgroup> tile{value}: array<{}, TILE * PITCH>;",
            register(body.instrs[value].1)
        ));
        let writes = (0..4).map(|lane| format!("tile{value}[cell + {lane}u] = {};", loaded.lane(lane)));
        let block = emitter.lines.into_iter().chain(writes).map(|line| format!("    {line}"));
        lines.extend(["{".to_owned()].into_iter().chain(block).chain(["}".to_owned()]));
    }
    kernel.function("stage(at: u32, cell: u32)", lines);
}

pub(super) fn lower(mut kernel: Kernel<'_>, stage: &Stage, tiling: &Tiling<'_>) -> Result<Step> {
    let &Tiling { shape: [outer, height, middle, width], side, ref crossings } = tiling;
    let count = outer * height * middle * width;
    declare_stage(&mut kernel, &stage.body, crossings);
    let mut emitter = Emitter::new(&stage.body, Domain::Body, Lanes::Run { aligned: width % 4 == 0 });
    for &Crossing { value, .. } in crossings {
        let quad = quad(stage.body.instrs[value].1, |lane| format!("tile{value}[cell + {lane}u * PITCH]"));
        emitter.lines.push(format!("let turned{value} = {quad};"));
        emitter.variables[value] = Some(Variable { name: format!("turned{value}"), lanes: Lanes::Free });
    }
    emitter.declare_transform(&mut kernel, "at: u32, cell: u32", &stage.stores);
    kernel
        .constant("WORKGROUP", kernel.target.threads.min(kernel.target.knob(Knob::TransposeThreads, count)));
    kernel.constant("TILE", side);

    let across = width.div_ceil(side);
    let spans = Box::new(move |[x, y, z]: &Tiles| {
        let columns = x.start / across * width + x.start % across * side
            ..(x.end - 1) / across * width + width.min(((x.end - 1) % across + 1) * side);
        [flat(&flat(z, &cover(y, side, height), height), &columns, middle * width), 0..0, 0..0]
    });
    let parameters = vec![("height", height), ("middle", middle), ("width", width)];
    let pass = Pass { parameters, grid: [middle * across, height.div_ceil(side), outer], spans };
    let name = format!("transpose({})", stage.body.summary().join(", "));
    kernel.finish(name, &[kernels::TRANSPOSE], &[pass], count)
}
