//! What the sources share that read every entry themselves, be it from a file or from a stream.

pub mod aggregate;
mod assumptions;
mod block;
mod collect;
mod deadline;
mod nearest;
mod services;
mod setup;
pub mod tokens;

use std::ops::Range;

pub use assumptions::{Warning, Warnings, level_scale_guess, name_some, not_understood};
pub use block::{Block, Settled, Tally};
pub use collect::{BlockInProgress, Collector, service_name, written_service};
use cubby_sdk::Result;
pub use deadline::Deadline;
#[cfg(test)]
pub use deadline::test_clock;
pub use nearest::{Nearest, Position};
pub use services::Services;
pub use setup::{Dating, Setup};

use super::{Coverage, Found};
use crate::query::page::EntryPosition;
use crate::query::results::Results;
use crate::query::row::Label;
use crate::query::{Filter, Goal, Matcher, Place, Search, Window};

pub trait Scanner {
    fn run_search(&mut self, search: &Search) -> Result<(Results, Coverage)>;

    fn deadline(&mut self) -> &mut Deadline;
}

/// What the entries of one file or stream have in common.
#[derive(Clone, Copy)]
pub struct Log<'a> {
    pub path: &'a str,
    /// The service of the entries that name none.
    pub service: &'a str,
    /// Other names that select those entries.
    pub aliases: &'a [String],
    /// Names that select all of its entries.
    pub folders: &'a [String],
    pub labels: &'a [Label],
    /// With `twin`, it orders the entries of two logs that have one time.
    pub id: u32,
    pub twin: u32,
    /// If set, only the entries that start in these ranges are searched.
    pub wanted: Option<&'a [Range<u64>]>,
}

impl Log<'_> {
    /// Whether an entry that starts somewhere in `range` could be searched.
    #[inline]
    pub fn wants(&self, range: Range<u64>) -> bool {
        let overlaps = |wanted: &Range<u64>| wanted.start < range.end && range.start < wanted.end;
        self.wanted.is_none_or(|wanted| wanted.iter().any(overlaps))
    }
}

/// For a pass that is run only for its blocks.
pub fn search_for_nothing() -> Search {
    let mut nothing = Search { goal: Goal::Count, ..Search::default() };
    nothing.filter.window = Window { start: Some(0), end: Some(0) };
    nothing
}

impl Found {
    pub fn from_results(
        results: Results,
        filter: &Filter,
        locate: impl Fn(EntryPosition) -> Place,
        coverage: Coverage,
    ) -> Result<Self> {
        let mut matcher = Matcher::new(filter)?;
        let (matches, has_more) = results.page.finish();
        let (patterns, patterns_approximate) = results.patterns.finish();
        Ok(Self {
            total: results.total,
            entries: matches.into_iter().map(|found| found.into_entry(&mut matcher, &locate)).collect(),
            has_more,
            dropped: results.dropped,
            by_level: results.by_level,
            by_service: results.by_service.into_iter().collect(),
            histogram: results.histogram,
            patterns: patterns.into_iter().map(|pattern| pattern.relocate(&locate)).collect(),
            patterns_approximate,
            is_uncompared: false,
            coverage,
        })
    }
}
