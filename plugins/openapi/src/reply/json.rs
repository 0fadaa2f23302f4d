//! JSON as text, taken apart one level at a time. No number is parsed, so none is rounded.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// Each level reads all that is below it.
pub const MAX_DEPTH: usize = 32;

pub enum Level<'a> {
    List(Vec<&'a str>),
    Object(Vec<(String, &'a str)>),
    Text(String),
    /// A number, a boolean or null.
    Other,
}

/// `json` is valid, and has no white space around it.
pub fn open(json: &str) -> Level<'_> {
    let opened = match json.as_bytes().first() {
        Some(b'[') => serde_json::from_str::<Vec<&RawValue>>(json)
            .map(|items| Level::List(items.into_iter().map(RawValue::get).collect())),
        Some(b'{') => serde_json::from_str(json).map(|Fields(fields)| Level::Object(fields)),
        Some(b'"') => serde_json::from_str(json).map(Level::Text),
        _ => Ok(Level::Other),
    };
    // Half a surrogate pair is valid JSON, and no Rust string.
    opened.unwrap_or(Level::Other)
}

pub fn list(items: &[impl std::borrow::Borrow<str>]) -> String {
    format!("[{}]", items.join(","))
}

pub fn object(fields: &[(&str, String)]) -> String {
    let fields: Vec<String> = fields.iter().map(|(name, value)| format!("{}:{value}", string(name))).collect();
    format!("{{{}}}", fields.join(","))
}

pub fn string(text: &str) -> String {
    Value::from(text).to_string()
}

/// `json` is valid.
pub fn minify(json: &str) -> String {
    let bytes = json.as_bytes();
    let mut minified = String::with_capacity(json.len());
    let mut copied = 0;
    let mut at = 0;
    while let Some(byte) = bytes.get(at) {
        if *byte == b'"' {
            at = string_end(bytes, at);
        } else if byte.is_ascii_whitespace() {
            minified += &json[copied..at];
            at += bytes[at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            copied = at;
        } else {
            at += 1;
        }
    }
    minified + &json[copied..]
}

/// Just after the string that opens at `start`.
fn string_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(offset) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + offset] == b'"' {
            return at + offset + 1;
        }
        at += offset + 2;
    }
    bytes.len()
}

/// In their order, and with any name that is repeated.
struct Fields<'a>(Vec<(String, &'a str)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry::<String, &RawValue>()? {
            self.0.push((name, value.get()));
        }
        Ok(self)
    }
}
