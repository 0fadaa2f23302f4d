//! Where in a request a secret goes.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use http::HeaderName;
use http::header::AUTHORIZATION;

use super::RequestPart;

/// These say where a request goes or ends, so they cannot carry a secret.
const FRAMING_HEADERS: [&str; 5] = ["host", "content-length", "transfer-encoding", "connection", "upgrade"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    Bearer,
    /// The secret is `user:password`.
    Basic,
    Header(HeaderName),
    Query(String),
    /// Wherever the plugin put the secret's placeholder, within this part alone.
    Placeholder(RequestPart),
    /// The secret is a TLS client's certificate and key, as PEM.
    Certificate,
    /// The secret is an AWS key, with which each request is signed.
    Aws(AwsScope),
    /// Whatever a kubeconfig's context says. Neither a manifest nor `--scheme` can name it.
    Kubeconfig,
}

/// Written `REGION/SERVICE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AwsScope {
    pub region: String,
    pub service: String,
}

impl FromStr for AwsScope {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let names = text.split_once('/').filter(|(region, service)| is_name(region) && is_name(service));
        let (region, service) =
            names.context("the scheme \"aws\" needs a `key` of REGION/SERVICE, as in eu-west-1/es")?;
        Ok(Self { region: region.into(), service: service.into() })
    }
}

impl fmt::Display for AwsScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.region, self.service)
    }
}

impl Placement {
    pub fn new(scheme: &str, key: Option<&str>) -> Result<Self> {
        Ok(match (scheme.to_ascii_lowercase().as_str(), key.filter(|key| !key.is_empty())) {
            ("bearer", None) => Self::Bearer,
            ("basic", None) => Self::Basic,
            ("header", Some(key)) => Self::Header(secret_header(key)?),
            ("placeholder", None) => Self::Placeholder(RequestPart::Header(AUTHORIZATION)),
            ("placeholder", Some(key)) => Self::Placeholder(RequestPart::Header(secret_header(key)?)),
            ("query-placeholder", Some(key)) => Self::Placeholder(RequestPart::Query(key.into())),
            ("query", Some(key)) => Self::Query(key.into()),
            ("certificate", None) => Self::Certificate,
            ("aws", key) => Self::Aws(key.unwrap_or_default().parse()?),
            ("bearer" | "basic" | "certificate", Some(_)) => bail!("the scheme {scheme:?} takes no `key`"),
            ("header" | "query" | "query-placeholder", None) => {
                bail!("the scheme {scheme:?} needs a `key`, the name to send it under")
            }
            _ => bail!(
                "{scheme:?} is not a scheme: use bearer, basic, header or query, or one of placeholder, \
                 query-placeholder, certificate or aws"
            ),
        })
    }

    /// The same part of a request, for a plugin that spells the login itself around a placeholder.
    pub fn around_placeholder(self) -> Self {
        match self {
            Self::Bearer | Self::Basic => Self::Placeholder(RequestPart::Header(AUTHORIZATION)),
            Self::Header(name) => Self::Placeholder(RequestPart::Header(name)),
            Self::Query(key) => Self::Placeholder(RequestPart::Query(key)),
            other => other,
        }
    }

    /// The config's `scheme` and `key`.
    pub fn parts(&self) -> (&'static str, Option<String>) {
        match self {
            Self::Bearer => ("bearer", None),
            Self::Basic => ("basic", None),
            Self::Header(name) => ("header", Some(name.to_string())),
            Self::Query(key) => ("query", Some(key.clone())),
            Self::Placeholder(RequestPart::Header(name)) => ("placeholder", Some(name.to_string())),
            Self::Placeholder(RequestPart::Query(key)) => ("query-placeholder", Some(key.clone())),
            Self::Certificate => ("certificate", None),
            Self::Aws(scope) => ("aws", Some(scope.to_string())),
            Self::Kubeconfig => ("kubeconfig", None),
        }
    }
}

fn secret_header(key: &str) -> Result<HeaderName> {
    let name = key.parse::<HeaderName>().ok().filter(|name| !FRAMING_HEADERS.contains(&name.as_str()));
    name.with_context(|| format!("{key:?} is not a header that can carry a secret"))
}

impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bearer => f.write_str("a Bearer token"),
            Self::Basic => f.write_str("a Basic login"),
            Self::Header(name) => write!(f, "the header {name}"),
            Self::Query(key) => write!(f, "the query key {key}"),
            Self::Placeholder(part) => write!(f, "part of {part}"),
            Self::Certificate => f.write_str("a client certificate"),
            Self::Aws(scope) => write!(f, "an AWS signature for {scope}"),
            Self::Kubeconfig => f.write_str("kubectl would send it"),
        }
    }
}
