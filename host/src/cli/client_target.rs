//! The flags that `install` and `uninstall` share.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use clap::builder::PossibleValue;
use similar::TextDiff;

use super::terminal;
use crate::config::Home;
use crate::editors::clients::Client;
use crate::editors::config::{ClientConfig, project_file, project_root};

impl ValueEnum for Client {
    fn value_variants<'a>() -> &'a [Self] {
        Self::all()
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.id()))
    }
}

/// Which config file `install` and `uninstall` change.
#[derive(clap::Args)]
pub struct Target {
    /// The MCP client: an editor or assistant
    #[arg(ignore_case = true)]
    pub client: Client,

    /// Change this project's config instead of your user config
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,

    /// Show the change without writing it
    #[arg(long)]
    pub dry_run: bool,
}

impl Target {
    pub fn open(&self) -> Result<ClientConfig> {
        let client = self.client;
        let path = match &self.project {
            None => client.user_file().context("cannot find your home folder. Set HOME")?,
            Some(project) => project_file(client, &project_root(project)?)
                .with_context(|| format!("{} has one config for all projects, so omit --project", client.title()))?,
        };
        ClientConfig::read(client, path)
    }

    /// Saves `edited`, or in a dry run shows it. Returns whether the file was written.
    pub fn apply(&self, config: &ClientConfig, edited: &str) -> Result<bool> {
        if self.dry_run {
            let name = config.path.display().to_string();
            let diff = TextDiff::from_lines(config.text.as_deref().unwrap_or_default(), edited);
            let mut diff = diff.unified_diff();
            terminal::print(&format!("{}This was a dry run: nothing was written.", diff.header(&name, &name)))?;
            return Ok(false);
        }
        let backups = Home::locate()?.root().join("backups");
        if let Some(backup) = config.save(edited, &backups)? {
            terminal::report(&format!("Saved the previous file as {}", backup.display()));
        }
        Ok(true)
    }
}
