//! `cubby inspect`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use super::flags::LocationFlags;
use super::installed::Installed;
use super::{block_on, login, offer, terminal};
use crate::config::Options;
use crate::install::Trust;
use crate::model::Manifest;
use crate::paths;
use crate::sandbox::{LoadOptions, Sandbox};
use crate::text::size;

const EXAMPLES: &str = "\
Examples:
  cubby inspect logs
  cubby inspect ~/Downloads/tracker.wasm";

/// Show a plugin's tools and settings, the access it requests and why, and what you have granted
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The name of an installed plugin, or the path of a .wasm file
    plugin: String,

    /// Print JSON, including the tools' schemas
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    location: LocationFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (options, path) = (args.location.resolve()?, Path::new(&args.plugin));
    let is_file = args.plugin.contains(std::path::is_separator) || args.plugin.to_lowercase().ends_with(".wasm");
    let (text, json) = if is_file {
        file(&options, &paths::from_command_line(path)?)?
    } else {
        installed(&Installed::load(options, &args.plugin)?)
    };
    if args.json { terminal::print_json(&json) } else { terminal::print(&text) }?;
    Ok(ExitCode::SUCCESS)
}

/// The file describes itself in the sandbox, with no grants.
fn file(options: &Options, path: &Path) -> Result<(String, Value)> {
    let limits = LoadOptions::new(&path.file_stem().unwrap_or_default().to_string_lossy(), &options.load_config()?);
    let code = block_on(async {
        let loaded = Sandbox::new(&options.home).load(path, &limits).await;
        loaded.map_err(|reason| anyhow!("{} was not loaded: {reason}", path.display()))
    })?;
    Ok(describe(&code.manifest.name, &code.manifest, &path.to_string_lossy(), &code.digest))
}

fn installed(installed: &Installed) -> (String, Value) {
    let plugin = &installed.plugin;
    let manifest = Manifest { skipped: plugin.skipped().to_vec(), ..plugin.manifest().clone() };
    let (mut text, mut json) = describe(plugin.name(), &manifest, &plugin.origin.to_string(), plugin.digest());
    let holds = plugin.permissions().held().describe_for(plugin.permissions().network().asked_hosts());
    let (trust, note) = match plugin.trust {
        Trust::Bundled => ("bundled", ""),
        Trust::Pinned => {
            ("pinned", "\nThis file is pinned by its SHA-256: no other file gets its grants, settings or data.\n")
        }
        Trust::Unpinned => ("unpinned", "\nThis file is not pinned. `cubby grant` pins it by its SHA-256.\n"),
        Trust::Unapproved => ("unapproved", "\nThis is not the file that was approved.\n"),
    };
    text += &if holds.is_empty() { "\nIt has no grants.\n".into() } else { offer::section("It may", holds.clone()) };
    let logins = login::describe_logins(installed);
    text += &offer::section("Logins", logins.clone());
    text += note;
    let limits = plugin.limits();
    let (time, memory, result) =
        (humantime::format_duration(limits.timeout), size(limits.memory), size(limits.result_size));
    text += &format!("\nEach call is limited to {time}, {memory} of memory and a result of {result}.\n");
    if let Some(pinned) = installed.pinned_manifest().filter(|_| plugin.trust == Trust::Unapproved) {
        text += &offer::changes(Some(&pinned), plugin.manifest());
    }
    text += &offer::section("Problems", installed.problems());
    json["trust"] = trust.into();
    json["holds"] = holds.into();
    json["logins"] = logins.into();
    json["problems"] = installed.problems().collect();
    (text, json)
}

fn describe(name: &str, manifest: &Manifest, place: &str, sha256: &str) -> (String, Value) {
    let text = [offer::heading(name, manifest, place, sha256), offer::offers(manifest), offer::requests(manifest)];
    (text.concat(), json!({ "name": name, "origin": place, "sha256": sha256, "manifest": manifest }))
}
