//! What `add` and `update` ask and say when a bridge builds the plugin from documents.

use std::collections::BTreeSet;
use std::io::{IsTerminal, stdin};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::{offer, terminal};
use crate::catalog::protected_paths;
use crate::install::Installer;
use crate::install::bridge::{Agreement, Place, Question};
use crate::install::fetch::Source;
use crate::model::{AccessKind, AccessRequest, Manifest, Methods};
use crate::policy::Scope;
use crate::text::one_line;

#[derive(clap::Args)]
pub struct FollowFlag {
    /// Fetch files that the API document references in this folder or URL origin, now and in later updates (repeatable)
    #[arg(long, value_name = "FOLDER_OR_ORIGIN")]
    follow: Vec<Place>,
}

impl FollowFlag {
    pub fn is_given(&self) -> bool {
        !self.follow.is_empty()
    }

    /// What was agreed for one source does not pass to another.
    pub fn agreement(&self, installer: &Installer, name: &str, source: &Source, yes: bool) -> Result<Agreement> {
        if !matches!(source, Source::Bridge(_)) {
            ensure!(
                !self.is_given(),
                "--follow only applies to a plugin that is built from a document, such as openapi:FILE"
            );
            return Ok(Agreement::default());
        }
        let Installer { config, options, .. } = installer;
        let table = config.plugin(name);
        let recorded = table.source.as_ref().and_then(|text| Source::from_config(text, config).ok());
        let mut places = Vec::new();
        if recorded.is_some_and(|recorded| recorded.to_string() == source.to_string()) {
            for text in &table.follow {
                places.push(
                    Place::from_config(text, config).with_context(|| config.place(&["plugins", name, "follow"]))?,
                );
            }
        }
        for place in &self.follow {
            if !places.contains(place) {
                places.push(place.clone());
            }
        }
        // With --yes, a script that happens to have a terminal must not wait on a question.
        let can_ask = !yes && stdin().is_terminal();
        let protected = Arc::new(protected_paths(options, config));
        Ok(Agreement { places, to_own_place: yes, ask: can_ask.then_some(ask), protected })
    }
}

fn ask(questions: &[Question]) -> Result<bool> {
    let item = |question: &Question| format!("{}\n{}", one_line(&question.place.to_string()), question.reason);
    terminal::warn(&offer::section("The document references other documents in", questions.iter().map(item)));
    Ok(terminal::confirm("Fetch them from there, now and in later updates?")? == Some(true))
}

/// The commands that meet the requests which the name's grants do not.
pub fn report_next_steps(name: &str, manifest: &Manifest, installer: &Installer) {
    let table = installer.config.plugin(name);
    let command = |words: &[&str]| installer.options.command(words, None);
    let of_kind = |kind: AccessKind| manifest.access.iter().filter(move |request| request.kind == kind);
    let scope = |request| Scope::of(request, &table.settings);
    let named_host = of_kind(AccessKind::Http).find_map(|request| match scope(request) {
        Scope::Only(host) => Some(host),
        _ => None,
    });
    let host = table.hosts.first().map(|grant| &grant.host).or(named_host.as_ref());
    let host_word = host.map_or_else(|| "URL".to_owned(), ToString::to_string);

    let mut steps = Vec::new();
    if table.hosts.is_empty() {
        let methods: Vec<_> =
            of_kind(AccessKind::Http).filter(|asked| !asked.is_by_path()).map(AccessRequest::methods).collect();
        let what = match Methods::union(&methods) {
            Methods::Any => "reach its server".to_owned(),
            methods => format!("send {methods} to its server"),
        };
        steps.push(format!("To let it {what}:\n{}", command(&["grant", name, "--host", &host_word])));
    }
    steps.extend(secret_steps(name, manifest, installer));
    if let Some(request) = of_kind(AccessKind::Http).find(|request| request.is_by_path()) {
        let line = command(&["grant", name, "--host", &host_word, "--allow", "METHOD /PATH"]);
        steps.push(format!("It sends {} only to the paths that you allow. To allow one:\n{line}", request.methods()));
    }
    terminal::report(&offer::section("No access was granted. Next steps", steps));
}

/// A command for the first secret to type and the first to sign in for. The others are only named.
fn secret_steps(name: &str, manifest: &Manifest, installer: &Installer) -> Vec<String> {
    let held = &installer.config.plugin(name).secrets;
    let command = |words: &[&str]| installer.options.command(words, None);
    let requests = || manifest.access.iter().filter(|request| request.kind == AccessKind::Secret);
    let login_count = requests().filter(|request| request.oauth().is_some()).count();
    let mut steps = Vec::new();
    let mut others = Vec::new();
    let mut kinds_shown = BTreeSet::new();
    for request in requests() {
        let Some(secret) = request.detail("name").filter(|secret| !held.contains_key(*secret)) else { continue };
        let has_login = request.oauth().is_some();
        if !kinds_shown.insert(has_login) {
            others.push(one_line(secret));
            continue;
        }
        let line = match login_count {
            _ if !has_login => command(&["grant", name, "--secret", secret]),
            1 => command(&["login", name]),
            _ => command(&["login", name, "--secret", secret]),
        };
        steps.push(format!("If it needs the secret {}:\n{line}", one_line(secret)));
    }
    if !others.is_empty() {
        steps.push(format!("It can also use {}; see `{}`.", others.join(", "), command(&["inspect", name])));
    }
    steps
}
