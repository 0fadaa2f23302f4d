//! A token is a short name for a list of marks, which the plugin's store holds.
//!
//! Its name is a hash of the list, so that the same state is stored once. A *chain* is the tokens
//! that follow from one another through `since`. A long chain gives up its own old tokens first,
//! so that polling does not push out those of other callers.

use std::collections::BTreeMap;

use cubby_sdk::{Error, Result, call, store};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::mark::Mark;
use crate::sources::files::index;
use crate::time::{self, HOUR, Nanos};

const FAMILY: &str = "since/";
/// `f` for files, and the version of the stored form.
const PREFIX: &str = "f1";
const GRANT_DIGITS: usize = 4;
const HASH_DIGITS: usize = 14;
const MOST_TOKENS: usize = 512;
const MOST_BYTES: usize = 24 << 20;
const LONGEST_VALUE: usize = 1_000_000;
/// A chain with no more tokens than this is not thinned.
const SHORT_CHAIN: usize = 8;
/// A token that is given again after this long counts as new.
const RENEW_AFTER: Nanos = HOUR;

pub struct Snapshot {
    pub token: String,
    pub marks: Vec<Mark>,
    stored: Stored,
}

/// What a token's keys say of it: `since/TOKEN/TIME-CHAIN-SIZE/PART`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Stored {
    time: Nanos,
    token: String,
    /// 0 for the token of a search without `since`.
    chain: u64,
    size: usize,
}

impl Stored {
    /// Only a token's first part, which is written last, counts.
    fn parse(key: &str) -> Option<Self> {
        let (token, facts) = key.strip_prefix(FAMILY)?.strip_suffix("/0")?.split_once('/')?;
        let numbers: Vec<u64> =
            facts.split('-').map(|part| u64::from_str_radix(part, 16).ok()).collect::<Option<_>>()?;
        let [time, chain, size] = numbers[..] else { return None };
        let size = usize::try_from(size).ok().filter(|size| *size <= MOST_BYTES)?;
        Some(Self { time: time as Nanos, token: token.into(), chain, size })
    }

    fn find(token: &str) -> Result<Option<Self>> {
        Ok(store::keys(&format!("{FAMILY}{token}/"))?.iter().filter_map(|key| Self::parse(key)).max())
    }

    fn keys(&self) -> Vec<String> {
        let Self { time, token, chain, size } = self;
        let parts = 0..size.div_ceil(LONGEST_VALUE);
        parts.map(|part| format!("{FAMILY}{token}/{time:x}-{chain:x}-{size:x}/{part}")).collect()
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        let mut parts = self.keys().into_iter().zip(bytes.chunks(LONGEST_VALUE)).rev();
        let written = parts.try_for_each(|(key, part)| store::set(&key, part));
        if written.is_err() {
            self.delete()?;
        }
        written
    }

    fn delete(&self) -> Result<()> {
        self.keys().iter().rev().try_for_each(|key| store::delete(key))
    }
}

fn grants_prefix() -> String {
    let mut paths: Vec<String> = call::granted_paths().into_iter().map(|granted| granted.path).collect();
    paths.sort();
    format!("{PREFIX}{:0GRANT_DIGITS$x}", xxh3_64(paths.join("\0").as_bytes()) >> (64 - 4 * GRANT_DIGITS))
}

fn invalid(why: &str) -> Error {
    Error::invalid_input(format!("since: {why}. Repeat the query without `since`, and use that result's `next_since`."))
}

pub fn load(token: &str) -> Result<Snapshot> {
    let is_hash = |digits: &str| {
        digits.len() == GRANT_DIGITS + HASH_DIGITS && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    if token.starts_with("os") {
        return Err(invalid("it is from another source, a cluster, and this search is of files"));
    } else if !token.strip_prefix(PREFIX).is_some_and(is_hash) {
        return Err(invalid("it is not a `next_since` that a search of files gave. For a time, use `start`"));
    } else if !token.starts_with(&grants_prefix()) {
        return Err(invalid("it is from another source, with other granted paths, or was changed"));
    }
    let unknown = || invalid("it has expired or was changed, so there is no telling what is new");
    let stored = Stored::find(token)?.ok_or_else(unknown)?;
    let mut bytes = Vec::new();
    for key in stored.keys() {
        bytes.extend(store::get(&key)?.ok_or_else(unknown)?);
    }
    // Marks hold parts of the index, and offsets of entries as that version read them.
    let Ok((index::VERSION, marks)) = postcard::take_from_bytes(&bytes) else { return Err(unknown()) };
    let marks = postcard::from_bytes(marks).map_err(|_| unknown())?;
    Ok(Snapshot { token: token.into(), marks, stored })
}

/// Leaves out what depends on how closely a search read the files, so that any search of the same
/// files gives the same token, and only the first one writes.
fn identity(marks: &[Mark]) -> Result<Vec<u8>> {
    let positions: Vec<_> =
        marks.iter().map(|mark| (&mark.file, mark.fingerprint, mark.length, &mark.unread, mark.is_whole)).collect();
    Ok(postcard::to_stdvec(&(index::VERSION, positions))?)
}

/// The token for these marks. `parent` is the search's `since`, and `settings` a hash of how the files were read.
pub fn save(marks: &[Mark], parent: Option<&Snapshot>, settings: u64) -> Result<String> {
    let bytes = postcard::to_stdvec(&(index::VERSION, marks))?;
    if bytes.len() > MOST_BYTES / 2 {
        return Err(Error::failed("there are too many files to keep track of"));
    }
    let own = identity(marks)?;
    let (token, chain, earlier) = match parent {
        Some(parent) if identity(&parent.marks)? == own => {
            (parent.token.clone(), parent.stored.chain, Some(parent.stored.clone()))
        }
        _ => {
            let hash = xxh3_64_with_seed(&own, parent.map_or(settings, |parent| xxh3_64(parent.token.as_bytes())));
            let token = format!("{}{:0HASH_DIGITS$x}", grants_prefix(), hash >> (64 - 4 * HASH_DIGITS));
            let chain = parent.map_or(0, |parent| if parent.stored.chain == 0 { hash } else { parent.stored.chain });
            let earlier = Stored::find(&token)?;
            (token, chain, earlier)
        }
    };
    let stored = Stored { time: time::now(), token, chain, size: bytes.len() };
    if let Some(earlier) = earlier {
        // If this fails, the token is still there under its old time.
        if stored.time.saturating_sub(earlier.time) > RENEW_AFTER && stored.write(&bytes).is_ok() {
            let _ = earlier.delete();
        }
        return Ok(stored.token);
    }
    let mut others: Vec<Stored> = store::keys(FAMILY)?.iter().filter_map(|key| Stored::parse(key)).collect();
    // The pages of this search still need its `since`.
    others.retain(|other| parent.is_none_or(|parent| parent.token != other.token));
    others.sort();
    make_room(&mut others, MOST_BYTES - stored.size)?;
    if stored.write(&bytes).is_err() {
        // The store may be smaller than usual, or full of indexes.
        let used: usize = others.iter().map(|other| other.size).sum();
        make_room(&mut others, used.saturating_sub(2 * stored.size))?;
        stored.write(&bytes)?;
    }
    Ok(stored.token)
}

/// Deletes tokens until there is room for one more, and the rest take at most `most_bytes`.
fn make_room(oldest_first: &mut Vec<Stored>, most_bytes: usize) -> Result<()> {
    while oldest_first.len() >= MOST_TOKENS || oldest_first.iter().map(|stored| stored.size).sum::<usize>() > most_bytes
    {
        let mut lengths: BTreeMap<u64, usize> = BTreeMap::new();
        for stored in oldest_first.iter().filter(|stored| stored.chain != 0) {
            *lengths.entry(stored.chain).or_default() += 1;
        }
        let longest = lengths.into_iter().max_by_key(|(_, length)| *length).filter(|(_, length)| *length > SHORT_CHAIN);
        let in_longest = longest.and_then(|(chain, _)| oldest_first.iter().position(|stored| stored.chain == chain));
        oldest_first.remove(in_longest.unwrap_or(0)).delete()?;
    }
    Ok(())
}
