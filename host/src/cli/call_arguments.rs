//! A tool's arguments from a shell's words, typed by the tool's schema.

use std::io::Read;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::model::Object;

pub fn parse(words: &[String], schema: &Value) -> Result<Object> {
    match words {
        [dash] if dash == "-" => {
            let mut text = String::new();
            std::io::stdin().read_to_string(&mut text).context("cannot read the arguments from stdin")?;
            object(text.trim_start_matches('\u{feff}'))
        }
        [json] if json.trim_start().starts_with('{') => object(json),
        pairs => pairs.iter().try_fold(Object::new(), |mut arguments, pair| {
            let (key, text) = pair.split_once('=').with_context(|| {
                format!("write {pair:?} as KEY=VALUE, or pass all the arguments as one JSON object")
            })?;
            set(&mut arguments, key, text, &schema["properties"])?;
            Ok(arguments)
        }),
    }
}

fn object(json: &str) -> Result<Object> {
    serde_json::from_str(json).context("the arguments are not a JSON object")
}

fn set(arguments: &mut Object, key: &str, text: &str, properties: &Value) -> Result<()> {
    // `fields.req.method=POST` sets the key `req.method` of the object `fields`.
    let nested = key
        .split_once('.')
        .filter(|(outer, _)| properties.get(key).is_none() && has_type(&properties[outer], "object"));
    let (key, value) = match nested {
        Some((outer, inner)) => {
            let schema =
                properties[outer]["properties"].get(inner).unwrap_or(&properties[outer]["additionalProperties"]);
            (outer, Value::Object(Object::from_iter([(inner.to_owned(), typed(text, schema))])))
        }
        None => (key, typed(text, &properties[key])),
    };
    match (arguments.get_mut(key), value) {
        (None, value) => _ = arguments.insert(key.to_owned(), value),
        (Some(Value::Array(items)), Value::Array(more)) => items.extend(more),
        (Some(Value::Object(fields)), Value::Object(more)) => fields.extend(more),
        (Some(_), _) => bail!("{key} is given twice"),
    }
    Ok(())
}

/// Text that does not fit stays text, for the schema check to report.
pub fn typed(text: &str, schema: &Value) -> Value {
    let json = serde_json::from_str::<Value>(text).ok();
    if has_type(schema, "string") || !schema.is_object() {
        text.into()
    } else if has_type(schema, "array") {
        let items = || {
            text.split(',')
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .map(|item| typed(item, &schema["items"]))
                .collect()
        };
        json.filter(Value::is_array).unwrap_or_else(items)
    } else {
        json.unwrap_or_else(|| text.into())
    }
}

pub fn has_type(schema: &Value, name: &str) -> bool {
    let options = ["anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    std::iter::once(schema).chain(options).any(|schema| {
        schema["type"] == name || schema["type"].as_array().is_some_and(|names| names.iter().any(|other| other == name))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn values_take_the_types_of_the_schema() {
        let schema = json!({ "properties": {
            "id": { "type": "string" },
            "limit": { "type": "integer" },
            "levels": { "type": "array", "items": { "type": "string" } },
            "sizes": { "type": "array", "items": { "type": "number" } },
            "fields": { "type": "object" },
        }});
        let words = ["id=007", "limit=5", "levels=error, warn", "levels=info", "sizes=[1,2]", "fields.req.id=a=b"]
            .map(String::from);
        assert_eq!(
            json!(super::parse(&words, &schema).unwrap()),
            json!({ "id": "007", "limit": 5, "levels": ["error", "warn", "info"], "sizes": [1, 2], "fields": { "req.id": "a=b" } })
        );
    }
}
