//! Gathers a kernel's pieces, and assembles its source and its dispatches.

use std::sync::Arc;

use wavefold_core::{Interface, MAX_PARAMETER_WORDS, Result, raise};
use wavefold_shaders::kernels;

use super::grid::{Domain, FOLD, Pass, Spans, Tiles};
use super::operand::{Access, Operand, Reach};
use super::unroll::unroll;
use super::{Bound, Fill, Launch, Place, Step, Target, link::link};
use crate::graph::{Code, Graph, Id, Op};
use crate::schedule::{Stage, Value};

const OPERATIONS_PER_WEIGHT: usize = 3;

/// What a parameter holds.
enum Word {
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
    /// The generated code.
    text: String,
    parameters: Vec<(String, Word)>,
    operands: Vec<Operand>,
    /// The caller's WGSL that it calls.
    foreign: Vec<Arc<Code>>,
    /// The constants that count the turns of loops to be unrolled.
    unrolled: Vec<(&'static str, usize)>,
    /// The scalar that says how many elements count, which is bound as a uniform.
    limit: Option<Id>,
    /// The stage's, until they have been written.
    pub(super) checks: Vec<(Id, Value)>,
    /// About how many operations each visited element takes.
    pub(super) operations: f64,
}

impl<'a> Kernel<'a> {
    pub(super) fn new(graph: &'a Graph, target: &'a Target, stage: &Stage) -> Self {
        let mut kernel = Self {
            graph,
            target,
            text: String::new(),
            parameters: Vec::new(),
            operands: Vec::new(),
            foreign: Vec::new(),
            unrolled: Vec::new(),
            limit: stage.limit,
            checks: stage.checks.clone(),
            operations: (OPERATIONS_PER_WEIGHT * stage.body.weight()) as f64,
        };
        let extent = if stage.limit.is_some() { "min(count, limit.x)" } else { "count" };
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
    }

    pub(super) fn constant(&mut self, name: &str, value: usize) {
        self.add(format!("const {name} = {value}u;"));
    }

    /// As [`constant`](Self::constant), and the files' loops that count to it are unrolled.
    pub(super) fn turns(&mut self, name: &'static str, value: usize) {
        self.constant(name, value);
        self.unrolled.push((name, value));
    }

    fn word(&mut self, name: String, word: Word) -> String {
        let access = format!("params.{name}");
        if !self.parameters.iter().any(|(other, _)| *other == name) {
            self.parameters.push((name, word));
        }
        access
    }

    /// Passes a number without putting it in the source, and returns the WGSL that reads it.
    pub(super) fn parameter(&mut self, name: String, value: i64) -> String {
        self.word(name, Word::Fixed(value as u32))
    }

    /// The WGSL that reads the bits of a scalar or a constant.
    pub(super) fn scalar(&mut self, name: &str, id: Id) -> String {
        let (low, bits) = match self.graph[id].op {
            Op::Constant(bits) => (Word::Fixed(bits as u32), bits),
            _ => (Word::Scalar(id), 0),
        };
        let low = self.word(name.to_owned(), low);
        match self.graph[id].dtype.bytes() {
            8 => format!("vec2({low}, {})", self.parameter(format!("{name}_high"), (bits >> 32) as i64)),
            _ => low,
        }
    }

    /// The WGSL that tells whether `index` is that of a real element, whose inputs are bound. Kernels also load others.
    pub(super) fn is_real(&mut self, index: &str) -> String {
        let start = self.word("body_start".to_owned(), Word::BodyStart);
        format!("{index} >= {start} && {index} < extent({})", self.word("body_end".to_owned(), Word::BodyEnd))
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

    /// Binds an operand, or widens the reach of its twin. Returns the name of its functions.
    pub(super) fn bind(&mut self, operand: Operand) -> String {
        let same = |other: &Operand| other.place == operand.place && other.cell == operand.cell;
        let number = self.operands.iter().position(same).unwrap_or(self.operands.len());
        match self.operands.get_mut(number) {
            Some(twin) => twin.reaches.extend(operand.reaches),
            None => self.operands.push(operand),
        }
        format!("array{number}")
    }

    /// Binds a vertex, in cells of a quad or else of a word or an element, whichever is larger.
    pub(super) fn bind_vertex(&mut self, id: Id, access: Access, quads: bool, reach: Reach) -> String {
        let (vertex, element_bytes) = (&self.graph[id], self.graph[id].dtype.bytes());
        let (count, skipped) = match &vertex.op {
            Op::Borrowed(skipped) => (vertex.count, *skipped),
            Op::Write(to) => (to.layout.reach(&(0..vertex.count as i64)).end as usize, to.skipped),
            _ => (vertex.count, 0),
        };
        let (cell, cell_bytes) = match element_bytes {
            bytes if quads && bytes > 1 => (format!("Four_{}", bytes * 8), bytes * 4),
            8 => ("u32x2".to_owned(), 8),
            _ => ("u32".to_owned(), 4),
        };
        let place = Place::Vertex(id);
        self.bind(Operand {
            place,
            access,
            cell,
            cell_bytes,
            element_bytes,
            count,
            skipped,
            reaches: vec![reach],
        })
    }

    /// Binds scratch of `count` words.
    pub(super) fn bind_words(&mut self, count: usize, access: Access) -> String {
        let (place, cell, reaches) =
            (Place::Scratch(count as u64 * 4), "u32".to_owned(), vec![Reach::Anywhere]);
        self.bind(Operand {
            place,
            access,
            cell,
            cell_bytes: 4,
            element_bytes: 4,
            count,
            skipped: 0,
            reaches,
        })
    }

    /// How many places have been bound.
    pub(super) fn places(&self) -> usize {
        self.operands.len()
    }

    /// How many indices of `domain` a dispatch may cover.
    pub(super) fn window(&self, domain: Domain) -> usize {
        let follows = |reach: &Reach| matches!(reach, Reach::From(from, _) if *from == domain);
        let followers = self.operands.iter().filter(|operand| operand.reaches.iter().any(follows));
        self.target.window_bytes as usize / followers.map(|operand| operand.element_bytes).max().unwrap_or(1)
    }

    /// Each array counts once, and for no more elements than are visited.
    fn traffic(&self, visited: usize) -> u64 {
        let first = |&(number, operand): &(usize, &Operand)| {
            self.operands[..number].iter().all(|other| other.place != operand.place)
        };
        let bytes = |(_, operand): (usize, &Operand)| {
            (operand.count.min(visited * operand.reaches.len()) * operand.element_bytes) as u64
        };
        self.operands.iter().enumerate().filter(first).map(bytes).sum()
    }

    /// Assembles the kernel from `files` and what has been generated. It runs `passes` over `visited` elements.
    pub(super) fn finish(
        mut self,
        name: String,
        files: &[&str],
        passes: &[Pass<'_>],
        visited: usize,
    ) -> Result<Step> {
        let target = self.target;
        let windows = [Domain::Body, Domain::Results, Domain::Partials].map(|domain| self.window(domain));
        let traffic = self.traffic(visited);
        let effort = traffic.max((self.operations * visited as f64 / target.pace.operations_per_byte) as u64);
        let slices = effort.div_ceil(target.pace.slice_bytes).max(1) as usize;
        let boxes: Vec<(&Pass<'_>, Tiles, Spans)> = passes
            .iter()
            .flat_map(|pass| {
                pass.split(windows, target.groups_per_axis as usize, slices)
                    .into_iter()
                    .map(move |(tiles, spans)| (pass, tiles, spans))
            })
            .collect();
        let widest = |operand: &Operand| {
            boxes.iter().map(|(.., spans)| operand.chunks(spans, target.chunk_bytes).len()).max()
        };
        let slots: Vec<usize> = self.operands.iter().map(|operand| widest(operand).unwrap_or(1)).collect();
        self.check_bindings(&name, &slots)?;

        // Read-only bindings come first.
        let mut order: Vec<usize> = (0..slots.len()).collect();
        order.sort_by_key(|&number| self.operands[number].access != Access::Read);
        let (length, foreign) = (self.limit.is_some(), !self.foreign.is_empty());
        let mut interface = Interface { length, foreign, ..Interface::default() };
        for &number in &order {
            let (operand, first) = (&self.operands[number], (interface.reads + interface.writes) as usize);
            *if operand.access == Access::Read { &mut interface.reads } else { &mut interface.writes } +=
                slots[number] as u32;
            self.add(operand.declare(&format!("array{number}"), first, slots[number], target.chunk_bytes));
        }
        if length {
            let binding = interface.reads + interface.writes;
            self.add(format!("@group(0) @binding({binding}) var<uniform> limit: vec4<u32>;"));
        }
        interface.immediate_bytes = self.declare_parameters(&name, &passes[0], &order)?;
        self.constant("FOLD", FOLD);
        self.constant("KNOWN_LANES", target.known_lanes);

        let launches = boxes
            .iter()
            .map(|(pass, tiles, spans)| self.launch(pass, tiles, spans, &order, &slots))
            .collect();
        let scalars = self.parameters.iter().enumerate().filter_map(|(at, (_, word))| match word {
            Word::Scalar(id) => Some((at, *id)),
            Word::Fixed(_) | Word::BodyStart | Word::BodyEnd => None,
        });
        Ok(Step {
            name,
            source: self.source(files).into(),
            interface,
            scalars: scalars.collect(),
            places: self
                .operands
                .iter()
                .map(|operand| Bound {
                    place: operand.place,
                    fill: if operand.access == Access::Atomic { Fill::Zeros } else { Fill::Anything },
                    written: operand.access != Access::Read,
                    bytes: None,
                })
                .chain(self.limit.map(|id| Bound {
                    place: Place::Vertex(id),
                    fill: Fill::Anything,
                    written: false,
                    bytes: None,
                }))
                .collect(),
            launches,
            running_count: None,
            traffic,
            effort,
        })
    }

    fn source(&self, files: &[&str]) -> String {
        let own = link(
            [&unroll(&files.join("\n"), &self.unrolled), kernels::GRID, &self.text].join("\n"),
            self.target.in_browser,
        );
        let directives = self.foreign.iter().map(|code| &code.directives[..]);
        directives.chain([&own[..]]).chain(self.foreign.iter().map(|code| &code.text[..])).collect()
    }

    fn check_bindings(&self, name: &str, slots: &[usize]) -> Result<()> {
        let (needed, allowed) = (slots.iter().sum::<usize>() as u64, self.target.bindings as u64);
        match slots.iter().max() {
            _ if needed <= allowed => Ok(()),
            Some(&most) if most > 2 => {
                let what =
                    format!("reaching across an array in {most} pieces, with bindings for {allowed} in all,");
                Err(raise::limit(
                    what,
                    "max_storage_buffer_binding_size",
                    most as u64 * self.target.chunk_bytes,
                    self.target.chunk_bytes,
                ))
            }
            _ => Err(raise::limit(
                format!("the kernel {name:?}"),
                "max_storage_buffers_per_shader_stage",
                needed,
                allowed,
            )),
        }
    }

    /// Declares `params` with the fields that `launch` fills, and returns its size if it is an immediate.
    fn declare_parameters(&mut self, name: &str, pass: &Pass<'_>, order: &[usize]) -> Result<u32> {
        let mut fields: Vec<String> = self.parameters.iter().map(|(name, _)| name.clone()).collect();
        fields.extend(
            pass.parameters
                .iter()
                .map(|(name, _)| *name)
                .chain(["zero", "tile_x", "tile_y", "tile_z", "tile_end"])
                .map(String::from),
        );
        fields.extend(order.iter().map(|number| format!("array{number}_start")));
        let bytes = fields.len() * 4;
        if fields.len() > MAX_PARAMETER_WORDS {
            let (what, allowed) = (format!("the kernel {name:?}"), MAX_PARAMETER_WORDS as u64 * 4);
            return Err(raise::limit(what, "max_uniform_buffer_binding_size", bytes as u64, allowed));
        }
        let immediate = bytes <= self.target.immediate_bytes;
        let space = if immediate { "var<immediate>" } else { "@group(1) @binding(0) var<uniform>" };
        self.add(format!("struct Params {{ {}: u32 }}\n{space} params: Params;", fields.join(": u32, ")));
        Ok(if immediate { bytes as u32 } else { 0 })
    }

    fn launch(
        &self,
        pass: &Pass<'_>,
        tiles: &Tiles,
        spans: &Spans,
        order: &[usize],
        slots: &[usize],
    ) -> Launch {
        let chunk_bytes = self.target.chunk_bytes;
        let mut parameters: Vec<u32> = self
            .parameters
            .iter()
            .map(|(_, word)| match word {
                Word::Fixed(word) => *word,
                Word::Scalar(_) => 0,
                Word::BodyStart => spans[Domain::Body as usize].start as u32,
                Word::BodyEnd => spans[Domain::Body as usize].end as u32,
            })
            .collect();
        let end = (tiles[1].end - 1) * FOLD + tiles[0].end;
        let origin = tiles.iter().map(|axis| axis.start).chain([end]);
        parameters.extend(
            pass.parameters
                .iter()
                .map(|(_, value)| *value)
                .chain([0])
                .chain(origin)
                .map(|value| value as u32),
        );
        let mut bindings = Vec::new();
        for &number in order {
            let (operand, slots) = (&self.operands[number], slots[number]);
            let chunks = operand.bytes().div_ceil(chunk_bytes).max(1) as usize;
            let first = operand.chunks(spans, chunk_bytes).start.min(chunks - slots);
            let start = (first as u64 * chunk_bytes) as i64 - operand.skipped as i64;
            parameters.push((start / operand.cell_bytes as i64) as u32);
            bindings.extend((first..first + slots).map(|chunk| (number, chunk)));
        }
        bindings.extend(self.limit.map(|_| (self.operands.len(), 0)));
        Launch { groups: tiles.clone().map(|axis| axis.len() as u32), parameters, bindings }
    }
}
