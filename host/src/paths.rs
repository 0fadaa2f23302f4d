//! Turns the paths that people write into absolute ones.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

const MAX_PATH: usize = 4096;

/// A path from a flag or a variable, relative to the working directory.
pub fn from_command_line(path: &Path) -> Result<PathBuf> {
    Ok(std::path::absolute(expand(path)?)?.components().collect())
}

/// `$CUBBY_HOME`, else `~/.cubby`.
pub fn cubby_home() -> Result<PathBuf> {
    let folder = std::env::var_os("CUBBY_HOME").filter(|value| !value.is_empty()).unwrap_or("~/.cubby".into());
    from_command_line(Path::new(&folder))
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
    // Plugins name paths too. No system opens a longer one, and trying each ancestor is quadratic.
    let ancestors = path.ancestors().take_while(|_| path.as_os_str().len() <= MAX_PATH);
    let mut resolved =
        ancestors.filter_map(|above| Some((dunce::canonicalize(above).ok()?, path.strip_prefix(above).ok()?)));
    resolved
        .next()
        .map_or_else(|| path.to_owned(), |(above, rest)| above.components().chain(rest.components()).collect())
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

/// On Linux this still names the running binary after an upgrade has replaced its file.
pub fn this_binary() -> std::io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_resolved_as_far_as_it_exists_however_long_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let folder = real(folder.path());
        std::os::unix::fs::symlink(&folder, folder.join("link")).unwrap();
        assert_eq!(real(&folder.join("link/new/file")), folder.join("new/file"));
        let endless = PathBuf::from("/a".repeat(500_000));
        assert!(real(&endless) == endless);
    }
}
