//! Each file's blocks, kept in the plugin's store between calls.
//!
//! It is only a cache. Blocks are trusted while the file's size, times and first bytes stay the
//! same, and after any change each is hashed or skimmed again before it is used.

use std::collections::BTreeMap;

use cubby_sdk::store;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::granted_paths;
use crate::entries::{Conventions, Evidence};
use crate::format::TimeAssumptions;
use crate::sources::files::io::LogFile;
use crate::sources::scan::{Block, Setup};
use crate::time::{Nanos, SECOND};

const FAMILY: &str = "blocks/";
/// Raise this when the stored form changes, or the way that any line is read.
pub const VERSION: u32 = 5;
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
    /// How the blocks were read.
    pub conventions: Conventions,
    /// By their starts. In the store, they tile the file from its start, though not always to its end.
    pub blocks: BTreeMap<u64, Block>,
    /// The line at which reading starts, if the first block stands for what an earlier search saw.
    #[serde(skip)]
    pub resumed_at: u64,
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
            index.resumed_at = block.end;
            index.insert(block);
        }
        index
    }

    pub fn is_current(&self, file: &LogFile) -> bool {
        self.is_settled && self.seen == Seen::of(file)
    }

    /// Keeps the blocks that end by `intact`, but for those that what follows could have changed.
    /// `listed` is a time before the file's was read.
    pub fn renew(&mut self, file: &LogFile, intact: u64, listed: Nanos) {
        let was_written = self.seen.modified != file.modified;
        let is_valid = |block: &&Block| {
            let assumptions = block.evidence.times.assumptions;
            let is_dated_by_last_write =
                assumptions.has(TimeAssumptions::YEAR) || assumptions.has(TimeAssumptions::DAY_GUESSED);
            block.end <= intact && !(was_written && is_dated_by_last_write)
        };
        let valid: Vec<&Block> = self.blocks.values().take_while(is_valid).collect();
        // A block's end is a cut only as long as the whole line after it stays the same.
        let end = match valid.last() {
            Some(last) if last.end == file.size && self.seen.size == file.size => last.end,
            _ => valid.iter().rfind(|block| block.line_feeds > 0).map_or(0, |block| block.start),
        };
        self.blocks.retain(|start, _| *start < end);
        // File systems that keep whole seconds round to as many as two.
        let is_past =
            |time: Nanos| listed.saturating_sub(time) > if time % SECOND == 0 { 2 * SECOND } else { SECOND / 20 };
        (self.seen, self.is_settled) = (Seen::of(file), is_past(file.modified) && is_past(file.changed));
    }

    /// Returns whether the block says anything new.
    pub fn insert(&mut self, mut block: Block) -> bool {
        block.services.take_if(|services| services.len() > MOST_TALLIES);
        let is_new = self.blocks.get(&block.start).is_none_or(|old| old.services.is_none() && block.services.is_some());
        if is_new {
            self.blocks.insert(block.start, block);
        }
        is_new
    }

    /// What the blocks show, with those that were read but not kept.
    pub fn evidence<'a>(&'a self, unfinished: impl Iterator<Item = &'a Block>) -> Evidence {
        let mut evidence = Evidence::default();
        for block in self.blocks.values().chain(unfinished) {
            evidence.merge(&block.evidence);
        }
        evidence
    }

    /// The blocks that follow one another from the file's start.
    pub fn leading_blocks(&self) -> impl Iterator<Item = &Block> {
        let mut end = 0;
        self.blocks.values().take_while(move |block| std::mem::replace(&mut end, block.end) == block.start)
    }

    /// Where the leading blocks end.
    pub fn covered(&self) -> u64 {
        self.leading_blocks().last().map_or(0, |block| block.end)
    }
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
