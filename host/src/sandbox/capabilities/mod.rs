//! What a guest can import. Each capability links itself once, and keeps its state for an instance in a type of its own.

pub mod call_info;
pub mod config;
pub mod files;
pub mod hosts;
pub mod http;
pub mod keyvalue;
pub mod logging;
pub mod output;
pub mod parallel;
pub mod store;
