//! The latest entries of a stream, by fingerprint.
//!
//! A position alone would make `since` miss an entry that arrives late, or that gains a line after it was given. So the
//! next call looks at the last minute again, and leaves out the entries that it finds unchanged.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Notice;
use crate::entries::{RawEntry, Sink};

const MOST_KEPT: usize = 32;

#[derive(Clone, Serialize, Deserialize)]
pub struct Recent {
    /// The position from which every entry is among the fingerprints.
    pub from: u64,
    pub fingerprints: Vec<u64>,
}

/// Notes the recent entries, and passes on all but those that an earlier call noted.
pub struct RecentFilter<'a, S> {
    inner: &'a mut S,
    earlier: &'a [u64],
    /// The positions that count as recent.
    zone: Range<u64>,
    /// The hashes of the stream's notices. Those of one second have no lasting order, so their text alone counts.
    notices: BTreeSet<u64>,
    noted: BTreeSet<(u64, u64)>,
}

impl<'a, S> RecentFilter<'a, S> {
    pub fn new(inner: &'a mut S, earlier: Option<&'a Recent>, zone: Range<u64>, notices: &[Notice]) -> Self {
        let earlier = earlier.map_or(&[][..], |recent| &recent.fingerprints);
        let notices = notices.iter().map(|notice| xxh3_64(notice.text.as_bytes())).collect();
        Self { inner, earlier, zone, notices, noted: BTreeSet::new() }
    }

    pub fn finish(self) -> Recent {
        Recent { from: self.zone.start, fingerprints: self.noted.into_iter().map(|(_, print)| print).collect() }
    }
}

impl<S: Sink> Sink for RecentFilter<'_, S> {
    fn entry(&mut self, entry: &RawEntry) {
        let position = entry.origin.offset;
        let is_recent = self.zone.contains(&position);
        if !is_recent && self.earlier.is_empty() {
            return self.inner.entry(entry);
        }
        let hash = xxh3_64(entry.text);
        let fingerprint = if self.notices.contains(&hash) { hash } else { hash.wrapping_add(position) };
        if is_recent {
            self.noted.insert((position, fingerprint));
        }
        if self.noted.len() > MOST_KEPT
            && let Some((oldest, _)) = self.noted.pop_first()
        {
            self.zone.start = oldest + 1;
        }
        if !self.earlier.contains(&fingerprint) {
            self.inner.entry(entry);
        }
    }
}
