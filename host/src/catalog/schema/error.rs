//! Why a schema cannot be used, and why arguments do not fit one.

use std::fmt;

use super::Fault;

/// Each is shown as a clause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SchemaError {
    #[error("the schema is invalid at `#{pointer}`: {message}")]
    Invalid { pointer: String, message: String },
    #[error("the schema's root must have the type `object`")]
    NotAnObject,
    #[error("the schema is larger than {} KiB", limit >> 10)]
    TooLarge { limit: usize },
    #[error("the schema is nested more than {limit} levels deep")]
    TooDeep { limit: usize },
    #[error("the schema has more than {limit} different patterns")]
    TooManyPatterns { limit: usize },
    #[error("the schema has more than {limit} anchors")]
    TooManyAnchors { limit: usize },
    #[error("the schema defines the anchor {0:?} twice")]
    DuplicateAnchor(String),
    #[error("the schema mixes `$ref` with an inner `$id`; refer to `#/$defs/NAME` instead")]
    InnerId,
    #[error("the schema uses `{0}`, which is not supported; use `$ref`")]
    UnsupportedKeyword(String),
    #[error("the schema's `$ref` {0:?} does not resolve to a definition")]
    DanglingReference(String),
    #[error("the schema has the remote `$ref` {0:?}; put the definition in `$defs`")]
    RemoteReference(String),
    #[error("the schema's references nest more than {limit} levels deep")]
    ReferencesTooDeep { limit: usize },
    #[error("the schema's references expand to more than {} KiB", limit >> 10)]
    ReferencesTooLarge { limit: usize },
    #[error(
        "the schema refers to itself in a loop, or wraps one value in more than {limit} levels of `$ref`, `allOf` \
         and similar keywords"
    )]
    Loop { limit: usize },
}

/// A message for whoever called the tool.
#[derive(Debug, thiserror::Error)]
pub struct InvalidArguments(pub(super) Vec<Fault>);

impl fmt::Display for InvalidArguments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Invalid arguments:")?;
        for fault in &self.0 {
            writeln!(f, "- {fault}")?;
        }
        write!(f, "Correct them and call again.")
    }
}
