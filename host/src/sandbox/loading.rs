//! From a plugin's file to its code and its description.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use super::call::profile::Profile;
use super::call::slots::Slots;
use super::call::stateful::{Setup, StateTable};
use super::capabilities::http::{Clients, Responder};
use super::capabilities::store::{Database, StoreFile};
use super::code::Code;
use super::context::PluginContext;
use super::describe::{Describer, cached_description};
use super::engine::cache::Cache;
use super::engine::error::LoadError;
use super::engine::precompile::{PrecompileError, Urgency, precompile};
use super::engine::source::{ComponentSource, Digests, Location, read_component};
use super::linker::PluginLinker;
use crate::config::{Config, Home, Limits};
use crate::model::{GrantedHost, Manifest, Object};

const MAX_READERS: usize = 4;

/// The limits under which a file is read, compiled and described, and the settings and hosts that it is described with.
#[derive(Clone, Debug, PartialEq)]
pub struct LoadOptions {
    name: String,
    limits: Limits,
    compile_timeout: Duration,
    config_file: PathBuf,
    settings: Value,
    hosts: Vec<GrantedHost>,
    /// If set, no other file is shown the settings or the hosts.
    pin: Option<String>,
    must_start: bool,
}

impl LoadOptions {
    pub fn new(plugin: &str, config: &Config) -> Self {
        let table = config.plugin(plugin);
        Self {
            name: plugin.to_owned(),
            limits: Limits::of(table),
            compile_timeout: config.server.compile_timeout(),
            config_file: config.path.clone(),
            settings: table.settings.clone().into(),
            hosts: table.hosts.iter().map(GrantedHost::from).collect(),
            pin: table.sha256.clone(),
            must_start: true,
        }
    }

    /// In place of the config's. Any file is then shown them, and the hosts.
    pub fn with_settings(self, settings: &Value) -> Self {
        Self { settings: settings.clone(), pin: None, ..self }
    }

    /// For a file that gets nothing of its name's.
    pub fn without_settings_or_hosts(self) -> Self {
        Self { hosts: Vec::new(), ..self.with_settings(&Object::new().into()) }
    }

    /// A plugin that cannot start with its settings still loads, with a [`Code::start_fault`], so that they can be fixed.
    pub fn even_if_it_cannot_start(self) -> Self {
        Self { must_start: false, ..self }
    }

    pub fn has_settings_of(&self, other: &Self) -> bool {
        self.settings == other.settings && (self.pin == other.pin || self.settings == Value::Object(Object::new()))
    }

    /// Whether a plugin with this manifest describes itself alike under both.
    pub fn describes_as(&self, other: &Self, manifest: &Manifest) -> bool {
        let hosts = if manifest.depends_on_hosts { &other.hosts } else { &self.hosts };
        !manifest.depends_on_settings || *self == Self { hosts: hosts.clone(), ..other.clone() }
    }

    fn context(&self) -> PluginContext {
        PluginContext::new(&self.name, self.limits.clone(), self.config_file.clone())
    }

    fn context_with_settings(&self, digest: &str) -> PluginContext {
        if self.pin.as_ref().is_some_and(|pin| pin != digest) {
            return self.context();
        }
        PluginContext { settings: self.settings.clone(), granted_hosts: self.hosts.clone(), ..self.context() }
    }

    fn source(&self, location: Location, digests: Digests) -> ComponentSource {
        ComponentSource { location, digests, compile_timeout: self.compile_timeout }
    }
}

pub struct Sandbox {
    linker: Arc<PluginLinker>,
    slots: Slots,
    states: Arc<StateTable>,
    /// For reading and hashing plugins' files, each of which is held in memory meanwhile.
    readers: Semaphore,
    responder: OnceLock<Responder>,
}

impl Sandbox {
    pub fn new(home: &Home) -> Arc<Self> {
        Arc::new(Self {
            linker: Arc::new(PluginLinker::new(Cache::new(home.cache()))),
            slots: Slots::new(),
            states: Arc::default(),
            readers: Semaphore::new(MAX_READERS),
            responder: OnceLock::new(),
        })
    }

    /// No plugin whose profile is made after this opens a connection. Only the first responder counts.
    pub fn answer_http_with(&self, responder: Responder) {
        _ = self.responder.set(responder);
    }

    pub fn profile(&self, context: PluginContext, store: Option<StoreFile>) -> Profile {
        let context = Arc::new(context);
        Profile {
            database: store.map(|file| Arc::new(Database::new(file, context.limits.store_size))),
            clients: Arc::new(Clients::new(self.responder.get().cloned())),
            queue: self.slots.queue(&context.name, context.limits.concurrency),
            configured: context.clone(),
            context,
        }
    }

    /// Reads and describes a plugin's file.
    pub async fn load(&self, path: &Path, limits: &LoadOptions) -> Result<Arc<Code>, LoadError> {
        let permit = self.readers.acquire().await;
        let cache = self.linker.cache.clone();
        let file = path.to_owned();
        let plugin = limits.context();
        let read = spawn_blocking(move || {
            let digests = Digests::of(&read_component(&file, &plugin)?);
            Ok::<_, LoadError>((cached_description(&cache, &digests.file), digests))
        });
        let (manifest, digests) = read.await??;
        drop(permit);
        self.open(limits.source(Location::File(path.to_owned()), digests), manifest, limits).await
    }

    /// Like [`Self::load`], for bytes whose digest, and perhaps description, is known already. They have no
    /// attached files, and a start does not read them.
    pub async fn load_embedded(
        &self,
        bytes: &'static [u8],
        digest: &str,
        recorded: Option<Manifest>,
        limits: &LoadOptions,
    ) -> Result<Arc<Code>, LoadError> {
        let manifest = recorded.or_else(|| cached_description(&self.linker.cache, digest));
        let digests = Digests::all_code(digest);
        self.open(limits.source(Location::Embedded(bytes), digests), manifest, limits).await
    }

    /// For a caller that knows which tool it wants. The file is not described, so the manifest is empty.
    pub fn load_undescribed(&self, path: &Path, bytes: &[u8], limits: &LoadOptions) -> Arc<Code> {
        let source = limits.source(Location::File(path.to_owned()), Digests::of(bytes));
        Arc::new(Code::new(self.linker.clone(), self.states.clone(), source, Manifest::default(), None, None))
    }

    async fn open(
        &self,
        source: ComponentSource,
        cached: Option<Manifest>,
        limits: &LoadOptions,
    ) -> Result<Arc<Code>, LoadError> {
        let mut manifest = match cached {
            Some(manifest) => manifest,
            None => self.describer(&source, limits.context()).describe().await?,
        };
        let mut start_fault = None;
        let mut described_with = None;
        if manifest.depends_on_settings {
            let context = limits.context_with_settings(&source.digests.file);
            let describer = self.describer(&source, context);
            described_with = Some(describer.profile.context.clone());
            match self.configure(&describer, &manifest).await {
                Ok(configured) => manifest = configured,
                Err(error) if limits.must_start => return Err(error),
                Err(error) => start_fault = Some(error),
            }
        }
        Ok(Arc::new(Code::new(self.linker.clone(), self.states.clone(), source, manifest, start_fault, described_with)))
    }

    /// A plugin that sees its hosts must not ask for more once one is granted, since the user agreed to less.
    async fn configure(&self, describer: &Describer<'_>, plain: &Manifest) -> Result<Manifest, LoadError> {
        let mut manifest = describer.configure(plain).await?;
        let context = &*describer.profile.context;
        if plain.depends_on_hosts && !context.granted_hosts.is_empty() {
            let without_hosts = PluginContext { granted_hosts: Default::default(), ..context.clone() };
            manifest.access = self.describer(describer.source, without_hosts).configure(plain).await?.access;
        }
        Ok(manifest)
    }

    fn describer<'a>(&'a self, source: &'a ComponentSource, context: PluginContext) -> Describer<'a> {
        // A queue of its own, so that a busy plugin can still be replaced.
        let profile = Profile { queue: self.slots.queue(&source.digests.file, 1), ..self.profile(context, None) };
        Describer { linker: &self.linker, source, profile }
    }

    /// Puts these plugins' compiled code in the cache, and loads none of it.
    pub async fn precompile(&self, codes: &[Arc<Code>], urgency: Urgency) -> Result<(), PrecompileError> {
        if codes.is_empty() {
            return Ok(());
        }
        let sources: Vec<_> = codes.iter().map(|code| &code.source).collect();
        precompile(&self.linker.cache, &sources, urgency).await
    }

    /// Drops the state of each plugin that is gone, or whose file or profile is no longer what `current` gives.
    pub fn drop_outdated_state<'a>(&self, current: impl Fn(&str) -> Option<(&'a Code, &'a Profile)>) {
        self.states.drop_outdated(|plugin| current(plugin).map(|(code, profile)| Setup::new(&code.digest, profile)));
    }
}
