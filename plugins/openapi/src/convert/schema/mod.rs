//! Writes the schema of an argument in a plain form, with no references and only keywords that clients take.
//!
//! Where it cannot be exact it allows more, since the API checks the value again.

mod keywords;
mod merge;

use serde_json::{Map, Value, json};

pub use self::keywords::BINARY;
use super::documents::Node;
use super::error::OperationError;
use crate::text;

/// How many objects deep fields are shown, if they fit.
const MAX_DEPTH: usize = 6;
const USUAL_BYTES: usize = 16_000;
/// For an argument's own fields, which are never left out.
const MAX_BYTES: usize = 80_000;
/// Schemas within each other, of any kind.
const MAX_NESTING: usize = 24;
const MAX_DESCRIPTION_BYTES: usize = 500;
/// Roughly what a schema takes besides its text.
const SCHEMA_BYTES: usize = 20;

type Object = Map<String, Value>;

struct TooLarge;

struct Writer<'a> {
    bytes_left: usize,
    has_descriptions: bool,
    /// The schemas that are being written.
    open: Vec<&'a Value>,
}

/// As deep as fits. It is always an object.
pub fn plain(node: Node) -> Result<Value, OperationError> {
    let usual = (2..=MAX_DEPTH).rev().map(|depth| (depth, USUAL_BYTES, true));
    let last = [(1, MAX_BYTES, true), (1, MAX_BYTES, false), (0, MAX_BYTES, false)];
    for (depth, bytes_left, has_descriptions) in usual.chain(last) {
        if let Ok(mut schema) = (Writer { bytes_left, has_descriptions, open: Vec::new() }).write(node, depth) {
            merge::drop_read_only(&mut schema);
            return Ok(schema.into());
        }
    }
    Err(OperationError::LargeSchema)
}

/// Puts this before the schema's own description.
pub fn describe(schema: &mut Value, description: &str) {
    let description = text::one_line(description, MAX_DESCRIPTION_BYTES);
    let own = schema["description"].as_str().unwrap_or_default();
    if !own.starts_with(&description) {
        schema["description"] = format!("{description} {own}").trim_end().into();
    }
}

/// Puts this after it.
pub fn annotate(schema: &mut Value, note: &str) {
    let own = schema["description"].as_str().unwrap_or_default();
    schema["description"] = format!("{own} {note}").trim_start().into();
}

impl<'a> Writer<'a> {
    fn write(&mut self, node: Node<'a>, depth: usize) -> Result<Object, TooLarge> {
        self.charge(SCHEMA_BYTES)?;
        let recurs = self.open.iter().any(|open| std::ptr::eq(*open, node.value));
        if recurs || self.open.len() >= MAX_NESTING {
            let mut schema = keywords::only_type(node);
            if recurs && self.has_descriptions {
                schema.insert("description".into(), "Of the same form as one that encloses it.".into());
            }
            return Ok(schema);
        }
        self.open.push(node.value);
        let mut schema = keywords::own(node, self.has_descriptions);
        self.charge(serde_json::to_string(&schema).map_or(0, |text| text.len()))?;
        self.add_fields(&mut schema, node, depth)?;
        self.add_items(&mut schema, node, depth)?;
        self.add_choices(&mut schema, node, depth)?;
        let referent = node.reference().and_then(|reference| node.resolve(reference).ok());
        for part in referent.into_iter().chain(written_items(node, "allOf")) {
            merge::absorb(&mut schema, self.write(part, depth)?);
        }
        if node.is_true("nullable") || node.is_true("x-nullable") {
            merge::allow_null(&mut schema);
        }
        self.open.pop();
        Ok(schema)
    }

    fn add_fields(&mut self, schema: &mut Object, node: Node<'a>, depth: usize) -> Result<(), TooLarge> {
        let owner = node.get("properties");
        let Some(depth) = depth.checked_sub(1) else {
            // Nothing says any longer which of those are read-only.
            schema.shift_remove("required");
            if owner.value.is_object() && self.has_descriptions {
                let own = schema.get("description").and_then(Value::as_str).unwrap_or_default();
                schema.insert("description".into(), format!("{own} Its fields are not shown.").trim_start().into());
            }
            return Ok(());
        };
        if let Some(written) = owner.value.as_object() {
            let mut properties = Object::new();
            for (name, value) in written.iter().filter(|(_, value)| **value != false) {
                self.charge(name.len())?;
                properties.insert(name.clone(), self.write(owner.at(value), depth)?.into());
            }
            schema.insert("properties".into(), properties.into());
        }
        let others = node.written("additionalProperties");
        if others.value.is_object() && node.value.get("patternProperties").is_none() {
            schema.insert("additionalProperties".into(), self.write(others, depth)?.into());
        }
        Ok(())
    }

    fn add_items(&mut self, schema: &mut Object, node: Node<'a>, depth: usize) -> Result<(), TooLarge> {
        let items = node.written("items");
        let mut positions = Vec::new();
        for position in written_items(node, "prefixItems").chain(written_items(node, "items")) {
            positions.push(Value::from(self.write(position, depth)?));
        }
        if !positions.is_empty() {
            schema.insert("prefixItems".into(), positions.into());
            schema.insert("items".into(), json!({}));
        } else if items.value.is_object() {
            schema.insert("items".into(), self.write(items, depth)?.into());
        }
        Ok(())
    }

    /// `oneOf` becomes `anyOf`, since its choices may overlap once they are made plain.
    fn add_choices(&mut self, schema: &mut Object, node: Node<'a>, depth: usize) -> Result<(), TooLarge> {
        for keyword in ["oneOf", "anyOf"] {
            let mut choices = Vec::new();
            for choice in written_items(node, keyword) {
                choices.push(self.write(choice, depth)?);
            }
            merge::absorb(schema, merge::any_of(choices));
        }
        Ok(())
    }

    fn charge(&mut self, bytes: usize) -> Result<(), TooLarge> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or(TooLarge)?;
        Ok(())
    }
}

fn written_items<'a>(node: Node<'a>, keyword: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let list = node.get(keyword);
    list.value.as_array().into_iter().flatten().map(move |value| list.at(value))
}
