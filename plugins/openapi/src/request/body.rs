//! A request's body.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::arguments::Arguments;
use super::error::ArgumentError;
use super::style::{self, Escape};
use crate::api::{Body, BodyFormat, Field, Location, Operation};
use crate::text;

const BYTES_TYPE: &str = "application/octet-stream";

pub struct Payload {
    pub content_type: String,
    pub bytes: Vec<u8>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct FileArgument {
    text: Option<String>,
    base64: Option<String>,
    filename: Option<String>,
    content_type: Option<String>,
}

/// A file, or one part of a multipart body.
#[derive(Default)]
struct Part {
    bytes: Vec<u8>,
    filename: Option<String>,
    content_type: Option<String>,
}

pub fn build(operation: &Operation, arguments: &Arguments) -> Result<Option<Payload>, ArgumentError> {
    let Some(body) = &operation.body else { return Ok(None) };
    let form = arguments.at(operation, Location::Form).map(|(field, value)| (field.name.clone(), value.clone()));
    let form = Value::Object(form.collect());
    let (name, value) = match &body.argument {
        Some(argument) => (argument.name.as_str(), arguments.values.get(&argument.name)),
        None => ("the form", Some(&form).filter(|form| **form != Value::Object(Map::new()))),
    };
    let Some(value) = value else { return Ok(None) };
    let fields = || value.as_object().ok_or(ArgumentError::Invalid { name: name.into(), wanted: "an object".into() });
    let content_type = body.media_type.clone();
    Ok(Some(match body.format {
        BodyFormat::Json => Payload { content_type, bytes: value.to_string().into_bytes() },
        BodyFormat::Form => Payload { content_type, bytes: url_encoded(body, fields()?)?.into_bytes() },
        BodyFormat::Multipart => multipart(body, fields()?)?,
        BodyFormat::Raw => {
            let file = file(name, value)?;
            Payload { content_type: file.content_type.unwrap_or(content_type), bytes: file.bytes }
        }
    }))
}

fn url_encoded(body: &Body, fields: &Map<String, Value>) -> Result<String, ArgumentError> {
    let mut pairs = Vec::new();
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        let field = body.fields.get(name).cloned().unwrap_or_default();
        if let Some(encoding) = field.encoding {
            pairs.extend(style::pairs(name, value, encoding, Escape::All)?);
            continue;
        }
        for item in items(value, &field) {
            pairs.push((Escape::All.apply(name), Escape::All.apply(&text::of_value(item))));
        }
    }
    Ok(style::join(&pairs, "&"))
}

/// A list repeats its field, unless the field is JSON.
fn items<'a>(value: &'a Value, field: &Field) -> &'a [Value] {
    let is_json = !field.is_file && field.content_type.as_deref().is_some_and(text::is_json_type);
    value.as_array().filter(|_| !is_json).map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn multipart(body: &Body, fields: &Map<String, Value>) -> Result<Payload, ArgumentError> {
    let mut parts = Vec::new();
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        let field = body.fields.get(name).cloned().unwrap_or_default();
        if let Some(encoding) = field.encoding.filter(|_| !field.is_file) {
            for (name, text) in style::pairs(name, value, encoding, Escape::None)? {
                parts.push(encode_part(&name, Part { bytes: text.into_bytes(), ..Part::default() }));
            }
            continue;
        }
        for item in items(value, &field) {
            parts.push(encode_part(name, part(name, item, &field)?));
        }
    }
    // No content can hold its own checksum.
    let boundary = text::checksum(parts.concat(), 16);
    let mut bytes = Vec::new();
    for part in parts {
        bytes.extend(format!("--{boundary}\r\n").bytes());
        bytes.extend(part);
        bytes.extend(b"\r\n");
    }
    bytes.extend(format!("--{boundary}--\r\n").bytes());
    Ok(Payload { content_type: format!("{}; boundary={boundary}", body.media_type), bytes })
}

fn part(name: &str, value: &Value, field: &Field) -> Result<Part, ArgumentError> {
    if field.is_file {
        let file = file(name, value)?;
        return Ok(Part {
            filename: file.filename.or(Some(name.into())),
            content_type: file.content_type.or(field.content_type.clone()).or(Some(BYTES_TYPE.into())),
            bytes: file.bytes,
        });
    }
    let is_nested = value.is_object() || value.is_array();
    let content_type = field.content_type.clone().or(is_nested.then(|| "application/json".into()));
    Ok(Part { bytes: text::of_value(value).into_owned().into_bytes(), filename: None, content_type })
}

/// With its headers. Names are escaped as browsers do it.
fn encode_part(name: &str, part: Part) -> Vec<u8> {
    let quoted = |text: &str| {
        let text = text.replace('\\', "\\\\").replace('"', "%22");
        format!("\"{}\"", text.replace('\r', "%0D").replace('\n', "%0A"))
    };
    let mut head = format!("Content-Disposition: form-data; name={}", quoted(name));
    if let Some(filename) = &part.filename {
        head += &format!("; filename={}", quoted(filename));
    }
    if let Some(content_type) = &part.content_type {
        head += &format!("\r\nContent-Type: {content_type}");
    }
    [head.as_bytes(), b"\r\n\r\n", &part.bytes].concat()
}

fn file(name: &str, value: &Value) -> Result<Part, ArgumentError> {
    let not_file = || ArgumentError::NotFile(name.into());
    let file = match value {
        Value::String(text) => FileArgument { text: Some(text.clone()), ..FileArgument::default() },
        _ => FileArgument::deserialize(value).map_err(|_| not_file())?,
    };
    let bytes = match (file.text, file.base64) {
        (Some(text), None) => text.into_bytes(),
        (None, Some(encoded)) => {
            let encoded: String = encoded.split_ascii_whitespace().collect();
            STANDARD_PAD_INDIFFERENT.decode(encoded).map_err(|error| ArgumentError::NotBase64(name.into(), error))?
        }
        _ => return Err(not_file()),
    };
    let is_type = |text: &String| !text.contains(char::is_control) && text.parse::<mime::Mime>().is_ok();
    if !file.content_type.as_ref().is_none_or(is_type) {
        let name = format!("The content_type of {name}");
        return Err(ArgumentError::Invalid { name, wanted: "a media type, such as image/png".into() });
    }
    Ok(Part { bytes, filename: file.filename, content_type: file.content_type })
}
