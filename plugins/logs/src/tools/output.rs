//! The parts that the tools' results share.

use cubby_sdk::schemars::transform::transform_subschemas;
use cubby_sdk::schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::level::{Level, LevelCounts};
use crate::mask;
use crate::query;
use crate::query::Place;
use crate::time;

#[derive(Clone, Serialize)]
pub struct Entry {
    pub timestamp: Option<String>,
    #[serde(skip_serializing_if = "is_false")]
    pub time_inferred: bool,
    pub level: Option<Level>,
    pub service: String,
    pub message: String,
    #[serde(skip_serializing_if = "is_false")]
    pub shortened: bool,
    #[serde(flatten)]
    pub place: Place,
    /// Marks the entry that `log_context` was asked about.
    #[serde(skip_serializing_if = "is_false")]
    pub anchor: bool,
}

pub fn is_false(flag: &bool) -> bool {
    !flag
}

impl From<&query::Entry> for Entry {
    fn from(entry: &query::Entry) -> Self {
        Self {
            timestamp: entry.time.map(time::show),
            time_inferred: entry.time_inferred,
            level: entry.level,
            service: mask::clean_line(&entry.service),
            message: entry.message.text().into(),
            shortened: entry.message.is_shortened(),
            place: entry.place.clone(),
            anchor: false,
        }
    }
}

impl Entry {
    /// With a message of at most `room` characters.
    pub fn within(entry: &query::Entry, room: usize) -> Self {
        let message = entry.message.within(room);
        Self { message: message.text().into(), shortened: message.is_shortened(), ..Self::from(entry) }
    }
}

impl JsonSchema for Entry {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Entry".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object", "properties": {
            "timestamp": {"type": ["string", "null"]},
            "level": {"type": ["string", "null"]},
            "service": {"type": "string"},
            "message": {"type": "string"},
            "file": {"type": "string"},
            "line": {"type": ["integer", "null"]},
            "part": {"type": "integer"},
            "index": {"type": "string"},
            "id": {"type": "string"},
        }})
    }
}

/// The schema of a part whose keys the syntax document explains. A model pays for every byte of
/// the tool list in every conversation.
pub type AnyObject = Map<String, Value>;

/// Drops what a schema's reader can do without.
pub fn tighten(schema: &mut Schema) {
    for key in ["format", "default", "required"] {
        schema.remove(key);
    }
    if schema.get("additionalProperties") == Some(&Value::Bool(true)) {
        schema.remove("additionalProperties");
    }
    transform_subschemas(&mut tighten, schema);
}

/// For arguments, which are left out and never null.
pub fn tighten_arguments(schema: &mut Schema) {
    tighten(schema);
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut);
    for kind in properties.filter_map(|property| property.get_mut("type")).filter(|kind| kind.is_array()) {
        *kind = kind[0].take();
    }
}

/// The levels that have a count, the worst first.
pub fn level_counts(counts: &LevelCounts) -> AnyObject {
    let names = Level::ALL.into_iter().rev().map(Some).chain([None]);
    let named = names.map(|level| (level.map_or("none", Level::name), counts[Level::slot(level)]));
    named.filter(|(_, count)| *count > 0).map(|(name, count)| (name.into(), count.into())).collect()
}

pub fn json_size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}
