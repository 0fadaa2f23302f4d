//! Takes a person through a plugin's settings and requests, one at a time.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::Value;

use super::draft::Draft;
use super::prompt;
use super::secret::LoginFlags;
use crate::catalog::schema::Schema;
use crate::cli::installed::Installed;
use crate::cli::offer::{self, Field};
use crate::cli::terminal::warn;
use crate::install::Trust;
use crate::model::{AccessKind, AccessRequest};
use crate::paths;
use crate::policy::{Allowed, AskedHosts, HostGrant, HostPattern, Scope};
use crate::text::one_line;

/// Gives false if the person turned the file down.
pub fn walk(draft: &mut Draft) -> Result<bool> {
    let installed = draft.installed;
    let plugin = &installed.plugin;
    warn(offer::heading(plugin.name(), plugin.manifest(), &plugin.origin.to_string(), plugin.digest()).trim_end());
    if plugin.trust == Trust::Unapproved {
        warn(&format!("\n{}", inheritance(installed)));
        if !prompt::confirm("Approve this file?")? {
            return Ok(false);
        }
    }
    if let Some(schema) = &plugin.manifest().settings_schema {
        ask_settings(draft, schema)?;
    }
    // The host of a secret, or of a path, is settled by then.
    let mut requests: Vec<_> = plugin.manifest().access.iter().collect();
    requests.sort_by_key(|request| (request.kind == AccessKind::Secret, request.is_by_path()));
    for request in requests {
        warn(offer::section("It asks to", [offer::request(request)]).trim_end());
        ask(draft, request)?;
    }
    warn("");
    Ok(true)
}

/// What approving a new file means.
pub fn inheritance(installed: &Installed) -> String {
    let changes = offer::changes(installed.pinned_manifest().as_ref(), installed.plugin.manifest());
    let asked = AskedHosts::new(&installed.plugin.manifest().access, &installed.config().settings);
    let held = offer::section("Those grants allow it to", installed.config().grants().describe_for(&asked));
    format!(
        "This is not the file that was approved. Approving it gives it the previous file's grants, settings and \
         data.\n{changes}{held}"
    )
}

fn ask_settings(draft: &mut Draft, schema: &Value) -> Result<()> {
    let checker = Schema::new(schema).map_err(|reason| anyhow!("the plugin's settings schema is invalid: {reason}"))?;
    let access = &draft.installed.plugin.manifest().access;
    for field in offer::fields(schema) {
        let names_a_host = access.iter().any(|request| request.detail("setting") == Some(field.name));
        if !(field.required || names_a_host) || draft.settings().contains_key(field.name) {
            continue;
        }
        warn(offer::section("Setting", [field.describe()]).trim_end());
        let question = match field.schema["default"].as_str().filter(|_| !field.required) {
            Some(default) => format!("{} (Enter for {})", field.name, one_line(default)),
            None => field.name.to_owned(),
        };
        let value = prompt::until_valid(&question, |answer| {
            ensure!(!answer.is_empty() || !field.required, "This setting is required.");
            let value = (!answer.is_empty()).then(|| setting(draft, &checker, &field, answer)).transpose()?;
            ensure!(
                !names_a_host || value.is_none() || Scope::host_in_setting(answer).is_some(),
                "The value must be a URL."
            );
            Ok(value)
        })?;
        if let Some(value) = value {
            draft.set(field.name, value);
        }
    }
    Ok(())
}

/// The answer as text if the schema takes that, and otherwise as JSON.
fn setting(draft: &Draft, checker: &Schema, field: &Field, answer: &str) -> Result<Value> {
    let fault_in = |value: &Value| {
        let mut settings = draft.settings();
        settings.insert(field.name.into(), value.clone());
        let faults = checker.check(&settings.into()).err().unwrap_or_default();
        faults.into_iter().find(|fault| fault.path.first().is_some_and(|key| key == field.name))
    };
    let text = Value::from(answer);
    let json = serde_json::from_str::<Value>(answer).ok().filter(|json| !json.is_null());
    let value = json.filter(|_| fault_in(&text).is_some()).unwrap_or(text);
    match fault_in(&value) {
        Some(fault) => bail!("{fault}"),
        None => Ok(value),
    }
}

fn ask(draft: &mut Draft, request: &AccessRequest) -> Result<()> {
    let held = draft.installed.config();
    match (&request.kind, request.detail("name")) {
        (AccessKind::Read | AccessKind::Write, _) => ask_path(draft, request),
        (AccessKind::Http, _) if request.is_by_path() => ask_requests(draft, request),
        (AccessKind::Http, _) => match draft.scope(request) {
            Scope::Only(host) => {
                let is_held = draft.hosts().any(|held| held.includes(&host.clone().into()));
                offer_one(is_held, &format!("Let it reach {host}?"), || draft.add_host(host.clone().into()))
            }
            Scope::Picked => {
                let asked = draft.asked_hosts();
                list_held(draft.hosts().map(|grant| asked.describe(grant)));
                prompt::each("A host", |host| draft.add_host(host.parse::<HostPattern>()?.into()))
            }
            Scope::Invalid(what) => skip(&format!("This cannot be granted, because it names {what}.")),
        },
        (AccessKind::Env, Some(name)) => {
            offer_one(held.env.iter().any(|one| one == name), "Allow?", || draft.add_variable(name))
        }
        (AccessKind::Env, None) => prompt::each("An environment variable", |name| draft.add_variable(name)),
        (AccessKind::Model, _) => offer_one(held.model, "Allow? It may cost money.", || draft.add_model()),
        (AccessKind::State, _) => {
            offer_one(held.grants().state, "Allow? This gives no access outside the sandbox.", || draft.add_state())
        }
        (AccessKind::Secret, Some(name)) if !name.ends_with('*') => {
            if request.oauth().is_some() && !held.secrets.contains_key(name) {
                let Installed { plugin, options, .. } = draft.installed;
                let command = options.command(&["login", plugin.name(), "--secret", name], plugin.origin.file());
                return skip(&format!("To sign in and get this secret, run this afterwards: {command}"));
            }
            offer_one(held.secrets.contains_key(name), "Allow?", || add_secret(draft, name))
        }
        (AccessKind::Secret, Some(_)) => {
            list_held(held.secrets.keys().filter(|name| request.names(name)).cloned());
            prompt::each("A name for a secret", |name| add_secret(draft, name))
        }
        _ => skip("This version of Cubby cannot grant that."),
    }
}

/// For a request that only a grant with `allow` meets.
fn ask_requests(draft: &mut Draft, request: &AccessRequest) -> Result<()> {
    let scope = draft.scope(request);
    let hosts = match &scope {
        Scope::Only(host) => vec![host.clone()],
        Scope::Picked => {
            let mut hosts = Vec::new();
            for grant in draft.hosts() {
                if !hosts.contains(&grant.host) {
                    hosts.push(grant.host.clone());
                }
            }
            hosts
        }
        Scope::Invalid(what) => return skip(&format!("This cannot be granted, because it names {what}.")),
    };
    if hosts.is_empty() {
        let Installed { plugin, options, .. } = draft.installed;
        let words = ["grant", plugin.name(), "--host", "HOST", "--allow", "METHOD /PATH"];
        return skip(&format!(
            "The plugin has no host yet. To allow a request later: {}",
            options.command(&words, plugin.origin.file())
        ));
    }
    list_held(
        draft.hosts().filter(|held| held.allow.is_limited() && scope.overlaps(&held.host)).map(ToString::to_string),
    );
    for host in hosts {
        prompt::each(&format!("A request to {host}, as METHOD /PATH, where * matches one path segment"), |answer| {
            draft.add_host(HostGrant { allow: Allowed::new([super::parse_request(answer)?]), ..host.clone().into() })
        })?;
    }
    Ok(())
}

fn add_secret(draft: &mut Draft, name: &str) -> Result<()> {
    LoginFlags::default().add_named(draft, name, &[], Allowed::default())
}

fn ask_path(draft: &mut Draft, request: &AccessRequest) -> Result<()> {
    let (config, write) = (draft.installed.config(), request.kind == AccessKind::Write);
    let mut held = config.write.iter().chain(config.read.iter().filter(|_| !write));
    let Some(path) = request.detail("path") else {
        list_held(held.map(|path| path.display().to_string()));
        // A terminal puts quotes around a folder that is dropped on it.
        return prompt::each("A folder or file", |path| {
            draft.add_path(Path::new(path.trim_matches(['\'', '"'])), write)
        });
    };
    match paths::expand(Path::new(path)) {
        Ok(path) if path.is_absolute() => {
            offer_one(held.any(|held| path.starts_with(held)), "Allow?", || draft.add_path(&path, write))
        }
        _ => skip("This cannot be granted, because the path is not absolute."),
    }
}

/// A grant that fails is offered again, so that a slip in typing a secret costs nothing.
fn offer_one(is_held: bool, question: &str, mut grant: impl FnMut() -> Result<()>) -> Result<()> {
    if is_held {
        return skip("Already granted.");
    }
    while prompt::confirm(question)? {
        match grant() {
            Ok(()) => break,
            Err(fault) => warn(&format!("  {fault:#}")),
        }
    }
    Ok(())
}

fn list_held(held: impl Iterator<Item = String>) {
    for item in held {
        warn(&format!("  Already granted: {item}"));
    }
}

fn skip(reason: &str) -> Result<()> {
    warn(&format!("  {reason}"));
    Ok(())
}
