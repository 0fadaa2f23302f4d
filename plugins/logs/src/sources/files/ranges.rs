//! Sets of offsets in a file's text.

use std::ops::Range;

/// From `start` to the end of any file.
pub fn from(start: u64) -> Range<u64> {
    start..u64::MAX
}

/// The offsets of `kept` that are not in `removed`.
pub fn subtract(mut kept: Vec<Range<u64>>, removed: impl IntoIterator<Item = Range<u64>>) -> Vec<Range<u64>> {
    kept.retain(|range| !range.is_empty());
    for hole in removed.into_iter().filter(|hole| !hole.is_empty()) {
        let sides = |range: Range<u64>| [range.start..range.end.min(hole.start), range.start.max(hole.end)..range.end];
        kept = kept.into_iter().flat_map(sides).filter(|range| !range.is_empty()).collect();
    }
    kept
}

/// The same offsets in order, in as few ranges as can be.
pub fn join(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    let mut joined: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        match joined.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => joined.push(range),
        }
    }
    joined
}
