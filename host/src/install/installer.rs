//! Puts a plugin's file and its pin in place together, for `add`, `update` and `dev`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tempfile::NamedTempFile;

use super::bridge::{self, Converter};
use super::fetch::{SizeLimit, Source};
use super::folder::wasm_files;
use super::name::is_bundled;
use super::npm::Server;
use super::pin;
use super::progress::spinner;
use super::setup::Setup;
use super::trust::{Trust, is_pinned, may_take_name};
use crate::config::grants::{plugin_table, set};
use crate::config::{Config, ConfigEdit, LOCK_TIMEOUT, Limits, Options, PluginConfig};
use crate::files::{FileLock, StagedFile, create_private, temporary_file};
use crate::model::Manifest;
use crate::policy::AskedHosts;
use crate::sandbox::{Code, LoadError, LoadOptions, Sandbox, StoreFile, digest};
use crate::{paths, write_error};

/// A plugin that was fetched and has described itself in the sandbox. It is not installed yet.
pub struct FetchedPlugin {
    pub source: Source,
    pub digest: String,
    /// Of the file without its attached files.
    pub code_digest: String,
    pub manifest: Manifest,
    pub setup: Setup,
    /// If it was built from an npm package.
    pub server: Option<Server>,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pinning {
    /// Pins the name, and records the source for `update`.
    WithSource,
    /// For an author's own build: a pin follows it, so that the name keeps its grants, but none is made.
    IfPinned,
}

/// One name, as it was when the user was shown what would happen to it.
pub struct NameState<'a> {
    pub name: &'a str,
    pub table: &'a PluginConfig,
    /// On macOS and Windows, names that differ in case alone are one file, so this may be spelled otherwise.
    occupant: Option<Occupant>,
}

#[derive(PartialEq)]
struct Occupant {
    name: String,
    path: PathBuf,
    /// `None` if it cannot be read.
    digest: Option<String>,
}

impl NameState<'_> {
    pub fn file(&self) -> Option<&Path> {
        self.own_file().map(|file| file.path.as_path())
    }

    pub(super) fn file_digest(&self) -> Option<&str> {
        self.own_file()?.digest.as_deref()
    }

    fn own_file(&self) -> Option<&Occupant> {
        self.occupant.as_ref().filter(|file| file.name == self.name)
    }
}

pub struct Installer {
    pub options: Options,
    pub config: Config,
    /// Cubby's own config, if another is in use. It shares the plugins folder.
    pub default_config: Option<Config>,
    pub(super) sandbox: Arc<Sandbox>,
}

/// Keeps every other install and removal out, and every edit of the config.
pub(super) struct Transaction {
    pub edit: ConfigEdit,
    _lock: FileLock,
}

impl Installer {
    pub fn open(options: Options) -> Result<Self> {
        options.home.create()?;
        let config = options.load_config()?;
        let default_config = options.load_unused_default_config().unwrap_or_else(|error| {
            tracing::warn!("the default config's grants also apply, but cannot be shown: {error:#}");
            None
        });
        Ok(Self { config, default_config, sandbox: Sandbox::new(&options.home), options })
    }

    pub fn look_up<'a>(&'a self, name: &'a str) -> Result<NameState<'a>> {
        Ok(NameState { name, table: self.config.plugin(name), occupant: self.occupant(name)? })
    }

    /// The names of the files that are installed.
    pub fn names(&self) -> Result<Vec<String>> {
        Ok(self.files()?.into_iter().map(|(name, _)| name).collect())
    }

    pub fn unknown(&self, name: &str) -> anyhow::Error {
        let names = self.names().unwrap_or_default();
        let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        let folders: Vec<_> = self.options.plugin_folders.iter().map(|folder| folder.display().to_string()).collect();
        anyhow!("there is no plugin named {name} in {}, which contains {names}", folders.join(" or "))
    }

    /// Fetches and checks a plugin under the limits that the config sets for `name`.
    pub async fn fetch(
        &self,
        source: Source,
        name: &str,
        expected: Option<&str>,
        mut setup: Setup,
    ) -> Result<FetchedPlugin> {
        let table = self.config.plugin(name);
        let settings = setup.settings_over(table);
        if let Some(secret) = setup.secret_variables.iter().find(|secret| table.settings.contains_key(*secret)) {
            let command = self.options.command(&["set", name, "--unset", secret], None);
            bail!("{secret} is a setting of {name}, so it cannot be a secret too. First run: {command}");
        }
        let limit = SizeLimit { bytes: Limits::of(table).file_size, plugin: name.to_owned() };
        let converter = Converter { sandbox: &self.sandbox, config: &self.config, name };
        let (bytes, server) = source.fetch(&limit, &mut setup, &converter).await?;
        let digest = digest(&bytes);
        if let Some(expected) = expected {
            ensure!(digest == expected, "{source} has the SHA-256 {digest}, not {expected}, so it was not installed");
        }
        let copy = temporary_copy(&bytes).context("cannot write a temporary copy of the plugin")?;
        let mut limits = self.limits(name).with_settings(&settings.into());
        // Only by starting does a package show that it is a server. Another plugin may get its settings later.
        if server.is_none() {
            limits = limits.even_if_it_cannot_start();
        }
        let code = self.load(copy.path(), &limits).await.map_err(|error| {
            let advice = server.as_ref().map_or_else(|| self.bridge_advice(&source, &bytes), Server::start_advice);
            anyhow!("{source} was not installed: {error}{advice}")
        })?;
        let code_digest = code.code_digest().to_owned();
        Ok(FetchedPlugin { source, digest, code_digest, manifest: code.manifest.clone(), setup, server, bytes })
    }

    /// What is not WebAssembly may be a document that was given without its scheme.
    fn bridge_advice(&self, source: &Source, bytes: &[u8]) -> String {
        if bytes.is_empty() || bytes.starts_with(b"\0asm") || !matches!(source, Source::File(_) | Source::Web(_)) {
            return String::new();
        }
        let advice = |scheme| {
            let command = self.options.command(&["add", &format!("{scheme}:{source}"), "--name", "NAME"], None);
            format!(".\nIf it is a document in the {scheme} format, run: {command}")
        };
        bridge::schemes().map(advice).collect()
    }

    /// Refuses a name that another plugin has. The same file may be added again.
    pub fn check_vacant(&self, state: &NameState, plugin: &FetchedPlugin, replace_bundled: bool) -> Result<()> {
        Self::check_not_bundled(state, replace_bundled)?;
        let Some(other) = state.occupant.as_ref().filter(|_| state.file_digest() != Some(&plugin.digest)) else {
            return Ok(());
        };
        let source = plugin.source.to_string();
        let mut words = vec!["update", &other.name, "--from", &source];
        words.extend(plugin.setup.secret_variables.iter().flat_map(|secret| ["--secret", secret]));
        bail!(
            "another file is installed as {}. Keep both with --name, or replace it with: {}",
            other.name,
            self.options.command(&words, Some(&other.path))
        )
    }

    pub fn check_not_bundled(state: &NameState, replace_bundled: bool) -> Result<()> {
        let name = state.name;
        ensure!(
            replace_bundled || may_take_name(name, state.table),
            "a bundled plugin is named {name}; keep both with --name, or replace it with --replace"
        );
        Ok(())
    }

    /// Whether no file, no table in the config and no data has this name.
    pub fn is_unused(&self, state: &NameState) -> bool {
        let has_data = StoreFile::new(&self.options.home.data(), state.name).exists();
        state.occupant.is_none() && !self.config.plugins.contains_key(state.name) && !has_data
    }

    /// What installing would hand to a file that it was not approved for.
    pub fn inheritance(&self, state: &NameState, plugin: &FetchedPlugin) -> Vec<String> {
        let trust = |table| Trust::of(state.name, &plugin.digest, table);
        let mut held = Vec::new();
        if trust(state.table) != Trust::Pinned {
            held.extend(holdings(state.table, &plugin.manifest));
            if StoreFile::new(&self.options.home.data(), state.name).exists() {
                held.push("stored data".into());
            }
        }
        if let Some(config) = &self.default_config
            && trust(config.plugin(state.name)) == Trust::Unpinned
        {
            for holding in holdings(config.plugin(state.name), &plugin.manifest) {
                held.push(format!("{holding} (in {})", config.path.display()));
            }
        }
        held
    }

    /// The installed file, unless it was never approved. Such a file is no baseline: it would hide what it changed itself.
    pub async fn approved_code(&self, state: &NameState<'_>) -> Option<Arc<Code>> {
        let code = self.load(state.file()?, &self.limits(state.name).even_if_it_cannot_start()).await.ok()?;
        (Trust::of(state.name, &code.digest, state.table) != Trust::Unapproved).then_some(code)
    }

    /// Gives the file's path. After a failure, the plugins folder and the config are as they were.
    pub fn install(&self, state: &NameState, plugin: &FetchedPlugin, pinning: Pinning) -> Result<PathBuf> {
        let name = state.name;
        let folder = &self.options.plugin_folders[0];
        create_private(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        // A build shadows a file in a later folder, where an update replaces it.
        let replaced = state.file().filter(|file| pinning == Pinning::WithSource || file.parent() == Some(folder));
        let path = replaced.map_or_else(|| folder.join(format!("{name}.wasm")), Path::to_owned);
        // An author's link is written through. An update replaces a link, and leaves alone what it led to.
        let target = if pinning == Pinning::IfPinned { paths::real(&path) } else { path.clone() };
        let staged = StagedFile::new(&target, &plugin.bytes)?;

        let mut transaction = self.begin(state)?;
        let edit = &mut transaction.edit;
        if pinning == Pinning::WithSource {
            let table = plugin_table(&mut edit.document, name)?;
            set(table, "source", plugin.source.to_string().into());
            if is_bundled(name) {
                set(table, "replace", true.into());
            }
        }
        let is_pinning = pinning == Pinning::WithSource || is_pinned(state.table);
        // The pin goes first: if the process is killed between the two, the old file only loses its grants.
        if is_pinning {
            pin::write(edit, name, &plugin.digest)?;
            if pinning == Pinning::WithSource {
                plugin.setup.write(&mut edit.document, name, state.table)?;
            }
            edit.save()?;
        }
        if let Err(error) = staged.commit() {
            if is_pinning {
                edit.undo().with_context(|| format!("{error:#}, and the config could not be restored"))?;
            }
            return Err(error);
        }
        Ok(path)
    }

    /// Fails if another command changed the name while this one was fetching or asking.
    pub(super) fn begin(&self, state: &NameState) -> Result<Transaction> {
        // Two configs can share a plugins folder, so the config's own lock is not enough.
        let lock = FileLock::acquire(&self.options.home.root().join("install.lock"), LOCK_TIMEOUT);
        let lock = lock.context("nothing was changed")?;
        let edit = ConfigEdit::begin(&self.options.config_file)?;
        ensure!(
            edit.before.plugin(state.name) == state.table && self.occupant(state.name)? == state.occupant,
            "another command changed {} at the same time, so this command changed nothing; run it again",
            state.name
        );
        Ok(Transaction { edit, _lock: lock })
    }

    pub(super) fn limits(&self, name: &str) -> LoadOptions {
        LoadOptions::new(name, &self.config)
    }

    pub(super) async fn load(&self, path: &Path, limits: &LoadOptions) -> Result<Arc<Code>, LoadError> {
        let _spinner = spinner("Loading it in the sandbox");
        self.sandbox.load(path, limits).await
    }

    fn occupant(&self, name: &str) -> Result<Option<Occupant>> {
        let namesakes = self.files()?.into_iter().filter(|(other, _)| other.eq_ignore_ascii_case(name));
        let Some((name, path)) = namesakes.min_by_key(|(other, _)| other != name) else { return Ok(None) };
        // Reading a FIFO would wait for ever.
        let digest = if path.is_file() { fs::read(&path).ok().map(|bytes| digest(&bytes)) } else { None };
        Ok(Some(Occupant { name, path, digest }))
    }

    /// The name and the file of each installed plugin, in the order in which a server finds them.
    fn files(&self) -> Result<Vec<(String, PathBuf)>> {
        let mut files = Vec::new();
        for folder in self.options.plugin_folders.iter().filter(|folder| folder.exists()) {
            files.extend(wasm_files(folder).with_context(|| format!("cannot read {}", folder.display()))?);
        }
        Ok(files)
    }
}

fn temporary_copy(bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = std::env::temp_dir();
    let mut copy = temporary_file(&folder)?;
    copy.write_all(bytes).map_err(|error| write_error::explain(&folder, error))?;
    Ok(copy)
}

fn holdings(table: &PluginConfig, manifest: &Manifest) -> Vec<String> {
    let asked = AskedHosts::new(&manifest.access, &table.settings);
    let settings = table.settings.keys().map(|name| format!("setting {name}"));
    table.grants().describe_for(&asked).into_iter().chain(settings).collect()
}
