//! A scratch Cubby, and a raw MCP client for it.

mod client;
pub mod components;
pub mod mcp;
pub mod model;
pub mod npm;
#[cfg(target_os = "linux")]
mod process;
mod scratch;
mod site;
#[cfg(unix)]
mod stand_in;
#[cfg(unix)]
mod terminal;
pub mod web;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub use client::{Client, text_of};
#[cfg(target_os = "linux")]
pub use process::Usage;
pub use scratch::{Ran, Scratch};
pub use site::{Received, Site, with_tls};
#[cfg(unix)]
pub use stand_in::{Background, StandIn, respond};
#[cfg(unix)]
pub use terminal::Terminal;

/// Only a broken test waits this long. It is generous because the machine may be busy.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A path in the repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The built file of a fixture plugin.
pub fn fixture(name: &str) -> PathBuf {
    repo(&format!("tests/fixtures/{name}.wasm"))
}

/// Keeps the machine's own proxies and CAs from a command.
pub fn forget_proxies(command: &mut Command) {
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "CUBBY_CA_FILE"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let begun = Instant::now();
    while !holds() {
        assert!(begun.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Checks the most memory that a running process has had resident. Only Linux tells.
#[track_caller]
pub fn assert_peak_under(_pid: u32, _mib: u64) {
    #[cfg(target_os = "linux")]
    {
        let usage = Usage::of(_pid);
        assert!(usage.peak_mib < _mib, "{usage:?}");
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}
