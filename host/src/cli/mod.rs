//! The command line. Each command has a file of its own.

mod add;
mod audit;
mod bridge;
mod build;
mod call;
mod call_arguments;
mod check;
mod client_target;
mod completions;
mod connect;
mod dev;
mod disable;
mod disconnect;
mod doctor;
mod enable;
mod flags;
mod grant;
mod import;
mod inspect;
mod install;
mod installed;
mod list;
mod login;
mod new;
mod npm_server;
mod offer;
mod plugin_command;
mod precompile;
mod questions;
mod read;
mod record;
mod redescribed;
mod remove;
mod restart;
mod revoke;
mod serve;
mod set;
mod start_paths;
mod styles;
mod summary;
mod taken_names;
mod terminal;
mod test;
mod uninstall;
mod update;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::{logging, oauth, sandbox};

const EXAMPLES: &str = "\
Examples:
  cubby install cursor --logs ~/shop/logs   add Cubby to Cursor and let it search these logs
  cubby doctor                              check that the set-up works
  cubby list                                see which tools are available
  cubby connect docker                      also search the logs of Docker containers
  cubby call query_logs --logs ~/shop/logs log_levels=error time_range=1h

Tools come from plugins. Some are bundled with Cubby, and `cubby add` installs more. A plugin cannot
read your files or use the network until you grant it access, for example with `cubby grant`.

Run `cubby COMMAND --help` for a command's flags and examples.
Cubby keeps its config, plugins and data in ~/.cubby, or in $CUBBY_HOME if that is set.";

/// An MCP server that runs every tool call in its own WebAssembly sandbox
#[derive(Parser)]
#[command(name = "cubby", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Args),
    Call(call::Args),
    Read(read::Args),
    List(list::Args),

    // Access
    Inspect(inspect::Args),
    Connect(connect::Args),
    Disconnect(disconnect::Args),
    Grant(grant::Args),
    Login(login::Args),
    Revoke(revoke::Args),
    Audit(audit::Args),

    // Set-up
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Add(add::Args),
    Import(import::Args),
    Set(set::Args),
    Enable(enable::Args),
    Disable(disable::Args),
    Update(update::Args),
    Remove(remove::Args),
    Completions(completions::Args),

    // Authoring
    New(new::Args),
    Build(build::Args),
    Dev(dev::Args),
    Check(check::Args),
    Test(test::Args),
    #[command(name = "__compile", hide = true)]
    Compile(sandbox::CompileArgs),
    #[command(name = "__precompile", hide = true)]
    Precompile,
    #[command(name = "__record", hide = true)]
    Record(record::Args),
    #[command(name = "__refresh", hide = true)]
    Refresh(oauth::RefreshArgs),
}

impl Command {
    fn run(self) -> Result<ExitCode> {
        match self {
            Self::Serve(args) => serve::run(args),
            Self::Call(args) => call::run(args),
            Self::Read(args) => read::run(args),
            Self::List(args) => list::run(args),

            // Access
            Self::Inspect(args) => inspect::run(args),
            Self::Connect(args) => connect::run(args),
            Self::Disconnect(args) => disconnect::run(args),
            Self::Grant(args) => grant::run(args),
            Self::Login(args) => login::run(args),
            Self::Revoke(args) => revoke::run(args),
            Self::Audit(args) => audit::run(args),

            // Set-up
            Self::Install(args) => install::run(args),
            Self::Uninstall(args) => uninstall::run(args),
            Self::Doctor(args) => doctor::run(args),
            Self::Add(args) => add::run(args),
            Self::Import(args) => import::run(args),
            Self::Set(args) => set::run(args),
            Self::Enable(args) => enable::run(args),
            Self::Disable(args) => disable::run(args),
            Self::Update(args) => update::run(args),
            Self::Remove(args) => remove::run(args),
            Self::Completions(args) => completions::run(args),

            // Authoring
            Self::New(args) => new::run(args),
            Self::Build(args) => build::run(args),
            Self::Dev(args) => dev::run(args),
            Self::Check(args) => check::run(args),
            Self::Test(args) => test::run(args),
            Self::Compile(args) => sandbox::compile_in_this_process(&args),
            Self::Precompile => precompile::run_child(),
            Self::Record(args) => record::run(args),
            Self::Refresh(args) => login::refresh(&args),
        }
    }
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let parsed = Cli::try_parse();
    logging::start();
    let outcome = match parsed {
        Ok(cli) => cli.command.run(),
        Err(refusal) => plugin_command::run(refusal),
    };
    logging::flush();
    outcome.unwrap_or_else(|error| {
        terminal::warn(&format!("error: {error:#}"));
        ExitCode::FAILURE
    })
}

/// Runs a command's work to its end, and waits for nothing that the work left behind.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    runtime.shutdown_background();
    outcome
}
