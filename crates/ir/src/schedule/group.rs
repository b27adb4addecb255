//! Gathers roots into stages.

use std::fmt;
use std::sync::Arc;

use foldhash::HashSet;

use super::{Budget, Kind, Stage, cuts};
use crate::MAX_ELEMENTS;
use crate::graph::{Graph, Id, Op};
use crate::nest::Role;

/// A root tries to join this many of the latest stages before it starts its own.
const LOOK_BACK: usize = 8;

/// An array of this many elements would have to be stored.
#[derive(Clone, Copy, Debug)]
pub struct TooLarge(pub usize);

impl TooLarge {
    pub const NEEDS: &str = "to be reduced at once, by little enough work for one kernel";
}

impl fmt::Display for TooLarge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "an array of {} elements, where the most that can be stored is {MAX_ELEMENTS},",
            self.0
        )
    }
}

/// What the stages so far look like to the next root.
struct Groups<'a> {
    graph: &'a Graph,
    budget: Budget,
    roles: Arc<[Role]>,
    outputs: HashSet<Id>,
    groups: Vec<(Kind, Vec<Id>)>,
    /// The last stage that computes each root.
    home: Vec<Option<usize>>,
    /// The stages that load each vertex.
    readers: Vec<Vec<usize>>,
}

impl Groups<'_> {
    fn stage(&self, kind: Kind, roots: &[Id], stored: &dyn Fn(Id) -> bool) -> Option<Stage> {
        Stage::build(self.graph, &self.roles, &self.budget, kind, roots, stored)
    }

    fn can_join(&self, stage: usize, root: Id) -> bool {
        let (kind, roots) = &self.groups[stage];
        // The result of a reduction or a scan often feeds only its own stage.
        let likely_stored = |id: Id| {
            self.outputs.contains(&id)
                || !Kind::of(self.graph, &self.roles, id).has_epilogue(self.graph, &self.budget)
        };
        self.stage(*kind, &[roots, &[root][..]].concat(), &likely_stored)
            .is_some_and(|grown| grown.fits(&self.budget))
    }

    /// Puts `root` into the first stage from `floor` on that will have it.
    fn place(&mut self, root: Id, floor: usize) {
        let (graph, vertex) = (self.graph, &self.graph[root]);
        let kind = match (&vertex.op, Kind::of(graph, &self.roles, root)) {
            (Op::ExtraResult(_), _) => {
                self.home[root] = self.home[vertex.inputs[0]];
                return self.home[root].into_iter().for_each(|stage| self.groups[stage].1.push(root));
            }
            (_, Kind::Part { join, .. }) => {
                self.groups
                    .extend((0..vertex.inputs.len()).map(|number| (Kind::Part { join, number }, vec![root])));
                self.home[root] = Some(self.groups.len() - 1);
                return;
            }
            (_, kind) => kind,
        };
        let loads = self.stage(kind, &[root], &|_| true).map_or(Vec::new(), |alone| alone.loads);
        let latest = loads.iter().filter_map(|&id| self.home[id]).max();
        let ready = latest.map_or(0, |stage| stage + 1).max(floor);
        let after = ready.max(self.groups.len().saturating_sub(LOOK_BACK));

        // An epilogue can take in work that depends on its stage; any stage can take independent work of its kind.
        let (check, kind_of) = (vertex.op == Op::Check, |stage: usize| self.groups[stage].0);
        let dependent = latest.filter(|&stage| {
            stage >= floor
                && kind_of(stage).has_epilogue(graph, &self.budget)
                && !matches!(kind, Kind::Primitive(_))
                && !check
        });
        let independent = (after..self.groups.len()).filter(|&stage| kind_of(stage) == kind);
        // A check costs least where its data is being read anyway.
        let readers = loads.iter().filter(|_| check).flat_map(|&id| &self.readers[id]).copied();
        let hosts =
            readers.filter(|&stage| stage >= ready && kind_of(stage).sweep(graph) == kind.sweep(graph));
        let joined = hosts
            .take(LOOK_BACK)
            .chain(dependent)
            .chain(independent)
            .find(|&stage| self.can_join(stage, root));
        let stage = joined.unwrap_or_else(|| {
            self.groups.push((kind, Vec::new()));
            self.groups.len() - 1
        });
        self.groups[stage].1.push(root);
        self.home[root] = Some(stage);
        for id in loads {
            if self.readers[id].last() != Some(&stage) {
                self.readers[id].push(stage);
            }
        }
    }
}

/// The stages that compute the graph's outputs, in an order that they can run in.
pub fn schedule(graph: &Graph, budget: Budget) -> Result<Vec<Stage>, TooLarge> {
    let (roles, count) = (cuts::roles(graph, &budget).into(), graph.vertices.len());
    let (outputs, home, readers) =
        (graph.outputs.iter().copied().collect(), vec![None; count], vec![Vec::new(); count]);
    let mut all = Groups { graph, budget, roles, outputs, groups: Vec::new(), home, readers };
    for late in [false, true] {
        let floor = all.groups.len();
        for (id, vertex) in graph.vertices.iter().enumerate() {
            let root = !vertex.op.is_source() && (all.roles[id] != Role::Fused || all.outputs.contains(&id));
            if root && vertex.count > 0 && late == vertex.op.is_late() {
                all.place(id, floor);
            }
        }
    }

    // Last to first, so that a stage stores only what a later one loads.
    let (mut needed, mut stages) = (all.outputs.clone(), Vec::new());
    for (kind, roots) in all.groups.iter().rev() {
        if roots.iter().any(|root| needed.contains(root))
            && let Some(stage) = all.stage(*kind, roots, &|id| needed.contains(&id))
        {
            needed.extend(&stage.loads);
            stages.push(stage);
        }
    }
    stages.reverse();
    match needed.iter().map(|&id| graph[id].count).max() {
        Some(count) if count > MAX_ELEMENTS => Err(TooLarge(count)),
        _ => Ok(stages),
    }
}
