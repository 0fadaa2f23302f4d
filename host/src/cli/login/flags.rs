//! The flags that describe a provider and a client. Those of the last login stand in for any that are left out.

use anyhow::{Context, Result, ensure};
use url::Url;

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
    /// The OAuth flow to use. The default is the first of these whose URLs are known
    #[arg(long)]
    flow: Option<Flow>,

    /// Look up the provider's URLs from this issuer, using OpenID Connect or RFC 8414 discovery
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,

    /// The authorization endpoint, where you sign in during the code flow
    #[arg(long, value_name = "URL")]
    authorization_url: Option<String>,

    /// The device authorization endpoint, where the device flow starts
    #[arg(long, value_name = "URL", alias = "device-authorization-url")]
    device_url: Option<String>,

    /// The token endpoint
    #[arg(long, value_name = "URL")]
    token_url: Option<String>,

    /// The endpoint for refreshing tokens, if it is not the token endpoint
    #[arg(long, value_name = "URL")]
    refresh_url: Option<String>,

    /// The client id of the application that you registered with the provider
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,

    /// Read the client secret from this environment variable. Cubby stores the secret with the tokens
    #[arg(long, value_name = "VARIABLE")]
    pub client_secret_env: Option<String>,

    /// Read the client secret from stdin, or from a hidden prompt on a terminal. Empty input means no secret
    #[arg(long, conflicts_with = "client_secret_env")]
    pub client_secret_stdin: bool,

    /// How to send the client secret. By default, Cubby tries both ways
    #[arg(long, value_name = "WAY")]
    client_auth: Option<ClientAuth>,

    /// Request this scope instead of the plugin's scopes (repeatable). An empty value clears the scopes saved from the
    /// last login
    #[arg(long, value_name = "SCOPE")]
    scope: Vec<String>,

    /// Add a parameter to the flow's first request, such as audience=https://api.example.com (repeatable). An empty
    /// value clears the parameters saved from the last login
    #[arg(long, value_name = "KEY=VALUE")]
    parameter: Vec<String>,

    /// The port of the redirect URI, http://127.0.0.1:PORT/callback. By default, or with 0, Cubby picks a free port
    #[arg(long)]
    port: Option<u16>,

    /// Use this redirect URI, which must be on localhost or 127.0.0.1. An empty value clears the one saved from the
    /// last login
    #[arg(long, value_name = "URL")]
    redirect_uri: Option<String>,
}

impl ProviderFlags {
    pub fn over(&self, earlier: Choices) -> Result<Choices> {
        let given = self.addresses()?;
        // A whole new provider leaves nothing of the old one's addresses.
        let is_whole = given.issuer.is_some() || given.names_a_sign_in();
        let scopes: Vec<_> = self.scope.iter().flat_map(|scope| scope.split_whitespace()).map(String::from).collect();
        let parameters = self.parameter.iter().filter(|text| !text.is_empty());
        let parameters = parameters.map(|text| parameter(text)).collect::<Result<Vec<_>>>()?;
        let redirect_uri = match self.redirect_uri.as_deref() {
            None => earlier.redirect_uri,
            Some("") => None,
            Some(text) => Some(redirect_uri(text)?),
        };
        let port = if self.redirect_uri.is_some() { redirect_uri.as_ref().and_then(Url::port) } else { earlier.port };
        Ok(Choices {
            flow: self.flow.or(earlier.flow.filter(|_| !is_whole)),
            addresses: if is_whole { given } else { given.or(earlier.addresses) },
            client_id: self.client_id.clone().or(earlier.client_id),
            client_auth: self.client_auth.or(earlier.client_auth),
            scopes: if self.scope.is_empty() { earlier.scopes } else { scopes },
            parameters: if self.parameter.is_empty() { earlier.parameters } else { parameters },
            port: self.port.or(port),
            redirect_uri,
        })
    }

    /// The choices, without what was remembered of the client and its request. That was meant for another provider.
    pub fn for_new_provider(&self, choices: Choices) -> Result<Choices> {
        let Choices { client_id, client_auth, scopes, parameters, .. } = self.over(Choices::default())?;
        Ok(Choices { client_id, client_auth, scopes, parameters, ..choices })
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

fn redirect_uri(text: &str) -> Result<Url> {
    let uri = parse_address(text).context("cannot use --redirect-uri")?;
    let is_local = uri.scheme() == "http" && matches!(uri.host_str(), Some("localhost" | "127.0.0.1"));
    ensure!(is_local, "--redirect-uri must be on http://localhost or http://127.0.0.1");
    Ok(uri)
}
