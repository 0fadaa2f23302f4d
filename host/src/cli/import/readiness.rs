//! Whether a plugin can stand in for the entry that it came from.

use anyhow::{Result, bail, ensure};

use super::secrets;
use super::server::Server;
use crate::cli::grant::Draft;
use crate::cli::installed::Installed;
use crate::cli::{npm_server, terminal};
use crate::config::PluginConfig;
use crate::install::Trust;
use crate::install::npm::ARGUMENTS;
use crate::policy::HostPattern;
use crate::text::{one_line, shell_word};

/// It is loaded as a server would load it, so this is what the client will get.
pub fn check_runs(installed: &Installed) -> Result<()> {
    let (plugin, name) = (&installed.plugin, installed.plugin.name());
    ensure!(plugin.trust == Trust::Pinned, "{name} is not the file that was approved. See `cubby inspect {name}`");
    let problems: Vec<String> = installed.problems().collect();
    let manifest = plugin.manifest();
    if manifest.tools.is_empty() && manifest.prompts.is_empty() && !manifest.has_resources {
        bail!("it lists no tools in the sandbox. {}", problems.join(" "));
    }
    for problem in problems {
        terminal::warn(&format!("warning: {problem}"));
    }
    Ok(())
}

/// What it seems to lack, as lines for a person, each with its command.
pub fn needs(server: &Server, installed: &Installed) -> Vec<String> {
    let (name, held) = (installed.plugin.name(), installed.config());
    let list = &server.entry.list;
    let mut import = vec!["import", list.client.id()];
    if let Some(root) = list.project.as_ref().and_then(|root| root.to_str()) {
        import.extend(["--project", root]);
    }
    import.extend(["--only", &server.entry.name]);
    let again = |flags: &[&str]| installed.options.command(&[&import, flags].concat(), None);
    let grant = |flags: &[&str]| installed.options.command(&[&["grant", name], flags].concat(), None);

    let hosts = npm_server::suggested_hosts(installed.plugin.manifest());
    let mut needs = Vec::new();
    for variable in held.secret_variables.iter().filter(|variable| !npm_server::has_secret(held, variable)) {
        let host = hosts.first().unwrap_or(&"HOST");
        if server.npx.variables.contains_key(variable) {
            needs.push(format!(
                "Choose a host for the secret {variable}: {}",
                again(&["--secret", &format!("{variable}={host}")])
            ));
            needs.push(format!("  or, if it is not a secret: {}", again(&["--plain", variable])));
        } else {
            needs.push(format!("Provide a value for {variable}: {}", grant(&["--secret", variable, "--host", host])));
        }
    }
    for variable in secrets::other_values(server, installed) {
        needs.push(secrets::disagreement(installed, variable));
    }
    for variable in extra_variables(server, held) {
        needs.push(format!(
            "The plugin has the variable {}, but the entry does not. Rename the entry to keep both",
            one_line(variable)
        ));
    }
    let named_hosts = npm_server::ungranted_hosts(held);
    if needs.is_empty() && held.hosts.is_empty() && named_hosts.is_empty() {
        needs.extend(
            hosts.iter().map(|host| format!("Allow a host guessed from its code: {}", grant(&["--host", host]))),
        );
    }
    for host in named_hosts {
        needs.push(format!("Allow a host in its settings: {}", grant(&["--host", &host.to_string()])));
    }
    for command in npm_server::path_commands(name, held, &installed.options) {
        needs.push(format!("Allow a path in its settings: {command}"));
    }
    let tools = installed.plugin.manifest().tools.iter().map(|tool| &tool.name);
    for tool in tools.filter(|tool| !server.npx.allows(tool) && !held.hide.contains(tool)) {
        needs.push(format!("The entry disables the tool {}: add it to `hide` under [plugins.{name}]", one_line(tool)));
    }
    if held.state.is_none() {
        needs.push(format!("Let it keep its state between calls: {}", grant(&["--state"])));
    }
    if !needs.is_empty() {
        needs.push(format!("To move it without these, add --as-is {}", shell_word(&server.entry.name)));
    }
    needs
}

/// They would change what the entry's server does.
fn extra_variables<'a>(server: &Server, held: &'a PluginConfig) -> Vec<&'a String> {
    let variables = held.settings.keys().filter(|key| *key != ARGUMENTS).chain(held.secrets.keys());
    variables.filter(|variable| !server.npx.variables.contains_key(*variable)).collect()
}

/// Asks about each host and path that it seems to lack. No is the default.
pub fn offer_grants(installed: &Installed) -> Result<()> {
    let held = installed.config();
    let mut draft = Draft::new(installed);
    let mut hosts = npm_server::ungranted_hosts(held);
    if held.hosts.is_empty() && hosts.is_empty() {
        let suggested = npm_server::suggested_hosts(installed.plugin.manifest());
        hosts.extend(suggested.iter().filter_map(|host| host.parse::<HostPattern>().ok()));
    }
    for host in hosts {
        if terminal::confirm(&format!("Let it reach {host}?"))? == Some(true) {
            warn_if_refused(draft.add_host(host.into()));
        }
    }
    for path in npm_server::ungranted_paths(held) {
        let question = format!(
            "Let it read {} (r), read and write it (w), or neither? [r/w/N]",
            one_line(&path.to_string_lossy())
        );
        match terminal::ask(&question)?.unwrap_or_default().to_lowercase().as_str() {
            "r" => warn_if_refused(draft.add_path(&path, false)),
            "w" => warn_if_refused(draft.add_path(&path, true)),
            _ => {}
        }
    }
    secrets::save(draft)
}

/// The other answers still count.
fn warn_if_refused(granted: Result<()>) {
    if let Err(refusal) = granted {
        terminal::warn(&format!("{refusal:#}"));
    }
}
