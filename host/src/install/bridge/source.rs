//! `SCHEME:LOCATION`, and the bridge that serves each scheme.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::location::Location;

#[derive(Clone, Copy)]
pub struct Bridge {
    pub scheme: &'static str,
    pub bytes: &'static [u8],
}

static BRIDGES: &[Bridge] = include!(concat!(env!("OUT_DIR"), "/bridges.rs"));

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
            Location::File(absolute(Path::new(location))?)
        };
        Ok(Some(Self { bridge, document }))
    }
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
