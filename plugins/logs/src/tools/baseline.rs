//! Compares a window's patterns with those of the window before.

use std::collections::BTreeSet;

use cubby_sdk::Result;
use serde::Serialize;

use crate::query::{Filter, Goal, Pattern, Place, Search, Window};
use crate::sources::{Found, Source};
use crate::time::Nanos;

/// Fewer matches than this are too few to be called a rise, or large.
pub const LEAST_LARGE: u64 = 5;
/// Up to this many services are each counted. For more, the entries are read once for all.
const MOST_COUNTED: usize = 3;
/// Most services are found in this small a part of the window before, which is quick to read.
const FIRST_PART: i64 = 32;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    New,
    Up,
}

pub struct Comparison {
    pub from: Nanos,
    /// How much longer the logs cover the window than the one before.
    stretch: f64,
    /// The services with matches that are not known to have any entry in the window before.
    pub absent: BTreeSet<String>,
}

/// The window of the same length that ends where this one starts.
pub fn window_before(window: Window, now: Nanos) -> Option<Window> {
    let start = window.start?;
    let length = Some(window.end.unwrap_or(now).saturating_sub(start)).filter(|length| *length > 0)?;
    Some(Window { start: Some(start.saturating_sub(length)), end: Some(start) })
}

impl Comparison {
    /// There is none unless the logs reach back into the window before, and all of it was read.
    pub fn new(source: &mut dyn Source, search: &Search, found: &Found, now: Nanos) -> Option<Self> {
        let baseline = search.baseline.filter(|_| !found.coverage.is_partial && !found.is_uncompared)?;
        let (first, last) = found.coverage.span.filter(|(first, last)| baseline.overlaps(*first, *last))?;
        let (from, start) = (baseline.start?, baseline.end?);
        // Rates are compared, since the logs may cover only part of either window.
        let end = search.filter.window.end.unwrap_or(now).min(last);
        let stretch = (end as f64 - start as f64).max(1.0) / (start as f64 - from.max(first) as f64).max(1.0);

        let unmatched = found.patterns.iter().filter(|pattern| !pattern.service_matched_before);
        let mut absent: BTreeSet<String> = unmatched.map(|pattern| pattern.service.clone()).collect();
        let last_part = start.saturating_sub(start.saturating_sub(from) / FIRST_PART);
        for (start, end) in [(last_part, start), (from, last_part)] {
            // If this fails, the answer stands, and these services are not compared.
            if remove_present(source, Window { start: Some(start), end: Some(end) }, &mut absent).is_err() {
                break;
            }
        }
        Some(Self { from, stretch, absent })
    }

    pub fn count_before(&self, pattern: &Pattern<Place>) -> Option<u64> {
        let is_unknown = self.absent.contains(&pattern.service) || pattern.may_be_older && pattern.before == 0;
        (!is_unknown).then_some(pattern.before)
    }

    pub fn change(&self, pattern: &Pattern<Place>) -> Option<Change> {
        let before = self.count_before(pattern)?;
        if before == 0 {
            return Some(Change::New);
        }
        let has_tripled = pattern.count as f64 >= 3.0 * before as f64 * self.stretch.max(0.5);
        (pattern.count >= LEAST_LARGE && has_tripled).then_some(Change::Up)
    }
}

/// Removes the services that have an entry of any kind in the window.
fn remove_present(source: &mut dyn Source, window: Window, services: &mut BTreeSet<String>) -> Result<()> {
    let search =
        |service, goal| Search { filter: Filter { service, window, ..Filter::default() }, goal, ..Search::default() };
    if services.len() > MOST_COUNTED {
        for (name, _) in source.search(&search(None, Goal::Everything))?.by_service {
            services.remove(&name);
        }
        return Ok(());
    }
    for name in services.clone() {
        if source.search(&search(Some(name.clone()), Goal::Count))?.total > 0 {
            services.remove(&name);
        }
    }
    Ok(())
}
