//! Turns the paths that people write into absolute ones, and compares paths.

pub mod windows;

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

const MAX_PATH: usize = 4096;

/// Whether this system's usual file system ignores letter case.
pub const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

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
        Ok(rest) => Ok(std::env::home_dir().context("cannot expand ~, because the home folder is unknown")?.join(rest)),
        Err(_) => Ok(simplified(path).to_owned()),
    }
}

/// False for a Windows path that is not an ordinary one on a drive, such as a network share, a device or a stream.
///
/// Check this before touching a path that a plugin chose. Windows sends the user's login to any server that is named.
pub fn is_plain(path: &Path) -> bool {
    cfg!(not(windows)) || path.to_str().is_some_and(windows::is_plain)
}

/// Unlike `dunce`, this also simplifies long paths, which would otherwise match no grant and no protected folder.
fn simplified(path: &Path) -> &Path {
    match path.to_str() {
        Some(text) if cfg!(windows) => Path::new(windows::without_verbatim_prefix(text)),
        _ => path,
    }
}

/// Resolves links and `..` in as much of an absolute path as exists.
pub fn real(path: &Path) -> PathBuf {
    // Plugins name paths too. No system opens a longer one, and trying each ancestor is quadratic.
    let ancestors = path.ancestors().take_while(|_| path.as_os_str().len() <= MAX_PATH);
    for above in ancestors {
        if let (Ok(resolved), Ok(rest)) = (above.canonicalize(), path.strip_prefix(above)) {
            return simplified(&resolved).components().chain(rest.components()).collect();
        }
    }
    path.to_owned()
}

/// The same, but a link at the end of the path is not followed.
pub fn real_up_to_name(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => real(folder).join(name),
        _ => real(path),
    }
}

/// For comparing real paths. [`real`] corrects the letter case only of the part that exists.
pub fn comparable(path: &Path) -> PathBuf {
    if IGNORES_CASE { path.to_string_lossy().to_uppercase().into() } else { path.to_owned() }
}

/// The second path that macOS has for each of the user's files. It is not a link, so [`real`] leaves it as it is.
pub fn on_data_volume(path: &Path) -> Option<PathBuf> {
    let rest = path.strip_prefix("/").ok().filter(|_| cfg!(target_os = "macos"))?;
    Some(Path::new("/System/Volumes/Data").join(rest))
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
