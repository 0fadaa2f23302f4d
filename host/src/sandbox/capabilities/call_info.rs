//! The WIT's `call` interface: what a call can learn and report with no grant.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::Instant;
use wasmtime::component::{HasSelf, Linker};

use crate::model::{Askable, Caller, Change, Event, LogLevel};
use crate::sandbox::bindings::call::{self as wit, GrantedPath, Host};
use crate::sandbox::bindings::types;
use crate::sandbox::context::CallContext;
use crate::sandbox::guest_paths::guest_path;
use crate::text::shorten;

const MAX_MESSAGE: usize = 4096;
const MAX_URI: usize = 4096;
/// Progress reports and log lines may each come in a burst of this many, and then one an interval.
const BURST: u32 = 50;
const INTERVAL: Duration = Duration::from_millis(50);

/// `TZ` wins, as it does for other programs.
static TIME_ZONE: LazyLock<String> = LazyLock::new(|| {
    let zone = jiff::tz::TimeZone::try_system().ok();
    let name = zone.as_ref().and_then(|zone| zone.iana_name()).map(str::to_owned);
    name.or_else(|| iana_time_zone::get_timezone().ok()).unwrap_or_else(|| "UTC".into())
});

pub fn link<T: Send>(linker: &mut Linker<T>, get: fn(&mut T) -> &mut CallInfo) -> wasmtime::Result<()> {
    types::add_to_linker::<_, HasSelf<CallInfo>>(linker, get)?;
    wit::add_to_linker::<_, HasSelf<CallInfo>>(linker, get)
}

/// A call's instances share one allowance of progress reports and log lines.
#[derive(Clone)]
pub struct CallInfo {
    call: Arc<CallContext>,
    askable: Askable,
    terminal_width: Option<u32>,
    reporter: Option<Arc<Reporter>>,
}

struct Reporter {
    events: mpsc::Sender<Event>,
    progress: Mutex<(Throttle, f64)>,
    logs: Mutex<Throttle>,
}

impl CallInfo {
    pub fn new(call: &Arc<CallContext>, caller: Caller) -> Self {
        let model = caller.askable.model && call.plugin.permissions.model().is_ok();
        let reporter = caller.events.map(|events| {
            let progress = Mutex::new((Throttle::default(), f64::NEG_INFINITY));
            Arc::new(Reporter { events, progress, logs: Mutex::default() })
        });
        let askable = Askable { model, ..caller.askable };
        Self { call: call.clone(), askable, terminal_width: caller.terminal_width, reporter }
    }

    pub fn send_log(&self, level: LogLevel, message: &str) {
        if let Some(reporter) = &self.reporter
            && reporter.logs.lock().admit()
        {
            _ = reporter.events.try_send(Event::Log { level, message: shorten(message, MAX_MESSAGE).into_owned() });
        }
    }
}

/// Holds the time at which the allowance will be whole again.
#[derive(Default)]
struct Throttle(Option<Instant>);

impl Throttle {
    fn admit(&mut self) -> bool {
        let now = Instant::now();
        let whole_at = self.0.map_or(now, |at| at.max(now));
        let admitted = whole_at - now < INTERVAL * BURST;
        if admitted {
            self.0 = Some(whole_at + INTERVAL);
        }
        admitted
    }
}

impl types::Host for CallInfo {}

impl Host for CallInfo {
    fn time_left(&mut self) -> u64 {
        self.call.deadline().saturating_duration_since(Instant::now()).as_millis() as u64
    }

    fn result_limit(&mut self) -> u64 {
        self.call.plugin.limits.result_size
    }

    fn granted_paths(&mut self) -> Vec<GrantedPath> {
        let grants = self.call.plugin.permissions.paths().iter();
        grants.map(|grant| GrantedPath { path: guest_path(&grant.path), writable: grant.writable }).collect()
    }

    fn time_zone(&mut self) -> String {
        TIME_ZONE.clone()
    }

    fn terminal_width(&mut self) -> Option<u32> {
        self.terminal_width
    }

    fn settings(&mut self) -> String {
        self.call.plugin.settings.to_string()
    }

    fn can_ask(&mut self, kind: String) -> bool {
        let askable = self.askable;
        match kind.as_str() {
            "form" => askable.form,
            "url" => askable.url,
            "model" => askable.model,
            "roots" => askable.roots,
            _ => false,
        }
    }

    fn progress(&mut self, done: f64, total: Option<f64>, message: Option<String>) {
        let Some(reporter) = &self.reporter else { return };
        let (throttle, last) = &mut *reporter.progress.lock();
        if done.is_finite() && done > *last && throttle.admit() {
            *last = done;
            let message = message.map(|message| shorten(&message, MAX_MESSAGE).into_owned());
            _ = reporter.events.try_send(Event::Progress {
                done,
                total: total.filter(|total| total.is_finite()),
                message,
            });
        }
    }

    fn log(&mut self, level: wit::LogLevel, message: String) {
        self.send_log(level.into(), &message);
    }

    fn list_changed(&mut self, kind: String) {
        match kind.as_str() {
            "tools" => self.call.announce(Change::Tools),
            "prompts" => self.call.announce(Change::Prompts),
            "resources" => self.call.announce(Change::Resources),
            _ => {}
        }
    }

    fn resource_changed(&mut self, uri: String) {
        if uri.len() <= MAX_URI {
            self.call.announce(Change::Resource(uri));
        }
    }

    fn has_state(&mut self) -> bool {
        self.call.has_state
    }
}

impl From<wit::LogLevel> for LogLevel {
    fn from(level: wit::LogLevel) -> Self {
        match level {
            wit::LogLevel::Debug => Self::Debug,
            wit::LogLevel::Info => Self::Info,
            wit::LogLevel::Notice => Self::Notice,
            wit::LogLevel::Warning => Self::Warning,
            wit::LogLevel::Error => Self::Error,
            wit::LogLevel::Critical => Self::Critical,
            wit::LogLevel::Alert => Self::Alert,
            wit::LogLevel::Emergency => Self::Emergency,
        }
    }
}
