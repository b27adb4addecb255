//! From a program to a routine.

use wavefold_base::{Error, Result, raise};
use wavefold_ir::{
    Atom, AxisSet, Code, DType, Function, Index, Instr, Program, Reducer, Search, Stage, Store, Value,
};

use super::access;
use super::functions::{self, Priced, SIMPLE};
use super::lane::{from_half, lane_type, with_lane};
use super::reducing::Reducing;
use super::routine::{Action, Address, Final, LONG_ROW, Level, Register, Routine, Source, Step, WHOLE_SHARE};
use super::simd::{BLOCK, Loop};
use super::space::{COLUMN, ROW, Space};
use super::walk::Walk;

/// The fewest positions that pay for calling each loop.
const MIN_BLOCK: usize = 1024;
/// The registers that change should fit a core's nearest cache.
const REGISTER_BYTES: usize = 16 << 10;
/// A routine that takes fewer cycles a position keeps the bus busy by itself.
const MIN_FETCHING_CYCLES: f64 = 0.35;
/// Fewer positions are likely to be in a cache already.
const MIN_FETCHING_COUNT: usize = 1 << 19;
/// What was read this many elements ago is likely to be in a cache still.
const CACHED: i64 = 1 << 18;
/// The cycles that it takes to move one element alone, and to start on a row.
const STRIDED: f64 = 1.0;
const PER_ROW: f64 = 16.0;

pub(super) fn refuse(code: &Code) -> Error {
    raise::unsupported(
        format!("the WGSL `{}`", code.title),
        "a GPU adapter, since WGSL cannot run on the CPU",
    )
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

/// The ends of the long stretches of columns within which no choice changes, if there are folds to share them.
fn seams(program: &Program, width: usize) -> Vec<usize> {
    let (indices, mut unsure) = (&program.indices, vec![(0, 0), (width as i64, width as i64)]);
    let folds = program.instrs.iter().any(|instr| matches!(instr, Instr::Fold { slides: Some(_), .. }));
    for instr in program.instrs.iter().filter(|_| folds) {
        let Instr::Choose { selector, seams, .. } = instr else { continue };
        let (along, others): (Vec<_>, Vec<_>) =
            indices[*selector].terms.iter().partition(|term| indices.axes_of(term.0) >> COLUMN & 1 == 1);
        if matches!(along[..], [(atom, 1)] if indices[atom] == Atom::Axis(COLUMN)) {
            let (low, high) = indices.range_of(&others, indices[*selector].offset);
            unsure.extend(seams.iter().map(|seam| (seam - high, seam - low)));
        }
    }
    unsure.sort_unstable();
    let (mut reached, mut ends) = (0, Vec::new());
    for (start, end) in unsure {
        ends.extend(
            [reached, start].map(|at| at as usize).iter().filter(|_| start - reached >= LONG_ROW as i64),
        );
        reached = reached.max(end);
    }
    ends.retain(|end| (1..width).contains(end));
    ends.dedup();
    ends
}

/// What a routine is to compute.
#[derive(Default)]
pub(super) struct Wanted {
    /// In lanes.
    pub(super) kept: Vec<Value>,
    pub(super) checks: Vec<Value>,
    /// For each element, and for each row.
    pub(super) stores: Vec<Store>,
    pub(super) row_stores: Vec<Store>,
    /// The value and any mask of each of the stage's reductions, if the routine is to reduce its own rows.
    pub(super) rows: Vec<(Value, Option<Value>)>,
}

struct Translator<'a> {
    program: &'a Program,
    width: usize,
    steps: Vec<Step>,
    /// That of each value so far.
    registers: Vec<Register>,
}

impl Translator<'_> {
    /// A step that depends on `axes` besides its arguments.
    fn step(
        &mut self,
        action: Action,
        arguments: &[Register],
        axes: AxisSet,
        size: usize,
        cycles: f64,
    ) -> Register {
        let own =
            [Level::Once, Level::Row, Level::Element][usize::from(axes != 0) + (axes >> COLUMN & 1) as usize];
        let level = arguments.iter().fold(own, |level, &argument| level.max(self.steps[argument].level));
        let arguments = Vec::from_iter(arguments.iter().map(|&argument| self.at_level(argument, level)));
        self.add(action, arguments, level, axes, size, cycles)
    }

    fn add(
        &mut self,
        action: Action,
        arguments: Vec<Register>,
        level: Level,
        axes: AxisSet,
        size: usize,
        cycles: f64,
    ) -> Register {
        let axes =
            arguments.iter().fold(axes | AxisSet::from(level == Level::Row) << ROW, |axes, &argument| {
                axes | self.steps[argument].axes
            });
        arguments.iter().for_each(|&argument| self.steps[argument].shared = true);
        let cycles = [0.0, cycles / self.width as f64, cycles][level as usize];
        self.steps.push(Step { action, arguments, size, level, axes, shared: false, cycles, share: 0 });
        self.steps.len() - 1
    }

    fn push(&mut self, action: Action, arguments: &[Register], size: usize, cycles: f64) -> Register {
        self.step(action, arguments, 0, size, cycles)
    }

    /// `register`, with as many lanes as `level` has.
    fn at_level(&mut self, register: Register, level: Level) -> Register {
        if (self.steps[register].level, level) != (Level::Row, Level::Element) {
            return register;
        }
        let spreads = |step: &Step| matches!(step.action, Action::Spread) && step.arguments == [register];
        self.steps.iter().position(spreads).unwrap_or_else(|| {
            let (size, cycles) = (self.steps[register].size, SIMPLE + PER_ROW / self.width as f64);
            self.add(Action::Spread, vec![register], level, 1 << COLUMN, size, cycles)
        })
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

    /// Whether `index` is the position plus a number.
    fn is_in_order(&self, index: Index) -> bool {
        let indices = &self.program.indices;
        let step = |&(atom, times): &(_, i64)| {
            [(Atom::Axis(ROW), self.width as i64), (Atom::Axis(COLUMN), 1)].contains(&(indices[atom], times))
        };
        indices[index].terms.iter().all(step)
    }

    /// About what it takes to move an element to or from `index`, unless it can stay where it is.
    fn moving(&self, index: Index) -> f64 {
        let steps = [ROW, COLUMN].map(|axis| self.program.indices.slope(index, axis));
        let data = self.program.data_in(index);
        match steps {
            _ if data.iter().any(|&value| self.program.axes[value] >> COLUMN & 1 == 1) => 4.0 * PER_ROW,
            _ if !data.is_empty() => SIMPLE + 4.0 * PER_ROW / self.width as f64,
            [down, 1] if down == self.width as i64 => 0.0,
            [_, 0 | 1] => (SIMPLE + PER_ROW / self.width as f64).min(STRIDED),
            _ => STRIDED + 1.0 / self.width as f64,
        }
    }

    /// A step that follows `index`, and takes `arguments` too.
    fn follow(
        &mut self,
        index: Index,
        action: impl FnOnce(Address) -> Action,
        arguments: &[Register],
        size: usize,
        cycles: f64,
    ) -> Register {
        let (indices, values) = (&self.program.indices, self.program.data_in(index));
        let all = Vec::from_iter(
            arguments.iter().copied().chain(values.iter().map(|&value| self.registers[value])),
        );
        let register = self.step(Action::Spread, &all, indices.axes(index), size, cycles);
        let step = &mut self.steps[register];
        let data = values.into_iter().zip(step.arguments.split_off(arguments.len())).collect();
        step.action = action(Address { walk: Walk::new(indices, index), data });
        register
    }

    fn load(&mut self, source: Source, index: Index, size: usize) -> Register {
        let sum = &self.program.indices[index];
        match sum.terms[..]
            .iter()
            .map(|&(atom, times)| (self.program.indices[atom], times))
            .collect::<Vec<_>>()[..]
        {
            [(Atom::Data(value), times)] => {
                self.push(Action::Gather(source, [times, sum.offset]), &[self.registers[value]], size, 4.0)
            }
            _ => self.follow(
                index,
                |place| Action::Load(source, place),
                &[],
                size,
                SIMPLE + self.moving(index),
            ),
        }
    }

    fn terms(&self, terms: &[(Value, Option<Value>)]) -> Vec<Register> {
        terms
            .iter()
            .flat_map(|&(value, mask)| [value].into_iter().chain(mask))
            .map(|value| self.registers[value])
            .collect()
    }

    fn instr(&mut self, stage: &Stage, wanted: &Wanted, value: Value) -> Result<Register> {
        let (instr, dtype) = (&self.program.instrs[value], self.program.dtypes[value]);
        let (operands, size) = (instr.operands(), lane_type(dtype).bytes());
        let arguments = Vec::from_iter(operands.iter().map(|&value| self.registers[value]));
        let first = operands.first().map_or(dtype, |&value| self.program.dtypes[value]);
        Ok(match *instr {
            Instr::Coordinate(index) => {
                self.follow(index, Action::Coordinates, &[], size, SIMPLE + self.moving(index))
            }
            Instr::Parameter(id) => {
                let bits = self.push(Action::Parameter(id), &[], dtype.bytes(), 0.0);
                self.decode(bits, dtype)
            }
            Instr::Load(id, at) if stage.holds(id) => {
                let number = stage.reductions.iter().position(|reduction| reduction.id == id).unwrap_or(0);
                let Some(&term) = wanted.rows.get(number) else {
                    return Ok(self.load(Source::Reduced(number), at, size));
                };
                let reducing = Reducing::new(
                    stage.reductions[number].reducer,
                    stage.reductions[number].dtype,
                    term.1.is_some(),
                )?;
                let arguments = self
                    .terms(&[term])
                    .into_iter()
                    .map(|register| self.at_level(register, Level::Element))
                    .collect();
                let cycles = reducing.cycles * self.width as f64 + 2.0 * PER_ROW;
                self.add(Action::FoldRows(reducing), arguments, Level::Row, 0, size, cycles)
            }
            Instr::Load(id, at) => {
                let bits = self.load(Source::Vertex(id), at, dtype.bytes());
                self.decode(bits, dtype)
            }
            Instr::Call(function, _) => self.call(function, &arguments, first, dtype)?,
            Instr::Search(how, table, _) => {
                let cycles = if how == Search::EvenBin { 7.0 } else { 40.0 };
                self.push(
                    Action::Call(searcher(how, first), Some(Source::Vertex(table))),
                    &arguments,
                    size,
                    cycles,
                )
            }
            Instr::Choose { selector, ref seams, .. } => {
                let cycles = SIMPLE + PER_ROW * arguments.len() as f64 / self.width as f64;
                self.follow(selector, |place| Action::Choose(place, seams.clone()), &arguments, size, cycles)
            }
            // A few values need no wider total.
            Instr::Fold { reducer: Reducer::Sum, ref terms, axis: None, length: 2.., .. }
                if terms[0].1.is_none() =>
            {
                let (last, (run, cycles)) = (arguments.len() - 1, functions::last_addition(dtype));
                let front = arguments[1..last].iter().try_fold(arguments[0], |sum, &term| {
                    self.call(Function::Add, &[sum, term], dtype, dtype)
                })?;
                self.push(Action::Call(run, None), &[front, arguments[last]], size, cycles)
            }
            Instr::Fold { reducer, ref terms, axis, length, .. } => {
                let reducing = Reducing::new(reducer, first, terms[0].1.is_some())?;
                let cycles = 2.0 * reducing.cycles * length as f64 + 4.0 * SIMPLE;
                let register = self.push(
                    Action::Fold(reducing, axis.map(|axis| (axis, length))),
                    &arguments,
                    size,
                    cycles,
                );
                self.steps[register].axes &= !axis.map_or(0, |axis| 1 << axis);
                register
            }
            Instr::Foreign(ref code, ..) => return Err(refuse(code)),
        })
    }

    /// The loads that bring memory into the cache. Those of a stencil follow the one that is furthest on.
    fn leaders(&self, space: &Space) -> Vec<Register> {
        let middle = [space.height, space.width].map(|extent| extent as i64 / 2).map(|at| at..at + 1);
        let start = |(instr, &register): (&Instr, &Register)| match (instr, &self.steps[register]) {
            (&Instr::Load(id, at), Step { action: Action::Load(_, address), level: Level::Element, .. })
                if address.data.is_empty() =>
            {
                Some((id, self.program.indices.bounds(at, &middle).first()?.start, register))
            }
            _ => None,
        };
        let loads = Vec::from_iter(self.program.instrs.iter().zip(&self.registers).filter_map(start));
        let follows = |&(id, start, _): &(_, i64, _)| {
            loads.iter().any(|other| other.0 == id && (1..CACHED).contains(&(other.1 - start)))
        };
        loads.iter().filter(|load| !follows(load)).map(|load| load.2).collect()
    }

    fn held(&mut self, values: &[Value]) -> Vec<Register> {
        let registers =
            Vec::from_iter(values.iter().map(|&value| self.at_level(self.registers[value], Level::Element)));
        registers.iter().for_each(|&register| self.steps[register].shared = true);
        registers
    }
}

impl Routine {
    /// `program` has the axes of `space`.
    pub(super) fn new(stage: &Stage, program: Program, space: &Space, wanted: &Wanted) -> Result<Self> {
        let mut translator =
            Translator { program: &program, width: space.width, steps: Vec::new(), registers: Vec::new() };
        for (value, repeats) in program.repeats().into_iter().enumerate() {
            let first = translator.steps.len();
            let register = translator.instr(stage, wanted, value)?;
            translator.steps[first..].iter_mut().for_each(|step| step.cycles *= repeats as f64);
            translator.registers.push(register);
        }
        let (kept, checks) = (translator.held(&wanted.kept), translator.held(&wanted.checks));
        let (mut finals, mut cycles) = (Vec::<Final>::new(), 0.0);
        for (stores, level) in [(&wanted.stores, Level::Element), (&wanted.row_stores, Level::Row)] {
            for &Store { id, at, value } in stores {
                let bits = translator.encode(translator.registers[value], program.dtypes[value]);
                let register = translator.at_level(bits, level);
                let step = &mut translator.steps[register];
                step.shared |= step.level != level || finals.iter().any(|other| other.register == register);
                let output = stage.written().position(|other| other == id).unwrap_or(0);
                finals.push(Final { register, output, walk: Walk::new(&program.indices, at), level });
                cycles += translator.moving(at);
            }
        }
        let in_place = match (&wanted.kept[..], &checks[..], &kept[..]) {
            (&[value], [], &[register]) => match (&program.instrs[value], &translator.steps[register]) {
                (&Instr::Load(_, at), &Step { action: Action::Load(source, _), size, .. })
                    if translator.is_in_order(at)
                        && program.indices[at].terms.len() == usize::from(space.height > 1) + 1 =>
                {
                    usize::try_from(program.indices[at].offset).ok().map(|first| (source, first, size))
                }
                _ => None,
            },
            _ => None,
        };
        let woven = |(number, store): (i64, &Store)| {
            let [own, first] = [store.at, wanted.stores[0].at].map(|at| &program.indices[at]);
            store.id == wanted.stores[0].id && own.terms == first.terms && own.offset == first.offset + number
        };
        let woven = (2..=4).contains(&finals.len())
            && wanted.row_stores.is_empty()
            && (0..).zip(&wanted.stores).all(woven);
        // A row that is reduced must lie in one block.
        let (seams, least_block) = if wanted.rows.is_empty() {
            (seams(&program, space.width), 0)
        } else {
            (Vec::new(), space.width)
        };
        let leaders = translator.leaders(space);
        let Translator { steps, width, .. } = translator;
        cycles += steps.iter().map(|step| step.cycles).sum::<f64>();
        let mut routine = Self {
            indices: program.indices,
            steps,
            kept,
            checks,
            finals,
            woven,
            seams,
            width,
            in_place,
            cycles,
            ..Self::default()
        };
        routine.pace(space.height.saturating_mul(width), leaders);
        routine.block = routine.block.max(least_block);
        Ok(routine)
    }

    /// Chooses the size of a block, and shares the fetching of the next among the loops by their cost.
    fn pace(&mut self, count: usize, leaders: Vec<Register>) {
        let calls = || {
            self.steps
                .iter()
                .filter(|step| step.level == Level::Element && matches!(step.action, Action::Call(..)))
        };
        let (cycles, bytes) =
            (calls().map(|step| step.cycles).sum::<f64>(), calls().map(|step| step.size).sum::<usize>());
        self.block = 1 << (REGISTER_BYTES / bytes.max(1)).clamp(MIN_BLOCK, BLOCK).ilog2();
        let branches = self
            .steps
            .iter()
            .any(|step| matches!(step.action, Action::Choose(..) | Action::Fold(_, Some(_))));
        if cycles >= MIN_FETCHING_CYCLES && count >= MIN_FETCHING_COUNT && !branches {
            self.fetched = leaders;
            self.steps
                .iter_mut()
                .for_each(|step| step.share = (step.cycles / cycles * WHOLE_SHARE as f64) as usize);
        }
    }
}
