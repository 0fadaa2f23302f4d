//! Compiles, caches and loads components, and owns the threads that run them.

pub mod cache;
pub mod compile;
pub mod error;
mod features;
pub mod load;
pub mod precompile;
pub mod runtime;
#[cfg(target_os = "linux")]
mod sealed;
mod settings;
pub mod source;
mod threads;
