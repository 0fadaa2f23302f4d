//! Looks for a socket or for folders in a recipe's usual places.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::paths;
use crate::policy::HostPattern;

/// A place that is only a variable is the user's choice if that is set, and no other is tried. Otherwise it is the
/// first socket that exists, passing over any that a stopped program left behind.
pub fn socket(places: &[String]) -> Result<PathBuf> {
    let mut existing = Vec::new();
    for place in places {
        let Some(path) = expand(place) else { continue };
        if place.starts_with('$') && !place.contains('/') {
            return named_socket(place, &path);
        }
        if is_socket(&path) {
            if !is_abandoned(&path) {
                return Ok(path);
            }
            existing.push(path);
        }
    }
    match existing.into_iter().next() {
        Some(path) => Ok(path),
        None if places.is_empty() => bail!("pass its address with --url"),
        None => {
            bail!("there is no socket at {}. Start the service, or pass its socket with --socket", places.join(", "))
        }
    }
}

/// The value is not quoted unless it names a socket, since a manifest picks the variable.
fn named_socket(variable: &str, value: &Path) -> Result<PathBuf> {
    let host = value.to_str().and_then(|text| text.parse::<HostPattern>().ok());
    match host.and_then(|host| host.origin()?.socket()) {
        Some(path) => Ok(path.into()),
        None => bail!("{variable} is set, but not to a unix:// socket. Pass the address with --socket or --url"),
    }
}

pub fn folders(places: &[String]) -> Result<Vec<PathBuf>> {
    let mut found: Vec<PathBuf> = places.iter().filter_map(|place| expand(place)).collect();
    found.retain(|path| path.is_absolute() && paths::is_plain(path) && path.is_dir());
    if found.is_empty() {
        bail!("there is no folder at {}. Pass a folder with --path", places.join(", "));
    }
    Ok(found)
}

/// There is none if its variable is not set.
fn expand(place: &str) -> Option<PathBuf> {
    let Some(rest) = place.strip_prefix('$') else { return paths::expand(Path::new(place)).ok() };
    let (name, below) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let mut path = std::env::var_os(name).filter(|value| !value.is_empty())?;
    path.push(below);
    Some(path.into())
}

#[cfg(unix)]
pub fn is_socket(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;

    std::fs::metadata(path).is_ok_and(|found| found.file_type().is_socket())
}

#[cfg(unix)]
fn is_abandoned(path: &Path) -> bool {
    std::os::unix::net::UnixStream::connect(path)
        .is_err_and(|error| error.kind() == std::io::ErrorKind::ConnectionRefused)
}

#[cfg(not(unix))]
pub fn is_socket(_: &Path) -> bool {
    false
}

#[cfg(not(unix))]
fn is_abandoned(_: &Path) -> bool {
    true
}
