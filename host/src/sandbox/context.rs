//! What every capability knows of the plugin and the call that it serves.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::Instant;

use super::notes::{Failure, Notes, Probe};
use crate::config::Limits;
use crate::model::{Change, GrantedHost, Object, placeholder};
use crate::policy::{Denial, Origin, Permissions};

/// One call's requests to one host.
#[derive(Clone, Debug)]
pub struct Contact {
    pub origin: Origin,
    pub requests: u32,
    /// The last one's status, or why it had none.
    pub outcome: String,
    /// For the responses to begin.
    pub waited: Duration,
}

/// Hears of what a plugin's calls do, those that are cancelled too.
pub trait Observer: Send + Sync {
    fn denied(&self, denial: &Denial);
    fn contacted(&self, contact: Contact);
}

/// A plugin as the user set it up.
#[derive(Clone)]
pub struct PluginContext {
    pub name: String,
    pub limits: Limits,
    pub permissions: Permissions,
    pub settings: Value,
    /// What the plugin is told of its grants. Only `permissions` gives access.
    pub granted_hosts: Vec<GrantedHost>,
    pub observer: Option<Arc<dyn Observer>>,
    /// Named in advice on raising a limit.
    pub config_file: PathBuf,
}

impl PluginContext {
    /// With no grants or settings.
    pub fn new(name: &str, limits: Limits, config_file: PathBuf) -> Self {
        Self {
            name: name.to_owned(),
            limits,
            permissions: Permissions::default(),
            settings: Object::new().into(),
            granted_hosts: Vec::new(),
            observer: None,
            config_file,
        }
    }

    /// Where the user sets a limit. Completes "raise …".
    pub(super) fn setting(&self, key: &str) -> String {
        let table = toml_edit::Key::new(self.name.as_str());
        format!("`{key}` under [plugins.{}] in {}", table.display_repr(), self.config_file.display())
    }
}

/// Shared by a call's first instance and its pieces. An instance with state keeps one for all its calls.
pub struct CallContext {
    pub plugin: Arc<PluginContext>,
    /// The instance lives on after the call.
    pub has_state: bool,
    pub memory: Budget,
    pub written: Budget,
    pub open_files: Budget,
    clock: Mutex<Clock>,
    notes: Mutex<Notes>,
}

struct Clock {
    time_limit: Duration,
    deadline: Instant,
}

impl Clock {
    fn start(time_limit: Duration) -> Self {
        Self { time_limit, deadline: Instant::now() + time_limit }
    }
}

impl CallContext {
    /// The call's time starts now.
    pub fn new(plugin: Arc<PluginContext>, time_limit: Duration, max_open_files: usize) -> Self {
        Self {
            has_state: false,
            memory: Budget::new(plugin.limits.memory),
            written: Budget::new(plugin.limits.write_size),
            open_files: Budget::new(max_open_files as u64),
            clock: Mutex::new(Clock::start(time_limit)),
            notes: Mutex::default(),
            plugin,
        }
    }

    pub fn with_state(self) -> Self {
        Self { has_state: true, ..self }
    }

    /// Starts the instance's next call. The memory and the files that it holds still count.
    pub fn renew(&self, time_limit: Duration) {
        *self.clock.lock() = Clock::start(time_limit);
        self.written.0.store(self.plugin.limits.write_size, Ordering::Relaxed);
    }

    pub fn deadline(&self) -> Instant {
        self.clock.lock().deadline
    }

    pub fn time_limit(&self) -> Duration {
        self.clock.lock().time_limit
    }

    /// The granted environment variables that are set, and a placeholder for each secret that is not among them.
    pub fn variables(&self) -> impl Iterator<Item = (String, String)> {
        let permissions = &self.plugin.permissions;
        let granted = permissions.variables().iter().filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)));
        let mut variables: Vec<_> = granted.collect();
        for secret in permissions.network().placeholder_secrets() {
            if variables.iter().all(|(name, _)| name != secret) {
                variables.push((secret.to_owned(), placeholder(secret)));
            }
        }
        variables.into_iter()
    }

    pub fn deny(&self, denial: Denial) {
        if self.notes.lock().add_denial(denial.clone()) {
            self.audit(&denial);
        }
    }

    pub fn deny_probe(&self, probe: Probe) {
        let denial = probe.denial.clone();
        if self.notes.lock().add_probe(probe) {
            self.audit(&denial);
        }
    }

    fn audit(&self, denial: &Denial) {
        if let Some(observer) = &self.plugin.observer {
            observer.denied(denial);
        }
    }

    pub fn announce(&self, change: Change) {
        self.notes.lock().add_change(change);
    }

    /// Tells the user of something that went wrong, whatever the plugin makes of it.
    pub fn warn(&self, text: String) {
        self.notes.lock().add_warning(text);
    }

    /// Turns the probe that may explain the failure into a denial.
    pub fn fail(&self, failure: &Failure) {
        let cause = self.notes.lock().likely_cause(failure);
        if let Some(denial) = cause {
            self.deny(denial);
        }
    }

    pub fn has_denial(&self) -> bool {
        self.notes.lock().has_denial()
    }

    pub fn take_notes(&self) -> Notes {
        std::mem::take(&mut *self.notes.lock())
    }
}

/// An amount that a call's instances draw on together.
pub struct Budget(AtomicU64);

impl Budget {
    fn new(amount: u64) -> Self {
        Self(AtomicU64::new(amount))
    }

    /// Takes all of `amount`, or nothing.
    #[must_use]
    pub fn take(&self, amount: u64) -> bool {
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(amount)).is_ok()
    }

    pub fn give_back(&self, amount: u64) {
        self.0.fetch_add(amount, Ordering::Relaxed);
    }
}
