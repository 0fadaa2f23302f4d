//! `cubby add`: installs a plugin, and grants it nothing outside the sandbox.

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};

use super::bridge::{self, FollowFlag};
use super::flags::{ConfigFlag, SourceParser};
use super::start_paths::StartPaths;
use super::{block_on, npm_server, offer, restart, summary, taken_names, terminal};
use crate::install::fetch::Source;
use crate::install::npm::{ARGUMENTS, looks_secret};
use crate::install::{Installer, NameState, Pinning, Setup, check_file_name, parse_digest, pinned_manifest};

const EXAMPLES: &str = "\
Examples:
  cubby add ~/Downloads/weather.wasm
  cubby add https://example.com/weather.wasm --sha256 DIGEST
  cubby add oci://registry.example.com/acme/weather:1
  cubby add npm:tavily-mcp --secret TAVILY_API_KEY
  cubby add npm:@modelcontextprotocol/server-filesystem -- ~/notes
  cubby add openapi:https://git.example.com/swagger.v1.json --name gitea

This shows the access that the plugin asks for, but does not grant it. Use `cubby grant` for that.";

/// Install a plugin from a file, a URL, an OCI registry, an npm package or an OpenAPI document
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A .wasm file, an https:// URL, an oci:// reference, npm:PACKAGE[@VERSION] or openapi:FILE_OR_URL
    #[arg(value_parser = SourceParser, value_hint = clap::ValueHint::FilePath)]
    source: Source,

    /// Fail unless the .wasm file has this SHA-256
    #[arg(long, value_name = "DIGEST", value_parser = parse_digest)]
    sha256: Option<String>,

    /// Install the plugin under this name instead of the one it declares. Required for openapi:
    #[arg(long)]
    name: Option<String>,

    /// Replace the bundled plugin that has the same name
    #[arg(long)]
    replace: bool,

    /// Do not ask. The plugin inherits any grants and data stored under its name, an npm server may keep its state,
    /// and a document may refer to others in the same folder or origin
    #[arg(long, short)]
    yes: bool,

    #[command(flatten)]
    follow: FollowFlag,

    #[command(flatten)]
    config: ConfigFlag,

    /// Treat this environment variable as a secret, so that the server sees only a placeholder (repeatable)
    #[arg(long, value_name = "VAR", help_heading = "npm servers")]
    secret: Vec<String>,

    /// Set an environment variable for the server. Do not use this for secrets (repeatable)
    #[arg(long, value_name = "VAR=VALUE", help_heading = "npm servers")]
    set: Vec<String>,

    /// Command-line arguments for the server. Relative paths are made absolute
    #[arg(last = true, value_name = "ARGS", help_heading = "npm servers")]
    arguments: Vec<String>,
}

impl Args {
    fn setup(&self) -> Result<Setup> {
        let is_given = !(self.secret.is_empty() && self.set.is_empty() && self.arguments.is_empty());
        ensure!(
            !is_given || matches!(self.source, Source::Npm(_)),
            "--secret, --set and -- ARGS are only for npm: servers. For other plugins, use `cubby grant` and `cubby set`"
        );
        let mut setup = Setup::default();
        for name in &self.secret {
            npm_server::check_variable("--secret", name)?;
            setup.secret_variables.insert(name.clone());
        }
        let mut paths = StartPaths::in_working_folder();
        for pair in &self.set {
            let (name, value) = pair.split_once('=').context("write --set as VAR=VALUE")?;
            npm_server::check_variable("--set", name)?;
            ensure!(
                !setup.secret_variables.contains(name),
                "{name} is a secret, so pass its value to `cubby grant` instead of --set"
            );
            if looks_secret(name) {
                terminal::warn(&format!("warning: the server will see {name}. If it is a secret, use --secret {name}"));
            }
            setup.settings.insert(name.to_owned(), paths.variable(value).into());
        }
        if !self.arguments.is_empty() {
            npm_server::warn_of_arguments(&self.arguments);
            setup.settings.insert(ARGUMENTS.to_owned(), paths.arguments(&self.arguments).into());
        }
        paths.report();
        Ok(setup)
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut setup = args.setup()?;
    let is_bridged = matches!(args.source, Source::Bridge(_));
    ensure!(
        args.name.is_some() || !is_bridged,
        "name the plugin with --name. The name prefixes each tool's name, so pick a short one, such as --name shop"
    );
    let installer = Installer::open(args.config.resolve()?)?;
    let guess = args.name.clone().unwrap_or_else(|| args.source.stem());
    setup.agreement = args.follow.agreement(&installer, &guess, &args.source, args.yes)?;
    // The name is known beforehand, so a bad one need not cost a download.
    if is_bridged || matches!(args.source, Source::Npm(_)) {
        check_name(&guess)?;
        Installer::check_not_bundled(&installer.look_up(&guess)?, args.replace)?;
    }
    let mut plugin = block_on(installer.fetch(args.source, &guess, args.sha256.as_deref(), setup))?;
    npm_server::warn_of_build(&plugin);
    let declared = Some(plugin.manifest.name.clone()).filter(|name| !name.is_empty() && plugin.server.is_none());
    let name = args.name.or(declared).unwrap_or(guess);
    check_name(&name)?;
    let state = installer.look_up(&name)?;
    installer.check_vacant(&state, &plugin, args.replace)?;

    terminal::print(&summary::overview(&name, &plugin))?;
    let inherited = installer.inheritance(&state, &plugin);
    if !inherited.is_empty() {
        if let Some(old) = pinned_manifest(&name, &installer.config, &installer.options.home) {
            terminal::print(&offer::changes_of(
                if is_bridged { "Its file" } else { "Its code" },
                Some(&old),
                &plugin.manifest,
            ))?;
        }
        terminal::print(&offer::section(&format!("The name {name} already has"), inherited.clone()))?;
        check_not_another_servers(&state, &plugin.source, &installer)?;
        terminal::approve("Let this plugin inherit that?", args.yes)?;
    }
    if plugin.server.is_some() {
        plugin.setup.state = npm_server::offer_state(&plugin.manifest, state.table, args.yes)?;
    }
    plugin.setup.qualify = taken_names::by_installed(&installer, &name, &plugin.manifest)?;

    let path = installer.install(&state, &plugin, Pinning::WithSource)?;
    terminal::report(&format!("Installed {}", path.display()));
    taken_names::report(&name, &plugin.setup.qualify);
    summary::report_default_config(&installer, &name);
    if state.table.enabled == Some(false) {
        let command = installer.options.command(&["enable", &name], Some(&path));
        terminal::report(&format!("{name} is disabled. To enable it: {command}"));
        return Ok(ExitCode::SUCCESS);
    }
    if plugin.server.is_some() {
        if plugin.setup.state == Some(true) {
            let rest = if inherited.is_empty() { " Nothing else was granted." } else { "" };
            terminal::report(&format!("It may keep its state between calls.{rest}"));
        }
        npm_server::report_next_steps(&name, &plugin, &installer.options);
    } else if is_bridged {
        bridge::report_next_steps(&name, &plugin.manifest, &installer);
    } else if !plugin.manifest.access.is_empty() {
        let command = installer.options.command(&["grant", &name], Some(&path));
        terminal::report(&format!("Nothing was granted. To choose what it gets: {command}"));
    }
    restart::report();
    Ok(ExitCode::SUCCESS)
}

fn check_name(name: &str) -> Result<()> {
    check_file_name(name).map_err(|error| anyhow!("{error}. Choose a name with --name"))
}

/// A default name drops the package's scope, so anyone can publish a package that gets the name of another.
fn check_not_another_servers(state: &NameState, new: &Source, installer: &Installer) -> Result<()> {
    let (Source::Npm(spec), Some(old)) = (new, &state.table.source) else { return Ok(()) };
    let is_same =
        matches!(Source::from_config(old, &installer.config), Ok(Source::Npm(old)) if old.package() == spec.package());
    let remove = installer.options.command(&["remove", state.name], None);
    ensure!(is_same, "those grants and data belong to {old}. Choose another name with --name, or first run: {remove}");
    Ok(())
}
