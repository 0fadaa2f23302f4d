//! Writes files so that a crash, a full disk or a second Cubby loses nothing.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::{paths, write_error};

/// Hidden, so that a plugins folder's watcher passes over it.
const TEMPORARY_PREFIX: &str = ".cubby-";
const TEMPORARY_SUFFIX: &str = ".tmp";
/// A younger file may be one that its writer has made and not yet locked.
const ABANDONED_AFTER: Duration = Duration::from_secs(10);
const LOCK_POLL: Duration = Duration::from_millis(2);
/// On Windows, a virus scanner or an indexer opens each new file for a moment.
const IN_USE_TIMEOUT: Duration = Duration::from_secs(1);
const IN_USE_POLL: Duration = Duration::from_millis(20);

/// Replaces a file whole or not at all. A link stays a link, and permissions are kept. A new
/// file is private to the user.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    StagedFile::new(&paths::real(&std::path::absolute(path)?), bytes)?.commit()
}

/// A file's new contents, on disk beside it. Dropping this leaves the file as it was.
pub struct StagedFile {
    file: NamedTempFile,
    target: PathBuf,
}

impl StagedFile {
    /// `path` is absolute. If it is a link, the link is what will be replaced.
    pub fn new(path: &Path, bytes: &[u8]) -> Result<Self> {
        let stage = || -> io::Result<Self> {
            let target = path.to_owned();
            let mut file = temporary_file(target.parent().unwrap_or(&target))?;
            file.write_all(bytes)?;
            if let Ok(old) = fs::metadata(&target) {
                file.as_file().set_permissions(old.permissions())?;
            }
            file.as_file().sync_all()?;
            Ok(Self { file, target })
        };
        stage()
            .map_err(|error| write_error::explain(path.parent().unwrap_or(path), error))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn commit(self) -> Result<()> {
        let Self { file, target } = self;
        persist(file, &target)
            .map_err(|error| write_error::explain(&target, error))
            .with_context(|| format!("cannot write {}", target.display()))?;
        // The rename lasts only once the folder is on disk. It has been made either way, so this is no failure.
        #[cfg(unix)]
        if let Some(folder) = target.parent() {
            _ = File::open(folder).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }
}

/// Renames a temporary file over `target`. On Windows, `NamedTempFile::persist` fails if anyone is reading the target.
pub fn persist(file: NamedTempFile, target: &Path) -> io::Result<()> {
    // The file stays open, so that no other process takes it for abandoned.
    let (_open, path) = file.keep()?;
    let begun = Instant::now();
    let mut renamed = fs::rename(&path, target);
    while renamed.as_ref().is_err_and(may_be_in_use) && begun.elapsed() < IN_USE_TIMEOUT {
        std::thread::sleep(IN_USE_POLL);
        renamed = fs::rename(&path, target);
    }
    let Err(error) = renamed else { return Ok(()) };
    _ = fs::remove_file(&path);
    if may_be_in_use(&error) {
        let text = format!("{error}. Close any program that has the file open, and check that it is not read-only");
        return Err(io::Error::new(error.kind(), text));
    }
    Err(error)
}

/// Whether this is how Windows refuses to rename or delete a file that another program has open.
pub fn may_be_in_use(error: &io::Error) -> bool {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
}

/// A file that is deleted when it is dropped, or else, if this process is killed, by the next one made in the folder.
pub fn temporary_file(folder: &Path) -> io::Result<NamedTempFile> {
    remove_abandoned(folder);
    let file = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).suffix(TEMPORARY_SUFFIX).tempfile_in(folder);
    let file = file.map_err(|error| write_error::explain(folder, error))?;
    // The lock ends with the process. On Windows it would block every write, including this process's own.
    if cfg!(not(windows)) {
        _ = file.as_file().try_lock_shared();
    }
    Ok(file)
}

/// Deletes the temporary files of processes that were killed.
pub fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name.starts_with(TEMPORARY_PREFIX) && name.ends_with(TEMPORARY_SUFFIX) && is_abandoned(&entry) {
            _ = fs::remove_file(entry.path());
        }
    }
}

fn is_abandoned(entry: &fs::DirEntry) -> bool {
    let Ok(found) = entry.metadata() else { return false };
    let age = found.modified().ok().and_then(|modified| modified.elapsed().ok());
    found.is_file() && age.is_some_and(|age| age > ABANDONED_AFTER) && has_no_writer(&entry.path())
}

#[cfg(not(windows))]
fn has_no_writer(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock().is_ok())
}

/// Opening a file without sharing it fails if it is open anywhere else.
#[cfg(windows)]
fn has_no_writer(path: &Path) -> bool {
    use std::os::windows::fs::OpenOptionsExt;

    File::options().read(true).share_mode(0).open(path).is_ok()
}

/// Keeps other processes out until it is dropped.
pub struct FileLock {
    _file: File,
}

impl FileLock {
    /// Fails with `TimedOut` after `timeout`, since the holder may be suspended and never let go.
    pub fn acquire(path: &Path, timeout: Duration) -> io::Result<Self> {
        let file = File::options().create(true).append(true).read(true).open(path);
        Self::on(file.map_err(|error| write_error::explain(path, error))?, path, timeout)
    }

    /// The same, for the file at `path` that is open already.
    pub fn on(file: File, path: &Path, timeout: Duration) -> io::Result<Self> {
        let begun = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file }),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if begun.elapsed() < timeout => std::thread::sleep(LOCK_POLL),
                Err(TryLockError::WouldBlock) => {
                    let text = format!(
                        "another process has locked {}. If a Cubby process is suspended, resume or stop it",
                        path.display()
                    );
                    return Err(io::Error::new(io::ErrorKind::TimedOut, text));
                }
            }
        }
    }
}

/// Makes a folder, and any above it, that only this user can enter. On Windows it inherits its parent's permissions.
pub fn create_private(folder: &Path) -> std::io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|error| write_error::explain(folder, error))
}
