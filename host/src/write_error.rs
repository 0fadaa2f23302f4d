//! Names the cause and the remedy when a write fails because of the disk or of permissions.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::paths;

#[derive(Debug, thiserror::Error)]
enum WriteError {
    #[error("the disk that contains {} is full. Free some space on it", .0.display())]
    DiskFull(PathBuf),
    #[error("your disk quota for {} is used up. Delete some files, or have the quota raised", .0.display())]
    Quota(PathBuf),
    #[error("a file in {} would exceed the limit on file size. Raise the limit (`ulimit -f`)", .0.display())]
    FileSize(PathBuf),
    #[error("{} is on a read-only file system. Mount it read-write", .0.display())]
    ReadOnly(PathBuf),
    #[error("you do not have permission to write to {}. Change its owner or permissions", .0.display())]
    Permission(PathBuf),
    #[error("{} is a file, and must be a folder. Move the file away", .0.display())]
    NotAFolder(PathBuf),
}

/// Rewords the error of a write to `path`, a file or folder, if its kind has a remedy. The kind is kept.
pub fn explain(path: &Path, error: io::Error) -> io::Error {
    // The nearest path that exists is the one that refused.
    let existing = path.ancestors().find(|above| above.exists()).unwrap_or(path).to_owned();
    let cause = match error.kind() {
        ErrorKind::StorageFull => WriteError::DiskFull(existing),
        ErrorKind::QuotaExceeded => WriteError::Quota(existing),
        ErrorKind::FileTooLarge => WriteError::FileSize(existing),
        ErrorKind::ReadOnlyFilesystem => WriteError::ReadOnly(existing),
        ErrorKind::PermissionDenied => WriteError::Permission(existing),
        ErrorKind::NotADirectory | ErrorKind::AlreadyExists if existing.is_file() => WriteError::NotAFolder(existing),
        _ => return error,
    };
    let is_in_home =
        paths::cubby_home().is_ok_and(|home| path.starts_with(&home) || path.starts_with(paths::real(&home)));
    let alternative = if is_in_home && !matches!(cause, WriteError::FileSize(_)) {
        ", or set CUBBY_HOME to another folder"
    } else {
        ""
    };
    io::Error::new(error.kind(), format!("{cause}{alternative}"))
}
