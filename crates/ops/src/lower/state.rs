//! Joins a stage's reductions into one, whose state has a member for each.

use wavefold_shaders::workgroup;

use super::emit::{Emitter, Lanes, each_lane, register};
use super::grid::Domain;
use super::kernel::Kernel;
use crate::schedule::Stage;

/// The name of one of the functions, or the `State`, of the stage's reduction `number`.
fn member(stage: &Stage, number: usize, what: &str) -> String {
    let reduction = &stage.reductions[number];
    let stem = if what == "finish" { reduction.reducer.name() } else { reduction.reducer.stem() };
    format!("{stem}_{what}_{}", register(reduction.dtype))
}

fn members(stage: &Stage, each: impl Fn(usize) -> String) -> String {
    (0..stage.reductions.len()).map(each).collect::<Vec<_>>().join(", ")
}

/// Declares `State` with its functions, and a variable for each result. Returns the workgroup's files.
pub(super) fn declare(kernel: &mut Kernel<'_>, stage: &Stage) -> [&'static str; 3] {
    kernel.add(format!(
        "struct State {{ {} }}",
        members(stage, |n| format!("s{n}: {}", member(stage, n, "State")))
    ));
    let subgroups = kernel.target.subgroups;
    let mut lift = |what: &str, parameters: &str, arguments: &dyn Fn(usize) -> String| {
        let calls = members(stage, |n| format!("{}({})", member(stage, n, what), arguments(n)));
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

/// The statement by which the variable `next` takes in a quad for reduction `number`.
pub(super) fn absorb(stage: &Stage, number: usize, values: &str, mask: Option<&str>) -> String {
    let mask = mask
        .map_or(String::new(), |mask| format!(" & vec4({})", each_lane(|lane| format!("{mask}[{lane}]"))));
    format!(
        "next.s{number} = {}(next.s{number}, {values}, valid{mask}, index);",
        member(stage, number, "absorb")
    )
}

/// The statement that takes reduction `number`'s result from the variable `state`.
pub(super) fn settle(stage: &Stage, number: usize) -> String {
    format!("reduced{number} = {}(state.s{number});", member(stage, number, "finish"))
}

/// The statements that compute and store the stage's results at `at`, once every reduction is settled.
pub(super) fn epilogue(kernel: &mut Kernel<'_>, stage: &Stage) -> Vec<String> {
    let mut emitter = Emitter::new(&stage.epilogue, Domain::Results, Lanes::Same);
    for &(id, value) in &stage.results {
        let result = emitter.value(kernel, value);
        emitter.store(kernel, id, &result);
    }
    emitter.lines
}

pub(super) fn name(kind: &str, stage: &Stage) -> String {
    stage.body.titled(&format!("{kind}({})", stage.reducers()))
}
