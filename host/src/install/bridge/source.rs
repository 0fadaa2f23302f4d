//! `SCHEME:LOCATION`, and the bridge that serves each scheme.

use std::fmt;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::location::Location;

#[derive(Clone, Copy)]
pub struct Bridge {
    pub scheme: &'static str,
    pub bytes: &'static [u8],
}

static BRIDGES: &[Bridge] = include!(concat!(env!("OUT_DIR"), "/bridges.rs"));

pub fn schemes() -> impl Iterator<Item = &'static str> {
    BRIDGES.iter().map(|bridge| bridge.scheme)
}

#[derive(Clone)]
pub struct BridgeSource {
    pub(super) bridge: Bridge,
    pub(super) document: Location,
}

impl BridgeSource {
    /// Gives nothing unless the text starts with a bridge's scheme. `absolute` completes a file's path.
    pub fn parse(text: &str, absolute: impl Fn(&Path) -> Result<PathBuf>) -> Result<Option<Self>> {
        let Some((scheme, location)) = text.split_once(':') else { return Ok(None) };
        let Some(&bridge) = BRIDGES.iter().find(|bridge| bridge.scheme.eq_ignore_ascii_case(scheme)) else {
            return Ok(None);
        };
        ensure!(!location.is_empty(), "give the document too, as {scheme}:FILE or {scheme}:URL");
        let document = if location.contains("://") {
            Location::from_url(location)?
        } else {
            let path = absolute(Path::new(location))?;
            if let Some(protocol) = likely_protocol(location).filter(|_| !path.exists()) {
                bail!("there is no such file. If it is on a server, write {scheme}:{protocol}://{location}");
            }
            Location::File(path)
        };
        Ok(Some(Self { bridge, document }))
    }
}

/// Gives nothing unless the text starts as a URL would after its `://`.
fn likely_protocol(location: &str) -> Option<&'static str> {
    let (authority, path) = location.split_once('/').unwrap_or((location, ""));
    let has_port = authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    if has_port || authority == "localhost" || authority.parse::<Ipv4Addr>().is_ok() {
        return Some("http");
    }
    let is_domain = authority.contains('.') && !authority.starts_with('.');
    (is_domain && !path.is_empty()).then_some("https")
}

impl fmt::Display for BridgeSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.bridge.scheme, self.document)
    }
}

impl fmt::Debug for BridgeSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
