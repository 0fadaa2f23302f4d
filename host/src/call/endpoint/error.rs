//! Why the endpoint gave no answer.

use std::time::Duration;

use reqwest::StatusCode;
use url::Url;

/// Its text is whole sentences that name the cause and the remedy. It never holds the key.
#[derive(Debug, thiserror::Error)]
#[error("The model endpoint at {origin} {cause}")]
pub struct EndpointError {
    origin: String,
    cause: Cause,
}

impl EndpointError {
    /// Only the URL's origin is kept, since its query may hold a key.
    pub(super) fn new(base_url: &Url, cause: Cause) -> Self {
        Self { origin: base_url.origin().ascii_serialization(), cause }
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error("needs an API key, which cannot be read: {0:#}")]
    NoKey(anyhow::Error),
    #[error(
        "needs an API key that is valid in an HTTP header. Check `key_env` or `key_file` under `[model]` in \
         config.toml."
    )]
    InvalidKey,
    #[error("cannot be called: {0:#}")]
    NoClient(anyhow::Error),
    #[error("can be sent only text and images, and the plugin's request contains another type of content.")]
    UnsupportedContent,
    #[error(
        "cannot be reached: {}. Check that the server is running, and check `base_url` under `[model]` in config.toml.",
        .0.root_cause()
    )]
    Unreachable(anyhow::Error),
    #[error(
        "did not answer within {}. Try again, or raise `timeout` under `[model]` in config.toml.",
        humantime::format_duration(*.0)
    )]
    Timeout(Duration),
    #[error("sent a reply that was incomplete or too long ({0}). Try again.")]
    BrokenReply(Box<dyn std::error::Error + Send + Sync>),
    #[error("answered {status} ({message:.300}). {}", remedy(*.status, .message, *.retry_after))]
    Rejected { status: StatusCode, message: String, retry_after: Option<Duration> },
    #[error(
        "did not answer with a chat completion. Check `base_url` under `[model]` in config.toml; it usually ends in /v1."
    )]
    NotACompletion,
    #[error("refused the question: {0:.300}")]
    Refused(String),
    #[error("withheld the answer because of its content filter.")]
    Filtered,
}

fn remedy(status: StatusCode, message: &str, retry_after: Option<Duration>) -> String {
    const CHECK_KEY: &str = "Check `key_env` or `key_file`, and `key_header`, under `[model]` in config.toml.";
    if let Some(pause) = retry_after {
        return format!("Try again in {} s.", pause.as_secs().max(1));
    }
    let remedy = match status.as_u16() {
        401 | 403 => CHECK_KEY,
        // Gemini answers a bad key with 400.
        400 if message.contains("API key") => CHECK_KEY,
        400 if message.contains("max_tokens") => "Try a shorter input, or have the plugin ask for fewer tokens.",
        300..=399 | 404 | 405 => "Check `base_url` and `model` under `[model]` in config.toml.",
        429 => "Try again later, or check the account's quota.",
        408 | 500.. => "Try again later.",
        _ => "Try a shorter input, or another `model` under `[model]` in config.toml.",
    };
    remedy.into()
}
