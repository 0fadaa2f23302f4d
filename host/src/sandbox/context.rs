//! What every capability knows of the plugin and the call that it serves.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::Instant;

use crate::config::Limits;
use crate::model::{Change, Object};
use crate::policy::{Denial, Origin, Permissions};

const MAX_DENIALS: usize = 8;
const MAX_CHANGES: usize = 64;
const MAX_WARNINGS: usize = 8;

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

/// Shared by a call's first instance and its pieces.
pub struct CallContext {
    pub plugin: Arc<PluginContext>,
    pub time_limit: Duration,
    pub deadline: Instant,
    pub memory: Budget,
    pub written: Budget,
    pub open_files: Budget,
    notes: Mutex<Notes>,
}

/// What a call leaves for its caller, beside its result.
#[derive(Default)]
pub struct Notes {
    pub denials: Vec<Denial>,
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
    /// Runtimes look for files that they can do without, so these count only if the call fails.
    probes: Vec<Denial>,
}

impl CallContext {
    /// The call's time starts now.
    pub fn new(plugin: Arc<PluginContext>, time_limit: Duration, max_open_files: usize) -> Self {
        Self {
            time_limit,
            deadline: Instant::now() + time_limit,
            memory: Budget::new(plugin.limits.memory),
            written: Budget::new(plugin.limits.write_size),
            open_files: Budget::new(max_open_files as u64),
            notes: Mutex::default(),
            plugin,
        }
    }

    /// The granted environment variables that are set.
    pub fn variables(&self) -> impl Iterator<Item = (String, String)> {
        self.plugin.permissions.variables().iter().filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)))
    }

    pub fn deny(&self, denial: Denial) {
        let is_new = remember(&mut self.notes.lock().denials, denial.clone(), MAX_DENIALS);
        if is_new && let Some(observer) = &self.plugin.observer {
            observer.denied(&denial);
        }
    }

    pub fn deny_probe(&self, denial: Denial) {
        remember(&mut self.notes.lock().probes, denial, MAX_DENIALS);
    }

    pub fn announce(&self, change: Change) {
        remember(&mut self.notes.lock().changes, change, MAX_CHANGES);
    }

    /// Tells the user of something that went wrong, whatever the plugin makes of it.
    pub fn warn(&self, text: String) {
        remember(&mut self.notes.lock().warnings, text, MAX_WARNINGS);
    }

    pub fn take_notes(&self, has_failed: bool) -> Notes {
        let last_probe = {
            let mut notes = self.notes.lock();
            if has_failed && notes.denials.is_empty() { notes.probes.pop() } else { None }
        };
        if let Some(probe) = last_probe {
            self.deny(probe);
        }
        std::mem::take(&mut *self.notes.lock())
    }
}

/// Says whether the item was added.
fn remember<T: PartialEq>(list: &mut Vec<T>, item: T, most: usize) -> bool {
    let is_new = list.len() < most && !list.contains(&item);
    if is_new {
        list.push(item);
    }
    is_new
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
