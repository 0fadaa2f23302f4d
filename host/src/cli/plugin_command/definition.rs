//! A plugin's command as clap parses it and shows its help.

use std::path::PathBuf;

use clap::{Arg, ArgAction, Args, value_parser};
use serde_json::Value;

use super::input::DEFAULT_LIMIT;
use crate::catalog::PluginCommand;
use crate::cli::call_arguments::has_type;
use crate::cli::flags::{self, LocationFlags};
use crate::cli::styles::ColorChoice;
use crate::model::FlagInfo;
use crate::text::{one_line, shorten, visible};

/// No flag can have this name.
pub const PATHS: &str = "PATH";
const MAX_HELP: usize = 500;

/// How a flag is written, which follows from its argument's type.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Switch,
    Single,
    List,
    Pairs,
}

impl Shape {
    pub fn of(flag: &FlagInfo, command: &PluginCommand) -> Self {
        match command.info.schema_of(flag, &command.manifest) {
            None => Self::Switch,
            Some(schema) if has_type(schema, "array") => Self::List,
            Some(schema) if has_type(schema, "object") => Self::Pairs,
            Some(schema) if has_type(schema, "boolean") && !has_type(schema, "string") => Self::Switch,
            Some(_) => Self::Single,
        }
    }
}

/// The flags that every plugin's command has.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct CommonFlags {
    /// Print the structured result as JSON
    #[arg(long)]
    pub json: bool,

    /// When to use colour. `auto` means on a terminal, unless NO_COLOR is set
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,

    #[command(flatten)]
    pub location: LocationFlags,
}

pub fn of(command: &PluginCommand) -> clap::Command {
    let info = &command.info;
    let mut definition = clap::Command::new(&command.name);
    definition = definition.args(info.flags.iter().map(|flag| flag_of(flag, command)));
    if let Some(help) = &info.follow {
        let follow = Arg::new("follow").long("follow").short('f').action(ArgAction::SetTrue);
        definition = definition.arg(follow.help(one_line(help)));
    }
    if let Some(help) = &info.paths {
        let paths = Arg::new(PATHS).action(ArgAction::Append).value_parser(value_parser!(PathBuf));
        let limit = Arg::new("max-input").long("max-input").value_name("SIZE").value_parser(flags::size);
        definition = definition
            .arg(paths.help(format!("{}. Write - for standard input", one_line(help).trim_end_matches('.'))))
            .arg(
                limit
                    .default_value(DEFAULT_LIMIT)
                    .help("The maximum size of piped input, which is copied to a temporary file"),
            );
    }
    CommonFlags::augment_args(definition).about(one_line(&info.description)).after_help(closing(command))
}

/// With only the names, which are vetted.
pub fn without_text(command: &PluginCommand) -> clap::Command {
    let is_declared = |arg: &Arg| command.info.flags.iter().any(|flag| arg.get_id() == flag.name.as_str());
    let strip = |arg: Arg| match is_declared(&arg) && arg.get_action().takes_values() {
        true => arg.help(None).value_name("VALUE"),
        false => arg.help(None),
    };
    of(command).about(None).after_help(None).mut_args(strip)
}

fn flag_of(flag: &FlagInfo, command: &PluginCommand) -> Arg {
    let name = &flag.name;
    let schema = command.info.schema_of(flag, &command.manifest).unwrap_or(&Value::Null);
    let shape = Shape::of(flag, command);
    let arg = Arg::new(name).long(name).help(help(flag, schema, shape));
    let (action, usual_name) = match shape {
        Shape::Switch => return arg.action(ArgAction::SetTrue),
        Shape::Single => (ArgAction::Set, "VALUE"),
        Shape::List => (ArgAction::Append, "VALUE"),
        Shape::Pairs => (ArgAction::Append, "KEY=VALUE"),
    };
    let value_name = one_line(flag.value_name.as_deref().unwrap_or(usual_name));
    arg.action(action).value_name(&value_name).allow_negative_numbers(true)
}

fn help(flag: &FlagInfo, schema: &Value, shape: Shape) -> String {
    let mut help = flag.help.as_deref().or(schema["description"].as_str()).unwrap_or_default().to_owned();
    let choices: Vec<&str> = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    if !choices.is_empty() {
        help += &format!(" [possible values: {}]", choices.join(", "));
    }
    help += match shape {
        Shape::List if flag.commas => " (repeatable, or a,b,c)",
        Shape::List | Shape::Pairs => " (repeatable)",
        Shape::Switch | Shape::Single => "",
    };
    shorten(&one_line(&help), MAX_HELP).into_owned()
}

fn closing(command: &PluginCommand) -> String {
    let mut text = String::new();
    if !command.info.examples.is_empty() {
        text += "Examples:\n";
        for example in &command.info.examples {
            text += &format!("  {}\n", visible(example).replace('\n', " "));
        }
        text += "\n";
    }
    text + &format!("This command comes from the plugin {}.", command.plugin)
}
