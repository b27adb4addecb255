//! Elementwise work that takes several fields of an array of structs.

use wavefold_core::Result;
use wavefold_shaders::kernels;

use super::emit::{Emitter, Lanes, Variable, quad};
use super::grid::{Domain, floor_power};
use super::kernel::Kernel;
use super::map::linear_pass;
use super::operand::{Access, Reach};
use super::{Step, Target};
use crate::graph::{Id, Layout};
use crate::schedule::{Instr, Program, Stage, Value};

/// Small tiles leave room for many workgroups.
const TILE_BYTES: usize = 9 << 10;
const MIN_THREADS: usize = 32;

/// The loads of words that lie within one struct of `width` words.
pub(super) struct Fields<'a> {
    id: Id,
    width: usize,
    threads: usize,
    loads: Vec<(Value, &'a Layout)>,
}

impl<'a> Fields<'a> {
    pub(super) fn find(body: &'a Program, target: &Target) -> Option<Self> {
        let strided = body.instrs.iter().enumerate().filter_map(|(value, (instr, dtype))| {
            let &Instr::Load(id, at) = instr else { return None };
            let layout = body.layout_of(at).filter(|layout| layout.dims.len() == 1 && layout.offset >= 0)?;
            let width = layout.innermost().stride;
            (width > 1 && dtype.bytes() == 4).then(|| ((id, width, layout.offset / width), value, layout))
        });
        let strided: Vec<_> = strided.collect();
        let of_struct = |key| strided.iter().filter(move |load| load.0 == key);
        let key = strided.iter().map(|load| load.0).max_by_key(|&key| of_struct(key).count())?;
        let loads: Vec<_> = of_struct(key).map(|&(_, value, layout)| (value, layout)).collect();
        let (id, width) = (key.0, key.1 as usize);
        let thread_bytes = 4 * (4 * width + 1);
        let threads = floor_power(TILE_BYTES / thread_bytes).max(MIN_THREADS).min(target.threads);
        // A few fields of a wide struct are better read alone.
        let worthwhile = loads.len() > 1 && 4 * loads.len() >= width;
        (worthwhile && threads * thread_bytes <= target.workgroup_bytes).then_some(Self {
            id,
            width,
            threads,
            loads,
        })
    }
}

pub(super) fn lower(
    mut kernel: Kernel<'_>,
    stage: &Stage,
    count: usize,
    fields: &Fields<'_>,
) -> Result<Step> {
    let &Fields { id, width, threads, ref loads } = fields;
    let dtype = kernel.graph[id].dtype;
    let mut emitter = Emitter::new(&stage.body, Domain::Body, Lanes::Run { aligned: true });
    let mut array = String::new();
    for &(value, layout) in loads {
        array = kernel.bind_vertex(id, Access::Read, false, Reach::From(Domain::Body, vec![layout.clone()]));
        let field = layout.offset as usize % width;
        let quad = quad(dtype, |lane| format!("decode_{dtype}(tile[cell + {}u])", lane * width + field));
        emitter.lines.push(format!("let field{value} = {quad};"));
        emitter.variables[value] = Some(Variable { name: format!("field{value}"), lanes: Lanes::Free });
    }
    emitter.declare_transform(&mut kernel, "at: u32, cell: u32", &stage.stores);
    let base = kernel.parameter("base".to_owned(), loads[0].1.offset / width as i64 * width as i64);
    kernel.line("word_at(index: u32) -> u32", format!("return read_{array}({base} + index);"));
    kernel.constant("WORKGROUP", threads);
    kernel.turns("SPAN", 4 * width);
    let name = format!("fields({})", stage.body.summary().join(", "));
    kernel.finish(name, &[kernels::FIELDS], &[linear_pass(count, threads * 4)], count)
}
