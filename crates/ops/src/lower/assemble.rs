//! Makes a step of what a kernel has gathered: its source, its bindings and its dispatches.

use wavefold_core::{Interface, MAX_PARAMETER_WORDS, Result, raise};
use wavefold_ir::Kind;
use wavefold_shaders::kernels;

use super::grid::{Domain, FOLD, Pass, Spans, Tiles};
use super::kernel::{Kernel, Word};
use super::link::link;
use super::operand::{Access, Operand};
use super::specialise::{open_with, prune, unroll};
use super::step::{Bound, Fill, Launch, Memory, Step};
use super::texture::binding_types;

impl Kernel<'_> {
    /// Each array counts once, and for no more elements than are visited.
    fn traffic(&self, visited: usize) -> u64 {
        let first = |&(number, operand): &(usize, &Operand)| {
            self.operands[..number].iter().all(|other| other.place != operand.place)
        };
        let bytes = |(_, operand): (usize, &Operand)| {
            let loads = self.stage.body.loads().filter(|&id| operand.place == Memory::Vertex(id)).count();
            operand.count.min(visited.saturating_mul(loads.max(1))) as u64 * operand.element_bytes as u64
        };
        let texels = self
            .textures
            .iter()
            .map(|&(id, texels)| (self.graph[id].count / 4).min(visited) as u64 * texels.bytes as u64);
        self.operands.iter().enumerate().filter(first).map(bytes).chain(texels).sum()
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
        if self.too_wide {
            return Err(raise::unsupported(
                format!("the kernel {name:?}"),
                "views whose indices fit 32 bits; reduce the array before reshaping it",
            ));
        }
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
        let slots: Vec<usize> =
            self.operands.iter().map(|operand| widest(operand).unwrap_or(1).max(1)).collect();
        self.check_bindings(&name, &slots)?;

        // Read-only bindings come first.
        let mut order: Vec<usize> = (0..slots.len()).collect();
        order.sort_by_key(|&number| self.operands[number].access != Access::Read);
        let mut interface = Interface { foreign: !self.foreign.is_empty(), ..Interface::default() };
        for &number in &order {
            let (operand, first) = (&self.operands[number], (interface.reads + interface.writes) as usize);
            *if operand.access == Access::Read { &mut interface.reads } else { &mut interface.writes } +=
                slots[number] as u32;
            self.add(operand.declare(&format!("array{number}"), first, slots[number], target.chunk_bytes));
        }
        let uniforms = self.uniforms();
        for (name, _) in &uniforms {
            let binding = interface.buffers();
            self.add(format!("@group(0) @binding({binding}) var<uniform> {name}: vec4<u32>;"));
            interface.uniforms += 1;
        }
        let handles = Vec::from_iter(self.textures.iter().map(|texture| texture.1.handle));
        interface.others = binding_types(&name, &handles, target)?;
        self.declare_textures(interface.buffers());
        interface.immediate_bytes = self.declare_parameters(&name, &passes[0], &order, &slots)?;
        self.constant("FOLD", FOLD);
        self.constant("KNOWN_LANES", target.known_lanes);

        let launches = boxes
            .iter()
            .map(|(pass, tiles, spans)| self.launch(pass, tiles, spans, &order, &slots))
            .collect();
        let scalars = self.parameters.iter().enumerate().filter_map(|(at, word)| match word {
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
                    fill: match (operand.access, self.stage.kind) {
                        (Access::Atomic, _) => Fill::Zeros,
                        (_, Kind::Part { join, number: 1.. }) if operand.place == Memory::Vertex(join) => {
                            Fill::Kept
                        }
                        _ => Fill::Anything,
                    },
                    written: operand.access != Access::Read,
                    bytes: None,
                })
                .chain(uniforms.into_iter().map(|(_, place)| Bound {
                    place,
                    fill: Fill::Anything,
                    written: false,
                    bytes: None,
                }))
                .collect(),
            others: self.textures.iter().map(|texture| texture.0).collect(),
            launches,
            counted: None,
            running_count: None,
            traffic,
            effort,
        })
    }

    fn uniforms(&self) -> Vec<(&'static str, Memory)> {
        let length = self.stage.live_count.map(|id| ("live_count", Memory::Vertex(id)));
        length.into_iter().chain(self.target.stops.then_some(("progress", Memory::Progress))).collect()
    }

    fn source(&self, files: &[&str]) -> String {
        let mut files = unroll(&prune(&files.join("\n"), &self.flags), &self.unrolled);
        if self.target.stops {
            open_with(&mut files, "if progress.y == 0u { return; }");
        }
        let own = link(
            [&files, kernels::GRID, &self.text].join("\n"),
            &self.target.natives,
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
    fn declare_parameters(
        &mut self,
        name: &str,
        pass: &Pass<'_>,
        order: &[usize],
        slots: &[usize],
    ) -> Result<u32> {
        let mut fields: Vec<String> = (0..self.parameters.len()).map(|number| format!("p{number}")).collect();
        fields.extend(
            pass.parameters
                .iter()
                .map(|(name, _)| *name)
                .chain(["zero", "tile_x", "tile_y", "tile_z", "tile_end"])
                .map(String::from),
        );
        fields.extend(
            order.iter().flat_map(|&number| {
                (0..slots[number]).map(move |slot| format!("array{number}_{slot}_start"))
            }),
        );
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
            .map(|word| match word {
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
            // A buffer that is written cannot be bound twice, so spare slots take other chunks, the nearest first.
            let (mut chunks, all) =
                (operand.chunks(spans, chunk_bytes), operand.bytes().div_ceil(chunk_bytes).max(1) as usize);
            let first = chunks.first().copied().unwrap_or(0);
            let spare = (first..all).chain((0..first).rev()).filter(|chunk| !chunks.contains(chunk));
            chunks.extend(Vec::from_iter(spare.take(slots - chunks.len())));
            for chunk in chunks {
                let start = (chunk as u64 * chunk_bytes) as i64 - operand.skipped as i64;
                parameters.push((start / operand.bound_bytes() as i64) as u32);
                bindings.push((number, chunk));
            }
        }
        bindings.extend((self.operands.len()..).take(self.uniforms().len()).map(|place| (place, 0)));
        Launch { groups: tiles.clone().map(|axis| axis.len() as u32), parameters, bindings }
    }
}
