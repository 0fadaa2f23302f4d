//! Each file's blocks, kept in the plugin's store between calls.
//!
//! It is only a cache. Blocks are trusted while the file's size, times and first bytes stay the
//! same, and after any change each is hashed or skimmed again before it is used.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cubby_sdk::store;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::granted_paths;
use crate::entries::{Conventions, Evidence, Sizes};
use crate::format::TimeAssumptions;
use crate::sources::files::io::LogFile;
use crate::sources::scan::{Block, Setup};
use crate::time::{DAY, Nanos, SECOND};

const FAMILY: &str = "blocks/";
/// Raise this when the stored form changes, or the way that any line is read.
pub const VERSION: u32 = 6;
const LONGEST_VALUE: usize = 1_000_000;
const MOST_VALUES: usize = 16;
/// A block with more services keeps only its times.
const MOST_TALLIES: usize = 64;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FileIndex {
    fingerprint: u64,
    /// The file as it was when the blocks were last known to be right.
    seen: Seen,
    /// Whether a write after that would have given the file another time.
    is_settled: bool,
    /// When a block was last found not to have its hash any more.
    pub rewritten: Nanos,
    /// How the blocks were read.
    pub conventions: Conventions,
    /// By their starts. They never overlap, but there may be gaps between them.
    pub blocks: BTreeMap<u64, Block>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Seen {
    size: u64,
    modified: Nanos,
    changed: Nanos,
    mark: u64,
}

impl Seen {
    fn of(&LogFile { size, modified, changed, mark, .. }: &LogFile) -> Self {
        Self { size, modified, changed, mark }
    }
}

impl FileIndex {
    /// For a search with `since`. `seen` is the file's start, which is not read again. It is never stored.
    pub fn resumed(conventions: Conventions, seen: Option<Block>) -> Self {
        let mut index = Self { conventions, ..Self::default() };
        if let Some(block) = seen.filter(|block| block.end > 0) {
            index.insert(block);
        }
        index
    }

    pub fn is_current(&self, file: &LogFile) -> bool {
        self.is_settled && self.seen == Seen::of(file)
    }

    /// Keeps the blocks that start at one of `intact`, but for those that the text round them could have changed.
    /// `listed` is a time before the file's was read.
    pub fn renew(&mut self, file: &LogFile, intact: &BTreeSet<u64>, listed: Nanos, sizes: Sizes) {
        let mut valid: Vec<Block> = std::mem::take(&mut self.blocks).into_values().collect();
        valid
            .retain(|block| intact.contains(&block.start) && keeps_its_dates(block, self.seen.modified, file.modified));
        for run in valid.chunk_by(|above, below| above.end == below.start) {
            // A boundary is a cut only as long as the text that proved it stays the same.
            let (Some(first), Some(last)) = (run.first(), run.last()) else { continue };
            let start = if first.start == 0 { 0 } else { first.start + sizes.cell() };
            let end = match run.iter().rfind(|block| block.line_feeds > 0) {
                _ if last.end == file.size && self.seen.size == file.size => last.end,
                Some(block) => block.start.min(last.end.saturating_sub(sizes.reach + 1)),
                None => 0,
            };
            let kept = run.iter().filter(|block| block.start >= start && block.end <= end);
            self.blocks.extend(kept.map(|block| (block.start, block.clone())));
        }
        // File systems that keep whole seconds round to as many as two.
        let is_past =
            |time: Nanos| listed.saturating_sub(time) > if time % SECOND == 0 { 2 * SECOND } else { SECOND / 20 };
        (self.seen, self.is_settled) = (Seen::of(file), is_past(file.modified) && is_past(file.changed));
    }

    /// The blocks that share any of `range`, last first.
    fn overlapping(&self, range: Range<u64>) -> impl Iterator<Item = &Block> {
        self.blocks.range(..range.end).rev().map(|(_, block)| block).take_while(move |block| block.end > range.start)
    }

    /// A block takes the place of any that were passed over, and of a summary of the same range that says less.
    pub fn insert(&mut self, mut block: Block) -> Gain {
        block.services.take_if(|services| services.len() > MOST_TALLIES);
        let old: Vec<&Block> = self.overlapping(block.start..block.end).collect();
        let is_unseen = old.iter().all(|old| old.was_passed_over);
        let gain = match old[..] {
            [] => Gain::NewText,
            _ if is_unseen && block.was_passed_over => Gain::Nothing,
            _ if is_unseen => Gain::NewText,
            [old] if (old.start, old.end) == (block.start, block.end) && old.services.is_none() => {
                if block.services.is_some() { Gain::Detail } else { Gain::Nothing }
            }
            _ => Gain::Nothing,
        };
        if is_unseen || gain != Gain::Nothing {
            let replaced: Vec<u64> = old.iter().map(|old| old.start).collect();
            for start in replaced {
                self.blocks.remove(&start);
            }
            self.blocks.insert(block.start, block);
        }
        gain
    }

    /// The blocks whose entries were read, in order.
    pub fn summaries(&self) -> impl Iterator<Item = &Block> {
        self.blocks.values().filter(|block| !block.was_passed_over)
    }

    pub fn has_summaries_of(&self, range: Range<u64>) -> bool {
        let summaries = self.overlapping(range.clone()).filter(|block| !block.was_passed_over);
        let shared: u64 = summaries.map(|block| block.end.min(range.end) - block.start.max(range.start)).sum();
        shared == range.end - range.start
    }

    /// The summaries and the `unindexed` blocks, in order.
    pub fn summaries_with<'a>(&'a self, unindexed: impl Iterator<Item = &'a Block>) -> Vec<&'a Block> {
        let mut blocks: Vec<&Block> = self.summaries().chain(unindexed).collect();
        blocks.sort_by_key(|block| block.start);
        blocks
    }

    /// What the blocks show, with those that were read but not kept.
    pub fn evidence<'a>(&'a self, unindexed: impl Iterator<Item = &'a Block>) -> Evidence {
        let mut evidence = Evidence::default();
        for block in self.summaries_with(unindexed) {
            evidence.merge(&block.evidence);
        }
        evidence
    }
}

/// What a block added to an index.
#[derive(Clone, Copy, PartialEq)]
pub enum Gain {
    Nothing,
    Detail,
    NewText,
}

/// Whether the block's stamps mean the same after its file's last write has moved from `earlier` to `modified`.
pub fn keeps_its_dates(block: &Block, earlier: Nanos, modified: Nanos) -> bool {
    let times = block.evidence.times;
    // A stamp with no year moves to the next year only when it is about a year old.
    let is_recent =
        modified > earlier && times.span().is_none_or(|(first, _)| modified.saturating_sub(first) < 360 * DAY);
    let keeps_years = is_recent || !times.assumptions.has(TimeAssumptions::YEAR);
    modified == earlier || (keeps_years && !times.assumptions.has(TimeAssumptions::DAY_GUESSED))
}

/// The key of these grants' index, less the number of the value.
fn prefix() -> String {
    let paths: Vec<String> = granted_paths();
    format!("{FAMILY}{VERSION}-{}/{:016x}/", env!("CARGO_PKG_VERSION"), xxh3_64(paths.join("\0").as_bytes()))
}

fn is_worth_keeping(file: &LogFile, setup: &Setup) -> bool {
    setup.sizes.takes_shortcuts && file.size >= setup.sizes.cached_file / if file.is_seekable() { 1 } else { 8 }
}

/// An index for each file, empty where none that fits was stored.
pub fn load(files: &[LogFile], setup: &Setup) -> Vec<FileIndex> {
    let mut stored = files.iter().any(|file| is_worth_keeping(file, setup)).then(read).flatten().unwrap_or_default();
    let index_of = |file: &LogFile| {
        let fingerprint = setup.fingerprint(&file.path);
        stored
            .remove(&file.path)
            .filter(|index| index.fingerprint == fingerprint)
            .unwrap_or(FileIndex { fingerprint, ..FileIndex::default() })
    };
    files.iter().map(index_of).collect()
}

/// The values end in a hash of them all, since two calls may write at once.
fn read() -> Option<BTreeMap<String, FileIndex>> {
    let (prefix, mut bytes) = (prefix(), Vec::new());
    for number in 0..MOST_VALUES {
        let value = store::get(&format!("{prefix}{number}")).ok()??;
        bytes.extend_from_slice(&value);
        if value.len() < LONGEST_VALUE {
            break;
        }
    }
    let (body, hash) = bytes.split_last_chunk()?;
    (xxh3_64(body).to_le_bytes() == *hash).then(|| postcard::from_bytes(body).ok())?
}

/// A failure to save costs only time, so none is reported.
pub fn save(files: &[LogFile], indexes: &[FileIndex], setup: &Setup) {
    if !files.iter().any(|file| is_worth_keeping(file, setup)) {
        return;
    }
    // Otherwise a small file's conventions would make every call read the large files twice.
    let is_kept =
        |file, index: &FileIndex| is_worth_keeping(file, setup) || index.conventions != Conventions::default();
    let kept = files.iter().zip(indexes).filter(|(file, index)| is_kept(file, index));
    let kept: BTreeMap<&str, &FileIndex> = kept.map(|(file, index)| (file.path.as_str(), index)).collect();
    let Ok(mut bytes) = postcard::to_stdvec(&kept) else { return };
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    if bytes.len() >= LONGEST_VALUE * MOST_VALUES {
        return;
    }
    let prefix = prefix();
    let write = || {
        let value = |number: usize| &bytes[number * LONGEST_VALUE..bytes.len().min((number + 1) * LONGEST_VALUE)];
        (0..=bytes.len() / LONGEST_VALUE).try_for_each(|number| store::set(&format!("{prefix}{number}"), value(number)))
    };
    if write().is_err() {
        // The store is full of the indexes of other folders and versions.
        let others = store::keys(FAMILY).unwrap_or_default();
        let _ = others.iter().try_for_each(|key| store::delete(key)).and_then(|()| write());
    }
}

#[cfg(test)]
mod tests;
