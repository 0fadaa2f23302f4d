//! The MCP clients that Cubby knows: their table, their config files, the servers in those, and checking a set-up.

pub mod clients;
pub mod config;
pub mod doctor;
pub mod servers;
mod variables;
