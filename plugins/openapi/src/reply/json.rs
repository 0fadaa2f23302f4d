//! JSON as text, taken apart one level at a time. No number is parsed, so none is rounded.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// Each level reads all that is below it.
pub const MAX_DEPTH: usize = 32;

pub enum Node<'a> {
    List(Vec<&'a str>),
    Object(Vec<(String, &'a str)>),
    Text(String),
    /// A number, a boolean or null.
    Other,
}

/// `json` is valid, and has no white space around it.
pub fn open(json: &str) -> Node<'_> {
    let opened = match json.as_bytes().first() {
        Some(b'[') => serde_json::from_str::<Vec<&RawValue>>(json)
            .map(|items| Node::List(items.into_iter().map(RawValue::get).collect())),
        Some(b'{') => serde_json::from_str(json).map(|Fields(fields)| Node::Object(fields)),
        Some(b'"') => serde_json::from_str(json).map(Node::Text),
        _ => Ok(Node::Other),
    };
    // Half a surrogate pair is valid JSON, and no Rust string.
    opened.unwrap_or(Node::Other)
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
    let mut is_in_string = false;
    let mut is_escaped = false;
    let mut minified = json.to_owned();
    minified.retain(|character| {
        if is_escaped {
            is_escaped = false;
        } else if character == '"' {
            is_in_string = !is_in_string;
        } else if character == '\\' {
            is_escaped = true;
        }
        is_in_string || !character.is_ascii_whitespace()
    });
    minified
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
