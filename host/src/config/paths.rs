//! Turns the paths that people write into absolute ones.

use std::io;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// A path from a flag or a variable, relative to the working directory.
pub fn from_command_line(path: &Path) -> Result<PathBuf> {
    Ok(std::path::absolute(expand(path)?)?.components().collect())
}

/// A path from a file, relative to `folder`.
pub fn from_file(path: &Path, folder: &Path) -> Result<PathBuf> {
    Ok(folder.join(expand(path)?).components().collect())
}

/// Expands a leading `~`, since no shell does that for a path in a JSON or TOML file.
pub fn expand(path: &Path) -> Result<PathBuf> {
    ensure!(!path.as_os_str().is_empty(), "a path is empty");
    ensure!(
        !path.to_string_lossy().contains("${"),
        "the variable in {} was not expanded; write the full path",
        path.display()
    );
    match path.strip_prefix("~") {
        Ok(rest) => Ok(std::env::home_dir().context("the home folder is unknown, so ~ means nothing")?.join(rest)),
        Err(_) => Ok(path.to_owned()),
    }
}

/// Resolves links and `..` in as much of an absolute path as exists.
pub fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_: io::Error| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_owned(),
    })
}

/// Removes `.` and `..` without looking at the disk. `..` stops at the root.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}
