//! A set of hashes in bounded memory: a Bloom filter. It may hold one that was never put in.

use serde::{Deserialize, Serialize};

const BYTES: usize = 1 << 15;

/// It takes no memory until something is put in.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Forgotten(#[serde(with = "serde_bytes")] Vec<u8>);

/// Each is a byte's index and a mask.
fn bits(hash: u64) -> [(usize, u8); 2] {
    [hash as u32, (hash >> 32) as u32].map(|half| (half as usize / 8 % BYTES, 1 << (half % 8)))
}

impl Forgotten {
    pub fn insert(&mut self, hash: u64) {
        self.0.resize(BYTES, 0);
        for (index, mask) in bits(hash) {
            self.0[index] |= mask;
        }
    }

    pub fn may_hold(&self, hash: u64) -> bool {
        bits(hash).into_iter().all(|(index, mask)| self.0.get(index).is_some_and(|byte| byte & mask != 0))
    }

    pub fn merge(&mut self, other: Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        for (ours, theirs) in self.0.iter_mut().zip(other.0) {
            *ours |= theirs;
        }
    }
}
