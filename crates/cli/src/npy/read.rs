//! Reading a file, which is checked against its header before anything is allocated.

use std::fs::File;
use std::io::Read;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bytemuck::Pod;
use memmap2::Mmap;
use wavefold::with_type;
use wavefold::{AnyArray, Array, DType, Element, MAX_DIMENSIONS, MAX_ELEMENTS};

use super::header::{Header, LATEST_START};
use super::{Contents, Type, shape_text};

type Bytes = Box<dyn AsRef<[u8]> + Send + Sync>;

/// The part of a file that holds aligned elements.
struct Elements<T>(Bytes, Range<usize>, PhantomData<T>);

impl<T: Pod> AsRef<[T]> for Elements<T> {
    fn as_ref(&self) -> &[T] {
        bytemuck::cast_slice(&(*self.0).as_ref()[self.1.clone()])
    }
}

/// How many bytes of data a header promises.
fn data_bytes(Header { dtype, shape, .. }: &Header) -> Result<usize> {
    let (rank, most, size) =
        (shape.len(), MAX_DIMENSIONS + 1 - dtype.parts(), dtype.parts() * dtype.part.bytes());
    ensure!(rank <= most, "it has {rank} dimensions, and the most is {most}");
    let most = MAX_ELEMENTS / dtype.parts();
    // The limit holds for the other axes of an empty array too.
    let filled = shape.iter().try_fold(size, |bytes, &size| bytes.checked_mul(size.max(1)));
    ensure!(
        filled.is_some_and(|bytes| bytes / size <= most),
        "its header claims the shape {}, which has too many elements; the most is {most}",
        shape_text(shape)
    );
    Ok(shape.iter().product::<usize>() * size)
}

/// A file that an array has been read from, and may still be mapped.
pub(crate) struct Source {
    file: File,
    path: PathBuf,
    length: u64,
}

impl Source {
    /// Fails if it has shrunk. The rest of its last page then reads as zeros, and no fault tells of it.
    pub(crate) fn check(&self) -> Result<()> {
        let now = self.file.metadata()?;
        ensure!(
            !now.is_file() || now.len() >= self.length,
            "{} shrank while it was being read",
            self.path.display()
        );
        Ok(())
    }
}

fn contents(file: &File) -> Result<Bytes> {
    if file.metadata()?.is_file() {
        // SAFETY: the map is only read, as plain numbers for which any bits are valid. If another program
        // shortens the file, a signal ends this one, or else `Source::check` fails.
        if let Ok(map) = unsafe { Mmap::map(file) } {
            return Ok(Box::new(map));
        }
    }
    // A pipe cannot be mapped, and may never end: its header says how much to read.
    let mut bytes = Vec::new();
    file.take(LATEST_START as u64).read_to_end(&mut bytes)?;
    let (header, start) = Header::parse(&bytes)?;
    let missing = data_bytes(&header)?.saturating_sub(bytes.len() - start);
    file.take(missing as u64).read_to_end(&mut bytes)?;
    Ok(Box::new(bytes))
}

/// Uses the file's bytes where they lie, unless they must be swapped or aligned.
fn elements<T: Element + Pod>(file: Bytes, data: Range<usize>, big_endian: bool) -> Array<T> {
    let bytes = &(*file).as_ref()[data.clone()];
    if !big_endian && bytemuck::try_cast_slice::<u8, T>(bytes).is_ok() {
        return Array::from_shared(Elements(file, data, PhantomData));
    }
    let mut values: Vec<T> = bytemuck::pod_collect_to_vec(bytes);
    if big_endian {
        values.iter_mut().for_each(|value| bytemuck::bytes_of_mut(value).reverse());
    }
    Array::from_vec(values)
}

fn load(file: Bytes) -> Result<Contents> {
    let (header, start) = Header::parse((*file).as_ref())?;
    let bytes = data_bytes(&header)?;
    let Header { dtype: Type { part: dtype, complex }, big_endian, column_major, mut shape } = header;
    let (shown, present) = (shape_text(&shape), (*file).as_ref().len() - start);
    ensure!(
        bytes <= present,
        "it is truncated: the shape {shown} needs {bytes} bytes of data, and it has {present}"
    );

    if column_major {
        shape.reverse();
    }
    let order = Vec::from_iter((0..shape.len()).rev().chain(complex.then_some(shape.len())));
    shape.extend(complex.then_some(2));
    // A file's bytes need not be valid as `bool`, so those are read as numbers.
    let stored = if dtype == DType::Bool { DType::U8 } else { dtype };
    let array: Option<AnyArray> = with_type!(Number T = stored => {
        let array = elements::<T>(file, start..start + bytes, big_endian).reshape(&shape);
        if column_major { array.permute(order) } else { array }.into()
    });
    let array = array.context("its type is not supported")?;
    array.shape()?;
    Ok(Contents { array: array.cast_to(dtype), complex })
}

/// The array in a file, which stays mapped on the host.
pub(crate) fn read(path: &Path) -> Result<(Contents, Source)> {
    let open = || {
        let file = File::open(path)?;
        let source = Source { length: file.metadata()?.len(), file, path: path.to_owned() };
        anyhow::Ok((load(contents(&source.file)?)?, source))
    };
    open().with_context(|| format!("cannot read {}", path.display()))
}
