//! `cubby add`: installs a plugin, and grants it nothing outside the sandbox.

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};

use super::bridge::{self, FollowFlag};
use super::flags::{ConfigFlag, SourceParser};
use super::start_paths::StartPaths;
use super::{block_on, npm_server, offer, summary, taken_names, terminal};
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

It shows what the plugin asks for and grants none of it. `cubby grant` does that.";

/// Install a plugin from a file, a URL or an OCI registry, an MCP server from npm, or an API from its document
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A .wasm file, an https:// URL, an oci:// reference, npm:PACKAGE[@VERSION] or openapi:FILE_OR_URL
    #[arg(value_parser = SourceParser, value_hint = clap::ValueHint::FilePath)]
    source: Source,

    /// Refuse the .wasm file unless it has this SHA-256
    #[arg(long, value_name = "DIGEST", value_parser = parse_digest)]
    sha256: Option<String>,

    /// Install it under this name, not the one that it declares. A document needs one
    #[arg(long)]
    name: Option<String>,

    /// Let it take the place of the bundled plugin of the same name
    #[arg(long)]
    replace: bool,

    /// If grants or data are already held under its name, hand them over without asking. Let an npm server keep its
    /// state, and a document refer to others in its own folder or origin
    #[arg(long, short)]
    yes: bool,

    #[command(flatten)]
    follow: FollowFlag,

    #[command(flatten)]
    config: ConfigFlag,

    /// This variable is a secret, so the server sees only a placeholder (repeatable)
    #[arg(long, value_name = "VAR", help_heading = "npm servers")]
    secret: Vec<String>,

    /// Give the server this variable, which is no secret (repeatable)
    #[arg(long, value_name = "VAR=VALUE", help_heading = "npm servers")]
    set: Vec<String>,

    /// The server's arguments. A relative path is made absolute
    #[arg(last = true, value_name = "ARGS", help_heading = "npm servers")]
    arguments: Vec<String>,
}

impl Args {
    fn setup(&self) -> Result<Setup> {
        let is_given = !(self.secret.is_empty() && self.set.is_empty() && self.arguments.is_empty());
        ensure!(
            !is_given || matches!(self.source, Source::Npm(_)),
            "--secret, --set and -- ARGS are for npm: servers. For another plugin, use `cubby grant` and `cubby set`"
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
                "{name} is a secret, so `cubby grant` takes its value, not --set"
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
        "give it a name with --name. Its tools' names start with that, so pick a short one, such as --name shop"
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
        terminal::approve("Hand that to this plugin?", args.yes)?;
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
        terminal::report(&format!("It is switched off at {}.", installer.config.place(&["plugins", &name, "enabled"])));
    } else if plugin.server.is_some() {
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
    Ok(ExitCode::SUCCESS)
}

fn check_name(name: &str) -> Result<()> {
    check_file_name(name).map_err(|error| anyhow!("{error}; choose one with --name"))
}

/// A default name drops the package's scope, so anyone can publish a package that gets the name of another.
fn check_not_another_servers(state: &NameState, new: &Source, installer: &Installer) -> Result<()> {
    let (Source::Npm(spec), Some(old)) = (new, &state.table.source) else { return Ok(()) };
    let is_same =
        matches!(Source::from_config(old, &installer.config), Ok(Source::Npm(old)) if old.package() == spec.package());
    let remove = installer.options.command(&["remove", state.name], None);
    ensure!(is_same, "that was given to {old}. Choose another name with --name, or first run: {remove}");
    Ok(())
}
