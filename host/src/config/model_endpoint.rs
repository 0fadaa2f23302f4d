//! The config's `[model]` table.

use std::path::PathBuf;
use std::time::Duration;

use http::header::{AUTHORIZATION, HeaderName};
use serde::Deserialize;
use url::Url;

use super::units;
use crate::policy::SecretSource;

/// An OpenAI-compatible API that answers plugins' questions for a model.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "ModelTable")]
pub struct ModelEndpoint {
    pub base_url: Url,
    pub model: String,
    pub key: Option<SecretSource>,
    /// `Authorization` carries the key as a bearer token. Any other header carries it as it is.
    pub key_header: HeaderName,
    pub timeout: Duration,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelTable {
    base_url: Url,
    model: String,
    key_env: Option<String>,
    key_file: Option<PathBuf>,
    key_header: Option<String>,
    #[serde(default, deserialize_with = "units::duration")]
    timeout: Option<Duration>,
}

#[derive(Debug, thiserror::Error)]
pub enum ModelTableError {
    #[error("base_url must start with https:// or http://")]
    Scheme,
    #[error("set key_env or key_file, not both")]
    TwoKeys,
    #[error("key_header must be just a header name, such as \"api-key\"")]
    HeaderName,
    #[error("key_header needs a key to send; add key_env or key_file")]
    HeaderWithoutKey,
}

impl TryFrom<ModelTable> for ModelEndpoint {
    type Error = ModelTableError;

    fn try_from(table: ModelTable) -> Result<Self, Self::Error> {
        if !matches!(table.base_url.scheme(), "http" | "https") {
            return Err(ModelTableError::Scheme);
        }
        let key = match (table.key_env, table.key_file) {
            (Some(_), Some(_)) => return Err(ModelTableError::TwoKeys),
            (variable, file) => variable.map(SecretSource::Env).or(file.map(SecretSource::File)),
        };
        let key_header = match table.key_header {
            Some(_) if key.is_none() => return Err(ModelTableError::HeaderWithoutKey),
            Some(name) => name.parse().map_err(|_| ModelTableError::HeaderName)?,
            None => AUTHORIZATION,
        };
        let timeout = table.timeout.unwrap_or(Duration::from_secs(120));
        Ok(Self { base_url: table.base_url, model: table.model, key, key_header, timeout })
    }
}
