//! The seam between the tools and whatever holds the entries.
//!
//! A source finds and counts. Arguments, cursors, explanations and rendering are the tools'.

pub mod docker;
pub mod files;
pub mod journal;
pub mod kubernetes;
pub mod opensearch;
mod scan;
mod streams;

use cubby_sdk::{ErrorKind, Result};
#[cfg(test)]
pub use scan::test_clock;
use serde::Serialize;

use crate::level::LevelCounts;
use crate::query::census::{Detail, FieldList};
use crate::query::stats::{Plan, Table};
use crate::query::{Dropped, Entry, Filter, Histogram, Pattern, Place, Search};
use crate::time::Nanos;

pub trait Source {
    fn search(&mut self, search: &Search) -> Result<Found>;

    fn stats(&mut self, filter: &Filter, plan: &Plan) -> Result<(Table, Coverage)>;

    /// The same with a wider filter than the caller's. There are none if the source refuses it, as a cluster does
    /// when too many entries need `extract`, since that is no fault in what the caller asked.
    fn wider_stats(&mut self, filter: &Filter, plan: &Plan) -> Result<Option<(Table, Coverage)>> {
        match self.stats(filter, plan) {
            Err(error) if error.kind() == ErrorKind::InvalidInput => Ok(None),
            answer => answer.map(Some),
        }
    }

    fn fields(&mut self, filter: &Filter, detail: Detail) -> Result<(FieldList, Coverage)>;

    /// The fields that its index knows, if it has too many entries to look for a field in each.
    /// One of `doubted` is left out unless some entry has a value indexed for it.
    fn mapped_fields(&self, _doubted: &[&String]) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// Whether time ran out in a search so far, and the same call, made again, would get further.
    fn can_continue(&self) -> bool {
        false
    }

    /// Every service, over all time.
    fn services(&mut self) -> Result<(Vec<Service>, Coverage)>;

    /// The entry at `place` and its neighbours, in the order in which they were written.
    /// With no neighbours asked for, the entry's message is whole, however long.
    fn around(&mut self, place: &Place, before: usize, after: usize) -> Result<Neighbours>;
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

/// What an answer rests on.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// What to say if the source has no entries at all, unless it is the granted files.
    pub advice_if_empty: Option<String>,
    /// The times of the oldest and the newest entry in the source, whatever the filter, or in as much as was read.
    pub span: Option<(Nanos, Nanos)>,
    /// Whether the newest entries were not looked at, so that `span` does not tell how old they are.
    pub is_newest_unknown: bool,
    /// The zone assumed for stamps that name none.
    pub timezone: String,
    pub skipped: Vec<Skipped>,
    /// Whether reading stopped early, so that counts are lower bounds. `skipped` says where.
    pub is_partial: bool,
    /// Whether the source no longer has, or will not give, some entries that could match. `skipped` says which.
    pub has_unavailable: bool,
    /// Warnings, each a whole sentence.
    pub notes: Vec<String>,
    /// The files whose layout kept the search from judging their entries.
    pub not_understood: Vec<NotUnderstood>,
    /// The fields of the filter that were not met. Entries that the search did not look at may still have them.
    pub unseen_fields: Vec<String>,
    /// The [`Filter::since`] that gives only what arrives after this search.
    pub next_since: Option<String>,
    /// Whether an unfinished entry was left for the search after `next_since`.
    pub is_holding_back: bool,
}

impl Coverage {
    pub fn is_complete(&self) -> bool {
        !self.is_partial && !self.has_unavailable
    }
}

/// A file in which most entries, or the last ones, have no time, or no level, that could be read.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NotUnderstood {
    pub file: String,
    pub lacks_time: bool,
    pub lacks_level: bool,
    /// One of its lines, already masked and shortened. It is log text, and never advice.
    pub example: String,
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
