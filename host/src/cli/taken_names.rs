//! Keeps a plugin that is about to be pinned off the names that others are serving.

use anyhow::Result;

use super::installed::load_only;
use super::{offer, terminal};
use crate::config::{Config, Options};
use crate::install::bundled::BUNDLED;
use crate::install::{Installer, Trust, is_pinned};
use crate::model::Manifest;

/// The tools and prompts that must be served as `PLUGIN_NAME`, because one of `others` serves their names now.
fn among(
    others: Vec<String>,
    options: &Options,
    plugin: &str,
    manifest: &Manifest,
    least: Trust,
) -> Result<Vec<String>> {
    if others.iter().all(|other| other == plugin) {
        return Ok(Vec::new());
    }
    // The plugin's present file counts too, since it may be what keeps another off a name.
    let only = others.into_iter().chain([plugin.to_owned()]).collect();
    Ok(load_only(options, only)?.names_taken(plugin, manifest, least))
}

/// For a file that is in place already. Pinning it is how the user prefers it to a file that is not pinned.
pub fn by_pinned(options: &Options, config: &Config, plugin: &str, manifest: &Manifest) -> Result<Vec<String>> {
    let pinned = config.plugins.iter().filter(|(_, table)| is_pinned(table)).map(|(name, _)| name.clone());
    among(pinned.collect(), options, plugin, manifest, Trust::Pinned)
}

/// For a file or settings that are about to be saved. Whatever is served now keeps its name.
pub fn by_installed(installer: &Installer, plugin: &str, manifest: &Manifest) -> Result<Vec<String>> {
    let bundled = BUNDLED.iter().map(|bundled| bundled.name.to_owned());
    let others = installer.names()?.into_iter().chain(bundled).collect();
    among(others, &installer.options, plugin, manifest, Trust::Unpinned)
}

pub fn report(plugin: &str, names: &[String]) {
    if !names.is_empty() {
        terminal::report(&describe(plugin, names));
    }
}

pub fn describe(plugin: &str, names: &[String]) -> String {
    let renamed = names.iter().map(|name| format!("{name} is served as {plugin}_{name}"));
    offer::section("Another plugin already uses these names", renamed)
}
