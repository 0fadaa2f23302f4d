//! Small jobs on text.

use std::borrow::Cow;

use serde_json::Value;
use sha2::{Digest, Sha256};

/// At most `bytes` of it, and `…` if there was more.
pub fn shorten(text: &str, bytes: usize) -> String {
    let text = text.trim();
    if text.len() <= bytes {
        return text.to_owned();
    }
    format!("{}…", text[..text.floor_char_boundary(bytes)].trim_end())
}

pub fn one_line(text: &str, bytes: usize) -> String {
    // Room for the white space that is dropped, without reading all of a long text.
    let start = &text[..text.floor_char_boundary(bytes.saturating_mul(8))];
    shorten(&start.split_whitespace().collect::<Vec<_>>().join(" "), bytes)
}

/// As many of the names as fit, and how many are left.
pub fn list(names: &[impl AsRef<str>], bytes: usize) -> String {
    let mut shown = String::new();
    for (index, name) in names.iter().enumerate() {
        let separator = if index == 0 { "" } else { ", " };
        if shown.len() + name.as_ref().len() > bytes {
            return format!("{shown}{separator}and {} more", names.len() - index);
        }
        shown += separator;
        shown += name.as_ref();
    }
    shown
}

/// A string's own text, and any other value's JSON.
pub fn of_value(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
}

/// The first `bytes` of its SHA-256, in hex.
pub fn checksum(data: impl AsRef<[u8]>, bytes: usize) -> String {
    hex::encode(&Sha256::digest(data)[..bytes])
}

pub fn is_json_type(media_type: &str) -> bool {
    let essence = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    essence.ends_with("/json") || essence.ends_with("+json")
}
