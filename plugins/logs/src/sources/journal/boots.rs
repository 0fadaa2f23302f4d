//! Splits a file by boot. journald starts a new file when the clock is set back, but not when a boot begins with an
//! earlier clock than the last one ended with. So only within a boot do the first and last times bound the others.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::file::{Entry, Header, JournalFile};
use crate::time::Nanos;

/// A file with more has mixed the entries of several machines.
const MOST_BOOTS: usize = 500;
/// How many entries, evenly spaced, must be in order for a bisection to be trusted.
const SAMPLES: u64 = 16;
const ALL_TIME: (Nanos, Nanos) = (0, Nanos::MAX);

/// Some consecutive entries of a file.
pub struct Part {
    pub path: PathBuf,
    /// The file's, when it was listed.
    pub header: Header,
    pub entries: Range<u64>,
    /// No entry is outside it.
    pub span: (Nanos, Nanos),
    /// Whether it can be bisected by time.
    pub is_sorted: bool,
}

/// A file that cannot be split is one part, and its reader reports why.
pub fn split(path: &Path, header: Header) -> Vec<Part> {
    let part = |entries, span: Option<(Nanos, Nanos)>| {
        let span = span.filter(|(first, last)| first <= last);
        Part { path: path.into(), header, entries, span: span.unwrap_or(ALL_TIME), is_sorted: span.is_some() }
    };
    match boots(path, header.entry_count) {
        Some(boots) if boots.len() > MOST_BOOTS => vec![part(0..header.entry_count, None)],
        Some(boots) => boots.into_iter().map(|boot| part(boot.entries, boot.span)).collect(),
        None => vec![part(0..header.entry_count, Some((header.first_time, header.last_time)))],
    }
}

struct Boot {
    entries: Range<u64>,
    /// The times of its first and its last entry, unless its entries are out of order.
    span: Option<(Nanos, Nanos)>,
}

fn boots(path: &Path, count: u64) -> Option<Vec<Boot>> {
    let mut file = JournalFile::open(path).ok()?;
    file.load_arrays().ok()?;
    let mut entry = Entry::default();
    let mut read = |index: u64| file.entry(index, &mut entry).ok().map(|()| (entry.boot_id, entry.time));
    let mut boots = Vec::new();
    let mut start = 0;
    while start < count && boots.len() <= MOST_BOOTS {
        let (id, first_time) = read(start)?;
        let (mut last, mut last_time) = (start, first_time);
        let mut end = count;
        // Most files hold one boot, so the last entry is tried first.
        let mut next = count - 1;
        while next > last {
            match read(next)? {
                (other, time) if other == id => (last, last_time) = (next, time),
                _ => end = next,
            }
            next = last + (end - last) / 2;
        }
        // Other writers than journald mix machines, and go on when the clock is set back. Neighbours are sampled too,
        // or two machines that take turns could pass for one.
        let evenly = (0..=SAMPLES).map(|sample| start + (last - start) * sample / SAMPLES);
        let indices: BTreeSet<u64> = evenly.flat_map(|index| [index, last.min(index + 1)]).collect();
        let samples: Vec<_> = indices.into_iter().filter_map(&mut read).collect();
        let is_sorted = samples.iter().all(|(other, _)| *other == id) && samples.is_sorted();
        boots.push(Boot { entries: start..end, span: is_sorted.then_some((first_time, last_time)) });
        start = end;
    }
    Some(boots)
}
