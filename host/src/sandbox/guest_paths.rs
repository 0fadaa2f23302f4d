//! Paths as a guest spells them.

use std::path::{Path, PathBuf};

use super::attached::ATTACHED_ROOT;
use crate::paths::{self, windows};

/// How a guest spells a host path. On Windows, `C:\logs` is `/C:/logs`.
pub fn guest_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { format!("/{}", text.replace('\\', "/")) } else { text.into_owned() }
}

/// The host path for one that a guest spelled, with no `..` left in it.
///
/// On Windows, the guest's root contains only the drives and the attached files. Other paths do not exist.
pub fn host_path(path: &Path) -> Option<PathBuf> {
    if cfg!(not(windows)) {
        return Some(paths::normalize(&Path::new("/").join(path)));
    }
    let text = path.to_string_lossy();
    let names = windows::names(&text);
    let from_root = PathBuf::from(format!("/{}", names.join("/")));
    if names.is_empty() || from_root.starts_with(ATTACHED_ROOT) {
        return Some(from_root);
    }
    windows::drive_path(&names).map(PathBuf::from)
}

pub fn is_guest_root(path: &Path) -> bool {
    path == Path::new("/")
}

/// The part of a host path that is below one of the guest's folders.
pub fn below<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    if cfg!(windows) && is_guest_root(folder) {
        return Some(path);
    }
    path.strip_prefix(folder).ok()
}
