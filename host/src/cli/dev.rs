//! `cubby dev`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::flags::LocationFlags;
use super::{block_on, restart, terminal};
use crate::authoring::{Loader, Project, Sources, lint};
use crate::config::Options;
use crate::install::fetch::Source;
use crate::install::{FetchedPlugin, Installer, NameState, Pinning, Setup, check_file_name, may_take_name};

/// Polling a small source tree costs little, and sees saves on every file system.
const POLL: Duration = Duration::from_millis(200);

const EXAMPLES: &str = "\
Examples:
  cubby dev
  cubby dev weather --plugins ~/my-plugins

Each build is installed in the first --plugins folder, or by default in Cubby's plugins folder, and
keeps the plugin's grants. Cubby asks before replacing a plugin that this project did not build.";

/// Rebuild and install a plugin whenever you save, so that a connected editor uses the new build
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The plugin project's folder
    #[arg(default_value = ".")]
    dir: PathBuf,

    /// If another plugin has the same name, replace it and take over its grants and data without asking
    #[arg(long, short)]
    yes: bool,

    #[command(flatten)]
    location: LocationFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = Project::open(&args.dir)?;
    let options = args.location.resolve()?;
    let loader = Loader::new(&options)?;
    let sources = || Sources::of(&project.folder);
    loop {
        // Taken first, so that a save during the build starts another.
        let built_from = sources();
        let install = |component: PathBuf| block_on(install(&component, &project, &loader, &options, args.yes));
        if let Err(error) = project.build().and_then(install) {
            terminal::warn(&format!("error: {error:#}"));
        }
        terminal::warn("Watching for changes. Press Ctrl-C to stop.");
        let mut seen = sources();
        loop {
            thread::sleep(POLL);
            let before = std::mem::replace(&mut seen, sources());
            if seen != built_from && seen == before {
                break;
            }
        }
    }
}

/// Loading it first keeps a broken build out, and leaves its compiled code in the cache for the server.
async fn install(component: &Path, project: &Project, loader: &Loader, options: &Options, yes: bool) -> Result<()> {
    let code = loader.load(component).await?;
    for finding in lint::examine(loader, &code, component).await? {
        terminal::warn(&finding.to_string());
    }
    let stem = component.file_stem().unwrap_or_default().to_string_lossy();
    let name = if code.manifest.name.is_empty() { &*stem } else { &code.manifest.name };
    check_file_name(name)?;
    let installer = Installer::open(options.clone())?;
    let state = installer.look_up(name)?;
    ensure!(
        may_take_name(name, state.table),
        "a bundled plugin is named {name}. Rename yours, or set `replace = true` under [plugins.{name}] in {}",
        options.config_file.display()
    );
    let plugin =
        installer.fetch(Source::File(component.to_owned()), name, Some(&code.digest), Setup::default()).await?;
    if !installer.is_build_of(&project.folder, &state, &plugin) {
        approve_takeover(&installer, &state, &plugin, yes)?;
    }
    let previous = installer.approved_code(&state).await;
    let installed = installer.install(&state, &plugin, Pinning::IfPinned)?;
    installer.record_build_of(&project.folder, name, &plugin)?;
    let tools: Vec<&str> = code.manifest.tools.iter().map(|tool| tool.name.as_str()).collect();
    let tools = if tools.is_empty() { "no tools".into() } else { tools.join(", ") };
    terminal::report(&format!("Installed {} with {tools}", installed.display()));
    if restart::is_needed(previous.as_ref().map(|code| &code.manifest), &plugin.manifest) {
        restart::report();
    }
    Ok(())
}

/// A project chooses its own name, so one that was just cloned could name any plugin.
fn approve_takeover(installer: &Installer, state: &NameState, plugin: &FetchedPlugin, yes: bool) -> Result<()> {
    let name = state.name;
    let inherited = installer.inheritance(state, plugin);
    if let Some(file) = state.file() {
        terminal::warn(&format!("{} is installed as {name}, and is not a build of this project.", file.display()));
    }
    if !inherited.is_empty() {
        terminal::warn(&super::offer::section(&format!("The name {name} already has"), inherited.clone()));
    }
    if state.file().is_some() || !inherited.is_empty() {
        terminal::approve(&format!("Let this project take over {name}?"), yes)?;
    }
    Ok(())
}
