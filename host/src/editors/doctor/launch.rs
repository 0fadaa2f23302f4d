//! Turns an entry of a client's config into the process that the client would start.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use tokio::process::Command;

use super::env_file::EnvFile;
use super::report::Report;
use super::shell::{self, Shell, variable_key};
use crate::editors::clients::{Client, Variables, WorkingDirectory};
use crate::editors::variables::{Reference, editor_variable, expand, references, unknown};
use crate::model::SetupReport;

/// One server in a client's config.
#[derive(Deserialize)]
pub struct Entry {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// Variables to pass on, for a client that reads this key.
    #[serde(default)]
    pub env_vars: Vec<String>,
    /// A file of variables, for a client that reads this key.
    #[serde(rename = "envFile")]
    env_file: Option<String>,
    /// The working directory, for a client that reads this key.
    cwd: Option<PathBuf>,
}

/// An entry as one client would start it.
pub struct Launch<'a> {
    pub entry: &'a Entry,
    pub client: Client,
    pub project: Option<&'a Path>,
    pub shell: &'a Shell,
}

impl Launch<'_> {
    pub fn command(&self, report: &mut Report) -> Result<Command> {
        let variables = self.variables(report)?;
        let folder = self.working_directory();
        let program = self.expand(&self.entry.command)?;
        let found = which::which_in(&program, variables.get(&variable_key("PATH")), &folder);
        let found = found.with_context(|| format!("{program} is missing, or is not executable"))?;
        let mut command = Command::new(found);
        command.args(self.entry.args.iter().map(|word| self.expand(word)).collect::<Result<Vec<_>>>()?);
        command.env_clear().envs(variables).current_dir(folder);
        command.env(SetupReport::PERMISSION_VARIABLE, "1");
        Ok(command)
    }

    /// Whether the client asks the user for a part of the command line.
    pub fn has_prompted_argument(&self) -> bool {
        let words = [&self.entry.command].into_iter().chain(&self.entry.args);
        words.flat_map(|word| references(word, self.client)).any(|reference| matches!(reference, Reference::Input))
    }

    /// The references in the value that the entry's `env` gives a variable. `None` if it gives none.
    pub fn references_of(&self, variable: &str) -> Option<Vec<Reference<'_>>> {
        let (_, value) = self.entry.env.iter().find(|(name, _)| variable_key(name) == variable_key(variable))?;
        Some(references(value, self.client))
    }

    /// The variables that the entry refers to, and that only the shell is known to have.
    pub fn doubtful_references(&self) -> Vec<&str> {
        let texts = [&self.entry.command].into_iter().chain(&self.entry.args).chain(self.entry.env.values());
        let mut names = Vec::new();
        for reference in texts.flat_map(|text| references(text, self.client)) {
            if let Reference::Environment { name, .. } = reference
                && self.shell.is_doubtful(name, self.client.setup().environment)
                && !names.contains(&name)
            {
                names.push(name);
            }
        }
        names
    }

    /// `env` overrides `envFile`, which overrides what is inherited.
    fn variables(&self, report: &mut Report) -> Result<shell::Variables> {
        let mut variables = self.shell.inherited(self.client.setup().environment, &self.entry.env_vars);
        for (name, value) in self.env_file(report)?.variables {
            variables.insert(variable_key(name), value.into());
        }
        for (name, value) in &self.entry.env {
            variables.insert(variable_key(name), self.expand(value)?.into());
        }
        Ok(variables)
    }

    fn env_file(&self, report: &mut Report) -> Result<EnvFile> {
        let Some(path) = &self.entry.env_file else { return Ok(EnvFile::default()) };
        if !self.client.setup().reads_env_file {
            report.warning(format!("{} does not read `envFile`. Move its variables to `env`.", self.client.title()));
            return Ok(EnvFile::default());
        }
        let path = self.working_directory().join(self.expand(path)?);
        let file = EnvFile::read(&path)?;
        if file.skipped_lines > 0 {
            report.warning(format!(
                "This check skipped lines of {} that it could not parse. Write each as NAME=VALUE, and put quotes \
                 around a value that contains spaces.",
                path.display()
            ));
        }
        Ok(file)
    }

    fn working_directory(&self) -> PathBuf {
        let root = PathBuf::from(std::path::MAIN_SEPARATOR_STR);
        match (self.client.setup().working_directory, &self.entry.cwd) {
            (WorkingDirectory::FromEntry, Some(folder)) => folder.clone(),
            (WorkingDirectory::Root, _) => root,
            _ => self.project.map(Path::to_owned).or_else(env::home_dir).unwrap_or(root),
        }
    }

    fn expand(&self, text: &str) -> Result<String> {
        expand(text, |reference| self.value_of(reference))
    }

    /// What the client would put for a `${…}`.
    fn value_of(&self, reference: &str) -> Result<String> {
        let setup = self.client.setup();
        match Reference::parse(reference, self.client) {
            Reference::Environment { name, default } => {
                match self.shell.in_client(name, setup.environment).or(default.map(str::to_owned)) {
                    None if setup.variables.contains(&Variables::Shell) => {
                        bail!("set it before you start {}", self.client.title())
                    }
                    value => Ok(value.unwrap_or_default()),
                }
            }
            // The client asks the user for these.
            Reference::Input => Ok(String::new()),
            Reference::Editor(name) => editor_variable(name, self.client, self.project),
            Reference::Unknown => unknown(self.client),
        }
    }
}
