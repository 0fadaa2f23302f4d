//! Reads and edits the file in which an MCP client lists its servers. Whatever else the file holds is kept.

mod file;
mod json;
mod toml;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::clients::{Client, Format};

/// The name that Cubby goes by in a client's config.
pub const SERVER_NAME: &str = "cubby";

/// Keys that make an entry a remote server, which cannot stand beside a command.
pub const URL_KEYS: [&str; 2] = ["url", "serverUrl"];

const BOM: &str = "\u{feff}";

/// Whether an entry goes by Cubby's name, or runs a program of that name.
pub fn is_cubby(name: &str, entry: &Value) -> bool {
    let program = entry["command"].as_str().and_then(|command| Path::new(command).file_stem());
    name == SERVER_NAME || program.is_some_and(|program| program.eq_ignore_ascii_case("cubby"))
}

pub fn is_switched_off(entry: &Value) -> bool {
    entry["disabled"] == true || entry["enabled"] == false
}

pub fn project_root(project: &Path) -> Result<PathBuf> {
    let root = dunce::canonicalize(project).ok().filter(|root| root.is_dir());
    root.with_context(|| format!("{} is not a folder. Pass the project's root folder to --project", project.display()))
}

pub fn project_file(client: Client, root: &Path) -> Option<PathBuf> {
    Some(root.join(PathBuf::from_iter(client.setup().project_file?.split('/'))))
}

/// How a client starts Cubby.
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

#[derive(Clone)]
pub struct ClientConfig {
    pub client: Client,
    pub path: PathBuf,
    /// `None` if there is no file yet.
    pub text: Option<String>,
}

impl ClientConfig {
    pub fn read(client: Client, path: PathBuf) -> Result<Self> {
        let text = file::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { client, path, text })
    }

    /// Replaces the file's text. Returns the copy of the old text that it made in `backups`.
    pub fn save(&self, edited: &str, backups: &Path) -> Result<Option<PathBuf>> {
        file::replace(&self.path, self.text.as_deref(), edited, backups, self.client.id())
            .with_context(|| format!("cannot change {}", self.path.display()))
    }

    /// The whole file as plain data.
    pub fn contents(&self) -> Result<Map<String, Value>> {
        let contents = match self.client.setup().format {
            Format::Toml => toml::contents(self.body()),
            Format::Json | Format::JsonWithComments => json::contents(self.body()),
        };
        contents.with_context(|| self.syntax_error())
    }

    /// The arguments in Cubby's entry, if the file has one.
    pub fn cubby_arguments(&self) -> Option<Vec<String>> {
        let contents = Value::Object(self.contents().ok()?);
        serde_json::from_value(contents[self.client.setup().servers_key][SERVER_NAME]["args"].clone()).ok()
    }

    /// The file's text with Cubby's entry set, or `None` if it is that already. Other keys of the entry stay.
    pub fn with_cubby(&self, launch: &Launch) -> Result<Option<String>> {
        let setup = self.client.setup();
        self.edited(match setup.format {
            Format::Toml => toml::set(self.body(), setup.servers_key, launch),
            Format::Json | Format::JsonWithComments => {
                json::set(self.body(), setup.servers_key, setup.entry_type, launch)
            }
        })
    }

    /// The file's text without Cubby's entry, or `None` if it has none.
    pub fn without_cubby(&self) -> Result<Option<String>> {
        self.without(&[self.client.setup().servers_key.to_owned()], SERVER_NAME)
    }

    /// Takes an entry out of the table at `keys`. Like the two below, it changes only the text in memory.
    pub fn remove_entry(&mut self, keys: &[String], name: &str) -> Result<()> {
        self.text = self.without(keys, name)?.or(self.text.take());
        Ok(())
    }

    /// Sets a variable in the `env` of the entry at `keys`.
    pub fn set_variable(&mut self, keys: &[String], name: &str, value: &str) -> Result<()> {
        let edited = self.edited(match self.client.setup().format {
            Format::Toml => toml::set_variable(self.body(), keys, name, value),
            Format::Json | Format::JsonWithComments => json::set_variable(self.body(), keys, name, value),
        })?;
        self.text = edited.or(self.text.take());
        Ok(())
    }

    /// Adds a name to the `env_vars` of the entry at `keys`. Only a client whose config is TOML has that key.
    pub fn inherit_variable(&mut self, keys: &[String], name: &str) -> Result<()> {
        self.text = self.edited(toml::inherit_variable(self.body(), keys, name))?.or(self.text.take());
        Ok(())
    }

    fn without(&self, keys: &[String], name: &str) -> Result<Option<String>> {
        self.edited(match self.client.setup().format {
            Format::Toml => toml::remove(self.body(), self.client.setup().servers_key, name),
            Format::Json | Format::JsonWithComments => json::remove(self.body(), keys, name),
        })
    }

    fn edited(&self, body: Result<Option<String>>) -> Result<Option<String>> {
        let bom = if self.text.as_ref().is_some_and(|text| text.starts_with(BOM)) { BOM } else { "" };
        Ok(body.with_context(|| self.syntax_error())?.map(|body| format!("{bom}{body}")))
    }

    fn body(&self) -> &str {
        let text = self.text.as_deref().unwrap_or_default();
        text.strip_prefix(BOM).unwrap_or(text)
    }

    fn syntax_error(&self) -> String {
        format!("{} was not changed, because it has an error that you must fix first", self.path.display())
    }
}
