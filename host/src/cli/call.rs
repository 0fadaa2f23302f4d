//! `cubby call`.

use std::process::ExitCode;

use anyhow::{Result, bail};

use super::flags::CatalogFlags;
use super::{block_on, call_arguments, terminal};
use crate::catalog::{Caller, Outcome, Watch};

const EXAMPLES: &str = r#"Examples:
  cubby call query_logs --logs ./logs service=checkout log_levels=error,warn
  cubby call query_logs --logs ./logs '{"keyword": "timeout", "limit": 5}'
  cubby call json_format - < arguments.json
  cubby call qrcode_generate input=hello > hello.png"#;

/// Call a tool, as a client would
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The tool's name, from `cubby list`
    tool: String,

    /// One JSON object, `-` to read one from stdin, or KEY=VALUE pairs. A list is written a,b,c
    /// and a key of an object as fields.status=500
    #[arg(value_name = "JSON | KEY=VALUE")]
    arguments: Vec<String>,

    /// Print the MCP result
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    catalog: CatalogFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    block_on(async {
        let catalog = args.catalog.start(Watch::No)?;
        let tool = catalog.tool(&args.tool).await.inspect_err(|_| {
            catalog.current().problems.iter().for_each(|problem| terminal::warn(&problem.text));
        })?;
        let arguments = call_arguments::parse(&args.arguments, &tool.info.input_schema)?;
        let terminal_width = terminal::width().filter(|_| !args.json);
        let call = async |events| {
            tool.call(arguments, Caller { terminal_width, events: Some(events), ..Caller::default() }).await
        };
        let outcome = terminal::with_events(call).await;
        catalog.close();
        let Outcome::Done(result) = outcome else {
            bail!("{} asks a question, so call it from an MCP client", args.tool)
        };
        if result.is_error {
            result.content.iter().for_each(|block| terminal::warn(&terminal::describe(block)));
            return Ok(ExitCode::FAILURE);
        }
        terminal::print_content(&result.content)?;
        Ok(ExitCode::SUCCESS)
    })
}
