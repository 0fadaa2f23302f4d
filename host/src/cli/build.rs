//! `cubby build`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::terminal;
use crate::authoring::Project;

const EXAMPLES: &str = "\
Examples:
  cubby build
  cubby add \"$(cubby build weather)\"";

/// Build a plugin with cargo, componentize-py or jco, and print the path of its .wasm file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The plugin project's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let component = Project::open(&args.dir)?.build()?;
    terminal::print(&component.display().to_string())?;
    Ok(ExitCode::SUCCESS)
}
