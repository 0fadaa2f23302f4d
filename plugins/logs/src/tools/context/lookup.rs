//! Fetches an unusual entry, of which its pattern knows only the time and the first line.

use std::time::Duration;

use cubby_sdk::{Result, call};

use super::unusual::Unusual;
use crate::query::{Entry, Excerpt, Filter, Goal, Order, Search, Window};
use crate::sources::Source;
use crate::time::SECOND;

/// How many of the entries with the same time, level, service and word are looked through.
const MOST_ALIKE: usize = 20;
/// Each lookup may unpack a large file again, so they stop after this long.
const TIME_ALLOWED: Duration = Duration::from_secs(2);

pub struct Lookup<'a> {
    source: &'a mut dyn Source,
    /// The call's time left at which lookups stop.
    stop: Duration,
}

impl<'a> Lookup<'a> {
    pub fn new(source: &'a mut dyn Source) -> Self {
        let left = call::time_left();
        Self { source, stop: left.saturating_sub(TIME_ALLOWED).max(left / 2) }
    }

    /// `known` are the entries that were already fetched.
    pub fn find(&mut self, unusual: &Unusual, known: &[Entry]) -> Result<Option<Entry>> {
        if let Some(entry) = known.iter().find(|entry| unusual.is(entry)) {
            return Ok(Some(entry.clone()));
        }
        if call::time_left() > self.stop {
            let found = self.source.search(&search_for(unusual))?;
            if let Some(entry) = found.entries.into_iter().find(|entry| unusual.is(entry)) {
                return Ok(Some(entry));
            }
        }
        Ok(from_example(unusual))
    }
}

fn search_for(unusual: &Unusual) -> Search {
    let Unusual { pattern, time, is_first } = *unusual;
    let filter = Filter {
        service: Some(pattern.service.clone()).filter(|name| !name.is_empty()),
        // A cluster keeps milliseconds.
        window: Window { start: Some(time), end: Some(time.saturating_add(SECOND / 1000)) },
        levels: pattern.level.into_iter().collect(),
        keyword: unusual.words().filter(|word| !word.is_empty()).max_by_key(|word| word.len()).map(Into::into),
        ..Filter::default()
    };
    let order = if is_first { Order::Oldest } else { Order::Newest };
    Search { filter, goal: Goal::Page, order, limit: MOST_ALIKE, ..Search::default() }
}

fn from_example(unusual: &Unusual) -> Option<Entry> {
    let pattern = unusual.pattern;
    let example = pattern.example.as_ref().filter(|_| unusual.is_first)?;
    Some(Entry {
        time: example.time,
        time_inferred: false,
        level: pattern.level,
        service: pattern.service.clone(),
        message: Excerpt::start_of_entry(&example.text),
        place: example.at.clone(),
        key: String::new(),
    })
}
