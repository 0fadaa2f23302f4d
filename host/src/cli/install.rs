//! `cubby install`: puts Cubby in a client's config.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args as _;
use clap::parser::ValueSource;

use super::client_target::Target;
use super::terminal;
use crate::config::Home;
use crate::editors::config::Launch;
use crate::paths;
use crate::text::shell_word;

const EXAMPLES: &str = "\
Examples:
  cubby install cursor
  cubby install cursor -- --logs ~/shop/logs
  cubby install vscode --project . --dry-run

Other servers and comments in the client's config are kept, and the file is backed up first.";

/// Add Cubby to an editor or assistant
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    target: Target,

    /// Flags for `cubby serve`, in place of any given before. Paths are made absolute
    #[arg(last = true, value_name = "SERVE FLAGS")]
    serve_flags: Vec<String>,
}

pub fn run(Args { target, serve_flags }: Args) -> Result<ExitCode> {
    let launch = launch(&serve_flags)?;
    let config = target.open()?;
    let (client, path) = (target.client.title(), config.path.display());
    match config.with_cubby(&launch)? {
        None => terminal::print(&format!("Cubby is already in {path}. Nothing changed."))?,
        Some(edited) => {
            if target.apply(&config, &edited)? {
                let project =
                    target.project.as_ref().map(|root| format!(" --project {}", shell_word(&root.to_string_lossy())));
                let words: Vec<_> =
                    [&launch.command].into_iter().chain(&launch.args).map(|word| shell_word(word)).collect();
                terminal::report(&format!(
                    "Added Cubby to {path}\n{client} will run: {}\nRestart {client} to use it. To check it now: cubby doctor{}",
                    words.join(" "),
                    project.unwrap_or_default()
                ));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// How a client is to start this Cubby.
pub fn launch(serve_flags: &[String]) -> Result<Launch> {
    let mut launch = Launch { command: text(&own_path()?)?, args: serve_arguments(serve_flags)?, env: BTreeMap::new() };
    // A client does not see this shell's variables, and would start Cubby with another home.
    if env::var_os("CUBBY_HOME").is_some_and(|home| !home.is_empty()) {
        launch.env.insert("CUBBY_HOME".to_owned(), text(Home::locate()?.root())?);
    }
    Ok(launch)
}

/// Prefers the link on `PATH` to the file behind it, which a package manager moves with each upgrade.
fn own_path() -> Result<PathBuf> {
    let running = env::current_exe().and_then(dunce::canonicalize).context("cannot find Cubby's own path")?;
    let is_running = |path: &PathBuf| path.is_absolute() && dunce::canonicalize(path).is_ok_and(|file| file == running);
    Ok(which::which_all("cubby").into_iter().flatten().find(is_running).unwrap_or(running))
}

/// Checks the flags as `serve` will, since a mistake would otherwise show only in the client's log.
fn serve_arguments(flags: &[String]) -> Result<Vec<String>> {
    let serve = super::serve::Args::augment_args(clap::Command::new("cubby serve")).no_binary_name(true);
    let flags = flags.strip_prefix(&["serve".to_owned()]).unwrap_or(flags);
    let matches = serve.clone().try_get_matches_from(flags).unwrap_or_else(|error| error.exit());

    let mut arguments = vec!["serve".to_owned()];
    let is_given = |flag: &&clap::Arg| matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
    for flag in serve.get_arguments().filter(is_given) {
        let name = format!("--{}", flag.get_long().unwrap_or_default());
        ensure!(name != "--http", "a client talks to the command that it starts over stdio; leave out --http");
        if !flag.get_action().takes_values() {
            arguments.push(name);
            continue;
        }
        for value in matches.get_raw(flag.get_id().as_str()).into_iter().flatten() {
            let value = value.to_string_lossy();
            let kind = flag.get_value_names().and_then(<[_]>::first).map(|kind| kind.as_str());
            let value = match (kind, value.split_once('=')) {
                (Some("FILE" | "DIR" | "PATH"), _) => absolute(&value)?,
                (Some("PLUGIN=PATH"), Some((plugin, path))) => format!("{plugin}={}", absolute(path)?),
                _ => value.into_owned(),
            };
            arguments.extend([name.clone(), value]);
        }
    }
    Ok(arguments)
}

/// A client starts Cubby in a folder of its own choosing, and with no shell to expand `~`. It fills in `${…}` itself.
fn absolute(path: &str) -> Result<String> {
    if path.contains("${") {
        return Ok(path.to_owned());
    }
    let path = paths::from_command_line(Path::new(path))?;
    if !path.exists() {
        terminal::warn(&format!("warning: {} does not exist yet", path.display()));
    }
    text(&path)
}

fn text(path: &Path) -> Result<String> {
    let text = path.to_str().map(str::to_owned);
    text.with_context(|| format!("a client's config cannot hold {}, which is not Unicode; rename it", path.display()))
}
