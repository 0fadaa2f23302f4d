//! Where a provider is, as a plugin proposes it and as the user overrides it.

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::model::AccessRequest;
use crate::policy::Origin;
use crate::text::{one_line, shorten};

const MAX_ADDRESS_BYTES: usize = 2048;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Addresses {
    pub authorization: Option<Url>,
    pub device: Option<Url>,
    pub token: Option<Url>,
    pub refresh: Option<Url>,
    pub issuer: Option<Url>,
    pub discovery: Option<Url>,
}

impl Addresses {
    /// These, with each gap filled from `others`. A refresh address goes with its token address.
    pub fn or(self, others: Self) -> Self {
        Self {
            refresh: self.refresh.or(others.refresh.filter(|_| self.token.is_none())),
            authorization: self.authorization.or(others.authorization),
            device: self.device.or(others.device),
            token: self.token.or(others.token),
            issuer: self.issuer.or(others.issuer),
            discovery: self.discovery.or(others.discovery),
        }
    }

    /// The user's addresses, and the plugin's unless the user named a whole provider.
    pub fn with_proposed(&self, proposal: &Proposal, host: &Origin) -> Result<Self> {
        if self.issuer.is_some() || self.names_a_sign_in() {
            return Ok(self.clone());
        }
        Ok(self.clone().or(proposal.addresses(host)?))
    }

    /// Whether a person could sign in with these alone.
    pub fn names_a_sign_in(&self) -> bool {
        self.token.is_some() && (self.authorization.is_some() || self.device.is_some())
    }
}

/// The `oauth` detail of a request for a secret.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Proposal {
    authorization_url: Option<String>,
    device_authorization_url: Option<String>,
    token_url: Option<String>,
    refresh_url: Option<String>,
    discovery_url: Option<String>,
    pub client_id: Option<String>,
    pub scopes: Vec<String>,
}

impl Proposal {
    /// It is empty if the request has no such detail.
    pub fn of(request: &AccessRequest) -> Result<Self> {
        let Some(detail) = request.oauth() else { return Ok(Self::default()) };
        let fault = |error: serde_json::Error| shorten(&one_line(&error.to_string()), 200).into_owned();
        Self::deserialize(detail).map_err(|error| anyhow!("the plugin's `oauth` is malformed: {}", fault(error)))
    }

    fn addresses(&self, host: &Origin) -> Result<Addresses> {
        let resolve = |key: &str, text: &Option<String>| {
            let text = text.as_deref().filter(|text| !text.is_empty());
            text.map(|text| resolve(text, host)).transpose().with_context(|| {
                format!("cannot use the plugin's {key}. To name the provider yourself, see `cubby login --help`")
            })
        };
        Ok(Addresses {
            authorization: resolve("authorization_url", &self.authorization_url)?,
            device: resolve("device_authorization_url", &self.device_authorization_url)?,
            token: resolve("token_url", &self.token_url)?,
            refresh: resolve("refresh_url", &self.refresh_url)?,
            discovery: resolve("discovery_url", &self.discovery_url)?,
            issuer: None,
        })
    }
}

/// A path alone is on `host`.
fn resolve(text: &str, host: &Origin) -> Result<Url> {
    if Url::parse(text) != Err(url::ParseError::RelativeUrlWithoutBase) {
        return parse_address(text);
    }
    ensure!(host.socket().is_none(), "it is a relative URL, which cannot be resolved because {host} is a socket");
    let base = if host.is_tls() { format!("https://{host}") } else { host.to_string() };
    parse_address(Url::parse(&base)?.join(text)?.as_str())
}

/// An address that a code, a token or a password may travel to. No error quotes a password in it.
pub fn parse_address(text: &str) -> Result<Url> {
    let url = Url::parse(text).context("it is not a URL")?;
    ensure!(url.as_str().len() <= MAX_ADDRESS_BYTES, "it is longer than {MAX_ADDRESS_BYTES} bytes");
    ensure!(url.username().is_empty() && url.password().is_none(), "it contains credentials");
    let origin = Origin::of(&url).filter(|origin| origin.socket().is_none());
    let is_safe = origin.is_some_and(|origin| origin.is_tls() || origin.is_loopback());
    ensure!(is_safe, "{} is neither https:// nor on this machine", one_line(url.as_str()));
    Ok(url)
}

/// Whether the names are the same, or one is below the other. Addresses and local names must match whole, with their ports.
pub fn is_related(address: &Url, host: &Origin) -> bool {
    let Some(provider) = Origin::of(address) else { return false };
    let is_local = provider.is_loopback() || host.is_loopback();
    let is_below = |child: &str, parent: &str| child.strip_suffix(parent).is_some_and(|rest| rest.ends_with('.'));
    match (provider.host(), host.host()) {
        (Host::Domain(one), Host::Domain(other)) if !is_local => {
            one == other || is_below(one, other) || is_below(other, one)
        }
        _ => provider == *host,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origin(text: &str) -> Origin {
        Origin::of(&text.parse().unwrap()).unwrap()
    }

    #[test]
    fn only_a_parent_or_a_child_is_related() {
        for (address, host, expected) in [
            ("https://accounts.example.com/token", "https://api.example.com", false),
            ("https://id.example.com/token", "https://example.com", true),
            ("https://notexample.com/token", "https://example.com", false),
            ("https://example.co.uk/token", "https://api.example.co.uk", true),
            ("https://one.co.uk/token", "https://other.co.uk", false),
            ("https://one.github.io/token", "https://other.github.io", false),
            ("http://localhost:1/token", "http://localhost:2", false),
            ("http://127.0.0.1:1/token", "http://127.0.0.1:1", true),
        ] {
            assert_eq!(is_related(&address.parse().unwrap(), &origin(host)), expected, "{address}");
        }
    }

    #[test]
    fn a_path_is_on_the_host_and_obeys_the_same_rules() {
        let resolved = resolve("/oauth/token", &origin("https://example.com:8443")).unwrap();
        assert_eq!(resolved.as_str(), "https://example.com:8443/oauth/token");
        assert!(resolve("/oauth/token", &origin("http://example.com")).is_err());
        for text in ["http://example.com/token", "file:///token", "https://ann:pw@example.com/"] {
            assert!(resolve(text, &origin("https://example.com")).is_err(), "{text}");
        }
    }
}
