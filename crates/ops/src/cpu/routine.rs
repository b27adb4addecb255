//! A stage's program, as loops over blocks that stay in the cache.

use wavefold_core::{Result, raise};

use super::access;
use super::functions::{self, Priced, SIMPLE};
use super::lane::{from_half, lane_type, with_bits, with_lane};
use super::simd::Loop;
use crate::DType;
use crate::graph::{Function, Id, Layout, Search};
use crate::schedule::{Instr, Program, Value};

/// The most positions in a block, and the fewest that pay for calling each loop.
pub(super) const BLOCK: usize = 4096;
const MIN_BLOCK: usize = 512;
/// The registers that change should fit a core's nearest cache.
const REGISTER_BYTES: usize = 16 << 10;
/// A routine that takes fewer cycles a position keeps the bus busy by itself.
const MIN_FETCHING_CYCLES: f64 = 0.8;
/// Fewer positions are likely to be in a cache already.
const MIN_FETCHING_COUNT: usize = 1 << 19;
pub(super) const WHOLE_SHARE: usize = 256;

/// A step's place in its routine, and so the block that it fills.
pub(super) type Register = usize;

/// An array that a routine reads.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Vertex(Id),
    /// The results, in lanes, of the stage's reduction with this number.
    Reduced(usize),
}

#[derive(Clone)]
pub(super) enum Action {
    Parameter(Id),
    /// The indices that a layout takes the positions to.
    Walk(Layout),
    /// The same, for the indices in the first argument.
    Reindex(Layout),
    Load(Source, Layout),
    /// With an array as its third argument, if there is one.
    Call(Loop, Option<Source>),
}

#[derive(Clone)]
pub(super) struct Step {
    pub(super) action: Action,
    pub(super) arguments: Vec<Register>,
    /// The size of one of its lanes.
    pub(super) size: usize,
    /// Whether it is the same for every position, and so is computed once.
    pub(super) uniform: bool,
    /// Whether anything reads its register.
    pub(super) needed: bool,
    cycles: f64,
    /// Its part in fetching the next block, out of [`WHOLE_SHARE`].
    pub(super) share: usize,
}

#[derive(Default)]
pub(super) struct Routine {
    pub(super) steps: Vec<Step>,
    /// Where each of the values that were asked for in lanes is.
    pub(super) kept: Vec<Register>,
    /// Where what each check finds is.
    pub(super) checks: Vec<Register>,
    /// For each that was asked for as it is stored, a last step that writes it straight to its place.
    pub(super) finals: Vec<Step>,
    /// The positions in a block.
    pub(super) block: usize,
    /// Whether it computes enough to fetch memory meanwhile.
    pub(super) fetches: bool,
}

fn searcher(how: Search, dtype: DType) -> Loop {
    macro_rules! loops {
        ($stored:ty => $widen:expr) => {
            match how {
                Search::Left => {
                    (|out, given| access::search::<$stored, _>(Search::Left, out, given, $widen)) as Loop
                }
                Search::Right => |out, given| access::search::<$stored, _>(Search::Right, out, given, $widen),
                Search::Bin | Search::EvenBin => {
                    |out, given| access::search::<$stored, _>(Search::Bin, out, given, $widen)
                }
            }
        };
    }
    match dtype {
        DType::U8 => loops!(u8 => u32::from),
        DType::I8 => loops!(i8 => i32::from),
        DType::U16 => loops!(u16 => u32::from),
        DType::I16 => loops!(i16 => i32::from),
        DType::F16 => loops!(u16 => from_half),
        _ => with_lane!(T = dtype => loops!(T => |entry| entry)),
    }
}

impl Routine {
    fn push(&mut self, action: Action, arguments: &[Register], size: usize, cycles: f64) -> Register {
        let uniform = match &action {
            Action::Walk(layout) | Action::Load(_, layout) => layout.dims.iter().all(|dim| dim.stride == 0),
            _ => arguments.iter().all(|&argument| self.steps[argument].uniform),
        };
        self.steps.push(Step {
            action,
            arguments: arguments.to_vec(),
            size,
            uniform,
            needed: false,
            cycles,
            share: 0,
        });
        self.steps.len() - 1
    }

    /// `from` through a loop, if there is one, to lanes of `size`.
    fn through(&mut self, priced: Option<Priced>, from: Register, size: usize) -> Register {
        priced.map_or(from, |(run, cycles)| self.push(Action::Call(run, None), &[from], size, cycles))
    }

    fn decode(&mut self, bits: Register, dtype: DType) -> Register {
        self.through(functions::decode(dtype), bits, 4)
    }

    fn encode(&mut self, lanes: Register, dtype: DType) -> Register {
        self.through(functions::encode(dtype), lanes, dtype.bytes())
    }

    fn load(&mut self, source: Source, index: Register, size: usize) -> Register {
        match self.steps[index].action.clone() {
            Action::Walk(layout) => {
                let cycles = if matches!(layout.innermost().stride, 0 | 1) { SIMPLE } else { 2.0 };
                self.push(Action::Load(source, layout), &[], size, cycles)
            }
            _ => self.push(
                Action::Call(with_bits!(B = size => access::gather::<B> as Loop), Some(source)),
                &[index],
                size,
                4.0,
            ),
        }
    }

    fn call(
        &mut self,
        function: Function,
        arguments: &[Register],
        from: DType,
        to: DType,
    ) -> Result<Register> {
        let size = lane_type(to).bytes();
        let result = match function {
            Function::Cast => self.through(functions::cast(from, to), arguments[0], size),
            Function::Bitcast => {
                let bits = self.encode(arguments[0], from);
                self.decode(bits, to)
            }
            _ => {
                let found = functions::find(function, if function == Function::Select { to } else { from });
                let (run, cycles) = found.ok_or_else(|| {
                    raise::unsupported(function.name(), format!("another type than {from}"))
                })?;
                self.push(Action::Call(run, None), arguments, size, cycles)
            }
        };
        if function.stays_narrow(to) {
            return Ok(result);
        }
        let bits = self.encode(result, to);
        Ok(self.decode(bits, to))
    }

    /// Computes the values in `kept` and `checks` into registers, and those in `stored` into memory, for
    /// `count` positions.
    pub(super) fn new(
        program: &Program,
        [kept, checks, stored]: [&[Value]; 3],
        count: usize,
    ) -> Result<Self> {
        let mut routine = Self { block: BLOCK, ..Self::default() };
        let mut registers: Vec<Register> = Vec::with_capacity(program.instrs.len());
        for &(ref instr, dtype) in &program.instrs {
            let arguments: Vec<Register> = instr.arguments().iter().map(|&value| registers[value]).collect();
            let first = instr.arguments().first().map_or(dtype, |&value| program.instrs[value].1);
            registers.push(match instr {
                Instr::Position => routine.push(Action::Walk(Layout::of([])), &[], 4, SIMPLE),
                Instr::Reindex(Program::POSITION, layout) => {
                    routine.push(Action::Walk(layout.clone()), &[], 4, 2.0 * SIMPLE)
                }
                Instr::Reindex(_, layout) => routine.push(
                    Action::Reindex(layout.clone()),
                    &arguments,
                    4,
                    8.0 * layout.dims.len() as f64,
                ),
                Instr::Parameter(id) => {
                    let bits = routine.push(Action::Parameter(*id), &[], dtype.bytes(), 0.0);
                    routine.decode(bits, dtype)
                }
                Instr::Load(id, _) => {
                    let bits = routine.load(Source::Vertex(*id), arguments[0], dtype.bytes());
                    routine.decode(bits, dtype)
                }
                Instr::Reduced(number) => routine.load(
                    Source::Reduced(*number),
                    registers[Program::POSITION],
                    lane_type(dtype).bytes(),
                ),
                Instr::Call(function, _) => routine.call(*function, &arguments, first, dtype)?,
                Instr::Search(how, table, _) => {
                    let cycles = if *how == Search::EvenBin { 7.0 } else { 40.0 };
                    routine.push(
                        Action::Call(searcher(*how, first), Some(Source::Vertex(*table))),
                        &arguments,
                        4,
                        cycles,
                    )
                }
                Instr::Foreign(code, ..) => return Err(super::refuse(code)),
            });
        }
        [routine.kept, routine.checks] =
            [kept, checks].map(|values| values.iter().map(|&value| registers[value]).collect());
        let stored: Vec<Register> =
            stored.iter().map(|&value| routine.encode(registers[value], program.instrs[value].1)).collect();
        routine.finish(&stored);
        routine.pace(count);
        Ok(routine)
    }

    /// Makes the last steps, and finds which of the others are needed.
    fn finish(&mut self, stored: &[Register]) {
        for &register in stored {
            let step = &self.steps[register];
            let shared = step.uniform
                || self.checks.contains(&register)
                || self.steps.iter().any(|other| other.arguments.contains(&register));
            let copy = Step {
                action: Action::Call(functions::copy, None),
                arguments: vec![register],
                cycles: SIMPLE,
                ..*step
            };
            self.finals.push(if shared { copy } else { step.clone() });
        }
        let mut pending: Vec<Register> = self
            .finals
            .iter()
            .flat_map(|step| &step.arguments)
            .chain(&self.kept)
            .chain(&self.checks)
            .copied()
            .collect();
        while let Some(register) = pending.pop() {
            if !std::mem::replace(&mut self.steps[register].needed, true) {
                pending.extend(&self.steps[register].arguments);
            }
        }
    }

    /// Chooses the size of a block, and shares the fetching of the next among the loops by their cost.
    fn pace(&mut self, count: usize) {
        let calls = || self.varying().filter(|step| matches!(step.action, Action::Call(..)));
        let (cycles, bytes) =
            (calls().map(|step| step.cycles).sum::<f64>(), calls().map(|step| step.size).sum::<usize>());
        self.block = 1 << (REGISTER_BYTES / bytes.max(1)).clamp(MIN_BLOCK, BLOCK).ilog2();
        self.fetches = cycles >= MIN_FETCHING_CYCLES && count >= MIN_FETCHING_COUNT;
        if self.fetches {
            self.steps
                .iter_mut()
                .chain(&mut self.finals)
                .for_each(|step| step.share = (step.cycles / cycles * WHOLE_SHARE as f64) as usize);
        }
    }

    fn varying(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.needed && !step.uniform).chain(&self.finals)
    }

    /// About how many of a core's cycles each position takes.
    pub(super) fn cycles(&self) -> f64 {
        self.varying().map(|step| step.cycles).sum()
    }

    /// If it reads across an array's rows: how many positions apart two neighbours in memory are.
    pub(super) fn pitch(&self) -> Option<usize> {
        self.varying().find_map(|step| match &step.action {
            Action::Load(_, layout) => Some(layout.domain()[layout.fast_axis()?].stride as usize),
            _ => None,
        })
    }
}
