//! What a person needs to know before trusting a plugin, or a new version of it.

use indicatif::HumanCount;

use super::{offer, terminal};
use crate::install::{FetchedPlugin, Installer};
use crate::model::{Manifest, Skipped};
use crate::text::{one_line, shell_word, shorten};

const MAX_SKIPPED_SHOWN: usize = 10;

pub fn overview(name: &str, plugin: &FetchedPlugin) -> String {
    let manifest = &plugin.manifest;
    let mut lines = vec![format!("{name} {}", one_line(&manifest.version))];
    if !manifest.description.is_empty() {
        lines.push(format!("  {}", shorten(&one_line(&manifest.description), 300)));
    }
    lines.push(provenance(plugin));
    let tools: Vec<_> = manifest.tools.iter().map(|tool| one_line(&tool.name)).collect();
    let prompts: Vec<_> = manifest.prompts.iter().map(|prompt| one_line(&prompt.name)).collect();
    let mut commands: Vec<_> = manifest.commands.iter().map(|command| format!("cubby {}", command.name)).collect();
    commands.extend(manifest.recipes.iter().map(|recipe| format!("cubby connect {}", recipe.name)));
    for (heading, names) in [("Tools", tools), ("Prompts", prompts), ("Commands", commands)] {
        if !names.is_empty() {
            lines.push(format!("{heading}: {}", names.join(", ")));
        }
    }
    if manifest.has_resources {
        lines.push("It serves resources.".to_owned());
    }
    if !manifest.contents.is_empty() {
        let count = HumanCount(manifest.contents.len() as u64);
        let noun = if count.0 == 1 { "entry" } else { "entries" };
        lines.push(format!("It lists {count} {noun}; see `cubby inspect {}`.", shell_word(name)));
    }
    lines.extend(Skipped::summarize(&manifest.skipped, MAX_SKIPPED_SHOWN, name).iter().map(|line| one_line(line)));
    lines.push(if manifest.access.is_empty() { "It asks for no access." } else { "It asks to:" }.to_owned());
    for request in &manifest.access {
        let optional = if request.is_optional() { " (optional)" } else { "" };
        lines.push(format!("  {}", one_line(&format!("{request}{optional}: {}", request.reason))));
    }
    lines.join("\n")
}

/// `part` is as for [`offer::changes_of`].
pub fn changes(name: &str, part: &str, old: Option<&Manifest>, plugin: &FetchedPlugin) -> String {
    let new = &plugin.manifest;
    let from = old.map(|old| format!("{} -> ", one_line(&old.version))).unwrap_or_default();
    format!("{name} {from}{}\n{}\n{}", one_line(&new.version), provenance(plugin), offer::changes_of(part, old, new))
}

/// Every config shares the plugins folder, so a change made under `--config` matters to the default one too.
pub fn report_default_config(installer: &Installer, name: &str) {
    if let Some(config) = installer.default_config.as_ref().filter(|config| config.plugins.contains_key(name)) {
        terminal::report(&format!("{} also has an entry for {name}, which was not changed.", config.path.display()));
    }
}

fn provenance(plugin: &FetchedPlugin) -> String {
    let mut source = one_line(&plugin.source.to_string());
    if let Some(server) = plugin.server.as_ref().filter(|server| server.package_count > 1) {
        source += &format!(", in {} packages", server.package_count);
    }
    format!("  from    {source}\n  sha256  {}", plugin.digest)
}
