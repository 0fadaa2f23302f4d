//! `cubby remove`: deletes a plugin and takes its grants away.

use std::process::ExitCode;

use anyhow::Result;

use super::flags::ConfigFlag;
use super::{restart, summary, terminal};
use crate::install::{Installer, is_bundled};

const EXAMPLES: &str = "\
Examples:
  cubby remove weather
  cubby remove weather --delete-data";

/// Delete a plugin, along with its grants and settings
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The plugin's name, from `cubby list`
    plugin: String,

    /// Also delete the data that the plugin has stored
    #[arg(long)]
    delete_data: bool,

    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let installer = Installer::open(args.config.resolve()?)?;
    let name = &args.plugin;
    let removal = installer.remove(name, args.delete_data)?;
    if let Some(file) = &removal.file {
        terminal::report(&format!("Deleted {}", file.display()));
    }
    if removal.changed_config {
        terminal::report(&format!("It has no grants or settings left in {}", installer.config.path.display()));
    }
    if removal.deleted_data {
        terminal::report("Deleted its data.");
    }
    if removal.kept_data {
        let command = installer.options.command(&["remove", name, "--delete-data"], None);
        terminal::report(&format!("Kept its data. To delete that: {command}"));
    }
    for file in &removal.damaged_stores {
        terminal::report(&format!("Kept a damaged copy of its data store, which you can delete: {}", file.display()));
    }
    summary::report_default_config(&installer, name);
    if is_bundled(name) {
        terminal::report(&format!("Cubby now uses the bundled {name} plugin again."));
    }
    if removal.file.is_some() {
        restart::report();
    }
    Ok(ExitCode::SUCCESS)
}
