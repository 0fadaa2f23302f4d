//! Cubby: one MCP server that runs every tool call in its own WebAssembly sandbox.
//!
//! The layers depend one way: `cli` → `protocol` → `catalog` → `sandbox` → `config`.
//! The stable interfaces are the command line and the WIT, so this library exports only [`run`].

mod audit;
mod catalog;
mod cli;
mod config;
mod logging;
mod protocol;
mod sandbox;
mod text;
mod tls;

pub use cli::run;
