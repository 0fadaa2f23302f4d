//! The commands that plugins declare, such as `cubby logs`. Each is a thin alias for calls of its plugin's tools.

mod arguments;
mod definition;
mod input;
mod output;
mod run;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::CommandFactory;
use clap::error::ErrorKind;

use super::flags::LocationFlags;
use super::terminal::exit;
use super::{Cli, block_on};
use crate::catalog::{PluginCommand, plugin_commands};

/// Takes over a command line that the host's own commands did not accept. Only here are plugins' commands looked up,
/// so the host's pay nothing for them.
pub fn run(refusal: clap::Error) -> Result<ExitCode> {
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let first = words.first().and_then(|word| word.to_str());
    let is_for_host = first.is_some_and(|name| Cli::command().find_subcommand(name).is_some());
    if is_for_host || refusal.kind() == ErrorKind::DisplayVersion {
        exit(&refusal);
    }
    let commands = find(&LocationFlags::among(&words), first);
    if let Some(name) = first {
        ensure_usable(name, &commands)?;
    }
    let enabled = commands.iter().filter(|command| command.is_enabled);
    let mut cli = Cli::command().subcommands(enabled.map(definition::of));
    let matches = cli.try_get_matches_from_mut(std::env::args_os()).unwrap_or_else(|error| exit(&error));
    let chosen = matches.subcommand().and_then(|(name, matches)| {
        Some((commands.iter().find(|command| command.name == name)?, cli.find_subcommand_mut(name)?, matches))
    });
    let Some((command, definition, matches)) = chosen else { exit(&refusal) };
    match arguments::request(command, matches) {
        Ok(request) => block_on(run::run(command, request)),
        Err(misuse) => exit(&definition.error(ErrorKind::ArgumentConflict, misuse)),
    }
}

/// For a shell's completion script, which must hold none of a plugin's free text.
pub fn for_completion() -> Vec<clap::Command> {
    let commands = find(&LocationFlags::default(), None);
    commands.iter().filter(|command| command.is_enabled).map(definition::without_text).collect()
}

fn find(location: &LocationFlags, wanted: Option<&str>) -> Vec<PluginCommand> {
    // A bad flag is reported when the command runs.
    let Ok(options) = location.resolve().or_else(|_| LocationFlags::default().resolve()) else { return Vec::new() };
    let host = Cli::command();
    let is_reserved = |name: &str| name == "help" || host.find_subcommand(name).is_some();
    block_on(async { Ok(plugin_commands(&options, wanted, is_reserved).await) }).unwrap_or_default()
}

/// Explains a name that some plugin declares and that cannot be run.
fn ensure_usable(name: &str, commands: &[PluginCommand]) -> Result<()> {
    let claimants = commands.iter().filter(|command| command.info.name == name);
    let other_names: Vec<String> = claimants.map(|command| format!("`cubby {}`", command.name)).collect();
    match commands.iter().find(|command| command.name == name) {
        Some(PluginCommand { is_enabled: false, plugin, .. }) => {
            bail!("the plugin {plugin} is disabled. Enable it with: cubby enable {plugin}")
        }
        None if other_names.len() > 1 => {
            bail!(
                "several plugins declare the command {name}, so the name is ambiguous. Run {}",
                other_names.join(" or ")
            )
        }
        _ => Ok(()),
    }
}
