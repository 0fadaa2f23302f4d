//! One call's use of a login.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::refresh::refresh;
use super::{Binding, LoginError, LoginFile, Proposal, StoredLogin};
use crate::model::AccessRequest;
use crate::paths;
use crate::policy::SecretGrant;

/// How long a request waits for a refresh while its token is still valid.
const PATIENCE: Duration = Duration::from_secs(2);

/// A grant that names a login.
pub struct Holder<'a> {
    pub config: &'a Path,
    pub plugin: &'a str,
    pub secret: &'a str,
    pub grant: &'a SecretGrant,
    pub request: &'a AccessRequest,
    pub file: &'a Path,
}

impl Holder<'_> {
    pub fn binding(&self) -> Binding {
        let (scheme, key) = self.grant.placement.parts();
        Binding {
            config: self.config.into(),
            plugin: self.plugin.into(),
            secret: self.secret.into(),
            host: self.grant.host.to_string(),
            scheme: scheme.into(),
            key,
        }
    }

    /// The login, if it was made for this secret of this plugin in this config.
    pub fn read_own(&self) -> Result<StoredLogin, LoginError> {
        let login = LoginFile(self.file).read()?;
        let Binding { config, plugin, secret, .. } = &login.binding;
        if config != self.config && paths::real(config) != paths::real(self.config) {
            return Err(LoginError::Misapplied("another config".into()));
        }
        if plugin != self.plugin || secret != self.secret {
            return Err(LoginError::Misapplied(format!("the secret {secret} of {plugin}")));
        }
        Ok(login)
    }

    /// The login, if all that the user agreed to still holds.
    pub fn read(&self) -> Result<StoredLogin, LoginError> {
        let login = self.read_own()?;
        let (agreed, now) = (&login.binding, self.binding());
        if agreed.host != now.host {
            return Err(LoginError::Misapplied(format!("{}, and not for {}", agreed.host, now.host)));
        }
        if agreed.scheme != now.scheme || agreed.key != now.key {
            return Err(LoginError::Misapplied("sending the token in a different part of the request".into()));
        }
        let proposal = Proposal::of(self.request);
        let named = proposal.and_then(|proposal| login.choices.addresses.with_proposed(&proposal, &self.grant.host));
        if !named.is_ok_and(|named| named == login.named) {
            return Err(LoginError::AddressesChanged);
        }
        Ok(login)
    }
}

pub struct AccessToken {
    pub value: String,
    generation: u64,
}

impl From<StoredLogin> for AccessToken {
    fn from(login: StoredLogin) -> Self {
        Self { value: login.tokens.access_token, generation: login.generation }
    }
}

/// It keeps a call of many requests from sending as many to the provider.
#[derive(Default)]
pub struct Session {
    /// Why a refresh failed. The call tries no other.
    failure: OnceLock<LoginError>,
    has_renewed: AtomicBool,
    /// The call has waited for an early refresh, and does not wait for another.
    has_waited: AtomicBool,
}

/// Shared by a plugin's calls, so that they start one process between them.
type Turn = tokio::sync::Mutex<()>;

impl Session {
    /// The file is read for each request, since another process may have refreshed the login.
    /// A refresh that outlasts `deadline` goes on in its own process.
    pub async fn token(&self, holder: &Holder<'_>, turn: &Turn, deadline: Instant) -> Result<AccessToken, LoginError> {
        let mut login = holder.read()?;
        if login.tokens.is_due() && !login.tokens.has_expired() && !self.has_waited.load(Ordering::Relaxed) {
            let until = deadline.min(Instant::now() + PATIENCE);
            // A failure is on record, and matters only once the token has expired.
            if timeout_at(until, self.refresh_in_turn(holder, &login, turn)).await.is_err() {
                self.has_waited.store(true, Ordering::Relaxed);
            }
            login = holder.read()?;
        }
        if !login.tokens.has_expired() {
            return Ok(login.into());
        }
        let outcome = by_deadline(deadline, &login, self.refresh_in_turn(holder, &login, turn)).await;
        let login = holder.read()?;
        match outcome {
            Err(failure) if login.tokens.has_expired() => Err(failure),
            _ => Ok(login.into()),
        }
    }

    /// Gets a successor to a token that the host refused. Gives false if this call has refreshed for that reason before.
    pub async fn renew(
        &self,
        holder: &Holder<'_>,
        refused: &AccessToken,
        turn: &Turn,
        deadline: Instant,
    ) -> Result<bool, LoginError> {
        let renewal = async {
            let _turn = turn.lock().await;
            let login = holder.read()?;
            if login.generation != refused.generation {
                return Ok(true);
            }
            if self.has_renewed.load(Ordering::Relaxed) {
                return Ok(false);
            }
            self.refresh(holder, &login).await?;
            self.has_renewed.store(true, Ordering::Relaxed);
            Ok(true)
        };
        by_deadline(deadline, &holder.read()?, renewal).await
    }

    async fn refresh_in_turn(&self, holder: &Holder<'_>, login: &StoredLogin, turn: &Turn) -> Result<(), LoginError> {
        let _turn = turn.lock().await;
        if holder.read()?.generation != login.generation {
            return Ok(());
        }
        self.refresh(holder, login).await
    }

    async fn refresh(&self, holder: &Holder<'_>, login: &StoredLogin) -> Result<(), LoginError> {
        if let Some(failure) = self.failure.get() {
            return Err(failure.clone());
        }
        if !login.can_refresh() {
            return Err(if login.tokens.has_expired() { LoginError::Expired } else { LoginError::Rejected });
        }
        refresh(holder.file, login.generation).await.map_err(|failure| self.failure.get_or_init(|| failure).clone())
    }
}

async fn by_deadline<T>(
    deadline: Instant,
    login: &StoredLogin,
    refresh: impl Future<Output = Result<T, LoginError>>,
) -> Result<T, LoginError> {
    timeout_at(deadline, refresh).await.unwrap_or_else(|_| {
        let url = login.registration.refresh_url.as_ref().unwrap_or(&login.registration.token_url);
        let provider = url.origin().ascii_serialization();
        Err(LoginError::Unavailable(format!("the provider {provider} did not refresh the token in time")))
    })
}
