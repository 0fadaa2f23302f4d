//! Converts documents for tests.

use cubby_sdk::Result;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use super::documents::Parsed;
use super::{parse, run};
use crate::api::Operation;

/// The tool's result for these files, of which the first is the root.
pub fn convert(files: &[(&str, &str)]) -> Result<Value> {
    let mut parsed = Vec::new();
    for (name, text) in files {
        let url = Url::parse("file:///api/")?.join(name)?;
        parsed.push(Parsed { base: url.clone(), url, value: parse::document(text.as_bytes(), name)? });
    }
    Ok(serde_json::to_value(run("shop", &parsed)?)?)
}

pub fn stored<T: DeserializeOwned>(result: &Value, file: &str) -> T {
    serde_json::from_str(result["files"][file].as_str().unwrap_or_else(|| panic!("no {file} in {result}"))).unwrap()
}

/// A document with one operation, named `it`.
pub fn document(version: &str, route: &str, mut operation: Value, rest: Value) -> Value {
    let (method, path) = route.split_once(' ').unwrap();
    operation["operationId"] = "it".into();
    let mut document = rest;
    document[if version == "2.0" { "swagger" } else { "openapi" }] = version.into();
    document["paths"][path][method.to_lowercase()] = operation;
    document
}

pub fn operation_in(document: &Value) -> Operation {
    stored(&convert(&[("api.json", &document.to_string())]).unwrap(), "operations/it.json")
}

pub fn operation(version: &str, route: &str, operation: Value) -> Operation {
    operation_in(&document(version, route, operation, json!({})))
}
