//! Row reductions whose results flow back into their rows.

use wavefold_core::Result;
use wavefold_ir::{Layout, Point, Split, Value};
use wavefold_shaders::kernels;

use super::blocks::needed;
use super::frame::Frame;
use super::grid::{Domain, Pass, Tiles, flat, fold, unfold};
use super::kernel::Kernel;
use super::link::instantiate;
use super::scribe::Scribe;
use super::snippet::{padded_quad, register};
use super::state;
use super::step::Step;
use crate::tuning::Knob;

/// How many quads of its row a thread may keep. Each is a kernel of its own.
pub(super) const HOLDS: [usize; 8] = [1, 2, 3, 4, 6, 8, 12, 16];
/// The program's first axis is the rows. The next is the quads along them; or, if those would not be aligned, the
/// next four are the column of each lane.
const ROW: u128 = 1;

/// The stage's work on each of four lanes.
fn build(kernel: &Kernel<'_>, Split { outer, length, .. }: Split) -> (Scribe, Vec<Point>) {
    let (stage, mut builder) = (kernel.stage, kernel.stage.builder(kernel.graph));
    let indices = builder.indices();
    let (row, quad) = (indices.axis(outer), length.is_multiple_of(4).then(|| indices.axis(length / 4)));
    let columns = [0, 1, 2, 3].map(|lane| match quad {
        Some(quad) => indices.sum(&[(quad, 4)], lane),
        None => indices.axis(length),
    });
    let places = columns.map(|column| indices.sum(&[(row, length as i64), (column, 1)], 0));
    stage.reductions.iter().for_each(|reduction| builder.pin(reduction.id, &[row]));
    let points = places.map(|at| stage.point(&mut builder, at)).into();
    let mut scribe = Scribe::new(Frame::new(builder.finish(), Domain::Body, &[outer], length));
    state::give_results(&mut scribe, stage);
    (scribe, points)
}

/// For each phase, the values along the row that it computes and a later one needs. `wanted` has each one's roots.
fn kept_by(scribe: &Scribe, wanted: &[Vec<Value>], columns: u128) -> Vec<Vec<Value>> {
    let (program, mut kept) = (&scribe.frame.program, vec![Vec::new(); wanted.len()]);
    let mut first: Vec<Option<usize>> = vec![None; program.instrs.len()];
    let along =
        |value: Value| program.axes[value] & columns != 0 && program.axes[value] & !(ROW | columns) == 0;
    for (phase, roots) in wanted.iter().enumerate() {
        let needed = needed(program, roots, |value| first[value].is_some());
        for value in (0..needed.len()).filter(|&value| needed[value] && along(value)) {
            match first[value] {
                Some(earlier) if !kept[earlier].contains(&value) => kept[earlier].push(value),
                Some(_) => {}
                None => first[value] = Some(phase),
            }
        }
    }
    kept
}

/// Declares what each phase needs, and `store` for what follows them.
fn declare_phases(kernel: &mut Kernel<'_>, split: Split) {
    let (stage, (mut scribe, points)) = (kernel.stage, build(kernel, split));
    let in_phase =
        |phase| (0..stage.reductions.len()).filter(move |&number| stage.reductions[number].phase == phase);
    let terms = |number: usize| points.iter().map(move |point| point.terms[number]);
    let inputs = |phase| {
        in_phase(phase).flat_map(terms).flat_map(|(value, mask)| [value].into_iter().chain(mask)).collect()
    };
    let stores = Vec::from_iter(points.iter().map(|point| &point.stores[..]));
    let wanted = Vec::from_iter(
        (0..stage.phases()).map(inputs).chain([stores
            .concat()
            .iter()
            .map(|store| store.value)
            .collect::<Vec<_>>()]),
    );
    let (columns, axes) = match split.length % 4 {
        0 => (0b10, "let a1 = at.x / 4u;"),
        _ => (0b1_1110, "let a1 = at.x; let a2 = at.y; let a3 = at.z; let a4 = at.w;"),
    };
    let kept = kept_by(&scribe, &wanted, columns);

    for (phase, roots) in wanted.iter().enumerate() {
        scribe.hold(kernel, &scribe.invariants(roots, ROW));
        let name = if phase < stage.phases() { phase.to_string() } else { "stores".to_owned() };
        scribe.function(kernel, &format!("prepare_{name}(a0: u32)"));
    }

    for phase in 0..stage.phases() {
        scribe.line(axes);
        scribe.line("var next = state;");
        scribe.compute(kernel, &[&wanted[phase][..], &kept[phase]].concat());
        for number in in_phase(phase) {
            let values = padded_quad(
                stage.reductions[number].dtype,
                &scribe.names(&Vec::from_iter(terms(number).map(|term| term.0))),
            );
            let masks = terms(number).map(|term| term.1).collect::<Option<Vec<_>>>();
            let mask =
                masks.map(|masks| scribe.shared(padded_quad(crate::DType::Bool, &scribe.names(&masks))));
            scribe.line(state::absorb(stage, "next", number, &values, mask.as_deref()));
        }
        for &value in &kept[phase] {
            kernel.add(format!(
                "var<private> kept{value}: array<{}, HOLD>;",
                register(scribe.frame.program.dtypes[value])
            ));
            scribe.line(format!("kept{value}[k] = v{value};"));
            scribe.given.insert(value, format!("kept{value}[k]"));
        }
        scribe.line("return next;");
        let arguments = "state: State, k: u32, a0: u32, at: vec4<u32>, valid: vec4<bool>, index: vec4<u32>";
        scribe.function(kernel, &format!("advance_{phase}({arguments}) -> State"));
        let settled = in_phase(phase).map(|number| state::settle(stage, number));
        kernel.function(&format!("settle_{phase}(state: State)"), settled);
    }
    let calls = (0..stage.phases()).map(|phase| format!("run_phase_{phase}(seat, thread, lanes);"));
    kernel.function("run_phases(seat: Seat, thread: u32, lanes: u32)", calls);

    scribe.line(axes);
    scribe.compute(kernel, &wanted[stage.phases()]);
    scribe.store(
        kernel,
        &stores,
        &[0, 1, 2, 3].map(|lane| (lane > 0).then(|| format!("at[{lane}] < params.length"))),
    );
    scribe.function(kernel, "store(k: u32, a0: u32, at: vec4<u32>)");
}

pub(super) fn lower(mut kernel: Kernel<'_>, split: Split) -> Result<Step> {
    let (Split { outer, length, .. }, stage, threads) = (split, kernel.stage, kernel.target.threads);
    let [entry, block, tree] = state::declare(&mut kernel);
    declare_phases(&mut kernel, split);
    state::declare_epilogue(&mut kernel, &Layout::of([(outer, 1)]));

    // A team of eight is wide enough for its loads to coalesce.
    let [each, wanted] =
        [Knob::RowQuads, Knob::RowThreads].map(|knob| kernel.target.knob(knob, split.count()));
    let quads = length.div_ceil(4);
    let team_span = quads.div_ceil(each).max(quads.min(8)).next_power_of_two().min(threads);
    let hold = HOLDS.into_iter().find(|hold| hold * team_span >= quads).unwrap_or(quads.div_ceil(team_span));
    let threads = threads.min(wanted).max(team_span);
    kernel.constant("WORKGROUP", threads);
    kernel.flag("ALIGNED", length.is_multiple_of(4));
    kernel.turns("HOLD", hold);
    kernel.constant("FULL", HOLDS.into_iter().rfind(|&fewer| fewer < hold).unwrap_or(0));

    let teams = threads / team_span;
    let [y, z] = fold(outer.div_ceil(teams));
    let spans = Box::new(move |[_, y, z]: &Tiles| {
        let rows = unfold(y, z, teams, outer);
        [flat(&rows, &(0..length), length), rows, 0..0]
    });
    let pass = Pass {
        parameters: vec![("team_span", team_span), ("length", length), ("results", outer)],
        grid: [1, y, z],
        spans,
    };
    let phases = String::from_iter(
        (0..stage.phases()).map(|phase| instantiate(kernels::ROWS_PHASE, &phase.to_string())),
    );
    kernel.finish(
        state::name("rows", stage),
        &[kernels::ROWS, &phases, entry, block, tree],
        &[pass],
        split.count(),
    )
}
