//! Writing a file, whole or not at all.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs4::FileExt;
use memmap2::MmapMut;
use tempfile::{NamedTempFile, TempPath};

use crate::signals::guard_draft;

/// A file of this many bytes is written as its contents are computed.
const LARGE: usize = 1 << 20;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A file to be written whole or not at all.
pub(crate) struct Output {
    path: PathBuf,
    /// A pipe or a device is written directly. A file is drafted beside its place, and renamed.
    direct: bool,
}

/// A file that has been written, and has yet to take its place. Dropping it removes it.
#[must_use]
pub(crate) struct Draft(Option<TempPath>, PathBuf);

impl Draft {
    /// On Windows, nothing may have the old file mapped or open.
    pub(crate) fn commit(self) -> Result<()> {
        let Self(draft, path) = self;
        let renamed = draft.map_or(Ok(()), |draft| draft.persist(&path).map_err(|failure| failure.error));
        renamed.with_context(|| format!("cannot write {}", path.display()))
    }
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
        // Through a link, it is the file behind it that is replaced, or made.
        let behind = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        let links = std::iter::successors(Some(std::path::absolute(path)?), behind);
        let path = links.take(MOST_LINKS).find(|path| !path.is_symlink()).context("its links form a loop")?;
        let output = Self { path, direct: false };
        output.draft()?;
        Ok(output)
    }

    fn draft(&self) -> std::io::Result<NamedTempFile> {
        let create = |path: &Path| {
            guard_draft(path);
            File::options().read(true).write(true).create_new(true).open(path)
        };
        let folder = self.path.parent().unwrap_or(&self.path);
        let draft = tempfile::Builder::new().prefix(".wavefold-").make_in(folder, create)?;
        if let Ok(existing) = fs::metadata(&self.path) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(draft)
    }

    /// `fill` is given room for `size` bytes, and returns how many it put there. A large file is that room itself.
    pub(crate) fn write(self, size: usize, fill: impl FnOnce(&mut [u8]) -> Result<usize>) -> Result<Draft> {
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
        written.with_context(failure)?;
        Ok(Draft(draft.map(NamedTempFile::into_temp_path), self.path))
    }
}
