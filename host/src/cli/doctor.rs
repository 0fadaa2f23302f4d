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

It starts Cubby with the environment that the client would give it, and tries your grants, secrets and
connected sources. It never starts other servers. The exit status is 1 if it finds a problem.";

/// Start Cubby as each client would, and report problems and how to fix them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Check only this editor or assistant
    #[arg(ignore_case = true)]
    client: Option<Client>,

    /// Also check this project's configs. This runs the command in them, so use it only on a project that you trust
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,

    /// How long to wait for each response from the server
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = humantime::parse_duration)]
    timeout: Duration,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = args.project.as_deref().map(project_root).transpose()?;
    let clients = args.client.as_ref().map_or(Client::all(), std::slice::from_ref);
    let mut is_set_up = false;
    let mut problems = 0;
    let mut warnings = 0;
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
            warnings += report.warnings();
        }
    }
    if !is_set_up {
        terminal::print(&format!(
            "Cubby is not in the config of {}. Add it with: cubby install {}\n\
             If it is in a project's config, run: cubby doctor --project DIR",
            args.client.map_or("any client", Client::title),
            clients.first().map_or("CLIENT", |client| client.id())
        ))?;
        return Ok(ExitCode::FAILURE);
    }
    terminal::print(&summary(problems, warnings))?;
    suggest_recipes()?;
    Ok(if problems == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn summary(problems: usize, warnings: usize) -> String {
    match (problems, warnings) {
        (0, 0) => "No problems found.".to_owned(),
        (0, 1) => "No problems found, but see the warning above.".to_owned(),
        (0, _) => format!("No problems found, but see the {warnings} warnings above."),
        (1, _) => "Found 1 problem.".to_owned(),
        _ => format!("Found {problems} problems."),
    }
}

fn suggest_recipes() -> Result<()> {
    let recipes = LocationFlags::default().resolve().map(|options| connect::recipes(&options)).unwrap_or_default();
    let names: Vec<&str> = recipes.iter().map(|recipe| recipe.name.as_str()).collect();
    if !names.is_empty() {
        terminal::print(&format!("To add another source, `cubby connect` supports: {}.", names.join(", ")))?;
    }
    Ok(())
}
