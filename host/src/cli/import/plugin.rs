//! Installs an entry's server as a plugin, or finds the one that an earlier run installed.

use anyhow::{Context, Result, bail, ensure};

use super::Import;
use super::server::{Server, plain_advice};
use crate::cli::start_paths::StartPaths;
use crate::cli::{block_on, npm_server, summary, taken_names, terminal};
use crate::config::PluginConfig;
use crate::install::fetch::Source;
use crate::install::npm::{ARGUMENTS, Spec};
use crate::install::{Installer, NameState, Pinning, Setup, check_file_name, is_bundled};
use crate::model::Object;
use crate::policy::Grants;
use crate::text::one_line;

/// Gives the plugin's name, or nothing if the user does not want it.
pub fn add(import: &Import, server: &Server) -> Result<Option<String>> {
    let installer = Installer::open(import.options.clone())?;
    let names = server.plugin_names();
    let state = choose_name(&installer, server, &names)?;
    let name = state.name;
    let is_added = state.file().is_some();
    if !is_added && import.may_ask() {
        let question = format!("\n{} runs {}. Add it to Cubby as {name}?", one_line(&server.entry.name), server.spec);
        if terminal::confirm(&question)? != Some(true) {
            return Ok(None);
        }
    }
    let mut paths = StartPaths::new(server.npx.folder.clone());
    let setup = setup(import, server, state.table, &mut paths)?;
    if is_added {
        check_same_settings(&setup, &state, &import.args.plain)?;
        let has_settings = setup.settings.keys().all(|key| state.table.settings.contains_key(key));
        if has_settings && setup.secret_variables == state.table.secret_variables {
            return Ok(Some(name.to_owned()));
        }
    }

    paths.report();
    if let Some(warning) = npm_server::secret_argument_warning(&server.npx.arguments) {
        terminal::warn(&format!("warning: {name}: {warning}"));
    }
    let advice = plain_advice(setup.secret_variables.iter().map(String::as_str));
    let mut plugin = match block_on(installer.fetch(Source::Npm(server.spec.clone()), name, None, setup)) {
        Err(error) if let Some(advice) = advice => bail!("{error:#}\n{advice}"),
        fetched => fetched?,
    };
    npm_server::warn_of_build(&plugin);
    terminal::print(&format!("\n{}", summary::overview(name, &plugin)))?;
    if is_added {
        approve_rebuild(import, &state)?;
    }
    let tools = plugin.manifest.tools.iter().map(|tool| tool.name.clone());
    plugin.setup.hide = tools.filter(|tool| !server.npx.allows(tool)).collect();
    plugin.setup.state = npm_server::offer_state(&plugin.manifest, state.table, import.args.yes)?;
    plugin.setup.qualify = taken_names::by_installed(&installer, name, &plugin.manifest)?;
    let path = installer.install(&state, &plugin, Pinning::WithSource)?;
    terminal::report(&format!("Installed {}", path.display()));
    taken_names::report(name, &plugin.setup.qualify);
    Ok(Some(name.to_owned()))
}

/// A new build may have newer code. `--yes` was given for the entry, and not for handing that code the old grants.
fn approve_rebuild(import: &Import, state: &NameState) -> Result<()> {
    let name = state.name;
    let held = Grants { state: false, ..state.table.grants() }.describe();
    if held.is_empty() {
        return Ok(());
    }
    terminal::print(&format!("This build would replace {name} and keep its grants to: {}", held.join(", ")))?;
    ensure!(
        import.may_ask(),
        "its variables changed after {name} was granted access. Run this in a terminal without --yes, or first run: \
         cubby remove {name}"
    );
    terminal::approve("Continue?", false)
}

/// One that has this package and version already, or else one that holds nothing at all, so that no grant changes
/// hands.
fn choose_name<'a>(installer: &'a Installer, server: &Server, names: &'a [String]) -> Result<NameState<'a>> {
    let mut vacant = None;
    for name in names.iter().filter(|name| check_file_name(name).is_ok() && !is_bundled(name)) {
        let state = installer.look_up(name)?;
        let source = state.table.source.as_ref().and_then(|text| Source::from_config(text, &installer.config).ok());
        let is_same = |spec: &Spec| spec.is_same_as(&server.spec);
        if state.file().is_some() && matches!(&source, Some(Source::Npm(spec)) if is_same(spec)) {
            return Ok(state);
        }
        if vacant.is_none() && installer.is_unused(&state) {
            vacant = Some(state);
        }
    }
    vacant.with_context(|| {
        format!("other plugins already use the names {}. Rename the entry in the client's config", names.join(" and "))
    })
}

/// What an earlier run settled about a variable stays, unless `--plain` names it.
fn setup(import: &Import, server: &Server, held: &PluginConfig, paths: &mut StartPaths) -> Result<Setup> {
    let mut setup = Setup { secret_variables: held.secret_variables.clone(), ..Setup::default() };
    if !server.npx.arguments.is_empty() {
        setup.settings.insert(ARGUMENTS.to_owned(), paths.arguments(&server.npx.arguments).into());
    }
    for (variable, setting) in &server.npx.variables {
        let has_destination = import.destinations.iter().any(|destination| destination.variable == *variable);
        let is_plain = if import.args.plain.contains(variable) || server.is_empty(variable) {
            true
        } else if held.secret_variables.contains(variable) || has_destination {
            false
        } else {
            held.settings.contains_key(variable) || (import.may_ask() && ask_if_plain(variable)?)
        };
        if is_plain {
            setup.secret_variables.remove(variable);
            let value = setting.value(variable, &server.entry.list)?;
            setup.settings.insert(variable.clone(), paths.variable(&value).into());
        } else {
            setup.secret_variables.insert(variable.clone());
        }
    }
    Ok(setup)
}

fn ask_if_plain(variable: &str) -> Result<bool> {
    Ok(!terminal::confirm_by_default(&format!("Is {variable} a secret, which the server must not see?"))?)
}

/// The plugin may stand for another client's entry, which this one must not change. `--plain` may make a secret plain.
fn check_same_settings(setup: &Setup, state: &NameState, plain: &[String]) -> Result<()> {
    let held = state.table;
    let becomes_plain = |key: &String| held.secret_variables.contains(key) && plain.contains(key);
    let has_arguments = |settings: &Object| settings.contains_key(ARGUMENTS);
    let differs = |key: &&String| held.settings.get(*key) != setup.settings.get(*key) && !becomes_plain(key);
    let other_setting = setup.settings.keys().find(differs).map(String::as_str);
    let other_secret = setup.secret_variables.difference(&held.secret_variables).next().map(String::as_str);
    let lost_arguments = (has_arguments(&held.settings) && !has_arguments(&setup.settings)).then_some(ARGUMENTS);
    if let Some(key) = other_setting.or(other_secret).or(lost_arguments) {
        bail!(
            "the plugin {} runs the same package with a different value for {key}. Use the same value in both, or \
             rename the entry to keep both",
            state.name
        );
    }
    Ok(())
}
