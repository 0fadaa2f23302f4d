//! What a plugin asks for.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The WIT's `access-request` documents the kinds and their details.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccessRequest {
    pub kind: String,
    pub reason: String,
    pub details: Map<String, Value>,
}

impl AccessRequest {
    pub fn detail(&self, key: &str) -> Option<&str> {
        self.details.get(key)?.as_str()
    }

    pub fn is_optional(&self) -> bool {
        self.details.get("optional") == Some(&Value::Bool(true))
    }
}
