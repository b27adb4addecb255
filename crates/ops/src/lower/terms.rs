//! What one thread of a reduction takes at a time: a few consecutive terms of each of a few results.

use wavefold_ir::{Dim, Index, Layout, Point, SHORT, Survey, Value};

use super::cost::{Gauge, cheapest};
use super::frame::Frame;
use super::grid::Domain;
use super::kernel::Kernel;
use super::map::guard;
use super::patch::{Patch, Spot};
use super::quads::declare_item;
use super::scribe::Scribe;
use super::state;

/// The bytes of the states that a thread has registers for.
const MOST_STATE_BYTES: usize = 192;
/// Threads side by side along fewer seats than this mostly idle, or read the same lines again.
const FEW_SEATS: usize = 8;
const FEW_SEATS_PENALTY: f64 = 4.0;

/// The program's axes are the outer seats, the turns along the length, and the inner seats. Neighbouring threads
/// take neighbouring inner seats if there are any, and otherwise neighbouring turns.
pub(super) struct Terms {
    pub(super) frame: Frame,
    /// The terms of each result in one turn.
    pub(super) depth: usize,
    /// From the number of a result, counted seat by seat, to its index.
    pub(super) places: Layout,
    /// Whether it passes once over some array, rather than over what a broadcast repeats.
    pub(super) streams: bool,
    spots: Vec<Spot>,
    /// For each spot, each term.
    points: Vec<Vec<Point>>,
}

impl Terms {
    /// `patch` has the kept axes of `survey`, and nothing along the turns.
    fn new(kernel: &Kernel<'_>, survey: &Survey, patch: &Patch, depth: usize) -> (f64, Self) {
        let (stage, summed) = (kernel.stage, survey.summed(kernel.stage));
        let (mut builder, length) = (stage.builder(kernel.graph), survey.count(&summed));
        // The summed axes are one for the patch, with no stride of its own.
        let mut seats = survey.clone();
        summed.iter().for_each(|&axis| (seats.axes[axis].extent, seats.axes[axis].stride) = (1, 0));
        seats.axes[summed[0]].extent = length.div_ceil(depth);
        let (axes, spots) = patch.enter(&seats, &mut builder);
        let along = |term: usize| {
            let indices = builder.indices();
            let place = indices.sum(&[(axes[1], depth as i64)], term as i64);
            let place = indices.inside(place, length);
            indices.through(&survey.layout(&summed), place)
        };
        let terms: Vec<Index> = (0..depth).map(along).collect();
        let mut point = |spot: &Spot, term: Index| {
            let at = builder.indices().sum(&[(spot.at, 1), (term, 1)], 0);
            stage.point(&mut builder, at)
        };
        let points = Vec::from_iter(
            spots.iter().map(|spot| Vec::from_iter(terms.iter().map(|&term| point(spot, term)))),
        );
        let frame = Frame::new(builder.finish(), Domain::Body, &patch.extents(&seats), spots.len() * depth);

        let inner = !patch.groups[2].is_empty();
        let gauge = Gauge {
            graph: kernel.graph,
            program: &frame.program,
            threads: &[(if inner { 2 } else { 1 }, 32)],
            moving: !0b101,
        };
        // Each further result takes registers for its state.
        let crowding = ((spots.len() - 1) * stage.state_bytes / 4) as f64;
        let cost = crowding
            + gauge.cost(&Vec::from_iter(points.iter().flatten().flat_map(Point::roots)), &[])
                / frame.unit as f64
                * if inner && frame.extents[2] < FEW_SEATS { FEW_SEATS_PENALTY } else { 1.0 };
        let order = [&patch.groups[0][..], &patch.groups[2], &patch.unrolled()].concat();
        let dim = |&axis: &usize| Dim {
            size: survey.axes[axis].extent as i64,
            stride: survey.result_stride(axis) as i64,
        };
        let (places, streams) = (Layout::new(order.iter().map(dim), 0), !survey.streams.is_empty());
        (cost, Self { frame, depth, places, streams, spots, points })
    }

    /// The cheapest. A dispatch binds `window` elements of a large array, if there is one.
    pub(super) fn choose(kernel: &Kernel<'_>, window: Option<usize>) -> Self {
        let (stage, survey) = (kernel.stage, Survey::new(kernel.graph, kernel.stage));
        let (summed, mut sketches) = (survey.summed(stage), Vec::new());
        for unrolled in survey.unrollings() {
            let mut kept = Vec::from_iter(survey.kept().into_iter().filter(|axis| !unrolled.contains(axis)));
            // Threads follow the memory, if there is any to follow.
            let firsts = match survey.streams.first() {
                Some(stream) => {
                    kept.sort_by_key(|&axis| std::cmp::Reverse(stream[axis]));
                    let nearest = summed.iter().map(|&axis| stream[axis]).filter(|&step| step > 0).min();
                    vec![kept.partition_point(|&axis| nearest.is_some_and(|nearest| stream[axis] > nearest))]
                }
                None if window.is_some() || kept.is_empty() => vec![kept.len()],
                None => vec![kept.len(), 0],
            };
            for (outer, inner) in firsts.into_iter().map(|first| kept.split_at(first)) {
                let patch = Patch::new(&survey, vec![outer.to_vec(), summed.clone(), inner.to_vec()]);
                let apart = survey.count(inner) * survey.count(&unrolled);
                let depth =
                    if inner.is_empty() || window.is_none_or(|window| 4 * apart <= window) { 4 } else { 1 };
                let shares = |last: usize| {
                    survey.streams.is_empty() && kept.len() == 1 && survey.axes[last].extent > SHORT
                };
                let wide = kept.last().filter(|&&last| {
                    shares(last) || (!inner.is_empty() && survey.axes[last].extent.is_multiple_of(4))
                });
                sketches.extend(
                    [Some(patch.clone()), wide.map(|&last| patch.with(last, 4))]
                        .into_iter()
                        .flatten()
                        .map(|patch| (patch, depth)),
                );
            }
        }
        let fits = |(patch, _): &&(Patch, usize)| patch.points() * stage.state_bytes <= MOST_STATE_BYTES;
        let sketch = |(patch, depth): &(Patch, usize)| Self::new(kernel, &survey, patch, *depth);
        let others = sketches[1..].iter().filter(fits).map(sketch);
        cheapest(
            sketch(&sketches[0]),
            others.filter(|(_, terms)| kernel.target.suits_a_thread(&terms.frame.program)),
        )
    }

    /// The results that a thread has.
    pub(super) fn width(&self) -> usize {
        self.spots.len()
    }

    /// Declares `enter`, for what is the same in every turn, and `Item`, `load` and `absorb`.
    pub(super) fn declare(self, kernel: &mut Kernel<'_>) {
        let (Self { frame, depth, spots, points, .. }, stage) = (self, kernel.stage);
        let (mut scribe, mut fields, mut absorbs) =
            (Scribe::new(frame), Vec::<Vec<Value>>::new(), Vec::new());
        for (result, terms) in points.iter().enumerate() {
            for number in 0..stage.reductions.len() {
                let mut field = |values: Vec<Value>| {
                    let at = fields.iter().position(|field| *field == values).unwrap_or(fields.len());
                    fields.extend((at == fields.len()).then_some(values));
                    format!("item.m{at}")
                };
                let values = field(terms.iter().map(|point| point.terms[number].0).collect());
                let mask = terms.iter().map(|point| point.terms[number].1).collect::<Option<_>>().map(field);
                absorbs.push(state::absorb(
                    stage,
                    &format!("next[{result}]"),
                    number,
                    &values,
                    mask.as_deref(),
                ));
            }
        }
        let lines =
            ["var next = states;".to_owned()].into_iter().chain(absorbs).chain(["return next;".to_owned()]);
        kernel.function(
            "absorb(states: States, item: Item, valid: vec4<bool>, index: vec4<u32>) -> States",
            lines,
        );

        let found = Vec::from_iter(points.iter().flatten().map(|point| &point.checks[..]));
        let roots = [fields.concat(), found.concat()].concat();
        scribe.hold(kernel, &scribe.invariants(&roots, 0b101));
        scribe.function(kernel, "enter(a0: u32, a2: u32)");
        scribe.compute(kernel, &roots);
        scribe.check(kernel, &found, |scribe, kernel, point| {
            let term = format!("a1 * TERMS + {}u < extent(params.length)", point % depth);
            guard(scribe, kernel, &spots[point / depth])
                .map_or(term.clone(), |guard| format!("{term} && {guard}"))
        });
        let item = declare_item(kernel, &scribe, &fields);
        scribe.line(format!("return {item};"));
        scribe.function(kernel, "load(a0: u32, a1: u32, a2: u32) -> Item");
        kernel.constant("TERMS", depth);
        kernel.constant("WIDTH", spots.len());
    }
}
