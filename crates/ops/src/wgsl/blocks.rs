//! The workgroup blocks that the caller's kernels may use.

use wavefold_shaders::workgroup::{GUEST, SCAN};

pub(super) const NEEDS: &str = "`workgroup_reduce` and `workgroup_scan` need a type `Value`, the functions \
    `identity() -> Value` and `combine(Value, Value) -> Value`, and a constant `WORKGROUP`: the number of \
    threads, which is a multiple of 16";

/// Whether the compiler's `report` is of one of the blocks' names being unknown.
pub(super) fn are_missed_in(report: &str) -> bool {
    let first = report.lines().next().unwrap_or_default();
    ["`workgroup_reduce`", "`workgroup_scan`", "`Scanned`"].iter().any(|name| first.contains(name))
}

/// The engine's own scan, under names that leave the caller's free, and the functions that call it.
pub(super) fn text() -> String {
    let outside = |character: char| !character.is_ascii_alphanumeric() && character != '_';
    let declarations = SCAN.lines().filter(|line| !line.starts_with([' ', '/']));
    let declared = declarations.filter_map(|line| line.split(' ').nth(1)?.split(outside).next());
    let supplied = GUEST.split(outside).filter_map(|word| word.strip_prefix("wavefold_"));
    let names: Vec<&str> = declared.chain(supplied).filter(|name| !name.is_empty()).collect();
    let pieces = SCAN.split_inclusive(outside);
    let renamed = pieces.flat_map(|piece| {
        [if names.contains(&piece.trim_end_matches(outside)) { "wavefold_" } else { "" }, piece]
    });
    renamed.chain([GUEST]).collect()
}
