//! Row reductions whose results flow back into their rows.

use wavefold_core::Result;
use wavefold_shaders::kernels;

use super::emit::{Emitter, Lanes, Variable, register};
use super::grid::{Domain, Pass, Tiles, flat, fold, unfold};
use super::kernel::Kernel;
use super::{Step, state};
use crate::graph::Split;
use crate::schedule::{Instr, MAX_HOLD, Program, Stage, Value};
use crate::tuning::Knob;

/// For each value, the first phase that needs it, if a later phase needs it too.
///
/// `wanted` lists what each phase computes; the last of them is the stores.
fn kept_from(body: &Program, wanted: &[Vec<Value>]) -> Vec<Option<usize>> {
    let mut first: Vec<Option<usize>> = vec![None; body.instrs.len()];
    let mut kept = first.clone();
    // Indices, and what depends only on parameters and results, are cheaper to compute again.
    let mut varies = vec![false; body.instrs.len()];
    for (value, (instr, _)) in body.instrs.iter().enumerate() {
        varies[value] =
            *instr == Instr::Position || instr.arguments().iter().any(|&argument| varies[argument]);
    }
    for (phase, values) in wanted.iter().enumerate() {
        let mut pending = values.clone();
        while let Some(value) = pending.pop() {
            let instr = &body.instrs[value].0;
            match first[value] {
                Some(earlier) if earlier == phase => {}
                Some(earlier)
                    if varies[value]
                        && matches!(
                            instr,
                            Instr::Load(..) | Instr::Call(..) | Instr::Foreign(..) | Instr::Search(..)
                        ) =>
                {
                    kept[value] = Some(earlier)
                }
                _ => {
                    first[value] = Some(phase);
                    pending.extend(instr.arguments());
                }
            }
        }
    }
    kept
}

fn block(phase: usize, lines: impl IntoIterator<Item = String>) -> impl Iterator<Item = String> {
    let indented = lines.into_iter().map(|line| format!("    {line}"));
    [format!("if phase == {phase}u {{")].into_iter().chain(indented).chain(["}".to_owned()])
}

/// Declares `advance` and `settle` for the phases, and `load` and `store` for what follows them.
fn declare_phases(kernel: &mut Kernel<'_>, stage: &Stage, aligned: bool) {
    let in_phase =
        |phase| stage.reductions.iter().enumerate().filter(move |(_, reduction)| reduction.phase == phase);
    let inputs = |phase| {
        in_phase(phase)
            .flat_map(|(_, reduction)| [reduction.value].into_iter().chain(reduction.mask))
            .collect()
    };
    let stored = stage.stores.iter().map(|&(_, value)| value).collect();
    let kept = kept_from(&stage.body, &(0..stage.phases()).map(inputs).chain([stored]).collect::<Vec<_>>());
    let kept: Vec<(Value, usize)> =
        kept.into_iter().enumerate().filter_map(|(value, phase)| Some((value, phase?))).collect();
    for &(value, _) in &kept {
        kernel.add(format!(
            "var<private> kept{value}: array<Quad_{}, HOLD>;",
            register(stage.body.instrs[value].1)
        ));
    }
    let start = |phase: usize| {
        let mut emitter = Emitter::new(&stage.body, Domain::Body, Lanes::Run { aligned });
        for &(value, _) in kept.iter().filter(|&&(_, from)| from < phase) {
            emitter.variables[value] = Some(Variable { name: format!("kept{value}[k]"), lanes: Lanes::Free });
        }
        emitter
    };

    let (mut advance, mut settle) = (vec!["var next = state;".to_owned()], Vec::new());
    for phase in 0..stage.phases() {
        let mut emitter = start(phase);
        for (number, reduction) in in_phase(phase) {
            let values = emitter.quad(kernel, reduction.value);
            let mask = reduction.mask.map(|mask| emitter.quad(kernel, mask));
            emitter.lines.push(state::absorb(stage, number, &values, mask.as_deref()));
        }
        for &(value, _) in kept.iter().filter(|&&(_, from)| from == phase) {
            let quad = emitter.quad(kernel, value);
            emitter.lines.push(format!("kept{value}[k] = {quad};"));
        }
        advance.extend(block(phase, emitter.lines));
        settle.extend(block(phase, in_phase(phase).map(|(number, _)| state::settle(stage, number))));
    }
    advance.push("return next;".to_owned());
    kernel.function(
        "advance(phase: u32, state: State, k: u32, at: u32, valid: vec4<bool>, index: vec4<u32>) -> State",
        advance,
    );
    kernel.function("settle(phase: u32, state: State)", settle);
    if stage.stores.is_empty() {
        kernel.add(
            "fn load(at: u32, k: u32) -> u32 { return 0u; }\nfn store(at: u32, room: u32, item: u32) {}",
        );
    } else {
        start(stage.phases()).declare_transform(kernel, "at: u32, k: u32", &stage.stores);
    }
}

pub(super) fn lower(mut kernel: Kernel<'_>, stage: &Stage, split: Split) -> Result<Step> {
    let (Split { outer, length, .. }, threads) = (split, kernel.target.threads);
    let [entry, block, tree] = state::declare(&mut kernel, stage);
    declare_phases(&mut kernel, stage, length % 4 == 0);
    let epilogue = state::epilogue(&mut kernel, stage);
    kernel.function("finish(at: u32)", epilogue);

    // A team of eight is wide enough for its loads to coalesce.
    let [each, wanted] =
        [Knob::RowQuads, Knob::RowThreads].map(|knob| kernel.target.knob(knob, split.count()));
    let quads = length.div_ceil(4);
    let far = quads.div_ceil(each).max(quads.min(8)).next_power_of_two().min(threads);
    let hold = quads.div_ceil(far).next_power_of_two().min(MAX_HOLD);
    let threads = threads.min(wanted).max(far);
    kernel.constant("WORKGROUP", threads);
    kernel.constant("PHASES", stage.phases());
    kernel.constant("HOLD", hold);

    let teams = threads / far;
    let [y, z] = fold(outer.div_ceil(teams));
    let spans = Box::new(move |[_, y, z]: &Tiles| {
        let rows = unfold(y, z, teams, outer);
        [flat(&rows, &(0..length), length), rows, 0..0]
    });
    let pass = Pass {
        parameters: vec![("far", far), ("length", length), ("results", outer)],
        grid: [1, y, z],
        spans,
    };
    kernel.finish(state::name("rows", stage), &[kernels::ROWS, entry, block, tree], &[pass], split.count())
}
