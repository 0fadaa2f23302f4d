//! What is remembered of a stretch of a file, and what a search can tell from that alone.

use serde::{Deserialize, Serialize};

use super::Log;
use crate::entries::Evidence;
use crate::format::FormatSet;
use crate::level::{Level, LevelCounts};
use crate::query::{Dropped, Filter, Goal, Search};
use crate::time::{Nanos, widen};

/// The text from one cut to another.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Block {
    pub start: u64,
    pub end: u64,
    /// In a file that is not seekable, `end` is its size on disk, and all its entries start before this.
    pub text_end: u64,
    pub line_feeds: u64,
    /// Whether its entries were not read at all, so that only its range and its line feeds are known.
    pub was_passed_over: bool,
    /// Missing if some of the block was only skimmed. Skimming it again costs what hashing does.
    pub hash: Option<u64>,
    pub evidence: Evidence,
    /// Whether its end, which was taken for a cut, lies between the fragments of a line.
    pub ends_amid_fragments: bool,
    /// If most of its entries lack a time, or a level, one of their lines. They are masked.
    pub unstamped_example: Option<String>,
    pub unlevelled_example: Option<String>,
    /// How many entries were too long.
    pub cut_entries: u64,
    /// Missing if some of the block was only skimmed, or if it has very many services.
    pub services: Option<Vec<Tally>>,
}

/// One service's entries in a block.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub service: String,
    /// The other names that the entries' envelopes give.
    pub aliases: Vec<String>,
    /// Whether only the file's name gives the service.
    pub is_unnamed: bool,
    pub timed: LevelCounts,
    pub untimed: LevelCounts,
    pub span: Option<(Nanos, Nanos)>,
    pub formats: FormatSet,
}

/// What a block adds to a search's counts.
#[derive(Default)]
pub struct Settled {
    pub total: u64,
    pub dropped: Dropped,
}

impl Tally {
    pub fn merge(&mut self, other: &Self) {
        for slot in 0..self.timed.len() {
            self.timed[slot] += other.timed[slot];
            self.untimed[slot] += other.untimed[slot];
        }
        if let Some(span) = other.span {
            widen(&mut self.span, span);
        }
        self.formats.merge(other.formats);
    }

    pub fn is_selected(&self, filter: &Filter, file: Log) -> bool {
        let file_aliases = if self.is_unnamed { file.aliases } else { &[] };
        let mut names = [&self.service].into_iter().chain(&self.aliases).chain(file_aliases).chain(file.folders);
        names.any(|name| filter.accepts_service(name))
    }

    /// How many entries with a time, and how many without, have a level that the search takes.
    pub fn of_levels(&self, search: &Search) -> (u64, u64) {
        let levels = Level::ALL.into_iter().map(Some).chain([None]).filter(|level| search.filter.accepts_level(*level));
        levels
            .map(Level::slot)
            .fold((0, 0), |(timed, untimed), slot| (timed + self.timed[slot], untimed + self.untimed[slot]))
    }

    fn settle(&self, search: &Search, settled: &mut Settled) -> Option<()> {
        let window = search.filter.window;
        let (timed, untimed) = self.of_levels(search);
        let has_levels = !search.filter.levels.is_empty();
        let [timed_unlevelled, untimed_unlevelled] =
            [self.timed, self.untimed].map(|counts| if has_levels { counts[Level::NO_LEVEL_SLOT] } else { 0 });
        let mut own = Settled::default();
        if let Some((first, last)) = self.span {
            if window.contains(first) && window.contains(last) {
                (own.total, own.dropped.no_level) = (timed, timed_unlevelled);
            } else if window.overlaps(first, last) && timed + timed_unlevelled > 0 {
                return None;
            }
            if timed > 0 && search.baseline.is_some_and(|baseline| baseline.overlaps(first, last)) {
                return None;
            }
        }
        own.dropped.no_level += untimed_unlevelled;
        if window.is_set() {
            own.dropped.no_time = untimed + untimed_unlevelled;
        } else {
            own.total += untimed;
        }
        let counts_anything = own.total > 0 || own.dropped != Dropped::default() && search.goal != Goal::Page;
        if own.total > 0 && search.goal != Goal::Count || counts_anything && search.filter.reads_text() {
            return None;
        }
        settled.total += own.total;
        settled.dropped.no_time += own.dropped.no_time;
        settled.dropped.no_level += own.dropped.no_level;
        Some(())
    }
}

impl Block {
    /// What the block adds to the search, if that can be told without reading it.
    pub fn settle(&self, search: &Search, file: Log) -> Option<Settled> {
        if self.was_passed_over {
            return None;
        }
        let mut settled = Settled::default();
        let is_outside = |(first, last)| {
            !search.filter.window.overlaps(first, last)
                && !search.baseline.is_some_and(|window| window.overlaps(first, last))
        };
        if !self.evidence.times.has_untimed && self.evidence.times.span().is_none_or(is_outside) {
            return Some(settled);
        }
        let mut tallies = self.services.as_ref()?.iter().filter(|tally| tally.is_selected(&search.filter, file));
        tallies.try_for_each(|tally| tally.settle(search, &mut settled))?;
        Some(settled)
    }
}
