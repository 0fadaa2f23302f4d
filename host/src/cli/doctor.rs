//! `cubby doctor`: starts Cubby as each client would, and says what is wrong.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use super::flags::LocationFlags;
use super::{block_on, connect, terminal};
use crate::editors::clients::Client;
use crate::editors::config::{project_file, project_root};
use crate::editors::doctor::{Check, Report};

const EXAMPLES: &str = "\
Examples:
  cubby doctor
  cubby doctor cursor --project .

Only Cubby's entries are started, never other servers. The exit status is 1 if there is a problem.";

/// Start Cubby as each editor would, and say what is wrong and how to fix it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Check only this editor or assistant
    #[arg(ignore_case = true)]
    client: Option<Client>,

    /// Check this project's configs too. This runs the command in them, so it must be a project that you trust
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,

    /// How long to wait for each answer
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = humantime::parse_duration)]
    timeout: Duration,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = args.project.as_deref().map(project_root).transpose()?;
    let clients = args.client.as_ref().map_or(Client::all(), std::slice::from_ref);
    let mut is_set_up = false;
    let mut problems = 0;
    for &client in clients {
        let user_file = client.user_file();
        let in_project = project.as_deref().and_then(|root| project_file(client, root));
        let in_project = in_project.filter(|file| Some(file) != user_file.as_ref());
        for (path, is_project_file) in [(user_file, false), (in_project, true)] {
            let Some(path) = path else { continue };
            let check = Check { client, project: project.as_deref(), is_project_file, timeout: args.timeout };
            let mut report = Report::new(format!("{} ({})", client.title(), path.display()));
            if let Err(error) = block_on(check.check_file(path, &mut report)) {
                report.problem(format!("{error:#}"));
            }
            if !report.is_empty() {
                // The report has made its own text safe, and its labels are coloured.
                terminal::write(report.to_string().as_bytes())?;
                is_set_up = true;
            }
            problems += report.problems();
        }
    }
    let recipes = LocationFlags::default().resolve().map(|options| connect::recipes(&options)).unwrap_or_default();
    if !recipes.is_empty() {
        let commands: Vec<String> = recipes.iter().map(|recipe| format!("`cubby connect {}`", recipe.name)).collect();
        terminal::print(&format!("To add a source, run {}.", commands.join(", ")))?;
    }
    terminal::print(&match (is_set_up, problems) {
        (false, _) => format!(
            "Cubby is not in the config of {}. Add it with: cubby install {}\n\
             If it is in a project's config, run: cubby doctor --project DIR",
            args.client.map_or("any client", Client::title),
            clients.first().map_or("CLIENT", |client| client.id())
        ),
        (true, 0) => "No problems found.".to_owned(),
        (true, 1) => "Found 1 problem.".to_owned(),
        (true, _) => format!("Found {problems} problems."),
    })?;
    Ok(if is_set_up && problems == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
