//! `cubby revoke`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::flags::LocationFlags;
use super::grant::host_without_path;
use super::{offer, redescribed, terminal};
use crate::config::{ConfigEdit, Options, PluginConfig, grants};
use crate::install::{Installer, pinned_manifest};
use crate::paths;
use crate::policy::{Allowed, AskedHosts, Grants, HostGrant, Origin, RequestPattern};

const EXAMPLES: &str = "\
Examples:
  cubby revoke tracker --host api.example.com --secret token
  cubby revoke tracker --host api.example.com --allow 'POST /issues'
  cubby revoke tracker --all

The plugin stays installed and pinned, and keeps its settings and data.";

/// Remove access that was granted to a plugin
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The plugin's name. This works even if its file has been deleted
    plugin: String,

    #[command(flatten)]
    grants: GrantFlags,

    #[command(flatten)]
    location: LocationFlags,
}

#[derive(clap::Args)]
#[group(required = true)]
struct GrantFlags {
    /// Revoke read access to a folder or file (repeatable)
    #[arg(long, value_name = "PATH")]
    read: Vec<PathBuf>,

    /// Revoke read access to the folders that are open in an MCP client
    #[arg(long)]
    roots: bool,

    /// Revoke write access to a folder or file (repeatable)
    #[arg(long, value_name = "PATH")]
    write: Vec<PathBuf>,

    /// Revoke access to a host, and delete any OAuth login for it (repeatable)
    #[arg(long, value_name = "HOST")]
    host: Vec<String>,

    /// Revoke only this request to the hosts in --host. Write it as it was granted (repeatable)
    #[arg(long, value_name = "'METHOD PATH'", requires = "host", conflicts_with = "all")]
    allow: Vec<RequestPattern>,

    /// Revoke access to an environment variable (repeatable)
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,

    /// Revoke a secret, and delete any value or login that Cubby stored for it (repeatable)
    #[arg(long, value_name = "NAME")]
    secret: Vec<String>,

    /// Revoke access to a language model
    #[arg(long)]
    model: bool,

    /// Stop the plugin from keeping its state between calls
    #[arg(long)]
    state: bool,

    /// Revoke every grant
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let options = args.location.resolve()?;
    let name = &args.plugin;
    let mut edit = ConfigEdit::begin(&options.config_file)?;
    let Some(held) = edit.before.plugins.get(name) else {
        bail!("{} grants nothing to a plugin named {name}", options.config_file.display());
    };
    let manifest = pinned_manifest(name, &edit.before, &options.home).unwrap_or_default();
    let asked = AskedHosts::new(&manifest.access, &held.settings);
    let mut gone = args.grants.among(held, &asked)?;
    // It reads the config now and runs the plugin later, so that no plugin can delay the loss of a grant.
    let may_lose_tools = manifest.depends_on_hosts && !gone.hosts.is_empty();
    let before = if may_lose_tools { Installer::open(options.clone()).ok() } else { None };
    grants::remove(&mut edit.document, name, held, &gone)?;
    let hosts = split_off_others(&mut gone.hosts, &args.grants.allow);
    grants::add(&mut edit.document, name, &PluginConfig::default(), &Grants { hosts, ..Grants::default() })?;
    if args.grants.all && gone.state {
        // Only `--state` says that the user accepts a plugin that forgets.
        grants::plugin_table(&mut edit.document, name)?.remove("state");
    }
    let after = edit.save()?;
    // Printing may wait for a reader.
    drop(edit);
    options.delete_unused_secrets(&gone, &after);

    let revoked = offer::section(&format!("Revoked the grants that let {name}"), gone.describe_for(&asked));
    let mut left = after.plugin(name).clone();
    let unsent = split_off_unsent_secrets(&mut left, name, &options);
    let held =
        if left.grants().describe().is_empty() && !unsent.is_empty() { String::new() } else { holdings(&left, &asked) };
    terminal::report((revoked + &held + &unsent).trim_start());
    if let Some(Ok(old)) = before.map(|installer| redescribed::manifest(&installer, name)) {
        redescribed::report_tools(&options, name, &old);
    }
    Ok(ExitCode::SUCCESS)
}

/// Takes out the secrets whose hosts it cannot reach, and says how to delete them.
fn split_off_unsent_secrets(left: &mut PluginConfig, name: &str, options: &Options) -> String {
    let mut lines = Vec::new();
    for (secret, grant) in std::mem::take(&mut left.secrets) {
        if left.hosts.iter().any(|held| held.host.matches(&grant.host)) {
            left.secrets.insert(secret, grant);
            continue;
        }
        let command = options.command(&["revoke", name, "--secret", &secret], None);
        lines.push(format!("the secret {secret}, for {}. To delete it:\n{command}", grant.host));
    }
    offer::section("Kept, but no longer sent unless you grant the host again", lines)
}

/// A wider grant may still cover what was revoked, so the rest is always shown.
pub fn holdings(config: &PluginConfig, asked: &AskedHosts) -> String {
    match config.grants().describe_for(asked) {
        held if held.is_empty() => "\nIt has no grants.\n".into(),
        held => offer::section("It may still", held),
    }
}

impl GrantFlags {
    /// The grants that the flags name. Naming one that is not held is an error, as the user is mistaken about it.
    fn among(&self, held: &PluginConfig, asked: &AskedHosts) -> Result<Grants> {
        if self.all {
            return Ok(held.grants());
        }
        let not_held =
            |flag: &str| format!("no grant matches {flag}, so nothing was changed.\n{}", holdings(held, asked));
        let mut gone = Grants { model: self.model, roots: self.roots, state: self.state, ..Grants::default() };
        ensure!(held.model || !self.model, not_held("--model"));
        ensure!(held.roots || !self.roots, not_held("--roots"));
        ensure!(held.state != Some(false) || !self.state, not_held("--state"));
        for (flag, named, held, gone) in
            [("--read", &self.read, &held.read, &mut gone.read), ("--write", &self.write, &held.write, &mut gone.write)]
        {
            for path in named {
                let real = paths::real(&paths::from_command_line(path)?);
                let found = pick(held, gone, |held| paths::real(held) == real);
                ensure!(found, not_held(&format!("{flag} {}", path.display())));
            }
        }
        for host in &self.host {
            let host = host_without_path(host)?;
            let is_host = |held: &HostGrant| held.host.covers(&host) && host.covers(&held.host);
            for request in &self.allow {
                let lists_it = |held: &HostGrant| is_host(held) && held.allow.patterns().contains(request);
                ensure!(held.hosts.iter().any(lists_it), not_held(&format!("--host {host} --allow '{request}'")));
            }
            let lists_one = |held: &HostGrant| self.allow.iter().any(|request| held.allow.patterns().contains(request));
            let found =
                pick(&held.hosts, &mut gone.hosts, |held| is_host(held) && (self.allow.is_empty() || lists_one(held)));
            ensure!(found, not_held(&format!("--host {host}")));
        }
        for name in &self.env {
            ensure!(pick(&held.env, &mut gone.env, |held| held == name), not_held(&format!("--env {name}")));
        }
        for name in &self.secret {
            ensure!(held.secrets.contains_key(name), not_held(&format!("--secret {name}")));
            gone.secrets.insert(name.clone(), held.secrets[name].clone());
        }
        for (name, grant) in held.secrets.iter().filter(|(_, grant)| grant.source.login_file().is_some()) {
            if self.allow.is_empty() && loses_host(&grant.host, held, &gone) {
                gone.secrets.insert(name.clone(), grant.clone());
            }
        }
        Ok(gone)
    }
}

/// Leaves only the `revoked` requests in each grant, and gives the grants of its other requests.
fn split_off_others(gone: &mut [HostGrant], revoked: &[RequestPattern]) -> Vec<HostGrant> {
    let mut kept = Vec::new();
    for grant in gone.iter_mut().filter(|_| !revoked.is_empty()) {
        let (named, others): (Vec<_>, Vec<_>) =
            grant.allow.patterns().iter().cloned().partition(|request| revoked.contains(request));
        // With no request left, it would be a grant of the whole host.
        if !others.is_empty() {
            kept.push(HostGrant { allow: Allowed::new(others), ..grant.clone() });
        }
        grant.allow = Allowed::new(named);
    }
    kept
}

/// Whether the host is named, or the last grant that reaches it goes.
fn loses_host(host: &Origin, held: &PluginConfig, gone: &Grants) -> bool {
    let (lost, kept): (Vec<_>, Vec<_>) =
        held.hosts.iter().filter(|grant| grant.host.matches(host)).partition(|grant| gone.hosts.contains(grant));
    lost.iter().any(|grant| kept.is_empty() || grant.host.origin().is_some())
}

fn pick<T: Clone + PartialEq>(held: &[T], gone: &mut Vec<T>, is_meant: impl Fn(&T) -> bool) -> bool {
    for item in held.iter().filter(|item| is_meant(item)) {
        if !gone.contains(item) {
            gone.push(item.clone());
        }
    }
    held.iter().any(is_meant)
}
