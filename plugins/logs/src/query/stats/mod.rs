//! Metrics for groups of entries. They are added up in parts, merged, and finished as a table.

mod accumulator;
mod distinct;
mod groups;
mod key;
mod metric;
mod percentile;
mod plan;
mod reader;
mod repeats;
mod sum;
mod table;

pub use groups::{Groups, Leaders};
pub use metric::Metric;
pub use plan::{Column, Interval, Plan, Sorting};
pub use reader::{Reader, Scope};
pub use table::{Combined, FieldGaps, Group, Table};
