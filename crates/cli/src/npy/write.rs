//! Writing a file, whole or not at all.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;
use wavefold::DType;

use super::header::Header;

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
        // Only a trial: a draft kept through the work would be left behind by an interrupt.
        output.draft()?;
        Ok(output)
    }

    fn draft(&self) -> std::io::Result<NamedTempFile> {
        let create = |path: &Path| File::options().write(true).create_new(true).open(path);
        let folder = self.path.parent().unwrap_or(&self.path);
        let draft = tempfile::Builder::new().prefix(".wavefold-").make_in(folder, create)?;
        if let Ok(existing) = fs::metadata(&self.path) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(draft)
    }

    /// Writes an array whose little-endian, row-major elements are `data`.
    pub(crate) fn write(self, dtype: DType, shape: &[usize], data: &[u8]) -> Result<()> {
        let fill = |mut file: &File| {
            file.write_all(&Header::write(dtype, shape)).and_then(|()| file.write_all(data))
        };
        let written = if self.direct {
            File::create(&self.path).and_then(|file| fill(&file))
        } else {
            self.draft().and_then(|draft| {
                fill(draft.as_file())?;
                Ok(draft.persist(&self.path).map(drop)?)
            })
        };
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}
