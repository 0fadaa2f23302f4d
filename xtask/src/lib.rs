//! Cubby's own build and benchmark tasks.

use std::path::{Path, PathBuf};
use std::process::Command;

pub mod bench;
pub mod dist;
pub mod node_runtime;
pub mod plugins;
pub mod sdk_archive;
pub mod sdk_copies;
pub mod sources;

/// The repository's root.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}

fn target_folder() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(root());
    command
}
