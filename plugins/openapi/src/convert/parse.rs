//! From a document's bytes to its values.

use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

use super::error::Refusal;
use crate::text;

/// serde_json's own limit.
const MAX_DEPTH: usize = 128;
/// What aliases may add to a document, in YAML's events.
const MAX_ALIASED: usize = 2_000_000;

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
            yaml(&text).map_err(|_| Refusal::Syntax { file, language: "JSON", cause: error.to_string() })
        }),
        Some(_) => yaml(&text).map_err(|error| {
            let cause = text::one_line(&error.to_string(), 300);
            match error {
                serde_saphyr::Error::Budget { .. } => Refusal::YamlLimit { file, cause },
                _ => Refusal::Syntax { file, language: "YAML", cause },
            }
        }),
    }
}

/// YAML 1.2, as OpenAPI asks. The defaults are for small files, and the size of this one is limited already.
fn yaml(text: &str) -> Result<Value, serde_saphyr::Error> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_aliases: MAX_ALIASED,
            max_merge_keys: MAX_ALIASED,
            max_depth: MAX_DEPTH,
            max_total_scalar_bytes: 2 * text.len() + (64 << 20),
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED },
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        null_as_string: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options)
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
    let version = text::one_line(&text::plain(version), 30);
    match version.split('.').next() {
        Some("2") => Ok(true),
        Some("3") => Ok(false),
        _ => Err(Refusal::Version { file, version }),
    }
}
