//! Combines schemas that are plain already.

use serde_json::{Value, json};

use super::Object;

/// Adds what `part` says. Where the two disagree, `whole` stands.
pub fn absorb(whole: &mut Object, part: Object) {
    for (keyword, value) in part {
        match (keyword.as_str(), whole.get_mut(&keyword), value) {
            (_, None, value) => {
                whole.insert(keyword, value);
            }
            ("items", Some(Value::Object(known)), Value::Object(more)) => absorb(known, more),
            ("properties", Some(Value::Object(known)), Value::Object(more)) => {
                for (name, property) in more {
                    match (known.get_mut(&name), property) {
                        (Some(Value::Object(known)), Value::Object(more)) => absorb(known, more),
                        (_, property) => {
                            known.insert(name, property);
                        }
                    }
                }
            }
            ("required", Some(Value::Array(known)), Value::Array(mut more)) => {
                more.retain(|name| !known.contains(name));
                known.append(&mut more);
            }
            ("enum", Some(Value::Array(known)), Value::Array(more)) if known.iter().any(|one| more.contains(one)) => {
                known.retain(|one| more.contains(one));
            }
            _ => {}
        }
    }
}

/// One choice, with or without null, needs no `anyOf`.
pub fn any_of(choices: Vec<Object>) -> Object {
    let (nulls, mut others): (Vec<_>, Vec<_>) =
        choices.into_iter().partition(|choice| choice.get("type").is_some_and(|name| name == "null"));
    others.dedup();
    let mut schema = match others.len() {
        0 | 1 => others.pop().unwrap_or_default(),
        _ => Object::from_iter([("anyOf".to_owned(), others.into())]),
    };
    if !nulls.is_empty() {
        allow_null(&mut schema);
    }
    schema
}

pub fn allow_null(schema: &mut Object) {
    if let Some(name) = schema.get_mut("type").filter(|name| name.is_string()) {
        *name = json!([name.take()]);
    }
    for (keyword, null) in [("type", json!("null")), ("enum", Value::Null), ("anyOf", json!({"type": "null"}))] {
        if let Some(Value::Array(list)) = schema.get_mut(keyword)
            && !list.contains(&null)
        {
            list.push(null);
        }
    }
}

/// Done last, since one part of an `allOf` can require what another marks read-only.
pub fn drop_read_only(schema: &mut Object) {
    drop_with(schema, Vec::new());
}

/// `dropped` holds the names that an enclosing schema of the same value has dropped.
fn drop_with(schema: &mut Object, mut dropped: Vec<String>) {
    schema.shift_remove("readOnly");
    let choices = schema.get("anyOf").and_then(Value::as_array).into_iter().flatten();
    let in_choices: Vec<String> = choices.flat_map(|choice| read_only_names(choice.get("properties"))).collect();
    dropped.extend(read_only_names(schema.get("properties")));
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.retain(|_, property| property["readOnly"] != true);
    }
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|name| !dropped.iter().chain(&in_choices).any(|dropped| name == dropped));
        if required.is_empty() {
            schema.shift_remove("required");
        }
    }
    for (keyword, value) in schema {
        let inner: Vec<&mut Value> = match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => properties.values_mut().collect(),
            ("anyOf" | "prefixItems", Value::Array(list)) => list.iter_mut().collect(),
            ("items" | "additionalProperties", value) => vec![value],
            _ => continue,
        };
        for inner in inner.into_iter().filter_map(Value::as_object_mut) {
            drop_with(inner, if keyword == "anyOf" { dropped.clone() } else { Vec::new() });
        }
    }
}

fn read_only_names(properties: Option<&Value>) -> impl Iterator<Item = String> {
    let properties = properties.and_then(Value::as_object).into_iter().flatten();
    properties.filter(|(_, property)| property["readOnly"] == true).map(|(name, _)| name.clone())
}
