//! Replaces a file that belongs to another program, so that it is never half written and the old text is never lost.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;

use crate::files::{create_private, write_atomically};
use crate::write_error;

/// Claude Code keeps its history in the same file as its servers, so tens of megabytes do occur.
const MAX_SIZE: ByteSize = ByteSize::mib(256);

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    let metadata = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            ensure!(!path.is_symlink(), "it is a link to a file that does not exist. Fix or delete the link");
            return Ok(None);
        }
        other => other?,
    };
    ensure!(metadata.is_file(), "it is not a regular file");
    ensure!(metadata.len() <= MAX_SIZE.as_u64(), "it is larger than {MAX_SIZE}");
    Ok(Some(String::from_utf8(fs::read(path)?).context("it is not UTF-8. Save it as UTF-8 and try again")?))
}

/// Writes `new` where `old` was read. Returns the copy of `old` that it made in `backups`.
///
/// The copy does not go beside the file: these files hold tokens, and a project's `.gitignore` would not know its name.
pub fn replace(path: &Path, old: Option<&str>, new: &str, backups: &Path, label: &str) -> Result<Option<PathBuf>> {
    let is_locked = fs::metadata(path).is_ok_and(|metadata| metadata.permissions().readonly());
    ensure!(!is_locked, "it is read-only. Make it writable, or run with --dry-run and make the change by hand");
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(|error| write_error::explain(folder, error))?;
    let backup = old.map(|old| back_up(path, old, backups, label)).transpose();
    let backup = backup.map_err(|error| write_error::explain(backups, error)).context("cannot back it up first")?;
    ensure!(read(path)?.as_deref() == old, "another program has just changed it. Try again");
    write_atomically(path, new.as_bytes())?;
    Ok(backup)
}

fn back_up(path: &Path, text: &str, backups: &Path, label: &str) -> io::Result<PathBuf> {
    create_private(backups)?;
    let prefix = format!("{label}-{}-", jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ"));
    let suffix = format!(".{}", path.extension().unwrap_or_default().display());
    let mut backup = tempfile::Builder::new().prefix(&prefix).suffix(&suffix).tempfile_in(backups)?;
    backup.write_all(text.as_bytes())?;
    backup.as_file().sync_all()?;
    Ok(backup.keep()?.1)
}
