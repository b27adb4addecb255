//! Running totals, and totals by an operator that need not commute.

use std::sync::Arc;

use wavefold_core::Result;
use wavefold_shaders::{kernels, workgroup};

use super::grid::Domain;
use super::grid::linear_pass;
use super::kernel::Kernel;
use super::look_back::Board;
use super::operand::Reach;
use super::operator::Operator;
use super::quads::{Run, declare_epilogue, declare_load};
use super::scan_axis::{columns_pass, rows_pass};
use super::snippet::register;
use super::step::Step;
use super::store::{self, Given};
use crate::DType;
use wavefold_ir::{Code, Function, Id, Kind, Primitive, Split};

/// Declares `load`, the operator, and `state_of`, which takes one lane of what was loaded.
fn declare_input(kernel: &mut Kernel<'_>, operator: &Operator<'_>, run: Run) -> bool {
    let (graph, stage) = (kernel.graph, kernel.stage);
    let inputs = if let Kind::Primitive(id) = stage.kind { graph[id].inputs.len() } else { 0 };
    declare_load(kernel, run, inputs);
    let streams = if let Operator::Foreign(_, words) = operator { *words } else { 1 };
    let segmented = inputs > streams;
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
    id: Id,
    operator: &Operator<'_>,
    exclusive: bool,
    along: Option<Split>,
) -> Result<Step> {
    let (stage, columns) = (kernel.stage, along.filter(|split| split.inner > 1));
    let run = Run::Quad { aligned: columns.is_none_or(|split| split.inner.is_multiple_of(4)) };
    let count = kernel.graph[kernel.graph[id].inputs[0]].count;
    let segmented = declare_input(&mut kernel, operator, run);
    let signature = "store(at: u32, room: u32, totals: array<Value, 4>)";
    let title = match *operator {
        Operator::Builtin(function, _) => {
            declare_epilogue(&mut kernel, signature, (id, Domain::Body), run, |lane| {
                format!("totals[{lane}]")
            });
            function.name()
        }
        Operator::Scaled(dtype) => {
            declare_epilogue(&mut kernel, signature, (id, Domain::Body), run, |lane| {
                format!("product_finish_{dtype}(totals[{lane}])")
            });
            Function::Mul.name()
        }
        Operator::Foreign(code, words) => {
            declare_words(&mut kernel, id, words, Reach::Span(Domain::Body, words));
            kernel.function(
                signature,
                (0..4).map(|lane| {
                    format!("if room > {lane}u {{ store_value(at + {lane}u, totals[{lane}]); }}")
                }),
            );
            &code.title
        }
    };
    let (outgrows, report) = match (operator, stage.output(1)) {
        (&Operator::Builtin(function, dtype), Some(mark)) => (
            format!("{}_outgrows_{}(a, b)", function.name(), register(dtype)),
            format!("{}(1u);", kernel.bind_mark(mark)),
        ),
        _ => ("false".to_owned(), String::new()),
    };
    kernel.line("outgrows(a: Value, b: Value) -> bool", format!("return {outgrows};"));
    kernel.flag("CHECKED", !report.is_empty());
    kernel.line("report_wrap()", report);
    kernel.flag("EXCLUSIVE", exclusive);
    kernel.turns("QUAD", 4);
    let in_parts =
        [kernel.target.entry(), workgroup::TOTALS, workgroup::QUAD, workgroup::TILE, workgroup::SCAN];
    let (kind, files, pass) = if let Some(split) = columns {
        ("column ", vec![kernels::SCAN_COLUMNS, workgroup::SCAN], columns_pass(&mut kernel, split, operator)?)
    } else if let Some(pass) = along.and_then(|split| rows_pass(&mut kernel, split, operator)) {
        ("row ", [&[kernels::SCAN_ROWS], &in_parts[..]].concat(), pass)
    } else {
        let files = [&[kernels::SCAN, workgroup::LOOK_BACK, workgroup::TILE_TOTAL], &in_parts[..]].concat();
        (
            if segmented { "segmented " } else { "" },
            files,
            Board::declare(&mut kernel, count, (operator, segmented), 0, 1)?.pass(0),
        )
    };
    kernel.finish(stage.titled(&format!("{kind}scan({title})")), &files, &[pass], count)
}

pub(super) fn lower_fold(mut kernel: Kernel<'_>, id: Id, code: &Arc<Code>) -> Result<Step> {
    let stage = kernel.stage;
    let (count, words) = (kernel.graph[kernel.graph[id].inputs[0]].count, kernel.graph[id].inputs.len());
    let operator = Operator::Foreign(code, words);
    declare_input(&mut kernel, &operator, Run::ALIGNED);
    declare_words(&mut kernel, id, words, Reach::Anywhere);
    let threads = operator.threads(kernel.target);
    kernel.constant("WORKGROUP", threads);
    kernel.turns("QUADS", 1);
    let mut pass = linear_pass(count, Primitive::FOLD_TILE);
    pass.parameters.push(("parts", Primitive::FOLD_TILE / (4 * threads)));
    let files = [
        kernels::FOLD,
        kernel.target.entry(),
        workgroup::QUAD,
        workgroup::TILE,
        workgroup::TILE_TOTAL,
        workgroup::SCAN,
    ];
    kernel.finish(stage.titled(&format!("reduce({})", code.title)), &files, &[pass], count)
}
