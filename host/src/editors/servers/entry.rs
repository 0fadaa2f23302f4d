//! One entry of a client's config that runs a package from npm.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::ServerList;
use super::npx::{self, NotNpx, Npx};
use crate::editors::clients::{Environment, WorkingDirectory};
use crate::editors::config::{URL_KEYS, is_switched_off};
use crate::editors::variables::{Reference, editor_variable, expand, unknown};

/// These are there for Node or for npx, and mean nothing in the sandbox.
const LAUNCHER_VARIABLES: [&str; 9] = [
    "PATH",
    "PATHEXT",
    "NODE_PATH",
    "NODE_OPTIONS",
    "NODE_NO_WARNINGS",
    "NVM_DIR",
    "SYSTEMROOT",
    "COMSPEC",
    "PROGRAMFILES",
];

/// It has no `Debug`, since its values may be secrets.
pub struct NpxServer {
    pub package: String,
    pub program: Option<String>,
    /// With the client's references filled in.
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, Setting>,
    /// Where its relative paths start. `None` if that is whichever project is open.
    pub folder: Option<PathBuf>,
    disabled_tools: Vec<String>,
    enabled_tools: Option<Vec<String>>,
}

/// What an entry says of one variable.
#[derive(Clone, PartialEq)]
pub enum Setting {
    Value(String),
    /// Text with a `${…}` that the client fills in each time.
    Reference(String),
    /// The client passes on its own variable of this name.
    Inherited,
}

impl NpxServer {
    /// An error says why the entry cannot be moved, and repeats none of its values.
    pub fn read(entry: &Value, list: &ServerList) -> Result<Self> {
        ensure!(URL_KEYS.iter().all(|key| entry.get(key).is_none()), "it is a remote server, so it runs no code here");
        let command = entry["command"].as_str().map(str::trim).filter(|command| !command.is_empty());
        let command = command.context("it has no command")?;
        let words = texts(&entry["args"]).context("its args are not a list of strings")?;
        let Npx { package, program, arguments } = npx::parse(command, &words)?;
        ensure!(!is_switched_off(entry), "it is disabled");
        ensure!(
            entry.get("envFile").is_none(),
            "it has an envFile, which `cubby import` does not read. Move its variables to env"
        );

        let arguments = arguments.iter().map(|argument| fill_in(argument, list, Fill::FoldersOnly));
        let folder = match (entry["cwd"].as_str(), list.client.setup().working_directory) {
            (Some(folder), _) => Some(PathBuf::from(fill_in(folder, list, Fill::FoldersOnly)?)),
            (None, WorkingDirectory::Root) => None,
            (None, _) => list.project.clone(),
        };
        let folder = folder.and_then(|folder| {
            if folder.is_absolute() { Some(folder) } else { Some(list.project.as_ref()?.join(folder)) }
        });
        Ok(Self {
            package,
            program,
            arguments: arguments.collect::<Result<_>>()?,
            variables: variables(entry, list)?,
            folder,
            disabled_tools: ["disabledTools", "disabled_tools"]
                .iter()
                .filter_map(|key| texts(&entry[key]))
                .flatten()
                .collect(),
            enabled_tools: entry.get("enabled_tools").and_then(texts),
        })
    }

    /// Whether the entry lets the client use this tool.
    pub fn allows(&self, tool: &str) -> bool {
        let lists = |names: &Vec<String>| names.iter().any(|name| name == tool);
        !lists(&self.disabled_tools) && self.enabled_tools.as_ref().is_none_or(lists)
    }
}

impl Setting {
    /// Its value as of now, for a variable that is no secret.
    pub fn value(&self, name: &str, list: &ServerList) -> Result<String> {
        match self {
            Self::Value(value) => Ok(value.clone()),
            Self::Reference(text) => fill_in(text, list, Fill::All),
            Self::Inherited => env::var(name).with_context(|| format!("{name} is not set in this shell")),
        }
    }

    /// The client's own variable that this is a plain copy of.
    pub fn source_variable<'a>(&'a self, name: &'a str, list: &ServerList) -> Option<&'a str> {
        let text = match self {
            Self::Value(_) => return None,
            Self::Inherited => return Some(name),
            Self::Reference(text) => text.strip_prefix("${")?.strip_suffix('}').filter(|inner| !inner.contains('}'))?,
        };
        match Reference::parse(text, list.client) {
            Reference::Environment { name, default: None } => Some(name),
            _ => None,
        }
    }
}

fn variables(entry: &Value, list: &ServerList) -> Result<BTreeMap<String, Setting>> {
    let setup = list.client.setup();
    let mut found = BTreeMap::new();
    if setup.environment == Environment::Listed {
        let names = texts(&entry["env_vars"]).context("its env_vars are not a list of names")?;
        found.extend(names.into_iter().map(|name| (name, Setting::Inherited)));
    }
    ensure!(entry["env"].is_object() || entry["env"].is_null(), "its env is not a table of variables");
    for (name, value) in entry["env"].as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        let text = text(value).context("a value in its env is not a string")?;
        let has_reference = !setup.variables.is_empty() && text.contains("${");
        found.insert(name.clone(), if has_reference { Setting::Reference(text) } else { Setting::Value(text) });
    }
    if found.keys().any(|name| chooses_registry(name)) {
        return Err(NotNpx::Registry.into());
    }
    found.retain(|name, _| {
        let name = name.to_ascii_uppercase();
        !LAUNCHER_VARIABLES.contains(&name.as_str()) && !name.starts_with("NPM_CONFIG_")
    });
    Ok(found)
}

/// Without it, a private package's name would be looked up in a public registry.
fn chooses_registry(variable: &str) -> bool {
    let variable = variable.to_ascii_lowercase();
    let setting = variable.strip_prefix("npm_config_").unwrap_or_default();
    setting.ends_with("registry") || matches!(setting, "userconfig" | "globalconfig")
}

#[derive(Clone, Copy, PartialEq)]
enum Fill {
    All,
    /// For text that the user has not called plain. A variable that holds anything but a path may hold a secret.
    FoldersOnly,
}

fn fill_in(text: &str, list: &ServerList, fill: Fill) -> Result<String> {
    if list.client.setup().variables.is_empty() {
        return Ok(text.to_owned());
    }
    expand(text, |reference| match Reference::parse(reference, list.client) {
        Reference::Environment { name, default } => {
            let value = env::var(name).ok().or(default.map(str::to_owned)).context("it is not set in this shell")?;
            let is_path = Path::new(&value).is_absolute() && Path::new(&value).exists();
            ensure!(
                is_path || fill == Fill::All,
                "it may be a secret, and the server sees its arguments. Write it out, or move it to env"
            );
            Ok(value)
        }
        Reference::Input => bail!("only {} can prompt for it. Write the value out", list.client.title()),
        Reference::Editor(name) => editor_variable(name, list.client, list.project.as_deref()),
        Reference::Unknown => unknown(list.client),
    })
}

/// A missing list is an empty one.
fn texts(list: &Value) -> Option<Vec<String>> {
    if list.is_null() { Some(Vec::new()) } else { list.as_array()?.iter().map(text).collect() }
}

/// People leave the quotes off a port or a switch.
fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
