//! Checks of what only the data can show, and the marks that they leave.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::{Built, Expr};
use crate::DType::U32;
use crate::node::{Fault, Mark, Node, Payload, Range};
use wavefold_ir::Function::{Add, Lt, Maximum, Minimum};
use wavefold_ir::Op;

impl Expr {
    pub(super) fn range_of_values(&self) -> Built<Range> {
        Ok(self.get()?.node.range)
    }

    /// The same array, with the mark that is the scalar `word`.
    pub(super) fn marked(self, word: &Self, fault: Fault) -> Built {
        let mark = Mark { node: word.get()?.node.clone(), fault, location: OnceLock::new() };
        self.get()?;
        Ok(self.changed(|shaped| shaped.node = Arc::new(shaped.node.copy().marked([mark]))))
    }

    /// The same array, which is in error if any of `findings` is not zero.
    pub(super) fn checked(self, findings: &Self, fault: Fault) -> Built {
        if findings.count()? == 0 {
            return Ok(self);
        }
        self.marked(&Self::derive(Op::Check, &[&findings.whole()], U32, &[]).bounded(findings.live()?), fault)
    }

    /// For each of these flags that is true, one more than its position.
    pub(super) fn positions_found(&self) -> Built {
        Ok(self.select(&self.indices()?.binary(Add, &Self::index(1)), &Self::index(0)))
    }

    /// Whether every one of these indices is known to be less than the scalar `end`.
    pub(super) fn lie_below(&self, end: &Self) -> Built<bool> {
        Ok(self.range_of_values()?.high < end.range_of_values()?.low)
    }

    /// The same array, which is in error unless all of `indices` are less than the scalar `end`.
    pub(super) fn if_within(self, indices: &Self, end: &Self) -> Built {
        if indices.lie_below(end)? {
            return Ok(self);
        }
        let Range { low, high } = end.range_of_values()?;
        let word = indices.binary(Minimum, &Self::index(u32::MAX as usize - 1)).binary(Add, &Self::index(1));
        let findings = indices.binary(Lt, end).select(&Self::index(0), &word);
        self.checked(&findings, Fault::Index { length: (low == high).then_some(low as usize) })
    }
}

/// The marks that `nodes` carry, with one for each line and kind of fault. So a loop that evaluates
/// each step keeps as many as it has lines.
pub(crate) fn marks_of<'a>(nodes: impl IntoIterator<Item = &'a Arc<Node>>) -> Vec<Mark> {
    let (mut groups, mut by_line) = (Vec::<Vec<&Mark>>::new(), HashMap::<_, Vec<usize>>::default());
    for mark in Node::marks_of(nodes) {
        let alike = by_line.entry(mark.charge().location).or_default();
        match alike.iter().find(|&&group| groups[group][0].fault.kind() == mark.fault.kind()) {
            Some(&group) => groups[group].push(mark),
            None => {
                alike.push(groups.len());
                groups.push(vec![mark]);
            }
        }
    }
    let merged = |group: Vec<&Mark>| {
        let (first, mut words) = (group[0], Vec::from_iter(group.iter().map(|mark| &mark.node)));
        words.sort_by_key(|word| word.serial);
        words.dedup_by_key(|word| word.serial);
        let alike = group.iter().all(|mark| mark.fault == first.fault);
        Mark {
            node: largest(&words),
            fault: if alike { first.fault } else { first.fault.kind() },
            ..first.clone()
        }
    };
    groups.into_iter().map(merged).collect()
}

fn largest(words: &[&Arc<Node>]) -> Arc<Node> {
    if let [only] = words {
        return Arc::clone(only);
    }
    let (front, back) = words.split_at(words.len() / 2);
    Arc::new(Node::new(Op::Map(Maximum), vec![largest(front), largest(back)], U32, 1, Payload::None))
}
