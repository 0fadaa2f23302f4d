//! A login's private file: its tokens, and all that the user agreed to.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Addresses, LoginError};
use crate::files::{FileLock, StagedFile};
use crate::policy::open_private;

const FORMAT: u64 = 1;
const MAX_FILE_BYTES: u64 = 1 << 20;
/// A token is refreshed this long before it expires, or halfway through a shorter life.
const MARGIN: SignedDuration = SignedDuration::from_secs(60);

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredLogin {
    format: u64,
    /// Counts the refreshes, so that a process can tell whether another has made the one that it needs.
    pub(super) generation: u64,
    pub binding: Binding,
    pub choices: Choices,
    /// What the user and the plugin named, before any discovery.
    pub named: Addresses,
    pub registration: Registration,
    pub tokens: Tokens,
}

/// The one grant that may use the tokens. A config can be edited, or come with a project, so it is not trusted on this.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub config: PathBuf,
    pub plugin: String,
    pub secret: String,
    pub host: String,
    pub scheme: String,
    pub key: Option<String>,
}

/// The flags that the user gave, which the next `cubby login` starts from.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    pub flow: Option<Flow>,
    pub addresses: Addresses,
    pub client_id: Option<String>,
    pub client_auth: Option<ClientAuth>,
    pub scopes: Vec<String>,
    pub parameters: Vec<(String, String)>,
    pub port: Option<u16>,
    /// Its port is in `port`.
    pub redirect_uri: Option<Url>,
}

/// Cubby as a client of one provider.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Registration {
    pub flow: Flow,
    /// The authorization address or the device address, as the flow needs.
    pub start_url: Option<Url>,
    pub token_url: Url,
    pub refresh_url: Option<Url>,
    pub client_id: String,
    pub client_secret: Option<String>,
    /// Unset until the provider has accepted one way.
    pub client_auth: Option<ClientAuth>,
    pub scopes: Vec<String>,
    pub parameters: Vec<(String, String)>,
    /// The CA that a grant named for an origin.
    pub ca_files: BTreeMap<String, PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Flow {
    Code,
    Device,
    ClientCredentials,
}

/// How the client's secret is sent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum ClientAuth {
    Basic,
    Body,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub(super) access_token: String,
    pub(super) refresh_token: Option<String>,
    pub(super) requested_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl Tokens {
    pub fn has_expired(&self) -> bool {
        self.expires_at.is_some_and(|end| end <= Timestamp::now())
    }

    pub(super) fn is_due(&self) -> bool {
        let Some(end) = self.expires_at else { return false };
        let margin = MARGIN.min(end.duration_since(self.requested_at) / 2);
        end.duration_since(Timestamp::now()) <= margin
    }
}

impl StoredLogin {
    pub fn new(
        binding: Binding,
        choices: Choices,
        named: Addresses,
        registration: Registration,
        tokens: Tokens,
    ) -> Self {
        Self { format: FORMAT, generation: 0, binding, choices, named, registration, tokens }
    }

    pub fn can_refresh(&self) -> bool {
        self.tokens.refresh_token.is_some() || self.registration.flow == Flow::ClientCredentials
    }

    /// It takes several lines, so no config can have it sent as the value of a secret's `file`.
    pub fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string_pretty(self)
    }
}

/// Only `cubby login` makes the lock's file, so a login whose lock is gone has been revoked.
pub struct LoginFile<'a>(pub &'a Path);

impl LoginFile<'_> {
    pub fn lock_path(&self) -> PathBuf {
        self.0.with_added_extension("lock")
    }

    pub fn read(&self) -> Result<StoredLogin, LoginError> {
        #[derive(Deserialize)]
        struct Header {
            format: u64,
        }

        let mut bytes = Vec::new();
        let read = open_private(self.0).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
        read.map_err(|error| self.unusable(&error))?;
        // serde's errors quote values.
        let Header { format } = serde_json::from_slice(&bytes).map_err(|_| LoginError::Damaged)?;
        if format > FORMAT {
            return Err(LoginError::LaterFormat(format));
        }
        serde_json::from_slice(&bytes).map_err(|_| LoginError::Damaged)
    }

    pub(super) fn lock(&self, timeout: Duration) -> Result<FileLock, LoginError> {
        let path = self.lock_path();
        let lock = File::open(&path).and_then(|file| FileLock::on(file, &path, timeout));
        lock.map_err(|error| self.unusable(&error))
    }

    pub(super) fn stage(&self, login: &StoredLogin) -> Result<StagedFile, LoginError> {
        let json = login.to_json().map_err(LoginError::unavailable)?;
        StagedFile::new(self.0, json.as_bytes()).map_err(LoginError::unavailable)
    }

    /// [`Self::forget`] waits for no refresh, so a write that comes after it takes itself back.
    pub(super) fn replace(&self, login: &StoredLogin) -> Result<(), LoginError> {
        let staged = self.stage(login)?;
        if self.lock_path().exists() {
            staged.commit().map_err(LoginError::unavailable)?;
        }
        if matches!(self.lock_path().try_exists(), Ok(false)) {
            self.forget();
            return Err(LoginError::Missing);
        }
        Ok(())
    }

    /// The lock goes first, since [`Self::replace`] looks for it after writing.
    pub fn forget(&self) {
        _ = fs::remove_file(self.lock_path());
        _ = fs::remove_file(self.0);
    }

    fn unusable(&self, error: &std::io::Error) -> LoginError {
        if error.kind() == ErrorKind::NotFound {
            return LoginError::Missing;
        }
        LoginError::Unavailable(format!("cannot use {}: {error}", self.0.display()))
    }
}
