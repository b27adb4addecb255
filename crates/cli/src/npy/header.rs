//! The header: a magic string, a version, a length, and a Python dictionary with three keys.
//!
//! The `npyz` crate is not used because it allocates whatever length a header claims, and multiplies
//! the shape unchecked.

use anyhow::{Context, Result, anyhow, bail, ensure};
use winnow::ascii::{dec_uint, multispace0};
use winnow::combinator::{alt, delimited, opt, separated, separated_pair, terminated};
use winnow::error::ContextError;
use winnow::prelude::*;
use winnow::token::take_till;

use super::{COMPLEX_TYPES, TYPES, Type, shape_text};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself refuses headers past 10,000 bytes unless told otherwise.
const MAX_HEADER_BYTES: usize = 65_535;
/// The data of any file that can be read starts within this many bytes.
pub(super) const LATEST_START: usize = 12 + MAX_HEADER_BYTES;

#[derive(Debug, PartialEq)]
pub(super) struct Header {
    pub(super) dtype: Type,
    pub(super) big_endian: bool,
    pub(super) column_major: bool,
    pub(super) shape: Vec<usize>,
}

#[derive(Clone)]
enum Field<'a> {
    Text(&'a str),
    Flag(bool),
    Shape(Vec<usize>),
}

fn spaced<'a, T>(parser: impl Parser<&'a str, T, ContextError>) -> impl Parser<&'a str, T, ContextError> {
    delimited(multispace0, parser, multispace0)
}

fn text<'a>(input: &mut &'a str) -> winnow::Result<&'a str> {
    alt((delimited('\'', take_till(0.., '\''), '\''), delimited('"', take_till(0.., '"'), '"')))
        .parse_next(input)
}

fn field<'a>(input: &mut &'a str) -> winnow::Result<Field<'a>> {
    // Python 2 wrote an L after long integers.
    let sizes = separated(0.., spaced(terminated(dec_uint::<_, usize, _>, opt('L'))), ',');
    let shape = delimited('(', sizes, (spaced(opt(',')), ')'));
    alt((
        text.map(Field::Text),
        "True".value(Field::Flag(true)),
        "False".value(Field::Flag(false)),
        shape.map(Field::Shape),
    ))
    .parse_next(input)
}

fn dictionary<'a>(input: &mut &'a str) -> winnow::Result<Vec<(&'a str, Field<'a>)>> {
    let entries = separated(0.., separated_pair(spaced(text), ':', spaced(field)), ',');
    spaced(delimited('{', entries, (spaced(opt(',')), '}'))).parse_next(input)
}

impl Header {
    /// The header at the start of `file`, and where the data starts.
    pub(super) fn parse(file: &[u8]) -> Result<(Self, usize)> {
        ensure!(
            !file.starts_with(b"PK"),
            "it is a zip archive such as .npz, not a .npy file; extract one array from it"
        );
        ensure!(!file.is_empty(), "it is empty, not a .npy file");
        ensure!(
            MAGIC.starts_with(&file[..file.len().min(MAGIC.len())]),
            "it is not a .npy file: it does not start with \\x93NUMPY"
        );
        let truncated = || anyhow!("it is truncated: it ends inside its header, after {} bytes", file.len());
        let start = match file.get(6..8).ok_or_else(truncated)? {
            [1, _] => 10,
            [2 | 3, _] => 12,
            version => {
                bail!("it has format version {}.{}, and versions 1 to 3 can be read", version[0], version[1])
            }
        };
        let length = file
            .get(8..start)
            .ok_or_else(truncated)?
            .iter()
            .rev()
            .fold(0, |length, &byte| length << 8 | usize::from(byte));
        ensure!(
            length <= MAX_HEADER_BYTES,
            "its header claims {length} bytes, and the most is {MAX_HEADER_BYTES}"
        );
        let text = String::from_utf8_lossy(file.get(start..start + length).ok_or_else(truncated)?);
        Ok((Self::from_text(&text)?, start + length))
    }

    fn from_text(text: &str) -> Result<Self> {
        let supported =
            || [&TYPES.map(|entry| entry.1)[..], &COMPLEX_TYPES.map(|entry| entry.1)].concat().join(", ");
        ensure!(!text.contains("'descr': ["), "it holds records; the supported types are {}", supported());
        let start: String = text.trim_end().chars().take(120).collect();
        let entries = dictionary.parse(text).map_err(|_| anyhow!("its header is malformed: {start:?}"))?;
        let get = |key| entries.iter().rfind(|(name, _)| *name == key).map(|(_, field)| field.clone());
        let (Some(Field::Text(descr)), Some(Field::Flag(column_major)), Some(Field::Shape(shape))) =
            (get("descr"), get("fortran_order"), get("shape"))
        else {
            bail!("its header lacks descr, fortran_order or shape: {start:?}");
        };
        let dtype = Type::named(descr).with_context(|| {
            format!("it holds the type {descr:?}; the supported types are {}", supported())
        })?;
        Ok(Self { dtype, big_endian: descr.starts_with('>'), column_major, shape })
    }

    /// A version 1 header for little-endian, row-major data, padded as NumPy pads it.
    pub(super) fn write(dtype: Type, shape: &[usize]) -> Vec<u8> {
        let code = dtype.name_and_code().1;
        let order = if dtype.part.bytes() == 1 { '|' } else { '<' };
        let text =
            format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': {}, }}", shape_text(shape));
        let width = (10 + text.len() + 1).next_multiple_of(64) - 11;
        [MAGIC, &[1, 0], &(width as u16 + 1).to_le_bytes(), format!("{text:width$}\n").as_bytes()].concat()
    }
}
