//! The order in which a reduction visits its input. Reducing a transposed array along rows is
//! reducing the stored one along columns, and only one of the two reads memory in order.

use super::{Context, Kind, Stage};
use crate::graph::{Id, Layout, Reducer, Split};

/// The layouts of the loads in which neighbouring threads read far apart.
fn scattered(stage: &Stage) -> impl Iterator<Item = &Layout> {
    let layouts = stage.body.loads().filter_map(|(_, at)| stage.body.layout_of(at));
    layouts.filter(|layout| layout.fast_axis().is_some())
}

/// Other ways to run a reduction that give the same results in the same order.
fn alternatives(stage: &Stage, split: Split) -> Vec<(Split, Layout)> {
    let Split { outer, length, inner } = split;
    let (outers, lengths, inners) = ((outer, length * inner), (length, inner), (inner, 1));
    let mut orders = vec![
        (Split { outer: outer * inner, length, inner: 1 }, Layout::of([outers, inners, lengths])),
        (Split { outer: 1, length, inner: outer * inner }, Layout::of([lengths, outers, inners])),
    ];
    // With one result and no index to report, any order will do: take that of the memory.
    let indexed = stage.reductions.iter().any(|reduction| reduction.reducer == Reducer::ArgMax);
    if let Some(layout) =
        scattered(stage).find(|layout| !indexed && split.results() == 1 && layout.count() == length as i64)
    {
        let mut dims: Vec<_> = layout.domain().into_iter().zip(&layout.dims).collect();
        dims.sort_by_key(|(_, stored)| -stored.stride.abs());
        orders.push((split, Layout::new(dims.into_iter().map(|(dim, _)| dim), 0)));
    }
    orders
}

/// The stage for `roots`, in the order with the fewest scattered loads. Nothing if none of them is stored.
pub(super) fn best(
    context: &Context<'_>,
    kind: Kind,
    roots: &[Id],
    stored: &dyn Fn(Id) -> bool,
) -> Option<Stage> {
    let plain = Stage::build(context, kind, roots, stored, None)
        .filter(|_| roots.iter().any(|&root| stored(root)))?;
    let split = match kind {
        Kind::Reduce(split) if !plain.keeps_rows() && scattered(&plain).next().is_some() => split,
        _ => return Some(plain),
    };
    let reordered = alternatives(&plain, split).into_iter().filter_map(|(split, order)| {
        Some(Stage { kind: Kind::Reduce(split), ..Stage::build(context, kind, roots, stored, Some(&order))? })
    });
    [plain].into_iter().chain(reordered).min_by_key(|stage| scattered(stage).count())
}
