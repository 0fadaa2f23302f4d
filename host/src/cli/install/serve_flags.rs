//! The flags of `cubby serve`, as `cubby install` accepts them and writes them into a client's config.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};

use super::text;
use crate::cli::{serve, terminal};
use crate::config::Options;
use crate::paths;

/// The flags that came before any `--`, as words for `serve`'s own parser.
pub struct ServeFlags(Vec<OsString>);

impl ServeFlags {
    /// The arguments for the client's config. They go through `serve`'s own parser, since a mistake would
    /// otherwise show only in the client's log.
    pub fn arguments(&self, trailing: &[String]) -> Result<Vec<String>> {
        let trailing = trailing.strip_prefix(&["serve".to_owned()]).unwrap_or(trailing);
        let words = self.0.iter().cloned().chain(trailing.iter().map(OsString::from));
        let matches = serve_command().try_get_matches_from(words).unwrap_or_else(|error| terminal::exit(&error));

        let mut arguments = vec!["serve".to_owned()];
        for flag in serve_command().get_arguments().filter(|flag| is_given(flag, &matches)) {
            let name = long_name(flag);
            ensure!(name != "--http", "a client talks to the command that it starts over stdio; leave out --http");
            if !flag.get_action().takes_values() {
                arguments.push(name);
                continue;
            }
            for value in matches.get_raw(flag.get_id().as_str()).into_iter().flatten() {
                arguments.extend([name.clone(), with_absolute_path(flag, &text(Path::new(value))?)?]);
            }
        }
        Ok(arguments)
    }
}

impl Args for ServeFlags {
    fn augment_args(command: Command) -> Command {
        command.args(accepted_flags())
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ServeFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut words = Vec::new();
        for flag in accepted_flags().iter().filter(|flag| is_given(flag, matches)) {
            if !flag.get_action().takes_values() {
                words.push(long_name(flag).into());
                continue;
            }
            for value in matches.get_raw(flag.get_id().as_str()).into_iter().flatten() {
                let mut word = OsString::from(long_name(flag) + "=");
                word.push(value);
                words.push(word);
            }
        }
        Ok(Self(words))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// What the server will run with, less each flag whose value has a variable that only the client can fill in.
pub fn options(arguments: &[String]) -> Result<Options> {
    let mut known = Vec::new();
    for word in arguments.iter().skip(1) {
        if has_variable(word) {
            known.pop();
        } else {
            known.push(word);
        }
    }
    let matches = serve_command().try_get_matches_from(known)?;
    serve::Args::from_arg_matches(&matches)?.catalog.resolve()
}

fn has_variable(value: &str) -> bool {
    value.contains("${")
}

fn serve_command() -> Command {
    serve::Args::augment_args(Command::new("cubby serve")).no_binary_name(true)
}

/// The flags that apply over stdio. `--http` is accepted but hidden, so that its error can say why it is refused.
fn accepted_flags() -> Vec<Arg> {
    let mut plugin_flags = Vec::new();
    let mut server_flags = Vec::new();
    for flag in serve_command().get_arguments() {
        match flag.get_help_heading() {
            Some("HTTP") => {}
            Some(_) => plugin_flags.push(flag.clone()),
            None => server_flags.push(flag.clone().help_heading("Server").hide(flag.get_id() == "http")),
        }
    }
    [plugin_flags, server_flags].concat()
}

fn is_given(flag: &Arg, matches: &ArgMatches) -> bool {
    matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
}

fn long_name(flag: &Arg) -> String {
    format!("--{}", flag.get_long().unwrap_or_default())
}

fn with_absolute_path(flag: &Arg, value: &str) -> Result<String> {
    let kind = flag.get_value_names().and_then(<[_]>::first).map(|kind| kind.as_str());
    match (kind, value.split_once('=')) {
        (Some("FILE" | "DIR" | "PATH"), _) => absolute(value),
        (Some("PLUGIN=PATH"), Some((plugin, path))) => Ok(format!("{plugin}={}", absolute(path)?)),
        _ => Ok(value.to_owned()),
    }
}

/// A client starts Cubby in a folder of its own choosing, and with no shell to expand `~`. It fills in `${…}` itself.
fn absolute(path: &str) -> Result<String> {
    if has_variable(path) {
        return Ok(path.to_owned());
    }
    let path = paths::from_command_line(Path::new(path))?;
    if !path.exists() {
        terminal::warn(&format!("warning: {} does not exist yet", path.display()));
    }
    text(&path)
}
