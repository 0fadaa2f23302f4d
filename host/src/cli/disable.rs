//! `cubby disable`.

use std::process::ExitCode;

use anyhow::Result;

use super::enable::set_enabled;
use super::flags::LocationFlags;

const EXAMPLES: &str = "\
Examples:
  cubby disable ai
  cubby disable color qrcode

A disabled plugin is not loaded, and clients do not see its tools. `cubby enable` restores it.";

/// Disable plugins, keeping their grants, settings and data
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The names of bundled or installed plugins
    #[arg(value_name = "PLUGIN", required = true)]
    names: Vec<String>,

    #[command(flatten)]
    location: LocationFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    set_enabled(args.location.resolve()?, &args.names, false)?;
    Ok(ExitCode::SUCCESS)
}
