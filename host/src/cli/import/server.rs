//! An entry that Cubby may be able to run, in Cubby's own terms.

use anyhow::{Result, bail, ensure};

use super::Entry;
use crate::cli::npm_server;
use crate::cli::start_paths::{is_relative_path, split_flag};
use crate::editors::servers::{NpxServer, Setting};
use crate::install::check_file_name;
use crate::install::npm::{ARGUMENTS, Spec, SpecError, is_variable_name, looks_secret};

pub struct Server<'a> {
    pub entry: &'a Entry,
    pub npx: NpxServer,
    pub spec: Spec,
}

impl<'a> Server<'a> {
    /// An error says why the entry cannot be moved.
    pub fn read(entry: &'a Entry) -> Result<Self> {
        let npx = NpxServer::read(&entry.value, &entry.list)?;
        let spec = match npx.package.parse::<Spec>() {
            Ok(spec) => Spec { program: npx.program.clone(), ..spec },
            // A URL may hold a login.
            Err(SpecError::NotInRegistry(_)) => {
                bail!("its package comes from git, a file or a URL, and not from a registry")
            }
            Err(error) => return Err(error.into()),
        };
        ensure!(
            npx.variables.keys().all(|name| is_variable_name(name) && name != ARGUMENTS),
            "its env contains an invalid variable name"
        );
        ensure!(
            npx.folder.is_some() || !npx.arguments.iter().any(|argument| is_relative_path(split_flag(argument).1)),
            "one of its arguments is a relative path, which depends on the folder it starts in. Write the full path"
        );
        Ok(Self { entry, npx, spec })
    }

    /// The entry's own name if a plugin can have it, and then another for when that is taken.
    pub fn plugin_names(&self) -> [String; 2] {
        let is_kept = |character: char| character.is_ascii_alphanumeric() || character == '_';
        let words: Vec<_> =
            self.entry.name.split(|character| !is_kept(character)).filter(|word| !word.is_empty()).collect();
        let own = words.join("-").to_ascii_lowercase();
        let name = if check_file_name(&format!("{own}-npm")).is_ok() { own } else { self.spec.default_name() };
        [name.clone(), format!("{name}-npm")]
    }

    /// An empty value hides nothing, and a placeholder in its place would change what the server does.
    pub fn is_empty(&self, variable: &str) -> bool {
        self.npx.variables.get(variable) == Some(&Setting::Value(String::new()))
    }

    /// For a dry run.
    pub fn describe(&self, plain: &[String]) -> String {
        let mut text = format!("would be added from {}.", self.spec);
        let (plain, secret): (Vec<&str>, Vec<&str>) = self
            .npx
            .variables
            .keys()
            .map(String::as_str)
            .partition(|name| self.is_empty(name) || plain.iter().any(|plain| plain == name));
        let advice = plain_advice(secret.iter().copied());
        for (title, names) in [("Secrets", secret), ("Plain variables", plain)] {
            if !names.is_empty() {
                text += &format!("\n{title}: {}", names.join(", "));
            }
        }
        if let Some(advice) = advice {
            text += &format!("\n{advice}");
        }
        if let Some(warning) = npm_server::secret_argument_warning(&self.npx.arguments) {
            text += &format!("\nWarning: {warning}");
        }
        text
    }
}

/// For the variables that are taken for secrets and whose names do not look like it.
pub fn plain_advice<'a>(secrets: impl Iterator<Item = &'a str>) -> Option<String> {
    let flags: Vec<_> = secrets.filter(|name| !looks_secret(name)).map(|name| format!("--plain {name}")).collect();
    let advice = || {
        format!(
            "The server sees only a placeholder for each secret. If these variables are not secrets, add to `cubby \
             import`: {}",
            flags.join(" ")
        )
    };
    (!flags.is_empty()).then(advice)
}
