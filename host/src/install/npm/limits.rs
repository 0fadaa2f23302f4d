//! How much one server may bring with it.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, ensure};

use crate::text::size;

pub const MAX_PACKAGES: usize = 2000;
/// How deeply `node_modules` folders may nest.
pub const MAX_DEPTH: usize = 24;
/// For one package's archive, or its list of versions.
pub const MAX_DOWNLOAD: u64 = 256 << 20;
/// Names that are looked up. Some are optional, and are never installed.
pub const MAX_LOOKUPS: usize = 2 * MAX_PACKAGES;
/// For a `package.json` or a shrinkwrap. Parsed, they take many times their size.
pub const MAX_JSON: u64 = 8 << 20;
pub const MAX_UNPACKED: u64 = 1 << 30;
const MAX_FILES: u64 = 200_000;

/// What all of a server's packages have unpacked so far.
#[derive(Default)]
pub struct Budget {
    files: AtomicU64,
    bytes: AtomicU64,
}

impl Budget {
    /// Called before an entry is read.
    pub fn charge(&self, bytes: u64) -> Result<()> {
        let files = self.files.fetch_add(1, Ordering::Relaxed) + 1;
        ensure!(
            files <= MAX_FILES,
            "the server's packages contain more than {MAX_FILES} files, which is Cubby's limit"
        );
        let bytes = bytes.min(MAX_UNPACKED + 1);
        let total = self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes;
        ensure!(
            total <= MAX_UNPACKED,
            "the server's packages unpack to more than {}, which is Cubby's limit",
            size(MAX_UNPACKED)
        );
        Ok(())
    }
}
