//! Changes the config so that a crash, a full disk or a second Cubby loses nothing.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item};

use super::file::{self, Config, VERSION};
use crate::files::{FileLock, create_private, write_atomically};
use crate::paths;

/// An edit takes milliseconds, so whoever holds the lock for this long is suspended.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// The config, locked against other edits until this is dropped. Its comments are kept.
pub struct ConfigEdit {
    /// As it was when the lock was taken.
    pub before: Config,
    pub document: DocumentMut,
    path: PathBuf,
    old_text: String,
    existed: bool,
    _lock: FileLock,
}

impl ConfigEdit {
    /// A config that is broken is an error.
    pub fn begin(path: &Path) -> Result<Self> {
        let real = paths::real(path);
        let failure = || format!("cannot edit {}, so nothing was changed", path.display());
        create_private(real.parent().unwrap_or(&real)).with_context(failure)?;
        // The config itself is replaced by each edit, so it cannot hold the lock.
        let lock = FileLock::acquire(&real.with_added_extension("lock"), LOCK_TIMEOUT).with_context(failure)?;

        let old_text = file::read_text(path)?;
        let before = Config::parse(old_text.clone(), path)?;
        let mut document: DocumentMut = old_text.parse()?;
        if old_text.is_empty() {
            document["version"] = toml_edit::value(VERSION);
        }
        Ok(Self { before, document, path: path.to_owned(), old_text, existed: path.exists(), _lock: lock })
    }

    /// Returns the new config. A change that would break it is not made.
    pub fn save(&self) -> Result<Config> {
        let mut text = self.document.to_string();
        if self.old_text.contains("\r\n") {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        let after = Config::parse(text.clone(), &self.path).context("the change was not made")?;
        if text != file::read_text(&self.path)? {
            write_atomically(&self.path, text.as_bytes())?;
        }
        Ok(after)
    }

    /// Reverts what was saved, when a later step of the same command fails.
    pub fn undo(&self) -> Result<()> {
        if self.existed {
            write_atomically(&self.path, self.old_text.as_bytes())
        } else {
            Ok(fs::remove_file(&self.path)?)
        }
    }
}

/// Removes `[parent.name]`, but not the comments above it.
pub fn remove_table(document: &mut DocumentMut, parent: &str, name: &str) {
    let tables = document.get_mut(parent).and_then(Item::as_table_like_mut);
    let removed = tables.and_then(|tables| tables.remove(name));
    // The parser gives a table all the comments above it, such as another one that is commented out.
    let above = removed.as_ref().and_then(|entry| entry.as_table()?.decor().prefix()?.as_str());
    if let Some(comments) = above.filter(|above| above.contains('#')) {
        let trailing = format!("{comments}{}", document.trailing().as_str().unwrap_or_default());
        document.set_trailing(trailing);
    }
}
