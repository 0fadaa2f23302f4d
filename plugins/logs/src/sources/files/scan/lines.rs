//! Numbers a file's lines, from counts of the line feeds in ranges that may overlap and leave gaps.

use std::collections::BTreeMap;
use std::ops::Range;

use memchr::memchr_iter;
use serde::{Deserialize, Serialize};

use super::piece::{Ending, Report};
use crate::entries::Input;
use crate::sources::scan::Block;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct LineCount {
    start: u64,
    end: u64,
    line_feeds: u64,
}

impl LineCount {
    pub fn of(block: &Block) -> Self {
        Self { start: block.start, end: block.end, line_feeds: block.line_feeds }
    }
}

/// `input` stands at the range's start.
pub(super) fn count_lines(mut input: Box<dyn Input>, range: &Range<u64>) -> Report {
    let Some(line_feeds) = count_line_feeds(input.as_mut(), range.end - range.start) else {
        return Report::empty(Ending::Changed);
    };
    let block = Block { start: range.start, end: range.end, line_feeds, was_passed_over: true, ..Block::default() };
    Report { blocks: vec![block], stopped_at_cut: false, ending: Ending::Done }
}

/// In the next `length` bytes. There is no count if the input ends before them.
pub fn count_line_feeds(input: &mut dyn Input, length: u64) -> Option<u64> {
    let mut count = 0;
    input.for_each_chunk(length, &mut |bytes| count += memchr_iter(b'\n', bytes).count() as u64).then_some(count)
}

/// How many line feeds come before each offset for which that is known.
pub struct LineNumbers(BTreeMap<u64, u64>);

impl LineNumbers {
    /// A count gives the number at either of its ends from that at the other.
    pub fn new(mut counts: Vec<LineCount>) -> Self {
        let mut known = BTreeMap::from([(0, 0_u64)]);
        counts.sort_by_key(|count| count.start);
        loop {
            let left = counts.len();
            counts.retain(|count| {
                let (offset, lines) = match (known.get(&count.start), known.get(&count.end)) {
                    (Some(above), _) => (count.end, above.saturating_add(count.line_feeds)),
                    (None, Some(below)) => (count.start, below.saturating_sub(count.line_feeds)),
                    (None, None) => return true,
                };
                known.entry(offset).or_insert(lines);
                false
            });
            if counts.is_empty() || counts.len() == left {
                return Self(known);
            }
            counts.reverse();
        }
    }

    pub fn before(&self, offset: u64) -> Option<u64> {
        self.0.get(&offset).copied()
    }

    /// The last known offset up to `offset`, and the line feeds before it.
    pub fn last_known(&self, offset: u64) -> (u64, u64) {
        self.0.range(..=offset).next_back().map_or((0, 0), |(offset, lines)| (*offset, *lines))
    }
}
