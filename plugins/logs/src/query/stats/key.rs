//! A group's bucket and field values, packed into bytes that can be hashed at once.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::mask;
use crate::short::{self, Cell};
use crate::time::Nanos;

/// A longer value is kept as its start and a hash of the whole.
const LONGEST_VALUE: usize = 1024;
const MISSING: u16 = u16::MAX;
pub const NO_TIME: Nanos = Nanos::MIN;

#[derive(Clone, Default, Eq, Serialize, Deserialize)]
pub struct Key(#[serde(with = "serde_bytes")] Vec<u8>);

impl Key {
    /// Most keys are short enough to be hashed and compared as four numbers.
    #[inline(always)]
    fn words(&self) -> Option<(u64, u64, u64, u64)> {
        let ([first, second, third, fourth], word) = (short::parts(self)?, u64::from_le_bytes);
        Some((word(first), word(second), word(third), word(fourth)))
    }
}

impl Deref for Key {
    type Target = Vec<u8>;

    #[inline(always)]
    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl PartialEq for Key {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.words().map_or_else(|| self.0 == other.0, |ours| Some(ours) == other.words())
    }
}

impl Hash for Key {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Some((first, second, third, fourth)) = self.words() else { return hash_long(self, hasher) };
        hasher.write_u128(u128::from(first) << 64 | u128::from(second));
        hasher.write_u128(u128::from(third) << 64 | u128::from(fourth));
    }
}

#[inline(never)]
fn hash_long(key: &[u8], hasher: &mut impl Hasher) {
    hasher.write(key);
}

#[inline]
pub fn start(bucket: Option<Nanos>, Key(key): &mut Key) {
    key.clear();
    key.extend_from_slice(&bucket.unwrap_or(NO_TIME).to_le_bytes());
}

#[inline(always)]
pub fn push(value: &Cell, Key(key): &mut Key) {
    let Some((block, length)) = value.block() else { return push_any(value.get(), key) };
    key.extend_from_slice(&(length as u16).to_le_bytes());
    // A copy of a fixed length needs no call.
    let end = key.len() + length;
    key.extend_from_slice(block);
    key.truncate(end);
}

#[inline(never)]
fn push_any(value: Option<&[u8]>, key: &mut Vec<u8>) {
    match value {
        None => key.extend_from_slice(&MISSING.to_le_bytes()),
        Some(value) if value.len() > LONGEST_VALUE => push_any(Some(&shortened(value)), key),
        Some(value) => {
            key.extend_from_slice(&(value.len() as u16).to_le_bytes());
            key.extend_from_slice(value);
        }
    }
}

/// It is masked first, since the cut could part a secret from what it is recognised by.
#[cold]
fn shortened(value: &[u8]) -> Vec<u8> {
    let hash = format!("… {:016x}", xxh3_64(value));
    let mut text = mask::clean(value);
    text.truncate(text.floor_char_boundary(LONGEST_VALUE - hash.len()));
    (text + &hash).into_bytes()
}

pub fn bucket(key: &[u8]) -> Option<Nanos> {
    Some(Nanos::from_le_bytes(*key.first_chunk()?)).filter(|time| *time != NO_TIME)
}

pub fn values(key: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
    let mut rest = key.get(size_of::<Nanos>()..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (length, after) = rest.split_first_chunk()?;
        rest = after;
        match u16::from_le_bytes(*length) {
            MISSING => Some(None),
            length => rest.split_off(..usize::from(length)).map(Some),
        }
    })
}
