//! A group's bucket and field values, packed into bytes that can be hashed at once.

use xxhash_rust::xxh3::xxh3_64;

use crate::mask;
use crate::time::Nanos;

/// A longer value is kept as its start and a hash of the whole.
const LONGEST_VALUE: usize = 1024;
const MISSING: u16 = u16::MAX;
const NO_TIME: Nanos = Nanos::MIN;

#[inline]
pub fn start(bucket: Option<Nanos>, key: &mut Vec<u8>) {
    key.clear();
    key.extend_from_slice(&bucket.unwrap_or(NO_TIME).to_le_bytes());
}

#[inline]
pub fn push(value: Option<&[u8]>, key: &mut Vec<u8>) {
    match value {
        None => key.extend_from_slice(&MISSING.to_le_bytes()),
        Some(value) if value.len() > LONGEST_VALUE => push(Some(&shortened(value)), key),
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
