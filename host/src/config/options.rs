//! The command line's choices, resolved once at start.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Config, Home};
use crate::oauth::LoginFile;
use crate::paths;
use crate::policy::{Grants, SecretSource};
use crate::text::shell_line;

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
    /// Whether `reads` take the place of the paths that the config grants.
    pub only_reads: bool,
    /// Files that flags name as holding secrets. No grant may reach them.
    pub secret_files: Vec<PathBuf>,
}

impl Options {
    /// What a command gets with no flags.
    pub fn new(home: Home) -> Self {
        Self {
            config_file: home.config(),
            plugin_folders: vec![home.plugins()],
            bundled: true,
            only: Vec::new(),
            reads: Vec::new(),
            only_reads: false,
            secret_files: Vec::new(),
            home,
        }
    }

    pub fn load_config(&self) -> Result<Config> {
        Config::load(&self.config_file)
    }

    /// Cubby's own config, if `--config` names another.
    pub fn load_unused_default_config(&self) -> Result<Option<Config>> {
        if self.uses_own_config() {
            return Ok(None);
        }
        Config::load(&self.home.config()).map(Some)
    }

    /// Whether the config in use is the one in Cubby's folder. One that `--config` names may have come with a project.
    pub fn uses_own_config(&self) -> bool {
        self.config_file == self.home.config() || paths::real(&self.home.config()) == paths::real(&self.config_file)
    }

    /// Deletes the typed secrets and the logins among the `old` grants that neither `config` nor the default config still names.
    pub fn delete_unused_secrets(&self, old: &Grants, config: &Config) {
        // A default config that cannot be read may name any of them.
        let Ok(default) = self.load_unused_default_config() else { return };
        for grant in old.secrets.values() {
            if let SecretSource::File(file) | SecretSource::Login(file) = &grant.source
                && file.parent() == Some(&self.home.secrets())
                && default.iter().chain([config]).flat_map(Config::secret_files).all(|used| used != file)
            {
                match grant.source.login_file() {
                    Some(file) => LoginFile(file).forget(),
                    None => _ = fs::remove_file(file),
                }
            }
        }
    }

    /// What a suggested command needs in order to reach the config that is in use, and to find this plugin's file.
    pub fn location_flags(&self, plugin_file: Option<&Path>) -> Vec<String> {
        let mut flags = Vec::new();
        if self.config_file != self.home.config() {
            flags.extend(["--config".into(), self.config_file.to_string_lossy().into_owned()]);
        }
        if let Some(folder) = plugin_file.and_then(Path::parent).filter(|folder| *folder != self.home.plugins()) {
            flags.extend(["--plugins".into(), folder.to_string_lossy().into_owned()]);
        }
        flags
    }

    /// `cubby WORDS` with those flags, ready for a shell.
    pub fn command(&self, words: &[&str], plugin_file: Option<&Path>) -> String {
        let flags = self.location_flags(plugin_file);
        let words = words.iter().copied().chain(flags.iter().map(String::as_str));
        format!("cubby {}", shell_line(words))
    }

    pub fn reads_of<'a>(&'a self, plugin: &'a str) -> impl Iterator<Item = &'a PathBuf> {
        self.reads.iter().filter(move |(name, _)| name == plugin).map(|(_, path)| path)
    }
}
