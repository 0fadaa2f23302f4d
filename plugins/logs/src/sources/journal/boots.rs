//! Splits a file by boot. journald starts a new file when the clock is set back, but not when a boot begins with an
//! earlier clock than the last one ended with. So only within a boot do the first and last times bound the others.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::file::{Entry, Header, JournalFile};
use crate::time::Nanos;

/// A file with more has mixed the entries of several machines.
const MOST_BOOTS: usize = 500;
const ALL_TIME: (Nanos, Nanos) = (0, Nanos::MAX);

/// Some consecutive entries of a file.
pub struct Part {
    pub path: PathBuf,
    /// The file's, when it was listed.
    pub header: Header,
    pub entries: Range<u64>,
    /// No entry is outside it.
    pub span: (Nanos, Nanos),
    /// Whether it is worth checking for an order to bisect by.
    pub may_be_sorted: bool,
}

/// A file that cannot be split is one part, and its reader reports why.
pub fn split(path: &Path, header: Header) -> Vec<Part> {
    let part = |entries, (first, last): (Nanos, Nanos), may_be_sorted| {
        let span = if first <= last { (first, last) } else { ALL_TIME };
        Part { path: path.into(), header, entries, span, may_be_sorted }
    };
    match boots(path, header.entry_count) {
        Some(boots) if boots.len() > MOST_BOOTS => vec![part(0..header.entry_count, ALL_TIME, false)],
        Some(boots) => boots.into_iter().map(|(entries, times)| part(entries, times, true)).collect(),
        None => vec![part(0..header.entry_count, (header.first_time, header.last_time), true)],
    }
}

type Boot = (Range<u64>, (Nanos, Nanos));

/// Each boot's entries, with the times of its first and its last.
fn boots(path: &Path, count: u64) -> Option<Vec<Boot>> {
    let mut file = JournalFile::open(path).ok()?;
    file.load_arrays().ok()?;
    let mut entry = Entry::default();
    let mut read = |index: u64| file.entry(index, &mut entry).ok().map(|()| (entry.boot_id, entry.time));
    let mut boots = Vec::new();
    let mut start = 0;
    while start < count && boots.len() <= MOST_BOOTS {
        let (boot, first_time) = read(start)?;
        let (mut last, mut last_time) = (start, first_time);
        let mut end = count;
        // Most files hold one boot, so the last entry is tried first.
        let mut next = count - 1;
        while next > last {
            match read(next)? {
                (other, time) if other == boot => (last, last_time) = (next, time),
                _ => end = next,
            }
            next = last + (end - last) / 2;
        }
        boots.push((start..end, (first_time, last_time)));
        start = end;
    }
    Some(boots)
}
