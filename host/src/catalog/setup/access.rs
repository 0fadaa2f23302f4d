//! Compares what a plugin asks for with what it was granted.

use std::path::Path;

use super::PluginCheck;
use crate::install::Trust;
use crate::model::{AccessKind, AccessRequest, ClientFeature, ClientNeed, FindingLevel, Need, SetupFinding};
use crate::paths;
use crate::policy::{Grants, Scope};
use crate::text::{one_line, shorten};

/// A plugin chooses how many requests it makes, and their text.
const MAX_REQUESTS_SHOWN: usize = 5;
const MAX_REQUEST_CHARACTERS: usize = 200;

impl PluginCheck<'_> {
    pub(super) fn check_access(&mut self) {
        let held = self.plugin.permissions().held();
        self.check_client_needs(&held);
        if !self.should_have_its_access(&held) {
            return;
        }
        let plugin = self.plugin;
        let unmet: Vec<_> = plugin.manifest().access.iter().filter(|request| !self.is_met(request, &held)).collect();
        for request in unmet.iter().filter(|request| !request.is_optional()).take(MAX_REQUESTS_SHOWN) {
            self.report_required(request);
        }
        // A plugin that names a path, and may open none, was most likely added and then forgotten.
        let names_a_path = |request: &&&AccessRequest| request.is_optional() && request.detail("path").is_some();
        if plugin.permissions().paths().is_empty()
            && let Some(request) = unmet.iter().find(names_a_path)
        {
            let message =
                format!("It asks to {}, and has no access to any file. {}", shown(request), self.remedy(request));
            self.add(FindingLevel::Warning, message);
        }
    }

    pub(super) fn check_variables(&mut self) {
        let plugin = self.plugin;
        for name in plugin.permissions().variables() {
            let mut requests = plugin.manifest().access.iter().filter(|request| !request.is_optional());
            let is_required = requests.any(|request| request.detail("name") == Some(name));
            let need = if is_required { Need::Required } else { Need::Optional };
            self.require_variable(name, need, "The plugin".into(), None);
        }
    }

    fn should_have_its_access(&self, held: &Grants) -> bool {
        let plugin = self.plugin;
        let judges_itself = plugin.manifest().check.is_some();
        // The status reports these two already, and they explain the missing access.
        let is_reported = plugin.trust == Trust::Unapproved || !plugin.permissions().refusals().is_empty();
        let is_chosen = self.options.only.iter().any(|name| name == plugin.name());
        let is_unused = plugin.trust == Trust::Bundled && *held == Grants::default() && !is_chosen;
        !judges_itself && !is_reported && !is_unused
    }

    fn is_met(&self, request: &AccessRequest, held: &Grants) -> bool {
        match &request.kind {
            AccessKind::Read => held.roots || self.holds_path(request, false),
            AccessKind::Write => self.holds_path(request, true),
            AccessKind::Http => held.hosts.iter().any(|grant| self.scope(request).overlaps(&grant.host)),
            AccessKind::Secret => held.secrets.keys().chain(&held.env).any(|name| request.names(name)),
            AccessKind::Env => held.env.iter().any(|name| request.detail("name").is_none_or(|asked| asked == name)),
            AccessKind::Model => held.model,
            // `state = false` is the user's decision.
            AccessKind::State => self.config.plugin(self.plugin.name()).state.is_some(),
            AccessKind::Unknown(_) => false,
        }
    }

    fn holds_path(&self, request: &AccessRequest, write: bool) -> bool {
        let mut grants = self.plugin.permissions().paths().iter().filter(|grant| grant.writable || !write);
        let Some(asked) = request.detail("path") else { return grants.next().is_some() };
        let Ok(asked) = paths::expand(Path::new(asked)) else { return false };
        let asked = paths::real(&paths::normalize(&asked));
        grants.any(|grant| grant.real.starts_with(&asked) || asked.starts_with(&grant.real))
    }

    fn scope(&self, request: &AccessRequest) -> Scope {
        Scope::of(request, &self.config.plugin(self.plugin.name()).settings)
    }

    fn report_required(&mut self, request: &AccessRequest) {
        // Without these two a plugin still runs.
        let is_minor = matches!(request.kind, AccessKind::State | AccessKind::Unknown(_));
        let level = if is_minor { FindingLevel::Warning } else { FindingLevel::Problem };
        self.add(level, format!("It needs to {}, and that is not granted. {}", shown(request), self.remedy(request)));
    }

    fn remedy(&self, request: &AccessRequest) -> String {
        let host = match self.scope(request) {
            Scope::Only(host) => host.to_string(),
            _ => "HOST".to_owned(),
        };
        let path = request.detail("path").unwrap_or("PATH");
        let name = request.detail("name").filter(|name| !name.ends_with('*')).unwrap_or("NAME");
        let command = match &request.kind {
            AccessKind::Read => self.command("grant", &["--read", path]),
            AccessKind::Write => self.command("grant", &["--write", path]),
            AccessKind::Http if request.is_by_path() => {
                self.command("grant", &["--host", &host, "--allow", "METHOD /PATH"])
            }
            AccessKind::Http => self.command("grant", &["--host", &host]),
            AccessKind::Secret if request.oauth().is_some() => self.command("login", &["--secret", name]),
            AccessKind::Secret => self.command("grant", &["--secret", name, "--host", &host]),
            AccessKind::Env => self.command("grant", &["--env", name]),
            AccessKind::Model => self.command("grant", &["--model"]),
            AccessKind::State => self.command("grant", &["--state"]),
            AccessKind::Unknown(_) => return "A later version of Cubby may support it.".into(),
        };
        format!("Grant it with: {command}")
    }

    fn check_client_needs(&mut self, held: &Grants) {
        if held.roots {
            let has_other_input = !(held.read.is_empty() && held.write.is_empty() && held.hosts.is_empty());
            let level = if has_other_input { FindingLevel::Warning } else { FindingLevel::Problem };
            let command = self.command("grant", &["--read", "DIR"]);
            let message = format!("The --roots grant has no effect there. Grant a folder with: {command}");
            self.add_client_need(ClientFeature::Roots, level, message);
        }
        if held.model && self.config.model.is_none() {
            let message = format!("To give the plugin a model, add a [model] table to {}.", self.config.path.display());
            self.add_client_need(ClientFeature::Sampling, FindingLevel::Problem, message);
        }
    }

    fn add_client_need(&mut self, feature: ClientFeature, level: FindingLevel, message: String) {
        let finding = SetupFinding { plugin: Some(self.plugin.name().into()), level, message, is_from_plugin: false };
        self.report.client_needs.push(ClientNeed { feature, finding });
    }
}

fn shown(request: &AccessRequest) -> String {
    shorten(&one_line(&request.to_string()), MAX_REQUEST_CHARACTERS).into_owned()
}
