//! What a call leaves for its caller, beside its result.

use std::collections::VecDeque;

use crate::model::Change;
use crate::policy::Denial;

const MAX_DENIALS: usize = 8;
const MAX_CHANGES: usize = 64;
const MAX_WARNINGS: usize = 8;

#[derive(Default)]
pub struct Notes {
    pub denials: Vec<Denial>,
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
    /// The latest ones.
    probes: VecDeque<Probe>,
    /// The probes that the audit log has been given.
    audited_probes: Vec<Denial>,
}

/// A denied look for a file that the guest may well do without. The caller hears of it only if the call fails.
#[derive(Clone, PartialEq)]
pub struct Probe {
    pub denial: Denial,
    /// As the guest spells it.
    pub path: String,
    pub exists: bool,
    /// The guest tried to read it, and did not only ask what is there.
    pub was_opened: bool,
}

/// How a call failed, with the text that its caller gets.
pub enum Failure {
    /// A tool's result that is marked as an error, which is often no more than a wrong argument.
    ErrorResult(String),
    Error(String),
}

impl Notes {
    /// Says whether the audit log has yet to hear of it.
    pub fn add_denial(&mut self, denial: Denial) -> bool {
        let is_audited = self.audited_probes.contains(&denial);
        remember(&mut self.denials, denial, MAX_DENIALS) && !is_audited
    }

    /// Says whether it belongs in the audit log now.
    pub fn add_probe(&mut self, probe: Probe) -> bool {
        let is_audited = probe.was_opened && remember(&mut self.audited_probes, probe.denial.clone(), MAX_DENIALS);
        self.probes.retain(|other| *other != probe);
        self.probes.push_front(probe);
        self.probes.truncate(MAX_DENIALS);
        is_audited
    }

    pub fn add_change(&mut self, change: Change) {
        remember(&mut self.changes, change, MAX_CHANGES);
    }

    pub fn add_warning(&mut self, text: String) {
        remember(&mut self.warnings, text, MAX_WARNINGS);
    }

    /// Whether the guest was refused something that is there.
    pub fn has_denial(&self) -> bool {
        !self.denials.is_empty() || self.probes.iter().any(|probe| probe.exists)
    }

    /// The probe that most likely made the call fail.
    pub fn likely_cause(&self, failure: &Failure) -> Option<Denial> {
        if !self.denials.is_empty() {
            return None;
        }
        let latest = |is_likely: &dyn Fn(&Probe) -> bool| self.probes.iter().find(|probe| is_likely(probe));
        let (Failure::ErrorResult(text) | Failure::Error(text)) = failure;
        let named = latest(&|probe| text.contains(&probe.path));
        let otherwise = match failure {
            Failure::ErrorResult(_) => latest(&|probe| probe.exists),
            Failure::Error(_) => {
                latest(&|probe| probe.exists).or(latest(&|probe| probe.was_opened)).or(self.probes.front())
            }
        };
        named.or(otherwise).map(|probe| probe.denial.clone())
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
