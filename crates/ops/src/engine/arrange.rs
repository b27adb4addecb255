//! All that a plan writes, put in an order in which every read comes first.

use std::sync::Arc;

use wavefold_core::wgpu::{Buffer, Texture};
use wavefold_core::{Chunk, Command, Gpu, Result, Storage, raise};
use wavefold_ir::{Handle, Primitive};

use super::paint::{Band, Paint};
use super::writes::Write;
use crate::expr::{Expr, marks_of};
use crate::node::{Caller, Mark, Node, flatten};

/// Where a result goes once every kernel has run.
pub(super) enum Copy {
    /// With an offset and a size.
    Buffer(Buffer, u64, u64),
    Texture(Band),
}

impl Copy {
    pub(super) fn commands(&self, gpu: &Gpu, from: &Storage) -> Vec<Command> {
        let (buffer, offset, bytes) = match self {
            Self::Texture(band) => return band.commands(from),
            Self::Buffer(buffer, offset, bytes) => (buffer, *offset, *bytes),
        };
        let copy = |(chunk, start): (&Chunk, u64)| {
            let size = gpu.chunk_bytes().min(bytes - start);
            Command::copy(chunk, &Chunk::part(buffer, offset + start, size), size)
        };
        from.chunks().iter().zip((0..bytes).step_by(gpu.chunk_bytes() as usize)).map(copy).collect()
    }
}

/// The nodes to compute. The first of them are to be copied, each by one of `copies`, and the last are the marks'.
pub(super) struct Arranged {
    pub(super) nodes: Vec<Arc<Node>>,
    pub(super) copies: Vec<Copy>,
    pub(super) marks: Vec<Mark>,
}

impl Arranged {
    fn copy(&mut self, node: Arc<Node>, copy: Copy) {
        self.nodes.insert(self.copies.len(), node);
        self.copies.push(copy);
    }
}

/// The textures that the caller's kernel binds, each with whether it writes it.
fn textures_of(kernel: &Node) -> impl Iterator<Item = (&Texture, bool)> {
    let handles = if let Some(Primitive::UserKernel(dispatch)) = kernel.op.primitive() {
        &dispatch.handles[..]
    } else {
        &[]
    };
    let bound = kernel.inputs.iter().rev().zip(handles.iter().rev());
    bound.filter_map(|(input, handle)| {
        Some((input.payload.storage()?.texture()?, matches!(handle, Handle::Storage { writes: true, .. })))
    })
}

/// Fails if two would write the same place, or a kernel would read what one before it has written.
fn check_apart(writes: &[Write], paints: &[Paint], kernels: &[(Expr, Caller)]) -> Result<()> {
    let overlap = |earlier: Caller, own: Caller| {
        Err(raise::invalid(format!("this write overlaps the one at {earlier}"), own))
    };
    for (number, write) in writes.iter().enumerate() {
        writes[..number]
            .iter()
            .filter(|earlier| earlier.overlaps(write))
            .try_for_each(|earlier| overlap(earlier.location, write.location))?;
    }
    for (number, paint) in paints.iter().enumerate() {
        paints[..number]
            .iter()
            .filter(|earlier| earlier.overlaps(paint))
            .try_for_each(|earlier| overlap(earlier.location, paint.location))?;
    }
    let mut written = Vec::<(&Texture, Caller)>::new();
    for (kernel, location) in kernels {
        let own = Vec::from_iter(textures_of(&kernel.resolve()?.node));
        if let Some((_, earlier)) =
            written.iter().find(|(texture, _)| own.iter().any(|own| own.0 == *texture))
        {
            let reason = format!(
                "this kernel binds a texture that the one at {earlier} writes; give it a plan of its own"
            );
            return Err(raise::invalid(reason, location));
        }
        written.extend(own.into_iter().filter(|own| own.1).map(|own| (own.0, *location)));
    }
    let painted = |&(texture, earlier): &(&Texture, Caller)| {
        paints
            .iter()
            .filter(|paint| paint.view.texture() == texture)
            .try_for_each(|paint| overlap(earlier, paint.location))
    };
    written.iter().try_for_each(painted)
}

/// `kernels` are the caller's, which write textures.
pub(super) fn arrange(
    gpu: &Gpu,
    writes: &[Write],
    paints: &[Paint],
    kernels: &[(Expr, Caller)],
) -> Result<Arranged> {
    let by_kernel = writes.iter().map(Write::check).collect::<Result<Vec<_>>>()?;
    check_apart(writes, paints, kernels)?;
    let arrays = writes.iter().map(|write| &write.values).chain(paints.iter().map(|paint| &paint.values));
    let arrays = arrays
        .chain(kernels.iter().map(|kernel| &kernel.0))
        .map(Expr::resolve)
        .collect::<Result<Vec<_>>>()?;
    let sources = Vec::from_iter(arrays.iter().flat_map(|array| array.nodes()));
    let marks = marks_of(sources.iter().copied());
    let words = marks.iter().map(|mark| &mark.node);
    let (_, payloads) = flatten(&Vec::from_iter(sources.into_iter().chain(words.clone())));
    let read = Vec::from_iter(payloads.iter().filter_map(|payload| payload.storage()));

    // Late work runs in this order, and a kernel of the caller's may read a texture that a later write changes.
    let nodes = arrays[arrays.len() - kernels.len()..].iter().map(|kernel| kernel.node.clone()).collect();
    let mut arranged = Arranged { nodes, copies: Vec::new(), marks: marks.clone() };
    for (write, by_kernel) in writes.iter().zip(by_kernel).filter(|(write, _)| write.span() > 0) {
        if by_kernel {
            let buffer = writes.iter().position(|other| other.buffer == write.buffer).unwrap_or(0);
            let late =
                read.iter().any(|storage| storage.borrowed().is_some_and(|own| *own.0 == write.buffer));
            arranged.nodes.push(write.node(gpu, buffer, late)?);
        } else {
            let mut values = write.values.clone();
            values.freeze();
            arranged.copy(
                values.resolve()?.node.clone(),
                Copy::Buffer(write.buffer.clone(), write.offset, write.span()),
            );
        }
    }
    for paint in paints {
        let texture = paint.view.texture();
        let number =
            writes.len() + paints.iter().position(|other| other.view.texture() == texture).unwrap_or(0);
        match paint.node(number, read.iter().any(|storage| storage.texture() == Some(texture)))? {
            Some(node) => arranged.nodes.push(node),
            None => paint
                .bands(gpu.chunk_bytes())?
                .into_iter()
                .for_each(|(node, band)| arranged.copy(node, Copy::Texture(band))),
        }
    }
    arranged.nodes.extend(words.cloned());
    Ok(arranged)
}
