//! The instances that live between calls: one for each client of each plugin that has the `state` grant.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedMutexGuard};
use tokio::time::{Instant, sleep_until};
use wasmtime::Store;
use wasmtime::component::Instance;

use super::guest::{CallState, Guest};
use super::linked::Linked;
use super::profile::Profile;
use crate::model::ClientId;
use crate::sandbox::context::PluginContext;
use crate::sandbox::limits::MAX_IDLE_INSTANCES;

/// A plugin's name and a client's id.
type Key = (String, u64);

/// Why an instance was dropped. Its text follows "because".
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Loss {
    #[error("it was idle for {}", humantime::format_duration(*.0))]
    Idle(Duration),
    #[error("a call was cancelled")]
    Cancelled,
    #[error("a call timed out")]
    TimedOut,
    #[error("a call crashed, exited or went over a limit")]
    Trapped,
    #[error("its file was updated or removed")]
    Updated,
    #[error("its grants, settings or limits changed")]
    Reconfigured,
    #[error("the client's open folders, which it may read, changed")]
    Roots,
    #[error("Cubby keeps at most {MAX_IDLE_INSTANCES} idle instances, and this one had been idle the longest")]
    Evicted,
}

/// What a call asks of a plugin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Only a tool's call comes with the client's roots.
    Tool,
    /// A prompt or a resource.
    Content,
    /// A listing or a completion. A client waits for it, and it makes no state that the client could miss.
    Lookup,
}

pub struct StatefulInstance {
    pub store: Store<Guest>,
    pub instance: Instance,
    pub state: CallState,
    /// The exports were found for this one.
    pub linked: Arc<Linked>,
}

/// All that an instance was started with.
pub struct Setup {
    digest: String,
    configured: Arc<PluginContext>,
    with_roots: Arc<PluginContext>,
}

impl Setup {
    pub fn new(digest: &str, profile: &Profile) -> Self {
        Self { digest: digest.to_owned(), configured: profile.configured.clone(), with_roots: profile.context.clone() }
    }

    fn change_to(&self, new: &Self, compares_roots: bool) -> Option<Loss> {
        if self.digest != new.digest {
            return Some(Loss::Updated);
        }
        if !is_same_setup(&self.configured, &new.configured) {
            return Some(Loss::Reconfigured);
        }
        let has_same_roots = self.with_roots.permissions.paths() == new.with_roots.permissions.paths();
        (compares_roots && !has_same_roots).then_some(Loss::Roots)
    }
}

fn is_same_setup(a: &Arc<PluginContext>, b: &Arc<PluginContext>) -> bool {
    if Arc::ptr_eq(a, b) {
        return true;
    }
    let has_same_grants =
        a.permissions.held() == b.permissions.held() && a.permissions.paths() == b.permissions.paths();
    has_same_grants && a.settings == b.settings && a.limits == b.limits
}

#[derive(Default)]
pub struct StateTable(Mutex<HashMap<Key, Arc<StateEntry>>>);

/// One client's state with one plugin.
#[derive(Default)]
pub struct StateEntry {
    turn: Arc<tokio::sync::Mutex<()>>,
    inner: Mutex<Inner>,
    became_idle: Notify,
}

#[derive(Default)]
struct Inner {
    live: Option<Live>,
    /// It becomes the `notice` when the next call begins, so the call that caused it does not report it.
    loss: Option<Loss>,
    notice: Option<Loss>,
}

struct Live {
    setup: Setup,
    /// Whether it has served more than lookups.
    has_state: bool,
    /// A lookup does not count as a use.
    last_used: Instant,
    phase: Phase,
}

enum Phase {
    Idle(Box<StatefulInstance>),
    /// A call has the instance, or had it and was cancelled.
    Taken,
}

impl Inner {
    /// An instance that a call has is dropped when that call ends. The caller drops an idle one, outside the lock.
    #[must_use]
    fn end(&mut self, loss: Loss) -> Option<Live> {
        let live = self.live.take()?;
        if live.has_state {
            self.loss = Some(loss);
        }
        Some(live)
    }

    fn idle(&self) -> Option<&Live> {
        self.live.as_ref().filter(|live| matches!(live.phase, Phase::Idle(_)))
    }

    fn expiry(&self) -> Option<Instant> {
        let live = self.idle()?;
        live.last_used.checked_add(live.idle_timeout())
    }
}

impl Live {
    fn idle_timeout(&self) -> Duration {
        self.setup.configured.limits.idle_timeout
    }
}

impl StateTable {
    pub fn entry(self: &Arc<Self>, plugin: &str, client: &ClientId) -> Arc<StateEntry> {
        let key = (plugin.to_owned(), client.id());
        let mut entries = self.0.lock();
        let entry = entries.entry(key.clone()).or_insert_with(|| {
            let entry = Arc::<StateEntry>::default();
            tokio::spawn(keep_until_gone(Arc::downgrade(self), key, entry.clone(), client.clone()));
            entry
        });
        entry.clone()
    }

    /// Why the state that this client had is gone, once for each loss. Without the grant, no call begins on this entry.
    pub fn take_notice(&self, plugin: &str, client: &ClientId, is_granted: bool) -> Option<Loss> {
        let entry = self.find(plugin, client)?;
        let mut inner = entry.inner.lock();
        let unreported = if is_granted { None } else { inner.loss.take() };
        unreported.or(inner.notice.take())
    }

    /// The same, for a reply that may not be about this plugin. Its next call still gets the notice.
    pub fn peek_notice(&self, plugin: &str, client: &ClientId) -> Option<Loss> {
        let entry = self.find(plugin, client)?;
        entry.inner.lock().notice
    }

    /// Drops each instance that was started with other than what `current` gives for its plugin.
    pub fn drop_outdated(&self, current: impl Fn(&str) -> Option<Setup>) {
        for ((plugin, _), entry) in self.entries() {
            entry.end_if(|inner| match current(&plugin) {
                Some(new) => inner.live.as_ref()?.setup.change_to(&new, false),
                None => Some(Loss::Updated),
            });
        }
    }

    /// Those that hold no state go first, and then those that were used longest ago.
    pub fn stay_within_limit(&self) {
        if self.0.lock().len() <= MAX_IDLE_INSTANCES {
            return;
        }
        let with_worth = |(_, entry): (Key, Arc<StateEntry>)| {
            let worth = entry.inner.lock().idle().map(|live| (live.has_state, live.last_used))?;
            Some((worth, entry))
        };
        let mut idle: Vec<_> = self.entries().into_iter().filter_map(with_worth).collect();
        idle.sort_by_key(|(worth, _)| *worth);
        for (_, entry) in idle.iter().rev().skip(MAX_IDLE_INSTANCES) {
            entry.end_if(|inner| inner.idle().map(|_| Loss::Evicted));
        }
    }

    fn find(&self, plugin: &str, client: &ClientId) -> Option<Arc<StateEntry>> {
        self.0.lock().get(&(plugin.to_owned(), client.id())).cloned()
    }

    fn entries(&self) -> Vec<(Key, Arc<StateEntry>)> {
        self.0.lock().iter().map(|(key, entry)| (key.clone(), entry.clone())).collect()
    }
}

impl StateEntry {
    pub async fn turn(&self) -> OwnedMutexGuard<()> {
        self.turn.clone().lock_owned().await
    }

    /// Takes the instance for a call that has its turn, if there is one that fits.
    pub fn take(&self, setup: Setup, purpose: Purpose) -> Option<StatefulInstance> {
        self.end_if(|inner| {
            let live = inner.live.as_ref()?;
            match live.phase {
                Phase::Taken => Some(Loss::Cancelled),
                Phase::Idle(_) => live.setup.change_to(&setup, purpose == Purpose::Tool),
            }
        });
        let mut inner = self.inner.lock();
        inner.notice = inner.loss.take().or(inner.notice);
        let new = || Live { setup, has_state: false, last_used: Instant::now(), phase: Phase::Taken };
        let live = inner.live.get_or_insert_with(new);
        live.has_state |= purpose != Purpose::Lookup;
        match std::mem::replace(&mut live.phase, Phase::Taken) {
            Phase::Idle(instance) => Some(*instance),
            Phase::Taken => None,
        }
    }

    /// The instance is dropped instead if it became outdated during the call.
    pub fn put_back(&self, instance: StatefulInstance, purpose: Purpose) {
        if let Some(live) = &mut self.inner.lock().live {
            live.phase = Phase::Idle(Box::new(instance));
            if purpose != Purpose::Lookup {
                live.last_used = Instant::now();
            }
        }
        self.became_idle.notify_one();
    }

    pub fn lose(&self, loss: Loss) {
        self.end_if(|_| Some(loss));
    }

    fn end_if(&self, cause: impl FnOnce(&Inner) -> Option<Loss>) {
        let mut inner = self.inner.lock();
        let ended = cause(&inner).and_then(|loss| inner.end(loss));
        drop(inner);
        drop(ended);
    }

    async fn drop_when_idle(&self) {
        loop {
            let expiry = self.inner.lock().expiry();
            match expiry {
                Some(expiry) => tokio::select! {
                    () = sleep_until(expiry) => self.drop_if_expired(),
                    () = self.became_idle.notified() => {}
                },
                None => self.became_idle.notified().await,
            }
        }
    }

    fn drop_if_expired(&self) {
        self.end_if(|inner| {
            let idle_timeout = inner.idle()?.idle_timeout();
            (inner.expiry()? <= Instant::now()).then_some(Loss::Idle(idle_timeout))
        });
    }
}

async fn keep_until_gone(table: Weak<StateTable>, key: Key, entry: Arc<StateEntry>, client: ClientId) {
    tokio::select! {
        () = entry.drop_when_idle() => {}
        () = client.gone() => {}
    }
    if let Some(table) = table.upgrade() {
        table.0.lock().remove(&key);
    }
}
