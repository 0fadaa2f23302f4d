//! `cubby update`: fetches a plugin anew, and moves its pin once the user has seen what changed.

use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::bridge::{self, FollowFlag};
use super::flags::{ConfigFlag, SourceParser};
use super::{block_on, npm_server, offer, restart, summary, taken_names, terminal};
use crate::install::fetch::Source;
use crate::install::{Installer, Pinning, Setup, Trust, is_bundled, parse_digest, pinned_manifest};
use crate::model::diff::{self, Difference};

const EXAMPLES: &str = "\
Examples:
  cubby update
  cubby update weather --dry-run
  cubby update weather --from oci://registry.example.com/acme/weather:2
  cubby update tavily --from npm:tavily-mcp@latest

Cubby shows what changed and asks before installing. The new version keeps the old version's grants
and data, and gets no additional access.";

/// Update a plugin from the source that it was installed from
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The plugin's name [default: every plugin that `cubby add` installed]
    plugin: Option<String>,

    /// Update from this file, URL, oci:// reference, npm: package or openapi: document, and use it for later updates
    /// too
    #[arg(long, value_name = "SOURCE", value_parser = SourceParser, requires = "plugin", value_hint = clap::ValueHint::FilePath)]
    from: Option<Source>,

    /// Fail unless the .wasm file has this SHA-256
    #[arg(long, value_name = "DIGEST", requires = "plugin", value_parser = parse_digest)]
    sha256: Option<String>,

    /// Declare another of an npm server's environment variables as a secret (repeatable)
    #[arg(long, value_name = "VAR", requires = "plugin")]
    secret: Vec<String>,

    /// Approve the new version without asking. Also fetch files that an API document references in its own folder or
    /// URL origin
    #[arg(long, short)]
    yes: bool,

    /// Show what changed without installing it
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,

    #[command(flatten)]
    follow: FollowFlag,

    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let installer = Installer::open(args.config.resolve()?)?;
    if let Some(name) = &args.plugin {
        return update(&installer, name, &args).map(|()| ExitCode::SUCCESS);
    }
    ensure!(!args.follow.is_given(), "--follow needs the name of a plugin");
    let added: Vec<_> = installer.config.plugins.iter().filter(|(_, table)| table.source.is_some()).collect();
    if added.is_empty() {
        terminal::print("No plugin was installed with `cubby add`, so there is nothing to update.")?;
    }
    let mut exit = ExitCode::SUCCESS;
    for (name, _) in added {
        if let Err(error) = update(&installer, name, &args) {
            terminal::warn(&format!("error: {name}: {error:#}"));
            exit = ExitCode::FAILURE;
        }
    }
    Ok(exit)
}

fn update(installer: &Installer, name: &str, args: &Args) -> Result<()> {
    let Installer { options, config, .. } = installer;
    let state = installer.look_up(name)?;
    let source = match (&args.from, &state.table.source, state.file()) {
        (_, None, None) if is_bundled(name) => bail!("{name} is bundled, so it is updated with Cubby itself"),
        (_, None, None) => return Err(installer.unknown(name)),
        (Some(source), _, _) => source.clone(),
        (None, Some(text), _) => {
            Source::from_config(text, config).with_context(|| config.place(&["plugins", name, "source"]))?
        }
        (None, None, file) => {
            bail!(
                "{name} has no recorded source. To specify one, run: {}",
                options.command(&["update", name, "--from", "SOURCE"], file)
            )
        }
    };
    let is_bridged = matches!(source, Source::Bridge(_));
    let mut setup = Setup { agreement: args.follow.agreement(installer, name, &source, args.yes)?, ..Setup::default() };
    if matches!(source, Source::Npm(_)) {
        for variable in &args.secret {
            npm_server::check_variable("--secret", variable)?;
        }
        setup.secret_variables = state.table.secret_variables.iter().chain(&args.secret).cloned().collect();
    } else {
        ensure!(args.secret.is_empty(), "--secret is only for npm: servers. Other plugins declare their own secrets");
    }
    let mut plugin = block_on(installer.fetch(source, name, args.sha256.as_deref(), setup))?;
    npm_server::warn_of_build(&plugin);

    let approved = block_on(async { Ok(installer.approved_code(&state).await) })?;
    if approved.as_ref().is_some_and(|code| code.digest == plugin.digest) {
        let is_record_outdated = args.from.is_some() || plugin.setup.follow() != state.table.follow;
        if is_record_outdated && !args.dry_run {
            installer.install(&state, &plugin, Pinning::WithSource)?;
        }
        terminal::report(&format!("{name} is up to date."));
        return Ok(());
    }
    let changed_part = match &approved {
        Some(code) if is_bridged && code.code_digest() == plugin.code_digest => "The text of its documents",
        None if is_bridged => "Its file",
        _ => "Its code",
    };
    let old = approved.map(|code| code.manifest.clone()).or_else(|| pinned_manifest(name, config, &options.home));
    terminal::print(&summary::changes(name, changed_part, old.as_ref(), &plugin))?;
    let inherited = installer.inheritance(&state, &plugin);
    if !inherited.is_empty() {
        terminal::print(&offer::section("It would keep", inherited))?;
    }
    if let Some(default) = &installer.default_config
        && default.plugins.contains_key(name)
        && Trust::of(name, &plugin.digest, default.plugin(name)) == Trust::Unapproved
    {
        let path = default.path.display();
        terminal::print(&format!(
            "With the config {path}, it would have no grants or data until you run: cubby grant {name} --approve"
        ))?;
    }
    plugin.setup.qualify = taken_names::by_installed(installer, name, &plugin.manifest)?;
    taken_names::report(name, &plugin.setup.qualify);
    if args.dry_run {
        return Ok(terminal::print("This was a dry run: nothing was installed.")?);
    }
    terminal::approve(&format!("Update {name}?"), args.yes)?;

    let path = installer.install(&state, &plugin, Pinning::WithSource)?;
    terminal::report(&format!("Updated {name}."));
    summary::report_default_config(installer, name);
    let needs_restart = restart::is_needed(old.as_ref(), &plugin.manifest);
    let differences = diff::between(&old.unwrap_or_default(), &plugin.manifest);
    let asks_for_more = differences.iter().any(|difference| matches!(difference, Difference::NewRequest(_)));
    if asks_for_more && plugin.server.is_some() {
        npm_server::report_next_steps(name, &plugin, options);
    } else if asks_for_more && is_bridged {
        bridge::report_next_steps(name, &plugin.manifest, installer);
    } else if asks_for_more {
        let command = options.command(&["grant", name], Some(&path));
        terminal::report(&format!("Nothing new was granted. To choose what it gets: {command}"));
    }
    if needs_restart {
        restart::report();
    }
    Ok(())
}
