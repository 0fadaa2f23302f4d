//! The hidden `cubby __record`, by which the build notes what each bundled plugin says of itself.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};

use super::block_on;
use crate::config::{Config, Home};
use crate::install::bundled;
use crate::sandbox::{LoadOptions, Sandbox};

#[derive(clap::Args)]
pub struct Args {
    /// Each gets a `.json` beside it.
    files: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    block_on(async {
        // An empty cache, so that each description really is taken anew.
        let home = tempfile::tempdir()?;
        let sandbox = Sandbox::new(&Home::at(home.path().to_owned()));
        for file in &args.files {
            let code = sandbox.load(file, &LoadOptions::new("plugin", &Config::default())).await;
            let code = code.map_err(|reason| anyhow!("{} was not loaded: {reason}", file.display()))?;
            std::fs::write(file.with_extension("json"), bundled::record(&code)? + "\n")?;
        }
        Ok(ExitCode::SUCCESS)
    })
}
