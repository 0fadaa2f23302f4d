//! From a document's bytes to its values.

use serde_json::Value;

use super::error::Refusal;
use super::yaml;
use crate::text;

pub fn document(bytes: &[u8], file: &str) -> Result<Value, Refusal> {
    let file = file.to_owned();
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    if has_errors {
        return Err(Refusal::NotText(file));
    }
    match text.trim_start().chars().next() {
        None => Err(Refusal::Empty(file)),
        Some('<') => Err(Refusal::WebPage(file)),
        Some('{' | '[') => serde_json::from_str(&text).or_else(|error| {
            // YAML can start that way too.
            yaml::parse(&text).map_err(|_| Refusal::Syntax { file, language: "JSON", cause: error.to_string() })
        }),
        Some(_) => yaml::parse(&text).map_err(|error| {
            let cause = text::one_line(&error.to_string(), 300);
            if yaml::is_over_limit(&error) {
                Refusal::YamlLimit { file, cause }
            } else {
                Refusal::Syntax { file, language: "YAML", cause }
            }
        }),
    }
}

/// Whether it is Swagger 2.0, as opposed to OpenAPI 3.
pub fn is_swagger(document: &Value, file: &str) -> Result<bool, Refusal> {
    let file = file.to_owned();
    let Some(version) = ["openapi", "swagger", "swaggerVersion"].into_iter().find_map(|key| document.get(key)) else {
        let found = match document {
            Value::Object(fields) if !fields.is_empty() => text::list(&fields.keys().collect::<Vec<_>>(), 200),
            _ => "no fields".into(),
        };
        return Err(Refusal::NotOpenApi { file, found });
    };
    let version = text::one_line(&text::of_value(version), 30);
    match version.split('.').next() {
        Some("2") => Ok(true),
        Some("3") => Ok(false),
        _ => Err(Refusal::Version { file, version }),
    }
}
