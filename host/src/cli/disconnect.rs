//! `cubby disconnect`: takes out what `cubby connect` saved.

use std::process::ExitCode;

use anyhow::{Result, bail};

use super::connect::{self, Connection};
use super::flags::LocationFlags;
use super::{offer, revoke, terminal};
use crate::config::{ConfigEdit, grants};
use crate::policy::AskedHosts;
use crate::text::one_line;

const EXAMPLES: &str = "\
Examples:
  cubby disconnect docker
  cubby disconnect staging                  a source connected with --name staging";

/// Remove a source that `cubby connect` added, along with its access and credentials
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The connection's name
    name: String,

    #[command(flatten)]
    location: LocationFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let options = args.location.resolve()?;
    let recipes = connect::recipes(&options);
    let name = args.name.as_str();
    let mut edit = ConfigEdit::begin(&options.config_file)?;
    let mut found = Vec::new();
    for declared in &recipes {
        let connection = Connection { held: edit.before.plugin(&declared.plugin), recipe: &declared.info, name };
        if connection.entry().is_some() && connection.foreign_key().is_none() {
            found.push((&declared.plugin, connection));
        }
    }
    let Some(&(plugin, connection)) = found.first() else {
        bail!("nothing is connected as {name:?} in {}", options.config_file.display());
    };
    if let Some((other, _)) = found.iter().find(|(other, _)| *other != plugin) {
        bail!(
            "both {plugin} and {other} have a connection named {name:?}. Delete the one you mean from the config \
             file, and remove its access with `cubby revoke`"
        );
    }
    let (gone, recipe) = (connection.grants(), connection.recipe);
    grants::remove(&mut edit.document, plugin, connection.held, &gone)?;
    grants::remove_setting(&mut edit.document, plugin, &[&recipe.table, name])?;
    if let Some(setting) = &recipe.fallback
        && connection.held.settings.get(setting).is_some_and(|value| value == name)
    {
        grants::remove_setting(&mut edit.document, plugin, &[setting])?;
    }
    let title = one_line(&format!("The plugin {plugin} no longer has the setting {}.{name}.", recipe.table));
    let after = edit.save()?;
    // Printing may wait for a reader.
    drop(edit);
    options.delete_unused_secrets(&gone, &after);

    let revoked = offer::section("It may no longer", gone.describe());
    terminal::report(&format!("{title}\n{revoked}{}", revoke::holdings(after.plugin(plugin), &AskedHosts::default())));
    Ok(ExitCode::SUCCESS)
}
