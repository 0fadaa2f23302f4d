//! Filters, pages and summaries. Each summary takes bounded memory, and is built in parts and merged.

pub mod aggregation;
pub mod census;
pub mod condition;
mod exception;
mod excerpt;
pub mod extract;
mod filter;
mod forgotten;
mod frames;
mod headline;
mod histogram;
mod matcher;
pub mod needle;
mod number;
pub mod page;
mod patterns;
pub mod results;
pub mod row;
mod search;
pub mod stats;
pub mod template;
mod variants;

pub use excerpt::Excerpt;
pub use filter::{Filter, Window};
pub use headline::{headline, write_headline};
pub use histogram::Histogram;
pub use matcher::Matcher;
pub use number::{Number, TIME_UNITS};
pub use patterns::{Pattern, Patterns, Sample, kept_tail, write_pattern};
pub use search::{Dropped, Entry, Goal, Order, Place, Search};
