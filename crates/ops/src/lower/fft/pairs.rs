//! The work that is fused before and after a transform, whose kernel moves one complex point at a time.

use wavefold_ir::{AtomId, Builder, Id, Index, Indices, Instr, Program, Split, Transform, Value};

use crate::DType;
use crate::lower::blocks::needed;
use crate::lower::frame::Frame;
use crate::lower::grid::Domain;
use crate::lower::kernel::Kernel;
use crate::lower::operand::{Access, Operand, Reach};
use crate::lower::scribe::Scribe;

/// The terms and the offset of the number of the aligned pair that two places make, if they do.
fn pair_of(indices: &Indices, places: [Index; 2]) -> Option<(Vec<(AtomId, i64)>, i64)> {
    let [first, second] = places.map(|at| &indices[at]);
    let halves = first.terms.iter().map(|&(atom, times)| (times % 2 == 0).then_some((atom, times / 2)));
    let follows = first.terms == second.terms && first.offset % 2 == 0 && second.offset == first.offset + 1;
    Some((halves.collect::<Option<_>>().filter(|_| follows)?, first.offset / 2))
}

/// Binds a vertex in cells of two elements, if it is made of those.
fn bind_pairs(kernel: &mut Kernel<'_>, id: Id, access: Access, reaches: Vec<Reach>) -> Option<String> {
    let whole = kernel.operand(id, access, Reach::Anywhere);
    let cell_bytes = 2 * whole.element_bytes;
    let cell = [("u32x2", 8), ("vec4<u32>", 16)].into_iter().find(|cell| cell.1 == cell_bytes)?.0;
    let suits = whole.count.is_multiple_of(2) && whole.skipped.is_multiple_of(cell_bytes);
    (suits && kernel.graph[id].op.texels().is_none())
        .then(|| kernel.bind(Operand { cell, cell_bytes, reaches, ..whole }))
}

/// The code for the two elements of a pair's `cell`.
fn halves(dtype: DType, cell: &str) -> [String; 2] {
    if dtype.bytes() == 8 { ["xy", "zw"] } else { ["x", "y"] }
        .map(|half| format!("decode_{dtype}({cell}.{half})"))
}

/// Computes `roots`, with each two loads that make a pair as one.
fn compute(scribe: &mut Scribe, kernel: &mut Kernel<'_>, roots: &[Value]) {
    let frame = scribe.frame.clone();
    let Program { instrs, indices, axes, dtypes, .. } = &frame.program;
    let wanted = needed(&frame.program, roots, |value| scribe.given.contains_key(&value));
    // These need nothing but the function's own arguments.
    let loads = Vec::from_iter(instrs.iter().enumerate().filter_map(|(value, instr)| {
        match *instr {
            Instr::Load(id, at) if wanted[value] && !scribe.given.contains_key(&value) => {
                (axes[value] >> frame.extents.len() == 0 && !indices.depends_on_data(at))
                    .then_some((value, id, at))
            }
            _ => None,
        }
    }));
    for &(first, id, at) in &loads {
        let mut others = loads.iter().filter(|other| other.1 == id);
        if let Some((second, beside, (terms, offset))) =
            others.find_map(|&(second, _, beside)| Some((second, beside, pair_of(indices, [at, beside])?)))
            && let Some(array) =
                bind_pairs(kernel, id, Access::Read, vec![scribe.reach(at), scribe.reach(beside)])
        {
            let number = scribe.sum(kernel, &terms, offset);
            let cell = scribe.shared(format!("read_{array}({number})"));
            scribe.given.extend([first, second].into_iter().zip(halves(dtypes[first], &cell)));
        }
    }
    scribe.compute(kernel, roots);
}

/// Builds `work` on the values that make the point at `a1` of the line in sheet `a0` and column `a2`: one complex value,
/// or two real ones. Each line has `values` of `elements` each.
fn build<T>(
    kernel: &Kernel<'_>,
    domain: Domain,
    ([sheets, columns], [values, elements]): ([usize; 2], [usize; 2]),
    work: impl Fn(&mut Builder<'_>, Index) -> Vec<T>,
) -> (Scribe, Vec<T>) {
    let (mut builder, each) = (kernel.stage.builder(kernel.graph), 2 / elements);
    let extents = [sheets, values / each, columns];
    let [sheet, point, column] = extents.map(|extent| builder.indices().axis(extent));
    let terms = [(sheet, (values * columns) as i64), (point, (each * columns) as i64), (column, 1)];
    let done = Vec::from_iter((0..each).flat_map(|value| {
        let at = builder.indices().sum(&terms, (value * columns) as i64);
        work(&mut builder, at)
    }));
    (Scribe::new(Frame::new(builder.finish(), domain, &extents, 2)), done)
}

pub(super) fn declare_load(kernel: &mut Kernel<'_>, transform: Transform) {
    let (stage, Split { outer, inner, .. }, side) = (kernel.stage, transform.split, transform.sides()[0]);
    let (mut scribe, parts) = build(kernel, Domain::Body, ([outer, inner], side), |builder, at| {
        builder.elements(at, side[1]).into_iter().map(|at| stage.point(builder, at).streams[0]).collect()
    });
    compute(&mut scribe, kernel, &parts);
    scribe.line(format!("return Point({});", scribe.names(&parts).join(", ")));
    scribe.function(kernel, "load(a0: u32, a1: u32, a2: u32) -> Point");
}

pub(super) fn declare_store(kernel: &mut Kernel<'_>, id: Id, transform: Transform) {
    let (stage, Transform { split, rest, .. }, side) = (kernel.stage, transform, transform.sides()[1]);
    let lines = [split.outer * rest, split.inner / rest];
    let (mut scribe, points) = build(kernel, Domain::Results, (lines, side), |builder, at| {
        let places = builder.elements(at, side[1]);
        builder.pin(id, &places);
        let own = Vec::from_iter(places.into_iter().map(|at| builder.value(id, at)));
        vec![(own, stage.conclusion(builder, at))]
    });
    let (own, dtype) = (points.iter().flat_map(|point| point.0.clone()), kernel.graph[id].dtype);
    scribe.given.extend(own.zip(["x", "y"].map(|part| format!("opaque_{dtype}(z.{part})"))));
    let stores = Vec::from_iter(points.iter().flat_map(|point| point.1.clone()));
    compute(&mut scribe, kernel, &Vec::from_iter(stores.iter().map(|store| store.value)));
    for &result in &stage.results {
        let (own, dtype) =
            (Vec::from_iter(stores.iter().filter(|store| store.id == result)), kernel.graph[result].dtype);
        if let [first, second] = own[..]
            && let Some((terms, offset)) = pair_of(&scribe.frame.program.indices, [first.at, second.at])
            && let Some(array) = bind_pairs(
                kernel,
                result,
                Access::Write,
                vec![scribe.reach(first.at), scribe.reach(second.at)],
            )
        {
            let [first, second] =
                [first, second].map(|store| format!("encode_{dtype}({})", scribe.name(store.value)));
            let number = scribe.sum(kernel, &terms, offset);
            scribe.line(format!("write_{array}({number}, vec{}({first}, {second}));", dtype.bytes() / 2));
        } else {
            own.into_iter().for_each(|&store| scribe.store(kernel, &[&[store]], &[None]));
        }
    }
    scribe.function(kernel, "store(a0: u32, a1: u32, a2: u32, z: Point)");
}

/// Declares `entry`, which reads the table.
pub(super) fn declare_entry(kernel: &mut Kernel<'_>, table: Id) {
    let array = bind_pairs(kernel, table, Access::Read, vec![Reach::Anywhere]).unwrap_or_default();
    let parts = halves(kernel.graph[table].dtype, "cell").join(", ");
    kernel.line("entry(at: u32) -> Point", format!("let cell = read_{array}(at); return Point({parts});"));
}
