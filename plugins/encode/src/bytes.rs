//! Bytes that may not be text.

use cubby_sdk::{Error, Result};

/// The text that the bytes spell, or else their hex under a label. No byte is lost either way.
pub fn show(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| format!("Not UTF-8 text. The bytes in hex: {}", hex::encode(error.as_bytes())))
}

pub fn from_hex(text: &str) -> Result<Vec<u8>> {
    hex::decode(text.split_whitespace().collect::<String>())
        .map_err(|error| Error::invalid_input(format!("`input` is not hex, such as \"00ff\": {error}.")))
}
