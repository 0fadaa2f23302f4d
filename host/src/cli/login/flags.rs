//! The flags that describe a provider and a client. Those of the last login stand in for any that are left out.

use anyhow::{Context, Result, ensure};

use crate::oauth::{Addresses, Choices, ClientAuth, Flow, parse_address};

/// The flows set these themselves.
const OWN_PARAMETERS: [&str; 9] = [
    "client_id",
    "client_secret",
    "code_challenge",
    "code_challenge_method",
    "grant_type",
    "redirect_uri",
    "response_type",
    "scope",
    "state",
];

#[derive(clap::Args)]
#[command(next_help_heading = "Provider")]
pub struct ProviderFlags {
    /// By default, the first of these whose addresses are known
    #[arg(long)]
    flow: Option<Flow>,

    /// Find the addresses by OpenID Connect or RFC 8414 discovery
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,

    /// Where you sign in, in the code flow
    #[arg(long, value_name = "URL")]
    authorization_url: Option<String>,

    /// Where the device flow starts
    #[arg(long, value_name = "URL", alias = "device-authorization-url")]
    device_url: Option<String>,

    /// Where tokens come from
    #[arg(long, value_name = "URL")]
    token_url: Option<String>,

    /// Where tokens are refreshed, if that is elsewhere
    #[arg(long, value_name = "URL")]
    refresh_url: Option<String>,

    /// The id of the application that you registered with the provider
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,

    /// Take the application's secret from this variable. It is stored with the tokens
    #[arg(long, value_name = "VARIABLE")]
    pub client_secret_env: Option<String>,

    /// Read the application's secret from stdin, or ask for it unseen on a terminal. An empty one stands for none
    #[arg(long, conflicts_with = "client_secret_env")]
    pub client_secret_stdin: bool,

    /// How to send that secret. By default, both ways are tried
    #[arg(long, value_name = "WAY")]
    client_auth: Option<ClientAuth>,

    /// Ask for this scope, in place of the plugin's (repeatable)
    #[arg(long, value_name = "SCOPE")]
    scope: Vec<String>,

    /// Add this to the flow's first request, as in audience=https://api.example.com (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    parameter: Vec<String>,

    /// The port of the redirect URI, http://127.0.0.1:PORT/callback. By default, or with 0, any free one
    #[arg(long)]
    port: Option<u16>,
}

impl ProviderFlags {
    pub fn over(&self, earlier: Choices) -> Result<Choices> {
        let given = self.addresses()?;
        // A whole new provider leaves nothing of the old one's addresses.
        let is_whole = given.issuer.is_some() || given.names_a_sign_in();
        let scopes: Vec<_> = self.scope.iter().flat_map(|scope| scope.split_whitespace()).map(String::from).collect();
        let parameters = self.parameter.iter().map(|text| parameter(text)).collect::<Result<Vec<_>>>()?;
        Ok(Choices {
            flow: self.flow.or(earlier.flow.filter(|_| !is_whole)),
            addresses: if is_whole { given } else { given.or(earlier.addresses) },
            client_id: self.client_id.clone().or(earlier.client_id),
            client_auth: self.client_auth.or(earlier.client_auth),
            scopes: if scopes.is_empty() { earlier.scopes } else { scopes },
            parameters: if parameters.is_empty() { earlier.parameters } else { parameters },
            port: self.port.or(earlier.port),
        })
    }

    fn addresses(&self) -> Result<Addresses> {
        let parse = |flag: &str, text: &Option<String>| {
            text.as_deref().map(parse_address).transpose().with_context(|| format!("cannot use {flag}"))
        };
        Ok(Addresses {
            authorization: parse("--authorization-url", &self.authorization_url)?,
            device: parse("--device-url", &self.device_url)?,
            token: parse("--token-url", &self.token_url)?,
            refresh: parse("--refresh-url", &self.refresh_url)?,
            issuer: parse("--issuer", &self.issuer)?,
            discovery: None,
        })
    }
}

fn parameter(text: &str) -> Result<(String, String)> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    let (key, value) = pair.context("write --parameter as KEY=VALUE")?;
    ensure!(!OWN_PARAMETERS.contains(&key), "--parameter cannot set {key}, which Cubby sets itself");
    Ok((key.into(), value.into()))
}
