//! The servers in a client's config, as `cubby import` needs them.

mod entry;
mod npx;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value};

pub use self::entry::{NpxServer, Setting};
use super::clients::Client;
use super::config::{ClientConfig, is_cubby, project_file};

/// One table of servers in one of a client's files.
#[derive(Clone)]
pub struct ServerList {
    pub client: Client,
    pub file: PathBuf,
    /// The keys that lead to the table.
    pub keys: Vec<String>,
    /// The project that it is for, if only for one.
    pub project: Option<PathBuf>,
}

impl ServerList {
    /// The one for all of the user's projects.
    pub fn of_user(client: Client) -> Result<Self> {
        let file = client.user_file().context("cannot find your home folder. Set HOME")?;
        Ok(Self { client, file, keys: vec![client.setup().servers_key.to_owned()], project: None })
    }

    /// The project's own file, and its section in the user's file if the client keeps one.
    pub fn of_project(client: Client, root: &Path) -> Result<Vec<Self>> {
        let user = Self { project: Some(root.to_owned()), ..Self::of_user(client)? };
        let file = project_file(client, root)
            .with_context(|| format!("{} has one config for all projects, so omit --project", client.title()))?;
        let mut lists = vec![Self { file, ..user.clone() }];
        if let Some(projects) = client.setup().projects_key {
            let keys = vec![projects.to_owned(), root.display().to_string(), client.setup().servers_key.to_owned()];
            lists.push(Self { keys, ..user });
        }
        Ok(lists)
    }

    pub fn open(&self) -> Result<ClientConfig> {
        ClientConfig::read(self.client, self.file.clone())
    }

    /// Its entries by name, as they are in `config`.
    pub fn entries(&self, config: &ClientConfig) -> Result<Map<String, Value>> {
        let contents = Value::Object(config.contents()?);
        let table = self.keys.iter().fold(&contents, |table, key| &table[key]);
        Ok(table.as_object().cloned().unwrap_or_default())
    }

    /// The name and the entry with which this list starts Cubby.
    pub fn cubby(&self, config: &ClientConfig) -> Result<Option<(String, Value)>> {
        Ok(self.entries(config)?.into_iter().find(|(name, entry)| is_cubby(name, entry)))
    }
}

/// The projects that have servers of their own in the user's file.
pub fn projects_with_servers(config: &ClientConfig) -> Result<Vec<String>> {
    let setup = config.client.setup();
    let Some(key) = setup.projects_key else { return Ok(Vec::new()) };
    let contents = config.contents()?;
    let projects = contents.get(key).and_then(Value::as_object).into_iter().flatten();
    let has_servers =
        |project: &Value| project[setup.servers_key].as_object().is_some_and(|servers| !servers.is_empty());
    Ok(projects.filter(|(_, project)| has_servers(project)).map(|(root, _)| root.clone()).collect())
}
