//! What the user granted to one plugin.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Map, Value};

use super::{AskedHosts, HostGrant, SecretGrant};
use crate::model::KEEP_STATE;

#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(test, derive(serde::Deserialize), serde(default))]
pub struct Grants {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub hosts: Vec<HostGrant>,
    pub env: Vec<String>,
    pub secrets: BTreeMap<String, SecretGrant>,
    pub model: bool,
    /// Reading the folders that an MCP client has open.
    pub roots: bool,
    /// One instance that lives between a client's calls.
    pub state: bool,
    /// A setting can name the host that a request is for.
    pub settings: Map<String, Value>,
}

impl Grants {
    /// Follows "may".
    pub const ROOTS: &str = "read a stdio client's roots";

    /// One line for each grant, to follow "may".
    pub fn describe(&self) -> Vec<String> {
        self.describe_for(&AskedHosts::default())
    }

    /// The same, with the methods that a plugin limits itself to.
    pub fn describe_for(&self, asked: &AskedHosts) -> Vec<String> {
        let mut lines: Vec<String> = self.read.iter().map(|path| format!("read {}", path.display())).collect();
        if self.roots {
            lines.push(Self::ROOTS.into());
        }
        lines.extend(self.write.iter().map(|path| format!("write {}", path.display())));
        lines.extend(self.hosts.iter().map(|host| format!("reach {}", asked.describe(host))));
        lines.extend(self.secrets.iter().map(|(name, grant)| format!("have the secret {name} {grant}")));
        lines.extend(self.env.iter().map(|name| format!("see the variable {name}")));
        if self.model {
            lines.push("ask a model".into());
        }
        if self.state {
            lines.push(KEEP_STATE.into());
        }
        lines
    }
}
