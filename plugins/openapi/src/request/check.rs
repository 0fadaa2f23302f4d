//! Checks a value against a plain schema, as Cubby does for a tool's arguments.
//!
//! Many APIs ignore a value that they do not understand, and answer as if it had not been given.

use serde_json::Value;

use super::error::ArgumentError;
use crate::text;

/// Corrects what models get wrong inside a free-form object: JSON as text, a number for a string, and an item for a list.
pub fn check(schema: &Value, value: &mut Value, name: &str) -> Result<(), ArgumentError> {
    if let Err(fault) = fits(schema, value, name) {
        *value = readings(value).into_iter().find(|reading| has_type(schema, reading)).ok_or(fault)?;
    }
    check_parts(schema, value, name)
}

fn readings(value: &Value) -> Vec<Value> {
    let respelled = match value {
        Value::String(text) => serde_json::from_str(text).ok().filter(|parsed: &Value| !parsed.is_null()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => return Vec::new(),
    };
    respelled.into_iter().chain([vec![value.clone()].into()]).collect()
}

fn fits(schema: &Value, value: &Value, name: &str) -> Result<(), ArgumentError> {
    // Documents often forget to say that a field can be cleared.
    if value.is_null() || has_type(schema, value) {
        return Ok(());
    }
    let mut wanted = types(schema);
    wanted.dedup();
    Err(invalid(name, format!("of the type {}", wanted.join(" or "))))
}

fn check_parts(schema: &Value, value: &mut Value, name: &str) -> Result<(), ArgumentError> {
    if value.is_null() {
        return Ok(());
    }
    if let Some(choices) = schema["enum"].as_array().filter(|choices| !choices.iter().any(|one| is_same(one, value))) {
        let choices: Vec<String> = choices.iter().map(Value::to_string).collect();
        return Err(invalid(name, format!("one of {}", text::list(&choices, 1000))));
    }
    check_choices(schema, value, name)?;
    match value {
        Value::Object(fields) => {
            let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            if let Some(missing) = required.find(|field| !fields.contains_key(*field)) {
                return Err(invalid(&format!("{name}.{missing}"), "given".into()));
            }
            for (key, field) in fields {
                let own = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
                check(own, field, &format!("{name}.{key}"))?;
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                check(&schema["items"], item, &format!("{name}[{index}]"))?;
            }
        }
        Value::Number(number) => check_bounds(schema, number.as_f64().unwrap_or_default(), name)?,
        _ => {}
    }
    Ok(())
}

/// A choice that takes the value as it is comes before one that must correct it.
fn check_choices(schema: &Value, value: &mut Value, name: &str) -> Result<(), ArgumentError> {
    let mut outcomes = Vec::new();
    for choice in schema["anyOf"].as_array().into_iter().flatten().filter(|choice| has_type(choice, value)) {
        let mut corrected = value.clone();
        match check_parts(choice, &mut corrected, name) {
            Ok(()) if corrected == *value => return Ok(()),
            outcome => outcomes.push(outcome.map(|()| corrected)),
        }
    }
    if let Some(best) = outcomes.into_iter().min_by_key(Result::is_err) {
        *value = best?;
    }
    Ok(())
}

fn check_bounds(schema: &Value, number: f64, name: &str) -> Result<(), ArgumentError> {
    let bounds: [(&str, &str, fn(&f64, &f64) -> bool); 4] = [
        ("minimum", "at least", f64::ge),
        ("maximum", "at most", f64::le),
        ("exclusiveMinimum", "more than", f64::gt),
        ("exclusiveMaximum", "less than", f64::lt),
    ];
    for (keyword, words, holds) in bounds {
        if schema[keyword].as_f64().is_some_and(|bound| !holds(&number, &bound)) {
            return Err(invalid(name, format!("{words} {}", schema[keyword])));
        }
    }
    Ok(())
}

/// Empty if the schema takes any.
fn types(schema: &Value) -> Vec<&str> {
    match (&schema["type"], &schema["anyOf"]) {
        (Value::String(name), _) => vec![name],
        (Value::Array(names), _) => names.iter().filter_map(Value::as_str).collect(),
        (_, Value::Array(choices)) => {
            let each: Vec<_> = choices.iter().map(types).collect();
            if each.iter().any(Vec::is_empty) { Vec::new() } else { each.concat() }
        }
        _ => Vec::new(),
    }
}

fn has_type(schema: &Value, value: &Value) -> bool {
    let is = |name: &&str| match *name {
        "string" => value.is_string(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => value.is_null(),
    };
    let types = types(schema);
    types.is_empty() || types.iter().any(is)
}

/// `1` and `1.0` are one number.
fn is_same(a: &Value, b: &Value) -> bool {
    a == b || (a.is_f64() != b.is_f64() && a.is_number() && a.as_f64() == b.as_f64())
}

fn invalid(name: &str, wanted: String) -> ArgumentError {
    ArgumentError::Invalid { name: text::shorten(name, 200), wanted }
}
