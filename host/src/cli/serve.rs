//! `cubby serve`.

use std::process::ExitCode;

use anyhow::Result;

use super::flags::CatalogFlags;
use crate::catalog::Watch;

/// Serve MCP over stdio or HTTP
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    catalog: CatalogFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    super::block_on(async {
        args.catalog.start(Watch::Yes)?;
        anyhow::bail!("this build has no MCP transport")
    })
}
