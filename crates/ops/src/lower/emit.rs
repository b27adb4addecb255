//! Writes a program as WGSL that computes a quad: four consecutive positions at once.
//!
//! It works out how each value varies across the quad, so that what is the same is computed once, and
//! four aligned, consecutive elements are one wide load.

use super::grid::Domain;
use super::kernel::Kernel;
use super::operand::{Access, Reach};
use super::{search, store};
use crate::DType;
use crate::graph::{Function, Id, Layout, Op};
use crate::schedule::{Instr, Program, Value};

/// The WGSL type that holds `dtype` in a register.
pub(super) fn register(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool => "bool",
        DType::U8 | DType::U16 | DType::U32 => "u32",
        DType::I8 | DType::I16 | DType::I32 => "i32",
        DType::U64 => "u32x2",
        DType::I64 => "i32x2",
        DType::F16 | DType::F32 => "f32",
        DType::F64 => "f64",
    }
}

/// How a value varies across a quad.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Lanes {
    Same,
    /// An index that counts up by one, from a multiple of four if `aligned`.
    Run {
        aligned: bool,
    },
    /// An index that moves by this WGSL expression.
    Step(String),
    Free,
}

/// A value in the code: a variable that holds either the first lane or, if they are free, all four.
#[derive(Clone)]
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) lanes: Lanes,
}

impl Variable {
    pub(super) fn lane(&self, lane: usize) -> String {
        let name = &self.name;
        match &self.lanes {
            Lanes::Free => format!("{name}[{lane}]"),
            Lanes::Run { .. } if lane > 0 => format!("({name} + {lane}u)"),
            Lanes::Step(step) if lane > 0 => format!("({name} + {lane}u * {step})"),
            _ => name.clone(),
        }
    }
}

pub(super) fn each_lane(lane: impl Fn(usize) -> String) -> String {
    [0, 1, 2, 3].map(lane).join(", ")
}

pub(super) fn quad(dtype: DType, lane: impl Fn(usize) -> String) -> String {
    format!("Quad_{}({})", register(dtype), each_lane(lane))
}

fn call(function: Function, from: DType, to: DType, arguments: &str) -> String {
    let (source, result) = (register(from), register(to));
    let wide = match function {
        Function::Cast if source == result => arguments.to_owned(),
        Function::Cast if (from, to) == (DType::F64, DType::F16) => format!("to_odd_f32_f64({arguments})"),
        Function::Cast if (from, result) == (DType::U32, "f32") => {
            format!("unsigned_to_f32_u32({arguments})")
        }
        Function::Cast => format!("to_{result}_{source}({arguments})"),
        Function::Bitcast => format!("decode_{to}(encode_{from}({arguments}))"),
        Function::Select => format!("select_{result}({arguments})"),
        _ => format!("{}_{source}({arguments})", function.name()),
    };
    if to.is_narrow() && !function.stays_narrow(to) {
        format!("decode_{to}(encode_{to}({wide}))")
    } else {
        wide
    }
}

/// The word that holds element `index` of a narrow type, and the bit at which it starts there.
pub(super) fn narrow_place(dtype: DType, index: &str) -> (String, String) {
    let per_word = 4 / dtype.bytes();
    (format!("{index} / {per_word}u"), format!("({index} % {per_word}u * {}u)", dtype.bytes() * 8))
}

/// The code for one element of an array that is not bound in quads.
pub(super) fn read_element(array: &str, dtype: DType, index: &str) -> String {
    if dtype.bytes() >= 4 {
        return format!("decode_{dtype}(read_{array}({index}))");
    }
    let (word, shift) = narrow_place(dtype, index);
    format!("decode_{dtype}(read_{array}({word}) >> {shift})")
}

/// The code for the bits of `value`, as two words.
pub(super) fn to_words(dtype: DType, value: &str) -> String {
    if dtype.bytes() == 8 {
        format!("encode_{dtype}({value})")
    } else {
        format!("u32x2(encode_{dtype}({value}), 0u)")
    }
}

/// The code for the value whose bits are the two `words`.
pub(super) fn from_words(dtype: DType, words: &str) -> String {
    format!("decode_{dtype}({words}{})", if dtype.bytes() == 8 { "" } else { ".x" })
}

/// The body of one WGSL function, in which the position is called `at`.
pub(super) struct Emitter<'a> {
    program: &'a Program,
    domain: Domain,
    /// What is known so far. A caller may supply values that it has by other means.
    pub(super) variables: Vec<Option<Variable>>,
    pub(super) lines: Vec<String>,
}

impl<'a> Emitter<'a> {
    pub(super) fn new(program: &'a Program, domain: Domain, position: Lanes) -> Self {
        let mut variables = vec![None; program.instrs.len()];
        variables[Program::POSITION] = Some(Variable { name: "at".to_owned(), lanes: position });
        Self { program, domain, variables, lines: Vec::new() }
    }

    /// A name for what belongs to a value, unique in the kernel.
    fn name(&self, value: Value) -> String {
        format!("{}{value}", ['v', 'r', 'p'][self.domain as usize])
    }

    fn define(&mut self, value: Value, lanes: Lanes, lane: impl Fn(usize) -> String) -> Variable {
        self.declare(self.name(value), self.program.instrs[value].1, lanes, lane)
    }

    fn declare(
        &mut self,
        name: String,
        dtype: DType,
        lanes: Lanes,
        lane: impl Fn(usize) -> String,
    ) -> Variable {
        let code = if lanes == Lanes::Free { quad(dtype, lane) } else { lane(0) };
        self.lines.push(format!("let {name} = {code};"));
        Variable { name, lanes }
    }

    /// Writes whatever `value` needs that has not been written, and then `value`.
    pub(super) fn value(&mut self, kernel: &mut Kernel<'_>, value: Value) -> Variable {
        if let Some(variable) = &self.variables[value] {
            return variable.clone();
        }
        let (instr, dtype) = &self.program.instrs[value];
        let arguments: Vec<Variable> =
            instr.arguments().iter().map(|&argument| self.value(kernel, argument)).collect();
        let same = arguments.iter().all(|argument| argument.lanes == Lanes::Same);
        let lanes = if same { Lanes::Same } else { Lanes::Free };
        let listed =
            |lane| arguments.iter().map(|argument| argument.lane(lane)).collect::<Vec<_>>().join(", ");
        let variable = match instr {
            Instr::Position => Variable { name: "at".to_owned(), lanes: Lanes::Free },
            Instr::Reduced(number) => Variable { name: format!("reduced{number}"), lanes: Lanes::Same },
            Instr::Parameter(id) => {
                let bits = kernel.scalar(&self.name(value), *id);
                self.define(value, Lanes::Same, |_| format!("decode_{dtype}({bits})"))
            }
            Instr::Reindex(_, layout) => self.reindex(kernel, self.name(value), &arguments[0], layout),
            Instr::Load(id, at) => self.load(kernel, value, *id, *at, &arguments[0]),
            Instr::Search(how, table, _) => {
                // The table's length is the same for every lane.
                let (function, bounds) = search::declare(kernel, *how, *table, &arguments[1].lane(0));
                let name = format!("{}_table", self.name(value));
                self.lines.push(format!("let {name} = {bounds};"));
                self.define(value, lanes, |lane| format!("{function}({}, {name})", arguments[0].lane(lane)))
            }
            Instr::Call(function, values) => {
                let from = self.program.instrs[values[0]].1;
                self.define(value, lanes, |lane| call(*function, from, *dtype, &listed(lane)))
            }
            Instr::Foreign(code, result, _) => {
                kernel.include(code);
                let function = code.symbol(&format!("wavefold_{result}_call"));
                self.define(value, lanes, |lane| format!("{function}({})", listed(lane)))
            }
        };
        self.variables[value].insert(variable).clone()
    }

    /// As [`value`](Self::value), and returns the code for all four lanes.
    pub(super) fn quad(&mut self, kernel: &mut Kernel<'_>, value: Value) -> String {
        match self.value(kernel, value) {
            Variable { name, lanes: Lanes::Free } => name,
            variable => quad(self.program.instrs[value].1, |lane| variable.lane(lane)),
        }
    }

    /// Writes the index that `layout` takes `from` to, as `name`.
    pub(super) fn reindex(
        &mut self,
        kernel: &mut Kernel<'_>,
        name: String,
        from: &Variable,
        layout: &Layout,
    ) -> Variable {
        let mut number = |what: String, value: i64| kernel.parameter(format!("{name}_{what}"), value);
        // Each term is the code for one coordinate times its stride, with `@` for the index.
        let mut terms = vec![number("offset".to_owned(), layout.offset)];
        let last = layout.dims.len() - 1;
        for (axis, (dim, dense)) in
            layout.dims.iter().zip(layout.domain()).enumerate().filter(|(_, (dim, _))| dim.stride != 0)
        {
            let mut term = "@".to_owned();
            if axis < last {
                term += &format!(" / {}", number(format!("block{axis}"), dense.stride));
            }
            if axis > 0 {
                term += &format!(" % {}", number(format!("size{axis}"), dim.size));
            }
            if dim.stride != 1 {
                term += &format!(" * {}", number(format!("stride{axis}"), dim.stride));
            }
            terms.push(term);
        }

        let inner = layout.innermost();
        let in_one_row = match from.lanes {
            Lanes::Run { aligned } => last == 0 || (aligned && inner.size % 4 == 0),
            _ => false,
        };
        let lanes = match inner.stride {
            _ if from.lanes == Lanes::Same || terms.len() == 1 => Lanes::Same,
            _ if !in_one_row => Lanes::Free,
            0 => Lanes::Same,
            1 => {
                let mut steps = layout.dims[..last].iter().map(|dim| dim.stride).chain([layout.offset]);
                Lanes::Run {
                    aligned: from.lanes == Lanes::Run { aligned: true } && steps.all(|step| step % 4 == 0),
                }
            }
            stride => Lanes::Step(number(format!("stride{last}"), stride)),
        };
        self.declare(name, DType::U32, lanes, |lane| terms.join(" + ").replace('@', &from.lane(lane)))
    }

    fn reach(&self, mut index: Value) -> Reach {
        let mut layouts = Vec::new();
        while let Instr::Reindex(from, layout) = &self.program.instrs[index].0 {
            layouts.insert(0, layout.clone());
            index = *from;
        }
        if index == Program::POSITION { Reach::From(self.domain, layouts) } else { Reach::Anywhere }
    }

    /// Writes the load of vertex `id` at `index`, which stands for the program's value `at`, as `value`.
    pub(super) fn load(
        &mut self,
        kernel: &mut Kernel<'_>,
        value: Value,
        id: Id,
        at: Value,
        index: &Variable,
    ) -> Variable {
        let dtype = kernel.graph[id].dtype;
        let quads =
            index.lanes == Lanes::Run { aligned: true } && !matches!(kernel.graph[id].op, Op::Borrowed(_));
        let array = kernel.bind_vertex(id, Access::Read, quads, self.reach(at));
        if quads {
            let bits = format!("{}_bits", self.name(value));
            self.lines.push(format!(
                "let {bits} = unpack_{}(read_{array}({} / 4u));",
                dtype.bytes() * 8,
                index.name
            ));
            return self.define(value, Lanes::Free, |lane| format!("decode_{dtype}({bits}[{lane}])"));
        }
        let lanes = if index.lanes == Lanes::Same { Lanes::Same } else { Lanes::Free };
        self.define(value, lanes, |lane| read_element(&array, dtype, &index.lane(lane)))
    }

    /// Writes the store of `variable` to vertex `id`, at the position.
    pub(super) fn store(&mut self, kernel: &mut Kernel<'_>, id: Id, variable: &Variable) {
        let (mut at, mut layouts) = (self.value(kernel, Program::POSITION), Vec::new());
        if let Op::Write(placement) = &kernel.graph[id].op {
            // Lanes past the end must leave the host's bytes alone, so no quad is written whole.
            if at.lanes != Lanes::Same {
                at.lanes = Lanes::Run { aligned: false };
            }
            at = self.reindex(kernel, format!("place{}", self.lines.len()), &at, &placement.layout);
            layouts.push(placement.layout.clone());
        }
        self.lines.extend(store::statements(kernel, id, &at, variable, Reach::From(self.domain, layouts)));
    }

    /// Writes the stage's checks.
    fn check(&mut self, kernel: &mut Kernel<'_>) {
        for (id, value) in std::mem::take(&mut kernel.checks) {
            let (found, mark) = (self.value(kernel, value), kernel.bind_mark(id));
            let lanes = [0, 1, 2, 3].map(|lane| found.lane(lane));
            self.lines.push(format!("if ({}) != 0u {{", lanes.join(" | ")));
            for (lane, word) in lanes.iter().enumerate() {
                let real = kernel.is_real(&format!("at + {lane}u"));
                self.lines.push(format!("    if {real} {{ {mark}({word}); }}"));
            }
            self.lines.push("}".to_owned());
        }
    }

    /// Declares `Item`, with a quad `m0`, `m1`... for each of `values`, and `load`, which computes one. It also
    /// makes the stage's checks.
    pub(super) fn declare_load(&mut self, kernel: &mut Kernel<'_>, parameters: &str, values: &[Value]) {
        // A stage may have nothing but checks, and a struct must have a field.
        let values = if values.is_empty() { &[Program::POSITION] } else { values };
        let field = |(number, &value): (usize, &Value)| {
            format!("m{number}: Quad_{}", register(self.program.instrs[value].1))
        };
        kernel.add(format!(
            "struct Item {{ {} }}",
            values.iter().enumerate().map(field).collect::<Vec<_>>().join(", ")
        ));
        let quads: Vec<String> = values.iter().map(|&value| self.quad(kernel, value)).collect();
        self.check(kernel);
        self.lines.push(format!("return Item({});", quads.join(", ")));
        kernel.function(&format!("load({parameters}) -> Item"), self.lines.drain(..));
    }

    /// Declares `load` for the values in `stores`, and `store`, which writes an `Item` to their vertices.
    pub(super) fn declare_transform(
        &mut self,
        kernel: &mut Kernel<'_>,
        parameters: &str,
        stores: &[(Id, Value)],
    ) {
        self.declare_load(kernel, parameters, &stores.iter().map(|&(_, value)| value).collect::<Vec<_>>());
        for (number, &(id, _)) in stores.iter().enumerate() {
            self.store(kernel, id, &Variable { name: format!("item.m{number}"), lanes: Lanes::Free });
        }
        kernel.function("store(at: u32, room: u32, item: Item)", self.lines.drain(..));
    }
}

/// The size of the widest element that a program loads, or 4 if it loads none.
pub(super) fn widest_load(kernel: &Kernel<'_>, program: &Program) -> usize {
    program.loads().map(|(id, _)| kernel.graph[id].dtype.bytes()).max().unwrap_or(4)
}
