//! How a grant names the servers that a plugin may reach.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Deserializer};
use url::{Host, Url};

use super::sockets;

/// Ends a pattern whose names may resolve to loopback, private or link-local addresses.
const PRIVATE: &str = "+private";
const MAX_NAME_BYTES: usize = 253;
const EXAMPLES: &str = "api.example.com, *.example.com, example.com:9200, http://localhost:8080 or unix:/run/app.sock";

/// Where a request goes: a scheme, a host and a port, each in its one canonical spelling.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    tls: bool,
    host: Host,
    port: u16,
}

impl Origin {
    /// The origin of an `http` or `https` URL, if a grant could name it.
    pub fn of(url: &Url) -> Option<Self> {
        let tls = match url.scheme() {
            "https" => true,
            "http" => false,
            _ => return None,
        };
        let host = without_root_dot(url.host()?.to_owned());
        let port = url.port_or_known_default().filter(|port| *port != 0)?;
        let is_socket = !tls && port == default_port(tls) && sockets::path_of(&host).is_some();
        let is_valid = if sockets::is_reserved(&host) { is_socket } else { is_plain(&host) };
        is_valid.then_some(Self { tls, host, port })
    }

    pub fn of_socket(path: &str) -> Result<Self> {
        Ok(Self { tls: false, host: sockets::host_of(path)?, port: default_port(false) })
    }

    /// Its path, if it is a Unix socket.
    pub fn socket(&self) -> Option<String> {
        sockets::path_of(&self.host)
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    pub fn is_tls(&self) -> bool {
        self.tls
    }

    /// Whether it is this machine by its very spelling.
    pub fn is_loopback(&self) -> bool {
        match &self.host {
            Host::Domain(name) => is_localhost(name) || sockets::is_reserved(&self.host),
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        HostPattern::from(self.clone()).fmt(f)
    }
}

/// `[http://]HOST[:PORT][+private]`, or `unix:PATH`.
///
/// `HOST` is a name, an address, `*.name` or `*`. `PORT` is a number or `*`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostPattern {
    tls: bool,
    hosts: Hosts,
    /// `None` stands for any port.
    port: Option<u16>,
    private: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Hosts {
    Any,
    /// Every name that ends in this, which starts with a dot.
    Below(String),
    One(Host),
}

impl HostPattern {
    pub fn matches(&self, origin: &Origin) -> bool {
        self.tls == origin.tls && self.port.is_none_or(|port| port == origin.port) && self.hosts.include(&origin.host)
    }

    /// Whether this matches every origin that `other` matches.
    pub fn covers(&self, other: &Self) -> bool {
        self.tls == other.tls && (self.port.is_none() || self.port == other.port) && self.hosts.cover(&other.hosts)
    }

    /// Whether some origin matches both.
    pub fn overlaps(&self, other: &Self) -> bool {
        let ports = self.port.zip(other.port).is_none_or(|(ours, theirs)| ours == theirs);
        self.tls == other.tls && ports && (self.hosts.cover(&other.hosts) || other.hosts.cover(&self.hosts))
    }

    /// The one origin that this matches, unless it has a wildcard.
    pub fn origin(&self) -> Option<Origin> {
        match &self.hosts {
            Hosts::One(host) => Some(Origin { tls: self.tls, host: host.clone(), port: self.port? }),
            _ => None,
        }
    }

    /// Whether it reaches loopback, private and link-local addresses. An address and `localhost` say so themselves.
    pub fn allows_private(&self) -> bool {
        self.private || self.hosts.name_their_address()
    }

    /// As a URL starts: with its scheme, unless it is a socket, and without `+private`.
    pub fn with_scheme(&self) -> String {
        let scheme = if self.tls { "https://" } else { "" };
        format!("{scheme}{}", Self { private: false, ..self.clone() })
    }

    /// The same hosts, wherever their names lead.
    pub fn with_private(self) -> Self {
        Self { private: !self.hosts.name_their_address(), ..self }
    }
}

impl Hosts {
    fn include(&self, host: &Host) -> bool {
        match (self, host) {
            (Self::One(one), _) => one == host,
            // A socket often gives root, so only a grant that names it reaches it.
            _ if sockets::is_reserved(host) => false,
            (Self::Any, _) => true,
            (Self::Below(suffix), Host::Domain(name)) => name.ends_with(suffix),
            (Self::Below(_), _) => false,
        }
    }

    fn cover(&self, other: &Self) -> bool {
        match (self, other) {
            (_, Self::One(host)) => self.include(host),
            (Self::Any, _) => true,
            (Self::Below(outer), Self::Below(inner)) => inner.ends_with(outer),
            _ => false,
        }
    }

    fn name_their_address(&self) -> bool {
        match self {
            Self::Any => false,
            Self::One(host) if sockets::is_reserved(host) => true,
            Self::Below(name) | Self::One(Host::Domain(name)) => is_localhost(name),
            Self::One(_) => true,
        }
    }

    fn parse(text: &str) -> Result<Self> {
        if text == "*" {
            return Ok(Self::Any);
        }
        let below = text.strip_prefix("*.");
        let host = without_root_dot(Host::parse(below.unwrap_or(text))?);
        ensure!(!below.unwrap_or(text).contains('*'), "a wildcard must be the whole first label");
        ensure!(is_plain(&host), "invalid name");
        ensure!(!sockets::is_reserved(&host), "write a socket as unix:PATH");
        match (below, host) {
            (None, host) => Ok(Self::One(host)),
            (Some(_), Host::Domain(name)) => Ok(Self::Below(format!(".{name}"))),
            (Some(_), _) => bail!("an IP address cannot have a wildcard"),
        }
    }
}

impl From<Origin> for HostPattern {
    fn from(origin: Origin) -> Self {
        Self { tls: origin.tls, hosts: Hosts::One(origin.host), port: Some(origin.port), private: false }
    }
}

impl FromStr for HostPattern {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(path) = sockets::written_path(text.trim()) {
            return Origin::of_socket(path).map(Self::from);
        }
        // The text is not quoted here, as it holds a password.
        ensure!(!text.contains('@'), "a host cannot contain credentials: grant them as a secret");
        parse(&text.trim().to_lowercase())
            .map_err(|cause| anyhow::anyhow!("{text:?} is not a host ({cause}): write it like {EXAMPLES}"))
    }
}

fn parse(text: &str) -> Result<HostPattern> {
    let (text, private) = text.strip_suffix(PRIVATE).map_or((text, false), |rest| (rest, true));
    let (tls, authority) = match text.split_once("://") {
        None => (true, text),
        Some(("https", rest)) => (true, rest),
        Some(("http", rest)) => (false, rest),
        Some(_) => bail!("the scheme must be https or http"),
    };
    let authority = authority.strip_suffix('/').unwrap_or(authority);
    ensure!(
        !authority.contains(['/', '?', '#']),
        "a host cannot include a path; use `allow` to limit a grant to certain paths"
    );
    let (host, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
        None => (authority, Some(default_port(tls))),
        Some((host, _)) if host.contains(':') && !host.starts_with('[') => bail!("an IPv6 address must be in brackets"),
        Some((host, "*")) => (host, None),
        Some((host, port)) => {
            (host, Some(port.parse().ok().filter(|port| *port != 0).context("a port must be from 1 to 65535, or *")?))
        }
    };
    let pattern = HostPattern { tls, hosts: Hosts::parse(host)?, port, private: false };
    Ok(if private { pattern.with_private() } else { pattern })
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = self.origin().and_then(|origin| origin.socket()) {
            return write!(f, "unix:{path}");
        }
        f.write_str(if self.tls { "" } else { "http://" })?;
        match &self.hosts {
            Hosts::Any => f.write_str("*")?,
            Hosts::Below(suffix) => write!(f, "*{suffix}")?,
            Hosts::One(host) => write!(f, "{host}")?,
        }
        match self.port {
            None => f.write_str(":*")?,
            Some(port) if port != default_port(self.tls) => write!(f, ":{port}")?,
            Some(_) => {}
        }
        f.write_str(if self.private { PRIVATE } else { "" })
    }
}

impl<'de> Deserialize<'de> for HostPattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

fn default_port(tls: bool) -> u16 {
    if tls { 443 } else { 80 }
}

fn is_localhost(name: &str) -> bool {
    name == "localhost" || name.ends_with(".localhost")
}

/// URLs allow `*`, `+` and quotes in a name, and a plugin picks the name that a denial offers to grant.
fn is_plain(host: &Host) -> bool {
    let Host::Domain(name) = host else { return true };
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    name.len() <= MAX_NAME_BYTES && name.split('.').all(|label| !label.is_empty() && label.chars().all(allowed))
}

fn without_root_dot(host: Host) -> Host {
    match host {
        Host::Domain(name) => Host::Domain(name.strip_suffix('.').unwrap_or(&name).to_owned()),
        address => address,
    }
}

#[cfg(test)]
mod tests;
