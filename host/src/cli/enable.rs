//! `cubby enable`, and the edit that it shares with `cubby disable`.

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::flags::LocationFlags;
use super::{restart, terminal};
use crate::config::ConfigEdit;
use crate::config::grants::{plugin_table, set};
use crate::install::Installer;
use crate::install::bundled::BUNDLED;
use crate::text::nearest_name;

/// How alike two names must be for one to be suggested for the other, from 0 to 1.
const MIN_SIMILARITY: f64 = 0.8;

const EXAMPLES: &str = "\
Examples:
  cubby enable ai
  cubby enable color qrcode

`cubby list` shows which plugins are disabled.";

/// Enable plugins that were disabled
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args)]
pub struct Selection {
    /// The names of bundled or installed plugins
    #[arg(value_name = "PLUGIN", required = true)]
    names: Vec<String>,

    #[command(flatten)]
    location: LocationFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    set_enabled(&args.selection, true)?;
    Ok(ExitCode::SUCCESS)
}

/// Changes all of the plugins in one write, or none of them.
pub fn set_enabled(selection: &Selection, enabled: bool) -> Result<()> {
    let installer = Installer::open(selection.location.resolve()?)?;
    let plugins: BTreeSet<&str> = selection.names.iter().map(String::as_str).collect();
    check_names(&installer, &plugins)?;

    let config_file = &installer.options.config_file;
    let mut edit = ConfigEdit::begin(config_file)?;
    let (unchanged, changed): (Vec<&str>, Vec<&str>) =
        plugins.iter().partition(|name| edit.before.plugin(name).enabled.unwrap_or(true) == enabled);
    for name in &changed {
        set(plugin_table(&mut edit.document, name)?, "enabled", enabled.into());
    }
    if !changed.is_empty() {
        edit.save()?;
    }
    drop(edit);

    let state = if enabled { "enabled" } else { "disabled" };
    for name in unchanged {
        terminal::report(&format!("{name} is already {state}."));
    }
    if changed.is_empty() {
        return Ok(());
    }
    let verb = if enabled { "Enabled" } else { "Disabled" };
    terminal::report(&format!("{verb} {} in {}.", changed.join(", "), config_file.display()));
    if !enabled {
        let command = installer.options.command(&[&["enable"], &changed[..]].concat(), None);
        terminal::report(&format!("Grants, settings and data are kept. To undo this: {command}"));
    }
    restart::report();
    Ok(())
}

/// A name with a table in the config counts, since its file may be in a folder that only a server is given.
fn check_names(installer: &Installer, names: &BTreeSet<&str>) -> Result<()> {
    let mut known = BTreeSet::from_iter(installer.names()?);
    known.extend(BUNDLED.iter().map(|bundled| bundled.name.to_owned()));
    known.extend(installer.config.plugins.keys().cloned());
    let Some(unknown) = names.iter().find(|name| !known.contains(**name)) else { return Ok(()) };

    let hint = match nearest_name(&unknown.to_lowercase(), known.iter().map(String::as_str), MIN_SIMILARITY) {
        Some(nearest) => format!("Did you mean {nearest}?"),
        None => format!("The plugins are: {}", Vec::from_iter(known.iter().map(String::as_str)).join(", ")),
    };
    bail!("there is no plugin named {unknown}, so nothing was changed. {hint}")
}
