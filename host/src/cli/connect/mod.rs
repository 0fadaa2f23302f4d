//! `cubby connect`: follows a recipe from a plugin's manifest. The host knows how to find a socket, a folder or a
//! kubeconfig's context, and nothing of what is behind them.

mod connection;
mod definition;
mod places;
mod plan;
mod target;
mod template;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::FromArgMatches;
use futures::FutureExt;

pub use self::connection::Connection;
use self::definition::CommonFlags;
use self::plan::Plan;
use super::flags::LocationFlags;
use super::installed::Installed;
use super::{block_on, questions, terminal};
use crate::catalog::{Catalog, Declared, Tool, Watch, plugin_recipes};
use crate::config::Options;
use crate::model::{Caller, Object, Recipe};
use crate::text::one_line;

/// Connect a plugin to Docker, a cluster or another data source, granting only the access it needs
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// The kind of source to connect, and its flags. `cubby connect --help` lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let recipes = recipes(&LocationFlags::among(&args.words).resolve()?);
    let matches =
        definition::of(&recipes).try_get_matches_from(&args.words).unwrap_or_else(|error| terminal::exit(&error));
    let chosen = matches
        .subcommand()
        .and_then(|(name, matches)| Some((recipes.iter().find(|recipe| recipe.name == name)?, matches)));
    let (declared, matches) = chosen.context("name a source to connect. `cubby connect --help` lists them")?;
    let common = CommonFlags::from_arg_matches(matches)?;
    let installed = Installed::load(common.location.resolve()?, &declared.plugin)?;
    if installed.plugin.digest() != declared.digest {
        bail!("the plugin {} has just changed. Run the command again", declared.plugin);
    }
    let recipe = &declared.info;
    let plan = Plan::new(&installed, recipe, common.name.as_deref().unwrap_or(&recipe.name), matches)?;
    plan.approve(common.yes)?;
    let values = plan.save()?;

    if let Some(trial) = &recipe.trial {
        let arguments = values.fill_object(&trial.arguments);
        block_on(try_call(&installed, &trial.tool, arguments))
            .context("the connection was saved (connect again to replace it), but the first read failed")?;
    }
    if let Some(next) = &recipe.next {
        terminal::report(&format!("\n{}", one_line(&values.fill_text(next))));
    }
    Ok(ExitCode::SUCCESS)
}

/// Those of the plugins that are switched on.
pub fn recipes(options: &Options) -> Vec<Declared<Recipe>> {
    let mut recipes = block_on(async { Ok(plugin_recipes(options).await) }).unwrap_or_default();
    recipes.retain(|recipe| recipe.is_enabled);
    recipes
}

async fn try_call(installed: &Installed, tool: &str, arguments: Object) -> Result<()> {
    let name = installed.plugin.name();
    let catalog = Catalog::start(Options { only: vec![name.into()], ..installed.options.clone() }, Watch::No)?;
    let snapshot = catalog.snapshot().await;
    let tool = snapshot.plugin(name).and_then(|plugin| Tool::by_own_name(plugin, tool));
    let tool =
        tool.with_context(|| format!("the plugin's tool did not load. Run `cubby inspect {name}` to see why"))?;
    let terminal_width = terminal::width();
    let round = |caller| tool.call(arguments.clone(), Caller { terminal_width, ..caller }).map(Ok);
    let result = questions::run_call(&catalog, name, round).await;
    catalog.close();
    let result = result?;
    if result.is_error {
        bail!("{}", result.content.iter().map(terminal::describe).collect::<Vec<_>>().join("\n"));
    }
    terminal::print("")?;
    Ok(terminal::print_content(&result.content)?)
}
