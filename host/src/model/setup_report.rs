//! What a server found when `cubby doctor` asked it to try its set-up. The server knows what is missing from its own
//! environment, and `doctor` knows the client and the user's shell, so some findings are completed there.

use serde::{Deserialize, Serialize};

use super::FindingLevel;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SetupReport {
    pub findings: Vec<SetupFinding>,
    pub missing_variables: Vec<MissingVariable>,
    pub client_needs: Vec<ClientNeed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetupFinding {
    pub plugin: Option<String>,
    pub level: FindingLevel,
    pub message: String,
    /// Whether the plugin's own check found it, and not Cubby.
    pub is_from_plugin: bool,
}

/// An environment variable that is unset or empty in the server's process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MissingVariable {
    pub plugin: Option<String>,
    pub name: String,
    pub need: Need,
    /// What reads it, such as "The secret token".
    pub reader: String,
    /// A sentence on how to do without the variable.
    pub alternative: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Required,
    /// It is granted, and the plugin says that it works without it.
    Optional,
    /// It matters only if the user has set it, as a proxy does.
    IfSet,
}

/// A finding that applies only if the client lacks a feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClientNeed {
    pub feature: ClientFeature,
    pub finding: SetupFinding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClientFeature {
    Roots,
    Sampling,
}

impl SetupReport {
    /// The arguments of `cubby_status` that ask for a report. They are not in the tool's schema, which every
    /// conversation pays for.
    pub const CHECK_ARGUMENT: &str = "check";
    pub const TIMEOUT_ARGUMENT: &str = "check_timeout_ms";
    /// `doctor` sets this for the server that it starts. Other servers ignore those arguments, since a check runs
    /// programs and contacts hosts, which a model must not be able to ask for.
    pub const PERMISSION_VARIABLE: &str = "CUBBY_DOCTOR";
    /// The report's key in the tool's structured result.
    pub const KEY: &str = "setup";

    pub fn add(&mut self, plugin: Option<&str>, level: FindingLevel, message: impl Into<String>) {
        let plugin = plugin.map(Into::into);
        self.findings.push(SetupFinding { plugin, level, message: message.into(), is_from_plugin: false });
    }

    pub fn append(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.missing_variables.extend(other.missing_variables);
        self.client_needs.extend(other.client_needs);
    }
}
