//! Results that go into a host's buffers: checked, and made into nodes.

use std::sync::Arc;

use wavefold_core::wgpu::{Buffer, BufferUsages};
use wavefold_core::{Error, Gpu, Result, raise};

use crate::expr::{Expr, Records};
use crate::format::names;
use crate::node::{Caller, Node, Payload};
use wavefold_ir::{Dim, Layout, Op, WriteSite};

/// Where `bytes` from `offset` on end, rounded up to a word, if the buffer reaches that far.
pub(super) fn check_room(
    buffer: &Buffer,
    offset: u64,
    bytes: u64,
    what: &str,
    location: Caller,
) -> Result<u64> {
    let (end, size) = (offset.saturating_add(bytes).saturating_add(3) / 4 * 4, buffer.size());
    if end > size {
        let reason =
            format!("the buffer is too small: {what} at offset {offset} need {end} bytes, and it has {size}");
        return Err(raise::invalid(reason, location));
    }
    Ok(end)
}

/// The buffer that a wrapped node is a view of, and where it starts there.
fn site_of(node: &Node) -> Option<(&Buffer, u64)> {
    let (&Op::Borrowed(skipped), (buffer, start)) = (&node.op, node.payload.storage()?.borrowed()?) else {
        return None;
    };
    Some((buffer, start + skipped as u64))
}

pub(super) struct Write {
    pub(super) values: Expr,
    pub(super) buffer: Buffer,
    /// Where the first element goes, and how far apart the others are, in bytes.
    pub(super) offset: u64,
    dims: Vec<Dim>,
    pub(super) location: Caller,
}

impl Write {
    pub(super) fn dense(values: &Expr, buffer: &Buffer, offset: u64, location: Caller) -> Self {
        let dims =
            vec![Dim { size: values.count().unwrap_or(0) as i64, stride: values.dtype.bytes() as i64 }];
        Self { values: values.clone(), buffer: buffer.clone(), offset, dims, location }
    }

    /// Nothing if `live` is empty.
    pub(super) fn over(values: &Expr, live: &Expr, location: Caller) -> Result<Option<Self>> {
        let live = live.clone().located_at(location);
        let target = live.resolve()?;
        let values = values.broadcast_to(&target.shape).located_at(location);
        values.resolve()?;
        match site_of(&target.node).filter(|_| target.length.is_none()) {
            _ if target.node.count == 0 => Ok(None),
            Some((buffer, offset)) => Ok(Some(Self::dense(&values, buffer, offset, location))),
            None => {
                let reason = "`update` takes the new values, and then a whole array from `live` or `wrap`";
                Err(raise::invalid(reason, location))
            }
        }
    }

    /// Nothing if there are no structs.
    pub(super) fn field(values: &Expr, field: &Records, location: Caller) -> Result<Option<Self>> {
        let words = field.words.clone().located_at(location);
        let node = &words.resolve()?.node;
        let shape = field.shape().unwrap_or_default();
        // A length on the device stays, and says how many structs are written.
        let values = values.broadcast_to(&shape).located_at(location);
        values.resolve()?;
        match (site_of(node), &field.rows) {
            _ if node.count == 0 => Ok(None),
            (Some((buffer, start)), None) => {
                let offset = start + field.offset as u64;
                Ok(Some(Self { values, buffer: buffer.clone(), offset, dims: field.dims.clone(), location }))
            }
            _ => {
                let reason = "a field can be written only in wrapped structs, or in those nested in them; to write some \
                              of them, use `head` on the values, or `select` between new and old ones";
                Err(raise::invalid(reason, location))
            }
        }
    }

    pub(super) fn invalid(&self, reason: String) -> Error {
        raise::invalid(reason, self.location)
    }

    /// The bytes from its first to its last.
    pub(super) fn span(&self) -> u64 {
        let dims = &self.dims;
        let last = dims.iter().map(|dim| ((dim.size - 1).max(0) * dim.stride) as u64).sum::<u64>();
        if dims.iter().any(|dim| dim.size == 0) { 0 } else { last + self.values.dtype.bytes() as u64 }
    }

    /// The place of each byte that it writes of one struct, counted round and round the structs' size.
    fn pattern(&self) -> Vec<u64> {
        let bytes = Dim { size: self.values.dtype.bytes() as i64, stride: 1 };
        let spread = |places: Vec<u64>, dim: &Dim| {
            places
                .iter()
                .flat_map(|place| (0..dim.size).map(move |step| place + (step * dim.stride) as u64))
                .collect()
        };
        let places = self.dims[1..].iter().chain([&bytes]).fold(vec![self.offset], spread);
        let mut pattern: Vec<u64> =
            places.into_iter().map(|place| place % self.dims[0].stride as u64).collect();
        pattern.sort_unstable();
        pattern
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let end = (self.offset + self.span()).min(other.offset + other.span());
        if self.buffer != other.buffer || self.offset.max(other.offset) >= end {
            return false;
        }
        // Two fields of the same structs interleave.
        self.dims[0].stride != other.dims[0].stride || {
            let theirs = other.pattern();
            self.pattern().iter().any(|place| theirs.binary_search(place).is_ok())
        }
    }

    /// Checks it, and says whether a kernel can write it. If not, a copy can.
    pub(super) fn check(&self) -> Result<bool> {
        let (shaped, dtype, usage) = (self.values.resolve()?, self.values.dtype, self.buffer.usage());
        let (size, span) = (dtype.bytes() as u64, self.span());
        if self
            .dims
            .iter()
            .map(|dim| dim.stride as u64)
            .chain([self.offset])
            .any(|step| !step.is_multiple_of(size))
        {
            let offset = self.offset;
            return Err(self.invalid(format!(
                "{dtype} must be written at multiples of {size} bytes, and the offset is {offset}"
            )));
        }
        let most = if shaped.length.is_some() { "up to " } else { "" };
        check_room(
            &self.buffer,
            self.offset,
            span,
            &format!("{most}{} elements of {dtype}", shaped.node.count),
            self.location,
        )?;
        let copies = shaped.length.is_none() && self.offset.is_multiple_of(4) && span.is_multiple_of(4);
        let needed = match usage.contains(BufferUsages::STORAGE) {
            true => return Ok(true),
            false if !copies => {
                "STORAGE; a copy cannot write part of a word, or a length that is on the device"
            }
            false if !usage.contains(BufferUsages::COPY_DST) => "STORAGE or COPY_DST",
            false => return Ok(false),
        };
        let own = names(usage.iter_names(), " and ");
        Err(self.invalid(format!("to be written, a buffer with {own} also needs the usage {needed}")))
    }

    pub(super) fn node(&self, gpu: &Gpu, buffer: usize, late: bool) -> Result<Arc<Node>> {
        let values = if late { self.values.settled() } else { self.values.clone() };
        let (shaped, size) = (values.resolve()?, values.dtype.bytes() as i64);
        let (start, end) = (self.offset / 4 * 4, (self.offset + self.span()).next_multiple_of(4));
        let (storage, skipped) = gpu.borrow(&self.buffer, start..end);
        let dims = self.dims.iter().map(|&dim| Dim { stride: dim.stride / size, ..dim });
        let layout = Layout::new(dims, (self.offset - start) as i64 / size);
        let op = Op::Write(WriteSite { buffer, layout, skipped: skipped as usize, late, texels: None });
        let target = Payload::Device(Arc::new(storage));
        let node = Node::new(op, vec![shaped.node.clone()], values.dtype, shaped.node.count, target);
        Ok(Arc::new(node.limited(shaped.live_count())))
    }
}
