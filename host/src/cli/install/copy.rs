//! Copies the running binary, so that the destination is always a whole binary, old or new.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use bytesize::ByteSize;
use tempfile::TempPath;

use crate::files::{create_private, temporary_file};
use crate::{paths, write_error};

/// The running binary's bytes, unless `destination` is already a working copy of it.
pub fn needed_at(destination: &Path) -> Result<Option<Vec<u8>>> {
    let bytes = paths::this_binary().and_then(fs::read).context("cannot read Cubby's own binary")?;
    let is_executable = which::which(destination).is_ok();
    let is_current = is_executable && fs::read(destination).is_ok_and(|old| old == bytes);
    Ok((!is_current).then_some(bytes))
}

pub fn write(destination: &Path, bytes: &[u8]) -> Result<()> {
    let folder = destination.parent().unwrap_or(destination);
    let written = stage(folder, bytes).and_then(|staged| replace(staged, folder, destination));
    written.map_err(|error| {
        let size = ByteSize::b(bytes.len() as u64);
        let error = write_error::explain(folder, error);
        anyhow!(
            "cannot copy Cubby to {} ({size}): {error}.\nThe client's config was not changed.",
            destination.display()
        )
    })
}

fn stage(folder: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    create_private(folder)?;
    let mut staged = temporary_file(folder)?;
    let file = staged.as_file_mut();
    file.write_all(bytes)?;
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    file.sync_all()?;
    // This closes the file. Linux does not run one that is open for writing.
    Ok(staged.into_temp_path())
}

fn replace(staged: TempPath, folder: &Path, destination: &Path) -> io::Result<()> {
    let staged = match staged.persist(destination) {
        Ok(()) => return Ok(()),
        Err(failure) if cfg!(windows) && destination.is_file() => failure.path,
        Err(failure) => return Err(failure.error),
    };
    // Windows can rename a running program, but cannot replace or delete it. The next upgrade deletes the old file.
    let old = temporary_file(folder)?.into_temp_path();
    fs::rename(destination, &old)?;
    if let Err(failure) = staged.persist(destination) {
        fs::rename(&old, destination)?;
        return Err(failure.error);
    }
    Ok(())
}
