//! A profile on disk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use wavefold_core::{Error, Result, raise};

use super::{Key, Tuning, fingerprint};

/// A real one has a few thousand.
const MOST_BYTES: u64 = 1 << 20;

#[cfg(not(target_family = "wasm"))]
fn folder() -> Option<PathBuf> {
    use etcetera::BaseStrategy;
    let named = std::env::var_os("WAVEFOLD_CACHE_DIR").filter(|folder| !folder.is_empty());
    named.map(PathBuf::from).or_else(|| {
        Some(etcetera::base_strategy::choose_native_strategy().ok()?.cache_dir().join("wavefold"))
    })
}

#[cfg(target_family = "wasm")]
fn folder() -> Option<PathBuf> {
    None
}

/// A new driver or new kernels replace the file, rather than add another.
fn place(key: &Key) -> Option<PathBuf> {
    Some(folder()?.join(format!("tuning-{}.json", fingerprint([&key.adapter[..], &key.limits]))))
}

/// Nobody ever sees half of `text` under that name.
#[cfg(not(target_family = "wasm"))]
fn replace(path: &Path, text: &str) -> io::Result<()> {
    use std::io::Write;
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, text);
    }
    // Through a link, it is the file behind it that is replaced, or made. Linux follows up to 40.
    let behind = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let target =
        std::iter::successors(Some(path.to_owned()), behind).take(40).find(|path| !path.is_symlink());
    let path = &target.ok_or_else(|| io::Error::other("its links form a loop"))?;
    let mut draft =
        tempfile::Builder::new().make_in(path.with_file_name("."), |draft| File::create_new(draft))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map(drop)?)
}

#[cfg(target_family = "wasm")]
fn replace(_: &Path, _: &str) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

impl Tuning {
    /// Reads a file that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut text) = (path.as_ref(), String::new());
        let read = File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_string(&mut text));
        let tuning = match read {
            Err(error) => Err(raise::tuning(format!("cannot be read: {error}"))),
            Ok(bytes) if bytes as u64 > MOST_BYTES => {
                Err(raise::tuning(format!("is longer than {MOST_BYTES} bytes")))
            }
            Ok(_) => Self::from_json(&text),
        };
        tuning.map_err(|error| match error {
            Error::Tuning { reason, .. } => raise::tuning(format!("{} {reason}", path.display())),
            other => other,
        })
    }

    /// Writes it to a file, which is replaced whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        replace(path, &self.to_json())
            .map_err(|error| raise::tuning(format!("{} cannot be written: {error}", path.display())))
    }

    /// Saves it where new engines look, and returns that path. The folder is `WAVEFOLD_CACHE_DIR` if that is
    /// set, and otherwise `wavefold` in the user's cache folder.
    pub fn store(&self) -> Result<PathBuf> {
        let path = place(&self.key)
            .ok_or_else(|| raise::tuning("has no cache folder to go in; set WAVEFOLD_CACHE_DIR"))?;
        // If this fails, so does the next step, which says why.
        let _ = path.parent().map(fs::create_dir_all);
        self.save(&path).map(|()| path)
    }

    pub(crate) fn stored(key: &Key) -> Result<Option<Self>> {
        place(key).filter(|path| path.exists()).map(Self::load).transpose()
    }
}
