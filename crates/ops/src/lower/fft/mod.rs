//! Fourier transforms. `expand` cuts each into those whose lines fit on chip, and this writes a kernel for one of them.

mod complex;
mod expand;
mod pairs;
mod tile;

use std::collections::BTreeMap;

pub(super) use expand::{check_size, expand};
use tile::Tile;
use wavefold_core::Result;
use wavefold_ir::{Form, Id, Split, Transform};
use wavefold_shaders::kernels;

use super::cost::operations;
use super::grid::{Pass, Tiles, cover, fold, unfold};
use super::kernel::Kernel;
use super::link::instantiate;
use super::snippet::listed;
use super::step::Step;

/// Neighbouring threads that move fewer bytes of a line than this go through workgroup memory, to fill whole sectors.
const SECTOR: usize = 32;

/// Adds the butterfly of `radix` to `files`, with those that it is made of.
fn declare_butterfly(kernel: &mut Kernel<'_>, radix: usize, files: &mut BTreeMap<usize, String>) {
    if files.contains_key(&radix) {
        return;
    }
    let roots = (0..radix as u64).map(|k| wavefold_cpu::root(k, radix as u64));
    let roots = listed(roots.map(|w| format!("Point({:?}, {:?})", w.re, w.im)));
    kernel.add(format!("const ROOTS_{radix} = array<Point, {radix}>({roots});"));
    kernel.turns(&format!("SIZE_{radix}"), radix);
    let file = match [4, 3, 2].into_iter().find(|&height| radix > height && radix.is_multiple_of(height)) {
        _ if radix == 2 => kernels::BUTTERFLY_TWO.to_owned(),
        _ if radix == 4 => kernels::BUTTERFLY_FOUR.to_owned(),
        None => {
            kernel.turns(&format!("HALF_{radix}"), radix / 2);
            kernels::BUTTERFLY_PRIME.to_owned()
        }
        Some(height) => {
            let sides = [("HEIGHT", "of_column(", height), ("WIDTH", "of_row(", radix / height)];
            sides.into_iter().fold(kernels::BUTTERFLY_PRODUCT.to_owned(), |file, (name, call, side)| {
                kernel.turns(&format!("{name}_{radix}"), side);
                declare_butterfly(kernel, side, files);
                file.replace(call, &format!("butterfly_{side}("))
            })
        }
    };
    files.insert(radix, instantiate(&file, &radix.to_string()));
}

/// How one end of the kernel meets memory.
#[derive(Clone, Copy)]
struct End {
    /// Whether neighbouring lines lie side by side there.
    across: bool,
    staged: bool,
}

/// Declares `passes`, and returns their files.
fn declare_passes(kernel: &mut Kernel<'_>, tile: &Tile, [first, last]: [End; 2]) -> Vec<String> {
    let (mut files, mut butterflies, stages) = (Vec::new(), BTreeMap::new(), tile.radices.len());
    for (number, &radix) in tile.radices.iter().enumerate() {
        let (span, each, is_last) =
            (tile.radices[..number].iter().product(), tile.points / radix, number + 1 == stages);
        let (fetches, delivers) = (number == 0 && !first.staged, is_last && !last.staged);
        declare_butterfly(kernel, radix, &mut butterflies);
        for (name, value) in [
            ("RADIX", radix),
            ("SPAN", span),
            ("EACH", each),
            ("TURNS", (tile.lines * each).div_ceil(tile.threads)),
            ("TWIDDLES", tile.twiddles[number]),
            ("GIVEN", tile.length.div_ceil(each)),
            ("KEPT", tile.length.div_ceil(span).min(radix)),
        ] {
            kernel.turns(&format!("{name}_{number}"), value);
        }
        for (name, value) in [
            ("FETCHES", fetches),
            ("READS", !fetches || tile.chirps()),
            ("WRITES", !delivers || tile.chirps()),
            ("HANDS_ON", !is_last || tile.chirps()),
            ("ACROSS", if delivers { last.across } else { first.across }),
            ("LATER", number > 0),
            ("LAST", is_last),
        ] {
            kernel.flag(&format!("{name}_{number}"), value);
        }
        let file = kernels::FFT_PASS.replace("butterfly(", &format!("butterfly_{radix}("));
        files.push(instantiate(&file, &number.to_string()));
    }
    kernel.function(
        "passes(thread: u32, back: bool)",
        (0..stages).map(|number| format!("pass_{number}(thread, back);")),
    );
    files.into_iter().chain(butterflies.into_values()).collect()
}

pub(super) fn lower(mut kernel: Kernel<'_>, id: Id, transform: Transform) -> Result<Step> {
    let (stage, target, vertex) = (kernel.stage, kernel.target, &kernel.graph[id]);
    let Transform { form, split: Split { outer, inner, .. }, rest } = transform;
    let (tile, columns) = (Tile::new(transform, vertex.dtype, target), inner / rest);
    kernel.add(format!("alias Point = vec2<{}>;", vertex.dtype));
    kernel
        .line(&format!("opaque(x: {0}) -> {0}", vertex.dtype), format!("return opaque_{}(x);", vertex.dtype));
    pairs::declare_load(&mut kernel, transform);
    pairs::declare_store(&mut kernel, id, transform);
    pairs::declare_entry(&mut kernel, vertex.inputs[1]);

    let end = |columns: usize, radix: usize, work: usize| End {
        across: columns > 1,
        staged: work > target.light() / 2
            || (columns == 1 && tile.points / radix * 2 * vertex.dtype.bytes() < SECTOR),
    };
    let loads = if form == Form::ToReal { 4 } else { 2 };
    let first = end(inner, tile.radices[0], loads * stage.body.work());
    let mut last = end(columns, tile.radices[tile.radices.len() - 1], stage.epilogue.work());
    last.staged |= form == Form::FromReal;
    let files = declare_passes(&mut kernel, &tile, [first, last]);
    for &(name, value) in tile.starts.iter().chain(&[
        ("WORKGROUP", tile.threads),
        ("LINES", tile.lines),
        ("LENGTH", tile.length),
        ("POINTS", tile.points),
        ("RESULTS", tile.length + usize::from(form == Form::FromReal)),
        ("CELLS", (tile.lines * tile.points).next_multiple_of(16)),
    ]) {
        kernel.constant(name, value);
    }
    for (name, value) in [
        ("READS_ACROSS", first.across),
        ("WRITES_ACROSS", last.across),
        ("STAGED_IN", first.staged),
        ("STAGED_OUT", last.staged),
        ("SWIZZLES", tile.radices[0].is_multiple_of(4) || first.across != last.across),
        ("INVERSE", form.is_inverse()),
        ("FROM_REAL", form == Form::FromReal),
        ("TO_REAL", form == Form::ToReal),
        ("CHIRPS", tile.chirps()),
        ("TWISTS", rest > 1),
    ] {
        kernel.flag(name, value);
    }
    kernel.operations += transform.operations() + operations(&stage.epilogue);

    let (lines, [given, made], each) = (outer * inner, transform.counts(), tile.lines);
    let spans = Box::new(move |[x, y, _]: &Tiles| {
        let own = unfold(x, y, each, lines);
        let sheets = |columns: usize, count: usize| {
            let end = if own.is_empty() { 0 } else { own.end.div_ceil(columns) };
            cover(&(end.min(own.start / columns)..end), count / (lines / columns), count)
        };
        [sheets(inner, given), sheets(columns, made), 0..0]
    });
    let [shift, fine] = tile.fine;
    let parameters = vec![
        ("lines", lines),
        ("inner", inner),
        ("columns", columns),
        ("rest", rest),
        ("shift", shift),
        ("fine", fine),
        ("trips", 2),
    ];
    let ([x, y], files) =
        (fold(lines.div_ceil(each)), Vec::from_iter(files.iter().map(String::as_str).chain([kernels::FFT])));
    kernel.finish(
        stage.titled(transform.name()),
        &files,
        &[Pass { parameters, grid: [x, y, 1], spans }],
        given.max(made),
    )
}
