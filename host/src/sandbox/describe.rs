//! Asks a plugin what it is, through the cache.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use super::call::linked::Linked;
use super::call::profile::Profile;
use super::call::run::{CallRequest, Report};
use super::engine::cache::Cache;
use super::engine::error::LoadError;
use super::engine::source::{ComponentSource, digest};
use super::lift::Lift;
use super::linker::{PluginLinker, Priority};
use crate::model::{CallError, Caller, Manifest};

/// Part of a cached description's name. A release may describe the same file differently.
const DESCRIPTION_FORMAT: &str = concat!("6-", env!("CARGO_PKG_VERSION"));
const MAX_DESCRIBE_TIME: Duration = Duration::from_secs(10);
const MAX_DESCRIPTION_BYTES: u64 = 16 << 20;
/// Long enough for every open editor to learn of a bad file from the first that tried it.
const FAILURE_MEMORY: Duration = Duration::from_secs(600);

pub fn cached_description(cache: &Cache, file_digest: &str) -> Option<Manifest> {
    serde_json::from_slice(&cache.get(&description_name(file_digest))?).ok()
}

fn description_name(key: &str) -> String {
    format!("{key}-{DESCRIPTION_FORMAT}.json")
}

/// The code is dropped afterwards, so that a plugin costs no memory until it is called.
pub struct Describer<'a> {
    pub linker: &'a Arc<PluginLinker>,
    pub source: &'a ComponentSource,
    /// With no grants.
    pub profile: Profile,
}

impl Describer<'_> {
    /// Runs `about.describe`, or reads a plain component's types.
    pub async fn describe(&self) -> Result<Manifest, LoadError> {
        self.remembering(&self.source.digests.file, self.run_describe()).await
    }

    /// Runs `configured.describe` with the profile's settings and hosts. `plain` is what needs neither.
    pub async fn configure(&self, plain: &Manifest) -> Result<Manifest, LoadError> {
        let mut settings: Value = self.profile.context.settings.clone();
        settings.sort_all_objects();
        let inputs =
            if plain.depends_on_hosts { json!([settings, self.profile.context.granted_hosts]) } else { settings };
        let key = format!("{}-{}", self.source.digests.file, digest(inputs.to_string().as_bytes()));
        let (cache, cached_key) = (self.linker.cache.clone(), key.clone());
        if let Some(manifest) = spawn_blocking(move || cached_description(&cache, &cached_key)).await? {
            return Ok(manifest);
        }
        self.remembering(&key, self.run_configure(plain)).await
    }

    async fn remembering(
        &self,
        key: &str,
        describe: impl Future<Output = Result<Manifest, LoadError>>,
    ) -> Result<Manifest, LoadError> {
        let cache = &self.linker.cache;
        let failure_name = self.failure_name(key);
        if let Some(reason) = cache.get_if_younger(&failure_name, FAILURE_MEMORY) {
            return Err(LoadError::Cached(String::from_utf8_lossy(&reason).into_owned()));
        }
        let outcome = describe.await;
        match &outcome {
            Ok(manifest) => cache.put(&description_name(key), &serde_json::to_vec(manifest).unwrap_or_default()),
            Err(error) if error.is_temporary() => {}
            Err(error) => cache.put(&failure_name, error.to_string().as_bytes()),
        }
        outcome
    }

    /// Other limits may let it through, and the reason names the plugin and the config.
    fn failure_name(&self, key: &str) -> String {
        let plugin = &self.profile.context;
        let mut hasher = DefaultHasher::new();
        (&plugin.name, &plugin.limits, self.source.compile_timeout, &plugin.config_file).hash(&mut hasher);
        format!("{key}-{DESCRIPTION_FORMAT}-{:x}.failure", hasher.finish())
    }

    async fn run_describe(&self) -> Result<Manifest, LoadError> {
        let mut linked = self.linker.link(self.source, Priority::Background).await?;
        if let Some(functions) = linked.foreign.take() {
            let source = self.source.clone();
            let describe = move || functions.describe(linked.pre.engine(), linked.pre.component(), &source.bytes()?);
            return spawn_blocking(describe).await?;
        }
        let request = self.request(linked, self.profile.context.limits.timeout.min(MAX_DESCRIBE_TIME));
        let report = request.run(|linked, store, instance| {
            async move { linked.describe(store, &instance, Lift::new(MAX_DESCRIPTION_BYTES)).await.map(Ok) }.boxed()
        });
        manifest_of(report.await, LoadError::Describe)
    }

    async fn run_configure(&self, plain: &Manifest) -> Result<Manifest, LoadError> {
        let linked = self.linker.link(self.source, Priority::Background).await?;
        let time_limit = self.profile.context.limits.timeout;
        let request = self.request(linked, time_limit);
        let began = Instant::now();
        let report = request.run(|linked, store, instance| {
            async move {
                let manifest = linked.configure(store, &instance, Lift::new(MAX_DESCRIPTION_BYTES)).await?;
                // A server's greeting would be noise in `cubby add`, and its error says all that matters.
                store.data().output.clear();
                Ok(manifest)
            }
            .boxed()
        });
        let report = report.await;
        if report.result.is_err() && began.elapsed() >= time_limit {
            let (limit, setting) = (humantime::format_duration(time_limit), self.profile.context.setting("timeout"));
            let text = format!(
                "It did not finish starting within its time limit of {limit}. If it is just slow, raise {setting}."
            );
            return Err(LoadError::SlowStart(CallError::Failed(text)));
        }
        let blame = if began.elapsed() > time_limit / 2 { LoadError::SlowStart } else { LoadError::Configure };
        let configured = manifest_of(report, blame)?;
        Ok(Manifest { name: plain.name.clone(), settings_schema: plain.settings_schema.clone(), ..configured })
    }

    fn request(&self, linked: Linked, time_limit: Duration) -> CallRequest<'_> {
        let caller = Caller::default();
        CallRequest { linked: Arc::new(linked), profile: &self.profile, caller, wait_limit: time_limit, time_limit }
    }
}

fn manifest_of(report: Report<Manifest>, blame: fn(CallError) -> LoadError) -> Result<Manifest, LoadError> {
    match report.result {
        Ok(manifest) => Ok(manifest),
        Err(error) if report.is_host_fault => Err(LoadError::Sandbox(error.to_string())),
        Err(error) => Err(blame(error)),
    }
}
