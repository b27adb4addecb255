//! Gathers a kernel's pieces: generated code, parameters and the arrays that it binds.

use std::sync::Arc;

use wavefold_ir::{Code, Graph, Id, Op, Stage, Texels};

use super::cost::operations;
use super::grid::Domain;
use super::operand::{Access, Operand, Reach};
use super::step::Memory;
use super::target::Target;

/// What a parameter holds.
#[derive(PartialEq)]
pub(super) enum Word {
    Fixed(u32),
    /// The low word of a scalar, which is filled in for each run.
    Scalar(Id),
    /// The first of the body's indices whose chunks a dispatch binds, and the one after the last.
    BodyStart,
    BodyEnd,
}

pub(super) struct Kernel<'a> {
    pub(super) graph: &'a Graph,
    pub(super) target: &'a Target,
    pub(super) stage: &'a Stage,
    /// The generated code.
    pub(super) text: String,
    pub(super) parameters: Vec<Word>,
    /// The parameter at which each scalar or constant starts.
    scalars: Vec<(Id, usize)>,
    pub(super) operands: Vec<Operand>,
    pub(super) textures: Vec<(Id, Texels)>,
    /// The caller's WGSL that it calls.
    pub(super) foreign: Vec<Arc<Code>>,
    /// The constants that count the turns of loops to be unrolled.
    pub(super) unrolled: Vec<(String, usize)>,
    pub(super) flags: Vec<(String, bool)>,
    /// Whether some index in it needs more than a word.
    pub(super) too_wide: bool,
    /// About how many operations each visited element takes.
    pub(super) operations: f64,
}

impl<'a> Kernel<'a> {
    pub(super) fn new(graph: &'a Graph, target: &'a Target, stage: &'a Stage) -> Self {
        let mut kernel = Self {
            graph,
            target,
            text: String::new(),
            parameters: Vec::new(),
            operands: Vec::new(),
            textures: Vec::new(),
            foreign: Vec::new(),
            unrolled: Vec::new(),
            flags: Vec::new(),
            stage,
            scalars: Vec::new(),
            too_wide: false,
            operations: operations(&stage.body),
        };
        let extent = if stage.live_count.is_some() { "min(count, live_count.x)" } else { "count" };
        kernel.line("extent(count: u32) -> u32", format!("return {extent};"));
        kernel
    }

    pub(super) fn add(&mut self, declaration: impl AsRef<str>) {
        self.text.extend([declaration.as_ref(), "\n"]);
    }

    /// Adds a function whose body is `lines`.
    pub(super) fn function(&mut self, signature: &str, lines: impl IntoIterator<Item = String>) {
        let body: String = lines.into_iter().map(|line| format!("    {line}\n")).collect();
        self.add(format!("fn {signature} {{\n{body}}}"));
    }

    /// Adds a function of one line.
    pub(super) fn line(&mut self, signature: &str, statement: impl AsRef<str>) {
        self.add(format!("fn {signature} {{ {} }}", statement.as_ref()));
    }

    /// Adds a function that reads a word of a bound `array`.
    pub(super) fn reader(&mut self, name: &str, array: &str) {
        self.line(&format!("{name}(at: u32) -> u32"), format!("return read_{array}(at);"));
    }

    pub(super) fn include(&mut self, code: &Arc<Code>) {
        if !self.foreign.contains(code) {
            self.foreign.push(code.clone());
        }
    }

    /// Whether what has been generated mentions `text`.
    pub(super) fn mentions(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    pub(super) fn flag(&mut self, name: &str, value: bool) {
        self.add(format!("const {name} = {value};"));
        self.flags.push((name.to_owned(), value));
    }

    pub(super) fn constant(&mut self, name: &str, value: usize) {
        self.add(format!("const {name} = {value}u;"));
    }

    /// As [`constant`](Self::constant), and the files' loops that count to it are unrolled.
    pub(super) fn turns(&mut self, name: &str, value: usize) {
        self.constant(name, value);
        self.unrolled.push((name.to_owned(), value));
    }

    fn word(&mut self, word: Word) -> String {
        let shared = self
            .parameters
            .iter()
            .position(|other| *other == word && matches!(word, Word::BodyStart | Word::BodyEnd));
        self.parameters.extend(shared.is_none().then_some(word));
        format!("params.p{}", shared.unwrap_or(self.parameters.len() - 1))
    }

    /// Passes a number without putting it in the source, and returns the WGSL that reads it.
    pub(super) fn parameter(&mut self, value: i64) -> String {
        self.word(Word::Fixed(value as u32))
    }

    /// The WGSL that reads the bits of a scalar or a constant.
    pub(super) fn scalar(&mut self, id: Id) -> String {
        let (wide, known) =
            (self.graph[id].dtype.bytes() == 8, self.scalars.iter().find(|scalar| scalar.0 == id));
        if let Op::Literal(bits) = self.graph[id].op {
            return if wide {
                format!("vec2({}u, {}u)", bits as u32, bits >> 32)
            } else {
                format!("{bits}u")
            };
        }
        let low = known.map_or(self.parameters.len(), |scalar| scalar.1);
        if known.is_none() {
            let (word, bits) = if let Op::Constant(bits) = self.graph[id].op {
                (Word::Fixed(bits as u32), bits)
            } else {
                (Word::Scalar(id), 0)
            };
            self.parameters
                .extend([word].into_iter().chain(wide.then_some(Word::Fixed((bits >> 32) as u32))));
            self.scalars.push((id, low));
        }
        if wide { format!("vec2(params.p{low}, params.p{})", low + 1) } else { format!("params.p{low}") }
    }

    /// The WGSL that tells whether `index` is that of a real element, whose inputs are bound. Kernels also load others.
    pub(super) fn is_real(&mut self, index: &str) -> String {
        format!("{index} >= {} && {index} < extent({})", self.word(Word::BodyStart), self.word(Word::BodyEnd))
    }

    /// The size of the widest element that the stage's body loads, or 4 if it loads none.
    pub(super) fn widest_load(&self) -> usize {
        self.stage.body.loads().map(|id| self.graph[id].dtype.bytes()).max().unwrap_or(4)
    }

    /// Binds a mark, and returns the name of a function that raises it to a word.
    pub(super) fn bind_mark(&mut self, id: Id) -> String {
        let array = self.bind_vertex(id, Access::Atomic, false, Reach::Anywhere);
        // If every element is wrong, few of them need to queue for the atomic operation.
        self.line(
            &format!("mark_{array}(word: u32)"),
            format!("if word > read_{array}(0u) {{ raise_{array}(0u, word); }}"),
        );
        format!("mark_{array}")
    }

    /// Binds an operand, or widens the reach of the one that it repeats. Returns the name of its functions.
    pub(super) fn bind(&mut self, operand: Operand) -> String {
        let repeats = |other: &Operand| other.place == operand.place && other.cell == operand.cell;
        let number = self.operands.iter().position(repeats).unwrap_or(self.operands.len());
        match self.operands.get_mut(number) {
            Some(same) => {
                same.quads |= operand.quads;
                same.reaches.extend(operand.reaches);
            }
            None => self.operands.push(operand),
        }
        format!("array{number}")
    }

    /// Binds a vertex, in cells of a word or an element, whichever is larger, and perhaps in quads.
    pub(super) fn bind_vertex(&mut self, id: Id, access: Access, quads: bool, reach: Reach) -> String {
        if let Some(texels) = self.graph[id].op.texels() {
            let number =
                self.textures.iter().position(|texture| texture.0 == id).unwrap_or(self.textures.len());
            self.textures.extend((number == self.textures.len()).then_some((id, texels)));
            return format!("texture{number}");
        }
        self.bind(Operand { quads, ..self.operand(id, access, reach) })
    }

    /// A vertex in a buffer, in cells of a word or an element.
    pub(super) fn operand(&self, id: Id, access: Access, reach: Reach) -> Operand {
        let (vertex, element_bytes) = (&self.graph[id], self.graph[id].dtype.bytes());
        let (count, skipped) = match &vertex.op {
            Op::Borrowed(skipped) => (vertex.count, *skipped),
            Op::Write(to) => (to.layout.reach(&(0..vertex.count as i64)).end as usize, to.skipped),
            _ => (vertex.count, 0),
        };
        let cell = if element_bytes == 8 { ("u32x2", 8) } else { ("u32", 4) };
        Operand { skipped, ..Operand::new(Memory::Vertex(id), access, cell, (count, element_bytes), reach) }
    }

    /// Binds scratch of `count` words.
    pub(super) fn bind_words(&mut self, count: usize, access: Access) -> String {
        self.bind(Operand::new(
            Memory::Scratch(count as u64 * 4),
            access,
            ("u32", 4),
            (count, 4),
            Reach::Anywhere,
        ))
    }

    /// How many places have been bound.
    pub(super) fn places(&self) -> usize {
        self.operands.len()
    }

    /// How many indices of `domain` a dispatch may cover.
    pub(super) fn window(&self, domain: Domain) -> usize {
        let large = self.operands.iter().filter(|operand| operand.bytes() > self.target.chunk_bytes);
        large
            .filter_map(|operand| operand.window(domain, self.target.window_bytes))
            .min()
            .unwrap_or(usize::MAX)
    }
}
