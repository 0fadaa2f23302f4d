//! Loads one installed plugin, for the commands that are about one.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::block_on;
use crate::catalog::{Catalog, Plugin, Snapshot, Watch};
use crate::config::{Options, PluginConfig};
use crate::install::{Approval, pinned_manifest};
use crate::model::Manifest;

pub struct Installed {
    pub plugin: Arc<Plugin>,
    pub options: Options,
    snapshot: Arc<Snapshot>,
}

impl Installed {
    pub fn load(options: Options, name: &str) -> Result<Self> {
        let snapshot = load_only(&options, vec![name.into()])?;
        if let Some(plugin) = snapshot.plugin(name).cloned() {
            return Ok(Self { plugin, options, snapshot });
        }
        let enable = options.command(&["enable", name], None);
        ensure!(
            snapshot.config.plugin(name).enabled != Some(false),
            "the plugin {name} is disabled. Enable it with: {enable}"
        );
        match snapshot.problems.iter().find(|problem| problem.plugin.is_some()) {
            Some(problem) => bail!("{}", problem.text),
            None => bail!("there is no plugin named {name}. `cubby list` shows the installed plugins"),
        }
    }

    /// Its table in the config.
    pub fn config(&self) -> &PluginConfig {
        self.snapshot.config.plugin(self.plugin.name())
    }

    pub fn problems(&self) -> impl Iterator<Item = String> {
        self.snapshot.problems.iter().filter(|problem| problem.plugin.is_some()).map(|problem| problem.text.clone())
    }

    /// What the pinned file said of itself, if that is still on record.
    pub fn pinned_manifest(&self) -> Option<Manifest> {
        pinned_manifest(self.plugin.name(), &self.snapshot.config, &self.options.home)
    }

    pub fn approval(&self) -> Approval<'_> {
        Approval { name: self.plugin.name(), digest: self.plugin.digest(), seen: &self.snapshot.config }
    }
}

/// What a server would serve of these plugins alone, once they have all loaded.
pub fn load_only(options: &Options, only: Vec<String>) -> Result<Arc<Snapshot>> {
    block_on(async {
        let catalog = Catalog::start(Options { only, ..options.clone() }, Watch::No)?;
        let snapshot = catalog.snapshot().await;
        catalog.close();
        Ok(snapshot)
    })
}
