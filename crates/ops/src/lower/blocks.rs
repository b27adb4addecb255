//! Puts a program's values into nested blocks. Each is computed once, in the innermost branch that has all its
//! uses, and outside any loop that it does not depend on.

use foldhash::HashMap;
use wavefold_ir::{AxisSet, DType, Function, Graph, Id, Index, Instr, Op, Program, Reducer, Value};

use super::cells::{Cell, cell_of};

/// What values that are computed together have in common.
#[derive(PartialEq, Eq, Hash)]
enum Kinship<'a> {
    Alone(Value),
    Call(&'a str, &'a [Value]),
    /// With their depth in gathers: a join may be read at a place that is found by reading it.
    Branch(Id, Index, &'a [i64], AxisSet, usize),
    Loop(usize),
    /// One test of each weight serves them all.
    Weights((Id, Option<Value>), Vec<Option<Value>>, AxisSet),
}

/// For each value, the most indices from data on any way down from it.
fn depths(program: &Program) -> Vec<usize> {
    let mut depths = Vec::<usize>::with_capacity(program.instrs.len());
    for instr in &program.instrs {
        let data = instr.index().into_iter().flat_map(|index| program.data_in(index));
        let below = instr.operands().into_iter().map(|value| depths[value]);
        depths.push(below.chain(data.map(|value| depths[value] + 1)).max().unwrap_or(0));
    }
    depths
}

fn kinship<'a>(program: &'a Program, value: Value, depth: usize) -> Kinship<'a> {
    match &program.instrs[value] {
        Instr::Foreign(code, _, arguments) => Kinship::Call(&code.prefix, arguments),
        Instr::Choose { join, selector, seams, .. } => {
            Kinship::Branch(*join, *selector, seams, program.axes[value], depth)
        }
        Instr::Fold { reducer: Reducer::Weighted, terms, axis: None, slides: Some(kin), .. } => {
            Kinship::Weights(*kin, terms.iter().map(|term| term.1).collect(), program.axes[value])
        }
        Instr::Fold { axis, .. } => axis.map_or(Kinship::Alone(value), Kinship::Loop),
        Instr::Coordinate(_)
        | Instr::Load(..)
        | Instr::Parameter(_)
        | Instr::Call(..)
        | Instr::Search(..) => Kinship::Alone(value),
    }
}

/// The `wanted` values in sets that are computed together: by one call, one branch or one loop.
fn bundles(program: &Program, wanted: impl Iterator<Item = Value>) -> Vec<Vec<Value>> {
    let (mut numbers, mut bundles) = (HashMap::default(), Vec::<Vec<Value>>::new());
    let depths = depths(program);
    for value in wanted {
        let number = *numbers.entry(kinship(program, value, depths[value])).or_insert(bundles.len());
        bundles.resize(bundles.len().max(number + 1), Vec::new());
        bundles[number].push(value);
    }
    bundles
}

/// For each value, whether `roots` need it, short of those that are `given`.
pub(super) fn needed(program: &Program, roots: &[Value], given: impl Fn(Value) -> bool) -> Vec<bool> {
    let mut needed = vec![false; program.instrs.len()];
    roots.iter().for_each(|&root| needed[root] = true);
    for value in (0..needed.len()).rev() {
        if needed[value] && !given(value) {
            program.arguments(value).into_iter().for_each(|argument| needed[argument] = true);
        }
    }
    needed
}

pub(super) struct Bundle {
    pub(super) values: Vec<Value>,
    /// The number of the block that is its loop's body, or its first branch. Other branches follow.
    pub(super) inner: usize,
}

#[derive(Default)]
pub(super) struct Block {
    pub(super) bundles: Vec<Bundle>,
    /// It comes before this one.
    parent: usize,
    /// That of its loop, or none.
    axis: AxisSet,
}

fn visit(number: usize, sources: &[Vec<usize>], seen: &mut [bool], order: &mut Vec<usize>) {
    if !std::mem::replace(&mut seen[number], true) {
        sources[number].iter().for_each(|&source| visit(source, sources, seen, order));
        order.push(number);
    }
}

/// The innermost block that holds both.
fn common(blocks: &[Block], mut a: usize, mut b: usize) -> usize {
    while a != b {
        (a, b) = (a.min(b), blocks[a.max(b)].parent);
    }
    a
}

/// `block`, or one around it, so as to be outside the loops that `axes` has nothing of.
fn hoisted(blocks: &[Block], block: usize, axes: AxisSet) -> usize {
    let (mut home, mut at) = (block, block);
    while at != 0 && blocks[at].axis & axes == 0 {
        if blocks[at].axis != 0 {
            home = blocks[at].parent;
        }
        at = blocks[at].parent;
    }
    home
}

/// The same, with the loads that lie in one quad together.
fn in_quads(graph: &Graph, program: &Program, bundles: impl Iterator<Item = Bundle>) -> Vec<Bundle> {
    let (mut merged, mut numbers) = (Vec::<Bundle>::new(), HashMap::<(Id, Cell), usize>::default());
    for bundle in bundles {
        let quad = match program.instrs[bundle.values[0]] {
            Instr::Load(id, at) if !matches!(graph[id].op, Op::Borrowed(_)) => {
                cell_of(&program.indices, at).map(|(cell, _)| (id, cell))
            }
            _ => None,
        };
        let number = quad.map_or(merged.len(), |quad| *numbers.entry(quad).or_insert(merged.len()));
        match merged.get_mut(number) {
            Some(earlier) => earlier.values.extend(bundle.values),
            None => merged.push(bundle),
        }
    }
    merged
}

/// The operands of a division of `f32`.
pub(super) fn quotient_of(program: &Program, value: Value) -> Option<[Value; 2]> {
    match &program.instrs[value] {
        Instr::Call(Function::Div, operands) if program.dtypes[value] == DType::F32 => {
            operands[..].try_into().ok()
        }
        _ => None,
    }
}

/// A block's bundles in another order, in which up to four divisions that do not depend on each other are one bundle.
/// Nothing passes a branch or a loop, whose needs do not show in its arguments.
pub(super) fn with_quotients_together(program: &Program, block: &Block) -> Vec<Bundle> {
    let nests = |bundle: &Bundle| {
        matches!(program.instrs[bundle.values[0]], Instr::Choose { .. } | Instr::Fold { .. })
    };
    let mut ordered = Vec::new();
    for stretch in block.bundles.chunk_by(|one, next| !nests(one) && !nests(next)) {
        // Odd rounds are of divisions, and even ones of whatever those before have made ready.
        let (mut rounds, mut round_of) = (Vec::<Vec<&Bundle>>::new(), HashMap::<Value, usize>::default());
        for bundle in stretch {
            let arguments = bundle.values.iter().flat_map(|&value| program.arguments(value));
            let ready = arguments
                .filter_map(|value| round_of.get(&value))
                .max()
                .map_or(0, |round| round.next_multiple_of(2));
            let round = ready + usize::from(quotient_of(program, bundle.values[0]).is_some());
            round_of.extend(bundle.values.iter().map(|&value| (value, round)));
            rounds.resize(rounds.len().max(round + 1), Vec::new());
            rounds[round].push(bundle);
        }
        for (round, bundles) in rounds.iter().enumerate() {
            ordered.extend(bundles.chunks(if round % 2 == 1 { 4 } else { 1 }).map(|together| Bundle {
                values: together.iter().flat_map(|bundle| bundle.values.clone()).collect(),
                inner: together[0].inner,
            }));
        }
    }
    ordered
}

/// The blocks that compute `roots`, the outermost first.
pub(super) fn arrange(
    graph: &Graph,
    program: &Program,
    roots: &[Value],
    given: impl Fn(Value) -> bool,
) -> Vec<Block> {
    let needed = needed(program, roots, &given);
    let mut sets = bundles(program, (0..needed.len()).filter(|&value| needed[value] && !given(value)));
    let mut set_of = vec![None; needed.len()];
    (0..sets.len()).for_each(|number| sets[number].iter().for_each(|&value| set_of[value] = Some(number)));
    let sources_of = |set: &Vec<Value>| {
        Vec::from_iter(
            set.iter().flat_map(|&value| program.arguments(value)).filter_map(|value| set_of[value]),
        )
    };
    let (sources, mut seen, mut order) =
        (Vec::from_iter(sets.iter().map(sources_of)), vec![false; sets.len()], Vec::new());
    // Loads come first, so that they are in flight together.
    let leaves = (0..sets.len()).filter(|&number| sources[number].is_empty());
    leaves.chain(0..sets.len()).for_each(|number| visit(number, &sources, &mut seen, &mut order));

    let (mut blocks, mut homes) = (vec![Block::default()], vec![None; sets.len()]);
    roots.iter().filter_map(|&root| set_of[root]).for_each(|number| homes[number] = Some(0));
    for number in order.into_iter().rev() {
        let values = std::mem::take(&mut sets[number]);
        let axes = values.iter().fold(0, |axes, &value| axes | program.axes[value]);
        let (home, inner) = (hoisted(&blocks, homes[number].unwrap_or(0), axes), blocks.len());
        let (count, axis) = match &program.instrs[values[0]] {
            Instr::Choose { arms, .. } => (arms.len(), 0),
            Instr::Fold { axis: Some(axis), .. } => (1, 1 << axis),
            _ => (0, 0),
        };
        blocks.extend((0..count).map(|_| Block { bundles: Vec::new(), parent: home, axis }));
        for instr in values.iter().map(|&value| &program.instrs[value]) {
            let block = |operand: usize| if count == 0 { home } else { inner + operand.min(count - 1) };
            let in_index =
                instr.index().into_iter().flat_map(|index| program.data_in(index)).map(|value| (value, home));
            for (value, block) in
                instr.operands().into_iter().enumerate().map(|(at, value)| (value, block(at))).chain(in_index)
            {
                if let Some(source) = set_of[value] {
                    homes[source] = Some(common(&blocks, homes[source].unwrap_or(block), block));
                }
            }
        }
        blocks[home].bundles.push(Bundle { values, inner });
    }
    for block in &mut blocks {
        block.bundles = in_quads(graph, program, block.bundles.drain(..).rev());
    }
    blocks
}
