//! Elementwise work. It tries the patches that the stage's axes allow, and takes the cheapest.

use wavefold_core::Result;
use wavefold_ir::{Axis, Id, Kind, Point, SHORT, Store, Survey};
use wavefold_shaders::kernels;

use super::cells::{run_of_quads, whole_quads};
use super::cost::{Gauge, cheapest};
use super::frame::Frame;
use super::grid::{Domain, Pass, Tiles, cover, flat, floor_power, linear_pass};
use super::kernel::Kernel;
use super::link::instantiate;
use super::operand::Access;
use super::patch::{Patch, Spot};
use super::scribe::Scribe;
use super::snippet::{listed, register};
use super::step::Step;
use crate::tuning::Knob;

/// What each point past a quad adds to the cost of every one: a large patch takes registers, and leaves fewer threads.
const CROWDING: f64 = 1.5;
/// Small tiles in workgroup memory leave room for many workgroups.
const TILE_BYTES: usize = 6 << 10;
const MIN_THREADS: usize = 32;
const MOST_POINTS: usize = 48;
/// Neighbours this many elements apart share no cache line.
const APART: u64 = 16;

/// The stage's work at one patch. With three axes rather than one, a workgroup takes a tile of the last two.
struct Sketch {
    frame: Frame,
    spots: Vec<Spot>,
    points: Vec<Point>,
}

impl Sketch {
    fn new(kernel: &Kernel<'_>, survey: &Survey, patch: &Patch) -> (f64, Self) {
        let mut builder = kernel.stage.builder(kernel.graph);
        let (_, spots) = patch.enter(survey, &mut builder);
        let points = Vec::from_iter(spots.iter().map(|spot| kernel.stage.point(&mut builder, spot.at)));
        let frame = Frame::new(builder.finish(), Domain::Body, &patch.extents(survey), points.len());
        let threads = if frame.extents.len() == 1 { &[(0, 32)][..] } else { &[(1, 2), (2, 16)] };
        let gauge = Gauge { graph: kernel.graph, program: &frame.program, threads, moving: !0 };
        let stores = Vec::from_iter(points.iter().map(|point| &point.stores[..]));
        let cost =
            gauge.cost(&Vec::from_iter(points.iter().flat_map(Point::roots)), &stores) / points.len() as f64;
        log::trace!("a patch of {:?} costs {cost:.1} a point", patch.sizes);
        (cost + CROWDING * points.len().saturating_sub(4) as f64, Self { frame, spots, points })
    }

    /// Whether one thread can take it, and it stores no part of a texel.
    fn suits(&self, kernel: &Kernel<'_>) -> bool {
        let whole = |(number, &Store { id, .. }): (usize, &Store)| {
            let places = Vec::from_iter(self.points.iter().map(|point| point.stores[number].at));
            kernel.graph[id].op.texels().is_none()
                || whole_quads(kernel.graph, id, &self.frame.program.indices, &places).is_some()
        };
        kernel.target.suits_a_thread(&self.frame.program)
            && self.points[0].stores.iter().enumerate().all(whole)
    }
}

/// The patches to try, with the axes in `unrolled` written out. `padded` says if the stores may pass the end.
fn patches(survey: &Survey, unrolled: &[usize], padded: bool) -> Vec<Patch> {
    let axes = Vec::from_iter(survey.kept().into_iter().filter(|axis| !unrolled.contains(axis)));
    let Some((&last, outer)) = axes.split_last() else { return Vec::new() };
    let mut shapes = vec![Patch::new(survey, vec![axes.clone()])];
    // In a tile, the rows of a long window come from the nearest cache.
    let down = survey.crossing(&axes, APART).or(survey.sliding);
    match outer.iter().position(|&axis| Some(axis) == down) {
        // Neighbouring threads would soon pass the end of a short row.
        _ if survey.axes[last].extent <= SHORT => {}
        Some(at) => {
            let tiled =
                Patch::new(survey, vec![axes[..at].to_vec(), vec![axes[at]], axes[at + 1..].to_vec()]);
            shapes.extend([4, 8].map(|size| tiled.clone().with(axes[at], size)));
        }
        None => {
            for &axis in outer.iter().rev().take(2) {
                shapes.extend(shapes.clone().into_iter().map(|patch| patch.with(axis, 4)));
            }
        }
    }
    let fits = |&size: &usize| {
        (survey.axes[last].extent.is_multiple_of(size) || (last == 0 && padded))
            && (size != 2 || !unrolled.is_empty())
    };
    let sized = [4, 2, 1]
        .into_iter()
        .filter(fits)
        .flat_map(|size| shapes.iter().map(move |patch| patch.clone().with(last, size)));
    sized.filter(|patch| patch.points() <= MOST_POINTS).collect()
}

fn choose(kernel: &Kernel<'_>, count: usize) -> Sketch {
    let (stage, padded) = (kernel.stage, matches!(kernel.stage.kind, Kind::Map { .. }));
    let line = Survey { axes: vec![Axis { extent: count, stride: 1, summed: false }], ..Survey::default() };
    let size = if padded || count.is_multiple_of(4) { 4 } else { 1 };
    let plain = Sketch::new(kernel, &line, &Patch::new(&line, vec![vec![0]]).with(0, size));
    // Small arrays of every shape share one kernel.
    let survey = Survey::new(kernel.graph, stage);
    let unrollings =
        survey.unrollings().into_iter().filter(|_| stage.live_count.is_none() && survey.is_long());
    let sketches = unrollings
        .flat_map(|unrolled| patches(&survey, &unrolled, padded))
        .map(|patch| Sketch::new(kernel, &survey, &patch));
    cheapest(plain, sketches.filter(|(_, sketch)| sketch.suits(kernel)))
}

/// The code for whether a point of a patch lies within the axes, unless it always does.
pub(super) fn guard(scribe: &mut Scribe, kernel: &mut Kernel<'_>, spot: &Spot) -> Option<String> {
    let frame = scribe.frame.clone();
    let within = |&(index, extent): &(wavefold_ir::Index, usize)| {
        let terms = Vec::from_iter(frame.program.indices[index].terms.iter().map(|&(atom, _)| (atom, -1)));
        format!("{} < extent({})", scribe.index(kernel, index), scribe.number(kernel, &terms, extent as i64))
    };
    Some(Vec::from_iter(spot.edges.iter().map(within)).join(" && ")).filter(|guard| !guard.is_empty())
}

/// Declares `flush`, and the workgroup memory for the stores that are to be lined up. Returns their vertices, and
/// the bytes that each thread takes.
fn declare_lining_up(kernel: &mut Kernel<'_>, scribe: &Scribe, stores: &[&[Store]]) -> (Vec<Id>, usize) {
    let (mut lined_up, mut bytes, mut flushes) = (Vec::new(), 0, Vec::new());
    for (number, &Store { id, at, .. }) in
        stores[0].iter().enumerate().filter(|_| scribe.frame.extents.len() == 1)
    {
        let (places, size) =
            (Vec::from_iter(stores.iter().map(|point| point[number].at)), kernel.graph[id].dtype.bytes());
        let Some(cells) = run_of_quads(kernel.graph, id, &scribe.frame.program.indices, &places) else {
            continue;
        };
        if (bytes + (cells | 1) * 4 * size) * MIN_THREADS <= kernel.target.workgroup_bytes {
            let array = kernel.bind_vertex(id, Access::Write, true, scribe.reach(at));
            let count = kernel.parameter(kernel.stage.kind.count(kernel.graph).div_ceil(4) as i64);
            kernel.add(format!("alias Cell_{array} = Four_{};", size * 8));
            kernel.constant(&format!("CELLS_{array}"), cells);
            kernel.line(&format!("cells_of_{array}() -> u32"), format!("return {count};"));
            kernel.add(instantiate(kernels::LINE_UP, &array));
            flushes.push(format!("flush_{array}(first, thread);"));
            lined_up.push(id);
            bytes += (cells | 1) * 4 * size;
        }
    }
    let barrier = (bytes > 0).then(|| "workgroupBarrier();".to_owned());
    kernel.function("flush(first: u32, thread: u32)", barrier.into_iter().chain(flushes));
    (lined_up, bytes)
}

/// Declares `Item`, `load` and `store`, as functions of the axes. Returns each thread's bytes of workgroup memory.
fn declare_work(kernel: &mut Kernel<'_>, Sketch { frame, spots, points }: Sketch) -> usize {
    let axes = listed((0..frame.extents.len()).map(|axis| format!("a{axis}: u32")));
    let (mut scribe, stores) =
        (Scribe::new(frame), Vec::from_iter(points.iter().map(|point| &point.stores[..])));
    let found = Vec::from_iter(points.iter().map(|point| &point.checks[..]));
    let mut values = Vec::from_iter(stores.concat().iter().map(|store| store.value));
    values.sort_unstable();
    values.dedup();
    scribe.compute(kernel, &[values.clone(), found.concat()].concat());
    scribe.check(kernel, &found, |scribe, kernel, point| {
        guard(scribe, kernel, &spots[point])
            .map_or("is_seat(a0)".to_owned(), |guard| format!("is_seat(a0) && {guard}"))
    });
    // A stage may have nothing but checks, and a struct must have a field.
    let fields =
        values.iter().map(|&value| format!("v{value}: {}", register(scribe.frame.program.dtypes[value])));
    kernel.add(format!(
        "struct Item {{ {} }}",
        listed(fields.chain(values.is_empty().then(|| "none: u32".to_owned())))
    ));
    scribe.line(format!("return Item({});", listed(scribe.names(&values))));
    scribe.function(kernel, &format!("load({axes}) -> Item"));

    scribe.given.extend(values.iter().map(|&value| (value, format!("item.v{value}"))));
    let guards = Vec::from_iter(spots.iter().map(|spot| guard(&mut scribe, kernel, spot)));
    let (lined_up, bytes) = declare_lining_up(kernel, &scribe, &stores);
    scribe.store_or_line_up(kernel, &stores, &guards, &lined_up);
    scribe.function(kernel, &format!("store({axes}, item: Item)"));
    bytes
}

fn in_tiles(
    mut kernel: Kernel<'_>,
    [outer, height, width]: [usize; 3],
    points: usize,
    count: usize,
) -> Result<Step> {
    let target = kernel.target;
    let (threads, across) = (
        target.threads.min(target.knob(Knob::TransposeThreads, count)),
        target.knob(Knob::TransposeSide, count) / 4,
    );
    kernel.constant("WORKGROUP", threads);
    kernel.constant("ACROSS", across);
    let spans = Box::new(move |[x, y, z]: &Tiles| {
        let seats =
            flat(&flat(z, &cover(y, threads / across, height), height), &cover(x, across, width), width);
        [seats.start * points..seats.end * points, 0..0, 0..0]
    });
    let grid = [width.div_ceil(across), height.div_ceil(threads / across), outer];
    let name = kernel.stage.titled("tiles");
    kernel.finish(
        name,
        &[kernels::TILES],
        &[Pass { parameters: vec![("height", height), ("width", width)], grid, spans }],
        count,
    )
}

pub(super) fn lower(mut kernel: Kernel<'_>) -> Result<Step> {
    let (stage, target, count) = (kernel.stage, kernel.target, kernel.stage.kind.count(kernel.graph));
    let sketch = choose(&kernel, count);
    let (extents, points, light) = (
        sketch.frame.extents.clone(),
        sketch.points.len(),
        sketch.frame.program.work() <= 4 * target.light(),
    );
    log::debug!("{} takes {points} points at each of {extents:?} seats", stage.titled("map"));
    let bytes = declare_work(&mut kernel, sketch);
    if let [outer, height, width] = extents[..] {
        return in_tiles(kernel, [outer, height, width], points, count);
    }
    let unroll = match stage.live_count {
        _ if !light || bytes > 0 => 1,
        // Workgroups past the real length start only to stop, so fewer are better.
        Some(_) => 4,
        None => floor_power(16 * target.knob(Knob::MapQuads, count) / (points * kernel.widest_load())).min(8),
    };
    let room = floor_power(TILE_BYTES.min(target.workgroup_bytes) / bytes.max(1)).max(MIN_THREADS);
    let threads = target.widest(1).min(room).min(target.knob(Knob::MapThreads, count));
    kernel.constant("WORKGROUP", threads);
    kernel.constant("UNROLL", unroll);
    kernel.flag("LIMITED", stage.live_count.is_some());
    let mut pass = linear_pass(extents[0] * points, threads * unroll * points);
    pass.parameters = vec![("seats", extents[0])];
    kernel.finish(stage.titled("map"), &[kernels::MAP], &[pass], count)
}
