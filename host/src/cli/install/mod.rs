//! `cubby install`: adds Cubby to a client's config.

mod binary;
mod copy;
mod path_advice;
mod serve_flags;

use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};

use self::binary::Binary;
use self::serve_flags::ServeFlags;
use super::client_target::Target;
use super::{precompile, terminal};
use crate::config::{Home, Options};
use crate::editors::config::{ClientConfig, Launch};
use crate::text::{shell_line, shell_word};

const EXAMPLES: &str = "\
Examples:
  cubby install cursor
  cubby install cursor --logs ~/shop/logs
  cubby install vscode --project . --dry-run

The plugin and server flags are saved in the client's config, with absolute paths, and the client passes them to \
`cubby serve`. They replace the flags of an earlier install. Other servers and comments in the config are kept, and the \
file is backed up first. The plugins are then compiled, so that the first question does not wait for that.

If this binary is not on your PATH, or is in a place that may be deleted, such as the cache of npx or uvx, it is copied \
to bin/ in Cubby's folder and the client runs the copy. To upgrade the copy, run the same command with a newer package.";

/// Add Cubby to an editor or assistant
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    target: Target,

    /// Flags for `cubby serve`. They can also be written without the `--`
    #[arg(last = true, value_name = "SERVE FLAGS")]
    trailing_flags: Vec<String>,

    #[command(flatten)]
    serve_flags: ServeFlags,
}

pub fn run(Args { target, trailing_flags, serve_flags }: Args) -> Result<ExitCode> {
    let home = Home::locate()?;
    let binary = Binary::locate(&home)?;
    let launch = launch(&binary, serve_flags.arguments(&trailing_flags)?, &home)?;
    let options = serve_flags::options(&launch.args);
    let config = target.open()?;
    let edited = config.with_cubby(&launch)?;

    // The copy comes first, so that the config never names a file that does not exist.
    let is_binary_new = if target.dry_run { binary.preview()? } else { binary.put_in_place()? };
    let path = config.path.display();
    let is_unchanged = edited.is_none() && !is_binary_new;
    match edited {
        None if is_binary_new => terminal::report(&format!("Cubby is already in {path}.")),
        None => terminal::print(&format!("Cubby is already in {path}. Nothing changed."))?,
        Some(edited) => {
            if target.apply(&config, &edited)? {
                report_entry(&config, &launch, options.as_ref().ok());
            }
        }
    }
    if target.dry_run {
        return Ok(ExitCode::SUCCESS);
    }
    // This comes before the wait, which a user may interrupt.
    if !is_unchanged {
        report_next_steps(&target, &binary);
    }
    match options.and_then(|options| options.load_config().map(|_| options)) {
        Ok(options) => precompile::ahead_of_first_call(options),
        Err(error) => terminal::warn(&format!("warning: Cubby will not start until this is fixed: {error:#}")),
    }
    Ok(ExitCode::SUCCESS)
}

/// How a client starts Cubby with no flags. It copies the binary if that is needed, so the command exists.
pub fn prepare_launch(home: &Home) -> Result<Launch> {
    let binary = Binary::locate(home)?;
    let launch = launch(&binary, vec!["serve".to_owned()], home)?;
    if binary.put_in_place()? {
        path_advice::report(binary.path());
    }
    Ok(launch)
}

fn launch(binary: &Binary, args: Vec<String>, home: &Home) -> Result<Launch> {
    let mut launch = Launch { command: text(binary.path())?, args, env: BTreeMap::new() };
    // A client does not see this shell's variables, and would start Cubby with another home.
    if env::var_os("CUBBY_HOME").is_some_and(|home| !home.is_empty()) {
        launch.env.insert("CUBBY_HOME".to_owned(), text(home.root())?);
    }
    Ok(launch)
}

fn report_entry(config: &ClientConfig, launch: &Launch, options: Option<&Options>) {
    let client = config.client.title();
    let earlier = config.cubby_arguments();
    let action = if earlier.is_some() { "Updated Cubby in" } else { "Added Cubby to" };
    let command = shell_line([&launch.command].into_iter().chain(&launch.args));
    terminal::report(&format!("{action} {}\n{client} will run: {command}", config.path.display()));
    if let Some(earlier) = earlier.filter(|earlier| earlier.iter().any(|word| !launch.args.contains(word))) {
        let earlier = shell_line(&earlier);
        terminal::warn(&format!("warning: that replaces the earlier arguments, which were: {earlier}"));
    }
    if let Some(options) = options
        && let Some((plugin, path)) = options.reads.first()
    {
        let grant = options.command(&["grant", plugin, "--read", &path.to_string_lossy()], None);
        terminal::report(&format!(
            "Only {client} gets the paths in those flags. To use one in a terminal too: {grant}"
        ));
    }
}

fn report_next_steps(target: &Target, binary: &Binary) {
    let mut doctor = format!("{} doctor", path_advice::command_for(binary.path()));
    if let Some(root) = &target.project {
        doctor += &format!(" --project {}", shell_word(&root.to_string_lossy()));
    }
    terminal::report(&format!("Restart {} to use it. To check the setup now, run: {doctor}", target.client.title()));
    path_advice::report(binary.path());
}

fn text(path: &Path) -> Result<String> {
    let text = path.to_str().map(str::to_owned);
    text.with_context(|| {
        format!("{} is not valid Unicode, which a client's config requires; rename it", path.display())
    })
}
