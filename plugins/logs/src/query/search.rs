//! What a source is asked for, and the entries that it gives back.

use serde::{Deserialize, Serialize};

use super::aggregation::Aggregation;
use super::{Excerpt, Filter, Window};
use crate::level::Level;
use crate::time::Nanos;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Order {
    #[default]
    Newest,
    Oldest,
}

/// Which parts of the answer are wanted. A source may leave the others empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    #[default]
    Everything,
    /// `total` and `dropped`.
    Count,
    /// `entries`.
    Page,
    /// `total`, `dropped` and the search's aggregation.
    Aggregate,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Search {
    pub filter: Filter,
    pub goal: Goal,
    pub aggregation: Option<Aggregation>,
    pub order: Order,
    pub limit: usize,
    /// The [`Entry::key`] that the page starts after. It narrows neither the total nor the summary.
    pub after: Option<String>,
    /// The first page's [`next_since`](crate::sources::Coverage::next_since). What arrived after it is left out.
    pub until: Option<String>,
    /// The window before the filter's, whose matches count only in the `before` of a pattern or a group.
    pub baseline: Option<Window>,
}

/// Where an entry is kept.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Place {
    /// The line is unknown only if time ran out before the lines above it were counted.
    Line {
        file: String,
        line: Option<u64>,
        /// Which of the records that share the line it is, counted from 0.
        #[serde(skip_serializing_if = "is_first")]
        part: u32,
    },
    Document {
        index: String,
        id: String,
    },
}

fn is_first(part: &u32) -> bool {
    *part == 0
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub time: Option<Nanos>,
    /// Whether the time is that of the entry before.
    pub time_inferred: bool,
    pub level: Option<Level>,
    pub service: String,
    pub message: Excerpt,
    pub place: Place,
    /// Its position in the order of a search. Only the source reads it, and it goes into a cursor.
    pub key: String,
}

/// Entries that passed every filter but one that they could not be judged by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dropped {
    pub no_time: u64,
    pub no_level: u64,
}
