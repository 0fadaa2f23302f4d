//! From a plugin's file to its description, through the cache.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::FutureExt;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use super::call::profile::Profile;
use super::call::run::CallRequest;
use super::call::slots::Slots;
use super::capabilities::http::{Clients, Responder};
use super::capabilities::store::{Database, StoreFile};
use super::code::Code;
use super::context::PluginContext;
use super::engine::cache::Cache;
use super::engine::error::LoadError;
use super::engine::source::{ComponentSource, Location, digest, read_component};
use super::lift::Lift;
use super::linker::{PluginLinker, Priority};
use crate::config::{Config, Home, Limits};
use crate::model::{Caller, Manifest};

/// Part of a cached description's name. A release may describe the same file differently.
const DESCRIPTION_FORMAT: &str = concat!("3-", env!("CARGO_PKG_VERSION"));
const MAX_DESCRIBE_TIME: Duration = Duration::from_secs(10);
const MAX_DESCRIPTION_BYTES: u64 = 4 << 20;
/// Long enough for every open editor to learn of a bad file from the first that tried it.
const FAILURE_MEMORY: Duration = Duration::from_secs(600);
const MAX_READERS: usize = 4;

/// The limits under which a file is read, compiled and described.
#[derive(Clone, Debug, Hash)]
pub struct LoadLimits {
    name: String,
    limits: Limits,
    compile_timeout: Duration,
    config_file: PathBuf,
}

impl LoadLimits {
    pub fn new(plugin: &str, config: &Config) -> Self {
        Self {
            name: plugin.to_owned(),
            limits: Limits::of(config.plugin(plugin)),
            compile_timeout: config.server.compile_timeout(),
            config_file: config.path.clone(),
        }
    }

    fn context(&self) -> PluginContext {
        PluginContext::new(&self.name, self.limits.clone(), self.config_file.clone())
    }

    fn source(&self, location: Location, digest: String) -> ComponentSource {
        ComponentSource { location, digest, compile_timeout: self.compile_timeout }
    }
}

pub struct Sandbox {
    linker: Arc<PluginLinker>,
    slots: Slots,
    /// For reading and hashing plugins' files, each of which is held in memory meanwhile.
    readers: Semaphore,
    responder: OnceLock<Responder>,
}

impl Sandbox {
    pub fn new(home: &Home) -> Arc<Self> {
        Arc::new(Self {
            linker: Arc::new(PluginLinker::new(Cache::new(home.cache()))),
            slots: Slots::new(),
            readers: Semaphore::new(MAX_READERS),
            responder: OnceLock::new(),
        })
    }

    /// No plugin whose profile is made after this opens a connection. Only the first responder counts.
    pub fn answer_http_with(&self, responder: Responder) {
        _ = self.responder.set(responder);
    }

    pub fn profile(&self, context: PluginContext, store: Option<StoreFile>) -> Profile {
        Profile {
            database: store.map(|file| Arc::new(Database::new(file, context.limits.store_size))),
            clients: Arc::new(Clients::new(self.responder.get().cloned())),
            queue: self.slots.queue(&context.name, context.limits.concurrency),
            context: Arc::new(context),
        }
    }

    /// Reads and describes a plugin's file.
    pub async fn load(&self, path: &Path, limits: &LoadLimits) -> Result<Arc<Code>, LoadError> {
        let permit = self.readers.acquire().await;
        let cache = self.linker.cache.clone();
        let file = path.to_owned();
        let plugin = limits.context();
        let read = spawn_blocking(move || {
            let digest = digest(&read_component(&file, &plugin)?);
            Ok::<_, LoadError>((cached_description(&cache, &digest), digest))
        });
        let (manifest, digest) = read.await??;
        drop(permit);
        self.open(limits.source(Location::File(path.to_owned()), digest), manifest, limits).await
    }

    /// Like [`Self::load`], for bytes whose digest, and perhaps description, is known already.
    pub async fn load_embedded(
        &self,
        bytes: &'static [u8],
        digest: &str,
        recorded: Option<Manifest>,
        limits: &LoadLimits,
    ) -> Result<Arc<Code>, LoadError> {
        let manifest = recorded.or_else(|| cached_description(&self.linker.cache, digest));
        self.open(limits.source(Location::Embedded(bytes), digest.into()), manifest, limits).await
    }

    async fn open(
        &self,
        source: ComponentSource,
        manifest: Option<Manifest>,
        limits: &LoadLimits,
    ) -> Result<Arc<Code>, LoadError> {
        let manifest = match manifest {
            Some(manifest) => manifest,
            None => self.describe(&source, limits).await?,
        };
        Ok(Arc::new(Code::new(self.linker.clone(), source, manifest)))
    }

    async fn describe(&self, source: &ComponentSource, limits: &LoadLimits) -> Result<Manifest, LoadError> {
        let cache = &self.linker.cache;
        let mut hasher = DefaultHasher::new();
        limits.hash(&mut hasher);
        let failure_name = format!("{}-{DESCRIPTION_FORMAT}-{:x}.failure", source.digest, hasher.finish());
        if let Some(reason) = cache.get_if_younger(&failure_name, FAILURE_MEMORY) {
            return Err(LoadError::Cached(String::from_utf8_lossy(&reason).into_owned()));
        }
        let outcome = self.run_describe(source, limits).await;
        match &outcome {
            Ok(manifest) => {
                cache.put(&description_name(&source.digest), &serde_json::to_vec(manifest).unwrap_or_default());
            }
            Err(error) if error.is_temporary() => {}
            Err(error) => cache.put(&failure_name, error.to_string().as_bytes()),
        }
        outcome
    }

    /// The code is dropped afterwards, so that a plugin costs no memory until it is called.
    async fn run_describe(&self, source: &ComponentSource, limits: &LoadLimits) -> Result<Manifest, LoadError> {
        let mut linked = self.linker.link(source, Priority::Background).await?;
        if let Some(functions) = linked.foreign.take() {
            let source = source.clone();
            let describe = move || functions.describe(linked.pre.engine(), linked.pre.component(), &source.bytes()?);
            return spawn_blocking(describe).await?;
        }
        // A queue of its own, so that a busy plugin can still be replaced.
        let profile = Profile { queue: self.slots.queue(&source.digest, 1), ..self.profile(limits.context(), None) };
        let request = CallRequest {
            linked: Arc::new(linked),
            profile: &profile,
            caller: Caller::default(),
            time_limit: limits.limits.timeout.min(MAX_DESCRIBE_TIME),
        };
        let report = request.run(|linked, store, instance| {
            async move { linked.describe(store, &instance, Lift::new(MAX_DESCRIPTION_BYTES)).await.map(Ok) }.boxed()
        });
        let report = report.await;
        match report.result {
            Ok(manifest) => Ok(manifest),
            Err(error) if report.is_host_fault => Err(LoadError::Sandbox(error.to_string())),
            Err(error) => Err(LoadError::Describe(error)),
        }
    }
}

fn cached_description(cache: &Cache, digest: &str) -> Option<Manifest> {
    serde_json::from_slice(&cache.get(&description_name(digest))?).ok()
}

fn description_name(digest: &str) -> String {
    format!("{digest}-{DESCRIPTION_FORMAT}.json")
}
