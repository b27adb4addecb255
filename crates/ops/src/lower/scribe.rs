//! Writes the statements of a function, and the index arithmetic in them.
//!
//! The coordinate along axis `n` is the variable `a{n}`. Every extent, stride and offset is a parameter, so that
//! the text serves any size.

use std::rc::Rc;

use foldhash::HashMap;
use wavefold_ir::{Atom, AtomId, Index, Value};

use super::frame::Frame;
use super::kernel::Kernel;

type Terms = [(AtomId, i64)];
/// Some terms, and a number that goes with them.
type Keyed = (Vec<(AtomId, i64)>, i64);

const WORD: i64 = 1 << 32;

pub(super) struct Scribe {
    pub(super) frame: Rc<Frame>,
    /// The code for each value that is had by other means than computing it.
    pub(super) given: HashMap<Value, String>,
    lines: Vec<String>,
    /// For each open block, the variables that it has defined, by their code.
    scopes: Vec<HashMap<String, String>>,
    /// The parameter for each number, by the terms that it goes with.
    numbers: HashMap<Keyed, String>,
    /// For some terms and a divisor, the offsets at which they are really divided.
    divided: HashMap<Keyed, Vec<i64>>,
}

impl Scribe {
    pub(super) fn new(frame: Frame) -> Self {
        let (given, lines, numbers, divided) = Default::default();
        Self { frame: Rc::new(frame), given, lines, scopes: vec![HashMap::default()], numbers, divided }
    }

    pub(super) fn name(&self, value: Value) -> String {
        self.given.get(&value).cloned().unwrap_or_else(|| format!("v{value}"))
    }

    pub(super) fn names(&self, values: &[Value]) -> Vec<String> {
        values.iter().map(|&value| self.name(value)).collect()
    }

    pub(super) fn line(&mut self, statement: impl AsRef<str>) {
        self.lines.push("    ".repeat(self.scopes.len() - 1) + statement.as_ref());
    }

    pub(super) fn open(&mut self, heading: impl AsRef<str>) {
        self.line(format!("{} {{", heading.as_ref()));
        self.scopes.push(HashMap::default());
    }

    pub(super) fn close(&mut self) {
        self.scopes.pop();
        self.line("}");
    }

    /// Declares a function of the statements so far, and starts another.
    pub(super) fn function(&mut self, kernel: &mut Kernel<'_>, signature: &str) {
        self.scopes = vec![HashMap::default()];
        kernel.function(signature, self.lines.drain(..));
    }

    /// A variable that holds `code`.
    pub(super) fn shared(&mut self, code: String) -> String {
        if let Some(name) = self.scopes.iter().find_map(|scope| scope.get(&code)) {
            return name.clone();
        }
        let name = format!("t{}", self.lines.len());
        self.line(format!("let {name} = {code};"));
        self.scopes.last_mut().map(|scope| scope.insert(code, name.clone()));
        name
    }

    /// A parameter that holds `value`. It is shared only where it goes with the same terms, so that numbers which
    /// happen to be equal seldom change the text.
    pub(super) fn number(&mut self, kernel: &mut Kernel<'_>, beside: &Terms, value: i64) -> String {
        self.numbers.entry((beside.to_vec(), value)).or_insert_with(|| kernel.parameter(value)).clone()
    }

    pub(super) fn index(&mut self, kernel: &mut Kernel<'_>, index: Index) -> String {
        let frame = self.frame.clone();
        let sum = &frame.program.indices[index];
        self.sum(kernel, &sum.terms, sum.offset)
    }

    pub(super) fn sum(&mut self, kernel: &mut Kernel<'_>, terms: &Terms, offset: i64) -> String {
        let offset = self.number(kernel, terms, offset);
        let term = |&(atom, times): &(AtomId, i64)| match self.atom(kernel, atom) {
            atom if times == 1 => atom,
            code => format!("{code} * {}", self.number(kernel, &[(atom, 0)], times)),
        };
        let total = match &Vec::from_iter(terms.iter().map(term))[..] {
            [] => return offset,
            [only] if !only.contains(' ') => only.clone(),
            terms => self.shared(terms.join(" + ")),
        };
        self.shared(format!("{total} + {offset}"))
    }

    /// The code for whether `index`, which is under twice `n`, is at least `n`. It may not fit a word.
    fn reaches(&mut self, kernel: &mut Kernel<'_>, index: Index, n: i64) -> String {
        let frame = self.frame.clone();
        let (sum, (low, high)) = (&frame.program.indices[index], frame.program.indices.range(index));
        let shift = if 2 * n > WORD && high >= WORD { low } else { 0 };
        kernel.too_wide |= n >= WORD || (2 * n > WORD && high - shift >= WORD);
        format!(
            "{} >= {}",
            self.sum(kernel, &sum.terms, sum.offset - shift),
            self.divisor(kernel, &sum.terms, n - shift)
        )
    }

    fn divisor(&mut self, kernel: &mut Kernel<'_>, terms: &Terms, n: i64) -> String {
        self.number(kernel, &Vec::from_iter(terms.iter().map(|&(atom, _)| (atom, i64::MAX))), n)
    }

    /// A pair of the quotient and the remainder. Those of a neighbour follow by a carry.
    fn divide(&mut self, kernel: &mut Kernel<'_>, index: Index, n: i64) -> String {
        let frame = self.frame.clone();
        let (indices, sum) = (&frame.program.indices, &frame.program.indices[index]);
        if n < 4 {
            let dividend = self.index(kernel, index);
            return self.shared(format!("divide({dividend}, {n}u)"));
        }
        let anchors = self.divided.entry((sum.terms.clone(), n)).or_default();
        let fits = |anchor: i64| matches!(indices.range_of(&sum.terms, anchor), (0.., ..WORD));
        let near = anchors
            .iter()
            .copied()
            .find(|&anchor| anchor == sum.offset || (anchor.abs_diff(sum.offset) < 4 && fits(anchor)));
        anchors.extend(near.is_none().then_some(sum.offset));
        let anchor = near.unwrap_or(sum.offset);
        let (dividend, divisor) = (self.sum(kernel, &sum.terms, anchor), self.divisor(kernel, &sum.terms, n));
        let pair = self.shared(format!("divide({dividend}, {divisor})"));
        match sum.offset - anchor {
            0 => pair,
            step @ 1.. => self.shared(format!("step_on({pair}, {step}u, {divisor})")),
            step => self.shared(format!("step_back({pair}, {}u, {divisor})", -step)),
        }
    }

    fn atom(&mut self, kernel: &mut Kernel<'_>, atom: AtomId) -> String {
        let frame = self.frame.clone();
        let indices = &frame.program.indices;
        match indices[atom] {
            Atom::Axis(axis) => format!("a{axis}"),
            Atom::Data(value) => self.name(value),
            Atom::Inside(index, _) => self.index(kernel, index),
            Atom::Carry(index, n) => {
                let passed = self.reaches(kernel, index, n);
                self.shared(format!("u32({passed})"))
            }
            Atom::Bent(index, margin) => {
                let (place, terms) = (self.index(kernel, index), &indices[index].terms);
                let beside = Vec::from_iter(terms.iter().map(|&(atom, _)| (atom, i64::MIN)));
                let (before, size) =
                    (self.number(kernel, &beside, margin.before), self.divisor(kernel, terms, margin.size));
                self.shared(format!("{}_place({place}, {before}, {size})", margin.border.name()))
            }
            Atom::Div(index, n) => format!("{}.x", self.divide(kernel, index, n)),
            Atom::Mod(index, n) => format!("{}.y", self.divide(kernel, index, n)),
            Atom::Wrap(index, n) => {
                let (passed, place) = (self.reaches(kernel, index, n), self.index(kernel, index));
                let ring = self.divisor(kernel, &indices[index].terms, n);
                self.shared(format!("{place} - select(0u, {ring}, {passed})"))
            }
        }
    }
}
