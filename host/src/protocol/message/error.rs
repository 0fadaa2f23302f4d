//! Why a message cannot be served, and the reply that says so.

use rmcp::ErrorData;
use serde::Serialize;
use serde_json::value::RawValue;

use super::{MAX_DEPTH, MAX_OTHER_VALUES};

#[derive(Debug, thiserror::Error)]
pub enum MessageError {
    #[error("The message is longer than {} MiB, which is the limit.", .limit >> 20)]
    TooLong { limit: usize },
    #[error("The message nests more than {MAX_DEPTH} levels deep, which is the limit.")]
    TooDeep,
    #[error(
        "The message has too many JSON values: parsing it could use more than {} MiB. Send large data as a string or \
         in several calls, or raise `--max-request-memory`.",
        .limit >> 20
    )]
    TooManyValues { limit: usize },
    #[error("The message has too many JSON values outside a tool's arguments. The limit is {MAX_OTHER_VALUES}.")]
    TooManyOtherValues,
    #[error("Not JSON: {0}.")]
    NotJson(serde_json::Error),
    #[error(
        "The message has a value that cannot be read: {0}. A string must be UTF-8, with no unpaired surrogate, and a \
         number must fit a 64-bit float."
    )]
    UnreadableValue(serde_json::Error),
    #[error("Invalid request: {0}.")]
    InvalidRequest(&'static str),
    #[error("Invalid response: it needs `jsonrpc`, and a `result` or an `error` in the format that MCP specifies.")]
    InvalidResponse,
    #[error("Invalid params: `{field}` must be {expected}.")]
    WrongType { field: &'static str, expected: &'static str },
    #[error("Invalid params: {0}.")]
    InvalidParams(serde_json::Error),
}

impl MessageError {
    pub const BAD_ID: Self = Self::InvalidRequest("`id` must be a string or a 64-bit integer");

    pub fn not_an_object(field: &'static str) -> Self {
        Self::WrongType { field, expected: "an object" }
    }

    pub fn to_error(&self) -> ErrorData {
        let message = self.to_string();
        match self {
            Self::TooDeep | Self::NotJson(_) | Self::UnreadableValue(_) => ErrorData::parse_error(message, None),
            Self::WrongType { .. } | Self::InvalidParams(_) => ErrorData::invalid_params(message, None),
            Self::TooLong { .. }
            | Self::TooManyValues { .. }
            | Self::TooManyOtherValues
            | Self::InvalidRequest(_)
            | Self::InvalidResponse => ErrorData::invalid_request(message, None),
        }
    }
}

/// A JSON-RPC error that repeats the request's id exactly as it was written.
#[derive(Serialize)]
pub struct ErrorReply {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Box<RawValue>>,
    error: ErrorData,
}

impl ErrorReply {
    pub fn new(id: Option<Box<RawValue>>, error: ErrorData) -> Self {
        Self { jsonrpc: "2.0", id, error }
    }
}
