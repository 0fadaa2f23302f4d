//! Write Cubby plugins in Rust. A tool is a struct, a plain function and one export line.
//!
//! ```
//! use cubby_sdk::{Result, arguments, tool};
//!
//! #[arguments]
//! pub struct Greeting {
//!     /// Who to greet.
//!     name: String,
//! }
//!
//! /// Greets a person by name. Pick it when asked to say hello. Returns one sentence.
//! #[tool(read_only)]
//! pub fn greet(greeting: Greeting) -> Result<String> {
//!     Ok(format!("Hello, {}!", greeting.name))
//! }
//!
//! cubby_sdk::export!(tools: [greet]);
//! # assert_eq!(greet(Greeting { name: "Ada".into() }).unwrap(), "Hello, Ada!");
//! ```
//!
//! Under `cargo test` the same functions run natively, against the stand-in host in [`testing`].
#![deny(missing_docs)]

mod access;
pub mod ask;
mod bindings;
pub mod call;
pub mod check;
pub mod command;
mod content;
pub mod doctor;
mod error;
pub mod fs;
mod function;
mod host;
pub mod http;
pub mod parallel;
mod prompt;
pub mod recipe;
mod resources;
mod schema;
pub mod store;
mod style;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod tool;

pub use access::{Access, OAuth};
pub use bindings::about::exports::cubby::plugin::about::{
    AccessRequest, Manifest, PromptArgument, PromptInfo, ToolInfo,
};
pub use bindings::completions::exports::cubby::plugin::completions::{CompletionRequest, CompletionTarget};
pub use bindings::resources::exports::cubby::plugin::resources::{Listing, ReadResult, ResourceTemplate};
pub use bindings::types::{Body, Content, Message, ResourceContents, ResourceInfo, Role};
pub use cubby_sdk_macros::{arguments, export, output, prompt, tool};
pub use error::{Error, ErrorKind, Result};
pub use prompt::PromptOutput;
pub use resources::Resources;
pub use style::{Style, Styled};
pub use tool::{Structured, ToolOutput};
pub use {schemars, serde, serde_json};

/// What the macros expand to. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub mod bindings {
        pub use crate::bindings::{about, completions, pieces, prompts, resources, tools};
    }
    pub use crate::bindings::about::exports::cubby::plugin::about::Manifest;
    pub use crate::bindings::completions::exports::cubby::plugin::completions::Completion;
    pub use crate::bindings::prompts::exports::cubby::plugin::prompts::PromptOutcome;
    pub use crate::bindings::resources::exports::cubby::plugin::resources::ReadOutcome;
    pub use crate::bindings::tools::exports::cubby::plugin::tools::ToolOutcome;
    pub use crate::bindings::types::Round;
    pub use crate::error::Reply;
    pub use crate::function::{Function, NoArguments};
    pub use crate::prompt::{describe_prompt, get_prompt};
    pub use crate::resources::{fixed_resources, read_resource};
    pub use crate::schema::input_schema;
    pub use crate::tool::{call_other_tool, call_tool, describe_tool};

    /// The manifest's `extra`.
    #[derive(serde::Serialize)]
    pub struct ManifestExtra {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub commands: Vec<crate::command::Command>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub recipes: Vec<crate::recipe::Recipe>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub check: Option<&'static str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub fixed_resources: Option<Vec<serde_json::Value>>,
    }
}
