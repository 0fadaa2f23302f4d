//! Writes a value in one of OpenAPI's styles.

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::error::ArgumentError;
use crate::api::{Encoding, Style};
use crate::text;

const ALL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ALL_BUT_SLASH: &AsciiSet = &ALL.remove(b'/');
/// The rest of the reserved characters would end the value, or change it.
const RESERVED_QUERY: &AsciiSet = &ALL_BUT_SLASH
    .remove(b':')
    .remove(b'?')
    .remove(b'@')
    .remove(b'!')
    .remove(b'$')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',')
    .remove(b';');
/// Many servers do not decode a cookie, so only what it cannot hold is escaped.
const COOKIE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b',').add(b';').add(b'\\').add(b'%');

pub type Pair = (String, String);

#[derive(Clone, Copy, PartialEq)]
pub enum Escape {
    All,
    AllButSlash,
    ReservedQuery,
    Cookie,
    None,
}

impl Escape {
    pub fn apply(self, text: &str) -> String {
        let set = match self {
            Self::All => ALL,
            Self::AllButSlash => ALL_BUT_SLASH,
            Self::ReservedQuery => return keeping_escapes(text),
            Self::Cookie => COOKIE,
            Self::None => return text.to_owned(),
        };
        utf8_percent_encode(text, set).to_string()
    }

    fn name(self, name: &str) -> String {
        if self == Self::None { name.to_owned() } else { Self::All.apply(name) }
    }
}

/// With `allowReserved`, what is escaped already stays as it is.
fn keeping_escapes(text: &str) -> String {
    let mut escaped = String::new();
    for (index, part) in text.split('%').enumerate() {
        let is_escape = part.get(..2).is_some_and(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        if index > 0 {
            escaped += if is_escape { "%" } else { "%25" };
        }
        escaped.extend(utf8_percent_encode(part, RESERVED_QUERY));
    }
    escaped
}

/// For a path or a header.
pub fn text(name: &str, value: &Value, encoding: Encoding, escape: Escape) -> Result<String, ArgumentError> {
    let Encoding { style, explode, .. } = encoding;
    if style == Style::Json {
        return Ok(escape.apply(&value.to_string()));
    }
    if style == Style::Matrix {
        let pairs = pairs(name, value, Encoding { style: Style::Form, ..encoding }, escape)?;
        let part = |(name, value): Pair| if value.is_empty() { format!(";{name}") } else { format!(";{name}={value}") };
        return Ok(pairs.into_iter().map(part).collect());
    }
    let (prefix, separator) = if style == Style::Label { (".", ".") } else { ("", ",") };
    let text = match value {
        Value::Object(_) if explode => join(&exploded(name, value, escape), separator),
        Value::Array(items) if explode && style == Style::Label => {
            items.iter().map(|item| escape.apply(&text::of_value(item))).collect::<Vec<_>>().join(separator)
        }
        _ => delimited(name, value, style, escape)?,
    };
    Ok(format!("{prefix}{text}"))
}

/// For a query, a cookie or a form.
pub fn pairs(name: &str, value: &Value, encoding: Encoding, escape: Escape) -> Result<Vec<Pair>, ArgumentError> {
    let is_empty_list = value.as_array().is_some_and(Vec::is_empty);
    Ok(match encoding.style {
        Style::Json => vec![(escape.name(name), escape.apply(&value.to_string()))],
        Style::DeepObject => deep(name, value, escape),
        _ if encoding.explode || is_empty_list => exploded(name, value, escape),
        style => vec![(escape.name(name), delimited(name, value, style, escape)?)],
    })
}

pub fn join(pairs: &[Pair], separator: &str) -> String {
    pairs.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(separator)
}

fn exploded(name: &str, value: &Value, escape: Escape) -> Vec<Pair> {
    let repeated = |name: &str, value: &Value| -> Vec<Pair> {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let items = items.iter().filter(|item| !item.is_null());
        items.map(|item| (escape.name(name), escape.apply(&text::of_value(item)))).collect()
    };
    match value {
        Value::Object(fields) => fields.iter().flat_map(|(name, value)| repeated(name, value)).collect(),
        _ => repeated(name, value),
    }
}

fn delimited(name: &str, value: &Value, style: Style, escape: Escape) -> Result<String, ArgumentError> {
    let items: Vec<_> = match value {
        Value::Array(items) => items.iter().map(text::of_value).collect(),
        Value::Object(fields) => fields.iter().flat_map(|(name, value)| [name.into(), text::of_value(value)]).collect(),
        scalar => return Ok(escape.apply(&text::of_value(scalar))),
    };
    let delimiter = match style {
        Style::SpaceDelimited => " ",
        Style::PipeDelimited => "|",
        Style::TabDelimited => "\t",
        _ => ",",
    };
    // A comma is told from one inside an item by not being escaped. The other delimiters always are.
    let written = if delimiter == "," { delimiter.to_owned() } else { escape.apply(delimiter) };
    let items: Vec<String> = items.iter().map(|item| escape.apply(item)).collect();
    if items.iter().any(|item| item.contains(&written)) {
        return Err(ArgumentError::HoldsDelimiter { name: name.into(), delimiter });
    }
    Ok(items.join(&written))
}

/// The specification covers one level. Deeper ones are written as Rack, PHP and `qs` read them.
fn deep(name: &str, value: &Value, escape: Escape) -> Vec<Pair> {
    let item = |(index, item): (usize, &Value)| {
        let is_nested = item.is_object() || item.is_array();
        deep(&if is_nested { format!("{name}[{index}]") } else { format!("{name}[]") }, item, escape)
    };
    match value {
        Value::Null => Vec::new(),
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| deep(&format!("{name}[{key}]"), value, escape)).collect()
        }
        Value::Array(items) => items.iter().enumerate().flat_map(item).collect(),
        scalar => vec![(escape.name(name), escape.apply(&text::of_value(scalar)))],
    }
}
