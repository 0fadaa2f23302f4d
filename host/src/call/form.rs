//! A form's schema: in the narrow shape that MCP allows, and as the check on what comes back.

use serde_json::Value;

use crate::catalog::schema::{Fault, Schema, SchemaError};
use crate::model::Object;

const FORMATS: [&str; 4] = ["email", "uri", "date", "date-time"];

#[derive(Debug, thiserror::Error)]
pub enum FormError {
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error("a form may contain only strings, numbers, booleans, enums and lists of an enum")]
    NotFlat,
}

pub struct Form {
    schema: Schema,
    shown: Object,
}

impl Form {
    pub fn new(schema: &Object) -> Result<Self, FormError> {
        let schema = Schema::new(&Value::Object(schema.clone()))?;
        let mut shown = schema.plain()?;
        for (_, field) in shown.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
            narrow(field);
            if !is_flat(field) {
                return Err(FormError::NotFlat);
            }
        }
        Ok(Self { schema, shown })
    }

    /// As the plugin wrote it.
    pub fn original(&self) -> &Value {
        self.schema.original()
    }

    /// In the shape that MCP allows.
    pub fn shown(&self) -> &Object {
        &self.shown
    }

    /// Each field's name and schema.
    pub fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.shown.get("properties").and_then(Value::as_object).into_iter().flatten()
    }

    /// Checks what was filled in. Values that the form did not ask for are left out.
    pub(super) fn accept(&self, mut values: Object) -> Result<Object, Vec<Fault>> {
        values.retain(|name, _| self.fields().any(|(field, _)| field == name));
        self.schema.coerce(values)
    }
}

fn is_flat(field: &Value) -> bool {
    let items = &field["items"];
    let all_are = |keyword: &str, is_case: fn(&Value) -> bool| {
        items[keyword].as_array().is_some_and(|cases| cases.iter().all(is_case))
    };
    match field["type"].as_str() {
        Some("string" | "number" | "integer" | "boolean") => true,
        Some("array") if items["type"] == "string" && all_are("enum", Value::is_string) => true,
        Some("array") => all_are("anyOf", |case| case["const"].is_string() && case["title"].is_string()),
        _ => false,
    }
}

/// Whether MCP can carry this keyword's value for a field of this type. The answer is still checked against the rest.
fn is_carried(kind: &Value, keyword: &str, value: &Value) -> bool {
    match (keyword, kind.as_str()) {
        ("format", _) => value.as_str().is_some_and(|format| FORMATS.contains(&format)),
        ("minLength" | "maxLength" | "minItems" | "maxItems", _) => {
            value.as_u64().is_some_and(|n| n <= u32::MAX.into())
        }
        ("default" | "minimum" | "maximum", Some("integer")) => {
            value.as_f64().is_some_and(|n| n.fract() == 0.0 && n.abs() < 2f64.powi(53))
        }
        ("default", Some("number")) => value.is_number(),
        ("default", Some("string")) => value.is_string(),
        ("default", Some("boolean")) => value.is_boolean(),
        ("default", _) => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
        _ => true,
    }
}

/// MCP wants a title on each of an enum's listed cases.
fn narrow(field: &mut Value) {
    let Value::Object(field) = field else { return };
    title_cases(field, "oneOf");
    if let Some(Value::Object(items)) = field.get_mut("items") {
        title_cases(items, "anyOf");
    }
    let kind = field.get("type").cloned().unwrap_or_default();
    field.retain(|keyword, value| is_carried(&kind, keyword, value));
}

fn title_cases(schema: &mut Object, keyword: &str) {
    let Some(Value::Array(branches)) = schema.get("oneOf").or(schema.get("anyOf")) else { return };
    let cases = branches.iter().flat_map(|branch| {
        let values = branch.get("const").into_iter().chain(branch["enum"].as_array().into_iter().flatten());
        let title = branch.get("title").or(branch.get("description")).filter(|_| branch.get("const").is_some());
        values.map(move |value| serde_json::json!({"const": value, "title": title.unwrap_or(value)}))
    });
    let cases: Vec<_> = cases.collect();
    if !cases.is_empty() {
        if keyword == "oneOf" {
            schema.entry("type").or_insert("string".into());
        }
        schema.retain(|key, _| key != "oneOf" && key != "anyOf");
        schema.insert(keyword.into(), cases.into());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn form(properties: Value) -> Result<Form, FormError> {
        Form::new(json!({"type": "object", "properties": properties}).as_object().unwrap())
    }

    #[test]
    fn a_schema_from_a_rust_type_becomes_a_form() {
        let size = json!({"oneOf": [{"type": "string", "enum": ["s"]}, {"const": "l", "description": "Large"}]});
        let fields = json!({"size": size, "id": {"type": ["string", "null"], "format": "uuid"}});
        let shown = json!({
            "size": {"type": "string", "oneOf": [{"const": "s", "title": "s"}, {"const": "l", "title": "Large"}]},
            "id": {"type": "string"},
        });
        assert_eq!(form(fields).unwrap().shown()["properties"], shown);
    }

    #[test]
    fn a_nested_form_is_refused() {
        for field in [json!({"type": "object"}), json!({"type": "array", "items": {"type": "string"}}), json!({})] {
            assert!(matches!(form(json!({"address": field})), Err(FormError::NotFlat)), "{field}");
        }
    }
}
