//! The arrays that a kernel binds. One in chunks takes as many bindings as any dispatch touches chunks,
//! behind a function that picks among them.

use std::rc::Rc;

use wavefold_ir::Index;

use super::frame::Frame;
use super::grid::{Domain, Spans};
use super::step::Memory;

/// Which of an array's elements a kernel touches.
#[derive(Clone)]
pub(super) enum Reach {
    /// Those at an index of a program.
    At(Rc<Frame>, Index),
    /// This many for each of a domain's indices, in order.
    Span(Domain, usize),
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
    pub(super) place: Memory,
    pub(super) access: Access,
    /// The WGSL type of the units that it is indexed in, and their size.
    pub(super) cell: &'static str,
    pub(super) cell_bytes: usize,
    /// Whether it is bound in quads. It can then be read in those too, and is written only in those.
    pub(super) quads: bool,
    pub(super) element_bytes: usize,
    pub(super) count: usize,
    /// The bytes of its storage that come before its first element.
    pub(super) skipped: usize,
    pub(super) reaches: Vec<Reach>,
}

impl Operand {
    /// One of `count` elements.
    pub(super) fn new(
        place: Memory,
        access: Access,
        (cell, cell_bytes): (&'static str, usize),
        (count, element_bytes): (usize, usize),
        reach: Reach,
    ) -> Self {
        Self {
            place,
            access,
            cell,
            cell_bytes,
            quads: false,
            element_bytes,
            count,
            skipped: 0,
            reaches: vec![reach],
        }
    }

    /// The size of the units that it is bound in.
    pub(super) fn bound_bytes(&self) -> usize {
        if self.quads { 4 * self.element_bytes } else { self.cell_bytes }
    }

    /// How many indices of `domain` take up to `bytes` of it, if it follows that domain.
    pub(super) fn window(&self, domain: Domain, bytes: u64) -> Option<usize> {
        let each = self.reaches.iter().filter_map(|reach| match reach {
            Reach::At(frame, _) if frame.domain == domain => {
                Some((self.count / frame.count().max(1)).clamp(1, 256))
            }
            Reach::Span(own, each) if *own == domain => Some(*each),
            Reach::At(..) | Reach::Span(..) | Reach::Anywhere => None,
        });
        Some(bytes as usize / (self.element_bytes * each.max()?.next_power_of_two()))
    }

    pub(super) fn bytes(&self) -> u64 {
        self.skipped as u64 + self.count as u64 * self.element_bytes as u64
    }

    /// The chunks that hold what a dispatch touches, in order.
    pub(super) fn chunks(&self, spans: &Spans, chunk_bytes: u64) -> Vec<usize> {
        if self.bytes() <= chunk_bytes {
            return vec![0];
        }
        let touched = self.reaches.iter().flat_map(|reach| {
            let only = match *reach {
                Reach::At(ref frame, index) => return frame.bounds(index, spans),
                Reach::Span(domain, each) => {
                    (spans[domain as usize].start * each) as i64..(spans[domain as usize].end * each) as i64
                }
                Reach::Anywhere => 0..i64::MAX,
            };
            vec![only]
        });
        let chunk = |element: i64| {
            ((self.skipped as u64 + element as u64 * self.element_bytes as u64) / chunk_bytes) as usize
        };
        let within = touched
            .map(|range| range.start.max(0)..range.end.min(self.count as i64))
            .filter(|range| !range.is_empty());
        let mut chunks = Vec::from_iter(within.flat_map(|range| chunk(range.start)..=chunk(range.end - 1)));
        chunks.sort_unstable();
        chunks.dedup();
        chunks
    }

    /// Declares `slots` bindings from `first` on, and functions such as `read_{name}` and `write_{name}`.
    pub(super) fn declare(&self, name: &str, first: usize, slots: usize, chunk_bytes: u64) -> String {
        let cell = if self.quads { format!("Four_{}", self.element_bytes * 8) } else { self.cell.to_owned() };
        let stored =
            if matches!(self.access, Access::WriteBits | Access::Atomic) { "atomic<u32>" } else { &cell };
        let mode = if self.access == Access::Read { "read" } else { "read_write" };
        let binding = |slot| {
            format!(
                "@group(0) @binding({}) var<storage, {mode}> {name}_{slot}: array<{stored}>;\n",
                first + slot
            )
        };
        let mut text: String = (0..slots).map(binding).collect();

        let per_chunk = chunk_bytes / self.bound_bytes() as u64;
        let mut in_units = |signature: String, unit: &str, statement: &dyn Fn(String) -> String| {
            let index = |slot: usize| format!("{unit} - params.{name}_{slot}_start");
            text += &format!("fn {signature} {{\n");
            for slot in 1..slots {
                text += &format!(
                    "    if {} < {per_chunk}u {{ {} }}\n",
                    index(slot),
                    statement(format!("{name}_{slot}[{}]", index(slot)))
                );
            }
            text += &format!("    {}\n}}\n", statement(format!("{name}_0[{}]", index(0))));
        };
        if self.quads && self.access == Access::Read {
            in_units(format!("quad_{name}(cell: u32) -> {cell}"), "cell", &|place| {
                format!("return {place};")
            });
            let each = self.bound_bytes() / self.cell_bytes;
            let part = |place: String| match self.element_bytes {
                1 => format!("return {place};"),
                8 => format!("return half_of({place}[cell / 2u % 2u], cell);"),
                _ => format!("return {place}[cell % {each}u];"),
            };
            in_units(format!("read_{name}(cell: u32) -> {}", self.cell), &format!("cell / {each}u"), &part);
            return text;
        }
        let mut function =
            |signature: String, statement: &dyn Fn(String) -> String| in_units(signature, "cell", statement);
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
