//! The command line of `cubby connect`, which has a subcommand for each recipe.

use clap::{Arg, ArgAction, Args, Command};

use super::target::{FolderFlags, KubeconfigFlags, ServerFlags};
use crate::catalog::Declared;
use crate::cli::flags::LocationFlags;
use crate::cli::grant::LoginFlags;
use crate::model::{Recipe, RecipeOption, Target};
use crate::text::one_line;

const ABOUT: &str = "Connect a plugin to a data source. Cubby shows the settings and the minimum access that the \
    source needs, saves them if you agree, and tests the connection with one read";

const EXAMPLES: &str = "\
Examples:
  cubby connect docker
  cubby connect docker --socket /run/podman/podman.sock --name podman --yes
  cubby connect kubernetes --context staging --namespace shop --name staging";

#[derive(Args)]
pub struct CommonFlags {
    /// A name for this connection, so that you can have several of the same kind
    #[arg(long)]
    pub name: Option<String>,

    /// Save without asking for confirmation. This never approves a login command in a kubeconfig
    #[arg(long, short)]
    pub yes: bool,

    #[command(flatten)]
    pub location: LocationFlags,
}

pub fn of(recipes: &[Declared<Recipe>]) -> Command {
    Command::new("cubby connect")
        .bin_name("cubby connect")
        .no_binary_name(true)
        .about(ABOUT)
        .after_help(EXAMPLES)
        .max_term_width(100)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .disable_help_subcommand(true)
        .subcommands(recipes.iter().map(subcommand))
}

fn subcommand(declared: &Declared<Recipe>) -> Command {
    let recipe = &declared.info;
    let command = Command::new(declared.name.clone()).args(recipe.options.iter().flat_map(option));
    let mut command = match recipe.target {
        Target::Server => ServerFlags::augment_args(command),
        Target::Folders => FolderFlags::augment_args(command),
        Target::Kubeconfig => KubeconfigFlags::augment_args(command),
    };
    if recipe.target == Target::Server && recipe.secret.is_some() {
        command = LoginFlags::augment_args(command).next_help_heading(None);
    }
    CommonFlags::augment_args(command).about(one_line(&recipe.description))
}

/// The prefix keeps a plugin's ids apart from the host's.
pub fn id_of(flag: &str) -> String {
    format!("recipe:{flag}")
}

fn option(option: &RecipeOption) -> Vec<Arg> {
    let action = if option.repeats { ArgAction::Append } else { ArgAction::Set };
    let flag = Arg::new(id_of(&option.name)).long(option.name.clone()).value_name(option.name.to_uppercase());
    let flag = flag.action(action).help(one_line(&option.help)).default_values(option.default.as_deref().map(one_line));
    let all = option.all_flag().map(|name| {
        let switch = Arg::new(id_of(&name)).long(name).action(ArgAction::SetTrue).conflicts_with(flag.get_id());
        switch.help(format!("Use every {} instead of naming them with --{0}", option.name))
    });
    [flag].into_iter().chain(all).collect()
}
