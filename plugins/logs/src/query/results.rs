//! The counts, the summary and the page of a search, which are built in parts and merged.

use cubby_sdk::Result;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::aggregation::Aggregate;
use super::page::{EntryPosition, Page};
use super::{Dropped, Filter, Histogram, Patterns, Search};
use crate::level::LevelCounts;

/// Past this many, further services are counted together.
pub const MOST_SERVICES: usize = 1000;
pub const OTHER_SERVICES: &str = "(others)";

/// What a search has found in part of the logs.
#[derive(Serialize, Deserialize)]
pub struct Results {
    pub total: u64,
    pub dropped: Dropped,
    pub by_level: LevelCounts,
    pub by_service: HashMap<String, u64>,
    pub histogram: Histogram,
    pub patterns: Patterns<EntryPosition>,
    pub page: Page,
    pub aggregate: Option<Aggregate>,
    /// The fields of the filter that some entry had.
    pub seen_fields: HashSet<String>,
}

impl Results {
    pub fn new(search: &Search) -> Result<Self> {
        Ok(Self {
            total: 0,
            dropped: Dropped::default(),
            by_level: LevelCounts::default(),
            by_service: HashMap::default(),
            histogram: Histogram::default(),
            patterns: Patterns::default(),
            page: Page::new(search)?,
            aggregate: search.aggregation.as_ref().map(Aggregate::new),
            seen_fields: HashSet::default(),
        })
    }

    pub fn add_counts(&mut self, total: u64, dropped: Dropped) {
        self.total += total;
        self.dropped.no_time += dropped.no_time;
        self.dropped.no_level += dropped.no_level;
    }

    pub fn add_service(&mut self, name: &str, count: u64) {
        let has_room = self.by_service.len() < MOST_SERVICES || self.by_service.contains_key(name);
        *self.by_service.entry(if has_room { name } else { OTHER_SERVICES }.into()).or_default() += count;
    }

    /// The fields of the filter that no entry had.
    pub fn unseen_fields(&self, filter: &Filter) -> Vec<String> {
        filter.field_names().into_iter().filter(|name| !self.seen_fields.contains(name)).collect()
    }

    /// For results from an earlier call, whose list of files may have been another.
    pub fn renumber_files(&mut self, new_number: impl Fn(u32) -> u32) {
        for position in self.page.positions_mut().chain(self.patterns.positions_mut()) {
            position.file = new_number(position.file);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.add_counts(other.total, other.dropped);
        self.by_level.iter_mut().zip(other.by_level).for_each(|(count, more)| *count += more);
        other.by_service.iter().for_each(|(name, count)| self.add_service(name, *count));
        self.histogram.merge(other.histogram);
        self.patterns.merge(other.patterns);
        self.page.merge(other.page);
        self.seen_fields.extend(other.seen_fields);
        if let Some((ours, theirs)) = self.aggregate.as_mut().zip(other.aggregate) {
            ours.merge(theirs);
        }
    }
}
