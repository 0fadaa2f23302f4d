//! The guesses that no single line can settle, which are made once for a whole input.

use serde::{Deserialize, Serialize};

use super::timeline::MOST_STEP_BACK;
use super::{RawEntry, Recognition, Times};
use crate::format::TimeAssumptions;
use crate::level_scale::{LevelNumbers, LevelScale};
use crate::time::{DAY, MINUTE, Nanos};

/// How far the writer's clock may be ahead of the one that dated the input's last write.
const MOST_SKEW: Nanos = 10 * MINUTE;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conventions {
    pub is_day_first: bool,
    pub level_scale: Option<LevelScale>,
    /// How many days before the input's own date its first time of day is.
    pub days_back: i64,
    /// Whether the fragments of some line are so far apart that the input cannot be divided at soft cuts.
    pub has_distant_fragments: bool,
    /// Whether no text may be passed over, since any line could settle one of the guesses.
    pub needs_every_line: bool,
}

/// What a stretch of text shows of how it should be read.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    pub times: Times,
    pub level_numbers: LevelNumbers,
    pub recognition: Recognition,
}

impl Evidence {
    #[inline]
    pub fn add(&mut self, entry: &RawEntry) {
        self.times.add(entry.head.time);
        if let Some(number) = entry.head.level_number {
            self.level_numbers.add(number);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.times.merge(&other.times);
        self.level_numbers.merge(other.level_numbers);
        self.recognition.merge(other.recognition);
    }

    /// Whether any of it depends on the conventions.
    pub fn needs_conventions(&self) -> bool {
        let assumptions = self.times.assumptions;
        assumptions.has(TimeAssumptions::DATE_ORDER)
            || assumptions.has(TimeAssumptions::DAY_GUESSED)
            || self.level_numbers.verdict().is_some()
    }

    /// Whether some dates could be read either way, and no other date shows which.
    pub fn leaves_date_order_open(&self) -> bool {
        let assumptions = self.times.assumptions;
        assumptions.has(TimeAssumptions::DATE_ORDER)
            && assumptions.has(TimeAssumptions::SHOWS_DAY_FIRST) == assumptions.has(TimeAssumptions::SHOWS_MONTH_FIRST)
    }

    /// The conventions that all of an input calls for, after it was read with `used`.
    /// `is_named` says whether its name gave its date, and `modified` is its last write.
    pub fn conventions(&self, used: Conventions, is_named: bool, modified: Nanos) -> Conventions {
        let assumptions = self.times.assumptions;
        let suggests_day_first =
            assumptions.has(TimeAssumptions::SHOWS_DAY_FIRST) || assumptions.has(TimeAssumptions::HINTS_DAY_FIRST);
        Conventions {
            is_day_first: assumptions.has(TimeAssumptions::DATE_ORDER)
                && suggests_day_first
                && !assumptions.has(TimeAssumptions::SHOWS_MONTH_FIRST),
            level_scale: self.level_numbers.verdict().map(|verdict| verdict.scale),
            days_back: self.days_back(used.days_back, is_named, modified).unwrap_or(0),
            has_distant_fragments: used.has_distant_fragments,
            needs_every_line: used.needs_every_line,
        }
    }

    /// The times of day end as late as they can before the first date, or else the last write.
    fn days_back(&self, used: i64, is_named: bool, modified: Nanos) -> Option<i64> {
        let (_, last_guessed) = self.times.guessed?;
        let to_end_by = |limit: Nanos| used - limit.saturating_sub(last_guessed).div_euclid(DAY);
        Some(match self.times.dated {
            Some((first_dated, _)) => to_end_by(first_dated.saturating_add(MOST_STEP_BACK)),
            None if is_named => to_end_by(modified.saturating_add(MOST_SKEW)).max(0),
            None => to_end_by(modified.saturating_add(MOST_SKEW)),
        })
    }
}
