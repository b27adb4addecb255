//! The arrays that a kernel binds. One in chunks takes as many bindings as any dispatch touches chunks,
//! behind a function that picks among them.

use std::ops::Range;

use super::Place;
use super::grid::{Domain, Spans};
use crate::graph::Layout;

/// Which of an array's elements a kernel touches.
#[derive(Clone, PartialEq)]
pub(super) enum Reach {
    /// Those that a domain's indices lead to, through each layout in turn.
    From(Domain, Vec<Layout>),
    Anywhere,
}

/// What a kernel does with one cell of an array.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
    /// Replaces the bits under a mask, while other threads replace others.
    WriteBits,
    /// Reads, writes, adds to or raises it atomically. The array starts as zeros.
    Atomic,
    ReadAndWrite,
}

pub(super) struct Operand {
    pub(super) place: Place,
    pub(super) access: Access,
    /// The WGSL type of the units that it is indexed in, and their size.
    pub(super) cell: String,
    pub(super) cell_bytes: usize,
    pub(super) element_bytes: usize,
    pub(super) count: usize,
    /// The bytes of its storage that come before its first element.
    pub(super) skipped: usize,
    pub(super) reaches: Vec<Reach>,
}

impl Operand {
    pub(super) fn bytes(&self) -> u64 {
        self.skipped as u64 + self.count as u64 * self.element_bytes as u64
    }

    /// The chunks that hold what a dispatch touches.
    pub(super) fn chunks(&self, spans: &Spans, chunk_bytes: u64) -> Range<usize> {
        let count = self.count as i64;
        let touched = self.reaches.iter().map(|reach| match reach {
            Reach::Anywhere => 0..count,
            Reach::From(domain, layouts) => {
                let span = &spans[*domain as usize];
                let reach = layouts
                    .iter()
                    .fold(span.start as i64..span.end as i64, |span, layout| layout.reach(&span));
                reach.start.max(0)..reach.end.min(count)
            }
        });
        let whole =
            touched.filter(|range| !range.is_empty()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let chunk = |element: i64| {
            ((self.skipped as u64 + element as u64 * self.element_bytes as u64) / chunk_bytes) as usize
        };
        whole.map_or(0..1, |range| chunk(range.start)..chunk(range.end - 1) + 1)
    }

    /// Declares `slots` bindings from `first` on, and functions such as `read_{name}` and `write_{name}`.
    pub(super) fn declare(&self, name: &str, first: usize, slots: usize, chunk_bytes: u64) -> String {
        let cell = &self.cell;
        let stored =
            if matches!(self.access, Access::WriteBits | Access::Atomic) { "atomic<u32>" } else { cell };
        let mode = if self.access == Access::Read { "read" } else { "read_write" };
        let binding = |slot| {
            format!(
                "@group(0) @binding({}) var<storage, {mode}> {name}_{slot}: array<{stored}>;\n",
                first + slot
            )
        };
        let mut text: String = (0..slots).map(binding).collect();

        let per_chunk = chunk_bytes / self.cell_bytes as u64;
        let mut function = |signature: String, statement: &dyn Fn(String) -> String| {
            text += &format!("fn {signature} {{\n    let index = cell - params.{name}_start;\n");
            for slot in (1..slots).rev() {
                let start = slot as u64 * per_chunk;
                let statement = statement(format!("{name}_{slot}[index - {start}u]"));
                text += &format!("    if index >= {start}u {{ {statement} }}\n");
            }
            text += &format!("    {}\n}}\n", statement(format!("{name}_0[index]")));
        };
        if matches!(self.access, Access::Read | Access::ReadAndWrite) {
            function(format!("read_{name}(cell: u32) -> {cell}"), &|place| format!("return {place};"));
        }
        let write = format!("write_{name}(cell: u32, value: {cell})");
        match self.access {
            Access::Read => {}
            Access::Write | Access::ReadAndWrite => {
                function(write, &|place| format!("{place} = value; return;"))
            }
            Access::Atomic => {
                function(format!("read_{name}(cell: u32) -> u32"), &|place| {
                    format!("return atomicLoad(&{place});")
                });
                function(write, &|place| format!("atomicStore(&{place}, value); return;"));
                for (verb, builtin) in [("add", "atomicAdd"), ("raise", "atomicMax")] {
                    let signature = format!("{verb}_{name}(cell: u32, value: u32) -> u32");
                    function(signature, &|place| format!("return {builtin}(&{place}, value);"));
                }
            }
            Access::WriteBits => {
                function(format!("write_{name}(cell: u32, mask: u32, value: u32)"), &|place| {
                    format!("atomicAnd(&{place}, ~mask); atomicOr(&{place}, value); return;")
                })
            }
        }
        text
    }
}
