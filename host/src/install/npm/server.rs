//! What a build knows of its server.

use std::collections::BTreeSet;

use serde::Serialize;

use super::scan::looks_secret;

const MAX_SHOWN: usize = 8;

/// The plugin's `server.json`, which tells the runtime what to start, and what the build has to say.
#[derive(Serialize)]
pub struct Server {
    pub(super) format: u32,
    pub(super) name: String,
    pub(super) package: String,
    pub(super) version: String,
    pub(super) description: String,
    pub(super) entry: String,
    /// The variables for which the server gets a placeholder.
    pub secrets: BTreeSet<String>,
    /// The variables that its code reads.
    pub variables: BTreeSet<String>,
    /// The hosts that it probably needs, likeliest first.
    pub hosts: Vec<String>,
    #[serde(skip)]
    pub package_count: usize,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Server {
    /// A few of the variables that its code reads, that look like secrets and that were not declared.
    pub fn undeclared_secrets(&self) -> impl Iterator<Item = &str> {
        let undeclared = self.variables.difference(&self.secrets).map(String::as_str);
        undeclared.filter(|variable| looks_secret(variable)).take(MAX_SHOWN)
    }

    /// Follows the reason why it did not start, since many servers exit when a variable is missing.
    pub fn start_advice(&self) -> String {
        let secrets: Vec<_> = self.undeclared_secrets().collect();
        let mut advice = "\nIf the server needs an environment variable or an argument, pass it with \
             --secret VAR, --set VAR=VALUE or -- ARGS."
            .to_owned();
        if !secrets.is_empty() {
            advice += &format!(" Its code reads these variables, which look like secrets: {}.", secrets.join(", "));
        }
        if !self.secrets.is_empty() {
            advice += "\nThe server saw only a placeholder for each secret. If it checks a secret's format at startup, \
                       use --set VAR=VALUE instead of --secret. The server then sees the real value.";
        }
        advice + &as_lines(&self.warnings)
    }
}

/// To follow an error.
pub(super) fn as_lines(warnings: &[String]) -> String {
    warnings.iter().map(|warning| format!("\nwarning: {warning}")).collect()
}
