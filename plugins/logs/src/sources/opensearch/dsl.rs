//! The few clauses that queries are made of.

use serde_json::{Value, json};

pub fn all(clauses: impl IntoIterator<Item = Value>) -> Value {
    json!({"bool": {"filter": Vec::from_iter(clauses)}})
}

pub fn any(clauses: impl IntoIterator<Item = Value>) -> Value {
    match Vec::from_iter(clauses) {
        // An empty `should` matches everything.
        clauses if clauses.is_empty() => json!({"match_none": {}}),
        clauses => json!({"bool": {"should": clauses, "minimum_should_match": 1}}),
    }
}

pub fn not(clause: Value) -> Value {
    json!({"bool": {"must_not": clause}})
}

pub fn exists(field: &str) -> Value {
    json!({"exists": {"field": field}})
}

pub fn term(field: &str, value: &str) -> Value {
    json!({"term": {field: {"value": value}}})
}

/// The items of an array in a reply. A reply leaves out an empty one.
pub fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

pub fn doc_count(bucket: &Value) -> u64 {
    bucket["doc_count"].as_u64().unwrap_or(0)
}

/// A string as it is, and anything else as JSON.
pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
