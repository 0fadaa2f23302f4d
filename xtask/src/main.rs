//! `cargo xtask TASK`.

use anyhow::{Result, bail};

const USAGE: &str = "\
usage: cargo xtask plugins [--all | NAME...]   rebuild the stale plugins, all, or those named
       cargo xtask plugins node                rebuild the Node runtime
       cargo xtask sdk                         copy the WIT into each SDK, and pack the Rust SDK for `cubby new`
       cargo xtask dist [--target TRIPLE] [--profile NAME | --binary FILE] [--out DIR]   make the packages
       cargo xtask bench [calls | logs | stats | npm | openapi | layouts | large] [--cubby FILE]
                         [--against FILE] [--rounds N] [--mib N] [--chart FILE]";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first() {
        Some((task, rest)) if task == "plugins" => xtask::plugins::rebuild(rest),
        Some((task, [])) if task == "sdk" => xtask::sdk_archive::write(),
        Some((task, rest)) if task == "dist" => xtask::dist::run(rest),
        Some((task, rest)) if task == "bench" => xtask::bench::run(rest),
        _ => bail!(USAGE),
    }
}
