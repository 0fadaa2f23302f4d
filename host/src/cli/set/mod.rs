//! `cubby set`: shows a plugin's settings, or changes them once the plugin is known to take them.

mod change;

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use self::change::{KeyPath, leaves, typed};
use super::flags::LocationFlags;
use super::start_paths::StartPaths;
use super::{block_on, npm_server, offer, redescribed, restart, taken_names, terminal};
use crate::catalog::schema::Schema;
use crate::config::{Options, grants};
use crate::install::npm::{ARGUMENTS, looks_secret};
use crate::install::{Installer, NameState};
use crate::model::{AccessKind, Manifest, Object};

const EXAMPLES: &str = r#"Examples:
  cubby set tracker                          show its settings
  cubby set tracker base_url=https://tracker.example.com page_size=50
  cubby set tracker labels.urgent=red        set a nested key
  cubby set filesystem 'args=["/srv/notes", "/srv/docs"]'
  cubby set tracker --unset page_size

A value is read as a string if the plugin's schema accepts one for that key, and otherwise as JSON.
For a secret, use `cubby grant` instead."#;

/// Show or change a plugin's settings
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The name of an installed or bundled plugin
    plugin: String,

    /// A setting and its new value. With no changes, Cubby shows the current settings
    #[arg(value_name = "KEY=VALUE")]
    pairs: Vec<String>,

    /// Remove this setting (repeatable)
    #[arg(long, value_name = "KEY")]
    unset: Vec<String>,

    #[command(flatten)]
    location: LocationFlags,
}

/// The settings as they will be, and the edits that lead there.
struct Plan {
    settings: Object,
    removed: Vec<KeyPath>,
    added: Vec<(KeyPath, Value)>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let installer = Installer::open(args.location.resolve()?)?;
    let state = installer.look_up(&args.plugin)?;
    let code = block_on(installer.describe_with(&state, &state.table.settings))?;
    if args.pairs.is_empty() && args.unset.is_empty() {
        terminal::print(&overview(&state, &code.manifest))?;
    } else {
        change(&args, &installer, &state, &code.manifest)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn overview(state: &NameState, manifest: &Manifest) -> String {
    let values = leaves(&state.table.settings).into_iter().map(|(path, value)| format!("{path} = {value}"));
    let held = match offer::section(&format!("Current settings of {}", state.name), values) {
        held if held.is_empty() => format!("Nothing is set for {}.\n", state.name),
        held => held.trim_start().to_owned(),
    };
    let fields = manifest.settings_schema.iter().flat_map(offer::fields);
    let general = manifest.settings_schema.as_ref().and_then(|schema| schema["description"].as_str());
    held + &offer::section("Available settings", fields.map(|field| field.describe()).chain(general.map(str::to_owned)))
}

fn change(args: &Args, installer: &Installer, state: &NameState, old: &Manifest) -> Result<()> {
    let name = state.name;
    let schema = old.settings_schema.as_ref().map(Schema::new).transpose();
    let schema = schema.map_err(|reason| anyhow!("the settings schema of {name} is invalid: {reason}"))?;
    let plan = plan(args, state, schema.as_ref())?;
    for (path, value) in &plan.added {
        check_not_secret(path, value, state, old, &installer.options)?;
    }
    if plan.settings == state.table.settings {
        return Ok(terminal::print("Nothing changed.")?);
    }
    let mut warnings = Vec::new();
    if let Some(schema) = &schema {
        warnings = check(&plan, &state.table.settings, schema)?;
    }
    let new = block_on(installer.describe_with(state, &plan.settings))?;
    if let Some(fault) = &new.start_fault {
        bail!("nothing was changed, since {name} cannot start with those settings: {fault}");
    }
    let differences = redescribed::changes(name, old, &new.manifest);
    let taken =
        if differences.is_empty() { Vec::new() } else { taken_names::by_installed(installer, name, &new.manifest)? };

    installer.edit_config(state, |document| {
        for path in &plan.removed {
            grants::remove_setting(document, name, &path.keys())?;
        }
        for (path, value) in &plan.added {
            grants::set_setting(document, name, &path.keys(), value)?;
        }
        grants::qualify(document, name, state.table, &taken)
    })?;
    terminal::report(&format!("Saved in {}.", installer.config.path.display()));
    if !differences.is_empty() {
        terminal::report(&offer::section("What changed", differences));
    }
    taken_names::report(name, &taken);
    if npm_server::is_from_npm(state.table) {
        npm_server::report_new_needs(name, &installer.options);
    }
    if restart::is_needed(Some(old), &new.manifest) {
        restart::report();
    }
    for warning in warnings {
        terminal::warn(&format!("warning: {warning}"));
    }
    Ok(())
}

fn plan(args: &Args, state: &NameState, schema: Option<&Schema>) -> Result<Plan> {
    let mut plan = Plan { settings: state.table.settings.clone(), removed: Vec::new(), added: Vec::new() };
    for key in &args.unset {
        let path = KeyPath::parse(key)?;
        let removed = path.remove(&mut plan.settings);
        plan.removed.push(removed.with_context(|| format!("{path} is not set, so nothing was changed"))?);
    }
    for pair in &args.pairs {
        let schema = schema.with_context(|| format!("{} has no settings", state.name))?;
        let (key, text) =
            pair.split_once('=').context("write each change as KEY=VALUE, or remove one with --unset KEY")?;
        let path = KeyPath::parse(key)?;
        let mut value = typed(text, &path, &plan.settings, schema)?;
        if npm_server::is_from_npm(state.table) {
            value = with_absolute_paths(value);
        }
        path.set(&mut plan.settings, value.clone())?;
        plan.added.push((path, value));
    }
    Ok(plan)
}

fn with_absolute_paths(value: Value) -> Value {
    let mut paths = StartPaths::in_working_folder();
    let written = match (value.as_str(), Vec::<String>::deserialize(&value)) {
        (Some(variable), _) => paths.variable(variable).into(),
        (None, Ok(arguments)) => paths.arguments(&arguments).into(),
        (None, Err(_)) => value,
    };
    paths.report();
    written
}

/// Refuses each fault that the change makes or sets. Gives those that were there before, to be fixed one at a time.
fn check(plan: &Plan, before: &Object, schema: &Schema) -> Result<Vec<String>> {
    let faults_in = |settings: &Object| schema.check(&settings.clone().into()).err().unwrap_or_default();
    let old: Vec<String> = faults_in(before).iter().map(ToString::to_string).collect();
    let mut refused = Vec::new();
    let mut left = Vec::new();
    for fault in faults_in(&plan.settings) {
        let is_set_now = plan.added.iter().any(|(path, _)| fault.path.starts_with(&path.0));
        if is_set_now || !old.contains(&fault.to_string()) {
            refused.push(fault.to_string());
        } else {
            left.push(format!("the plugin cannot run until this is fixed too: {fault}"));
        }
    }
    ensure!(refused.is_empty(), "nothing was changed. {}", refused.join("; "));

    let root = schema.original();
    let lists_every_key = root["properties"].is_object() && root.get("additionalProperties").is_none();
    for (path, _) in
        plan.added.iter().filter(|(path, _)| lists_every_key && root["properties"].get(path.top()).is_none())
    {
        left.push(format!("the plugin's schema has no setting {}, so check the spelling", path.top()));
    }
    Ok(left)
}

/// The plugin sees its settings, and the config holds them in the clear.
fn check_not_secret(
    path: &KeyPath,
    value: &Value,
    state: &NameState,
    manifest: &Manifest,
    options: &Options,
) -> Result<()> {
    let (name, key) = (state.name, path.top());
    let is_listed = manifest.settings_schema.as_ref().is_some_and(|schema| schema["properties"].get(key).is_some());
    let is_requested = manifest.access.iter().any(|request| request.kind == AccessKind::Secret && request.names(key));
    ensure!(
        !(state.table.secret_variables.contains(key) || (is_requested && !is_listed)),
        "{key} is a secret, and {name} can read its settings, so nothing was changed. Set the secret with: {}",
        options.command(&["grant", name, "--secret", key], state.file())
    );
    if !npm_server::is_from_npm(state.table) {
        return Ok(());
    }
    if looks_secret(key) {
        let command = options.command(&["update", name, "--secret", key], None);
        terminal::warn(&format!("warning: the server will see {key}. If it is a secret, unset it and run: {command}"));
    }
    if key == ARGUMENTS
        && let Ok(arguments) = Vec::<String>::deserialize(value)
    {
        npm_server::warn_of_arguments(&arguments);
    }
    Ok(())
}
