//! The sizes that bound the work of reading.

use serde::{Deserialize, Serialize};

const MIB: usize = 1 << 20;

/// No answer depends on these, but for `longest_entry` and `reach`. Tests make them tiny to show it.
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
    /// An entry in an envelope ends once other writers have written this much since its last line. It takes
    /// no ordinary lines of text past this distance from its first. This is what gives such files cuts.
    pub reach: u64,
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
            reach: mib / 4,
            zstd_window: 64 * mib,
            takes_shortcuts: true,
        }
    }
}

impl Sizes {
    /// The text in which one cut is looked for. A soft cut may need a reach before it, and always needs one after it.
    pub fn cell(self) -> u64 {
        4 * self.reach
    }

    /// Pieces share the call's memory, so they hand back any work that needs much of it.
    pub fn for_piece(self) -> Self {
        Self { longest_entry: self.longest_entry.min(2 * MIB), zstd_window: 8 * MIB as u64, ..self }
    }
}
