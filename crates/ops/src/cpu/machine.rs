//! Runs a routine on one thread, a block at a time.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::{cast_slice, cast_slice_mut};

use super::access;
use super::ahead::{Ahead, LINE, fetch_after};
use super::lane::with_bits;
use super::routine::{Action, Register, Routine, Source, Step, WHOLE_SHARE};
use super::simd;
use crate::graph::{Graph, Id, Op, Payload};
use crate::host::HostMemory;

/// A loop is cut only at multiples of this many lanes, which it does at full speed.
const SLICE: usize = 64;

thread_local! {
    static REGISTERS: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

/// What a stage's routines read.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub(super) graph: &'a Graph,
    pub(super) payloads: &'a [&'a Payload],
    pub(super) vertices: &'a HostMemory<'a>,
    pub(super) reduced: &'a [&'a [u8]],
    /// One for each of the body's checks.
    pub(super) marks: &'a [AtomicU32],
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

    /// If `routine` keeps one value, and that lies in an input's own memory: its lanes at `positions`. A
    /// machine would spend about as many instructions finding each block as a sum spends on it.
    pub(super) fn kept_in_place(&self, routine: &Routine, positions: Range<usize>) -> Option<&'a [u8]> {
        let (&[register], []) = (&routine.kept[..], &routine.checks[..]) else { return None };
        let Step { action: Action::Load(source, layout), size, .. } = &routine.steps[register] else {
            return None;
        };
        access::in_place(layout, positions.start, positions.len(), self.get(*source), *size)
    }
}

/// Where a step's block is.
struct Slot<'a> {
    bytes: Range<usize>,
    size: usize,
    /// An input's own memory, when a load needs no copy.
    lent: Option<&'a [u8]>,
}

pub(super) struct Machine<'a> {
    routine: &'a Routine,
    inputs: Inputs<'a>,
    memory: Vec<u64>,
    slots: Vec<Slot<'a>>,
    block: Range<usize>,
    /// Follows the outputs, and then the inputs.
    ahead: Ahead,
}

fn read<'a>(slots: &'a [Slot<'_>], memory: &'a [u8], register: Register) -> &'a [u8] {
    slots[register].lent.unwrap_or_else(|| &memory[slots[register].bytes.clone()])
}

/// Runs `step` for the positions from `start` on, and meanwhile does its share of fetching `ahead`.
fn perform(
    step: &Step,
    start: usize,
    inputs: &Inputs<'_>,
    (slots, memory): (&[Slot<'_>], &[u8]),
    ahead: &mut Ahead,
    out: &mut [u8],
) {
    let argument = |number: usize, skipped: usize| {
        step.arguments
            .get(number)
            .map_or(&[][..], |&register| &read(slots, memory, register)[skipped * slots[register].size..])
    };
    match &step.action {
        Action::Call(run, source) => {
            let count = out.len() / step.size;
            let share = |lanes: usize| (lanes * step.share).div_ceil(WHOLE_SHARE);
            let bursts = ahead.bursts(share(count)).max(1);
            let lanes = count.div_ceil(bursts).next_multiple_of(SLICE);
            for (skipped, out) in (0..).step_by(lanes).zip(out.chunks_mut(lanes * step.size)) {
                ahead.fetch(share(lanes.min(count - skipped)));
                let third = source.map_or_else(|| argument(2, skipped), |source| inputs.get(source));
                run(out, [argument(0, skipped), argument(1, skipped), third]);
            }
        }
        Action::Parameter(id) => {
            with_bits!(B = step.size => cast_slice_mut(out).fill(inputs.scalar(*id) as B))
        }
        Action::Walk(layout) => access::walk(layout, start, cast_slice_mut(out)),
        Action::Reindex(layout) => {
            let pairs = cast_slice_mut(out).iter_mut().zip(cast_slice::<u8, u32>(argument(0, 0)));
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
    /// For blocks of at most `most` positions, or of the routine's `block` if that is fewer.
    pub(super) fn new(routine: &'a Routine, inputs: Inputs<'a>, most: usize) -> Self {
        let lanes = most.clamp(1, routine.block);
        // Registers start on a cache line, and one apart so that they do not meet in the cache's sets.
        let room =
            |step: &Step| if step.needed { (lanes * step.size).next_multiple_of(LINE) + LINE } else { 0 };
        let mut memory = REGISTERS.take();
        memory.resize(memory.len().max((routine.steps.iter().map(room).sum::<usize>() + LINE) / 8), 0);
        let mut end = memory.as_ptr().addr().wrapping_neg() % LINE;
        let slot = |step: &Step| {
            end += room(step);
            Slot { bytes: end - room(step)..end, size: step.size, lent: None }
        };
        let slots = routine.steps.iter().map(slot).collect();
        let mut machine = Self { routine, inputs, memory, slots, block: 0..lanes, ahead: Ahead::default() };
        machine.advance(true);
        machine
    }

    fn advance(&mut self, uniform: bool) {
        let (memory, start, count) =
            (cast_slice_mut::<u64, u8>(&mut self.memory), self.block.start, self.block.len());
        let steps =
            self.routine.steps.iter().enumerate().filter(|(_, step)| step.needed && step.uniform == uniform);
        let mut streams = self.routine.finals.len()..;
        for (register, step) in steps.clone() {
            if let Action::Load(source, layout) = &step.action {
                self.slots[register].lent =
                    access::in_place(layout, start, count, self.inputs.get(*source), step.size);
                if let Some(block) = self.slots[register].lent.filter(|_| self.routine.fetches) {
                    self.ahead.follow(streams.next().unwrap_or(0), block, 0, step.size);
                }
            }
        }
        self.ahead.restart();
        for (register, step) in steps {
            if self.slots[register].lent.is_none() {
                let (earlier, own) = memory.split_at_mut(self.slots[register].bytes.start);
                perform(
                    step,
                    start,
                    &self.inputs,
                    (&self.slots, earlier),
                    &mut self.ahead,
                    &mut own[..count * step.size],
                );
            }
        }
    }

    /// Computes the positions in `block`, and checks them.
    pub(super) fn run(&mut self, block: Range<usize>) {
        self.block = block;
        self.advance(false);
        for (&register, mark) in self.routine.checks.iter().zip(self.inputs.marks) {
            let found = simd::fold_exactly(cast_slice(self.lanes(register)), 0, |word: u32| word, u32::max);
            if found > 0 {
                mark.fetch_max(found, Relaxed);
            }
        }
    }

    /// Starts to fetch the next block of each input that is read in place.
    pub(super) fn expect_next(&self) {
        self.slots.iter().filter_map(|slot| slot.lent).for_each(fetch_after);
    }

    /// The lanes of the routine's kept value with this number.
    pub(super) fn kept(&self, number: usize) -> &[u8] {
        self.lanes(self.routine.kept[number])
    }

    fn lanes(&self, register: Register) -> &[u8] {
        &read(&self.slots, cast_slice(&self.memory), register)
            [..self.block.len() * self.routine.steps[register].size]
    }

    /// Writes the routine's stored value with this number to `out`, from its element `first` on.
    pub(super) fn store(&mut self, number: usize, out: &mut [u8], first: usize) {
        let step = &self.routine.finals[number];
        let out = &mut out[first * step.size..][..self.block.len() * step.size];
        perform(
            step,
            self.block.start,
            &self.inputs,
            (&self.slots, cast_slice(&self.memory)),
            &mut self.ahead,
            out,
        );
        if self.routine.fetches {
            // The next block is about to be written, so the one to fetch is that after it.
            self.ahead.follow(number, out, out.len(), step.size);
        }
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
