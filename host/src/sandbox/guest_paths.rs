//! Paths as a guest spells them.

use std::path::{Path, PathBuf};

use super::attached::ATTACHED_ROOT;

/// How a guest spells a host path. On Windows, `C:\logs` is `/C:/logs`.
pub fn guest_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { format!("/{}", text.replace('\\', "/")) } else { text.into_owned() }
}

/// The host path for one that a guest spelled, with no `..` left in it.
pub fn host_path(path: &Path) -> PathBuf {
    let path = crate::paths::normalize(&Path::new("/").join(path));
    if cfg!(not(windows)) || path.starts_with(ATTACHED_ROOT) {
        return path;
    }
    // Only drives exist. Windows would connect to `\\server\share` just to look the name up.
    let text = path.to_string_lossy();
    match text.trim_start_matches('\\') {
        from_drive if matches!(from_drive.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':'] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\', ..]) => {
            format!("{from_drive}\\").into()
        }
        _ => "\\".into(),
    }
}
