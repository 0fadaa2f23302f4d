//! Plugins' names.

use super::bundled::Bundled;

const MAX_NAME: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum NameError {
    #[error("a plugin's name must start with a letter or digit, and have at most {MAX_NAME} characters. Rename it")]
    Malformed,
    #[error("the name cubby is reserved. Rename it")]
    Reserved,
    #[error("{0:?} cannot be a plugin's name; use ASCII letters, digits, - and _")]
    NotPortable(String),
}

/// A plugin's name is its file's stem, and goes into commands and messages.
pub fn check_name(name: &str) -> Result<(), NameError> {
    if name.chars().count() > MAX_NAME || !name.starts_with(char::is_alphanumeric) || name.contains(char::is_control) {
        return Err(NameError::Malformed);
    }
    if name.eq_ignore_ascii_case("cubby") {
        return Err(NameError::Reserved);
    }
    Ok(())
}

/// Stricter, for a name that a third party chose and that must be a file's on any system.
pub fn check_file_name(name: &str) -> Result<(), NameError> {
    let stem = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let is_windows_device = matches!(
        stem.as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
    );
    let is_plain = name.chars().all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character));
    if !is_plain || is_windows_device || check_name(name).is_err() {
        return Err(NameError::NotPortable(name.to_owned()));
    }
    Ok(())
}

/// Whether a bundled plugin has this name.
pub fn is_bundled(name: &str) -> bool {
    Bundled::find(name).is_some()
}
