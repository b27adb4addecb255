//! Small systems of equations, one for each thread.

use wavefold_core::Result;
use wavefold_ir::Id;
use wavefold_shaders::kernels;

use super::frame::Frame;
use super::grid::{Domain, Pass, Tiles, cover, fold, unfold};
use super::kernel::Kernel;
use super::link::instantiate;
use super::operand::{Access, Reach};
use super::scribe::Scribe;
use super::snippet::{each_lane, listed};
use super::step::Step;
use crate::DType;

const THREADS: usize = 64;

/// Declares `load`, which gives one system's `entries`.
fn declare_load(kernel: &mut Kernel<'_>, dtype: DType, systems: usize, entries: usize) {
    let (stage, mut builder) = (kernel.stage, kernel.stage.builder(kernel.graph));
    let system = builder.indices().axis(systems);
    let values = Vec::from_iter((0..entries as i64).map(|entry| {
        let at = builder.indices().sum(&[(system, entries as i64)], entry);
        stage.point(&mut builder, at).streams[0]
    }));
    let mut scribe = Scribe::new(Frame::new(builder.finish(), Domain::Body, &[systems], entries));
    scribe.compute(kernel, &values);
    scribe.line(format!("return array<{dtype}, {entries}>({});", listed(scribe.names(&values))));
    scribe.function(kernel, &format!("load(a0: u32) -> array<{dtype}, {entries}>"));
}

/// Declares `name`, which stores one system's `count` elements of a result, or nothing if that is not wanted.
fn declare_store(kernel: &mut Kernel<'_>, name: &str, result: Option<Id>, dtype: DType, count: usize) {
    let (quads, mut lines) = (count.is_multiple_of(4), Vec::new());
    if let Some(id) = result {
        let array = kernel.bind_vertex(id, Access::Write, quads, Reach::Span(Domain::Results, count));
        let (cells, bits) =
            (if quads { count / 4 } else { count }, |at| format!("encode_{dtype}(values[{at}])"));
        lines.extend((0..cells).map(|cell| {
            let value = match quads {
                true => format!("pack_{}({})", 8 * dtype.bytes(), each_lane(|lane| bits(4 * cell + lane))),
                false => bits(cell),
            };
            format!("write_{array}(system * {cells}u + {cell}u, {value});")
        }));
    }
    kernel.function(&format!("{name}(system: u32, values: array<{dtype}, {}>)", count.max(1)), lines);
}

pub(super) fn lower(mut kernel: Kernel<'_>, id: Id, side: usize, columns: usize) -> Result<Step> {
    let (stage, dtype, systems) = (kernel.stage, kernel.graph[id].dtype, kernel.graph[id].count / side);
    let (width, threads) = (side + columns, kernel.target.threads.min(THREADS));
    declare_load(&mut kernel, dtype, systems, side * width);
    declare_store(&mut kernel, "store_pivots", stage.output(0), dtype, side);
    declare_store(&mut kernel, "store_answers", stage.output(1), dtype, side * columns);
    kernel.constant("WORKGROUP", threads);
    for (name, turns) in
        [("SIDE", side), ("OTHERS", side - 1), ("COLUMNS", columns), ("WIDTH", width), ("REST", width - 1)]
    {
        kernel.turns(name, turns);
    }
    kernel.operations += 3.0 * side as f64;
    let ([x, y], count) = (fold(systems.div_ceil(threads)), systems * side * width);
    let spans = Box::new(move |[x, y, _]: &Tiles| {
        let own = unfold(x, y, threads, systems);
        [cover(&own, side * width, count), own, 0..0]
    });
    let pass = Pass { parameters: vec![("count", systems), ("side", side)], grid: [x, y, 1], spans };
    kernel.finish(stage.titled("solve"), &[&instantiate(kernels::SOLVE, &dtype.to_string())], &[pass], count)
}
