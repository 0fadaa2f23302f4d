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
use crate::sandbox::limits::MAX_RESIDENTS;

/// A plugin's name and a client's id.
type Key = (String, u64);

/// Why an instance was dropped. Its text follows "because".
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Loss {
    #[error("it had no call for {}", humantime::format_duration(*.0))]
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
    #[error("Cubby keeps {MAX_RESIDENTS} instances at most, and this one had waited longest")]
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

pub struct Resident {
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
        let has_same_roots = self.with_roots.permissions.paths() == new.with_roots.permissions.paths();
        let is_same = is_same_setup(&self.configured, &new.configured) && (has_same_roots || !compares_roots);
        (!is_same).then_some(Loss::Reconfigured)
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
pub struct Residents(Mutex<HashMap<Key, Arc<Seat>>>);

/// One client's place with one plugin.
#[derive(Default)]
pub struct Seat {
    turn: Arc<tokio::sync::Mutex<()>>,
    occupancy: Mutex<Occupancy>,
    parked: Notify,
}

#[derive(Default)]
struct Occupancy {
    /// Empty while a call has the instance.
    parked: Option<Parked>,
    /// What the instance was started with.
    setup: Option<Setup>,
    /// Whether the instance has served more than lookups.
    has_state: bool,
    /// It becomes `untold` when the next call begins, so the call that caused it does not report it.
    lost: Option<Loss>,
    untold: Option<Loss>,
}

struct Parked {
    resident: Resident,
    since: Instant,
    idle_timeout: Duration,
}

impl Occupancy {
    /// The caller drops the instance once it has released the lock.
    #[must_use]
    fn evict(&mut self, loss: Loss) -> Option<Parked> {
        let parked = self.parked.take()?;
        self.lose(loss);
        Some(parked)
    }

    fn lose(&mut self, loss: Loss) {
        if self.has_state {
            self.lost = Some(loss);
        }
    }
}

impl Residents {
    pub fn seat(self: &Arc<Self>, plugin: &str, client: &ClientId) -> Arc<Seat> {
        let key = (plugin.to_owned(), client.id());
        let mut seats = self.0.lock();
        let seat = seats.entry(key.clone()).or_insert_with(|| {
            let seat = Arc::<Seat>::default();
            tokio::spawn(keep_until_gone(Arc::downgrade(self), key, seat.clone(), client.clone()));
            seat
        });
        seat.clone()
    }

    /// Why the state that this client had is gone, once for each loss.
    pub fn take_loss(&self, plugin: &str, client: &ClientId) -> Option<Loss> {
        let seat = self.0.lock().get(&(plugin.to_owned(), client.id()))?.clone();
        seat.occupancy.lock().untold.take()
    }

    /// Drops each instance that was started with other than what `current` gives for its plugin.
    pub fn drop_outdated(&self, current: impl Fn(&str) -> Option<Setup>) {
        for ((plugin, _), seat) in self.seats() {
            let mut occupancy = seat.occupancy.lock();
            let loss = match (&occupancy.setup, current(&plugin)) {
                (Some(old), Some(new)) => old.change_to(&new, false),
                _ => Some(Loss::Updated),
            };
            let _evicted = loss.and_then(|loss| occupancy.evict(loss));
            drop(occupancy);
        }
    }

    /// Call it after a new instance is parked.
    pub fn stay_within_limit(&self) {
        let with_time = |(_, seat): (Key, Arc<Seat>)| {
            let since = seat.occupancy.lock().parked.as_ref()?.since;
            Some((since, seat))
        };
        let mut parked: Vec<_> = self.seats().into_iter().filter_map(with_time).collect();
        parked.sort_by_key(|(since, _)| *since);
        for (_, seat) in parked.iter().rev().skip(MAX_RESIDENTS) {
            let _evicted = seat.occupancy.lock().evict(Loss::Evicted);
        }
    }

    fn seats(&self) -> Vec<(Key, Arc<Seat>)> {
        self.0.lock().iter().map(|(key, seat)| (key.clone(), seat.clone())).collect()
    }
}

impl Seat {
    pub async fn turn(&self) -> OwnedMutexGuard<()> {
        self.turn.clone().lock_owned().await
    }

    /// Takes the instance for a call, if there is one that fits. Unless the call ends with [`Self::park`] or
    /// [`Self::lose`], it counts as cancelled.
    pub fn begin(&self, setup: Setup, purpose: Purpose) -> Option<Resident> {
        let mut occupancy = self.occupancy.lock();
        let change = occupancy.setup.as_ref().and_then(|old| old.change_to(&setup, purpose == Purpose::Tool));
        let _evicted = change.and_then(|loss| occupancy.evict(loss));
        occupancy.untold = occupancy.lost.take().or(occupancy.untold);
        let parked = occupancy.parked.take();
        if parked.is_none() {
            occupancy.setup = Some(setup);
            occupancy.has_state = false;
        }
        occupancy.has_state |= purpose != Purpose::Lookup;
        occupancy.lose(Loss::Cancelled);
        drop(occupancy);
        parked.map(|parked| parked.resident)
    }

    pub fn park(&self, resident: Resident) {
        let idle_timeout = resident.state.context.plugin.limits.idle_timeout;
        let mut occupancy = self.occupancy.lock();
        occupancy.parked = Some(Parked { resident, since: Instant::now(), idle_timeout });
        occupancy.lost = None;
        self.parked.notify_one();
    }

    pub fn lose(&self, loss: Loss) {
        self.occupancy.lock().lose(loss);
    }

    async fn drop_when_idle(&self) {
        loop {
            let expiry = self.occupancy.lock().parked.as_ref().and_then(Parked::expiry);
            match expiry {
                Some(expiry) => tokio::select! {
                    () = sleep_until(expiry) => self.drop_if_idle(),
                    () = self.parked.notified() => {}
                },
                None => self.parked.notified().await,
            }
        }
    }

    fn drop_if_idle(&self) {
        let mut occupancy = self.occupancy.lock();
        let expired = occupancy.parked.as_ref().filter(|parked| parked.since.elapsed() >= parked.idle_timeout);
        let _evicted = expired.map(|parked| Loss::Idle(parked.idle_timeout)).and_then(|loss| occupancy.evict(loss));
        drop(occupancy);
    }
}

impl Parked {
    fn expiry(&self) -> Option<Instant> {
        self.since.checked_add(self.idle_timeout)
    }
}

async fn keep_until_gone(residents: Weak<Residents>, key: Key, seat: Arc<Seat>, client: ClientId) {
    tokio::select! {
        () = seat.drop_when_idle() => {}
        () = client.gone() => {}
    }
    if let Some(residents) = residents.upgrade() {
        residents.0.lock().remove(&key);
    }
}
