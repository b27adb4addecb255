//! Searches in a sorted table, which fuse like any function.

use wavefold_shaders::kernels;

use super::kernel::Kernel;
use super::link::instantiate;
use super::operand::{Access, Reach};
use super::snippet::{read_element, register};
use crate::DType;
use wavefold_ir::{Id, Search};

/// Returns the name of a function of a value, and the code for its second argument.
pub(super) fn declare(kernel: &mut Kernel<'_>, how: Search, table: Id, length: &str) -> (String, String) {
    let dtype = kernel.graph[table].dtype;
    let (array, entry) = (kernel.bind_vertex(table, Access::Read, false, Reach::Anywhere), register(dtype));
    if !kernel.mentions(&format!("alias Entry_{array} ")) {
        // How far an even edge may be from its ideal place: as a share of its size, and outright.
        let (rounding, slack) = match dtype {
            DType::F64 => ("0x1p-50", "0.0"),
            _ if dtype.is_float() => ("0x1p-21", "0.0"),
            _ => ("0.0", "1.0"),
        };
        kernel.add(format!("alias Entry_{array} = {entry};\nconst ROUNDING_{array} = {rounding};\nconst SLACK_{array} = {slack};"));
        kernel.line(
            &format!("entry_{array}(index: u32) -> {entry}"),
            format!("return {};", read_element(&array, dtype, "index")),
        );
        let pair = format!("a: {entry}, b: {entry}");
        kernel.line(
            &format!("precedes_{array}({pair}) -> bool"),
            format!("return key_less_{entry}(rank_{entry}(a), rank_{entry}(b));"),
        );
        let gap = if dtype == DType::Bool {
            "f32(a) - f32(b)".to_owned()
        } else {
            format!("f32(difference_{entry}(a, b))")
        };
        kernel.line(&format!("gap_{array}({pair}) -> f32"), format!("return {gap};"));
        kernel.add(instantiate(kernels::SEARCH, &array));
    }
    let name = match how {
        Search::Left => "left",
        Search::Right => "right",
        Search::Bin => "bin",
        Search::EvenBin => "even_bin",
    };
    let bounds = if how == Search::EvenBin { format!("ruler_{array}({length})") } else { length.to_owned() };
    (format!("{name}_{array}"), bounds)
}
