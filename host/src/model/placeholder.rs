//! What a plugin sees in place of a secret, and where the host may swap it for the value.

use std::fmt;

use http::HeaderName;

/// It holds only characters that no URL or header encodes.
pub fn placeholder(secret: &str) -> String {
    format!("cubby-secret-{secret}-placeholder")
}

/// A part of a request that a secret's grant can name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RequestPart {
    Header(HeaderName),
    Query(String),
}

impl RequestPart {
    /// The arguments of `cubby grant` that name it.
    pub fn flag(&self) -> [&str; 2] {
        match self {
            Self::Header(name) => ["--header", name.as_str()],
            Self::Query(key) => ["--query", key],
        }
    }
}

impl fmt::Display for RequestPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Header(name) => write!(f, "the header {name}"),
            Self::Query(key) => write!(f, "the query key {key}"),
        }
    }
}
