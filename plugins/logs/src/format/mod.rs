//! What one line is, judged by that line alone.
//!
//! Each format is a file in `formats` and a row in its table. The other modules are what they share.

pub mod crash;
pub mod decode;
pub mod fields;
mod formats;
mod header;
mod json;
mod keys;
mod known_fields;
mod known_heads;
mod layout;
mod layout_prefilter;
mod line;
mod logfmt;
mod parser;
mod prose;
mod record;
mod route;
mod shape;
mod skeleton;
mod span;
mod time;
pub mod walk;

pub use formats::otlp::unpack;
pub use formats::{Format, FormatSet, Syntax};
pub use known_fields::{KnownFields, PathSet};
pub use layout::Layouts;
pub use line::{Content, Depth, Envelope, Head, Line, Outer, Writer};
pub use parser::Parser;
pub use span::Span;
#[cfg(test)]
pub use time::stamp::might_be_in as might_hold_stamp;
pub use time::stamp::parse as parse_stamp;
pub use time::{Clock, MONTHS, Time, TimeAssumptions};
