//! Compiling plugins ahead of their first call, for `cubby install` and the hidden command `__precompile`.

use std::process::ExitCode;

use anyhow::Result;

use super::terminal;
use crate::catalog::{Catalog, Watch};
use crate::config::Options;
use crate::install::bundled::BUNDLED;
use crate::install::progress::spinner;
use crate::sandbox::precompile_in_this_process;

/// A failure is only a warning, since a call compiles whatever it lacks.
pub fn ahead_of_first_call(options: Options) {
    let compiled = super::block_on(async {
        let _spinner = spinner("Compiling the plugins, so that your first question does not have to wait");
        let catalog = Catalog::start(options, Watch::No)?;
        let compiled = catalog.precompile().await;
        catalog.close();
        Ok(compiled?)
    });
    if let Err(error) = compiled {
        terminal::warn(&format!("warning: {error:#}. Each plugin will be compiled at its first call instead."));
    }
}

pub fn run_child() -> Result<ExitCode> {
    let find_embedded = |digest: &str| BUNDLED.iter().find(|bundled| bundled.digest == digest).map(|found| found.bytes);
    super::block_on(async { Ok(precompile_in_this_process(find_embedded).await?) })?;
    Ok(ExitCode::SUCCESS)
}
