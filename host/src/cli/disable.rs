//! `cubby disable`.

use std::process::ExitCode;

use anyhow::Result;

use super::enable::{Selection, set_enabled};

const EXAMPLES: &str = "\
Examples:
  cubby disable ai
  cubby disable color qrcode

A disabled plugin is not loaded, and clients do not see its tools. `cubby enable` restores it.";

/// Disable plugins, keeping their grants, settings and data
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: Args) -> Result<ExitCode> {
    set_enabled(&args.selection, false)?;
    Ok(ExitCode::SUCCESS)
}
