//! Matrix products. The left factor's indices are the body's domain, and the right one's the partials'.

use wavefold_core::{Cooperative, Result, raise};
use wavefold_shaders::kernels;

use super::grid::{Domain, Pass, Tiles, cover, flat};
use super::kernel::Kernel;
use super::operand::{Access, Operand, Reach};
use super::quads::{Run, declare_epilogue};
use super::snippet::{each_lane, padded_quad, quad, register};
use super::step::{Memory, Step};
use super::target::Target;
use crate::DType;
use crate::tuning::Knob;
use wavefold_ir::{Factor, Id, Op, Product};
use wavefold_ir::{Instr, Vertex};

const NAMES: [(&str, Domain); 2] = [("left", Domain::Body), ("right", Domain::Partials)];
/// A thread has registers for about this many words of results.
const MOST_TOTALS: usize = 128;
/// With fewer results than this, only the smallest tiles keep a large GPU busy.
const FEW_RESULTS: usize = 1 << 19;

/// How the result is shared out. Each pair is for the rows and the columns.
#[derive(Clone, Copy)]
struct Tiling {
    tile: [usize; 2],
    /// The part of a tile that one thread has, or one subgroup.
    patch: [usize; 2],
    /// The terms that are in workgroup memory at a time, and how many such sets there is room for.
    depth: usize,
    buffers: usize,
}

impl Tiling {
    /// As the knobs say, but no larger than the matrices. Tiles are at least `least`.
    fn wanted(knobs: [Knob; 6], target: &Target, product: &Product, least: usize) -> Self {
        let [rows, columns] = product.factors.each_ref().map(|factor| factor.side);
        let [down, across, high, wide, depth, buffers] =
            knobs.map(|knob| target.knob(knob, product.sheets() * rows * columns));
        let fit = |tile: usize, patch: usize, side: usize| {
            let smaller = tile.min(side.next_power_of_two().max(least));
            (smaller, (patch * smaller / tile).clamp(least / 8, smaller))
        };
        let ((down, high), (across, wide)) = (fit(down, high, rows), fit(across, wide, columns));
        Self { tile: [down, across], patch: [high, wide], depth, buffers }
    }

    fn patches(&self) -> usize {
        self.tile[0] / self.patch[0] * self.tile[1] / self.patch[1]
    }

    /// Gives up one thing after another until each patch can have `threads`, and `bytes` is within the limit.
    fn fitted(
        mut self,
        target: &Target,
        threads: usize,
        least_depth: usize,
        bytes: impl Fn(&Self) -> usize,
    ) -> Option<Self> {
        loop {
            let crowded = self.patches() * threads > target.widest(1);
            let longer = usize::from(self.tile[1] / self.patch[1] > self.tile[0] / self.patch[0]);
            match () {
                () if !crowded && bytes(&self) <= target.workgroup_bytes => return Some(self),
                () if !crowded && self.buffers > 1 => self.buffers = 1,
                () if !crowded && self.depth > 2 * least_depth => self.depth /= 2,
                () if self.patches() > 1 => self.tile[longer] /= 2,
                () if self.depth > least_depth => self.depth /= 2,
                () => return None,
            }
        }
    }
}

/// Declares `load_left` and `load_right`, which give cells, and each factor's first index in a batch.
fn declare_factors(kernel: &mut Kernel<'_>, id: Id, product: &Product, tiling: &Tiling, halves: bool) {
    let graph = kernel.graph;
    for (((name, domain), factor), &input) in NAMES.into_iter().zip(&product.factors).zip(&graph[id].inputs) {
        let (Vertex { dtype, count, .. }, upper) = (graph[input].clone(), name.to_uppercase());
        let aligned = (if factor.along_terms { product.terms } else { factor.side }).is_multiple_of(4);
        let singly = factor.along_terms && !aligned && !halves && tiling.tile.iter().all(|&side| side >= 16);
        let (mut scribe, lanes) = (if singly { Run::One } else { Run::Quad { aligned } }).build(
            kernel,
            (domain, count),
            |builder, at| (builder.value(input, at), builder.plain(at)),
        );
        let values = Vec::from_iter(lanes.iter().map(|lane| lane.0));
        let in_place = |id: Id| {
            lanes.iter().all(|&(value, at)| scribe.frame.program.instrs[value] == Instr::Load(id, at))
        };
        let cell = match scribe.frame.program.instrs[values[0]] {
            // The bits go straight to the matrix units.
            Instr::Load(id, _)
                if halves && aligned && in_place(id) && !matches!(graph[id].op, Op::Borrowed(_)) =>
            {
                let operand = Operand::new(
                    Memory::Vertex(id),
                    Access::Read,
                    ("Cell", 8),
                    (graph[id].count, 2),
                    Reach::Span(domain, 1),
                );
                format!("read_{}(a0)", kernel.bind(operand))
            }
            _ => {
                scribe.compute(kernel, &values);
                format!("cell_of({})", padded_quad(dtype, &scribe.names(&values)))
            }
        };
        scribe.line(format!("return {cell};"));
        scribe.function(kernel, &format!("load_{name}(at: u32) -> Cell"));

        let (mut scribe, matrix) =
            Run::One.build(kernel, (domain, factor.batches.count() as usize), |builder, at| {
                let matrix = builder.indices().through(&factor.batches, at);
                builder.plain(matrix)
            });
        let matrix = scribe.index(kernel, matrix[0]);
        scribe.line(format!("return {matrix};"));
        scribe.function(kernel, &format!("matrix_{name}(at: u32) -> u32"));
        kernel.flag(&format!("{upper}_ALONG_TERMS"), factor.along_terms);
        kernel.flag(&format!("{upper}_SINGLY"), singly);
    }
}

fn declare_registers(kernel: &mut Kernel<'_>, product: &Product, dtype: DType) -> Result<(Tiling, usize)> {
    use Knob::*;
    let (target, bytes, value) = (kernel.target, dtype.bytes(), register(dtype));
    let knobs =
        [MatmulRows, MatmulColumns, MatmulThreadRows, MatmulThreadColumns, MatmulDepth, MatmulBuffers];
    let mut tiling = Tiling::wanted(knobs, target, product, 32);
    if product.sheets() * product.factors[0].side * product.factors[1].side < FEW_RESULTS {
        (tiling.tile, tiling.patch, tiling.depth) = ([32; 2], [4; 2], 32);
    }
    if bytes == 8 {
        tiling.depth = tiling.depth.min(8);
    }
    // Each multiplication of two words is many instructions.
    let in_words = bytes == 8 && !dtype.is_float();
    kernel.flag("IN_WORDS", in_words);
    if in_words {
        (tiling.tile, tiling.patch) = (tiling.tile.map(|side| side.min(64)), [4; 2]);
    }
    tiling.patch[0] = tiling.patch[0].min(MOST_TOTALS / bytes.div_ceil(4) / tiling.patch[1]);
    let memory = |tiling: &Tiling, padding: usize| {
        tiling.buffers * tiling.depth * (tiling.tile[0] + tiling.tile[1] + 8 * padding) * bytes
    };
    let refusal = || {
        raise::limit(
            "a matrix product",
            "max_compute_workgroup_storage_size",
            2048,
            target.workgroup_bytes as u64,
        )
    };
    let tiling = tiling.fitted(target, 1, 4, |tiling| memory(tiling, 0)).ok_or_else(refusal)?;

    let bits = bytes * 8;
    kernel.add(format!("alias Cell = Four_{bits};"));
    let packed = each_lane(|lane| format!("encode_{dtype}(quad[{lane}])"));
    kernel.line("cell_of(quad: Quad) -> Cell", format!("return pack_{bits}({packed});"));
    let unpacked = quad(dtype, |lane| format!("decode_{dtype}(bits[{lane}])"));
    kernel.line("quad_of(cell: Cell) -> Quad", format!("let bits = unpack_{bits}(cell); return {unpacked};"));
    kernel.line(
        "multiply_add(a: Value, b: Value, total: Value) -> Value",
        format!("return plus_{value}(total, times_{value}(a, b));"),
    );
    kernel.constant("PADDING", if memory(&tiling, 2) <= target.workgroup_bytes { 2 } else { 0 });
    let (threads, blocks) = (tiling.patches(), (tiling.tile[0] + tiling.tile[1]) * tiling.depth / 16);
    kernel.turns("LOADS", blocks.div_ceil(threads));
    kernel.turns("DEPTH_QUADS", tiling.depth / 4);
    kernel.turns("ROW_QUADS", tiling.patch[0] / 4);
    kernel.turns("COLUMN_QUADS", tiling.patch[1] / 4);
    kernel.turns("QUAD", 4);
    Ok((tiling, threads))
}

fn cooperative_tiling(target: &Target, product: &Product, matrices: Cooperative) -> Option<Tiling> {
    use Knob::*;
    let knobs = [
        CooperativeRows,
        CooperativeColumns,
        CooperativePatchRows,
        CooperativePatchColumns,
        CooperativeDepth,
        CooperativeBuffers,
    ];
    let (mut tiling, side) = (Tiling::wanted(knobs, target, product, 32), matrices.side);
    // Where subgroups are narrow, each matrix takes many registers and much code.
    let most = side * (matrices.lanes / 8).clamp(1, 4);
    (tiling.patch, tiling.depth) =
        (tiling.patch.map(|patch| patch.clamp(side, most)), tiling.depth.clamp(side, most));
    let memory = |tiling: &Tiling| {
        let staged = |(factor, tile): (&Factor, usize)| match factor.along_terms {
            true => tile * (tiling.depth + 8),
            false => tiling.depth * (tile + 8),
        };
        2 * tiling.buffers * product.factors.iter().zip(tiling.tile).map(staged).sum::<usize>()
            + 4 * side * side * tiling.patches()
    };
    tiling.fitted(target, matrices.lanes, side, memory)
}

fn declare_cooperative(kernel: &mut Kernel<'_>, tiling: &Tiling, matrices: Cooperative) -> usize {
    let (side, threads) = (matrices.side, tiling.patches() * matrices.lanes);
    for (name, scalar, role) in [("Left", "f16", 'A'), ("Right", "f16", 'B'), ("Totals", "f32", 'C')] {
        kernel.add(format!("alias {name} = coop_mat{side}x{side}<{scalar}, {role}>;"));
    }
    kernel.constant("SIDE", side);
    kernel.turns("STEPS", tiling.depth / side);
    kernel.turns("DOWN", tiling.patch[0] / side);
    kernel.turns("ACROSS", tiling.patch[1] / side);
    for (name, tile) in ["LEFT_LOADS", "RIGHT_LOADS"].into_iter().zip(tiling.tile) {
        kernel.turns(name, (tile * tiling.depth / 4).div_ceil(threads));
    }
    threads
}

fn pass<'a>(product: &'a Product, tile: [usize; 2]) -> Pass<'a> {
    let (&Product { terms, part_length, .. }, parts) = (product, product.parts());
    let [rows, columns] = product.factors.each_ref().map(|factor| factor.side);
    let spans = Box::new(move |[x, y, z]: &Tiles| {
        let (batches, sides) =
            (z.start / parts..z.end.div_ceil(parts), [cover(y, tile[0], rows), cover(x, tile[1], columns)]);
        let summed = match batches.len() {
            1 => cover(&(z.start % parts..(z.end - 1) % parts + 1), part_length, terms),
            _ => 0..terms,
        };
        let [left, right] = [0, 1].map(|number| {
            let (Factor { batches: layout, side, along_terms }, lines) =
                (&product.factors[number], &sides[number]);
            let matrices = layout.reach(&(batches.start as i64..batches.end as i64));
            let matrices = matrices.start as usize..matrices.end as usize;
            match along_terms {
                true => flat(&flat(&matrices, lines, *side), &summed, terms),
                false => flat(&flat(&matrices, &summed, terms), lines, *side),
            }
        });
        [left, flat(&flat(z, &sides[0], rows), &sides[1], columns), right]
    });
    Pass {
        parameters: vec![
            ("rows", rows),
            ("columns", columns),
            ("terms", terms),
            ("parts", parts),
            ("part_length", part_length),
        ],
        grid: [columns.div_ceil(tile[1]), rows.div_ceil(tile[0]), product.sheets()],
        spans,
    }
}

pub(super) fn lower(mut kernel: Kernel<'_>, id: Id, product: &Product) -> Result<Step> {
    let stage = kernel.stage;
    let (graph, target) = (kernel.graph, kernel.target);
    let dtype = graph[id].dtype;
    let matrices = target.cooperative.filter(|_| graph[graph[id].inputs[0]].dtype == DType::F16);
    let cooperative =
        matrices.and_then(|matrices| Some((cooperative_tiling(target, product, matrices)?, matrices)));
    kernel.add(format!("alias Value = {0};\nalias Quad = Quad_{0};", register(dtype)));
    let run = Run::Quad { aligned: product.factors[1].side.is_multiple_of(4) };
    declare_epilogue(
        &mut kernel,
        "finish(at: u32, room: u32, sums: Quad)",
        (id, Domain::Results),
        run,
        |lane| format!("sums[{lane}]"),
    );
    let (title, (tiling, threads), files) = match cooperative {
        Some((tiling, matrices)) => {
            let units =
                if matrices.takes_vectors { kernels::MATMUL_VECTORS } else { kernels::MATMUL_SCALARS };
            let threads = declare_cooperative(&mut kernel, &tiling, matrices);
            (
                "cooperative matmul",
                (tiling, threads),
                vec![kernels::MATMUL_COOPERATIVE, units, kernels::MATMUL_PLACE],
            )
        }
        None => (
            "matmul",
            declare_registers(&mut kernel, product, dtype)?,
            vec![kernels::MATMUL, kernels::MATMUL_PLACE],
        ),
    };
    declare_factors(&mut kernel, id, product, &tiling, cooperative.is_some());
    let constants = [threads, tiling.tile[0], tiling.tile[1], tiling.depth, tiling.buffers];
    for (name, value) in ["WORKGROUP", "ROWS", "COLUMNS", "DEPTH", "BUFFERS"].into_iter().zip(constants) {
        kernel.constant(name, value);
    }
    let visited = graph[id].inputs.iter().fold(graph[id].count, |most, &input| most.max(graph[input].count));
    kernel.operations = product.multiplications() / visited as f64;
    kernel.finish(stage.titled(title), &files, &[pass(product, tiling.tile)], visited)
}
