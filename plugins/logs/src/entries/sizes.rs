//! The sizes that bound the work of reading.

use serde::{Deserialize, Serialize};

const MIB: usize = 1 << 20;

/// No answer depends on these, but for `longest_entry`. Tests make them tiny to show it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sizes {
    /// How much is read at a time.
    pub step: usize,
    /// The least that one summary covers.
    pub block: u64,
    /// The least work that is worth another instance.
    pub piece: u64,
    /// A smaller file is cheap to read again, and is left out of the store.
    pub cached_file: u64,
    pub longest_entry: usize,
    pub zstd_window: u64,
    /// Whether shapes, skimming, cuts, pieces and the block index are used. Without them, every
    /// line is read in full and in order, which is what tests compare the fast paths with.
    pub takes_shortcuts: bool,
}

impl Default for Sizes {
    fn default() -> Self {
        let mib = MIB as u64;
        Self {
            step: 120 * 1024,
            block: mib / 2,
            piece: mib,
            cached_file: mib / 4,
            longest_entry: 16 * MIB,
            zstd_window: 64 * mib,
            takes_shortcuts: true,
        }
    }
}

impl Sizes {
    /// Pieces share the call's memory, so they hand back any work that needs much of it.
    pub fn for_piece(self) -> Self {
        Self { longest_entry: self.longest_entry.min(2 * MIB), zstd_window: 8 * MIB as u64, ..self }
    }
}
