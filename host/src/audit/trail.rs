//! One plugin's way into the log.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Audit, CallOutcome, Event, Subject};
use crate::policy::Denial;
use crate::sandbox::{Code, Contact, Observer};
use crate::text::shorten;

const MAX_DENIAL_CHARACTERS: usize = 400;
/// How many different denials and contacts of repeated calls are remembered. Any more are recorded as they come.
const MAX_GATHERED: usize = 64;

pub struct Trail {
    audit: Arc<Audit>,
    subject: Subject,
    /// Set while calls are being recorded as one.
    gathered: Mutex<Option<Gathered>>,
}

/// What repeated calls have done that is in the log already, and the requests that are not.
#[derive(Default)]
struct Gathered {
    denials: Vec<Denial>,
    contacts: Vec<Contact>,
}

impl Trail {
    /// The digest is empty for a file that did not load.
    pub fn new(audit: &Arc<Audit>, plugin: &str, sha256: &str) -> Self {
        let subject = Subject { plugin: plugin.into(), sha256: sha256.into() };
        Self { audit: audit.clone(), subject, gathered: Mutex::default() }
    }

    /// Also records what changed, if another file was last loaded under this name.
    pub fn loaded(&self, outcome: CallOutcome, took: Duration, code: Option<&Arc<Code>>) {
        self.audit.record(&self.subject, Event::Load { outcome, micros: micros(took) });
        if let Some(code) = code {
            self.audit.compare(&self.subject, code.clone());
        }
    }

    pub fn begin(&self, action: &'static str, name: Option<&str>) -> Begun<'_> {
        Begun { trail: self, action, name: name.map(Into::into), at: Instant::now(), outcome: CallOutcome::Cancelled }
    }

    /// A command that follows calls a tool for hours, which would push all else out of the log.
    pub fn begin_repeats(&self, tool: &str) -> Repeats<'_> {
        *self.gathered.lock() = Some(Gathered::default());
        let mut begun = self.begin("follow", Some(tool));
        begun.outcome = CallOutcome::Ok;
        Repeats(begun)
    }

    fn record_contact(&self, Contact { origin, requests, outcome, waited }: Contact) {
        let event = Event::Host { host: origin.to_string(), requests, outcome, micros: micros(waited) };
        self.audit.record(&self.subject, event);
    }
}

impl Observer for Trail {
    fn denied(&self, denial: &Denial) {
        if let Some(Gathered { denials, .. }) = &mut *self.gathered.lock() {
            if denials.contains(denial) {
                return;
            }
            if denials.len() < MAX_GATHERED {
                denials.push(denial.clone());
            }
        }
        let access = shorten(&denial.action, MAX_DENIAL_CHARACTERS).into_owned();
        self.audit.record(&self.subject, Event::Denial { access });
    }

    /// Repeated calls' first contact with a host is recorded at once, and the rest are added up.
    fn contacted(&self, contact: Contact) {
        if let Some(Gathered { contacts, .. }) = &mut *self.gathered.lock() {
            if let Some(sum) = contacts.iter_mut().find(|sum| sum.origin == contact.origin) {
                sum.requests = sum.requests.saturating_add(contact.requests);
                sum.waited += contact.waited;
                sum.outcome = contact.outcome;
                return;
            }
            if contacts.len() < MAX_GATHERED {
                contacts.push(Contact { requests: 0, waited: Duration::ZERO, ..contact.clone() });
            }
        }
        self.record_contact(contact);
    }
}

/// Calls that are recorded as one when this is dropped. One that fails also gets a record of its own.
pub struct Repeats<'a>(Begun<'a>);

impl Drop for Repeats<'_> {
    fn drop(&mut self) {
        let gathered = self.0.trail.gathered.lock().take().unwrap_or_default();
        for contact in gathered.contacts.into_iter().filter(|contact| contact.requests > 0) {
            self.0.trail.record_contact(contact);
        }
    }
}

/// A call under way. It is recorded when this is dropped, and as cancelled unless it has ended.
pub struct Begun<'a> {
    trail: &'a Trail,
    action: &'static str,
    name: Option<String>,
    at: Instant,
    outcome: CallOutcome,
}

impl Begun<'_> {
    pub fn end(mut self, outcome: CallOutcome) {
        self.outcome = outcome;
    }
}

impl Drop for Begun<'_> {
    fn drop(&mut self) {
        if matches!(self.outcome, CallOutcome::Ok) && self.trail.gathered.lock().is_some() {
            return;
        }
        let event = Event::Call {
            action: self.action.into(),
            name: self.name.take(),
            outcome: self.outcome,
            micros: micros(self.at.elapsed()),
        };
        self.trail.audit.record(&self.trail.subject, event);
    }
}

fn micros(duration: Duration) -> u64 {
    duration.as_micros().try_into().unwrap_or(u64::MAX)
}
