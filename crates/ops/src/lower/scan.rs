//! Running totals, and totals by an operator that need not commute.

use std::sync::Arc;

use wavefold_core::Result;
use wavefold_shaders::{kernels, workgroup};

use super::Step;
use super::emit::{Emitter, Lanes, Variable, quad, register};
use super::grid::Domain;
use super::kernel::Kernel;
use super::look_back::Board;
use super::map::linear_pass;
use super::operand::{Access, Reach};
use super::operator::Operator;
use super::store::{self, Given};
use crate::DType;
use crate::graph::{Code, Function, Id, Layout, Op};
use crate::schedule::Stage;

/// Declares `load`, the operator, and `state_of`, which takes one lane of what was loaded.
fn declare_input(kernel: &mut Kernel<'_>, stage: &Stage, operator: &Operator<'_>) -> bool {
    Emitter::new(&stage.body, Domain::Body, Lanes::Run { aligned: true }).declare_load(
        kernel,
        "at: u32",
        &stage.streams,
    );
    let streams = if let Operator::Foreign(_, words) = operator { *words } else { 1 };
    let segmented = stage.streams.len() > streams;
    let head = if segmented { format!("item.m{streams}[lane]") } else { "false".to_owned() };
    let lines = match operator {
        Operator::Builtin(..) => vec![format!("return State(item.m0[lane], {head});")],
        Operator::Scaled(dtype) => vec![format!("return State(scaled_{dtype}(item.m0[lane]), {head});")],
        // The caller's code never sees what lies past the end.
        Operator::Foreign(..) => {
            let words: Vec<String> = (0..streams).map(|word| format!("item.m{word}[lane]")).collect();
            vec![
                "if at + lane >= extent(params.count) { return identity(); }".to_owned(),
                format!("return State(Words({}), {head});", words.join(", ")),
            ]
        }
    };
    kernel.function("state_of(item: Item, at: u32, lane: u32) -> State", lines);
    operator.declare(kernel, segmented);
    segmented
}

/// Declares `store_value`, which writes the words of one total together.
fn declare_words(kernel: &mut Kernel<'_>, id: Id, words: usize, reach: Reach) {
    store::declare_one(kernel, "store_word", Some(id), Given::Value(DType::U32), reach);
    let lines = (0..words).map(|word| format!("store_word(at * WORDS + {word}u, value[{word}]);"));
    kernel.function("store_value(at: u32, value: Value)", lines);
}

pub(super) fn lower(
    mut kernel: Kernel<'_>,
    stage: &Stage,
    id: Id,
    operator: &Operator<'_>,
    exclusive: bool,
) -> Result<Step> {
    let count = kernel.graph[kernel.graph[id].inputs[0]].count;
    let segmented = declare_input(&mut kernel, stage, operator);
    let store = |kernel: &mut Kernel<'_>, totals: String| {
        let at = Variable { name: "at".to_owned(), lanes: Lanes::Run { aligned: true } };
        let (totals, reach) =
            (Variable { name: totals, lanes: Lanes::Free }, Reach::From(Domain::Body, Vec::new()));
        stage.product(0).map_or(Vec::new(), |id| store::statements(kernel, id, &at, &totals, reach))
    };
    let (title, lines) = match *operator {
        Operator::Builtin(function, _) => (function.name(), store(&mut kernel, "totals".to_owned())),
        Operator::Scaled(dtype) => {
            let plain = format!(
                "let plain = {};",
                quad(dtype, |lane| format!("product_finish_{dtype}(totals[{lane}])"))
            );
            (Function::Mul.name(), [vec![plain], store(&mut kernel, "plain".to_owned())].concat())
        }
        Operator::Foreign(code, words) => {
            let reach = |word| {
                Reach::From(
                    Domain::Body,
                    vec![Layout { offset: word as i64, ..Layout::of([(count, words)]) }],
                )
            };
            declare_words(&mut kernel, id, words, reach(0));
            kernel.bind_vertex(id, Access::Write, false, reach(words - 1));
            let lane = |lane| format!("if room > {lane}u {{ store_value(at + {lane}u, totals[{lane}]); }}");
            (&code.title[..], (0..4).map(lane).collect())
        }
    };
    kernel.function("store(at: u32, room: u32, totals: array<Value, 4>)", lines);
    let (outgrows, report) = match (operator, stage.product(1)) {
        (&Operator::Builtin(function, dtype), Some(mark)) => (
            format!("{}_outgrows_{}(a, b)", function.name(), register(dtype)),
            format!("{}(1u);", kernel.bind_mark(mark)),
        ),
        _ => ("false".to_owned(), String::new()),
    };
    kernel.line("outgrows(a: Value, b: Value) -> bool", format!("return {outgrows};"));
    kernel.line("report_wrap()", report);
    kernel.flag("EXCLUSIVE", exclusive);
    let board = Board::declare(&mut kernel, &stage.body, count, operator, 0, 1)?;
    let name = stage.body.titled(&format!("{}scan({title})", if segmented { "segmented " } else { "" }));
    let files = [
        kernels::SCAN,
        kernel.target.entry(),
        workgroup::LOOK_BACK,
        workgroup::QUAD,
        workgroup::TILE,
        workgroup::SCAN,
    ];
    kernel.finish(name, &files, &[board.pass(0)], count)
}

pub(super) fn lower_fold(mut kernel: Kernel<'_>, stage: &Stage, id: Id, code: &Arc<Code>) -> Result<Step> {
    let (count, words) = (kernel.graph[kernel.graph[id].inputs[0]].count, stage.streams.len());
    let operator = Operator::Foreign(code, words);
    declare_input(&mut kernel, stage, &operator);
    declare_words(&mut kernel, id, words, Reach::Anywhere);
    let threads = operator.threads(kernel.target);
    kernel.constant("WORKGROUP", threads);
    kernel.turns("QUADS", 1);
    let mut pass = linear_pass(count, Op::FOLD_TILE);
    pass.parameters.push(("parts", Op::FOLD_TILE / (4 * threads)));
    let files = [kernels::FOLD, kernel.target.entry(), workgroup::QUAD, workgroup::TILE, workgroup::SCAN];
    kernel.finish(stage.body.titled(&format!("reduce({})", code.title)), &files, &[pass], count)
}
