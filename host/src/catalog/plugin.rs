//! A loaded file, joined with what the config says of its name.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use serde_json::Value;

use super::listing::{Lister, Listings};
use super::version::{SettingsError, Version, check_settings};
use super::{Hub, Location, Problem};
use crate::audit::{CallOutcome, Repeats, Trail};
use crate::config::{Config, Limits};
use crate::install::{Entitlement, Trust};
use crate::model::{AccessKind, CallError, Change, ClientId, CompletionRequest, Manifest, Outcome, Question, Skipped};
use crate::policy::{Denial, Grants, Permissions, Protected};
use crate::sandbox::{Code, Observer, PluginContext, Profile, Report};

/// Each is a line of every status report.
const MAX_SKIPPED_SHOWN: usize = 5;

pub struct Plugin {
    pub origin: Location,
    pub trust: Trust,
    pub(super) version: Arc<Version>,
    pub(super) profile: Arc<Profile>,
    pub(super) trail: Arc<Trail>,
    pub(super) prefix: String,
    pub(super) hidden: Vec<String>,
    pub(super) qualified: Vec<String>,
    pub(super) descriptions: BTreeMap<String, String>,
    pub(super) hub: Weak<Hub>,
    pub(super) listings: Listings,
    /// What is wrong with its settings. It cannot be called until they are fixed.
    settings_fault: Option<SettingsError>,
    /// Why it holds less than the user may think. Each of its results says so.
    warnings: Vec<String>,
    /// Set if it needs its state kept, and the user has not decided on that.
    state_denial: Option<Denial>,
}

impl Plugin {
    pub(super) fn new(
        hub: &Arc<Hub>,
        config: &Config,
        protected: &Arc<Protected>,
        name: String,
        origin: Location,
        version: Arc<Version>,
    ) -> Self {
        let table = config.plugin(&name);
        let code = &version.code;
        let Entitlement { trust, grants: granted, store } = Entitlement::of(&name, &code.digest, config, &hub.options);
        let permissions = Permissions::new(&code.manifest.access, &granted, protected);
        let mut warnings = permissions.refusals().to_vec();
        if trust == Trust::Unapproved && config.plugins.contains_key(&name) {
            warnings.push(format!(
                "This is not the file that was approved under that name, so it has none of its grants, settings or \
                 data. The user can review it with `cubby inspect`, and approve it with: {}",
                hub.options.command(&["grant", &name, "--approve"], origin.file())
            ));
        }
        if !hub.options.uses_own_config() {
            let commands = table.secrets.values().filter_map(|grant| grant.source.command());
            let roots = table.roots.then(|| Grants::ROOTS.to_owned());
            for action in commands.map(|command| format!("run `{command}` for a secret")).chain(roots) {
                warnings.push(format!(
                    "The grant to {action} has no effect: it applies only in Cubby's default config, not in a file \
                     passed with --config."
                ));
            }
        }

        let state_denial = permissions.state_denial().filter(|_| table.state.is_none());

        let settings = Value::Object(granted.settings.clone());
        let trail = Arc::new(Trail::new(&hub.audit, &name, &code.digest));
        let context = PluginContext {
            permissions,
            settings: settings.clone(),
            granted_hosts: granted.hosts.iter().map(Into::into).collect(),
            observer: Some(trail.clone()),
            ..PluginContext::new(&name, Limits::of(table), config.path.clone())
        };
        let profile = hub.sandbox.profile(context, Some(store));
        Self {
            settings_fault: check_settings(&name, &version, &settings, config).err(),
            profile: Arc::new(profile),
            prefix: table.prefix.clone(),
            hidden: table.hide.clone(),
            qualified: table.qualify.clone(),
            descriptions: table.descriptions.clone(),
            hub: Arc::downgrade(hub),
            listings: Listings::default(),
            trail,
            warnings,
            state_denial,
            origin,
            trust,
            version,
        }
    }

    pub fn name(&self) -> &str {
        &self.profile.context.name
    }

    /// The SHA-256 of its file.
    pub fn digest(&self) -> &str {
        &self.code().digest
    }

    pub fn manifest(&self) -> &Manifest {
        &self.code().manifest
    }

    /// The manifest's, and the tools whose schemas were refused.
    pub fn skipped(&self) -> &[Skipped] {
        self.version.skipped()
    }

    pub fn permissions(&self) -> &Permissions {
        &self.profile.context.permissions
    }

    pub fn limits(&self) -> &Limits {
        &self.profile.context.limits
    }

    /// Until the guard is dropped, this plugin's calls make one record in the audit log.
    pub fn record_as_one(&self, tool: &str) -> Repeats<'_> {
        self.trail.begin_repeats(tool)
    }

    /// What one call runs with, given the client's roots, and a note on each root that is refused.
    pub(super) async fn profile_with(&self, roots: Vec<String>) -> (Arc<Profile>, Vec<String>) {
        let is_wanted = !roots.is_empty() && self.permissions().may_read_roots();
        let Some(hub) = is_wanted.then(|| self.hub.upgrade()).flatten() else {
            return (self.profile.clone(), Vec::new());
        };
        let (profile, name) = (self.profile.clone(), self.name().to_owned());
        // A root may be on a disk that hangs.
        let resolved = tokio::task::spawn_blocking(move || {
            let (permissions, refusals) = profile.context.permissions.with_roots(&roots, hub.options.home.root());
            let notes: Vec<String> = refusals.iter().map(|text| Problem::of(&name, text).text).collect();
            for note in &notes {
                hub.remember_denial(note);
            }
            (Arc::new(profile.with_permissions(permissions)), notes)
        });
        resolved.await.unwrap_or_else(|_| (self.profile.clone(), Vec::new()))
    }

    pub(super) fn code(&self) -> &Arc<Code> {
        &self.version.code
    }

    pub(super) fn problems(&self) -> impl Iterator<Item = Problem> {
        let skipped = Skipped::summarize(self.skipped(), MAX_SKIPPED_SHOWN, self.name());
        let is_unknown = |name: &&String| self.manifest().tools.iter().all(|tool| tool.name != **name);
        let unknown = self.descriptions.keys().filter(is_unknown);
        let unknown =
            unknown.map(|name| format!("`descriptions` in the config names {name}, but the plugin has no such tool."));
        let problem = |text: String| Problem::of(self.name(), &text);
        let faults = self.skipped().iter().filter(|item| !item.by_plugin).count();
        // The faults come first. The rest is what the plugin chose to leave out.
        let skipped = skipped.into_iter().enumerate();
        let skipped = skipped.map(move |(index, text)| Problem { is_warning: index >= faults, ..problem(text) });
        self.fault().into_iter().chain(self.warnings.clone()).map(problem).chain(skipped).chain(unknown.map(problem))
    }

    /// Why it cannot be called.
    fn fault(&self) -> Option<String> {
        if let Some(fault) = &self.settings_fault {
            return Some(fault.to_string());
        }
        if self.awaits_description() {
            return Some(
                "Its settings or hosts have changed, and it has not restarted with them yet. Try again shortly.".into(),
            );
        }
        let fault = self.code().start_fault.as_ref()?.to_string();
        Some(format!("With its current settings, {}.", fault.trim_end_matches('.')))
    }

    /// Whether its tools are still those of earlier settings or hosts, which the new ones may have taken away.
    pub(super) fn awaits_description(&self) -> bool {
        !self.code().is_described_for(&self.profile.context)
    }

    /// For a plugin that needs its state kept, until the user decides on that.
    pub(super) fn state_reminder(&self) -> Option<String> {
        self.state_denial.as_ref().map(|denial| self.explain(denial))
    }

    /// Says once that the client's state is gone, so call it only for a reply that can carry a note.
    pub(super) fn take_state_notice(&self, client: Option<&ClientId>) -> Option<String> {
        let asks_for_state = self.manifest().access.iter().any(|request| request.kind == AccessKind::State);
        self.code().take_state_notice(&self.profile, client.filter(|_| asks_for_state)?)
    }

    pub(super) fn with_state_notice(&self, error: CallError, client: Option<&ClientId>) -> CallError {
        error.with_notes(self.take_state_notice(client))
    }

    /// Every call to a plugin passes through here. It gives the call's result, and the host's
    /// notes on what the plugin was denied.
    pub(super) async fn run<T>(&self, call: impl Future<Output = Report<T>>) -> (Result<T, CallError>, Vec<String>) {
        let mut notes: Vec<String> = self.warnings.iter().map(|text| Problem::of(self.name(), text).text).collect();
        if let Some(fault) = self.fault() {
            return (Err(CallError::Failed(format!("The plugin {} cannot run. {fault}", self.name()))), notes);
        }
        let Report { result, denials, changes, warnings, .. } = call.await;
        notes.extend(warnings);
        notes.extend(denials.iter().map(|denial| self.explain(denial)));
        if let Some(hub) = self.hub.upgrade().filter(|_| !changes.is_empty()) {
            let its_own = |change: &Change| !matches!(change, Change::Resource(uri) if !self.listings.claim(uri));
            for change in changes.into_iter().filter(its_own) {
                hub.announce(change);
            }
        }
        (result, notes)
    }

    /// Like [`Self::run`], where notes can travel only in an error. `action` and `name` are for the audit log.
    pub(super) async fn run_plainly<T>(
        &self,
        action: &'static str,
        name: Option<&str>,
        call: impl Future<Output = Report<T>>,
    ) -> Result<T, CallError> {
        let begun = self.trail.begin(action, name);
        let (result, notes) = self.run(call).await;
        begun.end(if result.is_ok() { CallOutcome::Ok } else { CallOutcome::Error });
        result.map_err(|error| error.with_notes(notes))
    }

    /// Runs one round of a call that may ask questions.
    pub(super) async fn run_round<T>(
        self: &Arc<Self>,
        call: impl Future<Output = Report<Outcome<T>>>,
        client: Option<&ClientId>,
    ) -> Report<Outcome<T>> {
        let mut report = call.await;
        self.check_model_grant(&mut report);
        // Only a listing shows whether a resource that the round calls changed is this plugin's own.
        let names_a_resource = report.changes.iter().any(|change| matches!(change, Change::Resource(_)));
        if names_a_resource && self.manifest().has_resources {
            Box::pin(Lister::new(self, client).refresh_if_missing()).await;
        }
        report
    }

    /// Turns a round that asks a model without the grant into a denial.
    fn check_model_grant<T>(&self, report: &mut Report<Outcome<T>>) {
        let Ok(Outcome::NeedsInput(needs)) = &report.result else { return };
        let asks_a_model = needs.questions.iter().any(|(_, question)| matches!(question, Question::Model(_)));
        if asks_a_model && let Err(denial) = self.permissions().model() {
            report.result =
                Err(CallError::Failed(format!("The plugin {} needs a language model for this request.", self.name())));
            self.trail.denied(&denial);
            report.denials.push(denial);
        }
    }

    pub(super) async fn complete(
        &self,
        request: CompletionRequest,
        client: Option<&ClientId>,
    ) -> Result<Vec<String>, CallError> {
        if !self.manifest().has_completions {
            return Ok(Vec::new());
        }
        self.run_plainly("complete", None, self.code().complete(&self.profile, request, client.cloned())).await
    }

    fn explain(&self, denial: &Denial) -> String {
        let Some(hub) = self.hub.upgrade() else { return denial.explain(self.name(), &[]) };
        let explanation = denial.explain(self.name(), &hub.options.location_flags(self.origin.file()));
        hub.remember_denial(&explanation);
        explanation
    }
}
