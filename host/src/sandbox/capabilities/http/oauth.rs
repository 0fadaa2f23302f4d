//! The tokens that `cubby login` got, as one request uses them.

use std::path::Path;
use std::time::Duration;

use tokio::time::Instant;

use super::traffic::RequestPermit;
use crate::oauth::{AccessToken, Holder, LoginError};
use crate::policy::{Denial, SecretGrant};

/// What a call keeps of its time, to say that the provider did not answer.
const RESERVE: Duration = Duration::from_secs(2);

/// A token that a request carries.
pub struct Carried<'a> {
    holder: Holder<'a>,
    pub token: AccessToken,
}

impl<'a> Carried<'a> {
    pub async fn get(
        permit: &'a RequestPermit,
        secret: &'a str,
        grant: &'a SecretGrant,
        file: &'a Path,
    ) -> Result<Self, Denial> {
        let plugin = &permit.call().plugin;
        let request = plugin.permissions.secret_request(secret).ok_or_else(|| Denial::unasked(action(secret)))?;
        let holder = Holder { config: &plugin.config_file, plugin: &plugin.name, secret, grant, request, file };
        let session = permit.traffic.session(secret);
        let token = session.token(&holder, &permit.traffic.clients.refreshing, deadline(permit)).await;
        Ok(Self { token: token.map_err(|error| denial(secret, &error))?, holder })
    }

    /// For when the host has answered 401.
    pub async fn renew(&self, permit: &RequestPermit) -> Result<(), Denial> {
        let session = permit.traffic.session(self.holder.secret);
        match session.renew(&self.holder, &self.token, &permit.traffic.clients.refreshing, deadline(permit)).await {
            Ok(true) => Ok(()),
            Ok(false) => Err(self.refusal()),
            Err(error) => Err(denial(self.holder.secret, &error)),
        }
    }

    /// For when the host has answered 401 to a new token too.
    pub fn refusal(&self) -> Denial {
        let Holder { secret, grant, .. } = self.holder;
        let cause = format!("{} answered 401 even after a refresh", grant.host);
        Denial::needs_login(action(secret), Some(cause), &["--secret", secret])
    }
}

/// When to stop waiting for a refresh.
fn deadline(permit: &RequestPermit) -> Instant {
    let now = Instant::now();
    let left = permit.call().deadline().saturating_duration_since(now);
    now + (left - RESERVE.min(left / 2))
}

fn action(secret: &str) -> String {
    format!("use the secret {secret}")
}

fn denial(secret: &str, error: &LoginError) -> Denial {
    if error.needs_new_login() {
        return Denial::needs_login(action(secret), Some(error.to_string()), &["--secret", secret]);
    }
    Denial::absolute(action(secret), format!("{error}. The login is kept, and the next call tries again"))
}
