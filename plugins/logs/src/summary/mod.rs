//! Summaries that take bounded memory, and that can be built in parts and merged.

mod histogram;
mod patterns;
pub mod template;
mod variants;

pub use histogram::Histogram;
pub use patterns::{Pattern, Patterns, Sample};
