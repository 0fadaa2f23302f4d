//! `cubby import`: moves a client's `npx` servers into the sandbox.

mod handover;
mod plugin;
mod readiness;
mod secrets;
mod server;

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::Value;

use self::secrets::Destination;
use self::server::Server;
use super::client_target::Target;
use super::installed::Installed;
use super::{npm_server, restart, terminal};
use crate::config::{Home, Options};
use crate::editors::config::{is_cubby, project_root};
use crate::editors::servers::{ServerList, projects_with_servers};
use crate::text::{one_line, shell_word};

const EXAMPLES: &str = "\
Examples:
  cubby import cursor                       asks about each server
  cubby import cursor --dry-run
  cubby import claude-code --project .
  cubby import vscode --yes --plain GITLAB_API_URL --secret GITLAB_TOKEN=gitlab.com

Each server is installed as a plugin. Cubby removes its entry from the client's config only after
the server has the access it needs and lists its tools in the sandbox, and backs up the file first.
If a server still needs access, grant it and run this command again.";

/// Move the MCP servers that an editor starts with npx into Cubby's sandbox
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    target: Target,

    /// Move only the server with this name in the client's config (repeatable)
    #[arg(long, value_name = "ENTRY")]
    only: Vec<String>,

    /// Treat this environment variable as not secret, so that the server sees its value (repeatable)
    #[arg(long, value_name = "VAR")]
    plain: Vec<String>,

    /// Grant access to HOST, and send it the value of the secret VAR. Append ,header=NAME or ,query=NAME if the secret
    /// does not go in the Authorization header (repeatable)
    #[arg(long, value_name = "VAR=HOST")]
    secret: Vec<String>,

    /// Move this server with its current grants, even if it seems to need more (repeatable)
    #[arg(long, value_name = "ENTRY")]
    as_is: Vec<String>,

    /// Add and move each server without asking. This grants no host, path or secret
    #[arg(long, short, conflicts_with = "dry_run")]
    yes: bool,
}

/// What one run was told.
struct Import {
    args: Args,
    options: Options,
    destinations: Vec<Destination>,
}

/// One server in a client's config.
struct Entry {
    list: ServerList,
    name: String,
    value: Value,
}

enum Outcome {
    Moved,
    /// It is nothing that Cubby can run, or the user said no.
    Left(String),
    /// It is in Cubby, and needs these first.
    Waiting(Vec<String>),
}

pub fn run(args: Args) -> Result<ExitCode> {
    for name in &args.plain {
        npm_server::check_variable("--plain", name)?;
    }
    let destinations = args.secret.iter().map(|text| Destination::parse(text)).collect::<Result<_>>()?;
    let import = Import { args, options: Options::new(Home::locate()?), destinations };
    let entries = import.entries()?;
    let servers: Vec<_> = entries.iter().map(Server::read).collect();
    import.check_flags(&entries, &servers)?;

    let mut exit = ExitCode::SUCCESS;
    let mut lines = Vec::new();
    let mut has_moved = false;
    let mut is_waiting = false;
    for (entry, server) in entries.iter().zip(servers) {
        let outcome = match server {
            Ok(server) if import.args.target.dry_run => {
                lines.push(format!("{}: {}", one_line(&entry.name), server.describe(&import.args.plain)));
                continue;
            }
            Ok(server) => import.move_in(&server),
            Err(reason) => Ok(Outcome::Left(format!("{reason:#}"))),
        };
        has_moved |= matches!(outcome, Ok(Outcome::Moved));
        is_waiting |= matches!(outcome, Ok(Outcome::Waiting(_)));
        let text = match outcome {
            Ok(Outcome::Moved) => "moved into Cubby.".to_owned(),
            Ok(Outcome::Left(reason)) => format!("not moved, because {reason}."),
            Ok(Outcome::Waiting(needs)) => {
                format!(
                    "added to Cubby, but not moved yet. Grant what it needs, then run this again.\n{}",
                    needs.join("\n")
                )
            }
            Err(error) => {
                exit = ExitCode::FAILURE;
                format!("not moved, because of an error: {error:#}")
            }
        };
        lines.push(format!("{}: {text}", one_line(&entry.name)));
    }
    import.report(lines, has_moved)?;
    if has_moved {
        restart::report_except(import.args.target.client);
    } else if is_waiting {
        restart::report();
    }
    Ok(exit)
}

impl Import {
    /// Whether there is somebody to ask.
    fn may_ask(&self) -> bool {
        !self.args.yes && stdin().is_terminal()
    }

    fn project(&self) -> Result<Option<PathBuf>> {
        self.args.target.project.as_deref().map(project_root).transpose()
    }

    fn lists(&self) -> Result<Vec<ServerList>> {
        let client = self.args.target.client;
        match self.project()? {
            Some(root) => ServerList::of_project(client, &root),
            None => Ok(vec![ServerList::of_user(client)?]),
        }
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for list in self.lists()? {
            for (name, value) in list.entries(&list.open()?)? {
                if !is_cubby(&name, &value) && (self.args.only.is_empty() || self.args.only.contains(&name)) {
                    entries.push(Entry { list: list.clone(), name, value });
                }
            }
        }
        Ok(entries)
    }

    /// A slip in a name would otherwise pass for a choice.
    fn check_flags(&self, entries: &[Entry], servers: &[Result<Server>]) -> Result<()> {
        for name in self.args.only.iter().chain(&self.args.as_is) {
            ensure!(
                entries.iter().any(|entry| entry.name == *name),
                "no entry is named {name}, so nothing was changed"
            );
        }
        let movable = || servers.iter().flatten();
        for Destination { variable, .. } in &self.destinations {
            ensure!(!self.args.plain.contains(variable), "{variable} cannot be both --plain and --secret");
            // The same name often stands for another service's token in each entry.
            let count = movable().filter(|server| server.npx.variables.contains_key(variable)).count();
            ensure!(
                count <= 1,
                "several entries have {variable}, so use --only ENTRY to choose the one that --secret applies to"
            );
        }
        for variable in self.args.plain.iter().chain(self.destinations.iter().map(|destination| &destination.variable))
        {
            if !movable().any(|server| server.npx.variables.contains_key(variable)) {
                terminal::warn(&format!("warning: no server that can be moved has the variable {variable}"));
            }
        }
        let is_acting = movable().next().is_some() && !self.args.target.dry_run;
        ensure!(
            !is_acting || self.args.yes || self.may_ask(),
            "nothing was changed, because there is no terminal to prompt on. Preview the import with --dry-run, or \
             confirm it with --yes"
        );
        Ok(())
    }

    fn move_in(&self, server: &Server) -> Result<Outcome> {
        let Some(name) = plugin::add(self, server)? else { return Ok(Outcome::Left("you said no".to_owned())) };
        secrets::grant(self, server, &Installed::load(self.options.clone(), &name)?)?;
        if self.may_ask() {
            readiness::offer_grants(&Installed::load(self.options.clone(), &name)?)?;
        }

        let installed = Installed::load(self.options.clone(), &name)?;
        readiness::check_runs(&installed)?;
        let needs = readiness::needs(server, &installed);
        if !needs.is_empty() && !self.args.as_is.contains(&server.entry.name) {
            return Ok(Outcome::Waiting(needs));
        }
        let question = format!("Remove {} from {}?", one_line(&server.entry.name), server.entry.list.file.display());
        if self.may_ask() && terminal::confirm(&question)? != Some(true) {
            return Ok(Outcome::Left("you said no".to_owned()));
        }
        handover::hand_over(server, &installed)?;
        Ok(Outcome::Moved)
    }

    fn report(&self, lines: Vec<String>, has_moved: bool) -> Result<()> {
        let Target { client, project, dry_run } = &self.args.target;
        if lines.is_empty() {
            let files: Vec<_> = self.lists()?.iter().map(|list| list.file.display().to_string()).collect();
            terminal::report(&format!("There is no server to move in {}.", files.join(" or ")));
        } else {
            terminal::report(&super::offer::section(&format!("{}'s servers", client.title()), lines));
        }
        if project.is_none() {
            for root in projects_with_servers(&ServerList::of_user(*client)?.open()?)? {
                let command = format!("cubby import {} --project {}", client.id(), shell_word(&root));
                terminal::report(&format!("A project has its own servers. To import them: {command}"));
            }
        }
        if *dry_run {
            terminal::report("This was a dry run: nothing was fetched or written.");
        }
        if has_moved {
            terminal::report(&format!("Restart {} to use the moved servers.", client.title()));
        }
        Ok(())
    }
}
