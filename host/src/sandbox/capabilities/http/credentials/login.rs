//! Turns a secret's grant into what is sent, by reading a variable, a file or a kubeconfig, or by running a command.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use http::HeaderName;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde_json::Value;

use super::aws::Signer;
use super::swap::Swap;
use crate::model::{Placement, placeholder};
use crate::policy::{KubeContext, KubeconfigLogin, Origin, SecretGrant, SecretSource, TokenCommand};

/// How long a command's output is used if it does not say when it expires.
const USUAL_LIFE: SignedDuration = SignedDuration::from_mins(5);
/// A token must outlast the call that starts with it.
const MARGIN: SignedDuration = SignedDuration::from_mins(2);

pub struct Login(pub(super) Vec<Part>);

pub(super) enum Part {
    Bearer(String),
    Basic(String),
    Header(HeaderName, String),
    Query(String, String),
    Swap(Swap),
    Identity(Vec<u8>),
    Ca(Vec<u8>),
    Signature(Signer),
}

/// What each secret's command printed last, and until when that is used. Such commands take seconds.
#[derive(Default)]
pub struct CommandOutputs(Mutex<HashMap<String, (Timestamp, String)>>);

impl CommandOutputs {
    async fn get(&self, name: &str, command: &TokenCommand, variables: &[(&str, String)]) -> Result<String> {
        let known = self.0.lock().get(name).cloned();
        if let Some((_, output)) = known.filter(|(until, _)| Timestamp::now() < *until) {
            return Ok(output);
        }
        let output = command.run(variables).await?;
        let until = expiry(&output).map_or(Timestamp::now() + USUAL_LIFE, |at| at.checked_sub(MARGIN).unwrap_or(at));
        self.0.lock().insert(name.into(), (until, output.clone()));
        Ok(output)
    }

    /// For when it is malformed, or a server has refused it.
    pub fn forget(&self, name: &str) {
        self.0.lock().remove(name);
    }
}

/// Kubernetes' and AWS's commands say when their output expires.
fn expiry(output: &str) -> Option<Timestamp> {
    let fields: Value = serde_json::from_str(output).ok()?;
    fields["status"]["expirationTimestamp"].as_str().or(fields["Expiration"].as_str())?.parse().ok()
}

impl Login {
    pub async fn of(name: &str, grant: &SecretGrant, outputs: &CommandOutputs) -> Result<Self> {
        let secret = match &grant.source {
            SecretSource::Kubeconfig(login) => return Self::of_kubeconfig(name, login, &grant.host, outputs).await,
            SecretSource::Command(command) => grant.accept(&outputs.get(name, command, &[]).await?, &grant.source)?,
            _ => grant.value()?,
        };
        Self::with_value(name, grant, secret)
    }

    pub fn with_value(name: &str, grant: &SecretGrant, secret: String) -> Result<Self> {
        Ok(Self(vec![match &grant.placement {
            Placement::Bearer => Part::Bearer(secret),
            Placement::Basic => Part::Basic(secret),
            Placement::Header(name) => Part::Header(name.clone(), secret),
            Placement::Query(key) => Part::Query(key.clone(), secret),
            Placement::Placeholder(part) => {
                Part::Swap(Swap { part: part.clone(), placeholder: placeholder(name), secret })
            }
            Placement::Certificate => Part::Identity(secret.into_bytes()),
            Placement::Aws(scope) => Part::Signature(Signer::new(&secret, scope).context(grant.source.to_string())?),
            Placement::Kubeconfig => bail!("it names no kubeconfig"),
        }]))
    }

    /// It is read afresh, since logging in again rewrites it.
    async fn of_kubeconfig(
        name: &str,
        login: &KubeconfigLogin,
        host: &Origin,
        outputs: &CommandOutputs,
    ) -> Result<Self> {
        let context = KubeContext::read(&login.files, Some(&login.context))?;
        ensure!(
            Origin::of(&context.server).as_ref() == Some(host),
            "the context {} no longer points to {host}. Repeat the `cubby connect` that added it",
            context.name
        );
        // kubectl too sends no login in the clear.
        if !host.is_tls() {
            return Ok(Self(Vec::new()));
        }
        let mut parts = Vec::from_iter(context.ca()?.map(Part::Ca));
        parts.extend(context.identity()?.map(Part::Identity));
        parts.extend(context.basic_login().map(Part::Basic));
        if let Some(token) = context.token()? {
            parts.push(Part::Bearer(token));
        } else if let Some(asked) = context.command() {
            let Some(command) = login.command.as_ref().filter(|approved| approved.stands_for(&asked)) else {
                bail!(
                    "the context {} signs in with `{asked}`, which has not been approved. Repeat the `cubby connect` \
                     that added it, in a terminal",
                    context.name
                );
            };
            let output = outputs.get(name, command, &[("KUBERNETES_EXEC_INFO", context.exec_info()?)]).await?;
            parts.extend(exec_credential(&output).ok_or_else(|| anyhow!("`{command}` printed no ExecCredential"))?);
        }
        Ok(Self(parts))
    }
}

fn exec_credential(output: &str) -> Option<Vec<Part>> {
    let fields: Value = serde_json::from_str(output).ok()?;
    let text = |key: &str| fields["status"][key].as_str().filter(|text| !text.is_empty());
    let mut parts = Vec::from_iter(text("token").map(|token| Part::Bearer(token.into())));
    if let Some((certificate, key)) = text("clientCertificateData").zip(text("clientKeyData")) {
        parts.push(Part::Identity(format!("{certificate}\n{key}").into_bytes()));
    }
    (!parts.is_empty()).then_some(parts)
}
