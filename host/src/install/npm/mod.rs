//! Builds a plugin from an MCP server on npm. It needs neither Node nor npm, and runs none of the server's code.

mod build;
mod client;
mod contents;
mod integrity;
mod limits;
mod npmrc;
mod program;
mod registry;
mod release;
mod resolve;
mod runtime;
mod scan;
mod server;
mod settings;
mod shrinkwrap;
mod spec;
mod tarball;
mod tree;
mod versions;

pub use build::build;
pub use scan::{is_variable_name, looks_secret};
pub use server::Server;
pub use spec::{Spec, SpecError};

/// The setting that holds a server's arguments. Each other setting is a variable.
pub const ARGUMENTS: &str = "args";
