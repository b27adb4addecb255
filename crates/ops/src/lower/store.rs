//! Writing elements to a vertex.

use wavefold_ir::{Id, Store};

use super::cells::whole_quads;
use super::kernel::Kernel;
use super::operand::{Access, Reach};
use super::scribe::Scribe;
use super::snippet::{each_lane, from_words, narrow_place, register};
use crate::DType;

/// The statement that stores `value` alone, at `at`.
fn write_one(kernel: &mut Kernel<'_>, id: Id, at: &str, value: &str, reach: Reach) -> String {
    let dtype = kernel.graph[id].dtype;
    if dtype.bytes() >= 4 {
        return format!(
            "write_{}({at}, encode_{dtype}({value}));",
            kernel.bind_vertex(id, Access::Write, false, reach)
        );
    }
    let (array, (word, shift)) =
        (kernel.bind_vertex(id, Access::WriteBits, false, reach), narrow_place(dtype, at));
    format!(
        "write_{array}({word}, {}u << {shift}, encode_{dtype}({value}) << {shift});",
        (1 << (dtype.bytes() * 8)) - 1
    )
}

impl Scribe {
    fn guarded(&mut self, guard: &Option<String>, statement: String) {
        self.line(guard.as_ref().map_or(statement.clone(), |guard| format!("if {guard} {{ {statement} }}")));
    }

    /// Writes the stores of some points, each if its guard holds. A whole quad goes by its first lane's guard, so
    /// any other that fails must lie in the array's padding.
    pub(super) fn store(&mut self, kernel: &mut Kernel<'_>, points: &[&[Store]], guards: &[Option<String>]) {
        self.store_or_line_up(kernel, points, guards, &[]);
    }

    /// The same, but the quads of the vertices in `lined_up` go to workgroup memory first.
    pub(super) fn store_or_line_up(
        &mut self,
        kernel: &mut Kernel<'_>,
        points: &[&[Store]],
        guards: &[Option<String>],
        lined_up: &[Id],
    ) {
        for (number, &Store { id, .. }) in points[0].iter().enumerate() {
            let (dtype, places) =
                (kernel.graph[id].dtype, Vec::from_iter(points.iter().map(|point| point[number].at)));
            let values = Vec::from_iter(points.iter().map(|point| self.name(point[number].value)));
            let Some(quads) = whole_quads(kernel.graph, id, &self.frame.program.indices, &places) else {
                for ((&at, value), guard) in places.iter().zip(&values).zip(guards) {
                    let place = self.index(kernel, at);
                    let statement = write_one(kernel, id, &place, value, self.reach(at));
                    self.guarded(guard, statement);
                }
                continue;
            };
            for ((terms, offset), lanes) in quads {
                let [array, _] = [0, 3]
                    .map(|lane| kernel.bind_vertex(id, Access::Write, true, self.reach(places[lanes[lane]])));
                let bits = format!(
                    "pack_{}({})",
                    dtype.bytes() * 8,
                    each_lane(|lane| format!("encode_{dtype}({})", values[lanes[lane]]))
                );
                if lined_up.contains(&id) {
                    self.line(format!("line_up_{array}(a0, {offset}u, {bits});"));
                } else {
                    let cell = self.sum(kernel, &terms, offset);
                    self.guarded(&guards[lanes[0]], format!("write_{array}({cell}, {bits});"));
                }
            }
        }
    }
}

/// How a function is given the element to store.
#[derive(Clone, Copy)]
pub(super) enum Given {
    Value(DType),
    Words,
}

/// Declares `name(at, value)`, which stores one element of a vertex, or nothing if none is wanted.
pub(super) fn declare_one(kernel: &mut Kernel<'_>, name: &str, id: Option<Id>, given: Given, reach: Reach) {
    let statement = id.map(|id| match given {
        Given::Words => write_one(kernel, id, "at", &from_words(kernel.graph[id].dtype, "value"), reach),
        Given::Value(_) => write_one(kernel, id, "at", "value", reach),
    });
    let parameter = if let Given::Value(dtype) = given { register(dtype) } else { "u32x2" };
    kernel.function(&format!("{name}(at: u32, value: {parameter})"), statement);
}
