//! OpenTelemetry's JSON, where a line is a batch of records.

use serde_json::{Map, Value};

use super::{Candidate, Lead, Traits};
use crate::format::{Line, json};
use crate::level::Level;

pub const TRAITS: Traits = Traits::new("otlp", Lead::Brace);

#[inline]
pub fn read(candidate: &mut Candidate) -> Option<Line> {
    (json::first_key(candidate.line) == b"resourceLogs").then_some(Line::Packed)
}

/// Passes each record in `line` to `each`, as a flat JSON line. A line with none is passed as it is.
pub fn unpack(line: &[u8], mut each: impl FnMut(&[u8])) {
    let mut count = 0;
    for_each_record(member(line, b"resourceLogs"), &mut |record| {
        count += 1;
        each(Value::Object(record).to_string().as_bytes());
    });
    if count == 0 {
        each(line);
    }
}

/// Only one record at a time becomes a tree, since a batch can be many megabytes.
fn for_each_record(resources: &[u8], emit: &mut impl FnMut(Map<String, Value>)) {
    for resource in items(resources) {
        let shared: Value = serde_json::from_slice(member(resource, b"resource")).unwrap_or_default();
        for record in items(member(resource, b"scopeLogs")).flat_map(|scope| items(member(scope, b"logRecords"))) {
            let parsed = serde_json::from_str(&String::from_utf8_lossy(record));
            emit(match parsed {
                Ok(Value::Object(record)) => flatten(record, &shared),
                _ => Map::from_iter([("message".to_owned(), String::from_utf8_lossy(record).into())]),
            });
        }
    }
}

fn member<'a>(object: &'a [u8], key: &[u8]) -> &'a [u8] {
    json::members(object, 0).find(|member| member.key.of(object) == key).map_or(&[], |member| member.value.of(object))
}

/// The objects in a JSON array.
fn items(array: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = 1;
    std::iter::from_fn(move || {
        let start = at + memchr::memchr(b'{', array.get(at..)?)?;
        at = json::nested_end(array, start);
        Some(&array[start..at])
    })
}

fn flatten(mut record: Map<String, Value>, resource: &Value) -> Map<String, Value> {
    let mut flat = Map::new();
    let times = ["timeUnixNano", "observedTimeUnixNano"].map(|key| record.shift_remove(key));
    flat.extend(times.into_iter().flatten().find(|time| time != "0" && time != 0).map(|time| ("time".into(), time)));
    let number = record.shift_remove("severityNumber").and_then(|number| match number {
        Value::String(name) => {
            Level::from_word(name.trim_start_matches("SEVERITY_NUMBER_").trim_end_matches(char::is_numeric).as_bytes())
        }
        number => Level::from_otel_number(number.as_u64()?.try_into().ok()?),
    });
    let text = record.shift_remove("severityText");
    flat.extend(number.map(|level| level.name().into()).or(text).map(|level| ("level".into(), level)));
    flat.extend(record.shift_remove("body").map(|body| ("message".into(), any_value(&body))));
    let own = record.shift_remove("attributes").unwrap_or_default();
    for (key, value) in attributes(&resource["attributes"]).chain(attributes(&own)).chain(record) {
        let key = if flat.contains_key(&key) { format!("attributes.{key}") } else { key };
        if value != "" {
            flat.insert(key, value);
        }
    }
    flat
}

fn attributes(list: &Value) -> impl Iterator<Item = (String, Value)> {
    let pairs = list.as_array().into_iter().flatten();
    pairs.filter_map(|pair| Some((pair["key"].as_str()?.to_owned(), any_value(&pair["value"]))))
}

fn any_value(value: &Value) -> Value {
    match value.as_object().and_then(|object| object.iter().next()) {
        Some((kind, list)) if kind == "kvlistValue" => Value::Object(attributes(&list["values"]).collect()),
        Some((kind, list)) if kind == "arrayValue" => {
            list["values"].as_array().into_iter().flatten().map(any_value).collect()
        }
        Some((_, scalar)) => scalar.clone(),
        None => value.clone(),
    }
}
