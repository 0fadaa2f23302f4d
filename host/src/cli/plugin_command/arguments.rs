//! From the flags that were given to a tool and its arguments.

use std::path::PathBuf;

use clap::{ArgMatches, FromArgMatches};
use serde_json::Value;

use super::definition::{CommonFlags, PATHS, Shape};
use crate::catalog::PluginCommand;
use crate::cli::call_arguments::typed;
use crate::model::{CommandInfo, FlagInfo, Object};

/// What the user asked for.
pub struct Request {
    pub tool: String,
    pub paths: Vec<PathBuf>,
    pub max_input: u64,
    pub follow: bool,
    pub common: CommonFlags,
    given: Vec<Given>,
}

struct Given {
    flag: FlagInfo,
    shape: Shape,
    values: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Misuse {
    #[error("--{flag} cannot be used with --{other}")]
    Conflict { flag: String, other: String },
    #[error("--{flag} works only with {}", .selectors.join(" or "))]
    Lacks { flag: String, selectors: Vec<String> },
    #[error("write --{flag} {text:?} as KEY=VALUE")]
    NotAPair { flag: String, text: String },
    #[error("--{flag} gives the key {key:?} twice")]
    RepeatedKey { flag: String, key: String },
    #[error(transparent)]
    Clap(#[from] clap::Error),
}

pub fn request(command: &PluginCommand, matches: &ArgMatches) -> Result<Request, Misuse> {
    let info = &command.info;
    let given: Vec<Given> = info.flags.iter().filter_map(|flag| Given::find(flag, command, matches)).collect();
    let selector = given.iter().map(|given| &given.flag).find(|flag| flag.selects.is_some());
    let tool = selector.and_then(|flag| flag.selects.as_ref()).unwrap_or(&info.tool);
    for given in &given {
        check_fit(&given.flag, tool, selector, command)?;
        given.check_pairs()?;
    }
    let follow = info.follow.is_some() && matches.get_flag("follow");
    if let Some(selector) = selector.filter(|_| follow && *tool != info.tool) {
        return Err(Misuse::Conflict { flag: "follow".into(), other: selector.name.clone() });
    }
    let (mut paths, mut max_input) = (Vec::new(), 0);
    if info.paths.is_some() {
        paths.extend(matches.get_many::<PathBuf>(PATHS).into_iter().flatten().cloned());
        max_input = matches.get_one::<usize>("max-input").map_or(0, |bytes| *bytes as u64);
    }
    let common = CommonFlags::from_arg_matches(matches)?;
    Ok(Request { tool: tool.clone(), paths, max_input, follow, common, given })
}

fn check_fit(flag: &FlagInfo, tool: &str, selector: Option<&FlagInfo>, command: &PluginCommand) -> Result<(), Misuse> {
    let fits = |tool: &str| match &flag.selects {
        Some(selected) => selected == tool,
        None => flag.schema_in(tool, &command.manifest).is_some(),
    };
    match selector {
        _ if fits(tool) => Ok(()),
        Some(selector) => Err(Misuse::Conflict { flag: flag.name.clone(), other: selector.name.clone() }),
        None => {
            let selectors = command.info.flags.iter().filter(|other| other.selects.as_deref().is_some_and(fits));
            let selectors = selectors.map(|other| format!("--{}", other.name)).collect();
            Err(Misuse::Lacks { flag: flag.name.clone(), selectors })
        }
    }
}

impl Request {
    /// `schema` is the tool's, in the plain form.
    pub fn arguments(&self, schema: &Value) -> Object {
        let mut arguments = Object::new();
        for given in &self.given {
            if let Some(name) = &given.flag.argument {
                arguments.insert(name.clone(), given.value(&schema["properties"][name]));
            }
        }
        arguments
    }
}

impl Given {
    fn find(flag: &FlagInfo, command: &PluginCommand, matches: &ArgMatches) -> Option<Self> {
        let shape = Shape::of(flag, command);
        let values = match shape {
            Shape::Switch => matches.get_flag(&flag.name).then(Vec::new)?,
            _ => matches.get_many::<String>(&flag.name)?.cloned().collect(),
        };
        Some(Self { flag: flag.clone(), shape, values })
    }

    fn check_pairs(&self) -> Result<(), Misuse> {
        let mut keys = Vec::new();
        for text in self.values.iter().filter(|_| self.shape == Shape::Pairs) {
            let flag = self.flag.name.clone();
            match text.split_once('=') {
                None | Some(("", _)) => return Err(Misuse::NotAPair { flag, text: text.clone() }),
                Some((key, _)) if keys.contains(&key) => return Err(Misuse::RepeatedKey { flag, key: key.into() }),
                Some((key, _)) => keys.push(key),
            }
        }
        Ok(())
    }

    fn value(&self, schema: &Value) -> Value {
        let item = |text: &str| typed(text, &schema["items"]);
        let pair = |(key, text): (&str, &str)| {
            (key.to_owned(), typed(text, schema["properties"].get(key).unwrap_or(&schema["additionalProperties"])))
        };
        let values = self.values.iter().map(String::as_str);
        match self.shape {
            Shape::Switch => true.into(),
            Shape::Single => typed(&self.values.concat(), schema),
            Shape::List if self.flag.commas => values
                .flat_map(|text| text.split(','))
                .map(str::trim)
                .filter(|text| !text.is_empty())
                .map(item)
                .collect(),
            Shape::List => values.map(item).collect(),
            Shape::Pairs => Value::Object(values.filter_map(|text| text.split_once('=')).map(pair).collect()),
        }
    }
}

/// Rewrites an error for a person, who knows the flags and not the arguments. An argument is recognised between
/// backticks, or before a colon at the start.
pub fn name_flags(error: &str, command: &CommandInfo) -> String {
    let mut text = error.to_owned();
    for flag in &command.flags {
        let Some(argument) = &flag.argument else { continue };
        text = text.replace(&format!("`{argument}`"), &format!("--{}", flag.name));
        if let Some(rest) = text.strip_prefix(&format!("{argument}: ")) {
            text = format!("--{}: {rest}", flag.name);
        }
    }
    text
}
