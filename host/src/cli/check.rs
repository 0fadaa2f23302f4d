//! `cubby check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::flags::ConfigFlag;
use super::{block_on, terminal};
use crate::authoring::Loader;
use crate::authoring::lint::{self, Finding, Severity};

const EXAMPLES: &str = "\
Examples:
  cubby check dist/weather.wasm
  cubby check --strict \"$(cubby build)\"";

/// Check a built plugin for problems that would break an MCP client or confuse a model
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The plugin's .wasm file
    file: PathBuf,

    /// Fail on warnings as well as errors
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let loader = Loader::new(&args.config.resolve()?)?;
    let findings = block_on(async {
        match loader.load(&args.file).await {
            Ok(code) => lint::examine(&loader, &code, &args.file).await,
            Err(error) => Ok(vec![Finding::error(error.to_string())]),
        }
    })?;
    for finding in &findings {
        terminal::print(&finding.to_string())?;
    }
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error).count();
    let warnings = findings.len() - errors;
    let count = |number: usize, noun: &str| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
    terminal::print(&format!("{}: {}, {}", args.file.display(), count(errors, "error"), count(warnings, "warning")))?;
    Ok(if errors > 0 || (args.strict && warnings > 0) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
