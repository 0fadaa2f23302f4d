//! `cubby uninstall`: removes Cubby from a client's config.

use std::process::ExitCode;

use anyhow::Result;

use super::client_target::Target;
use super::terminal;

const EXAMPLES: &str = "\
Examples:
  cubby uninstall cursor
  cubby uninstall vscode --project . --dry-run

Your plugins, grants and data are kept. To delete a plugin, use `cubby remove`.";

/// Remove Cubby from the config of an editor or assistant
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    target: Target,
}

pub fn run(Args { target }: Args) -> Result<ExitCode> {
    let config = target.open()?;
    let (client, path) = (target.client.title(), config.path.display());
    match config.without_cubby()? {
        None => terminal::print(&format!("Cubby is not in {path}. Nothing changed."))?,
        Some(edited) => {
            if target.apply(&config, &edited)? {
                terminal::report(&format!("Removed Cubby from {path}. Restart {client} to stop it."));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
