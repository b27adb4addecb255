//! NumPy's `.npy` files.

mod header;
mod read;

use std::path::Path;

use anyhow::Result;
use header::Header;
pub(crate) use read::{Source, read};
use wavefold::{AnyArray, DType};

use crate::output::{Draft, Output};

/// Each type's name in NumPy, and its code in a header.
pub(crate) const TYPES: [(DType, &str, &str); 12] = [
    (DType::Bool, "bool", "b1"),
    (DType::U8, "uint8", "u1"),
    (DType::I8, "int8", "i1"),
    (DType::U16, "uint16", "u2"),
    (DType::I16, "int16", "i2"),
    (DType::U32, "uint32", "u4"),
    (DType::I32, "int32", "i4"),
    (DType::U64, "uint64", "u8"),
    (DType::I64, "int64", "i8"),
    (DType::F16, "float16", "f2"),
    (DType::F32, "float32", "f4"),
    (DType::F64, "float64", "f8"),
];

/// The same for the complex types, by their parts, with their letters.
const COMPLEX_TYPES: [(DType, &str, &str, &str); 2] =
    [(DType::F32, "complex64", "c8", "F"), (DType::F64, "complex128", "c16", "D")];

/// One of NumPy's types.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Type {
    /// The type itself, unless it is complex.
    pub(crate) part: DType,
    pub(crate) complex: bool,
}

impl Type {
    fn named(text: &str) -> Option<Self> {
        let code = text.trim_start_matches(['<', '>', '|', '=']);
        match COMPLEX_TYPES.iter().find(|entry| [entry.1, entry.2, entry.3].contains(&code)) {
            Some(entry) => Some(Self { part: entry.0, complex: true }),
            None => type_named(text).map(|part| Self { part, complex: false }),
        }
    }

    fn name_and_code(self) -> (&'static str, &'static str) {
        let complex = COMPLEX_TYPES.iter().filter(|_| self.complex).map(|entry| (entry.0, entry.1, entry.2));
        complex
            .chain(TYPES)
            .find(|entry| entry.0 == self.part)
            .map_or(("unknown", ""), |entry| (entry.1, entry.2))
    }

    pub(crate) fn name(self) -> &'static str {
        self.name_and_code().0
    }

    pub(crate) fn parts(self) -> usize {
        1 + usize::from(self.complex)
    }
}

/// An input or a result.
#[derive(Clone)]
pub(crate) struct Contents {
    /// If it is complex, this has a last axis of pairs.
    pub(crate) array: AnyArray,
    pub(crate) complex: bool,
}

impl Contents {
    pub(crate) fn dtype(&self) -> Type {
        Type { part: self.array.dtype(), complex: self.complex }
    }

    pub(crate) fn shape(&self) -> wavefold::Result<&[usize]> {
        self.array.shape().map(|shape| &shape[..shape.len() - usize::from(self.complex)])
    }
}

pub(crate) fn type_name(dtype: DType) -> &'static str {
    Type { part: dtype, complex: false }.name()
}

/// The type that NumPy knows by this name, code or letter, after any mark of byte order.
pub(crate) fn type_named(text: &str) -> Option<DType> {
    // In the order of `TYPES`. The size of C's `long` depends on the machine, so its letters are left out.
    const LETTERS: [&str; 12] = ["?", "B", "b", "H", "h", "I", "i", "Q", "q", "e", "f", "d"];
    let code = text.strip_prefix(['<', '>', '|', '=']).unwrap_or(text);
    let found = TYPES
        .iter()
        .zip(LETTERS)
        .find(|(entry, letter)| entry.1 == text || entry.2 == code || *letter == code);
    found.map(|(entry, _)| entry.0)
}

/// The extension of `path`, if it promises a format that is not this one.
pub(crate) fn other_format(path: &Path) -> Option<String> {
    const OTHERS: &str = "7z arrow avro bmp bz2 csv exr feather fits flac gif gz h5 hdf hdf5 htm html jpeg jpg json \
                          jsonl mat md mp3 mp4 nc ndjson npz ods onnx orc parquet pdf pgm pickle pkl ply png ppm pt \
                          pth py raw rds safetensors sqlite svg tab tar tgz tif tiff toml tsv txt wav webp xls xlsx \
                          xml xz yaml yml zarr zip zst";
    let extension = path.extension()?.to_str()?.to_lowercase();
    OTHERS.split(' ').any(|other| other == extension).then_some(extension)
}

/// A shape as Python writes it.
pub(crate) fn shape_text(shape: &[usize]) -> String {
    match shape {
        [only] => format!("({only},)"),
        _ => format!("({})", shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")),
    }
}

/// Writes an array of at most `shape`. `fill` is given room for it, and returns how many parts it put
/// there, which may be fewer only along one axis.
pub(crate) fn write(
    file: Output,
    dtype: Type,
    shape: &[usize],
    fill: impl FnOnce(&mut [u8]) -> Result<usize>,
) -> Result<Draft> {
    // Any one-dimensional array's header has the same length.
    let start = Header::write(dtype, shape).len();
    file.write(start + shape.iter().product::<usize>() * dtype.parts() * dtype.part.bytes(), |room| {
        let length = [fill(&mut room[start..])? / dtype.parts()];
        room[..start].copy_from_slice(&Header::write(dtype, if shape.len() == 1 { &length } else { shape }));
        Ok(start + length[0] * dtype.parts() * dtype.part.bytes())
    })
}
