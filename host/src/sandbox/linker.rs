//! Turns a plugin's bytes into code that is ready to instantiate.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OnceCell, Semaphore};
use tokio::task::spawn_blocking;
use wasmtime::component::{Component, Linker};

use super::call::guest::Guest;
use super::call::linked::Linked;
use super::engine::cache::Cache;
use super::engine::error::LoadError;
use super::engine::load::load_component;
use super::engine::runtime::Runtime;
use super::engine::source::ComponentSource;

/// For each priority.
const MAX_COMPILERS: usize = 2;

/// Each has compilers of its own, so that a slow file that was just found never holds up a call.
#[derive(Clone, Copy)]
pub enum Priority {
    Background,
    CallIsWaiting,
}

pub struct PluginLinker {
    pub cache: Cache,
    background_compilers: Semaphore,
    urgent_compilers: Semaphore,
    /// Started by the first call or compilation, so that listing cached tools stays quick.
    started: Mutex<Option<Arc<Started>>>,
    /// By the digest of the code, so that plugins on one runtime share it in memory and compile it once.
    components: Mutex<HashMap<String, Weak<OnceCell<Component>>>>,
}

struct Started {
    runtime: Arc<Runtime>,
    imports: Linker<Guest>,
}

impl PluginLinker {
    pub fn new(cache: Cache) -> Self {
        Self {
            cache,
            background_compilers: Semaphore::new(MAX_COMPILERS),
            urgent_compilers: Semaphore::new(MAX_COMPILERS),
            started: Mutex::default(),
            components: Mutex::default(),
        }
    }

    pub async fn link(self: &Arc<Self>, source: &ComponentSource, priority: Priority) -> Result<Linked, LoadError> {
        let this = self.clone();
        let started = spawn_blocking(move || this.start()).await?;
        let started = started.map_err(|error| LoadError::Sandbox(format!("{error:#}")))?;
        let compilers = match priority {
            Priority::Background => &self.background_compilers,
            Priority::CallIsWaiting => &self.urgent_compilers,
        };
        let shared = self.shared_component(&source.digests.code);
        let load = || load_component(&started.runtime, &self.cache, source, compilers);
        let component = shared.get_or_try_init(load).await?.clone();
        let source = source.clone();
        let link = move || {
            let mut linked = Linked::new(&started.runtime, &started.imports, &component)?;
            linked.attached = source.attached_files()?.map(Arc::new);
            linked.shared = Some(shared);
            Ok(linked)
        };
        spawn_blocking(link).await?
    }

    fn shared_component(&self, digest: &str) -> Arc<OnceCell<Component>> {
        let mut components = self.components.lock();
        if let Some(shared) = components.get(digest).and_then(Weak::upgrade) {
            return shared;
        }
        if components.len() == components.capacity() {
            components.retain(|_, shared| shared.strong_count() > 0);
        }
        let shared = Arc::default();
        components.insert(digest.to_owned(), Arc::downgrade(&shared));
        shared
    }

    /// A failure is not kept, since it may come from a passing lack of memory or threads.
    fn start(&self) -> anyhow::Result<Arc<Started>> {
        let mut started = self.started.lock();
        if let Some(started) = &*started {
            return Ok(started.clone());
        }
        let runtime = Arc::new(Runtime::start()?);
        let imports = Guest::linker(&runtime.engine)?;
        Ok(started.insert(Arc::new(Started { runtime, imports })).clone())
    }
}
