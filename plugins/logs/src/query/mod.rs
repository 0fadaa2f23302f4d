//! Filters, pages and summaries. Each summary takes bounded memory, and is built in parts and merged.

mod exception;
mod excerpt;
mod filter;
mod forgotten;
mod frames;
mod headline;
mod histogram;
mod matcher;
pub mod needle;
pub mod page;
mod patterns;
pub mod results;
mod search;
pub mod template;
mod variants;

pub use excerpt::Excerpt;
pub use filter::{Filter, Window};
pub use headline::{headline, write_headline};
pub use histogram::Histogram;
pub use matcher::Matcher;
pub use patterns::{Pattern, Patterns, Sample};
pub use search::{Dropped, Entry, Goal, Order, Place, Search};
