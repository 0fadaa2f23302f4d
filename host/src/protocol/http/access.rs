//! Who may call: the Host and Origin checks against DNS rebinding and hostile pages, and the token.

use std::net::SocketAddr;

use anyhow::ensure;
use http::header::{AUTHORIZATION, HOST, ORIGIN};
use http::uri::Authority;
use http::{HeaderMap, HeaderValue, StatusCode};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use url::{Host, Origin, Url};

use super::HttpOptions;
use super::reply::Refusal;

pub fn require_token(options: &HttpOptions) -> anyhow::Result<()> {
    let address = options.address;
    ensure!(
        options.token.is_some() || address.ip().is_loopback(),
        "other machines can reach {address}, so it needs a bearer token. Set CUBBY_TOKEN or pass `--token-file \
         FILE`; `openssl rand -hex 32` generates one"
    );
    if options.token.is_none() && !options.hosts.is_empty() {
        tracing::warn!(
            "no bearer token is set, so anyone who can reach the proxy can call every tool; set CUBBY_TOKEN"
        );
    }
    Ok(())
}

pub struct Access {
    address: SocketAddr,
    hosts: Vec<String>,
    origins: Vec<Origin>,
    /// Digests are compared, so that the time taken does not tell even the token's length.
    token_digest: Option<[u8; 32]>,
}

impl Access {
    pub fn new(options: &HttpOptions, address: SocketAddr) -> Self {
        let token_digest = options.token.as_ref().map(|token| Sha256::digest(token).into());
        Self { address, hosts: options.hosts.clone(), origins: options.origins.clone(), token_digest }
    }

    pub fn check_source(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        if !headers.get(HOST).is_some_and(|host| self.allows_host(host)) {
            let message = "This Host is not allowed. Start Cubby with `--allow-host NAME` to serve it.";
            return Err(Refusal::new(StatusCode::FORBIDDEN, message));
        }
        if !headers.get_all(ORIGIN).iter().all(|origin| self.allows_origin(origin)) {
            let message = "This Origin is not allowed. Start Cubby with `--allow-origin ORIGIN` to serve it.";
            return Err(Refusal::new(StatusCode::FORBIDDEN, message));
        }
        Ok(())
    }

    pub fn check_token(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let Some(expected) = &self.token_digest else { return Ok(()) };
        let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let token = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        if token.is_some_and(|(_, token)| Sha256::digest(token.trim())[..].ct_eq(expected).into()) {
            return Ok(());
        }
        let message = "The token is missing or wrong. Send the header `Authorization: Bearer TOKEN`.";
        Err(Refusal::new(StatusCode::UNAUTHORIZED, message))
    }

    fn allows_host(&self, header: &HeaderValue) -> bool {
        let Ok(authority) = Authority::try_from(header.as_bytes()) else { return false };
        let is_listed = self.hosts.iter().any(|name| name.eq_ignore_ascii_case(authority.host()));
        // Only a name can be rebound, so a server on the network answers to any address of its own.
        let is_own =
            |host: Host| is_loopback(&host) || !(self.address.ip().is_loopback() || matches!(host, Host::Domain(_)));
        is_listed || Host::parse(authority.host()).is_ok_and(is_own)
    }

    fn allows_origin(&self, header: &HeaderValue) -> bool {
        let Some(origin) = header.to_str().ok().and_then(|text| Url::parse(text).ok()).map(|url| url.origin()) else {
            return false;
        };
        let is_own =
            matches!(&origin, Origin::Tuple(_, host, port) if is_loopback(host) && *port == self.address.port());
        is_own || self.origins.contains(&origin)
    }
}

fn is_loopback(host: &Host) -> bool {
    match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}
