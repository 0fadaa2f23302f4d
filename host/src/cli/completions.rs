//! `cubby completions`.

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, plugin_command, terminal};

const EXAMPLES: &str = "\
Examples:
  cubby completions bash > ~/.local/share/bash-completion/completions/cubby
  cubby completions fish > ~/.config/fish/completions/cubby.fish
  echo 'source <(cubby completions zsh)' >> ~/.zshrc
  cubby completions powershell >> $PROFILE";

/// Print a shell completion script for Cubby's commands and flags
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell to generate the script for
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(args: Args) -> Result<ExitCode> {
    // The generator would offer hidden commands too.
    let cli = Cli::command();
    let visible = cli.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let public = clap::Command::new("cubby").args(cli.get_arguments().cloned()).subcommands(visible);
    let public = public.subcommands(plugin_command::for_completion());
    // It also panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut public.version(env!("CARGO_PKG_VERSION")), "cubby", &mut script);
    terminal::print(&String::from_utf8_lossy(&script))?;
    Ok(ExitCode::SUCCESS)
}
