//! Works out where a secret goes and where its value comes from. A value is never an argument, as shells keep those.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Read, stdin};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::draft::Draft;
use super::prompt;
use crate::cli::{offer, terminal};
use crate::model::{AccessKind, AccessRequest, Placement};
use crate::paths;
use crate::policy::{Allowed, HostPattern, Origin, Scope, SecretGrant, SecretSource, TokenCommand};
use crate::text::{one_line, split_words};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Secrets")]
pub struct LoginFlags {
    /// Read the secret from this environment variable of the Cubby server
    #[arg(long, value_name = "VARIABLE", conflicts_with_all = ["from_file", "from_command"])]
    from_env: Option<String>,

    /// Read the secret from this file, which must be private
    #[arg(long, value_name = "FILE", conflicts_with = "from_command")]
    from_file: Option<PathBuf>,

    /// Use this command's output as the secret. The command is run without a shell
    #[arg(long, value_name = "COMMAND")]
    from_command: Option<String>,

    /// How to send the secret, overriding the plugin's choice. Without a --from-* flag, aws reads the standard AWS
    /// environment variables, and the other schemes prompt for the value
    #[arg(long, value_parser = ["bearer", "basic", "header", "query", "certificate", "aws"])]
    scheme: Option<String>,

    /// The name of the header or query parameter for the secret, or REGION/SERVICE for aws
    #[arg(long, requires = "scheme")]
    key: Option<String>,

    /// Send the secret in this header. Short for --scheme header --key NAME
    #[arg(long, value_name = "NAME", conflicts_with_all = ["scheme", "query"])]
    header: Option<String>,

    /// Send the secret in this query parameter. Short for --scheme query --key KEY
    #[arg(long, value_name = "KEY", conflicts_with = "scheme")]
    query: Option<String>,
}

impl LoginFlags {
    pub fn is_given(&self) -> bool {
        self.named_scheme().is_some()
            || self.from_env.is_some()
            || self.from_file.is_some()
            || self.from_command.is_some()
    }

    /// With its key.
    fn named_scheme(&self) -> Option<(&str, Option<&str>)> {
        match (&self.scheme, &self.header, &self.query) {
            (Some(scheme), ..) => Some((scheme, self.key.as_deref())),
            (_, Some(name), _) => Some(("header", Some(name))),
            (.., Some(key)) => Some(("query", Some(key))),
            _ => None,
        }
    }

    /// `hosts` and `allow` are those on the same command line.
    pub fn add_named(&self, draft: &mut Draft, name: &str, hosts: &[HostPattern], mut allow: Allowed) -> Result<()> {
        ensure!(
            !name.is_empty() && !name.contains('='),
            "give only the secret's name; Cubby then prompts for its value"
        );
        let installed = draft.installed;
        let mut secrets =
            installed.plugin.manifest().access.iter().filter(|request| request.kind == AccessKind::Secret);
        let Some(request) = secrets.find(|request| request.names(name)) else {
            bail!(
                "the plugin does not ask for a secret with that name.\n{}",
                offer::requests(installed.plugin.manifest())
            );
        };
        let earlier = installed.config().secrets.get(name);
        let host = secret_host(draft, request, hosts, earlier)?;
        let placement = self.placement(request, earlier)?;
        let typed_file = installed.options.home.new_secret_file()?;
        let source = match (&self.from_env, &self.from_file, &self.from_command) {
            (Some(variable), ..) => SecretSource::variable(variable)?,
            (_, Some(file), _) => SecretSource::File(paths::from_command_line(file)?),
            (.., Some(line)) => {
                let words = split_words(line).context("--from-command has an unclosed quote")?;
                SecretSource::Command(TokenCommand::new(words, BTreeMap::new())?.located()?)
            }
            // Only the user's own --scheme picks those variables, and never a manifest's.
            _ if self.scheme.as_deref() == Some("aws") => SecretSource::AwsVariables,
            _ => SecretSource::File(typed_file.clone()),
        };
        if !allow.is_limited() {
            let earlier = earlier.filter(|earlier| earlier.host == host);
            allow = earlier.map_or_else(|| draft.allowed_at(&host), |earlier| earlier.allow.clone());
        }
        // Moving a placeholder's secret to another header of the same host needs no new value.
        let is_swapped = |grant: &&SecretGrant| matches!(grant.placement, Placement::Placeholder(_));
        let movable = earlier.filter(is_swapped).filter(|earlier| earlier.host == host);
        let mut grant = SecretGrant { host, placement, source, allow };
        let value = match &grant.source {
            SecretSource::File(file) if *file == typed_file => {
                match (ask_value(name, &grant, movable.is_some())?, movable) {
                    (text, Some(earlier)) if text.trim().is_empty() => {
                        grant.source = earlier.source.clone();
                        None
                    }
                    (text, _) => Some(grant.accept(&text, &"the value that was given")?),
                }
            }
            SecretSource::File(_) => grant.value().map(|_| None)?,
            SecretSource::Command(_) | SecretSource::Kubeconfig(_) | SecretSource::Login(_) => None,
            // The server may well have another environment than this shell.
            SecretSource::Env(_) | SecretSource::AwsVariables => {
                if let Err(cause) = grant.value() {
                    terminal::warn(&format!("Note: in this shell, {cause}."));
                }
                None
            }
        };
        draft.add_secret(name, grant)?;
        if let Some(value) = value {
            draft.keep_in_file(typed_file, value);
        }
        Ok(())
    }

    fn placement(&self, request: &AccessRequest, earlier: Option<&SecretGrant>) -> Result<Placement> {
        let earlier = earlier.filter(|earlier| earlier.placement != Placement::Kubeconfig);
        match (self.named_scheme(), earlier, request.detail("scheme")) {
            (Some((scheme, key)), ..) if request.placeholder_secret().is_some() => {
                Placement::new(scheme, key).map(Placement::around_placeholder)
            }
            (Some((scheme, key)), ..) => Placement::new(scheme, key),
            (None, Some(earlier), _) => Ok(earlier.placement.clone()),
            (None, None, Some(scheme)) => Placement::new(scheme, request.detail("key")),
            _ if !stdin().is_terminal() => {
                bail!("specify how the secret is sent: --scheme bearer, basic, header or query")
            }
            _ => prompt::until_valid("Send it as (bearer, basic, header NAME or query KEY)", |answer| {
                let (scheme, key) = answer.split_once(' ').unwrap_or((answer, ""));
                Placement::new(scheme, Some(key.trim()))
            }),
        }
    }
}

/// The host on the command line, else the one it went to before, else the only one that it could be.
pub fn secret_host(
    draft: &Draft,
    request: &AccessRequest,
    given: &[HostPattern],
    earlier: Option<&SecretGrant>,
) -> Result<Origin> {
    let scope = draft.scope(request);
    let asked = if let Scope::Only(host) = &scope { host.origin() } else { None };
    let mut granted: Vec<_> =
        draft.hosts().map(|grant| &grant.host).filter(|host| scope.overlaps(host)).map(HostPattern::origin).collect();
    granted.dedup();
    let only = if let [host] = &granted[..] { host.clone() } else { None };
    let known = match given {
        [] => earlier.map(|earlier| earlier.host.clone()).or(asked).or(only),
        [host] => host.origin().or(asked),
        _ => asked,
    };
    match known {
        Some(host) => Ok(host),
        None if !stdin().is_terminal() => {
            bail!("specify where the secret is sent, with one --host that has no wildcard")
        }
        None => prompt::until_valid("Host to send the secret to", |answer| {
            answer.parse::<HostPattern>()?.origin().context("a secret can only be sent to one host, with no wildcard")
        }),
    }
}

fn ask_value(name: &str, grant: &SecretGrant, may_keep: bool) -> Result<String> {
    let mut text = String::new();
    if stdin().is_terminal() {
        let form = if grant.placement == Placement::Basic { ", as user:password" } else { "" };
        let clear = if grant.host.is_tls() || grant.host.is_loopback() { "" } else { ", unencrypted" };
        terminal::warn(&format!("  It is sent only to {}, as {}{clear}.", grant.host, grant.placement));
        let keep = if may_keep { "; Enter keeps the current value" } else { "" };
        text = rpassword::prompt_password(format!("  Type {}{form} (it is not shown{keep}): ", one_line(name)))?;
    } else {
        stdin().take(1 << 20).read_to_string(&mut text).context("cannot read the secret from stdin")?;
    }
    Ok(text)
}
