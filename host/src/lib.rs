//! Cubby: one MCP server that runs every tool call in its own WebAssembly sandbox.
//!
//! Imports between these modules point one way, in the order that `tests/e2e/layers.rs` lists.
//! The stable interfaces are the command line and the WIT, so this library exports only [`run`].
#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic on a closed pipe")]

mod audit;
mod authoring;
mod call;
mod catalog;
mod cli;
mod config;
mod editors;
mod files;
mod install;
mod logging;
mod model;
mod oauth;
mod paths;
mod policy;
mod process;
mod protocol;
mod sandbox;
mod text;
mod tls;
mod write_error;

pub use cli::run;
