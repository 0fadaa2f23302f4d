//! The commands and the recipes that bundled and pinned plugins declare, and who gets which name.
//!
//! This reads only descriptions, and starts no catalog, so that `cubby --help` stays quick and leaves no record.

use std::sync::Arc;

use super::discovery::{self, Location};
use super::naming::winner;
use crate::config::{Config, Options};
use crate::install::bundled::BUNDLED;
use crate::install::{Trust, is_pinned};
use crate::model::{CommandInfo, Manifest, Recipe};
use crate::sandbox::{LoadOptions, Sandbox};

pub type PluginCommand = Declared<CommandInfo>;

pub struct Declared<T> {
    /// What the user types: the declared name, or `PLUGIN_NAME` if the plugin does not get that.
    pub name: String,
    pub info: T,
    pub plugin: String,
    pub digest: String,
    pub manifest: Arc<Manifest>,
    /// A bundled plugin that is disabled still keeps its names from others.
    pub is_enabled: bool,
    trust: Trust,
}

/// Gives one kind of a manifest's declarations, each with its name.
type Select<T> = fn(&Manifest) -> Vec<(String, T)>;

/// In order of name. No plugin gets a name that `is_reserved`. Pinned files are not read if a bundled plugin has the
/// command that is `wanted`.
pub async fn plugin_commands(
    options: &Options,
    wanted: Option<&str>,
    is_reserved: impl Fn(&str) -> bool,
) -> Vec<PluginCommand> {
    let select: Select<_> = |manifest| manifest.commands.iter().map(|info| (info.name.clone(), info.clone())).collect();
    find(options, wanted, is_reserved, select).await
}

/// In order of name.
pub async fn plugin_recipes(options: &Options) -> Vec<Declared<Recipe>> {
    let select: Select<_> = |manifest| manifest.recipes.iter().map(|info| (info.name.clone(), info.clone())).collect();
    find(options, None, |_| false, select).await
}

async fn find<T>(
    options: &Options,
    wanted: Option<&str>,
    is_reserved: impl Fn(&str) -> bool,
    select: Select<T>,
) -> Vec<Declared<T>> {
    // Help must work with a broken config. Running a command reports it.
    let config = options.load_config().unwrap_or_default();
    let candidates = discovery::scan(options, &config).candidates;
    let mut claims = Vec::new();
    for bundled in BUNDLED {
        let origin = candidates.get(bundled.name).map(|candidate| &candidate.origin);
        let is_replaced = matches!(origin, Some(Location::File(_)));
        if !is_replaced && let Some(manifest) = bundled.recorded_manifest() {
            claims.extend(declared(bundled.name, bundled.digest, manifest, &config, select));
        }
    }
    if !claims.iter().any(|claim| Some(claim.name.as_str()) == wanted) {
        let sandbox = Sandbox::new(&options.home);
        for (name, candidate) in candidates.iter().filter(|(name, _)| is_pinned(config.plugin(name))) {
            if let Some(file) = candidate.origin.file()
                && let Ok(code) = sandbox.load(file, &LoadOptions::new(name, &config)).await
            {
                claims.extend(declared(name, &code.digest, code.manifest.clone(), &config, select));
            }
        }
    }
    claims.retain(|claim| claim.trust >= Trust::Pinned);
    assign_names(&mut claims, &is_reserved);
    claims.retain(|claim| !is_reserved(&claim.name));
    claims.sort_by(|a, b| a.name.cmp(&b.name));
    claims
}

fn declared<T>(plugin: &str, digest: &str, manifest: Manifest, config: &Config, select: Select<T>) -> Vec<Declared<T>> {
    let manifest = Arc::new(manifest);
    let claim = |(name, info)| Declared {
        name,
        info,
        plugin: plugin.into(),
        digest: digest.into(),
        manifest: manifest.clone(),
        is_enabled: config.plugin(plugin).enabled != Some(false),
        trust: Trust::of(plugin, digest, config.plugin(plugin)),
    };
    select(&manifest).into_iter().map(claim).collect()
}

/// A declared name has no `_`, so the new names are free.
fn assign_names<T>(claims: &mut [Declared<T>], is_reserved: impl Fn(&str) -> bool) {
    let keeps_its_name = |claim: &Declared<T>| {
        let rivals: Vec<_> = claims.iter().filter(|other| other.name == claim.name).collect();
        let best = winner(&rivals, |rival| (rival.trust, ()));
        !is_reserved(&claim.name) && best.is_some_and(|index| rivals[index].plugin == claim.plugin)
    };
    let kept: Vec<bool> = claims.iter().map(keeps_its_name).collect();
    for (claim, is_kept) in claims.iter_mut().zip(kept) {
        if !is_kept {
            claim.name = format!("{}_{}", claim.plugin, claim.name);
        }
    }
}
