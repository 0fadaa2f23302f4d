//! The wasmtime engine, and the clock that makes guests take turns.

use std::hash::{Hash, Hasher};
use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};
use std::thread::{self, Thread};
use std::time::Duration;

use anyhow::Result;
use wasmtime::Engine;

use super::settings::{Layout, allocation, config};
use super::source::ComponentSource;
use super::threads::GuestThreads;

/// How long a guest runs before it lets others have its thread.
const TICK: Duration = Duration::from_millis(10);
const IDLE_TICKS_BEFORE_PARKING: u32 = 100;

pub struct Runtime {
    pub engine: Engine,
    pub layout: Layout,
    /// Names the engine's settings in the cache.
    fingerprint: u64,
    threads: Arc<GuestThreads>,
    ticker: Thread,
    /// Each guest's task holds a clone, which keeps the ticker awake.
    running: Arc<()>,
}

impl Runtime {
    pub fn start() -> Result<Self> {
        let (engine, layout) = match Engine::new(config(Layout::Pooled).allocation_strategy(allocation())) {
            Ok(engine) => (engine, Layout::Pooled),
            Err(error) => {
                tracing::info!("no room for the instance pool, so calls will be slower: {error:#}");
                (Engine::new(&config(Layout::Compact))?, Layout::Compact)
            }
        };
        let mut hasher = std::hash::DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);

        // At least two, since a guest blocks its thread while it reads a file.
        let threads = Arc::new(GuestThreads::start(cores().max(2))?);
        let running = Arc::new(());
        let ticker = spawn_ticker(&engine, &threads, &running)?;
        Ok(Self { engine, layout, fingerprint: hasher.finish(), threads, ticker, running })
    }

    /// The name of a plugin's compiled code in the cache.
    pub fn code_name(&self, source: &ComponentSource) -> String {
        format!("{}-{:x}.code", source.digests.code, self.fingerprint)
    }

    /// Starts a task on the guests' threads. Dropping the returned future stops the task, and a panic gives `None`.
    pub fn spawn<T, F>(&self, task: F) -> impl Future<Output = Option<T>> + use<T, F>
    where
        T: Send + 'static,
        F: Future<Output = T> + Send + 'static,
    {
        let running = self.running.clone();
        self.ticker.unpark();
        self.threads.spawn(async move {
            let _running = running;
            task.await
        })
    }
}

pub fn cores() -> usize {
    // Finding out means reading the cgroup's files, and a guest may ask as often as it likes.
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZeroUsize::get));
    *CORES
}

/// The thread parks when no guest has run for a while, so an idle server costs no wake-ups.
fn spawn_ticker(engine: &Engine, threads: &Arc<GuestThreads>, running: &Arc<()>) -> Result<Thread> {
    let engine = engine.weak();
    let threads = Arc::downgrade(threads);
    let running = Arc::downgrade(running);
    let tick = move || {
        engine.upgrade()?.increment_epoch();
        threads.upgrade()?.tick();
        Some(())
    };
    let ticker = thread::Builder::new().name("epoch".into()).spawn(move || {
        let mut idle_ticks = 0;
        while tick().is_some() {
            thread::sleep(TICK);
            idle_ticks = if running.strong_count() > 1 { 0 } else { idle_ticks + 1 };
            if idle_ticks > IDLE_TICKS_BEFORE_PARKING {
                thread::park();
                idle_ticks = 0;
            }
        }
    })?;
    Ok(ticker.thread().clone())
}
