//! Writing a file, whole or not at all.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs4::FileExt;
use memmap2::MmapMut;
use tempfile::NamedTempFile;

/// A file of this many bytes is written as its contents are computed.
const LARGE: usize = 1 << 20;

/// A file to be written whole or not at all.
pub(crate) struct Output {
    path: PathBuf,
    /// A pipe or a device is written directly. A file is drafted beside its place, and renamed.
    direct: bool,
}

impl Output {
    /// Fails now, before any work is done, if the file cannot be written.
    pub(crate) fn new(path: &Path) -> Result<Self> {
        Self::prepare(path).with_context(|| format!("cannot write {}", path.display()))
    }

    fn prepare(path: &Path) -> Result<Self> {
        let existing = fs::metadata(path).ok();
        ensure!(!existing.as_ref().is_some_and(fs::Metadata::is_dir), "it is a directory");
        ensure!(!path.to_string_lossy().ends_with(std::path::is_separator), "it names a directory");
        if let Some(existing) = existing {
            if !existing.is_file() {
                return Ok(Self { path: path.to_owned(), direct: true });
            }
            // Renaming alone would replace a file that is protected from writing.
            File::options().write(true).open(path)?;
        }
        // Through a link, it is the file behind it that is replaced.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let output = Self { path, direct: false };
        // Only a trial: interrupts are not yet handled, and one would leave a draft behind.
        output.draft()?;
        Ok(output)
    }

    fn draft(&self) -> std::io::Result<NamedTempFile> {
        let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let folder = self.path.parent().unwrap_or(&self.path);
        let draft = tempfile::Builder::new().prefix(".wavefold-").make_in(folder, create)?;
        if let Ok(existing) = fs::metadata(&self.path) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(draft)
    }

    /// `fill` is given room for `size` bytes, and returns how many it put there. A large file is that room itself.
    pub(crate) fn write(self, size: usize, fill: impl FnOnce(&mut [u8]) -> Result<usize>) -> Result<()> {
        let failure = || format!("cannot write {}", self.path.display());
        let draft = (!self.direct).then(|| self.draft()).transpose().with_context(failure)?;
        // With its blocks reserved first, a full disk is an error and not a fault in the middle of the work.
        let in_place = draft
            .as_ref()
            .map(NamedTempFile::as_file)
            .filter(|file| size >= LARGE && file.allocate(size as u64).is_ok());
        let mut room = match in_place {
            // SAFETY: this program has just made the file, under a name of its own, and nothing else resizes it.
            Some(file) => file.set_len(size as u64).and_then(|()| unsafe { MmapMut::map_mut(file) }),
            None => MmapMut::map_anon(size),
        }
        .with_context(failure)?;

        let end = fill(&mut room)?;
        let written = match (in_place, &draft) {
            (Some(file), _) => {
                drop(room);
                file.set_len(end as u64)
            }
            (None, Some(draft)) => draft.as_file().write_all(&room[..end]),
            (None, None) => File::create(&self.path).and_then(|mut file| file.write_all(&room[..end])),
        };
        written
            .and_then(|()| draft.map_or(Ok(()), |draft| Ok(draft.persist(&self.path).map(drop)?)))
            .with_context(failure)
    }
}
