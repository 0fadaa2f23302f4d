//! The types that every layer shares. They know neither the WIT nor MCP.

mod access;
mod client;
mod command;
mod content;
mod dialogue;
pub mod diff;
mod finding;
mod granted_host;
mod manifest;
mod methods;
mod placeholder;
mod placement;
mod recipe;
mod request;
mod setup_report;
mod status;

pub use access::*;
pub use client::*;
pub use command::*;
pub use content::*;
pub use dialogue::*;
pub use finding::*;
pub use granted_host::*;
pub use manifest::*;
pub use methods::*;
pub use placeholder::*;
pub use placement::*;
pub use recipe::*;
pub use request::*;
pub use setup_report::*;
pub use status::*;

/// A JSON object.
pub type Object = serde_json::Map<String, serde_json::Value>;

/// A record's further fields, under their MCP names. They never override a typed field.
pub type Extra = Object;

/// A prompt's arguments are strings, but some callers give a number as a number.
pub fn prompt_arguments(arguments: &Object) -> Vec<(String, String)> {
    arguments.iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.clone(), text(value))).collect()
}

/// A string as it is, and any other value as JSON.
fn text(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
