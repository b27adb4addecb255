//! Joins a stage's reductions into one, whose state has a member for each.

use wavefold_ir::{Instr, Layout, Reducer, Stage, Value};
use wavefold_shaders::workgroup;

use super::grid::Domain;
use super::kernel::Kernel;
use super::quads::Run;
use super::scribe::Scribe;
use super::snippet::{each_lane, listed, reducer_item, register};
use crate::DType;

/// The size and the alignment of a reducer's WGSL state.
pub(super) fn layout(reducer: Reducer, input: DType) -> (usize, usize) {
    let value = input.bytes().max(4);
    match reducer {
        Reducer::Product if input.is_float() => (value + 8, value),
        Reducer::Sum | Reducer::Weighted | Reducer::Product | Reducer::Max => (value, value),
        Reducer::NarrowSum => (8, 8),
        Reducer::ExactSum | Reducer::ExactMean => (64, 8),
        Reducer::ArgMax | Reducer::ExpSum => (2 * value, value),
        Reducer::Deviation => ((value + 3 * input.real().bytes()).next_multiple_of(value), value),
    }
}

/// The name of one of the functions, or the `State`, of the stage's reduction `number`.
fn member(stage: &Stage, number: usize, what: &str) -> String {
    reducer_item(stage.reductions[number].reducer, what, stage.reductions[number].dtype)
}

/// Declares `State` with its functions, and a variable for each result. Returns the workgroup's files.
pub(super) fn declare(kernel: &mut Kernel<'_>) -> [&'static str; 3] {
    let (stage, subgroups) = (kernel.stage, kernel.target.subgroups);
    let members = |each: &dyn Fn(usize) -> String| listed((0..stage.reductions.len()).map(each));
    kernel
        .add(format!("struct State {{ {} }}", members(&|n| format!("s{n}: {}", member(stage, n, "State")))));
    let mut lift = |what: &str, parameters: &str, arguments: &dyn Fn(usize) -> String| {
        let calls = members(&|n| format!("{}({})", member(stage, n, what), arguments(n)));
        kernel.function(&format!("{what}({parameters}) -> State"), [format!("return State({calls});")]);
    };
    lift("identity", "", &|_| String::new());
    lift("combine", "a: State, b: State", &|n| format!("a.s{n}, b.s{n}"));
    if subgroups {
        lift("shuffle", "state: State, lane: u32", &|n| format!("state.s{n}, lane"));
    } else {
        kernel.line("shuffle(state: State, lane: u32) -> State", "return state;");
    }
    for (number, reduction) in stage.reductions.iter().enumerate() {
        kernel.add(format!(
            "var<private> reduced{number}: {};",
            register(reduction.reducer.result(reduction.dtype))
        ));
    }
    [kernel.target.entry(), workgroup::REDUCE, workgroup::TREE]
}

/// The statement by which the variable `state` takes in a quad for reduction `number`.
pub(super) fn absorb(stage: &Stage, state: &str, number: usize, values: &str, mask: Option<&str>) -> String {
    let mask = mask
        .map_or(String::new(), |mask| format!(" & vec4({})", each_lane(|lane| format!("{mask}[{lane}]"))));
    format!(
        "{state}.s{number} = {}({state}.s{number}, {values}, valid{mask}, index);",
        member(stage, number, "absorb")
    )
}

/// The statement that takes reduction `number`'s result from the variable `state`.
pub(super) fn settle(stage: &Stage, number: usize) -> String {
    format!("reduced{number} = {}(state.s{number});", member(stage, number, "finish"))
}

/// Has `scribe` take the stage's own results from their variables.
pub(super) fn give_results(scribe: &mut Scribe, stage: &Stage) {
    let own = |(value, instr): (Value, &Instr)| {
        let number = stage
            .reductions
            .iter()
            .position(|reduction| matches!(*instr, Instr::Load(id, _) if id == reduction.id))?;
        Some((value, format!("reduced{number}")))
    };
    scribe.given.extend(scribe.frame.program.instrs.iter().enumerate().filter_map(own));
}

/// Declares `conclude`, which stores what follows from the settled results. `places` takes its argument to their index.
pub(super) fn declare_epilogue(kernel: &mut Kernel<'_>, places: &Layout) {
    let stage = kernel.stage;
    let (mut scribe, stores) =
        Run::One.build(kernel, (Domain::Results, places.count() as usize), |builder, at| {
            let at = builder.indices().through(places, at);
            stage.conclusion(builder, at)
        });
    give_results(&mut scribe, stage);
    scribe.compute(kernel, &Vec::from_iter(stores[0].iter().map(|store| store.value)));
    scribe.store(kernel, &[&stores[0]], &[None]);
    scribe.function(kernel, "conclude(at: u32)");
}

pub(super) fn name(kind: &str, stage: &Stage) -> String {
    stage.titled(&format!("{kind}({})", stage.reducers()))
}
