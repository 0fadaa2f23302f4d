//! What a plugin asks for.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Methods, Placement};

/// Follows "may" or "asks to".
pub const KEEP_STATE: &str = "keep its state between calls";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum AccessKind {
    Read,
    Write,
    Http,
    Secret,
    Env,
    Model,
    State,
    /// A plugin built for a later Cubby may ask for more. It still loads, and gets none of that.
    Unknown(String),
}

impl AccessKind {
    pub const KNOWN: [Self; 7] =
        [Self::Read, Self::Write, Self::Http, Self::Secret, Self::Env, Self::Model, Self::State];

    pub fn as_str(&self) -> &str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Http => "http",
            Self::Secret => "secret",
            Self::Env => "env",
            Self::Model => "model",
            Self::State => "state",
            Self::Unknown(name) => name,
        }
    }
}

impl From<String> for AccessKind {
    fn from(name: String) -> Self {
        Self::KNOWN.into_iter().find(|kind| kind.as_str() == name).unwrap_or(Self::Unknown(name))
    }
}

impl From<AccessKind> for String {
    fn from(kind: AccessKind) -> Self {
        kind.as_str().to_owned()
    }
}

impl fmt::Display for AccessKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// The WIT's `access-request` documents the kinds and their details.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccessRequest {
    pub kind: AccessKind,
    pub reason: String,
    pub details: Map<String, Value>,
}

impl AccessRequest {
    pub fn detail(&self, key: &str) -> Option<&str> {
        self.details.get(key)?.as_str()
    }

    pub fn methods(&self) -> Methods {
        Methods::of(self.details.get("methods"))
    }

    /// Whether only a grant that lists a request meets it. A malformed value counts as true, which allows less.
    pub fn is_by_path(&self) -> bool {
        !matches!(self.details.get("by_path"), None | Some(Value::Null | Value::Bool(false)))
    }

    /// Whether it is for this secret. A name that ends in `*` stands for all that start so.
    pub fn names(&self, secret: &str) -> bool {
        self.detail("name")
            .is_some_and(|name| name.strip_suffix('*').map_or(name == secret, |stem| secret.starts_with(stem)))
    }

    /// The name of a secret that the plugin sends itself, as a placeholder.
    pub fn placeholder_secret(&self) -> Option<&str> {
        let has_placeholder = matches!(self.placement(), Some(Placement::Placeholder(_)));
        self.detail("name").filter(|name| self.kind == AccessKind::Secret && has_placeholder && !name.ends_with('*'))
    }

    fn placement(&self) -> Option<Placement> {
        Placement::new(self.detail("scheme")?, self.detail("key")).ok()
    }

    /// The provider that `cubby login` gets this secret from.
    pub fn oauth(&self) -> Option<&Value> {
        self.details.get("oauth").filter(|detail| detail.is_object())
    }

    pub fn is_optional(&self) -> bool {
        self.details.get("optional") == Some(&Value::Bool(true))
    }
}

/// Follows "asks to". It holds the plugin's own text.
impl fmt::Display for AccessRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts = match (self.detail("setting"), self.detail("host")) {
            (Some(setting), Some(host)) => format!("the host in its setting {setting}, or else {host}"),
            (Some(setting), None) => format!("the host in its setting {setting}"),
            (None, host) => host.unwrap_or("a host that you pick").to_owned(),
        };
        match (&self.kind, self.detail("name")) {
            (kind @ (AccessKind::Read | AccessKind::Write), _) => {
                write!(f, "{kind} {}", self.detail("path").unwrap_or("a folder or file that you pick"))
            }
            (AccessKind::Http, _) => {
                write!(f, "reach {hosts}")?;
                match self.methods() {
                    Methods::Any => {}
                    methods if methods == Methods::NONE => f.write_str(", with a malformed list of methods")?,
                    methods => write!(f, ", only {methods}")?,
                }
                f.write_str(if self.is_by_path() { ", on the paths that you allow" } else { "" })
            }
            (AccessKind::Secret, Some(name)) => {
                write!(f, "have the secret {name} sent to {hosts}")?;
                match self.placement() {
                    Some(Placement::Placeholder(_)) if self.detail("key").is_none() => {
                        f.write_str(", seeing only a placeholder")
                    }
                    Some(placement) => write!(f, " as {placement}"),
                    None => Ok(()),
                }
            }
            (AccessKind::Env, Some(name)) => write!(f, "see the variable {name}"),
            (AccessKind::Env, None) => f.write_str("see variables that you pick"),
            (AccessKind::Model, _) => f.write_str("ask a model"),
            (AccessKind::State, _) => f.write_str(KEEP_STATE),
            (kind, _) => write!(f, "use {:?}, which this Cubby cannot grant", kind.as_str()),
        }
    }
}
