//! One entry of `hosts`: a pattern alone, or a table that also limits it.

use std::fmt;
use std::path::PathBuf;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Allowed, HostPattern};
use crate::model::GrantedHost;

#[derive(Clone, Debug, PartialEq)]
pub struct HostGrant {
    pub host: HostPattern,
    pub allow: Allowed,
    /// The CAs to trust for this host, in place of all others.
    pub ca_file: Option<PathBuf>,
    /// The entry that `cubby connect` made it for. Connecting that again replaces it.
    pub connection: Option<String>,
}

impl HostGrant {
    /// Whether it has all that `other` has. [`AskedHosts::is_redundant`](super::AskedHosts::is_redundant) says whether
    /// that holds for one plugin.
    pub fn includes(&self, other: &Self) -> bool {
        self.host.covers(&other.host)
            && (self.host.allows_private() || !other.host.allows_private())
            && self.allow.covers(&other.allow)
            && (other.ca_file.is_none() || self.ca_file == other.ca_file)
            && (other.connection.is_none() || self.connection == other.connection)
    }
}

impl From<HostPattern> for HostGrant {
    fn from(host: HostPattern) -> Self {
        Self { host, allow: Allowed::default(), ca_file: None, connection: None }
    }
}

impl From<&HostGrant> for GrantedHost {
    fn from(grant: &HostGrant) -> Self {
        let allow = grant.allow.patterns().iter().map(ToString::to_string).collect();
        Self { origin: grant.host.with_scheme(), allow }
    }
}

impl fmt::Display for HostGrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.host)?;
        if let Some(file) = &self.ca_file {
            write!(f, " (trusting the CA in {})", file.display())?;
        }
        write!(f, "{}", self.allow)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    host: HostPattern,
    #[serde(default)]
    allow: Allowed,
    ca_file: Option<PathBuf>,
    connection: Option<String>,
}

/// An untagged enum would hide what is wrong with either form.
struct EitherForm;

impl<'de> Visitor<'de> for EitherForm {
    type Value = HostGrant;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a host, or a table with `host` and `allow`")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<HostGrant, E> {
        text.parse::<HostPattern>().map(HostGrant::from).map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<HostGrant, A::Error> {
        let Written { host, allow, ca_file, connection } = Written::deserialize(MapAccessDeserializer::new(map))?;
        Ok(HostGrant { host, allow, ca_file, connection })
    }
}

impl<'de> Deserialize<'de> for HostGrant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EitherForm)
    }
}
