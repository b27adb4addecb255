//! The work that is fused before and after a primitive, whose kernel goes over flat indices a quad at a time.

use std::ops::Range;

use wavefold_ir::{Builder, DType, Id, Index, Value};

use super::frame::Frame;
use super::grid::Domain;
use super::kernel::Kernel;
use super::scribe::Scribe;
use super::snippet::{listed, padded_quad, register, to_words};

/// What a kernel takes at the index `at`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Run {
    One,
    /// Four elements, from a multiple of four if `aligned`.
    Quad {
        aligned: bool,
    },
}

impl Run {
    pub(super) const ALIGNED: Self = Self::Quad { aligned: true };

    /// Builds `work` at each of the indices that it takes among `count`. Returns a scribe for a function of `at`.
    pub(super) fn build<T>(
        self,
        kernel: &Kernel<'_>,
        (domain, count): (Domain, usize),
        work: impl Fn(&mut Builder<'_>, Index) -> T,
    ) -> (Scribe, Vec<T>) {
        let (lanes, unit) =
            (if self == Self::One { 1 } else { 4 }, if self == Self::ALIGNED { 4 } else { 1 });
        let mut builder = kernel.stage.builder(kernel.graph);
        let first = builder.indices().axis(count.div_ceil(unit));
        let lane = |lane: usize| {
            let at = builder.indices().sum(&[(first, unit as i64)], lane as i64);
            let at = builder.indices().inside(at, count);
            work(&mut builder, at)
        };
        let points = (0..lanes).map(lane).collect();
        let frame = Frame {
            overlap: lanes - unit,
            ..Frame::new(builder.finish(), domain, &[count.div_ceil(unit)], unit)
        };
        let mut scribe = Scribe::new(frame);
        scribe.line(format!("let a0 = at / {unit}u;"));
        (scribe, points)
    }
}

/// Declares `Item`, with a quad `m0`, `m1`... for each of `fields`, and returns the code for one.
pub(super) fn declare_item(kernel: &mut Kernel<'_>, scribe: &Scribe, fields: &[Vec<Value>]) -> String {
    let dtype = |field: &[Value]| scribe.frame.program.dtypes[field[0]];
    let members = fields
        .iter()
        .enumerate()
        .map(|(number, field)| format!("m{number}: Quad_{}", register(dtype(field))));
    kernel.add(format!("struct Item {{ {} }}", listed(members)));
    format!("Item({})", listed(fields.iter().map(|field| padded_quad(dtype(field), &scribe.names(field)))))
}

/// Computes some of the primitive's inputs, and with the first makes the stage's checks. Returns each one's lanes.
fn compute_streams(kernel: &mut Kernel<'_>, run: Run, streams: Range<usize>) -> (Scribe, Vec<Vec<Value>>) {
    let (stage, count) = (kernel.stage, kernel.stage.kind.count(kernel.graph));
    let (mut scribe, points) =
        run.build(kernel, (Domain::Body, count), |builder, at| stage.point(builder, at));
    let found = Vec::from_iter(points.iter().map(|point| &point.checks[..]));
    let fields = Vec::from_iter(
        streams.clone().map(|stream| Vec::from_iter(points.iter().map(|point| point.streams[stream]))),
    );
    if streams.start == 0 {
        scribe.compute(kernel, &[fields.concat(), found.concat()].concat());
        scribe.check(kernel, &found, |_, kernel, lane| kernel.is_real(&format!("at + {lane}u")));
    } else {
        scribe.compute(kernel, &fields.concat());
    }
    (scribe, fields)
}

/// Declares `load`, which gives an `Item` of the primitive's first `streams` inputs.
pub(super) fn declare_load(kernel: &mut Kernel<'_>, run: Run, streams: usize) {
    let (mut scribe, fields) = compute_streams(kernel, run, 0..streams);
    let item = declare_item(kernel, &scribe, &fields);
    scribe.line(format!("return {item};"));
    scribe.function(kernel, "load(at: u32) -> Item");
}

/// Declares `name`, which gives the bits of one element of one input, as two words.
pub(super) fn declare_load_words(kernel: &mut Kernel<'_>, name: &str, stream: usize, dtype: DType) {
    let (mut scribe, fields) = compute_streams(kernel, Run::One, stream..stream + 1);
    scribe.line(format!("return {};", to_words(dtype, &scribe.name(fields[0][0]))));
    scribe.function(kernel, &format!("{name}(at: u32) -> u32x2"));
}

/// Declares a function of `at` and `room` that runs the epilogue of primitive `id`. `result` gives the code for
/// each lane of the primitive's own, and `room` says how many of them exist.
pub(super) fn declare_epilogue(
    kernel: &mut Kernel<'_>,
    signature: &str,
    (id, domain): (Id, Domain),
    run: Run,
    result: impl Fn(usize) -> String,
) {
    let stage = kernel.stage;
    let (mut scribe, points) = run.build(kernel, (domain, kernel.graph[id].count), |builder, at| {
        builder.pin(id, &[at]);
        (builder.value(id, at), stage.conclusion(builder, at))
    });
    scribe.given.extend(points.iter().enumerate().map(|(lane, point)| (point.0, result(lane))));
    let stores = Vec::from_iter(points.iter().map(|point| &point.1[..]));
    scribe.compute(kernel, &Vec::from_iter(stores.concat().iter().map(|store| store.value)));
    scribe.store(
        kernel,
        &stores,
        &Vec::from_iter((0..stores.len()).map(|lane| (lane > 0).then(|| format!("room > {lane}u")))),
    );
    scribe.function(kernel, signature);
}
