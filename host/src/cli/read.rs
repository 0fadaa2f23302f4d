//! `cubby read`.

use std::process::ExitCode;

use anyhow::Result;

use super::flags::CatalogFlags;
use super::{block_on, questions, terminal};
use crate::catalog::Watch;
use crate::model::{ClientId, Content, Extra};
use crate::protocol::read_result_json;

const EXAMPLES: &str = "\
Examples:
  cubby read file:///docs/log-query-syntax.md
  cubby read --docs ./runbooks file:///docs/diagram.png > diagram.png";

/// Read an MCP resource, such as a document, and print it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The resource's URI, from `cubby list`
    uri: String,

    /// Print the full MCP result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    catalog: CatalogFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    block_on(async {
        let catalog = args.catalog.start(Watch::No)?;
        let read = async {
            let resource = catalog.resource(&args.uri, Some(&ClientId::PARENT)).await?;
            questions::run_call(&catalog, resource.plugin_name(), |caller| resource.read(caller)).await
        };
        let result = read.await;
        catalog.close();
        let result = result?;
        if args.json {
            terminal::print_json(&read_result_json(result))?;
            return Ok(ExitCode::SUCCESS);
        }
        let blocks: Vec<Content> =
            result.contents.into_iter().map(|contents| Content::Embedded { contents, extra: Extra::new() }).collect();
        terminal::print_content(&blocks)?;
        Ok(ExitCode::SUCCESS)
    })
}
