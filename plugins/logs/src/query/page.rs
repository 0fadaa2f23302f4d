//! Keeps the few matches that a page will show, out of any number.

use std::collections::VecDeque;

use cubby_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::entries::RawEntry;
use crate::format::{Head, Outer, TimeAssumptions};
use crate::query::{Entry, Excerpt, Matcher, Order, Place, Search};
use crate::time::Nanos;

/// How much raw text a page may hold. A longer entry is shortened at once instead of at the end.
const RAW_BUDGET: usize = 2 << 20;

/// Where an entry is. It sorts the same after the file has grown, or was renamed or compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EntryPosition {
    pub file_id: u32,
    pub offset: u64,
    pub part: u32,
    pub twin: u32,
    /// An index into the call's list of files.
    pub file: u32,
    /// The start of the block that `line` counts from.
    pub block: u64,
    pub line: u64,
}

/// Time, then the lasting part of an [`EntryPosition`].
type Key = (Nanos, u32, u64, u32, u32);

#[derive(Serialize, Deserialize)]
pub struct Match {
    head: Head,
    position: EntryPosition,
    service: Vec<u8>,
    text: Vec<u8>,
    outer: Option<Outer>,
    /// Set in place of `text` and `outer`.
    excerpt: Option<Excerpt>,
}

impl Match {
    pub fn new(entry: &RawEntry, service: &[u8], position: EntryPosition, limit: usize, matcher: &mut Matcher) -> Self {
        let mut found =
            Self { head: *entry.head, position, service: Vec::new(), text: Vec::new(), outer: None, excerpt: None };
        found.set(entry, service, position, limit, matcher);
        found
    }

    /// Becomes another match, in the same memory.
    #[inline]
    fn set(&mut self, entry: &RawEntry, service: &[u8], position: EntryPosition, limit: usize, matcher: &mut Matcher) {
        (self.head, self.position) = (*entry.head, position);
        let length = entry.text.len() + entry.outer.map_or(0, |outer| outer.line.len());
        if length > RAW_BUDGET / (limit + 1) {
            self.excerpt = Some(matcher.excerpt(entry.head, entry.text, entry.outer));
            self.text.clear();
            self.outer = None;
        } else {
            self.excerpt = None;
            entry.text.clone_into(&mut self.text);
            self.outer = entry.outer.cloned();
        }
        service.clone_into(&mut self.service);
    }

    pub fn into_entry(self, matcher: &mut Matcher, locate: impl FnOnce(EntryPosition) -> Place) -> Entry {
        let (time, file_id, offset, part, twin) = key(&self.head, self.position);
        let assumptions = self.head.time.map(|time| time.assumptions).unwrap_or_default();
        Entry {
            time: self.head.time.map(|time| time.nanos),
            time_inferred: assumptions.has(TimeAssumptions::INFERRED) || assumptions.has(TimeAssumptions::DAY_INFERRED),
            level: self.head.level,
            service: String::from_utf8_lossy(&self.service).into(),
            message: self.excerpt.unwrap_or_else(|| matcher.excerpt(&self.head, &self.text, self.outer.as_ref())),
            place: locate(self.position),
            key: format!("{time:x}-{file_id:x}-{offset:x}-{part:x}-{twin:x}"),
        }
    }
}

#[inline]
fn key(head: &Head, position: EntryPosition) -> Key {
    (head.time.map_or(Nanos::MIN, |time| time.nanos), position.file_id, position.offset, position.part, position.twin)
}

fn parse_key(text: &str) -> Option<Key> {
    let numbers: Vec<u64> = text.split('-').map(|part| u64::from_str_radix(part, 16).ok()).collect::<Option<_>>()?;
    let [time, file_id, offset, part, twin] = numbers[..] else { return None };
    Some((time as Nanos, file_id.try_into().ok()?, offset, part.try_into().ok()?, twin.try_into().ok()?))
}

#[derive(Serialize, Deserialize)]
pub struct Page {
    order: Order,
    limit: usize,
    after: Option<Key>,
    /// In the page's order. There is one more than the limit, to tell whether a next page exists.
    matches: VecDeque<(Key, Box<Match>)>,
}

impl Page {
    pub fn new(search: &Search) -> Result<Self> {
        let parse =
            |text| parse_key(text).ok_or_else(|| Error::invalid_input("cursor: it is not from a search of files."));
        let after = search.after.as_deref().map(parse).transpose()?;
        Ok(Self { order: search.order, limit: search.limit, after, matches: VecDeque::new() })
    }

    #[inline]
    fn precedes(&self, a: &Key, b: &Key) -> bool {
        if self.order == Order::Oldest { a < b } else { a > b }
    }

    #[inline]
    pub fn offer(&mut self, entry: &RawEntry, service: &[u8], position: EntryPosition, matcher: &mut Matcher) {
        let key = key(entry.head, position);
        let is_full = self.matches.len() > self.limit;
        if self.after.is_some_and(|after| !self.precedes(&after, &key))
            || is_full && self.matches.back().is_some_and(|(last, _)| self.precedes(last, &key))
        {
            return;
        }
        let found = match self.matches.pop_back_if(|_| is_full) {
            Some((_, mut reused)) => {
                reused.set(entry, service, position, self.limit, matcher);
                reused
            }
            None => Box::new(Match::new(entry, service, position, self.limit, matcher)),
        };
        self.insert(key, found);
    }

    /// Logs are mostly in order, so each match of a newest-first search beats all before it.
    #[inline]
    fn insert(&mut self, key: Key, found: Box<Match>) {
        if self.matches.front().is_none_or(|(first, _)| self.precedes(&key, first)) {
            return self.matches.push_front((key, found));
        }
        let place = self.matches.partition_point(|(other, _)| self.precedes(other, &key));
        self.matches.insert(place, (key, found));
    }

    pub fn positions_mut(&mut self) -> impl Iterator<Item = &mut EntryPosition> {
        self.matches.iter_mut().map(|(_, found)| &mut found.position)
    }

    pub fn merge(&mut self, other: Self) {
        other.matches.into_iter().for_each(|(key, found)| self.insert(key, found));
        self.matches.truncate(self.limit + 1);
    }

    /// The matches in order, and whether more follow.
    pub fn finish(self) -> (Vec<Match>, bool) {
        let has_more = self.matches.len() > self.limit;
        (self.matches.into_iter().take(self.limit).map(|(_, found)| *found).collect(), has_more)
    }
}
