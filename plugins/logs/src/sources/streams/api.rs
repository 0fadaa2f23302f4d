//! Requests to a container engine or an API server. Both give a refusal's cause as `message`.

use std::cell::Cell;
use std::fmt;
use std::time::Duration;

use cubby_sdk::http::{self, Pending, Request, Response, Streaming};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::mask;
use crate::settings::SourceSettings;

/// Cubby allows a call 1,000.
const MOST_REQUESTS: u32 = 990;
const LONGEST_MESSAGE: usize = 300;

pub struct Api {
    base: String,
    requests: Cell<u32>,
}

#[derive(Debug)]
pub enum ApiError {
    OutOfRequests,
    /// There was no whole answer. This is the SDK's sentence.
    Failed(String),
    Refused {
        status: u16,
        message: String,
    },
    /// The answer is not in this API's form.
    Foreign,
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfRequests => {
                write!(f, "A call may make only {MOST_REQUESTS} requests. {}", super::report::NARROW)
            }
            Self::Failed(sentence) => f.write_str(sentence),
            Self::Refused { status, message } => write!(f, "The server answered {status}: {message}."),
            Self::Foreign => f.write_str("The server's answer is not of the right API. Check the source's `url`."),
        }
    }
}

impl From<cubby_sdk::Error> for ApiError {
    fn from(error: cubby_sdk::Error) -> Self {
        Self::Failed(error.message().into())
    }
}

impl Api {
    pub fn new(settings: &SourceSettings) -> Self {
        Self { base: settings.base_url(), requests: Cell::new(0) }
    }

    pub fn get(&self, path: &str) -> Request {
        http::get(format!("{}{path}", self.base))
    }

    pub fn start(&self, request: &Request) -> Result<Pending, ApiError> {
        if self.requests.get() == MOST_REQUESTS {
            return Err(ApiError::OutOfRequests);
        }
        self.requests.set(self.requests.get() + 1);
        Ok(request.start()?)
    }

    /// The whole of a response that must succeed.
    pub fn send(&self, request: &Request, limit: Duration) -> Result<Response, ApiError> {
        Ok(accept(self.start(request)?, limit)?.into_response()?)
    }

    pub fn parse<T: DeserializeOwned>(response: &Response) -> Result<T, ApiError> {
        response.json().map_err(|_| ApiError::Foreign)
    }
}

pub fn accept(pending: Pending, limit: Duration) -> Result<Streaming, ApiError> {
    let response = pending.wait_at_most(limit)?;
    let status = response.status;
    if status == 200 {
        return Ok(response);
    }
    let response = response.into_response()?;
    let fields: Value = response.json().unwrap_or_default();
    Err(ApiError::Refused { status, message: quote(fields["message"].as_str().map_or(&response.body, str::as_bytes)) })
}

/// A server's words may hold a log's, so they are treated as log text is.
pub fn quote(text: &[u8]) -> String {
    let clean = mask::one_line(&mask::clean(&text[..text.len().min(16 * LONGEST_MESSAGE)]));
    let short: String = clean.trim().chars().take(LONGEST_MESSAGE).collect();
    short.trim_end_matches('.').into()
}
