//! `cubby read`.

use std::process::ExitCode;

use anyhow::{Result, bail};

use super::flags::CatalogFlags;
use super::{block_on, terminal};
use crate::catalog::{Caller, Content, Extra, Outcome, Watch};

const EXAMPLES: &str = "\
Examples:
  cubby read file:///docs/log-query-syntax.md
  cubby read --docs ./runbooks file:///docs/diagram.png > diagram.png";

/// Read a resource, as a client would
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The resource's URI, from `cubby list`
    uri: String,

    /// Print the MCP result
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    catalog: CatalogFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    block_on(async {
        let catalog = args.catalog.start(Watch::No)?;
        let outcome = async { catalog.resource(&args.uri).await?.read(Caller::default()).await }.await;
        catalog.close();
        let Outcome::Done(result) = outcome? else {
            bail!("{} asks a question, so read it from an MCP client", args.uri)
        };
        let blocks: Vec<Content> =
            result.contents.into_iter().map(|contents| Content::Embedded { contents, extra: Extra::new() }).collect();
        terminal::print_content(&blocks)?;
        Ok(ExitCode::SUCCESS)
    })
}
