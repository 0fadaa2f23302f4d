//! Moves an entry's secrets into Cubby, each for the one host that the user names. No value is ever printed.

use anyhow::{Context, Result, bail, ensure};

use super::Import;
use super::server::Server;
use crate::cli::grant::Draft;
use crate::cli::installed::Installed;
use crate::cli::{npm_server, offer, terminal};
use crate::editors::servers::Setting;
use crate::model::Placement;
use crate::policy::{HostPattern, SecretGrant, SecretSource};

/// Where a secret is to be sent: `VAR=HOST[,header=NAME|,query=NAME]`.
#[derive(Clone)]
pub struct Destination {
    pub variable: String,
    host: HostPattern,
    placement: Placement,
}

impl Destination {
    /// Its errors repeat nothing, since a value may have been given in place of the host.
    pub fn parse(text: &str) -> Result<Self> {
        const FORM: &str = "write --secret as VAR=HOST, with one host and no wildcard. The value comes from the entry";
        let (variable, rest) = text.split_once('=').context(FORM)?;
        npm_server::check_variable("--secret", variable)?;
        let (host, place) = rest.split_once(',').unwrap_or((rest, ""));
        let is_host = host.contains(['.', ':']) || host == "localhost";
        let host = host.parse::<HostPattern>().ok().filter(|host| is_host && host.origin().is_some()).context(FORM)?;
        let placement = match place.trim().split_once('=') {
            None if place.is_empty() => Placement::Bearer,
            Some((scheme @ ("header" | "query"), name)) => Placement::new(scheme, Some(name))?,
            _ => bail!("the host can only be followed by ,header=NAME or ,query=NAME"),
        };
        Ok(Self { variable: variable.to_owned(), host, placement: placement.around_placeholder() })
    }
}

/// Grants each of the entry's secrets that a flag or an answer names a host for.
pub fn grant(import: &Import, server: &Server, installed: &Installed) -> Result<()> {
    let held = installed.config();
    let mut draft = Draft::new(installed);
    for (variable, setting) in server.npx.variables.iter().filter(|(name, _)| held.secret_variables.contains(*name)) {
        let mut destination = import.destinations.iter().find(|given| given.variable == *variable).cloned();
        if destination.is_none() && import.may_ask() && !npm_server::has_secret(held, variable) {
            destination = ask(variable, installed)?;
        }
        let Some(Destination { host, placement, .. }) = destination else { continue };
        ensure!(!other_values(server, installed).contains(&variable.as_str()), disagreement(installed, variable));
        let origin = host.origin().context("a secret can only be sent to one host, with no wildcard")?;
        let file = installed.options.home.new_secret_file()?;
        let source = match setting {
            Setting::Value(_) => SecretSource::File(file.clone()),
            _ => SecretSource::variable(&carrier(server, installed, variable, setting))?,
        };
        let grant = SecretGrant { allow: draft.allowed_at(&origin), host: origin, placement, source };
        if let Setting::Value(value) = setting {
            draft.keep_in_file(file, grant.accept(value, &format!("the entry's {variable}"))?);
        }
        if host.allows_private() {
            draft.add_host(host.into())?;
        }
        draft.add_secret(variable, grant)?;
    }
    save(draft)
}

/// The secrets that Cubby does not take from where the entry does. They may be two accounts.
pub fn other_values<'a>(server: &Server, installed: &'a Installed) -> Vec<&'a str> {
    let mut found = Vec::new();
    for (variable, grant) in &installed.config().secrets {
        let is_same = match (server.npx.variables.get(variable), &grant.source) {
            (None, _) => true,
            (Some(Setting::Value(value)), SecretSource::File(_)) => {
                grant.value().is_ok_and(|held| held == value.trim())
            }
            (Some(Setting::Value(_)), _) => false,
            (Some(setting), source) => *source == SecretSource::Env(carrier(server, installed, variable, setting)),
        };
        if !is_same {
            found.push(variable.as_str());
        }
    }
    found
}

pub fn disagreement(installed: &Installed, variable: &str) -> String {
    let revoke = installed.options.command(&["revoke", installed.plugin.name(), "--secret", variable], None);
    format!("Cubby already has a different value for {variable}. Rename the entry to keep both, or first run: {revoke}")
}

/// Saves the grants, if there are any, and says what they are.
pub fn save(draft: Draft) -> Result<()> {
    let title = format!("{} may now", draft.installed.plugin.name());
    let granted = offer::section(&title, draft.new_grants().describe());
    if !granted.is_empty() {
        terminal::report(&(granted + &draft.save()?));
    }
    Ok(())
}

/// The variable of Cubby's own in which the client will pass a secret that it fills in itself.
pub fn carrier(server: &Server, installed: &Installed, variable: &str, setting: &Setting) -> String {
    let own = || format!("{}_{variable}", installed.plugin.name()).replace(['-', '.'], "_").to_ascii_uppercase();
    setting
        .source_variable(variable, &server.entry.list)
        .map_or_else(|| format!("CUBBY_SECRET_{}", own()), str::to_owned)
}

/// A suggested host is never the default, since the package chose it.
fn ask(variable: &str, installed: &Installed) -> Result<Option<Destination>> {
    let suggested = npm_server::suggested_hosts(installed.plugin.manifest());
    if !suggested.is_empty() {
        terminal::warn(&format!("The server's code mentions these hosts: {}", suggested.join(", ")));
    }
    loop {
        let question =
            format!("The one host to send {variable} to, as HOST[,header=NAME|,query=NAME] (Enter for none):");
        let answer = terminal::ask(&question)?.context("the input ended")?;
        if answer.is_empty() {
            return Ok(None);
        }
        match Destination::parse(&format!("{variable}={answer}")) {
            Ok(destination) => return Ok(Some(destination)),
            Err(_) => terminal::warn("Enter one host, such as api.example.com or api.example.com,header=X-Api-Key."),
        }
    }
}
