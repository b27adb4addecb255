use rayon::prelude::*;
use wavefold_base::PARALLEL_COPY_BYTES;

/// Where an array's bytes go.
pub enum Sink<'a> {
    Bytes(&'a mut [u8]),
    /// Not every byte is a `bool`, so these cannot be lent as bytes.
    Flags(&'a mut [bool]),
}

fn in_shares<T: Send>(to: &mut [T], from: &[u8], copy: impl Fn(&mut [T], &[u8]) + Sync) {
    if from.len() <= PARALLEL_COPY_BYTES {
        return copy(to, from);
    }
    to.par_chunks_mut(PARALLEL_COPY_BYTES)
        .zip(from.par_chunks(PARALLEL_COPY_BYTES))
        .for_each(|(to, from)| copy(to, from));
}

impl Sink<'_> {
    /// How many bytes it takes.
    pub fn room(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Flags(flags) => flags.len(),
        }
    }

    /// Its first `bytes`, to be written directly.
    pub fn lend(&mut self, bytes: usize) -> Option<&mut [u8]> {
        if let Self::Bytes(own) = self { own.get_mut(..bytes) } else { None }
    }

    pub fn put(&mut self, offset: usize, bytes: &[u8]) {
        match self {
            Self::Bytes(own) => in_shares(&mut own[offset..][..bytes.len()], bytes, <[u8]>::copy_from_slice),
            Self::Flags(own) => in_shares(&mut own[offset..][..bytes.len()], bytes, |flags, bytes| {
                flags.iter_mut().zip(bytes).for_each(|(flag, &byte)| *flag = byte != 0);
            }),
        }
    }
}
