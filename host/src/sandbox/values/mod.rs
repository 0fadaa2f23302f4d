//! The host's own types for what a plugin says and is told. They know neither the WIT nor MCP.

mod content;
mod dialogue;
mod manifest;
mod request;

pub use content::*;
pub use dialogue::*;
pub use manifest::*;
pub use request::*;

/// A JSON object.
pub type Object = serde_json::Map<String, serde_json::Value>;

/// A record's further fields, under their MCP names. They never override a typed field.
pub type Extra = Object;
