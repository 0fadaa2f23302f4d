//! Matches over time, when the span is not known until the end.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::query::Window;
use crate::time::{Nanos, SECOND};

const DAY: i64 = 86_400;
/// Widths in seconds. Each divides the next, so buckets merge exactly.
const WIDTHS: [i64; 15] =
    [1, 5, 30, 60, 300, 1800, 3600, 10_800, 21_600, DAY, 4 * DAY, 16 * DAY, 64 * DAY, 256 * DAY, 1024 * DAY];
const MOST_KEPT: i64 = 300;
/// The round widths that a result may use below a day. Above it, they double.
const SHOWN_WIDTHS: [i64; 16] = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200];
const MOST_SHOWN: i64 = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Histogram {
    /// An index into [`WIDTHS`].
    scale: usize,
    /// By the second at which each bucket starts: all matches, and those that are errors.
    counts: BTreeMap<i64, [u64; 2]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bucket {
    pub start: Nanos,
    pub count: u64,
    pub errors: u64,
}

fn round_down(second: i64, width: i64) -> i64 {
    second - second.rem_euclid(width)
}

impl Histogram {
    /// Adds `count` matches, of which `errors` are `error` or `fatal`.
    #[inline]
    pub fn add(&mut self, time: Nanos, count: u64, errors: u64) {
        self.add_at(time.div_euclid(SECOND), [count, errors]);
    }

    pub fn merge(&mut self, other: Self) {
        while self.scale < other.scale {
            self.coarsen();
        }
        other.counts.into_iter().for_each(|(second, counts)| self.add_at(second, counts));
    }

    #[inline]
    fn add_at(&mut self, second: i64, counts: [u64; 2]) {
        let width = WIDTHS[self.scale];
        // Logs are mostly in order, which spares a division and a search.
        let bucket = match self.counts.last_entry().filter(|last| (0..width).contains(&(second - last.key()))) {
            Some(last) => last.into_mut(),
            None => self.counts.entry(round_down(second, width)).or_default(),
        };
        let is_new = bucket[0] == 0;
        *bucket = [bucket[0] + counts[0], bucket[1] + counts[1]];
        while is_new && self.span().is_some_and(|(first, last)| (last - first) / WIDTHS[self.scale] > MOST_KEPT) {
            self.coarsen();
        }
    }

    fn span(&self) -> Option<(i64, i64)> {
        Some((*self.counts.first_key_value()?.0, *self.counts.last_key_value()?.0))
    }

    /// The widest scale holds every time that there is, so this never runs past it.
    fn coarsen(&mut self) {
        self.scale += 1;
        for (second, counts) in std::mem::take(&mut self.counts) {
            let bucket = self.counts.entry(round_down(second, WIDTHS[self.scale])).or_default();
            *bucket = [bucket[0] + counts[0], bucket[1] + counts[1]];
        }
    }

    /// About twelve buckets of a round width, and that width in seconds. They cover the window
    /// if it has both ends, and otherwise the matches.
    pub fn buckets(&self, window: Window) -> (i64, Vec<Bucket>) {
        let Some(matches) = self.span() else { return (0, Vec::new()) };
        let (first, last) = match window {
            Window { start: Some(start), end: Some(end) } => (start.div_euclid(SECOND), (end - 1).div_euclid(SECOND)),
            _ => matches,
        };
        let count = |width: i64| last.div_euclid(width) - first.div_euclid(width) + 1;
        let mut widths = SHOWN_WIDTHS.into_iter().chain((0..20).map(|doublings| DAY << doublings));
        let width =
            widths.find(|width| width % WIDTHS[self.scale] == 0 && count(*width) <= MOST_SHOWN).unwrap_or(DAY << 20);
        let bucket = |index: i64| {
            let start = round_down(first, width) + index * width;
            let sum = |which: usize| self.counts.range(start..start + width).map(|(_, counts)| counts[which]).sum();
            Bucket { start: start.saturating_mul(SECOND), count: sum(0), errors: sum(1) }
        };
        (width, (0..count(width)).map(bucket).collect())
    }
}
