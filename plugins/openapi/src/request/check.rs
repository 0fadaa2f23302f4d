//! Checks a value against a plain schema, as Cubby does for a tool's arguments.
//!
//! Many APIs ignore a value that they do not understand, and answer as if it had not been given.

use serde_json::Value;

use super::error::ArgumentError;
use crate::text;

const MAX_EXACT_FLOAT: f64 = (1_u64 << 53) as f64;

type Comparison = fn(&f64, &f64) -> bool;

/// Corrects what models get wrong inside a free-form object: JSON as text, a number for a string, and an item for a list.
pub fn check(schema: &Value, value: &mut Value, name: &str) -> Result<(), ArgumentError> {
    if let Err(fault) = check_type(schema, value, name) {
        *value = coercions(value).into_iter().find(|coerced| has_type(schema, coerced)).ok_or(fault)?;
    }
    check_parts(schema, value, name)
}

fn coercions(value: &Value) -> Vec<Value> {
    let respelled = match value {
        Value::String(text) => serde_json::from_str(text).ok().filter(|parsed: &Value| !parsed.is_null()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => return Vec::new(),
    };
    respelled.into_iter().chain([vec![value.clone()].into()]).collect()
}

fn check_type(schema: &Value, value: &Value, name: &str) -> Result<(), ArgumentError> {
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
    make_whole(schema, value, name)?;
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
        Value::String(text) => check_size(schema, text.chars().count(), "Length", "characters", name)?,
        Value::Array(items) => {
            check_size(schema, items.len(), "Items", "items", name)?;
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

/// An integer that was parsed as a float would be sent as `7.0`, or has lost digits already.
fn make_whole(schema: &Value, value: &mut Value, name: &str) -> Result<(), ArgumentError> {
    let types = types(schema);
    let wants_integer = types.contains(&"integer") && !types.contains(&"number");
    let Some(number) = value.as_f64().filter(|_| value.is_f64() && wants_integer) else { return Ok(()) };
    if number.abs() >= MAX_EXACT_FLOAT {
        return Err(invalid(name, "an integer of up to 64 bits, written in full, so that it is sent exactly".into()));
    }
    *value = (number as i64).into();
    Ok(())
}

/// `keyword` follows `min` and `max`.
fn check_size(schema: &Value, size: usize, keyword: &str, unit: &str, name: &str) -> Result<(), ArgumentError> {
    let bound = |side: &str| schema[format!("{side}{keyword}")].as_u64();
    if let Some(least) = bound("min").filter(|least| (size as u64) < *least) {
        return Err(invalid(name, format!("of at least {least} {unit}")));
    }
    if let Some(most) = bound("max").filter(|most| size as u64 > *most) {
        return Err(invalid(name, format!("of at most {most} {unit}")));
    }
    Ok(())
}

fn check_bounds(schema: &Value, number: f64, name: &str) -> Result<(), ArgumentError> {
    let bounds: [(&str, &str, Comparison); 4] = [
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
