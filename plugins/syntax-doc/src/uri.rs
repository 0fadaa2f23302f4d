//! A document's name is a relative path. Its URI is that name, escaped, under one prefix.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const PREFIX: &str = "file:///docs/";
pub const TEMPLATE: &str = "file:///docs/{+path}";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn from_name(name: &str) -> String {
    format!("{PREFIX}{}", utf8_percent_encode(name, ESCAPED))
}

pub fn to_name(uri: &str) -> Option<String> {
    Some(percent_decode_str(uri.strip_prefix(PREFIX)?).decode_utf8().ok()?.into_owned())
}
