//! The seam between the tools and whatever holds the entries.
//!
//! A source finds and counts. Arguments, cursors, explanations and rendering are the tools'.

use cubby_sdk::Result;
use serde::{Deserialize, Serialize};

use crate::excerpt::Excerpt;
use crate::level::{Level, LevelCounts};
use crate::summary::{Histogram, Pattern};
use crate::time::Nanos;

pub trait Source {
    fn search(&mut self, search: &Search) -> Result<Found>;

    /// Every service, over all time.
    fn services(&mut self) -> Result<(Vec<Service>, Coverage)>;

    /// The entry at `place` and its neighbours, in the order in which they were written.
    fn around(&mut self, place: &Place, before: usize, after: usize) -> Result<Neighbours>;
}

/// `start` is inclusive and `end` exclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub start: Option<Nanos>,
    pub end: Option<Nanos>,
}

impl Window {
    #[inline]
    pub fn is_set(&self) -> bool {
        self.start.is_some() || self.end.is_some()
    }

    #[inline]
    pub fn contains(&self, time: Nanos) -> bool {
        self.overlaps(time, time)
    }

    #[inline]
    pub fn overlaps(&self, first: Nanos, last: Nanos) -> bool {
        self.start.is_none_or(|start| start <= last) && self.end.is_none_or(|end| first < end)
    }
}

/// An entry matches if it passes every part that is set.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Filter {
    pub service: Option<String>,
    pub window: Window,
    /// Already expanded: `error` has brought in `fatal`. Empty stands for any level, or none.
    pub levels: Vec<Level>,
    pub keyword: Option<String>,
    pub regex: Option<String>,
    /// Dotted paths, and values as text.
    pub fields: Vec<(String, String)>,
}

impl Filter {
    pub fn reads_text(&self) -> bool {
        self.keyword.is_some() || self.regex.is_some() || !self.fields.is_empty()
    }

    /// Case does not matter, nor does the `.service` of a systemd unit.
    pub fn accepts_service(&self, name: &str) -> bool {
        let plain = |name: &str| name.strip_suffix(".service").unwrap_or(name).to_lowercase();
        self.service.as_deref().is_none_or(|wanted| plain(wanted) == plain(name))
    }

    #[inline]
    pub fn accepts_level(&self, level: Option<Level>) -> bool {
        self.levels.is_empty() || level.is_some_and(|level| self.levels.contains(&level))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Order {
    #[default]
    Newest,
    Oldest,
}

/// Which parts of [`Found`] are wanted. A source may leave the others empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    #[default]
    Everything,
    /// `total` and `dropped`.
    Count,
    /// `entries`.
    Page,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Search {
    pub filter: Filter,
    pub goal: Goal,
    pub order: Order,
    pub limit: usize,
    /// The [`Entry::key`] that the page starts after. It narrows neither the total nor the summary.
    pub after: Option<String>,
    /// The window before the filter's, whose matches count only in [`Pattern::before`].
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
    },
    Document {
        index: String,
        id: String,
    },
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

#[derive(Debug, Default)]
pub struct Found {
    pub total: u64,
    /// At most `limit`, in the order asked for. Entries with no time count as the oldest.
    pub entries: Vec<Entry>,
    /// Whether matches follow the last of `entries`.
    pub has_more: bool,
    pub dropped: Dropped,
    pub by_level: LevelCounts,
    pub by_service: Vec<(String, u64)>,
    pub histogram: Histogram,
    pub patterns: Vec<Pattern<Place>>,
    /// Whether patterns may be missing or undercounted.
    pub patterns_approximate: bool,
    /// Whether the patterns were not counted in the baseline.
    pub is_uncompared: bool,
    pub coverage: Coverage,
}

/// Entries that passed every filter but one that they could not be judged by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dropped {
    pub no_time: u64,
    pub no_level: u64,
}

/// What an answer rests on.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// The index pattern that was searched, if the source is a cluster.
    pub index: Option<String>,
    /// The times of the oldest and the newest entry in the source, whatever the filter.
    pub span: Option<(Nanos, Nanos)>,
    /// The zone assumed for stamps that name none.
    pub timezone: String,
    pub skipped: Vec<Skipped>,
    /// Whether reading stopped early, so that counts are lower bounds. `skipped` says where.
    pub is_partial: bool,
    /// Warnings, each a whole sentence.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Skipped {
    pub file: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default)]
pub struct Service {
    pub name: String,
    /// The first few, of `file_count`.
    pub files: Vec<String>,
    pub file_count: usize,
    pub formats: Vec<String>,
    pub span: Option<(Nanos, Nanos)>,
    pub by_level: LevelCounts,
}

#[derive(Debug, Default)]
pub struct Neighbours {
    pub entries: Vec<Entry>,
    /// The index of the entry that was asked for.
    pub anchor: usize,
    pub coverage: Coverage,
}

/// Widens a span of time to hold another.
#[inline]
pub fn widen(span: &mut Option<(Nanos, Nanos)>, (first, last): (Nanos, Nanos)) {
    *span = Some(span.map_or((first, last), |span| (span.0.min(first), span.1.max(last))));
}
