//! `config.toml`. Every key is optional, and an unknown one is an error.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Limits, ModelEndpoint, units};
use crate::paths;
use crate::policy::{Grants, HostGrant, SecretGrant, SecretSource};

/// The format that this release writes. A file with no `version` is version 1.
pub const VERSION: i64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: Option<i64>,
    pub server: ServerConfig,
    pub model: Option<ModelEndpoint>,
    pub plugins: BTreeMap<String, PluginConfig>,
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip)]
    text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    /// Publish tools' schemas as their plugins wrote them, not in the plain form.
    pub original_schemas: bool,
    #[serde(deserialize_with = "units::duration")]
    compile_timeout: Option<Duration>,
    precompile: Option<bool>,
}

impl ServerConfig {
    /// Whether plugins are compiled before their first call.
    pub fn precompile(&self) -> bool {
        self.precompile.unwrap_or(true)
    }

    pub fn compile_timeout(&self) -> Duration {
        self.compile_timeout.unwrap_or(Duration::from_secs(120))
    }
}

/// One `[plugins.NAME]` table.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PluginConfig {
    pub enabled: Option<bool>,
    /// Put before each of its tools' and prompts' names.
    pub prefix: String,
    /// Tools and prompts to leave out, by the names that the plugin gave them.
    pub hide: Vec<String>,
    /// Tools and prompts to serve as `PLUGIN_NAME`, since another plugin had the plain name first.
    pub qualify: Vec<String>,
    /// Tools' descriptions, in place of the plugin's own.
    pub descriptions: BTreeMap<String, String>,
    /// A file of this name takes the place of the bundled plugin.
    pub replace: bool,
    /// The one file that gets this table's grants and settings, and the plugin's data.
    pub sha256: Option<String>,
    /// Where `cubby update` fetches it from.
    pub source: Option<String>,
    /// The folders and origins that the user agreed to fetch its documents' references from.
    pub follow: Vec<String>,
    /// The variables that `cubby update` builds an npm server to take as secrets.
    pub secret_variables: BTreeSet<String>,

    #[serde(deserialize_with = "units::duration")]
    pub timeout: Option<Duration>,
    #[serde(deserialize_with = "units::duration")]
    pub idle_timeout: Option<Duration>,
    #[serde(deserialize_with = "units::size")]
    pub memory: Option<u64>,
    #[serde(deserialize_with = "units::size")]
    pub result_size: Option<u64>,
    #[serde(deserialize_with = "units::size")]
    pub file_size: Option<u64>,
    #[serde(deserialize_with = "units::size")]
    pub write_size: Option<u64>,
    #[serde(deserialize_with = "units::size")]
    pub store_size: Option<u64>,
    pub concurrency: Option<usize>,

    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub hosts: Vec<HostGrant>,
    pub env: Vec<String>,
    pub secrets: BTreeMap<String, SecretGrant>,
    pub model: bool,
    pub roots: bool,
    /// `false` is the user's decision, so results do not remind them of it.
    pub state: Option<bool>,
    pub settings: Map<String, Value>,
}

impl Config {
    /// A missing file is an empty config.
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(read_text(path)?, path)
    }

    /// Paths in `text` are made absolute against the folder of `path`.
    pub fn parse(text: String, path: &Path) -> Result<Self> {
        check_version(&text, path)?;
        let parsed = toml_edit::de::from_str(&text).map_err(|error| {
            let line = error.span().map_or(1, |span| line_at(&text, span.start));
            anyhow!("{}, line {line}: {}", path.display(), error.message().trim_end())
        })?;
        let mut config = Self { path: path.to_owned(), text, ..parsed };
        let folder = path.parent().unwrap_or(path);
        for (name, mut plugin) in std::mem::take(&mut config.plugins) {
            plugin
                .resolve(folder)
                .map_err(|(key, error)| anyhow!("{}: {error}", config.place(&["plugins", &name, key])))?;
            config.plugins.insert(name, plugin);
        }
        if let Some(ModelEndpoint { key: Some(SecretSource::File(file)), .. }) = &mut config.model {
            *file = paths::from_file(file, folder).with_context(|| format!("{}: key_file", path.display()))?;
        }
        Ok(config)
    }

    pub fn plugin(&self, name: &str) -> &PluginConfig {
        static EMPTY: LazyLock<PluginConfig> = LazyLock::new(PluginConfig::default);
        self.plugins.get(name).unwrap_or(&EMPTY)
    }

    /// The file and line of a key, or of the nearest table above it that is there.
    pub fn place(&self, keys: &[&str]) -> String {
        let document = toml_edit::Document::parse(self.text.as_str()).ok();
        let mut item = document.as_ref().map(toml_edit::Document::as_item);
        let mut start = None;
        for key in keys {
            item = item.and_then(|item| item.get(key).or_else(|| item.get(key.parse::<usize>().ok()?)));
            start = item.and_then(toml_edit::Item::span).map(|span| span.start).or(start);
        }
        match start {
            Some(offset) => format!("{}, line {}", self.path.display(), line_at(&self.text, offset)),
            None => self.path.display().to_string(),
        }
    }

    /// Every place that holds a secret.
    pub fn secret_sources(&self) -> impl Iterator<Item = &SecretSource> {
        let grants = self.plugins.values().flat_map(|plugin| plugin.secrets.values().map(|grant| &grant.source));
        grants.chain(self.model.iter().flat_map(|model| &model.key))
    }

    pub fn secret_files(&self) -> impl Iterator<Item = &Path> {
        self.secret_sources().flat_map(SecretSource::files).map(PathBuf::as_path)
    }
}

impl PluginConfig {
    pub fn grants(&self) -> Grants {
        let Self { read, write, hosts, env, secrets, model, roots, state, settings, .. } = self.clone();
        Grants { read, write, hosts, env, secrets, model, roots, state: state == Some(true), settings }
    }

    /// An error comes with the key at fault.
    fn resolve(&mut self, folder: &Path) -> Result<(), (&'static str, anyhow::Error)> {
        let secret_files = self.secrets.values_mut().flat_map(|grant| grant.source.files_mut());
        let ca_files = self.hosts.iter_mut().filter_map(|grant| grant.ca_file.as_mut());
        let read = self.read.iter_mut().map(|path| ("read", path));
        let write = self.write.iter_mut().map(|path| ("write", path));
        let others = secret_files.map(|file| ("secrets", file)).chain(ca_files.map(|file| ("hosts", file)));
        for (key, path) in read.chain(write).chain(others) {
            *path = paths::from_file(path, folder).map_err(|error| (key, error))?;
        }
        if let Some(pin) = &mut self.sha256 {
            *pin = pin.trim_start_matches("sha256:").to_ascii_lowercase();
            if pin.len() != 64 || hex::decode(&pin).is_err() {
                return Err((
                    "sha256",
                    anyhow!("sha256 must be 64 hex digits; `cubby inspect` shows a plugin's SHA-256"),
                ));
            }
        }
        if self.concurrency.is_some_and(|calls| !(1..=Limits::MAX_CONCURRENCY).contains(&calls)) {
            return Err(("concurrency", anyhow!("concurrency must be from 1 to {}", Limits::MAX_CONCURRENCY)));
        }
        for value in self.settings.values_mut() {
            dates_to_text(value);
        }
        Ok(())
    }
}

pub(super) fn read_text(path: &Path) -> Result<String> {
    match std::fs::read_to_string(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(String::new()),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            bail!("{} is not UTF-8; save it as UTF-8", path.display())
        }
        text => text.with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Comes first, so that a later release's keys are not reported as typing mistakes.
fn check_version(text: &str, path: &Path) -> Result<()> {
    let document = toml_edit::Document::parse(text).ok();
    let version = document.and_then(|document| document.get("version")?.as_integer()).unwrap_or(VERSION);
    ensure!(
        version == VERSION,
        "{} has version {version}, but this Cubby supports version {VERSION}; upgrade Cubby",
        path.display()
    );
    Ok(())
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

/// JSON has no dates, and the TOML reader passes one as an object with a single private key.
pub fn dates_to_text(value: &mut Value) {
    if let Some(date) = value.get_mut("$__toml_private_datetime") {
        *value = date.take();
    }
    for inner in children(value) {
        dates_to_text(inner);
    }
}

/// An array's items, or an object's values.
pub fn children(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    }
}
