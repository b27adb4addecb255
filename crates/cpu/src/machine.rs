//! Runs a routine on one thread, a block at a time. A register is filled when it is first asked for.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::{cast_slice, cast_slice_mut};
use wavefold_ir::{AxisSet, Graph, Id, Op};

use super::ahead::{Ahead, LINE, fetch_after};
use super::host::HostMemory;
use super::lane::with_bits;
use super::reducing::{Cursor, States};
use super::routine::{Action, Address, Final, Level, Register, Routine, Source, Step, WHOLE_SHARE};
use super::shared::Shared;
use super::space::{COLUMN, ROW};
use super::walk::{Patch, Rectangle, Trail, Walk, stay, stretch};
use super::{access, simd};

/// A loop is cut only at multiples of this many lanes, which it does at full speed.
const SLICE: usize = 64;

thread_local! {
    static REGISTERS: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

/// What a stage's routines read.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub(super) graph: &'a Graph,
    pub(super) scalars: &'a (dyn Fn(Id) -> u64 + Sync),
    pub(super) vertices: &'a HostMemory<'a>,
    pub(super) reduced: &'a [&'a [u8]],
    /// One for each of the body's checks.
    pub(super) marks: &'a [AtomicU32],
}

impl<'a> Inputs<'a> {
    fn scalar(&self, id: Id) -> u64 {
        if let Op::Constant(bits) | Op::Literal(bits) = self.graph[id].op { bits } else { (self.scalars)(id) }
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
        let (source, first, size) = routine.in_place?;
        self.get(source).get((first + positions.start) * size..(first + positions.end) * size)
    }
}

/// Where a step's block is, and what it takes to fill it.
#[derive(Default)]
struct Slot<'a> {
    bytes: Range<usize>,
    /// An input's own memory, when a load needs no copy.
    lent: Option<&'a [u8]>,
    filled: bool,
    trail: Trail,
    /// For a choice: each run of lanes, after the number of the argument that it takes.
    picks: Vec<(usize, Range<usize>)>,
    states: Option<Box<dyn States>>,
}

/// Its rectangles, and how many lanes they have, for each [`Level`].
type Block = [(Vec<Rectangle>, usize); 3];

pub(super) struct Machine<'a> {
    routine: &'a Routine,
    inputs: Inputs<'a>,
    memory: Vec<u64>,
    slots: Vec<Slot<'a>>,
    block: Block,
    /// The coordinate along each axis.
    at: Vec<i64>,
    /// One for each stored value.
    places: Vec<Trail>,
    /// Follows the outputs, and then the inputs.
    ahead: Ahead,
}

fn read<'a>(slots: &'a [Slot<'_>], memory: &'a [u8], register: Register) -> &'a [u8] {
    slots[register].lent.unwrap_or_else(|| &memory[slots[register].bytes.clone()])
}

/// Cuts `patches` at `seams`.
fn pick(patches: &[Patch], seams: &[i64], picks: &mut Vec<(usize, Range<usize>)>) {
    picks.clear();
    for (patch, row) in patches.iter().flat_map(|patch| (0..patch.rows).map(move |row| (patch, row))) {
        let (mut lane, mut value) = (patch.lane + row * patch.pitch, patch.first + row as i64 * patch.down);
        let end = lane + patch.columns;
        while lane < end {
            let arm = seams.partition_point(|&seam| seam <= value);
            let between = arm.checked_sub(1).map_or(i64::MIN, |below| seams[below])
                ..seams.get(arm).copied().unwrap_or(i64::MAX);
            let run = stay(value, patch.along, between).min(end - lane);
            match picks.last_mut() {
                Some((last, lanes)) if *last == arm && lanes.end == lane => lanes.end += run,
                _ => picks.push((arm, lane..lane + run)),
            }
            (lane, value) = (lane + run, value + run as i64 * patch.along);
        }
    }
}

/// Fills `out` for the step at `register`, which is prepared, and meanwhile does its share of fetching `ahead`.
fn perform(
    (routine, register): (&Routine, Register),
    (inputs, block): (&Inputs<'_>, &Block),
    (slots, memory): (&[Slot<'_>], &[u8]),
    ahead: &mut Ahead,
    out: &mut [u8],
) {
    let (step, slot) = (&routine.steps[register], &slots[register]);
    let argument = |number: usize, skipped: usize| {
        let from =
            |&register: &Register| &read(slots, memory, register)[skipped * routine.steps[register].size..];
        step.arguments.get(number).map_or(&[][..], from)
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
        Action::Coordinates(_) => access::coordinates(&slot.trail.patches, cast_slice_mut(out)),
        Action::Load(source, _) => {
            with_bits!(B = step.size => access::load::<B>(&slot.trail.patches, inputs.get(*source), out))
        }
        Action::Gather(source, line) => {
            with_bits!(B = step.size => access::gather::<B>(*line, argument(0, 0), inputs.get(*source), out))
        }
        Action::Spread => with_bits!(B = step.size => {
            let (mut out, rectangles) = (cast_slice_mut::<u8, B>(out), &block[Level::Element as usize].0);
            let widths = rectangles.iter().flat_map(|each| each.rows.clone().map(|_| each.columns.len()));
            for (width, &value) in widths.zip(cast_slice::<u8, B>(argument(0, 0))) {
                out.split_off_mut(..width).unwrap_or_default().fill(value);
            }
        }),
        Action::Choose(..) => {
            for (arm, lanes) in &slot.picks {
                let bytes = lanes.len() * step.size;
                out[lanes.start * step.size..][..bytes]
                    .copy_from_slice(&argument(*arm, lanes.start)[..bytes]);
            }
        }
        Action::Fold(..) | Action::FoldRows(_) => slot.states.iter().for_each(|states| states.finish(out)),
    }
}

impl<'a> Machine<'a> {
    /// For blocks of at most `most` positions, or of the routine's `block` if that is fewer.
    pub(super) fn new(routine: &'a Routine, inputs: Inputs<'a>, most: usize) -> Self {
        let lanes = most.clamp(1, routine.block);
        // Registers start on a cache line, and one apart so that they do not meet in the cache's sets.
        let room = |step: &Step| (lanes * step.size).next_multiple_of(LINE) + LINE;
        let mut memory = REGISTERS.take();
        memory.resize(memory.len().max((routine.steps.iter().map(room).sum::<usize>() + LINE) / 8), 0);
        let mut end = memory.as_ptr().addr().wrapping_neg() % LINE;
        let slot = |step: &Step| {
            end += room(step);
            Slot { bytes: end - room(step)..end, ..Slot::default() }
        };
        let (slots, at) = (routine.steps.iter().map(slot).collect(), vec![0; routine.indices.axis_count()]);
        let block = [
            (vec![Rectangle { rows: 0..1, columns: 0..lanes }], lanes),
            Default::default(),
            Default::default(),
        ];
        Self {
            routine,
            inputs,
            memory,
            slots,
            block,
            at,
            places: routine.finals.iter().map(|_| Trail::default()).collect(),
            ahead: Ahead::default(),
        }
    }

    fn forget(&mut self, moved: AxisSet) {
        self.slots
            .iter_mut()
            .zip(&self.routine.steps)
            .for_each(|(slot, step)| slot.filled &= step.axes & moved == 0);
    }

    fn lanes(&self, register: Register, level: Level) -> &[u8] {
        &read(&self.slots, cast_slice(&self.memory), register)
            [..self.block[level as usize].1 * self.routine.steps[register].size]
    }

    /// If all this block's lanes of `register` are sure to be the same: a register whose first lane is that.
    fn uniform(&self, register: Register) -> Option<Register> {
        match &self.routine.steps[register] {
            Step { level: Level::Once, .. } => Some(register),
            Step { action: Action::Spread, arguments, .. } if self.block[Level::Row as usize].1 == 1 => {
                Some(arguments[0])
            }
            _ => None,
        }
    }

    fn cut(&mut self, walk: &Walk, data: &[(usize, Register)], level: Level, trail: &mut Trail) {
        data.iter().for_each(|&(_, register)| self.need(register));
        let (slots, memory) = (&self.slots, cast_slice(&self.memory));
        let lane = |value: usize, lane: usize| {
            let found = data.iter().find(|each| each.0 == value);
            found
                .map_or(0, |&(_, register)| cast_slice::<u8, u32>(read(slots, memory, register))[lane].into())
        };
        walk.cut(&self.routine.indices, &self.block[level as usize].0, &mut self.at, &lane, trail);
    }

    /// Does all of a step's work but for writing its lanes.
    fn prepare(&mut self, register: Register) {
        let Step { action, arguments, level, size, .. } = &self.routine.steps[register];
        if let Action::Coordinates(Address { walk, data })
        | Action::Load(_, Address { walk, data })
        | Action::Choose(Address { walk, data }, _) = action
        {
            let mut trail = std::mem::take(&mut self.slots[register].trail);
            self.cut(walk, data, *level, &mut trail);
            self.slots[register].trail = trail;
        }
        let slot = &mut self.slots[register];
        match action {
            Action::Load(source, _) => {
                slot.lent = stretch(&slot.trail.patches)
                    .and_then(|lanes| self.inputs.get(*source).get(lanes.start * size..lanes.end * size))
            }
            Action::Choose(_, seams) => {
                pick(&slot.trail.patches, seams, &mut slot.picks);
                let reached = slot.picks.iter().fold(0_u64, |reached, pick| reached | 1 << pick.0);
                (0..arguments.len())
                    .filter(|arm| reached >> arm & 1 == 1)
                    .for_each(|arm| self.need(arguments[arm]));
                self.slots[register].lent = match self.slots[register].picks[..] {
                    [(arm, _)] => self.slots[arguments[arm]].lent,
                    _ => None,
                };
            }
            Action::Fold(reducing, _) | Action::FoldRows(reducing) => {
                let mut states = slot.states.take().unwrap_or_else(|| (reducing.start)(0));
                states.restart(self.block[*level as usize].1);
                let each = 1 + usize::from(reducing.masked);
                let turns = if let Action::Fold(_, Some((_, length))) = action {
                    *length
                } else {
                    arguments.len() / each
                };
                for (index, term) in arguments.chunks(each).cycle().take(turns).enumerate() {
                    if let &Action::Fold(_, Some((axis, _))) = action {
                        self.at[axis] = index as i64;
                        self.forget(1 << axis);
                    }
                    let level = if let Action::FoldRows(_) = action { Level::Element } else { *level };
                    let shared =
                        term.get(1).filter(|_| reducing.weighted).and_then(|&mask| self.uniform(mask));
                    let mask = shared.or(term.get(1).copied());
                    [term[0]].into_iter().chain(mask).for_each(|register| self.need(register));
                    let values = self.lanes(term[0], level);
                    let mask = match shared {
                        Some(one) => Some(&self.lanes(one, Level::Row)[..self.routine.steps[one].size]),
                        None => mask.map(|mask| self.lanes(mask, level)),
                    };
                    match action {
                        Action::FoldRows(_) => states.take(
                            values,
                            mask,
                            Cursor { state: 0, index, column: 0, width: 1, length: self.routine.width },
                        ),
                        _ => states.take_across(values, mask, index),
                    }
                }
                self.slots[register].states = Some(states);
            }
            Action::Parameter(_)
            | Action::Coordinates(_)
            | Action::Gather(..)
            | Action::Call(..)
            | Action::Spread => arguments.iter().for_each(|&argument| self.need(argument)),
        }
    }

    fn need(&mut self, register: Register) {
        if std::mem::replace(&mut self.slots[register].filled, true) {
            return;
        }
        self.prepare(register);
        let (step, slot) = (&self.routine.steps[register], &mut self.slots[register]);
        // A loop within it may have forgotten it.
        slot.filled = true;
        if slot.lent.is_none() {
            let (earlier, own) = cast_slice_mut::<u64, u8>(&mut self.memory).split_at_mut(slot.bytes.start);
            let own = &mut own[..self.block[step.level as usize].1 * step.size];
            perform(
                (self.routine, register),
                (&self.inputs, &self.block),
                (&self.slots, earlier),
                &mut self.ahead,
                own,
            );
        }
    }

    /// Moves to the block made of `rectangles`, whose rows follow each other. Computes what is kept, and checks it.
    pub(super) fn enter(&mut self, rectangles: impl Iterator<Item = Rectangle> + Clone) {
        let [_, rows, (own, lanes)] = &mut self.block;
        let shape = |each: &Rectangle| (each.rows.len(), each.columns.clone());
        let alike = own.iter().map(shape).eq(rectangles.clone().map(|each| shape(&each)));
        own.clear();
        own.extend(rectangles);
        (*lanes, rows.1) = own.iter().fold((0, 0), |(lanes, rows), each| {
            (lanes + each.rows.len() * each.columns.len(), rows + each.rows.len())
        });
        rows.0.clear();
        rows.0.extend(
            own.first()
                .map(|first| Rectangle { rows: first.rows.start..first.rows.start + rows.1, columns: 0..1 }),
        );
        self.forget(1 << ROW | AxisSet::from(!alike) << COLUMN);

        let routine = self.routine;
        for (number, &register) in routine.fetched.iter().enumerate() {
            self.need(register);
            if let Some(block) = self.slots[register].lent {
                self.ahead.follow(routine.finals.len() + number, block, 0, routine.steps[register].size);
            }
        }
        self.ahead.restart();
        routine.kept.iter().chain(&routine.checks).for_each(|&register| self.need(register));
        for (&register, mark) in routine.checks.iter().zip(self.inputs.marks.iter().cycle()) {
            let found = simd::fold_exactly(
                cast_slice(self.lanes(register, Level::Element)),
                0,
                |word: u32| word,
                u32::max,
            );
            if found > 0 {
                mark.fetch_max(found, Relaxed);
            }
        }
    }

    /// As [`enter`](Self::enter), for a range of positions: the end of a row, whole rows, and the start of one.
    pub(super) fn run(&mut self, Range { start, end }: Range<usize>) {
        let width = self.routine.width;
        let (first, last) = (start.next_multiple_of(width).min(end), end / width * width);
        let rectangle = |lanes: Range<usize>| {
            let (row, column) = (lanes.start / width, lanes.start % width);
            Rectangle {
                rows: row..lanes.end.div_ceil(width),
                columns: column..column + lanes.len().min(width),
            }
        };
        self.enter(
            [start..first, first..last.max(first), last.max(first)..end]
                .into_iter()
                .filter(|lanes| !lanes.is_empty())
                .map(rectangle),
        );
    }

    /// Starts to fetch the next block of each input that is read in place.
    pub(super) fn expect_next(&self) {
        self.slots.iter().filter_map(|slot| slot.lent).for_each(fetch_after);
    }

    /// The lanes of the routine's kept value with this number.
    pub(super) fn kept(&self, number: usize) -> &[u8] {
        self.lanes(self.routine.kept[number], Level::Element)
    }

    /// Writes the lanes of the routine's stored value with this number to the start of `out`.
    pub(super) fn write(&mut self, number: usize, out: &mut [u8]) {
        let Final { register, level, .. } = self.routine.finals[number];
        let step = &self.routine.steps[register];
        let out = &mut out[..self.block[level as usize].1 * step.size];
        if step.shared || self.slots[register].filled {
            self.need(register);
            out.copy_from_slice(self.lanes(register, level));
        } else {
            self.prepare(register);
            perform(
                (self.routine, register),
                (&self.inputs, &self.block),
                (&self.slots, cast_slice(&self.memory)),
                &mut self.ahead,
                out,
            );
        }
        if !self.routine.fetched.is_empty() {
            // The next block is about to be written, so the one to fetch is that after it.
            self.ahead.follow(number, out, out.len(), step.size);
        }
    }

    /// Writes each of the routine's stored values to its place in one of `outputs`.
    ///
    /// # Safety
    /// No other thread may be storing any of this block's positions.
    pub(super) unsafe fn store(&mut self, outputs: &[Shared<'_>]) {
        let (mut places, finals) = (std::mem::take(&mut self.places), &self.routine.finals);
        if self.routine.woven {
            self.cut(&finals[0].walk, &[], Level::Element, &mut places[0]);
            if let [Patch { rows: 1, columns, first, along, .. }] = places[0].patches[..]
                && along == finals.len() as i64
            {
                finals.iter().for_each(|each| self.need(each.register));
                let (size, mut parts) = (self.routine.steps[finals[0].register].size, [&[][..]; 4]);
                parts
                    .iter_mut()
                    .zip(finals)
                    .for_each(|(part, each)| *part = self.lanes(each.register, Level::Element));
                let weave = with_bits!(B = size => [simd::weave::<B, 2>, simd::weave::<B, 3>, simd::weave::<B, 4>][finals.len() - 2]);
                let bytes = first as usize * size..(first as usize + columns * finals.len()) * size;
                // SAFETY: these are the indices of this block's positions.
                unsafe { outputs[finals[0].output].fill(bytes, |out| weave(out, &parts)) };
                self.places = places;
                return;
            }
        }
        for (number, &Final { register, output, ref walk, level }) in self.routine.finals.iter().enumerate() {
            let size = self.routine.steps[register].size;
            self.cut(walk, &[], level, &mut places[number]);
            if let Some(lanes) = stretch(&places[number].patches) {
                // SAFETY: a stage stores each position at an index of its own.
                unsafe {
                    outputs[output].fill(lanes.start * size..lanes.end * size, |out| self.write(number, out))
                };
                continue;
            }
            self.need(register);
            // SAFETY: as above.
            with_bits!(B = size => unsafe { outputs[output].scatter::<B>(&places[number].patches, self.lanes(register, level)) });
        }
        self.places = places;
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
