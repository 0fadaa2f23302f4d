//! A token is a short name for how far some logs were read, which the plugin's store holds.
//!
//! Its name is a hash of that, so that the same state is stored once. A *chain* is the tokens
//! that follow from one another through `since`. A long chain gives up its own old tokens first,
//! so that polling does not push out those of other callers.

use std::collections::BTreeMap;

use cubby_sdk::{Error, Result, store};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::time::{self, HOUR, Nanos};

const FAMILY: &str = "since/";
pub const HASH_DIGITS: usize = 14;
const MOST_TOKENS: usize = 512;
const MOST_BYTES: usize = 24 << 20;
const LONGEST_VALUE: usize = 1_000_000;
/// A chain with no more tokens than this is not thinned.
const SHORT_CHAIN: usize = 8;
/// A token that is given again after this long counts as new.
const RENEW_AFTER: Nanos = HOUR;

/// What a token's keys say of it: `since/TOKEN/TIME-CHAIN-SIZE/PART`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stored {
    time: Nanos,
    pub token: String,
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

pub fn invalid(why: &str) -> Error {
    Error::invalid_input(format!(
        "since: {why}. Repeat the query without `since`, and use that result's `next_since`. For a length of time, use `time_range`."
    ))
}

pub fn unknown() -> Error {
    invalid("it has expired or was changed, so there is no telling what is new")
}

pub fn load(token: &str) -> Result<(Stored, Vec<u8>)> {
    let stored = Stored::find(token)?.ok_or_else(unknown)?;
    let mut bytes = Vec::new();
    for key in stored.keys() {
        bytes.extend(store::get(&key)?.ok_or_else(unknown)?);
    }
    Ok((stored, bytes))
}

/// What a new token stands for.
pub struct State<'a> {
    /// Tells its source from others.
    pub prefix: &'a str,
    pub bytes: &'a [u8],
    /// Two states with the same identity and seed share a token.
    pub identity: &'a [u8],
    pub seed: u64,
}

/// `parent` is the search's `since`, with its identity.
pub fn save(state: &State, parent: Option<(&Stored, &[u8])>) -> Result<String> {
    let State { prefix, bytes, identity, seed } = *state;
    if bytes.len() > MOST_BYTES / 2 {
        return Err(Error::failed("there are too many files to keep track of"));
    }
    let is_unchanged = parent.is_some_and(|(_, earlier)| earlier == identity);
    let parent = parent.map(|(stored, _)| stored);
    let (token, chain, earlier) = match parent {
        Some(parent) if is_unchanged => (parent.token.clone(), parent.chain, Some(parent.clone())),
        _ => {
            let hash = xxh3_64_with_seed(identity, parent.map_or(seed, |parent| xxh3_64(parent.token.as_bytes())));
            let token = format!("{prefix}{:0HASH_DIGITS$x}", hash >> (64 - 4 * HASH_DIGITS));
            let chain = parent.map_or(0, |parent| if parent.chain == 0 { hash } else { parent.chain });
            let earlier = Stored::find(&token)?;
            (token, chain, earlier)
        }
    };
    let stored = Stored { time: time::now(), token, chain, size: bytes.len() };
    if let Some(earlier) = earlier {
        // If this fails, the token is still there under its old time.
        if stored.time.saturating_sub(earlier.time) > RENEW_AFTER && stored.write(bytes).is_ok() {
            let _ = earlier.delete();
        }
        return Ok(stored.token);
    }
    let mut others: Vec<Stored> = store::keys(FAMILY)?.iter().filter_map(|key| Stored::parse(key)).collect();
    // The pages of this search still need its `since`.
    others.retain(|other| parent.is_none_or(|parent| parent.token != other.token));
    others.sort();
    make_room(&mut others, MOST_BYTES - stored.size)?;
    if stored.write(bytes).is_err() {
        // The store may be smaller than usual, or full of indexes.
        let used: usize = others.iter().map(|other| other.size).sum();
        make_room(&mut others, used.saturating_sub(2 * stored.size))?;
        stored.write(bytes)?;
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
