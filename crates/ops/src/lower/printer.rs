//! Writes a program's values as WGSL. This is the one place where a loop nest becomes text.

use wavefold_ir::{AxisSet, DType, Id, Index, Instr, Reducer, Value};

use super::blocks::{Block, Bundle, arrange, needed, quotient_of, with_quotients_together};
use super::cells::cell_of;
use super::kernel::Kernel;
use super::operand::{Access, Reach};
use super::scribe::Scribe;
use super::search;
use super::snippet::{call, each_lane, listed, padded_quad, read_element, reducer_item, register};

/// A fold's value, its reducer, its terms and their type.
type Fold<'a> = (Value, Reducer, &'a [(Value, Option<Value>)], DType);

impl Scribe {
    /// Writes `roots`, and all that they need.
    pub(super) fn compute(&mut self, kernel: &mut Kernel<'_>, roots: &[Value]) {
        let frame = self.frame.clone();
        kernel.too_wide |= frame.program.wide;
        let blocks = arrange(kernel.graph, &frame.program, roots, |value| self.given.contains_key(&value));
        self.block(kernel, &blocks, 0);
    }

    /// Of what `roots` need, the last values that depend on no axis but `axes`.
    pub(super) fn invariants(&self, roots: &[Value], axes: AxisSet) -> Vec<Value> {
        let (program, given) = (&self.frame.program, |value| self.given.contains_key(&value));
        let fixed = |value: Value| program.axes[value] & !axes == 0;
        let needed = needed(program, roots, |value| given(value) || fixed(value));
        let worthwhile =
            |value: Value| !given(value) && !matches!(program.instrs[value], Instr::Parameter(_));
        (0..needed.len()).filter(|&value| needed[value] && fixed(value) && worthwhile(value)).collect()
    }

    /// Computes `values` into variables that later functions can use.
    pub(super) fn hold(&mut self, kernel: &mut Kernel<'_>, values: &[Value]) {
        self.compute(kernel, values);
        for &value in values {
            kernel.add(format!("var<private> held{value}: {};", register(self.frame.program.dtypes[value])));
            self.line(format!("held{value} = v{value};"));
            self.given.insert(value, format!("held{value}"));
        }
    }

    pub(super) fn reach(&self, at: Index) -> Reach {
        Reach::At(self.frame.clone(), at)
    }

    fn block(&mut self, kernel: &mut Kernel<'_>, blocks: &[Block], number: usize) {
        for bundle in &with_quotients_together(&self.frame.clone().program, &blocks[number]) {
            self.bundle(kernel, blocks, bundle);
        }
    }

    fn define(&mut self, value: Value, code: String) {
        self.line(format!("let v{value} = {code};"));
    }

    fn bundle(&mut self, kernel: &mut Kernel<'_>, blocks: &[Block], bundle: &Bundle) {
        let (frame, first) = (self.frame.clone(), bundle.values[0]);
        let (program, dtype) = (&frame.program, frame.program.dtypes[first]);
        let code = match &program.instrs[first] {
            &Instr::Coordinate(index) => self.index(kernel, index),
            &Instr::Parameter(id) => format!("decode_{dtype}({})", kernel.scalar(id)),
            Instr::Call(..) if bundle.values.len() > 1 => return self.quotients(&bundle.values),
            Instr::Call(function, arguments) => {
                call(*function, program.dtypes[arguments[0]], dtype, &listed(self.names(arguments)))
            }
            Instr::Search(how, table, arguments) => {
                let (function, bounds) = search::declare(kernel, *how, *table, &self.names(&arguments[1..]));
                format!("{function}({}, {})", self.name(arguments[0]), self.shared(bounds))
            }
            Instr::Foreign(code, _, arguments) => {
                kernel.include(code);
                let results = self.shared(format!(
                    "{}({})",
                    code.symbol("wavefold_call"),
                    listed(self.names(arguments))
                ));
                for &value in &bundle.values {
                    if let Instr::Foreign(_, number, _) = program.instrs[value] {
                        self.define(value, format!("{results}.r{number}_value"));
                    }
                }
                return;
            }
            &Instr::Load(id, at) => return self.load(kernel, id, at, &bundle.values),
            Instr::Choose { selector, seams, .. } => {
                return self.branch(kernel, blocks, bundle, *selector, seams);
            }
            &Instr::Fold { axis, length, .. } => return self.fold(kernel, blocks, bundle, axis, length),
        };
        self.define(first, code);
    }

    fn quotients(&mut self, values: &[Value]) {
        let operands =
            Vec::from_iter(values.iter().filter_map(|&value| quotient_of(&self.frame.program, value)));
        let [tops, bottoms] =
            [0, 1].map(|side| each_lane(|lane| self.name(operands[lane % operands.len()][side])));
        let quad = self.shared(format!("div_quad_f32(vec4({tops}), vec4({bottoms}))"));
        values.iter().enumerate().for_each(|(lane, &value)| self.define(value, format!("{quad}[{lane}]")));
    }

    /// Several `values` lie in one quad.
    fn load(&mut self, kernel: &mut Kernel<'_>, id: Id, first: Index, values: &[Value]) {
        let (frame, dtype) = (self.frame.clone(), kernel.graph[id].dtype);
        for &value in values {
            let at = frame.program.instrs[value].index().unwrap_or(first);
            let cell = cell_of(&frame.program.indices, at).filter(|_| values.len() > 1);
            let array = kernel.bind_vertex(id, Access::Read, cell.is_some(), self.reach(at));
            let code = match cell {
                Some(((terms, offset), lane)) => {
                    let cell = self.sum(kernel, &terms, offset);
                    format!(
                        "decode_{dtype}({}[{lane}])",
                        self.shared(format!("unpack_{}(quad_{array}({cell}))", dtype.bytes() * 8))
                    )
                }
                None => read_element(&array, dtype, &self.index(kernel, at)),
            };
            self.define(value, code);
        }
    }

    fn branch(
        &mut self,
        kernel: &mut Kernel<'_>,
        blocks: &[Block],
        bundle: &Bundle,
        selector: Index,
        seams: &[i64],
    ) {
        let (frame, place) = (self.frame.clone(), self.index(kernel, selector));
        for &value in &bundle.values {
            self.line(format!("var v{value}: {};", register(frame.program.dtypes[value])));
        }
        let beside =
            Vec::from_iter(frame.program.indices[selector].terms.iter().map(|&(atom, _)| (atom, i64::MIN)));
        for arm in 0..=seams.len() {
            let test =
                seams.get(arm).map(|&seam| format!("if {place} < {}", self.number(kernel, &beside, seam)));
            self.open(Vec::from_iter((arm > 0).then(|| "else".to_owned()).into_iter().chain(test)).join(" "));
            self.block(kernel, blocks, bundle.inner + arm);
            for &value in &bundle.values {
                self.line(format!("v{value} = {};", self.name(frame.program.instrs[value].operands()[arm])));
            }
            self.close();
        }
    }

    /// Has a fold's state take in its terms, a quad at a time. In a loop, `bounds` are the code for the number of the
    /// first, and for how many there are in all.
    fn absorb(&mut self, &(value, reducer, terms, dtype): &Fold<'_>, bounds: Option<[&str; 2]>) {
        for (number, terms) in terms.chunks(4).enumerate() {
            let values = padded_quad(dtype, &Vec::from_iter(terms.iter().map(|term| self.name(term.0))));
            let counts = |lane: usize| {
                terms.get(lane).map_or("false".to_owned(), |term| {
                    term.1.map_or("true".to_owned(), |mask| self.name(mask))
                })
            };
            let (index, within) = match bounds {
                Some([first, length]) => {
                    (format!("{first} + LANES"), format!(" & ({first} + LANES < vec4({length}))"))
                }
                None => (format!("{}u + LANES", 4 * number), String::new()),
            };
            let absorb = reducer_item(reducer, "absorb", dtype);
            self.line(format!(
                "s{value} = {absorb}(s{value}, {values}, vec4({}){within}, {index});",
                each_lane(counts)
            ));
        }
    }

    /// The same for one term of each of some weighted sums. Those with one weight share the test of it.
    fn weigh(&mut self, folds: &[Fold<'_>], term: usize, bounds: Option<[&str; 2]>) {
        let mut folds = folds.to_vec();
        folds.sort_by_key(|fold| fold.2[term].1);
        for alike in folds.chunk_by(|one, next| one.2[term].1 == next.2[term].1) {
            let (_, reducer, terms, dtype) = alike[0];
            let Some(weight) = terms[term].1.map(|weight| self.name(weight)) else { continue };
            let within =
                bounds.map_or(String::new(), |[first, length]| format!(" & ({first} + {term}u < {length})"));
            self.open(format!("if to_bool_{}({weight}){within}", register(dtype)));
            for &(value, _, terms, _) in alike {
                let (absorb, own) = (reducer_item(reducer, "absorb", dtype), self.name(terms[term].0));
                self.line(format!("s{value} = {absorb}(s{value}, {own}, {weight});"));
            }
            self.close();
        }
    }

    fn fold(
        &mut self,
        kernel: &mut Kernel<'_>,
        blocks: &[Block],
        bundle: &Bundle,
        axis: Option<usize>,
        length: usize,
    ) {
        let frame = self.frame.clone();
        let folds =
            Vec::from_iter(bundle.values.iter().filter_map(|&value| match &frame.program.instrs[value] {
                Instr::Fold { reducer, terms, .. } => {
                    Some((value, *reducer, &terms[..], frame.program.dtypes[terms[0].0]))
                }
                _ => None,
            }));
        for &(value, reducer, _, dtype) in &folds {
            self.line(format!("var s{value} = {}();", reducer_item(reducer, "identity", dtype)));
        }
        let each = folds[0].2.len();
        let turn = axis.map(|axis| (format!("a{axis} * {each}u"), axis, kernel.parameter(length as i64)));
        if let Some((first, axis, length)) = &turn {
            self.open(format!("for (var a{axis} = 0u; {first} < {length}; a{axis}++)"));
            self.block(kernel, blocks, bundle.inner);
        }
        let bounds = turn.as_ref().map(|(first, _, length)| [&first[..], length]);
        match folds[0].1 {
            Reducer::Weighted => (0..each).for_each(|term| self.weigh(&folds, term, bounds)),
            _ => folds.iter().for_each(|fold| self.absorb(fold, bounds)),
        }
        if turn.is_some() {
            self.close();
        }
        for &(value, reducer, _, dtype) in &folds {
            self.define(value, format!("{}(s{value})", reducer_item(reducer, "finish", dtype)));
        }
    }

    /// Writes the stage's checks of what some points have `found`. Each counts only if its code in `real` holds.
    pub(super) fn check(
        &mut self,
        kernel: &mut Kernel<'_>,
        found: &[&[Value]],
        real: impl Fn(&mut Self, &mut Kernel<'_>, usize) -> String,
    ) {
        for (number, &id) in kernel.stage.checks.iter().enumerate() {
            let (words, mark) =
                (Vec::from_iter(found.iter().map(|point| self.name(point[number]))), kernel.bind_mark(id));
            self.open(format!("if ({}) != 0u", words.join(" | ")));
            for (point, word) in words.iter().enumerate() {
                let real = real(self, kernel, point);
                self.line(format!("if {real} {{ {mark}({word}); }}"));
            }
            self.close();
        }
    }
}
