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
    /// Beside the target, and renamed over it when complete. A pipe or a device has none.
    draft: Option<NamedTempFile>,
}

impl Output {
    /// Fails now, before any work is done, if the file cannot be written.
    pub(crate) fn new(path: &Path) -> Result<Self> {
        Self::prepare(path).with_context(|| format!("cannot write {}", path.display()))
    }

    fn prepare(path: &Path) -> Result<Self> {
        let existing = fs::metadata(path).ok();
        ensure!(!existing.as_ref().is_some_and(fs::Metadata::is_dir), "it is a directory");
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Ok(Self { path: path.to_owned(), draft: None });
        }
        // Through a link, it is the file behind it that is replaced.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let create = |path: &Path| File::options().write(true).create_new(true).open(path);
        let draft =
            tempfile::Builder::new().prefix(".wavefold-").make_in(path.parent().unwrap_or(&path), create)?;
        if let Some(existing) = existing {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self { path, draft: Some(draft) })
    }

    /// Writes an array whose little-endian, row-major elements are `data`.
    pub(crate) fn write(self, dtype: DType, shape: &[usize], data: &[u8]) -> Result<()> {
        let fill = |mut file: &File| {
            file.write_all(&Header::write(dtype, shape)).and_then(|()| file.write_all(data))
        };
        let written = match self.draft {
            Some(draft) => fill(draft.as_file()).and_then(|()| Ok(draft.persist(&self.path).map(drop)?)),
            None => File::create(&self.path).and_then(|file| fill(&file)),
        };
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}
