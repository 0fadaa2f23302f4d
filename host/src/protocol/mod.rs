//! MCP, in both of its generations, over stdio and HTTP. The only layer that names rmcp.
//!
//! "Legacy" is 2025-11-25 and earlier, with a handshake and sessions. "Modern" is 2026-07-28,
//! where each request stands alone.
#![allow(deprecated, reason = "MCP deprecates sampling, roots and logging, but clients still use them")]

mod dialogue;
mod events;
mod handler;
mod http;
mod message;
mod notices;
mod roots;
mod server;
mod stdio;
mod wire;

pub use self::dialogue::StateSeal;
pub use self::http::{HttpOptions, serve_http};
pub use self::message::DEFAULT_REQUEST_MEMORY;
pub use self::server::Server;
pub use self::stdio::{StdioTimeouts, serve_stdio};
pub use self::wire::{catalog_json, read_result_json, tool_result_json};
