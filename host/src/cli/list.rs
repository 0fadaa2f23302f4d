//! `cubby list`.

use std::fmt::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::flags::CatalogFlags;
use super::{block_on, terminal};
use crate::catalog::{Catalog, Watch};
use crate::model::ClientId;
use crate::protocol::catalog_json;
use crate::text::shorten;

const EXAMPLES: &str = "\
Examples:
  cubby list
  cubby list --no-bundled --plugins ./dist --json";

/// List the available tools, prompts and resources, and any plugin that failed to load
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print the MCP lists as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    catalog: CatalogFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    block_on(async {
        let catalog = args.catalog.start(Watch::No)?;
        let printed = if args.json {
            terminal::print_json(&catalog_json(
                &*catalog.snapshot().await,
                catalog.list_resources(Some(&ClientId::PARENT)).await,
            ))
        } else {
            terminal::print(&overview(&catalog).await)
        };
        catalog.close();
        printed?;
        Ok(ExitCode::SUCCESS)
    })
}

async fn overview(catalog: &Catalog) -> String {
    let (snapshot, listing) = (catalog.snapshot().await, catalog.list_resources(Some(&ClientId::PARENT)).await);
    let resources = listing.resources.iter().map(|info| (&info.uri, info.title.as_ref().unwrap_or(&info.name)));
    let templates =
        listing.templates.iter().map(|info| (&info.uri_template, info.title.as_ref().unwrap_or(&info.name)));
    let mut text = String::new();
    table(&mut text, "Tools", snapshot.tools().map(|tool| (&tool.info.name, &tool.info.description)).collect());
    table(
        &mut text,
        "Prompts",
        snapshot.prompts().map(|prompt| (&prompt.info.name, &prompt.info.description)).collect(),
    );
    table(&mut text, "Resources", resources.chain(templates).collect());
    text + &catalog.status().await
}

fn table(text: &mut String, title: &str, rows: Vec<(&String, &String)>) {
    let Some(column) = rows.iter().map(|(name, _)| name.chars().count()).max() else { return };
    let room = (terminal::width().unwrap_or(120) as usize).saturating_sub(column + 6).max(20);
    _ = writeln!(text, "{title}:");
    for (name, description) in rows {
        let first_line = description.lines().next().unwrap_or_default();
        let first_sentence = first_line.split_inclusive(". ").next().unwrap_or_default().trim_end();
        _ = writeln!(text, "  {name:column$}  {}", shorten(first_sentence, room));
    }
    text.push('\n');
}
