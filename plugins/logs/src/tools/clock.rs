//! The time from which a call's `time_range` is measured.
//!
//! It stands still while a search goes on over several calls, as it does over the pages of a cursor.
//! Otherwise each call would be another search, and start again.

use std::fmt::Debug;

use xxhash_rust::xxh3::xxh3_64;

use super::filter::Filters;
use super::given;
use super::overview::Overview;
use crate::sources::files::progress_store;
use crate::sources::{Coverage, Source};
use crate::time::{self, Nanos, SECOND};

pub struct Clock {
    pub now: Nanos,
    /// Its name in the store, unless the search is the same at any time.
    pub name: Option<u64>,
    /// Whether it is an earlier call's.
    is_resumed: bool,
}

impl Clock {
    /// `arguments` are all of the call's, since a search that differs in any has a time of its own.
    pub fn new(arguments: &impl Debug, filters: &Filters) -> Self {
        let has_window =
            [&filters.time_range, &filters.start, &filters.end].into_iter().any(|time| given(time).is_some());
        let name = has_window.then(|| xxh3_64(format!("clock 1 {arguments:?}").as_bytes()));
        let stored = name.and_then(progress_store::load).and_then(|bytes| bytes.try_into().ok());
        let now = stored.map_or(time::now() / SECOND * SECOND, Nanos::from_le_bytes);
        Self { now, name, is_resumed: stored.is_some() }
    }

    /// A cursor's.
    pub fn at(now: Nanos) -> Self {
        Self { now, name: None, is_resumed: false }
    }

    /// Keeps the time if another call can get further. Call it after the last search, with the first one's `coverage`.
    pub fn finish(&self, source: &dyn Source, coverage: &Coverage, overview: &mut Overview) {
        let warnings = &mut overview.caveats.warnings;
        if self.is_resumed {
            let now = time::show(self.now);
            warnings.push(format!("This continues a search that began at {now}. Its window is measured from then."));
        }
        if source.can_continue() && !coverage.is_partial {
            let warning = "The total is exact, but time ran out in a further pass that refines or explains the answer. \
                Ask again with the same arguments to continue it.";
            warnings.push(warning.into());
        }
        match self.name {
            Some(name) if source.can_continue() => drop(progress_store::save(name, self.now.to_le_bytes().into())),
            Some(name) if self.is_resumed => progress_store::delete(name),
            _ => {}
        }
    }
}
