//! How much of an input the reader understood.
//!
//! Lines of an unknown layout may be taken into the entry above, or inherit its time, so counting
//! the entries that lack a time or a level is not enough.

use serde::{Deserialize, Serialize};

use super::RawEntry;
use crate::bytes::find;
use crate::format::{Format, TimeAssumptions, crash};

/// The weight of an entry, or of a line that looks like one. A banner's line or a message's weighs 1.
const ENTRY: u64 = 10;
/// A line that has this many digits this early probably starts with a stamp.
const STAMP_DIGITS: usize = 6;
const STAMP_REACH: usize = 48;
/// This many at the end mean that the layout has changed, however much was understood before.
pub const MOST_UNKNOWN_AT_END: u64 = 20;
const LONGEST_EXAMPLE: usize = 4096;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Recognition {
    stamped: u64,
    unstamped: u64,
    levelled: u64,
    unlevelled: u64,
    /// How many lines since the last stamp look like entries of an unknown layout.
    unknown_at_end: u64,
}

/// The weightiest line that lacked a time, and the one that lacked a level.
#[derive(Default)]
pub struct Examples {
    pub unstamped: Example,
    pub unlevelled: Example,
}

#[derive(Default)]
pub struct Example {
    weight: u64,
    pub line: Vec<u8>,
}

impl Example {
    fn offer(&mut self, line: &[u8], weight: u64) -> u64 {
        // The first lines may be a banner, so a later one of the same weight is better.
        if weight >= self.weight && self.weight < ENTRY {
            self.weight = weight;
            line[..line.len().min(LONGEST_EXAMPLE)].clone_into(&mut self.line);
        }
        weight
    }
}

fn weight(line: &[u8]) -> u64 {
    let digits = line.iter().take(STAMP_REACH).filter(|byte| byte.is_ascii_digit()).count();
    if digits >= STAMP_DIGITS { ENTRY } else { 1 }
}

impl Recognition {
    #[inline]
    pub fn add(&mut self, entry: &RawEntry, examples: &mut Examples) {
        let has_stamp = entry.head.time.is_some_and(|time| !time.assumptions.has(TimeAssumptions::INFERRED));
        if has_stamp && entry.head.level.is_some() && !entry.has_loose_lines {
            self.stamped += ENTRY;
            self.levelled += ENTRY;
            self.unknown_at_end = 0;
        } else {
            self.add_doubtful(entry, has_stamp, examples);
        }
    }

    #[inline(never)]
    fn add_doubtful(&mut self, entry: &RawEntry, has_stamp: bool, examples: &mut Examples) {
        let head = entry.head;
        let (first, rest) = entry.text.split_at(find(entry.text, 0, b'\n'));
        let own_weight = if head.format == Format::Plain && !has_stamp { weight(first) } else { ENTRY };
        if has_stamp {
            self.stamped += ENTRY;
            self.unknown_at_end = 0;
        } else if head.format.traits().expects_stamp {
            self.unstamped += examples.unstamped.offer(first, own_weight);
            self.unknown_at_end += u64::from(head.format == Format::Plain && own_weight == ENTRY);
        }
        if head.level.is_some() {
            self.levelled += ENTRY;
        } else {
            self.unlevelled += examples.unlevelled.offer(first, own_weight);
        }
        if !entry.has_loose_lines || !head.format.traits().may_hide_entries {
            return;
        }
        for line in rest.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end) {
            if !line.is_empty() && !crash::is_indented(line) && !crash::is_part_of_trace(line) {
                self.unlevelled += examples.unlevelled.offer(line, weight(line));
                if entry.origin.time.is_none() {
                    self.unstamped += examples.unstamped.offer(line, weight(line));
                    self.unknown_at_end += u64::from(weight(line) == ENTRY);
                }
            }
        }
    }

    /// Counts entries of which only the stamp was read.
    pub fn add_skimmed(&mut self, count: u64) {
        self.stamped += count * ENTRY;
        self.unknown_at_end = 0;
    }

    /// `other` is for the text that comes next.
    pub fn merge(&mut self, other: Self) {
        self.unknown_at_end = other.unknown_at_end + if other.stamped == 0 { self.unknown_at_end } else { 0 };
        self.stamped += other.stamped;
        self.unstamped += other.unstamped;
        self.levelled += other.levelled;
        self.unlevelled += other.unlevelled;
    }

    pub fn lacks_time(&self) -> bool {
        self.unstamped > self.stamped || self.unknown_at_end >= MOST_UNKNOWN_AT_END
    }

    pub fn lacks_level(&self) -> bool {
        self.unlevelled > self.levelled
    }
}
