//! The command line's choices, resolved once at start.

use std::path::PathBuf;

use anyhow::Result;

use super::{Config, Home};

/// Every path here is absolute.
#[derive(Clone, Debug)]
pub struct Options {
    pub home: Home,
    pub config_file: PathBuf,
    /// Where two hold the same name, the earlier wins.
    pub plugin_folders: Vec<PathBuf>,
    pub bundled: bool,
    /// If not empty, only these plugins load.
    pub only: Vec<String>,
    /// Read grants for this run: a plugin's name and a path.
    pub reads: Vec<(String, PathBuf)>,
    /// Files that flags name as holding secrets. No grant may reach them.
    pub secret_files: Vec<PathBuf>,
}

impl Options {
    /// What a command gets with no flags.
    pub fn new(home: Home) -> Self {
        let (config_file, plugin_folders) = (home.config(), vec![home.plugins()]);
        let (only, reads, secret_files) = Default::default();
        Self { home, config_file, plugin_folders, bundled: true, only, reads, secret_files }
    }

    pub fn load_config(&self) -> Result<Config> {
        Config::load(&self.config_file)
    }

    pub fn reads_of<'a>(&'a self, plugin: &'a str) -> impl Iterator<Item = &'a PathBuf> {
        self.reads.iter().filter(move |(name, _)| name == plugin).map(|(_, path)| path)
    }
}
