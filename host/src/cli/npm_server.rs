//! What `add`, `update` and `import` have to ask and to say about a server from npm.

use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::start_paths::split_flag;
use super::{offer, terminal};
use crate::config::{Options, PluginConfig};
use crate::install::FetchedPlugin;
use crate::install::npm::{ARGUMENTS, Spec, is_variable_name, looks_secret};
use crate::model::{AccessKind, Manifest, Object};
use crate::paths;
use crate::policy::{HostPattern, Origin};
use crate::text::mkdir_command;

/// For a flag that names a variable. clap's own error would repeat a value that was given by mistake.
pub fn check_variable(flag: &str, name: &str) -> Result<()> {
    ensure!(!name.contains('='), "give {flag} only the variable's name; `cubby grant` prompts for a secret's value");
    ensure!(is_variable_name(name), "{flag} takes a variable's name, made of letters, digits and _");
    ensure!(name != ARGUMENTS, "{ARGUMENTS} is the setting for the server's arguments, so it cannot be a variable");
    Ok(())
}

/// Names the first argument that seems to hold a secret, and never repeats it.
pub fn secret_argument_warning(arguments: &[String]) -> Option<String> {
    let is_secret = |index: &usize| {
        let (flag, value) = split_flag(&arguments[*index]);
        let previous = index.checked_sub(1).map_or("", |previous| arguments[previous].as_str());
        let follows_flag = previous.starts_with('-') && !previous.contains('=') && looks_secret(previous);
        let is_assignment = value.split_once(['=', ':']).is_some_and(|(name, _)| looks_secret(name));
        let has_login = url::Url::parse(value).is_ok_and(|url| url.password().is_some());
        let is_named = (follows_flag && !value.starts_with('-')) || looks_secret(flag) || is_assignment;
        is_named || has_login || value.contains("Bearer ") || looks_random(value)
    };
    let position = (0..arguments.len()).find(is_secret)? + 1;
    Some(format!(
        "the server's argument {position} looks like a secret. Arguments are saved in the config as plain text, and \
         the server sees them. If the server can read the value from an environment variable, declare that variable as \
         a secret and remove the argument"
    ))
}

fn looks_random(word: &str) -> bool {
    let is_token = |part: &str| {
        let has_both = part.contains(|c: char| c.is_ascii_digit()) && part.contains(|c: char| c.is_ascii_alphabetic());
        part.len() >= 24 && has_both && part.chars().all(|c| c.is_ascii_alphanumeric())
    };
    word.split(['-', '_', '.']).any(is_token)
}

/// Yes is the default, since a server that forgets between calls is silently wrong. A decision that was made stays.
pub fn offer_state(manifest: &Manifest, held: &PluginConfig, yes: bool) -> Result<Option<bool>> {
    if held.state.is_some() || !manifest.access.iter().any(|request| request.kind == AccessKind::State) {
        return Ok(None);
    }
    if yes {
        return Ok(Some(true));
    }
    if !stdin().is_terminal() {
        return Ok(None);
    }
    let question =
        "Let it keep its state between calls, as it would under Node? This gives no access outside the sandbox.";
    terminal::confirm_by_default(question).map(Some)
}

pub fn is_from_npm(held: &PluginConfig) -> bool {
    held.source.as_ref().is_some_and(|source| source.starts_with(Spec::SCHEME))
}

pub fn warn_of_arguments(arguments: &[String]) {
    if let Some(warning) = secret_argument_warning(arguments) {
        terminal::warn(&format!("warning: {warning}"));
    }
}

pub fn warn_of_build(plugin: &FetchedPlugin) {
    for warning in plugin.server.iter().flat_map(|server| &server.warnings) {
        terminal::warn(&format!("warning: {warning}"));
    }
}

/// The hosts that it asks for by name, likeliest first.
pub fn suggested_hosts(manifest: &Manifest) -> Vec<&str> {
    let requests = manifest.access.iter().filter(|request| request.kind == AccessKind::Http);
    requests.filter_map(|request| request.detail("host")).collect()
}

/// Its variables' values and its arguments, without any `--flag=`.
fn values(held: &PluginConfig) -> impl Iterator<Item = &str> {
    let arguments = held.settings.get(ARGUMENTS).and_then(Value::as_array).into_iter().flatten();
    arguments.chain(held.settings.values()).filter_map(Value::as_str).map(|value| split_flag(value).1)
}

/// The hosts of the URLs in its settings that no grant covers.
pub fn ungranted_hosts(held: &PluginConfig) -> Vec<HostPattern> {
    let mut found = Vec::new();
    for origin in values(held).filter_map(|value| Origin::of(&value.parse().ok()?)) {
        let is_granted = held.hosts.iter().any(|grant| grant.host.matches(&origin));
        if !is_granted && !found.contains(&origin) {
            found.push(origin);
        }
    }
    found.into_iter().map(HostPattern::from).collect()
}

/// The folders and files that its settings name, and that no grant covers.
pub fn ungranted_paths(held: &PluginConfig) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in values(held).map(Path::new) {
        // A file that the server has yet to create has an existing folder above it, and a path such as /api has none.
        let levels = if path.extension().is_some() { usize::MAX } else { 1 };
        let mut folders = path.ancestors().skip(1).take(levels);
        let is_on_disk = path.exists() || folders.any(|folder| folder.parent().is_some() && folder.is_dir());
        let is_granted =
            held.read.iter().chain(&held.write).any(|grant| paths::real(path).starts_with(paths::real(grant)));
        if path.is_absolute() && is_on_disk && !is_granted && !found.iter().any(|other| other == path) {
            found.push(path.to_owned());
        }
    }
    found
}

/// A command for each path that the server will probably need.
pub fn path_commands(name: &str, held: &PluginConfig, options: &Options) -> Vec<String> {
    let command = |path: &PathBuf| {
        if path.exists() {
            return options.command(&["grant", name, "--read", &path.to_string_lossy()], None) + "   (or --write)";
        }
        let place = place_for_new_file(path);
        let grant = options.command(&["grant", name, "--write", &place.to_string_lossy()], None);
        if place == path || place.exists() {
            return grant;
        }
        format!("{} && {grant}", mkdir_command(place))
    };
    ungranted_paths(held).iter().map(command).collect()
}

/// Servers often write a temporary file beside it first. The home folder can never be granted.
fn place_for_new_file(file: &Path) -> &Path {
    file.parent().filter(|folder| std::env::home_dir().is_none_or(|home| !home.starts_with(folder))).unwrap_or(file)
}

/// Prints the commands that grant what a server that was just installed probably needs.
pub fn report_next_steps(name: &str, plugin: &FetchedPlugin, options: &Options) {
    let Ok(config) = options.load_config() else { return };
    let steps = next_steps(name, plugin, config.plugin(name), options);
    if !steps.is_empty() {
        terminal::report(&steps);
    }
}

/// Prints the commands that grant the hosts and paths in a server's settings.
pub fn report_new_needs(name: &str, options: &Options) {
    let Ok(config) = options.load_config() else { return };
    let held = config.plugin(name);
    let grant = |host: &HostPattern| options.command(&["grant", name, "--host", &host.to_string()], None);
    let mut commands: Vec<String> = ungranted_hosts(held).iter().map(grant).collect();
    commands.extend(path_commands(name, held, options));
    if !commands.is_empty() {
        terminal::report(&offer::section(
            "Its settings mention hosts or paths that it cannot access yet. To grant them",
            commands,
        ));
    }
}

fn next_steps(name: &str, plugin: &FetchedPlugin, held: &PluginConfig, options: &Options) -> String {
    let Some(server) = &plugin.server else { return String::new() };
    let grant = |flags: &[&str]| options.command(&[&["grant", name], flags].concat(), None);
    let mut commands = Vec::new();
    if held.state.is_none() {
        commands.push(grant(&["--state"]));
    }
    let mut hosts: Vec<String> = ungranted_hosts(held).iter().map(ToString::to_string).collect();
    let is_guessing = hosts.is_empty() && held.hosts.is_empty() && !server.hosts.is_empty();
    if is_guessing {
        hosts.clone_from(&server.hosts);
    }
    let likeliest = hosts.first().or(server.hosts.first()).map_or("HOST", String::as_str);
    for secret in server.secrets.iter().filter(|secret| !has_secret(held, secret)) {
        commands.push(grant(&["--secret", secret, "--host", likeliest]));
    }
    commands.extend(hosts.iter().map(|host| grant(&["--host", host])));
    commands.extend(path_commands(name, held, options));
    let title = match server.hosts.is_empty() {
        true => "Grant what it needs",
        false => "Grant what it needs. The hosts are guesses from its code, so check them",
    };
    let undeclared = undeclared_secrets(plugin, &held.settings);
    let declarations = undeclared.map(|variable| options.command(&["update", name, "--secret", variable], None));
    offer::section(title, commands)
        + &offer::section("Its code reads variables that look like secrets. To declare one as a secret", declarations)
}

/// As a placeholder, or as the value itself.
pub fn has_secret(held: &PluginConfig, variable: &str) -> bool {
    held.secrets.contains_key(variable) || held.env.iter().any(|name| name == variable)
}

/// The variables that it reads, that look like secrets, and that it is not given.
fn undeclared_secrets<'a>(plugin: &'a FetchedPlugin, settings: &'a Object) -> impl Iterator<Item = &'a str> {
    let undeclared = plugin.server.iter().flat_map(|server| server.undeclared_secrets());
    undeclared.filter(|variable| !settings.contains_key(*variable))
}

#[cfg(test)]
mod tests {
    use super::secret_argument_warning;

    #[test]
    fn a_secret_among_the_arguments_is_named_by_its_position() {
        let warning = |line: &str| secret_argument_warning(&shlex::split(line).unwrap());
        for line in [
            "--api-key hunter2",
            "--stdio --access-token=hunter2",
            "serve API_KEY=hunter2",
            "--db postgres://me:hunter2@db.example/shop",
            "--header 'Authorization: Bearer hunter2'",
            "serve sk-hunter2hunter2hunter2hunter2",
        ] {
            let warning = warning(line).unwrap();
            assert!(warning.contains("argument 2") && !warning.contains("hunter2"), "{line}: {warning}");
        }
        for line in
            ["", "/home/me/a1b2c3d4e5f6a1b2c3d4e5f6a1b2", "--key-file a.pem", "--no-token --stdio", "--max-tokens 9"]
        {
            assert_eq!(warning(line), None, "{line}");
        }
    }
}
