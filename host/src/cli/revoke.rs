//! `cubby revoke`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::flags::LocationFlags;
use super::{offer, terminal};
use crate::config::{ConfigEdit, PluginConfig, grants};
use crate::paths;
use crate::policy::{Grants, HostPattern};

const EXAMPLES: &str = "\
Examples:
  cubby revoke tracker --host api.example.com --secret token
  cubby revoke tracker --all

The plugin keeps its pin, its settings and its data.";

/// Take access away from a plugin
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A plugin's name. Its file need not be there
    plugin: String,

    #[command(flatten)]
    grants: GrantFlags,

    #[command(flatten)]
    location: LocationFlags,
}

#[derive(clap::Args)]
#[group(required = true)]
struct GrantFlags {
    /// A folder or file that it may read (repeatable)
    #[arg(long, value_name = "PATH")]
    read: Vec<PathBuf>,

    /// Reading the folders that an MCP client has open
    #[arg(long)]
    roots: bool,

    /// A folder or file that it may write (repeatable)
    #[arg(long, value_name = "PATH")]
    write: Vec<PathBuf>,

    /// A host that it may reach (repeatable)
    #[arg(long, value_name = "HOST")]
    host: Vec<String>,

    /// A variable that it may see (repeatable)
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,

    /// A secret. A value that Cubby stored is deleted (repeatable)
    #[arg(long, value_name = "NAME")]
    secret: Vec<String>,

    /// Asking a language model
    #[arg(long)]
    model: bool,

    /// Keeping its state between calls
    #[arg(long)]
    state: bool,

    /// Every grant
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
    let gone = args.grants.among(held)?;
    grants::remove(&mut edit.document, name, held, &gone)?;
    if args.grants.all && gone.state {
        // Only `--state` says that the user accepts a plugin that forgets.
        grants::plugin_table(&mut edit.document, name)?.remove("state");
    }
    let after = edit.save()?;
    // Printing may wait for a reader.
    drop(edit);
    options.delete_unused_secrets(&gone, &after);

    let revoked = offer::section(&format!("Revoked from {name} the grants to"), gone.describe());
    terminal::report((revoked + &holdings(after.plugin(name))).trim_start());
    Ok(ExitCode::SUCCESS)
}

/// A wider grant may still cover what was revoked, so the rest is always shown.
pub fn holdings(config: &PluginConfig) -> String {
    match config.grants().describe() {
        held if held.is_empty() => "\nIt holds no grants.\n".into(),
        held => offer::section("It may still", held),
    }
}

impl GrantFlags {
    /// The grants that the flags name. Naming one that is not held is an error, as the user is mistaken about it.
    fn among(&self, held: &PluginConfig) -> Result<Grants> {
        if self.all {
            return Ok(held.grants());
        }
        let not_held = |flag: &str| format!("no grant matches {flag}, so nothing was changed.\n{}", holdings(held));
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
            let host: HostPattern = host.parse()?;
            let found = pick(&held.hosts, &mut gone.hosts, |held| held.host.covers(&host) && host.covers(&held.host));
            ensure!(found, not_held(&format!("--host {host}")));
        }
        for name in &self.env {
            ensure!(pick(&held.env, &mut gone.env, |held| held == name), not_held(&format!("--env {name}")));
        }
        for name in &self.secret {
            ensure!(held.secrets.contains_key(name), not_held(&format!("--secret {name}")));
            gone.secrets.insert(name.clone(), held.secrets[name].clone());
        }
        Ok(gone)
    }
}

fn pick<T: Clone>(held: &[T], gone: &mut Vec<T>, is_meant: impl Fn(&T) -> bool) -> bool {
    let before = gone.len();
    gone.extend(held.iter().filter(|item| is_meant(item)).cloned());
    gone.len() > before
}
