//! Loads a component that is not installed.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use crate::config::{Config, Limits, Options};
use crate::sandbox::{Code, LoadOptions, PluginContext, Profile, Sandbox};

/// It shares the user's compile cache and limits, and none of their grants or data.
pub struct Loader {
    pub sandbox: Arc<Sandbox>,
    config: Config,
}

impl Loader {
    pub fn new(options: &Options) -> Result<Self> {
        options.home.create()?;
        Ok(Self { sandbox: Sandbox::new(&options.home), config: options.load_config()? })
    }

    pub async fn load(&self, file: &Path) -> Result<Arc<Code>> {
        let limits = LoadOptions::new(&file.file_stem().unwrap_or_default().to_string_lossy(), &self.config);
        let code = self.sandbox.load(file, &limits).await;
        code.map_err(|error| anyhow!("{} does not load: {}.", file.display(), error.to_string().trim_end_matches('.')))
    }

    pub fn limits(&self, name: &str) -> Limits {
        Limits::of(self.config.plugin(name))
    }

    /// What a plugin has before the user grants anything, short of its store.
    pub fn bare_profile(&self, name: &str) -> Profile {
        let context = PluginContext::new(name, self.limits(name), self.config.path.clone());
        self.sandbox.profile(context, None)
    }
}
