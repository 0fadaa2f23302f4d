//! Finds a secret's placeholder in a request, and says what the user could grant if it will go out unswapped.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderMap;
use url::Url;

use super::{Denial, Origin, SecretGrant};
use crate::model::{Placement, RequestPart, placeholder};
use crate::text::shorten;

const MAX_KEY: usize = 100;

/// The `user:password` in a header's value, if that is a Basic login.
pub fn basic_login(value: &str) -> Option<String> {
    let (scheme, encoded) = value.split_once(' ')?;
    let login = scheme.eq_ignore_ascii_case("basic").then(|| BASE64_STANDARD.decode(encoded.trim()))?;
    String::from_utf8(login.ok()?).ok()
}

fn parts_holding(placeholder: &str, url: &Url, headers: &HeaderMap) -> Vec<RequestPart> {
    let mut parts = Vec::new();
    for (name, value) in headers {
        let value = String::from_utf8_lossy(value.as_bytes());
        if value.contains(placeholder) || basic_login(&value).is_some_and(|login| login.contains(placeholder)) {
            parts.push(RequestPart::Header(name.clone()));
        }
    }
    for (key, value) in url.query_pairs() {
        if value.contains(placeholder) {
            parts.push(RequestPart::Query(shorten(&key, MAX_KEY).into_owned()));
        }
    }
    parts
}

/// A request that may be sent to `origin`.
pub(super) struct Outgoing<'a> {
    pub origin: &'a Origin,
    pub url: &'a Url,
    pub headers: &'a HeaderMap,
}

impl Outgoing<'_> {
    /// `grant` is the secret's, for whichever host. `is_carried` says that it applies to this request.
    pub fn unswapped(&self, secret: &str, grant: Option<&SecretGrant>, is_carried: bool) -> Option<Denial> {
        let origin = self.origin;
        let placeholder = placeholder(secret);
        let parts = parts_holding(&placeholder, self.url, self.headers);
        let Some(part) = parts.first() else {
            let action = format!("send the secret {secret} in the path of a request to {origin}");
            let reason = format!(
                "Cubby replaces a secret's placeholder only in a header or a query string. To use the secret in a \
                 path, the plugin needs its real value, which the grant `--env {secret}` provides"
            );
            return self.url.path().contains(&placeholder).then(|| Denial::absolute(action, reason));
        };
        let action = format!("send the secret {secret} to {origin} in {part}");
        let host = origin.to_string();
        let [flag, key] = part.flag();
        let grantable = || Denial::grantable(action.clone(), &["--secret", secret, "--host", &host, flag, key]);
        let Some(grant) = grant else { return Some(grantable()) };
        match &grant.placement {
            _ if grant.host != *origin => {
                Some(Denial::absolute(action, format!("it is granted only for {}", grant.host)))
            }
            _ if !is_carried => Some(Denial::absolute(action, "the secret's `allow` does not list the request")),
            Placement::Placeholder(granted) if !parts.contains(granted) => {
                let caution = format!(
                    "{action}, because it is granted only for {granted}. A value sent in the new location may be \
                     visible to others"
                );
                Some(Denial::grantable(caution, &["--secret", secret, "--host", &host, flag, key]))
            }
            _ => None,
        }
    }
}
