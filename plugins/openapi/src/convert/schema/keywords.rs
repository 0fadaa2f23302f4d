//! The keywords of one schema that hold no other schema. One that is malformed is dropped.

use serde_json::{Value, json};

use super::{MAX_DESCRIPTION_BYTES, Object};
use crate::convert::documents::Node;
use crate::text;

/// The `format` of a file, however the document says it.
pub const BINARY: &str = "binary";
const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "array", "object", "null"];
const MAX_CHOICES: usize = 300;
const MAX_REQUIRED: usize = 1000;

pub fn only_type(node: Node) -> Object {
    let name = match types(node)[..] {
        [] => return Object::new(),
        [only] => json!(only),
        ref several => json!(several),
    };
    Object::from_iter([("type".to_owned(), name)])
}

pub fn own(node: Node, has_description: bool) -> Object {
    let written = node.value;
    let mut schema = only_type(node);
    let types = types(node);
    let mut set = |keyword: &str, value: Option<Value>| {
        if let Some(value) = value {
            schema.insert(keyword.into(), value);
        }
    };
    set("description", description(node).filter(|_| has_description));
    set("format", format(node).map(Into::into));
    // Azure's lists are open to further values.
    let is_open = written["x-ms-enum"]["modelAsString"] == true;
    set(if is_open { "examples" } else { "enum" }, choices(written, &types));
    set("default", written.get("default").filter(|value| is_small(value)).and_then(|value| fitted(value, &types)));
    for (bound, exclusive) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")] {
        let number = |keyword| written.get(keyword).filter(|value| value.is_number()).cloned();
        // Before OpenAPI 3.1, it is a flag on the other keyword.
        set(if written[exclusive] == true { exclusive } else { bound }, number(bound));
        set(exclusive, number(exclusive));
    }
    for keyword in ["minLength", "maxLength", "minItems", "maxItems"] {
        set(keyword, written[keyword].as_u64().map(Into::into));
    }
    for keyword in ["readOnly", "deprecated"] {
        set(keyword, node.is_true(keyword).then_some(true.into()));
    }
    set(
        "required",
        written["required"]
            .as_array()
            .map(|names| distinct(names.iter().take(MAX_REQUIRED).filter(|name| name.is_string()).cloned())),
    );
    schema
}

fn types(node: Node) -> Vec<&'static str> {
    let written = &node.value["type"];
    let names = written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice);
    let is_named = |wanted: &str| names.iter().filter_map(Value::as_str).any(|name| name.eq_ignore_ascii_case(wanted));
    let types: Vec<_> = TYPES.into_iter().filter(|name| is_named(name)).collect();
    if !types.is_empty() {
        types
    } else if is_named("file") {
        vec!["string"]
    } else if node.value["properties"].is_object() {
        vec!["object"]
    } else if node.value["items"].is_object() {
        vec!["array"]
    } else {
        Vec::new()
    }
}

/// A pattern is only told, since its dialect is the API's own.
fn description(node: Node) -> Option<Value> {
    let mut description = text::one_line(node.get("description").text(), MAX_DESCRIPTION_BYTES);
    if let Some(pattern) = node.value["pattern"].as_str().filter(|pattern| pattern.len() <= 200) {
        description += &format!(" Matches {pattern}");
    }
    (!description.is_empty()).then(|| description.trim_start().into())
}

fn format(node: Node<'_>) -> Option<&str> {
    let written = node.value;
    let media_type = written["contentMediaType"].as_str().filter(|media_type| !text::is_json_type(media_type));
    let is_raw = media_type.is_some() && written.get("contentEncoding").is_none();
    if is_raw || written["type"] == "file" || written["format"] == "file" {
        return Some(BINARY);
    }
    written["format"].as_str().filter(|format| format.len() <= 30)
}

/// A list that does not fit its type is the document's mistake, and would refuse every value.
fn choices(written: &Value, types: &[&str]) -> Option<Value> {
    let listed = written.get("const").map(std::slice::from_ref).or(written["enum"].as_array().map(Vec::as_slice))?;
    if listed.is_empty() || listed.len() > MAX_CHOICES || !listed.iter().all(is_small) {
        return None;
    }
    let choices = listed.iter().map(|value| fitted(value, types)).collect::<Option<Vec<_>>>()?;
    Some(distinct(choices.into_iter()))
}

/// The value as one of the types. Authors quote numbers, and YAML unquotes strings.
fn fitted(value: &Value, types: &[&str]) -> Option<Value> {
    let fits = |value: &Value| {
        let names: &[&str] = match value {
            Value::Null => return true,
            Value::Bool(_) => &["boolean"],
            Value::Number(_) => &["number", "integer"],
            Value::String(_) => &["string"],
            Value::Array(_) => &["array"],
            Value::Object(_) => &["object"],
        };
        types.is_empty() || names.iter().any(|name| types.contains(name))
    };
    let respelled = || match value {
        Value::String(text) => serde_json::from_str(text).ok(),
        Value::Number(_) | Value::Bool(_) => Some(json!(value.to_string())),
        _ => None,
    };
    Some(value.clone()).filter(fits).or_else(|| respelled().filter(fits))
}

fn is_small(value: &Value) -> bool {
    match value {
        Value::String(text) => text.len() <= 500,
        Value::Array(items) => items.len() <= 50 && items.iter().all(|item| !item.is_array() && is_small(item)),
        Value::Object(fields) => fields.is_empty(),
        _ => true,
    }
}

fn distinct(values: impl Iterator<Item = Value>) -> Value {
    let mut distinct = Vec::new();
    for value in values {
        if !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    distinct.into()
}
