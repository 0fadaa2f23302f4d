//! Short-lived values in the plugin's store, bounded in size and number.
//!
//! A key is `progress/NAME/TIME-SIZE/CHUNK`. Each write has keys of its own, so two calls never mix
//! their chunks, and the later write wins. A failure costs only time, so none is an error.

use cubby_sdk::store;
use xxhash_rust::xxh3::xxh3_64;

use crate::time::{self, MINUTE, Nanos};

const FAMILY: &str = "progress/";
/// Values hold log text that is not masked, so any search removes those that are older.
pub const LIFETIME: Nanos = 15 * MINUTE;
const MOST_VALUES: usize = 32;
const MOST_BYTES: usize = 20 << 20;
const LONGEST_CHUNK: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stored {
    time: Nanos,
    name: u64,
    size: usize,
}

impl Stored {
    fn parse(key: &str) -> Option<Self> {
        let mut numbers = key.strip_prefix(FAMILY)?.split(['/', '-']).map(|part| u64::from_str_radix(part, 16).ok());
        let name = numbers.next()??;
        let time = numbers.next()?? as Nanos;
        let size = usize::try_from(numbers.next()??).ok().filter(|size| *size <= MOST_BYTES)?;
        Some(Self { time, name, size })
    }

    fn keys(self) -> impl Iterator<Item = String> {
        let Self { time, name, size } = self;
        (0..size.div_ceil(LONGEST_CHUNK)).map(move |chunk| format!("{FAMILY}{name:x}/{time:x}-{size:x}/{chunk}"))
    }

    fn read(self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        for key in self.keys() {
            bytes.extend(store::get(&key).ok()??);
        }
        let (body, hash) = bytes.split_last_chunk()?;
        let length = (xxh3_64(body).to_le_bytes() == *hash).then_some(body.len())?;
        bytes.truncate(length);
        Some(bytes)
    }

    fn write(self, bytes: &[u8]) -> bool {
        let is_written =
            self.keys().zip(bytes.chunks(LONGEST_CHUNK)).all(|(key, chunk)| store::set(&key, chunk).is_ok());
        if !is_written {
            self.delete();
        }
        is_written
    }

    fn delete(self) {
        for key in self.keys() {
            let _ = store::delete(&key);
        }
    }
}

/// The oldest first. Whatever has expired, or is not understood, is deleted.
fn list() -> Vec<Stored> {
    let now = time::now();
    let mut values = Vec::new();
    for key in store::keys(FAMILY).unwrap_or_default() {
        match Stored::parse(&key).filter(|stored| stored.time.abs_diff(now) < LIFETIME as u64) {
            Some(stored) => values.push(stored),
            None => drop(store::delete(&key)),
        }
    }
    values.sort();
    values.dedup();
    values
}

pub fn load(name: u64) -> Option<Vec<u8>> {
    list().into_iter().rev().filter(|stored| stored.name == name).find_map(Stored::read)
}

/// Says whether the value was stored.
pub fn save(name: u64, mut bytes: Vec<u8>) -> bool {
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    if bytes.len() > MOST_BYTES {
        return false;
    }
    let (mut replaced, mut others): (Vec<Stored>, Vec<Stored>) = list().into_iter().partition(|old| old.name == name);
    let total = |values: &[Stored]| values.iter().map(|stored| stored.size).sum::<usize>();
    while others.len() >= MOST_VALUES || total(&others) + bytes.len() > MOST_BYTES {
        others.remove(0).delete();
    }
    // It must be later than what it replaces, however coarse the clock is.
    let time = replaced.last().map_or(Nanos::MIN, |old| old.time + 1).max(time::now());
    let stored = Stored { time, name, size: bytes.len() };
    let is_written = stored.write(&bytes);
    for old in replaced.drain(..) {
        old.delete();
    }
    // The store may have had no room for both.
    is_written || stored.write(&bytes)
}

pub fn delete(name: u64) {
    for stored in list().into_iter().filter(|stored| stored.name == name) {
        stored.delete();
    }
}
