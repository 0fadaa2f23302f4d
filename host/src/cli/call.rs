//! `cubby call`.

use std::process::ExitCode;

use anyhow::Result;
use futures::FutureExt;

use super::flags::CatalogFlags;
use super::{block_on, call_arguments, questions, terminal};
use crate::catalog::Watch;
use crate::model::Caller;
use crate::protocol::tool_result_json;

const EXAMPLES: &str = r#"Examples:
  cubby call query_logs --logs ./logs service=checkout log_levels=error,warn
  cubby call query_logs --logs ./logs '{"keyword": "timeout", "limit": 5}'
  cubby call json_format - < arguments.json
  cubby call qrcode_generate input=hello > hello.png"#;

/// Call a tool from the command line and print its result
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The tool's name, from `cubby list`
    tool: String,

    /// The tool's arguments: KEY=VALUE pairs, one JSON object, or `-` to read a JSON object from stdin. Write a list as
    /// KEY=a,b,c and a nested key as fields.status=500
    #[arg(value_name = "JSON | KEY=VALUE")]
    arguments: Vec<String>,

    /// Print the full MCP result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    catalog: CatalogFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    block_on(async {
        let catalog = args.catalog.start(Watch::No)?;
        let tool = catalog.tool(&args.tool).await;
        if tool.is_err() {
            for problem in &catalog.current().problems {
                terminal::warn(&problem.text);
            }
        }
        let tool = tool?;
        let arguments = call_arguments::parse(&args.arguments, &tool.info.input_schema)?;
        let terminal_width = terminal::width().filter(|_| !args.json);
        let round = |caller| tool.call(arguments.clone(), Caller { terminal_width, ..caller }).map(Ok);
        let result = questions::run_call(&catalog, tool.plugin_name(), round).await;
        catalog.close();
        let result = result?;
        let status = if result.is_error { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        if args.json {
            terminal::print_json(&tool_result_json(result))?;
        } else if result.is_error {
            for block in &result.content {
                terminal::warn(&terminal::describe(block));
            }
        } else {
            terminal::print_content(&result.content)?;
        }
        Ok(status)
    })
}
