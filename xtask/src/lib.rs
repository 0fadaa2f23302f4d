//! Cubby's own build and benchmark tasks.

use std::path::Path;

pub mod plugins;
pub mod sdk_archive;
mod sources;

/// The repository's root.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}
