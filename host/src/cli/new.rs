//! `cubby new`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::terminal;
use crate::authoring::{Language, Template, scaffold};

const EXAMPLES: &str = "\
Examples:
  cubby new weather
  cubby new weather --lang python
  cubby new issues --lang js --template http";

/// Create a plugin project with a working tool, tests and the SDK
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder to create. The plugin is named after it
    name: PathBuf,
    /// The language to write the plugin in
    #[arg(long, value_enum, ignore_case = true, default_value = "rust")]
    lang: Language,
    /// The template to start from
    #[arg(long, value_enum, ignore_case = true, default_value = "basic")]
    template: Template,
}

pub fn run(args: Args) -> Result<ExitCode> {
    scaffold::create(&args.name, args.lang, args.template)?;
    let folder = args.name.display();
    terminal::report(&format!(
        "Created {folder}. Its tool is in {}.",
        args.name.join(args.lang.main_source()).display()
    ));
    terminal::report(&format!(
        "\n  cd {folder}\n  cubby test    # build it and run its tests\n  cubby dev     # use it while you edit"
    ));
    Ok(ExitCode::SUCCESS)
}
