//! An operation's body.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::documents::Node;
use super::error::OperationError;
use super::names::Names;
use super::parameters::{self, Declared};
use super::schema::{self, Schemas};
use crate::api::{Argument, Body, BodyFormat, Field, Location, Parameter};
use crate::text;

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";
const BYTES: &str = "application/octet-stream";

pub fn of_openapi(schemas: &Schemas, node: Node, names: &mut Names) -> Result<Option<Body>, OperationError> {
    let mut choices = Vec::new();
    for (media_type, content) in node.get("content").fields().take(20) {
        choices.push((media_type, content, schemas.plain(content.written("schema"))));
    }
    let best = choices.into_iter().min_by_key(|(media_type, _, schema)| preference(media_type, schema));
    let Some((media_type, content, schema)) = best else { return Ok(None) };
    let mut body = whole(names.argument("body", "content"), node, media_type, schema);
    for (name, written) in content.get("encoding").fields() {
        let field = body.fields.entry(name.into()).or_default();
        if written.value.get("style").is_some() || written.value.get("explode").is_some() {
            field.encoding = Some(parameters::encoding(name, Location::Form, written)?);
        }
        field.content_type = written.get("contentType").text().split(',').find_map(concrete).map(str::to_owned);
    }
    Ok(Some(body))
}

pub fn of_swagger(
    schemas: &Schemas,
    consumes: &[String],
    declared: &[Declared],
    parameters: &mut [Parameter],
    names: &mut Names,
) -> Option<Body> {
    if let Some(Declared { name, node, .. }) = declared.iter().find(|parameter| parameter.location.is_none()) {
        let schema = schemas.plain(node.written("schema"));
        let media_type = consumes.iter().map(String::as_str).min_by_key(|media_type| preference(media_type, &schema));
        return Some(whole(names.argument(name, "content"), *node, media_type.unwrap_or("*/*"), schema));
    }
    let mut fields = BTreeMap::new();
    for parameter in parameters.iter_mut().filter(|parameter| parameter.location == Location::Form) {
        let is_file = turn_into_file(&mut parameter.argument.schema);
        fields
            .insert(parameter.name.clone(), Field { encoding: Some(parameter.encoding), content_type: None, is_file });
    }
    let takes = |wanted: &str| consumes.iter().any(|media_type| essence(media_type) == wanted);
    let is_multipart = fields.values().any(|field| field.is_file) || (takes(MULTIPART) && !takes(FORM));
    let (media_type, format) = if is_multipart { (MULTIPART, BodyFormat::Multipart) } else { (FORM, BodyFormat::Form) };
    (!fields.is_empty()).then(|| Body { argument: None, media_type: media_type.into(), format, fields })
}

/// A body that is one argument.
fn whole(name: String, node: Node, media_type: &str, mut schema: Value) -> Body {
    let format = format(media_type, &schema);
    let media_type = match format {
        BodyFormat::Json => concrete(media_type).unwrap_or(JSON).to_owned(),
        BodyFormat::Raw => concrete(media_type).unwrap_or(BYTES).to_owned(),
        BodyFormat::Form => FORM.to_owned(),
        BodyFormat::Multipart => concrete(&essence(media_type)).unwrap_or(MULTIPART).to_owned(),
    };
    let mut fields = BTreeMap::new();
    if format == BodyFormat::Multipart {
        find_files(&mut schema, &mut fields);
    }
    if format == BodyFormat::Raw {
        schema = raw_schema(&media_type, &schema);
    }
    schema::describe(&mut schema, node.get("description").text());
    let argument = Argument { name, schema, is_required: node.is_true("required"), fallback: None };
    Body { argument: Some(argument), media_type, format, fields }
}

fn format(media_type: &str, schema: &Value) -> BodyFormat {
    let is_text = schema["type"] == "string";
    match essence(media_type).as_str() {
        _ if is_file(schema) => BodyFormat::Raw,
        json if text::is_json_type(json) => BodyFormat::Json,
        "*/*" | "application/*" => BodyFormat::Json,
        FORM if !is_text => BodyFormat::Form,
        multipart if multipart.starts_with("multipart/") && !is_text => BodyFormat::Multipart,
        _ => BodyFormat::Raw,
    }
}

/// The least is best.
fn preference(media_type: &str, schema: &Value) -> u8 {
    match (format(media_type, schema), essence(media_type).as_str()) {
        (BodyFormat::Multipart, _) if has_file(schema) => 0,
        (BodyFormat::Json, JSON) => 1,
        // Documents give it the schema of the other patches, though it is a list of steps.
        (BodyFormat::Json, "application/json-patch+json") => 3,
        (BodyFormat::Json, _) => 2,
        (BodyFormat::Form, _) => 4,
        (BodyFormat::Multipart, _) => 5,
        (BodyFormat::Raw, _) => 6,
    }
}

fn raw_schema(media_type: &str, written: &Value) -> Value {
    let is_text = media_type.starts_with("text/") || media_type.contains("xml") || written["type"] == "string";
    let mut schema = if is_text && !is_file(written) { json!({"type": "string"}) } else { file_schema() };
    schema::describe(&mut schema, written["description"].as_str().unwrap_or_default());
    schema::annotate(&mut schema, &format!("Sent as it is, as {media_type}."));
    if let Some(properties) = written["properties"].as_object() {
        let names: Vec<_> = properties.keys().collect();
        schema::annotate(&mut schema, &format!("Its fields: {}.", text::list(&names, 1000)));
    }
    schema
}

fn find_files(form: &mut Value, fields: &mut BTreeMap<String, Field>) {
    for (name, property) in form.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if turn_into_file(property) {
            fields.insert(name.clone(), Field { is_file: true, ..Field::default() });
        }
    }
    for choice in form.get_mut("anyOf").and_then(Value::as_array_mut).into_iter().flatten() {
        find_files(choice, fields);
    }
}

fn has_file(form: &Value) -> bool {
    let mut properties = form["properties"].as_object().into_iter().flatten();
    properties.any(|(_, property)| is_file(property) || is_file(&property["items"]))
        || form["anyOf"].as_array().into_iter().flatten().any(has_file)
}

/// Rewrites the schema of a file, or of a list of files, and says whether it was one.
fn turn_into_file(schema: &mut Value) -> bool {
    if is_file(schema) {
        let description = schema["description"].take();
        *schema = file_schema();
        schema::describe(schema, description.as_str().unwrap_or_default());
        return true;
    }
    let mut has_file = schema.get_mut("items").is_some_and(turn_into_file);
    for branch in schema.get_mut("anyOf").and_then(Value::as_array_mut).into_iter().flatten() {
        has_file |= turn_into_file(branch);
    }
    has_file
}

fn is_file(schema: &Value) -> bool {
    schema["format"] == schema::BINARY
}

fn file_schema() -> Value {
    let text = json!({"type": "string"});
    let named = |content: &str| {
        let properties = json!({content: text, "filename": text, "content_type": text});
        json!({"type": "object", "properties": properties, "required": [content]})
    };
    json!({"anyOf": [{"type": "string", "description": "The file's text."}, named("text"), named("base64")]})
}

fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// If it can be sent as a `Content-Type`.
pub fn concrete(media_type: &str) -> Option<&str> {
    let is_plain = !media_type.contains(|c: char| c == '*' || c.is_control() || !c.is_ascii());
    Some(media_type.trim()).filter(|text| is_plain && text.parse::<mime::Mime>().is_ok())
}
