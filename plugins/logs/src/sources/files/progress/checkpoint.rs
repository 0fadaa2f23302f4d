//! What is stored of one search between calls.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use xxhash_rust::xxh3::xxh3_64;

use super::state::FileState;
use super::store;
use crate::entries::Conventions;
use crate::query::Search;
use crate::query::aggregation::Aggregation;
use crate::sources::files::scan::LineCount;
use crate::sources::files::{granted_paths, index};
use crate::sources::scan::{Block, Setup, Tally};

/// Raise this when the stored form changes, which takes in that of a search's results.
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Checkpoint {
    pub name: u64,
    /// Its choice of groups to count again stays, though a growing log could lead to another.
    pub search: Search,
    /// One for each call, so that a change to a file costs only the calls that read it.
    pub parts: Vec<Part>,
    /// The files that were seen to grow.
    pub growing: BTreeSet<String>,
    /// For each file, how many calls found that it had been rotated or rewritten.
    pub replacements: BTreeMap<String, u32>,
    /// The files that a whole call was too short for, each with the time that it had.
    pub stalled: BTreeMap<String, Duration>,
    /// Set once a call was too short for a piece that cannot stop midway.
    pub largest_piece: Option<u64>,
    /// Those that are not the default. The index is not always stored.
    pub conventions: BTreeMap<String, Conventions>,
    /// Whether an earlier call stored it.
    #[serde(skip)]
    pub is_resumed: bool,
    /// Whether a next call would get further than this one for having it.
    #[serde(skip)]
    pub has_advanced: bool,
}

/// Results, with exactly the text that they are of.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub files: Vec<Covered>,
    pub results: ByteBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Covered {
    pub path: String,
    /// Its place among the files of that call, by which the results name it.
    pub number: u32,
    pub state: FileState,
    pub blocks: Vec<Block>,
    /// The line feeds in text whose entries were not read.
    pub counts: Vec<LineCount>,
    /// Why a file that is read in one go was not read to its end.
    pub fault: Option<String>,
}

fn name_of(search: &Search, is_census: bool, setup: &Setup) -> Option<u64> {
    let mut search = search.clone();
    if let Some(Aggregation::Stats(scope)) = &mut search.aggregation
        && let Some(only) = &mut scope.only
    {
        only.clear();
    }
    let versions = (VERSION, index::VERSION, env!("CARGO_PKG_VERSION"));
    let identity = (versions, granted_paths(), setup.fingerprint(""), is_census, search);
    Some(xxh3_64(&postcard::to_stdvec(&identity).ok()?))
}

impl Checkpoint {
    /// The one that an earlier call stored for this search, or else an empty one.
    pub fn load(search: &Search, is_census: bool, setup: &Setup) -> Self {
        let name = name_of(search, is_census, setup).unwrap_or_default();
        let bytes = setup.sizes.takes_shortcuts.then(|| store::load(name)).flatten();
        match bytes.and_then(|bytes| postcard::from_bytes::<Self>(&bytes).ok()) {
            Some(stored) if stored.name == name => Self { is_resumed: true, ..stored },
            _ => Self { name, search: search.clone(), ..Self::default() },
        }
    }

    /// Says whether it was stored.
    pub fn save(&self) -> bool {
        postcard::to_stdvec(self).is_ok_and(|bytes| store::save(self.name, bytes))
    }
}

/// Moves the tallies of a file's blocks into the first, since only their sums are needed.
pub fn fold_tallies(blocks: &mut [Block]) {
    let mut sums: BTreeMap<(String, Vec<String>, bool), Tally> = BTreeMap::new();
    for services in blocks.iter_mut().filter_map(|block| block.services.as_mut()) {
        for tally in std::mem::take(services) {
            let names = (tally.service.clone(), tally.aliases.clone(), tally.is_unnamed);
            sums.entry(names).and_modify(|sum| sum.merge(&tally)).or_insert(tally);
        }
    }
    if let Some(services) = blocks.iter_mut().find_map(|block| block.services.as_mut()) {
        services.extend(sums.into_values());
    }
}
