//! Turns an entry of a client's config into the process that the client would start.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use tokio::process::Command;

use crate::editors::clients::{Client, Environment, Variables, WorkingDirectory};
use crate::editors::variables::{Reference, editor_variable, expand, unknown};

/// The basic variables, which every client passes on.
const INHERITED: &[&str] = if cfg!(windows) {
    &[
        "APPDATA",
        "COMSPEC",
        "HOMEDRIVE",
        "HOMEPATH",
        "LOCALAPPDATA",
        "PATH",
        "PATHEXT",
        "PROGRAMFILES",
        "SYSTEMDRIVE",
        "SYSTEMROOT",
        "TEMP",
        "TMP",
        "USERNAME",
        "USERPROFILE",
    ]
} else {
    &["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"]
};

const MACOS_DESKTOP_PATH: &str = "/usr/bin:/bin:/usr/sbin:/sbin";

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
    env_vars: Vec<String>,
    /// The working directory, for a client that reads this key.
    cwd: Option<PathBuf>,
}

impl Entry {
    pub fn command(&self, client: Client, project: Option<&Path>) -> Result<Command> {
        let expand = |text: &String| expand(text, |reference| variable(reference, client, project));
        let mut variables = self.inherited(client);
        for (name, value) in &self.env {
            variables.insert(variable_key(name.into()), expand(value)?.into());
        }
        let folder = self.working_directory(client, project);
        let program = expand(&self.command)?;
        let found = which::which_in(&program, variables.get(&OsString::from("PATH")), &folder);
        let found = found.with_context(|| format!("{program} is missing, or is not executable"))?;
        let mut command = Command::new(found);
        command.args(self.args.iter().map(expand).collect::<Result<Vec<_>>>()?);
        command.env_clear().envs(variables).current_dir(folder);
        Ok(command)
    }

    fn inherited(&self, client: Client) -> BTreeMap<OsString, OsString> {
        let environment = client.setup().environment;
        let is_passed_on = |name: &OsString| match environment {
            Environment::All => true,
            Environment::Listed if self.env_vars.iter().any(|listed| *name == variable_key(listed.into())) => true,
            _ => INHERITED.iter().any(|listed| name == listed),
        };
        let all = env::vars_os().map(|(name, value)| (variable_key(name), value));
        let mut variables: BTreeMap<_, _> = all.filter(|(name, _)| is_passed_on(name)).collect();
        if cfg!(target_os = "macos") && environment == Environment::Desktop {
            variables.insert("PATH".into(), MACOS_DESKTOP_PATH.into());
        }
        variables
    }

    fn working_directory(&self, client: Client, project: Option<&Path>) -> PathBuf {
        let root = PathBuf::from(std::path::MAIN_SEPARATOR_STR);
        match (client.setup().working_directory, &self.cwd) {
            (WorkingDirectory::FromEntry, Some(folder)) => folder.clone(),
            (WorkingDirectory::Root, _) => root,
            _ => project.map(Path::to_owned).or_else(env::home_dir).unwrap_or(root),
        }
    }
}

/// Windows ignores the case of a variable's name.
fn variable_key(name: OsString) -> OsString {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name }
}

/// What the client would put for a `${…}`.
fn variable(reference: &str, client: Client, project: Option<&Path>) -> Result<String> {
    match Reference::parse(reference, client) {
        Reference::Environment { name, default } => match env::var(name).ok().or(default.map(str::to_owned)) {
            None if client.setup().variables.contains(&Variables::Shell) => {
                bail!("set it before you start {}", client.title())
            }
            value => Ok(value.unwrap_or_default()),
        },
        // The client asks the user for these, which are mostly secrets that a handshake does not need.
        Reference::Input => Ok(String::new()),
        Reference::Editor(name) => editor_variable(name, client, project),
        Reference::Unknown => unknown(client),
    }
}
