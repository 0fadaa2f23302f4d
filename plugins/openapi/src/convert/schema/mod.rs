//! Writes the schema of an argument in a plain form, with no references and only keywords that clients take.
//!
//! Where it cannot be exact it allows more, since the API checks the value again.

mod keywords;
mod merge;

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::{Map, Value, json};

pub use self::keywords::BINARY;
use super::documents::Node;
use crate::text;

/// How many objects deep fields are shown, if they fit.
const MAX_DEPTH: usize = 6;
const USUAL_BYTES: usize = 16_000;
/// For an argument's own fields, which are left out last.
const MAX_BYTES: usize = 80_000;
/// Schemas within each other, of any kind.
const MAX_NESTING: usize = 24;
const MAX_DESCRIPTION_BYTES: usize = 500;
/// Roughly what a schema takes besides its text.
const SCHEMA_BYTES: usize = 20;

type Object = Map<String, Value>;

struct TooLarge;

struct Writer<'a> {
    /// Its bytes count down.
    left: Extent,
    /// The schemas that are being written.
    open: Vec<&'a Value>,
}

/// How much of a schema is written.
#[derive(Clone, Copy)]
struct Extent {
    depth: usize,
    nesting: usize,
    bytes: usize,
    has_descriptions: bool,
}

/// Remembers what it has written, since operations share schemas.
#[derive(Default)]
pub struct Schemas(RefCell<HashMap<*const Value, Value>>);

impl Schemas {
    /// It is always an object.
    pub fn plain(&self, mut node: Node) -> Value {
        // Other keywords beside a reference make it another schema.
        if let Some(reference) = node.reference().filter(|_| node.written_fields().count() == 1) {
            node = node.resolve(reference).unwrap_or(node);
        }
        self.0.borrow_mut().entry(node.value).or_insert_with(|| as_much_as_fits(node).into()).clone()
    }
}

fn as_much_as_fits(node: Node) -> Object {
    let usual = |depth| Extent { depth, nesting: MAX_NESTING, bytes: USUAL_BYTES, has_descriptions: true };
    let own_fields = Extent { bytes: MAX_BYTES, ..usual(1) };
    let bare = |nesting| Extent { nesting, has_descriptions: false, ..own_fields };
    for extent in (2..=MAX_DEPTH).rev().map(usual).chain([own_fields, bare(MAX_NESTING), bare(8), bare(4)]) {
        if let Ok(mut schema) = (Writer { left: extent, open: Vec::new() }).write(node, extent.depth) {
            merge::drop_read_only(&mut schema);
            return schema;
        }
    }
    keywords::only_type(node.followed())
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
        if recurs || self.open.len() >= self.left.nesting {
            let mut schema = keywords::only_type(node);
            if recurs && self.left.has_descriptions {
                schema.insert("description".into(), "Of the same form as one that encloses it.".into());
            }
            if is_nullable(node) {
                merge::allow_null(&mut schema);
            }
            return Ok(schema);
        }
        self.open.push(node.value);
        let mut schema = keywords::own(node, self.left.has_descriptions);
        self.charge(serde_json::to_string(&schema).map_or(0, |text| text.len()))?;
        self.add_fields(&mut schema, node, depth)?;
        self.add_items(&mut schema, node, depth)?;
        self.add_choices(&mut schema, node, depth)?;
        let referent = node.reference().and_then(|reference| node.resolve(reference).ok());
        // Before OpenAPI 3.1 a type beside a reference is ignored, and generators write a wrong one.
        if referent.is_some_and(|referent| referent.value.get("type").is_some()) && node.value["type"].is_string() {
            schema.shift_remove("type");
        }
        for part in referent.into_iter().chain(written_items(node, "allOf")) {
            merge::absorb(&mut schema, self.write(part, depth)?);
        }
        if is_nullable(node) {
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
            if owner.value.is_object() && self.left.has_descriptions {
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
        self.left.bytes = self.left.bytes.checked_sub(bytes).ok_or(TooLarge)?;
        Ok(())
    }
}

fn is_nullable(node: Node) -> bool {
    node.is_true("nullable") || node.is_true("x-nullable")
}

fn written_items<'a>(node: Node<'a>, keyword: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let list = node.get(keyword);
    list.value.as_array().into_iter().flatten().map(move |value| list.at(value))
}
