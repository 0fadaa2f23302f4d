//! Counts distinct values by their 64-bit hashes.
//!
//! When there are too many, only the hashes that end in enough zero bits are kept, and each stands for
//! those that were not. Two such samples merge into a sample of the union.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub const MOST_EXACT: usize = 100_000;
/// A sample is never thinned below this, at which its usual error is about 3%.
const FEWEST_KEPT: usize = 1000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Distinct {
    hashes: HashSet<u64>,
    zero_bits: u32,
}

impl Distinct {
    #[inline]
    pub fn add(&mut self, value: &[u8]) {
        self.add_hash(xxh3_64(value));
    }

    #[inline]
    fn add_hash(&mut self, hash: u64) {
        if hash.trailing_zeros() >= self.zero_bits && self.hashes.insert(hash) && self.hashes.len() > MOST_EXACT {
            self.require(self.zero_bits + 1);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        if other.zero_bits > self.zero_bits {
            self.require(other.zero_bits);
        }
        for hash in &other.hashes {
            self.add_hash(*hash);
        }
    }

    /// Gives up accuracy for half of its memory.
    pub fn thin(&mut self) {
        if self.hashes.len() >= 2 * FEWEST_KEPT {
            self.require(self.zero_bits + 1);
        }
    }

    fn require(&mut self, zero_bits: u32) {
        self.zero_bits = zero_bits;
        self.hashes.retain(|hash| hash.trailing_zeros() >= zero_bits);
        self.hashes.shrink_to_fit();
    }

    pub fn count(&self) -> u64 {
        (self.hashes.len() as u64).checked_shl(self.zero_bits).unwrap_or(u64::MAX)
    }

    pub fn is_exact(&self) -> bool {
        self.zero_bits == 0
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        self.hashes.capacity() * 11
    }
}
