//! `cargo xtask TASK`.

use anyhow::{Result, bail};

const USAGE: &str = "usage: cargo xtask plugins [--all | NAME...]   rebuild the stale plugins, all, or those named";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first() {
        Some((task, rest)) if task == "plugins" => xtask::plugins::rebuild(rest),
        _ => bail!(USAGE),
    }
}
