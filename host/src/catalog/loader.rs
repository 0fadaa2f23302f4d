//! The one task through which every load and reload goes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::{Notify, Semaphore};
use tokio::task::{AbortHandle, JoinSet, spawn_blocking};
use tokio::time::{sleep, timeout};

use super::discovery::{self, Candidate, Found, Location, Stamp};
use super::snapshot::{Ingredients, Snapshot};
use super::version::Version;
use super::{Hub, Problem, STARTUP_WAIT, Watch};
use crate::audit::{CallOutcome, Trail};
use crate::config::Config;
use crate::install::bundled::Bundled;
use crate::install::{Trust, is_pinned, may_take_name};
use crate::paths;
use crate::sandbox::{LoadError, LoadOptions};

/// Lets a burst of writes to one file end before it is read.
const SETTLE: Duration = Duration::from_millis(50);
/// For what no watcher reports: network drives, links' targets, a folder that was made anew.
const RESCAN: Duration = Duration::from_millis(900);
/// The wait doubles with each failure, since each attempt may use up the machine's memory.
const FIRST_RETRY: Duration = Duration::from_secs(10);
const MAX_DOUBLINGS: u32 = 6;
/// How many plugins' schemas are checked at once. Each takes a thread, which costs memory for good.
const MAX_VETTERS: usize = 2;

type Loaded = (String, Candidate, LoadOptions, Result<Arc<Version>, LoadError>);

pub struct Loader {
    hub: Arc<Hub>,
    config: Arc<Config>,
    config_stamp: Stamp,
    config_fault: Option<String>,
    found: Found,
    entries: BTreeMap<String, Entry>,
    loads: JoinSet<Loaded>,
    vetters: Arc<Semaphore>,
}

/// One name.
struct Entry {
    candidate: Candidate,
    /// What its latest load began with.
    limits: LoadOptions,
    /// Goes on serving while a newer file loads, and if that fails.
    good: Option<(Location, Arc<Version>)>,
    loading: Option<AbortHandle>,
    began: Instant,
    fault: Option<LoadError>,
    ended: Option<Instant>,
    /// How often this file has been tried before.
    retries: u32,
}

impl Entry {
    /// Whether a load with these limits and settings may give another description.
    fn is_outdated_by(&self, limits: &LoadOptions) -> bool {
        let manifest = self.good.as_ref().map(|(_, version)| &version.code.manifest);
        let may_be_configured = self.loading.is_some() && !self.limits.has_settings_of(limits);
        may_be_configured || manifest.is_some_and(|manifest| !self.limits.describes_as(limits, manifest))
    }

    /// Whether it failed for a reason that may have passed by now.
    fn is_due_for_retry(&self) -> bool {
        let wait = FIRST_RETRY * (1 << self.retries.min(MAX_DOUBLINGS));
        let start_fault = self.good.as_ref().and_then(|(_, version)| version.code.start_fault.as_ref());
        self.fault.as_ref().or(start_fault).is_some_and(LoadError::is_temporary)
            && self.ended.is_some_and(|at| at.elapsed() > wait)
    }
}

impl Loader {
    pub fn new(hub: Arc<Hub>, config: Arc<Config>, config_stamp: Stamp) -> Self {
        let (found, entries, loads) = (Found::default(), BTreeMap::new(), JoinSet::new());
        let vetters = Arc::new(Semaphore::new(MAX_VETTERS));
        Self { hub, config, config_stamp, config_fault: None, found, entries, loads, vetters }
    }

    /// If nothing is watched, this ends when all is loaded.
    pub async fn run(mut self, watch: Watch) {
        self.rescan().await;
        self.publish(watch).await;
        let touched = Arc::new(Notify::new());
        let _watcher = (watch == Watch::Yes).then(|| self.watch(touched.clone()));
        while watch == Watch::Yes || !self.loads.is_empty() {
            let changed = tokio::select! {
                Some(loaded) = self.loads.join_next() => {
                    // Taking all that are ready keeps a start with many plugins linear.
                    tokio::task::yield_now().await;
                    let all: Vec<_> = [loaded].into_iter().chain(std::iter::from_fn(|| self.loads.try_join_next())).collect();
                    for loaded in all.into_iter().flatten() {
                        self.finish(loaded);
                    }
                    true
                }
                woken = timeout(RESCAN, touched.notified()), if watch == Watch::Yes => {
                    if woken.is_ok() {
                        sleep(SETTLE).await;
                    }
                    self.rescan().await
                }
            };
            if changed {
                self.publish(watch).await;
            }
        }
    }

    fn watch(&self, touched: Arc<Notify>) -> Option<RecommendedWatcher> {
        let settings = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let mut watcher = RecommendedWatcher::new(move |_| touched.notify_one(), settings).ok()?;
        let config_file = paths::real(&self.hub.options.config_file);
        for folder in self.hub.options.plugin_folders.iter().map(AsRef::as_ref).chain(config_file.parent()) {
            if let Err(error) = watcher.watch(folder, RecursiveMode::NonRecursive) {
                tracing::debug!("{} is polled, as it cannot be watched: {error}", folder.display());
            }
        }
        Some(watcher)
    }

    /// Says whether anything changed.
    async fn rescan(&mut self) -> bool {
        let (hub, config, stamp) = (self.hub.clone(), self.config.clone(), self.config_stamp.clone());
        let look = spawn_blocking(move || {
            let now = Stamp::of(&hub.options.config_file);
            let reloaded = (now != stamp).then(|| hub.options.load_config());
            let found = discovery::scan(&hub.options, reloaded.iter().flatten().next().unwrap_or(&config));
            (now, reloaded, found)
        });
        let Ok((stamp, reloaded, found)) = look.await else { return false };
        let reconfigured = reloaded.is_some();
        self.config_stamp = stamp;
        match reloaded {
            Some(Ok(config)) => (self.config, self.config_fault) = (Arc::new(config), None),
            Some(Err(error)) => self.config_fault = Some(format!("The last good config is still in use. {error:#}")),
            None if found == self.found && !self.entries.values().any(Entry::is_due_for_retry) => return false,
            None => {}
        }

        self.entries.retain(|name, entry| {
            let kept = found.candidates.contains_key(name);
            if !kept && let Some(loading) = &entry.loading {
                loading.abort();
            }
            kept
        });
        for (name, candidate) in &found.candidates {
            let settled = |entry: &Entry| {
                // New limits may let in a file that was refused.
                let may_load_now = reconfigured && entry.fault.is_some();
                let is_outdated = reconfigured && entry.is_outdated_by(&self.limits_of(name, candidate));
                entry.candidate == *candidate && !may_load_now && !is_outdated && !entry.is_due_for_retry()
            };
            if !self.entries.get(name).is_some_and(settled) {
                self.start(name, candidate);
            }
        }
        self.found = found;
        true
    }

    fn limits_of(&self, name: &str, candidate: &Candidate) -> LoadOptions {
        let table = self.config.plugin(name);
        let limits = LoadOptions::new(name, &self.config).even_if_it_cannot_start();
        if candidate.origin == Location::Bundled {
            return limits.with_settings(&table.settings.clone().into());
        }
        // A file that has only taken a bundled plugin's name gets none of its settings.
        if is_pinned(table) || may_take_name(name, table) { limits } else { limits.without_settings_or_hosts() }
    }

    fn start(&mut self, name: &str, candidate: &Candidate) {
        let sandbox = self.hub.sandbox.clone();
        let limits = self.limits_of(name, candidate);
        let began_with = limits.clone();
        let bundled = Bundled::find(name);
        let owned_name = name.to_owned();
        let owned_candidate = candidate.clone();
        let vetters = self.vetters.clone();
        let loading = self.loads.spawn(async move {
            let code = match (&owned_candidate.origin, bundled) {
                (Location::File(path), _) => sandbox.load(path, &limits).await,
                (Location::Bundled, Some(bundled)) => {
                    sandbox.load_embedded(bundled.bytes, bundled.digest, bundled.recorded_manifest(), &limits).await
                }
                (Location::Bundled, None) => Err(LoadError::NotAFile),
            };
            let _turn = vetters.acquire().await;
            let version = match code {
                Ok(code) => spawn_blocking(|| Arc::new(Version::new(code))).await.map_err(LoadError::from),
                Err(reason) => Err(reason),
            };
            (owned_name, owned_candidate, limits, version)
        });
        let old = self.entries.remove(name);
        if let Some(loading) = old.as_ref().and_then(|old| old.loading.as_ref()) {
            loading.abort();
        }
        let entry = Entry {
            candidate: candidate.clone(),
            limits: began_with,
            retries: old.as_ref().filter(|old| old.candidate == *candidate).map_or(0, |old| old.retries + 1),
            good: old.and_then(|old| old.good),
            loading: Some(loading),
            began: Instant::now(),
            fault: None,
            ended: None,
        };
        self.entries.insert(name.to_owned(), entry);
    }

    fn finish(&mut self, (name, candidate, limits, outcome): Loaded) {
        let is_latest = |entry: &&mut Entry| entry.candidate == candidate && entry.limits == limits;
        let Some(entry) = self.entries.get_mut(&name).filter(is_latest) else { return };
        entry.loading = None;
        entry.ended = Some(Instant::now());
        let code = outcome.as_ref().ok().map(|version| &version.code);
        let ending =
            code.map_or(CallOutcome::Error, |code| match Trust::of(&name, &code.digest, self.config.plugin(&name)) {
                Trust::Unapproved => CallOutcome::Unapproved,
                _ => CallOutcome::Ok,
            });
        Trail::new(&self.hub.audit, &name, code.map_or("", |code| &code.digest)).loaded(
            ending,
            entry.began.elapsed(),
            code,
        );
        match outcome {
            Ok(version) => {
                tracing::debug!("loaded {name} ({}), {}", candidate.origin, version.code.digest);
                entry.good = Some((candidate.origin.clone(), version));
            }
            Err(reason) => {
                entry.fault = Some(reason);
                return;
            }
        }
        // Only now is it known whether a host that was granted meanwhile matters.
        let limits = self.limits_of(&name, &candidate);
        if self.entries.get(&name).is_some_and(|entry| entry.is_outdated_by(&limits)) {
            self.start(&name, &candidate);
        }
    }

    async fn publish(&mut self, watch: Watch) {
        let mut problems: Vec<Problem> = self.config_fault.iter().cloned().map(Problem::general).collect();
        problems.extend(self.found.problems.iter().cloned());
        let mut versions = Vec::new();
        let mut loading = Vec::new();
        for (name, entry) in &self.entries {
            if let Some((origin, version)) = entry.good.clone() {
                versions.push((name.clone(), origin, version));
            }
            if entry.loading.is_some() {
                loading.push(name.clone());
            }
            if let Some(fault) = &entry.fault {
                let serving = if entry.good.is_some() { ". Its last good version is still serving" } else { "" };
                let reason = format!("{}{serving}", fault.to_string().trim_end_matches('.'));
                problems.push(Problem::not_loaded(name, &entry.candidate.origin, &reason));
            }
        }
        let (hub, old) = (self.hub.clone(), self.hub.current());
        let ingredients = Ingredients {
            config: self.config.clone(),
            config_stamp: self.config_stamp.clone(),
            versions,
            loading,
            problems,
            starting: old.starting,
        };
        let Ok(new) = spawn_blocking(move || Arc::new(Snapshot::new(&hub, ingredients))).await else { return };
        self.hub.snapshots.send_replace(new.clone());
        self.hub
            .sandbox
            .drop_outdated_state(|name| new.plugin(name).map(|plugin| (&**plugin.code(), &*plugin.profile)));

        if watch == Watch::Yes {
            for problem in new.problems.iter().filter(|problem| !old.problems.contains(problem)) {
                tracing::warn!("{}", problem.text);
            }
        }
        // Until a first list has been given out, no client has anything to correct.
        if !old.starting || self.hub.started.elapsed() >= STARTUP_WAIT {
            for change in new.changes_since(&old) {
                self.hub.announce(change);
            }
        }
    }
}
