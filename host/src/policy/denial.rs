//! Something that a plugin was refused, and what would allow it.

use std::borrow::Cow;

use crate::text::{one_line, shell_word, shorten};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denial {
    /// What the plugin tried, to follow "may not": `read /etc/hosts`.
    pub action: String,
    remedy: Remedy,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Remedy {
    /// These arguments of `cubby grant PLUGIN` allow it.
    Grant(Vec<String>),
    /// These arguments of `cubby login PLUGIN` allow it.
    Login { cause: Option<String>, arguments: Vec<String> },
    /// One of these secrets, for this host, allows it. `logins` are those of them that name a provider.
    OneOf { secrets: Vec<String>, logins: Vec<String>, host: String },
    /// The host refused this secret's value. `purpose` is the plugin's reason for asking.
    Replace { secret: String, host: String, purpose: String },
    /// No grant allows it, for this reason.
    Nothing(String),
}

impl Denial {
    /// `cubby grant PLUGIN` with these arguments would allow it.
    pub fn grantable(action: String, arguments: &[&str]) -> Self {
        Self { action, remedy: Remedy::Grant(arguments.iter().map(|word| (*word).to_owned()).collect()) }
    }

    /// `cubby login PLUGIN` with these arguments would allow it. The cause follows a colon.
    pub fn needs_login(action: String, cause: Option<String>, arguments: &[&str]) -> Self {
        let arguments = arguments.iter().map(|word| (*word).to_owned()).collect();
        Self { action, remedy: Remedy::Login { cause, arguments } }
    }

    /// Any of these secrets could be the one that is missing.
    pub fn needs_one_of(action: String, secrets: Vec<String>, logins: Vec<String>, host: String) -> Self {
        Self { action, remedy: Remedy::OneOf { secrets, logins, host } }
    }

    /// The host answered 401 to a request that carried the secret.
    pub fn refused_secret(secret: &str, host: String, purpose: String) -> Self {
        let action = format!("sign in to {host} with the secret {secret}");
        Self { action, remedy: Remedy::Replace { secret: secret.into(), host, purpose } }
    }

    /// No grant would allow it. The reason follows a colon.
    pub fn absolute(action: String, reason: impl Into<String>) -> Self {
        Self { action, remedy: Remedy::Nothing(reason.into()) }
    }

    /// A plugin gets only what it asked for, whatever the user grants.
    pub fn unasked(action: String) -> Self {
        Self::absolute(action, "it does not ask for that access, so only its author can fix this")
    }

    /// For a person or a model. `flags` holds `--config` and `--plugins` where they are not the default.
    pub fn explain(&self, plugin: &str, flags: &[String]) -> String {
        let refusal = format!("The plugin {plugin} may not {}", self.action);
        let command = |verb: &str, arguments: &[String]| {
            let words: Vec<Cow<str>> = arguments.iter().chain(flags).map(|word| shell_word(word)).collect();
            format!("cubby {verb} {} {}", shell_word(plugin), words.join(" "))
        };
        match &self.remedy {
            Remedy::Nothing(reason) => format!("{refusal}: {reason}."),
            Remedy::Grant(arguments) => {
                format!("{refusal}. The user can allow it with: {}", command("grant", arguments))
            }
            Remedy::OneOf { secrets, logins, host } => {
                let for_one = |verb: &str, names: &[String]| {
                    let name = if let [only] = names { only.as_str() } else { "NAME" };
                    command(verb, &["--secret", name, "--host", host.as_str()].map(String::from))
                };
                let mut text = format!("{refusal}. The missing secret could be any of these: {}.", listed(secrets));
                if !logins.is_empty() {
                    text += &format!("\nFor {}, the user can run: {}", listed(logins), for_one("login", logins));
                }
                let others: Vec<_> = secrets.iter().filter(|name| !logins.contains(name)).cloned().collect();
                if !others.is_empty() {
                    text += &format!("\nFor {}, the user can run: {}", listed(&others), for_one("grant", &others));
                }
                text
            }
            Remedy::Replace { secret, host, purpose } => format!(
                "Cubby sent the secret {secret} to {host}, which answered 401. The plugin {plugin} describes that \
                 secret as \"{purpose}\". If its value is wrong, the user can replace it with: {}",
                command("grant", &["--secret".into(), secret.clone()])
            ),
            Remedy::Login { cause, arguments } => {
                let cause =
                    cause.as_ref().map(|cause| format!(": {}", cause.trim_end_matches('.'))).unwrap_or_default();
                format!("{refusal}{cause}. The user can log in with: {}", command("login", arguments))
            }
        }
    }
}

/// A plugin chooses the names, and how many there are.
fn listed(names: &[String]) -> String {
    shorten(&one_line(&names.join(", ")), 200).into_owned()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_hostile_path_stays_one_word() {
        let denial = Denial::grantable("read it".into(), &["--read", "/a'; rm $(x)\n"]);
        assert_eq!(
            denial.explain("p", &[]),
            r"The plugin p may not read it. The user can allow it with: cubby grant p --read '/a'\''; rm $(x)?'"
        );
    }
}
