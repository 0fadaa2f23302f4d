//! Changes files so that a crash, a full disk or a second Cubby loses nothing.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::DocumentMut;

use super::file::{self, Config, VERSION};
use super::{create_private, paths};

/// Applies `change` to the config and saves it, keeping its comments. A config that is broken,
/// before or after the change, is left as it was.
pub fn edit<T>(path: &Path, change: impl FnOnce(&mut DocumentMut) -> Result<T>) -> Result<T> {
    let real = paths::real(path);
    create_private(real.parent().unwrap_or(&real))?;
    // The config itself is replaced by each edit, so it cannot hold the lock.
    let lock = File::create(real.with_added_extension("lock")).and_then(|lock| lock.lock().map(|()| lock));
    let _lock = lock.with_context(|| format!("cannot lock {}", path.display()))?;

    let before = file::read_text(path)?;
    Config::parse(before.clone(), path)?;
    let mut document: DocumentMut = before.parse()?;
    if before.is_empty() {
        document["version"] = toml_edit::value(VERSION);
    }
    let outcome = change(&mut document)?;
    let mut after = document.to_string();
    if before.contains("\r\n") {
        after = after.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    Config::parse(after.clone(), path).context("the change was not made")?;
    if after != before {
        write_atomically(path, after.as_bytes())?;
    }
    Ok(outcome)
}

/// Replaces a file whole or not at all. A link stays a link, and permissions are kept. A new
/// file is private to the user.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let target = paths::real(&std::path::absolute(path)?);
        let folder = target.parent().unwrap_or(&target);
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        if let Ok(old) = fs::metadata(&target) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(&target)?;
        // The rename lasts only once the folder is on disk.
        #[cfg(unix)]
        File::open(folder)?.sync_all()?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
