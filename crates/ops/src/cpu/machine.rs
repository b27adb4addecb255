//! Runs a routine on one thread, a block at a time.

use std::cell::RefCell;
use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::access;
use super::lane::with_bits;
use super::routine::{Action, Register, Routine, Source, Step};
use crate::graph::{Graph, Id, Op, Payload};
use crate::host::Vertices;

/// The most positions in a block: enough to pay for calling each loop, and few enough that the
/// processor fetches the next block's inputs while it works on this one's.
pub(super) const BLOCK: usize = 512;
/// Registers start on a cache line, and one apart so that they do not meet in the cache's sets.
const LINE: usize = 64;

thread_local! {
    static REGISTERS: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

/// What a stage's routines read.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub(super) graph: &'a Graph,
    pub(super) payloads: &'a [&'a Payload],
    pub(super) vertices: &'a (dyn Vertices + Sync),
    pub(super) reduced: &'a [&'a [u8]],
}

impl<'a> Inputs<'a> {
    fn scalar(&self, id: Id) -> u64 {
        if let Op::Constant(bits) = self.graph[id].op { bits } else { self.payloads[id].bits().unwrap_or(0) }
    }

    fn get(&self, source: Source) -> &'a [u8] {
        match source {
            Source::Vertex(id) => self.vertices.bytes(id),
            Source::Reduced(number) => self.reduced[number],
        }
    }
}

/// Where a step's block is.
struct Slot<'a> {
    bytes: Range<usize>,
    /// An input's own memory, when a load needs no copy.
    lent: Option<&'a [u8]>,
}

pub(super) struct Machine<'a> {
    routine: &'a Routine,
    inputs: Inputs<'a>,
    memory: Vec<u64>,
    slots: Vec<Slot<'a>>,
    block: Range<usize>,
}

fn read<'a>(slots: &'a [Slot<'_>], memory: &'a [u8], register: Register) -> &'a [u8] {
    slots[register].lent.unwrap_or_else(|| &memory[slots[register].bytes.clone()])
}

fn perform(
    step: &Step,
    start: usize,
    inputs: &Inputs<'_>,
    slots: &[Slot<'_>],
    memory: &[u8],
    out: &mut [u8],
) {
    let argument =
        |number: usize| step.arguments.get(number).map_or(&[][..], |&register| read(slots, memory, register));
    match &step.action {
        Action::Call(run, source) => run(
            out,
            [argument(0), argument(1), source.map_or_else(|| argument(2), |source| inputs.get(source))],
        ),
        Action::Parameter(id) => {
            with_bits!(B = step.size => cast_slice_mut(out).fill(inputs.scalar(*id) as B))
        }
        Action::Walk(layout) => access::walk(layout, start, cast_slice_mut(out)),
        Action::Reindex(layout) => {
            let pairs = cast_slice_mut(out).iter_mut().zip(cast_slice::<u8, u32>(argument(0)));
            pairs.for_each(|(out, &index)| *out = access::place(layout, index.into()) as u32);
        }
        Action::Load(source, layout) => {
            match access::in_place(layout, start, out.len() / step.size, inputs.get(*source), step.size) {
                Some(elements) => out.copy_from_slice(elements),
                None => {
                    with_bits!(B = step.size => access::load::<B>(layout, start, inputs.get(*source), out))
                }
            }
        }
    }
}

impl<'a> Machine<'a> {
    /// For blocks of at most `most` positions, or of [`BLOCK`] if that is fewer.
    pub(super) fn new(routine: &'a Routine, inputs: Inputs<'a>, most: usize) -> Self {
        let lanes = most.clamp(1, BLOCK);
        let room =
            |step: &Step| if step.needed { (lanes * step.size).next_multiple_of(LINE) + LINE } else { 0 };
        let mut memory = REGISTERS.take();
        memory.resize(memory.len().max((routine.steps.iter().map(room).sum::<usize>() + LINE) / 8), 0);
        let mut end = memory.as_ptr().addr().wrapping_neg() % LINE;
        let slot = |step: &Step| {
            end += room(step);
            Slot { bytes: end - room(step)..end, lent: None }
        };
        let slots = routine.steps.iter().map(slot).collect();
        let mut machine = Self { routine, inputs, memory, slots, block: 0..lanes };
        machine.advance(true);
        machine
    }

    fn advance(&mut self, uniform: bool) {
        let (memory, start, count) =
            (cast_slice_mut::<u64, u8>(&mut self.memory), self.block.start, self.block.len());
        for (register, step) in
            self.routine.steps.iter().enumerate().filter(|(_, step)| step.needed && step.uniform == uniform)
        {
            if let Action::Load(source, layout) = &step.action {
                self.slots[register].lent =
                    access::in_place(layout, start, count, self.inputs.get(*source), step.size);
            }
            if self.slots[register].lent.is_none() {
                let (earlier, own) = memory.split_at_mut(self.slots[register].bytes.start);
                perform(step, start, &self.inputs, &self.slots, earlier, &mut own[..count * step.size]);
            }
        }
    }

    /// Computes the positions in `block`.
    pub(super) fn run(&mut self, block: Range<usize>) {
        self.block = block;
        self.advance(false);
    }

    /// The lanes of the routine's kept value with this number.
    pub(super) fn kept(&self, number: usize) -> &[u8] {
        let register = self.routine.kept[number];
        &read(&self.slots, cast_slice(&self.memory), register)
            [..self.block.len() * self.routine.steps[register].size]
    }

    /// Writes the routine's stored value with this number to `out`, from its element `first` on.
    pub(super) fn store(&self, number: usize, out: &mut [u8], first: usize) {
        let step = &self.routine.finals[number];
        let out = &mut out[first * step.size..][..self.block.len() * step.size];
        perform(step, self.block.start, &self.inputs, &self.slots, cast_slice(&self.memory), out);
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        REGISTERS.set(std::mem::take(&mut self.memory));
    }
}

/// `range`, in pieces of `size`.
pub(super) fn pieces(
    range: Range<usize>,
    size: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
}
