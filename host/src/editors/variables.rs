//! The `${…}` references that a client fills in before it starts a server.

use std::env;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::clients::{Client, Variables};
use crate::text::fill_references;

pub enum Reference<'a> {
    /// A variable of the client's own environment.
    Environment {
        name: &'a str,
        default: Option<&'a str>,
    },
    /// A value that the client asks the user for.
    Input,
    /// Such as `userHome`.
    Editor(&'a str),
    Unknown,
}

impl<'a> Reference<'a> {
    /// `text` is what stands between the braces.
    pub fn parse(text: &'a str, client: Client) -> Self {
        let knows = |kind| client.setup().variables.contains(&kind);
        if knows(Variables::Shell) {
            let (name, default) = text.split_once(":-").map_or((text, None), |(name, default)| (name, Some(default)));
            return Self::Environment { name, default };
        }
        match text.split_once(':') {
            Some(("env", name)) if knows(Variables::Env) => Self::Environment { name, default: None },
            Some(("input", _)) if knows(Variables::Input) => Self::Input,
            None if knows(Variables::Editor) => Self::Editor(text),
            _ => Self::Unknown,
        }
    }
}

/// Replaces each `${…}` with what `fill` gives for the text between its braces.
pub fn expand(text: &str, mut fill: impl FnMut(&str) -> Result<String>) -> Result<String> {
    fill_references(text, |name| {
        // A default may be a secret.
        let shown = name.split(":-").next().unwrap_or(name);
        fill(name).with_context(|| format!("cannot expand ${{{shown}}}"))
    })
}

/// Each `${…}` in the text.
pub fn references(text: &str, client: Client) -> Vec<Reference<'_>> {
    let inner = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    inner.map(|inner| Reference::parse(inner, client)).collect()
}

pub fn editor_variable(name: &str, client: Client, project: Option<&Path>) -> Result<String> {
    let workspace = || project.context("name the project with --project DIR");
    Ok(match name {
        "userHome" => env::home_dir().unwrap_or_default().display().to_string(),
        "workspaceFolder" => workspace()?.display().to_string(),
        "workspaceFolderBasename" => workspace()?.file_name().unwrap_or_default().display().to_string(),
        "pathSeparator" | "/" => std::path::MAIN_SEPARATOR.to_string(),
        _ => return unknown(client),
    })
}

pub fn unknown(client: Client) -> Result<String> {
    bail!("{} is not known to support this variable, so write the value out", client.title())
}
