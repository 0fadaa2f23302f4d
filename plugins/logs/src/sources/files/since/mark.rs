//! How far one file had been read when a token was given.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::ranges;
use crate::entries::records::Framing;
use crate::entries::{Conventions, Evidence};
use crate::format::TimeAssumptions;
use crate::sources::files::index::FileIndex;
use crate::sources::files::io::{Fingerprint, LogFile, Probe};
use crate::sources::files::scan::Pass;
use crate::sources::scan::Block;
use crate::time::Nanos;

/// How far back from a JSON array's end its closing brackets are looked for.
const LONGEST_CLOSING: u64 = 256;

/// It is stored, so a change to it needs a new version in `tokens`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mark {
    pub file: Listed,
    pub fingerprint: Fingerprint,
    /// The entries that start before this offset were seen, but for those in `unread`.
    pub length: u64,
    pub unread: Vec<Range<u64>>,
    /// Whether those are all that the file had.
    pub is_whole: bool,
    /// An offset that only seen entries come before, and the number of line feeds before it.
    pub counted: (u64, u64),
    /// Whether the file was a copy of a live log's start.
    pub is_copy: bool,
    pub conventions: Conventions,
    pub evidence: Evidence,
}

/// What the listing said of the file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Listed {
    pub path: String,
    /// It stays the same while the file is at most renamed.
    pub state: u64,
    pub size: u64,
    pub modified: Nanos,
    pub changed: Nanos,
    pub is_member: bool,
    pub id: u32,
    pub twin: u32,
}

pub fn state_of(file: &LogFile) -> u64 {
    let mut buffer = [0; 64];
    postcard::to_slice(&(file.fingerprint, file.size, file.modified), &mut buffer).map_or(0, |bytes| xxh3_64(bytes))
}

impl Listed {
    pub fn of(file: &LogFile) -> Self {
        let LogFile { size, modified, changed, id, twin, .. } = *file;
        let (path, is_member) = (file.path.clone(), file.member.is_some());
        Self { path, state: state_of(file), size, modified, changed, is_member, id, twin }
    }
}

impl Mark {
    /// For a file whose entries were all seen in another.
    pub fn of_copy(file: &LogFile) -> Self {
        Self {
            file: Listed::of(file),
            fingerprint: file.fingerprint,
            length: file.size,
            is_whole: true,
            is_copy: true,
            ..Self::default()
        }
    }

    /// After a pass over `file`, which is number `number` and may be shorter than it was `listed`.
    pub fn after_pass(
        listed: &LogFile,
        file: &LogFile,
        number: usize,
        index: &FileIndex,
        pass: &Pass,
        probe: Probe,
    ) -> Self {
        let read = &pass.read[number];
        let has_fault = pass.faults.contains_key(&number);
        let fingerprint = without_closing(file, probe).unwrap_or(file.fingerprint);
        let length = match file.is_stored_as_text() {
            true => fingerprint.length,
            false if has_fault => {
                let seen = file.wanted.iter().flatten().map(|range| range.start);
                read.iter().map(|range| range.end).chain(seen).max().unwrap_or(0)
            }
            false => index.blocks.get(&0).map_or(0, |block| block.text_end),
        };
        let mut unread = Vec::new();
        if has_fault {
            let wanted = file.wanted.clone().unwrap_or(vec![ranges::from(0)]);
            unread = ranges::subtract(wanted, ranges::join(read.clone()).into_iter().chain([ranges::from(length)]));
        }
        let first_unread = unread.iter().map(|range| range.start).min().unwrap_or(u64::MAX);
        let counted = if file.is_seekable() { pass.lines[number].last_known(first_unread) } else { (0, 0) };
        Self {
            file: Listed::of(listed),
            fingerprint,
            length,
            unread,
            is_whole: !has_fault && file.size == listed.size,
            counted,
            is_copy: false,
            conventions: index.conventions,
            evidence: index.evidence(pass.unindexed_in(number)),
        }
    }

    /// Whether the file is sure to have nothing that was not seen.
    pub fn covers(&self, file: &LogFile) -> bool {
        let is_as_long = file.is_stored_as_text() && file.size == self.length;
        self.unread.is_empty() && (is_as_long || (self.is_whole && self.file.state == state_of(file)))
    }

    /// Whether its dates follow from all the lines above, so that reading cannot start in the middle.
    pub fn needs_start(&self) -> bool {
        self.evidence.times.assumptions.has(TimeAssumptions::DAY_INFERRED)
    }

    /// Stands for the file's first `end` bytes in an index.
    pub fn block(&self, end: u64, line_feeds: u64) -> Block {
        Block { end, line_feeds, evidence: self.evidence, ..Block::default() }
    }

    pub fn unseen(&self) -> Vec<Range<u64>> {
        self.unread.iter().cloned().chain([ranges::from(self.length)]).collect()
    }

    /// Whether it has more than a banner, which many files could start with.
    pub fn is_distinctive(&self) -> bool {
        self.counted.1 > 1 || self.length >= 256
    }
}

/// A JSON array grows before its closing brackets, so they are left out.
fn without_closing(file: &LogFile, probe: Probe) -> Option<Fingerprint> {
    if !matches!(file.framing, Some(Framing::JsonArray(_))) || !file.is_stored_as_text() {
        return None;
    }
    let end = probe.bytes(file, file.size.saturating_sub(LONGEST_CLOSING)..file.size).ok()?;
    let closing = end.iter().rev().take_while(|byte| b"]} \t\r\n".contains(byte)).count();
    probe.fingerprint(file, file.size - closing as u64).ok()
}
